// Attention and its gradients, against a loop over every query and key in double.
#include "arrays.h"
#include "kernels/attention.h"

enum { Q, K, V, G, OPERANDS };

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
  return (!a->causal || key <= query) &&
         (!a->mask.data || get(mask, row_of(a, head, a->queries, query, a->keys) + key));
}

// Adds one query's part to y and to the gradients. `p` has room for its weights.
static void reference(const wg_attention *a, double *const in[], const array *mask, double *y,
                      double *const slopes[], int head, int query, double *p) {
  int q = row_of(a, head, a->queries, query, a->features), g = row_of(a, head, a->queries, query, a->values);
  double top = -INFINITY, total = 0, mean = 0;
  for (int key = 0; key < a->keys; key++) {
    double score = a->scale * dot(in[Q] + q, in[K] + row_of(a, head, a->keys, key, a->features), a->features);
    p[key] = may_look(a, mask, head, query, key) ? score : -INFINITY;
    if (p[key] > top || isnan(p[key])) top = p[key];
  }
  for (int key = 0; key < a->keys; key++) total += exp(p[key] - top);
  for (int key = 0; key < a->keys; key++) {
    p[key] = top == -INFINITY && a->mask.data ? 0 : exp(p[key] - top) / total;
    mean += p[key] * dot(in[G] + g, in[V] + row_of(a, head, a->keys, key, a->values), a->values);
  }
  for (int key = 0; key < a->keys; key++) {
    int k = row_of(a, head, a->keys, key, a->features), v = row_of(a, head, a->keys, key, a->values);
    double ds = p[key] * (dot(in[G] + g, in[V] + v, a->values) - mean) * a->scale;
    if (!may_look(a, mask, head, query, key)) ds = 0;
    add_scaled(y + g, p[key], in[V] + v, a->values);
    add_scaled(slopes[Q] + q, ds, in[K] + k, a->features);
    add_scaled(slopes[K] + k, ds, in[Q] + q, a->features);
    add_scaled(slopes[V] + v, p[key], in[G] + g, a->values);
  }
}

static void test_attention(wg_dtype dtype, wg_attention a, bool has_mask, bool has_nan) {
  const int sizes[][2] = {
      {a.queries, a.features}, {a.keys, a.features}, {a.keys, a.values}, {a.queries, a.values}};
  array x[OPERANDS],
      mask =
          new_array(WG_BOOL, (wg_dims){4, {a.batch, a.queries, a.heads, has_mask ? a.keys : 0}}, ANY_STRIDES);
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

  int packed = counts[Q] + counts[K] + counts[V];
  array y = new_vector(dtype, counts[G]), slopes = new_vector(dtype, packed);
  double *expected = calloc(packed + counts[G] + a.keys, sizeof(double)), *expected_y = expected + packed;
  if (!expected) abort();
  double *parts[] = {expected, expected + counts[Q], expected + counts[Q] + counts[K]};
  for (int head = 0; head < a.batch * a.heads; head++)
    for (int query = 0; query < a.queries; query++)
      reference(&a, in, &mask, expected_y, parts, head, query, expected_y + counts[G]);
  wg_attend(&a, y.data);
  char *dk = (char *)slopes.data + counts[Q] * wg_itemsize(dtype);
  wg_attend_backward(&a, slopes.data, dk, dk + counts[K] * wg_itemsize(dtype), strided(&x[G]));
  double tolerance = dtype == WG_FLOAT32 ? 1e-5 : 1e-12;
  CHECK(is_near(&y, expected_y, tolerance));
  CHECK(is_near(&slopes, expected, tolerance));
  for (int i = 0; i < OPERANDS; i++) FREE(x[i].block, in[i]);
  FREE(mask.block, y.block, slopes.block, expected);
}

int main(void) {
  FOR_EACH_DTYPE(dtype, wg_is_float) {
    for (int i = 0; i < 300; i++)
      test_attention(dtype,
                     (wg_attention){1 + below(2), 1 + below(2), ONE_OF(1, 2, 5, 8, 9, 19, 35),
                                    ONE_OF(1, 3, 8, 13, 35, 67), ONE_OF(1, 2, 5, 8, 11),
                                    ONE_OF(1, 3, 4, 9, 16), below(2)},
                     !below(3), !below(4));
    // Several blocks of keys in each direction, and the widest heads.
    test_attention(dtype, (wg_attention){1, 1, 1061, 1061, 2, 1, true}, false, false);
    test_attention(dtype, (wg_attention){1, 2, 37, 2101, 3, 5, false}, true, false);
    test_attention(dtype, (wg_attention){1, 1, 35, 9, WG_MOST_HEAD_FEATURES, WG_MOST_HEAD_FEATURES, true},
                   false, false);
  }
  return CHECK_DONE();
}
