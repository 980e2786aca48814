// Ops that lay out the taps of a sliding window: unfolding and folding an image, and with those the
// convolutions that the core lacks. In three dims, the taps in depth become channels.
#include "images/images.h"
#include "ops/scattering.h"

// How a window slides along one dim. Tap k at place j reads element j * stride - before + k * dilation.
typedef struct {
  int32_t extent, places, taps, stride, before, dilation;
} axis;

static axis axis_of(const wg_sliding *how, int d, int32_t extent, int32_t places, int32_t taps) {
  return (axis){extent, places, taps, how->stride.at[d], how->padding.at[d], how->dilation.at[d]};
}

// The element that each [tap, place] reads. For the padding it is one past the last.
static wg_tensor *positions_of(axis a) {
  wg_tensor *ids = wg_empty(WG_DIMS(wg_narrow_extent((int64_t)a.taps * a.places)), WG_INT32);
  for (int32_t i = 0; i < ids->size && !wg_failed(); i++) {
    int64_t at = (int64_t)(i % a.places) * a.stride - a.before + (int64_t)(i / a.places) * a.dilation;
    ((int32_t *)ids->data)[i] = at >= 0 && at < a.extent ? (int32_t)at : a.extent;
  }
  return ids;
}

// From `extent` to taps * places along a dim, and the transpose of that.
static wg_tensor *unfolded(wg_tensor *x, int dim, axis a) {
  return wg_index_select(wg_cat(x, wg_constant(wg_dims_with(x->shape, dim, 1), 0, x->dtype), dim), dim,
                         positions_of(a));
}

static wg_tensor *folded(wg_tensor *x, int dim, axis a) {
  wg_tensor *zeros = wg_constant(wg_dims_with(x->shape, dim, wg_narrow_extent(a.extent + 1LL)), 0, x->dtype);
  return wg_narrow(wg_index_into(zeros, dim, positions_of(a), x, WG_ADD), dim, 0, a.extent);
}

static int32_t times(int32_t a, int32_t b) { return wg_narrow_extent((int64_t)a * b); }

// x, seen as `from`, with its dims in this order, seen as `to`.
static wg_tensor *rearranged(wg_tensor *x, wg_dims from, wg_dims order, wg_dims to) {
  return wg_reshape(wg_permute(wg_reshape(x, from), order), to);
}

// ---- Convolutions ----

static wg_tensor *in_three_dims(const wg_node *n, bool transposed) {
  wg_sliding how = wg_settle_convolution(n, 3, transposed);
  if (wg_failed()) return &wg_poison;
  wg_sliding flat = {wg_last_two(how.stride), wg_last_two(how.padding), wg_last_two(how.dilation),
                     wg_last_two(how.size), how.groups};
  wg_tensor *x = n->in[0], *w = n->in[1], *b = n->in[2];
  int32_t batch = wg_extent(x, -5), in = wg_extent(x, -4), depth = wg_extent(x, -3), taps = wg_extent(w, 2);
  int32_t out = transposed ? wg_extent(w, 1) * how.groups : wg_extent(w, 0), new_depth = how.size.at[0];
  int32_t area = wg_extent(x, -2) * wg_extent(x, -1), new_area = times(flat.size.at[0], flat.size.at[1]);
  wg_dims image = wg_last_two(x->shape), order = WG_DIMS(0, 2, 1, 3);
  wg_dims shape = wg_dims_join(wg_dims_slice(x->shape, 0, x->shape.count - 4), wg_batch_of(out, how.size));
  w = wg_reshape(w, wg_dims_join(WG_DIMS(wg_extent(w, 0), wg_extent(w, 1) * taps), wg_last_two(w->shape)));
  x = wg_reshape(x, WG_DIMS(batch, in, depth, area));
  if (!transposed) {
    x = unfolded(x, 2, axis_of(&how, 0, depth, new_depth, taps));
    x = rearranged(x, WG_DIMS(batch, times(in, taps), new_depth, area), order,
                   wg_dims_join(WG_DIMS(times(batch, new_depth), times(in, taps)), image));
    return rearranged(wg_convolve(x, w, b, &flat, false), WG_DIMS(batch, new_depth, out, new_area), order,
                      shape);
  }
  x = wg_reshape(wg_permute(x, order), wg_dims_join(WG_DIMS(batch * depth, in), image));
  x = rearranged(wg_convolve(x, w, NULL, &flat, true), WG_DIMS(batch, depth, times(out, taps), new_area),
                 order, WG_DIMS(batch, out, times(taps, depth), new_area));
  x = wg_reshape(folded(x, 2, axis_of(&how, 0, new_depth, depth, taps)), shape);
  return b ? wg_add(x, wg_reshape(b, WG_DIMS(out, 1, 1, 1))) : x;
}

