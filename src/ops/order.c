// Scans, and ops that find where elements stand in order.
#include "kernels/reduce.h"
#include "kernels/sort.h"
#include "ops/extensions.h"

#include <float.h>

#define A_POSITION "a position jumps from one whole number to the next"

// ---- cumsum, cumprod and logcumsumexp ----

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

// A running fold by a binary op. Each round doubles the span that an element covers.
static wg_tensor *doubling(const wg_node *n, const wg_op *op, wg_tensor *x) {
  int dim = wg_wrap(wg_dim_of(n), x->shape.count);
  int32_t length = wg_extent(x, dim);
  for (int64_t span = 1; span < length; span *= 2) {
    int32_t rest = (int32_t)(length - span);
    wg_tensor *longer = wg_binary(op, wg_narrow(x, dim, length - rest, rest), wg_narrow(x, dim, 0, rest));
    x = wg_cat(wg_narrow(x, dim, 0, length - rest), longer, dim);
  }
  return x;
}

// There is no division, so zeros need no care.
static wg_tensor *cumprod_steps(const wg_node *n) { return doubling(n, &wg_op_mul, n->in[0]); }

WG_COMPOSITE_OP(cumprod, SCANS(WG_PRODUCT),
                .rule = "dx[i] = {the sum over} j >= i {of} g[j] * {the product of} x[0..j] {without} x[i]")

// Where two elements of -infinity met, the partials would be NaN. So the least finite number stands for them.
static wg_tensor *logcumsumexp_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *counts = wg_ne(x, -INFINITY);
  x = doubling(n, &wg_op_logaddexp, wg_where(counts, x, x->dtype == WG_FLOAT32 ? -FLT_MAX : -DBL_MAX));
  return wg_where(wg_eq(wg_cumsum(counts, wg_dim_of(n)), 0), -INFINITY, x);
}

WG_COMPOSITE_OP(logcumsumexp, WG_PARAMS(WG_TENSOR(x), WG_ARG(wg_along, dim)), .types = WG_FLOAT_ONLY,
                .rule = "dx[i] = {the sum over} j >= i {of} g[j] * exp(x[i] - y[j])")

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
  int32_t k; // of argtopk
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
  int32_t k = wg_extent(n->out, wg_dim_of(n));
  int32_t *scratch = n->out->size ? wg_scratch(wg_sort_room(lanes.length, k), 2 * sizeof(int32_t)) : NULL;
  if (scratch)
    wg_argsort_lanes(n->in[0]->dtype, lanes, k, ((const ordering *)n->attrs)->descending,
                     (int32_t *)n->out->data, n->in[0]->data, scratch);
}

WG_OP(argsort, .class = WG_STEPWISE, ORDERING, .infer = argsort_infer, .kernel = argsort_kernel,
      .can_fail = true, .dense = true, .batch = wg_batch_along, .rule = A_POSITION)

wg_tensor *wg_argsort(wg_tensor *x, int dim, bool descending) {
  return WG_APPLY(argsort, (&(ordering){dim, descending, true}), x);
}

static bool argtopk_infer(wg_node *n) {
  if (!argsort_infer(n)) return false;
  const ordering *attrs = n->attrs;
  int32_t least = !n->out->shape.count, length = wg_extent(n->out, attrs->dim); // a scalar stays one
  if (attrs->k < least || attrs->k > length)
    return wg_fail(WG_INDEX, "k must lie between %d and %d, the extent of dim %d, but is %d", least, length,
                   attrs->dim, attrs->k);
  n->out->shape.at[attrs->dim] = attrs->k;
  return true;
}

// The first k of argsort's positions, which are found without sorting the rest.
WG_OP(argtopk, .class = WG_STEPWISE,
      WG_PARAMS(WG_TENSOR(x), WG_ARG(ordering, k), WG_ARG_OR(ordering, dim, -1),
                WG_OPTION(ordering, descending, false)),
      .infer = argtopk_infer, .kernel = argsort_kernel, .can_fail = true, .dense = true,
      .batch = wg_batch_along, .rule = A_POSITION)

