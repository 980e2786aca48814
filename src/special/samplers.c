// The random ops behind wg.distributions. Each element has a key of its own, so threads change nothing.
#include "kernels/parallel.h"
#include "ops/random.h"
#include "ops/special.h"
#include "special/variates.h"

enum { POISSON, LOG_GAMMA };
enum { DRAW_WORK = 5000 };

// The keys have the shape [..., 2], and x has those leading dims too.
static void draw_range(void *context, int32_t first, int32_t count) {
  const wg_node *n = context;
  const wg_tensor *x = n->in[0], *keys = n->in[1];
  double (*variate)(wg_key, double) = n->op->variant == POISSON ? wg_poisson_variate : wg_log_gamma_variate;
  int32_t for_each_key = x->size / (keys->size / 2);
  for (int32_t i = first; i < first + count; i++) {
    wg_key key = ((const wg_key *)keys->data)[i / for_each_key];
    key.words[0] +=
        (uint32_t)(i % for_each_key); // Philox's keys give unrelated streams, however near they are
    if (x->dtype == WG_FLOAT32)
      ((float *)n->out->data)[i] = (float)variate(key, ((const float *)x->data)[i]);
    else
      ((double *)n->out->data)[i] = variate(key, ((const double *)x->data)[i]);
  }
}

static void draw_kernel(const wg_node *n) {
  if (n->out->size) wg_parallel_ranges(draw_range, (void *)n, n->out->size, (double)n->out->size * DRAW_WORK);
}

static bool draw_infer(wg_node *n) { return wg_is_float(n->out->dtype); }

#define DRAWS(which)                                                                                        \
  WG_PARAMS(WG_TENSOR(x), WG_DRAW_KEY), .types = WG_FLOAT_ONLY, .infer = draw_infer, .kernel = draw_kernel, \
                                        .dense = true, .variant = (which), .batch = wg_batch_leading

WG_OP(poissonDraw, .class = WG_STEPWISE, DRAWS(POISSON), .rule = "it draws counts, with nothing in between")

static wg_obstacle no_second_derivative(const wg_node *n, int i, wg_mode mode) {
  (void)n, (void)i, (void)mode;
  return (wg_obstacle){WG_NO_RULE, "a draw from a gamma distribution has no second derivative by its shape"};
}

WG_DOUBLE_LOOPS(logGammaSlope, 2, wg_log_gamma_variate_slope(a, b))
WG_OP(logGammaSlope, .class = WG_ELEMENTWISE, WG_MAPS, WG_A_B, .types = WG_TO_FLOAT,
      WG_LOOPS(WG_FLOATS(logGammaSlope)), .obstacle = no_second_derivative,
      .rule = "it is the slope of logGammaDraw, and has none of its own")

WG_PARTIAL(logGammaDraw, wg_mul(g, WG_BINARY(logGammaSlope, a, y)))
WG_OP(logGammaDraw, WG_BY_PARTIALS, .partial = logGammaDraw_partial, DRAWS(LOG_GAMMA),
      .rule = "dx = g * logGammaSlope(x, y), {which keeps} y {at its quantile}")
