// Exports: traces, their nodes, and the passes over them.
#include "core/state.h"
#include "core/subroutine.h"
#include "ops/ops.h"
#include "transform/anomaly.h"
#include "transform/forward.h"
#include "transform/replay.h"
#include "transform/reverse.h"
#include "wasm/boundary.h"

// ---- Traces ----

wg_trace *WG_EXPORT(trace_new)(wg_trace_kind kind) { return wg_trace_new(kind); }
void WG_EXPORT(trace_free)(wg_trace *trace) { wg_trace_free(trace); }
void WG_EXPORT(trace_clear)(wg_trace *trace) { wg_trace_clear(trace); }
void WG_EXPORT(trace_enable)(wg_trace *trace, bool enabled) { trace->enabled = enabled; }
void WG_EXPORT(trace_for_a_step)(wg_trace *trace) { trace->is_for_a_step = true; }
bool WG_EXPORT(trace_open)(wg_trace *trace) { return wg_open(trace); }
void WG_EXPORT(trace_close)(void) { wg_close(); }
int WG_EXPORT(trace_length)(const wg_trace *trace) { return trace->count; }
const wg_node *WG_EXPORT(trace_node)(const wg_trace *trace, int at) { return trace->nodes[at]; }

bool WG_EXPORT(trace_holds)(const wg_trace *trace, const wg_tensor *t) {
  for (int at = trace->count - 1; at >= 0; at--) {
    const wg_node *n = trace->nodes[at];
    for (int j = 0; j < wg_output_count(n); j++)
      if (wg_output(n, j)->key == t->key) return true;
    for (int i = 0; i < n->count; i++)
      if (n->in[i] && n->in[i]->key == t->key && wg_is_tracked(t)) return true;
  }
  return false;
}

const char *WG_EXPORT(node_name)(const wg_node *n) { return wg_name_of(n); }

// The body of the node's subroutine k, or NULL if there is none. Posts its inputs, NULL, and its results.
const wg_trace *WG_EXPORT(node_body)(const wg_node *n, int k) {
  const wg_subroutine *s = k < n->op->subroutines ? wg_subroutine_of(n, k) : NULL;
  if (!s || !s->body) return NULL;
  wg_post_tensors(s->body->inputs.at, s->body->inputs.count);
  wg_post(0, (wg_flow){0});
  wg_post_tensors(s->results.at, s->results.count);
  return wg_finish(wg_mark_temporaries()) ? s->body : NULL;
}

bool WG_EXPORT(node_saved)(const wg_node *n) {
  wg_mark mark = wg_mark_temporaries();
  wg_list saved = {0};
  wg_list_saved(n, &saved);
  wg_post_tensors(saved.at, saved.count);
  wg_list_free(&saved);
  return wg_finish(mark);
}

wg_tensor *WG_EXPORT(watch)(wg_tensor *t) {
  wg_mark mark = wg_mark_temporaries();
  return wg_hand_over(mark, wg_watch(wg_read(t)));
}

// Gives whether it was on.
bool WG_EXPORT(audit)(bool on) {
  bool was_on = wg_now.audit;
  wg_now.audit = on ? wg_audit : NULL;
  return was_on;
}

// Gives whether it was on.
bool WG_EXPORT(prefer_float64)(bool on) {
  bool was_on = wg_now.widens;
  wg_now.widens = on;
  return was_on;
}

// Gives whether they were on.
bool WG_EXPORT(strong_zeros)(bool on) {
  bool were_on = wg_now.strong_zeros;
  wg_now.strong_zeros = on;
  return were_on;
}

bool WG_EXPORT(prefers_float64)(void) { return wg_now.widens; }
wg_dtype WG_EXPORT(default_dtype)(void) { return wg_now.default_dtype; }
void WG_EXPORT(set_default_dtype)(wg_dtype dtype) { wg_now.default_dtype = dtype; }

// A float tensor always gets a value, which is zeros where nothing arrived. Whole numbers get none.
static void post_derivative(const wg_tensor *t, wg_flow flow) {
  if (wg_is_whole(t->dtype))
    flow.value = NULL;
  else if (!flow.value)
    flow.value = wg_constant(t->shape, 0, t->dtype);
  wg_post(t->key, flow);
}

// ---- Reverse mode ----

