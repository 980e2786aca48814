// Element-wise ops that are short formulas in the others, or a call of the C library.
#include "ops/classes.h"

#include <float.h>

WG_UNARY(wg_log1p, log1p)
WG_UNARY(wg_trunc, trunc)
extern wg_op wg_op_clampMax;

static const double LN_2 = 0.6931471805599453, LN_10 = 2.302585092994046, PI = 3.141592653589793;

// ---- From the C library ----

#define PAIR_LOOP(name, Type, function)                                                        \
  static void name(int n, void *out, const void *const *in) {                                  \
    const Type *a = in[0], *b = in[1];                                                         \
    for (int i = 0; i < n; i++) ((Type *)out)[i] = (Type)function((double)a[i], (double)b[i]); \
  }
#define PAIR_LOOPS(id) PAIR_LOOP(id##_f32, float, id) PAIR_LOOP(id##_f64, double, id)

PAIR_LOOPS(hypot)
WG_PARTIAL(hypot, wg_mul(g, wg_div(x, y)))
WG_ELEMENTWISE_OP(hypot, WG_A_B, .types = WG_TO_FLOAT, WG_LOOPS(WG_FLOATS(hypot)),
                  .rule = "da = g * a / y; db = g * b / y")

PAIR_LOOPS(copysign)
WG_PARTIALS(copysign, wg_mul(g, wg_div(y, wg_where(wg_eq(a, 0), 1, a))), wg_constant(g->shape, 0, g->dtype))
WG_ELEMENTWISE_OP(copysign, WG_A_B, .types = WG_TO_FLOAT, WG_LOOPS(WG_FLOATS(copysign)),
                  .rule = "da = g * sign(a) * sign(y); db = 0")

static double whole_fmod(double a, double b) {
  return WG_EXPECT(b != 0, WG_ARGUMENT, "the whole number %d cannot be divided by zero", (int)a) ? fmod(a, b)
                                                                                                 : 0;
}

PAIR_LOOPS(fmod)
PAIR_LOOP(fmod_u8, uint8_t, whole_fmod)
PAIR_LOOP(fmod_i32, int32_t, whole_fmod)
WG_PARTIALS(fmod, g, wg_mul(wg_neg(g), wg_trunc(wg_div(a, b))))
WG_ELEMENTWISE_OP(fmod, WG_A_B, .types = WG_NO_BOOL, WG_LOOPS(WG_NUMBERS(fmod)), .can_fail = true,
                  .rule = "da = g; db = -g * trunc(a / b)")

// ---- Functions of one float, each with its value, and its rule in words and as a formula ----

#define FUNCTION(id, value, words, formula) \
  WG_STEPS(id, value)                       \
  WG_PARTIAL(id, formula)                   \
  WG_FORMULA_OP(id, WG_X, .types = WG_TO_FLOAT, .rule = (words))

// log(a + sqrt(1 + a^2)) as log(1 + a) and what is left, which is log 2 long before a^2 overflows.
static wg_tensor *asinh_of_positive(wg_tensor *a) {
  wg_tensor *held = WG_BINARY(clampMax, a, 1e18), *square = wg_square(held);
  wg_tensor *left = wg_div(square, wg_mul(wg_add(held, 1), wg_add(wg_sqrt(wg_add(square, 1)), 1)));
  return wg_add(wg_log1p(a), wg_log1p(left));
}

FUNCTION(asinh, WG_BINARY(copysign, asinh_of_positive(wg_abs(x)), x), "dx = g / sqrt(x^2 + 1)",
         wg_div(g, WG_BINARY(hypot, x, 1)))
FUNCTION(acosh, wg_mul(asinh_of_positive(wg_sqrt(wg_mul(wg_sub(x, 1), 0.5))), 2), "dx = g / sqrt(x^2 - 1)",
         wg_div(g, wg_mul(wg_sqrt(wg_sub(wg_abs(x), 1)), wg_sqrt(wg_add(wg_abs(x), 1)))))
FUNCTION(atanh, wg_mul(wg_sub(wg_log1p(x), wg_log1p(wg_neg(x))), 0.5), "dx = g / (1 - x^2)",
         wg_div(g, wg_mul(wg_sub(1, x), wg_add(1, x))))

