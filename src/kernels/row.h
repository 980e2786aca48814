// One row times a wide panel. It is in the core, and not with its callers, for the fused multiply-adds.
#pragma once

#include "kernels/simd.h"

// A panel is as wide as the sums that hide the latency of a multiply-add.
enum { WG_ROW_VECTORS = 8 };

// sums = x[k] @ panel[k, WG_ROW_VECTORS vectors], for k > 0.
void f32x4_multiply_row(f32x4 sums[WG_ROW_VECTORS], const float *x, const f32x4 *panel, int32_t k);
void f64x2_multiply_row(f64x2 sums[WG_ROW_VECTORS], const double *x, const f64x2 *panel, int32_t k);
