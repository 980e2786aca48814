// Reductions and scans.
#pragma once

#include "kernels/array.h"

typedef enum { WG_SUM, WG_PRODUCT, WG_MAX, WG_MIN, WG_NORM } wg_fold;

// Folds the dimensions whose bits are set in `dims` into the row-major `out`, which has the dtype of `in`.
// - WG_SUM and WG_PRODUCT of whole numbers are exact, and give int32. False says that a result does not fit.
// - WG_MAX and WG_MIN take at least one element, and pass NaN on.
// - WG_NORM is the Euclidean norm of floats. It overflows or underflows only where its result does.
// The error of a float sum does not grow in proportion to its length, along whichever dimension it runs.
bool wg_reduce(wg_fold fold, const wg_dims *shape, unsigned dims, void *out, wg_strided in);

// out[outer, inner] = the position of the first WG_MAX or WG_MIN of each lane; NaN beats all.
void wg_arg_reduce(wg_fold fold, wg_dtype dtype, wg_lanes lanes, int32_t *out, const void *in);

// The running WG_SUM or WG_PRODUCT of each lane. Floats accumulate in double. Whole numbers give int32, and
// false says that a result does not fit.
bool wg_scan(wg_fold fold, wg_dtype dtype, wg_lanes lanes, void *out, const void *in);
