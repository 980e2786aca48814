// Losses.
#include "ops/losses.h"

#include "kernels/softmax.h"

typedef struct {
  int32_t reduction, ignore_index;
  bool log_target;
  double delta, label_smoothing;
} loss;

#define REDUCTION WG_REDUCTION_OPTION(loss)

wg_tensor *wg_reduced(const wg_node *n, wg_tensor *losses, wg_tensor *count) {
  int reduction = ((const loss *)n->attrs)->reduction;
  if (reduction == WG_NO_REDUCTION) return losses;
  if (reduction == WG_SUM_OF_LOSSES) return wg_total(losses);
  return wg_div(wg_total(losses),
                count ? count
                      : wg_number(reduction == WG_MEAN_OF_LOSSES ? losses->size : wg_extent(losses, 0)));
}

// ---- Losses that compare element with element ----

// Broadcasting here is nearly always a slip, such as [n, 1] against [n], and it trains without complaint.
wg_tensor *wg_target_of(const wg_node *n) {
  const wg_tensor *input = n->in[0], *target = n->in[1];
  if (target->shape.count && !wg_same_dims(&input->shape, &target->shape))
    wg_fail(WG_SHAPE,
            "the input has the shape %s and the target %s. Make them equal with reshape(), or pass a scalar "
            "target",
            wg_show(input->shape), wg_show(target->shape));
  return n->in[1];
}

static wg_tensor *error_of(const wg_node *n) { return wg_sub(n->in[0], wg_target_of(n)); }

wg_tensor *wg_weighted(wg_tensor *losses, wg_tensor *weight) {
  if (weight && !wg_broadcasts_to(&weight->shape, &losses->shape))
    wg_fail(WG_SHAPE, "a weight of shape %s does not broadcast to the input, of shape %s",
            wg_show(weight->shape), wg_show(losses->shape));
  return weight ? wg_mul(losses, weight) : losses;
}

// The mean of these divides by the sum of the weights.
static wg_tensor *averaged(const wg_node *n, wg_tensor *losses) {
  wg_tensor *weight = n->in[2];
  losses = wg_weighted(losses, weight);
  return wg_reduced(n, losses, weight ? wg_total(wg_expand(weight, losses->shape)) : NULL);
}

#define WEIGHT WG_TENSOR_OPTION(weight, WG_OPERAND, WG_UNSET)

#define PAIRWISE_OP(id, words, ...)                                                                      \
  WG_COMPOSITE_OP(id, WG_PARAMS(WG_TENSOR(input), WG_TENSOR(target), __VA_ARGS__), .types = WG_TO_FLOAT, \
                  .rule = words ", {over} n {for a mean}")

static wg_tensor *mseLoss_steps(const wg_node *n) { return averaged(n, wg_square(error_of(n))); }
PAIRWISE_OP(mseLoss, "dinput = g * 2 * (input - target)", REDUCTION, WEIGHT)

static wg_tensor *l1Loss_steps(const wg_node *n) { return averaged(n, wg_abs(error_of(n))); }
PAIRWISE_OP(l1Loss, "dinput = g * sign(input - target)", REDUCTION, WEIGHT)

static wg_tensor *huberLoss_steps(const wg_node *n) {
  double delta = ((const loss *)n->attrs)->delta;
  if (!(delta > 0)) wg_fail(WG_ARGUMENT, "delta must be positive, but is %g", delta);
  wg_tensor *error = error_of(n), *far = wg_ge(wg_abs(error), delta);
  wg_tensor *bowl = wg_mul(wg_square(wg_where(far, 0, error)), 0.5);
  return wg_reduced(
      n, wg_weighted(wg_where(far, wg_mul(wg_sub(wg_abs(error), delta / 2), delta), bowl), n->in[2]), NULL);
}

PAIRWISE_OP(huberLoss, "dinput = g * clamp(input - target, -delta, delta)", REDUCTION,
            WG_OPTION(loss, delta, 1), WEIGHT)

static wg_tensor *klDiv_steps(const wg_node *n) {
  wg_tensor *input = n->in[0], *target = wg_target_of(n);
  if (((const loss *)n->attrs)->log_target)
    return wg_reduced(n, wg_mul(wg_exp(target), wg_sub(target, input)), NULL);
  wg_tensor *t_log_t = wg_where(wg_eq(target, 0), 0, wg_mul(target, wg_log(target)));
  return wg_reduced(n, wg_sub(t_log_t, wg_mul(target, input)), NULL);
}

PAIRWISE_OP(klDiv, "dinput = -g * target",
            WG_CHOICE(loss, reduction, WG_MEAN_OF_LOSSES, "none mean sum batchmean"),
            WG_OPTION(loss, log_target, false))

