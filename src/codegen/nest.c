#include "codegen/nest.h"

#include "codegen/elements.h"
#include "codegen/instructions.h"
#include "ops/ops.h"

#include <math.h>

enum { SHORT_DIM = 4 };

// So many terms are added in their own dtype. The totals of these blocks are added in float64.
enum { BLOCK = 32 };

// A reduction with no loop outside it is cut into parts, whatever the number of threads.
enum { LONG_FOLD = 1 << 16 };

// Siblings add this many rows to a partial sum, unless that would take more parts than this.
enum { ROWS_A_PART = 64, MOST_SIBLING_PARTS = 64, MOST_ROWS_A_PART = 256 };

typedef struct {
  wg_function f;
  const wg_generated *g;
  unsigned outer, inner; // the dims of the loops, as sets. The inner ones are reduced
  int vector_axis;
  wg_index index;
  int32_t iterations; // of the outermost loop
  wg_value is_new;    // in a vector that overlaps the last, the lanes that do not

  // The root in hand.
  const wg_node *root;
  const wg_dims *shape;
  unsigned reduced, unrolled;
} nest;

const wg_dims *wg_nest_shape(const wg_node *root) {
  return wg_is_long_fold(root) ? &root->in[0]->shape : &root->out->shape;
}

static int32_t combinations(const wg_dims *shape, unsigned dims) {
  int32_t count = 1;
  for (int d = 0; d < shape->count; d++) count *= dims >> d & 1 ? shape->at[d] : 1;
  return count;
}

static unsigned unrolled_dims(const wg_dims *shape) {
  unsigned dims = 0;
  for (int d = WG_MAX_DIMS - 1; d >= 0; d--)
    if (d < shape->count && shape->at[d] <= SHORT_DIM &&
        combinations(shape, dims | 1u << d) <= WG_MOST_UNROLLED)
      dims |= 1u << d;
  return dims;
}

int wg_unrolled_count(const wg_node *root) {
  return combinations(wg_nest_shape(root), unrolled_dims(wg_nest_shape(root)));
}

static unsigned looped_dims(const wg_dims *shape) {
  return ((1u << shape->count) - 1) & ~unrolled_dims(shape);
}

int wg_column_dim(const wg_dims *shape) {
  enum { SHORTEST = 16 };
  unsigned dims = looped_dims(shape);
  if (__builtin_popcount(dims) != 2) return -1;
  int row = __builtin_ctz(dims), column = __builtin_ctz(dims & (dims - 1));
  bool fits = shape->at[row] >= SHORTEST && shape->at[row] <= MOST_SIBLING_PARTS * MOST_ROWS_A_PART;
  return fits && shape->at[column] >= SHORTEST ? column : -1;
}

uint64_t wg_loops_of_sum(const wg_node *root) {
  const wg_dims *shape = wg_nest_shape(root);
  unsigned dims = looped_dims(shape);
  if (!wg_is_long_fold(root) || wg_fold_of(root) != WG_SUM || wg_column_dim(shape) < 0 ||
      !(wg_reduced_dims(root) & dims))
    return 0;
  return wg_mix(wg_mix(wg_mix(dims, root->out->dtype), shape->at[__builtin_ctz(dims)]),
                shape->at[wg_column_dim(shape)]);
}

int32_t wg_partial_sums(const wg_node *root, wg_dims *shape, int32_t *strides) {
  *shape = *wg_nest_shape(root);
  int row = __builtin_ctz(looped_dims(shape)), column = wg_column_dim(shape);
  int32_t count = shape->at[column];
  for (int d = 0; d < shape->count; d++) {
    if (d != column && wg_reduced_dims(root) >> d & 1) shape->at[d] = 1;
    strides[d] = d == column ? 1 : d == row ? 0 : count;
    if (d != column) count *= shape->at[d];
  }
  return wg_reduced_dims(root) >> row & 1 ? count : 0;
}

// ---- Loops ----

static wg_bytes *code_of(nest *n) { return &n->f.levels[n->f.depth].code; }
static void get(nest *n, int local) { wg_put_with(code_of(n), WASM_LOCAL_GET, local); }

static void constant(nest *n, int32_t number) {
  wg_put_byte(code_of(n), WASM_I32_CONST);
  wg_put_signed(code_of(n), number);
}

static int set_new(nest *n) {
  int local = wg_new_local(&n->f, WASM_I32);
  wg_put_with(code_of(n), WASM_LOCAL_SET, local);
  return local;
}

static int number(nest *n, int32_t value) {
  constant(n, value);
  return set_new(n);
}

