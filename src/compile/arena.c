// Gives each buffer a place. Two may share one if their lives do not overlap.
#include "compile/plan.h"
#include "core/state.h"

#include <stdlib.h>
#include <string.h>

static wg_buffer *root_of(const wg_plan *plan, const wg_tensor *t) {
  wg_buffer *buffer = wg_buffer_of(plan, t);
  return buffer ? &plan->buffers.at[buffer->same_as] : NULL;
}

static int write_count(const wg_step *step) {
  return step->chain ? step->chain->count : wg_output_count(step->node);
}

// NULL for a member of a chain that is not stored.
static wg_tensor *written_by(const wg_step *step, int m) {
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
  wg_buffer *heir = wg_buffer_of(plan, out), *root = root_of(plan, in);
  heir->same_as = root->same_as;
  root->last = heir->last;
}

// A write need not copy a value that is not read again. State changes in its own storage only once nothing
// more can fail; before that, its next value lives in the arena until the call has succeeded.
static bool skip_write(const wg_plan *plan, const wg_node *n, int at, int last_risk) {
  const wg_tensor *in = n->in[0];
  if (in->dtype != n->out->dtype || !dies_at(plan, in, at) || wg_buffer_of(plan, n->out)->kind != WG_IN_ARENA)
    return false;
  const wg_buffer *root = root_of(plan, in);
  const wg_tensor *state = root->kind == WG_AN_INPUT ? plan->trace->values.at[root->index] : NULL;
  bool is_own_storage =
      state && state->key == ((const wg_write_attrs *)n->attrs)->key && plan->finals.at[root->index];
  if (root->kind != WG_IN_ARENA && !(is_own_storage && at > last_risk)) return false;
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

typedef WG_ARRAY(wg_buffer *) tenants; // in the order of their offsets

enum { CROWD = 4096 };

static uint64_t padded(size_t bytes) {
  uint64_t grain = bytes > 256 ? 64 : 16;
  return (bytes + grain - 1) / grain * grain;
}

// Puts the buffer in the tightest gap between those that are still alive, and gives where it ends.
static uint64_t move_in(tenants *alive, wg_buffer *buffer) {
  // In a long unrolled loop the search would be quadratic, so there a small buffer goes after the last.
  bool is_crowded = alive->count > CROWD && buffer->bytes < (size_t)alive->count;
  int first = is_crowded ? alive->count : 0, count = first, best = -1;
  for (int i = first; i < alive->count; i++)
    if (alive->at[i]->last >= buffer->first) alive->at[count++] = alive->at[i];
  alive->count = count;

  uint64_t end = first ? alive->at[first - 1]->offset + padded(alive->at[first - 1]->bytes) : 0;
  uint64_t offset = 0, tightest = UINT64_MAX;
  for (int i = first; i <= count; i++) {
    uint64_t start = buffer->bytes > 256 ? (end + 63) / 64 * 64 : end,
             next = i < count ? alive->at[i]->offset : INT64_MAX;
    if (next >= start + buffer->bytes && next - start < tightest)
      best = i, offset = start, tightest = next - start;
    if (i < count) end = next + padded(alive->at[i]->bytes);
  }
  if (!WG_EXPECT(offset + buffer->bytes <= INT32_MAX, WG_LIMIT,
                 "the compiled function needs more than 2 GiB of working memory. Use a smaller batch"))
    return 0;
  buffer->offset = (size_t)offset;
  WG_PUSH(*alive, buffer); // NOLINT(bugprone-sizeof-expression): the items are pointers
  if (wg_failed()) return 0;
  memmove(alive->at + best + 1, alive->at + best, (count - best) * sizeof(wg_buffer *));
  alive->at[best] = buffer;
  return offset + buffer->bytes;
}

static int by_birth(const void *a, const void *b) {
  const wg_buffer *first = *(wg_buffer *const *)a, *second = *(wg_buffer *const *)b;
  if (first->first != second->first) return first->first < second->first ? -1 : 1;
  return (first > second) - (first < second);
}

// Turns time round, and then gives the buffers their offsets in the order of their births.
static uint64_t pack_mirrored(tenants all) {
  for (int i = 0; i < all.count; i++) {
    int first = all.at[i]->first;
    all.at[i]->first = -all.at[i]->last;
    all.at[i]->last = -first;
  }
  if (all.count) qsort(all.at, all.count, sizeof(wg_buffer *), by_birth);
  tenants alive = {0};
  uint64_t size = 0;
  for (int i = 0; i < all.count && !wg_failed(); i++) {
    uint64_t end = move_in(&alive, all.at[i]);
    if (end > size) size = end;
  }
  WG_FREE_ARRAY(alive); // NOLINT(bugprone-sizeof-expression): the items are pointers
  return size;
}

// Packing leaves different gaps forwards and backwards, so both are tried.
static uint64_t assign_offsets(const wg_plan *plan) {
  tenants all = {wg_scratch(plan->buffers.count, sizeof(wg_buffer *))};
  for (int at = 0; at < plan->steps.count && !wg_failed(); at++) {
    const wg_step *step = &plan->steps.at[at];
    for (int m = 0; m < write_count(step); m++) {
      wg_buffer *buffer = wg_buffer_of(plan, written_by(step, m));
      if (buffer && buffer->kind == WG_IN_ARENA && buffer == root_of(plan, written_by(step, m)))
        all.at[all.count++] = buffer;
    }
  }
  uint64_t backwards = pack_mirrored(all), forwards = pack_mirrored(all);
  return forwards <= backwards ? forwards : pack_mirrored(all);
}

void wg_plan_arena(wg_plan *plan) {
  int last_risk = measure_lives(plan);
  for (int at = 0; at < plan->steps.count; at++) {
    wg_step *step = &plan->steps.at[at];
    if (step->chain)
      reuse_inputs(plan, step->chain, at);
    else if (step->node->op == &wg_op_write)
      step->is_skipped = skip_write(plan, step->node, at, last_risk);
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
