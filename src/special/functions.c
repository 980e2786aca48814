// The special functions that are not methods.
#include "ops/special.h"

#include <math.h>

extern wg_op wg_op_besselI, wg_op_normalHazard;

static const double ROOT_TWO = 1.4142135623730951, ROOT_TWO_PI = 2.5066282746310007;

// ---- The normal distribution ----

// The tail magnifies what rounding takes from x / sqrt(2), so that is put back through the slope. The product
// of the two leading parts is exact.
static double normal_cdf(double x) {
  if (!(x < -1 && x > -40)) return erfc(-x / ROOT_TWO) / 2;
  double leading = (float)x, high = leading * -0x1.6a09e6p-1;
  double low = (x - leading) * -0x1.6a09e6p-1 - x * 1.2101617104478970e-08, sum = high + low;
  return erfc(sum) * (0.5 - (low - (sum - high)) * (sum + 0.5 / sum));
}

static double normal_quantile(double p) {
  double tail = p < 0.5 ? p : 1 - p;
  return copysign(wg_inverse_erf(1 - 2 * tail, 2 * tail) * ROOT_TWO, p - 0.5);
}

// Below this, the density over the distribution function comes from Laplace's continued fraction.
static const double FAR = -8;

static double far_hazard(double x) {
  double fraction = -x;
  for (int k = 20; k; k--) fraction = k / fraction - x;
  return fraction;
}

static double normal_hazard(double x) {
  if (x == -INFINITY) return NAN; // as in PyTorch
  return x < FAR ? far_hazard(x) : exp(-x * x / 2) / ROOT_TWO_PI / normal_cdf(x);
}

static double log_normal_cdf(double x) {
  if (x < FAR) return -x / 2 * x - wg_ln(far_hazard(x) * ROOT_TWO_PI);
  return x < 0 ? wg_ln(normal_cdf(x)) : wg_ln1p(-normal_cdf(-x));
}

WG_SPECIAL_FUNCTION(ndtr, normal_cdf(a), "dx = g * exp(-x^2 / 2) / sqrt(2 * pi)",
                    wg_mul(g, wg_div(wg_exp(wg_mul(wg_square(x), -0.5)), ROOT_TWO_PI)))
WG_SPECIAL_FUNCTION(ndtri, normal_quantile(a), "dx = g * sqrt(2 * pi) * exp(y^2 / 2)",
                    wg_mul(g, wg_mul(wg_exp(wg_mul(wg_square(y), 0.5)), ROOT_TWO_PI)))
WG_SPECIAL_FUNCTION(logNdtr, log_normal_cdf(a), "dx = g * exp(-x^2 / 2 - y) / sqrt(2 * pi)",
                    wg_mul(g, WG_APPLY(normalHazard, NULL, x)))

// x + y, for the hazard y. The two cancel in the tail, where the sum is the rest of Laplace's fraction.
static wg_tensor *hazard_gap(wg_tensor *x, wg_tensor *y) {
  wg_tensor *is_far = wg_lt(x, 2 * FAR), *size = wg_neg(wg_where(is_far, x, 2 * FAR)), *fraction = size;
  for (int k = 10; k > 1; k--) fraction = wg_add(wg_div(k, fraction), size);
  return wg_where(is_far, wg_div(1, fraction), wg_add(x, y));
}

// The slope of logNdtr. Its formula would cancel in the tail.
WG_SPECIAL_FUNCTION(normalHazard, normal_hazard(a), "dx = -g * y * (x + y)",
                    wg_mul(wg_neg(g), wg_mul(y, hazard_gap(x, y))))

// ---- Bessel functions ----

WG_ORDERED_FUNCTION(besselIe, WG_MOST_BESSEL, wg_bessel_i(a, (int)b, true),
                    "dx = g * ((besselIe(n - 1, x) + besselIe(n + 1, x)) / 2 - sign(x) * y)",
                    wg_mul(g, wg_sub(wg_mean_of_neighbours(n), wg_mul(wg_sign(x), y))))

WG_STEPS(i0e, wg_of_order(&wg_op_besselIe, 0, x))
WG_PARTIAL(i0e, wg_mul(g, wg_sub(wg_of_order(&wg_op_besselIe, 1, x), wg_mul(wg_sign(x), y))))
WG_FORMULA_OP(i0e, WG_X, .types = WG_TO_FLOAT, .rule = "dx = g * (i1e(x) - sign(x) * y)")

// i0(x) - i1(x) / x, or the same scaled, in a form that is smooth at 0. PyTorch takes NaN for 0 here.
static wg_tensor *slope_of_first(const wg_op *bessel, wg_tensor *x, wg_tensor *less) {
  wg_tensor *slope = wg_mul(wg_add(wg_of_order(bessel, 0, x), wg_of_order(bessel, 2, x)), 0.5);
  return wg_where(wg_isnan(x), 0.5, less ? wg_sub(slope, less) : slope);
}

WG_STEPS(i1, wg_of_order(&wg_op_besselI, 1, x))
WG_PARTIAL(i1, wg_mul(g, slope_of_first(&wg_op_besselI, x, NULL)))
WG_FORMULA_OP(i1, WG_X, .types = WG_TO_FLOAT, .rule = "dx = g * (i0(x) - y / x)")

WG_STEPS(i1e, wg_of_order(&wg_op_besselIe, 1, x))
WG_PARTIAL(i1e, wg_mul(g, slope_of_first(&wg_op_besselIe, x, wg_mul(wg_sign(x), y))))
WG_FORMULA_OP(i1e, WG_X, .types = WG_TO_FLOAT, .rule = "dx = g * (i0e(x) - y / x - sign(x) * y)")
