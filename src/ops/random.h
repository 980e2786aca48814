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

// The last param of an op that draws.
#define WG_DRAW_KEY \
  { "key", WG_OPTIONAL, WG_UNSET, WG_KEY }

// rand and randn
wg_tensor *wg_uniform(wg_tensor *key, wg_dims shape, wg_dtype dtype);
wg_tensor *wg_normal(wg_tensor *key, wg_dims shape, wg_dtype dtype);

typedef struct {
  double p;
  bool training;
} wg_dropout_attrs;

bool wg_dropout_draws(const void *attrs);

// The attributes of the plain draws.
typedef struct {
  int32_t dtype, low, high, n;
  wg_dims shape;
} wg_draw;
