// Ops that keep the elements in order and change the shape. They copy only if no strides can say it.
#include "ops/classes.h"

// Walks both shapes from the end. Each run of input dims that is contiguous in itself must be covered
// by whole output dims.
static bool reshape_view(const wg_node *n) {
  const wg_tensor *x = n->in[0];
  wg_tensor *out = n->out;
  if (wg_is_dense(x)) return true;
  int32_t strides[WG_MAX_DIMS] = {0}, left = 1; // what remains of the current run
  int64_t stride = 0;
  for (int to = out->shape.count - 1, from = x->shape.count - 1; to >= 0; to--) {
    int32_t extent = out->shape.at[to];
    for (; left % extent; from--) {
      if (x->shape.at[from] == 1) continue;
      if (left == 1)
        stride = x->strides[from];
      else if (x->strides[from] != stride * left)
        return false;
      left *= x->shape.at[from];
    }
    strides[to] = extent == 1 ? 0 : (int32_t)stride;
    stride *= extent;
    left /= extent;
  }
  memcpy(out->strides, strides, sizeof strides);
  return true;
}

static wg_tensor *reshape_vjp(const wg_node *n, int i, wg_tensor *g) {
  return wg_reshape(g, n->in[i]->shape);
}

static wg_tensor *reshape_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  return wg_reshape(in[0], wg_batch_of(size, n->out->shape));
}

#define IN_ORDER .kernel = wg_copy_in_order, .vjp = reshape_vjp, .batch = reshape_batch
#define RESHAPING_OP(id, ...)                                                                       \
  WG_MOVING_OP(id, WG_PARAMS(WG_TENSOR(x), __VA_ARGS__), .infer = id##_infer, .view = reshape_view, \
               IN_ORDER, .rule = "dx = g {in the shape of} x")

static bool same_shape(wg_node *n) {
  (void)n;
  return true;
}

WG_MOVING_OP(clone, WG_X, .infer = same_shape, IN_ORDER, .rule = "dx = g")

typedef struct {
  wg_dims shape;
} reshape_attrs;

// Gives the output the shape that the attributes start with, for `size` elements.
static bool fit(wg_node *n, int32_t size) {
  wg_dims asked = ((const reshape_attrs *)n->attrs)->shape;
  int open = -1;
  double known = 1;
  for (int d = 0; d < asked.count; d++) {
    if (asked.at[d] == -1 && open < 0)
      open = d;
    else if (asked.at[d] >= 0)
      known *= asked.at[d];
    else
      return wg_fail(WG_SHAPE, "the shape %s may hold one -1, and no other negative extent", wg_show(asked));
  }
  if (open >= 0 && known == 0)
    return wg_fail(WG_SHAPE, "the -1 in %s could be any extent, since another is 0. Write it out",
                   wg_show(asked));
  if (open >= 0 ? fmod(size, known) != 0 : known != size)
    return wg_fail(WG_SHAPE, "the %d elements of the shape %s do not fit the shape %s", size,
                   wg_show(n->in[0]->shape), wg_show(asked));
  n->out->shape = open < 0 ? asked : wg_dims_with(asked, open, (int32_t)(size / known));
  return true;
}

static bool reshape_infer(wg_node *n) { return fit(n, n->in[0]->size); }

RESHAPING_OP(reshape, WG_ARG(reshape_attrs, shape))

wg_tensor *wg_reshape(wg_tensor *x, wg_dims shape) {
  return wg_same_dims(&x->shape, &shape) ? x : WG_APPLY(reshape, &shape, x);
}

typedef struct {
  int32_t start, end;
} flatten_attrs;

static bool flatten_infer(wg_node *n) {
  const flatten_attrs *attrs = n->attrs;
  const wg_dims *shape = &n->in[0]->shape;
  int start = wg_wrap(attrs->start, shape->count), end = wg_wrap(attrs->end, shape->count);
  wg_dims outer = wg_dims_join(wg_dims_slice(*shape, 0, start), wg_dims_slice(*shape, end + 1, shape->count));
  n->out->shape = wg_dims_insert(outer, start, wg_span(shape, start, end + 1));
  return WG_EXPECT(start <= end, WG_ARGUMENT, "the start, dim %d, comes after the end, dim %d", start, end);
}

RESHAPING_OP(flatten, WG_ARG_OR(flatten_attrs, start, 0, .alias = "startDim"),
             WG_ARG_OR(flatten_attrs, end, -1, .alias = "endDim"))

typedef struct {
  wg_dims sizes;
  int32_t dim;
} unflatten_attrs;

static bool unflatten_infer(wg_node *n) {
  const unflatten_attrs *attrs = n->attrs;
  wg_dims from = n->in[0]->shape, *to = &n->out->shape;
  int dim = wg_wrap(attrs->dim, from.count);
  if (!WG_EXPECT(from.count && attrs->sizes.count, WG_SHAPE, "neither the shape nor the sizes may be []") ||
      !fit(n, from.at[dim]))
    return false;
  *to =
      wg_dims_join(wg_dims_join(wg_dims_slice(from, 0, dim), *to), wg_dims_slice(from, dim + 1, from.count));
  return true;
}

RESHAPING_OP(unflatten, WG_ARG(unflatten_attrs, dim), WG_ARG(unflatten_attrs, sizes))

typedef struct {
  wg_dims dim;
} squeeze_attrs;

static bool squeeze_infer(wg_node *n) {
  const squeeze_attrs *attrs = n->attrs;
  wg_dims *shape = &n->out->shape;
  unsigned dims = attrs->dim.count < 0 ? wg_all_dims(n->in[0]) : wg_dim_set(&attrs->dim, shape->count);
  for (int d = shape->count - 1; d >= 0; d--)
    if (dims >> d & 1 && shape->at[d] == 1) *shape = wg_dims_erase(*shape, d);
  return true;
}

RESHAPING_OP(squeeze, WG_ARG_OR(squeeze_attrs, dim, WG_UNSET))

static bool unsqueeze_infer(wg_node *n) {
  n->out->shape = wg_dims_insert(n->out->shape, wg_wrap(wg_dim_of(n), n->out->shape.count + 1), 1);
  return true;
}

RESHAPING_OP(unsqueeze, WG_ARG(wg_along, dim))

wg_tensor *wg_unsqueeze(wg_tensor *x, int dim) { return WG_APPLY(unsqueeze, &(wg_along){dim}, x); }
