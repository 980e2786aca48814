// Loops and branches: nodes whose subroutines are traced on placeholders, and run as compiled plans.
//
// A rule calls the body again on new placeholders, transforms that with the ordinary sweep or replay, and
// makes a new node of the result. Arrays of tensors here are temporaries, and are NULL after a failure.
#pragma once

#include "core/subroutine.h"
#include "ops/classes.h"
#include "transform/flow.h"

// ---- Bodies (body.c) ----

static inline wg_tensor **wg_tensors(int count) { return wg_scratch(count, sizeof(wg_tensor *)); }
static inline wg_flow *wg_flows(int count) { return wg_scratch(count, sizeof(wg_flow)); }
static inline wg_tensor *wg_zeros_like(const wg_tensor *t) { return wg_constant(t->shape, 0, t->dtype); }

// Opens the staging trace of a new body, or gives NULL. Its arguments are made with wg_stand_in. Unless it
// `defers`, what depends on none of them is computed outside it.
wg_trace *wg_open_body(bool defers);
void wg_close_body(const wg_trace *staging);

// Stand-ins for a value, and for one row of it.
wg_tensor *wg_carry_of(wg_trace *staging, wg_tensor *value);
wg_tensor *wg_row_of(wg_trace *staging, wg_tensor *rows);

// The subroutine that takes the trace's stand-ins and then its closures, whose values go onto `inputs`.
wg_subroutine *wg_subroutine_from(const wg_trace *staging, wg_tensor **results, int count, wg_list *inputs);

// Applies an op, and takes over the references to its subroutines. They hold detectAnomaly's checks.
void wg_apply_unaudited(const wg_op *op, wg_tensor **in, int count, void *attrs, wg_list *results);

// Applies the body's nodes to `in`, any of which may be a batch, and gives the results.
wg_tensor **wg_call_body(const wg_subroutine *s, wg_tensor *const *in);

// The same for the examples that `mask` picks, of which there must be one. The others' results mean nothing,
// but they can neither fail nor spoil a derivative.
wg_tensor **wg_call_where(wg_tensor *mask, const wg_subroutine *s, wg_tensor *const *in);

// For each example of `like`'s shape, `a` where the mask holds and `b` elsewhere.
wg_tensor *wg_pick_examples(wg_tensor *mask, wg_tensor *a, wg_tensor *b, const wg_tensor *like);
wg_tensor *wg_any_example(wg_tensor *mask);

// A call on a tape of its own, with fresh identities for the inputs that are watched.
typedef struct {
  wg_trace *tape;
  wg_tensor **in, **out;
  const bool *watched;
  int inputs, outputs;
} wg_taped;

wg_taped wg_call_on_tape(const wg_subroutine *s, wg_tensor *const *in, const bool *watched);

// Gives the flows at the far end, from those `given` at the outputs in reverse mode, or at the inputs in
// forward mode. It frees the tape.
wg_flow *wg_sweep(const wg_taped *call, wg_mode mode, const wg_flow *given);

// Which of these flows have reached their tensors.
bool *wg_reached(const wg_flow *flows, int count);

// ---- Loops (loop.c, derivatives.c) ----

// The body takes carries, rows and constants, and gives the next carries and rows. The node takes the first
// carries, the stacks of rows and the constants, and gives the last carries and stacks.
typedef struct {
  wg_subroutine *body;
  int32_t length; // or WG_UNSET, for a while loop with no bound
  int32_t carries, rows;
  bool reverse, checkpoint;
  bool stops; // a while loop: it has no rows, and ends once carry 0 is false
} wg_loop_attrs;

static inline const wg_loop_attrs *wg_loop_of(const wg_node *n) { return n->attrs; }

// Applies a loop, and gives its outputs. It takes over the reference to the body.
wg_tensor **wg_apply_loop(wg_loop_attrs loop, wg_tensor **in, int count);

// The same for a closed trace, which has a stand-in for each carry and then for each row.
wg_tensor **wg_loop_from(wg_loop_attrs loop, const wg_trace *staging, wg_tensor **results, int count);

// Applies one iteration of a while loop, which leaves the carries as they are if the loop has ended.
wg_tensor **wg_step_unless_ended(const wg_subroutine *body, wg_tensor *const *in);

bool wg_loop_reverse(const wg_node *n, const wg_flow *arriving, wg_flow *shares);
void wg_loop_forward(const wg_node *n, const wg_flow *flows, wg_flow *results);

// ---- Branches (cond.c) ----

// A closed trace that defers, and what it gives.
typedef struct {
  wg_trace *staging;
  wg_tensor **results;
} wg_branch;

// Applies a cond, and gives its outputs. A NULL result stands for zeros, and for no output if both are NULL.
wg_tensor **wg_cond_from(wg_tensor *predicate, const wg_branch branches[2], int count);

// The same, and it frees the traces.
wg_tensor **wg_end_cond(wg_tensor *predicate, const wg_branch branches[2], int count);

// ---- What callers ask for (calls.c). The traces are closed, and stay the caller's. ----

// Gives the stand-ins for a body's carries and rows.
wg_tensor **wg_begin_loop(wg_trace *staging, wg_tensor **values, int carries, int rows);
wg_tensor **wg_end_scan(wg_loop_attrs loop, wg_trace *staging, wg_tensor **results, int count);

// What a loop says once it has used up its steps. It may do so in a plan, long after its caller has returned.
typedef struct {
  const char *op, *why;
} wg_overrun;

// Both traces defer, and began with the same carries.
wg_tensor **wg_end_while(int32_t max_steps, wg_overrun overrun, wg_trace *test, wg_tensor *verdict,
                         wg_trace *body, wg_tensor **results);

// ---- Running (run.c) ----

void wg_prepare_bodies(struct wg_plan *plan, int step);
void wg_run_loop(const wg_node *n);
void wg_run_branch(const wg_node *n);
