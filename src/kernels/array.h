// The vocabulary of the kernels: element types, extents, and pointers with strides.
//
// Kernels trust their caller and allocate nothing. Any extent may be zero. No array holds more than
// 2 GiB or INT32_MAX elements. Pointers are aligned to their element only.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WG_MAX_DIMS = 8 };

// In the order of promotion.
typedef enum { WG_BOOLEAN, WG_INTEGRAL, WG_FLOATING, WG_COMPLEX } wg_category;

// The dtypes: name, bytes, category, and the dtype of the real part. Their order means nothing.
// A bool is 0 or 1. A complex number is its real part and then its imaginary part, and is aligned as they
// are. Kernels only copy those.
// clang-format off
#define WG_DTYPES(ROW)                                          \
  ROW(WG_BOOL,       "bool",        1, WG_BOOLEAN,  WG_BOOL)    \
  ROW(WG_UINT8,      "uint8",       1, WG_INTEGRAL, WG_UINT8)   \
  ROW(WG_INT32,      "int32",       4, WG_INTEGRAL, WG_INT32)   \
  ROW(WG_FLOAT32,    "float32",     4, WG_FLOATING, WG_FLOAT32) \
  ROW(WG_FLOAT64,    "float64",     8, WG_FLOATING, WG_FLOAT64) \
  ROW(WG_COMPLEX64,  "complex64",   8, WG_COMPLEX,  WG_FLOAT32) \
  ROW(WG_COMPLEX128, "complex128", 16, WG_COMPLEX,  WG_FLOAT64)
// clang-format on

#define WG_DTYPE_ID(id, ...) id,
typedef enum { WG_DTYPES(WG_DTYPE_ID) WG_DTYPE_COUNT } wg_dtype;

// It is static so that a look-up of a constant dtype costs nothing.
#define WG_DTYPE_ROW(id, ...) {__VA_ARGS__},
static const struct {
  char name[13];
  uint8_t size, category, real;
} wg_dtypes[] = {WG_DTYPES(WG_DTYPE_ROW)};

static inline size_t wg_itemsize(wg_dtype dtype) { return wg_dtypes[dtype].size; }
static inline bool wg_is_float(wg_dtype dtype) { return wg_dtypes[dtype].category == WG_FLOATING; }

// Whether it is bool or an integer.
static inline bool wg_is_whole(wg_dtype dtype) { return wg_dtypes[dtype].category < WG_FLOATING; }

static inline bool wg_is_complex(wg_dtype dtype) { return wg_dtypes[dtype].category == WG_COMPLEX; }
static inline wg_dtype wg_real_dtype(wg_dtype dtype) { return (wg_dtype)wg_dtypes[dtype].real; }
static inline wg_dtype wg_complex_dtype(wg_dtype real) {
  return real == WG_FLOAT64 ? WG_COMPLEX128 : WG_COMPLEX64;
}

// Chooses by a float dtype. An op refuses the dtypes that its kernel lacks, so any other is a bug.
#define WG_BY_FLOAT(dtype, for_float32, for_float64) \
  ((dtype) == WG_FLOAT32 ? (for_float32)             \
                         : ((dtype) == WG_FLOAT64 ? (void)0 : __builtin_trap(), (for_float64)))

// A shape, or any other list with an entry for each dimension.
typedef struct {
  int32_t count;
  int32_t at[WG_MAX_DIMS];
} wg_dims;

// An array whose shape is given beside it. Strides count elements; they may be zero or negative.
typedef struct {
  void *data;
  wg_dtype dtype;
  const int32_t *strides;
} wg_strided;

// A row-major array seen along one of its dimensions, as [outer, length, inner].
typedef struct {
  int32_t outer, length, inner;
} wg_lanes;
