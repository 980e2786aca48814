// Layer, RMS and batch normalisation, on row-major floats.
#pragma once

#include "kernels/array.h"

// x[runs, sets, length] is standardised set by set, to z = (x - mean) / sqrt(variance + eps), where the mean
// is taken to be zero unless `centred`. The weight and the bias have an entry for each set if `by_set`. If
// not they have one for each of `length`, and there is one run.
typedef struct {
  wg_dtype dtype;
  int32_t runs, sets, length;
  bool centred, by_set;
  double eps;
} wg_norm_shape;

// y = z * w + b
void wg_standardise(const wg_norm_shape *shape, void *y, const void *x, const void *w, const void *b);

// The gradients of x, w and b, where g is that of y.
void wg_standardise_backward(const wg_norm_shape *shape, void *dx, void *dw, void *db, const void *x,
                             const void *w, const void *g);
