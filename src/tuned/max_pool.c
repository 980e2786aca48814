// Max pooling and its gradient, on images whose channels come last.
#include "tuned/kernels/max_pool.h"
#include "ops/windows.h"
#include "tuned/channels_last.h"

extern wg_op wg_op_windowMax, wg_op_windowMaxSlope;

static bool pool_infer(wg_node *n) {
  const int32_t *size = ((const wg_window *)n->attrs)->out;
  n->out->shape = n->in[0]->shape;
  if (n->count == 1) n->out->shape.at[1] = size[0], n->out->shape.at[2] = size[1];
  return true;
}

static void pool_kernel(const wg_node *n) {
  const wg_tensor *x = n->in[0];
  wg_max_pool_channels(&(wg_max_pool_job){*(const wg_window *)n->attrs, wg_extent(x, 0), wg_extent(x, 3),
                                          (float *)n->out->data, (float *)x->data,
                                          n->count > 1 ? (float *)n->in[1]->data : NULL});
}

// With a second input, that is the cotangent, and it gives the gradient.
static const wg_op wg_op_poolChannels = {.name = "poolChannels",
                                         .class = WG_UNTRACKED,
                                         .attrs_bytes = sizeof(wg_window),
                                         .infer = pool_infer,
                                         .kernel = pool_kernel,
                                         .dense = true};

bool wg_pool_channels_last(const wg_node *n, wg_tensor **in, wg_list *results) {
  if (n->op != &wg_op_windowMax && n->op != &wg_op_windowMaxSlope) return false;
  wg_tensor *x = wg_under_view(in[0]);
  if (!x || x->dtype != WG_FLOAT32 || !x->size || wg_extent(x, 3) % 4) return false;
  wg_window window = wg_pool_window(n);
  wg_tensor *operands[] = {x, n->count > 1 ? wg_dense_image(in[1]) : NULL};
  return wg_give(results, wg_channels_first(wg_apply(&wg_op_poolChannels, operands, n->count, &window)));
}