// The powers of the base must give whole numbers. float32 gets that from the rounding, and in float64 the
// nearest power that is a normal number is taken out first.
static wg_tensor *logarithm(wg_tensor *x, double base, double log_of_base) {
  wg_tensor *y = wg_div(wg_log(wg_to(x, WG_FLOAT64)), log_of_base);
  if (x->dtype != WG_FLOAT64) return wg_to(y, x->dtype);
  double most = 707 / log_of_base;
  wg_tensor *whole = wg_round(WG_BINARY(clampMax, wg_clamp_min(y, -most), most));
  return wg_add(whole, wg_div(wg_log(wg_div(x, wg_pow(base, whole))), log_of_base));
}

FUNCTION(log2, logarithm(x, 2, LN_2), "dx = g / (x * log(2))", wg_div(wg_div(g, LN_2), x))
FUNCTION(log10, logarithm(x, 10, LN_10), "dx = g / (x * log(10))", wg_div(wg_div(g, LN_10), x))
FUNCTION(exp2, wg_pow(2, x), "dx = g * y * log(2)", wg_mul(wg_mul(g, LN_2), y))
FUNCTION(frac, wg_sub(x, wg_trunc(x)), "dx = g", g)

WG_STEPS(deg2rad, wg_mul(x, PI / 180))
WG_MACRO_OP(deg2rad, WG_X, .types = WG_TO_FLOAT, .rule = "it is x * pi / 180")

WG_STEPS(rad2deg, wg_mul(x, 180 / PI))
WG_MACRO_OP(rad2deg, WG_X, .types = WG_TO_FLOAT, .rule = "it is x * 180 / pi")

// Near 0 it is its Taylor series, since the derivatives of the quotient would cancel.
static wg_tensor *sinc_steps(const wg_node *n) {
  wg_tensor *angle = wg_mul(n->in[0], PI), *is_near = wg_lt(wg_abs(angle), 0.25);
  wg_tensor *square = wg_square(wg_where(is_near, angle, 0)), *far = wg_where(is_near, 1, angle);
  wg_tensor *series = wg_number(1);
  for (int k = 10; k; k -= 2) series = wg_sub(1, wg_mul(wg_div(square, k * (k + 1)), series));
  return wg_where(is_near, series, wg_div(wg_sin(far), far));
}

WG_COMPOSITE_OP(sinc, WG_X, .types = WG_TO_FLOAT, .rule = "dx = g * (cos(pi * x) - y) / x")

// ---- With settings ----

typedef struct {
  union {
    double eps, nan;
  };
  double posinf, neginf;
} settings;

static const settings *settings_of(const wg_node *n) { return n->attrs; }

// With no eps, it is negative.
static wg_tensor *logit_steps(const wg_node *n) {
  double eps = settings_of(n)->eps;
  wg_tensor *x = n->in[0];
  if (eps >= 0) x = wg_where(wg_lt(x, eps), eps, WG_BINARY(clampMax, x, 1 - eps));
  return wg_log(wg_div(x, wg_sub(1, x)));
}

static wg_tensor *logit_partial(const wg_node *n, int i, wg_tensor *g) {
  double eps = settings_of(n)->eps, least = fmax(eps, 0);
  wg_tensor *x = n->in[i], *is_outside = wg_or(wg_lt(x, least), wg_gt(x, 1 - least));
  return wg_div(g, wg_where(is_outside, eps < 0 ? NAN : INFINITY, wg_mul(wg_abs(x), wg_sub(1, x))));
}

WG_FORMULA_OP(logit, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(settings, eps, WG_UNSET)), .types = WG_TO_FLOAT,
              .rule = "dx = g / (x * (1 - x)), {and 0 where} eps {holds} x {back}")

static wg_tensor *nanToNum_steps(const wg_node *n) {
  const settings *to = n->attrs;
  wg_tensor *x = n->in[0], *y = x;
  if (!wg_is_float(x->dtype)) return x;
  double most = x->dtype == WG_FLOAT32 ? FLT_MAX : DBL_MAX; // which the defaults stand for
  y = wg_where(wg_eq(x, INFINITY), to->posinf == DBL_MAX ? most : to->posinf, y);
  y = wg_where(wg_eq(x, -INFINITY), to->neginf == -DBL_MAX ? -most : to->neginf, y);
  return wg_where(wg_isnan(x), to->nan, y);
}

