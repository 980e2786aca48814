// Moves element-wise ops into the convolution that they follow.
#include "ops/ops.h"
#include "tuned/channels_last.h"
#include "tuned/conv_ops.h"
#include "tuned/convolution.h"
#include "tuned/kept.h"

extern wg_op wg_op_clampMin, wg_op_clampMax, wg_op_relu;

// An operand with one value for each channel, or for all, as [channels]; else NULL.
static wg_tensor *by_channel(wg_tensor *t, int32_t channels) {
  if (t->size != 1 && (t->size != channels || wg_extent(t, -3) != channels)) return NULL;
  return wg_expand(wg_reshape(t, WG_DIMS(t->size)), WG_DIMS(channels));
}

// Changes the settings and the inputs of a convolution so that it also does n(itself, other), if it can.
static bool join(const wg_node *n, wg_tensor *other, wg_conv_settings *how, wg_tensor **in) {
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
    return (in[WG_CONV_BIAS] = in[WG_CONV_BIAS]   ? wg_binary(op, in[WG_CONV_BIAS], each)
                               : op == &wg_op_sub ? wg_neg(each)
                                                  : each);
  if (in[WG_CONV_RESIDUAL]) return false;
  if (op == &wg_op_add && other->size == n->out->size) return (in[WG_CONV_RESIDUAL] = wg_dense_image(other));
  // Scaling the weights pays if it is done once. This is how batch normalisation folds away in evaluation.
  if (!each || op != &wg_op_mul || how->unknown != WG_CONV_OUTPUT) return false;
  in[WG_CONV_FILTER] = wg_mul(in[WG_CONV_FILTER], wg_reshape(each, WG_DIMS(each->size, 1, 1, 1)));
  if (in[WG_CONV_BIAS]) in[WG_CONV_BIAS] = wg_mul(in[WG_CONV_BIAS], each);
  return wg_is_steady(in[WG_CONV_FILTER]);
}

bool wg_join_convolution(const wg_node *n, wg_tensor **in, wg_list *results) {
  if (!n->op->loop || n->count > 2 || n->out->dtype != WG_FLOAT32 || wg_can_fail(n)) return false;
  bool commutes = n->op == &wg_op_add || n->op == &wg_op_mul;
  for (int i = commutes; i >= 0; i--) {
    const wg_tensor *image = wg_under_view(in[i]);
    const wg_conv_settings *found = image && image->stage ? wg_convolution_of(image->node) : NULL;
    if (!found || wg_readers_of(n->in[i]) > 1 || !wg_same_dims(&in[i]->shape, &n->out->shape)) continue;
    wg_conv_settings how;
    wg_tensor *operands[WG_CONV_INPUTS];
    memcpy(&how, found, sizeof how);
    memcpy(operands, image->node->in, sizeof operands);
    if (join(n, n->count > 1 ? in[!i] : NULL, &how, operands))
      return wg_give(results, wg_channels_first(wg_apply_convolution(&how, operands)));
  }
  return false;
}
