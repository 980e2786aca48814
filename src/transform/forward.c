#include "transform/forward.h"

#include "core/state.h"
#include "ops/ops.h"
#include "transform/expansion.h"
#include "transform/strong_zeros.h"

static wg_entry *entry_of(const wg_table *table, const wg_tensor *t) {
  return wg_table_find(table, wg_flow_id(table, t));
}

static bool has_reader(const wg_table *table, const wg_tensor *t) {
  const wg_entry *entry = entry_of(table, t);
  return entry && entry->mark;
}

static void add_reader(wg_table *table, const wg_tensor *t) {
  wg_table_add(table, wg_flow_id(table, t))->mark++;
}

// ---- One node's rule. `flows` has an entry for each input, and `results` for each output. ----

static void push_through_decomposition(const wg_node *n, wg_flow *flows, wg_flow *results) {
  int outputs = wg_output_count(n);
  wg_expansion e = wg_begin_expansion(n, flows);
  wg_flow *inner = wg_scratch(outputs, sizeof(wg_flow));
  for (int i = 0; i < n->count; i++) {
    if (!wg_enters_rule(n, flows[i])) flows[i] = (wg_flow){WG_UNREACHED};
    flows[i].value = wg_bring_in(&e, flows[i].value);
  }
  wg_tensor **asked = wg_scratch(outputs, sizeof(wg_tensor *));
  int count = 0;
  for (int j = 0; j < outputs && !wg_failed(); j++)
    if (wg_enters_rule(n, results[j])) asked[count++] = e.out[j];
  wg_forward(e.tape, &(wg_tangents){e.in, flows, n->count, asked, count}, inner);
  for (int j = 0; j < outputs && !wg_failed(); j++)
    if (wg_enters_rule(n, results[j])) results[j] = *inner++;
  wg_finish_expansion(&e, results, outputs);
}

static void apply_rule(const wg_node *n, wg_flow *flows, wg_flow *results) {
  wg_tensor **tangents = wg_scratch(n->count, sizeof(wg_tensor *));
  if (!tangents) return;
  for (int i = 0; i < n->count; i++) tangents[i] = flows[i].value;
  wg_following following;
  bool follows = wg_now.strong_zeros && (n->op->jvp || n->op->jvp_all);
  if (follows) wg_follow_zeros(&following, tangents, n->count);
  if (n->op->jvp) {
    results[0].value = wg_expand(n->op->jvp(n, tangents), n->out->shape);
  } else if (n->op->jvp_all) {
    wg_list given = {0};
    n->op->jvp_all(n, tangents, &given);
    for (int j = 0; j < given.count; j++)
      if (results[j].status == WG_FLOWING) results[j].value = wg_borrow(given.at[j]);
    wg_list_free(&given);
  } else if (n->op->forward) {
    n->op->forward(n, flows, results);
  } else {
    push_through_decomposition(n, flows, results);
  }
  if (follows) wg_stop_following(&following);
  for (int j = 0; j < wg_output_count(n); j++) wg_audit_rule(n, results[j].value, tangents, n->count);
}

static void push_forward(const wg_table *table, const wg_node *n, wg_flow *results) {
  wg_flow *flows = wg_scratch(n->count, sizeof(wg_flow)), to[2] = {0}; // by whether an output holds floats
  for (int i = 0; i < n->count && !wg_failed(); i++) {
    if (!n->in[i]) continue;
    wg_flow arriving = entry_of(table, n->in[i])->flow;
    flows[i] = wg_cross(n, i, true, arriving, WG_FORWARD);
    to[true] = wg_stronger(to[true], flows[i]);
    to[false] = wg_stronger(to[false], wg_cross(n, i, false, arriving, WG_FORWARD));
    if (flows[i].status == WG_FLOWING) flows[i].value = arriving.value;
  }
  bool has_work = false;
  for (int j = 0; j < wg_output_count(n); j++) {
    const wg_tensor *y = wg_output(n, j);
    results[j] = has_reader(table, y) ? to[!wg_is_whole(y->dtype)] : (wg_flow){WG_UNREACHED};
    has_work |= wg_enters_rule(n, results[j]);
  }
  if (has_work && !wg_failed()) apply_rule(n, flows, results);
}

// ---- The loop ----

static bool is_read(const wg_table *table, const wg_node *n) {
  for (int j = 0; j < wg_output_count(n); j++)
    if (has_reader(table, wg_output(n, j))) return true;
  return false;
}

// Gives the nodes that the outputs depend on, last first. Each tensor's mark counts its readers.
static wg_trace *plan(wg_table *table, const wg_trace *tape, const wg_tangents *given) {
  wg_trace *needed = wg_trace_new(WG_TAPE);
  for (int at = 0; at < tape->count; at++)
    if (tape->nodes[at]->op == &wg_op_assign) wg_table_add(table, tape->nodes[at]->out->key);
  for (int i = 0; i < given->output_count; i++) add_reader(table, given->outputs[i]);
  for (int at = wg_failed() ? -1 : tape->count - 1; at >= 0 && !wg_failed(); at--) {
    wg_node *n = tape->nodes[at];
    if (!is_read(table, n)) continue;
    wg_trace_append(needed, n);
    for (int i = 0; i < n->count; i++)
      if (n->in[i]) add_reader(table, n->in[i]);
  }
  return needed;
}

static void visit(wg_table *table, wg_node *n) {
  wg_mark mark = wg_mark_temporaries();
  wg_context outer = wg_enter_rule(n);
  wg_flow one, *results = n->outs ? wg_scratch(n->out_count, sizeof(wg_flow)) : &one;
  if (results) push_forward(table, n, results);
  wg_now = outer;
  // This replaces, because a node that the caller recorded speaks for its output in place of an earlier one.
  for (int j = 0; results && j < wg_output_count(n) && !wg_failed(); j++) {
    wg_entry *out = entry_of(table, wg_output(n, j));
    if (!out) continue;
    wg_entry_set(out, results[j].value);
    out->flow = results[j];
  }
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
    if (given->flows[i].status) wg_merge(wg_table_add(&table, given->sources[i]->key), given->flows[i]);
  for (int at = needed ? needed->count - 1 : -1; at >= 0 && !wg_failed(); at--)
    visit(&table, needed->nodes[at]);
  for (int i = 0; i < given->output_count && !wg_failed(); i++) {
    results[i] = entry_of(&table, given->outputs[i])->flow;
    wg_borrow(results[i].value);
  }
  wg_trace_free(needed);
  wg_table_free(&table);
}
