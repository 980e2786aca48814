// How a node with no rule of its own is differentiated: its decomposition is put on a small tape, and
// the same sweep runs over that.
//
// A library op, or a loop, is expanded on placeholders, and only what the derivative turns out to need is
// computed. A checkpoint is expanded on values, because it may hold custom rules that read them.
#pragma once

#include "transform/flow.h"

typedef struct {
  const wg_node *node;
  wg_trace *tape;
  wg_tensor **in, **out; // the node's operands and outputs, as the tape knows them
  wg_trace *staging;
  wg_context outer;
} wg_expansion;

// The inputs whose flow enters the rule are watched. Always call wg_finish_expansion, even after a failure.
wg_expansion wg_begin_expansion(const wg_node *n, const wg_flow *flows);

// A cotangent or tangent, as the expansion knows it.
wg_tensor *wg_bring_in(const wg_expansion *e, wg_tensor *t);

// Turns the values of these flows into ones that hold outside the expansion.
void wg_finish_expansion(wg_expansion *e, wg_flow *results, int count);
