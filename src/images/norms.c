// Normalisations of images.
#include "images/images.h"
#include "ops/normalising.h"

typedef struct {
  double momentum, eps;
  bool use_input_stats;
} instance_attrs;

static wg_tensor *instanceNorm_steps(const wg_node *n) {
  const instance_attrs *how = n->attrs;
  wg_tensor *x = n->in[0];
  if (x->shape.count < 2 || (how->use_input_stats && wg_span(&x->shape, 2, WG_MAX_DIMS) == 1))
    wg_fail(WG_SHAPE,
            "x must have the shape [batch, channels, ...] with more than one value in an image, not %s",
            wg_show(x->shape));
  if (how->use_input_stats)
    return WG_APPLY(groupNorm, (&(wg_group_attrs){x->size ? wg_extent(x, 1) : 1, how->eps}), x, n->in[3],
                    n->in[4]);
  if (!n->in[1] || !n->in[2])
    wg_fail(WG_ARGUMENT, "it needs runningMean and runningVar, or { useInputStats: true }");
  return WG_APPLY(batchNorm, &(wg_batch_attrs){.eps = how->eps}, x, n->in[1], n->in[2], n->in[3], n->in[4]);
}

WG_COMPOSITE_OP(instanceNorm,
                WG_PARAMS(WG_TENSOR(x), WG_TENSOR_OR_NONE(runningMean), WG_TENSOR_OR_NONE(runningVar),
                          WG_TENSOR_OR_NONE(weight), WG_TENSOR_OR_NONE(bias),
                          WG_OPTION(instance_attrs, use_input_stats, true),
                          WG_OPTION(instance_attrs, momentum, 0.1), WG_OPTION(instance_attrs, eps, 1e-5)),
                .types = WG_STRICT | WG_FLOAT_ONLY, .rule = WG_STANDARD_RULE)

typedef struct {
  int32_t size;
  double alpha, beta, k;
} response_attrs;

static wg_tensor *localResponseNorm_steps(const wg_node *n) {
  const response_attrs *how = n->attrs;
  wg_tensor *x = n->in[0], *counts = NULL;
  if (x->shape.count < 3)
    wg_fail(WG_SHAPE, "x must have the shape [batch, channels, ...], not %s", wg_show(x->shape));
  if (how->size < 1) wg_fail(WG_ARGUMENT, "size must be positive, but is %d", how->size);
  if (wg_failed() || !x->size) return x;
  wg_tensor *sums =
      wg_box_sums(wg_square(x), 1, (wg_box){wg_extent(x, 1), how->size, 1, how->size / 2}, &counts);
  return wg_div(x, wg_pow(wg_add(wg_mul(sums, how->alpha / how->size), how->k), how->beta));
}

WG_COMPOSITE_OP(
    localResponseNorm,
    WG_PARAMS(WG_TENSOR(x), WG_ARG(response_attrs, size), WG_OPTION(response_attrs, alpha, 1e-4),
              WG_OPTION(response_attrs, beta, 0.75), WG_OPTION(response_attrs, k, 1)),
    .types = WG_FLOAT_ONLY,
    .rule =
        "{the derivative of} x / (k + alpha * m)^beta, {where} m {is the mean square of the nearby channels}")
