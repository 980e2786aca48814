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

// A dead node is no reader. Gives the cost of the others, if there is an estimate.
static double count_readers(const wg_plan *plan, wg_cost_of *cost_of) {
  double cost = 0;
  wg_table_free(&readers);
  wg_rewritten_has_derivatives = false;
  count_reads(plan->results.at, plan->results.count);
  count_reads(plan->finals.at, plan->finals.count);
  for (int at = plan->trace->count - 1; at >= 0; at--) {
    const wg_node *n = plan->trace->nodes[at];
    bool is_live = n->op->class == WG_EFFECT;
    for (int j = 0; j < wg_output_count(n); j++) is_live |= wg_readers_of(wg_output(n, j)) > 0;
    if (!is_live) continue;
    count_reads(n->in, n->count);
    wg_rewritten_has_derivatives |= n->by_rule;
    if (cost_of) cost += cost_of(n);
  }
  return cost;
}

// What a pass replaces in a plan.
typedef struct {
  wg_trace *trace;
  wg_list results, finals;
} version;

static wg_list copy_of(const wg_list *list) {
  wg_list copy = {0};
  for (int i = 0; i < list->count; i++) wg_list_push(&copy, list->at[i]);
  return copy;
}

void wg_rewrite(wg_plan *plan, bool (*concerns)(const wg_node *n), wg_rewrite_rule *rule,
                wg_cost_of *cost_of) {
  int at = 0;
  while (!wg_failed() && at < plan->trace->count && !concerns(plan->trace->nodes[at])) at++;
  if (wg_failed() || at == plan->trace->count) return;
  version dropped = {plan->trace, copy_of(&plan->results), copy_of(&plan->finals)};
  wg_rewritten = plan;
  double cost = count_readers(plan, cost_of);
  wg_now.rewrite = rule;
  wg_lower(plan, dropped.trace);
  wg_now.rewrite = NULL;
  if (cost_of && !wg_failed() && count_readers(plan, cost_of) > cost) {
    version old = dropped;
    dropped = (version){plan->trace, plan->results, plan->finals};
    plan->trace = old.trace, plan->results = old.results, plan->finals = old.finals;
  }
  wg_table_free(&readers);
  wg_list_free(&dropped.results);
  wg_list_free(&dropped.finals);
  wg_trace_free(dropped.trace);
}
