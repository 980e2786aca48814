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

static bool is_needed(const wg_table *table, const wg_node *n) {
  const wg_entry *entry = find(table, n->out);
  return n->op->class == WG_EFFECT || (entry && !entry->flow.value);
}

static wg_tensor *batch_by_decomposition(const wg_node *n, wg_tensor **in) {
  wg_trace *staging = wg_trace_new(WG_STAGING);
  wg_tensor *out = &wg_poison;
  if (wg_open(staging)) {
    for (int i = 0; i < n->count; i++)
      if (wg_is_batched(n, in, i)) in[i] = wg_stand_in(staging, in[i], n->in[i]->shape);
    wg_node twin = *n;
    twin.in = in;
    if (!wg_failed()) out = n->op->decompose(&twin);
    wg_close();
    wg_replay(staging, staging->values.at, &out, 1);
  }
  wg_borrow(out);
  wg_trace_free(staging);
  return out;
}

static wg_tensor *apply_to(const wg_node *n, wg_tensor **in) {
  for (int i = 0; i < n->count; i++) {
    if (!wg_is_batched(n, in, i)) continue;
    int32_t size = in[i]->shape.at[0];
    if (!size) return wg_empty(wg_batch_of(0, n->out->shape), n->out->dtype);
    return n->op->batch ? n->op->batch(n, in, size) : batch_by_decomposition(n, in);
  }
  return wg_apply(n->op, in, n->count, n->attrs);
}

static void run_node(wg_table *table, const wg_node *n, int position) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor *few[4], **in = n->count <= 4 ? few : wg_scratch(n->count, sizeof(wg_tensor *));
  if (in) {
    for (int i = 0; i < n->count; i++) in[i] = value_of(table, n->in[i]);
    wg_context outer = wg_now;
    const char *blamed = wg_blamed;
    if (!blamed && !n->op->destroy) wg_blamed = n->op->name;
    if (n->origin)
      wg_now.origin = n->origin;
    else if (wg_now.inlines && !n->op->destroy)
      wg_now.origin = (wg_node *)n; // to blame at run time
    if (n->source.line) wg_now.source = n->source;
    wg_now.by_rule = n->by_rule;
    wg_now.default_dtype = n->default_dtype;
    wg_now.audit = NULL; // the trace holds the checks that were asked for
    wg_tensor *out = apply_to(n, in);
    wg_now = outer;
    wg_blamed = blamed;
    wg_entry_set(add(table, n->out), out);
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
