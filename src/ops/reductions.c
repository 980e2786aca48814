// Reductions. Each output depends on its own part of x, so one formula, "v times the partial", gives
// both the vjp (spread g, then scale) and the jvp (scale, then sum).
#include "ops/reductions.h"
#include "kernels/reduce.h"

typedef wg_reduction reduction;

unsigned wg_reduced_dims(const wg_node *n) {
  const reduction *attrs = n->attrs;
  return attrs->dim.count > 0 ? wg_dim_set(&attrs->dim, n->in[0]->shape.count) : wg_all_dims(n->in[0]);
}

static wg_dims reduced_shape(const wg_node *n, bool keepdim) {
  const wg_dims *from = &n->in[0]->shape;
  unsigned dims = wg_reduced_dims(n);
  wg_dims shape = {0};
  for (int d = 0; d < from->count; d++)
    if (keepdim || !(dims >> d & 1)) shape.at[shape.count++] = dims >> d & 1 ? 1 : from->at[d];
  return shape;
}

// How many elements of x meet in one output.
static int32_t terms(const wg_node *n) {
  unsigned dims = wg_reduced_dims(n);
  int32_t count = 1;
  for (int d = 0; d < n->in[0]->shape.count; d++) count *= dims >> d & 1 ? n->in[0]->shape.at[d] : 1;
  return count;
}

// Between the shape that broadcasts against x, and the shape that the caller asked for.
static wg_tensor *kept(const wg_node *n, wg_tensor *t) { return wg_reshape(t, reduced_shape(n, true)); }

static wg_tensor *as_asked(const wg_node *n, wg_tensor *t) {
  return wg_reshape(t, reduced_shape(n, ((const reduction *)n->attrs)->keepdim));
}

static bool reduction_infer(wg_node *n) {
  n->out->shape = reduced_shape(n, ((const reduction *)n->attrs)->keepdim);
  return true;
}

static wg_tensor *reduction_vjp(const wg_node *n, int i, wg_tensor *g) {
  return wg_expand(n->op->partial(n, i, kept(n, g)), n->in[i]->shape);
}

static wg_tensor *reduction_jvp(const wg_node *n, wg_tensor **tangents) {
  return as_asked(n, wg_sum(n->op->partial(n, 0, tangents[0]), wg_reduced_dims(n)));
}

static wg_tensor *reduction_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  reduction attrs = {0};
  memcpy(&attrs, n->attrs, n->op->attrs_bytes);
  attrs.dim = wg_dims_in((n->in[0]->shape.count ? wg_reduced_dims(n) : 1) << 1);
  in[0] = wg_align_examples(in[0], 1);
  return wg_reshape(wg_apply(n->op, in, 1, &attrs), wg_batch_of(size, n->out->shape));
}

#define REDUCTION_OP(id, ...)                                                                           \
  WG_OP(id, .class = WG_REDUCTION, .partial = id##_partial, .vjp = reduction_vjp, .jvp = reduction_jvp, \
        .batch = reduction_batch, __VA_ARGS__)

#define FOLDS(fold) .kernel = fold_kernel, .variant = (fold)

static void fold_kernel(const wg_node *n) {
  wg_expect_int32(wg_reduce((wg_fold)n->op->variant, &n->in[0]->shape, wg_reduced_dims(n), n->out->data,
                            wg_view_of(n->in[0])));
}

// With no dims in the set there is nothing to fold, which the attributes cannot say.
static wg_tensor *reduce(const wg_op *op, wg_tensor *x, unsigned dims, double p) {
  reduction attrs = {wg_dims_in(dims), true, {p}};
  if (dims || !x->shape.count) return wg_apply(op, &x, 1, &attrs);
  return wg_reshape(reduce(op, wg_unsqueeze(x, 0), 1, p), x->shape);
}

// ---- sum and mean ----

WG_PARTIAL(sum, g)
REDUCTION_OP(sum, WG_PARAMS(WG_DIM_AND_KEEPDIM), .types = WG_WIDEN, .infer = reduction_infer, FOLDS(WG_SUM),
             .rule = "dx = g, {copied along the summed dims}")

