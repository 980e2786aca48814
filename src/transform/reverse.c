#include "transform/reverse.h"

#include "core/state.h"
#include "ops/ops.h"
#include "transform/expansion.h"
#include "transform/strong_zeros.h"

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

static bool assigns_to_source(const wg_reverse *sweep, const wg_node *n) {
  const wg_entry *entry = n->op == &wg_op_assign ? wg_table_find(&sweep->flows, n->in[1]->key) : NULL;
  return entry && entry->mark & IS_SOURCE;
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
    if (!reached || (tape->is_for_a_step && assigns_to_source(sweep, n))) continue;
    for (int j = 0; j < wg_output_count(n); j++) {
      wg_table_add(&sweep->flows, wg_output(n, j)->key);
      if (everything) add_source(sweep, wg_output(n, j));
    }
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
  wg_pieces_free(&sweep->pieces);
  wg_free(sweep->shares, (sweep->widest + 1) * sizeof(wg_flow));
  wg_free(sweep, sizeof *sweep);
}

void wg_reverse_seed(wg_reverse *sweep, const wg_tensor *output, wg_flow flow) {
  wg_entry *entry = entry_of(sweep, output);
  if (entry) wg_merge(entry, flow);
}

wg_flow wg_reverse_flow(const wg_reverse *sweep, const wg_tensor *t) {
  const wg_entry *entry = wg_table_find(&sweep->flows, t->key);
  return entry ? entry->flow : (wg_flow){WG_UNREACHED};
}

static void add_waiting_pieces(wg_reverse *sweep, wg_entry *entry) {
  wg_tensor *sum = sweep->pieces.all.count ? wg_take_pieces(&sweep->pieces, entry->id) : NULL;
  if (!sum) return;
  bool by_rule = wg_now.by_rule;
  wg_now.by_rule = true;
  wg_merge(entry, (wg_flow){WG_FLOWING, sum});
  wg_now.by_rule = by_rule;
}

// ---- One node's rule. `arriving` has a flow for each output, and `shares` for each input. ----

static void visit_all(wg_reverse *sweep);

// Pieces of the inputs go on waiting in `outer`, if there is one. A share may then flow without a value.
static void pull_through_decomposition(const wg_node *n, const wg_flow *arriving, wg_flow *shares,
                                       wg_reverse *outer) {
  wg_expansion e = wg_begin_expansion(n, shares);
  wg_list watched = {0};
  for (int i = 0; i < n->count && !wg_failed(); i++)
    if (wg_enters_rule(n, shares[i])) wg_list_push(&watched, e.in[i]);
  wg_reverse *inner = wg_reverse_new(e.tape, watched.at, watched.count);
  if (inner) {
    wg_trace_clear(e.tape); // so that each value goes as soon as the sweep has passed it
    for (int j = 0; j < wg_output_count(n); j++) {
      wg_flow flow = arriving[j];
      flow.value = wg_bring_in(&e, flow.value);
      if (wg_enters_rule(n, flow)) wg_reverse_seed(inner, e.out[j], flow);
    }
    visit_all(inner);
    for (int i = 0; i < n->count && !wg_failed(); i++) {
      if (!wg_enters_rule(n, shares[i])) continue;
      wg_entry *whole = outer && !e.staging ? entry_of(outer, n->in[i]) : NULL;
      if (!whole)
        add_waiting_pieces(inner, entry_of(inner, e.in[i]));
      else if (wg_move_pieces(&inner->pieces, e.in[i]->key, &outer->pieces, whole->id))
        add_waiting_pieces(outer, whole);
      shares[i] = wg_reverse_flow(inner, e.in[i]);
      wg_borrow(shares[i].value);
    }
  }
  wg_reverse_free(inner);
  wg_list_free(&watched);
  wg_finish_expansion(&e, shares, n->count);
}