wg_tensor *wg_argtopk(wg_tensor *x, int32_t k, int dim, bool descending) {
  return WG_APPLY(argtopk, (&(ordering){dim, descending, .k = k}), x);
}

static void values_and_indices(wg_tensor *x, int dim, wg_tensor *indices, wg_list *results) {
  wg_list_push(results, wg_gather(x, dim, indices));
  wg_list_push(results, indices);
}

static void sort_steps(const wg_node *n, wg_list *results) {
  values_and_indices(n->in[0], wg_dim_of(n), WG_APPLY(argsort, n->attrs, n->in[0]), results);
}

#define GOES_BACK "{each element of} g {goes back to where its value came from}"

WG_MANY_OUTPUT_OP(sort, WG_VALUES_AND_INDICES, .class = WG_COMPOSITE, ORDERING, .rule = GOES_BACK)

typedef struct {
  int32_t dim, k;
  bool largest, sorted;
} topk_attrs;

static void topk_steps(const wg_node *n, wg_list *results) {
  const topk_attrs *attrs = n->attrs;
  values_and_indices(n->in[0], attrs->dim, wg_argtopk(n->in[0], attrs->k, attrs->dim, attrs->largest),
                     results);
}

WG_MANY_OUTPUT_OP(topk, WG_VALUES_AND_INDICES, .class = WG_COMPOSITE,
                  WG_PARAMS(WG_TENSOR(x), WG_ARG_IS(topk_attrs, k, "how many values to take"),
                            WG_ARG_OR(topk_attrs, dim, -1), WG_OPTION(topk_attrs, largest, true),
                            WG_OPTION(topk_attrs, sorted, true)),
                  .rule = GOES_BACK "; the rest get 0")

// ---- cummax and cummin ----

static void cumargmax_kernel(const wg_node *n) {
  wg_lanes lanes = wg_lanes_along(n);
  const double *x = (const double *)n->in[0]->data;
  int32_t *out = (int32_t *)n->out->data;
  for (int32_t at = 0; at < n->out->size; at++) {
    int32_t i = at / lanes.inner % lanes.length, best = i ? out[at - lanes.inner] : 0;
    out[at] = x[at] >= x[at - (i - best) * lanes.inner] || isnan(x[at]) ? i : best;
  }
}

static bool cumargmax_infer(wg_node *n) {
  return WG_EXPECT(n->in[0]->dtype == WG_FLOAT64, WG_DTYPE, "it takes only float64") && argsort_infer(n);
}

// The position of the last largest element so far. NaN beats all. float64 holds the values of any dtype.
WG_OP(cumargmax, .class = WG_STEPWISE, WG_PARAMS(WG_TENSOR(x), WG_ARG(wg_along, dim)),
      .infer = cumargmax_infer, .kernel = cumargmax_kernel, .dense = true, .batch = wg_batch_along,
      .rule = A_POSITION)

static void running_steps(const wg_node *n, wg_list *results) {
  wg_tensor *x = wg_mul(wg_to(n->in[0], WG_FLOAT64), n->op->variant);
  values_and_indices(n->in[0], wg_dim_of(n), WG_APPLY(cumargmax, n->attrs, x), results);
}

#define RUNNING_OP(id, sign)                                                                               \
  WG_OP(id, .form = WG_VALUES_AND_INDICES, .class = WG_COMPOSITE,                                          \
        WG_PARAMS(WG_TENSOR(x), WG_ARG(wg_along, dim)), .decompose_all = running_steps, .variant = (sign), \
        .rule = GOES_BACK)

RUNNING_OP(cummax, 1)
RUNNING_OP(cummin, -1)

// ---- kthvalue and median ----

typedef struct {
  int32_t dim, k;
  bool keepdim;
} rank;

static bool argkth_infer(wg_node *n) {
  if (!argsort_infer(n)) return false;
  const rank *attrs = n->attrs;
  int32_t length = wg_extent(n->out, attrs->dim);
  n->out->shape.at[attrs->dim] = 1;
  return WG_EXPECT(attrs->k >= 1 && attrs->k <= length, WG_INDEX,
                   "there is no value number %d among the %d of dim %d", attrs->k, length, attrs->dim);
}

