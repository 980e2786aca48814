// A function as an attribute of a node: what it applied, without the values. It lives as long as its nodes.
#pragma once

#include "core/trace.h"

typedef struct wg_subroutine {
  int refs;
  char *name;      // for errors and tapes, or NULL
  wg_trace *body;  // its inputs stand for the arguments
  wg_list results; // as the body knows them

  // Derivative rules that the caller wrote in JS, by number; or 0. They speak of the first inputs only.
  int rules, ruled_inputs;
  bool has_rule[2]; // by wg_mode

  // The body of a loop or a branch, once a plan has it as a step.
  struct wg_plan *plan;
  void (*free_plan)(struct wg_plan *plan);
  struct wg_subroutine *extends; // one that takes the same inputs, and gives only the first of the results
} wg_subroutine;

// The stage of a body's tensors, which is never open.
#define WG_IN_A_BODY UINT32_MAX

// Told of each number of rules that no subroutine has any longer.
extern void (*wg_forget_rules)(int rules);

// With one reference and no body, or NULL. It owns the rules, even if it cannot be made.
wg_subroutine *wg_subroutine_new(const char *name, int rules);
void wg_subroutine_release(wg_subroutine *s);

static inline wg_subroutine *wg_subroutine_of(const wg_node *n, int k) {
  return ((wg_subroutine **)n->attrs)[k];
}
