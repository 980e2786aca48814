#include "codegen/group.h"

#include "codegen/elements.h"
#include "codegen/instructions.h"
#include "codegen/nest.h"
#include "codegen/rewrite.h"
#include "codegen/straight.h"
#include "ops/ops.h"

// A nest up to the first size always pays, since it saves more in calls than it could lose. A lone step pays
// up to the second.
enum { SMALL_NEST = 256, SMALL_STEP = 64 };

// A spread buffer is computed wherever it is read, up to this many times, and not stored.
enum { MOST_USES = 8 };

// These bound the size of a nest's code. An element takes a few locals, of which a function may have 50,000.
enum { DEEPEST = 48, MOST_COPIES = 32, MOST_MEMBERS = 128, MOST_ELEMENTS = 2048 };

typedef enum { INTERPRETED, STRAIGHT, IN_A_NEST } treatment;

// What is known of a buffer, and of the step that makes it.
typedef struct facts {
  const wg_node *maker;
  treatment how;
  int32_t sources; // the elements of the largest tensor that it is computed from, through nests
  int reads;       // by steps that could inline it; or within its own run
  int depth, copies;
  int delay;         // the longest chain of steps that are put off, and that ends with this one
  int root, members; // the buffer whose nest it is first inlined into, and how many that has
  int elements;      // of its members, that the code of its nest spells out
  int use_count;
  uint32_t uses[MOST_USES]; // each stands for a nest, and for the views on the way there
  const wg_generated *seen_by;

  // For siblings. The last of them leads, and the others wait for it.
  int step, first_read;  // the second counts from 1
  struct facts *origin;  // the first spread buffer that it is computed from
  struct facts *leader;  // in an origin, of the sums that were met last
  struct facts *sibling; // the next
  int results;           // in a leader, of them all in one pass of the loops
  bool follows;
} facts;

typedef struct {
  wg_plan *plan;
  facts *of; // by buffer
} grouping;

static facts *facts_of(const grouping *g, const wg_tensor *t) {
  const wg_place *place = wg_place_of(g->plan, t);
  return place ? &g->of[place->buffer] : NULL;
}

// The elements of a view, not counting those that it repeats.
static int32_t distinct_elements(const wg_tensor *t) {
  int32_t count = 1;
  for (int d = 0; d < t->shape.count; d++) count *= t->strides[d] ? t->shape.at[d] : 1;
  return count;
}

// How many elements the node works on.
static int32_t span_of(const wg_node *n) { return wg_is_fold(n) ? n->in[0]->size : n->out->size; }

static bool is_spread(const facts *f, int32_t elements) {
  return elements / WG_SPREAD_RATIO >= f->sources &&
         elements * wg_itemsize(f->maker->out->dtype) >= WG_SPREAD_BYTES;
}

static void classify(const grouping *g, int at) {
  const wg_step *step = &g->plan->steps.at[at];
  for (int i = 0; i < wg_read_count(step); i++) {
    facts *from = facts_of(g, wg_read_by(step, i));
    if (from && !from->first_read) from->first_read = at + 1;
  }
  if (step->generated) return;
  const wg_node *n = step->node;
  facts *f = facts_of(g, n->out);
  bool can_loop = !n->outs && n->out->size &&
                  (wg_is_elementwise(n) ||
                   (wg_is_fold(n) && n->in[0]->size && !(wg_fold_of(n) == WG_NORM && wg_is_long_fold(n))));
  *f = (facts){n, wg_straight_length(n) ? STRAIGHT : can_loop ? IN_A_NEST : INTERPRETED, .step = at};
  for (int i = 0; i < n->count && f->how == IN_A_NEST; i++) {
    const facts *from = facts_of(g, n->in[i]);
    bool is_computed = from && from->how == IN_A_NEST && !wg_is_long_fold(from->maker);
    int32_t sources = is_computed ? from->sources : distinct_elements(n->in[i]);
    if (sources > f->sources) f->sources = sources;
    if (is_computed && from->origin && (!f->origin || from->origin < f->origin)) f->origin = from->origin;
  }
  if (f->how == IN_A_NEST && !f->origin && is_spread(f, n->out->size)) f->origin = f;
}

// ---- What to inline. Readers come before what they read. ----

static int elements_if_inlined(const grouping *g, const facts *f) {
  const facts *root = &g->of[f->root];
  return root->elements + f->copies * f->use_count * wg_unrolled_count(root->maker);
}

static bool should_inline(const grouping *g, const facts *f) {
  const wg_buffer *buffer = wg_buffer_of(g->plan, f->maker->out);
  return f->reads == buffer->readers && !wg_is_long_fold(f->maker) && f->depth <= DEEPEST &&
         f->copies <= MOST_COPIES && g->of[f->root].members < MOST_MEMBERS &&
         (f->use_count == 1 || (f->use_count <= MOST_USES && is_spread(f, f->maker->out->size))) &&
         elements_if_inlined(g, f) <= MOST_ELEMENTS;
}

