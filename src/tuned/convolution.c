#include "tuned/convolution.h"

#include "kernels/common.h"
#include "ops/windows.h"
#include "tuned/channels_last.h"
#include "tuned/kept.h"
#include "tuned/kernels/convolve.h"
#include "tuned/packing.h"

extern wg_op wg_op_convOutput, wg_op_convInput, wg_op_convWeight, wg_op_biasedConvOutput,
    wg_op_biasedConvInput, wg_op_clampMin, wg_op_clampMax, wg_op_relu;

typedef enum { OUTPUT, INPUT, WEIGHT } role;
typedef enum { PATCHES, DEPTHWISE, WINOGRAD } method;

// The known image, and w; or x and y, for the gradient of w. The others may be NULL.
enum { IMAGE, FILTER, BIAS, RESIDUAL, POINTS, INPUTS };

typedef struct {
  wg_conv_job job; // with no addresses
  role unknown;
  method method;
} settings;

static const wg_op ops[3][3];

static const settings *settings_of(const wg_node *n) {
  return n && n->op >= ops[0] && n->op <= &ops[WINOGRAD][WEIGHT] ? n->attrs : NULL;
}

static int32_t taps_in(const wg_conv_job *job) { return job->window.taps[0] * job->window.taps[1]; }
static int32_t pixels_in(const wg_conv_job *job) {
  return job->batch * job->window.out[0] * job->window.out[1];
}

// ---- The ops ----

static bool convolution_infer(wg_node *n) {
  const settings *how = n->attrs;
  const wg_conv_job *job = &how->job;
  const int32_t *size = how->unknown == OUTPUT ? job->window.out : job->window.in;
  if (how->unknown != WEIGHT) {
    n->out->shape =
        WG_DIMS(job->batch, size[0], size[1], how->unknown == OUTPUT ? job->out_channels : job->in_channels);
  } else {
    n->outs[0]->shape =
        WG_DIMS((how->method == DEPTHWISE ? 1 : job->out_channels) * job->in_channels * taps_in(job));
    n->outs[1]->shape = WG_DIMS(how->method == WINOGRAD ? WG_POINTS : 0, job->out_channels, job->in_channels);
  }
  return true;
}

static void convolution_kernel(const wg_node *n) {
  static wg_conv_kernel *const kernels[3][3] = {
      {wg_patches_output, wg_patches_input, wg_patches_weight},
      {wg_depthwise_output, wg_depthwise_input, wg_depthwise_weight},
      {wg_winograd_output, wg_winograd_input, wg_winograd_weight}};
  const settings *how = n->attrs;
  float *in[INPUTS], *out = (float *)n->out->data;
  for (int i = 0; i < INPUTS; i++) in[i] = n->in[i] ? (float *)n->in[i]->data : NULL;
  wg_conv_job job = how->job;
  job.x = how->unknown == INPUT ? out : in[IMAGE];
  job.y = how->unknown == OUTPUT ? out : in[how->unknown == INPUT ? IMAGE : FILTER];
  job.w = how->unknown == WEIGHT ? out : in[FILTER];
  job.points = how->unknown == WEIGHT ? (float *)n->outs[1]->data : in[POINTS];
  job.last.bias = in[BIAS], job.last.residual = in[RESIDUAL];
  kernels[how->method][how->unknown](&job);
}

static double convolution_flops(const wg_node *n) {
  const settings *how = n->attrs;
  return 2.0 * pixels_in(&how->job) * taps_in(&how->job) * how->job.in_channels *
         (how->method == DEPTHWISE ? 1 : how->job.out_channels);
}

#define OP(words, ...)                                                                                   \
  {                                                                                                      \
    .name = (words), .class = WG_UNTRACKED, .attrs_bytes = sizeof(settings), .infer = convolution_infer, \
    .kernel = convolution_kernel, .flops = convolution_flops, .dense = true, __VA_ARGS__                 \
  }
#define OPS(prefix) \
  { OP(prefix "Output"), OP(prefix "Input"), OP(prefix "Weight", .form = WG_PIECES, .outputs = 2) }

static const wg_op ops[3][3] = {OPS("patches"), OPS("depthwise"), OPS("winograd")};

static wg_tensor *convolve(const settings *how, wg_tensor **in) {
  wg_list results = {0};
  wg_apply_all(&ops[how->method][how->unknown], in, INPUTS, how, &results);
  wg_tensor **outputs = wg_list_take(&results);
  return wg_failed() ? &wg_poison : outputs[0];
}

// If this takes a copy, it is a node, which the kernels that read the image can share.
static wg_tensor *dense_image(wg_tensor *t) {
  wg_tensor *image = wg_channels_last(t);
  return wg_under_view(t) ? image : wg_reshape(wg_reshape(image, WG_DIMS(t->size)), image->shape);
}

// ---- Choosing a method ----

// Beyond these the kernels' offsets could overflow, or a patch would not fit their working memory.
enum { LARGEST_SETTING = 64, DEEPEST_PATCH = 1 << 16, LARGEST_ROW = 1 << 24 };

