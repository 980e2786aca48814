// A function in the making, and the values that it computes.
//
// Every value is a vector in a local of its own. Its lanes are neighbours along the vector axis, or copies
// where there is no such axis. A bool is a mask of 32 bits. Where a float64 is about there are two lanes, and
// 32-bit values take the lower two.
//
// A function is one nest of loops, or none. Each loop is a level with code of its own, and a value is
// computed at the outermost level that it can be.
#pragma once

#include "codegen/encode.h"
#include "compile/plan.h"

enum { WG_MAX_LEVELS = WG_MAX_DIMS + 2 };

// The parameters: a wg_scratchpad, the storage or where a part of a reduction goes, and the range of the
// outermost loop.
enum { WG_SCRATCH, WG_PARTIAL, WG_FIRST, WG_END, WG_PARAMETERS };

// Through this, generated code hands vectors to the engine's own loops.
typedef struct {
  _Alignas(16) char vectors[1 + WG_MAX_MAP_INPUTS][16]; // the result, and then the operands
  const void *in[WG_MAX_MAP_INPUTS];
} wg_scratchpad;

static inline void wg_set_up(wg_scratchpad *pad) {
  for (int i = 0; i < WG_MAX_MAP_INPUTS; i++) pad->in[i] = pad->vectors[i + 1];
}

typedef struct {
  int local, level;
} wg_value;

// constant + the sum over the levels of per[level] * that loop's index
typedef struct {
  int32_t constant, per[WG_MAX_LEVELS];
} wg_affine;

typedef struct {
  wg_bytes code;
  int index;               // the local that holds the position along its dim
  double times;            // how often its code runs
  int counter, first, end; // of its loop, in locals
  int32_t step;
} wg_level;

typedef struct {
  const wg_plan *plan;
  wg_module_text *module;
  wg_bytes types; // of the locals
  wg_level levels[WG_MAX_LEVELS];
  int depth;               // of the open loops
  wg_bytes table;          // of a batch's addresses
  int vector_level, lanes; // 0 and 1 if there is no vector axis
  wg_table known;          // the values and the pointers so far. A mark is a local and its level
  bool is_sum;             // a long one, whose last bits are not those of the kernels anyway
  double cost;             // instructions, each times how often it runs
  int gathers;             // the innermost level that loads or stores lane by lane
} wg_function;

// NULL on failure.
wg_generated *wg_new_generated(const char *kind);

// How many lanes the vectors of a loop over these nodes have.
int wg_lanes_for(const wg_generated *g);

// Goes on from `hash` with one word.
uint64_t wg_mix(uint64_t hash, uint64_t word);

wg_function wg_begin_function(const wg_plan *plan, wg_module_text *module);

// Adds it to the module, and frees it.
void wg_end_function(wg_function *f);

int wg_new_local(wg_function *f, int type);

// The range is in locals, and is not empty. Gives the counter.
int wg_open_loop(wg_function *f, int first, int end, int32_t step, double times);
void wg_close_loop(wg_function *f);

// Pops the top of the stack into a new value.
wg_value wg_pop(wg_function *f, int level);

// An instruction on `count` values.
wg_value wg_simd(wg_function *f, int opcode, int count, const wg_value *operands);

// Lanes of `bytes` each, from those of a and then b.
wg_value wg_shuffle(wg_function *f, wg_value a, wg_value b, int bytes, const uint8_t *lanes);

wg_value wg_splat(wg_function *f, double number, wg_dtype dtype);
wg_value wg_vector(wg_function *f, const void *bytes);

// The engine's loop, on one vector of each operand.
wg_value wg_call(wg_function *f, wg_loop *loop, wg_dtype dtype, int count, const wg_value *operands);

// ---- Elements of a tensor. An offset counts them from the start of its buffer, or from a constant's first.

wg_affine wg_offset_in(const wg_function *f, const wg_tensor *t);
void wg_add_multiple(wg_affine *sum, const wg_affine *term, int32_t times);

// The value of an element that this function has computed or loaded. Its local is 0 if there is none.
wg_value wg_recall(const wg_function *f, const wg_tensor *t, const wg_affine *offset);
void wg_remember(wg_function *f, const wg_tensor *t, const wg_affine *offset, wg_value value);

// With `is_partial`, these use the place that the caller gives, and not `t`. A store happens at `level`.
wg_value wg_load(wg_function *f, const wg_tensor *t, bool is_partial, const wg_affine *offset);
void wg_store(wg_function *f, int level, const wg_tensor *t, bool is_partial, const wg_affine *offset,
              wg_value value);

// ---- Columns. In a batch, each lane has a tensor of its own, whose address is in the function's table.

// The sum of a local, unless that is 0, and of a number of bytes.
typedef struct {
  wg_value pointer;
  uint32_t bytes;
} wg_address;

typedef struct {
  wg_address lanes[4];
} wg_column;

wg_column wg_add_column(wg_function *f, wg_tensor *const *tensors, int count);
wg_value wg_load_column(wg_function *f, const wg_column *column, wg_dtype dtype, int32_t element);
void wg_store_column(wg_function *f, const wg_column *column, wg_dtype dtype, int32_t element,
                     wg_value value);