static wg_tensor *conv3d_steps(const wg_node *n) { return in_three_dims(n, false); }
static wg_tensor *convTranspose3d_steps(const wg_node *n) { return in_three_dims(n, true); }
static wg_tensor *convTranspose1d_steps(const wg_node *n) { return wg_convolution_layer(n, 1, true); }

WG_CONV_OP(conv3d)
WG_CONV_TRANSPOSE_OP(convTranspose1d, conv1d)
WG_CONV_TRANSPOSE_OP(convTranspose3d, conv3d)

// ---- Between [..., channels, height, width] and [..., channels * taps, places] ----

typedef struct {
  wg_dims kernel_size, stride, padding, dilation, output_size;
} folding;

static void find_axes(const folding *how, wg_dims image, axis axes[2]) {
  wg_dims taps = wg_for_each_dim(how->kernel_size, 2, "kernelSize", 1);
  wg_sliding each = {wg_for_each_dim(how->stride, 2, "stride", 1),
                     wg_for_each_dim(how->padding, 2, "padding", 0),
                     wg_for_each_dim(how->dilation, 2, "dilation", 1)};
  for (int d = 0; d < 2; d++) {
    int32_t places =
        wg_places(image.at[d], taps.at[d], each.stride.at[d], 2LL * each.padding.at[d], each.dilation.at[d]);
    axes[d] = axis_of(&each, d, image.at[d], places, taps.at[d]);
  }
}

static wg_tensor *unfoldImage_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  axis a[2];
  if (!wg_expect_image(x, 2)) return &wg_poison;
  find_axes(n->attrs, wg_last_two(x->shape), a);
  int32_t planes = wg_span(&x->shape, 0, x->shape.count - 2);
  wg_dims shape = wg_dims_join(
      wg_dims_slice(x->shape, 0, x->shape.count - 3),
      WG_DIMS(times(wg_extent(x, -3), times(a[0].taps, a[1].taps)), times(a[0].places, a[1].places)));
  wg_placeholder(shape, x->dtype, 0); // which checks the limit, before any dim is unfolded
  x = unfolded(unfolded(wg_reshape(x, WG_DIMS(planes, a[0].extent, a[1].extent)), 2, a[1]), 1, a[0]);
  return rearranged(x, WG_DIMS(planes, a[0].taps, a[0].places, a[1].taps, a[1].places),
                    WG_DIMS(0, 1, 3, 2, 4), shape);
}

static wg_tensor *fold_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  wg_dims image = wg_for_each_dim(((const folding *)n->attrs)->output_size, 2, "outputSize", 1);
  axis a[2];
  find_axes(n->attrs, image, a);
  int32_t taps = times(a[0].taps, a[1].taps), places = times(a[0].places, a[1].places);
  if (wg_failed() ||
      !WG_EXPECT(x->shape.count > 1 && wg_extent(x, -2) % taps == 0 && wg_extent(x, -1) == places, WG_SHAPE,
                 "x must have the shape [..., channels * %d, %d], not %s", taps, places, wg_show(x->shape)))
    return &wg_poison;
  int32_t planes = wg_span(&x->shape, 0, x->shape.count - 1) / taps;
  wg_dims shape = wg_dims_join(wg_dims_slice(x->shape, 0, x->shape.count - 2),
                               wg_batch_of(wg_extent(x, -2) / taps, image));
  wg_placeholder(shape, x->dtype, 0);
  x = rearranged(x, WG_DIMS(planes, a[0].taps, a[1].taps, a[0].places, a[1].places), WG_DIMS(0, 1, 3, 2, 4),
                 WG_DIMS(planes, times(a[0].taps, a[0].places), times(a[1].taps, a[1].places)));
  return wg_reshape(folded(folded(x, 1, a[0]), 2, a[1]), shape);
}

#define WINDOW                                                                                   \
  WG_ARG(folding, kernel_size), WG_OPTION(folding, dilation, 1), WG_OPTION(folding, padding, 0), \
      WG_OPTION(folding, stride, 1)

WG_LINEAR_OP(unfoldImage, WG_PARAMS(WG_TENSOR(x), WINDOW), .decompose = unfoldImage_steps,
             .rule = "dx = fold(g)")
WG_LINEAR_OP(fold, WG_PARAMS(WG_TENSOR(x), WG_ARG(folding, output_size), WINDOW), .decompose = fold_steps,
             .rule = "dx = unfoldImage(g)")
