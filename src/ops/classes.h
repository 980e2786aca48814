// What the ops of one class have in common. A descriptor starts with its class's macro and adds the rest.
#pragma once

#include "kernels/loop.h"
#include "ops/ops.h"

// For an op whose rule covers only its first input. The others are settings or tables.
wg_obstacle wg_leaves_out_the_rest(const wg_node *n, int i, wg_mode mode);

// ---- Element-wise: the author writes the loops, and "g times the partial" for each input. ----

bool wg_broadcast_inputs(wg_node *n);
void wg_run_loops(const wg_node *n);
wg_loop *wg_loop_by_dtype(const wg_node *n);
void wg_broadcast_strides(const wg_tensor *t, const wg_dims *shape, int32_t *strides);
wg_tensor *wg_elementwise_vjp(const wg_node *n, int i, wg_tensor *g);
wg_tensor *wg_elementwise_jvp(const wg_node *n, wg_tensor **tangents);
wg_tensor *wg_elementwise_batch(const wg_node *n, wg_tensor **in, int32_t size);

#define WG_MAPS .infer = wg_broadcast_inputs, .batch = wg_elementwise_batch
#define WG_BY_PARTIALS .class = WG_ELEMENTWISE, .vjp = wg_elementwise_vjp, .jvp = wg_elementwise_jvp
#define WG_ELEMENTWISE_OP(id, ...) WG_OP(id, WG_MAPS, WG_BY_PARTIALS, .partial = id##_partial, __VA_ARGS__)

// A function that picks the loop, or a loop for each dtype that the op works in.
#define WG_PICKS_LOOP(picker) .kernel = wg_run_loops, .loop = (picker)
#define WG_LOOPS(...) \
  WG_PICKS_LOOP(wg_loop_by_dtype), .loops = ((wg_loop *const[WG_DTYPE_COUNT]){__VA_ARGS__})
#define WG_FLOATS(id) [WG_FLOAT32] = id##_f32, [WG_FLOAT64] = id##_f64
#define WG_NUMBERS(id) [WG_UINT8] = id##_u8, [WG_INT32] = id##_i32, WG_FLOATS(id)
#define WG_EVERY_DTYPE(id) [WG_BOOL] = id##_u8, WG_NUMBERS(id)

#define WG_INTEGER_LOOPS(id, arity, ...)                        \
  WG_SCALAR_LOOP(id##_u8, uint8_t, uint8_t, arity, __VA_ARGS__) \
  WG_SCALAR_LOOP(id##_i32, int32_t, int32_t, arity, __VA_ARGS__)

// Defines id_partial from a formula over the cotangent g, the output y, and the input x or the inputs a and
// b.
#define WG_PARTIAL(id, formula)                                                                            \
  static wg_tensor *id##_partial(const wg_node *n, int i, wg_tensor *g) {                                  \
    __attribute__((unused)) wg_tensor *y = n->out, *x = n->in[i], *a = n->in[0], *b = n->in[n->count > 1]; \
    return formula;                                                                                        \
  }
#define WG_PARTIALS(id, by_a, by_b) WG_PARTIAL(id, i == 0 ? (by_a) : (by_b))

extern const wg_param wg_x[], wg_a_b[];
#define WG_X .params = wg_x
#define WG_A_B .params = wg_a_b

// A whole op of one float: its value for a vector `a`, and its rule in words and as a formula.
#define WG_FUNCTION(id, value, words, formula) \
  WG_VECTOR_LOOPS(id, 1, value)                \
  WG_PARTIAL(id, formula)                      \
  WG_ELEMENTWISE_OP(id, WG_X, .types = WG_TO_FLOAT, WG_LOOPS(WG_FLOATS(id)), .rule = (words))

// ---- Linear: the jvp is the op itself. Bilinear: it follows from the product rule. ----

// The kernel of an op that keeps the bytes of its input, in row-major order.
void wg_copy_in_order(const wg_node *n);

wg_tensor *wg_linear_jvp(const wg_node *n, wg_tensor **tangents);
wg_tensor *wg_bilinear_jvp(const wg_node *n, wg_tensor **tangents);

#define WG_LINEAR_OP(id, ...) WG_OP(id, .class = WG_LINEAR, .jvp = wg_linear_jvp, __VA_ARGS__)
#define WG_MOVING_OP(id, ...) \
  WG_LINEAR_OP(id, .types = WG_TAKES_COMPLEX, __VA_ARGS__) // it only moves elements
#define WG_BILINEAR_OP(id, ...) WG_OP(id, .class = WG_BILINEAR, .jvp = wg_bilinear_jvp, __VA_ARGS__)

// ---- Composite: the author writes `id`, the op in terms of others, and every transform follows. ----

#define WG_COMPOSITE_OP(id, ...) WG_OP(id, .class = WG_COMPOSITE, .decompose = id##_steps, __VA_ARGS__)

// Defines id_steps from a formula over the input x, or the inputs a and b.
#define WG_STEPS(id, formula)                                                                 \
  static wg_tensor *id##_steps(const wg_node *n) {                                            \
    __attribute__((unused)) wg_tensor *x = n->in[0], *a = n->in[0], *b = n->in[n->count > 1]; \
    return formula;                                                                           \
  }

