// Pools, and resizing.
#include "kernels/pool.h"
#include "ops/classes.h"
#include "ops/windows.h"

#define WINDOW                                                               \
  WG_ARG_IS(wg_sliding, size, "the window's size, or its height and width"), \
      WG_OPTION(wg_sliding, stride, WG_UNSET), WG_OPTION(wg_sliding, padding, 0)
#define POOL WG_PARAMS(WG_TENSOR(x), WINDOW)

// The window of a pool over the last two dims of x. Its stride is its size unless one is given.
static wg_window window_of(const wg_node *n) {
  const wg_sliding *asked = n->attrs;
  const wg_tensor *x = n->in[0];
  wg_dims taps = wg_pair(asked->size, 2, "size", 1), padding = wg_pair(asked->padding, 2, "padding", 0);
  wg_dims stride = asked->stride.count < 0 ? taps : wg_pair(asked->stride, 2, "stride", 1);
  if (x->shape.count < 3 || !wg_extent(x, -1) || !wg_extent(x, -2))
    wg_fail(WG_SHAPE,
            "x must have the shape [..., channels, height, width] and an image that is not empty, not %s",
            wg_show(x->shape));
  wg_window window;
  for (int d = 0; d < 2; d++) {
    if (padding.at[d] > taps.at[d] / 2)
      wg_fail(WG_ARGUMENT, "the padding may be at most half the size, but is %d of %d", padding.at[d],
              taps.at[d]);
    window.in[d] = wg_extent(x, d - 2);
    window.taps[d] = taps.at[d];
    window.stride[d] = stride.at[d];
    window.padding[d] = padding.at[d];
    window.dilation[d] = 1;
    window.out[d] = wg_places(window.in[d], taps.at[d], stride.at[d], 2 * (int64_t)padding.at[d], 1);
  }
  return window;
}

static int32_t planes(const wg_tensor *x) { return wg_span(&x->shape, 0, x->shape.count - 2); }

static wg_dims pooled_shape(const wg_tensor *x, const wg_window *window) {
  return wg_dims_join(wg_dims_slice(x->shape, 0, x->shape.count - 2),
                      WG_DIMS(window->out[0], window->out[1]));
}

// ---- maxPool2d: find the winners, then gather them. windowMax and its slope each do that in one pass. ----

static bool windowMax_infer(wg_node *n) {
  wg_window window = window_of(n);
  n->out->shape = pooled_shape(n->in[0], &window);
  return true;
}

static bool windowArgmax_infer(wg_node *n) {
  n->out->dtype = WG_INT32;
  return windowMax_infer(n);
}

static void windowArgmax_kernel(const wg_node *n) {
  wg_window window = window_of(n);
  wg_window_argmax(n->in[0]->dtype, planes(n->in[0]), &window, (int32_t *)n->out->data, n->in[0]->data);
}

WG_OP(windowArgmax, .class = WG_STEPWISE, POOL, .types = WG_FLOAT_ONLY, .infer = windowArgmax_infer,
      .kernel = windowArgmax_kernel, .dense = true, .batch = wg_batch_leading,
      .rule = "a position jumps from one whole number to the next")

// [..., height, width] as [planes, height * width]
static wg_tensor *flat(wg_tensor *t) {
  return wg_reshape(t, WG_DIMS(planes(t), wg_extent(t, -2) * wg_extent(t, -1)));
}

static wg_tensor *winners(const wg_node *n) { return WG_APPLY(windowArgmax, n->attrs, n->in[0]); }

static bool windowMaxSlope_infer(wg_node *n) {
  wg_window window = window_of(n);
  return wg_expect_shape(n->in[1], "g", pooled_shape(n->in[0], &window));
}

static void windowMaxSlope_kernel(const wg_node *n) {
  wg_window window = window_of(n);
  wg_window_max_slope(n->out->dtype, planes(n->out), &window, n->out->data, n->in[0]->data, n->in[1]->data);
}

static wg_tensor *windowMaxSlope_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *zeros = flat(wg_constant(x->shape, 0, x->dtype));
  return wg_reshape(wg_scatter_add(zeros, 1, flat(winners(n)), flat(n->in[1])), x->shape);
}

WG_COMPOSITE_OP(windowMaxSlope, WG_PARAMS(WG_TENSOR(x), WG_TENSOR(g), WINDOW),
                .types = WG_STRICT | WG_FLOAT_ONLY, .infer = windowMaxSlope_infer,
                .kernel = windowMaxSlope_kernel, .dense = true, .batch = wg_batch_leading,
                .rule = "each window takes the cotangent at its winner; dx = 0")

static void windowMax_kernel(const wg_node *n) {
  wg_window window = window_of(n);
  wg_window_max(n->out->dtype, planes(n->out), &window, n->out->data, n->in[0]->data);
}

static wg_tensor *windowMax_steps(const wg_node *n) {
  wg_tensor *places = winners(n);
  return wg_reshape(wg_gather(flat(n->in[0]), 1, flat(places)), places->shape);
}

