// The matrix product.
#pragma once

#include "kernels/map.h"

// Element [i, j] is at data[i * row + j * column], so a transposition only swaps the two strides.
typedef struct {
  const void *data;
  int32_t row, column;
} wg_matrix;

// out[m, n] = start[m, n] + a[m, k] @ b[k, n], for any dtype but bool.
//
// `start` is zero when its data is NULL. With a stride of zero it is a bias for each row or column,
// and it may be `out` itself. The rows of `out` are adjacent elements, `out_row` apart.
typedef struct {
  wg_dtype dtype;
  int32_t m, n, k;
  wg_matrix a, b, start;
  void *out;
  int32_t out_row;
  wg_loop *activation; // if not NULL, a unary loop that is applied to `out` while that is still in a cache
  bool is_b_packed;    // `b.data` is what wg_gemm_pack wrote for this n and k, and its strides are ignored
} wg_product;

void wg_gemm(const wg_product *product);

// A product's tall tile needs every vector register, and some engines have one too few for it. Turning it off
// changes no bit of a result.
extern bool wg_has_tall_tiles;

// A product copies `b` into the order in which it reads it. For a b[k, n] of floats that is used many times,
// that can be done once. The first function gives the number of elements that the second writes.
int64_t wg_gemm_packed_size(wg_dtype dtype, int32_t k, int32_t n);
void wg_gemm_pack(wg_dtype dtype, int32_t k, int32_t n, void *packed, wg_matrix b);

// One product for each position in `batch`, in row-major order. `first` is the one at position zero. From
// there `a` and `b` move by their strides, in elements; `out` moves by m * out_row; `start` stays.
void wg_gemm_stack(const wg_product *first, const wg_dims *batch, const int32_t *a_strides,
                   const int32_t *b_strides);
