#include "tuned/rewrite.h"

wg_plan *wg_rewritten;
bool wg_rewritten_has_derivatives;
static wg_table readers; // by address

int wg_readers_of(const wg_tensor *old) {
  const wg_entry *entry = wg_table_find(&readers, (uintptr_t)old);
  return entry ? entry->mark : 0;
}

static void count_reads(wg_tensor *const *tensors, int count) {
  for (int i = 0; i < count; i++)
    if (tensors[i]) wg_table_add(&readers, (uintptr_t)tensors[i])->mark++;
}

// A dead node is no reader.
static void count_readers(const wg_plan *plan) {
  wg_rewritten_has_derivatives = false;
  count_reads(plan->results.at, plan->results.count);
  count_reads(plan->finals.at, plan->finals.count);
  for (int at = plan->trace->count - 1; at >= 0; at--) {
    const wg_node *n = plan->trace->nodes[at];
    bool is_live = n->op->class == WG_EFFECT;
    for (int j = 0; j < wg_output_count(n); j++) is_live |= wg_readers_of(wg_output(n, j)) > 0;
    if (is_live) count_reads(n->in, n->count);
    wg_rewritten_has_derivatives |= is_live && n->by_rule;
  }
}

void wg_rewrite(wg_plan *plan, bool (*concerns)(const wg_node *n), wg_rewrite_rule *rule) {
  wg_trace *old = plan->trace;
  int at = 0;
  while (!wg_failed() && at < old->count && !concerns(old->nodes[at])) at++;
  if (wg_failed() || at == old->count) return;
  count_readers(plan);
  wg_rewritten = plan;
  wg_now.rewrite = rule;
  wg_lower(plan, old);
  wg_now.rewrite = NULL;
  wg_table_free(&readers);
  wg_trace_free(old);
}
