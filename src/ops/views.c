// Ops that only change strides. It is the op that is differentiated, never the strides.
#include "ops/classes.h"

typedef struct {
  wg_dims dims;
} dims_attrs;

static const wg_dims *dims_of(const wg_node *n) { return n->attrs; }

// ---- permute and transpose ----

static bool permute_infer(wg_node *n) {
  wg_dims *order = n->attrs;
  const wg_dims *shape = &n->in[0]->shape;
  if (order->count != shape->count)
    return wg_fail(WG_SHAPE, "the dims %s must name each dimension of the shape %s once", wg_show(*order),
                   wg_show(*shape));
  wg_dim_set(order, shape->count);
  for (int d = 0; d < order->count; d++) {
    order->at[d] = wg_wrap(order->at[d], shape->count);
    n->out->shape.at[d] = shape->at[order->at[d]];
  }
  return true;
}

static bool permute_view(const wg_node *n) {
  for (int d = 0; d < dims_of(n)->count; d++) n->out->strides[d] = n->in[0]->strides[dims_of(n)->at[d]];
  return true;
}

static wg_tensor *permute_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)i;
  wg_dims inverse = {dims_of(n)->count};
  for (int d = 0; d < inverse.count; d++) inverse.at[dims_of(n)->at[d]] = d;
  return wg_permute(g, inverse);
}

static wg_tensor *permute_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  (void)size;
  wg_dims order = wg_dims_insert(*dims_of(n), 0, -1);
  for (int d = 0; d < order.count; d++) order.at[d]++;
  return wg_permute(in[0], order);
}

WG_MOVING_OP(permute, WG_PARAMS(WG_TENSOR(x), WG_ARG(dims_attrs, dims)), .infer = permute_infer,
             .view = permute_view, .vjp = permute_vjp, .batch = permute_batch,
             .rule = "dx = g {with the dims put back}")

wg_tensor *wg_permute(wg_tensor *x, wg_dims order) {
  wg_dims unchanged = wg_dims_in(wg_all_dims(x));
  return wg_same_dims(&order, &unchanged) ? x : WG_APPLY(permute, &order, x);
}

wg_tensor *wg_move_dim(wg_tensor *x, int from, int to) {
  int ndim = x->shape.count;
  from = wg_wrap(from, ndim);
  to = wg_wrap(to, ndim);
  return from == to ? x : wg_permute(x, wg_dims_insert(wg_dims_in(wg_all_dims(x) & ~(1u << from)), to, from));
}

typedef struct {
  int32_t a, b;
} swap;

static wg_tensor *transpose_steps(const wg_node *n) {
  const swap *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  int a = wg_wrap(attrs->a, x->shape.count), b = wg_wrap(attrs->b, x->shape.count);
  return wg_permute(x, wg_dims_with(wg_dims_with(wg_dims_in(wg_all_dims(x)), a, b), b, a));
}

static wg_tensor *transpose_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)i;
  return wg_apply(n->op, &g, 1, n->attrs);
}

WG_MOVING_OP(transpose,
             WG_PARAMS(WG_TENSOR(x), WG_ARG_IS(swap, a, "one of the two dims to swap"),
                       WG_ARG_IS(swap, b, "the other dim to swap")),
             .decompose = transpose_steps, .vjp = transpose_vjp, .rule = "dx = transpose(g, a, b)")

wg_tensor *wg_transpose(wg_tensor *x, int a, int b) { return WG_APPLY(transpose, (&(swap){a, b}), x); }

// ---- expand ----

typedef struct {
  wg_dims shape;
} expand_attrs;

static bool expand_infer(wg_node *n) {
  const wg_dims *from = &n->in[0]->shape;
  wg_dims *to = &n->out->shape;
  *to = *dims_of(n);
  for (int d = 0, added = to->count - from->count; added >= 0 && d < from->count; d++)
    if (to->at[added + d] == -1) to->at[added + d] = from->at[d];
  return WG_EXPECT(wg_broadcasts_to(from, to), WG_SHAPE,
                   "the shape %s does not expand to %s: only an extent of 1 can grow", wg_show(*from),
                   wg_show(*dims_of(n)));
}

static bool expand_view(const wg_node *n) {
  wg_broadcast_strides(n->in[0], &n->out->shape, n->out->strides);
  return true;
}

static wg_tensor *expand_vjp(const wg_node *n, int i, wg_tensor *g) { return wg_sum_to(g, n->in[i]->shape); }

