// Vectors and row-major matrices of doubles, in which the orthogonal methods and the exponential work.
#pragma once

#include "linalg/kernels/methods.h"

WG_INLINE double dot(const double *x, const double *y, int32_t count) {
  f64x2 sums[4] = {0};
  for (; count >= 8; count -= 8, x += 8, y += 8) {
    WG_OPAQUE(x);
    WG_OPAQUE(y);
    for (ptrdiff_t v = 0; v < 4; v++) sums[v] += v_load(x + 2 * v) * v_load(y + 2 * v);
  }
  double sum = v_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (int32_t i = 0; i < count; i++) sum += x[i] * y[i];
  return sum;
}

// y += factor * x
WG_INLINE void add_scaled(double *y, double factor, const double *x, int32_t count) {
  for (; count >= 8; count -= 8, x += 8, y += 8) {
    WG_OPAQUE(x);
    WG_OPAQUE(y);
    for (ptrdiff_t v = 0; v < 4; v++) v_store(y + 2 * v, v_load(y + 2 * v) + factor * v_load(x + 2 * v));
  }
  for (int32_t i = 0; i < count; i++) y[i] += factor * x[i];
}

// The same, for callers that are not hot.
double wg_dot(const double *x, const double *y, int32_t count);
void wg_add_scaled(double *y, double factor, const double *x, int32_t count);

void wg_scale(double *x, int32_t count, double factor);

// Ones on the diagonal of x[rows, columns], and zeros elsewhere.
void wg_set_identity(double *x, int32_t rows, int32_t columns);

// The largest magnitude, or NaN if there is one.
double wg_largest(const double *x, int32_t count);

// Divides x by a power of two that brings its largest magnitude near 1, and gives that; NaN if x is not
// finite.
double wg_normalise(double *x, int32_t count);

// Between x[rows, columns] and a matrix of either float dtype.
void wg_load_doubles(double *x, int32_t rows, int32_t columns, wg_dtype dtype, wg_matrix from);
void wg_store_doubles(const double *x, int32_t rows, int32_t columns, wg_dtype dtype, wg_matrix to);

// Fills an output with NaN, unless it is NULL.
void wg_store_nans(void *out, wg_dtype dtype, int32_t count);

// Takes `count` doubles from the front of a workspace.
static inline double *take(double **work, ptrdiff_t count) { return (*work += count) - count; }