// An element-wise op with no loop. Its steps give only its value, so they need not be smooth.
#define WG_FORMULA_OP(id, ...)                                                                               \
  WG_OP(id, WG_BY_PARTIALS, .decompose = id##_steps, .partial = id##_partial, .batch = wg_elementwise_batch, \
        __VA_ARGS__)

// A short way to write other ops, which a tape records in its place. Its steps must apply at least one.
#define WG_MACRO_OP(id, ...) WG_OP(id, .class = WG_MACRO, .decompose = id##_steps, __VA_ARGS__)

// A composite with several outputs, which its steps push onto a list.
#define WG_MANY_OUTPUT_OP(id, results, ...) \
  WG_OP(id, .form = (results), .decompose_all = id##_steps, __VA_ARGS__)

static inline bool wg_expect_ndim(const wg_tensor *t, const char *name, int ndim) {
  return WG_EXPECT(t->shape.count == ndim, WG_SHAPE, "%s must be %d-d, but has the shape %s", name, ndim,
                   wg_show(t->shape));
}

static inline bool wg_expect_shape(const wg_tensor *t, const char *name, wg_dims expected) {
  return WG_EXPECT(wg_same_dims(&t->shape, &expected), WG_SHAPE, "%s must have the shape %s, not %s", name,
                   wg_show(expected), wg_show(t->shape));
}

// ---- Fused backward kernels: an op with an output for the gradient of each of a node's first inputs. ----

// A node's rule, as that op on these operands.
void wg_vjp_by(const wg_op *backward, wg_tensor **in, int count, const wg_node *n, wg_flow *shares);

// That op on the node's own operands, with its outputs flattened and joined.
wg_tensor *wg_joined_outputs(const wg_op *backward, const wg_node *n);

// ---- Parts for batch rules ----

static inline bool wg_is_batched(const wg_node *n, wg_tensor *const *in, int i) {
  return in[i] && in[i]->shape.count > n->in[i]->shape.count;
}

static inline wg_dims wg_batch_of(int32_t size, wg_dims shape) { return wg_dims_insert(shape, 0, size); }

// Input i with a batch dimension, which is a broadcast if it had none.
wg_tensor *wg_with_batch(const wg_node *n, wg_tensor *const *in, int i, int32_t size);

// A batch of examples, each given leading extents of 1 until it has `ndim` dimensions.
wg_tensor *wg_align_examples(wg_tensor *batch, int ndim);

// For an op that is blind to its leading dimensions.
wg_tensor *wg_batch_leading(const wg_node *n, wg_tensor **in, int32_t size);

// For an op that works along one dim: the first field of its attributes, in the form that wg_wrap gives.
wg_tensor *wg_batch_along(const wg_node *n, wg_tensor **in, int32_t size);

// Infers such an op, where the output has the shape of the first input.
bool wg_infer_along(wg_node *n);

typedef struct {
  int32_t dim;
} wg_along;

static inline int wg_dim_of(const wg_node *n) { return ((const wg_along *)n->attrs)->dim; }
static inline wg_lanes wg_lanes_along(const wg_node *n) {
  return wg_lanes_of(&n->in[0]->shape, wg_dim_of(n));
}
