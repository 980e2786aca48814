#include "transform/reverse.h"

#include "ops/ops.h"
#include "transform/expansion.h"

enum { IS_SOURCE = 1, PASSED_ON = 2 }; // an entry's marks

static wg_entry *entry_of(const wg_reverse *sweep, const wg_tensor *t) {
  return t ? wg_table_find(&sweep->flows, wg_flow_id(&sweep->flows, t)) : NULL;
}

static void add_source(wg_reverse *sweep, wg_tensor *t) {
  wg_entry *entry = wg_table_add(&sweep->flows, t->key);
  if (!entry->mark) wg_list_push(&sweep->sources, t);
  entry->mark = IS_SOURCE;
}

static bool is_precomputed(const wg_trace *tape, const wg_tensor *t) {
  return t && t->from_parameters && !t->version && (t->key < tape->first_key || !wg_is_tracked(t));
}

wg_reverse *wg_reverse_new(const wg_trace *tape, wg_tensor *const *sources, int count) {
  wg_reverse *sweep = wg_failed() ? NULL : wg_allocate(sizeof *sweep);
  if (!sweep) return NULL;
  *sweep = (wg_reverse){wg_trace_new(WG_TAPE), wg_trace_new(WG_TAPE)};
  bool everything = count == WG_EVERY_TENSOR;
  wg_table_reserve(&sweep->flows, tape->count + count + 1);
  for (int i = 0; i < count; i++) add_source(sweep, sources[i]);

  for (int at = 0; at < tape->count && !wg_failed(); at++) {
    wg_node *n = tape->nodes[at];
    bool reached = everything;
    for (int i = 0; i < n->count; i++) {
      if (everything && n->in[i] && wg_is_tracked(n->in[i])) add_source(sweep, n->in[i]);
      reached = reached || entry_of(sweep, n->in[i]);
      sweep->met_precomputed |= is_precomputed(tape, n->in[i]);
    }
    if (!reached) continue;
    if (everything)
      add_source(sweep, n->out);
    else
      wg_table_add(&sweep->flows, n->out->key);
    wg_trace_append(sweep->pending, n);
    if (n->count > sweep->widest) sweep->widest = n->count;
  }
  sweep->shares = wg_allocate((sweep->widest + 1) * sizeof(wg_flow));
  if (!wg_failed()) return sweep;
  wg_reverse_free(sweep);
  return NULL;
}

void wg_reverse_free(wg_reverse *sweep) {
  if (!sweep) return;
  wg_trace_free(sweep->pending);
  wg_trace_free(sweep->spent);
  wg_list_free(&sweep->sources);
  wg_table_free(&sweep->flows);
  wg_free(sweep->shares, (sweep->widest + 1) * sizeof(wg_flow));
  wg_free(sweep, sizeof *sweep);
}

void wg_reverse_seed(wg_reverse *sweep, const wg_tensor *output, wg_tensor *cotangent) {
  wg_entry *entry = entry_of(sweep, output);
  if (entry) wg_merge(entry, (wg_flow){WG_FLOWING, cotangent});
}

wg_flow wg_reverse_flow(const wg_reverse *sweep, const wg_tensor *t) {
  const wg_entry *entry = wg_table_find(&sweep->flows, t->key);
  return entry ? entry->flow : (wg_flow){WG_UNREACHED};
}

// ---- One node's rule ----

static void pull_through_decomposition(const wg_node *n, wg_tensor *g, wg_flow *shares) {
  wg_expansion e = wg_begin_expansion(n, shares);
  wg_list watched = {0};
  for (int i = 0; i < n->count && !wg_failed(); i++)
    if (shares[i].status == WG_FLOWING) wg_list_push(&watched, e.in[i]);
  wg_reverse *inner = wg_reverse_new(e.tape, watched.at, watched.count);
  if (inner) {
    wg_trace_clear(e.tape); // so that each value goes as soon as the sweep has passed it
    wg_reverse_seed(inner, e.out, wg_bring_in(&e, g));
    wg_reverse_run(inner);
    for (int i = 0; i < n->count; i++) {
      if (shares[i].status != WG_FLOWING) continue;
      shares[i] = wg_reverse_flow(inner, e.in[i]);
      wg_borrow(shares[i].value);
    }
  }
  wg_reverse_free(inner);
  wg_list_free(&watched);
  wg_finish_expansion(&e, shares, n->count);
}

