// Reductions, scans and sorting, against one element at a time.
#include "arrays.h"
#include "kernels/reduce.h"
#include "kernels/sort.h"

static double fold_values(wg_fold fold, double a, double b) {
  if (fold == WG_SUM) return a + b;
  if (fold == WG_PRODUCT) return a * b;
  if (fold == WG_NORM) return a + b * b;
  return isnan(a) || isnan(b) ? NAN : fold == WG_MAX ? fmax(a, b) : fmin(a, b);
}

// Factors whose product is exact in any order.
static void fill_with_factors(const array *x) {
  int count = elements_in(&x->shape);
  for (int i = 0; i < count; i++) put(x, i, ONE_OF(-1, 1));
  for (int d = 0; d < x->shape.count; d++)
    if (x->strides.at[d] == 0) return; // a broadcast factor would overflow
  for (int i = 0; i < 5 && count > 0; i++) put(x, below(count), 3);
}

static void test_reduce(void) {
  wg_dims shape = random_shape(12000), kept = shape;
  unsigned dims = below(1 << shape.count);
  wg_fold fold = below(5);
  bool extreme = fold == WG_MAX || fold == WG_MIN;
  for (int d = 0; d < shape.count; d++) {
    if (!(dims >> d & 1)) continue;
    kept.at[d] = 1;
    if (extreme && shape.at[d] == 0) shape.at[d] = 1;
  }
  wg_dtype dtype = extreme           ? below(REAL_DTYPES)
                   : fold == WG_NORM ? ONE_OF(WG_FLOAT32, WG_FLOAT64)
                                     : ONE_OF(WG_INT32, WG_FLOAT32, WG_FLOAT64);
  array in = new_array(dtype, shape, below(2) ? ANY_STRIDES : ROW_MAJOR),
        out = new_array(dtype, kept, ROW_MAJOR);
  if (fold == WG_PRODUCT) fill_with_factors(&in);
  for (int i = 0; extreme && i < elements_in(&shape); i++) put(&in, i, below(60000) - 30000);
  sprinkle_specials(&in);

  double *expected = values_of(&out);
  for (int i = 0; i < elements_in(&kept); i++)
    expected[i] = (const double[]){0, 1, -INFINITY, INFINITY, 0}[fold];
  wg_dims to_result = out.strides;
  for (int d = 0; d < shape.count; d++) to_result.at[d] *= !(dims >> d & 1);
  for (int i = 0; i < elements_in(&shape); i++) {
    double *result = &expected[offset_of(&shape, &to_result, i)];
    *result = fold_values(fold, *result, get(&in, i));
  }
  for (int i = 0; fold == WG_NORM && i < elements_in(&kept); i++)
    expected[i] = stored(dtype, sqrt(expected[i]));
  CHECK(wg_reduce(fold, &shape, dims, out.data, strided(&in)));
  CHECK(holds(&out, expected));
  FREE(in.block, out.block, expected);
}

// Adding these one after another would be off by thousands of epsilons.
static void test_long_sums(wg_dtype dtype, wg_dims shape, unsigned dims, int results) {
  array in = new_array(dtype, shape, ROW_MAJOR), out = new_vector(dtype, results);
  int count = elements_in(&shape), terms = count / results;
  for (int i = 0; i < count; i++) set_value(in.data, dtype, i, 0.1);
  wg_reduce(WG_SUM, &shape, dims, out.data, strided(&in));
  for (int i = 0; i < results; i++)
    CHECK(fabs(get(&out, i) / (stored(dtype, 0.1) * terms) - 1) < 8 * epsilon(dtype));
  FREE(in.block, out.block);
}

// Whether a sorts before b, with NaN as the largest value.
static bool is_below(double a, double b) { return a < b || (isnan(b) && !isnan(a)); }

static void test_arg_reduce(void) {
  wg_lanes lanes = random_lanes(1);
  wg_fold fold = ONE_OF(WG_MAX, WG_MIN);
  array in = new_vector(below(REAL_DTYPES), lanes.outer * lanes.length * lanes.inner),
        out = new_vector(WG_INT32, lanes.outer * lanes.inner);
  sprinkle_specials(&in);
  double *expected = values_of(&out), sign = fold == WG_MAX ? 1 : -1;
  for (int lane = 0; lane < lanes.outer * lanes.inner; lane++) {
    int best = 0;
    for (int j = 1; j < lanes.length; j++)
      if (is_below(sign * get(&in, in_lane(lanes, lane, best)), sign * get(&in, in_lane(lanes, lane, j))))
        best = j;
    expected[lane] = best;
  }
  wg_arg_reduce(fold, in.dtype, lanes, out.data, in.data);
  CHECK(holds(&out, expected));
  FREE(in.block, out.block, expected);
}

