// Finds how long each buffer lives, lets steps work in place, and gives the buffers their places.
#include "compile/plan.h"
#include "core/state.h"
#include "ops/scattering.h"

static wg_buffer *root_of(const wg_plan *plan, const wg_tensor *t) {
  wg_buffer *buffer = wg_buffer_of(plan, t);
  return buffer ? &plan->buffers.at[buffer->same_as] : NULL;
}

static int write_count(const wg_step *step) {
  if (step->generated) return step->generated->writes.count;
  return step->chain ? step->chain->count : wg_output_count(step->node);
}

// NULL for a member of a chain that is not stored.
static wg_tensor *written_by(const wg_step *step, int m) {
  if (step->generated) return step->generated->writes.at[m];
  return !step->chain                ? wg_output(step->node, m)
         : step->chain->is_stored[m] ? step->chain->nodes[m]->out
                                     : NULL;
}

static bool can_fail(const wg_step *step) {
  bool fails = wg_can_fail(step->node);
  for (int m = 0; step->chain && m < step->chain->count; m++) fails |= wg_can_fail(step->chain->nodes[m]);
  return fails;
}

// Gives the last step that can fail, or -1.
static int measure_lives(wg_plan *plan) {
  int last_risk = -1;
  for (int at = 0; at < plan->steps.count; at++) {
    const wg_step *step = &plan->steps.at[at];
    for (int i = 0; i < wg_read_count(step); i++)
      if (root_of(plan, wg_read_by(step, i))) root_of(plan, wg_read_by(step, i))->last = at;
    for (int m = 0; m < write_count(step); m++) {
      wg_buffer *buffer = root_of(plan, written_by(step, m));
      if (buffer) buffer->first = buffer->last = at;
    }
    if (can_fail(step)) last_risk = at;
  }
  for (int i = 0; i < plan->finals.count; i++)
    if (plan->finals.at[i]) root_of(plan, plan->finals.at[i])->last = INT32_MAX;
  return last_risk;
}

// ---- Working in place ----

static bool dies_at(const wg_plan *plan, const wg_tensor *t, int at) {
  return wg_fills_its_buffer(plan, t) && root_of(plan, t)->last == at;
}

static void take_over(const wg_plan *plan, const wg_tensor *out, const wg_tensor *in) {
  wg_buffer *successor = wg_buffer_of(plan, out), *root = root_of(plan, in);
  successor->same_as = root->same_as;
  if (root->last < successor->last) root->last = successor->last;
}

// The state that the buffer is the storage of, if the plan writes that state.
static const wg_tensor *written_state(const wg_plan *plan, const wg_buffer *root) {
  return root->kind == WG_AN_INPUT && plan->finals.at[root->index] ? plan->trace->values.at[root->index]
                                                                   : NULL;
}

// A scatter need not copy a value that is not read again. In state, that pays only if it has little to save.
static void scatter_in_place(wg_plan *plan, wg_step *step, int at) {
  const wg_node *n = step->node;
  const wg_buffer *root = root_of(plan, n->in[0]);
  if (!dies_at(plan, n->in[0], at) || wg_buffer_of(plan, n->out)->kind != WG_IN_ARENA ||
      root_of(plan, n->in[1]) == root || root_of(plan, n->in[2]) == root)
    return;
  if (root->kind != WG_IN_ARENA) {
    if (!written_state(plan, root) || n->in[1]->size > n->out->size / 2) return;
    wg_make_undoable(plan, step);
  }
  take_over(plan, n->out, n->in[0]);
}

// A write need not copy a value that is not read again. State changes in its own storage only once nothing
// more can fail; before that, its next value lives in the arena until the call has succeeded.
static bool skip_write(const wg_plan *plan, const wg_node *n, int at, int last_risk) {
  const wg_tensor *in = n->in[0];
  if (in->dtype != n->out->dtype || !wg_fills_its_buffer(plan, in) ||
      wg_buffer_of(plan, n->out)->kind != WG_IN_ARENA)
    return false;
  const wg_buffer *root = root_of(plan, in), *own = wg_buffer_of(plan, in);
  const wg_tensor *state = written_state(plan, root);
  bool is_own_storage = state && state->key == ((const wg_write_attrs *)n->attrs)->key;
  bool is_written = is_own_storage && own != root && plan->steps.at[own->first].node->op == &wg_op_overwrite;
  if (!is_written && !(root->last == at && (root->kind == WG_IN_ARENA || (is_own_storage && at > last_risk))))
    return false;
  take_over(plan, n->out, in);
  return true;
}

