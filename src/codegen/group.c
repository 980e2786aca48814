#include "codegen/group.h"

#include "codegen/elements.h"
#include "codegen/instructions.h"
#include "codegen/nest.h"
#include "codegen/straight.h"
#include "ops/ops.h"

// Engines take much longer to optimise a longer function, and gain nothing by it.
enum { LONGEST_RUN = 400 };

// A nest up to the first size always pays, since it saves more in calls than it could lose. A lone step pays
// up to the second.
enum { SMALL_NEST = 256, SMALL_STEP = 64 };

// A buffer is *spread* if it has this many bytes, and this many times the elements that it is computed from.
// It is then computed wherever it is read, up to MOST_USES times, and not stored.
enum { SPREAD_BYTES = 16 << 10, SPREAD_RATIO = 8, MOST_USES = 8 };

// These bound the size of a nest's code. An element takes a few locals, of which a function may have 50,000.
enum { DEEPEST = 48, MOST_COPIES = 32, MOST_MEMBERS = 128, MOST_ELEMENTS = 2048 };

typedef enum { INTERPRETED, STRAIGHT, IN_A_NEST } treatment;

// What is known of a buffer, and of the step that makes it.
typedef struct {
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
  return elements / SPREAD_RATIO >= f->sources &&
         elements * wg_itemsize(f->maker->out->dtype) >= SPREAD_BYTES;
}

static void classify(const grouping *g, const wg_node *n) {
  facts *f = facts_of(g, n->out);
  bool can_loop = !n->outs && n->out->size &&
                  (wg_is_elementwise(n) ||
                   (wg_is_fold(n) && n->in[0]->size && !(wg_fold_of(n) == WG_NORM && wg_is_long_fold(n))));
  *f = (facts){n, wg_straight_length(n) ? STRAIGHT : can_loop ? IN_A_NEST : INTERPRETED};
  for (int i = 0; i < n->count && f->how == IN_A_NEST; i++) {
    const facts *from = facts_of(g, n->in[i]);
    int32_t sources = from && from->how == IN_A_NEST && !wg_is_long_fold(from->maker)
                          ? from->sources
                          : distinct_elements(n->in[i]);
    if (sources > f->sources) f->sources = sources;
  }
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
  f->reads++;
  f->root = reader->root;
  int copies = reader->copies * (wg_is_fold(n) && !wg_is_long_fold(n) ? wg_terms_of(n) : 1);
  if (copies > f->copies) f->copies = copies;
  if (reader->depth >= f->depth) f->depth = reader->depth + 1;
  bool is_in_step = !wg_is_fold(n) && t->size == n->out->size && wg_fills_its_buffer(g->plan, t);
  for (int k = 0; k < reader->use_count; k++) {
    uint64_t use = reader->uses[k];
    if (!is_in_step) use = wg_hash(use, wg_is_fold(n) ? (const void *)&n : &t, sizeof(void *));
    add_use(f, (uint32_t)use);
  }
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
  }
  for (int i = 0; i < n->count; i++) note_read(g, f, n->in[i]);
}

// ---- Nests ----

static wg_generated *new_generated(void) {
  wg_generated *generated = wg_allocate(sizeof *generated);
  if (generated) *generated = (wg_generated){0};
  return generated;
}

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
  wg_generated *nest = new_generated();
  if (!nest) return NULL;
  nest->is_nest = true;
  collect(g, nest, root);
  WG_PUSH(nest->writes, root->out);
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
  enum { LONGEST_DELAY = 16 };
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
    if (wg_buffer_of(plan, step.node->out)->inlined) continue;
    if (run && (!is_straight || length >= LONGEST_RUN)) finish_run(g, run), run = NULL;
    if (is_straight && !run) {
      step.generated = run = new_generated();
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
  grouping g = {plan, wg_scratch(plan->buffers.count, sizeof(facts))};
  wg_step *steps = plan->steps.at;
  if (!g.of) return;
  for (int at = 0; at < plan->steps.count; at++) classify(&g, steps[at].node);
  for (int first = 0, end = 0; first < plan->steps.count; first = ++end) {
    while (end < plan->steps.count && facts_of(&g, steps[end].node->out)->how == STRAIGHT) end++;
    if (end - first > LONGEST_RUN) sink_steps(&g, first, end);
  }
  for (int at = plan->steps.count - 1; at >= 0; at--) decide(&g, steps[at].node);
  for (int at = 0; at < plan->steps.count && !wg_failed(); at++) {
    const wg_node *n = steps[at].node;
    if (facts_of(&g, n->out)->how == IN_A_NEST && !wg_buffer_of(plan, n->out)->inlined)
      steps[at].generated = make_nest(&g, n);
  }
  replace_steps(&g);
}
