// Normalisations: each centres or scales over some dims, then applies a weight and a bias.
#include "ops/normalising.h"

#include "ops/classes.h"

#include <float.h>

#define NORMALISES .types = (WG_STRICT | WG_FLOAT_ONLY)

static wg_tensor *scaled_by_rms(wg_tensor *x, unsigned dims, wg_tensor *eps) {
  return wg_mul(x, wg_rsqrt(wg_add(wg_mean(wg_square(x), dims), eps)));
}

// Checks that an optional operand has the `expected` shape, and gives it `trailing` more extents of 1.
static wg_tensor *fitted(wg_tensor *t, const char *name, wg_dims expected, int trailing) {
  if (!t) return NULL;
  wg_expect_shape(t, name, expected);
  for (; trailing > 0; trailing--) expected = wg_dims_join(expected, WG_DIMS(1));
  return wg_reshape(t, expected);
}

static wg_tensor *affine(wg_tensor *z, wg_tensor *w, wg_tensor *b, wg_dims shape, int trailing) {
  if (w) z = wg_mul(z, fitted(w, "the weight", shape, trailing));
  return b ? wg_add(z, fitted(b, "the bias", shape, trailing)) : z;
}

// ---- standardise: all of that in one kernel, for x[runs, sets, length] (see kernels/norm.h) ----

typedef struct {
  double eps; // WG_UNSET: that of the dtype, which a printed program does not know until it runs
  bool centred, by_set;
} sets;

enum { WITHIN_A_SET = 1 << 0 | 1 << 2 };

wg_norm_shape wg_norm_shape_of(const wg_node *n) {
  const sets *how = n->attrs;
  const wg_tensor *x = n->in[0];
  double eps = how->eps != WG_UNSET ? how->eps : x->dtype == WG_FLOAT64 ? DBL_EPSILON : FLT_EPSILON;
  return (wg_norm_shape){
      x->dtype, wg_extent(x, 0), wg_extent(x, 1), wg_extent(x, 2), how->centred, how->by_set, eps};
}

static bool weight_fits(const wg_node *n) {
  wg_norm_shape s = wg_norm_shape_of(n);
  return wg_expect_shape(n->in[0], "x", WG_DIMS(s.by_set ? s.runs : 1, s.sets, s.length)) &&
         wg_expect_shape(n->in[1], "the weight", WG_DIMS(s.by_set ? s.sets : s.length));
}

// In any binary float, 3 * (4 / 3 - 1) misses 1 by that float's eps. So the steps hold for either dtype.
static wg_tensor *eps_of(const wg_node *n) {
  const sets *how = n->attrs;
  if (how->eps != WG_UNSET) return wg_number(how->eps);
  return wg_abs(wg_sub(wg_mul(3, wg_sub(wg_div(wg_scalar(4, n->in[0]->dtype), 3), 1)), 1));
}

static wg_tensor *centred(const wg_node *n) {
  return wg_norm_shape_of(n).centred ? wg_centred(n->in[0], WITHIN_A_SET) : n->in[0];
}

#define SETS WG_OPTION(sets, eps, 1e-5), WG_OPTION(sets, centred, true), WG_OPTION(sets, by_set, false)

static bool standardiseBackward_infer(wg_node *n) {
  n->outs[1]->shape = n->outs[2]->shape = n->in[1]->shape;
  return weight_fits(n) && wg_expect_shape(n->in[2], "g", n->in[0]->shape);
}

static void standardiseBackward_kernel(const wg_node *n) {
  wg_norm_shape shape = wg_norm_shape_of(n);
  wg_standardise_backward(&shape, n->outs[0]->data, n->outs[1]->data, n->outs[2]->data, n->in[0]->data,
                          n->in[1]->data, n->in[2]->data);
}

