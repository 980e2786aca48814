#include "linalg/kernels/doubles.h"

enum { COPY_BLOCK = 8 }; // the rows that are copied together, so that a transposition uses whole cache lines

double wg_dot(const double *x, const double *y, int32_t count) { return dot(x, y, count); }
void wg_add_scaled(double *y, double factor, const double *x, int32_t count) {
  add_scaled(y, factor, x, count);
}

__attribute__((noinline)) void wg_scale(double *x, int32_t count, double factor) {
  for (int32_t i = 0; i < count; i++) x[i] = x[i] * factor + 0;
}

void wg_set_identity(double *x, int32_t rows, int32_t columns) {
  for (int32_t i = 0; i < rows; i++)
    for (int32_t j = 0; j < columns; j++) *x++ = i == j;
}

__attribute__((noinline)) double wg_largest(const double *x, int32_t count) {
  f64x2 largest = 0;
  for (int32_t i = 0; i < count; i += 2) largest = v_max(largest, v_abs(v_load_some(x + i, count - i)));
  return v_max(largest, largest.yx)[0];
}

double wg_normalise(double *x, int32_t count) {
  f64x2 largest = wg_largest(x, count);
  if (!isfinite(largest[0])) return NAN;
  double unit = ((f64x2)((u64x2)v_at_least(largest, (f64x2)0x1p-1022) >> 52 << 52))[0];
  wg_scale(x, count, 1 / unit);
  return unit;
}

void wg_load_doubles(double *x, int32_t rows, int32_t columns, wg_dtype dtype, wg_matrix from) {
  FOR_BLOCKS(first, count, rows, COPY_BLOCK) {
    for (ptrdiff_t j = 0; j < columns; j++)
      for (ptrdiff_t i = first; i < first + count; i++) {
        ptrdiff_t at = i * from.row + j * from.column;
        x[i * columns + j] =
            dtype == WG_FLOAT32 ? ((const float *)from.data)[at] : ((const double *)from.data)[at];
      }
  }
}

void wg_store_doubles(const double *x, int32_t rows, int32_t columns, wg_dtype dtype, wg_matrix to) {
  FOR_BLOCKS(first, count, rows, COPY_BLOCK) {
    for (ptrdiff_t j = 0; j < columns; j++)
      for (ptrdiff_t i = first; i < first + count; i++)
        set_element((void *)to.data, dtype == WG_FLOAT32 ? WG_FLOAT32 : WG_FLOAT64,
                    i * to.row + j * to.column, x[i * columns + j]);
  }
}

void wg_store_nans(void *out, wg_dtype dtype, int32_t count) {
  if (out) memset(out, 0xff, count * wg_itemsize(dtype));
}
