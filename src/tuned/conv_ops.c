#include "tuned/conv_ops.h"

static bool convolution_infer(wg_node *n) {
  const wg_conv_settings *how = n->attrs;
  const wg_conv_job *job = &how->job;
  const int32_t *size = how->unknown == WG_CONV_OUTPUT ? job->window.out : job->window.in;
  if (how->unknown != WG_CONV_WEIGHT) {
    n->out->shape = WG_DIMS(job->batch, size[0], size[1],
                            how->unknown == WG_CONV_OUTPUT ? job->out_channels : job->in_channels);
  } else {
    n->outs[0]->shape = WG_DIMS((how->method == WG_CONV_DEPTHWISE ? 1 : job->out_channels) *
                                job->in_channels * wg_taps_in(job));
    n->outs[1]->shape =
        WG_DIMS(how->method == WG_CONV_WINOGRAD ? WG_POINTS : 0, job->out_channels, job->in_channels);
  }
  return true;
}

static void convolution_kernel(const wg_node *n) {
  static wg_conv_kernel *const kernels[3][3] = {
      {wg_patches_output, wg_patches_input, wg_patches_weight},
      {wg_depthwise_output, wg_depthwise_input, wg_depthwise_weight},
      {wg_winograd_output, wg_winograd_input, wg_winograd_weight}};
  const wg_conv_settings *how = n->attrs;
  float *in[WG_CONV_INPUTS], *out = (float *)n->out->data;
  for (int i = 0; i < WG_CONV_INPUTS; i++) in[i] = n->in[i] ? (float *)n->in[i]->data : NULL;
  wg_conv_job job = how->job;
  job.x = how->unknown == WG_CONV_INPUT ? out : in[WG_CONV_IMAGE];
  job.y = how->unknown == WG_CONV_OUTPUT ? out
                                         : in[how->unknown == WG_CONV_INPUT ? WG_CONV_IMAGE : WG_CONV_FILTER];
  job.w = how->unknown == WG_CONV_WEIGHT ? out : in[WG_CONV_FILTER];
  job.points = how->unknown == WG_CONV_WEIGHT ? (float *)n->outs[1]->data : in[WG_CONV_POINTS];
  job.last.bias = in[WG_CONV_BIAS], job.last.residual = in[WG_CONV_RESIDUAL];
  kernels[how->method][how->unknown](&job);
}

static double convolution_flops(const wg_node *n) {
  const wg_conv_settings *how = n->attrs;
  return 2.0 * wg_pixels_in(&how->job) * wg_taps_in(&how->job) * how->job.in_channels *
         (how->method == WG_CONV_DEPTHWISE ? 1 : how->job.out_channels);
}

#define OP(words, ...)                                                                                   \
  {                                                                                                      \
    .name = (words), .class = WG_UNTRACKED, .attrs_bytes = sizeof(wg_conv_settings),                     \
    .infer = convolution_infer, .kernel = convolution_kernel, .flops = convolution_flops, .dense = true, \
    __VA_ARGS__                                                                                          \
  }
#define OPS(prefix) \
  { OP(prefix "Output"), OP(prefix "Input"), OP(prefix "Weight", .form = WG_PIECES, .outputs = 2) }

static const wg_op ops[3][3] = {OPS("patches"), OPS("depthwise"), OPS("winograd")};

wg_tensor *wg_apply_convolution(const wg_conv_settings *how, wg_tensor **in) {
  wg_list results = {0};
  wg_apply_all(&ops[how->method][how->unknown], in, WG_CONV_INPUTS, how, &results);
  wg_tensor **outputs = wg_list_take(&results);
  return wg_failed() ? &wg_poison : outputs[0];
}

const wg_conv_settings *wg_convolution_of(const wg_node *n) {
  return n && n->op->kernel == convolution_kernel ? n->attrs : NULL;
}