static void add_use(facts *f, uint32_t use) {
  for (int k = 0; k < f->use_count && k < MOST_USES; k++)
    if (f->uses[k] == use) return;
  if (f->use_count < MOST_USES) f->uses[f->use_count] = use;
  f->use_count++;
}

static void note_read(const grouping *g, const facts *reader, const wg_tensor *t) {
  enum { MOST_REPEATS = 4 }; // a short dim is written out, so its repeats cost nothing
  const wg_node *n = reader->maker;
  facts *f = facts_of(g, t);
  if (!f || f->how != IN_A_NEST || span_of(n) / distinct_elements(t) > MOST_REPEATS ||
      !wg_runs_along_dims(g->plan, t, f->maker->out))
    return;
  const wg_buffer *result = wg_buffer_of(g->plan, n->out);
  wg_buffer_of(g->plan, t)->is_compared |=
      n->op->types & WG_COMPARE || (result->inlined && result->is_compared);
  f->reads++;
  f->root = reader->root;
  int copies = reader->copies * (wg_is_fold(n) && !wg_is_long_fold(n) ? wg_terms_of(n) : 1);
  if (copies > f->copies) f->copies = copies;
  if (reader->depth >= f->depth) f->depth = reader->depth + 1;
  bool is_in_step =
      wg_is_fold(n) == wg_is_long_fold(n) && t->size == span_of(n) && wg_fills_its_buffer(g->plan, t);
  for (int k = 0; k < reader->use_count; k++) {
    uint64_t use = reader->uses[k];
    if (!is_in_step) use = wg_hash(use, wg_is_fold(n) ? (const void *)&n : &t, sizeof(void *));
    add_use(f, (uint32_t)use);
  }
}

// Makes a sum one more sibling, or else the leader of those to come.
static void join_siblings(facts *f) {
  if (!f->origin || !wg_loops_of_sum(f->maker)) return;
  facts *leader = f->origin->leader;
  f->results = wg_unrolled_count(f->maker);
  if (!leader || wg_loops_of_sum(leader->maker) != wg_loops_of_sum(f->maker) ||
      (f->first_read && f->first_read <= leader->step + 1) ||
      leader->results + f->results > WG_MOST_UNROLLED) {
    f->origin->leader = f;
    return;
  }
  f->follows = true;
  f->sibling = leader->sibling, leader->sibling = f;
  leader->results += f->results;
  f->root = leader->root, f->uses[0] = leader->uses[0];
  f->copies = (f->results - 1) / wg_unrolled_count(leader->maker) + 1;
}

static void decide(const grouping *g, const wg_node *n) {
  facts *f = facts_of(g, n->out);
  if (f->how != IN_A_NEST) return;
  if (should_inline(g, f)) {
    wg_buffer_of(g->plan, n->out)->inlined = n;
    g->of[f->root].members++;
    g->of[f->root].elements = elements_if_inlined(g, f);
  } else {
    f->root = (int)(f - g->of);
    f->uses[0] = f->root + 1;
    f->use_count = f->copies = 1;
    f->depth = 0;
    join_siblings(f);
  }
  for (int i = 0; i < n->count; i++) note_read(g, f, n->in[i]);
}

// ---- Nests ----

// NOLINTBEGIN(bugprone-sizeof-expression): the lists hold pointers

// NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST deep
static void collect(const grouping *g, wg_generated *nest, const wg_node *n) {
  for (int i = 0; i < n->count; i++) {
    facts *from = facts_of(g, n->in[i]);
    if (!from || from->seen_by == nest) continue;
    from->seen_by = nest;
    if (wg_buffer_of(g->plan, n->in[i])->inlined)
      collect(g, nest, from->maker);
    else
      WG_PUSH(nest->reads, n->in[i]);
  }
  WG_PUSH(nest->nodes, n);
}

// The engine's own kernels are hard to beat on large tensors, unless they would store what is spread.
static bool pays(const grouping *g, wg_generated *nest, const wg_node *root) {
  if (nest->writes.count > 1) return nest->vector_axis = wg_column_dim(wg_nest_shape(root)), true;
  if (nest->nodes.count == 1 && span_of(root) > SMALL_STEP) return false;
  bool is_better = wg_choose_vector_axis(g->plan, nest), is_shared = false;
  int32_t span = 0;
  for (int m = 0; m < nest->nodes.count; m++) {
    const wg_node *n = nest->nodes.at[m];
    is_better &= wg_is_fold(n) || !wg_needs_call(n);
    is_shared |= facts_of(g, n->out)->use_count > 1;
    if (span_of(n) > span) span = span_of(n);
  }
  return is_better || is_shared || span <= SMALL_NEST || is_spread(facts_of(g, root->out), span);
}