static wg_tensor *expand_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  return wg_expand(wg_align_examples(in[0], n->out->shape.count), wg_batch_of(size, n->out->shape));
}

WG_MOVING_OP(expand, WG_PARAMS(WG_TENSOR(x), WG_ARG(expand_attrs, shape)), .infer = expand_infer,
             .view = expand_view, .vjp = expand_vjp, .batch = expand_batch,
             .rule = "dx = {the sum of} g {over the copies}")

wg_tensor *wg_expand(wg_tensor *x, wg_dims shape) {
  return wg_same_dims(&x->shape, &shape) ? x : WG_APPLY(expand, &shape, x);
}

// Moves a view to the elements start, start + step, ... of one dim, whose extent it already has.
static void step_along(wg_tensor *view, const wg_tensor *x, int dim, int32_t start, int32_t step) {
  if (!view->size) return;
  view->data += (ptrdiff_t)start * x->strides[dim] * (ptrdiff_t)wg_itemsize(x->dtype);
  view->strides[dim] = view->shape.at[dim] > 1 ? x->strides[dim] * step : 0;
}

// ---- flip ----

static unsigned flipped(const wg_node *n) { return wg_dim_set(dims_of(n), n->in[0]->shape.count); }
static bool flip_infer(wg_node *n) { return flipped(n) || !wg_failed(); }

static bool flip_view(const wg_node *n) {
  const wg_tensor *x = n->in[0];
  unsigned dims = flipped(n);
  memcpy(n->out->strides, x->strides, sizeof x->strides);
  for (int d = 0; d < x->shape.count; d++)
    if (dims >> d & 1) step_along(n->out, x, d, x->shape.at[d] - 1, -1);
  return true;
}

static wg_tensor *flip_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  (void)size;
  return wg_flip(in[0], wg_dims_in(flipped(n) << 1));
}

WG_MOVING_OP(flip, WG_PARAMS(WG_TENSOR(x), WG_ARG(dims_attrs, dims)), .infer = flip_infer, .view = flip_view,
             .vjp = transpose_vjp, .batch = flip_batch, .rule = "dx = flip(g, dims)")

wg_tensor *wg_flip(wg_tensor *x, wg_dims dims) { return WG_APPLY(flip, &dims, x); }

// ---- slice, and its transpose, which puts the elements back among zeros ----

typedef struct {
  int32_t dim, step;
  double start, end; // doubles, so that they may be infinite
} slice_attrs;

static double bound(double position, int32_t extent) {
  if (position != floor(position))
    wg_fail(WG_ARGUMENT, "the bounds must be whole numbers, but one is %g", position);
  return fmin(fmax(position < 0 ? position + extent : position, 0), extent);
}

static bool has_a_dim(const wg_tensor *x) {
  return WG_EXPECT(x->shape.count, WG_INDEX, "a scalar has no dimension to take elements from. Use item()");
}

static bool slice_infer(wg_node *n) {
  slice_attrs *attrs = n->attrs;
  if (!has_a_dim(n->in[0]) || !wg_infer_along(n)) return false;
  if (attrs->step < 1)
    return wg_fail(WG_ARGUMENT, "the step must be positive, but is %d. Reverse with flip()", attrs->step);
  int32_t *extent = &n->out->shape.at[attrs->dim];
  attrs->start = bound(attrs->start, *extent);
  attrs->end = fmax(attrs->start, bound(attrs->end, *extent));
  *extent = (int32_t)ceil((attrs->end - attrs->start) / attrs->step);
  return true;
}

static bool slice_view(const wg_node *n) {
  const slice_attrs *attrs = n->attrs;
  memcpy(n->out->strides, n->in[0]->strides, sizeof n->out->strides);
  step_along(n->out, n->in[0], attrs->dim, (int32_t)attrs->start, attrs->step);
  return true;
}

static wg_tensor *slice_vjp(const wg_node *n, int i, wg_tensor *g) {
  const slice_attrs *attrs = n->attrs;
  return wg_unslice(g, attrs->dim, (int32_t)attrs->start, attrs->step, wg_extent(n->in[i], attrs->dim));
}

static wg_part slice_part(const wg_node *n) {
  const slice_attrs *attrs = n->attrs;
  return (wg_part){attrs->dim, (int32_t)attrs->start, attrs->step, wg_extent(n->out, attrs->dim)};
}

