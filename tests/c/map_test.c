// Element-wise loops, maps and copies, against one element at a time.
#include "arrays.h"
#include "kernels/loop.h"

WG_VECTOR_LOOPS(negate, 1, -a)
WG_VECTOR_LOOPS(larger, 2, v_max(a, b))
WG_VECTOR_LOOPS(blend, 3, v_select(a > 0, v_fma(a, 100, b), c - 10))
WG_VECTOR_LOOP(choose_f64, f64x2, double, 3, v_select(a > 0, b, c))
WG_SCALAR_LOOP(is_less, bool, int32_t, 2, a < b)

static double expected_of(int arity, double a, double b, double c) {
  if (arity == 1) return -a;
  if (arity == 2) return isnan(a) || isnan(b) ? NAN : fmax(a, b);
  return a > 0 ? a * 100 + b : c - 10;
}

static void test_map(void) {
  static wg_loop *const loops[][2] = {
      {negate_f32, negate_f64}, {larger_f32, larger_f64}, {blend_f32, blend_f64}};
  wg_dims shape = random_shape(12000);
  int wide = below(2), arity = 1 + below(3);
  wg_dtype dtype = wide ? WG_FLOAT64 : WG_FLOAT32;
  layout kind = below(5) ? ANY_STRIDES : ROW_MAJOR;
  array a = new_array(dtype, shape, kind), b = new_array(dtype, shape, kind),
        c = new_array(dtype, shape, kind);
  array out = new_array(dtype, shape, ROW_MAJOR);
  sprinkle_specials(&a), sprinkle_specials(&b);
  double *expected = values_of(&a);
  for (int i = 0; i < elements_in(&shape); i++)
    expected[i] = expected_of(arity, expected[i], get(&b, i), get(&c, i));
  wg_map(loops[arity - 1][wide], &shape, strided(&out), (wg_strided[]){strided(&a), strided(&b), strided(&c)},
         arity);
  CHECK(holds(&out, expected));
  FREE(a.block, b.block, c.block, out.block, expected);
}

static void test_map_to_another_dtype(void) {
  wg_dims shape = random_shape(6000);
  array a = new_array(WG_INT32, shape, ANY_STRIDES), b = new_array(WG_INT32, shape, ANY_STRIDES);
  array out = new_array(WG_BOOL, shape, ROW_MAJOR);
  double *expected = values_of(&a);
  for (int i = 0; i < elements_in(&shape); i++) expected[i] = expected[i] < get(&b, i);
  wg_map(is_less, &shape, strided(&out), (wg_strided[]){strided(&a), strided(&b)}, 2);
  CHECK(holds(&out, expected));
  FREE(a.block, b.block, out.block, expected);
}

// Random steps over random operands. A result is stored, kept in a buffer, or written over the first input.
static void test_chain(void) {
  static wg_loop *const loops[] = {negate_f64, larger_f64, choose_f64};
  wg_dims shape = random_shape(6000);
  int inputs = 1 + below(WG_MAX_CHAIN_INPUTS), count = 1 + below(WG_MAX_CHAIN_STEPS);
  array arrays[WG_MAX_CHAIN_INPUTS + WG_MAX_CHAIN_STEPS] = {0};
  double *values[COUNT_OF(arrays)];
  wg_strided in[WG_MAX_CHAIN_INPUTS];
  wg_chain_step steps[WG_MAX_CHAIN_STEPS];
  for (int i = 0; i < inputs + count; i++) {
    arrays[i] = new_array(WG_FLOAT64, shape, i > 0 && i < inputs && below(2) ? ANY_STRIDES : ROW_MAJOR);
    values[i] = values_of(&arrays[i]);
    if (i < inputs) in[i] = strided(&arrays[i]);
  }
  for (int s = 0; s < count; s++) {
    int arity = 1 + below(3), result = inputs + s, a = below(result), b = below(result), c = below(result);
    if (s == count - 1 && below(2)) arrays[result].data = arrays[0].data;
    steps[s] = (wg_chain_step){
        loops[arity - 1], arity, {a, b, c}, WG_FLOAT64, below(2) ? arrays[result].data : NULL};
    for (int i = 0; i < elements_in(&shape); i++)
      values[result][i] =
          arity < 3 ? expected_of(arity, values[a][i], values[b][i], 0) : values[values[a][i] > 0 ? b : c][i];
  }
  wg_map_chain(&shape, in, inputs, steps, count);
  for (int s = 0; s < count; s++)
    if (steps[s].out) CHECK(holds(&arrays[inputs + s], values[inputs + s]));
  for (int i = 0; i < inputs + count; i++) FREE(arrays[i].block, values[i]);
}

static void test_copy(void) {
  wg_dims shape = random_shape(12000);
  wg_dtype from = below(REAL_DTYPES), to = below(2) ? from : (wg_dtype)below(REAL_DTYPES);
  array in = new_array(from, shape, ANY_STRIDES), out = new_array(to, shape, below(2) ? DISJOINT : ROW_MAJOR);
  double *expected = values_of(&in);
  wg_copy(&shape, strided(&out), strided(&in));
  CHECK(holds(&out, expected));
  FREE(in.block, out.block, expected);
}

static void test_floats_to_integers(wg_dtype from) {
  const double values[] = {NAN, INFINITY, -INFINITY, 0x1p31, -3e9, -1.75, 0.5, -0.0, 257.5};
  const double expected[][COUNT_OF(values)] = {
      [WG_BOOL] = {1, 1, 1, 1, 1, 1, 1, 0, 1},
      [WG_UINT8] = {0, 255, 0, 255, 0, 255, 0, 0, 1},
      [WG_INT32] = {0, INT32_MAX, INT32_MIN, INT32_MAX, INT32_MIN, -1, 0, 0, 257}};
  array in = new_vector(from, COUNT_OF(values));
  for (int i = 0; i < COUNT_OF(values); i++) put(&in, i, values[i]);
  FOR_EACH_DTYPE(to, wg_is_whole) {
    array out = new_vector(to, COUNT_OF(values));
    wg_copy(&in.shape, strided(&out), strided(&in));
    CHECK(holds(&out, expected[to]));
    free(out.block);
  }
  free(in.block);
}

static void test_rounding(void) {
  f32x4 x = {-2.5f, -0.5f, 1.5f, 2.75f};
  CHECK(!v_any(v_round(x) != (f32x4){-2, 0, 2, 3}));
  CHECK(!v_any(v_floor(x) != (f32x4){-3, -1, 1, 2}));
  CHECK(!v_any(v_ceil(x) != (f32x4){-2, 0, 2, 3}));
  CHECK(!v_any(v_trunc(x) != (f32x4){-2, 0, 1, 2}));
  CHECK(!v_any(v_copysign(v_like(x, 3), x) != (f32x4){-3, -3, 3, 3}));
  f32x4 least = v_min(((f32x4){NAN, 1, 1, 2}), ((f32x4){1, NAN, 2, 1}));
  CHECK(isnan(least[0]) && isnan(least[1]) && least[2] == 1 && least[3] == 1);
}

int main(void) {
  for (int i = 0; i < 1500; i++) test_map();
  for (int i = 0; i < 300; i++) test_map_to_another_dtype();
  for (int i = 0; i < 500; i++) test_chain();
  for (int i = 0; i < 3000; i++) test_copy();
  test_floats_to_integers(WG_FLOAT32);
  test_floats_to_integers(WG_FLOAT64);
  test_rounding();
  return CHECK_DONE();
}
