// A compiled function: a list of kernels over buffers whose places were settled in advance.
//
// The passes, in order: lower.c inlines composites and merges repeated nodes; src/tuned/, if it is linked,
// picks faster kernels; layout.c resolves views and drops dead steps; recompute.c shortens the lives of cheap
// values; the code generator, if there is one, takes the steps that it does better; fuse.c joins the
// element-wise steps that are left; arena.c gives each buffer its place; and the generator then writes its
// code.
#pragma once

#include "core/link.h"
#include "core/table.h"
#include "core/trace.h"
#include "kernels/map.h"
#include "kernels/random.h"

typedef enum { WG_IN_ARENA, WG_AN_INPUT, WG_A_RESULT } wg_buffer_kind;

typedef struct {
  wg_buffer_kind kind;
  int index; // among the inputs or the results
  size_t bytes, offset;
  int first, last; // the steps that write it and that last read it
  int readers;
  int same_as; // the buffer whose place it takes over, or itself

  // What makes it, if generated code does that wherever it is read, and it has no place.
  const wg_node *inlined;
  bool is_compared; // by such code, as it is or after further steps
} wg_buffer;

// Where a placeholder's element [0, ..., 0] lies.
typedef struct {
  wg_tensor *tensor;
  int buffer;
  ptrdiff_t offset;
} wg_place;

// A placeholder in an input or a result, which is elsewhere at each run.
typedef struct {
  wg_tensor *tensor;
  int address; // a position in the plan's `addresses`
  ptrdiff_t offset;
} wg_moving_place;

// Element-wise nodes of one shape that run together.
typedef struct {
  int count, input_count;
  const wg_node *nodes[WG_MAX_CHAIN_STEPS];
  wg_chain_step steps[WG_MAX_CHAIN_STEPS];
  bool is_stored[WG_MAX_CHAIN_STEPS];
  wg_tensor *inputs[WG_MAX_CHAIN_INPUTS];
  int32_t strides[WG_MAX_CHAIN_INPUTS][WG_MAX_DIMS];
} wg_chain;

// Nodes that run as one generated function. See src/codegen/.
typedef struct wg_generated {
  WG_ARRAY(const wg_node *) nodes;
  WG_ARRAY(wg_tensor *) reads, writes;
  void (*run)(const struct wg_generated *generated);
  void (*function)(void *scratchpad, void *partial, int32_t first, int32_t end);
  wg_module *module;  // which the first of its functions owns
  wg_tensor *storage; // a table of addresses, or room for partial sums
  const char *kind;   // in words
  int repeats;        // of a batch

  // For a nest of loops, which computes the nodes that it writes.
  bool is_nest;
  int vector_axis;           // or -1
  int32_t iterations, parts; // of the outermost loop
  double work;
} wg_generated;

void wg_generated_free(wg_generated *generated);

typedef struct {
  wg_node *node;           // where there are several, one of them
  wg_chain *chain;         // NULL for a single kernel
  wg_generated *generated; // likewise
  const wg_node *finish;   // a unary op that the kernel applies to its output
  bool is_skipped;
} wg_step;

// A constant that follows state, such as a packed weight, and what looks after a plan's. See
// src/tuned/kept.c.
typedef struct wg_kept wg_kept;
struct wg_plan;
typedef struct {
  void (*refresh)(const struct wg_plan *plan); // brings them up to date
  void (*release)(struct wg_plan *plan);
} wg_keeper;

typedef struct wg_plan {
  // Its nodes are the kernels, and its placeholders point into the buffers. For each input, `values` has
  // the handle if it is state, and NULL if it is an argument or a random key.
  wg_trace *trace;
  int argument_count; // they follow input 0, which is never read
  wg_list results;
  wg_list finals; // for each input, the value that its state is left with, or NULL

  WG_ARRAY(wg_step) steps;
  WG_ARRAY(wg_buffer) buffers;
  WG_ARRAY(wg_place) places;
  WG_ARRAY(wg_moving_place) moving;
  wg_tensor *arena;
  WG_ARRAY(wg_kept *) kept;
  size_t kept_bytes;
  const wg_keeper *keeper; // or NULL

  // Where each input, and then each result, lies during a run. All are row-major, and no result overlaps
  // anything else. The array is there before the first pass, and stays where it is.
  char **addresses;
  wg_key *keys; // by input: the storage of those that are random keys
  int address_count;
  bool is_refused; // the platform would not compile its generated code
} wg_plan;

