// The ops that run the kernels of kernels/convolve.h.
#pragma once

#include "core/op.h"
#include "kernels/common.h"
#include "tuned/kernels/convolve.h"

// The inputs: the known image, and w; or x and y, for the gradient of w. The others may be NULL.
enum { WG_CONV_IMAGE, WG_CONV_FILTER, WG_CONV_BIAS, WG_CONV_RESIDUAL, WG_CONV_POINTS, WG_CONV_INPUTS };

typedef struct {
  wg_conv_job job; // with no addresses
  enum { WG_CONV_OUTPUT, WG_CONV_INPUT, WG_CONV_WEIGHT } unknown;
  enum { WG_CONV_PATCHES, WG_CONV_DEPTHWISE, WG_CONV_WINOGRAD } method;
} wg_conv_settings;

// Gives an image with its channels last, or w in one dim, in the order that the kernel writes.
wg_tensor *wg_apply_convolution(const wg_conv_settings *how, wg_tensor **in);

// NULL for a node of another op, or for none.
const wg_conv_settings *wg_convolution_of(const wg_node *n);

static inline int32_t wg_taps_in(const wg_conv_job *job) { return job->window.taps[0] * job->window.taps[1]; }
static inline int32_t wg_pixels_in(const wg_conv_job *job) {
  return job->batch * job->window.out[0] * job->window.out[1];
}

static inline double wg_tiles_in(const wg_conv_settings *how) {
  const int32_t *size = how->unknown == WG_CONV_INPUT ? how->job.window.in : how->job.window.out;
  return (double)how->job.batch * blocks_in(size[0], WG_TILE) * blocks_in(size[1], WG_TILE);
}