// With fewer pairs of channels a product is mostly edges, and the core's kernels are faster.
enum { FEWEST_PAIRS = 64, FEWEST_RESULTS = 8 };

// Gives false if the node is no convolution for these kernels.
static bool describe(const wg_node *n, settings *how) {
  const wg_op *op = n->op;
  bool is_output = op == &wg_op_convOutput || op == &wg_op_biasedConvOutput;
  bool is_input = op == &wg_op_convInput || op == &wg_op_biasedConvInput;
  if ((!is_output && !is_input && op != &wg_op_convWeight) || n->out->dtype != WG_FLOAT32) return false;
  const wg_tensor *x = is_input ? n->out : n->in[0], *y = is_output ? n->out : n->in[!is_input];
  const wg_tensor *w = is_output || is_input ? n->in[1] : n->out;
  const wg_sliding *sliding = n->attrs;
  memset(how, 0, sizeof *how); // equal nodes are found by their bytes
  how->unknown = is_output ? OUTPUT : is_input ? INPUT : WEIGHT;
  wg_conv_job *job = &how->job;
  job->batch = wg_extent(x, 0), job->in_channels = wg_extent(x, 1), job->out_channels = wg_extent(y, 1);
  job->last.least = -INFINITY, job->last.most = INFINITY;
  bool fits = x->size && y->size && w->size && wg_span(&w->shape, 1, 4) <= DEEPEST_PATCH &&
              (int64_t)wg_extent(x, 3) * job->in_channels < LARGEST_ROW &&
              (int64_t)wg_extent(y, 3) * job->out_channels < LARGEST_ROW && wg_extent(y, 2) < LARGEST_ROW;
  wg_window *window = &job->window;
  for (int d = 0; d < 2; d++) {
    window->in[d] = wg_extent(x, 2 + d), window->out[d] = wg_extent(y, 2 + d),
    window->taps[d] = wg_extent(w, 2 + d);
    window->stride[d] = sliding->stride.at[d], window->dilation[d] = sliding->dilation.at[d];
    window->padding[d] = sliding->padding.at[d];
    fits &= window->stride[d] <= LARGEST_SETTING && window->dilation[d] <= LARGEST_SETTING &&
            window->padding[d] < LARGEST_ROW && (window->stride[d] == 1 || window->dilation[d] == 1);
  }
  if (sliding->groups == 1)
    return fits && job->out_channels >= FEWEST_RESULTS &&
           (int64_t)job->in_channels * job->out_channels >= FEWEST_PAIRS;
  how->method = DEPTHWISE;
  return fits && sliding->groups == job->in_channels && sliding->groups == job->out_channels &&
         sliding->groups % 4 == 0;
}

bool wg_is_tunable_convolution(const wg_node *n) { return describe(n, &(settings){0}); }

static double tiles_in(const settings *how) {
  const int32_t *size = how->unknown == INPUT ? how->job.window.in : how->job.window.out;
  return (double)how->job.batch * blocks_in(size[0], WG_TILE) * blocks_in(size[1], WG_TILE);
}

// Both costs are in multiply-adds of a product, for one pair of channels.
static bool winograd_pays(const settings *how, bool is_steady) {
  enum { TILE_COST = 500, READ_COST = 300, TRANSFORM_COST = 1200 }; // for a channel; and the two for a filter
  const wg_conv_job *job = &how->job;
  int32_t from = job->in_channels, to = job->out_channels;
  bool fits = how->method == PATCHES && (from | to) % 4 == 0 && (from | to) < WG_MOST_WINOGRAD_CHANNELS;
  for (int d = 0; d < 2; d++)
    fits &= job->window.taps[d] == 3 && job->window.stride[d] == 1 && job->window.dilation[d] == 1;
  double cost = tiles_in(how) * (WG_POINTS + TILE_COST * (1.0 / from + 1.0 / to)) +
                (is_steady ? READ_COST : TRANSFORM_COST);
  return fits && cost < 9.0 * pixels_in(job);
}

bool wg_convolve_channels_last(const wg_node *n, wg_tensor **in, wg_list *results) {
  settings how;
  if (!describe(n, &how)) return false;
  bool finds_weight = how.unknown == WEIGHT;
  if (winograd_pays(&how, !finds_weight && wg_is_steady(in[1]))) how.method = WINOGRAD;
  // Taps are gathered faster if they come first. But then w must be reordered, which few pixels do not repay.
  how.job.is_by_tap = how.method == PATCHES &&
                      (taps_in(&how.job) == 1 || 2 * (int64_t)pixels_in(&how.job) > how.job.out_channels ||
                       (!finds_weight && wg_is_steady(in[1])));
  wg_tensor *result =
      convolve(&how, (wg_tensor *[INPUTS]){dense_image(in[0]), finds_weight ? dense_image(in[1]) : in[1],
                                           n->count > 2 ? in[2] : NULL});
  const int32_t *w = n->out->shape.at;
  if (!finds_weight)
    result = wg_channels_first(result);
  else if (how.method == DEPTHWISE)
    result = wg_move_dim(wg_reshape(result, WG_DIMS(1, w[2], w[3], w[0])), 3, 0);
  else if (how.job.is_by_tap)
    result = wg_channels_first(wg_reshape(result, WG_DIMS(w[0], w[2], w[3], w[1])));
  else
    result = wg_reshape(result, n->out->shape);
  return wg_give(results, result);
}

