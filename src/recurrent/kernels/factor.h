// The right operand of many products, such as a weight that serves each step of a sequence.
#pragma once

#include "kernels/gemm.h"

typedef enum {
  WG_AS_GIVEN,  // it is used too seldom for a copy to pay
  WG_FOR_TILES, // packed by wg_gemm_pack
  WG_FOR_ROWS,  // packed in wide panels, for products with too few rows to fill a tile
} wg_packing;

typedef struct {
  wg_dtype dtype;
  int32_t k, n;
  wg_matrix b;
  wg_packing packing;
} wg_factor;

// The packing that suits `uses` products of `rows` rows each.
wg_packing wg_packing_for(int32_t uses, int32_t rows);

// Copies a `b` that is to be packed into room for that many elements, and points to the copy.
int64_t wg_factor_size(const wg_factor *f);
void wg_pack_factor(wg_factor *f, void *room);

// out[rows, n] = start[rows, n] + a[rows, k] @ b. The elements of each row are adjacent. `start` is zero when
// its data is NULL, and may be `out`.
void wg_times_factor(const wg_factor *f, int32_t rows, wg_matrix out, wg_matrix start, wg_matrix a);
