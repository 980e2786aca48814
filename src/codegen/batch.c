// A batch starts from *seeds*: costly steps that are alike, and of which none depends on another. It then
// grows by a row, which has a step for each repeat, for as long as all the repeats have the same neighbour.
#include "codegen/batch.h"

#include "codegen/instructions.h"
#include "codegen/straight.h"

enum { FEWEST_REPEATS = 8, MOST_READERS = 16, SEED_DEPTH = 3 };

typedef struct item item;

typedef struct edge {
  item *from, *to; // `from` is NULL for what was made before these steps
  const wg_tensor *tensor;
  int slot;
  struct edge *next; // of those from one item
} edge;

struct item {
  wg_node *node;
  edge *in, *out;
  int readers;
  int level; // at least the seeds on any path to it. It runs after the batches up to that level
  bool is_seed;
  uint64_t form;
  item *next;  // in a list of seeds, or of steps
  item *class; // the first seed of the next class of this level
  const wg_generated *batch;
  int row, repeat;
};

typedef struct {
  wg_plan *plan;
  wg_generated *batch;
  int level, repeats, length;
  item **members; // row by row
  int rows;
} growth;

// ---- Which steps are alike ----

static uint64_t with_layout(uint64_t hash, const wg_tensor *t) {
  hash = wg_mix(hash, t->dtype);
  for (int d = 0; d < t->shape.count; d++) hash = wg_mix(wg_mix(hash, t->shape.at[d]), t->strides[d]);
  return hash;
}

static uint64_t form_of(const wg_node *n) {
  uint64_t hash = with_layout(wg_hash((uintptr_t)n->op, n->attrs, n->op->attrs_bytes), n->out);
  for (int i = 0; i < n->count; i++) hash = with_layout(hash, n->in[i]);
  return hash;
}

// NOLINTNEXTLINE(misc-no-recursion): at most SEED_DEPTH deep
static uint64_t ancestry_of(const item *it, int depth) {
  uint64_t hash = it ? it->form : 0;
  for (int i = 0; it && depth > 1 && i < it->node->count && i < WG_MAX_MAP_INPUTS; i++)
    hash = wg_mix(hash, ancestry_of(it->in[i].from, depth - 1));
  return hash;
}

// How a step would be tied to the members of one repeat, or 0 if it cannot join them. What it reads from
// outside must be ready before the batch, and what reads it from outside must be able to wait.
static uint64_t ties_of(const growth *g, const item *it, int repeat) {
  if (!it || it->batch || it->node->count > WG_MAX_MAP_INPUTS) return 0;
  uint64_t ties = it->form;
  for (int is_out = 0; is_out < 2; is_out++) {
    for (const edge *e = is_out ? it->out : it->in; is_out ? e != NULL : e < it->in + it->node->count;
         e = is_out ? e->next : e + 1) {
      const item *other = is_out ? e->to : e->from;
      if (!other) continue;
      if (other->batch != g->batch) {
        if (is_out == (other->batch || other->level < g->level)) return 0;
        continue;
      }
      if (other->repeat != repeat) return 0;
      ties += wg_mix(wg_mix(2 * other->row + is_out, e->slot), wg_place_of(g->plan, e->tensor)->offset);
    }
  }
  return ties;
}

// ---- Growing ----

static item **row_of(const growth *g, int row) { return g->members + (ptrdiff_t)row * g->repeats; }

// The k-th of a step's operands and readers, which may be NULL.
static item *neighbour_of(const item *it, int k) {
  if (k < it->node->count) return it->in[k].from;
  const edge *e = it->readers <= MOST_READERS ? it->out : NULL;
  for (k -= it->node->count; e && k; k--) e = e->next;
  return e ? e->to : NULL;
}

static int neighbour_count(const item *it) { return it->node->count + it->readers; }

static void enrol_row(growth *g) {
  for (int k = 0; k < g->repeats; k++) {
    item *it = row_of(g, g->rows)[k];
    it->batch = g->batch, it->row = g->rows, it->repeat = k;
  }
  g->length += wg_straight_length(row_of(g, g->rows++)[0]->node);
}

static void try_neighbour(growth *g, int row, const item *example) {
  uint64_t ties = g->length < WG_LONGEST_RUN ? ties_of(g, example, 0) : 0;
  for (int k = 0; ties && k < g->repeats; k++) {
    const item *member = row_of(g, row)[k];
    int j = 0;
    while (ties_of(g, neighbour_of(member, j), k) != ties)
      if (++j == neighbour_count(member)) return;
    row_of(g, g->rows)[k] = neighbour_of(member, j);
  }
  if (ties) enrol_row(g);
}

// NOLINTBEGIN(bugprone-sizeof-expression): the lists hold pointers

// Lists a row, with what it reads and writes outside the batch. Gives what it gains by sharing a vector, less
// the elements that it moves lane by lane.
static int list_row(const growth *g, item *const *row) {
  const wg_node *n = row[0]->node;
  bool is_stored = false, varies[WG_MAX_MAP_INPUTS] = {0};
  for (int k = 0; k < g->repeats; k++) {
    const item *it = row[k];
    int outside = wg_buffer_of(g->plan, it->node->out)->readers;
    for (const edge *e = it->out; e; e = e->next) outside -= e->to->batch == g->batch;
    is_stored |= outside > 0;
    WG_PUSH(g->batch->nodes, it->node);
    for (int i = 0; i < n->count; i++) {
      if (it->in[i].from && it->in[i].from->batch == g->batch) continue;
      varies[i] |= it->node->in[i] != n->in[i];
      WG_PUSH(g->batch->reads, it->node->in[i]);
    }
  }
  for (int k = 0; is_stored && k < g->repeats; k++) WG_PUSH(g->batch->writes, row[k]->node->out);
  int gain = wg_straight_length(n) * (row[0]->is_seed ? 5 : 1) - is_stored * n->out->size;
  for (int i = 0; i < n->count; i++) gain -= varies[i] * n->in[i]->size;
  return gain;
}

