// Ordering.
#pragma once

#include "kernels/array.h"

// How many positions are sorted at a time, to find the first k of `length`.
static inline int32_t wg_sort_room(int32_t length, int32_t k) { return k < length / 2 ? 2 * k : length; }

// out[outer, k, inner] = the first k of the positions that put each lane in order. The sort is stable in both
// directions, and NaN is the largest value. `scratch` has twice wg_sort_room.
void wg_argsort_lanes(wg_dtype dtype, wg_lanes lanes, int32_t k, bool descending, int32_t *out,
                      const void *in, int32_t *scratch);

// out[outer, inner] = the k-th of those positions in ascending order, from 1. `scratch` has a lane's length.
void wg_argkth_lanes(wg_dtype dtype, wg_lanes lanes, int32_t k, int32_t *out, const void *in,
                     int32_t *scratch);
