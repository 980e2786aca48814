// The arguments that reductions share.
#pragma once

#include "ops/classes.h"

typedef struct {
  wg_dims dim; // none at all means every one
  bool keepdim;
  union {
    double correction, p;
  };
  int32_t dtype;
  bool unbiased;
} wg_reduction;

// What word k of its `choices` makes of a real argument.
#define WG_REAL_WORD(k) (WG_UNSET - 1. - (k))

#define WG_DIM_AND_KEEPDIM \
  WG_TENSOR(x), WG_ARG_OR(wg_reduction, dim, WG_UNSET), WG_OPTION(wg_reduction, keepdim, false)
#define WG_SPREAD WG_DIM_AND_KEEPDIM, WG_OPTION(wg_reduction, correction, 1)
#define WG_P_DIM_AND_KEEPDIM                                                                  \
  WG_TENSOR(x), WG_ARG_OR(wg_reduction, p, 2, "fro"), WG_ARG_OR(wg_reduction, dim, WG_UNSET), \
      WG_OPTION(wg_reduction, keepdim, false)

#define WG_UNBIASED WG_OPTION(wg_reduction, unbiased, true)

// The attributes of a node that has WG_SPREAD and WG_UNBIASED, with the latter said as a correction.
wg_reduction wg_with_correction(const wg_node *n);