WG_MOVING_OP(slice,
             WG_PARAMS(WG_TENSOR(x), WG_ARG(slice_attrs, dim), WG_ARG_OR(slice_attrs, start, 0),
                       WG_ARG_OR(slice_attrs, end, INFINITY), WG_ARG_OR(slice_attrs, step, 1)),
             .infer = slice_infer, .view = slice_view, .vjp = slice_vjp, .part = slice_part,
             .batch = wg_batch_along, .rule = "dx = g {where the slice was taken}, {and 0 elsewhere}")

wg_tensor *wg_slice(wg_tensor *x, int dim, double start, double end, int32_t step) {
  return WG_APPLY(slice, (&(slice_attrs){dim, step, start, end}), x);
}

wg_tensor *wg_narrow(wg_tensor *x, int dim, int32_t start, int32_t length) {
  return start == 0 && length == wg_extent(x, dim) ? x : wg_slice(x, dim, start, (double)start + length, 1);
}

static bool unslice_infer(wg_node *n) {
  const wg_unslice_attrs *attrs = n->attrs;
  if (!has_a_dim(n->in[0]) || !wg_infer_along(n)) return false;
  int32_t count = n->out->shape.at[attrs->dim];
  n->out->shape.at[attrs->dim] = attrs->length;
  return WG_EXPECT(attrs->start >= 0 && attrs->step > 0 &&
                       attrs->start + (count - 1LL) * attrs->step < attrs->length,
                   WG_INDEX, "%d elements from %d in steps of %d do not fit a length of %d", count,
                   attrs->start, attrs->step, attrs->length);
}

static void unslice_kernel(const wg_node *n) {
  const wg_unslice_attrs *attrs = n->attrs;
  wg_tensor part = *n->out;
  part.shape = n->in[0]->shape;
  part.size = n->in[0]->size;
  memset(n->out->data, 0, n->out->size * wg_itemsize(part.dtype));
  step_along(&part, n->out, attrs->dim, attrs->start, attrs->step);
  wg_copy(&part.shape, wg_view_of(&part), wg_view_of(n->in[0]));
}

static wg_tensor *unslice_vjp(const wg_node *n, int i, wg_tensor *g) {
  const wg_unslice_attrs *attrs = n->attrs;
  double end = attrs->start + (double)wg_extent(n->in[i], attrs->dim) * attrs->step;
  return wg_slice(g, attrs->dim, attrs->start, end, attrs->step);
}

WG_MOVING_OP(unslice,
             WG_PARAMS(WG_TENSOR(x), WG_ARG(wg_unslice_attrs, dim), WG_ARG(wg_unslice_attrs, start),
                       WG_ARG(wg_unslice_attrs, step), WG_ARG(wg_unslice_attrs, length)),
             .infer = unslice_infer, .kernel = unslice_kernel, .vjp = unslice_vjp, .batch = wg_batch_along,
             .rule = "dx = {the slice of} g {where} x {was put}")

wg_tensor *wg_unslice(wg_tensor *x, int dim, int32_t start, int32_t step, int32_t length) {
  return length == wg_extent(x, dim) ? x
                                     : WG_APPLY(unslice, (&(wg_unslice_attrs){dim, start, step, length}), x);
}

// ---- select ----

typedef struct {
  int32_t dim, index;
} select_attrs;

static wg_part select_part(const wg_node *n) {
  const select_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  int dim = has_a_dim(x) ? wg_wrap(attrs->dim, x->shape.count) : 0;
  int32_t extent = wg_extent(x, dim), index = attrs->index < 0 ? attrs->index + extent : attrs->index;
  if (index < 0 || index >= extent)
    wg_fail(WG_INDEX, "index %d is out of range for dim %d of the shape %s", attrs->index, dim,
            wg_show(x->shape));
  return (wg_part){dim, index, 1, 1};
}

static wg_tensor *select_steps(const wg_node *n) {
  wg_part part = select_part(n);
  return wg_reshape(wg_narrow(n->in[0], part.dim, part.start, 1), wg_dims_erase(n->in[0]->shape, part.dim));
}

WG_MOVING_OP(select, WG_PARAMS(WG_TENSOR(x), WG_ARG(select_attrs, dim), WG_ARG(select_attrs, index)),
             .decompose = select_steps, .part = select_part,
             .rule = "dx = g {at that index}, {and 0 elsewhere}")
