// Fourier transforms along one dim, as ops. Each sums, and then multiplies by `scale`.
#pragma once

#include "ops/complex.h"

wg_tensor *wg_dft(wg_tensor *z, int dim, bool inverse, double scale);

// The bins from 0 to n / 2 of a real signal, and the real signal of that length which has such bins.
wg_tensor *wg_real_dft(wg_tensor *x, int dim, double scale);
wg_tensor *wg_inverse_real_dft(wg_tensor *bins, int dim, int32_t length, double scale);

// Cropped at the end of a dim, or padded there with zeros.
wg_tensor *wg_resized(wg_tensor *x, int dim, int32_t length);