static void test_scan(void) {
  wg_lanes lanes = random_lanes(0);
  wg_fold fold = ONE_OF(WG_SUM, WG_PRODUCT);
  int count = lanes.outer * lanes.length * lanes.inner;
  array in = new_vector(ONE_OF(WG_INT32, WG_FLOAT32, WG_FLOAT64), count), out = new_vector(in.dtype, count);
  for (int i = 0; i < count; i++) put(&in, i, between(-1.5, 1.5) * (in.dtype == WG_INT32 ? 1000 : 1));
  double *expected = values_of(&in);
  bool fits = true;
  for (int lane = 0; lane < lanes.outer * lanes.inner; lane++)
    for (int j = 1; j < lanes.length; j++) {
      double *total = &expected[in_lane(lanes, lane, j)];
      *total = fold_values(fold, total[-lanes.inner], *total);
      if (in.dtype == WG_INT32) fits &= *total >= INT32_MIN && *total <= INT32_MAX, *total += 0.0;
    }
  CHECK(wg_scan(fold, in.dtype, lanes, out.data, in.data) == fits);
  CHECK(!fits || holds(&out, expected));
  FREE(in.block, out.block, expected);
}

static void test_argsort(void) {
  wg_lanes lanes = random_lanes(0);
  int count = lanes.outer * lanes.length * lanes.inner;
  bool descending = below(2), ordered = true;
  array in = new_vector(below(REAL_DTYPES), count), out = new_vector(WG_INT32, count),
        scratch = new_vector(WG_INT32, 2 * lanes.length);
  sprinkle_specials(&in);
  wg_argsort_lanes(in.dtype, lanes, lanes.length, descending, out.data, in.data, scratch.data);
  // Positions in range, in a strict order, are each position once.
  for (int lane = 0; lane < lanes.outer * lanes.inner; lane++)
    for (int j = 0, last = 0; j < lanes.length && ordered; j++) {
      int next = (int)get(&out, in_lane(lanes, lane, j));
      ordered = next >= 0 && next < lanes.length;
      if (ordered && j > 0) {
        double a = get(&in, in_lane(lanes, lane, last)), b = get(&in, in_lane(lanes, lane, next));
        ordered = same(a, b) ? last < next : is_below(a, b) != descending;
      }
      last = next;
    }
  CHECK(ordered);

  // A selection is the start of that order, ties and NaN included.
  wg_lanes chosen = {lanes.outer, below(smaller(lanes.length, ONE_OF(3, 20, 2000)) + 1), lanes.inner};
  array first = new_vector(WG_INT32, lanes.outer * chosen.length * lanes.inner),
        room = new_vector(WG_INT32, 2 * wg_sort_room(lanes.length, chosen.length));
  wg_argsort_lanes(in.dtype, lanes, chosen.length, descending, first.data, in.data, room.data);
  bool agrees = true;
  for (int lane = 0; lane < lanes.outer * lanes.inner; lane++)
    for (int j = 0; j < chosen.length; j++)
      agrees &= get(&first, in_lane(chosen, lane, j)) == get(&out, in_lane(lanes, lane, j));
  CHECK(agrees);
  FREE(in.block, out.block, scratch.block, first.block, room.block);
}

int main(void) {
  for (int i = 0; i < 2500; i++) test_reduce();
  FOR_EACH_DTYPE(dtype, wg_is_float) {
    test_long_sums(dtype, (wg_dims){1, {1000003}}, 1, 1);
    test_long_sums(dtype, (wg_dims){2, {200003, 5}}, 1, 5);
    test_long_sums(dtype, (wg_dims){3, {100003, 3, 2}}, 5, 3);
  }
  for (int i = 0; i < 500; i++) test_arg_reduce(), test_scan(), test_argsort();
  return CHECK_DONE();
}