static void standardiseBackward_steps(const wg_node *n, wg_list *results) {
  wg_norm_shape s = wg_norm_shape_of(n);
  wg_tensor *x = centred(n), *w = n->in[1], *g = n->in[2];
  wg_tensor *scale = wg_rsqrt(wg_add(wg_mean(wg_square(x), WITHIN_A_SET), eps_of(n))), *z = wg_mul(x, scale);
  wg_tensor *h = affine(g, w, NULL, w->shape, s.by_set);
  wg_tensor *dx = wg_sub(h, wg_mul(z, wg_mean(wg_mul(h, z), WITHIN_A_SET)));
  if (s.centred) dx = wg_sub(dx, wg_mean(h, WITHIN_A_SET));
  unsigned sharing = s.by_set ? WITHIN_A_SET : 1 << 1;
  wg_list_push(results, wg_mul(dx, scale));
  wg_list_push(results, wg_reshape(wg_sum(wg_mul(g, z), sharing), w->shape));
  wg_list_push(results, wg_reshape(wg_sum(g, sharing), w->shape));
}

#define STANDARDISE_BACKWARD                                             \
  WG_PARAMS(WG_TENSOR(x), WG_TENSOR(w), WG_TENSOR(g), SETS), NORMALISES, \
      .rule = "the second derivatives of a normalisation, through its plain steps"

WG_MANY_OUTPUT_OP(standardiseBackward, WG_PIECES, .class = WG_COMPOSITE, STANDARDISE_BACKWARD, .outputs = 3,
                  .infer = standardiseBackward_infer, .kernel = standardiseBackward_kernel, .dense = true)

// Stored programs and tapes may name this form of it.
static wg_tensor *standardiseSlopes_steps(const wg_node *n) {
  return wg_joined_outputs(&wg_op_standardiseBackward, n);
}
WG_COMPOSITE_OP(standardiseSlopes, STANDARDISE_BACKWARD)

static bool standardise_infer(wg_node *n) {
  return weight_fits(n) && wg_expect_shape(n->in[2], "the bias", n->in[1]->shape);
}

static void standardise_kernel(const wg_node *n) {
  wg_norm_shape shape = wg_norm_shape_of(n);
  wg_standardise(&shape, n->out->data, n->in[0]->data, n->in[1]->data, n->in[2]->data);
}

static wg_tensor *standardise_steps(const wg_node *n) {
  return affine(scaled_by_rms(centred(n), WITHIN_A_SET, eps_of(n)), n->in[1], n->in[2], n->in[1]->shape,
                wg_norm_shape_of(n).by_set);
}

static void standardise_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_vjp_by(&wg_op_standardiseBackward, (wg_tensor *[]){n->in[0], n->in[1], g[0]}, 3, n, shares);
}

WG_COMPOSITE_OP(standardise, WG_PARAMS(WG_TENSOR(x), WG_TENSOR(w), WG_TENSOR(b), SETS), NORMALISES,
                .infer = standardise_infer, .kernel = standardise_kernel, .is_cheap = true, .dense = true,
                .vjp_all = standardise_vjp, .rule = WG_STANDARD_RULE)

// x is seen as `layout`. The weight and the bias are optional, and must have the `expected` shape.
static wg_tensor *standardise(wg_tensor *x, wg_dims layout, wg_tensor *w, wg_tensor *b, wg_dims expected,
                              sets how) {
  wg_dims flat = WG_DIMS(layout.at[how.by_set ? 1 : 2]);
  w = w ? wg_reshape(fitted(w, "the weight", expected, 0), flat) : wg_constant(flat, 1, x->dtype);
  b = b ? wg_reshape(fitted(b, "the bias", expected, 0), flat) : wg_constant(flat, -0.0, x->dtype);
  return wg_reshape(WG_APPLY(standardise, &how, wg_reshape(x, layout), w, b), x->shape);
}

// ---- Over the last dims ----

typedef struct {
  wg_dims shape;
  double eps;
} trailing_attrs;

