// Sampling an image at any points. Plain ops work out the taps, and a kernel reads them. It ties together
// x[batch, channels, length], w[batch, taps, points] and y[batch, channels, points]. Three ops each give one
// of these from the other two, and they are one another's transposes.
#include "images/images.h"
#include "images/kernels/sample.h"
#include "kernels/common.h"

WG_UNARY(floor_of, floor)

// ---- The three ops ----

enum { X = WG_SAMPLED_X, W = WG_SAMPLED_W, Y = WG_SAMPLED_Y, IDS = 2 };
extern wg_op wg_op_sampleInput, wg_op_sampleWeight, wg_op_sampleOutput;
static const wg_op *const maker_of[] = {&wg_op_sampleInput, &wg_op_sampleWeight, &wg_op_sampleOutput};
static const int inputs_for[][2] = {[X] = {Y, W}, [W] = {X, Y}, [Y] = {X, W}};

typedef struct {
  int32_t length;
} sampling;

// The node's tensors by role, with `made` in the place of its output.
static void find_roles(const wg_node *n, wg_tensor *made, wg_tensor *of[3]) {
  of[n->op->variant] = made;
  for (int i = 0; i < 2; i++) of[inputs_for[n->op->variant][i]] = n->in[i];
}

static bool sample_infer(wg_node *n) {
  const wg_tensor *ids = n->in[IDS];
  int32_t batch = wg_extent(ids, 0), channels = wg_extent(n->in[0], 1), points = wg_extent(ids, 2);
  wg_dims shapes[] = {[X] = WG_DIMS(batch, channels, ((const sampling *)n->attrs)->length),
                      [W] = WG_DIMS(batch, wg_extent(ids, 1), points),
                      [Y] = WG_DIMS(batch, channels, points)};
  n->out->shape = shapes[n->op->variant];
  for (int i = 0; i < 2; i++)
    wg_expect_shape(n->in[i], n->op->params[i].name, shapes[inputs_for[n->op->variant][i]]);
  return wg_expect_shape(ids, "ids", shapes[W]);
}

static void sample_kernel(const wg_node *n) {
  wg_tensor *of[3];
  find_roles(n, n->out, of);
  const int32_t *x = of[X]->shape.at, *w = of[W]->shape.at;
  wg_sample(&(wg_sampling){n->op->variant,
                           n->out->dtype,
                           x[0],
                           x[1],
                           x[2],
                           w[1],
                           w[2],
                           {of[X]->data, of[W]->data, of[Y]->data},
                           (const int32_t *)n->in[IDS]->data});
}

static wg_tensor *sample_vjp(const wg_node *n, int i, wg_tensor *g) {
  wg_tensor *of[3];
  find_roles(n, g, of);
  int wanted = inputs_for[n->op->variant][i];
  return wg_apply(maker_of[wanted],
                  (wg_tensor *[]){of[inputs_for[wanted][0]], of[inputs_for[wanted][1]], n->in[IDS]}, 3,
                  n->attrs);
}

static wg_tensor *sample_jvp(const wg_node *n, wg_tensor **tangents) {
  wg_tensor *sum = NULL;
  for (int i = 0; i < 2; i++) {
    wg_tensor *in[] = {n->in[0], n->in[1], n->in[IDS]};
    if (!(in[i] = tangents[i])) continue;
    wg_tensor *term = wg_apply(n->op, in, 3, n->attrs);
    sum = sum ? wg_add(sum, term) : term;
  }
  return sum;
}

static wg_tensor *sample_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  int32_t batch = wg_narrow_extent((int64_t)size * wg_extent(n->out, 0));
  for (int i = 0; i < 3; i++)
    in[i] = wg_reshape(wg_with_batch(n, in, i, size), wg_dims_with(n->in[i]->shape, 0, batch));
  return wg_reshape(wg_apply(n->op, in, 3, n->attrs), wg_batch_of(size, n->out->shape));
}

#define SAMPLE_OP(id, made, a, b, words)                                                                   \
  WG_OP(id, .class = WG_BILINEAR,                                                                          \
        WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b), WG_INPUT(ids, WG_POSITIONS), WG_ARG(sampling, length)),      \
        .types = WG_STRICT | WG_FLOAT_ONLY, .infer = sample_infer, .kernel = sample_kernel, .dense = true, \
        .variant = (made), .vjp = sample_vjp, .jvp = sample_jvp, .batch = sample_batch, .rule = (words))

