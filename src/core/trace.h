// Traces: append-only lists of nodes, in which inputs come before their users. The open ones form a
// stack, and each node is offered to them from the top down.
#pragma once

#include "core/table.h"

typedef enum {
  WG_TAPE,    // takes the nodes that have a tracked input
  WG_STAGING, // takes the nodes that depend on its placeholders, and hides them from the traces below
  WG_CAPTURE, // takes every node, and hides it from the traces below
} wg_trace_kind;

typedef struct wg_trace {
  wg_trace_kind kind;
  bool enabled;
  bool is_for_a_step; // tape: an optimizer will update the sources; see core/state.h
  uint32_t serial;    // a trace that opens inside another has a larger one
  uint64_t first_key; // tensors made since the trace have this key or a later one
  wg_node **nodes;
  int count, capacity;
  wg_list inputs, values; // staging: the placeholders, and what each stands for
  wg_tensor *example;     // the placeholder for the position in a batch, or in a loop

  // Staging, for code that may never run: it also takes the nodes that use tensors from before it.
  bool defers;
  const struct wg_trace *outer_deferring;
} wg_trace;

// Where the engine stands. Whoever changes a field saves the whole, and restores it afterwards.
typedef struct {
  int floor;       // the traces below this depth see nothing
  wg_node *origin; // what new nodes are marked with
  wg_source source;
  wg_dtype default_dtype; // of the floats that come of plain numbers, of whole numbers or of nothing
  // Set by gradcheck, and by a program in float64: a float64 operand, even a scalar, makes any op work in
  // float64.
  bool widens;
  bool by_rule;
  bool drops_obstacles;      // a sweep forgets the paths that it would refuse, which a loop has accounted for
  bool inlines;              // a composite without a kernel is recorded as its steps
  bool spells_out;           // so is a fused kernel with several outputs, for a program that people will read
  bool strong_zeros;         // a sweep has them; see transform/strong_zeros.h
  const wg_trace *deferring; // the innermost open trace that defers
  // Set by a pass of jit: what a replay does in the place of applying a node to `in`, unless it gives false.
  bool (*rewrite)(const wg_node *n, wg_tensor **in, wg_list *results);
  // Set by detectAnomaly: judges `result`, which came from the node's inputs and, in a rule, from `g`.
  void (*audit)(const wg_node *n, wg_tensor *result, wg_tensor *g);
  // Set in a rule, for strong zeros: may replace the outputs of a node that reads what is `followed`.
  void (*mend)(wg_node *n);
  wg_table *followed;
} wg_context;

extern wg_context wg_now;

// The dtype that an op computes in where no operand is a float.
static inline wg_dtype wg_default_float(void) { return wg_now.widens ? WG_FLOAT64 : wg_now.default_dtype; }

// What a dtype option stands for.
static inline wg_dtype wg_chosen_dtype(int32_t option) {
  return option == WG_DEFAULT_DTYPE ? wg_now.default_dtype : (wg_dtype)option;
}

// The staging trace of the function that is being compiled, which is at the bottom of the stack; or NULL.
extern wg_trace *wg_compiling;

enum { WG_MAX_DEPTH = 256 };

// NULL on failure; wg_trace_free ignores that.
wg_trace *wg_trace_new(wg_trace_kind kind);
void wg_trace_clear(wg_trace *trace);
void wg_trace_free(wg_trace *trace);
bool wg_trace_append(wg_trace *trace, wg_node *node);

// Call wg_close once for each wg_open that gave true.
bool wg_open(wg_trace *trace);
void wg_close(void);
int wg_depth(void);
wg_trace *wg_open_at(int at);

// Says that when the trace is replayed, `placeholder` has this value.
void wg_bind(wg_trace *staging, wg_tensor *placeholder, wg_tensor *value);

// A placeholder of a staging trace, which stands for `value` or for one example of it.
wg_tensor *wg_stand_in(wg_trace *staging, wg_tensor *value, wg_dims shape);

// Makes a placeholder the same as `t` to every derivative.
void wg_stand_for(wg_tensor *placeholder, const wg_tensor *t);

// The innermost stage among the inputs, or 0 if all have values. A placeholder whose trace has closed
// is an error.
uint32_t wg_stage_of(wg_tensor *const *in, int count);
bool wg_expect_values(const wg_tensor *t);

static inline bool wg_is_tracked(const wg_tensor *t) {
  return t->requires_grad || (t->node && t->node->tracked);
}

// Offers a finished node to the open traces.
void wg_record(const wg_node *n);

bool wg_is_taping(void);

// Hands what the open captures have taken so far to the traces below, as if they had opened only now.
void wg_reveal_captures(void);

// Puts a node whose output already exists on `tape`, and on the other tapes that would see it.
void wg_record_on(wg_trace *tape, const wg_node *n);

// A copy on the heap, with one reference, or NULL.
wg_node *wg_node_copy(const wg_node *n);
void wg_node_release(wg_node *node);
