// Scatters that write only their own elements, in the storage of the state that they change. Later steps may
// still fail, so such a step first saves what it overwrites.
#include "compile/plan.h"
#include "ops/scattering.h"

enum { X, IDS, SOURCE, SAVED_IDS, SAVED, INPUTS };

static void overwrite_kernel(const wg_node *n) {
  const wg_tensor *ids = n->in[IDS];
  wg_dims shape = wg_as_vector(ids);
  if (!wg_expect_positions(ids, wg_extent(n->out, wg_dim_of(n)))) return;
  wg_copy(&ids->shape, wg_view_of(n->in[SAVED_IDS]), wg_view_of(ids));
  wg_gather_along(&shape, wg_dim_of(n), wg_view_of(n->in[SAVED]), wg_view_of(n->out), wg_view_of(ids));
  wg_op_scatterInto.kernel(n);
}

const wg_op wg_op_overwrite = {
    .name = "overwrite", .attrs_bytes = sizeof(wg_scattering), .kernel = overwrite_kernel, .can_fail = true};

void wg_make_undoable(wg_plan *plan, wg_step *step) {
  wg_node like = *step->node;
  wg_tensor *in[INPUTS] = {like.in[X], like.in[IDS], like.in[SOURCE], wg_empty(like.in[IDS]->shape, WG_INT32),
                           wg_empty(like.in[IDS]->shape, like.out->dtype)};
  like.op = &wg_op_overwrite, like.in = in, like.count = INPUTS;
  if (!like.origin) like.origin = step->node; // which errors are blamed on
  wg_node *node = wg_failed() ? NULL : wg_node_copy(&like);
  if (node && wg_trace_append(plan->trace, node)) step->node = node;
  wg_node_release(node);
}

void wg_undo_steps(const wg_plan *plan, int count) {
  while (count-- > 0) {
    const wg_node *n = plan->steps.at[count].node;
    if (n->op != &wg_op_overwrite) continue;
    wg_dims shape = wg_as_vector(n->in[IDS]);
    wg_scatter_along(WG_REPLACE, &shape, wg_dim_of(n), wg_view_of(n->out), wg_view_of(n->in[SAVED]),
                     wg_view_of(n->in[SAVED_IDS]));
  }
}
