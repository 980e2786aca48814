// Gathering and scattering, against one element at a time.
#include "arrays.h"
#include "kernels/index.h"

static double combined(wg_combination how, double old, double given) {
  if (how <= WG_MULTIPLY) return how == WG_REPLACE ? given : how == WG_ADD ? old + given : old * given;
  return isnan(old) || isnan(given) ? NAN : how == WG_KEEP_LARGER ? fmax(old, given) : fmin(old, given);
}

static void test_indexing(void) {
  wg_dims shape = random_shape(3000);
  if (shape.count == 0) return;
  int dim = below(shape.count), limit = ONE_OF(1, 2, 5), count = elements_in(&shape);
  wg_dims table_shape = shape;
  table_shape.at[dim] = limit;
  wg_dtype dtype = below(REAL_DTYPES);
  array ids = new_array(WG_INT32, shape, ANY_STRIDES);
  if (below(2)) ids.strides.at[shape.count - 1] = 0; // as for an embedding
  for (int i = 0; i < count; i++) put(&ids, i, below(limit));
  array table = new_array(dtype, table_shape, ANY_STRIDES), gathered = new_array(dtype, shape, ROW_MAJOR);
  array updates = new_array(dtype, shape, ANY_STRIDES), sums = new_array(dtype, table_shape, DISJOINT);

  // The strides that give an element's row-major number in the table, leaving out the indexed dimension.
  wg_dims numbering = table_shape;
  for (int d = shape.count - 1, step = 1; d >= 0; step *= table_shape.at[d--]) numbering.at[d] = step;
  int jump = numbering.at[dim];
  numbering.at[dim] = 0;
  double *expected_gather = values_of(&gathered), *expected_sums = values_of(&sums);
  wg_combination how = below(WG_KEEP_SMALLER + 1);
  sprinkle_specials(&updates);
  for (int i = 0; i < count; i++) {
    int number = (int)offset_of(&shape, &numbering, i) + (int)get(&ids, i) * jump;
    expected_gather[i] = get(&table, number);
    expected_sums[number] = stored(dtype, combined(how, expected_sums[number], get(&updates, i)));
  }
  wg_gather_along(&shape, dim, strided(&gathered), strided(&table), strided(&ids));
  wg_scatter_along(how, &shape, dim, strided(&sums), strided(&updates), strided(&ids));
  CHECK(holds(&gathered, expected_gather));
  CHECK(holds(&sums, expected_sums));

  int32_t found = 0, outside = ONE_OF(-1, limit, INT32_MIN, INT32_MAX);
  CHECK(!wg_find_outside(&shape, strided(&ids), limit, &found));
  if (count > 0) {
    put(&ids, below(count), outside);
    CHECK(wg_find_outside(&shape, strided(&ids), limit, &found) && found == outside);
  }
  FREE(ids.block, table.block, gathered.block, updates.block, sums.block, expected_gather, expected_sums);
}

int main(void) {
  for (int i = 0; i < 4000; i++) test_indexing();
  return CHECK_DONE();
}
