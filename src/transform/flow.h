// What reverse and forward mode share: how a derivative, or the reason that there is none, passes
// along a path. Refusals come from nowhere else.
#pragma once

#include "core/table.h"
#include "core/trace.h"

// The status on the far side of the edge between input i and the node's output, in either direction.
// It has no value yet. `has_rule` is whether the op has a rule for that direction.
wg_flow wg_cross(const wg_node *n, int i, wg_flow flow, bool has_rule);

// What a sweep's table knows a tensor by. That is its key, unless it is a value of state: one whose
// assignment has an entry goes by that.
uint64_t wg_flow_id(const wg_table *flows, const wg_tensor *t);

// Adds one more path's flow to a tensor's entry.
void wg_merge(wg_entry *entry, wg_flow flow);

// A fresh identity of `x` that requires a gradient, so that a derivative by it is not confused with one
// by a closure over `x`.
wg_tensor *wg_watch(wg_tensor *x);

// Marks what is applied from here on as steps of the node's rule. Gives the context to restore.
wg_context wg_enter_rule(wg_node *n);
