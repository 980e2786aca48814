#include "transform/subroutine.h"

#include "core/table.h"
#include "ops/classes.h"
#include "transform/replay.h"

// ---- From a capture to a body ----

enum { LIVE = 1 }; // a mark: some path from the tensor to a result has no detach

typedef struct {
  wg_table needed; // by address: what the results need. An entry's value is the tensor's twin in the body
  wg_trace *body;
  wg_list *inputs; // what the body's inputs are at this call
  const wg_trace *captured;
} builder;

static wg_entry *entry_for(builder *b, const wg_tensor *t) { return wg_table_add(&b->needed, (uintptr_t)t); }

static wg_tensor *new_twin(builder *b, const wg_tensor *t) {
  wg_tensor *twin = wg_placeholder(t->shape, t->dtype, WG_IN_A_BODY);
  wg_entry_set(entry_for(b, t), twin);
  return twin;
}

static wg_tensor *new_input(builder *b, const wg_tensor *seen_as, wg_tensor *input) {
  wg_tensor *twin = new_twin(b, seen_as);
  wg_list_push(&b->body->inputs, twin);
  wg_list_push(b->inputs, input);
  return twin;
}

static wg_tensor *twin_of(builder *b, wg_tensor *t) {
  if (!t) return NULL;
  const wg_entry *entry = entry_for(b, t);
  if (entry->flow.value) return entry->flow.value;
  if ((t->key >= b->captured->first_key || t->is_literal) && !t->stage && !wg_is_tracked(t)) {
    t->is_literal = true;
    return t;
  }
  return new_input(b, t, entry->mark & LIVE || b->captured->kind != WG_CAPTURE ? t : wg_detach(t));
}

static void copy_without_values(builder *b, const wg_node *n) {
  wg_mark mark = wg_mark_temporaries();
  wg_node twin = *n;
  twin.origin = NULL;
  twin.in = wg_scratch(n->count + wg_output_count(n), sizeof(wg_tensor *));
  if (!twin.in) return;
  wg_tensor **outs = twin.in + n->count;
  for (int i = 0; i < n->count && !wg_failed(); i++) twin.in[i] = twin_of(b, n->in[i]);
  for (int j = 0; j < wg_output_count(n); j++) outs[j] = new_twin(b, wg_output(n, j));
  twin.out = outs[0];
  if (n->outs) twin.outs = outs;
  wg_node *node = wg_failed() ? NULL : wg_node_copy(&twin);
  if (node) wg_trace_append(b->body, node);
  wg_node_release(node);
  wg_drain(mark, NULL);
}

// A check on placeholders has yet to run, unless the compiler has been shown it.
static bool is_pending_check(const wg_node *n) {
  return n->op->class == WG_EFFECT && n->out->stage > (wg_compiling ? wg_compiling->serial : 0);
}

// The marks of the node's needed outputs together, or -1 if the body does not compute it. A value of state is
// an input, even where jit has made a node of the write.
static int marks_of(const builder *b, const wg_node *n) {
  int marks = is_pending_check(n) ? 0 : -1;
  for (int j = 0; j < wg_output_count(n) && !n->out->version; j++) {
    const wg_entry *out = wg_table_find(&b->needed, (uintptr_t)wg_output(n, j));
    if (out && out->mark > marks) marks = out->mark;
  }
  return marks;
}

static void mark_needed(builder *b, const wg_trace *captured, const wg_list *results) {
  for (int j = 0; j < results->count; j++) entry_for(b, results->at[j])->mark = LIVE;
  for (int at = captured->count - 1; at >= 0; at--) {
    const wg_node *n = captured->nodes[at];
    int marks = marks_of(b, n);
    for (int i = 0; i < n->count && marks >= 0; i++)
      if (n->in[i]) entry_for(b, n->in[i])->mark |= n->op->class == WG_UNTRACKED ? 0 : marks;
  }
}

void wg_give_body(wg_subroutine *s, wg_arguments arguments, const wg_trace *captured, const wg_list *results,
                  wg_list *inputs) {
  builder b = {.body = s->body = wg_trace_new(WG_CAPTURE), .inputs = inputs, .captured = captured};
  mark_needed(&b, captured, results);
  for (int i = 0; i < arguments.count && !wg_failed(); i++)
    new_input(&b, arguments.aliases[i], arguments.values[i]);
  for (int at = 0; at < captured->count && !wg_failed(); at++)
    if (marks_of(&b, captured->nodes[at]) >= 0) copy_without_values(&b, captured->nodes[at]);
  for (int j = 0; j < results->count && !wg_failed(); j++)
    wg_list_push(&s->results, twin_of(&b, results->at[j]));
  wg_table_free(&b.needed);
}

void wg_record_call(const wg_op *op, wg_subroutine *s, wg_arguments arguments, const wg_trace *captured,
                    wg_list *results) {
  if (!s) return;
  wg_list inputs = {0};
  wg_give_body(s, arguments, captured, results, &inputs);
  if (results->count) wg_apply_known(op, inputs.at, inputs.count, &s, results);
  wg_list_free(&inputs);
  wg_subroutine_release(s);
}

// ---- Calling it again ----

void wg_run_body(const wg_node *n, wg_list *results) {
  const wg_subroutine *s = wg_subroutine_of(n, 0);
  wg_tensor **outputs = wg_scratch(s->results.count, sizeof(wg_tensor *));
  if (!outputs) return;
  for (int j = 0; j < s->results.count; j++) outputs[j] = s->results.at[j];
  wg_replay(s->body, n->in, outputs, s->results.count);
  for (int j = 0; j < s->results.count && !wg_failed(); j++) wg_list_push(results, outputs[j]);
}

wg_trace *wg_capture_body(const wg_node *n, wg_tensor **in, wg_list *results) {
  wg_trace *capture = wg_trace_new(WG_CAPTURE);
  if (wg_open(capture)) {
    wg_decompose(n, in, results);
    wg_close();
  }
  return capture;
}

// ---- checkpoint ----

// The batched body is a subroutine again, so a checkpoint stays one.
static void checkpoint_batch(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results) {
  (void)size;
  wg_trace *capture = wg_capture_body(n, in, results);
  wg_checkpoint(capture, results);
  wg_trace_free(capture);
}

static const wg_op wg_op_checkpoint = {.name = "checkpoint",
                                       .class = WG_COMPOSITE,
                                       WG_CALLS_A_SUBROUTINE,
                                       .decompose_all = wg_run_body,
                                       .batch_all = checkpoint_batch,
                                       .rule = "run the steps again, and differentiate them"};

void wg_checkpoint(const wg_trace *captured, wg_list *results) {
  wg_record_call(&wg_op_checkpoint, wg_subroutine_new(NULL, 0), (wg_arguments){0}, captured, results);
}
