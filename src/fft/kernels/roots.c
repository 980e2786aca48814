#include "fft/kernels/roots.h"

static int shift_for(uint32_t n) { return (32 - __builtin_clz(n)) / 2; }

size_t wg_roots_room(uint32_t n) { return ((size_t)1 << shift_for(n)) + (n >> shift_for(n)) + 1; }

// Whole quarter turns come off exactly, so the angle that is rounded is at most an eighth of a turn.
WG_OUTLINE f64x2 root_of(int64_t j, int64_t n) {
  int64_t quarters = (8 * j + n) / (2 * n);
  double angle = 1.5707963267948966 * ((double)(quarters * n - 4 * j) / (double)n);
  f64x2 root = {cos(angle), sin(angle)};
  for (; quarters; quarters--) root = (f64x2){root.y, -root.x};
  return root;
}

wg_roots wg_make_roots(uint32_t n, f64x2 *room) {
  int shift = shift_for(n);
  wg_roots roots = {shift, room, room + (1 << shift)};
  for (uint32_t j = 0; j < 1u << shift; j++) roots.fine[j] = root_of(j, n);
  for (uint32_t j = 0; j <= (n - 1) >> shift; j++) roots.coarse[j] = root_of(j << shift, n);
  return roots;
}
