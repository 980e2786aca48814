#include "tuned/lookups.h"

#include "ops/ops.h"
#include "tuned/kept.h"

#include <string.h>

extern wg_op wg_op_linear, wg_op_gather, wg_op_expand, wg_op_reshape, wg_op_permute;

// ---- lookUp: y[..., :] = table[ids[..., 0], :]. Its attributes are the shape of y. ----

static bool lookUp_infer(wg_node *n) {
  n->out->shape = *(const wg_dims *)n->attrs;
  n->out->dtype = n->in[1]->dtype;
  return true;
}

static void lookUp_kernel(const wg_node *n) {
  const wg_tensor *ids = n->in[0], *table = n->in[1];
  if (!wg_expect_positions(ids, wg_extent(table, 0))) return;
  size_t bytes = wg_extent(table, 1) * wg_itemsize(table->dtype);
  for (int32_t i = 0; i < ids->size; i++)
    memcpy(n->out->data + i * bytes, table->data + ((const int32_t *)ids->data)[i] * bytes, bytes);
}

static const wg_op wg_op_lookUp = {.name = "lookUp",
                                   .class = WG_UNTRACKED,
                                   .attrs_bytes = sizeof(wg_dims),
                                   .infer = lookUp_infer,
                                   .kernel = lookUp_kernel,
                                   .dense = true,
                                   .can_fail = true};

// ---- The pass

// The table of products takes as much room as the outputs of this many tokens.
enum { MOST_TABLE_ROWS = 256, MOST_VIEWS = 8 };

// The view that made `t`, if it only moves whole rows; else NULL.
static const wg_node *move_of_rows(const wg_tensor *t) {
  int last = t->shape.count - 1;
  const wg_node *reshape = wg_made_by(t, &wg_op_reshape), *permute = wg_made_by(t, &wg_op_permute);
  if (reshape) return wg_extent(reshape->in[0], -1) == wg_extent(t, -1) ? reshape : NULL;
  return permute && ((const wg_dims *)permute->attrs)->at[last] == last ? permute : NULL;
}

// The gather that made `t`, if it takes whole rows of a small matrix; else NULL.
static const wg_node *gather_of_rows(const wg_tensor *t) {
  const wg_node *gather = wg_made_by(t, &wg_op_gather);
  const wg_node *spread = gather ? wg_made_by(gather->in[1], &wg_op_expand) : NULL;
  if (!spread || wg_extent(spread->in[0], -1) != 1 || *(const int32_t *)gather->attrs != 0) return NULL;
  const wg_dims *table = &gather->in[0]->shape;
  bool suits = table->count == 2 && table->at[0] <= MOST_TABLE_ROWS && table->at[1] == wg_extent(t, 1);
  return suits && t->size ? gather : NULL;
}

// Gives the gather that a linear layer's input comes from, or NULL, and the views that lead back to it.
static const wg_node *source_of(const wg_tensor *x, const wg_node *views[MOST_VIEWS], int *count) {
  for (*count = 0; *count < MOST_VIEWS && move_of_rows(x); x = x->node->in[0]) views[(*count)++] = x->node;
  return gather_of_rows(x);
}

static bool follows_a_table(const wg_node *n) {
  const wg_node *views[MOST_VIEWS];
  return n->op == &wg_op_linear && n->out->size && source_of(n->in[0], views, &(int){0});
}

static bool look_up_products(const wg_node *n, wg_tensor **in, wg_list *results) {
  const wg_node *views[MOST_VIEWS];
  int count;
  const wg_node *gather = follows_a_table(n) ? source_of(in[0], views, &count) : NULL;
  if (!gather) return false;
  wg_tensor *products = WG_APPLY(linear, NULL, gather->in[0], in[1], in[2]), *ids = gather->in[1];
  if (!wg_is_steady(products)) return false;
  while (count--) ids = wg_apply(views[count]->op, &ids, 1, views[count]->attrs);
  wg_now.origin = gather->origin; // which is to blame for an id out of range
  return wg_give(results, WG_APPLY(lookUp, &n->out->shape, wg_narrow(ids, -1, 0, 1), wg_keep(products)));
}

void wg_multiply_tables(wg_plan *plan) { wg_rewrite(plan, follows_a_table, look_up_products, NULL); }
