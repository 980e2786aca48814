// What the family's files share.
#pragma once

#include "ops/classes.h"

// x, but at least `least`. As in PyTorch's norms and variances, the derivative passes as if nothing were held
// back.
static inline wg_tensor *wg_at_least(wg_tensor *x, double least) {
  wg_tensor *is_low = wg_lt(x, least), *low = wg_where(is_low, x, 0);
  return wg_where(is_low, wg_add(wg_sub(low, wg_detach(low)), least), x);
}

// Drops a dim of extent 1, or nothing of a scalar.
static inline wg_tensor *wg_without(wg_tensor *x, int dim) {
  return x->shape.count ? wg_reshape(x, wg_dims_erase(x->shape, wg_wrap(dim, x->shape.count))) : x;
}

// The p-norm of a - b + eps along the last dim, which stays.
static inline wg_tensor *wg_distance(wg_tensor *a, wg_tensor *b, double p, double eps) {
  wg_tensor *gap = wg_add(wg_sub(a, b), eps);
  return wg_norm(gap, gap->shape.count ? wg_one_dim(gap, -1) : 0, p);
}
