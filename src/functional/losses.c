// The losses that are functions only.
#include "ops/losses.h"

#include "functional/functional.h"

WG_UNARY(wg_log1p, log1p)

// PyTorch's guard against a division by zero, which is a float in either dtype.
static const double TINY = 1e-12F;

static const double TWO_PI = 6.283185307179586, LOG_TWO_PI = 1.8378770664093453;

typedef struct {
  int32_t reduction;
  bool full, log_input, swap;
  double beta, margin, eps, p;
} loss;

static const loss *loss_of(const wg_node *n) { return n->attrs; }

#define LOSS_OP(id, words, ...)                                                                \
  WG_COMPOSITE_OP(id, WG_PARAMS(__VA_ARGS__, WG_REDUCTION_OPTION(loss)), .types = WG_TO_FLOAT, \
                  .rule = words ", {over} n {for a mean}")

#define INPUT_AND_TARGET WG_TENSOR(input), WG_TENSOR(target)

// ---- Of a prediction and its target ----

// The loss of the probability a for the outcome b. Its value and its slope stay finite at 0 and 1.
static wg_tensor *held(wg_tensor *logarithm) { return wg_clamp_min(logarithm, -100); }

WG_STEPS(chanceLoss, wg_sub(wg_mul(wg_sub(b, 1), held(wg_log1p(wg_neg(a)))), wg_mul(b, held(wg_log(a)))))
WG_PARTIALS(chanceLoss, wg_div(wg_mul(g, wg_sub(a, b)), wg_clamp_min(wg_mul(a, wg_sub(1, a)), TINY)),
            wg_mul(g, wg_log(wg_div(wg_sub(1, a), a))))
WG_FORMULA_OP(chanceLoss, WG_A_B, .types = WG_FLOAT_ONLY,
              .rule = "da = g * (a - b) / (a * (1 - a)); db = -g * logit(a)")

static wg_tensor *chances(const wg_node *n, wg_tensor *x, const char *complaint) {
  wg_forbid(wg_not(wg_and(wg_ge(x, 0), wg_le(x, 1))), WG_ARGUMENT, n->op->name, complaint);
  return x;
}

static wg_tensor *binaryCrossEntropy_steps(const wg_node *n) {
  wg_tensor *input =
      chances(n, n->in[0], "an input is not between 0 and 1. For logits, use binaryCrossEntropyWithLogits()");
  wg_tensor *target = chances(n, wg_target_of(n), "a target is not between 0 and 1");
  return wg_reduced(n, wg_weighted(WG_BINARY(chanceLoss, input, target), n->in[2]), NULL);
}

LOSS_OP(binaryCrossEntropy, "dinput = g * (input - target) / (input * (1 - input))", INPUT_AND_TARGET,
        WG_TENSOR_OPTION(weight, WG_OPERAND, WG_UNSET))

static wg_tensor *smoothL1Loss_steps(const wg_node *n) {
  double beta = loss_of(n)->beta;
  wg_tensor *input = n->in[0], *target = n->in[1];
  if (!(beta >= 0)) wg_fail(WG_ARGUMENT, "beta must not be negative, but is %g", beta);
  // One may broadcast to the other, but [n, 1] against [n] is a slip.
  if (!wg_broadcasts_to(&input->shape, &target->shape) && !wg_broadcasts_to(&target->shape, &input->shape))
    wg_target_of(n);
  wg_tensor *error = wg_sub(input, target), *size = wg_abs(error), *far = wg_ge(size, beta);
  if (beta == 0) return wg_reduced(n, size, NULL);
  wg_tensor *bowl = wg_div(wg_square(wg_where(far, 0, error)), 2 * beta);
  return wg_reduced(n, wg_where(far, wg_sub(size, beta / 2), bowl), NULL);
}

LOSS_OP(smoothL1Loss, "dinput = g * clamp((input - target) / beta, -1, 1)", INPUT_AND_TARGET,
        WG_OPTION(loss, beta, 1))

static wg_tensor *poissonNllLoss_steps(const wg_node *n) {
  const loss *attrs = n->attrs;
  wg_tensor *input = n->in[0], *target = n->in[1];
  wg_tensor *losses = attrs->log_input ? wg_sub(wg_exp(input), wg_mul(target, input))
                                       : wg_sub(input, wg_mul(target, wg_log(wg_add(input, attrs->eps))));
  if (attrs->full) { // Stirling's formula for log(target!)
    wg_tensor *is_small = wg_le(target, 1), *k = wg_where(is_small, 1, target);
    wg_tensor *stirling = wg_add(wg_sub(wg_mul(k, wg_log(k)), k), wg_mul(wg_log(wg_mul(k, TWO_PI)), 0.5));
    losses = wg_add(losses, wg_where(is_small, 0, stirling));
  }
  return wg_reduced(n, losses, NULL);
}

LOSS_OP(poissonNllLoss, "dinput = g * (exp(input) - target)", INPUT_AND_TARGET,
        WG_OPTION(loss, log_input, true), WG_OPTION(loss, full, false), WG_OPTION(loss, eps, 1e-8))