// Gives a value to each share that is WG_FLOWING, or else the obstacle that was met on the way.
static void pull_back(const wg_node *n, const wg_flow *arriving, wg_flow *shares, wg_reverse *outer) {
  const wg_op *op = n->op;
  int outputs = wg_output_count(n);
  wg_tensor *one, **g = n->outs ? wg_scratch(outputs, sizeof(wg_tensor *)) : &one;
  if (!g) return;
  for (int j = 0; j < outputs; j++) g[j] = arriving[j].status == WG_FLOWING ? arriving[j].value : NULL;
  wg_following following;
  bool follows = wg_now.strong_zeros && (op->vjp || op->vjp_all);
  if (follows) wg_follow_zeros(&following, g, outputs);
  if (op->vjp_all)
    op->vjp_all(n, g, shares);
  else if (!op->vjp && !(op->reverse && op->reverse(n, arriving, shares)))
    pull_through_decomposition(n, arriving, shares, outer);
  // Last first: a weight's gradient is the last to read the activation, whose room can then go to its own.
  for (int i = n->count - 1; i >= 0 && !wg_failed(); i--) {
    if (shares[i].status != WG_FLOWING || !(op->vjp || shares[i].value)) continue;
    shares[i].value = wg_sum_to(op->vjp ? op->vjp(n, i, g[0]) : shares[i].value, n->in[i]->shape);
    if (wg_now.audit) wg_audit_rule(n, shares[i].value, g, outputs);
  }
  if (follows) wg_stop_following(&following);
}

// Sets the status of each share, and gives whether the rule has work to do.
static bool cross(const wg_reverse *sweep, const wg_node *n, const wg_flow *arriving, wg_flow *shares) {
  wg_flow from[2] = {0}; // by whether an output holds floats
  for (int j = 0; j < wg_output_count(n); j++) {
    bool is_float = !wg_is_whole(wg_output(n, j)->dtype);
    from[is_float] = wg_stronger(from[is_float], arriving[j]);
  }
  bool has_work = false;
  for (int i = 0; i < n->count; i++) {
    shares[i] = (wg_flow){WG_UNREACHED};
    if (!entry_of(sweep, n->in[i])) continue;
    shares[i] = wg_cross(n, i, true, from[true], WG_REVERSE);
    if (from[false].status)
      shares[i] = wg_stronger(shares[i], wg_cross(n, i, false, from[false], WG_REVERSE));
    has_work |= wg_enters_rule(n, shares[i]);
  }
  return has_work;
}

// ---- The loop ----

static void drop_last(wg_reverse *sweep) {
  wg_node *n = sweep->pending->nodes[--sweep->pending->count];
  if (n->op->subroutines) wg_trace_append(sweep->spent, n);
  wg_node_release(n);
}

wg_node *wg_reverse_next(wg_reverse *sweep) {
  for (; sweep->pending->count && !wg_failed(); drop_last(sweep)) {
    wg_node *n = sweep->pending->nodes[sweep->pending->count - 1];
    for (int j = 0; j < wg_output_count(n); j++) {
      const wg_entry *entry = entry_of(sweep, wg_output(n, j));
      // A node that the caller recorded speaks for its output, in place of an earlier one.
      if (entry->flow.status != WG_UNREACHED && !(entry->mark & PASSED_ON)) return n;
    }
  }
  return NULL;
}

// Takes the flow off an output's entry. Its value is a temporary.
static wg_flow take_flow(wg_reverse *sweep, const wg_tensor *output) {
  wg_entry *entry = entry_of(sweep, output);
  if (entry->mark & PASSED_ON) return (wg_flow){WG_UNREACHED};
  add_waiting_pieces(sweep, entry);
  wg_flow flow = entry->flow;
  wg_borrow(flow.value);
  if (!(entry->mark & IS_SOURCE)) wg_entry_set(entry, NULL);
  entry->mark |= PASSED_ON;
  return flow;
}

static void step(wg_reverse *sweep, bool may_put_off) {
  wg_node *n = sweep->pending->nodes[sweep->pending->count - 1];
  wg_flow one, *arriving = n->outs ? wg_scratch(n->out_count, sizeof(wg_flow)) : &one,
               *shares = sweep->shares;
  if (!arriving) return;
  for (int j = 0; j < wg_output_count(n); j++) arriving[j] = take_flow(sweep, wg_output(n, j));
  bool has_work = cross(sweep, n, arriving, shares) && !wg_failed();
  if (has_work && may_put_off && wg_takes_a_piece(n)) {
    wg_entry *whole = entry_of(sweep, n->in[0]);
    if (wg_add_piece(&sweep->pieces, whole->id, n, arriving->value)) add_waiting_pieces(sweep, whole);
    has_work = false;
  }
  wg_context outer = wg_enter_rule(n);
  if (has_work) pull_back(n, arriving, shares, may_put_off ? sweep : NULL);
  for (int i = 0; i < n->count && !wg_failed(); i++) {
    if (shares[i].status == WG_UNREACHED) continue;
    wg_borrow(shares[i].value);
    wg_merge(entry_of(sweep, n->in[i]), shares[i]);
  }
  wg_now = outer;
  drop_last(sweep);
}

