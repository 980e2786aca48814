// 128-bit vectors. They are Clang's extended vectors: operators work lane by lane, a comparison gives a
// mask of all ones or all zeros, a scalar is splatted wherever a vector is expected, and a cast between
// two vector types keeps the bits. Each v_ macro takes f32x4 or f64x2.
//
// The native definitions exist so that sanitizers, linters and fuzzers can run the same kernels.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

typedef float f32x4 __attribute__((ext_vector_type(4)));
typedef double f64x2 __attribute__((ext_vector_type(2)));
typedef int32_t i32x4 __attribute__((ext_vector_type(4)));
typedef int64_t i64x2 __attribute__((ext_vector_type(2)));
typedef uint32_t u32x4 __attribute__((ext_vector_type(4)));
typedef uint64_t u64x2 __attribute__((ext_vector_type(2)));

// For a function whose constant arguments must reach its loops, or whose vectors must stay in registers.
#define WG_INLINE static inline __attribute__((always_inline))

// For a function that is too large to be copied into each of its callers.
#define WG_OUTLINE static __attribute__((noinline))

// Hides where a pointer came from, so that the constant offsets after it stay in the load instructions.
#define WG_OPAQUE(x) __asm__ volatile("" : "+r"(x))

#define V_PICK(x, name) _Generic((x), f32x4 : f32x4_##name, f64x2 : f64x2_##name)
#define V_PICK_BY_MASK(mask, name) _Generic((mask), i32x4 : f32x4_##name, i64x2 : f64x2_##name)
#define V_PICK_BY_POINTER(p, name) _Generic(*(p), float : f32x4_##name, double : f64x2_##name)

#define v_like(x, c) V_PICK(x, splat)(c)
#define v_select(mask, a, b) V_PICK_BY_MASK(mask, select)(mask, a, b)
#define v_any(...) i32x4_any((i32x4)(__VA_ARGS__))
#define v_isnan(x) ((x) != (x))
#define v_abs(x) V_PICK(x, abs)(x)
#define v_sqrt(x) V_PICK(x, sqrt)(x)
#define v_floor(x) V_PICK(x, floor)(x)
#define v_ceil(x) V_PICK(x, ceil)(x)
#define v_trunc(x) V_PICK(x, trunc)(x)
#define v_round(x) V_PICK(x, nearest)(x) // half to even
#define v_copysign(magnitude, sign) V_PICK((magnitude) + (sign), copysign)(magnitude, sign)

// These pass on a NaN from either side.
#define v_min(a, b) V_PICK((a) + (b), min)(a, b)
#define v_max(a, b) V_PICK((a) + (b), max)(a, b)

// One instruction each. They pass on a NaN in x and ignore a NaN limit.
#define v_at_most(x, limit) V_PICK(x, pmin)(x, limit)
#define v_at_least(x, limit) V_PICK(x, pmax)(x, limit)

// a * b + c, rounded once where the processor and the build allow it, and otherwise twice.
#define v_fma(a, b, c) V_PICK((a) + (b), fma)(a, b, c)

// Memory needs only the alignment of an element. The `_some` forms touch the first `count` elements, or a
// whole vector if count is larger; count is at least 1. Lanes that are not loaded repeat the first, or
// come from `padding`.
#define v_load(p) V_PICK_BY_POINTER(p, load)(p)
#define v_store(p, x) V_PICK_BY_POINTER(p, store)(p, x)
#define v_load_some(p, count) V_PICK_BY_POINTER(p, load_some)(p, count)
#define v_store_some(p, count, x) V_PICK_BY_POINTER(p, store_some)(p, count, x)
#define v_load_padded(p, count, padding) V_PICK_BY_POINTER(p, load_padded)(p, count, padding)

// The sum of the lanes, and the transposition in place of as many vectors as each has lanes.
#define v_sum(x) V_PICK(x, sum)(x)
#define v_transpose(rows) V_PICK((rows)[0], transpose)(rows)

// Defines V_name(x) by a scalar function, called for each lane. A scalar fills all the lanes, so one that
// equals the first is not computed again, unless it is a zero, which has a sign.
#define V_BY_LANE(V, name, function)                        \
  static inline V V##_##name(V x) {                         \
    V y = (__typeof__(x[0]))function(x[0]);                 \
    for (size_t i = 1; i < sizeof x / sizeof x[0]; i++)     \
      if (x[i] != x[0] || x[0] == 0) y[i] = function(x[i]); \
    return y;                                               \
  }

#ifdef __wasm_simd128__
#define V_UNARY(V, name, function) \
  static inline V V##_##name(V x) { return (V)wasm_##V##_##name((v128_t)x); }
#define V_BOUND(V, name, beyond) \
  static inline V V##_##name(V x, V limit) { return (V)wasm_##V##_##name((v128_t)x, (v128_t)limit); }
static inline bool i32x4_any(i32x4 mask) { return wasm_v128_any_true((v128_t)mask); }
#else
#define V_UNARY V_BY_LANE
#define V_BOUND(V, name, beyond) \
  static inline V V##_##name(V x, V limit) { return V##_select(x beyond limit, limit, x); }
static inline bool i32x4_any(i32x4 mask) { return mask[0] | mask[1] | mask[2] | mask[3]; }
#endif

