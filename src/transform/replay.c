#include "transform/replay.h"

#include "core/table.h"
#include "ops/classes.h"

// Entries go by address, since the values of one piece of state share a key. An entry's mark is one
// more than the position of the last node that reads it.
static wg_entry *find(const wg_table *table, const wg_tensor *t) {
  return wg_table_find(table, (uintptr_t)t);
}
static wg_entry *add(wg_table *table, const wg_tensor *t) { return wg_table_add(table, (uintptr_t)t); }

static wg_tensor *value_of(const wg_table *table, wg_tensor *t) {
  const wg_entry *entry = t ? find(table, t) : NULL;
  return entry && entry->flow.value ? entry->flow.value : t;
}

// The entry of an output that something reads, unless its value is known already; else NULL.
static wg_entry *wanted(const wg_table *table, const wg_node *n, int j) {
  wg_entry *entry = find(table, wg_output(n, j));
  return entry && !entry->flow.value ? entry : NULL;
}

static bool is_needed(const wg_table *table, const wg_node *n) {
  for (int j = 0; j < wg_output_count(n); j++)
    if (wanted(table, n, j)) return true;
  return n->op->class == WG_EFFECT;
}

void wg_decompose(const wg_node *n, wg_tensor **in, wg_list *results) {
  wg_node twin = *n;
  twin.in = in;
  if (wg_failed()) return;
  if (n->op->decompose_all)
    n->op->decompose_all(&twin, results);
  else
    wg_list_push(results, n->op->decompose(&twin));
}

static void batch_by_decomposition(const wg_node *n, wg_tensor **in, wg_list *results) {
  wg_trace *staging = wg_trace_new(WG_STAGING);
  if (wg_open(staging)) {
    for (int i = 0; i < n->count; i++)
      if (wg_is_batched(n, in, i)) in[i] = wg_stand_in(staging, in[i], n->in[i]->shape);
    wg_decompose(n, in, results);
    wg_close();
    wg_tensor **outputs = wg_list_take(results);
    wg_replay(staging, staging->values.at, outputs, wg_output_count(n));
    for (int j = 0; j < wg_output_count(n) && !wg_failed(); j++) wg_list_push(results, outputs[j]);
  }
  wg_trace_free(staging);
}

static void apply_to_batch(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results) {
  if (!size) {
    for (int j = 0; j < wg_output_count(n); j++)
      wg_list_push(results, wg_empty(wg_batch_of(0, wg_output(n, j)->shape), wg_output(n, j)->dtype));
  } else if (n->op->batch) {
    wg_list_push(results, n->op->batch(n, in, size));
  } else if (n->op->batch_all) {
    n->op->batch_all(n, in, size, results);
  } else {
    batch_by_decomposition(n, in, results);
  }
}

static void apply_to(const wg_node *n, wg_tensor **in, wg_list *results) {
  int batched = 0;
  while (batched < n->count && !wg_is_batched(n, in, batched)) batched++;
  if (batched < n->count)
    apply_to_batch(n, in, in[batched]->shape.at[0], results);
  else
    wg_apply_all(n->op, in, n->count, n->attrs, results);
}

static void run_node(wg_table *table, const wg_node *n, int position) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor *few[4], **in = n->count <= 4 ? few : wg_scratch(n->count, sizeof(wg_tensor *));
  if (in) {
    for (int i = 0; i < n->count; i++) in[i] = value_of(table, n->in[i]);
    wg_context outer = wg_now;
    const char *blamed = wg_blamed;
    if (!blamed && !n->op->subroutines) wg_blamed = n->op->name;
    if (n->origin)
      wg_now.origin = n->origin;
    else if (wg_now.inlines && !n->op->subroutines)
      wg_now.origin = (wg_node *)n; // to blame at run time
    if (n->source.line) wg_now.source = n->source;
    wg_now.by_rule = n->by_rule;
    wg_now.default_dtype = n->default_dtype;
    wg_now.audit = NULL; // the trace holds the checks that were asked for
    wg_now.rewrite = NULL;
    wg_list results = {0};
    if (!outer.rewrite || !outer.rewrite(n, in, &results)) apply_to(n, in, &results);
    wg_now = outer;
    wg_blamed = blamed;
    for (int j = 0; j < results.count && !wg_failed(); j++)
      if (wanted(table, n, j)) wg_entry_set(wanted(table, n, j), results.at[j]);
    wg_list_free(&results);
  }
  for (int i = 0; i < n->count; i++) {
    wg_entry *entry = n->in[i] ? find(table, n->in[i]) : NULL;
    if (entry && entry->mark == position + 1) wg_entry_set(entry, NULL);
  }
  wg_drain(mark, NULL);
}

void wg_replay(const wg_trace *trace, wg_tensor *const *values, wg_tensor **outputs, int count) {
  if (wg_failed()) return;
  wg_table table = {0};
  wg_table_reserve(&table, trace->count + trace->inputs.count);
  for (int i = 0; i < trace->inputs.count; i++) wg_entry_set(add(&table, trace->inputs.at[i]), values[i]);
  for (int i = 0; i < count; i++)
    if (outputs[i]) add(&table, outputs[i])->mark = INT32_MAX;

  for (int at = trace->count - 1; at >= 0; at--) {
    const wg_node *n = trace->nodes[at];
    for (int i = 0, needed = is_needed(&table, n); needed && i < n->count; i++) {
      wg_entry *entry = n->in[i] ? add(&table, n->in[i]) : NULL;
      if (entry && !entry->mark) entry->mark = at + 1;
    }
  }
  for (int at = 0; at < trace->count && !wg_failed(); at++)
    if (is_needed(&table, trace->nodes[at])) run_node(&table, trace->nodes[at], at);

  for (int i = 0; i < count; i++)
    outputs[i] = wg_failed() ? &wg_poison : wg_borrow(value_of(&table, outputs[i]));
  wg_table_free(&table);
}
