// What reverse and forward mode share: how a derivative, or the reason that there is none, passes
// along a path. Refusals come from nowhere else.
#pragma once

#include "core/table.h"
#include "core/trace.h"

// The status on the far side of the edge between input i and an output of the node, which holds floats or
// does not. It has no value yet.
wg_flow wg_cross(const wg_node *n, int i, bool to_floats, wg_flow flow, wg_mode mode);

// Of two paths that meet, the one whose status wins.
static inline wg_flow wg_stronger(wg_flow a, wg_flow b) { return b.status > a.status ? b : a; }

// Each output of a checkpoint or a loop may depend on other inputs. So flows enter it as they are, obstacles
// too, and the nodes of its body decide what becomes of them.
static inline bool wg_is_transparent(const wg_node *n) {
  return n->op->subroutines && n->op->class == WG_COMPOSITE;
}

// Whether the node's rule has work to do for a flow that has crossed.
static inline bool wg_enters_rule(const wg_node *n, wg_flow flow) {
  return flow.status == WG_FLOWING || (flow.status != WG_UNREACHED && wg_is_transparent(n));
}

// What a sweep's table knows a tensor by. That is its key, unless it is a value of state: one whose
// assignment has an entry goes by that.
uint64_t wg_flow_id(const wg_table *flows, const wg_tensor *t);

// Adds one more path's flow to a tensor's entry.
void wg_merge(wg_entry *entry, wg_flow flow);

// A fresh identity of `x` that requires a gradient, so that a derivative by it is not confused with one
// by a closure over `x`.
wg_tensor *wg_watch(wg_tensor *x);

// Has detectAnomaly judge what the node's rule made of these cotangents or tangents, which may be NULL.
void wg_audit_rule(const wg_node *n, wg_tensor *result, wg_tensor *const *given, int count);

// Marks what is applied from here on as steps of the node's rule. Gives the context to restore.
wg_context wg_enter_rule(wg_node *n);
