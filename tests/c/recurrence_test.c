// The loops of the recurrent layers against plain ones in doubles, and their gradients against differences.
#include "arrays.h"
#include "recurrent/kernels/recurrence.h"

#define LOOPS(name, value)                                                            \
  static void name##_f32(int n, void *out, const void *const *in) {                   \
    for (int i = 0; i < n; i++) ((float *)out)[i] = value(((const float *)*in)[i]);   \
  }                                                                                   \
  static void name##_f64(int n, void *out, const void *const *in) {                   \
    for (int i = 0; i < n; i++) ((double *)out)[i] = value(((const double *)*in)[i]); \
  }

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static double squash(double x) { return tanh(x); }
static double relu(double x) { return fmax(x, 0); }
LOOPS(sigmoid, sigmoid)
LOOPS(squash, squash)
LOOPS(relu, relu)

enum { MOST_HIDDEN = 37, MOST_BATCH = 19 };
enum { TERMS, H0, C0, WEIGHT, PROJECTION, BIAS, GH, GC, GIVEN };

typedef struct {
  wg_recurrence r;
  bool is_projected;
  double *given[GIVEN];
} problem;

static double dot(const double *a, const double *b, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

static void plain_step(const problem *p, const double *terms, double *h, double *c) {
  ptrdiff_t n = p->r.hidden, width = p->r.width;
  double s[4 * MOST_HIDDEN] = {0}, out[MOST_HIDDEN] = {0};
  for (ptrdiff_t i = 0; i < wg_term_blocks(p->r.cell) * n; i++)
    s[i] = dot(p->given[WEIGHT] + i * width, h, width) + (p->r.cell == WG_GRU ? p->given[BIAS][i] : terms[i]);
  for (ptrdiff_t j = 0; j < n; j++) {
    if (p->r.cell == WG_LSTM) {
      c[j] = sigmoid(s[n + j]) * c[j] + sigmoid(s[j]) * tanh(s[2 * n + j]);
      out[j] = sigmoid(s[3 * n + j]) * tanh(c[j]);
    } else if (p->r.cell == WG_GRU) {
      double reset = sigmoid(terms[j] + s[j]), update = sigmoid(terms[n + j] + s[n + j]);
      out[j] = (1 - update) * tanh(terms[2 * n + j] + reset * s[2 * n + j]) + update * h[j];
    } else {
      out[j] = p->r.cell == WG_RELU_RNN ? relu(s[j]) : tanh(s[j]);
    }
  }
  for (ptrdiff_t j = 0; j < width; j++)
    h[j] = p->is_projected ? dot(p->given[PROJECTION] + j * n, out, n) : out[j];
}

// Fills `hs`, and gives the loss whose cotangents are gh and gc.
static double plain_recur(const problem *p, double *hs) {
  const wg_recurrence *r = &p->r;
  ptrdiff_t c_width = r->cell == WG_LSTM ? r->hidden : 0;
  double loss = 0, h[MOST_HIDDEN] = {0}, c[MOST_HIDDEN] = {0};
  for (ptrdiff_t example = 0; example < r->batch; example++) {
    memcpy(h, p->given[H0] + example * r->width, r->width * sizeof *h);
    memcpy(c, p->given[C0] + example * c_width, c_width * sizeof *c);
    for (int done = 0; done < r->steps; done++) {
      ptrdiff_t step = r->is_reversed ? r->steps - 1 - done : done, at = step * r->batch + example;
      if (!r->lengths || step < r->lengths[example])
        plain_step(p, p->given[TERMS] + at * wg_term_blocks(r->cell) * r->hidden, h, c);
      memcpy(hs + at * r->width, h, r->width * sizeof *h);
      loss += dot(p->given[GH] + at * r->width, h, r->width) + dot(p->given[GC] + at * c_width, c, c_width);
    }
  }
  return loss;
}

// The matrix, or its transpose, in the packing that the kernel would be given. The caller frees `*room`.
static wg_factor factor_of(const wg_recurrence *r, const array *x, int columns, bool is_transposed,
                           void **room) {
  int rows = x->shape.at[0] / columns;
  if (!rows) return (wg_factor){0};
  wg_factor f = is_transposed ? (wg_factor){r->dtype, columns, rows, {x->data, 1, columns}}
                              : (wg_factor){r->dtype, rows, columns, {x->data, columns, 1}};
  f.packing = wg_packing_for(r->steps, r->batch);
  if (f.packing != WG_AS_GIVEN) wg_pack_factor(&f, *room = new_vector(r->dtype, wg_factor_size(&f)).block);
  return f;
}

// Whether `gradient` gives the slope of the loss along a random direction of one operand.
static bool has_slope(const problem *p, int operand, const array *gradient, double *hs) {
  int count = gradient->shape.at[0];
  double *x = p->given[operand], *direction = values_of(gradient), slope = 0, size = 1, step = 1e-7;
  for (int i = 0; i < count; i++) {
    direction[i] = between(-1, 1);
    slope += direction[i] * get(gradient, i), size += fabs(get(gradient, i));
  }
  for (int i = 0; i < count; i++) x[i] += step * direction[i];
  double above = plain_recur(p, hs);
  for (int i = 0; i < count; i++) x[i] -= step * direction[i];
  free(direction);
  return fabs((above - plain_recur(p, hs)) / step - slope) < 1e-5 * size;
}

static void test_recurrence(wg_dtype dtype, wg_cell cell) {
  int n = ONE_OF(1, 2, 3, 5, 8, 9, 18, MOST_HIDDEN), steps = ONE_OF(1, 2, 4, 5);
  int batch = ONE_OF(0, 1, 1, 2, 3, 7, MOST_BATCH), rows = steps * batch;
  bool is_projected = cell == WG_LSTM && below(2);
  int width = is_projected ? 1 + below(n) : n, c_width = cell == WG_LSTM ? n : 0,
      terms = wg_term_blocks(cell) * n;
  int32_t lengths[MOST_BATCH];
  for (int i = 0; i < batch; i++) lengths[i] = 1 + below(steps);
  problem p = {{cell, dtype, steps, batch, n, width, below(2), below(2) ? lengths : NULL}, is_projected};

  const int sizes[GIVEN] = {
      rows * terms, batch * width, batch * c_width, terms * width, is_projected * width * n,
      terms,        rows * width,  rows * c_width};
  array x[GIVEN];
  for (int k = 0; k < GIVEN; k++) {
    x[k] = new_vector(dtype, sizes[k]);
    for (int i = 0; i < sizes[k]; i++)
      put(&x[k], i, between(-1, 1) / (k == WEIGHT || k == PROJECTION ? sqrt(n) : 1));
    p.given[k] = values_of(&x[k]);
  }

  void *rooms[4] = {0};
  array h = new_vector(dtype, rows * width), c = new_vector(dtype, rows * c_width),
        gates = new_vector(dtype, rows * wg_gate_blocks(cell, is_projected) * n);
  p.r.weight = factor_of(&p.r, &x[WEIGHT], width, true, &rooms[0]);
  p.r.projection = factor_of(&p.r, &x[PROJECTION], n, true, &rooms[1]);
  wg_loop *activation = cell == WG_RELU_RNN ? WG_BY_FLOAT(dtype, relu_f32, relu_f64)
                                            : WG_BY_FLOAT(dtype, squash_f32, squash_f64);
  wg_recur(&p.r, &(wg_forward_pass){x[TERMS].data, cell == WG_GRU ? x[BIAS].data : NULL, x[H0].data,
                                    x[C0].data, h.data, c.data, gates.data,
                                    WG_BY_FLOAT(dtype, sigmoid_f32, sigmoid_f64), activation});
  double *hs = values_of(&h);
  plain_recur(&p, hs);
  CHECK(is_near(&h, hs, 20 * epsilon(dtype)));

  array before = new_vector(dtype, rows * n), dterms = new_vector(dtype, rows * terms),
        dproduct = new_vector(dtype, rows * (cell == WG_GRU ? terms : is_projected * width)),
        dh0 = new_vector(dtype, sizes[H0]), dc0 = new_vector(dtype, sizes[C0]);
  for (int i = 0, stride = batch * n; i < rows * n; i++) {
    int from = p.r.is_reversed ? i + stride : i - stride;
    put(&before, i,
        from < 0 || from >= rows * n ? get(&x[c_width ? C0 : H0], i % stride) : get(c_width ? &c : &h, from));
  }
  p.r.weight = factor_of(&p.r, &x[WEIGHT], width, false, &rooms[2]);
  p.r.projection = factor_of(&p.r, &x[PROJECTION], n, false, &rooms[3]);
  wg_recur_backward(&p.r,
                    &(wg_backward_pass){gates.data, before.data, x[GH].data, c_width ? x[GC].data : NULL,
                                        dterms.data, dh0.data, dc0.data, dproduct.data});
  CHECK(has_slope(&p, TERMS, &dterms, hs));
  CHECK(has_slope(&p, H0, &dh0, hs));
  CHECK(has_slope(&p, C0, &dc0, hs));

  for (int k = 0; k < GIVEN; k++) FREE(x[k].block, p.given[k]);
  free_all(rooms, COUNT_OF(rooms));
  FREE(h.block, c.block, gates.block, hs, before.block, dterms.block, dproduct.block, dh0.block, dc0.block);
}

int main(void) {
  FOR_EACH_DTYPE(dtype, wg_is_float)
  for (int i = 0; i < 240; i++) test_recurrence(dtype, i % 4);
  return CHECK_DONE();
}
