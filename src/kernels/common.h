// Small helpers that the kernels share among themselves.
#pragma once

#include "kernels/array.h"
#include "kernels/simd.h"

static inline int32_t smaller(int32_t a, int32_t b) { return a < b ? a : b; }

// How many blocks of `size` cover `total`.
static inline int32_t blocks_in(int32_t total, int32_t size) { return total / size + (total % size != 0); }

// The block size, a multiple of `unit` and at most `limit`, that cuts a positive total most evenly.
static inline int32_t even_block(int32_t total, int32_t limit, int32_t unit) {
  return unit * blocks_in(total <= limit ? total : blocks_in(total, blocks_in(total, limit)), unit);
}

// Visits [0, total) in blocks [first, first + count) of at most `size`. It never counts past the total,
// which may be INT32_MAX.
#define FOR_BLOCKS(first, count, total, size) \
  for (int32_t first = 0, count; ((count) = smaller((total) - (first), size)) > 0; (first) += (count))

// The address of element `index`. Like strchr, it leaves constness to the caller.
static inline void *element_at(const void *data, wg_dtype dtype, ptrdiff_t index) {
  return (char *)data + index * (ptrdiff_t)wg_itemsize(dtype);
}

// A double holds any value of any dtype exactly.
WG_INLINE double element_value(const void *data, wg_dtype dtype, ptrdiff_t index) {
  switch (dtype) {
  case WG_FLOAT32: return ((const float *)data)[index];
  case WG_FLOAT64: return ((const double *)data)[index];
  case WG_INT32: return ((const int32_t *)data)[index];
  case WG_BOOL:
  case WG_UINT8: return ((const uint8_t *)data)[index];
  default: __builtin_trap();
  }
}

// The value must fit a whole-number dtype.
WG_INLINE void set_element(void *data, wg_dtype dtype, ptrdiff_t index, double value) {
  switch (dtype) {
  case WG_FLOAT32: ((float *)data)[index] = (float)value; break;
  case WG_FLOAT64: ((double *)data)[index] = value; break;
  case WG_INT32: ((int32_t *)data)[index] = (int32_t)value; break;
  case WG_BOOL:
  case WG_UINT8: ((uint8_t *)data)[index] = (uint8_t)value; break;
  default: __builtin_trap();
  }
}

// The part of x from position `first` of a dimension on.
static inline wg_strided strided_from(wg_strided x, int dim, ptrdiff_t first) {
  if (first) x.data = element_at(x.data, x.dtype, first * x.strides[dim]);
  return x;
}

static inline int32_t elements_of(const wg_dims *shape) {
  uint32_t count = 1; // unsigned, since the other extents of an empty shape may have any product
  for (int d = 0; d < shape->count; d++) count *= (uint32_t)shape->at[d];
  return (int32_t)count;
}

static inline bool has_no_elements(wg_lanes lanes) { return !lanes.outer || !lanes.length || !lanes.inner; }
