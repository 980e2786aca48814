// Arithmetic. Whole numbers wrap on overflow, as they do in PyTorch.
#include "kernels/vmath.h"
#include "ops/classes.h"
#include "ops/complex.h"

WG_SCALAR_LOOP(either, uint8_t, uint8_t, 2, a | b)

WG_VECTOR_LOOPS(add, 2, a + b)
WG_INTEGER_LOOPS(add, 2, (uint32_t)a + (uint32_t)b)
WG_PARTIAL(add, g)
WG_ELEMENTWISE_OP(add, WG_A_B, WG_LOOPS([WG_BOOL] = either, WG_NUMBERS(add)), .rule = "da = g; db = g")

WG_VECTOR_LOOPS(sub, 2, a - b)
WG_INTEGER_LOOPS(sub, 2, (uint32_t)a - (uint32_t)b)
WG_PARTIALS(sub, g, wg_neg(g))
WG_ELEMENTWISE_OP(sub, WG_A_B, .types = WG_NO_BOOL, WG_LOOPS(WG_NUMBERS(sub)), .rule = "da = g; db = -g")

WG_VECTOR_LOOPS(mul, 2, (a * b))
WG_INTEGER_LOOPS(mul, 2, ((uint32_t)a * (uint32_t)b))
WG_PARTIALS(mul, wg_mul(g, b), wg_mul(g, a))
WG_ELEMENTWISE_OP(mul, WG_A_B, WG_LOOPS(WG_EVERY_DTYPE(mul)), .rule = "da = g * b; db = g * a")

WG_VECTOR_LOOPS(div, 2, a / b)
WG_PARTIALS(div, wg_div(g, b), wg_mul(wg_neg(g), wg_div(y, b)))
WG_ELEMENTWISE_OP(div, WG_A_B, .types = WG_TO_FLOAT, WG_LOOPS(WG_FLOATS(div)),
                  .rule = "da = g / b; db = -g * y / b")

WG_VECTOR_LOOPS(neg, 1, -a)
WG_INTEGER_LOOPS(neg, 1, -(uint32_t)a)
WG_PARTIAL(neg, wg_neg(g))
WG_ELEMENTWISE_OP(neg, WG_X, .types = WG_NO_BOOL, WG_LOOPS(WG_NUMBERS(neg)), .rule = "dx = -g")

WG_VECTOR_LOOPS(abs, 1, v_abs(a))
WG_INTEGER_LOOPS(abs, 1, a > 0 ? (uint32_t)a : -(uint32_t)a)
WG_PARTIAL(abs, wg_mul(g, n->is_complex ? wg_conjugate_sign(x, y) : wg_sign(x)))
WG_ELEMENTWISE_OP(abs, WG_X, .types = WG_NO_BOOL, WG_LOOPS(WG_NUMBERS(abs)), .rule = "dx = g * sign(x)")

WG_VECTOR_LOOPS(square, 1, (a * a))
WG_INTEGER_LOOPS(square, 1, ((uint32_t)a * (uint32_t)a))
WG_PARTIAL(square, wg_mul(g, wg_mul(x, 2)))
WG_ELEMENTWISE_OP(square, WG_X, .types = WG_NO_BOOL, WG_LOOPS(WG_NUMBERS(square)), .rule = "dx = g * 2 * x")

WG_FUNCTION(reciprocal, 1 / a, "dx = -g * y^2", wg_mul(wg_neg(g), wg_square(y)))
WG_FUNCTION(sqrt, v_sqrt(a), "dx = g / (2 * y)", wg_div(g, wg_mul(y, 2)))
WG_FUNCTION(rsqrt, 1 / v_sqrt(a), "dx = -g * y^3 / 2", wg_mul(wg_mul(g, -0.5), wg_pow(y, 3)))

// ---- pow ----

static uint32_t whole_power(int32_t base, int32_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint32_t power = 1, factor = (uint32_t)base;
  for (uint32_t bits = (uint32_t)exponent; bits; bits >>= 1, factor *= factor)
    if (bits & 1) power *= factor;
  return power;
}

