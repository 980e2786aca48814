// The normalisations that others are made of.
#pragma once

#include "core/op.h"
#include "kernels/norm.h"

typedef struct {
  int32_t groups;
  double eps;
} wg_group_attrs;

typedef struct {
  double momentum, eps;
  bool training;
} wg_batch_attrs;

extern wg_op wg_op_groupNorm, wg_op_batchNorm;

// For a node of `standardise` or of `standardiseBackward`.
wg_norm_shape wg_norm_shape_of(const wg_node *n);

#define WG_STANDARD_RULE \
  "dx = (h - mean(h) - z * mean(h * z)) / {std}, {where} z {is} x {standardised and} h = g * w"
