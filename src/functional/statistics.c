// The statistics that are functions only.
#include "core/trace.h"
#include "ops/reductions.h"

extern wg_op wg_op_var, wg_op_std, wg_op_mean, wg_op_sum;

static void with_mean(const wg_node *n, const wg_op *spread, wg_list *results) {
  wg_reduction attrs = wg_with_correction(n);
  wg_list_push(results, wg_apply(spread, n->in, 1, &attrs));
  wg_list_push(results, wg_apply(&wg_op_mean, n->in, 1, &attrs));
}

#define WITH_MEAN_OP(id, spread)                                                                         \
  static void id##_steps(const wg_node *n, wg_list *results) { with_mean(n, &wg_op_##spread, results); } \
  WG_MANY_OUTPUT_OP(id, WG_PIECES, .class = WG_MACRO, WG_PARAMS(WG_SPREAD, WG_UNBIASED),                 \
                    .rule = "those of " #spread " and of mean")

WITH_MEAN_OP(varMean, var)
WITH_MEAN_OP(stdMean, std)

// ---- The trapezoidal rule ----

typedef struct {
  int32_t dim;
  double dx;
} spacing;

static wg_tensor *neighbours(const wg_op *op, wg_tensor *t, int dim) {
  return wg_binary(op, wg_slice(t, dim, 1, INFINITY, 1), wg_slice(t, dim, 0, -1, 1));
}

// The area between each two points. `dim` is given the dim that they lie along, counted from the end.
static wg_tensor *areas(const wg_node *n, int *dim) {
  spacing attrs = *(const spacing *)n->attrs;
  wg_tensor *y = n->in[0], *x = n->in[1];
  if (x && x->is_number && attrs.dim == WG_UNSET && fabs(wg_item(x)) <= WG_MAX_DIMS &&
      wg_item(x) == trunc(wg_item(x))) {
    attrs.dim = (int32_t)wg_item(x); // the points were left out, and this is the dim
    x = NULL;
  }
  if (!y->shape.count || (x && !x->shape.count)) wg_fail(WG_SHAPE, "y and x must each have a dimension");
  if (x && attrs.dx != 1) wg_fail(WG_ARGUMENT, "give x or dx, not both");
  if (!wg_is_float(y->dtype)) y = wg_to(y, x && wg_is_float(x->dtype) ? x->dtype : wg_default_float());
  *dim = wg_wrap(attrs.dim == WG_UNSET ? -1 : attrs.dim, y->shape.count) - y->shape.count;
  wg_tensor *sums = neighbours(&wg_op_add, y, *dim);
  if (!x) return wg_mul(sums, attrs.dx / 2);
  if (!wg_is_float(x->dtype)) x = wg_to(x, y->dtype);
  if (x->shape.count == 1 && wg_expect_shape(x, "x", WG_DIMS(wg_extent(y, *dim))))
    for (int d = *dim; d < -1; d++) x = wg_unsqueeze(x, -1);
  while (x->shape.count < y->shape.count && !wg_failed()) x = wg_unsqueeze(x, 0);
  return wg_mul(wg_mul(sums, neighbours(&wg_op_sub, x, *dim)), 0.5);
}

static void trapezoid_steps(const wg_node *n, wg_list *results) {
  int dim;
  wg_tensor *each = areas(n, &dim);
  wg_list_push(results, wg_apply(&wg_op_sum, &each, 1, &(wg_reduction){WG_DIMS(dim)}));
}

static void cumulativeTrapezoid_steps(const wg_node *n, wg_list *results) {
  int dim;
  wg_tensor *each = areas(n, &dim);
  wg_list_push(results, wg_cumsum(each, dim));
}

#define TRAPEZOID_OP(id)                                                                 \
  WG_OP(id, .class = WG_MACRO, .decompose_all = id##_steps,                              \
        WG_PARAMS(WG_TENSOR(y), WG_TENSOR_OR_NONE(x), WG_ARG_OR(spacing, dim, WG_UNSET), \
                  WG_OPTION(spacing, dx, 1)),                                            \
        .rule = "{each point gets} g {times half the width on both its sides}")

TRAPEZOID_OP(trapezoid)
TRAPEZOID_OP(cumulativeTrapezoid)
