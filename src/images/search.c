// Binary search in sorted rows.
#include "kernels/common.h"
#include "ops/classes.h"

enum { LEFT, RIGHT };
enum { SORTED, VALUES, SORTER };

typedef struct {
  int32_t side;
  bool right, out_int32; // the result is int32 either way
} searching;

static bool searchsorted_infer(wg_node *n) {
  const searching *how = n->attrs;
  const wg_tensor *sorted = n->in[SORTED], *values = n->in[VALUES];
  wg_dims rows = wg_dims_with(values->shape, values->shape.count - 1, wg_extent(sorted, -1));
  n->out->shape = values->shape;
  n->out->dtype = WG_INT32;
  if (how->right && how->side == LEFT) return wg_fail(WG_ARGUMENT, "side is 'left', but right is true");
  if (sorted->shape.count != 1 && !(sorted->shape.count && wg_same_dims(&sorted->shape, &rows)))
    return wg_fail(WG_SHAPE,
                   "sorted must be a list, or differ from values only in its last dim, but they have the "
                   "shapes %s and %s",
                   wg_show(sorted->shape), wg_show(values->shape));
  return !n->in[SORTER] || wg_expect_shape(n->in[SORTER], "sorter", sorted->shape);
}

static void searchsorted_kernel(const wg_node *n) {
  const searching *how = n->attrs;
  const wg_tensor *sorted = n->in[SORTED], *values = n->in[VALUES], *sorter = n->in[SORTER];
  int32_t length = wg_extent(sorted, -1),
          per_row = sorted->shape.count > 1 ? wg_extent(values, -1) : values->size;
  bool right = how->right || how->side == RIGHT;
  if (sorter && !wg_expect_positions(sorter, length)) return;
  for (int32_t i = 0; i < values->size; i++) {
    double value = element_value(values->data, values->dtype, i);
    int32_t row = i / per_row * length, low = 0;
    for (int32_t high = length; low < high;) {
      int32_t middle = low + (high - low) / 2;
      double there = element_value(sorted->data, sorted->dtype,
                                   row + (sorter ? ((const int32_t *)sorter->data)[row + middle] : middle));
      if (right ? there > value : there >= value)
        high = middle;
      else
        low = middle + 1;
    }
    ((int32_t *)n->out->data)[i] = low;
  }
}

static wg_tensor *searchsorted_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  bool is_shared =
      n->in[SORTED]->shape.count == 1 && !wg_is_batched(n, in, SORTED) && !wg_is_batched(n, in, SORTER);
  for (int i = 0; i < 3 && !is_shared; i++)
    if (in[i]) in[i] = wg_with_batch(n, in, i, size);
  if (n->in[SORTED]->shape.count == 1) in[VALUES] = wg_reshape(in[VALUES], WG_DIMS(size, n->out->size));
  return wg_reshape(wg_apply(n->op, in, 3, n->attrs), wg_batch_of(size, n->out->shape));
}

WG_OP(searchsorted, .class = WG_STEPWISE,
      WG_PARAMS(WG_TENSOR(sorted), WG_TENSOR(values), WG_OPTION(searching, right, false),
                WG_OPTION(searching, out_int32, false), WG_CHOICE(searching, side, WG_UNSET, "left right"),
                WG_TENSOR_OPTION(sorter, WG_POSITIONS, WG_UNSET)),
      .types = WG_COMPARE, .infer = searchsorted_infer, .kernel = searchsorted_kernel, .dense = true,
      .can_fail = true, .batch = searchsorted_batch,
      .rule = "a position jumps from one whole number to the next")
