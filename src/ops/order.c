// Scans, and ops that find where elements stand in order.
#include "kernels/reduce.h"
#include "kernels/sort.h"
#include "ops/classes.h"

#define A_POSITION "a position jumps from one whole number to the next"

// ---- cumsum and cumprod ----

static void scan_kernel(const wg_node *n) {
  wg_expect_int32(
      wg_scan((wg_fold)n->op->variant, n->in[0]->dtype, wg_lanes_along(n), n->out->data, n->in[0]->data));
}

#define SCANS(fold)                                                                                        \
  WG_PARAMS(WG_TENSOR(x), WG_ARG(wg_along, dim)), .types = WG_WIDEN, .infer = wg_infer_along,              \
                                                  .kernel = scan_kernel, .dense = true, .variant = (fold), \
                                                  .batch = wg_batch_along

static wg_tensor *cumsum_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)i;
  int dim = wg_dim_of(n);
  return wg_flip(wg_cumsum(wg_flip(g, WG_DIMS(dim)), dim), WG_DIMS(dim));
}

WG_LINEAR_OP(cumsum, SCANS(WG_SUM), .vjp = cumsum_vjp,
             .rule = "dx = {the running sum of} g, {from the far end}")

wg_tensor *wg_cumsum(wg_tensor *x, int dim) { return WG_APPLY(cumsum, &(wg_along){dim}, x); }

// Each round doubles the span that an element covers. There is no division, so zeros need no care.
static wg_tensor *cumprod_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  int dim = wg_dim_of(n);
  int32_t length = wg_extent(x, dim);
  for (int32_t span = 1; span < length; span *= 2) {
    wg_tensor *longer = wg_mul(wg_narrow(x, dim, span, length - span), wg_narrow(x, dim, 0, length - span));
    x = wg_cat(wg_narrow(x, dim, 0, span), longer, dim);
  }
  return x;
}

WG_COMPOSITE_OP(cumprod, SCANS(WG_PRODUCT),
                .rule = "dx[i] = {the sum over} j >= i {of} g[j] * {the product of} x[0..j] {without} x[i]")

// ---- argmax and argmin ----

typedef struct {
  int32_t dim; // WG_UNSET: the position in the flattened tensor
  bool keepdim;
} pick;

static wg_lanes pick_lanes(const wg_node *n) {
  return wg_dim_of(n) == WG_UNSET ? (wg_lanes){1, n->in[0]->size, 1} : wg_lanes_along(n);
}

static bool pick_infer(wg_node *n) {
  const pick *attrs = n->attrs;
  if (attrs->dim != WG_UNSET && !wg_infer_along(n)) return false;
  wg_dims *shape = &n->out->shape;
  for (int d = shape->count - 1; d >= 0; d--)
    if (attrs->dim == WG_UNSET || attrs->dim == d)
      *shape = attrs->keepdim ? wg_dims_with(*shape, d, 1) : wg_dims_erase(*shape, d);
  n->out->dtype = WG_INT32;
  return WG_EXPECT(pick_lanes(n).length > 0, WG_SHAPE,
                   "a reduced dimension of the shape %s is empty, so it has no extreme",
                   wg_show(n->in[0]->shape));
}

static void pick_kernel(const wg_node *n) {
  wg_arg_reduce((wg_fold)n->op->variant, n->in[0]->dtype, pick_lanes(n), (int32_t *)n->out->data,
                n->in[0]->data);
}

static wg_tensor *pick_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  wg_lanes lanes = pick_lanes(n);
  in[0] = wg_reshape(in[0], WG_DIMS(size, lanes.outer, lanes.length, lanes.inner));
  return wg_reshape(wg_apply(n->op, in, 1, &(pick){2}), wg_batch_of(size, n->out->shape));
}

#define PICK_OP(id, fold)                                                                                  \
  WG_OP(id, .class = WG_STEPWISE,                                                                          \
        WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(pick, dim, WG_UNSET), WG_OPTION(pick, keepdim, false)),          \
        .infer = pick_infer, .kernel = pick_kernel, .dense = true, .variant = (fold), .batch = pick_batch, \
        .rule = A_POSITION)

PICK_OP(argmax, WG_MAX)
PICK_OP(argmin, WG_MIN)

// ---- argsort, sort and topk. They are always stable and sorted, whatever the options allow. ----

typedef struct {
  int32_t dim;
  bool descending, stable;
} ordering;

#define ORDERING                                                                                \
  WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(ordering, dim, -1), WG_OPTION(ordering, descending, false), \
            WG_OPTION(ordering, stable, true))

static bool argsort_infer(wg_node *n) {
  n->out->dtype = WG_INT32;
  return wg_infer_along(n);
}

static void argsort_kernel(const wg_node *n) {
  wg_lanes lanes = wg_lanes_along(n);
  int32_t *scratch = n->out->size ? wg_scratch(lanes.length, 2 * sizeof(int32_t)) : NULL;
  if (scratch)
    wg_argsort_lanes(n->in[0]->dtype, lanes, ((const ordering *)n->attrs)->descending,
                     (int32_t *)n->out->data, n->in[0]->data, scratch);
}

WG_OP(argsort, .class = WG_STEPWISE, ORDERING, .infer = argsort_infer, .kernel = argsort_kernel,
      .can_fail = true, .dense = true, .batch = wg_batch_along, .rule = A_POSITION)

wg_tensor *wg_argsort(wg_tensor *x, int dim, bool descending) {
  return WG_APPLY(argsort, (&(ordering){dim, descending, true}), x);
}

static void values_and_indices(wg_tensor *x, int dim, wg_tensor *indices, wg_list *results) {
  wg_list_push(results, wg_gather(x, dim, indices));
  wg_list_push(results, indices);
}

static void sort_steps(const wg_node *n, wg_list *results) {
  values_and_indices(n->in[0], wg_dim_of(n), WG_APPLY(argsort, n->attrs, n->in[0]), results);
}

WG_MANY_OUTPUT_OP(sort, WG_VALUES_AND_INDICES, .class = WG_COMPOSITE, ORDERING,
                  .rule = "{each element of} g {goes back to where its value came from}")

typedef struct {
  int32_t dim, k;
  bool largest, sorted;
} topk_attrs;

static void topk_steps(const wg_node *n, wg_list *results) {
  const topk_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0], *order = wg_argsort(x, attrs->dim, attrs->largest);
  int32_t length = wg_extent(x, attrs->dim);
  if (attrs->k < 0 || attrs->k > length)
    wg_fail(WG_INDEX, "k must lie between 0 and %d, the extent of dim %d, but is %d", length, attrs->dim,
            attrs->k);
  values_and_indices(x, attrs->dim, wg_narrow(order, attrs->dim, 0, attrs->k), results);
}

WG_MANY_OUTPUT_OP(topk, WG_VALUES_AND_INDICES, .class = WG_COMPOSITE,
                  WG_PARAMS(WG_TENSOR(x), WG_ARG_IS(topk_attrs, k, "how many values to take"),
                            WG_ARG_OR(topk_attrs, dim, -1), WG_OPTION(topk_attrs, largest, true),
                            WG_OPTION(topk_attrs, sorted, true)),
                  .rule = "{each element of} g {goes back to where its value came from}; the rest get 0")
