#include "linalg/kernels/rotations.h"

static double *element(const wg_rotations *r, ptrdiff_t row, size_t column) {
  return r->strips + (column / WG_STRIP * r->n + row) * WG_STRIP + column % WG_STRIP;
}

wg_rotations wg_start_rotations(int32_t n, double **work) {
  ptrdiff_t size = (ptrdiff_t)blocks_in(n, WG_STRIP) * WG_STRIP * n;
  wg_rotations r = {take(work, size), .n = n};
  r.noted = (wg_rotation *)take(work, (ptrdiff_t)3 * WG_NOTED_SWEEPS * n);
  memset(r.strips, 0, size * sizeof(double));
  for (int32_t i = 0; i < n; i++) *element(&r, i, i) = 1;
  return r;
}

__attribute__((noinline)) void wg_apply_rotations(wg_rotations *r) {
  enum { VECTORS = WG_STRIP / 2 };
  const wg_rotation *end = r->noted + r->count;
  for (int32_t column = 0; column < r->n; column += WG_STRIP) {
    double *strip = element(r, 0, column);
    for (const wg_rotation *next = r->noted; next < end;) {
      int32_t i = next->i;
      double *x = strip + (ptrdiff_t)i * WG_STRIP;
      f64x2 held[VECTORS];
      for (ptrdiff_t v = 0; v < VECTORS; v++) held[v] = v_load(x + 2 * v);
      do {
        f64x2 c = next->c, s = next->s;
        i = next->j;
        double *y = strip + (ptrdiff_t)i * WG_STRIP;
        WG_OPAQUE(y);
        for (ptrdiff_t v = 0; v < VECTORS; v++) {
          f64x2 other = v_load(y + 2 * v);
          v_store(x + 2 * v, c * held[v] + s * other);
          held[v] = c * other - s * held[v];
        }
        x = y;
      } while (++next < end && next->i == i);
      for (ptrdiff_t v = 0; v < VECTORS; v++) v_store(x + 2 * v, held[v]);
    }
  }
  r->count = 0;
}

void wg_sort_values(double *values, int32_t *order, int32_t n) {
  for (int32_t i = 0; i < n; i++) {
    double value = values[i];
    int32_t j = i;
    for (; j && values[j - 1] > value; j--) values[j] = values[j - 1], order[j] = order[j - 1];
    values[j] = value, order[j] = i;
  }
}

void wg_finish_rotations(wg_rotations *r, const int32_t *order, double *x, int32_t rows, int32_t columns) {
  wg_apply_rotations(r);
  for (int32_t i = 0; i < rows; i++)
    for (int32_t j = 0; j < columns; j++) *x++ = i < r->n && j < r->n ? *element(r, order[i], j) : i == j;
}

double wg_leading_sign(const double *x, int32_t count) {
  double least = wg_largest(x, count) * (1 - 0x1p-10);
  while (fabs(*x) < least) x++;
  return copysign(1, *x);
}
