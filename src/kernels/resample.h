// Resampling along one dimension of row-major floats, as a list of weighted taps.
#pragma once

#include "kernels/array.h"

typedef struct {
  int32_t to, from;
  double weight;
} wg_tap;

// out[outer, length, inner] and x, which has the lanes `in`.
typedef struct {
  wg_dtype dtype;
  wg_lanes in;
  int32_t length;
  void *out;
  const void *x;
  const wg_tap *taps;
  int32_t count;
} wg_tapping;

// out[i, to, k] += weight * x[i, from, k], for each tap in order.
void wg_add_taps(const wg_tapping *job);
