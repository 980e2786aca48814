// The rules that keep images in the layout [batch, height, width, channels] from one convolution to the next.
//
// A value keeps its shape, and is a permuted view of what a kernel wrote. So an op that has no rule here
// still reads it rightly, and one that has takes the view off again.
#pragma once

#include "tuned/rewrite.h"

// Between an image, or what broadcasts to one, and its form with the channels last.
wg_tensor *wg_channels_last(wg_tensor *t);
wg_tensor *wg_channels_first(wg_tensor *t);

// The same for a kernel to read. If that takes a copy, it is a node, which several kernels can share.
wg_tensor *wg_dense_image(wg_tensor *t);

// What `t` is such a view of, or NULL.
wg_tensor *wg_under_view(const wg_tensor *t);

// For element-wise ops, for max pooling, and for batch normalisation with its statistics and its gradient.
wg_rewrite_rule wg_map_channels_last, wg_pool_channels_last, wg_normalise_channels_last;
