// A convolution ties together x[batch, in, ...], w[out, in / groups, ...] and y[batch, out, ...]. Three
// bilinear ops each give one of these from the other two, and they are one another's transposes.
#include "ops/classes.h"
#include "ops/windows.h"

enum { LARGEST_SETTING = 1 << 30 };

wg_dims wg_for_each_dim(wg_dims setting, int spatial, const char *name, int32_t least) {
  if (setting.count != 1 && setting.count != spatial)
    wg_fail(WG_ARGUMENT, "%s must be one number or a list of %d, but is %s", name, spatial, wg_show(setting));
  wg_dims each = {spatial};
  for (int d = 0; d < spatial; d++) {
    int32_t value = setting.at[setting.count > 1 ? d : 0];
    if (value < least || value > LARGEST_SETTING)
      wg_fail(WG_ARGUMENT, "%s must lie between %d and 2^30, but is %d", name, least, value);
    each.at[d] = wg_failed() ? 1 : value;
  }
  return each;
}

static int64_t reach(int32_t taps, int32_t dilation) { return (int64_t)dilation * (taps - 1) + 1; }

int32_t wg_places(int32_t extent, int32_t taps, int32_t stride, int64_t padding, int32_t dilation) {
  int64_t room = extent + padding - reach(taps, dilation);
  if (!WG_EXPECT(room >= 0, WG_SHAPE,
                 "a window that spans %lld does not fit an input of %d with %lld of padding",
                 (long long)reach(taps, dilation), extent, (long long)padding))
    return 1;
  return wg_narrow_extent(room / stride + 1);
}

// ---- The three ops ----

typedef enum { X, W, Y } role;
extern wg_op wg_op_convInput, wg_op_convWeight, wg_op_convOutput;
static const wg_op *const maker_of[] = {&wg_op_convInput, &wg_op_convWeight, &wg_op_convOutput};
static const role inputs_for[][2] = {[X] = {Y, W}, [W] = {X, Y}, [Y] = {X, W}};

static role role_of(const wg_node *n) { return (role)n->op->variant; }

// The node's tensors by role, with `made` in the place of its output.
typedef struct {
  wg_tensor *of[3];
} trio;

static trio trio_of(const wg_node *n, wg_tensor *made) {
  trio t;
  t.of[role_of(n)] = made;
  for (int i = 0; i < 2; i++) t.of[inputs_for[role_of(n)][i]] = n->in[i];
  return t;
}

static bool conv_infer(wg_node *n) {
  wg_sliding *how = n->attrs;
  const wg_tensor *a = n->in[0], *b = n->in[1];
  int32_t groups = how->groups;
  how->stride = wg_for_each_dim(how->stride, 2, "stride", 1);
  how->padding = wg_for_each_dim(how->padding, 2, "padding", 0);
  how->dilation = wg_for_each_dim(how->dilation, 2, "dilation", 1);
  how->size = wg_for_each_dim(how->size, 2, "the size of the result", 0);
  if (!WG_EXPECT(groups > 0, WG_ARGUMENT, "groups must be positive, but is %d", groups)) return false;
  wg_dims channels[] = {[X] = WG_DIMS(wg_extent(a, 0), wg_narrow_extent((int64_t)wg_extent(b, 1) * groups)),
                        [W] = WG_DIMS(wg_extent(b, 1), wg_extent(a, 1) / groups),
                        [Y] = WG_DIMS(wg_extent(a, 0), wg_extent(b, 0))};
  n->out->shape = wg_dims_join(channels[role_of(n)], how->size);
  trio t = trio_of(n, n->out);
  const int32_t *x = t.of[X]->shape.at, *w = t.of[W]->shape.at, *y = t.of[Y]->shape.at;
  return WG_EXPECT(a->shape.count == 4 && b->shape.count == 4 && x[0] == y[0] && w[0] == y[1] &&
                       w[0] % groups == 0 && x[1] == (int64_t)w[1] * groups,
                   WG_SHAPE, "the shapes %s and %s do not belong to one convolution of %d groups",
                   wg_show(a->shape), wg_show(b->shape), groups);
}

