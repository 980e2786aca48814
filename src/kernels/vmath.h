// Elementary functions of f32x4 and f64x2. docs/numerics.md gives their measured errors.
#pragma once

#include "kernels/simd.h"

#define v_exp(x) V_PICK(x, exp)(x)
#define v_exp_of_negative(x) V_PICK(x, exp_of_negative)(x)
#define v_rough_exp2(x) V_PICK(x, rough_exp2)(x)
#define v_expm1(x) V_PICK(x, expm1)(x)
#define v_log(x) V_PICK(x, log)(x)
#define v_log1p(x) V_PICK(x, log1p)(x)
#define v_tanh(x) V_PICK(x, tanh)(x)
#define v_sigmoid(x) V_PICK(x, sigmoid)(x)
#define v_erf(x) V_PICK(x, erf)(x)
#define v_normal_cdf(x) V_PICK(x, normal_cdf)(x)
#define v_sin(x) V_PICK(x, sin)(x)
#define v_cos(x) V_PICK(x, cos)(x)
#define v_tan(x) V_PICK(x, tan)(x)
#define v_asin(x) V_PICK(x, asin)(x)
#define v_acos(x) V_PICK(x, acos)(x)
#define v_atan(x) V_PICK(x, atan)(x)
#define v_sinh(x) V_PICK(x, sinh)(x)
#define v_cosh(x) V_PICK(x, cosh)(x)
#define v_atan2(y, x) V_PICK((y) + (x), atan2)(y, x)
#define v_pow(a, b) V_PICK((a) + (b), pow)(a, b)
#define v_fmod(a, b) V_PICK((a) + (b), fmod)(a, b)

static const double WG_LOG2_E = 1.4426950408889634;

// V8 builds a constant vector anew at each use, from three instructions, and loads one in a single
// instruction. So the functions here read their constants from memory, which `volatile` makes the compiler
// leave alone.
#define V_IN_MEMORY(x, ...)                                            \
  __extension__({                                                      \
    static const volatile __typeof__((x)[0]) values[] = {__VA_ARGS__}; \
    &values[0];                                                        \
  })

// Like v_like, for a constant in a long formula.
#define v_constant(x, c) ((__typeof__(x))*V_IN_MEMORY(x, c))

// The polynomial in x with these coefficients, from the highest power down.
#define V_POLYNOMIAL(x, ...) \
  V_PICK(x, horner)(x, V_IN_MEMORY(x, __VA_ARGS__), sizeof((double[]){__VA_ARGS__}) / sizeof(double))
#define V_HORNER(V, Element)                                                                   \
  WG_INLINE V V##_horner(V x, const volatile Element coefficients[], size_t count) {           \
    V sum = coefficients[0];                                                                   \
    _Pragma("unroll") for (size_t i = 1; i < count; i++) sum = v_fma(sum, x, coefficients[i]); \
    return sum;                                                                                \
  }
V_HORNER(f32x4, float)
V_HORNER(f64x2, double)

#define TEMPLATE "kernels/vmath_template.h"
#include "kernels/each_float.h"

// ---- Polynomials for one type

WG_INLINE f32x4 f32x4_erf(f32x4 x) {
  f32x4 size = v_abs(x);
  f32x4 small = v_at_most(size, 1);
  f32x4 below_one = v_fma(small,
                          V_POLYNOMIAL(small * small, 7.806903e-05, -0.0007997853, 0.005187162, -0.026853347,
                                       0.11283579, -0.37612626, 0.12837917),
                          small);
  // On [1, 4] the eighth root of erfc is close to a polynomial, which saves an exponential.
  f32x4 root = V_POLYNOMIAL(v_at_most(size, 4) - 1, 0.00014471727, -0.0015478906, 0.002788643, 0.018655319,
                            -0.040449478, -0.26177913, 0.7935802);
  root *= root;
  root *= root;
  return v_copysign(v_select(size < 1, below_one, 1 - root * root), x);
}

// GELU's gate, to within 3e-7. The two halves of a ratio are summed side by side, which makes it about twice
// as fast as erf. From |x| = 5.5 on the ratio stays as it is, so the result passes 0 or 1, and is held there.
WG_INLINE f32x4 f32x4_normal_cdf(f32x4 x) {
  f32x4 z = v_at_most(x * x, v_constant(x, 5.5 * 5.5));
  f32x4 ratio =
      V_POLYNOMIAL(z, 2.2749319e-08, 6.352132e-06, 0.00016882719, 0.0046772696, 0.03385279, 0.39894223) /
      V_POLYNOMIAL(z, 1.1975036e-06, 7.364801e-05, 0.0018844533, 0.028645955, 0.25152227, 1);
  return v_at_most(v_at_least(v_fma(x, ratio, v_constant(x, 0.5)), 0), v_constant(x, 1));
}

// x - turns * pi. The first part of pi has 33 bits, so its product with turns below 2^19 is exact.
WG_INLINE f64x2 f64x2_minus_half_turns(f64x2 x, f64x2 turns) {
  return x - turns * v_constant(x, 0x1.921fb544p+1) - turns * v_constant(x, 0x1.0b4611a626331p-33);
}

