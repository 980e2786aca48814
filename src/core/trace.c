#include "core/trace.h"

#include "core/subroutine.h"

#include <string.h>

wg_context wg_now = {.default_dtype = WG_FLOAT32};
wg_trace *wg_compiling;

static wg_trace *stack[WG_MAX_DEPTH];
static int depth;

// ---- Nodes: one block each, laid out as the struct, the attributes, the inputs, the outputs. ----

static size_t aligned(size_t bytes) { return (bytes + 7) / 8 * 8; }

static size_t node_bytes(const wg_node *n) {
  return aligned(sizeof *n) + aligned(n->op->attrs_bytes) + (n->count + n->out_count) * sizeof(wg_tensor *);
}

wg_node *wg_node_copy(const wg_node *n) {
  wg_node *node = wg_allocate(node_bytes(n));
  if (!node) return NULL;
  *node = *n;
  node->refs = 1;
  node->attrs = (char *)node + aligned(sizeof *n);
  node->in = (wg_tensor **)((char *)node->attrs + aligned(n->op->attrs_bytes));
  if (n->op->attrs_bytes) memcpy(node->attrs, n->attrs, n->op->attrs_bytes);
  for (int i = 0; i < n->count; i++) node->in[i] = wg_retain(n->in[i]);
  if (n->outs) node->outs = memcpy(node->in + n->count, n->outs, n->out_count * sizeof(wg_tensor *));
  for (int j = 0; j < wg_output_count(n); j++) wg_retain(wg_output(n, j))->node = node;
  for (int k = 0; k < n->op->subroutines; k++) wg_subroutine_of(n, k)->refs++;
  if (n->origin) n->origin->refs++;
  return node;
}

void wg_node_release(wg_node *node) {
  while (node && --node->refs == 0) {
    wg_node *origin = node->origin;
    for (int j = 0; j < wg_output_count(node); j++) {
      wg_tensor *out = wg_output(node, j);
      if (out->node == node) out->node = NULL;
      wg_release(out);
    }
    for (int i = 0; i < node->count; i++) wg_release(node->in[i]);
    for (int k = 0; k < node->op->subroutines; k++) wg_subroutine_release(wg_subroutine_of(node, k));
    wg_free(node, node_bytes(node));
    node = origin;
  }
}

// ---- Traces ----

wg_trace *wg_trace_new(wg_trace_kind kind) {
  static uint32_t last_serial;
  wg_trace *trace = wg_failed() ? NULL : wg_allocate(sizeof *trace);
  if (!trace) return NULL;
  *trace = (wg_trace){.kind = kind, .enabled = true, .first_key = wg_next_key()};
  if (kind == WG_STAGING) trace->serial = ++last_serial ? last_serial : ++last_serial;
  return trace;
}

void wg_trace_clear(wg_trace *trace) {
  while (trace->count) wg_node_release(trace->nodes[--trace->count]);
}

void wg_trace_free(wg_trace *trace) {
  if (!trace) return;
  wg_trace_clear(trace);
  wg_list_free(&trace->inputs);
  wg_list_free(&trace->values);
  wg_free(trace->nodes, trace->capacity * sizeof(wg_node *));
  wg_free(trace, sizeof *trace);
}

bool wg_trace_append(wg_trace *trace, wg_node *node) {
  if (trace->count && trace->nodes[trace->count - 1] == node) return true; // a tape that runs inside itself
  wg_node **nodes = wg_make_room(trace->nodes, trace->count, &trace->capacity, sizeof(wg_node *));
  if (!nodes) return false;
  trace->nodes = nodes;
  trace->nodes[trace->count++] = node;
  node->refs++;
  return true;
}

void wg_bind(wg_trace *staging, wg_tensor *placeholder, wg_tensor *value) {
  wg_list_push(&staging->inputs, placeholder);
  wg_list_push(&staging->values, value);
}

wg_tensor *wg_stand_in(wg_trace *staging, wg_tensor *value, wg_dims shape) {
  if (wg_failed()) return &wg_poison;
  wg_tensor *placeholder = wg_placeholder(shape, value->dtype, staging->serial);
  placeholder->requires_grad = !wg_failed() && wg_is_tracked(value);
  wg_bind(staging, placeholder, value);
  return placeholder;
}

void wg_stand_for(wg_tensor *placeholder, const wg_tensor *t) {
  placeholder->key = t->key;
  placeholder->version = t->version;
  placeholder->requires_grad = wg_is_tracked(t);
  placeholder->from_parameters = t->from_parameters;
}

// ---- The stack of open traces ----