static void conv_kernel(const wg_node *n) {
  const wg_sliding *how = n->attrs;
  trio t = trio_of(n, n->out);
  const int32_t *x = t.of[X]->shape.at, *w = t.of[W]->shape.at, *y = t.of[Y]->shape.at;
  wg_convolution conv = {n->out->dtype, x[0], how->groups, w[1], w[0] / how->groups};
  if (n->count > 2) conv.bias = n->in[2]->data;
  for (int d = 0; d < 2; d++) {
    conv.window.in[d] = x[2 + d];
    conv.window.out[d] = y[2 + d];
    conv.window.taps[d] = w[2 + d];
    conv.window.stride[d] = how->stride.at[d];
    conv.window.padding[d] = how->padding.at[d];
    conv.window.dilation[d] = how->dilation.at[d];
  }
  void (*const kernels[])(const wg_convolution *, void *, const void *,
                          const void *) = {wg_conv_input, wg_conv_weight, wg_conv_output};
  if (n->out->size) kernels[role_of(n)](&conv, n->out->data, n->in[0]->data, n->in[1]->data);
}

static double conv_flops(const wg_node *n) {
  trio t = trio_of(n, n->out);
  return 2.0 * t.of[Y]->size * wg_span(&t.of[W]->shape, 1, 4);
}

// With g in the place of the output, the op that makes input i gives that input's gradient.
static wg_tensor *conv_vjp(const wg_node *n, int i, wg_tensor *g) {
  trio t = trio_of(n, g);
  role wanted = inputs_for[role_of(n)][i];
  wg_sliding how = *(const wg_sliding *)n->attrs;
  how.size = wg_dims_slice(n->in[i]->shape, 2, 4);
  return wg_apply(maker_of[wanted], (wg_tensor *[]){t.of[inputs_for[wanted][0]], t.of[inputs_for[wanted][1]]},
                  2, &how);
}

// [size, ...] with its first dim merged into dim `into` of the rest, and the way back.
static wg_tensor *merged(wg_tensor *batch, int into) {
  wg_tensor *t = wg_move_dim(batch, 0, into);
  return wg_reshape(t, wg_dims_with(wg_dims_erase(t->shape, into), into, wg_span(&t->shape, into, into + 2)));
}

static wg_tensor *unmerged(wg_tensor *t, int from, int32_t size, wg_dims example) {
  return wg_move_dim(wg_reshape(t, wg_dims_insert(example, from, size)), from, 0);
}

// Examples that share a weight are a longer batch. Examples with weights of their own are more groups.
static wg_tensor *conv_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  wg_sliding how = *(const wg_sliding *)n->attrs;
  role made = role_of(n);
  if (made != W && !wg_is_batched(n, in, 1)) {
    in[0] = merged(in[0], 0);
    return unmerged(wg_apply(n->op, in, 2, &how), 0, size, n->out->shape);
  }
  how.groups = wg_narrow_extent((int64_t)how.groups * size);
  for (int i = 0; i < 2; i++) in[i] = merged(wg_with_batch(n, in, i, size), inputs_for[made][i] != W);
  return unmerged(wg_apply(n->op, in, 2, &how), made != W, size, n->out->shape);
}

#define STRIDE WG_OPTION(wg_sliding, stride, 1)
#define PADDING WG_OPTION(wg_sliding, padding, 0)
#define DILATION_AND_GROUPS WG_OPTION(wg_sliding, dilation, 1), WG_OPTION(wg_sliding, groups, 1)

#define CONV_OP(id, made, a, b, words)                                                                \
  WG_BILINEAR_OP(id,                                                                                  \
                 WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b),                                                \
                           WG_ARG_IS(wg_sliding, size, "the window's size, or its height and width"), \
                           STRIDE, PADDING, DILATION_AND_GROUPS),                                     \
                 .types = WG_STRICT | WG_FLOAT_ONLY, .infer = conv_infer, .kernel = conv_kernel,      \
                 .flops = conv_flops, .dense = true, .variant = (made), .vjp = conv_vjp,              \
                 .batch = conv_batch, .rule = (words))

