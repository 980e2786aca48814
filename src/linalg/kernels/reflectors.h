// Householder reflectors, I - tau * transpose(v) @ v for a row v that starts with 1. They act on rows.
#pragma once

#include "linalg/kernels/doubles.h"

enum { WG_REFLECTOR_BLOCK = 24 };

// Reflector i acts on the elements from i to `length`, and its v is that part of row i.
typedef struct {
  double *v, *tau;
  ptrdiff_t row;
  int32_t count, length;
} wg_reflectors;

// Turns x into the v of the reflector that zeroes all of x but its first element, and gives what that
// becomes. The signs are LAPACK's.
double wg_make_reflector(double *x, int32_t length, double *tau);

// Reflects each row of x[rows, length]. They are `row` apart.
void wg_reflect(double *x, ptrdiff_t row, int32_t rows, const double *v, int32_t length, double tau);

// The doubles that the next two need as `work`.
static inline double wg_reflector_room(double rows, double length) {
  return WG_REFLECTOR_BLOCK * (rows + 2 * length + WG_REFLECTOR_BLOCK);
}

// Factors the matrix [rows, length] at `h->v` as L @ Q, where Q is the reflectors. L stays below the
// diagonal, and its own diagonal goes into `diagonal`.
void wg_factor_lq(const wg_reflectors *h, int32_t rows, double *diagonal, double *work);

// x[rows, length] = x @ Q, which applies the last reflector first. If x `is_identity`, zeros are passed over.
void wg_multiply_by_q(double *x, ptrdiff_t row, int32_t rows, const wg_reflectors *h, bool is_identity,
                      double *work);
