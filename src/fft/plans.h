// Fourier transforms of row-major arrays, at any length. They allocate their tables for each call, and may
// fail for lack of memory.
#pragma once

#include "kernels/array.h"

typedef struct {
  wg_dtype dtype; // of the real parts
  wg_lanes lanes; // none of them empty
  const void *in;
  void *out;
  int32_t in_stride, out_stride; // along `outer`, in complex numbers
  bool inverse;
  double scale;
} wg_fourier;

void wg_transform(const wg_fourier *job);

// From real rows of 2 * length elements to their length + 1 bins, or back. The bins between the first and the
// last are multiplied by `weight`.
void wg_transform_real(const wg_fourier *job, double weight);