CONV_OP(convOutput, Y, x, w, "dx = convInput(g, w); dw = convWeight(x, g)")
CONV_OP(convInput, X, y, w, "dy = convOutput(g, w); dw = convWeight(g, y)")
CONV_OP(convWeight, W, x, y, "dx = convInput(y, g); dy = convOutput(x, g)")

// ---- The two that give an image, started from a bias for each channel ----

static bool biased_infer(wg_node *n) {
  return conv_infer(n) && wg_expect_shape(n->in[2], "the bias", WG_DIMS(wg_extent(n->out, 1)));
}

static wg_tensor *biased_steps(const wg_node *n) {
  wg_tensor *b = n->in[2];
  return wg_add(wg_apply(maker_of[role_of(n)], (wg_tensor *[]){n->in[0], n->in[1]}, 2, n->attrs),
                wg_reshape(b, WG_DIMS(b->size, 1, 1)));
}

static wg_tensor *biased_vjp(const wg_node *n, int i, wg_tensor *g) {
  return i < 2 ? conv_vjp(n, i, g) : wg_reshape(wg_sum(g, wg_all_dims(g) & ~(1u << 1)), n->in[i]->shape);
}

#define BIASED_OP(id, made, a, words)                                                                        \
  WG_OP(id, .class = WG_COMPOSITE,                                                                           \
        WG_PARAMS(WG_TENSOR(a), WG_TENSOR(w), WG_TENSOR(b),                                                  \
                  WG_ARG_IS(wg_sliding, size, "the window's size, or its height and width"), STRIDE,         \
                  PADDING, DILATION_AND_GROUPS),                                                             \
        .types = WG_STRICT | WG_FLOAT_ONLY, .infer = biased_infer, .kernel = conv_kernel,                    \
        .flops = conv_flops, .dense = true, .variant = (made), .decompose = biased_steps, .vjp = biased_vjp, \
        .rule = words "; db = {the sum of} g {by channel}")

BIASED_OP(biasedConvOutput, Y, x, "dx = convInput(g, w); dw = convWeight(x, g)")
BIASED_OP(biasedConvInput, X, y, "dy = convOutput(g, w); dw = convWeight(g, y)")

// ---- The layers: with or without a batch, with a bias ----

static bool layer_fits(const wg_node *n, int spatial, bool transposed) {
  const wg_tensor *x = n->in[0], *w = n->in[1], *b = n->in[2];
  int32_t groups = ((const wg_sliding *)n->attrs)->groups;
  if (x->shape.count != spatial + 1 && x->shape.count != spatial + 2)
    return wg_fail(WG_SHAPE, "x must have the shape [batch, channels, %s], with or without the batch, not %s",
                   wg_spatial_names(spatial), wg_show(x->shape));
  if (w->shape.count != spatial + 2 || !wg_span(&w->shape, 2, spatial + 2))
    return wg_fail(WG_SHAPE,
                   "the weight must have %d dimensions and a window that is not empty, not the shape %s",
                   spatial + 2, wg_show(w->shape));
  if (groups < 1 || w->shape.at[0] % groups)
    return wg_fail(groups < 1 ? WG_ARGUMENT : WG_SHAPE, "a weight of shape %s cannot be split into %d groups",
                   wg_show(w->shape), groups);
  int64_t grouped = (int64_t)w->shape.at[1] * groups;
  int64_t in = transposed ? w->shape.at[0] : grouped, out = transposed ? grouped : w->shape.at[0];
  if (wg_extent(x, -1 - spatial) != in)
    return wg_fail(WG_SHAPE,
                   "a weight of shape %s in %d groups takes %lld channels, but x of shape %s has %d",
                   wg_show(w->shape), groups, (long long)in, wg_show(x->shape), wg_extent(x, -1 - spatial));
  return WG_EXPECT(!b || (b->shape.count == 1 && b->size == out), WG_SHAPE,
                   "the bias must have the shape [%lld], not %s", (long long)out, wg_show(b->shape));
}