static wg_tensor *over_last_dims(const wg_node *n, wg_tensor *b, sets how) {
  wg_tensor *x = n->in[0];
  wg_dims shape = ((const trailing_attrs *)n->attrs)->shape;
  int first = x->shape.count - shape.count;
  wg_dims last = wg_dims_slice(x->shape, first, x->shape.count);
  if (!WG_EXPECT(shape.count && wg_same_dims(&last, &shape), WG_SHAPE, "the shape of x, %s, must end in %s",
                 wg_show(x->shape), wg_show(shape)))
    return &wg_poison;
  wg_dims rows = WG_DIMS(1, wg_span(&x->shape, 0, first), wg_span(&x->shape, first, WG_MAX_DIMS));
  return standardise(x, rows, n->in[1], b, shape, how);
}

static wg_tensor *layerNorm_steps(const wg_node *n) {
  return over_last_dims(n, n->in[2], (sets){((const trailing_attrs *)n->attrs)->eps, .centred = true});
}

WG_COMPOSITE_OP(layerNorm,
                WG_PARAMS(WG_TENSOR(x), WG_ARG(trailing_attrs, shape),
                          WG_TENSOR_OR_NONE(w, .alias = "weight"), WG_TENSOR_OR_NONE(b, .alias = "bias"),
                          WG_OPTION(trailing_attrs, eps, 1e-5)),
                NORMALISES, .rule = WG_STANDARD_RULE)

static wg_tensor *rmsNorm_steps(const wg_node *n) {
  return over_last_dims(n, NULL, (sets){((const trailing_attrs *)n->attrs)->eps});
}

WG_COMPOSITE_OP(rmsNorm,
                WG_PARAMS(WG_TENSOR(x), WG_ARG(trailing_attrs, shape),
                          WG_TENSOR_OR_NONE(w, .alias = "weight"), WG_OPTION(trailing_attrs, eps, WG_UNSET)),
                NORMALISES, .rule = "dx = (h - z * mean(h * z)) / {rms}, {where} z = x / {rms and} h = g * w")

// ---- By channel, for x[batch, channels, ...] ----

static wg_dims channels_of(const wg_tensor *x) {
  if (x->shape.count < 2)
    wg_fail(WG_SHAPE, "x must have the shape [batch, channels, ...], not %s", wg_show(x->shape));
  return WG_DIMS(wg_extent(x, 1));
}

static wg_tensor *groupNorm_steps(const wg_node *n) {
  const wg_group_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  wg_dims channels = channels_of(x);
  if (!WG_EXPECT(attrs->groups > 0 && channels.at[0] % attrs->groups == 0, WG_SHAPE,
                 "%d channels cannot be split into %d groups", channels.at[0], attrs->groups))
    return &wg_poison;
  wg_dims groups = WG_DIMS(1, wg_narrow_extent((int64_t)wg_extent(x, 0) * attrs->groups),
                           wg_span(&x->shape, 1, WG_MAX_DIMS) / attrs->groups);
  wg_tensor *z = standardise(x, groups, NULL, NULL, WG_NO_DIMS, (sets){attrs->eps, true, .by_set = true});
  return affine(z, n->in[1], n->in[2], channels, x->shape.count - 2);
}

WG_COMPOSITE_OP(groupNorm,
                WG_PARAMS(WG_TENSOR(x), WG_ARG(wg_group_attrs, groups),
                          WG_TENSOR_OR_NONE(w, .alias = "weight"), WG_TENSOR_OR_NONE(b, .alias = "bias"),
                          WG_OPTION(wg_group_attrs, eps, 1e-5)),
                NORMALISES, .rule = WG_STANDARD_RULE)

static unsigned all_but_channels(const wg_tensor *x) { return wg_all_dims(x) & ~(1u << 1); }
static double samples(const wg_tensor *x) {
  return (double)wg_extent(x, 0) * wg_span(&x->shape, 2, WG_MAX_DIMS);
}

// The kernel's vectors run along a plane. Those of plain ops can run across the channels.
enum { SMALLEST_PLANE = 4 };

