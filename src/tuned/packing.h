// Weights in the order in which a product reads them.
#pragma once

#include "core/op.h"

extern const wg_op wg_op_pack;

// b[k, n] or b[count, k, n] of floats, with any strides. Each matrix becomes what wg_gemm_pack writes.
wg_tensor *wg_packed(wg_tensor *b);
