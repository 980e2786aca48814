// The random state: a seed, and how many draws have been made from it.
#pragma once

#include "core/tensor.h"
#include "kernels/random.h"

typedef struct {
  uint64_t seed, draws;
} wg_generator;

extern wg_generator wg_random;

wg_key wg_next_draw(void);

// The same as an int32 tensor of shape [2]. Under vmap each example has its own, and a compiled function
// takes a new one as an input at each call.
wg_tensor *wg_draw_key(void);

// What dropout multiplies by: 0 with the chance `p`, and else 1 / (1 - p). The key's leading dims come first.
wg_tensor *wg_dropout_factors(wg_tensor *key, wg_dims shape, wg_dtype dtype, double p);
