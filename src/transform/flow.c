#include "transform/flow.h"

#include "ops/ops.h"

static bool is_dropped(wg_status status) { return status > WG_FLOWING && wg_now.drops_obstacles; }

static wg_flow stopped(const wg_node *n, wg_status status, const char *why) {
  if (is_dropped(status)) return (wg_flow){WG_UNREACHED};
  return (wg_flow){status, NULL, wg_name_of(n), why, n->source};
}

wg_flow wg_cross(const wg_node *n, int i, bool to_floats, wg_flow flow, wg_mode mode) {
  const wg_op *op = n->op;
  bool is_float = !wg_is_whole(n->in[i]->dtype);
  bool is_stepwise = is_float && (op->class == WG_STEPWISE || !to_floats);
  flow.value = NULL;
  if (flow.status == WG_UNREACHED || wg_is_transparent(n)) return flow;
  // The masks and positions in a rule say which piece of a function applies. They are no path.
  if (n->by_rule && (is_stepwise || !is_float)) return (wg_flow){WG_UNREACHED};
  if (is_stepwise)
    return stopped(n, WG_BLOCKED, op->class == WG_STEPWISE ? op->rule : "its result has only whole values");
  if (flow.status != WG_FLOWING) return flow;
  if (!is_float) return stopped(n, WG_LEFT_OUT, "the operand holds whole numbers");
  wg_obstacle own = op->obstacle ? op->obstacle(n, i, mode) : (wg_obstacle){WG_UNREACHED};
  return own.status ? stopped(n, own.status, own.why) : flow;
}

uint64_t wg_flow_id(const wg_table *flows, const wg_tensor *t) {
  if (!t->version) return t->key;
  if (!t->requires_grad && !wg_is_whole(t->dtype)) return ~t->key; // it was frozen when it was used
  return t->version != t->key && wg_table_find(flows, t->version) ? t->version : t->key;
}

// No rule answers for this sum, so detectAnomaly judges it here.
static wg_tensor *sum_of_paths(wg_tensor *a, wg_tensor *b) {
  wg_tensor *sum = wg_add(a, b);
  if (wg_now.audit && wg_now.by_rule && !wg_failed())
    wg_now.audit(&(wg_node){&wg_op_add, 2, (wg_tensor *[]){a, b}, .out = sum}, sum, NULL);
  return sum;
}

void wg_merge(wg_entry *entry, wg_flow flow) {
  wg_tensor *sum = entry->flow.value;
  if (flow.status > entry->flow.status && !is_dropped(flow.status))
    entry->flow = (wg_flow){flow.status, sum, flow.op, flow.why, flow.source};
  if (flow.value) wg_entry_set(entry, sum ? sum_of_paths(sum, flow.value) : flow.value);
}

wg_tensor *wg_watch(wg_tensor *x) {
  wg_tensor *watched = wg_identity(x);
  watched->requires_grad = !wg_failed();
  return watched;
}

void wg_audit_rule(const wg_node *n, wg_tensor *result, wg_tensor *const *given, int count) {
  if (!wg_now.audit || !result || wg_failed()) return;
  wg_tensor *g = NULL;
  for (int k = 0; k < count; k++) { // a sum keeps any fault of its terms
    if (!given[k]) continue;
    wg_tensor *term = n->op->class == WG_ELEMENTWISE ? wg_detach(given[k]) : wg_total(wg_detach(given[k]));
    g = g ? wg_add(g, term) : term;
  }
  wg_now.audit(n, result, g);
}

wg_context wg_enter_rule(wg_node *n) {
  wg_context outer = wg_now;
  if (!wg_now.origin) wg_now.origin = n; // inside a composite, the origin stays the node that the user sees
  wg_now.source = wg_now.origin->source;
  wg_now.by_rule = true;
  wg_now.default_dtype = n->default_dtype;
  return outer;
}