#if defined(__wasm_relaxed_simd__)
#define V_FMA(V, a, b, c) (V) wasm_##V##_relaxed_madd((v128_t)(a), (v128_t)(b), (v128_t)(c))
#elif defined(__FMA__)
#include <immintrin.h>
#define V_FMA(V, a, b, c) (V) _Generic(a, f32x4 : _mm_fmadd_ps, f64x2 : _mm_fmadd_pd)(a, b, c)
#else
#define V_FMA(V, a, b, c) ((a) * (b) + (c))
#endif

// What both vector types define alike. `f` is libm's suffix for the type of an element.
#define V_DEFINE(V, Element, Mask, f)                                                                   \
  static inline V V##_splat(double c) { return (V)(Element)c; }                                         \
  static inline V V##_select(Mask mask, V a, V b) { return (V)((mask & (Mask)a) | (~mask & (Mask)b)); } \
  V_UNARY(V, abs, fabs##f)                                                                              \
  V_UNARY(V, sqrt, sqrt##f)                                                                             \
  V_UNARY(V, floor, floor##f)                                                                           \
  V_UNARY(V, ceil, ceil##f)                                                                             \
  V_UNARY(V, trunc, trunc##f)                                                                           \
  V_UNARY(V, nearest, rint##f)                                                                          \
  V_BOUND(V, pmin, >)                                                                                   \
  V_BOUND(V, pmax, <)                                                                                   \
  /* All ones is a NaN. WebAssembly's own min and max take about eight x86 instructions. */             \
  static inline V V##_min(V a, V b) { return (V)((Mask)V##_pmin(a, b) | (b != b)); }                    \
  static inline V V##_max(V a, V b) { return (V)((Mask)V##_pmax(a, b) | (b != b)); }                    \
  static inline V V##_copysign(V magnitude, V sign) {                                                   \
    return V##_select((Mask)V##_splat(-0.0), sign, magnitude);                                          \
  }                                                                                                     \
  static inline V V##_fma(V a, V b, V c) { return V_FMA(V, a, b, c); }                                  \
  static inline V V##_load(const Element *p) {                                                          \
    V x;                                                                                                \
    memcpy(&x, p, sizeof x);                                                                            \
    return x;                                                                                           \
  }                                                                                                     \
  static inline void V##_store(Element p[], V x) { memcpy(p, &x, sizeof x); }

V_DEFINE(f32x4, float, i32x4, f)
V_DEFINE(f64x2, double, i64x2, )

WG_INLINE f32x4 f32x4_load_some(const float *p, int count) {
  if (count >= 4) return f32x4_load(p);
  f32x4 x = p[0];
  if (count > 1) x[1] = p[1];
  if (count > 2) x[2] = p[2];
  return x;
}

WG_INLINE void f32x4_store_some(float *p, int count, f32x4 x) {
  if (count >= 4) {
    f32x4_store(p, x);
    return;
  }
  p[0] = x[0];
  if (count > 1) p[1] = x[1];
  if (count > 2) p[2] = x[2];
}

WG_INLINE f64x2 f64x2_load_some(const double *p, int count) {
  return count >= 2 ? f64x2_load(p) : (f64x2)p[0];
}

WG_INLINE void f64x2_store_some(double *p, int count, f64x2 x) {
  if (count >= 2)
    f64x2_store(p, x);
  else
    p[0] = x[0];
}

WG_INLINE f32x4 f32x4_load_padded(const float *p, int count, f32x4 padding) {
  return count >= 4 ? f32x4_load(p)
                    : f32x4_select((i32x4){0, 1, 2, 3} < count, f32x4_load_some(p, count), padding);
}

WG_INLINE f64x2 f64x2_load_padded(const double *p, int count, f64x2 padding) {
  return count >= 2 ? f64x2_load(p) : (f64x2){p[0], padding[1]};
}

static inline float f32x4_sum(f32x4 x) {
  x += x.zwxy;
  return x[0] + x[1];
}

static inline double f64x2_sum(f64x2 x) { return x[0] + x[1]; }

WG_INLINE void f32x4_transpose(f32x4 rows[4]) {
  f32x4 low01 = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  f32x4 high01 = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  f32x4 low23 = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  f32x4 high23 = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  rows[0] = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  rows[1] = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  rows[2] = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  rows[3] = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}

WG_INLINE void f64x2_transpose(f64x2 rows[2]) {
  f64x2 low = __builtin_shufflevector(rows[0], rows[1], 0, 2);
  rows[1] = __builtin_shufflevector(rows[0], rows[1], 1, 3);
  rows[0] = low;
}

// Between four floats and two pairs of doubles.
static inline f64x2 f32x4_widen_low(f32x4 x) { return __builtin_convertvector(x.lo, f64x2); }
static inline f64x2 f32x4_widen_high(f32x4 x) { return __builtin_convertvector(x.hi, f64x2); }
static inline f32x4 f32x4_narrow(f64x2 low, f64x2 high) {
#ifdef __wasm_simd128__
  return (f32x4)wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero((v128_t)low),
                                   wasm_f32x4_demote_f64x2_zero((v128_t)high), 0, 2);
#else
  return (f32x4){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
#endif
}
