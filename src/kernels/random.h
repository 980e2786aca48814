// Counter-based random numbers (Philox 4x32-10). Element i of a draw depends on the key and on i
// alone, so any order of work gives the same numbers.
#pragma once

#include "kernels/array.h"

typedef struct {
  uint32_t words[2];
} wg_key;

// A new key, unrelated to `key`, to its draws and to the key of any other `branch`.
wg_key wg_key_branch(wg_key key, uint64_t branch);

// n floats: uniform in [0, 1), or standard normal.
void wg_draw_uniform(wg_key key, wg_dtype dtype, int32_t n, void *out);
void wg_draw_normal(wg_key key, wg_dtype dtype, int32_t n, void *out);

// The float32 draw of wg_draw_uniform from element 4 * `first` on: 4 * `count` elements of it.
void wg_draw_uniform_part(wg_key key, uint32_t first, int32_t count, float *out);

// n whole numbers, uniform in [low, high).
void wg_draw_integers(wg_key key, int32_t low, int32_t high, int32_t n, int32_t *out);

// A uniformly chosen order of 0 .. n - 1.
void wg_draw_permutation(wg_key key, int32_t n, int32_t *out);