// It may lack the input's last dim, or have an extent of 1 in one dim, or be a scalar.
static wg_tensor *variance_of(const wg_node *n) {
  wg_tensor *input = n->in[0], *variance = n->in[2];
  if (variance->shape.count && variance->shape.count == input->shape.count - 1)
    variance = wg_unsqueeze(variance, -1);
  if ((variance->shape.count && variance->shape.count != input->shape.count) ||
      !wg_broadcasts_to(&variance->shape, &input->shape))
    wg_fail(WG_SHAPE, "a variance of shape %s does not fit an input of shape %s", wg_show(n->in[2]->shape),
            wg_show(input->shape));
  wg_forbid(wg_lt(variance, 0), WG_ARGUMENT, n->op->name, "a variance is negative");
  return wg_at_least(variance, loss_of(n)->eps);
}

static wg_tensor *gaussianNllLoss_steps(const wg_node *n) {
  wg_tensor *variance = variance_of(n);
  wg_tensor *twice = wg_add(wg_log(variance), wg_div(wg_square(wg_sub(n->in[0], n->in[1])), variance));
  return wg_reduced(n, wg_mul(loss_of(n)->full ? wg_add(twice, LOG_TWO_PI) : twice, 0.5), NULL);
}

LOSS_OP(gaussianNllLoss, "dinput = g * (input - target) / variance", INPUT_AND_TARGET, WG_TENSOR(variance),
        WG_OPTION(loss, full, false), WG_OPTION(loss, eps, 1e-6))

// ---- With a margin ----

static void expect_equal_ndims(const wg_node *n) {
  wg_tensor *const *in = n->in;
  if (in[0]->shape.count != in[1]->shape.count || in[0]->shape.count != in[2]->shape.count)
    wg_fail(WG_SHAPE, "the shapes %s, %s and %s must have as many dimensions", wg_show(in[0]->shape),
            wg_show(in[1]->shape), wg_show(in[2]->shape));
}

static wg_tensor *marginRankingLoss_steps(const wg_node *n) {
  expect_equal_ndims(n);
  wg_tensor *lead = wg_mul(n->in[2], wg_sub(n->in[0], n->in[1]));
  return wg_reduced(n, wg_clamp_min(wg_sub(loss_of(n)->margin, lead), 0), NULL);
}

LOSS_OP(marginRankingLoss, "da = where(target * (a - b) <= margin, -g * target, 0); db = -da", WG_TENSOR(a),
        WG_TENSOR(b), WG_TENSOR(target), WG_OPTION(loss, margin, 0))

extern wg_op wg_op_minimum;

static wg_tensor *tripletMarginLoss_steps(const wg_node *n) {
  const loss *attrs = n->attrs;
  wg_tensor *anchor = n->in[0], *positive = n->in[1], *negative = n->in[2];
  if (!(attrs->margin > 0)) wg_fail(WG_ARGUMENT, "margin must be positive, but is %g", attrs->margin);
  expect_equal_ndims(n);
  wg_tensor *near = wg_distance(anchor, positive, attrs->p, attrs->eps),
            *far = wg_distance(anchor, negative, attrs->p, attrs->eps);
  if (attrs->swap) far = WG_BINARY(minimum, far, wg_distance(positive, negative, attrs->p, attrs->eps));
  return wg_reduced(n, wg_without(wg_clamp_min(wg_sub(wg_add(near, attrs->margin), far), 0), -1), NULL);
}

LOSS_OP(tripletMarginLoss, "{within the margin}, g {pulls} positive {to} anchor {and pushes} negative {away}",
        WG_TENSOR(anchor), WG_TENSOR(positive), WG_TENSOR(negative), WG_OPTION(loss, margin, 1),
        WG_OPTION(loss, p, 2), WG_OPTION(loss, eps, 1e-6), WG_OPTION(loss, swap, false))

static wg_tensor *row_products(wg_tensor *a, wg_tensor *b) {
  wg_tensor *products = wg_mul(a, b);
  return wg_without(wg_sum(products, wg_one_dim(products, -1)), -1);
}

static wg_tensor *cosineEmbeddingLoss_steps(const wg_node *n) {
  wg_tensor *a = n->in[0], *b = n->in[1], *target = n->in[2];
  int ndim = target->shape.count + 1;
  if (ndim > 2 || a->shape.count != ndim || b->shape.count != ndim)
    wg_fail(WG_SHAPE,
            "the shapes must be [n, width], [n, width] and [n], with or without n, not %s, %s and %s",
            wg_show(a->shape), wg_show(b->shape), wg_show(target->shape));
  wg_tensor *lengths =
      wg_mul(wg_sqrt(wg_add(row_products(a, a), TINY)), wg_sqrt(wg_add(row_products(b, b), TINY)));
  wg_tensor *cosine = wg_div(row_products(a, b), lengths);
  wg_tensor *apart = wg_where(wg_eq(target, -1), wg_clamp_min(wg_sub(cosine, loss_of(n)->margin), 0), 0);
  return wg_reduced(n, wg_where(wg_eq(target, 1), wg_sub(1, cosine), apart), NULL);
}

WG_COMPOSITE_OP(
    cosineEmbeddingLoss,
    WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b), WG_INPUT(target, WG_LABELS), WG_OPTION(loss, margin, 0),
              WG_REDUCTION_OPTION(loss)),
    .types = WG_TO_FLOAT,
    .rule =
        "g {turns} a {and} b {together where} target {is 1}, {and apart down to the margin where it is -1}")
