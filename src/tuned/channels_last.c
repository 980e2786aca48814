#include "tuned/channels_last.h"

#include "ops/classes.h"

extern wg_op wg_op_permute, wg_op_clampMin, wg_op_clampMax, wg_op_relu, wg_op_reluSlope;

wg_tensor *wg_under_view(const wg_tensor *t) {
  const wg_node *n = wg_made_by(t, &wg_op_permute);
  return n && wg_same_dims(n->attrs, &WG_DIMS(0, 3, 1, 2)) ? n->in[0] : NULL;
}

wg_tensor *wg_channels_first(wg_tensor *t) { return wg_move_dim(t, 3, 1); }

wg_tensor *wg_channels_last(wg_tensor *t) {
  if (wg_under_view(t)) return wg_under_view(t);
  wg_dims shape = t->shape;
  while (shape.count < 4) shape = wg_dims_insert(shape, 0, 1);
  return t->shape.count ? wg_move_dim(wg_reshape(t, shape), 1, 3) : t;
}

wg_tensor *wg_dense_image(wg_tensor *t) {
  wg_tensor *image = wg_channels_last(t);
  return wg_under_view(t) ? image : wg_reshape(wg_reshape(image, WG_DIMS(t->size)), image->shape);
}

// A normalised image is read by its activation and again by that one's gradient. It is cheaper to compute it
// for each than to store it, and steps that start from an identity of their own are not merged.
// NOLINTNEXTLINE(misc-no-recursion): at most `steps` deep
static wg_tensor *computed_again(const wg_tensor *t, int steps) {
  const wg_node *n = t->stage ? t->node : NULL;
  if (!n || !steps) return NULL;
  if (n->op == &wg_op_identity) return wg_identity(n->in[0]);
  const wg_op *op = n->op;
  bool is_cheap = op == &wg_op_add || op == &wg_op_sub || op == &wg_op_mul || op == &wg_op_clampMin ||
                  op == &wg_op_clampMax;
  if (op != &wg_op_relu && !(is_cheap && n->in[1]->size <= wg_extent(t, -1))) return NULL;
  wg_tensor *from = computed_again(n->in[0], steps - 1);
  return from ? wg_apply(op, (wg_tensor *[]){from, n->in[n->count - 1]}, n->count, NULL) : NULL;
}

// Only these are sure to run in one generated loop with the steps that are computed again.
static bool is_piecewise_linear(const wg_op *op) {
  return op == &wg_op_clampMin || op == &wg_op_clampMax || op == &wg_op_relu || op == &wg_op_reluSlope ||
         op->types & WG_COMPARE;
}

bool wg_map_channels_last(const wg_node *n, wg_tensor **in, wg_list *results) {
  enum { MOST_STEPS_AGAIN = 6 };
  bool has_image = false;
  for (int i = 0; i < n->count; i++) has_image |= wg_under_view(in[i]) && in[i]->size == n->out->size;
  if (!has_image || n->out->shape.count != 4) return false;
  if (!n->op->loop && n->op != &wg_op_identity && n->op != &wg_op_detach) return false;
  for (int i = 0; i < n->count; i++) {
    in[i] = wg_channels_last(in[i]);
    wg_tensor *again = is_piecewise_linear(n->op) && wg_readers_of(n->in[i]) > 1
                           ? computed_again(in[i], MOST_STEPS_AGAIN)
                           : NULL;
    if (again) in[i] = again;
  }
  return wg_give(results, wg_channels_first(wg_apply(n->op, in, n->count, n->attrs)));
}
