// Writing at positions.
#pragma once

#include "kernels/index.h"
#include "ops/classes.h"

typedef struct {
  int32_t dim, reduce; // a wg_combination
  bool include_self;
} wg_scattering;

// x, ids, and a source of the shape of ids. Its output may lie in the place of x, and its kernel fails before
// it writes.
extern wg_op wg_op_scatterInto;

// x with each slice of `source` combined with the slice at its position in a list.
wg_tensor *wg_index_into(wg_tensor *x, int dim, wg_tensor *ids, wg_tensor *source, wg_combination reduce);

// To the kernels, a scalar is a vector of one.
wg_dims wg_as_vector(const wg_tensor *t);

// Fails unless ids reach no further than `t` does, in any dim but `free_dim`.
bool wg_ids_fit(const wg_tensor *ids, const wg_tensor *t, const char *name, int free_dim);

// A list of positions along a dim, repeated across the other dims of `shape`.
wg_tensor *wg_across(wg_tensor *ids, int dim, wg_dims shape);

// Turns the positions that count from the end. One that is out of range stays as it is, for the message.
wg_tensor *wg_from_the_start(wg_tensor *ids, int32_t extent);

#define WG_X_DIM_IDS WG_TENSOR(x), WG_ARG(wg_along, dim), WG_INPUT(ids, WG_POSITIONS)
