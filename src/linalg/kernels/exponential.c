// The matrix exponential, by scaling and squaring around a Taylor polynomial.
//
// The scale follows the norms of the third and the fourth power (Al-Mohy and Higham, 2009). Those may be far
// smaller than the matrix's own suggests, and each needless squaring would cost a bit.
#include "linalg/kernels/doubles.h"

enum { POWERS = 4, DEGREE = 16, FEW_ROWS = 4 };

static const double LARGEST_NORM = 0.75; // at which the terms that are left out are below rounding

WG_OUTLINE void multiply(double *out, const double *a, const double *b, int32_t n) {
  if (n > FEW_ROWS) {
    wg_gemm(&(wg_product){WG_FLOAT64, n, n, n, {a, n, 1}, {b, n, 1}, {0}, out, n});
    return;
  }
  for (int32_t i = 0; i < n; i++)
    for (int32_t j = 0; j < n; j++) {
      double sum = 0;
      for (int32_t l = 0; l < n; l++) sum += a[i * n + l] * b[l * n + j];
      *out++ = sum;
    }
}

// The largest sum of a row's magnitudes.
WG_OUTLINE double norm_of(const double *a, int32_t n) {
  double norm = 0;
  for (int32_t i = 0; i < n; i++) {
    double sum = 0;
    for (int32_t j = 0; j < n; j++) sum += fabs(*a++);
    if (sum > norm) norm = sum;
  }
  return norm;
}

static double room(const wg_problem *p) { return (POWERS + 2.) * p->n * p->n; }

static int32_t exponential(const wg_problem *p) {
  int32_t n = p->n, size = n * n, squarings = 0;
  double *work = p->work, *sum = take(&work, size), *other = take(&work, size), *powers[POWERS + 1];
  for (int i = 1; i <= POWERS; i++) powers[i] = take(&work, size);
  wg_load_doubles(powers[1], n, n, p->dtype, p->a);
  double largest = wg_largest(powers[1], size), scale = 1;
  if (!isfinite(largest)) return wg_store_nans(p->out[0], p->dtype, size), 0;
  for (; largest * scale > 0x1p200; squarings++) scale /= 2; // so that the powers are finite
  if (squarings) wg_scale(powers[1], size, scale);
  for (int i = 2; i <= POWERS; i++) multiply(powers[i], powers[i - 1], powers[1], n);

  double third = norm_of(powers[3], n), fourth = norm_of(powers[4], n), factor = 1;
  for (double bound = LARGEST_NORM; third > bound * bound * bound || fourth > bound * bound * bound * bound;
       bound *= 2)
    factor /= 2, squarings++;
  scale = factor;
  for (int i = 1; i <= POWERS && factor < 1; i++, scale *= factor) wg_scale(powers[i], size, scale);

  // Horner's rule in the fourth power. The coefficients are DEGREE! / i!, which are exact.
  double coefficient = 1;
  for (int32_t i = 0; i < size; i++) sum[i] = powers[POWERS][i];
  for (int degree = DEGREE; degree > 0; degree -= POWERS) {
    double by_3 = coefficient * degree, by_2 = by_3 * (degree - 1), by_1 = by_2 * (degree - 2);
    coefficient = by_1 * (degree - 3);
    for (int32_t i = 0; i < size; i++)
      other[i] = sum[i] + by_3 * powers[3][i] + by_2 * powers[2][i] + by_1 * powers[1][i];
    for (ptrdiff_t i = 0; i < n; i++) other[i * (n + 1)] += coefficient;
    if (degree > POWERS) multiply(sum, other, powers[POWERS], n);
  }
  for (int32_t i = 0; i < size; i++) sum[i] = other[i] / coefficient;
  for (; squarings; squarings--) {
    double *square = other;
    multiply(square, sum, sum, n);
    other = sum, sum = square;
  }
  wg_store_doubles(sum, n, n, p->dtype, (wg_matrix){p->out[0], n, 1});
  return 0;
}

const wg_method wg_by_exponential = {exponential, room};
