// The product of the plane rotations that a QR iteration makes.
//
// They are noted, and then many are applied to one narrow strip of columns after another. So a strip stays in
// the cache, and the row that one rotation hands to the next stays in registers.
#pragma once

#include "linalg/kernels/doubles.h"

#include <float.h>

// Rows i and j become c * i + s * j and c * j - s * i.
typedef struct {
  double c, s;
  int32_t i, j;
} wg_rotation;

enum { WG_STRIP = 8, WG_NOTED_SWEEPS = 16 };

// No iteration takes more sweeps than this for each value. Two or three are usual.
enum { WG_MOST_SWEEPS = 60 };

typedef struct {
  double *strips; // [n / WG_STRIP, n, WG_STRIP]; NULL if the product is not wanted
  wg_rotation *noted;
  int32_t n, count;
} wg_rotations;

static inline double wg_rotation_room(double n) { return n * (n + WG_STRIP + 3 * WG_NOTED_SWEEPS); }

// The identity [n, n], in room that is taken from `work`.
wg_rotations wg_start_rotations(int32_t n, double **work);

void wg_apply_rotations(wg_rotations *r);

static inline void rotate(wg_rotations *r, int32_t i, int32_t j, double c, double s) {
  if (!r->strips) return;
  r->noted[r->count++] = (wg_rotation){c, s, i, j};
  if (r->count == r->n * WG_NOTED_SWEEPS) wg_apply_rotations(r);
}

// Sorts the values upwards, and notes in `order` where each was.
void wg_sort_values(double *values, int32_t *order, int32_t n);

// Puts the product's rows, in that order, in the corner of an identity x[rows, columns].
void wg_finish_rotations(wg_rotations *r, const int32_t *order, double *x, int32_t rows, int32_t columns);

// 1 or -1: the sign of the first element that is about the largest. Rounding alone then does not choose it.
double wg_leading_sign(const double *x, int32_t count);

// The rotation that turns (f, g) into (r, 0). It gives r. Neither may be so large that its square overflows.
static inline double givens(double f, double g, double *c, double *s) {
  double unit = 1;
  if (f * f + g * g < 0x1p-900) f *= 0x1p600, g *= 0x1p600, unit = 0x1p-600;
  double r = sqrt(f * f + g * g);
  *c = r ? f / r : 1, *s = r ? g / r : 0;
  return r * unit;
}

// Whether x is lost beside its two neighbours, or far below the rounding of a matrix whose norm is about 1.
static inline bool is_negligible(double x, double a, double b) {
  return fabs(x) <= DBL_EPSILON * (fabs(a) + fabs(b)) + DBL_EPSILON * DBL_EPSILON;
}

// The eigenvalue of [[a, b], [b, c]] that is nearer to c.
static inline double wilkinson_shift(double a, double b, double c) {
  double half = (a - c) / 2;
  return c - b * b / (half + copysign(sqrt(half * half + b * b), half));
}
