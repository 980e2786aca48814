// Ops whose derivative rules the caller wrote in JS: custom ops, and nodes that a caller records on a tape.
#pragma once

#include "transform/subroutine.h"

// The rules live in JS, and go by a number.
typedef struct {
  // The arguments are the inputs, the outputs, and then the cotangents or the tangents. The rule gives a
  // tensor in `answers`, or NULL for none, for each input or for each output.
  void (*rule)(int rules, wg_mode mode, int inputs, const wg_list *arguments, wg_list *answers);
  // The same rules for a batch, where the inputs that are not NULL have a batch dimension.
  int (*batched)(int rules, const wg_list *inputs);
} wg_host_calls;

extern const wg_host_calls *wg_host;

typedef struct {
  const char *name;
  int rules;              // the new node owns the number, even if making it fails
  bool has_rule[2];       // by wg_mode
  wg_arguments arguments; // the inputs that the rules speak of
} wg_definition;

// Records the `results` of a custom op's forward as the outputs of one node.
void wg_custom_op(const wg_definition *definition, const wg_trace *captured, wg_list *results);

// Records on `tape` that `output` comes from the definition's arguments.
void wg_declare(const wg_definition *definition, wg_trace *tape, wg_tensor *output);

// Gives in[0], an answer of the rule of that name, as coming from the other inputs by a path with no rule.
wg_tensor *wg_after_reading(const char *name, wg_tensor **in, int count);