wg_sliding wg_settle_convolution(const wg_node *n, int spatial, bool transposed) {
  wg_sliding how = *(const wg_sliding *)n->attrs;
  bool same = how.padding.count == WG_PADDING_SAME;
  layer_fits(n, spatial, transposed);
  how.stride = wg_for_each_dim(how.stride, spatial, "stride", 1);
  how.padding = wg_for_each_dim(how.padding.count <= WG_PADDING_VALID ? WG_DIMS(0) : how.padding, spatial,
                                "padding", 0);
  how.dilation = wg_for_each_dim(how.dilation, spatial, "dilation", 1);
  how.size = wg_for_each_dim(transposed ? how.size : WG_DIMS(0), spatial, "outputPadding", 0);
  for (int d = 0; d < spatial && !wg_failed(); d++) {
    int32_t extent = wg_extent(n->in[0], d - spatial), taps = wg_extent(n->in[1], 2 + d),
            stride = how.stride.at[d], dilation = how.dilation.at[d], extra = how.size.at[d];
    int64_t padding = same ? reach(taps, dilation) - 1 : 2LL * how.padding.at[d];
    if (same && stride != 1) wg_fail(WG_ARGUMENT, "the padding 'same' needs a stride of 1, not %d", stride);
    how.padding.at[d] = wg_narrow_extent(padding / 2); // the odd one goes after the image
    if (!transposed) {
      how.size.at[d] = wg_places(extent, taps, stride, padding, dilation);
      continue;
    }
    // The output padding picks among the inputs that give x's size.
    int64_t size = (extent - 1LL) * stride - padding + reach(taps, dilation) + extra;
    if (extra >= stride && extra >= dilation)
      wg_fail(WG_ARGUMENT, "outputPadding must be less than the stride or the dilation, but is %d", extra);
    if (WG_EXPECT(size >= 1, WG_SHAPE, "a padding of %d leaves nothing of the output", how.padding.at[d]))
      how.size.at[d] = wg_narrow_extent(size);
  }
  return how;
}

wg_tensor *wg_convolve(wg_tensor *x, wg_tensor *w, wg_tensor *b, const wg_sliding *how, bool transposed) {
  const wg_op *biased = transposed ? &wg_op_biasedConvInput : &wg_op_biasedConvOutput;
  return wg_apply(b ? biased : maker_of[transposed ? X : Y], (wg_tensor *[]){x, w, b}, b ? 3 : 2, how);
}

wg_tensor *wg_convolution_layer(const wg_node *n, int spatial, bool transposed) {
  wg_sliding how = wg_settle_convolution(n, spatial, transposed);
  wg_tensor *x = n->in[0], *w = n->in[1];
  bool batched = x->shape.count == spatial + 2;
  if (!batched) x = wg_unsqueeze(x, 0);
  if (spatial == 1) {
    x = wg_unsqueeze(x, 2);
    w = wg_unsqueeze(w, 2);
    how = (wg_sliding){WG_DIMS(1, how.stride.at[0]), WG_DIMS(0, how.padding.at[0]),
                       WG_DIMS(1, how.dilation.at[0]), WG_DIMS(1, how.size.at[0]), how.groups};
  }
  wg_tensor *y = wg_convolve(x, w, n->in[2], &how, transposed);
  if (wg_failed()) return y;
  wg_dims shape = spatial == 1 ? wg_dims_erase(y->shape, 2) : y->shape;
  return wg_reshape(y, batched ? shape : wg_dims_erase(shape, 0));
}

static wg_tensor *conv1d_steps(const wg_node *n) { return wg_convolution_layer(n, 1, false); }
static wg_tensor *conv2d_steps(const wg_node *n) { return wg_convolution_layer(n, 2, false); }
static wg_tensor *convTranspose2d_steps(const wg_node *n) { return wg_convolution_layer(n, 2, true); }

WG_CONV_OP(conv1d)
WG_CONV_OP(conv2d)
WG_CONV_TRANSPOSE_OP(convTranspose2d, conv2d)
