// Attention and its gradients, against a loop over every query and key in double.
#include "arrays.h"
#include "kernels/attention.h"
#include "kernels/random.h"

enum { Q, K, V, G, OPERANDS };
typedef enum { NO_MASK, BOOL_MASK, FLOAT_MASK } masking;

static wg_key SEEDS[] = {{{1, 2}}, {{3, 4}}};

// The number of x[batch, position, head, 0], where heads are numbered as [batch, heads].
static int row_of(const wg_attention *a, int head, int positions, int position, int features) {
  return ((head / a->heads * positions + position) * a->heads + head % a->heads) * features;
}

static double dot(const double *a, const double *b, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

static void add_scaled(double *to, double factor, const double *from, int count) {
  for (int i = 0; i < count; i++) to[i] += factor * from[i];
}

static bool may_look(const wg_attention *a, const array *mask, int head, int query, int key) {
  return (!a->causal || key <= query) && (!a->mask.data || mask->dtype != WG_BOOL ||
                                          get(mask, row_of(a, head, a->queries, query, a->keys) + key));
}

// What dropout multiplies the weights[batch, heads, queries, keys] by.
static double *dropout_factors(const wg_attention *a) {
  int count = a->batch * a->heads * a->queries * a->keys, part = count / a->groups;
  array draws = new_vector(WG_FLOAT32, count);
  for (int group = 0; group < a->groups; group++)
    wg_draw_uniform(SEEDS[group], WG_FLOAT32, part, (float *)draws.data + (ptrdiff_t)group * part);
  double *factors = values_of(&draws);
  for (int i = 0; i < count; i++) factors[i] = factors[i] >= (float)a->dropout ? 1 / (1 - a->dropout) : 0;
  free(draws.block);
  return factors;
}

// Adds one query's part to y and to the gradients. `p` has room for its weights.
static void reference(const wg_attention *a, double *const in[], const array *mask, double *y,
                      double *const slopes[], int head, int query, const double *factors, double *p) {
  int q = row_of(a, head, a->queries, query, a->features), g = row_of(a, head, a->queries, query, a->values);
  double top = -INFINITY, total = 0, mean = 0;
  for (int key = 0; key < a->keys; key++) {
    double score = a->scale * dot(in[Q] + q, in[K] + row_of(a, head, a->keys, key, a->features), a->features);
    if (a->mask.data && mask->dtype != WG_BOOL)
      score += get(mask, row_of(a, head, a->queries, query, a->keys) + key);
    p[key] = may_look(a, mask, head, query, key) ? score : -INFINITY;
    if (p[key] > top || isnan(p[key])) top = p[key];
  }
  for (int key = 0; key < a->keys; key++) total += exp(p[key] - top);
  for (int key = 0; key < a->keys; key++) {
    p[key] = top == -INFINITY && a->mask.data ? 0 : exp(p[key] - top) / total;
    mean +=
        p[key] * factors[key] * dot(in[G] + g, in[V] + row_of(a, head, a->keys, key, a->values), a->values);
  }
  for (int key = 0; key < a->keys; key++) {
    int k = row_of(a, head, a->keys, key, a->features), v = row_of(a, head, a->keys, key, a->values);
    double ds = p[key] * (factors[key] * dot(in[G] + g, in[V] + v, a->values) - mean) * a->scale;
    if (!may_look(a, mask, head, query, key)) ds = 0;
    add_scaled(y + g, p[key] * factors[key], in[V] + v, a->values);
    add_scaled(slopes[Q] + q, ds, in[K] + k, a->features);
    add_scaled(slopes[K] + k, ds, in[Q] + q, a->features);
    add_scaled(slopes[V] + v, p[key] * factors[key], in[G] + g, a->values);
  }
}

static void test_attention(wg_dtype dtype, wg_attention a, masking masked, bool has_nan) {
  bool has_mask = masked != NO_MASK;
  const int sizes[][2] = {
      {a.queries, a.features}, {a.keys, a.features}, {a.keys, a.values}, {a.queries, a.values}};
  array x[OPERANDS],
      mask = new_array(masked == FLOAT_MASK ? dtype : WG_BOOL,
                       (wg_dims){4, {a.batch, a.queries, a.heads, has_mask ? a.keys : 0}}, ANY_STRIDES);
  double *in[OPERANDS];
  int counts[OPERANDS], spoilt = has_nan ? below(OPERANDS) : -1;
  for (int i = 0; i < OPERANDS; i++) {
    x[i] = new_array(dtype, (wg_dims){4, {a.batch, sizes[i][0], a.heads, sizes[i][1]}},
                     below(2) ? ROW_MAJOR : ANY_STRIDES);
    counts[i] = elements_in(&x[i].shape);
    if (i == spoilt) put(&x[i], below(counts[i]), NAN);
    in[i] = values_of(&x[i]);
  }
  a.scale = 0.25 / sqrt(a.features);
  a.q = strided(&x[Q]), a.k = strided(&x[K]), a.v = strided(&x[V]);
  if (has_mask) a.mask = strided(&mask);
  for (int i = 0; mask.dtype != WG_BOOL && i < elements_in(&mask.shape); i++)
    if (!below(4)) put(&mask, i, -INFINITY);
  const int32_t seed_strides[] = {2, 1};
  if (a.dropout > 0) a.seeds = (wg_strided){SEEDS, WG_INT32, seed_strides};
  a.groups = a.dropout > 0 ? 1 + below(a.batch) : 1;
  double *factors = dropout_factors(&a);

  int packed = counts[Q] + counts[K] + counts[V];
  array y = new_vector(dtype, counts[G]), slopes = new_vector(dtype, packed);
  double *expected = calloc(packed + counts[G] + a.keys, sizeof(double)), *expected_y = expected + packed;
  if (!expected) abort();
  double *parts[] = {expected, expected + counts[Q], expected + counts[Q] + counts[K]};
  for (int head = 0; head < a.batch * a.heads; head++)
    for (int query = 0; query < a.queries; query++)
      reference(&a, in, &mask, expected_y, parts, head, query,
                factors + (ptrdiff_t)(head * a.queries + query) * a.keys, expected_y + counts[G]);
  wg_attend(&a, y.data);
  char *dk = (char *)slopes.data + counts[Q] * wg_itemsize(dtype);
  wg_attend_backward(&a, slopes.data, dk, dk + counts[K] * wg_itemsize(dtype), strided(&x[G]));
  double tolerance = dtype == WG_FLOAT32 ? 1e-5 : 1e-12;
  CHECK(is_near(&y, expected_y, tolerance));
  CHECK(is_near(&slopes, expected, tolerance));
  for (int i = 0; i < OPERANDS; i++) FREE(x[i].block, in[i]);
  FREE(mask.block, y.block, slopes.block, expected, factors);
}

static wg_attention small_attention(void) {
  return (wg_attention){1 + below(2),
                        1 + below(2),
                        ONE_OF(1, 2, 5, 8, 9, 19, 35),
                        ONE_OF(1, 3, 8, 13, 35, 67),
                        ONE_OF(1, 2, 5, 8, 11),
                        ONE_OF(1, 3, 4, 9, 16),
                        below(2)};
}

int main(void) {
  FOR_EACH_DTYPE(dtype, wg_is_float) {
    for (int i = 0; i < 300; i++) {
      wg_attention a = small_attention();
      test_attention(dtype, a, below(3) ? NO_MASK : BOOL_MASK, !below(4));
    }
    // Several blocks of keys in each direction, and the widest heads.
    test_attention(dtype, (wg_attention){1, 1, 1061, 1061, 2, 1, true}, NO_MASK, false);
    test_attention(dtype, (wg_attention){1, 2, 37, 2101, 3, 5, false}, BOOL_MASK, false);
    test_attention(dtype, (wg_attention){1, 1, 35, 9, WG_MOST_HEAD_FEATURES, WG_MOST_HEAD_FEATURES, true},
                   NO_MASK, false);
  }
  FOR_EACH_DTYPE(dtype, wg_is_float) {
    for (int i = 0; i < 300; i++) {
      wg_attention a = small_attention();
      a.dropout = ONE_OF(0, 0, 1, 3, 3, 10) / 10.0;
      test_attention(dtype, a, ONE_OF(NO_MASK, BOOL_MASK, FLOAT_MASK, FLOAT_MASK), !below(4));
    }
    test_attention(dtype, (wg_attention){2, 1, 11, 1099, 3, 5, false, .dropout = 0.25}, FLOAT_MASK, false);
  }
  return CHECK_DONE();
}
