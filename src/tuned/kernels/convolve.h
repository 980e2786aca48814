// Two-dimensional convolution of float32 images whose channels come last. Vectors run across the channels, so
// a small map is as fast as a large one.
#pragma once

#include "kernels/map.h"
#include "kernels/window.h"

// What is done to an image while it is still in a cache: activation(clamp(image + bias + residual)). Each of
// the pointers may be NULL.
typedef struct {
  const float *bias, *residual;
  float least, most;
  wg_loop *activation;
} wg_epilogue;

// x[batch, in..., in_channels] and y[batch, out..., out_channels] are tied by the filter w. Each kernel
// writes one of the three from the other two. None of them is empty.
typedef struct {
  int32_t batch, in_channels, out_channels;
  wg_window window;
  float *x, *y, *w;
  float *points;    // for Winograd's method, w in its domain
  bool is_by_tap;   // w is [out_channels, taps..., in_channels], and not [out_channels, in_channels, taps...]
  bool is_packed;   // `points` if there are any, or else w, was packed for this kernel's products
  wg_epilogue last; // for x or y
} wg_conv_job;

typedef void wg_conv_kernel(const wg_conv_job *job);

// As products of w with patches of x.
wg_conv_kernel wg_patches_output, wg_patches_input, wg_patches_weight;

// So many pixels are multiplied at once. If there are more, it pays to pack w first.
enum { WG_PIXELS_AT_ONCE = 256 };

// With a group for each channel, where w is [taps..., channels] and the channels fill whole vectors.
wg_conv_kernel wg_depthwise_output, wg_depthwise_input, wg_depthwise_weight;

// By Winograd's F(4 x 4, 3 x 3), for a 3 x 3 window with no stride or dilation, where the channels fill whole
// vectors. `points` is [WG_POINTS, out_channels, in_channels], which the last kernel uses as working memory.
// A result that is not finite is computed again from patches, since here a NaN would spread over its whole
// tile.
wg_conv_kernel wg_winograd_output, wg_winograd_input, wg_winograd_weight;

enum { WG_TILE = 4, WG_POINTS = 36, WG_TILES_AT_ONCE = 48, WG_MOST_WINOGRAD_CHANNELS = 2048 };

// points[p, ...] = the sum over t of transform[p, t] * w[..., t]. The gradient of x needs the flipped one.
void wg_winograd_transform(float transform[WG_POINTS][9], bool is_flipped);

// ---- Between the kernels ----

// Applies all but the bias to image[first, first + count).
void wg_finish_image(const wg_epilogue *last, float *image, ptrdiff_t first, int32_t count);

// Runs blocks in parallel if there are enough to keep the threads evenly busy. If not, each may split its own
// work.
void wg_run_blocks(void (*task)(void *context, int32_t block), void *context, int32_t blocks, double work);
