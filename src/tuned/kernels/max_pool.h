// Max pooling of float32 x[batch, in..., channels], with the winners of kernels/pool.h. The channels fill
// whole vectors.
#pragma once

#include "kernels/window.h"

typedef struct {
  wg_window window;
  int32_t batch, channels;
  float *out;
  const float *x;
  const float *g; // [batch, out..., channels] for the gradient; else NULL
} wg_max_pool_job;

// out[batch, out..., channels] = each winner; or with `g`, out[batch, in..., channels] = for each element of
// x, the sum of g over the windows that it wins.
void wg_max_pool_channels(const wg_max_pool_job *job);
