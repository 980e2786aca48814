// Ops that take a list of tensors.
#include "ops/classes.h"

static wg_tensor *joined(const wg_node *n, int least_ndim, int dim) {
  wg_tensor **parts = wg_scratch(n->count, sizeof(wg_tensor *));
  for (int i = 0; i < n->count && !wg_failed(); i++) {
    wg_dims shape = n->in[i]->shape;
    while (shape.count < least_ndim) shape = wg_dims_insert(shape, 0, 1);
    parts[i] = wg_reshape(n->in[i], shape);
  }
  return wg_cat_all(parts, n->count, dim);
}

#define TENSORS WG_INPUT(tensors, WG_LIST)

static wg_tensor *hstack_steps(const wg_node *n) {
  return joined(n, 1, n->count && n->in[0]->shape.count > 1);
}
WG_MACRO_OP(hstack, WG_PARAMS(TENSORS), .types = WG_TAKES_COMPLEX, .rule = "it is cat")

static wg_tensor *vstack_steps(const wg_node *n) { return joined(n, 2, 0); }
WG_MACRO_OP(vstack, WG_PARAMS(TENSORS), .types = WG_TAKES_COMPLEX, .rule = "it is cat")

typedef struct {
  int32_t indexing;
} meshgrid_attrs;

extern wg_op wg_op_expand;

static void meshgrid_steps(const wg_node *n, wg_list *results) {
  // With 'xy', the first two change places.
  int swapped = ((const meshgrid_attrs *)n->attrs)->indexing && n->count > 1 ? 2 : 0;
  wg_dims grid = {0}, ones = {0};
  if (!n->count) wg_fail(WG_ARGUMENT, "it needs at least one tensor");
  for (int d = 0; d < n->count && !wg_failed(); d++) {
    const wg_tensor *t = n->in[d ^ (d < swapped)];
    if (t->shape.count) wg_expect_ndim(t, "each tensor", 1);
    grid = wg_dims_insert(grid, d, t->size);
    ones = wg_dims_insert(ones, d, 1);
  }
  for (int i = 0; i < n->count && !wg_failed(); i++)
    wg_list_push(
        results,
        WG_APPLY(expand, &grid, wg_reshape(n->in[i], wg_dims_with(ones, i ^ (i < swapped), n->in[i]->size))));
}

WG_MANY_OUTPUT_OP(meshgrid, WG_PIECES, .class = WG_MACRO,
                  WG_PARAMS(TENSORS, WG_CHOICE(meshgrid_attrs, indexing, 0, "ij xy")),
                  .types = WG_TAKES_COMPLEX, .rule = "it is expand, of each tensor along its own dim")
