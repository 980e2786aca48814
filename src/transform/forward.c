#include "transform/forward.h"

#include "core/state.h"
#include "ops/ops.h"
#include "transform/expansion.h"

static wg_flow push_through_decomposition(const wg_node *n, const wg_flow *flows, wg_tensor **tangents) {
  wg_expansion e = wg_begin_expansion(n, flows);
  wg_flow result = {WG_UNREACHED};
  for (int i = 0; i < n->count; i++) tangents[i] = wg_bring_in(&e, tangents[i]);
  wg_forward(e.tape, &(wg_tangents){e.in, tangents, n->count, &e.out, 1}, &result);
  wg_finish_expansion(&e, &result, 1);
  return result;
}

static wg_entry *entry_of(const wg_table *table, const wg_tensor *t) {
  return wg_table_find(table, wg_flow_id(table, t));
}

static void add_reader(wg_table *table, const wg_tensor *t) {
  wg_table_add(table, wg_flow_id(table, t))->mark++;
}

static wg_flow push_forward(const wg_table *table, const wg_node *n) {
  wg_flow *flows = wg_scratch(n->count, sizeof(wg_flow)), result = {WG_UNREACHED};
  wg_tensor **tangents = wg_scratch(n->count, sizeof(wg_tensor *)), *some_tangent = NULL;
  for (int i = 0; i < n->count && !wg_failed(); i++) {
    if (!n->in[i]) continue;
    wg_flow arriving = entry_of(table, n->in[i])->flow;
    flows[i] = wg_cross(n, i, arriving, n->op->jvp);
    if (flows[i].status == WG_FLOWING) some_tangent = tangents[i] = arriving.value;
    if (flows[i].status > result.status) result = flows[i];
  }
  if (result.status != WG_FLOWING || wg_failed()) return result;
  if (n->op->jvp)
    result.value = wg_expand(n->op->jvp(n, tangents), n->out->shape);
  else
    result = push_through_decomposition(n, flows, tangents);
  if (wg_now.audit && result.value && !wg_failed()) wg_now.audit(n, result.value, some_tangent);
  return result;
}

// Gives the nodes that the outputs depend on, last first. Each tensor's mark counts its readers.
static wg_trace *plan(wg_table *table, const wg_trace *tape, const wg_tangents *given) {
  wg_trace *needed = wg_trace_new(WG_TAPE);
  for (int at = 0; at < tape->count; at++)
    if (tape->nodes[at]->op == &wg_op_assign) wg_table_add(table, tape->nodes[at]->out->key);
  for (int i = 0; i < given->output_count; i++) add_reader(table, given->outputs[i]);
  for (int at = wg_failed() ? -1 : tape->count - 1; at >= 0 && !wg_failed(); at--) {
    wg_node *n = tape->nodes[at];
    const wg_entry *out = entry_of(table, n->out);
    if (!out || !out->mark) continue;
    wg_trace_append(needed, n);
    for (int i = 0; i < n->count; i++)
      if (n->in[i]) add_reader(table, n->in[i]);
  }
  return needed;
}

static void visit(wg_table *table, wg_node *n) {
  wg_mark mark = wg_mark_temporaries();
  wg_context outer = wg_enter_rule(n);
  wg_flow flow = push_forward(table, n);
  wg_now = outer;
  // This replaces, because a node that the caller recorded speaks for its output in place of an earlier one.
  wg_entry *out = entry_of(table, n->out);
  wg_entry_set(out, flow.value);
  out->flow = flow;
  for (int i = 0; i < n->count; i++) {
    wg_entry *entry = n->in[i] ? entry_of(table, n->in[i]) : NULL;
    if (entry && --entry->mark == 0) wg_entry_set(entry, NULL);
  }
  wg_drain(mark, NULL);
}

void wg_forward(const wg_trace *tape, const wg_tangents *given, wg_flow *results) {
  if (wg_failed()) return;
  wg_table table = {0};
  wg_trace *needed = plan(&table, tape, given);
  for (int i = 0; i < given->source_count; i++)
    if (given->tangents[i])
      wg_merge(wg_table_add(&table, given->sources[i]->key), (wg_flow){WG_FLOWING, given->tangents[i]});
  for (int at = needed ? needed->count - 1 : -1; at >= 0 && !wg_failed(); at--)
    visit(&table, needed->nodes[at]);
  for (int i = 0; i < given->output_count && !wg_failed(); i++) {
    results[i] = entry_of(&table, given->outputs[i])->flow;
    wg_borrow(results[i].value);
  }
  wg_trace_free(needed);
  wg_table_free(&table);
}