static wg_tensor *windowMax_vjp(const wg_node *n, int i, wg_tensor *g) {
  return WG_APPLY(windowMaxSlope, n->attrs, n->in[i], g);
}

#define TO_THE_WINNER "g {goes to the first largest element of each window}"

WG_COMPOSITE_OP(windowMax, POOL, .types = WG_FLOAT_ONLY, .infer = windowMax_infer, .kernel = windowMax_kernel,
                .dense = true, .vjp = windowMax_vjp, .batch = wg_batch_leading, .rule = TO_THE_WINNER)

static wg_tensor *maxPool2d_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  return wg_to(WG_APPLY(windowMax, n->attrs, wg_is_float(x->dtype) ? x : wg_to(x, WG_FLOAT64)), x->dtype);
}

WG_COMPOSITE_OP(maxPool2d, POOL, .types = WG_NO_BOOL, .rule = TO_THE_WINNER)

// ---- avgPool2d: a convolution of each plane with ones. The padding counts, as zeros. ----

static wg_tensor *avgPool2d_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  wg_window w = window_of(n);
  // It is depthwise, which is fastest with eight channels or more. The fewer, the smaller the weight.
  int32_t channels = planes(x) % 8 ? planes(x) : 8;
  wg_sliding how = {WG_DIMS(w.stride[0], w.stride[1]), WG_DIMS(w.padding[0], w.padding[1]), WG_DIMS(1, 1),
                    WG_DIMS(w.out[0], w.out[1]), channels};
  wg_tensor *ones = wg_constant(WG_DIMS(channels, 1, w.taps[0], w.taps[1]), 1, x->dtype);
  wg_tensor *sums =
      wg_convolve(wg_reshape(x, WG_DIMS(planes(x) / channels, channels, w.in[0], w.in[1])), ones, &how);
  return wg_reshape(wg_div(sums, (double)w.taps[0] * w.taps[1]), pooled_shape(x, &w));
}

WG_LINEAR_OP(avgPool2d, POOL, .types = WG_FLOAT_ONLY, .decompose = avgPool2d_steps,
             .rule = "g {is shared evenly among the elements of each window}")

// ---- interpolate, to the nearest element ----

typedef struct {
  wg_reals scale_factor;
  int32_t mode;
} resizing;

static int32_t scaled_extent(int32_t from, double scale) {
  double to = floor(from * scale);
  if (!WG_EXPECT(scale > 0 && isfinite(scale), WG_ARGUMENT, "scaleFactor must be positive, but is %g",
                 scale) ||
      !WG_EXPECT(to >= 1, WG_SHAPE, "a scaleFactor of %g leaves nothing of an extent of %d", scale, from))
    return 0;
  return wg_narrow_extent((int64_t)fmin(to, 0x1p62));
}

static wg_tensor *resized(wg_tensor *x, int dim, int32_t to, double scale) {
  int32_t from = wg_extent(x, dim);
  wg_tensor *ids = wg_empty(WG_DIMS(to), WG_INT32);
  // PyTorch ignores the scale where the extent stays or doubles, and otherwise rounds in float32.
  float step = to == from ? 1 : to == 2.0 * from ? 0.5f : (float)(1 / scale);
  for (int32_t i = 0; !wg_failed() && i < ids->size; i++)
    ((int32_t *)ids->data)[i] = (int32_t)fmin(floorf((float)i * step), from - 1);
  return wg_index_select(x, dim, ids);
}

static wg_tensor *interpolate_steps(const wg_node *n) {
  const wg_reals *scales = &((const resizing *)n->attrs)->scale_factor;
  wg_tensor *x = n->in[0];
  int spatial = x->shape.count - 2;
  if (spatial < 1 || spatial > 3)
    wg_fail(WG_SHAPE, "x must have the shape [batch, channels, ...] with one to three more dims, not %s",
            wg_show(x->shape));
  if (scales->count != 1 && scales->count != spatial)
    wg_fail(WG_ARGUMENT, "it needs { scaleFactor }: one number, or a list of %d", spatial);
  wg_dims shape = x->shape;
  for (int d = spatial - 1; d >= 0 && !wg_failed(); d--)
    shape.at[2 + d] = scaled_extent(shape.at[2 + d], scales->at[scales->count > 1 ? d : 0]);
  wg_placeholder(shape, x->dtype, 0); // which checks the limit, before any dim is resized
  for (int d = spatial - 1; d >= 0 && !wg_failed(); d--)
    x = resized(x, 2 + d, shape.at[2 + d], scales->at[scales->count > 1 ? d : 0]);
  return x;
}

WG_LINEAR_OP(interpolate,
             WG_PARAMS(WG_TENSOR(x), WG_OPTION(resizing, scale_factor, WG_UNSET),
                       WG_CHOICE(resizing, mode, 0, "nearest")),
             .decompose = interpolate_steps, .rule = "dx = {the sum of} g {over each element's copies}")