wg_tensor *wg_sum(wg_tensor *x, unsigned dims) { return reduce(&wg_op_sum, x, dims, 0); }
wg_tensor *wg_total(wg_tensor *x) { return WG_APPLY(sum, &(reduction){.dim.count = -1}, x); }

wg_tensor *wg_sum_to(wg_tensor *x, wg_dims shape) {
  if (wg_same_dims(&x->shape, &shape)) return x;
  if (!shape.count) return wg_total(x);
  unsigned dims = 0;
  for (int d = 0, from = shape.count - x->shape.count; d < x->shape.count; d++, from++)
    if (x->shape.at[d] != (from < 0 ? 1 : shape.at[from])) dims |= 1u << d;
  reduction attrs = {wg_dims_in(dims), .keepdim = shape.count == x->shape.count};
  return wg_reshape(dims ? WG_APPLY(sum, &attrs, x) : x, shape);
}

static wg_tensor *mean_steps(const wg_node *n) { return wg_div(WG_APPLY(sum, n->attrs, n->in[0]), terms(n)); }

WG_PARTIAL(mean, wg_div(g, terms(n)))
REDUCTION_OP(mean, WG_PARAMS(WG_DIM_AND_KEEPDIM), .types = WG_FLOAT_ONLY, .decompose = mean_steps,
             .rule = "dx = g / n, {for a mean of} n {elements}")

wg_tensor *wg_mean(wg_tensor *x, unsigned dims) { return reduce(&wg_op_mean, x, dims, 0); }

// A mean of equal elements may round to another number, but a mean of their differences does not.
wg_tensor *wg_centred(wg_tensor *x, unsigned dims) {
  wg_tensor *first = wg_detach(x);
  for (int d = 0; d < x->shape.count; d++)
    if (dims >> d & 1) first = wg_narrow(first, d, 0, 1);
  x = wg_sub(x, first);
  return wg_sub(x, wg_mean(x, dims));
}

// ---- nansum and nanmean ----

static wg_tensor *nansum_steps(const wg_node *n) {
  return WG_APPLY(sum, n->attrs, wg_where(wg_isnan(n->in[0]), 0, n->in[0]));
}

WG_COMPOSITE_OP(nansum, WG_PARAMS(WG_DIM_AND_KEEPDIM), .rule = "dx = where(isnan(x), 0, g)")

static wg_tensor *nanmean_steps(const wg_node *n) {
  return wg_div(nansum_steps(n), wg_to(WG_APPLY(sum, n->attrs, wg_not(wg_isnan(n->in[0]))), n->in[0]->dtype));
}

WG_COMPOSITE_OP(nanmean, WG_PARAMS(WG_DIM_AND_KEEPDIM), .types = WG_FLOAT_ONLY,
                .rule = "dx = where(isnan(x), 0, g / n), {for a mean of} n {elements}")

// ---- max and min ----

static bool extreme_infer(wg_node *n) {
  return WG_EXPECT(terms(n) > 0, WG_SHAPE,
                   "a reduced dimension of the shape %s is empty, so it has no extreme",
                   wg_show(n->in[0]->shape)) &&
         reduction_infer(n);
}

static wg_tensor *shared_among(const wg_node *n, wg_tensor *winners, wg_tensor *g) {
  winners = wg_to(winners, g->dtype);
  return wg_mul(wg_div(g, wg_sum(winners, wg_reduced_dims(n))), winners);
}

WG_PARTIAL(max, shared_among(n, wg_eq(x, kept(n, y)), g))
REDUCTION_OP(max, WG_PARAMS(WG_DIM_AND_KEEPDIM), .infer = extreme_infer, FOLDS(WG_MAX),
             .rule = "g {goes to the largest element}; ties share it evenly")

WG_PARTIAL(min, max_partial(n, i, g))
REDUCTION_OP(min, WG_PARAMS(WG_DIM_AND_KEEPDIM), .infer = extreme_infer, FOLDS(WG_MIN),
             .rule = "g {goes to the smallest element}; ties share it evenly")

// PyTorch's names for the two that give values alone.
WG_STEPS(amax, WG_APPLY(max, n->attrs, x))
WG_MACRO_OP(amax, WG_PARAMS(WG_DIM_AND_KEEPDIM), .rule = "that of max")
WG_STEPS(amin, WG_APPLY(min, n->attrs, x))
WG_MACRO_OP(amin, WG_PARAMS(WG_DIM_AND_KEEPDIM), .rule = "that of min")

