// Random arrays for the kernel tests. Each has a heap block of exactly its own size, so that the address
// sanitizer sees a step outside it.
#pragma once

#include <stdlib.h>

#include "check.h"
#include "kernels/common.h"

// The dtypes that kernels compute in, which come before the complex ones.
enum { REAL_DTYPES = WG_COMPLEX64 };

#define COUNT_OF(list) ((int)(sizeof(list) / sizeof *(list)))
#define ONE_OF(...) ((const int[]){__VA_ARGS__}[below(COUNT_OF(((const int[]){__VA_ARGS__})))])

static inline int below(int limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (int)((state >> 33) % (uint64_t)limit);
}

static inline double between(double low, double high) {
  return low + (high - low) * below(1 << 30) / (1 << 30);
}

static inline bool same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }
static inline double epsilon(wg_dtype dtype) { return dtype == WG_FLOAT32 ? 0x1p-23 : 0x1p-52; }

// Whole numbers wrap to the dtype.
static inline void set_value(void *data, wg_dtype dtype, ptrdiff_t index, double value) {
  switch (dtype) {
  case WG_FLOAT32: ((float *)data)[index] = (float)value; break;
  case WG_FLOAT64: ((double *)data)[index] = value; break;
  case WG_INT32: ((uint32_t *)data)[index] = (uint32_t)(int64_t)value; break;
  case WG_UINT8: ((uint8_t *)data)[index] = (uint8_t)(int64_t)value; break;
  default: ((uint8_t *)data)[index] = value != 0;
  }
}

// What `value` becomes when it is stored.
static inline double stored(wg_dtype dtype, double value) {
  union {
    double f64;
    float f32;
    int32_t i32;
  } slot;
  set_value(&slot, dtype, 0, value);
  return element_value(&slot, dtype, 0);
}

#define FOR_EACH_DTYPE(dtype, holds)                         \
  for (wg_dtype dtype = 0; (dtype) < REAL_DTYPES; (dtype)++) \
    if (holds(dtype))

static inline int elements_in(const wg_dims *shape) {
  int count = 1;
  for (int d = 0; d < shape->count; d++) count *= shape->at[d];
  return count;
}

// Up to five dimensions, whose extents fall on both sides of vector, tile and block sizes.
static inline wg_dims random_shape(int most_elements) {
  for (;;) {
    wg_dims shape = {below(6)};
    double room = 1;
    for (int d = 0; d < shape.count; d++) {
      shape.at[d] = below(40) ? ONE_OF(1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 10, 16, 17, 33, 70, 259, 1024, 2051) : 0;
      room *= shape.at[d] ? shape.at[d] : 1;
    }
    if (room <= most_elements) return shape;
  }
}

typedef struct {
  wg_dims shape, strides;
  wg_dtype dtype;
  void *block, *data;
} array;

// DISJOINT may permute, space out and reverse dimensions. ANY_STRIDES may also broadcast them.
typedef enum { ROW_MAJOR, DISJOINT, ANY_STRIDES } layout;

// It holds small whole numbers, so that sums are exact in any order and results compare with ==.
static inline array new_array(wg_dtype dtype, wg_dims shape, layout kind) {
  array x = {shape, {shape.count}, dtype};
  int order[WG_MAX_DIMS] = {0, 1, 2, 3, 4, 5, 6, 7}, span = 1, first = 0;
  for (int d = 1; kind != ROW_MAJOR && d < shape.count; d++) {
    int other = below(2) ? d : below(d), moved = order[other];
    order[other] = order[d], order[d] = moved;
  }
  for (int i = shape.count - 1; i >= 0; i--) {
    int d = order[i], twist = kind == ROW_MAJOR ? -1 : below(8);
    int step = twist == 0 && kind == ANY_STRIDES ? 0 : twist == 1 ? span + 1 : span;
    int reach = shape.at[d] ? step * (shape.at[d] - 1) : 0;
    x.strides.at[d] = twist == 2 ? -step : step;
    first += twist == 2 ? reach : 0;
    span += reach;
  }
  if (elements_in(&shape) == 0) span = first = 0;
  x.block = malloc(span ? span * wg_itemsize(dtype) : 1);
  if (!x.block) abort();
  for (int i = 0; i < span; i++) set_value(x.block, dtype, i, dtype == WG_BOOL ? below(2) : below(9) - 4);
  x.data = element_at(x.block, dtype, first);
  return x;
}