// Whether member m may overwrite input i: nothing later in the chain reads that buffer, under any name.
static bool is_spent(const wg_plan *plan, const wg_chain *chain, int i, int m) {
  for (int other = 0; other < chain->input_count; other++)
    if (other != i && root_of(plan, chain->inputs[other]) == root_of(plan, chain->inputs[i])) return false;
  for (int later = m + 1; later < chain->count; later++)
    for (int k = 0; k < chain->steps[later].count; k++)
      if (chain->steps[later].operands[k] == i) return false;
  return true;
}

static void reuse_inputs(const wg_plan *plan, const wg_chain *chain, int at) {
  for (int m = 0; m < chain->count; m++) {
    const wg_tensor *out = chain->nodes[m]->out;
    for (int i = 0;
         i < chain->input_count && chain->is_stored[m] && wg_buffer_of(plan, out)->kind == WG_IN_ARENA; i++) {
      const wg_tensor *in = chain->inputs[i];
      if (in->size != out->size || in->dtype != out->dtype || !dies_at(plan, in, at) ||
          root_of(plan, in)->kind != WG_IN_ARENA || !is_spent(plan, chain, i, m))
        continue;
      take_over(plan, out, in);
      break;
    }
  }
}

// ---- Offsets ----

static uint64_t assign_offsets(const wg_plan *plan) {
  wg_buffer **all = wg_scratch(plan->buffers.count, sizeof(wg_buffer *));
  int count = 0;
  for (int at = 0; at < plan->steps.count && !wg_failed(); at++) {
    const wg_step *step = &plan->steps.at[at];
    for (int m = 0; m < write_count(step); m++) {
      wg_buffer *buffer = wg_buffer_of(plan, written_by(step, m));
      if (buffer && buffer->kind == WG_IN_ARENA && buffer == root_of(plan, written_by(step, m)))
        all[count++] = buffer;
    }
  }
  uint64_t bytes = wg_failed() ? 0 : wg_pack(all, count);
  return WG_EXPECT(bytes <= INT32_MAX, WG_LIMIT,
                   "the compiled function needs more than 2 GiB of working memory. Use a smaller batch")
             ? bytes
             : 0;
}

void wg_plan_arena(wg_plan *plan) {
  int last_risk = measure_lives(plan);
  for (int at = 0; at < plan->steps.count; at++) {
    wg_step *step = &plan->steps.at[at];
    if (step->chain)
      reuse_inputs(plan, step->chain, at);
    else if (!step->generated && step->node->op == &wg_op_write)
      step->is_skipped = skip_write(plan, step->node, at, last_risk);
    else if (!step->generated && step->node->op == &wg_op_scatterInto)
      scatter_in_place(plan, step, at);
  }
  plan->arena = wg_retain(wg_empty(WG_DIMS((int32_t)assign_offsets(plan)), WG_UINT8));
  if (wg_failed()) return;

  int count = 0;
  for (int at = 0; at < plan->steps.count; at++)
    if (!plan->steps.at[at].is_skipped) plan->steps.at[count++] = plan->steps.at[at];
  plan->steps.count = count;
  for (int i = 0; i < plan->places.count; i++) {
    const wg_place *place = &plan->places.at[i];
    const wg_buffer *root = root_of(plan, place->tensor);
    if (root->kind == WG_IN_ARENA)
      place->tensor->data = plan->arena->data + root->offset + place->offset;
    else
      WG_PUSH(plan->moving, (wg_moving_place){place->tensor, wg_address_of(plan, root), place->offset});
  }
}
