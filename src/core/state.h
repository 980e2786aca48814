// Mutable state: parameters and buffers. A handle points to an immutable value, and a write points it
// to another, so whoever took the old value keeps it. All the values of one handle share its key.
//
// A derivative by a parameter is by the value that it had when the tape began. So under a tape, an
// assignment to it is a node, and the new value's `version` is the key of that node's output. Any other
// value has the handle's key as its version. An optimizer's step keeps the version: as in PyTorch, it counts
// as subtracting a constant. The step itself changes the parameter's latest value, so its gradient must be by
// that, and its sweep passes over the assignments to the parameters that it trains.
//
// While a function is being compiled, each handle that it touches points to a placeholder instead, and
// writes become nodes.
#pragma once

#include "core/trace.h"
#include "kernels/update.h"

// A temporary handle with the value and the name of `t`.
wg_tensor *wg_state_new(wg_tensor *t, bool requires_grad);

// Lets go of the value, although a compiled function may still hold the handle.
void wg_retire(wg_tensor *state);

// Makes the state an input of the function that is being compiled, and undoes that for all of them.
// `finals` receives, for each input of the trace, what the state then holds if it was written, or NULL.
// With no `finals`, the trace is given up.
void wg_enlist(wg_tensor *state);
void wg_discharge(wg_trace *compiled, wg_list *finals);

// What an op is given when the caller passes `t`.
static inline wg_tensor *wg_read(wg_tensor *t) {
  if (!t || !t->current) return t;
  if (wg_compiling && !t->stage) wg_enlist(t);
  return t->current;
}

void wg_set_requires_grad(wg_tensor *t, bool requires_grad);

// Freezes or unfreezes a parameter from now on. What has used it already is not affected.
void wg_set_trainable(wg_tensor *state, bool is_trainable);

// Writes values[i] to states[i]: all of them, or on failure none.
void wg_assign(wg_tensor *const *states, wg_tensor *const *values, int count);

// Gives the state a value that it had before, and freezes it or not as it was then. This cannot fail.
void wg_restore(wg_tensor *state, wg_tensor *earlier);

// Gives the state a value that nothing else can see, so that it may change in place.
void wg_make_private(wg_tensor *state);

// What an optimizer's step does to one parameter. All but the gradient are handles on state.
typedef struct {
  wg_tensor *weights, *gradient, *step, *moments[WG_MAX_MOMENTS];
} wg_trainee;

// Updates every trainee, or on failure none. `lr` is a scalar, which takes the place of the settings' own.
void wg_optimize(wg_update_kernel *kernel, const wg_settings *settings, wg_tensor *lr,
                 const wg_trainee *trainees, int count);

// The node of an assignment under a tape: input 0, in the place of input 1.
extern const wg_op wg_op_assign;

// The node of a compiled write: a copy of input 0 as the next value of the state that has this key.
extern const wg_op wg_op_write;

typedef struct {
  uint64_t key;
  wg_dtype dtype;
} wg_write_attrs;