typedef struct {
  void (*choose_steps)(wg_plan *plan), (*write_code)(wg_plan *plan);
} wg_code_generator;

// NULL while all steps are interpreted.
extern const wg_code_generator *wg_generator_of_code;

// What that may be set to, once the generator's family is linked.
extern const wg_code_generator *wg_linked_generator;

// The pass of src/tuned/, or NULL while a plan is to run the kernels that eager code runs.
extern void (*wg_tuner)(wg_plan *plan);

// The position in `addresses` of a buffer that is an input or a result.
static inline int wg_address_of(const wg_plan *plan, const wg_buffer *buffer) {
  return buffer->index + (buffer->kind == WG_A_RESULT ? plan->trace->inputs.count : 0);
}

// Compiles `source`, for a draft that has only `argument_count`, `results` and `finals`, and takes those
// over. Gives NULL on failure.
wg_plan *wg_plan_new(wg_plan draft, const wg_trace *source);

// Runs the steps on what `addresses` points to. It allocates nothing itself.
void wg_plan_execute(const wg_plan *plan);

// Opens a trace for a function. The caller then binds a placeholder to NULL for each argument.
wg_trace *wg_begin_compiling(void);

// Closes and frees that trace. Gives the plan that computes `results`, or NULL on failure or if they are
// NULL.
wg_plan *wg_end_compiling(int argument_count, wg_tensor *const *results, int count);
void wg_plan_free(wg_plan *plan);

// Whether its state is still there, and frozen or not as it was when the plan was made.
bool wg_plan_fits(const wg_plan *plan);

// The results are temporaries, which `deliver` is given before they are filled, so that nothing can fail once
// state has changed.
void wg_plan_run(const wg_plan *plan, wg_tensor *(*argument)(int i),
                 void (*deliver)(wg_tensor *const *results, int count));

// Hands `write` the plan as text, piece by piece.
void wg_plan_print(const wg_plan *plan, void (*write)(const char *text));

// ---- Between the passes ----

void wg_lower(wg_plan *plan, const wg_trace *source);
void wg_lay_out_steps(wg_plan *plan);
void wg_recompute(wg_plan *plan);
void wg_fuse(wg_plan *plan);
void wg_plan_arena(wg_plan *plan);

// A scatter in the storage of state, which saves what it overwrites. wg_make_undoable turns a step into one,
// and wg_undo_steps takes back those among the first `count`.
extern const wg_op wg_op_overwrite;
void wg_make_undoable(wg_plan *plan, wg_step *step);
void wg_undo_steps(const wg_plan *plan, int count);

// Gives the buffers, which come in the order of their births, offsets at which no two overlap while both are
// alive. Gives the bytes that they take in all.
uint64_t wg_pack(wg_buffer **buffers, int count);

// Appends a step for a node like this one, and gives its new output.
wg_tensor *wg_add_new_step(wg_plan *plan, wg_node like);

// Places `twin` in the buffer of `other`, as `t` lies in its own.
void wg_place_beside(wg_plan *plan, wg_tensor *twin, const wg_tensor *t, const wg_tensor *other);

// NULL for a constant, or for no tensor.
const wg_place *wg_place_of(const wg_plan *plan, const wg_tensor *t);

// The buffer that a tensor lies in; NULL for a constant, or for no tensor.
wg_buffer *wg_buffer_of(const wg_plan *plan, const wg_tensor *t);

// Whether the tensor is the whole of a buffer, in row-major order.
bool wg_fills_its_buffer(const wg_plan *plan, const wg_tensor *t);

// The tensors that a step reads.
static inline int wg_read_count(const wg_step *step) {
  return step->generated ? step->generated->reads.count
         : step->chain   ? step->chain->input_count
                         : step->node->count;
}
static inline wg_tensor *wg_read_by(const wg_step *step, int i) {
  return step->generated ? step->generated->reads.at[i]
         : step->chain   ? step->chain->inputs[i]
                         : step->node->in[i];
}