// Gives a value to each share that is WG_FLOWING, or else the obstacle that was met on the way.
static void pull_back(const wg_node *n, wg_tensor *g, wg_flow *shares) {
  const wg_op *op = n->op;
  if (op->vjp_all && !(wg_now.unpacks && op->decompose))
    op->vjp_all(n, g, shares);
  else if (!op->vjp)
    pull_through_decomposition(n, g, shares);
  // Last first: a weight's gradient is the last to read the activation, whose room can then go to its own.
  for (int i = n->count - 1; i >= 0 && !wg_failed(); i--) {
    if (shares[i].status != WG_FLOWING) continue;
    shares[i].value = wg_sum_to(op->vjp ? op->vjp(n, i, g) : shares[i].value, n->in[i]->shape);
    if (wg_now.audit) wg_now.audit(n, shares[i].value, g);
  }
}

// ---- The loop ----

static void drop_last(wg_reverse *sweep) {
  wg_node *n = sweep->pending->nodes[--sweep->pending->count];
  if (n->op->destroy) wg_trace_append(sweep->spent, n);
  wg_node_release(n);
}

wg_node *wg_reverse_next(wg_reverse *sweep) {
  for (; sweep->pending->count && !wg_failed(); drop_last(sweep)) {
    wg_node *n = sweep->pending->nodes[sweep->pending->count - 1];
    const wg_entry *entry = entry_of(sweep, n->out);
    // A node that the caller recorded speaks for its output, in place of an earlier one.
    if (entry->flow.status != WG_UNREACHED && !(entry->mark & PASSED_ON)) return n;
  }
  return NULL;
}

void wg_reverse_step(wg_reverse *sweep) {
  wg_node *n = sweep->pending->nodes[sweep->pending->count - 1];
  wg_entry *out = entry_of(sweep, n->out);
  wg_flow *shares = sweep->shares;
  bool flowing = false;
  for (int i = 0; i < n->count; i++) {
    shares[i] =
        entry_of(sweep, n->in[i]) ? wg_cross(n, i, out->flow, n->op->vjp_all) : (wg_flow){WG_UNREACHED};
    flowing |= shares[i].status == WG_FLOWING;
  }
  wg_context outer = wg_enter_rule(n);
  if (flowing) pull_back(n, out->flow.value, shares);
  for (int i = 0; i < n->count && !wg_failed(); i++) {
    if (shares[i].status == WG_UNREACHED) continue;
    wg_borrow(shares[i].value);
    wg_merge(entry_of(sweep, n->in[i]), shares[i]);
  }
  wg_now = outer;
  if (!(out->mark & IS_SOURCE)) wg_entry_set(out, NULL);
  out->mark |= PASSED_ON;
  drop_last(sweep);
}

void wg_reverse_run(wg_reverse *sweep) {
  wg_mark mark = wg_mark_temporaries();
  while (wg_reverse_next(sweep)) {
    wg_reverse_step(sweep);
    wg_drain(mark, NULL);
  }
}

// ---- What a rule reads, found by running it on placeholders ----

static bool is_read_by(const wg_trace *trace, const wg_tensor *t) {
  for (int at = 0; at < trace->count; at++)
    for (int i = 0; i < trace->nodes[at]->count; i++)
      if (trace->nodes[at]->in[i] == t) return true;
  return false;
}

void wg_list_saved(const wg_node *n, wg_list *saved) {
  if (n->op->destroy) { // the caller's code is not run to find out
    for (int i = 0; i < n->count; i++) wg_list_push(saved, n->in[i]);
    if (n->op->class == WG_CUSTOM) wg_list_push(saved, n->out);
    return;
  }
  wg_node twin = *n;
  twin.in = wg_scratch(n->count, sizeof(wg_tensor *));
  wg_flow *shares = wg_scratch(n->count, sizeof(wg_flow));
  wg_trace *staging = wg_trace_new(WG_STAGING);
  if (wg_open(staging)) {
    wg_context outer = wg_now;
    wg_now = (wg_context){.floor = wg_depth() - 1, .default_dtype = n->default_dtype, .widens = outer.widens};
    bool flowing = false;
    for (int i = 0; i < n->count; i++) {
      if (!n->in[i]) continue;
      twin.in[i] = wg_stand_in(staging, n->in[i], n->in[i]->shape);
      if (wg_is_tracked(n->in[i])) shares[i] = wg_cross(n, i, (wg_flow){WG_FLOWING}, true);
      flowing |= shares[i].status == WG_FLOWING;
    }
    twin.out = wg_stand_in(staging, n->out, n->out->shape);
    wg_tensor *g = wg_placeholder(n->out->shape, n->out->dtype, staging->serial);
    if (flowing && !wg_failed()) pull_back(&twin, g, shares);
    wg_now = outer;
    wg_close();
    for (int i = 0; i < staging->inputs.count && !wg_failed(); i++)
      if (is_read_by(staging, staging->inputs.at[i])) wg_list_push(saved, staging->values.at[i]);
  }
  wg_trace_free(staging);
}
