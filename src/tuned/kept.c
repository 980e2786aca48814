#include "tuned/kept.h"

#include "core/state.h"
#include "transform/replay.h"
#include "tuned/packing.h"

// A plan stops keeping values at MOST_BYTES, so that a model which fills much of the heap still fits.
enum { MOST_STEPS = 48, MOST_BYTES = 512 << 20 };

// Plans that need the same value share it, as do those of one function for inputs of different shapes.
struct wg_kept {
  uint64_t id; // a hash of all that the value is made from
  wg_tensor *value;
  wg_trace *recipe; // whose inputs stand for state, and whose last node gives the value; NULL for a constant
  unsigned writes;  // to that state in all, when the value was last computed
  int plans;
  wg_kept *next;
};

static wg_kept *all_kept;

// ---- What can be kept ----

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

bool wg_is_steady(const wg_tensor *t) {
  return !wg_failed() && wg_rewritten->kept_bytes < MOST_BYTES && is_steady(t, &(int){0});
}

// Goes on from `hash` with the steps, the state and the constants that a steady tensor comes from.
// NOLINTNEXTLINE(misc-no-recursion): at most MOST_STEPS deep
static uint64_t hash_of(uint64_t hash, wg_tensor *t) {
  if (!t) return wg_hash(hash, "", 1);
  hash = wg_hash(wg_hash(hash, &t->dtype, sizeof t->dtype), t->shape.at, t->shape.count * sizeof(int32_t));
  if (!t->stage) {
    t = wg_dense(t);
    return wg_hash(hash, t->data, wg_failed() ? 0 : t->size * wg_itemsize(t->dtype));
  }
  const wg_node *n = t->node;
  if (!n) return wg_hash(hash, &unwritten_state(t)->key, sizeof t->key);
  hash = wg_hash(wg_hash(hash, (const void *)&n->op, sizeof(void *)), n->attrs, n->op->attrs_bytes);
  for (int i = 0; i < n->count; i++) hash = hash_of(hash, n->in[i]);
  return hash;
}

// ---- Recipes ----

// Applies the steps that lead to `t` again, in the recipe.
// NOLINTNEXTLINE(misc-no-recursion): at most MOST_STEPS deep
static wg_tensor *copied_into(wg_trace *recipe, wg_tensor *t) {
  if (!t || !t->stage) return t;
  const wg_node *n = t->node;
  if (!n) return wg_stand_in(recipe, unwritten_state(t), t->shape);
  wg_tensor **in = wg_scratch(n->count, sizeof(wg_tensor *));
  for (int i = 0; in && i < n->count; i++) in[i] = copied_into(recipe, n->in[i]);
  wg_now.default_dtype = n->default_dtype;
  return wg_apply(n->op, in, n->count, n->attrs);
}

static wg_trace *recipe_for(wg_tensor *t) {
  wg_context outer = wg_now;
  wg_now = (wg_context){.floor = wg_depth()};
  wg_trace *recipe = wg_trace_new(WG_STAGING);
  if (wg_open(recipe)) {
    copied_into(recipe, t);
    wg_close();
  }
  wg_now = outer;
  return recipe;
}

static unsigned writes_to(const wg_trace *recipe) {
  unsigned writes = 0;
  for (int i = 0; recipe && i < recipe->values.count; i++) writes += recipe->values.at[i]->writes;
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

// ---- A plan's share in them ----

static void refresh(const wg_plan *plan) {
  for (int i = 0; i < plan->kept.count; i++) {
    wg_kept *kept = plan->kept.at[i];
    unsigned writes = writes_to(kept->recipe);
    if (writes != kept->writes) compute(kept);
    if (wg_failed()) return;
    kept->writes = writes;
  }
}

static void free_unused(void) {
  for (wg_kept **link = &all_kept; *link;) {
    wg_kept *kept = *link;
    if (kept->plans) {
      link = &kept->next;
      continue;
    }
    *link = kept->next;
    wg_release(kept->value);
    wg_trace_free(kept->recipe);
    wg_free(kept, sizeof *kept);
  }
}

// NOLINTBEGIN(bugprone-sizeof-expression): the list holds pointers

static void release(wg_plan *plan) {
  for (int i = 0; i < plan->kept.count; i++) plan->kept.at[i]->plans--;
  WG_FREE_ARRAY(plan->kept);
  free_unused();
}

static wg_kept *find_or_make(wg_tensor *t) {
  uint64_t id = hash_of(1, t);
  wg_kept *kept = all_kept;
  while (kept && kept->id != id) kept = kept->next;
  if (kept || wg_failed() || !(kept = wg_allocate(sizeof *kept))) return kept;
  wg_trace *recipe = t->stage ? recipe_for(t) : NULL;
  wg_tensor *value = t->stage ? wg_empty(t->shape, t->dtype) : wg_dense(t);
  *kept = (wg_kept){id, wg_retain(value), recipe, recipe ? writes_to(recipe) - 1 : 0, .next = all_kept};
  return all_kept = kept;
}

// The tensor that holds the value of `t` for as long as the plan lives.
static wg_tensor *kept_value(wg_plan *plan, wg_tensor *t) {
  static const wg_keeper keeper = {refresh, release};
  plan->keeper = &keeper;
  wg_kept *kept = find_or_make(t);
  if (wg_failed()) return &wg_poison;
  for (int i = 0; i < plan->kept.count; i++)
    if (plan->kept.at[i] == kept) return kept->value;
  WG_PUSH(plan->kept, kept);
  if (wg_failed()) return &wg_poison;
  kept->plans++;
  plan->kept_bytes += t->size * wg_itemsize(t->dtype);
  return kept->value;
}

// NOLINTEND(bugprone-sizeof-expression)

// ---- Marks, which hide a value that changes from the passes that would fold it ----

// mark(value, a placeholder) has no kernel, since wg_remove_marks leaves its nodes unread.
static bool mark_infer(wg_node *n) {
  n->out->shape = n->in[0]->shape, n->out->dtype = n->in[0]->dtype;
  return true;
}

static const wg_op wg_op_mark = {.name = "keep", .class = WG_UNTRACKED, .infer = mark_infer};

wg_tensor *wg_keep(wg_tensor *t) {
  bool is_state_itself = t && t->stage && !t->node;
  if (!t || is_state_itself || !wg_is_steady(t)) return t;
  wg_tensor *value = kept_value(wg_rewritten, t);
  return t->stage ? WG_APPLY(mark, NULL, value, wg_rewritten->trace->inputs.at[0]) : value;
}

void wg_remove_marks(wg_plan *plan) {
  for (int at = 0; plan->kept.count && !wg_failed() && at < plan->trace->count; at++) {
    wg_node *n = plan->trace->nodes[at];
    for (int i = 0; i < n->count; i++) {
      const wg_node *mark = wg_made_by(n->in[i], &wg_op_mark);
      if (!mark) continue;
      wg_release(n->in[i]);
      n->in[i] = wg_retain(mark->in[0]);
    }
  }
}
