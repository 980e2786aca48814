// Chooses the kernel for a convolution.
#include "ops/windows.h"
#include "tuned/channels_last.h"
#include "tuned/conv_ops.h"
#include "tuned/convolution.h"
#include "tuned/kept.h"

extern wg_op wg_op_permute, wg_op_convOutput, wg_op_convInput, wg_op_convWeight, wg_op_biasedConvOutput,
    wg_op_biasedConvInput;

// Beyond these the kernels' offsets could overflow, or a patch would not fit their working memory.
enum { LARGEST_SETTING = 64, DEEPEST_PATCH = 1 << 16, LARGEST_ROW = 1 << 24 };

// With fewer pairs of channels a product is mostly edges, and the core's kernels are faster.
enum { FEWEST_PAIRS = 64, FEWEST_RESULTS = 8 };

// Gives false if the node is no convolution for these kernels.
static bool describe(const wg_node *n, wg_conv_settings *how) {
  const wg_op *op = n->op;
  bool is_output = op == &wg_op_convOutput || op == &wg_op_biasedConvOutput;
  bool is_input = op == &wg_op_convInput || op == &wg_op_biasedConvInput;
  if ((!is_output && !is_input && op != &wg_op_convWeight) || n->out->dtype != WG_FLOAT32) return false;
  const wg_tensor *x = is_input ? n->out : n->in[0], *y = is_output ? n->out : n->in[!is_input];
  const wg_tensor *w = is_output || is_input ? n->in[1] : n->out;
  const wg_sliding *sliding = n->attrs;
  memset(how, 0, sizeof *how); // equal nodes are found by their bytes
  how->unknown = is_output ? WG_CONV_OUTPUT : is_input ? WG_CONV_INPUT : WG_CONV_WEIGHT;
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
  how->method = WG_CONV_DEPTHWISE;
  return fits && sliding->groups == job->in_channels && sliding->groups == job->out_channels &&
         sliding->groups % 4 == 0;
}

bool wg_is_tunable_convolution(const wg_node *n) { return describe(n, &(wg_conv_settings){0}); }

// ---- Costs, in multiply-adds of a large product. The numbers were fitted to times in Chromium. ----

// For one pair of channels.
static double winograd_cost(const wg_conv_settings *how, bool is_steady) {
  enum { TILE_COST = 500, READ_COST = 300, TRANSFORM_COST = 1200 }; // for a channel; and the two for a filter
  return wg_tiles_in(how) *
             (WG_POINTS + TILE_COST * (1.0 / how->job.in_channels + 1.0 / how->job.out_channels)) +
         (is_steady ? READ_COST : TRANSFORM_COST);
}

static bool winograd_pays(const wg_conv_settings *how, bool is_steady) {
  const wg_conv_job *job = &how->job;
  int32_t from = job->in_channels, to = job->out_channels;
  bool fits =
      how->method == WG_CONV_PATCHES && (from | to) % 4 == 0 && (from | to) < WG_MOST_WINOGRAD_CHANNELS;
  for (int d = 0; d < 2; d++)
    fits &= job->window.taps[d] == 3 && job->window.stride[d] == 1 && job->window.dilation[d] == 1;
  return fits && winograd_cost(how, is_steady) < 9.0 * wg_pixels_in(job);
}

// For an element of y. The core's kernels are slow on small maps, and have no epilogue.
static double core_cost(const wg_conv_settings *how) {
  const wg_conv_job *job = &how->job;
  double taps = wg_taps_in(job), map = (double)job->window.out[0] * job->window.out[1];
  double epilogue = how->unknown == WG_CONV_OUTPUT ? 15 : 0;
  if (how->method == WG_CONV_DEPTHWISE) return (25 + 1.8 * taps) * (1 + 40 / map) + epilogue;
  return (20 + 1.25 * taps * job->in_channels) * (1 + 16 / (map + 4)) + epilogue;
}

// The same for the kernels here, which are slow on few channels. So are the sums for a bias or a norm.
static double tuned_cost(const wg_conv_settings *how, bool is_steady) {
  const wg_conv_job *job = &how->job;
  double taps = wg_taps_in(job), from = job->in_channels, to = job->out_channels;
  bool finds_weight = how->unknown == WG_CONV_WEIGHT;
  double sums = finds_weight ? 500 / to : 0;
  if (how->method == WG_CONV_DEPTHWISE) return 20 + 3 * taps + 1200 / to + sums;
  if (how->method == WG_CONV_WINOGRAD)
    return 25 + 1.1 * winograd_cost(how, is_steady) * from / wg_pixels_in(job) + sums;
  double gathering = taps == 1 ? 0 : (finds_weight ? 60 : 17) / to;
  return 8 + taps * from * (1 + gathering) + sums;
}

double wg_cost_of_images(const wg_node *n) {
  enum { TURN_COST = 30 };
  // A permutation of a permutation is taken to undo it.
  if (n->op == &wg_op_permute && n->out->shape.count == 4)
    return (wg_made_by(n->in[0], &wg_op_permute) ? -1.0 : 1.0) * TURN_COST * n->out->size;
  wg_conv_settings plain;
  const wg_conv_settings *tuned = wg_convolution_of(n), *how = tuned ? tuned : &plain;
  if (!tuned && !describe(n, &plain)) return 0;
  double cost =
      tuned ? tuned_cost(how, wg_lacks_filter(n) && wg_is_steady(n->in[WG_CONV_FILTER])) : core_cost(how);
  return cost * wg_pixels_in(&how->job) * how->job.out_channels;
}

// ---- The rule ----

bool wg_convolve_channels_last(const wg_node *n, wg_tensor **in, wg_list *results) {
  wg_conv_settings how;
  if (!describe(n, &how)) return false;
  bool finds_weight = how.unknown == WG_CONV_WEIGHT;
  if (winograd_pays(&how, !finds_weight && wg_is_steady(in[1]))) how.method = WG_CONV_WINOGRAD;
  // Taps are gathered faster if they come first. But then w must be reordered, which few pixels do not repay.
  how.job.is_by_tap =
      how.method == WG_CONV_PATCHES &&
      (wg_taps_in(&how.job) == 1 || 2 * (int64_t)wg_pixels_in(&how.job) > how.job.out_channels ||
       (!finds_weight && wg_is_steady(in[1])));
  wg_tensor *result = wg_apply_convolution(
      &how, (wg_tensor *[WG_CONV_INPUTS]){wg_dense_image(in[0]), finds_weight ? wg_dense_image(in[1]) : in[1],
                                          n->count > 2 ? in[2] : NULL});
  const int32_t *w = n->out->shape.at;
  if (!finds_weight)
    result = wg_channels_first(result);
  else if (how.method == WG_CONV_DEPTHWISE)
    result = wg_move_dim(wg_reshape(result, WG_DIMS(1, w[2], w[3], w[0])), 3, 0);
  else if (how.job.is_by_tap)
    result = wg_channels_first(wg_reshape(result, WG_DIMS(w[0], w[2], w[3], w[1])));
  else
    result = wg_reshape(result, n->out->shape);
  return wg_give(results, result);
}
