// Optimizer updates, in place, each one pass over n adjacent floats. They follow PyTorch's
// formulas. Moments that decay into the denormals become zero, because wasm has no flush mode and
// denormals stall some processors.
#pragma once

#include "kernels/array.h"

// Every optimizer's settings; each reads its own. All are doubles, so that JS writes them as one array.
typedef struct {
  double lr, weight_decay, maximize;
  double momentum, dampening, nesterov; // SGD, and momentum for RMSprop too
  double beta1, beta2, eps, decoupled;  // Adam; `decoupled` weight decay makes it AdamW
  double alpha;                         // RMSprop, with eps
} wg_settings;

enum { WG_MAX_MOMENTS = 3 };

typedef struct {
  wg_dtype dtype;
  int32_t n;
  double step; // 1 on the first update
  void *weights;
  const void *gradient;
  void *moments[WG_MAX_MOMENTS]; // zeros before the first update; NULL where a variant is not in use
  double powers[2];              // beta1 and beta2 to the step, which wg_update_adam fills in
} wg_update;

typedef enum { WG_SGD, WG_ADAM, WG_RMSPROP } wg_update_kind;

typedef void wg_update_kernel(const wg_settings *settings, const wg_update *update);

wg_update_kernel wg_update_sgd;     // moments: momentum or NULL
wg_update_kernel wg_update_adam;    // moments: mean, mean square, its maximum (AMSGrad) or NULL
wg_update_kernel wg_update_rmsprop; // moments: mean square, momentum or NULL, mean (centred) or NULL
