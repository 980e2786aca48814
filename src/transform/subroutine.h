// From the caller's function to a subroutine, and the checkpoint, which is a plain call of one.
//
// The function runs once, under a capture. What it applied is kept without its values, as the body. So a
// recomputation calls no user code, writes no state, and sees the same parameters and random keys as the
// first run did.
#pragma once

#include "core/subroutine.h"

#define WG_CALLS_A_SUBROUTINE .form = WG_PIECES, .subroutines = 1, .attrs_bytes = sizeof(wg_subroutine *)

// The arguments of a call, and the untracked aliases of them that the function was given.
typedef struct {
  wg_tensor *const *values, *const *aliases;
  int count;
} wg_arguments;

// Gives `s` the body that computes `results`, and pushes what it takes onto `inputs`: the arguments' values,
// and whatever else the results came from, such as a closure.
void wg_give_body(wg_subroutine *s, wg_arguments arguments, const wg_trace *captured, const wg_list *results,
                  wg_list *inputs);

// That, and records the results as the outputs of one node of `op`, which has `s` as its attribute. It takes
// over the reference to `s`.
void wg_record_call(const wg_op *op, wg_subroutine *s, wg_arguments arguments, const wg_trace *captured,
                    wg_list *results);

// The decomposition of such an op.
void wg_run_body(const wg_node *n, wg_list *results);

// The same on other inputs, such as a batch. Gives the capture of that run, which the caller must free.
wg_trace *wg_capture_body(const wg_node *n, wg_tensor **in, wg_list *results);

void wg_checkpoint(const wg_trace *captured, wg_list *results);
