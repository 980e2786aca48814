#include "ops/special_math.h"

#include "ops/ops.h"

#include <math.h>

extern wg_op wg_op_log1p;

static const double PI = 3.141592653589793;

static double by_loop(const wg_op *op, double x) {
  double lanes[2] = {x, x};
  op->loops[WG_FLOAT64](2, lanes, (const void *[]){lanes});
  return lanes[0];
}

double wg_ln(double x) { return by_loop(&wg_op_log, x); }
double wg_ln1p(double x) { return by_loop(&wg_op_log1p, x); }

// ---- The gamma function

// The sum over k >= 1 of B(2k) / (2k)! * (n + 2) * ... * (n + 2k - 1) / x^(2k - 1), with Bernoulli's numbers.
// It ends Stirling's series for n = -1, and that of polygamma(n). It is exact from x = 10 + 2n on.
static double stirling_tail(double x, int n) {
  static const double terms[] = {0.08333333333333333,    -0.001388888888888889,  3.306878306878307e-05,
                                 -8.267195767195768e-07, 2.08767569878681e-08,   -5.284190138687493e-10,
                                 1.3382536530684679e-11, -3.3896802963225827e-13};
  double sum = 0, step = 1 / (x * x);
  for (int k = 8; k; k--) sum = terms[k - 1] + sum * (step * (n + 2 * k) * (n + 2 * k + 1));
  return sum / x;
}

// lgamma(2 + z) for |z| <= 1/2, as z times a Chebyshev fit, so that it is accurate at its zero too.
static double log_gamma_near_two(double z) {
  static const double terms[] = {2.747539e-07,          -5.811278e-07,        9.2428522e-07,
                                 -1.97431069e-06,       4.38285454e-06,       -9.456288515e-06,
                                 2.0506019702e-05,      -4.4923727564e-05,    9.94576169216e-05,
                                 -0.000223154977463,    0.0005096695196527,   -0.0011927539009983,
                                 0.0028905103308659,    -0.00738555102893554, 0.02058080842778338,
                                 -0.067352301053195632, 0.3224670334241132,   0.42278433509846713};
  double sum = 0;
  for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) sum = sum * z + terms[i];
  return sum * z;
}

double wg_log_gamma(double x) {
  if (isinf(x)) return INFINITY;
  if (x <= -0.5) return -wg_ln(fabs(sin(PI * (x - rint(x))) * x / PI)) - wg_log_gamma(-x);
  if (x < 0.5) return log_gamma_near_two(x) - wg_ln(fabs(x + x * x));
  if (x < 1.5) return log_gamma_near_two(x - 1) - wg_ln(x);
  if (x >= 10) return (x - 0.5) * (wg_ln(x) - 1) + (0.4189385332046728 + stirling_tail(x, -1));
  double product = 1;
  while (x > 2.5) product *= --x;
  return log_gamma_near_two(x - 2) + wg_ln(product);
}

// The nth derivative of -1 / x, which is polygamma(x) - polygamma(x + 1).
static double pole(double x, int n) {
  double step = -1 / x, value = step;
  for (; n; n--) value *= step * n;
  return value;
}

// For x > 0. The smallest terms are added first.
static double polygamma_by_recurrence(double x, int n) {
  int steps = x < 10 + 2 * n ? 10 + 2 * n - (int)x : 0;
  double far = x + steps, sum = pole(far, n) * (0.5 + (n + 1) * stirling_tail(far, n));
  sum += n ? -pole(far, n - 1) : wg_ln(far);
  while (steps--) sum += pole(x + steps, n);
  return sum;
}

double wg_polygamma(double x, int n) {
  double below = floor(x), sign = n % 2 ? 1 : -1;
  if (isinf(x) && (x > 0 ? n > 1 : n == 1)) return NAN; // as in PyTorch
  if (!(x <= 0)) return polygamma_by_recurrence(x, n);
  if (x == below) return n ? sign * INFINITY : x ? NAN : -1 / x;
  // The sum over all the poles has the period 1, and those to the right of x are taken off it.
  return polygamma_by_recurrence(x - below, n) + sign * polygamma_by_recurrence(below + 1 - x, n) -
         sign * polygamma_by_recurrence(1 - x, n);
}

// ---- The inverse of the error function

// Halley's method, from Winitzki's approximation, which has nearly three digits.
double wg_inverse_erf(double y, double rest) {
  if (rest == 0) return INFINITY;
  double logarithm = wg_ln(rest * (1 + y)), middle = 4.33 + logarithm / 2;
  double x = sqrt(fabs(sqrt(middle * middle - logarithm * 6.8) - middle));
  for (int i = 0; i < 8; i++) {
    double newton = (y < rest ? erf(x) - y : rest - erfc(x)) / exp(-x * x) * 0.886226925452758;
    x -= newton / (1 + x * newton);
    if (!(fabs(newton) > 4e-8 * x)) break;
  }
  return x;
}

// ---- Bessel functions

double wg_bessel_i(double x, int n, bool is_scaled) {
  double size = fabs(x), term = 1, sum = 1;
  bool is_far = size > 20 + n * n / 2.0;
  // Hankel's expansion far out, and else the power series.
  for (double k = 1; fabs(term) > 1e-17 * sum; k++) { // NOLINT(clang-analyzer-security.FloatLoopCounter)
    term *= is_far ? ((k - 0.5) * (k - 0.5) - n * n) / (2 * k * size) : size / (4 * k * (k + n)) * size;
    sum += term;
  }
  if (is_far) {
    double half = is_scaled ? 1 : exp(size / 2); // the whole overflows before the result does
    sum = sum * 0.3989422804014327 / sqrt(size) * half * half;
  } else {
    for (int k = 1; k <= n; k++) sum *= size / (2 * k);
    if (is_scaled) sum *= exp(-size);
  }
  return x < 0 && n % 2 ? -sum : sum;
}