static void argkth_kernel(const wg_node *n) {
  wg_lanes lanes = wg_lanes_along(n);
  int32_t *scratch = n->out->size ? wg_scratch(lanes.length, sizeof(int32_t)) : NULL;
  if (scratch)
    wg_argkth_lanes(n->in[0]->dtype, lanes, ((const rank *)n->attrs)->k, (int32_t *)n->out->data,
                    n->in[0]->data, scratch);
}

// The position of the k-th smallest element along a dim, which stays.
WG_OP(argkth, .class = WG_STEPWISE, WG_PARAMS(WG_TENSOR(x), WG_ARG(rank, k), WG_ARG(rank, dim)),
      .infer = argkth_infer, .kernel = argkth_kernel, .can_fail = true, .dense = true,
      .batch = wg_batch_along, .rule = A_POSITION)

static wg_tensor *ranked(wg_tensor *x, int dim, int32_t k) { return WG_APPLY(argkth, (&(rank){dim, k}), x); }

// The position of the lower median, or of the first NaN.
static wg_tensor *middle(wg_tensor *x, int dim) {
  wg_tensor *half = ranked(x, dim, wg_extent(x, dim) - wg_extent(x, dim) / 2);
  wg_tensor *top = WG_APPLY(argmax, (&(pick){dim, true}), x);
  return wg_where(wg_isnan(wg_gather(x, dim, top)), top, half);
}

static void push_ranked(const wg_node *n, wg_tensor *position, wg_list *results) {
  const rank *attrs = n->attrs;
  wg_dims shape = position->shape;
  if (!attrs->keepdim && shape.count) shape = wg_dims_erase(shape, wg_wrap(attrs->dim, shape.count));
  wg_list_push(results, wg_reshape(wg_gather(n->in[0], attrs->dim, position), shape));
  wg_list_push(results, wg_reshape(position, shape));
}

static void kthvalue_steps(const wg_node *n, wg_list *results) {
  push_ranked(n, ranked(n->in[0], wg_dim_of(n), ((const rank *)n->attrs)->k), results);
}

WG_MANY_OUTPUT_OP(kthvalue, WG_VALUES_AND_INDICES, .class = WG_COMPOSITE,
                  WG_PARAMS(WG_TENSOR(x), WG_ARG(rank, k), WG_ARG_OR(rank, dim, -1),
                            WG_OPTION(rank, keepdim, false)),
                  .rule = GOES_BACK)

static wg_tensor *median_steps(const wg_node *n) {
  wg_tensor *x = wg_reshape(n->in[0], WG_DIMS(n->in[0]->size));
  return wg_reshape(x->size ? wg_gather(x, 0, middle(x, 0)) : wg_mean(x, 1), WG_NO_DIMS);
}

static wg_tensor *median_vjp(const wg_node *n, int i, wg_tensor *g) {
  wg_tensor *ties = wg_to(wg_or(wg_eq(n->in[i], n->out), wg_isnan(n->in[i])), g->dtype);
  return wg_mul(wg_div(g, wg_total(ties)), ties);
}

static wg_tensor *median_jvp(const wg_node *n, wg_tensor **tangents) {
  return wg_total(median_vjp(n, 0, tangents[0]));
}

WG_COMPOSITE_OP(median, WG_X, .vjp = median_vjp, .jvp = median_jvp,
                .rule = "g {goes to the middle element}; ties share it evenly")

static void median_along_steps(const wg_node *n, wg_list *results) {
  if (WG_EXPECT(wg_dim_of(n) != WG_UNSET, WG_ARGUMENT, "keepdim needs a dim"))
    push_ranked(n, middle(n->in[0], wg_dim_of(n)), results);
}

WG_EXTENSION(median, .form = WG_VALUES_AND_INDICES, .class = WG_COMPOSITE,
             WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(rank, dim, WG_UNSET), WG_OPTION(rank, keepdim, false)),
             .decompose_all = median_along_steps, .rule = GOES_BACK)