// NULL if it would not pay, and its steps then stay as they are.
static wg_generated *make_nest(const grouping *g, const wg_node *root) {
  wg_generated *nest = wg_new_generated("generated, loops");
  if (!nest) return NULL;
  nest->is_nest = true;
  for (const facts *f = facts_of(g, root->out); f; f = f->sibling) {
    collect(g, nest, f->maker);
    WG_PUSH(nest->writes, f->maker->out);
  }
  if (wg_failed() || pays(g, nest, root)) return nest;
  for (int m = 0; m < nest->nodes.count; m++) {
    const wg_node *n = nest->nodes.at[m];
    wg_buffer_of(g->plan, n->out)->inlined = NULL;
    for (int i = 0; i < n->count; i++)
      if (facts_of(g, n->in[i])) facts_of(g, n->in[i])->seen_by = NULL; // the address may be used again
  }
  wg_generated_free(nest);
  return NULL;
}

// ---- Runs ----

static void extend_run(const grouping *g, wg_generated *run, const wg_node *n) {
  for (int i = 0; i < n->count; i++) {
    facts *from = facts_of(g, n->in[i]);
    if (from && from->how == STRAIGHT && from->seen_by == run)
      from->reads++;
    else if (from)
      WG_PUSH(run->reads, n->in[i]);
  }
  facts_of(g, n->out)->seen_by = run;
  WG_PUSH(run->nodes, n);
}

// It stores only what is read outside it.
static void finish_run(const grouping *g, wg_generated *run) {
  for (int m = 0; m < run->nodes.count; m++) {
    wg_tensor *out = run->nodes.at[m]->out;
    if (facts_of(g, out)->reads < wg_buffer_of(g->plan, out)->readers) WG_PUSH(run->writes, out);
  }
}

// NOLINTEND(bugprone-sizeof-expression)

// Emits a step that was put off, after those that it waits for.
// NOLINTNEXTLINE(misc-no-recursion): at most LONGEST_DELAY deep
static void emit(const grouping *g, const wg_node *n, int *count) {
  for (int i = 0; i < n->count; i++) {
    const facts *from = facts_of(g, n->in[i]);
    if (from && from->delay) emit(g, from->maker, count);
  }
  facts_of(g, n->out)->delay = 0;
  g->plan->steps.at[(*count)++] = (wg_step){(wg_node *)n};
}

// Puts each of these scalar steps off until it is read, so that a term and its derivative meet in registers.
// A long chain is cut, which keeps independent ones side by side.
static void sink_steps(const grouping *g, int first, int end) {
  enum { LONGEST_DELAY = 7 };
  facts **old = wg_scratch(end - first, sizeof(facts *));
  if (!old) return;
  for (int at = first; at < end; at++) old[at - first] = facts_of(g, g->plan->steps.at[at].node->out);
  int count = first;
  for (int k = 0; k < end - first; k++) {
    facts *f = old[k];
    f->delay = 1;
    for (int i = 0; i < f->maker->count; i++) {
      const facts *from = facts_of(g, f->maker->in[i]);
      if (from && from->delay >= f->delay) f->delay = from->delay + 1;
    }
    if (f->delay > LONGEST_DELAY) emit(g, f->maker, &count);
  }
  for (int k = 0; k < end - first; k++)
    if (old[k]->delay) emit(g, old[k]->maker, &count);
}

static void replace_steps(const grouping *g) {
  wg_plan *plan = g->plan;
  wg_generated *run = NULL;
  int count = 0, length = 0;
  for (int at = 0; at < plan->steps.count; at++) {
    wg_step step = plan->steps.at[at];
    bool is_straight = !wg_failed() && facts_of(g, step.node->out)->how == STRAIGHT;
    if (wg_buffer_of(plan, step.node->out)->inlined || facts_of(g, step.node->out)->follows) continue;
    if (run && (!is_straight || length >= WG_LONGEST_RUN)) finish_run(g, run), run = NULL;
    if (is_straight && !run) {
      step.generated = run = wg_new_generated("generated, straight-line");
      length = 0;
    }
    if (step.generated || !run) plan->steps.at[count++] = step;
    if (!run) continue;
    extend_run(g, run, step.node);
    length += wg_straight_length(step.node);
  }
  if (run) finish_run(g, run);
  plan->steps.count = count;
}

void wg_group_steps(wg_plan *plan) {
  wg_mark mark = wg_mark_temporaries();
  wg_rewrite_steps(plan);
  wg_drain(mark, NULL);
  grouping g = {plan, wg_scratch(plan->buffers.count, sizeof(facts))};
  wg_step *steps = plan->steps.at;
  if (wg_failed()) return;
  for (int at = 0; at < plan->steps.count; at++) classify(&g, at);
  for (int first = 0, end = 0; first < plan->steps.count; first = ++end) {
    while (end < plan->steps.count && facts_of(&g, steps[end].node->out)->how == STRAIGHT) end++;
    if (end - first > WG_LONGEST_RUN) sink_steps(&g, first, end);
  }
  for (int at = plan->steps.count - 1; at >= 0; at--) decide(&g, steps[at].node);
  for (int at = 0; at < plan->steps.count && !wg_failed(); at++) {
    const wg_node *n = steps[at].node;
    if (facts_of(&g, n->out)->how == IN_A_NEST && !wg_buffer_of(plan, n->out)->inlined &&
        !facts_of(&g, n->out)->follows)
      steps[at].generated = make_nest(&g, n);
  }
  replace_steps(&g);
}
