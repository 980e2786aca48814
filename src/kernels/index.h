// Reading and writing at int32 positions. `shape` is that of `ids`, and the caller has checked them.
// Where `ids` has a stride of zero in its last dimensions, as for an embedding, whole rows move at once.
#pragma once

#include "kernels/array.h"

// out[i, j, k] = in[i, ids[i, j, k], k], for dim = 1. `out` is row-major. Any dtype.
void wg_gather_along(const wg_dims *shape, int dim, wg_strided out, wg_strided in, wg_strided ids);

// How an element meets the one in its place. Whole numbers wrap, bools are or-ed by a sum, and a NaN is the
// most extreme.
typedef enum { WG_REPLACE, WG_ADD, WG_MULTIPLY, WG_KEEP_LARGER, WG_KEEP_SMALLER } wg_combination;

// Combines in[i, j, k] into out[i, ids[i, j, k], k], for dim = 1, in the order of j. Any dtype.
void wg_scatter_along(wg_combination how, const wg_dims *shape, int dim, wg_strided out, wg_strided in,
                      wg_strided ids);

// Looks for a position outside [0, limit). Gives true, and the position in `found`, if there is one.
bool wg_find_outside(const wg_dims *shape, wg_strided ids, int32_t limit, int32_t *found);
