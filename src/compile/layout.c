// From nodes to steps. A view becomes a place in another tensor's buffer, and costs nothing at run time.
#include "compile/plan.h"
#include "core/state.h"

const wg_place *wg_place_of(const wg_plan *plan, const wg_tensor *t) {
  const wg_place *place = t && t->place < plan->places.count ? &plan->places.at[t->place] : NULL;
  return place && place->tensor == t ? place : NULL;
}

wg_buffer *wg_buffer_of(const wg_plan *plan, const wg_tensor *t) {
  const wg_place *place = wg_place_of(plan, t);
  return place ? &plan->buffers.at[place->buffer] : NULL;
}

bool wg_fills_its_buffer(const wg_plan *plan, const wg_tensor *t) {
  size_t bytes = t->size * wg_itemsize(t->dtype);
  const wg_buffer *buffer = wg_buffer_of(plan, t);
  return buffer && wg_is_dense(t) && buffer->bytes == bytes;
}

static void put(wg_plan *plan, wg_tensor *t, int buffer, ptrdiff_t offset) {
  if (wg_failed()) return;
  WG_PUSH(plan->places, (wg_place){t, buffer, offset});
  if (!wg_failed()) wg_retain(t)->place = plan->places.count - 1;
}

static void add_buffer(wg_plan *plan, wg_tensor *t, wg_buffer_kind kind, int index) {
  int number = plan->buffers.count;
  WG_PUSH(plan->buffers, (wg_buffer){kind, index, t->size * wg_itemsize(t->dtype), .same_as = number});
  put(plan, t, number, 0);
}

static void add_step(wg_plan *plan, wg_node *n) {
  for (int j = 0; j < wg_output_count(n); j++) add_buffer(plan, wg_output(n, j), WG_IN_ARENA, 0);
  WG_PUSH(plan->steps, (wg_step){n});
}

wg_tensor *wg_add_new_step(wg_plan *plan, wg_node like) {
  like.out = wg_placeholder(like.out->shape, like.out->dtype, plan->trace->serial);
  wg_node *node = wg_failed() ? NULL : wg_node_copy(&like);
  if (node && wg_trace_append(plan->trace, node)) add_step(plan, node);
  wg_node_release(node);
  return like.out;
}

void wg_place_beside(wg_plan *plan, wg_tensor *twin, const wg_tensor *t, const wg_tensor *other) {
  put(plan, twin, wg_place_of(plan, other)->buffer, wg_place_of(plan, t)->offset);
}

// Puts a row-major copy in the place of a reference to `*t`.
static void replace_by_copy(wg_plan *plan, wg_tensor **t) {
  wg_tensor *copy =
      wg_add_new_step(plan, (wg_node){&wg_op_write, 1, t, &(wg_write_attrs){0, (*t)->dtype}, *t});
  copy->from_parameters = !wg_failed() && (*t)->from_parameters;
  wg_release(*t);
  *t = wg_retain(copy);
}

// A view only does arithmetic on its input's address, so any address serves to find the offset.
static bool add_view(wg_plan *plan, wg_node *n) {
  static char origin;
  if (!n->op->view) return false;
  n->in[0]->data = n->out->data = &origin;
  if (!n->op->view(n)) return false;
  const wg_place *base = wg_place_of(plan, n->in[0]);
  put(plan, n->out, base->buffer, base->offset + (ptrdiff_t)((uintptr_t)n->out->data - (uintptr_t)&origin));
  return true;
}

static void add_node(wg_plan *plan, wg_node *n) {
  if (add_view(plan, n)) return;
  for (int i = 0; i < n->count && n->op->dense; i++)
    if (n->in[i] && !wg_is_dense(n->in[i])) replace_by_copy(plan, &n->in[i]);
  add_step(plan, n);
}

// A result outlives the call, so it is computed straight into a tensor of its own.
static void add_result(wg_plan *plan, int index) {
  wg_tensor **result = &plan->results.at[index];
  if (!wg_fills_its_buffer(plan, *result) || wg_buffer_of(plan, *result)->kind != WG_IN_ARENA)
    replace_by_copy(plan, result);
  if (wg_failed()) return;
  wg_buffer *buffer = wg_buffer_of(plan, *result);
  buffer->kind = WG_A_RESULT;
  buffer->index = index;
  buffer->readers++;
}

// Walks backwards, counting each buffer's readers, and keeps the steps that have one.
static void drop_dead_steps(wg_plan *plan) {
  for (int i = 0; i < plan->finals.count; i++)
    if (plan->finals.at[i]) wg_buffer_of(plan, plan->finals.at[i])->readers++;
  wg_step *steps = plan->steps.at;
  int first = plan->steps.count;
  for (int at = plan->steps.count - 1; at >= 0; at--) {
    const wg_node *n = steps[at].node;
    bool is_live = n->op->class == WG_EFFECT;
    for (int j = 0; j < wg_output_count(n); j++) is_live |= wg_buffer_of(plan, wg_output(n, j))->readers > 0;
    if (!is_live) continue;
    steps[--first] = steps[at];
    for (int i = 0; i < n->count; i++)
      if (wg_buffer_of(plan, n->in[i])) wg_buffer_of(plan, n->in[i])->readers++;
  }
  plan->steps.count -= first;
  for (int at = 0; at < plan->steps.count; at++) steps[at] = steps[first + at];
}

void wg_lay_out_steps(wg_plan *plan) {
  const wg_trace *trace = plan->trace;
  for (int i = 0; i < trace->inputs.count && !wg_failed(); i++)
    add_buffer(plan, trace->inputs.at[i], WG_AN_INPUT, i);
  for (int at = 0, count = trace->count; at < count && !wg_failed(); at++) add_node(plan, trace->nodes[at]);
  for (int i = 0; i < plan->results.count && !wg_failed(); i++) add_result(plan, i);
  if (!wg_failed()) drop_dead_steps(plan);
}