// The op is pure. The caller writes what runningStatistics gives to the running mean and variance.
static wg_tensor *batchNorm_steps(const wg_node *n) {
  const wg_batch_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0], *z;
  wg_dims channels = channels_of(x);
  int trailing = x->shape.count - 2;
  wg_tensor *mean = fitted(n->in[1], "runningMean", channels, trailing),
            *variance = fitted(n->in[2], "runningVar", channels, trailing);
  if (attrs->training) {
    if (samples(x) == 1)
      wg_fail(WG_SHAPE,
              "training needs more than one value for each channel, but x has the shape %s. Use a larger "
              "batch, or eval()",
              wg_show(x->shape));
    wg_dims planes = WG_DIMS(wg_extent(x, 0), channels.at[0], wg_span(&x->shape, 2, WG_MAX_DIMS));
    if (planes.at[2] >= SMALLEST_PLANE)
      return standardise(x, planes, n->in[3], n->in[4], channels, (sets){attrs->eps, true, .by_set = true});
    z = scaled_by_rms(wg_centred(x, all_but_channels(x)), all_but_channels(x), wg_number(attrs->eps));
  } else {
    if (!WG_EXPECT(mean && variance, WG_ARGUMENT,
                   "it needs runningMean and runningVar, or { training: true }"))
      return &wg_poison;
    z = wg_mul(wg_sub(x, mean), wg_rsqrt(wg_add(variance, attrs->eps)));
  }
  return affine(z, n->in[3], n->in[4], channels, trailing);
}

WG_COMPOSITE_OP(batchNorm,
                WG_PARAMS(WG_TENSOR(x), WG_TENSOR_OR_NONE(runningMean), WG_TENSOR_OR_NONE(runningVar),
                          WG_TENSOR_OR_NONE(weight), WG_TENSOR_OR_NONE(bias),
                          WG_OPTION(wg_batch_attrs, training, false),
                          WG_OPTION(wg_batch_attrs, momentum, 0.1), WG_OPTION(wg_batch_attrs, eps, 1e-5)),
                NORMALISES, .rule = WG_STANDARD_RULE)

static void runningStatistics_steps(const wg_node *n, wg_list *results) {
  double momentum = ((const wg_batch_attrs *)n->attrs)->momentum;
  wg_tensor *x = wg_detach(n->in[0]), *mean = wg_mean(x, all_but_channels(x));
  wg_tensor *variance = wg_div(wg_sum(wg_square(wg_sub(x, mean)), all_but_channels(x)), samples(x) - 1);
  for (int i = 1; i <= 2; i++) {
    wg_tensor *old = wg_detach(n->in[i]),
              *seen = samples(x) ? wg_reshape(i == 1 ? mean : variance, channels_of(x)) : old;
    wg_list_push(results, wg_add(wg_mul(old, 1 - momentum), wg_mul(seen, momentum)));
  }
}

WG_OP(runningStatistics, .class = WG_MACRO, .form = WG_PIECES,
      WG_PARAMS(WG_TENSOR(x), WG_TENSOR(runningMean), WG_TENSOR(runningVar),
                WG_OPTION(wg_batch_attrs, momentum, 0.1)),
      .decompose_all = runningStatistics_steps, .rule = "it cuts the path on purpose")

// ---- To unit length ----

typedef struct {
  wg_dims dim;
  double p, eps;
} unit_attrs;

static wg_tensor *normalize_steps(const wg_node *n) {
  const unit_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  unsigned dims = attrs->dim.count ? wg_dim_set(&attrs->dim, x->shape.count) : wg_all_dims(x);
  return wg_div(x, wg_clamp_min(wg_norm(x, dims, attrs->p), attrs->eps));
}

WG_COMPOSITE_OP(normalize,
                WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(unit_attrs, dim, 1), WG_OPTION(unit_attrs, p, 2),
                          WG_OPTION(unit_attrs, eps, 1e-12)),
                NORMALISES, .rule = "dx = (g - y * sum(g * y, dim)) / norm(x), {for} p = 2")