// These powers are most of what people ask for, and much faster than the general way. An element takes
// the same way among neighbours with other exponents, so that its result does not depend on them.
#define COMMON_POWERS(each) \
  each(2, (a * a)) each(1, a) each(3, (a * a * a)) each(0.5f, v_sqrt(a)) each(-0.5f, 1 / v_sqrt(a))
#define IF_EVERY_LANE(exponent, power) !v_any(b != (exponent)) ? (power):
#define IN_SOME_LANES(exponent, power) c = v_select(b == (exponent), power, c),

WG_VECTOR_LOOPS(pow, 2, COMMON_POWERS(IF_EVERY_LANE)(c = v_pow(a, b), COMMON_POWERS(IN_SOME_LANES) c))
WG_INTEGER_LOOPS(pow, 2, whole_power(a, b))

static bool is_known_scalar(const wg_tensor *t) { return !t->shape.count && !t->stage; }

static bool pow_infer(wg_node *n) {
  const wg_tensor *b = n->in[1];
  if (b->dtype == WG_INT32 && is_known_scalar(b) && wg_item(b) < 0)
    return wg_fail(WG_DTYPE,
                   "whole numbers cannot be raised to the negative power %g. Convert with to('float32')",
                   wg_item(b));
  return wg_broadcast_inputs(n);
}

// Where a formula would give 0 * infinity, the right partial is 0. The base is replaced there, and not
// the result, so that no infinity lies in wait for a higher derivative.
static wg_tensor *pow_partial(const wg_node *n, int i, wg_tensor *g) {
  wg_tensor *a = n->in[0], *b = n->in[1];
  if (i == 1) {
    wg_tensor *is_zero = wg_eq(a, 0),
              *is_flat = wg_and(is_zero, n->is_complex ? wg_eq(b, wg_abs(b)) : wg_ge(b, 0));
    return wg_mul(g, wg_mul(n->out, wg_log(wg_where(is_flat, 1, a))));
  }
  if (!is_known_scalar(b) || wg_item(b) == 0)
    a = wg_where(wg_and(wg_eq(b, 0), wg_not(wg_gt(wg_abs(a), 1e-30))), 1, a);
  return wg_mul(g, wg_mul(b, wg_pow(a, wg_sub(b, 1))));
}

WG_OP(pow, WG_BY_PARTIALS, WG_A_B, .types = WG_NO_BOOL, .infer = pow_infer, WG_LOOPS(WG_NUMBERS(pow)),
      .partial = pow_partial, .batch = wg_elementwise_batch,
      .rule = "da = g * b * a^(b - 1); db = g * y * log(a)")

// ---- remainder, which has the sign of the divisor ----

static int64_t whole_remainder(int64_t a, int64_t b) {
  if (!WG_EXPECT(b != 0, WG_ARGUMENT, "the whole number %d cannot be divided by zero", (int)a)) return 0;
  return (a % b + b) % b;
}

// The q of a = q * b + y. floor(a / b) would be one off where the division rounds up to a whole number.
static wg_tensor *quotient(wg_tensor *a, wg_tensor *b, wg_tensor *y) {
  return wg_where(wg_eq(y, b), -1, wg_round(wg_div(wg_where(wg_eq(b, 0), a, wg_sub(a, y)), b)));
}

#define TOWARD_DIVISOR(r) v_select((((r) < 0) & (b > 0)) | (((r) > 0) & (b < 0)), (r) + b, r)
WG_VECTOR_LOOPS(remainder, 2, (c = v_fmod(a, b), TOWARD_DIVISOR(c)))
WG_INTEGER_LOOPS(remainder, 2, whole_remainder(a, b))
WG_PARTIALS(remainder, g, wg_mul(wg_neg(g), quotient(a, b, y)))
WG_ELEMENTWISE_OP(remainder, WG_A_B, .types = WG_NO_BOOL, WG_LOOPS(WG_NUMBERS(remainder)), .can_fail = true,
                  .rule = "da = g; db = -g * floor(a / b)")