// The batch that grows from a list of seeds, or NULL if none pays.
static wg_generated *batch_from(growth g, item *seeds) {
  for (item *it = seeds; it; it = it->next)
    if (!it->batch) g.members[g.repeats++] = it;
  if (g.repeats < FEWEST_REPEATS || !(g.batch = wg_new_generated("generated, a loop over repeats")))
    return NULL;
  g.batch->repeats = g.repeats;
  enrol_row(&g);
  for (int row = 0; row < g.rows; row++)
    for (int j = 0; j < neighbour_count(row_of(&g, row)[0]); j++)
      try_neighbour(&g, row, neighbour_of(row_of(&g, row)[0], j));

  int gain = 0;
  const item *last = NULL;
  for (int listed = 0; listed < g.rows; listed++) { // in the order that the first repeat has
    item *const *next = NULL;
    for (int row = 0; row < g.rows; row++)
      if ((!last || *row_of(&g, row) > last) && (!next || *row_of(&g, row) < *next)) next = row_of(&g, row);
    gain += list_row(&g, next);
    last = *next; // NOLINT(clang-analyzer-core.NullDereference): a row is left
  }
  if (gain >= 0) return g.batch;
  for (int m = 0; m < g.rows * g.repeats; m++) g.members[m]->batch = NULL;
  wg_generated_free(g.batch);
  return NULL;
}

// ---- The whole ----

// Gives the highest level.
static int connect(const wg_plan *plan, const wg_step *steps, item *items, int count) {
  int edge_count = 0, top = 0;
  for (int k = 0; k < count; k++) edge_count += steps[k].node->count;
  edge *e = wg_scratch(edge_count, sizeof(edge));
  for (int k = 0; k < count && !wg_failed(); k++) {
    item *it = &items[k];
    wg_node *n = steps[k].node;
    *it = (item){n, e, .is_seed = wg_is_costly(n), .form = form_of(n)};
    for (int i = 0; i < n->count; i++, e++) {
      const wg_buffer *buffer = wg_buffer_of(plan, n->in[i]);
      if (!buffer || !buffer->first) continue;
      item *from = &items[buffer->first - 1];
      *e = (edge){from, it, n->in[i], i, from->out};
      from->out = e;
      from->readers++;
      if (from->level > it->level) it->level = from->level;
    }
    it->level += it->is_seed;
    if (it->level > top) top = it->level;
    wg_buffer_of(plan, n->out)->first = k + 1; // which is free until the arena is planned
  }
  for (int k = 0; k < count; k++) wg_buffer_of(plan, steps[k].node->out)->first = 0;
  // A cheap step with one reader can wait for it, and then does not keep its operands out of a batch.
  for (item *it = items + count; it-- > items && !wg_failed();)
    if (!it->is_seed && it->readers == 1 && it->in[0].from)
      it->level = it->out->to->level - it->out->to->is_seed;
  return top;
}

int wg_batch_steps(wg_plan *plan, int first, int end) {
  int count = end - first;
  wg_step *steps = plan->steps.at;
  item *items = wg_scratch(count, sizeof(item));
  int top = connect(plan, steps + first, items, items ? count : 0);
  item **members = wg_scratch(2 * (size_t)count, sizeof(item *)); // with room for a row that is only tried
  struct {
    item *classes, *steps;
    int batches; // up to this level
    int phase;   // the last level that has any
  } *levels = wg_scratch(top + 1, sizeof *levels);
  wg_step *batches = wg_scratch(count / FEWEST_REPEATS, sizeof(wg_step));
  if (wg_failed()) return end;

  wg_table classes = {0};
  for (item *it = items + count; it-- > items && !wg_failed();) {
    if (!it->is_seed) continue;
    wg_entry *class = wg_table_add(&classes, wg_mix(ancestry_of(it, SEED_DEPTH), it->level) | 1);
    if (class->mark) {
      it->next = items[class->mark - 1].next, items[class->mark - 1].next = it;
    } else {
      class->mark = (int)(it - items) + 1;
      it->class = levels[it->level].classes, levels[it->level].classes = it;
    }
  }
  wg_table_free(&classes);

  int made = 0;
  for (int level = 1; level <= top; levels[level++].batches = made) {
    levels[level].phase = levels[level - 1].phase;
    for (item *seeds = levels[level].classes; seeds; seeds = seeds->class) {
      wg_generated *batch = batch_from((growth){plan, .level = level, .members = members}, seeds);
      if (!batch) continue;
      batches[made++] = (wg_step){members[0]->node, .generated = batch};
      levels[level].phase = level;
    }
  }

  // The other steps keep their order between one level that has batches and the next.
  for (item *it = items + count; it-- > items;) {
    item **list = &levels[levels[it->level].phase].steps;
    if (!it->batch) it->next = *list, *list = it;
  }
  for (int level = 0, b = 0; level <= top; level++) {
    while (b < levels[level].batches) steps[first++] = batches[b++];
    for (item *it = levels[level].steps; it; it = it->next) steps[first++] = (wg_step){it->node};
  }
  return first;
}

// NOLINTEND(bugprone-sizeof-expression)
