#include "transform/anomaly.h"

#include "ops/ops.h"

static wg_tensor *is_not_finite(wg_tensor *t) { return wg_not(wg_isfinite(t)); }

// Where the result fails `test` although no operand does. An element-wise op answers for each element;
// any other is excused by a fault anywhere in an operand.
static wg_tensor *unexplained(const wg_node *n, wg_tensor *result, wg_tensor *g,
                              wg_tensor *(*test)(wg_tensor *)) {
  bool by_element = n->op->class == WG_ELEMENTWISE && wg_same_dims(&result->shape, &n->out->shape);
  wg_tensor *faults = test(wg_detach(result));
  int outputs = g ? wg_output_count(n) : 0;
  for (int i = 0; i <= n->count + outputs; i++) {
    wg_tensor *operand = i < n->count ? n->in[i] : i == n->count ? g : wg_output(n, i - n->count - 1);
    if (!operand || wg_is_whole(operand->dtype)) continue;
    wg_tensor *excuses = test(wg_detach(operand));
    faults = wg_and(faults, wg_not(by_element ? excuses : wg_total(excuses)));
  }
  return faults;
}

void wg_audit(const wg_node *n, wg_tensor *result, wg_tensor *g) {
  if (!n->count || wg_is_whole(result->dtype)) return;
  wg_context outer = wg_now;
  wg_now.audit = NULL;
  wg_mark mark = wg_mark_temporaries();
  const char *op = wg_name_of(n->by_rule && n->origin ? n->origin : n);
  wg_forbid(
      unexplained(n, result, g, wg_isnan), WG_NON_FINITE, op,
      g ? "its derivative made a NaN from values that held none. If a where() discards this element, "
          "pass { strongZeros: true }, or mask the input too, so that the op never sees it"
        : "it made a NaN from operands that held none. A where() that discards the NaN afterwards does "
          "not keep it out of the gradient without { strongZeros: true }: the input needs masking, as in "
          "sqrt(where(x > 0, x, 1))");
  wg_forbid(unexplained(n, result, g, is_not_finite), WG_NON_FINITE, op,
            g ? "its derivative is infinite at these finite values. Keep the input away from the pole, with "
                "clamp() or a "
                "small epsilon"
              : "it made an infinity from finite operands, by overflow or at a pole. Mask or clamp the "
                "input, or use a "
                "stable form such as logsumexp()");
  wg_drain(mark, NULL);
  wg_now = outer;
}
