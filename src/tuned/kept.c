#include "tuned/kept.h"

#include "core/state.h"
#include "transform/replay.h"
#include "tuned/packing.h"

enum { MOST_STEPS = 48 };

// The handle that an input of the plan stands for, unless the plan writes it; else NULL.
static wg_tensor *unwritten_state(const wg_tensor *t) {
  const wg_trace *trace = wg_rewritten->trace;
  for (int i = 0; i < trace->inputs.count; i++)
    if (trace->inputs.at[i] == t) return wg_rewritten->finals.at[i] ? NULL : trace->values.at[i];
  return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_STEPS deep
static bool is_steady(const wg_tensor *t, int *steps) {
  if (!t || !t->stage) return true;
  const wg_node *n = t->node;
  // A parameter that is differentiated through is likely to change before each call.
  if (!n) return unwritten_state(t) && !(t->requires_grad && wg_rewritten_has_derivatives);
  // The ops of this family have no signature, and may read marks. Of them, only packing is ever steady.
  bool is_plain = n->op->params || n->op == &wg_op_pack;
  if (++*steps > MOST_STEPS || !is_plain || n->outs || n->op->subroutines || wg_can_fail(n)) return false;
  for (int i = 0; i < n->count; i++)
    if (!is_steady(n->in[i], steps)) return false;
  return true;
}

bool wg_is_steady(const wg_tensor *t) { return !wg_failed() && is_steady(t, &(int){0}); }

// Applies the steps that lead to `t` again, in the recipe.
// NOLINTNEXTLINE(misc-no-recursion): at most MOST_STEPS deep
static wg_tensor *copied_into(wg_trace *recipe, wg_tensor *t) {
  if (!t || !t->stage) return t;
  const wg_node *n = t->node;
  if (!n) return wg_stand_in(recipe, unwritten_state(t), t->shape);
  wg_tensor **in = wg_scratch(n->count, sizeof(wg_tensor *));
  for (int i = 0; in && i < n->count; i++) in[i] = copied_into(recipe, n->in[i]);
  return wg_apply(n->op, in, n->count, n->attrs);
}

static unsigned writes_to(const wg_list *states) {
  unsigned writes = 0;
  for (int i = 0; i < states->count; i++) writes += states->at[i]->writes;
  return writes;
}

static void compute(const wg_kept *kept) {
  const wg_trace *recipe = kept->recipe;
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **values = wg_scratch(recipe->values.count, sizeof(wg_tensor *));
  wg_tensor *fresh = recipe->nodes[recipe->count - 1]->out;
  for (int i = 0; values && i < recipe->values.count; i++) values[i] = recipe->values.at[i]->current;
  wg_replay(recipe, values, &fresh, 1);
  if (!wg_failed()) wg_copy(&fresh->shape, wg_view_of(kept->value), wg_view_of(fresh));
  wg_drain(mark, NULL);
}

static void refresh(const wg_plan *plan) {
  for (wg_kept *kept = plan->kept.at; kept < plan->kept.at + plan->kept.count; kept++) {
    unsigned writes = writes_to(&kept->recipe->values);
    if (writes != kept->writes) compute(kept);
    if (wg_failed()) return;
    kept->writes = writes;
  }
}

static bool mark_infer(wg_node *n) {
  n->out->dtype = n->in[0]->dtype;
  return true;
}

// Its nodes are all dropped, so it has no kernel.
static const wg_op wg_op_mark = {.name = "keep", .class = WG_UNTRACKED, .infer = mark_infer};

wg_tensor *wg_keep(wg_tensor *t) {
  return t && t->stage && t->node && wg_is_steady(t) ? WG_APPLY(mark, NULL, t) : t;
}

static wg_tensor *new_kept(wg_plan *plan, wg_tensor *t) {
  wg_trace *recipe = wg_trace_new(WG_STAGING);
  if (wg_open(recipe)) {
    copied_into(recipe, t);
    wg_close();
  }
  wg_tensor *value = wg_empty(t->shape, t->dtype);
  if (!wg_failed()) WG_PUSH(plan->kept, (wg_kept){value, recipe, writes_to(&recipe->values) - 1});
  if (wg_failed()) {
    wg_trace_free(recipe);
    return NULL;
  }
  plan->refresh = refresh;
  return wg_retain(value);
}

void wg_keep_marked(wg_plan *plan) {
  wg_table values = {0}; // by the address of a mark
  wg_rewritten = plan;
  for (int at = 0; !wg_failed() && at < plan->trace->count; at++) {
    wg_node *n = plan->trace->nodes[at];
    for (int i = 0; i < n->count && !wg_failed(); i++) {
      const wg_node *mark = wg_made_by(n->in[i], &wg_op_mark);
      if (!mark) continue;
      wg_entry *entry = wg_table_add(&values, (uintptr_t)mark);
      if (!entry->flow.value) wg_entry_set(entry, new_kept(plan, mark->in[0]));
      if (wg_failed()) break;
      wg_release(n->in[i]);
      n->in[i] = wg_retain(entry->flow.value);
    }
  }
  wg_table_free(&values);
}