bool wg_open(wg_trace *trace) {
  if (wg_failed()) return false;
  if (depth == WG_MAX_DEPTH)
    return wg_fail(WG_LIMIT, "tapes and transforms nest more than %d deep", WG_MAX_DEPTH);
  stack[depth++] = trace;
  if (trace->defers) trace->outer_deferring = wg_now.deferring, wg_now.deferring = trace;
  return true;
}

void wg_close(void) {
  if (stack[--depth]->defers) wg_now.deferring = stack[depth]->outer_deferring;
}

int wg_depth(void) { return depth; }
wg_trace *wg_open_at(int at) { return stack[at]; }

static bool is_open(uint32_t stage) {
  for (int at = depth - 1; at >= 0; at--)
    if (stack[at]->serial == stage) return true;
  return false;
}

uint32_t wg_stage_of(wg_tensor *const *in, int count) {
  uint32_t stage = 0;
  for (int i = 0; i < count; i++) {
    if (!in[i] || !in[i]->stage) continue;
    if (!is_open(in[i]->stage))
      wg_fail(WG_TRACE,
              "a tensor of shape %s was made inside a vmap or jit that has ended, or in a loop or a branch. "
              "Return it from the "
              "function instead of keeping it",
              wg_show(in[i]->shape));
    if (in[i]->stage > stage) stage = in[i]->stage;
  }
  const wg_trace *deferring = wg_now.deferring;
  for (int i = 0; deferring && i < count && stage < deferring->serial; i++)
    if (stage || (in[i] && in[i]->key < deferring->first_key)) stage = deferring->serial;
  return stage;
}

bool wg_expect_values(const wg_tensor *t) {
  return WG_EXPECT(!t->stage, WG_TRACE,
                   "this tensor of shape %s is being traced by vmap or jit, or in a loop or a branch, so it "
                   "has no values to read. "
                   "Choose with where(), or return it and read the result",
                   wg_show(t->shape));
}

static bool hides_what_is_below(const wg_trace *trace, uint32_t stage) {
  return trace->kind == WG_CAPTURE || (stage && trace->serial == stage);
}

static bool has_tracked_input(const wg_node *n) {
  if (wg_cuts_paths(n->op)) return false;
  for (int i = 0; i < n->count; i++)
    if (n->in[i] && wg_is_tracked(n->in[i])) return true;
  return false;
}

static wg_node *marked_copy(const wg_node *n, bool tracked) {
  wg_node marked = *n;
  marked.tracked = tracked;
  marked.origin = wg_now.origin;
  marked.source = wg_now.source;
  marked.by_rule = wg_now.by_rule;
  marked.default_dtype = wg_now.default_dtype;
  return wg_node_copy(&marked);
}

void wg_record(const wg_node *n) {
  if (depth <= wg_now.floor) return;
  bool tracked = has_tracked_input(n);
  wg_node *node = NULL;
  for (int at = depth - 1; at >= wg_now.floor; at--) {
    wg_trace *trace = stack[at];
    bool last = hides_what_is_below(trace, n->out->stage);
    if (last || (trace->kind == WG_TAPE && trace->enabled && tracked)) {
      if (!node) node = marked_copy(n, tracked);
      if (!node || !wg_trace_append(trace, node)) break;
    }
    if (last) break;
  }
  // What a checkpoint computes may be written to state, so the compiler is shown it all.
  if (node && wg_compiling && !wg_now.floor && n->out->stage == wg_compiling->serial)
    wg_trace_append(wg_compiling, node);
  wg_node_release(node);
}

bool wg_is_taping(void) {
  for (int at = wg_now.floor; at < depth; at++)
    if (stack[at]->kind == WG_TAPE) return true;
  return false;
}

void wg_reveal_captures(void) {
  for (int at = depth - 1; at >= wg_now.floor; at--) {
    wg_trace *capture = stack[at];
    if (capture->kind != WG_CAPTURE) continue;
    for (int below = at - 1; below >= wg_now.floor; below--) {
      wg_trace *trace = stack[below];
      for (int i = 0; i < capture->count; i++)
        if (trace->kind == WG_CAPTURE ||
            (trace->kind == WG_TAPE && trace->enabled && capture->nodes[i]->tracked))
          wg_trace_append(trace, capture->nodes[i]);
      if (trace->kind == WG_CAPTURE) break;
    }
    wg_trace_clear(capture);
  }
}

void wg_record_on(wg_trace *tape, const wg_node *n) {
  wg_node *node = tape->enabled ? marked_copy(n, true) : NULL;
  if (node && wg_trace_append(tape, node))
    for (int at = depth - 1; at >= wg_now.floor && !hides_what_is_below(stack[at], n->out->stage); at--)
      if (stack[at]->kind == WG_TAPE && stack[at]->enabled) wg_trace_append(stack[at], node);
  wg_node_release(node);
}
