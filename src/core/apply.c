// The one entry point: validate, infer, compute, record.
#include "core/profile.h"
#include "core/trace.h"

#include <string.h>

enum { MOST_DENSE_INPUTS = 4 };

static void run_kernel(const wg_node *n) {
  wg_node dense = *n;
  wg_tensor *in[MOST_DENSE_INPUTS];
  if (n->op->dense) {
    for (int i = 0; i < n->count; i++) in[i] = n->in[i] ? wg_dense(n->in[i]) : NULL;
    dense.in = in;
  }
  if (!wg_failed()) wg_run_timed(&dense);
}

static void evaluate_primitive(wg_node *n, wg_dtype dtype, uint32_t stage) {
  const wg_op *op = n->op;
  wg_tensor *out = n->out = wg_blank();
  if (wg_failed()) return;
  out->dtype = op->types & WG_COMPARE                       ? WG_BOOL
               : op->types & WG_WIDEN && wg_is_whole(dtype) ? WG_INT32
                                                            : dtype;
  out->stage = stage;
  if (n->count) out->shape = n->in[0]->shape;
  if (!op->infer(n) || wg_failed() || !wg_lay_out(out) || stage) return;
  if (op->view) {
    out->data = n->in[0]->data;
    if (op->view(n)) {
      wg_share(out, n->in[0]);
      return;
    }
  }
  if (wg_back(out)) run_kernel(n);
}

// A node's output is always a tensor of its own, and a placeholder if any input is one.
static wg_tensor *output_from(const wg_tensor *value, uint32_t stage) {
  return stage ? wg_placeholder(value->shape, value->dtype, stage) : wg_alias(value);
}

// A composite is one node: its steps are neither recorded nor audited.
static void evaluate_composite(wg_node *n, uint32_t stage) {
  wg_context outer = wg_now;
  wg_now.floor = wg_depth();
  wg_now.audit = NULL;
  n->out = output_from(n->op->decompose(n), stage);
  wg_now = outer;
}

// A rule is judged by its result too, in the sweep.
static void audit(const wg_node *n) {
  if (wg_now.audit && !wg_now.by_rule && !wg_failed()) wg_now.audit(n, n->out, NULL);
}

// A path that no tape saw leaves this trace, so that an optimizer can say why a parameter had no gradient.
static bool comes_from_parameters(const wg_node *n) {
  if (wg_now.by_rule || !wg_is_float(n->out->dtype) || wg_cuts_paths(n->op)) return false;
  for (int i = 0; i < n->count; i++)
    if (n->in[i] && (n->in[i]->from_parameters || (n->in[i]->version && n->in[i]->requires_grad)))
      return true;
  return false;
}

static void record(const wg_node *n) {
  n->out->from_parameters = comes_from_parameters(n);
  wg_record(n);
}

wg_tensor *wg_apply(const wg_op *op, wg_tensor **in, int count, const void *attrs) {
  if (wg_failed()) return &wg_poison;
  _Alignas(double) char own_attrs[WG_MAX_ATTRS_BYTES];
  if (op->attrs_bytes) memcpy(own_attrs, attrs, op->attrs_bytes);
  wg_node n = {.op = op, .count = count, .in = in, .attrs = own_attrs};
  wg_mark mark = wg_mark_temporaries();
  const char *outer = wg_blamed;
  if (!outer) wg_blamed = op->name;

  wg_dtype dtype = wg_conform(&n);
  uint32_t stage = wg_stage_of(in, count);
  bool is_timed = wg_profiler && !stage, is_inlined = wg_now.inlines && !op->infer;
  if (is_timed) wg_begin_span();
  if (wg_failed())
    n.out = &wg_poison;
  else if (op->infer)
    evaluate_primitive(&n, dtype, stage);
  else if (is_inlined)
    n.out = op->decompose(&n);
  else
    evaluate_composite(&n, stage);
  if (is_timed) wg_end_span(op->name);
  if (!wg_failed() && !is_inlined) record(&n);

  wg_blamed = outer;
  audit(&n);
  return wg_drain(mark, wg_failed() ? &wg_poison : n.out);
}

wg_tensor *wg_apply_known(const wg_op *op, wg_tensor **in, int count, const wg_tensor *value) {
  wg_node n = {.op = op, .count = count, .in = in, .out = output_from(value, wg_stage_of(in, count))};
  if (!wg_failed()) record(&n);
  audit(&n);
  return wg_failed() ? &wg_poison : n.out;
}
