// What convolutions and pools share: the settings of a sliding window, and the size of its output.
#pragma once

#include "kernels/conv.h"
#include "ops/extensions.h"

// Checks a setting, which is one number or one for each spatial dim, and spells it out.
wg_dims wg_for_each_dim(wg_dims setting, int spatial, const char *name, int32_t least);

// For messages.
static inline const char *wg_spatial_names(int spatial) {
  return spatial == 1 ? "length" : &"depth, height, width"[spatial == 2 ? 7 : 0];
}

// How many places a window has along one dim, with `padding` on both sides together. At least 1, or it fails.
int32_t wg_places(int32_t extent, int32_t taps, int32_t stride, int64_t padding, int32_t dilation);

// ---- Convolutions ----

typedef struct {
  wg_dims stride, padding, dilation, size;
  int32_t groups;
} wg_sliding;

// The counts of a padding that was given as a word.
enum { WG_PADDING_VALID = WG_FIRST_WORD, WG_PADDING_SAME = WG_FIRST_WORD - 1 };

// Checks the node of a layer, and spells out its settings. The padding is then that before the image, and the
// size that of the output.
wg_sliding wg_settle_convolution(const wg_node *n, int spatial, bool transposed);

// x[batch, channels, height, width] convolved with w, or the transpose of that, by settled settings. The bias
// may be NULL.
wg_tensor *wg_convolve(wg_tensor *x, wg_tensor *w, wg_tensor *b, const wg_sliding *how, bool transposed);

// The value of a layer in one or two dims.
wg_tensor *wg_convolution_layer(const wg_node *n, int spatial, bool transposed);

#define WG_LAYER_OP(id, words, ...)                                                                \
  WG_COMPOSITE_OP(id,                                                                              \
                  WG_PARAMS(WG_TENSOR(x), WG_TENSOR(w), WG_TENSOR_OR_NONE(b, .alias = "bias"),     \
                            WG_OPTION(wg_sliding, stride, 1), __VA_ARGS__,                         \
                            WG_OPTION(wg_sliding, dilation, 1), WG_OPTION(wg_sliding, groups, 1)), \
                  .types = WG_STRICT | WG_FLOAT_ONLY,                                              \
                  .rule = words "; dw = x {correlated with} g; db = {the sum of} g {by channel}")
#define WG_CONV_OP(id) \
  WG_LAYER_OP(id, "dx = g {spread back through} w", WG_CHOICE(wg_sliding, padding, 0, "valid same"))
#define WG_CONV_TRANSPOSE_OP(id, conv)                                       \
  WG_LAYER_OP(id, "dx = " #conv "(g, w)", WG_OPTION(wg_sliding, padding, 0), \
              {"outputPadding", WG_NAMED, 0, WG_FIELD(wg_sliding, size)})

// ---- Pools ----

typedef struct {
  wg_dims size, stride, padding, dilation;
  bool ceil_mode, count_include_pad, return_indices;
  int32_t divisor_override;
} wg_pooling;

// Fails unless x is [..., channels, ...] with so many last dims, none of them empty.
bool wg_expect_image(const wg_tensor *x, int spatial);

// Checks the settings of a pool over the last dims of x, and spells them out. Gives the shape of the output.
wg_dims wg_settle_pool(wg_pooling *how, const wg_tensor *x, int spatial);

// The window of a node that pools the last two dims of its first input.
wg_window wg_pool_window(const wg_node *n);

wg_tensor *wg_avg_pool(const wg_node *n, int spatial);

#define WG_POOL_WINDOW                                                       \
  WG_ARG_IS(wg_pooling, size, "the window's size, or its height and width"), \
      WG_OPTION(wg_pooling, stride, WG_UNSET), WG_OPTION(wg_pooling, padding, 0)
#define WG_MAX_WINDOW \
  WG_POOL_WINDOW, WG_OPTION(wg_pooling, dilation, 1), WG_OPTION(wg_pooling, ceil_mode, false)
#define WG_TO_THE_WINNER "g {goes to the first largest element of each window}"

// The extension of a max pool that has these params.
#define WG_RETURNS_INDICES(id, steps, ...)                                         \
  WG_EXTENSION(id, .class = WG_MACRO, .form = WG_PIECES, .decompose_all = (steps), \
               WG_PARAMS(WG_TENSOR(x), __VA_ARGS__, WG_OPTION(wg_pooling, return_indices, false)))

#define WG_AVG_POOL_OP(id)                                                                      \
  WG_LINEAR_OP(id,                                                                              \
               WG_PARAMS(WG_TENSOR(x), WG_POOL_WINDOW, WG_OPTION(wg_pooling, ceil_mode, false), \
                         WG_OPTION(wg_pooling, count_include_pad, true),                        \
                         WG_OPTION(wg_pooling, divisor_override, WG_UNSET)),                    \
               .types = WG_FLOAT_ONLY, .decompose = id##_steps,                                 \
               .rule = "g {is shared evenly among the elements of each window}")

// `count` windows along one dim. With a size of 0 they are adaptive: they cover the dim as evenly as they
// can.
typedef struct {
  int32_t count, size, stride, padding;
  bool counts_padding;
} wg_box;

// The sum of each window. How many elements each has becomes a new last dim of `counts`, which starts as
// NULL.
wg_tensor *wg_box_sums(wg_tensor *x, int dim, wg_box box, wg_tensor **counts);

// The means of the adaptive windows that give x this shape, which differs in its last dims.
wg_tensor *wg_adaptive_means(wg_tensor *x, wg_dims shape, int spatial);