// ---- Epilogues ----

// An operand with one value for each channel, or for all, as [channels]; else NULL.
static wg_tensor *by_channel(wg_tensor *t, int32_t channels) {
  if (t->size != 1 && (t->size != channels || wg_extent(t, -3) != channels)) return NULL;
  return wg_expand(wg_reshape(t, WG_DIMS(t->size)), WG_DIMS(channels));
}

// Changes the settings and the inputs of a convolution so that it also does n(itself, other), if it can.
static bool join(const wg_node *n, wg_tensor *other, settings *how, wg_tensor **in) {
  const wg_op *op = n->op;
  wg_epilogue *last = &how->job.last;
  if (last->activation) return false;
  bool is_clamped = last->least > -INFINITY || last->most < INFINITY;
  bool is_number = other && !other->stage && other->size == 1 && !isnan(wg_item(other));
  if ((op == &wg_op_relu || (op == &wg_op_clampMin && is_number)) && !is_clamped) {
    last->least = other ? (float)wg_item(other) : 0;
    return true;
  }
  if (op == &wg_op_clampMax && is_number && last->most == INFINITY) {
    last->most = (float)wg_item(other);
    return true;
  }
  if (!other) return (last->activation = op->loop(n));
  if (is_clamped) return false;

  wg_tensor *each = by_channel(other, wg_extent(n->out, 1));
  if (each && (op == &wg_op_add || op == &wg_op_sub))
    return (in[BIAS] = in[BIAS] ? wg_binary(op, in[BIAS], each) : op == &wg_op_sub ? wg_neg(each) : each);
  if (in[RESIDUAL]) return false;
  if (op == &wg_op_add && other->size == n->out->size) return (in[RESIDUAL] = dense_image(other));
  // Scaling the weights pays if it is done once. This is how batch normalisation folds away in evaluation.
  if (!each || op != &wg_op_mul || how->unknown != OUTPUT) return false;
  in[FILTER] = wg_mul(in[FILTER], wg_reshape(each, WG_DIMS(each->size, 1, 1, 1)));
  if (in[BIAS]) in[BIAS] = wg_mul(in[BIAS], each);
  return wg_is_steady(in[FILTER]);
}

bool wg_join_convolution(const wg_node *n, wg_tensor **in, wg_list *results) {
  if (!n->op->loop || n->count > 2 || n->out->dtype != WG_FLOAT32 || wg_can_fail(n)) return false;
  bool commutes = n->op == &wg_op_add || n->op == &wg_op_mul;
  for (int i = commutes; i >= 0; i--) {
    const wg_tensor *image = wg_under_view(in[i]);
    const settings *found = image && image->stage ? settings_of(image->node) : NULL;
    if (!found || wg_readers_of(n->in[i]) > 1 || !wg_same_dims(&in[i]->shape, &n->out->shape)) continue;
    settings how;
    wg_tensor *operands[INPUTS];
    memcpy(&how, found, sizeof how);
    memcpy(operands, image->node->in, sizeof operands);
    if (join(n, n->count > 1 ? in[!i] : NULL, &how, operands))
      return wg_give(results, wg_channels_first(convolve(&how, operands)));
  }
  return false;
}

// ---- Filters ----

bool wg_lacks_filter(const wg_node *n) { return settings_of(n) && settings_of(n)->unknown != WEIGHT; }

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
  settings how;
  memcpy(&how, n->attrs, sizeof how);
  wg_tensor *w = in[FILTER], **multiplied = &in[how.method == WINOGRAD ? POINTS : FILTER];
  if (how.method == DEPTHWISE) {
    in[FILTER] = wg_move_dim(w, 0, 3);
  } else {
    bool has_blocks =
        how.method == WINOGRAD ? tiles_in(&how) > WG_TILES_AT_ONCE : pixels_in(&how.job) > WG_PIXELS_AT_ONCE;
    how.job.is_packed = has_blocks || wg_is_steady(w);
    *multiplied = how.method == WINOGRAD ? winograd_points(w, how.unknown == INPUT)
                                         : wg_reshape(how.job.is_by_tap ? wg_move_dim(w, 1, 3) : w,
                                                      WG_DIMS(wg_extent(w, 0), wg_span(&w->shape, 1, 4)));
    if (how.job.is_packed)
      *multiplied = wg_packed(how.unknown == OUTPUT ? wg_move_dim(*multiplied, -1, -2) : *multiplied);
  }
  for (int i = FILTER; i < INPUTS; i++)
    if (i != RESIDUAL) in[i] = wg_keep(in[i]);
  return wg_give(results, convolve(&how, in));
}