wg_tensor *wg_max(wg_tensor *x, unsigned dims) { return reduce(&wg_op_max, x, dims, 0); }

// ---- prod ----

// Multiplying half by half needs no division, so its derivatives of every order are right at zeros.
static wg_tensor *prod_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  unsigned dims = wg_reduced_dims(n);
  int32_t count = terms(n);
  if (!count) return wg_constant(n->out->shape, 1, x->dtype);
  x = wg_permute(x, wg_dims_join(wg_dims_in(dims), wg_dims_in(wg_all_dims(x) & ~dims)));
  x = wg_reshape(x, WG_DIMS(count, n->out->size));
  for (int32_t half; (half = count / 2); count -= half) {
    wg_tensor *pairs = wg_mul(wg_narrow(x, 0, 0, half), wg_narrow(x, 0, half, half));
    x = count % 2 ? wg_cat(pairs, wg_narrow(x, 0, count - 1, 1), 0) : pairs;
  }
  return as_asked(n, x);
}

WG_COMPOSITE_OP(prod, WG_PARAMS(WG_DIM_AND_KEEPDIM), .types = WG_WIDEN, .infer = reduction_infer,
                FOLDS(WG_PRODUCT), .batch = reduction_batch,
                .rule = "dx = g * {the product of the other elements}")

// ---- var and std ----

static double freedom(const wg_node *n) {
  return fmax(0, terms(n) - ((const reduction *)n->attrs)->correction);
}
static wg_tensor *centred(const wg_node *n) { return wg_centred(n->in[0], wg_reduced_dims(n)); }

// Dividing by this gives 0 where y is 0: the subgradient that PyTorch picks at the tip of a cone.
static wg_tensor *divisor(wg_tensor *y) { return wg_where(wg_eq(y, 0), INFINITY, y); }

static wg_tensor *var_steps(const wg_node *n) {
  return as_asked(n, wg_div(wg_sum(wg_square(centred(n)), wg_reduced_dims(n)), freedom(n)));
}

// With no degree of freedom left, PyTorch makes the partial +infinity on both sides of the mean.
WG_PARTIAL(var, wg_mul(wg_mul(g, 2 / freedom(n)), freedom(n) > 0 ? centred(n) : wg_abs(centred(n))))
REDUCTION_OP(var, WG_PARAMS(WG_SPREAD), .types = WG_FLOAT_ONLY, .decompose = var_steps,
             .rule = "dx = g * 2 * (x - mean(x)) / (n - correction)")

static wg_tensor *std_steps(const wg_node *n) { return wg_sqrt(var_steps(n)); }

WG_PARTIAL(std, wg_mul(wg_div(g, wg_mul(divisor(kept(n, y)), freedom(n))), centred(n)))
REDUCTION_OP(std, WG_PARAMS(WG_SPREAD), .types = WG_FLOAT_ONLY, .decompose = std_steps,
             .rule = "dx = g * (x - mean(x)) / ((n - correction) * y), {and 0 where} y {is 0}")

// ---- logsumexp ----

static wg_tensor *logsumexp_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *top = terms(n) ? wg_max(x, wg_reduced_dims(n)) : wg_scalar(0, x->dtype);
  wg_tensor *shift = wg_where(wg_isfinite(top), top, 0);
  return as_asked(n, wg_add(wg_log(wg_sum(wg_exp(wg_sub(x, shift)), wg_reduced_dims(n))), shift));
}

WG_PARTIAL(logsumexp, wg_mul(g, wg_exp(wg_sub(x, kept(n, y)))))
REDUCTION_OP(logsumexp, WG_PARAMS(WG_DIM_AND_KEEPDIM), .types = WG_TO_FLOAT, .decompose = logsumexp_steps,
             .rule = "dx = g * exp(x - y)")

wg_tensor *wg_logsumexp(wg_tensor *x, unsigned dims) { return reduce(&wg_op_logsumexp, x, dims, 0); }

// ---- norm ----

