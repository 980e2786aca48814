// The n-th roots of unity, from two tables of about sqrt(n) entries. Each root is the product of two of
// them in float64, so no error builds up along the circle.
#pragma once

#include "kernels/simd.h"

typedef struct {
  int shift; // `fine` has 2^shift entries
  f64x2 *fine, *coarse;
} wg_roots;

// How many entries the tables need. `room` must have them.
size_t wg_roots_room(uint32_t n);
wg_roots wg_make_roots(uint32_t n, f64x2 *room);

// exp(-2 pi i j / n), as its real and imaginary parts, for j < n.
static inline f64x2 wg_root(const wg_roots *roots, uint32_t j) {
  f64x2 a = roots->coarse[j >> roots->shift], b = roots->fine[j & ((1u << roots->shift) - 1)];
  return a.xx * b + a.yy * b.yx * (f64x2){-1, 1};
}