// a + b, or with WASM_I32_MUL a * b
static int combined(nest *n, int opcode, int a, int32_t b) {
  get(n, a);
  constant(n, b);
  wg_put_byte(code_of(n), opcode);
  return set_new(n);
}

static int smaller_of(nest *n, int a, int b) {
  for (int i = 0; i < 2; i++) get(n, a), get(n, b);
  wg_put_byte(code_of(n), WASM_I32_LT_S);
  wg_put_byte(code_of(n), WASM_SELECT);
  return set_new(n);
}

static wg_value splat_of(nest *n, int local) {
  get(n, local);
  wg_put_simd(code_of(n), SIMD_I32_SPLAT);
  return wg_pop(&n->f, n->f.depth);
}

// The last vector steps back so as to end with the dim, and so overlaps the one before it.
static int position_of_vector(nest *n, int counter, int32_t extent, bool is_reduced) {
  wg_function *f = &n->f;
  f->vector_level = n->f.depth;
  int position = combined(n, WASM_I32_MUL, counter, f->lanes);
  if (extent % f->lanes == 0) return position;
  int start = smaller_of(n, position, number(n, extent - f->lanes));
  if (is_reduced) {
    wg_value lanes = WG_COMPUTE(f, ADD, WG_INT32, splat_of(n, start), wg_vector(f, (int32_t[]){0, 1, 2, 3}));
    n->is_new = WG_COMPUTE(f, GE, WG_INT32, lanes, splat_of(n, position));
  }
  return start;
}

// With `in_blocks` it opens two loops.
static void open_dim(nest *n, int dim, bool in_blocks) {
  int32_t extent = n->shape->at[dim], width = dim == n->vector_axis ? n->f.lanes : 1;
  int32_t count = (extent - 1) / width + 1, blocks = in_blocks ? (count - 1) / BLOCK + 1 : 1;
  if (!n->f.depth) n->iterations = count;
  int first = n->f.depth ? number(n, 0) : WG_FIRST, end = n->f.depth ? number(n, count) : WG_END;
  if (in_blocks) {
    first = wg_open_loop(&n->f, first, end, BLOCK, blocks);
    end = smaller_of(n, combined(n, WASM_I32_ADD, first, BLOCK), end);
  }
  int position = wg_open_loop(&n->f, first, end, 1, (double)count / blocks);
  if (dim == n->vector_axis) position = position_of_vector(n, position, extent, n->inner >> dim & 1);
  n->f.levels[n->f.depth].index = position;
  n->index.at[dim].per[n->f.depth] = 1;
}

// In their order, but with the vector axis innermost.
static void open_dims(nest *n, unsigned dims, bool in_blocks) {
  unsigned vector = n->vector_axis < 0 ? 0 : dims & 1u << n->vector_axis;
  for (unsigned rest = dims & ~vector; rest; rest &= rest - 1)
    open_dim(n, __builtin_ctz(rest), in_blocks && !vector && !(rest & (rest - 1)));
  if (vector) open_dim(n, n->vector_axis, in_blocks);
}

// ---- Totals, which are the only values that change ----

static void assign(nest *n, int level, wg_value total, wg_value value) {
  wg_put_with(&n->f.levels[level].code, WASM_LOCAL_GET, value.local);
  wg_put_with(&n->f.levels[level].code, WASM_LOCAL_SET, total.local);
}

static wg_value new_total(nest *n, int level, wg_value start) {
  wg_value total = {wg_new_local(&n->f, WASM_V128), level};
  assign(n, level, total, start);
  return total;
}

// A total as it stands at this point of the open loop.
static wg_value so_far(const nest *n, wg_value total) { return (wg_value){total.local, n->f.depth}; }

static wg_value upper_half(nest *n, wg_value x) { return wg_shuffle(&n->f, x, x, 8, (uint8_t[]){1, 1}); }

static wg_value with_terms(nest *n, wg_value sum) {
  wg_function *f = &n->f;
  wg_dtype dtype = n->root->out->dtype;
  unsigned unrolled = n->unrolled & n->reduced;
  const wg_tensor *x = n->root->in[0];
  const wg_buffer *buffer = wg_buffer_of(f->plan, x);
  const wg_node *maker = buffer ? buffer->inlined : NULL;
  bool is_sum = wg_fold_of(n->root) == WG_SUM;
  bool subtracts = is_sum && maker && maker->out == x && maker->op == &wg_op_neg;
  for (int32_t k = 0; k < combinations(n->shape, unrolled); k++) {
    wg_count_through(&n->index, n->shape, unrolled, k);
    wg_value term = wg_operand(f, subtracts ? maker->in[0] : x, &n->index, n->shape->count);
    if (n->is_new.local && is_sum) term = WG_COMPUTE(f, AND, dtype, term, wg_widened(f, n->is_new, dtype));
    sum = subtracts ? WG_COMPUTE(f, SUB, dtype, sum, term) : wg_folded(f, n->root, sum, term);
  }
  return sum;
}

