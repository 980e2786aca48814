// Activations.
#include "kernels/softmax.h"
#include "kernels/vmath.h"
#include "ops/classes.h"

// ---- relu. Its slope is an op of its own, to make one pass over memory and not two. ----

extern wg_op wg_op_reluSlope;

WG_VECTOR_LOOPS(reluSlope, 2, v_select(b <= 0, v_like(a, 0), a))
WG_PARTIALS(reluSlope, WG_BINARY(reluSlope, g, b), wg_constant(g->shape, 0, g->dtype))
WG_ELEMENTWISE_OP(reluSlope, WG_A_B, .types = WG_FLOAT_ONLY, WG_LOOPS(WG_FLOATS(reluSlope)),
                  .rule = "da = where(b > 0, g, 0); db = 0")

WG_VECTOR_LOOPS(relu, 1, v_at_least(a, v_like(a, 0)))
WG_INTEGER_LOOPS(relu, 1, a > 0 ? a : 0)
WG_PARTIAL(relu, WG_BINARY(reluSlope, g, y))
WG_ELEMENTWISE_OP(relu, WG_X, .types = WG_NO_BOOL, WG_LOOPS(WG_NUMBERS(relu)),
                  .rule = "dx = where(x > 0, g, 0)")

// ---- Those with settings. The settings are operands, which the rules leave out. ----

WG_VECTOR_LOOPS(leakyRelu, 2, v_select(a > 0, a, (a * b)))
WG_PARTIAL(leakyRelu, wg_where(wg_gt(x, 0), g, wg_mul(g, b)))
WG_ELEMENTWISE_OP(leakyRelu, WG_PARAMS(WG_TENSOR(x), WG_TENSOR_OPTION(negativeSlope, WG_OPERAND, 0.01)),
                  .types = WG_TO_FLOAT, .obstacle = wg_leaves_out_the_rest, WG_LOOPS(WG_FLOATS(leakyRelu)),
                  .rule = "dx = where(x > 0, g, g * negativeSlope)")

// The same with slopes that are learnt.
WG_STEPS(preluKernel, WG_BINARY(leakyRelu, a, b))
WG_PARTIALS(preluKernel, leakyRelu_partial(n, i, g), wg_where(wg_gt(a, 0), 0, wg_mul(g, a)))
WG_FORMULA_OP(preluKernel, WG_A_B, .types = WG_FLOAT_ONLY,
              .rule = "da = where(a > 0, g, g * b); db = where(a > 0, 0, g * a)")

static wg_tensor *prelu_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *weight = n->in[1];
  if (weight->size != 1 || weight->shape.count > 1)
    wg_expect_shape(weight, "the weight", WG_DIMS(wg_extent(x, 1)));
  wg_dims by_channel = x->shape;
  for (int d = 0; d < by_channel.count; d++) by_channel.at[d] = d == 1 ? weight->size : 1;
  return WG_BINARY(preluKernel, x, wg_reshape(weight, by_channel));
}

WG_MACRO_OP(prelu, WG_PARAMS(WG_TENSOR(x), WG_TENSOR(weight)), .types = WG_FLOAT_ONLY,
            .rule = "it is preluKernel, with a slope for each channel")

// The exponent is masked too: where x is large its infinity would reach the second derivative.
static wg_tensor *elu_partial(const wg_node *n, int i, wg_tensor *g) {
  wg_tensor *x = n->in[i], *alpha = n->in[1], *low = wg_le(x, 0);
  return wg_where(low, wg_mul(g, wg_mul(alpha, wg_exp(wg_where(low, x, 0)))), g);
}

WG_VECTOR_LOOPS(elu, 2, v_select(a > 0, a, (b * v_expm1(a))))
WG_ELEMENTWISE_OP(elu, WG_PARAMS(WG_TENSOR(x), WG_TENSOR_OPTION(alpha, WG_OPERAND, 1)), .types = WG_TO_FLOAT,
                  .obstacle = wg_leaves_out_the_rest, WG_LOOPS(WG_FLOATS(elu)),
                  .rule = "dx = where(x > 0, g, g * alpha * exp(x))")

typedef struct {
  double lambd;
} hardshrink_attrs;

WG_STEPS(hardshrink, wg_where(wg_le(wg_abs(x), ((const hardshrink_attrs *)n->attrs)->lambd), 0, x))
WG_COMPOSITE_OP(hardshrink, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(hardshrink_attrs, lambd, 0.5)),
                .types = WG_TO_FLOAT, .rule = "dx = where(|x| > lambd, g, 0)")

// ---- softplus, and logaddexp, which shares its long formula ----

