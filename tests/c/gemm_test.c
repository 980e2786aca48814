// The matrix product against three plain loops.
#include "arrays.h"
#include "kernels/gemm.h"
#include "kernels/loop.h"

WG_VECTOR_LOOPS(reflect, 1, 3 - a)
WG_SCALAR_LOOP(reflect_int32, int32_t, int32_t, 1, 3 - a)

static wg_matrix matrix(const array *x) { return (wg_matrix){x->data, x->strides.at[0], x->strides.at[1]}; }

static void test_product(wg_dtype dtype, int m, int n, int k) {
  int gap = ONE_OF(0, 0, 3); // columns between the rows of `out`, which must stay as they are
  array a = new_array(dtype, (wg_dims){2, {m, k}}, ANY_STRIDES),
        b = new_array(dtype, (wg_dims){2, {k, n}}, ANY_STRIDES);
  array start = new_array(dtype, (wg_dims){2, {m, n}}, ANY_STRIDES),
        out = new_array(dtype, (wg_dims){2, {m, n + gap}}, ROW_MAJOR);
  enum { FROM_ZERO, FROM_START, FROM_OUT } from = below(3);
  wg_matrix starts[] = {{0}, matrix(&start), matrix(&out)};
  wg_loop *activations[WG_DTYPE_COUNT] = {[WG_INT32] = reflect_int32, reflect_f32, reflect_f64};
  wg_loop *activation = below(2) ? activations[dtype] : NULL;
  sprinkle_specials(below(2) ? &a : &b);

  double *left = values_of(&a), *right = values_of(&b), *expected = values_of(&out);
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double *sum = &expected[i * (n + gap) + j];
      if (from != FROM_OUT) *sum = from == FROM_START ? get(&start, i * n + j) : 0;
      for (int l = 0; l < k; l++) *sum += left[i * k + l] * right[l * n + j];
      if (activation) *sum = 3 - *sum;
    }
  wg_product product = {dtype, m, n, k, matrix(&a), matrix(&b), starts[from], out.data, n + gap, activation};
  product.is_b_packed = !wg_is_whole(dtype) && below(3) == 0;
  array packed = new_vector(dtype, product.is_b_packed ? (int)wg_gemm_packed_size(dtype, k, n) : 0);
  if (product.is_b_packed) wg_gemm_pack(dtype, k, n, packed.data, product.b), product.b = matrix(&packed);
  wg_gemm(&product);
  if (!CHECK(holds(&out, expected))) printf("  dtype %d, %d x %d x %d\n", dtype, m, n, k);
  FREE(a.block, b.block, start.block, out.block, packed.block, left, right, expected);
}

static void test_stack(void) {
  wg_dims batch = {2, {ONE_OF(0, 1, 2, 5), ONE_OF(1, 3, 4)}};
  int m = ONE_OF(1, 5, 33), n = ONE_OF(1, 7, 32), k = ONE_OF(0, 3, 40), count = elements_in(&batch);
  array a = new_array(WG_FLOAT32, (wg_dims){4, {batch.at[0], batch.at[1], m, k}}, ANY_STRIDES),
        b = new_array(WG_FLOAT32, (wg_dims){4, {batch.at[0], batch.at[1], k, n}}, ANY_STRIDES),
        bias = new_vector(WG_FLOAT32, n), out = new_vector(WG_FLOAT32, count * m * n);
  double *left = values_of(&a), *right = values_of(&b), *expected = values_of(&out);
  for (int row = 0; row < count * m; row++)
    for (int j = 0; j < n; j++) {
      expected[row * n + j] = get(&bias, j);
      for (int l = 0; l < k; l++)
        expected[row * n + j] += left[row * k + l] * right[(row / m * k + l) * n + j];
    }
  wg_product first = {WG_FLOAT32,
                      m,
                      n,
                      k,
                      {a.data, a.strides.at[2], a.strides.at[3]},
                      {b.data, b.strides.at[2], b.strides.at[3]},
                      {bias.data, 0, 1},
                      out.data,
                      n};
  wg_gemm_stack(&first, &batch, a.strides.at, b.strides.at);
  CHECK(holds(&out, expected));
  FREE(a.block, b.block, bias.block, out.block, left, right, expected);
}

static void test_integers_wrap(void) {
  int32_t a[] = {INT32_MAX, INT32_MIN}, b[] = {3, 2}, out = 0;
  wg_gemm(&(wg_product){WG_INT32, 1, 1, 2, {a, 2, 1}, {b, 1, 1}, {0}, &out, 1});
  CHECK(out == INT32_MAX - 2);
}

static int extent(void) {
  return ONE_OF(0, 1, 1, 1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 31, 40, 65, 131, 256, 263, 530, 1030);
}

int main(void) {
  for (int done = 0; done < 4000;) {
    int m = extent(), n = extent(), k = extent();
    if ((m + 4) * (n + 4) * (k + 4) > 300000) continue;
    wg_has_tall_tiles = done % 4 > 0;
    test_product(ONE_OF(WG_UINT8, WG_INT32, WG_FLOAT32, WG_FLOAT32, WG_FLOAT32, WG_FLOAT64, WG_FLOAT64), m, n,
                 k);
    done++;
  }
  for (int i = 0; i < 4; i++) {
    wg_dtype dtype = i % 2 ? WG_FLOAT64 : WG_FLOAT32;
    test_product(dtype, 261, 267, 259); // more than one block in every direction
    test_product(dtype, 1027, 1, 1029);
  }
  for (int i = 0; i < 200; i++) test_stack();
  test_integers_wrap();
  return CHECK_DONE();
}