// The slots hold the outputs, their cotangents, and then the sources.
wg_reverse *WG_EXPORT(reverse_new)(const wg_trace *tape, int outputs, int sources) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **slots = wg_take_operands(2 * outputs + (sources > 0 ? sources : 0));
  wg_reverse *sweep = slots ? wg_reverse_new(tape, slots + 2 * (size_t)outputs, sources) : NULL;
  for (int i = 0; sweep && i < outputs; i++)
    wg_reverse_seed(sweep, slots[i], (wg_flow){WG_FLOWING, slots[outputs + i]});
  if (wg_finish(mark)) return sweep;
  wg_reverse_free(sweep);
  return NULL;
}

void WG_EXPORT(reverse_free)(wg_reverse *sweep) { wg_reverse_free(sweep); }
const wg_node *WG_EXPORT(reverse_next)(wg_reverse *sweep) { return wg_reverse_next(sweep); }

bool WG_EXPORT(reverse_met_precomputed)(const wg_reverse *sweep) { return sweep->met_precomputed; }

// Posts the flow at each of the next node's outputs, and then what it gives each input.
bool WG_EXPORT(reverse_step)(wg_reverse *sweep) {
  wg_mark mark = wg_mark_temporaries();
  const wg_node *n = wg_reverse_next(sweep);
  if (n) {
    int count = n->count;
    int outputs = wg_output_count(n);
    wg_flow *arriving = wg_scratch(outputs, sizeof(wg_flow));
    for (int j = 0; arriving && j < outputs; j++) {
      arriving[j] = wg_reverse_flow(sweep, wg_output(n, j));
      wg_borrow(arriving[j].value);
    }
    wg_reverse_step(sweep);
    for (int j = 0; arriving && j < outputs; j++) wg_post(0, arriving[j]);
    for (int i = 0; i < count; i++) wg_post(0, sweep->shares[i]);
  }
  return wg_finish(mark);
}

// Runs to the end, and posts the flow at each source, by key.
bool WG_EXPORT(reverse_run)(wg_reverse *sweep) {
  wg_mark mark = wg_mark_temporaries();
  wg_reverse_run(sweep);
  for (int i = 0; i < sweep->sources.count; i++)
    post_derivative(sweep->sources.at[i], wg_reverse_flow(sweep, sweep->sources.at[i]));
  return wg_finish(mark);
}

// ---- Forward mode ----

// The slots hold the sources, their tangents, and then the outputs. Posts the flow at each output.
bool WG_EXPORT(forward)(const wg_trace *tape, int sources, int outputs) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **slots = wg_take_operands(2 * sources + outputs);
  wg_flow *results = wg_scratch(outputs, sizeof(wg_flow)), *flows = wg_scratch(sources, sizeof(wg_flow));
  for (int i = 0; i < sources && !wg_failed(); i++)
    if (slots[sources + i]) flows[i] = (wg_flow){WG_FLOWING, slots[sources + i]};
  if (!wg_failed())
    wg_forward(tape, &(wg_tangents){slots, flows, sources, slots + 2 * (size_t)sources, outputs}, results);
  for (int i = 0; i < outputs && !wg_failed(); i++) post_derivative(slots[2 * sources + i], results[i]);
  return wg_finish(mark);
}

// ---- vmap ----

// A placeholder for one example of `batch`. The first also settles how many examples draw random numbers.
wg_tensor *WG_EXPORT(example_of)(wg_trace *staging, wg_tensor *batch) {
  wg_mark mark = wg_mark_temporaries();
  batch = wg_read(batch);
  if (!staging->example) {
    wg_tensor *position = wg_stand_in(staging, wg_arange(batch->shape.at[0]), WG_NO_DIMS);
    if (!wg_failed()) staging->example = position; // the trace's inputs hold it
  }
  return wg_hand_over(mark, wg_stand_in(staging, batch, wg_dims_erase(batch->shape, 0)));
}

// Posts the value of each tensor in the slots: a batch, if it depends on one.
bool WG_EXPORT(replay)(const wg_trace *staging, int outputs) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **slots = wg_take_operands(outputs);
  wg_replay(staging, staging->values.at, slots, outputs);
  wg_post_tensors(slots, outputs);
  return wg_finish(mark);
}
