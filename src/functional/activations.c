// The activations that PyTorch has as functions only.
#include "ops/classes.h"

static wg_tensor *softmin_steps(const wg_node *n) { return wg_softmax(wg_neg(n->in[0]), wg_dim_of(n)); }

WG_COMPOSITE_OP(softmin, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(wg_along, dim, -1)), .types = WG_FLOAT_ONLY,
                .rule = "dx = y * (sum(g * y, dim) - g)")