// Adds the total of a block to one in float64, which starts at `level`. For float32 that is two vectors.
static void add_block(nest *n, wg_value block, int level, wg_value wide[2]) {
  wg_function *f = &n->f;
  bool is_narrow = n->root->out->dtype == WG_FLOAT32;
  for (int half = 0; half <= is_narrow; half++) {
    wg_value term = half ? upper_half(n, so_far(n, block)) : so_far(n, block);
    if (is_narrow) term = wg_simd(f, SIMD_F32_TO_F64, 1, &term);
    wide[half] = new_total(n, level, wg_splat(f, 0, WG_FLOAT64));
    assign(n, n->f.depth, wide[half], WG_COMPUTE(f, ADD, WG_FLOAT64, so_far(n, wide[half]), term));
  }
}

static wg_value in_own_dtype(nest *n, wg_value wide[2]) {
  if (n->root->out->dtype == WG_FLOAT64) return wide[0];
  for (int half = 0; half < 2; half++) wide[half] = wg_simd(&n->f, SIMD_F64_TO_F32, 1, &wide[half]);
  return wg_shuffle(&n->f, wide[0], wide[1], 8, (uint8_t[]){0, 2});
}

static wg_value across_lanes(nest *n, wg_value x) {
  bool is_narrow = n->root->out->dtype == WG_FLOAT32;
  if (!is_narrow || n->f.lanes == 4) x = wg_folded(&n->f, n->root, x, upper_half(n, x));
  return is_narrow ? wg_folded(&n->f, n->root, x, wg_shuffle(&n->f, x, x, 4, (uint8_t[]){1, 1, 1, 1})) : x;
}

// ---- Results. One pass of the loops has one for each root, and each combination of its short dims that are
// kept.

static void take_root(nest *n, int r) {
  n->root = n->g->writes.at[r]->node;
  n->shape = wg_nest_shape(n->root);
  n->reduced = wg_is_long_fold(n->root) ? wg_reduced_dims(n->root) : 0;
  n->unrolled = unrolled_dims(n->shape);
}

// Takes the k-th in hand, if there are so many.
static bool take_result(nest *n, int k) {
  for (int r = 0; r < n->g->writes.count; r++) {
    take_root(n, r);
    int count = combinations(n->shape, n->unrolled & ~n->reduced);
    if (k < count) return wg_count_through(&n->index, n->shape, n->unrolled & ~n->reduced, k), true;
    k -= count;
  }
  return false;
}

// Such a sibling has a total for each column, which is in memory.
static bool sums_rows(const nest *n) { return n->reduced & n->outer; }

static void add_to_partial_sum(nest *n) {
  wg_affine offset = {0};
  wg_dims shape;
  int32_t strides[WG_MAX_DIMS] = {0};
  for (int r = 0; n->g->writes.at[r] != n->root->out; r++)
    offset.constant += wg_partial_sums(n->g->writes.at[r]->node, &shape, strides);
  wg_partial_sums(n->root, &shape, strides);
  for (int d = 0; d < shape.count; d++)
    if (shape.at[d] > 1) wg_add_multiple(&offset, &n->index.at[d], strides[d]);
  wg_value sum = with_terms(n, wg_load(&n->f, n->root->out, true, &offset));
  wg_store(&n->f, n->f.depth, n->root->out, true, &offset, sum);
}

// Runs the inner loops, and gives the results.
static void reduce(nest *n, wg_value *results) {
  wg_function *f = &n->f;
  int outer = f->depth;
  bool in_blocks = wg_fold_of(n->root) == WG_SUM && combinations(n->shape, n->inner) > BLOCK;
  wg_value wide[WG_MOST_UNROLLED][2] = {0};
  open_dims(n, n->inner, in_blocks);
  for (int k = 0; take_result(n, k); k++) {
    if (sums_rows(n)) {
      add_to_partial_sum(n);
      continue;
    }
    results[k] = new_total(n, in_blocks ? f->depth - 1 : outer, wg_identity_of(f, n->root));
    assign(n, f->depth, results[k], with_terms(n, so_far(n, results[k])));
  }
  if (in_blocks) wg_close_loop(f);
  for (int k = 0; in_blocks && take_result(n, k); k++)
    if (!sums_rows(n)) add_block(n, results[k], outer, wide[k]);
  while (f->depth > outer) wg_close_loop(f);
  for (int k = 0; take_result(n, k); k++) {
    if (sums_rows(n)) continue;
    if (in_blocks) results[k] = in_own_dtype(n, wide[k]);
    if (n->vector_axis >= 0 && n->inner >> n->vector_axis & 1) results[k] = across_lanes(n, results[k]);
  }
}

