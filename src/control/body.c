// Making bodies, calling them, and differentiating a call.
#include "control/control.h"
#include "transform/forward.h"
#include "transform/replay.h"
#include "transform/reverse.h"
#include "transform/subroutine.h"

wg_trace *wg_open_body(bool defers) {
  wg_trace *staging = wg_trace_new(WG_STAGING);
  if (staging) staging->defers = defers;
  if (wg_open(staging)) return staging;
  wg_trace_free(staging);
  return NULL;
}

void wg_close_body(const wg_trace *staging) {
  if (staging) wg_close();
}

wg_tensor *wg_carry_of(wg_trace *staging, wg_tensor *value) {
  return wg_stand_in(staging, value, value->shape);
}

wg_tensor *wg_row_of(wg_trace *staging, wg_tensor *rows) {
  return wg_failed() ? &wg_poison : wg_stand_in(staging, rows, wg_dims_erase(rows->shape, 0));
}

wg_subroutine *wg_subroutine_from(const wg_trace *staging, wg_tensor **results, int count, wg_list *inputs) {
  wg_subroutine *s = wg_subroutine_new(NULL, 0);
  if (s)
    wg_give_body(s, (wg_arguments){staging->values.at, staging->inputs.at, staging->inputs.count}, staging,
                 &(wg_list){results, count}, inputs);
  return s;
}

void wg_apply_unaudited(const wg_op *op, wg_tensor **in, int count, void *attrs, wg_list *results) {
  wg_context outer = wg_now;
  wg_now.audit = NULL;
  wg_apply_all(op, in, count, attrs, results);
  wg_now = outer;
  for (int k = 0; k < op->subroutines; k++) wg_subroutine_release(((wg_subroutine **)attrs)[k]);
}

wg_tensor **wg_call_body(const wg_subroutine *s, wg_tensor *const *in) {
  wg_tensor **out = wg_failed() ? NULL : wg_tensors(s->results.count);
  if (!out) return NULL;
  for (int j = 0; j < s->results.count; j++) out[j] = s->results.at[j];
  wg_replay(s->body, in, out, s->results.count);
  return wg_failed() ? NULL : out;
}

// ---- Some examples of a batch ----

wg_tensor *wg_pick_examples(wg_tensor *mask, wg_tensor *a, wg_tensor *b, const wg_tensor *like) {
  return wg_where(wg_align_examples(mask, like->shape.count), a, b);
}

wg_tensor *wg_any_example(wg_tensor *mask) { return wg_gt(wg_total(mask), 0); }

// Each of the others becomes a detached copy of an example that is picked. Its derivatives are then as finite
// as that one's, so that a cotangent of zero adds zero to the gradient of what the examples share.
wg_tensor **wg_call_where(wg_tensor *mask, const wg_subroutine *s, wg_tensor *const *in) {
  const wg_list *examples = &s->body->inputs;
  wg_tensor **safe = wg_tensors(examples->count);
  wg_tensor *last = wg_max(wg_mul(wg_detach(mask), wg_arange(mask->size)), 1);
  for (int i = 0; i < examples->count && !wg_failed(); i++)
    safe[i] = in[i]->shape.count > examples->at[i]->shape.count
                  ? wg_pick_examples(mask, in[i], wg_index_select(wg_detach(in[i]), 0, last), examples->at[i])
                  : in[i];
  return wg_call_body(s, safe);
}

// ---- Derivatives ----

wg_taped wg_call_on_tape(const wg_subroutine *s, wg_tensor *const *in, const bool *watched) {
  wg_taped call = {.watched = watched, .inputs = s->body->inputs.count, .outputs = s->results.count};
  call.in = wg_tensors(call.inputs);
  for (int i = 0; i < call.inputs && !wg_failed(); i++) call.in[i] = watched[i] ? wg_watch(in[i]) : in[i];
  call.tape = wg_trace_new(WG_TAPE);
  if (wg_open(call.tape)) {
    call.out = wg_call_body(s, call.in);
    wg_close();
  }
  return call;
}

static void sweep_back(const wg_taped *call, const wg_flow *given, wg_flow *found) {
  wg_tensor **sources = wg_tensors(call->inputs);
  int count = 0;
  for (int i = 0; sources && i < call->inputs; i++)
    if (call->watched[i]) sources[count++] = call->in[i];
  wg_reverse *sweep = wg_reverse_new(call->tape, sources, count);
  if (!sweep) return;
  for (int j = 0; j < call->outputs; j++) wg_reverse_seed(sweep, call->out[j], given[j]);
  wg_reverse_run(sweep);
  for (int i = 0; i < call->inputs; i++) {
    if (call->watched[i]) found[i] = wg_reverse_flow(sweep, call->in[i]);
    wg_borrow(found[i].value);
  }
  wg_reverse_free(sweep);
}

wg_flow *wg_sweep(const wg_taped *call, wg_mode mode, const wg_flow *given) {
  wg_flow *found = wg_flows(mode == WG_REVERSE ? call->inputs : call->outputs);
  if (found && mode == WG_REVERSE)
    sweep_back(call, given, found);
  else
    wg_forward(call->tape, &(wg_tangents){call->in, given, call->inputs, call->out, call->outputs}, found);
  wg_trace_free(call->tape);
  return wg_failed() ? NULL : found;
}

bool *wg_reached(const wg_flow *flows, int count) {
  bool *reached = wg_scratch(count, sizeof(bool));
  for (int i = 0; reached && i < count; i++) reached[i] = flows[i].status != WG_UNREACHED;
  return reached;
}
