// Quantiles, differences and covariances.
#include "ops/classes.h"

extern wg_op wg_op_floor, wg_op_ceil, wg_op_clamp, wg_op_lerp;

// ---- quantile ----

enum { LINEAR, LOWER, HIGHER, NEAREST, MIDPOINT };

typedef struct {
  int32_t dim, interpolation;
  bool keepdim;
} quantile_attrs;

static wg_tensor *at_ranks(wg_tensor *sorted, const wg_op *rounding, wg_tensor *ranks) {
  return wg_gather(sorted, 0, wg_to(wg_apply(rounding, &ranks, 1, NULL), WG_INT32));
}

static wg_tensor *quantile_steps(const wg_node *n) {
  const quantile_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0], *q = n->in[1];
  if (q->shape.count > 1 || !x->size)
    wg_fail(WG_SHAPE, "q must be a scalar or a list, and x not empty, but their shapes are %s and %s",
            wg_show(q->shape), wg_show(x->shape));
  wg_forbid(wg_not(wg_and(wg_ge(q, 0), wg_le(q, 1))), WG_ARGUMENT, "quantile", "q must lie between 0 and 1");
  unsigned dims = attrs->dim == WG_UNSET ? wg_all_dims(x) : wg_one_dim(x, attrs->dim);
  wg_dims shape = {0};
  for (int d = 0; d < x->shape.count; d++)
    if (attrs->keepdim || !(dims >> d & 1)) shape.at[shape.count++] = dims >> d & 1 ? 1 : x->shape.at[d];
  if (attrs->dim != WG_UNSET && x->shape.count) x = wg_move_dim(x, wg_wrap(attrs->dim, x->shape.count), 0);
  x = wg_reshape(x, WG_DIMS(-1, wg_span(&shape, 0, shape.count)));
  x = wg_gather(x, 0, wg_argsort(x, 0, false));

  // NaN is sorted to the end, and is then every quantile.
  int32_t last = wg_extent(x, 0) - 1;
  wg_tensor *ranks =
      wg_where(wg_isnan(wg_narrow(x, 0, last, 1)), last, wg_mul(wg_reshape(q, WG_DIMS(q->size, 1)), last));
  int mode = attrs->interpolation;
  wg_tensor *y = at_ranks(x,
                          mode == HIGHER    ? &wg_op_ceil
                          : mode == NEAREST ? &wg_op_round
                                            : &wg_op_floor,
                          ranks);
  if (mode == LINEAR || mode == MIDPOINT) {
    wg_tensor *share = mode == LINEAR ? wg_sub(ranks, WG_APPLY(floor, NULL, ranks)) : wg_number(0.5);
    y = wg_ternary(&wg_op_lerp, y, at_ranks(x, &wg_op_ceil, ranks), share);
  }
  return wg_reshape(y, wg_dims_join(q->shape, shape));
}

WG_COMPOSITE_OP(quantile,
                WG_PARAMS(WG_TENSOR(x), WG_TENSOR(q), WG_ARG_OR(quantile_attrs, dim, WG_UNSET),
                          WG_OPTION(quantile_attrs, keepdim, false),
                          WG_CHOICE(quantile_attrs, interpolation, LINEAR,
                                    "linear lower higher nearest midpoint")),
                .types = WG_STRICT | WG_FLOAT_ONLY,
                .rule = "g {goes to the elements on both sides of each quantile}")

// ---- diff ----

typedef struct {
  int32_t dim, n;
} diff_attrs;

static wg_tensor *diff_steps(const wg_node *n) {
  const diff_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  if (attrs->n < 0) wg_fail(WG_ARGUMENT, "n must not be negative, but is %d", attrs->n);
  if (!x->shape.count) wg_fail(WG_SHAPE, "x must have a dimension");
  int dim = wg_wrap(attrs->dim, x->shape.count);
  if (attrs->n && n->in[1]) x = wg_cat(n->in[1], x, dim);
  if (attrs->n && n->in[2]) x = wg_cat(x, n->in[2], dim);
  for (int32_t i = 0, length = wg_extent(x, dim); i < attrs->n && length-- && !wg_failed(); i++)
    x = wg_binary(x->dtype == WG_BOOL ? &wg_op_ne : &wg_op_sub, wg_narrow(x, dim, 1, length),
                  wg_narrow(x, dim, 0, length));
  return x;
}

WG_COMPOSITE_OP(diff,
                WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(diff_attrs, dim, -1), WG_OPTION(diff_attrs, n, 1),
                          WG_TENSOR_OPTION(prepend, WG_OPERAND, WG_UNSET),
                          WG_TENSOR_OPTION(append, WG_OPERAND, WG_UNSET)),
                .rule = "dx[i] = g[i - 1] - g[i], {repeated} n {times}")

// ---- cov and corrcoef, of x[variables, observations] ----

typedef struct {
  double correction;
} cov_attrs;

static wg_tensor *cov_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  if (x->shape.count > 2)
    wg_fail(WG_SHAPE, "x may have 2 dimensions at most, but has the shape %s", wg_show(x->shape));
  x = wg_reshape(x, WG_DIMS(wg_extent(x, -2), wg_extent(x, -1)));
  wg_tensor *w = wg_constant(WG_DIMS(wg_extent(x, 1)), 1, x->dtype);
  for (int i = 1; i < 3; i++) {
    if (!n->in[i] || !wg_expect_shape(n->in[i], "a weight", w->shape)) continue;
    wg_forbid(wg_lt(n->in[i], 0), WG_ARGUMENT, "cov", "a weight is negative");
    w = wg_mul(w, n->in[i]);
  }
  wg_tensor *total = wg_total(w), *lost = wg_number(((const cov_attrs *)n->attrs)->correction);
  if (n->in[2]) lost = wg_mul(lost, wg_div(wg_total(wg_mul(w, n->in[2])), total));
  x = wg_sub(x, wg_div(wg_sum(wg_mul(x, w), 2), total));
  x = wg_div(wg_matmul(x, wg_transpose(wg_mul(x, w), 0, 1)), wg_clamp_min(wg_sub(total, lost), 0));
  return x->size == 1 ? wg_reshape(x, WG_NO_DIMS) : x;
}

WG_COMPOSITE_OP(cov,
                WG_PARAMS(WG_TENSOR(x), WG_OPTION(cov_attrs, correction, 1),
                          WG_TENSOR_OPTION(fweights, WG_OPERAND, WG_UNSET),
                          WG_TENSOR_OPTION(aweights, WG_OPERAND, WG_UNSET)),
                .types = WG_TO_FLOAT, .rule = "dx = (g + transpose(g)) @ (x - mean(x)) / (n - correction)")

static wg_tensor *corrcoef_steps(const wg_node *n) {
  wg_tensor *c = WG_APPLY(cov, &(cov_attrs){1}, n->in[0], NULL, NULL);
  if (!c->shape.count) return wg_div(c, c);
  wg_tensor *deviations = wg_sqrt(wg_diagonal(c, 0, 0, 1));
  c = wg_div(wg_div(c, wg_unsqueeze(deviations, 1)), deviations);
  return WG_APPLY(clamp, NULL, c, wg_number(-1), wg_number(1));
}

WG_COMPOSITE_OP(corrcoef, WG_X, .types = WG_TO_FLOAT, .rule = "g {goes back through the covariances}")