// ---- The whole ----

static nest begin_nest(const wg_plan *plan, const wg_generated *g, wg_module_text *module) {
  nest n = {wg_begin_function(plan, module), g, .vector_axis = g->vector_axis};
  take_root(&n, 0);
  unsigned looped = looped_dims(n.shape);
  n.inner = g->writes.count > 1 ? looped & (looped - 1) : n.reduced & ~n.unrolled;
  n.outer = looped & ~n.inner;
  n.f.lanes = wg_lanes_for(g);
  n.f.is_sum = n.reduced && wg_fold_of(n.root) == WG_SUM;
  return n;
}

static wg_affine offset_of_result(const nest *n) {
  wg_affine offset = {0};
  for (int32_t d = n->shape->count - 1, stride = 1; d >= 0; d--) {
    if (n->reduced >> d & 1) continue;
    wg_add_multiple(&offset, &n->index.at[d], stride);
    stride *= n->shape->at[d];
  }
  return offset;
}

// Gives how many parts the outermost loop is cut into if it belongs to the reduction, and else 0.
static int write_loops(nest *n) {
  wg_value results[WG_MOST_UNROLLED] = {0};
  open_dims(n, n->outer, false);
  if (n->reduced) reduce(n, results);
  int parts = n->f.depth || !n->iterations       ? 0
              : n->root->in[0]->size < LONG_FOLD ? 1
              : n->iterations < WG_MOST_PARTS    ? n->iterations
                                                 : WG_MOST_PARTS;
  for (int k = 0; take_result(n, k); k++) {
    if (sums_rows(n)) continue;
    wg_affine offset = offset_of_result(n);
    wg_store(&n->f, n->f.depth, n->root->out, parts > 1, &offset,
             n->reduced ? results[k] : wg_element(&n->f, n->root, &n->index));
  }
  while (n->f.depth) wg_close_loop(&n->f);
  return parts;
}

bool wg_choose_vector_axis(const wg_plan *plan, wg_generated *g) {
  enum { FEWEST_VECTORS = 4 };
  wg_module_text trial = {0};
  int best = -1;
  double least = INFINITY;
  bool suits = false;
  for (int d = wg_nest_shape(g->nodes.at[g->nodes.count - 1])->count - 1; d >= 0; d--) {
    g->vector_axis = d;
    nest n = begin_nest(plan, g, &trial);
    if (n.unrolled >> d & 1 || n.shape->at[d] < n.f.lanes) continue;
    write_loops(&n);
    if (n.f.cost < least) {
      best = d, least = n.f.cost;
      suits =
          !n.f.gathers && n.shape->at[d] >= FEWEST_VECTORS * n.f.lanes && (!n.reduced || n.reduced >> d & 1);
    }
    wg_end_function(&n.f);
  }
  wg_module_text_free(&trial);
  g->vector_axis = best;
  return suits;
}

void wg_write_nest(const wg_plan *plan, wg_generated *g, wg_module_text *module) {
  enum { FLOPS_AN_INSTRUCTION = 8 }; // at the pace of a matrix product
  nest n = begin_nest(plan, g, module);
  g->parts = write_loops(&n);
  g->iterations = n.iterations;
  if (g->writes.count > 1) {
    g->parts = (g->iterations - 1) / ROWS_A_PART + 1;
    if (g->parts > MOST_SIBLING_PARTS) g->parts = MOST_SIBLING_PARTS;
    int32_t count = 0;
    for (int r = 0; r < g->writes.count; r++)
      count += wg_partial_sums(g->writes.at[r]->node, &(wg_dims){0}, (int32_t[WG_MAX_DIMS]){0});
    g->storage = wg_retain(wg_empty(WG_DIMS(g->parts, count), n.root->out->dtype));
  }
  g->work = n.f.cost * FLOPS_AN_INSTRUCTION;
  wg_end_function(&n.f);
}
