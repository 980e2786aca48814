// The activations that PyTorch has as functions only.
#include "kernels/vmath.h"
#include "ops/classes.h"

WG_UNARY(wg_expm1, expm1)
WG_UNARY(wg_tanh, tanh)
extern wg_op wg_op_clamp, wg_op_elu;

// ---- Those of real networks. Each is one pass over memory, and so is its slope, a * f'(b). ----

// `second` is f''(b).
#define SLOPE_OP(id, value, second, words)     \
  extern wg_op wg_op_##id;                     \
  WG_VECTOR_LOOPS(id, 2, value)                \
  WG_PARTIALS(id, WG_BINARY(id, g, b), second) \
  WG_ELEMENTWISE_OP(id, WG_A_B, .types = WG_FLOAT_ONLY, WG_LOOPS(WG_FLOATS(id)), .rule = (words))

#define FLAT wg_constant(g->shape, 0, g->dtype)
#define ZERO v_like(a, 0)
#define K(c) v_constant(a, c)

SLOPE_OP(relu6Slope, v_select((b <= 0) | (b >= K(6)), ZERO, a), FLAT, "da = where(0 < b < 6, g, 0); db = 0")

WG_VECTOR_LOOPS(relu6, 1, v_at_most(v_at_least(a, ZERO), K(6)))
WG_INTEGER_LOOPS(relu6, 1, a > 6 ? 6 : a > 0 ? a : 0)
WG_PARTIAL(relu6, WG_BINARY(relu6Slope, g, y))
WG_ELEMENTWISE_OP(relu6, WG_X, .types = WG_NO_BOOL, WG_LOOPS(WG_NUMBERS(relu6)),
                  .rule = "dx = where(0 < x < 6, g, 0)")

#define RAMP(x) (v_at_most(v_at_least((x) + K(3), ZERO), K(6)) * K(1.0 / 6))

SLOPE_OP(hardsigmoidSlope, v_select(v_abs(b) < K(3), (a * K(1.0 / 6)), ZERO), FLAT,
         "da = where(|b| < 3, g / 6, 0); db = 0")
WG_FUNCTION(hardsigmoid, RAMP(a), "dx = where(|x| < 3, g / 6, 0)", WG_BINARY(hardsigmoidSlope, g, x))

SLOPE_OP(hardswishSlope, v_select(b <= K(-3), ZERO, v_select(b < K(3), (a * (b * K(1.0 / 3) + K(0.5))), a)),
         wg_mul(WG_BINARY(hardsigmoidSlope, wg_mul(g, a), b), 2),
         "da = g * {the slope of hardswish at} b; db = where(|b| < 3, g * a / 3, 0)")
WG_FUNCTION(hardswish, (a * RAMP(a)), "dx = where(|x| < 3, g * (x / 3 + 1 / 2), g * (x > 0))",
            WG_BINARY(hardswishSlope, g, x))

// With e = exp(x) and m = e * (e + 2), tanh(softplus(x)) is m / (m + 2). From 21 on, that is 1.
#define MISH(V)                                                                        \
  WG_INLINE V V##_mish(V a) {                                                          \
    V e = v_exp(v_at_most(a, K(21))), m = e * (e + K(2));                              \
    return a * (m / (m + K(2)));                                                       \
  }                                                                                    \
  WG_INLINE V V##_mish_slope(V a) {                                                    \
    V e = v_exp(v_at_most(a, K(21))), m = e * (e + K(2)), share = K(1) / (m + K(2));   \
    return (m + a * v_select(a > K(21), ZERO, K(4) * e * (e + K(1)) * share)) * share; \
  }
MISH(f32x4)
MISH(f64x2)

// With t = tanh(softplus(x)) and s = sigmoid(x), it is s * (1 - t^2) * (2 + x * (1 - s - 2 * s * t)).
static wg_tensor *mish_curvature(wg_tensor *x) {
  wg_tensor *t = wg_tanh(wg_logaddexp(x, 0)), *s = wg_sigmoid(x);
  wg_tensor *bend = wg_sub(1, wg_mul(s, wg_add(1, wg_mul(t, 2))));
  return wg_mul(wg_mul(s, wg_sub(1, wg_square(t))), wg_add(2, wg_mul(x, bend)));
}

SLOPE_OP(mishSlope, (a * V_PICK(b, mish_slope)(b)), wg_mul(wg_mul(g, a), mish_curvature(b)),
         "da = g * {the slope of mish at} b; db = g * a * {its curvature}")
WG_FUNCTION(mish, V_PICK(a, mish)(a),
            "dx = g * (t + x * (1 - t^2) * sigmoid(x)), {with} t = tanh(softplus(x))",
            WG_BINARY(mishSlope, g, x))

WG_FUNCTION(logsigmoid, v_at_most(a, ZERO) - v_log1p(v_exp_of_negative(-v_abs(a))), "dx = g * sigmoid(-x)",
            wg_mul(g, wg_sigmoid(wg_neg(x))))

// ---- Those that are made of other ops ----

typedef struct {
  union {
    double min_val, alpha, lambd, threshold;
  };
  union {
    double max_val, value;
  };
} settings;

static const settings *settings_of(const wg_node *n) { return n->attrs; }

