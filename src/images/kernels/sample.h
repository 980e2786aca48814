// Weighted reads at any positions, on row-major floats:
//   y[b, c, p] = the sum over t of w[b, t, p] * x[b, c, ids[b, t, p]]
// A position outside [0, length) reads 0.
#pragma once

#include "kernels/array.h"

// What is computed from the other two: y, or the gradient of x or w, where y is the cotangent.
typedef enum { WG_SAMPLED_X, WG_SAMPLED_W, WG_SAMPLED_Y } wg_sampled;

typedef struct {
  wg_sampled made;
  wg_dtype dtype;
  int32_t batch, channels, length, taps, points;
  void *of[3];
  const int32_t *ids;
} wg_sampling;

void wg_sample(const wg_sampling *job);