static inline array new_vector(wg_dtype dtype, int length) {
  return new_array(dtype, (wg_dims){1, {length}}, ROW_MAJOR);
}

static inline wg_strided strided(const array *x) { return (wg_strided){x->data, x->dtype, x->strides.at}; }

// Where the element with this row-major number lies, for any strides.
static inline ptrdiff_t offset_of(const wg_dims *shape, const wg_dims *strides, int number) {
  ptrdiff_t offset = 0;
  for (int d = shape->count - 1; d >= 0; number /= shape->at[d--])
    offset += (ptrdiff_t)(number % shape->at[d]) * strides->at[d];
  return offset;
}

static inline double get(const array *x, int number) {
  return element_value(x->data, x->dtype, offset_of(&x->shape, &x->strides, number));
}

static inline void put(const array *x, int number, double value) {
  set_value(x->data, x->dtype, offset_of(&x->shape, &x->strides, number), value);
}

// The values of x in row-major order.
static inline double *values_of(const array *x) {
  int count = elements_in(&x->shape);
  double *values = calloc(count + 1, sizeof(double));
  if (!values) abort();
  for (int i = 0; i < count; i++) values[i] = get(x, i);
  return values;
}

// Whether x holds exactly these values, once they are stored in its dtype.
static inline bool holds(const array *x, const double *values) {
  for (int i = 0, count = elements_in(&x->shape); i < count; i++)
    if (!same(get(x, i), stored(x->dtype, values[i]))) return false;
  return true;
}

// Whether x holds these values, to within a fraction of the largest of them or of 1. NaN must match.
static inline bool is_near(const array *x, const double *values, double tolerance) {
  int count = elements_in(&x->shape);
  double largest = 1;
  for (int i = 0; i < count; i++) largest = fmax(largest, fabs(values[i]));
  for (int i = 0; i < count; i++)
    if (!same(get(x, i), values[i]) && !(fabs(get(x, i) - values[i]) <= tolerance * largest)) return false;
  return true;
}

static inline wg_lanes random_lanes(int least_length) {
  for (;;) {
    wg_lanes lanes = {ONE_OF(0, 1, 1, 2, 3, 5), ONE_OF(0, 1, 2, 3, 4, 5, 10, 17, 64, 1031),
                      ONE_OF(0, 1, 1, 1, 1, 2, 3, 4, 7, 261)};
    if (lanes.length >= least_length && lanes.outer * lanes.length * lanes.inner < 8000) return lanes;
  }
}

// The number of element j of a lane, where lanes are numbered as [outer, inner].
static inline int in_lane(wg_lanes lanes, int lane, int j) {
  return (lane / lanes.inner * lanes.length + j) * lanes.inner + lane % lanes.inner;
}

// Puts NaN or an infinity in a few places of a float array, half of the time.
static inline void sprinkle_specials(const array *x) {
  int count = elements_in(&x->shape);
  if (!wg_is_float(x->dtype) || count == 0 || below(2)) return;
  for (int i = below(5); i >= 0; i--)
    put(x, below(count), (const double[]){NAN, INFINITY, -INFINITY}[below(3)]);
}

static inline void free_all(void *const *blocks, int count) {
  for (int i = 0; i < count; i++) free(blocks[i]);
}
#define FREE(...) free_all((void *[]){__VA_ARGS__}, COUNT_OF(((void *[]){__VA_ARGS__})))
