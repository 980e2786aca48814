// The loss of connectionist temporal classification.
#include "images/kernels/ctc.h"
#include "kernels/common.h"
#include "ops/classes.h"

enum { NONE, MEAN, SUM };

typedef struct {
  int32_t blank, reduction;
  bool zero_infinity;
} ctc_attrs;

// ---- The loss of each example, and its slopes. All four inputs may have the same leading dims before their
// own: [frames, batch, classes], [batch, longest] or [all the labels], [batch] and [batch]. ----

enum { LOG_PROBS, TARGETS, INPUT_LENGTHS, TARGET_LENGTHS };
enum { LOSSES, SLOPES };

static bool ctc_infer(wg_node *n) {
  const wg_tensor *x = n->in[LOG_PROBS], *targets = n->in[TARGETS];
  int leading = x->shape.count - 3;
  int32_t blank = ((const ctc_attrs *)n->attrs)->blank, classes = wg_extent(x, -1);
  if (leading < 0)
    return wg_fail(WG_SHAPE,
                   "logProbs must have the shape [frames, batch, classes], with or without the batch, not %s",
                   wg_show(x->shape));
  if (blank < 0 || blank >= classes)
    return wg_fail(WG_INDEX, "blank is %d, but there are %d classes", blank, classes);
  wg_dims outer = wg_dims_slice(x->shape, 0, leading), each = wg_dims_join(outer, WG_DIMS(wg_extent(x, -2)));
  if (n->op->variant == LOSSES) n->out->shape = each;
  return wg_expect_shape(n->in[INPUT_LENGTHS], "inputLengths", each) &&
         wg_expect_shape(n->in[TARGET_LENGTHS], "targetLengths", each) &&
         wg_expect_shape(targets, "targets",
                         wg_dims_join(targets->shape.count > leading + 1 ? each : outer,
                                      WG_DIMS(wg_extent(targets, -1))));
}

// Finds and checks example i. In joined targets, its labels follow the `used` ones of its batch.
static bool find_example(const wg_node *n, int32_t i, int32_t *used, wg_ctc_example *e) {
  const wg_tensor *x = n->in[LOG_PROBS], *targets = n->in[TARGETS];
  int32_t frames = wg_extent(x, -3), batch = wg_extent(x, -2), classes = wg_extent(x, -1),
          room = wg_extent(targets, -1);
  bool is_joined = targets->shape.count < x->shape.count - 1;
  ptrdiff_t first = ((ptrdiff_t)(i / batch) * frames * batch + i % batch) * classes;
  if (!is_joined || i % batch == 0) *used = 0;
  *e = (wg_ctc_example){.log_probs = element_at(x->data, x->dtype, first),
                        .labels = (const int32_t *)targets->data +
                                  (ptrdiff_t)(is_joined ? i / batch : i) * room + *used,
                        .frames = ((const int32_t *)n->in[INPUT_LENGTHS]->data)[i],
                        .label_count = ((const int32_t *)n->in[TARGET_LENGTHS]->data)[i]};
  if (n->op->variant == LOSSES)
    e->loss = element_at(n->out->data, x->dtype, i);
  else
    e->slopes = element_at(n->out->data, x->dtype, first);
  if (e->frames < 0 || e->frames > frames)
    return wg_fail(WG_INDEX, "an input length is %d, but there are %d frames", e->frames, frames);
  if (e->label_count < 0 || e->label_count > room - *used)
    return wg_fail(WG_INDEX, "a target length is %d, but the targets have room for %d", e->label_count,
                   room - *used);
  *used += e->label_count;
  if (is_joined && i % batch == batch - 1 && *used != room)
    return wg_fail(WG_INDEX, "the target lengths add up to %d, but there are %d targets", *used, room);
  for (int32_t k = 0; k < e->label_count; k++)
    if (e->labels[k] < 0 || e->labels[k] >= classes)
      return wg_fail(WG_INDEX, "a target is %d, but there are %d classes", e->labels[k], classes);
  return true;
}

