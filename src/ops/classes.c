#include "ops/classes.h"

#include "ops/complex.h"

#include <string.h>

const wg_param wg_x[] = {WG_TENSOR(x), {0}}, wg_a_b[] = {WG_TENSOR(a), WG_TENSOR(b), {0}};

wg_tensor *wg_binary(const wg_op *op, wg_tensor *a, wg_tensor *b) {
  return wg_apply(op, (wg_tensor *[]){a, b}, 2, NULL);
}

wg_tensor *wg_ternary(const wg_op *op, wg_tensor *a, wg_tensor *b, wg_tensor *c) {
  return wg_apply(op, (wg_tensor *[]){a, b, c}, 3, NULL);
}

static wg_tensor *apply_again(const wg_node *n, wg_tensor **in) {
  return wg_apply(n->op, in, n->count, n->attrs);
}
static wg_tensor *plus(wg_tensor *sum, wg_tensor *term) { return sum ? wg_add(sum, term) : term; }

wg_obstacle wg_leaves_out_the_rest(const wg_node *n, int i, wg_mode mode) {
  (void)n, (void)mode;
  return (wg_obstacle){i ? WG_LEFT_OUT : WG_UNREACHED, "its rule treats the operand as a constant"};
}

// ---- Element-wise ----

bool wg_broadcast_inputs(wg_node *n) {
  for (int i = 1; i < n->count; i++)
    if (n->in[i]->shape.count && !wg_broadcast(&n->out->shape, &n->in[i]->shape)) return false;
  return true;
}

wg_loop *wg_loop_by_dtype(const wg_node *n) { return n->op->loops[n->in[n->count - 1]->dtype]; }

void wg_broadcast_strides(const wg_tensor *t, const wg_dims *shape, int32_t *strides) {
  for (int d = 0, from = t->shape.count - shape->count; d < shape->count; d++, from++)
    strides[d] = from < 0 || t->shape.at[from] == 1 ? 0 : t->strides[from];
}

void wg_run_loops(const wg_node *n) {
  wg_loop *loop = n->op->loop(n);
  const wg_dims *shape = &n->out->shape;
  if (n->out->size == 1) {
    const void *elements[WG_MAX_MAP_INPUTS];
    for (int i = 0; i < n->count; i++) elements[i] = n->in[i]->data;
    loop(1, n->out->data, elements);
    return;
  }
  int32_t strides[WG_MAX_MAP_INPUTS][WG_MAX_DIMS];
  wg_strided in[WG_MAX_MAP_INPUTS];
  for (int i = 0; i < n->count; i++) {
    const wg_tensor *t = n->in[i];
    wg_broadcast_strides(t, shape, strides[i]);
    in[i] = (wg_strided){t->data, t->dtype, strides[i]};
  }
  wg_map(loop, shape, wg_view_of(n->out), in, n->count);
}

// The Jacobian is diagonal, so one formula serves both directions.
wg_tensor *wg_elementwise_vjp(const wg_node *n, int i, wg_tensor *g) {
  bool mixes_parts = n->is_complex && n->op->complex_steps && n->op->complex_steps != wg_part_by_part;
  return mixes_parts ? wg_conjugate_rule(n->op->partial, n, i, g) : n->op->partial(n, i, g);
}

wg_tensor *wg_elementwise_jvp(const wg_node *n, wg_tensor **tangents) {
  wg_tensor *sum = NULL;
  for (int i = 0; i < n->count; i++)
    if (tangents[i]) sum = plus(sum, n->op->partial(n, i, tangents[i]));
  return sum && n->is_complex && wg_is_float(n->out->dtype) ? wg_real(sum) : sum;
}

wg_tensor *wg_elementwise_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  (void)size;
  for (int i = 0; i < n->count; i++)
    if (wg_is_batched(n, in, i)) in[i] = wg_align_examples(in[i], n->out->shape.count);
  return apply_again(n, in);
}

// ---- Linear and bilinear ----

void wg_copy_in_order(const wg_node *n) {
  wg_tensor in_order = {.shape = n->in[0]->shape, .dtype = n->in[0]->dtype, .data = n->out->data};
  wg_lay_out(&in_order);
  wg_copy(&in_order.shape, wg_view_of(&in_order), wg_view_of(n->in[0]));
}

wg_tensor *wg_linear_jvp(const wg_node *n, wg_tensor **tangents) {
  for (int i = 0; i < n->count; i++) {
    wg_tensor *x = n->in[i];
    if (!tangents[i]) tangents[i] = wg_is_whole(x->dtype) ? x : wg_constant(x->shape, 0, x->dtype);
  }
  return apply_again(n, tangents);
}

wg_tensor *wg_bilinear_jvp(const wg_node *n, wg_tensor **tangents) {
  wg_tensor *sum = tangents[0] ? apply_again(n, (wg_tensor *[]){tangents[0], n->in[1]}) : NULL;
  return tangents[1] ? plus(sum, apply_again(n, (wg_tensor *[]){n->in[0], tangents[1]})) : sum;
}

// ---- Fused backward kernels ----

void wg_vjp_by(const wg_op *backward, wg_tensor **in, int count, const wg_node *n, wg_flow *shares) {
  wg_list gradients = {0};
  wg_apply_all(backward, in, count, n->attrs, &gradients);
  for (int i = 0; i < gradients.count; i++)
    if (shares[i].status == WG_FLOWING) shares[i].value = wg_borrow(gradients.at[i]);
  wg_list_free(&gradients);
}

wg_tensor *wg_joined_outputs(const wg_op *backward, const wg_node *n) {
  wg_list outputs = {0};
  wg_apply_all(backward, n->in, n->count, n->attrs, &outputs);
  wg_tensor **parts = wg_list_take(&outputs);
  for (int j = 0; parts && j < backward->outputs; j++)
    parts[j] = wg_reshape(parts[j], WG_DIMS(parts[j]->size));
  return wg_cat_all(parts, backward->outputs, 0);
}

// ---- Batches ----

wg_tensor *wg_with_batch(const wg_node *n, wg_tensor *const *in, int i, int32_t size) {
  return wg_expand(in[i], wg_batch_of(size, n->in[i]->shape));
}

wg_tensor *wg_align_examples(wg_tensor *batch, int ndim) {
  wg_dims shape = batch->shape;
  for (int missing = ndim + 1 - shape.count; missing > 0; missing--) shape = wg_dims_insert(shape, 1, 1);
  return wg_reshape(batch, shape);
}

wg_tensor *wg_batch_leading(const wg_node *n, wg_tensor **in, int32_t size) {
  for (int i = 0; i < n->count; i++) in[i] = wg_with_batch(n, in, i, size);
  return apply_again(n, in);
}

wg_tensor *wg_batch_along(const wg_node *n, wg_tensor **in, int32_t size) {
  _Alignas(double) char attrs[WG_MAX_ATTRS_BYTES];
  memcpy(attrs, n->attrs, n->op->attrs_bytes);
  ((wg_along *)attrs)->dim++;
  // A scalar example has the dim 0 too, so it becomes a vector of one.
  for (int i = 0; i < n->count; i++) in[i] = wg_align_examples(wg_with_batch(n, in, i, size), 1);
  return wg_reshape(wg_apply(n->op, in, n->count, attrs), wg_batch_of(size, n->out->shape));
}

bool wg_infer_along(wg_node *n) {
  ((wg_along *)n->attrs)->dim = wg_wrap(wg_dim_of(n), n->in[0]->shape.count);
  return !wg_failed();
}
