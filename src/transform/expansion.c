#include "transform/expansion.h"

#include "transform/replay.h"

wg_tensor *wg_bring_in(const wg_expansion *e, wg_tensor *t) {
  if (!t || !e->staging || wg_failed()) return t;
  wg_tensor *placeholder = wg_stand_in(e->staging, t, t->shape);
  placeholder->requires_grad = false; // outer tapes will see the replay
  return placeholder;
}

wg_expansion wg_begin_expansion(const wg_node *n, const wg_flow *flows) {
  wg_expansion e = {.node = n, .outer = wg_now};
  e.in = wg_scratch(n->count, sizeof(wg_tensor *));
  e.tape = wg_trace_new(WG_TAPE);
  if (!n->op->subroutines) wg_now.audit = NULL; // it is judged by its result
  if (!n->op->subroutines || n->op->kernel) {
    e.staging = wg_trace_new(WG_STAGING);
    if (!wg_open(e.staging)) {
      wg_trace_free(e.staging);
      e.staging = NULL;
    }
  }
  for (int i = 0; i < n->count && !wg_failed(); i++) {
    e.in[i] = wg_bring_in(&e, n->in[i]);
    if (!wg_enters_rule(n, flows[i]) || wg_failed()) continue;
    if (e.staging)
      e.in[i]->requires_grad = true; // a placeholder is fresh already
    else
      e.in[i] = wg_watch(e.in[i]);
  }
  if (wg_open(e.tape)) {
    wg_list outputs = {0};
    wg_decompose(n, e.in, &outputs);
    e.out = wg_list_take(&outputs);
    wg_close();
  }
  return e;
}

void wg_finish_expansion(wg_expansion *e, wg_flow *results, int count) {
  wg_trace_free(e->tape);
  if (e->staging) {
    wg_close();
    for (int j = 0; j < wg_output_count(e->node) && !wg_failed(); j++)
      wg_bind(e->staging, e->out[j], wg_output(e->node, j)); // known already
    wg_tensor **values = wg_scratch(count, sizeof(wg_tensor *));
    for (int i = 0; values && i < count; i++) values[i] = results[i].value;
    wg_replay(e->staging, e->staging->values.at, values, count);
    for (int i = 0; i < count; i++) results[i].value = !values || wg_failed() ? NULL : values[i];
    wg_trace_free(e->staging);
  }
  wg_now = e->outer;
}
