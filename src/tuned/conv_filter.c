// Puts a convolution's weights in the form that its kernel reads.
#include "ops/ops.h"
#include "tuned/conv_ops.h"
#include "tuned/convolution.h"
#include "tuned/kept.h"
#include "tuned/packing.h"

bool wg_lacks_filter(const wg_node *n) {
  return wg_convolution_of(n) && wg_convolution_of(n)->unknown != WG_CONV_WEIGHT;
}

// [WG_POINTS, out_channels, in_channels]
static wg_tensor *winograd_points(wg_tensor *w, bool is_flipped) {
  wg_tensor *transform = wg_empty(WG_DIMS(WG_POINTS, 9), WG_FLOAT32);
  if (wg_failed()) return &wg_poison;
  wg_winograd_transform((float(*)[9])transform->data, is_flipped);
  wg_tensor *points = wg_matmul(transform, wg_move_dim(wg_reshape(w, WG_DIMS(w->size / 9, 9)), 0, 1));
  return wg_reshape(points, WG_DIMS(WG_POINTS, wg_extent(w, 0), wg_extent(w, 1)));
}

bool wg_prepare_filter(const wg_node *n, wg_tensor **in, wg_list *results) {
  if (!wg_lacks_filter(n)) return false;
  wg_conv_settings how;
  memcpy(&how, n->attrs, sizeof how);
  wg_tensor *w = in[WG_CONV_FILTER],
            **multiplied = &in[how.method == WG_CONV_WINOGRAD ? WG_CONV_POINTS : WG_CONV_FILTER];
  if (how.method == WG_CONV_DEPTHWISE) {
    in[WG_CONV_FILTER] = wg_move_dim(w, 0, 3);
  } else {
    bool has_blocks = how.method == WG_CONV_WINOGRAD ? wg_tiles_in(&how) > WG_TILES_AT_ONCE
                                                     : wg_pixels_in(&how.job) > WG_PIXELS_AT_ONCE;
    how.job.is_packed = has_blocks || wg_is_steady(w);
    *multiplied = how.method == WG_CONV_WINOGRAD
                      ? winograd_points(w, how.unknown == WG_CONV_INPUT)
                      : wg_reshape(how.job.is_by_tap ? wg_move_dim(w, 1, 3) : w,
                                   WG_DIMS(wg_extent(w, 0), wg_span(&w->shape, 1, 4)));
    if (how.job.is_packed)
      *multiplied = wg_packed(how.unknown == WG_CONV_OUTPUT ? wg_move_dim(*multiplied, -1, -2) : *multiplied);
  }
  for (int i = WG_CONV_FILTER; i < WG_CONV_INPUTS; i++)
    if (i != WG_CONV_RESIDUAL) in[i] = wg_keep(in[i]);
  return wg_give(results, wg_apply_convolution(&how, in));
}