// The value of the 2-norm. Callers cannot name it, and norm has its rules.
static const wg_op euclidean = {.name = "norm",
                                .class = WG_REDUCTION,
                                .attrs_bytes = sizeof(reduction),
                                WG_X,
                                .infer = reduction_infer,
                                FOLDS(WG_NORM),
                                .batch = reduction_batch};

// The magnitude with the largest p-th power.
static wg_tensor *dominant(wg_tensor *magnitudes, unsigned dims, double p) {
  return reduce(p > 0 ? &wg_op_max : &wg_op_min, magnitudes, dims, 0);
}

static wg_tensor *power_sum_root(wg_tensor *magnitudes, unsigned dims, double p) {
  return wg_pow(wg_sum(wg_pow(magnitudes, p), dims), 1 / p);
}

static wg_tensor *norm_steps(const wg_node *n) {
  reduction *attrs = n->attrs;
  double p = attrs->p = attrs->p == WG_REAL_WORD(0) ? 2 : attrs->p;
  wg_tensor *x = n->in[0];
  unsigned dims = wg_reduced_dims(n);
  if (isnan(p)) wg_fail(WG_ARGUMENT, "p must be a number, not NaN");
  if (p == 2) return wg_apply(&euclidean, &x, 1, n->attrs);
  if (p == 0) return as_asked(n, wg_sum(wg_to(wg_ne(x, 0), x->dtype), dims));
  x = wg_abs(x);
  if (isinf(p)) return as_asked(n, dominant(x, dims, p));
  // These powers stay in range. The others are taken of ratios to the dominant magnitude.
  if ((p >= -0.5 && p <= 1) || !terms(n)) return as_asked(n, power_sum_root(x, dims, p));
  wg_tensor *unit = dominant(x, dims, p);
  unit = wg_where(wg_and(wg_isfinite(unit), wg_gt(unit, 0)), unit, 1);
  return as_asked(n, wg_mul(power_sum_root(wg_div(x, unit), dims, p), unit));
}

static wg_tensor *norm_partial(const wg_node *n, int i, wg_tensor *g) {
  double p = ((const reduction *)n->attrs)->p;
  wg_tensor *x = n->in[i], *y = kept(n, n->out);
  if (p == 2) return wg_mul(g, wg_div(x, divisor(y)));
  if (p == 0) return wg_constant(x->shape, 0, x->dtype);
  if (isinf(p)) return wg_mul(wg_sign(x), shared_among(n, wg_or(wg_eq(wg_abs(x), y), wg_isnan(x)), g));
  wg_tensor *is_flat = wg_or(wg_eq(y, 0), wg_and(wg_eq(x, 0), wg_not(wg_isnan(y))));
  wg_tensor *ratio = wg_where(is_flat, 1, wg_div(wg_abs(x), divisor(y)));
  return wg_mul(g, wg_mul(wg_where(wg_eq(y, 0), 0, wg_sign(x)), wg_pow(ratio, p - 1)));
}

REDUCTION_OP(norm, WG_PARAMS(WG_P_DIM_AND_KEEPDIM), .types = WG_FLOAT_ONLY, .decompose = norm_steps,
             .rule = "dx = g * sign(x) * (|x| / y)^(p - 1), {and 0 where} y {is 0}")

wg_tensor *wg_norm(wg_tensor *x, unsigned dims, double p) { return reduce(&wg_op_norm, x, dims, p); }

// ---- any and all ----

// For these two, PyTorch takes an empty list of dims to mean none.
static wg_tensor *tally(const wg_node *n, wg_tensor *mask) {
  return ((const reduction *)n->attrs)->dim.count ? WG_APPLY(sum, n->attrs, mask) : mask;
}

static wg_tensor *any_steps(const wg_node *n) { return wg_gt(tally(n, wg_ne(n->in[0], 0)), 0); }
static wg_tensor *all_steps(const wg_node *n) { return wg_eq(tally(n, wg_eq(n->in[0], 0)), 0); }

#define VERDICT_OP(id)                                                                    \
  WG_OP(id, .class = WG_STEPWISE, WG_PARAMS(WG_DIM_AND_KEEPDIM), .decompose = id##_steps, \
        .rule = "its answer is true or false, with nothing in between")

VERDICT_OP(any)
VERDICT_OP(all)
