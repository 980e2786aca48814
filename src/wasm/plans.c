// Exports and imports for jit and profile.
#include "compile/plan.h"
#include "core/profile.h"
#include "transform/replay.h"
#include "wasm/boundary.h"

void WG_IMPORT(print)(const char *text);
void WG_IMPORT(begin_span)(void);
void WG_IMPORT(end_span)(const char *op, double flops);

// Whether a call may be replayed: no tape or transform is watching.
bool WG_EXPORT(is_unwatched)(void) { return !wg_depth() && !wg_now.audit && !wg_now.mend && !wg_now.widens; }

// The slots hold the arguments. Posts a placeholder for each. On success, end_compiling must follow.
bool WG_EXPORT(begin_compiling)(int count) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **arguments = wg_take_operands(count);
  wg_trace *trace = wg_begin_compiling();
  for (int i = 0; i < count && !wg_failed(); i++) {
    wg_tensor *placeholder = wg_placeholder(arguments[i]->shape, arguments[i]->dtype, trace->serial);
    if (!wg_failed()) wg_stand_for(placeholder, arguments[i]);
    wg_bind(trace, placeholder, NULL);
    wg_post_tensors(&placeholder, 1);
  }
  if (trace && wg_failed()) wg_end_compiling(0, NULL, 0);
  return wg_finish(mark);
}

// The slots hold the results. A negative count gives up.
wg_plan *WG_EXPORT(end_compiling)(int arguments, int count) {
  wg_mark mark = wg_mark_temporaries();
  wg_plan *plan = wg_end_compiling(arguments, count < 0 ? NULL : wg_take_operands(count), count);
  wg_finish(mark);
  return plan;
}

// A placeholder of the function that is being compiled. The attributes are its shape.
wg_tensor *WG_EXPORT(placeholder)(wg_dtype dtype) {
  wg_mark mark = wg_mark_temporaries();
  return wg_hand_over(mark, wg_placeholder(*(const wg_dims *)wg_inbox->attrs, dtype, wg_compiling->serial));
}

// Applies the node's decomposition to the operands in the slots, and posts the results.
bool WG_EXPORT(decompose)(const wg_node *n) {
  wg_mark mark = wg_mark_temporaries();
  wg_list results = {0};
  wg_decompose(n, wg_take_operands(n->count), &results);
  wg_post_tensors(results.at, results.count);
  wg_list_free(&results);
  return wg_finish(mark);
}

void WG_EXPORT(plan_free)(wg_plan *plan) { wg_plan_free(plan); }
bool WG_EXPORT(plan_fits)(const wg_plan *plan) { return wg_plan_fits(plan); }

// The slots hold the arguments. Posts the results.
bool WG_EXPORT(plan_run)(const wg_plan *plan) {
  wg_mark mark = wg_mark_temporaries();
  wg_plan_run(plan, wg_slot_at, wg_post_tensors);
  return wg_finish(mark);
}

static void print(const char *text) { wg_host_print(text); }
void WG_EXPORT(plan_print)(const wg_plan *plan) { wg_plan_print(plan, print); }

static void begin_span(void) { wg_host_begin_span(); }
static void end_span(const char *op, double flops) { wg_host_end_span(op, flops); }

void WG_EXPORT(profile)(bool on) {
  static const wg_stopwatch stopwatch = {begin_span, end_span};
  wg_profiler = on ? &stopwatch : NULL;
}
