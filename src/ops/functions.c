// Exponentials, logarithms, and the circular and hyperbolic functions.
#include "kernels/vmath.h"
#include "ops/classes.h"

static const double TWO_OVER_ROOT_PI = 1.1283791670955126;

WG_FUNCTION(exp, v_exp(a), "dx = g * y", wg_mul(g, y))
WG_FUNCTION(expm1, v_expm1(a), "dx = g * (y + 1)", wg_mul(g, wg_add(y, 1)))
WG_FUNCTION(log, v_log(a), "dx = g / x", wg_div(g, x))
WG_FUNCTION(log1p, v_log1p(a), "dx = g / (x + 1)", wg_div(g, wg_add(x, 1)))

WG_FUNCTION(sin, v_sin(a), "dx = g * cos(x)", wg_mul(g, wg_cos(x)))
WG_FUNCTION(cos, v_cos(a), "dx = -g * sin(x)", wg_mul(wg_neg(g), wg_sin(x)))
WG_FUNCTION(tan, v_tan(a), "dx = g * (1 + y^2)", wg_mul(g, wg_add(1, wg_square(y))))
WG_FUNCTION(asin, v_asin(a), "dx = g / sqrt(1 - x^2)", wg_mul(g, wg_rsqrt(wg_sub(1, wg_square(x)))))
WG_FUNCTION(acos, v_acos(a), "dx = -g / sqrt(1 - x^2)", wg_mul(wg_neg(g), wg_rsqrt(wg_sub(1, wg_square(x)))))
WG_FUNCTION(atan, v_atan(a), "dx = g / (1 + x^2)", wg_div(g, wg_add(1, wg_square(x))))

WG_FUNCTION(sinh, v_sinh(a), "dx = g * cosh(x)", wg_mul(g, wg_cosh(x)))
WG_FUNCTION(cosh, v_cosh(a), "dx = g * sinh(x)", wg_mul(g, wg_sinh(x)))
WG_FUNCTION(tanh, v_tanh(a), "dx = g * (1 - y^2)", wg_mul(g, wg_sub(1, wg_square(y))))
WG_FUNCTION(sigmoid, v_sigmoid(a), "dx = g * y * (1 - y)", wg_mul(g, wg_mul(y, wg_sub(1, y))))
WG_FUNCTION(erf, v_erf(a), "dx = g * 2 / sqrt(pi) * exp(-x^2)",
            wg_mul(g, wg_mul(wg_exp(wg_neg(wg_square(x))), TWO_OVER_ROOT_PI)))

// At the origin both partials are 0.
static wg_tensor *squared_radius(wg_tensor *a, wg_tensor *b) {
  wg_tensor *sum = wg_add(wg_square(a), wg_square(b));
  return wg_where(wg_eq(sum, 0), INFINITY, sum);
}

WG_VECTOR_LOOPS(atan2, 2, v_atan2(a, b))
WG_PARTIAL(atan2, wg_mul(g, wg_div(i == 0 ? b : wg_neg(a), squared_radius(a, b))))
WG_ELEMENTWISE_OP(atan2, WG_A_B, .types = WG_TO_FLOAT, WG_LOOPS(WG_FLOATS(atan2)),
                  .rule = "da = g * b / (a^2 + b^2); db = -g * a / (a^2 + b^2)")
