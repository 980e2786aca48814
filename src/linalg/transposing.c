// Forward mode from the reverse rule. That rule is a linear map of the cotangents, and its own reverse sweep
// is the transposed map, which takes tangents. The cotangents are placeholders, so nothing is computed from
// them.
#include "linalg/linalg.h"
#include "transform/reverse.h"

enum { MOST_INPUTS = 3, MOST_OUTPUTS = 4 };

static void transpose_on(wg_trace *tape, uint32_t stage, const wg_node *n, const wg_flow *flows,
                         wg_flow *results) {
  wg_tensor *g[MOST_OUTPUTS] = {0}, *sources[MOST_OUTPUTS];
  wg_flow shares[MOST_INPUTS];
  int count = 0;
  for (int j = 0; j < wg_output_count(n); j++) {
    if (results[j].status != WG_FLOWING) continue;
    sources[count++] = g[j] = wg_placeholder(wg_output(n, j)->shape, wg_output(n, j)->dtype, stage);
    g[j]->requires_grad = !wg_failed();
  }
  for (int i = 0; i < n->count; i++) shares[i] = (wg_flow){flows[i].status};
  if (!wg_open(tape)) return;
  n->op->vjp_all(n, g, shares);
  wg_close();

  wg_context outer = wg_now;
  wg_now.audit = NULL; // it is judged by its result
  wg_reverse *sweep = wg_reverse_new(tape, sources, count);
  for (int i = 0; i < n->count && !wg_failed(); i++)
    if (shares[i].value)
      wg_reverse_seed(sweep, shares[i].value,
                      (wg_flow){WG_FLOWING, wg_expand(flows[i].value, shares[i].value->shape)});
  if (sweep) wg_reverse_run(sweep);
  for (int j = 0; j < wg_output_count(n) && !wg_failed(); j++) {
    if (!g[j]) continue;
    wg_tensor *tangent = wg_reverse_flow(sweep, g[j]).value;
    results[j].value = tangent ? wg_borrow(tangent) : wg_filled(g[j]->shape, 0, g[j]->dtype);
  }
  wg_reverse_free(sweep);
  wg_now = outer;
}

void wg_transposed_vjp(const wg_node *n, const wg_flow *flows, wg_flow *results) {
  wg_trace *staging = wg_trace_new(WG_STAGING), *tape = wg_trace_new(WG_TAPE);
  if (wg_open(staging)) {
    transpose_on(tape, staging->serial, n, flows, results);
    wg_close();
  }
  wg_trace_free(tape);
  wg_trace_free(staging);
}
