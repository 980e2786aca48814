// What losses share. Their attributes start with `int32_t reduction`, and their inputs with input and target.
#pragma once

#include "ops/classes.h"

enum { WG_NO_REDUCTION, WG_MEAN_OF_LOSSES, WG_SUM_OF_LOSSES };

#define WG_REDUCTION_OPTION(type) WG_CHOICE(type, reduction, WG_MEAN_OF_LOSSES, "none mean sum")

// `count` is what a mean divides by, or NULL for the number of losses.
wg_tensor *wg_reduced(const wg_node *n, wg_tensor *losses, wg_tensor *count);

// The target, which must be a scalar or have the shape of the input.
wg_tensor *wg_target_of(const wg_node *n);

// `weight` may be NULL.
wg_tensor *wg_weighted(wg_tensor *losses, wg_tensor *weight);