static wg_tensor *binaryCrossEntropyWithLogits_steps(const wg_node *n) {
  wg_tensor *logits = n->in[0], *target = wg_target_of(n);
  wg_tensor *if_true = wg_weighted(wg_logaddexp(0, wg_neg(logits)), n->in[3]),
            *if_false = wg_logaddexp(0, logits);
  return wg_reduced(
      n, wg_weighted(wg_add(wg_mul(target, if_true), wg_mul(wg_sub(1, target), if_false)), n->in[2]), NULL);
}

PAIRWISE_OP(binaryCrossEntropyWithLogits, "dinput = g * (sigmoid(input) - target)", REDUCTION, WEIGHT,
            WG_TENSOR_OPTION(posWeight, WG_OPERAND, WG_UNSET))

// ---- Losses over classes, for scores[classes] or scores[batch, classes, ...] ----

static int class_dim(const wg_tensor *scores) { return scores->shape.count > 1; }
static wg_dims label_shape(const wg_tensor *scores) {
  return wg_dims_erase(scores->shape, class_dim(scores));
}
static wg_lanes class_lanes(const wg_tensor *scores) {
  return wg_lanes_of(&scores->shape, class_dim(scores));
}

static bool labels_fit(const wg_tensor *scores, const wg_tensor *labels) {
  wg_dims expected = label_shape(scores);
  if (!scores->shape.count)
    return wg_fail(WG_SHAPE, "the input must have the shape [classes] or [batch, classes, ...], not []");
  return WG_EXPECT(wg_same_dims(&labels->shape, &expected), WG_SHAPE,
                   "an input of shape %s needs labels of shape %s, not %s", wg_show(scores->shape),
                   wg_show(expected), wg_show(labels->shape));
}

static wg_tensor *at_labels(wg_tensor *scores, wg_tensor *labels) {
  return wg_reshape(wg_gather(scores, class_dim(scores), wg_unsqueeze(labels, class_dim(scores))),
                    labels->shape);
}

static wg_tensor *over_classes(wg_tensor *t) {
  return wg_reshape(wg_sum(t, 1u << class_dim(t)), label_shape(t));
}

// labelLoss is -logSoftmax(x) at the labels, and labelLossSlope its vjp. Each is one pass over x.

static bool labelLossSlope_infer(wg_node *n) {
  return labels_fit(n->in[0], n->in[1]) && labels_fit(n->in[0], n->in[2]);
}

static void labelLossSlope_kernel(const wg_node *n) {
  wg_lanes lanes = class_lanes(n->in[0]);
  if (wg_expect_positions(n->in[1], lanes.length))
    wg_cross_entropy_slope_lanes(n->out->dtype, lanes, n->out->data, n->in[0]->data,
                                 (const int32_t *)n->in[1]->data, n->in[2]->data);
}

static wg_tensor *labelLossSlope_steps(const wg_node *n) {
  int dim = class_dim(n->in[0]);
  wg_tensor *scale = wg_unsqueeze(n->in[2], dim);
  return wg_scatter_add(wg_mul(wg_softmax(n->in[0], dim), scale), dim, wg_unsqueeze(n->in[1], dim),
                        wg_neg(scale));
}

WG_COMPOSITE_OP(
    labelLossSlope, WG_PARAMS(WG_TENSOR(x), WG_INPUT(labels, WG_POSITIONS), WG_TENSOR(scale)),
    .types = WG_STRICT | WG_FLOAT_ONLY, .infer = labelLossSlope_infer, .kernel = labelLossSlope_kernel,
    .can_fail = true, .dense = true,
    .rule = "dx = g * scale, {back through softmax}; dscale = sum(g * (softmax(x) - oneHot(labels)))")

static bool labelLoss_infer(wg_node *n) {
  n->out->shape = n->in[1]->shape;
  return labels_fit(n->in[0], n->in[1]);
}

static void labelLoss_kernel(const wg_node *n) {
  wg_lanes lanes = class_lanes(n->in[0]);
  if (wg_expect_positions(n->in[1], lanes.length))
    wg_cross_entropy_lanes(n->out->dtype, lanes, n->out->data, n->in[0]->data,
                           (const int32_t *)n->in[1]->data);
}

static wg_tensor *labelLoss_steps(const wg_node *n) {
  return wg_neg(at_labels(wg_log_softmax(n->in[0], class_dim(n->in[0])), n->in[1]));
}

static wg_tensor *labelLoss_vjp(const wg_node *n, int i, wg_tensor *g) {
  return WG_APPLY(labelLossSlope, NULL, n->in[i], n->in[1], g);
}

WG_COMPOSITE_OP(labelLoss, WG_PARAMS(WG_TENSOR(x), WG_INPUT(labels, WG_POSITIONS)), .types = WG_FLOAT_ONLY,
                .infer = labelLoss_infer, .kernel = labelLoss_kernel, .can_fail = true, .dense = true,
                .vjp = labelLoss_vjp, .rule = "dx = g * (softmax(x) - oneHot(labels))")

