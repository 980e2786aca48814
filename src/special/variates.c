#include "special/variates.h"

#include "ops/special_math.h"

#include <float.h>
#include <math.h>

// ---- A stream of uniform numbers

enum { BATCH = 8 };

typedef struct {
  wg_key key;
  unsigned used;
  double numbers[BATCH];
} stream;

// In (0, 1], so that it has a logarithm.
static double uniform(stream *s) {
  if (s->used % BATCH == 0)
    wg_draw_uniform(s->used ? wg_key_branch(s->key, s->used) : s->key, WG_FLOAT64, BATCH, s->numbers);
  return 1 - s->numbers[s->used++ % BATCH];
}

static double normal(stream *s) {
  double radius = sqrt(-2 * wg_ln(uniform(s)));
  return radius * cos(6.283185307179586 * uniform(s));
}

// ---- Gamma

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000). Below a shape of 1, it is a
// draw for the shape + 1, times a uniform number to the power 1 / shape.
double wg_log_gamma_variate(wg_key key, double shape) {
  if (!(shape > 0 && shape < INFINITY)) return wg_ln(shape);
  stream s = {key};
  double boost = shape < 1 ? wg_ln(uniform(&s)) / shape : 0, d = shape + (shape < 1) - 1.0 / 3;
  for (;;) {
    double z = normal(&s), w = z / (3 * sqrt(d)), u = uniform(&s);
    if (w <= -1) continue;
    double log_cube = 3 * wg_ln1p(w);
    // The test's terms cancel up to the fourth power of w, so for a small w it is their series.
    double bound = fabs(w) < 1e-4 ? z * z * w * w * (w / 15 - 1.0 / 12)
                                  : z * z / 2 + d * (log_cube - w * (3 + w * (3 + w)));
    if (u <= 1 + bound || wg_ln(u) <= bound) return fmax(wg_ln(d) + log_cube + boost, -DBL_MAX);
  }
}

// With x = e^y and the distribution function P, the slope is -(dP / dshape) / (x * density). P is x * density
// times a series, and 1 - P the same times a continued fraction, so no exponential is left to underflow.

static double slope_by_series(double shape, double y, double x) {
  double term = 1 / shape, gap = wg_polygamma(shape + 1, 0) - y, sum = term * gap;
  for (int k = 1; term * shape > 1e-17; k++) {
    term *= x / (shape + k);
    gap += 1 / (shape + k);
    sum += term * gap;
  }
  return sum;
}

// Legendre's fraction and its derivative by the shape, from the inside out.
static double slope_by_fraction(double shape, double y, double x) {
  double below = INFINITY, slope = 0;
  for (int k = (int)(12 + 100 / x + 3 * sqrt(shape)); k; k--) {
    double part = k * (shape - k) / below;
    slope = (k - part * slope) / below - 1;
    below = x - shape + (2 * k - 1) + part;
  }
  return (y - wg_polygamma(shape, 0) - slope / below) / below;
}

// Those take about sqrt(shape) terms. The slope D solves dD/dy + (shape - x) D = digamma(shape) - y, and this
// is the solution in powers of 1 / shape, for the small t = log(x / shape) that a draw can have.
static double slope_by_expansion(double shape, double y) {
  double t = y - wg_ln(shape), tt = t * t;
  double leading = 1 - t / 2 + tt * (1.0 / 12 - tt * (1.0 / 720 - tt / 30240));
  double next = leading * (1.0 / 6 - tt * (1.0 / 180 - tt / 5040));
  double rest = 1.0 / 60 - tt * (1.0 / 210 - t / 840) - 1 / (105 * shape);
  return (leading + (next + rest / shape) / shape) / shape;
}

double wg_log_gamma_variate_slope(double shape, double y) {
  if (!(shape > 0)) return NAN;
  if (shape > 1000) return slope_by_expansion(shape, y);
  double x = exp(y);
  return x > shape + 1 ? slope_by_fraction(shape, y, x) : slope_by_series(shape, y, x);
}

// ---- Poisson

// How many uniform numbers can be multiplied before the product falls below exp(-rate).
static double poisson_by_product(stream *s, double rate) {
  double least = exp(-rate), product = uniform(s);
  int count = 0;
  for (; product > least; count++) product *= uniform(s);
  return count;
}

// Hörmann, "The transformed rejection method for generating Poisson random variables" (1993).
static double poisson_by_rejection(stream *s, double rate) {
  double b = 0.931 + 2.53 * sqrt(rate), a = 0.02483 * b - 0.059;
  for (;;) {
    double u = uniform(s) - 0.5, v = uniform(s), edge = 0.5 - fabs(u);
    double k = floor((2 * a / edge + b) * u + rate + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    if (k >= 0 && wg_ln(height) <= k * wg_ln(rate) - rate - wg_log_gamma(k + 1)) return k;
  }
}

double wg_poisson_variate(wg_key key, double rate) {
  if (!(rate >= 0 && rate < INFINITY)) return rate > 0 ? rate : NAN;
  stream s = {key};
  if (rate < 10) return poisson_by_product(&s, rate);
  if (rate < 1e8) return poisson_by_rejection(&s, rate);
  // Here the test of rejection cancels, and a normal number that is given the right skew is off by less.
  double z = normal(&s);
  return rint(rate + (sqrt(rate) * z + (z * z - 1) / 6));
}
