// Ops that are made at run time: checkpoints, custom ops, and nodes that a caller records.
//
// The caller's function runs once, under a capture. What it applied is kept without its values, as the
// new op's decomposition. So a recomputation calls no user code, writes no state, and sees the same
// parameters and random keys as the first run did.
#pragma once

#include "core/trace.h"

// The rules of custom ops live in JS, and go by a number.
typedef struct {
  // Each gives a tensor, or NULL for none, in `answers`. The arguments are the inputs, the output, and then
  // the cotangent or the tangents.
  void (*backward)(int rules, const wg_list *arguments, wg_list *answers);
  void (*jvp)(int rules, const wg_list *arguments, wg_list *answers);
  // The same rules for a batch, where the inputs that are not NULL have a batch dimension.
  int (*batched)(int rules, const wg_list *inputs);
  void (*forget)(int rules);
} wg_host_calls;

extern const wg_host_calls *wg_host;

typedef struct {
  const char *name;
  int rules; // 0 for a checkpoint. The new op owns the number, even if making it fails
  bool has_backward, has_jvp;
  // The inputs that the rules speak of, and the untracked aliases of them that the function was given.
  wg_tensor *const *inputs, *const *aliases;
  int count;
} wg_definition;

// Records `result` as one node. Whatever else it came from, such as a closure, becomes a further input.
wg_tensor *wg_subroutine(const wg_definition *definition, const wg_trace *captured, wg_tensor *result);

// Records on `tape` that `output` comes from the definition's inputs.
void wg_declare(const wg_definition *definition, wg_trace *tape, wg_tensor *output);

// Gives in[0], an answer of the rule of that name, as coming from the other inputs by a path with no rule.
wg_tensor *wg_after_reading(const char *name, wg_tensor **in, int count);
