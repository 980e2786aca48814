// Trades a little time for memory. A large value that lies idle from the forward pass to the backward one
// is dropped and computed again, if that takes one cheap pass over values that are kept anyway.
#include "compile/plan.h"

#include <string.h>

enum { LARGE_BYTES = 64 << 10, LONG_IDLE_STEPS = 32 };

typedef struct {
  wg_node *maker;
  int last_read, latest_use; // in the end, and so far
  wg_tensor *again;          // the output of the second computation, once there is one
} history;

typedef struct {
  wg_plan *plan;
  history *of; // for each of the buffers that there were at first
  int buffers;
} pass;

static history *history_of(const pass *p, const wg_tensor *t) {
  const wg_buffer *buffer = wg_buffer_of(p->plan, t);
  return buffer && buffer - p->plan->buffers.at < p->buffers ? &p->of[buffer - p->plan->buffers.at] : NULL;
}

static bool is_worth_dropping(const pass *p, const wg_tensor *t, int at) {
  const wg_buffer *buffer = wg_buffer_of(p->plan, t);
  const history *h = history_of(p, t);
  if (buffer->kind != WG_IN_ARENA || buffer->bytes < LARGE_BYTES || at - h->latest_use < LONG_IDLE_STEPS)
    return false;
  const wg_node *n = h->maker;
  if (!(n->op->loop || n->op->is_cheap) || wg_can_fail(n)) return false;
  for (int i = 0; i < n->count; i++) {
    const wg_buffer *source = wg_buffer_of(p->plan, n->in[i]);
    const history *kept = history_of(p, n->in[i]);
    if (source && source->kind == WG_IN_ARENA && (!kept || kept->last_read < at)) return false;
  }
  return true;
}

static wg_tensor *compute_again(wg_plan *plan, const wg_node *n) {
  for (int i = 0; i < n->count; i++)
    if (wg_buffer_of(plan, n->in[i])) wg_buffer_of(plan, n->in[i])->readers++;
  return wg_add_new_step(plan, *n);
}

// Makes a reference to `*t` look at the same elements of `other`'s buffer.
static void redirect(wg_plan *plan, wg_tensor **t, const wg_tensor *other) {
  wg_tensor *twin = wg_alias(*t);
  if (wg_failed()) return;
  wg_buffer_of(plan, *t)->readers--;
  wg_buffer_of(plan, other)->readers++;
  wg_place_beside(plan, twin, *t, other);
  wg_release(*t);
  *t = wg_retain(twin);
}

static bool has_large_buffer(const wg_plan *plan) {
  for (int i = 0; i < plan->buffers.count; i++)
    if (plan->buffers.at[i].bytes >= LARGE_BYTES) return true;
  return false;
}

void wg_recompute(wg_plan *plan) {
  if (!has_large_buffer(plan)) return;
  pass p = {plan, wg_scratch(plan->buffers.count, sizeof(history)), plan->buffers.count};
  wg_step *steps = wg_scratch(plan->steps.count, sizeof(wg_step));
  int count = plan->steps.count;
  if (wg_failed() || !count) return;
  memcpy(steps, plan->steps.at, count * sizeof(wg_step));
  for (int at = 0; at < count; at++) {
    wg_node *n = steps[at].node;
    for (int j = 0; j < wg_output_count(n); j++) *history_of(&p, wg_output(n, j)) = (history){n, at, at};
    for (int i = 0; i < n->count; i++)
      if (history_of(&p, n->in[i])) history_of(&p, n->in[i])->last_read = at;
  }

  plan->steps.count = 0;
  for (int at = 0; at < count && !wg_failed(); at++) {
    wg_node *n = steps[at].node;
    for (int i = 0; i < n->count && !wg_failed(); i++) {
      history *h = history_of(&p, n->in[i]);
      if (!h) continue;
      if (!h->again && is_worth_dropping(&p, n->in[i], at)) h->again = compute_again(plan, h->maker);
      h->latest_use = at;
      if (h->again) redirect(plan, &n->in[i], h->again);
    }
    WG_PUSH(plan->steps, steps[at]);
  }
}