WG_OUTLINE f32x4 f32x4_log1p_exp(f32x4 x) { return v_log1p(v_exp(x)); }
WG_OUTLINE f64x2 f64x2_log1p_exp(f64x2 x) { return v_log1p(v_exp(x)); }
#define LOG1P_EXP(x) V_PICK(a, log1p_exp)(x)

// Equal operands are taken apart, because two infinities have no difference.
WG_VECTOR_LOOPS(logaddexp, 2, v_max(a, b) + LOG1P_EXP(v_select(a == b, v_like(a, 0), -v_abs(a - b))))
WG_PARTIALS(logaddexp, wg_mul(g, wg_sigmoid(wg_sub(a, b))), wg_mul(g, wg_sigmoid(wg_sub(b, a))))
WG_ELEMENTWISE_OP(logaddexp, WG_A_B, .types = WG_TO_FLOAT, WG_LOOPS(WG_FLOATS(logaddexp)),
                  .rule = "da = g * sigmoid(a - b); db = g * sigmoid(b - a)")

static wg_tensor *softplus_partial(const wg_node *n, int i, wg_tensor *g) {
  wg_tensor *scaled = wg_mul(n->in[i], n->in[1]), *threshold = n->in[2];
  return wg_where(wg_gt(scaled, threshold), g, wg_mul(g, wg_sigmoid(scaled)));
}

WG_VECTOR_LOOPS(softplus, 3, v_select((a * b) > c, a, LOG1P_EXP((a * b)) / b))
WG_ELEMENTWISE_OP(softplus,
                  WG_PARAMS(WG_TENSOR(x), WG_TENSOR_OPTION(beta, WG_OPERAND, 1),
                            WG_TENSOR_OPTION(threshold, WG_OPERAND, 20)),
                  .types = WG_TO_FLOAT, .obstacle = wg_leaves_out_the_rest, WG_LOOPS(WG_FLOATS(softplus)),
                  .rule = "dx = g * sigmoid(beta * x)")

// ---- Gates: x times a smooth step ----

// The slope of x * sigmoid(u), where du is the slope of u.
static wg_tensor *gate_slope(wg_tensor *x_du, wg_tensor *u) {
  wg_tensor *gate = wg_sigmoid(u);
  return wg_mul(gate, wg_add(1, wg_mul(x_du, wg_sub(1, gate))));
}

// Each slope is an op of its own, a * f'(b), to make one pass over memory and not ten.
#define SLOPE_OP(id, value, words) \
  WG_VECTOR_LOOPS(id, 2, value)    \
  WG_COMPOSITE_OP(id, WG_A_B, WG_MAPS, .types = WG_FLOAT_ONLY, WG_LOOPS(WG_FLOATS(id)), .rule = (words))

#define OVER_SIGMOID(x) (v_constant(x, 1) + v_rough_exp2((x)*v_constant(x, -WG_LOG2_E)))
#define SILU_SLOPE(V)                                       \
  WG_INLINE V V##_silu_slope(V x) {                         \
    V one = v_constant(x, 1), gate = one / OVER_SIGMOID(x); \
    return gate * v_fma(x, one - gate, one);                \
  }
SILU_SLOPE(f32x4)
SILU_SLOPE(f64x2)

static wg_tensor *siluSlope_steps(const wg_node *n) {
  return wg_mul(n->in[0], gate_slope(n->in[1], n->in[1]));
}

SLOPE_OP(
    siluSlope, (a * V_PICK(b, silu_slope)(b)),
    "da = g * s * (1 + b * (1 - s)), {with} s = sigmoid(b); db = g * a * s * (1 - s) * (2 + b * (1 - 2 * s))")

WG_FUNCTION(silu, (a / OVER_SIGMOID(a)), "dx = g * s * (1 + x * (1 - s)), {with} s = sigmoid(x)",
            WG_BINARY(siluSlope, g, x))

typedef struct {
  int32_t approximate;
} gelu_attrs;

static const double ROOT_HALF = 0.7071067811865476, OVER_ROOT_TWO_PI = 0.3989422804014327;

// The tanh form, (1 + tanh(u / 2)) / 2, is sigmoid(u) with u = x * (LINEAR + CUBIC * x^2).
static const double LINEAR = 1.5957691216057308, CUBIC = 1.5957691216057308 * 0.044715;

#define ODD_CUBIC(x, linear, cubic) ((x)*v_fma((x) * (x), v_constant(x, cubic), v_constant(x, linear)))
#define OVER_GATE(x) (v_constant(x, 1) + v_rough_exp2(ODD_CUBIC(x, -LINEAR * WG_LOG2_E, -CUBIC * WG_LOG2_E)))
#define PDF(x) (v_constant(x, OVER_ROOT_TWO_PI) * v_rough_exp2((x) * (x)*v_constant(x, -0.5 * WG_LOG2_E)))