// sin(x + phase * pi), for a phase of 0 or 1/2. Lanes too large for the reduction go to `exact`.
WG_INLINE f32x4 f32x4_wave(f32x4 x, float phase, double (*exact)(double)) {
  f32x4 shifted = v_fma(x, 0.318309886f, phase) + f32x4_rounder;
  f32x4 turns = shifted - f32x4_rounder - phase;
  f32x4 r = f32x4_narrow(f64x2_minus_half_turns(f32x4_widen_low(x), f32x4_widen_low(turns)),
                         f64x2_minus_half_turns(f32x4_widen_high(x), f32x4_widen_high(turns)));
  f32x4 size = v_abs(r), square = r * r;
  // sin(r) / r - 1, divided by r^2, on [-pi/2, pi/2]
  f32x4 series = V_POLYNOMIAL(square, 2.6061032e-06, -0.00019809778, 0.008333069, -0.1666666);
  f32x4 height = v_at_most(v_fma(size * square, series, size), 1);
  f32x4 y = (f32x4)((u32x4)v_copysign(height, r) ^ (u32x4)shifted << 31);
  i32x4 large = v_abs(x) > 0x1p14f;
  if (v_any(large))
    for (int i = 0; i < 4; i++)
      if (large[i]) y[i] = exact(x[i]);
  return y;
}

static inline f32x4 f32x4_sin(f32x4 x) { return f32x4_wave(x, 0, sin); }
static inline f32x4 f32x4_cos(f32x4 x) { return f32x4_wave(x, 0.5f, cos); }

// sin(x + quarters * pi / 2). Lanes for which the reduction is too coarse go to `exact`: those that are
// large, or that lie very near a multiple of pi / 2.
WG_INLINE f64x2 f64x2_wave(f64x2 x, uint64_t quarters, double (*exact)(double)) {
  f64x2 rounder = v_constant(x, 0x1.8p51), shifted = v_fma(x, v_constant(x, 0.3183098861837907), rounder);
  f64x2 r = f64x2_minus_half_turns(x, shifted - rounder), size = v_abs(r), z = r * r, zz = z * z;
  // (sin(r) - r) / r^3 and (cos(r) - 1 + r^2 / 2) / r^4 on [-pi/4, pi/4]. Their odd and even terms are summed
  // side by side, since a simulation waits for each result.
  f64x2 odd = v_fma(z, V_POLYNOMIAL(zz, 1.5917848524808262e-10, 2.755731608381636e-06, 0.008333333333330925),
                    V_POLYNOMIAL(zz, -2.5051127944014188e-08, -0.00019841269836722418, -0.16666666666666666));
  f64x2 even =
      v_fma(z, V_POLYNOMIAL(zz, -1.1382456778061306e-11, -2.7557317260008837e-07, -0.0013888888888887382),
            V_POLYNOMIAL(zz, 2.0876143827993133e-09, 2.480158729874307e-05, 0.041666666666666664));
  f64x2 sine = v_copysign(v_fma(size * z, odd, size), r);
  f64x2 cosine = v_fma(zz, even, z * v_constant(x, -0.5)) + v_constant(x, 1);
  u64x2 quadrant = (u64x2)shifted + quarters;
  f64x2 y = (f64x2)((u64x2)v_select((i64x2) - (quadrant & 1), cosine, sine) ^ quadrant >> 1 << 63);
  i64x2 is_hard = (v_abs(x) > v_constant(x, 0x1p19)) | (size < v_abs(x) * v_constant(x, 0x1p-28));
  if (v_any((i32x4)is_hard))
    for (int i = 0; i < 2; i++)
      if (is_hard[i]) y[i] = exact(x[i]);
  return y;
}

WG_INLINE f64x2 f64x2_sin(f64x2 x) { return f64x2_wave(x, 0, sin); }
WG_INLINE f64x2 f64x2_cos(f64x2 x) { return f64x2_wave(x, 1, cos); }

// ---- libm, lane by lane. float32 goes through the double functions, so that the module carries one set.

#define V_FROM_LIBM(name) V_BY_LANE(f32x4, name, name) V_BY_LANE(f64x2, name, name)
#define V_PAIRS_FROM_LIBM(name, single)                                                             \
  static inline f32x4 f32x4_##name(f32x4 a, f32x4 b) {                                              \
    return (f32x4){single(a[0], b[0]), single(a[1], b[1]), single(a[2], b[2]), single(a[3], b[3])}; \
  }                                                                                                 \
  static inline f64x2 f64x2_##name(f64x2 a, f64x2 b) { return (f64x2){name(a[0], b[0]), name(a[1], b[1])}; }

V_BY_LANE(f64x2, erf, erf)
static inline f64x2 f64x2_normal_cdf(f64x2 x) { return 0.5 * (1 + v_erf(x * 0.7071067811865476)); }
// NOLINTBEGIN(performance-type-promotion-in-math-fn)
V_FROM_LIBM(tan)
V_FROM_LIBM(asin)
V_FROM_LIBM(acos)
V_FROM_LIBM(atan)
V_FROM_LIBM(sinh)
V_FROM_LIBM(cosh)
V_PAIRS_FROM_LIBM(atan2, atan2)
V_PAIRS_FROM_LIBM(pow, powf) // common enough to be worth its own
V_PAIRS_FROM_LIBM(fmod, fmod)
// NOLINTEND(performance-type-promotion-in-math-fn)