// A setting in the dtype of x, as PyTorch takes it.
static wg_tensor *like(const wg_tensor *x, double number) {
  wg_expect_to_fit(number, x->dtype);
  return wg_scalar(number, x->dtype);
}

static wg_tensor *hardtanh_steps(const wg_node *n) {
  const settings *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  if (!(attrs->min_val <= attrs->max_val))
    wg_fail(WG_ARGUMENT, "minVal must not be above maxVal, but they are %g and %g", attrs->min_val,
            attrs->max_val);
  return WG_APPLY(clamp, NULL, x, like(x, attrs->min_val), like(x, attrs->max_val));
}

WG_PARTIAL(hardtanh,
           wg_where(wg_or(wg_le(x, settings_of(n)->min_val), wg_ge(x, settings_of(n)->max_val)), 0, g))
WG_FORMULA_OP(hardtanh,
              WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(settings, min_val, -1), WG_ARG_OR(settings, max_val, 1)),
              .types = WG_NO_BOOL, .rule = "dx = where(minVal < x < maxVal, g, 0)")

WG_STEPS(threshold, wg_where(wg_le(x, settings_of(n)->threshold), like(x, settings_of(n)->value), x))
WG_COMPOSITE_OP(threshold, WG_PARAMS(WG_TENSOR(x), WG_ARG(settings, threshold), WG_ARG(settings, value)),
                .types = WG_NO_BOOL, .rule = "dx = where(x > threshold, g, 0)")

static const double SELU_SCALE = 1.0507009873554805, SELU_ALPHA = 1.6732632423543772;

WG_STEPS(selu, wg_mul(WG_BINARY(elu, x, SELU_ALPHA), SELU_SCALE))
WG_COMPOSITE_OP(selu, WG_X, .types = WG_TO_FLOAT,
                .rule = "dx = 1.0507 * where(x > 0, g, g * 1.6733 * exp(x))")

// x / alpha where x is not positive, and 0 elsewhere.
static wg_tensor *celu_exponent(const wg_node *n) {
  if (settings_of(n)->alpha == 0) wg_fail(WG_ARGUMENT, "alpha must not be 0");
  return wg_div(wg_where(wg_gt(n->in[0], 0), 0, n->in[0]), settings_of(n)->alpha);
}

WG_STEPS(celu, wg_where(wg_gt(x, 0), x, wg_mul(wg_expm1(celu_exponent(n)), settings_of(n)->alpha)))
WG_PARTIAL(celu, wg_where(wg_le(x, 0), wg_mul(g, wg_exp(celu_exponent(n))), g))
WG_FORMULA_OP(celu, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(settings, alpha, 1)), .types = WG_TO_FLOAT,
              .rule = "dx = where(x > 0, g, g * exp(x / alpha))")

static wg_tensor *softshrink_steps(const wg_node *n) {
  double lambd = settings_of(n)->lambd;
  wg_tensor *x = n->in[0];
  if (!(lambd >= 0)) wg_fail(WG_ARGUMENT, "lambd must not be negative, but is %g", lambd);
  return wg_where(wg_le(wg_abs(x), lambd), 0, wg_where(wg_gt(x, 0), wg_sub(x, lambd), wg_add(x, lambd)));
}

WG_COMPOSITE_OP(softshrink, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(settings, lambd, 0.5)), .types = WG_TO_FLOAT,
                .rule = "dx = where(|x| > lambd, g, 0)")

WG_STEPS(tanhshrink, wg_sub(x, wg_tanh(x)))
WG_PARTIAL(tanhshrink, wg_mul(g, wg_square(wg_tanh(x))))
WG_FORMULA_OP(tanhshrink, WG_X, .types = WG_TO_FLOAT, .rule = "dx = g * tanh(x)^2")

WG_STEPS(softsign, wg_div(x, wg_add(wg_abs(x), 1)))
WG_COMPOSITE_OP(softsign, WG_X, .types = WG_TO_FLOAT, .rule = "dx = g / (1 + |x|)^2")

// ---- Along a dim ----

typedef struct {
  int32_t dim, dtype;
} softmin_attrs;

static wg_tensor *softmin_steps(const wg_node *n) {
  const softmin_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  return wg_softmax(wg_neg(attrs->dtype == WG_UNSET ? x : wg_to(x, attrs->dtype)), attrs->dim);
}

WG_MACRO_OP(softmin,
            WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(softmin_attrs, dim, -1),
                      WG_CHOICE(softmin_attrs, dtype, WG_UNSET, WG_DTYPE_WORDS)),
            .rule = "it is softmax(-x)")

static wg_tensor *glu_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  int dim = wg_wrap(wg_dim_of(n), x->shape.count);
  int32_t half = wg_extent(x, dim) / 2;
  if (wg_extent(x, dim) % 2)
    wg_fail(WG_SHAPE, "dim %d of the shape %s has no two equal halves", dim, wg_show(x->shape));
  return wg_mul(wg_narrow(x, dim, 0, half), wg_sigmoid(wg_narrow(x, dim, half, half)));
}

WG_COMPOSITE_OP(glu, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(wg_along, dim, -1)), .types = WG_TO_FLOAT,
                .rule = "dx = cat(g * s, g * y * (1 - s)), {with} s {the sigmoid of the second half}")