WG_COMPOSITE_OP(nanToNum,
                WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(settings, nan, 0), WG_ARG_OR(settings, posinf, DBL_MAX),
                          WG_ARG_OR(settings, neginf, -DBL_MAX)),
                .rule = "dx = where(isfinite(x), g, 0)")

// ---- Of several operands ----

extern wg_op wg_op_xlogy;

WG_STEPS(xlogy, wg_where(wg_and(wg_eq(a, 0), wg_eq(b, b)), 0, wg_mul(a, wg_log(b))))
WG_PARTIALS(xlogy, WG_BINARY(xlogy, g, wg_where(wg_and(wg_eq(a, 0), wg_le(b, 0)), 1, b)),
            wg_div(wg_mul(g, a), b))
WG_FORMULA_OP(xlogy, WG_A_B, .types = WG_TO_FLOAT, .rule = "da = g * log(b); db = g * a / b")

// It counts from the nearer end, so that both ends are exact.
static wg_tensor *lerp_steps(const wg_node *n) {
  wg_tensor *a = n->in[0], *b = n->in[1], *weight = n->in[2], *is_near_a = wg_lt(wg_abs(weight), 0.5);
  return wg_add(wg_where(is_near_a, a, b),
                wg_mul(wg_where(is_near_a, weight, wg_sub(weight, 1)), wg_sub(b, a)));
}

WG_PARTIAL(lerp, wg_mul(g, i == 2 ? wg_sub(b, a) : i ? n->in[2] : wg_sub(1, n->in[2])))
WG_FORMULA_OP(lerp, WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b), WG_TENSOR(weight)), .types = WG_TO_FLOAT,
              .rule = "da = g * (1 - weight); db = g * weight; dweight = g * (b - a)")

#define X_A_B_VALUE \
  WG_PARAMS(WG_TENSOR(x), WG_TENSOR(a), WG_TENSOR(b), WG_TENSOR_OPTION(value, WG_OPERAND, 1))

WG_STEPS(addcmul, wg_add(x, wg_mul(wg_mul(n->in[3], n->in[1]), n->in[2])))
WG_MACRO_OP(addcmul, X_A_B_VALUE, .types = WG_NO_BOOL, .rule = "it is x + value * a * b")

WG_STEPS(addcdiv, wg_add(x, wg_div(wg_mul(n->in[3], n->in[1]), n->in[2])))
WG_MACRO_OP(addcdiv, X_A_B_VALUE, .types = WG_TO_FLOAT, .rule = "it is x + value * a / b")

// ---- Tests ----

#define TEST_OP(id, params)                                        \
  WG_OP(id, .class = WG_STEPWISE, params, .decompose = id##_steps, \
        .rule = "its answer is true or false, with nothing in between")

WG_STEPS(isinf, wg_eq(wg_isfinite(x), wg_isnan(x)))
TEST_OP(isinf, WG_X)

WG_STEPS(logicalXor, wg_ne(wg_not(a), wg_not(b)))
TEST_OP(logicalXor, WG_A_B)

typedef struct {
  double rtol, atol;
  bool equal_nan;
} closeness;

static wg_tensor *isclose_steps(const wg_node *n) {
  const closeness *attrs = n->attrs;
  if (!(attrs->rtol >= 0 && attrs->atol >= 0))
    wg_fail(WG_ARGUMENT, "rtol and atol must not be negative, but are %g and %g", attrs->rtol, attrs->atol);
  wg_dtype dtype = wg_is_float(n->in[0]->dtype) ? n->in[0]->dtype : WG_FLOAT64;
  wg_tensor *a = wg_to(n->in[0], dtype), *b = wg_to(n->in[1], dtype), *gap = wg_abs(wg_sub(a, b));
  wg_tensor *is_near =
      wg_and(wg_isfinite(gap), wg_le(gap, wg_add(wg_mul(wg_abs(b), attrs->rtol), attrs->atol)));
  if (attrs->equal_nan) is_near = wg_or(is_near, wg_and(wg_isnan(a), wg_isnan(b)));
  return wg_or(is_near, wg_eq(a, b));
}

TEST_OP(isclose, WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b), WG_OPTION(closeness, rtol, 1e-5),
                           WG_OPTION(closeness, atol, 1e-8), WG_OPTION(closeness, equal_nan, false)))
