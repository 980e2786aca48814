#include "codegen/rewrite.h"

#include "codegen/batch.h"
#include "codegen/instructions.h"
#include "codegen/nest.h"
#include "codegen/straight.h"
#include "core/state.h"
#include "ops/ops.h"

#include <math.h>
#include <string.h>

static wg_tensor *with_dim_last(wg_plan *plan, const wg_tensor *t, int dim) {
  wg_tensor *view = wg_alias(t);
  if (wg_failed()) return view;
  int last = t->shape.count - 1;
  view->shape.at[dim] = t->shape.at[last], view->strides[dim] = t->strides[last];
  view->shape.at[last] = t->shape.at[dim], view->strides[last] = t->strides[dim];
  if (wg_place_of(plan, t)) wg_place_beside(plan, view, t, t);
  return view;
}

// Points that are read for every row are first copied coordinate by coordinate, so that a load fills a
// vector.
static void transpose_points(wg_plan *plan, wg_node *n) {
  int column = wg_column_dim(&n->out->shape);
  for (int i = 0; wg_is_elementwise(n) && i < n->count; i++) {
    wg_tensor *t = n->in[i];
    int dim = column - n->out->shape.count + t->shape.count;
    if (dim < 0 || t->shape.at[dim] == 1 || t->strides[dim] <= 1 || t->size > n->out->size / WG_SPREAD_RATIO)
      continue;
    wg_tensor *turned = with_dim_last(plan, t, dim);
    if (wg_failed()) return;
    wg_tensor *copy =
        wg_add_new_step(plan, (wg_node){&wg_op_write, 1, &turned, &(wg_write_attrs){0, t->dtype}, turned});
    if (wg_failed()) return;
    wg_buffer_of(plan, copy)->readers = 1;
    n->in[i] = wg_retain(with_dim_last(plan, copy, dim));
    wg_release(t);
  }
}

// A constant with one value under all its shape.
static bool is_uniform(const wg_tensor *t) {
  for (int d = 0; d < t->shape.count; d++)
    if (t->strides[d] && t->shape.at[d] > 1) return false;
  return !t->stage;
}

// The product that makes the buffer of `t`, if it has a uniform operand on that side and only one reader.
static wg_node *scaling_of(const wg_plan *plan, const wg_tensor *t, int side) {
  while (t->stage && t->node && t->node->op->view &&
         wg_buffer_of(plan, t->node->in[0]) == wg_buffer_of(plan, t))
    t = t->node->in[0];
  wg_node *n = t->stage ? t->node : NULL;
  return n && n->op == &wg_op_mul && is_uniform(n->in[side]) && wg_buffer_of(plan, t)->readers == 1 ? n
                                                                                                    : NULL;
}

// The gradient of a squared distance is (c * g) * (d * 2), which is (2c * g) * d with fewer products.
// Doubling is exact short of the ends of the range.
static void move_doubling(wg_plan *plan, wg_node *n) {
  if (n->op != &wg_op_mul || !wg_is_float(n->out->dtype)) return;
  wg_node *scaled = scaling_of(plan, n->in[0], 0), *doubled = scaling_of(plan, n->in[1], 1);
  if (!scaled || !doubled || doubled->out != n->in[1] || doubled->out->size != n->out->size ||
      wg_straight_length(scaled) || doubled->in[1]->shape.count || wg_item(doubled->in[1]) != 2 ||
      !(fabs(wg_item(scaled->in[0])) < 0x1p20))
    return;
  wg_tensor *factor = wg_constant(scaled->in[0]->shape, 2 * wg_item(scaled->in[0]), n->out->dtype);
  if (wg_failed()) return;
  wg_release(scaled->in[0]), wg_release(n->in[1]);
  scaled->in[0] = wg_retain(factor), n->in[1] = wg_retain(doubled->in[0]);
  int count = 0;
  for (int at = 0; at < plan->steps.count; at++)
    if (plan->steps.at[at].node != doubled) plan->steps.at[count++] = plan->steps.at[at];
  plan->steps.count = count;
}

void wg_rewrite_steps(wg_plan *plan) {
  enum { FEWEST_TO_BATCH = 32 };
  int count = plan->steps.count;
  wg_step *old = wg_scratch(count, sizeof(wg_step));
  if (!old || !count) return;
  memcpy(old, plan->steps.at, count * sizeof(wg_step));
  plan->steps.count = 0;
  for (int at = 0, first = 0; at <= count && !wg_failed(); at++) {
    bool is_straight = at < count && wg_straight_length(old[at].node);
    if (!is_straight && plan->steps.count - first >= FEWEST_TO_BATCH)
      plan->steps.count = wg_batch_steps(plan, first, plan->steps.count);
    if (at == count) break;
    wg_node *n = old[at].node;
    if (!is_straight && n->out->size * wg_itemsize(n->out->dtype) >= WG_SPREAD_BYTES &&
        wg_column_dim(&n->out->shape) >= 0)
      move_doubling(plan, n), transpose_points(plan, n);
    WG_PUSH(plan->steps, old[at]);
    if (!is_straight) first = plan->steps.count;
  }
}