void wg_reverse_step(wg_reverse *sweep) { step(sweep, false); }

static void visit_all(wg_reverse *sweep) {
  wg_mark mark = wg_mark_temporaries();
  while (wg_reverse_next(sweep)) {
    step(sweep, !wg_now.audit); // detectAnomaly judges each share as it is made
    wg_drain(mark, NULL);
  }
}

void wg_reverse_run(wg_reverse *sweep) {
  visit_all(sweep);
  wg_mark mark = wg_mark_temporaries();
  for (int i = 0; i < sweep->sources.count && sweep->pieces.all.count && !wg_failed(); i++) {
    add_waiting_pieces(sweep, wg_table_find(&sweep->flows, sweep->sources.at[i]->key));
    wg_drain(mark, NULL);
  }
}

// ---- What a rule reads, found by running it on placeholders ----

void wg_list_saved(const wg_node *n, wg_list *saved) {
  int outputs = wg_output_count(n);
  if (n->op->subroutines) { // the caller's code is not run to find out
    for (int i = 0; i < n->count; i++) wg_list_push(saved, n->in[i]);
    for (int j = 0; j < outputs && n->op->class == WG_CUSTOM; j++) wg_list_push(saved, wg_output(n, j));
    return;
  }
  wg_node twin = *n;
  twin.in = wg_scratch(n->count + outputs, sizeof(wg_tensor *));
  wg_flow *shares = wg_scratch(n->count + outputs, sizeof(wg_flow));
  wg_trace *staging = wg_trace_new(WG_STAGING);
  wg_table read = {0};
  if (wg_open(staging)) {
    wg_context outer = wg_now;
    wg_now = (wg_context){.floor = wg_depth() - 1, .default_dtype = n->default_dtype, .widens = outer.widens};
    wg_tensor **outs = twin.in + n->count;
    wg_flow *arriving = shares + n->count;
    bool has_floats = false, has_work = false;
    for (int i = 0; i < n->count; i++)
      if (n->in[i]) twin.in[i] = wg_stand_in(staging, n->in[i], n->in[i]->shape);
    for (int j = 0; j < outputs; j++) {
      wg_tensor *y = wg_output(n, j);
      outs[j] = wg_stand_in(staging, y, y->shape);
      if (!wg_is_whole(y->dtype))
        arriving[j] = (wg_flow){WG_FLOWING, wg_placeholder(y->shape, y->dtype, staging->serial)};
      has_floats |= !wg_is_whole(y->dtype);
    }
    twin.out = outs[0];
    if (n->outs) twin.outs = outs;
    for (int i = 0; i < n->count; i++) {
      if (n->in[i] && wg_is_tracked(n->in[i]))
        shares[i] = wg_cross(n, i, has_floats, (wg_flow){WG_FLOWING}, WG_REVERSE);
      has_work |= shares[i].status == WG_FLOWING;
    }
    if (has_work && !wg_failed()) pull_back(&twin, arriving, shares, NULL);
    wg_now = outer;
    wg_close();
    for (int at = 0; at < staging->count; at++)
      for (int i = 0; i < staging->nodes[at]->count; i++)
        if (staging->nodes[at]->in[i]) wg_table_add(&read, (uintptr_t)staging->nodes[at]->in[i]);
    for (int i = 0; i < staging->inputs.count && !wg_failed(); i++)
      if (wg_table_find(&read, (uintptr_t)staging->inputs.at[i])) wg_list_push(saved, staging->values.at[i]);
  }
  wg_table_free(&read);
  wg_trace_free(staging);
}