SAMPLE_OP(sampleOutput, Y, x, w, "dx = sampleInput(g, w, ids); dw = sampleWeight(x, g, ids)")
SAMPLE_OP(sampleInput, X, y, w, "dy = sampleOutput(g, w, ids); dw = sampleWeight(g, y, ids)")
SAMPLE_OP(sampleWeight, W, x, y, "dx = sampleInput(y, g, ids); dy = sampleOutput(x, g, ids)")

// ---- gridSample ----

enum { BILINEAR, NEAREST, BICUBIC };
enum { ZEROS, BORDER, REFLECTION };

typedef struct {
  int32_t mode, padding_mode;
  bool align_corners;
} grid_attrs;

// Brings coordinates into the image. At its edge, and past it, they have no slope.
static wg_tensor *padded(wg_tensor *u, int32_t extent, const grid_attrs *how) {
  if (how->padding_mode == ZEROS) return u;
  double low = how->align_corners ? 0 : -0.5, period = 2.0 * (extent - how->align_corners);
  if (how->padding_mode == REFLECTION && period > 0) {
    u = wg_sub(u, low);
    u = wg_add(wg_abs(wg_sub(u, wg_mul(wg_round(wg_div(wg_detach(u), period)), period))), low);
  }
  return wg_where(wg_gt(u, 0), wg_where(wg_lt(u, extent - 1), u, extent - 1), 0);
}

// A constant with a value for each tap, as [taps, 1].
static wg_tensor *by_tap(const double *values, int taps, wg_dtype dtype) {
  wg_tensor *t = wg_empty(WG_DIMS(taps, 1), dtype);
  for (int i = 0; i < taps && !wg_failed(); i++) set_element(t->data, dtype, i, values[i]);
  return t;
}

// By mode: the offset of each tap, and then its weight as a polynomial in the fraction, from the highest
// power.
static const struct {
  int taps;
  double offsets[4], coefficients[4][4];
} filters[] = {
    [BILINEAR] = {2, {0, 1}, {{-1, 1}, {1, 0}}},
    [NEAREST] = {1, {0}, {{1}}},
    [BICUBIC] = {4,
                 {-1, 0, 1, 2},
                 {{-0.75, 1.25, -1.25, 0.75}, {1.5, -2.25, 1.5, -0.75}, {-0.75, 0, 0.75, 0}, {0, 1, 0, 0}}},
};

// Each of the taps of `a` with each of those of `b`.
static wg_tensor *paired(const wg_op *op, wg_tensor *a, wg_tensor *b) {
  if (!a) return b;
  wg_dims shape = wg_dims_with(a->shape, 1, wg_extent(a, 1) * wg_extent(b, 1));
  return wg_reshape(wg_binary(op, wg_unsqueeze(a, 1), wg_unsqueeze(b, 2)), shape);
}