static void ctc_kernel(const wg_node *n) {
  const ctc_attrs *how = n->attrs;
  const wg_tensor *x = n->in[LOG_PROBS];
  int32_t count = n->in[INPUT_LENGTHS]->size, used = 0;
  wg_mark mark = wg_mark_temporaries();
  wg_ctc_example *examples = wg_scratch(count, sizeof *examples);
  for (int32_t i = 0; i < count && !wg_failed() && find_example(n, i, &used, &examples[i]); i++)
    examples[i].work =
        wg_empty(WG_DIMS(wg_narrow_extent((int64_t)wg_ctc_work(&examples[i]))), x->dtype)->data;
  if (!wg_failed() && n->out->size) {
    memset(n->out->data, 0, n->out->size * wg_itemsize(x->dtype));
    wg_ctc(&(wg_ctc_batch){x->dtype, count, wg_extent(x, -1), wg_extent(x, -2) * wg_extent(x, -1), how->blank,
                           how->zero_infinity, examples});
  }
  wg_drain(mark, NULL);
}

#define INPUTS                                                                                \
  WG_TENSOR(logProbs), WG_INPUT(targets, WG_POSITIONS), WG_INPUT(inputLengths, WG_POSITIONS), \
      WG_INPUT(targetLengths, WG_POSITIONS), WG_OPTION(ctc_attrs, blank, 0),                  \
      WG_OPTION(ctc_attrs, zero_infinity, false)
#define CTC_KERNEL                                                                                    \
  WG_PARAMS(INPUTS), .types = WG_FLOAT_ONLY, .infer = ctc_infer, .kernel = ctc_kernel, .dense = true, \
                     .can_fail = true, .batch = wg_batch_leading
#define NO_SECOND_DERIVATIVE "ctcLoss has no second derivative"
#define CTC_RULE \
  "dlogProbs = g * (exp(logProbs) - p), {where} p {is the share of the paths through each class}"

static wg_obstacle ctcSlopes_obstacle(const wg_node *n, int i, wg_mode mode) {
  (void)n, (void)i, (void)mode;
  return (wg_obstacle){WG_NO_RULE, NO_SECOND_DERIVATIVE};
}

WG_OP(ctcSlopes, .class = WG_REDUCTION, CTC_KERNEL, .variant = SLOPES, .obstacle = ctcSlopes_obstacle,
      .rule = NO_SECOND_DERIVATIVE)

static wg_tensor *slopes_of(const wg_node *n) {
  return WG_APPLY(ctcSlopes, n->attrs, n->in[0], n->in[1], n->in[2], n->in[3]);
}

static wg_tensor *ctcLosses_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)i;
  return wg_mul(wg_unsqueeze(wg_unsqueeze(g, -1), -3), slopes_of(n));
}

static wg_tensor *ctcLosses_jvp(const wg_node *n, wg_tensor **tangents) {
  wg_tensor *terms = wg_mul(tangents[0], slopes_of(n));
  return wg_reshape(wg_sum(terms, 5u << (n->out->shape.count - 1)), n->out->shape);
}

WG_OP(ctcLosses, .class = WG_REDUCTION, CTC_KERNEL, .variant = LOSSES, .vjp = ctcLosses_vjp,
      .jvp = ctcLosses_jvp, .rule = CTC_RULE)

// ---- ctcLoss ----

static wg_tensor *ctcLoss_steps(const wg_node *n) {
  wg_tensor *in[4] = {n->in[0], n->in[1], n->in[2], n->in[3]};
  bool is_batched = in[LOG_PROBS]->shape.count != 2;
  if (in[LOG_PROBS]->shape.count > 3)
    wg_fail(WG_SHAPE,
            "logProbs must have the shape [frames, batch, classes], with or without the batch, not %s",
            wg_show(in[LOG_PROBS]->shape));
  if (!is_batched) in[LOG_PROBS] = wg_unsqueeze(in[LOG_PROBS], 1);
  if (!is_batched && in[TARGETS]->shape.count == 1) in[TARGETS] = wg_unsqueeze(in[TARGETS], 0);
  for (int i = INPUT_LENGTHS; i <= TARGET_LENGTHS; i++) in[i] = wg_reshape(in[i], WG_DIMS(in[i]->size));
  wg_tensor *losses = wg_apply(&wg_op_ctcLosses, in, 4, n->attrs);
  int reduction = ((const ctc_attrs *)n->attrs)->reduction;
  if (reduction == NONE) return is_batched ? losses : wg_reshape(losses, WG_NO_DIMS);
  if (reduction == SUM) return wg_total(losses);
  return wg_div(wg_total(wg_div(losses, WG_BINARY(maximum, in[TARGET_LENGTHS], 1))), losses->size);
}

WG_COMPOSITE_OP(ctcLoss, WG_PARAMS(INPUTS, WG_CHOICE(ctc_attrs, reduction, MEAN, "none mean sum")),
                .types = WG_FLOAT_ONLY, .rule = CTC_RULE)
