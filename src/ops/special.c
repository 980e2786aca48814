// The special functions that are methods, and what their rules apply. The others are in src/special/.
#include "ops/special.h"

#include <math.h>

void wg_each_float32(double (*f)(double, double), int n, float *out, const float *a, const float *b) {
  for (int i = 0; i < n; i++) out[i] = (float)f(a[i], b[i]);
}

void wg_each_float64(double (*f)(double, double), int n, double *out, const double *a, const double *b) {
  for (int i = 0; i < n; i++) out[i] = f(a[i], b[i]);
}

// ---- With an order ----

const wg_param wg_n_x[] = {WG_ARG(wg_order, n), WG_TENSOR(x), {0}};

wg_tensor *wg_of_order(const wg_op *op, int order, wg_tensor *x) {
  return wg_apply(op, &x, 1, &(wg_order){order});
}

wg_tensor *wg_order_as_operand(const wg_op *loops, const wg_node *n) {
  int order = wg_order_of(n);
  if (order < 0 || order > loops->variant)
    wg_fail(WG_ARGUMENT, "n must be from 0 to %d, but is %d", loops->variant, order);
  return wg_binary(loops, n->in[0], wg_number(order));
}

wg_tensor *wg_mean_of_neighbours(const wg_node *n) {
  int order = wg_order_of(n);
  wg_tensor *above = wg_of_order(n->op, order + 1, n->in[0]);
  return order ? wg_mul(wg_add(wg_of_order(n->op, order - 1, n->in[0]), above), 0.5) : above;
}

WG_ORDERED_FUNCTION(polygamma, WG_MOST_POLYGAMMA, wg_polygamma(a, (int)b), "dx = g * polygamma(n + 1, x)",
                    wg_mul(g, wg_of_order(n->op, wg_order_of(n) + 1, x)))
WG_ORDERED_FUNCTION(besselI, WG_MOST_BESSEL, wg_bessel_i(a, (int)b, false),
                    "dx = g * (besselI(n - 1, x) + besselI(n + 1, x)) / 2",
                    wg_mul(g, wg_mean_of_neighbours(n)))

// ---- Without ----

WG_STEPS(digamma, wg_of_order(&wg_op_polygamma, 0, x))
WG_PARTIAL(digamma, wg_mul(g, wg_of_order(&wg_op_polygamma, 1, x)))
WG_FORMULA_OP(digamma, WG_X, .types = WG_TO_FLOAT, .rule = "dx = g * polygamma(1, x)")

WG_STEPS(i0, wg_of_order(&wg_op_besselI, 0, x))
WG_PARTIAL(i0, wg_mul(g, wg_of_order(&wg_op_besselI, 1, x)))
WG_FORMULA_OP(i0, WG_X, .types = WG_TO_FLOAT, .rule = "dx = g * i1(x)")

static const double HALF_ROOT_PI = 0.886226925452758;

WG_SPECIAL_FUNCTION(lgamma, wg_log_gamma(a), "dx = g * digamma(x)", wg_mul(g, WG_APPLY(digamma, NULL, x)))
WG_SPECIAL_FUNCTION(erfc, erfc(a), "dx = -g * 2 / sqrt(pi) * exp(-x^2)",
                    wg_mul(g, wg_div(wg_exp(wg_neg(wg_square(x))), -HALF_ROOT_PI)))
WG_SPECIAL_FUNCTION(erfinv, copysign(wg_inverse_erf(fabs(a), 1 - fabs(a)), a),
                    "dx = g * sqrt(pi) / 2 * exp(y^2)", wg_mul(g, wg_mul(wg_exp(wg_square(y)), HALF_ROOT_PI)))