static wg_tensor *gridSample_steps(const wg_node *n) {
  const grid_attrs *how = n->attrs;
  wg_tensor *x = n->in[0], *grid = n->in[1], *ids = NULL, *weights = NULL;
  int spatial = x->shape.count - 2, taps = filters[how->mode].taps;
  int32_t batch = wg_extent(x, 0), length = wg_span(&x->shape, 2, WG_MAX_DIMS);
  if (spatial < 2 || spatial > (how->mode == BICUBIC ? 2 : 3) || !length)
    wg_fail(WG_SHAPE,
            "x must have the shape [batch, channels, height, width], or with a depth unless the mode is "
            "'bicubic', and an image that is not empty, not %s",
            wg_show(x->shape));
  if (grid->shape.count != x->shape.count || wg_extent(grid, 0) != batch || wg_extent(grid, -1) != spatial)
    wg_fail(WG_SHAPE,
            "for x of shape %s, the grid must have as many dims and the shape [%d, ..., %d], not %s",
            wg_show(x->shape), batch, spatial, wg_show(grid->shape));
  if (wg_failed()) return &wg_poison;
  wg_dims places = wg_dims_slice(grid->shape, 1, spatial + 1);
  grid = wg_transpose(wg_reshape(grid, WG_DIMS(batch, wg_span(&places, 0, spatial), spatial)), 1, 2);
  for (int32_t d = 0, stride = 1; d < spatial; stride *= wg_extent(x, -1 - d++)) {
    int32_t extent = wg_extent(x, -1 - d);
    wg_tensor *u = wg_mul(wg_add(wg_narrow(grid, 1, d, 1), 1), (extent - how->align_corners) / 2.0);
    if (!how->align_corners) u = wg_sub(u, 0.5);
    if (how->mode != BICUBIC) u = padded(u, extent, how);
    wg_tensor *whole = how->mode == NEAREST ? wg_round(u) : floor_of(wg_detach(u)),
              *fraction = wg_sub(u, whole);
    wg_tensor *weight = by_tap(filters[how->mode].coefficients[0], taps, x->dtype);
    for (int k = 1; k < taps; k++)
      weight = wg_add(wg_mul(weight, fraction), by_tap(filters[how->mode].coefficients[k], taps, x->dtype));
    wg_tensor *at = wg_add(whole, by_tap(filters[how->mode].offsets, taps, x->dtype));
    if (how->mode == BICUBIC) at = padded(at, extent, how);
    // A tap that is outside in one dim makes the sum over the dims negative.
    at = wg_where(wg_and(wg_ge(at, 0), wg_lt(at, extent)), wg_mul(wg_to(at, WG_INT32), stride), -length);
    ids = paired(&wg_op_add, ids, at);
    weights = paired(&wg_op_mul, weights, wg_expand(weight, at->shape));
  }
  wg_dims leading = wg_dims_slice(x->shape, 0, 2);
  wg_tensor *y = WG_APPLY(sampleOutput, &(sampling){length},
                          wg_reshape(x, wg_dims_join(leading, WG_DIMS(length))), weights, ids);
  return wg_reshape(y, wg_dims_join(leading, places));
}

WG_COMPOSITE_OP(
    gridSample,
    WG_PARAMS(WG_TENSOR(x), WG_TENSOR(grid),
              WG_CHOICE(grid_attrs, mode, BILINEAR, "bilinear nearest bicubic"),
              WG_CHOICE(grid_attrs, padding_mode, ZEROS, "zeros border reflection"),
              WG_OPTION(grid_attrs, align_corners, false)),
    .types = WG_STRICT | WG_FLOAT_ONLY,
    .rule = "dx = g {spread back by the same weights}; dgrid = g {times the image's slope at each point}")

// ---- affineGrid ----

typedef struct {
  wg_dims size;
  bool align_corners;
} affine_attrs;

static wg_tensor *affineGrid_steps(const wg_node *n) {
  const affine_attrs *how = n->attrs;
  wg_tensor *theta = n->in[0];
  int spatial = how->size.count - 2;
  if (!WG_EXPECT(spatial == 2 || spatial == 3, WG_ARGUMENT,
                 "size must be [batch, channels, height, width], with or without a depth, not %s",
                 wg_show(how->size)))
    return &wg_poison;
  wg_dims image = wg_for_each_dim(wg_dims_slice(how->size, 2, how->size.count), spatial, "size", 1);
  wg_expect_shape(theta, "theta", WG_DIMS(how->size.at[0], spatial, spatial + 1));
  // Each point as x, y, perhaps z, and 1.
  wg_tensor *points = wg_empty(wg_dims_join(image, WG_DIMS(spatial + 1)), theta->dtype);
  if (wg_failed()) return &wg_poison;
  int32_t count = points->size / (spatial + 1);
  for (int32_t i = 0, at = 0; i < count; i++) {
    for (int32_t d = spatial - 1, rest = i; d >= 0; rest /= image.at[d--]) {
      double extent = image.at[d];
      set_element(points->data, points->dtype, at++,
                  extent > 1 ? (2.0 * (rest % image.at[d]) + 1 - extent) / (extent - how->align_corners) : 0);
    }
    set_element(points->data, points->dtype, at++, 1);
  }
  wg_tensor *grid = wg_matmul(wg_reshape(points, WG_DIMS(count, spatial + 1)), wg_transpose(theta, 1, 2));
  return wg_reshape(grid, wg_batch_of(how->size.at[0], wg_dims_join(image, WG_DIMS(spatial))));
}

WG_LINEAR_OP(affineGrid,
             WG_PARAMS(WG_TENSOR(theta), WG_ARG(affine_attrs, size),
                       WG_OPTION(affine_attrs, align_corners, false)),
             .types = WG_FLOAT_ONLY, .decompose = affineGrid_steps,
             .rule = "dtheta = {the sum of} g {times each point of the plain grid}")