// The class weights, shaped to broadcast against the scores; NULL if there are none.
static wg_tensor *class_weights(const wg_node *n) {
  wg_tensor *scores = n->in[0], *weight = n->in[2];
  if (!weight) return NULL;
  int32_t classes = wg_extent(scores, class_dim(scores));
  if (weight->shape.count != 1 || weight->size != classes)
    wg_fail(WG_SHAPE, "the weight must have the shape [%d], one for each class, not %s", classes,
            wg_show(weight->shape));
  for (int d = 2; d < scores->shape.count; d++) weight = wg_unsqueeze(weight, -1);
  return weight;
}

// `loss_at` gives the loss of each position for its label. `smoothing` is the share of the target that
// is spread over all classes.
static wg_tensor *labelled(const wg_node *n, wg_tensor *(*loss_at)(wg_tensor *, wg_tensor *),
                           double smoothing) {
  wg_tensor *scores = n->in[0], *labels = n->in[1], *weights = class_weights(n);
  if (labels->dtype != WG_INT32 && labels->dtype != WG_UINT8)
    wg_fail(
        WG_DTYPE,
        "class labels must be int32 or uint8, but those of shape %s are %s. Convert them with to('int32')",
        wg_show(labels->shape), wg_dtype_name(labels->dtype));
  if (!labels_fit(scores, labels)) return &wg_poison;
  wg_tensor *counted = wg_ne(labels, ((const loss *)n->attrs)->ignore_index);
  labels = wg_where(counted, labels, 0);
  wg_tensor *losses = loss_at(scores, labels), *shares = wg_to(counted, scores->dtype);
  if (weights) {
    shares = wg_mul(shares, at_labels(wg_expand(weights, scores->shape), labels));
    losses = wg_mul(losses, shares);
  }
  if (smoothing > 0) {
    wg_tensor *spread = over_classes(wg_weighted(wg_log_softmax(scores, class_dim(scores)), weights));
    losses = wg_sub(wg_mul(losses, 1 - smoothing),
                    wg_mul(spread, smoothing / wg_extent(scores, class_dim(scores))));
  }
  return wg_reduced(n, wg_where(counted, losses, 0), wg_total(shares));
}

#define INPUT_AND_LABELS \
  WG_TENSOR(input), WG_INPUT(target, WG_LABELS), WEIGHT, REDUCTION, WG_OPTION(loss, ignore_index, -100)

static wg_tensor *minus_at_labels(wg_tensor *scores, wg_tensor *labels) {
  return wg_neg(at_labels(scores, labels));
}
static wg_tensor *nllLoss_steps(const wg_node *n) { return labelled(n, minus_at_labels, 0); }

WG_COMPOSITE_OP(nllLoss, WG_PARAMS(INPUT_AND_LABELS), .types = WG_STRICT | WG_FLOAT_ONLY,
                .rule = "dinput = -g * oneHot(target), {over} n {for a mean}")

static wg_tensor *label_loss(wg_tensor *scores, wg_tensor *labels) {
  return WG_APPLY(labelLoss, NULL, scores, labels);
}

static wg_tensor *crossEntropy_steps(const wg_node *n) {
  double smoothing = ((const loss *)n->attrs)->label_smoothing;
  wg_tensor *logits = n->in[0], *target = n->in[1];
  if (!(smoothing >= 0 && smoothing <= 1))
    wg_fail(WG_ARGUMENT, "labelSmoothing must lie between 0 and 1, but is %g", smoothing);
  if (!wg_is_float(target->dtype) || !target->shape.count || target->shape.count != logits->shape.count)
    return labelled(n, label_loss, smoothing);

  int dim = class_dim(logits);
  if (!wg_same_dims(&target->shape, &logits->shape))
    wg_fail(WG_SHAPE, "probabilities must have the input's shape, %s, not %s", wg_show(logits->shape),
            wg_show(target->shape));
  target = wg_to(target, logits->dtype);
  if (smoothing > 0) target = wg_add(wg_mul(target, 1 - smoothing), smoothing / wg_extent(logits, dim));
  return wg_reduced(
      n, wg_neg(over_classes(wg_weighted(wg_mul(wg_log_softmax(logits, dim), target), class_weights(n)))),
      NULL);
}

WG_COMPOSITE_OP(crossEntropy, WG_PARAMS(INPUT_AND_LABELS, WG_OPTION(loss, label_smoothing, 0)),
                .types = WG_STRICT | WG_FLOAT_ONLY,
                .rule = "dinput = g * (softmax(input) - oneHot(target)), {over} n {for a mean}")
