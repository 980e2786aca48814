// Passes that rewrite a plan's trace, so that it runs kernels which only pay under jit.
//
// A pass is a replay in which a rule may take a node's place. The rule is given the old node and the new
// values of its inputs, and applies whatever ops it likes. What it leaves unread is dropped later.
#pragma once

#include "compile/plan.h"

// Pushes the node's new outputs, or gives false to leave it as it is.
typedef bool wg_rewrite_rule(const wg_node *n, wg_tensor **in, wg_list *results);

// An estimate of a node's time, in any unit.
typedef double wg_cost_of(const wg_node *n);

// Runs a pass, if the trace has a node that `concerns` it. With `cost_of`, a pass that raises the cost is
// undone.
void wg_rewrite(wg_plan *plan, bool (*concerns)(const wg_node *n), wg_rewrite_rule *rule,
                wg_cost_of *cost_of);

// For a rule: the plan that is being rewritten, whether it has steps of derivative rules, and how often an
// old tensor is read.
extern wg_plan *wg_rewritten;
extern bool wg_rewritten_has_derivatives;
int wg_readers_of(const wg_tensor *old);

// The node that made a placeholder, if it is of that op; else NULL.
static inline const wg_node *wg_made_by(const wg_tensor *t, const wg_op *op) {
  return t && t->stage && t->node && t->node->op == op ? t->node : NULL;
}

// For a rule with one output: pushes it, unless it is NULL.
static inline bool wg_give(wg_list *results, wg_tensor *t) {
  if (t) wg_list_push(results, t);
  return t;
}
