// Pools. Those of other ranks are made of these, in src/images/pools.c.
#include "kernels/pool.h"
#include "ops/windows.h"

bool wg_expect_image(const wg_tensor *x, int spatial) {
  return WG_EXPECT(x->shape.count > spatial && wg_span(&x->shape, x->shape.count - spatial, WG_MAX_DIMS),
                   WG_SHAPE,
                   "x must have the shape [..., channels, %s] and an image that is not empty, not %s",
                   wg_spatial_names(spatial), wg_show(x->shape));
}

wg_dims wg_settle_pool(wg_pooling *how, const wg_tensor *x, int spatial) {
  how->size = wg_for_each_dim(how->size, spatial, "size", 1);
  how->stride = how->stride.count <= 0 ? how->size : wg_for_each_dim(how->stride, spatial, "stride", 1);
  how->padding = wg_for_each_dim(how->padding, spatial, "padding", 0);
  how->dilation = wg_for_each_dim(how->dilation, spatial, "dilation", 1);
  wg_dims shape = x->shape;
  int first = shape.count - spatial;
  wg_expect_image(x, spatial);
  for (int d = 0; d < spatial && !wg_failed(); d++) {
    int32_t extent = shape.at[first + d], taps = how->size.at[d], stride = how->stride.at[d],
            padding = how->padding.at[d], dilation = how->dilation.at[d];
    if (padding > taps / 2)
      wg_fail(WG_ARGUMENT, "the padding may be at most half the size, but is %d of %d", padding, taps);
    int32_t places =
        wg_places(extent, taps, stride, 2LL * padding + (how->ceil_mode ? stride - 1 : 0), dilation);
    if ((places - 1LL) * stride - padding >= extent) places--; // it would start past the image
    shape.at[first + d] = places;
    for (int32_t j = 0; j < places && dilation > extent && !wg_failed(); j++)
      if (!wg_steps_inside((int64_t)j * stride - padding, dilation, taps, extent).count)
        wg_fail(WG_SHAPE, "with a dilation of %d, a window misses an input of %d", dilation, extent);
  }
  return shape;
}

wg_window wg_pool_window(const wg_node *n) {
  wg_pooling how = *(const wg_pooling *)n->attrs;
  const wg_tensor *x = n->in[0];
  wg_dims shape = wg_settle_pool(&how, x, 2);
  wg_window window = {0};
  for (int d = 0; d < 2 && !wg_failed(); d++) {
    window.in[d] = wg_extent(x, d - 2);
    window.out[d] = shape.at[shape.count + d - 2];
    window.taps[d] = how.size.at[d];
    window.stride[d] = how.stride.at[d];
    window.padding[d] = how.padding.at[d];
    window.dilation[d] = how.dilation.at[d];
  }
  return window;
}

static int32_t planes(const wg_tensor *x) { return wg_span(&x->shape, 0, x->shape.count - 2); }

static wg_dims pooled_shape(const wg_node *n) {
  wg_pooling how = *(const wg_pooling *)n->attrs;
  return wg_settle_pool(&how, n->in[0], 2);
}

#define POOL WG_PARAMS(WG_TENSOR(x), WG_MAX_WINDOW)

// ---- maxPool2d: find the winners, then gather them. windowMax and its slope each do that in one pass. ----

static bool windowMax_infer(wg_node *n) {
  n->out->shape = pooled_shape(n);
  return true;
}

static bool windowArgmax_infer(wg_node *n) {
  n->out->dtype = WG_INT32;
  return windowMax_infer(n);
}

static void windowArgmax_kernel(const wg_node *n) {
  wg_window window = wg_pool_window(n);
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

static bool windowMaxSlope_infer(wg_node *n) { return wg_expect_shape(n->in[1], "g", pooled_shape(n)); }

static void windowMaxSlope_kernel(const wg_node *n) {
  wg_window window = wg_pool_window(n);
  wg_window_max_slope(n->out->dtype, planes(n->out), &window, n->out->data, n->in[0]->data, n->in[1]->data);
}

static wg_tensor *windowMaxSlope_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *zeros = flat(wg_constant(x->shape, 0, x->dtype));
  return wg_reshape(wg_scatter_add(zeros, 1, flat(winners(n)), flat(n->in[1])), x->shape);
}

WG_COMPOSITE_OP(windowMaxSlope, WG_PARAMS(WG_TENSOR(x), WG_TENSOR(g), WG_MAX_WINDOW),
                .types = WG_STRICT | WG_FLOAT_ONLY, .infer = windowMaxSlope_infer,
                .kernel = windowMaxSlope_kernel, .dense = true, .batch = wg_batch_leading,
                .rule = "each window takes the cotangent at its winner; dx = 0")

static void windowMax_kernel(const wg_node *n) {
  wg_window window = wg_pool_window(n);
  wg_window_max(n->out->dtype, planes(n->out), &window, n->out->data, n->in[0]->data);
}

static wg_tensor *windowMax_steps(const wg_node *n) {
  wg_tensor *places = winners(n);
  return wg_reshape(wg_gather(flat(n->in[0]), 1, flat(places)), places->shape);
}

static wg_tensor *windowMax_vjp(const wg_node *n, int i, wg_tensor *g) {
  return WG_APPLY(windowMaxSlope, n->attrs, n->in[i], g);
}

WG_COMPOSITE_OP(windowMax, POOL, .types = WG_FLOAT_ONLY, .infer = windowMax_infer, .kernel = windowMax_kernel,
                .dense = true, .vjp = windowMax_vjp, .batch = wg_batch_leading, .rule = WG_TO_THE_WINNER)

static wg_tensor *as_floats(wg_tensor *x) { return wg_is_float(x->dtype) ? x : wg_to(x, WG_FLOAT64); }

static wg_tensor *maxPool2d_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  return wg_to(WG_APPLY(windowMax, n->attrs, as_floats(x)), x->dtype);
}

WG_COMPOSITE_OP(maxPool2d, POOL, .types = WG_NO_BOOL, .rule = WG_TO_THE_WINNER)

static void with_indices(const wg_node *n, wg_list *results) {
  wg_list_push(results, WG_APPLY(maxPool2d, n->attrs, n->in[0]));
  wg_list_push(results, WG_APPLY(windowArgmax, n->attrs, as_floats(n->in[0])));
}

WG_RETURNS_INDICES(maxPool2d, with_indices, WG_MAX_WINDOW)

// ---- Means: the sums along each dim in its turn, over the product of the counts ----

wg_tensor *wg_avg_pool(const wg_node *n, int spatial) {
  wg_pooling how = *(const wg_pooling *)n->attrs;
  wg_tensor *x = n->in[0], *counts = NULL;
  how.dilation = WG_DIMS(1);
  wg_dims shape = wg_settle_pool(&how, x, spatial);
  if (!how.divisor_override) wg_fail(WG_ARGUMENT, "divisorOverride must not be 0");
  for (int d = 0, dim = shape.count - spatial; d < spatial && !wg_failed(); d++, dim++) {
    wg_box box = {shape.at[dim], how.size.at[d], how.stride.at[d], how.padding.at[d], how.count_include_pad};
    x = wg_box_sums(x, dim, box, &counts);
  }
  return wg_div(x, counts && how.divisor_override == WG_UNSET ? counts : wg_number(how.divisor_override));
}

static wg_tensor *avgPool2d_steps(const wg_node *n) { return wg_avg_pool(n, 2); }

WG_AVG_POOL_OP(avgPool2d)