WG_VECTOR_LOOPS(gelu, 1, (a * v_normal_cdf(a)))
WG_VECTOR_LOOPS(gelu_tanh, 1, a / OVER_GATE(a))

static wg_loop *gelu_loop(const wg_node *n) {
  static wg_loop *const forms[][WG_DTYPE_COUNT] = {{WG_FLOATS(gelu)}, {WG_FLOATS(gelu_tanh)}};
  return forms[((const gelu_attrs *)n->attrs)->approximate][n->out->dtype];
}

static wg_tensor *geluSlope_steps(const wg_node *n) {
  wg_tensor *x = n->in[1], *cdf = wg_mul(wg_add(1, wg_erf(wg_mul(x, ROOT_HALF))), 0.5);
  wg_tensor *pdf = wg_mul(wg_exp(wg_mul(wg_square(x), -0.5)), OVER_ROOT_TWO_PI);
  return wg_mul(n->in[0], wg_add(cdf, wg_mul(x, pdf)));
}

SLOPE_OP(geluSlope, (a * v_fma(b, PDF(b), v_normal_cdf(b))),
         "da = g * (cdf(b) + b * pdf(b)); db = g * a * (2 - b^2) * pdf(b)")

static wg_tensor *geluTanhSlope_steps(const wg_node *n) {
  wg_tensor *x = n->in[1], *squared = wg_square(x), *u = wg_mul(x, wg_add(wg_mul(squared, CUBIC), LINEAR));
  return wg_mul(n->in[0], gate_slope(wg_mul(x, wg_add(wg_mul(squared, 3 * CUBIC), LINEAR)), u));
}

#define TANH_SLOPE(V)                                                      \
  WG_INLINE V V##_gelu_tanh_slope(V x) {                                   \
    V one = v_constant(x, 1), gate = one / OVER_GATE(x);                   \
    return gate * v_fma(ODD_CUBIC(x, LINEAR, 3 * CUBIC), one - gate, one); \
  }
TANH_SLOPE(f32x4)
TANH_SLOPE(f64x2)

SLOPE_OP(geluTanhSlope, (a * V_PICK(b, gelu_tanh_slope)(b)),
         "da = g * {the slope of gelu's tanh form at} b; db = g * a * {its curvature}")

static wg_tensor *gelu_partial(const wg_node *n, int i, wg_tensor *g) {
  bool by_tanh = ((const gelu_attrs *)n->attrs)->approximate;
  return wg_binary(by_tanh ? &wg_op_geluTanhSlope : &wg_op_geluSlope, g, n->in[i]);
}

WG_ELEMENTWISE_OP(gelu, WG_PARAMS(WG_TENSOR(x), WG_CHOICE(gelu_attrs, approximate, 0, "none tanh")),
                  .types = WG_TO_FLOAT, WG_PICKS_LOOP(gelu_loop),
                  .rule = "dx = g * (cdf(x) + x * pdf(x)), {of the normal distribution}")

// ---- softmax ----

#define SOFTMAX_OP(id, logarithm, words)                                                             \
  static void id##_kernel(const wg_node *n) {                                                        \
    wg_softmax_lanes(n->out->dtype, wg_lanes_along(n), logarithm, n->out->data, n->in[0]->data);     \
  }                                                                                                  \
  WG_COMPOSITE_OP(id, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(wg_along, dim, -1)), .types = WG_FLOAT_ONLY, \
                  .infer = wg_infer_along, .kernel = id##_kernel, .dense = true, .vjp = id##_vjp,    \
                  .batch = wg_batch_along, .rule = (words))

static unsigned lane(const wg_node *n) { return wg_one_dim(n->in[0], wg_dim_of(n)); }

static wg_tensor *logSoftmax_steps(const wg_node *n) {
  return wg_sub(n->in[0], wg_logsumexp(n->in[0], lane(n)));
}

static wg_tensor *logSoftmax_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)i;
  return wg_sub(g, wg_mul(wg_exp(n->out), wg_sum(g, lane(n))));
}

SOFTMAX_OP(logSoftmax, true, "dx = g - exp(y) * sum(g, dim)")

static wg_tensor *softmax_steps(const wg_node *n) { return wg_exp(logSoftmax_steps(n)); }

static wg_tensor *softmax_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)i;
  return wg_mul(n->out, wg_sub(g, wg_sum(wg_mul(g, n->out), lane(n))));
}

SOFTMAX_OP(softmax, false, "dx = y * (g - sum(g * y, dim))")

wg_tensor *wg_softmax(wg_tensor *x, int dim) { return WG_APPLY(softmax, &(wg_along){dim}, x); }
wg_tensor *wg_log_softmax(wg_tensor *x, int dim) { return WG_APPLY(logSoftmax, &(wg_along){dim}, x); }
