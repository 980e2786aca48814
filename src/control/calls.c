// From the traces of a caller's functions to loops.
//
// A body that draws random numbers mixes the number of the iteration into its keys. That number is then one
// more carry, which comes after the caller's own.
#include "control/control.h"

wg_tensor **wg_begin_loop(wg_trace *staging, wg_tensor **values, int carries, int rows) {
  wg_tensor **inside = wg_tensors(carries + rows);
  for (int i = 0; i < carries + rows && !wg_failed(); i++)
    inside[i] = i < carries ? wg_carry_of(staging, values[i]) : wg_row_of(staging, values[i]);
  wg_tensor *counter = wg_carry_of(staging, wg_scalar(0, WG_INT32));
  if (!wg_failed()) staging->example = counter; // the trace's inputs hold it
  return inside;
}

static bool draws(const wg_trace *staging) {
  for (int at = 0; at < staging->count; at++)
    for (int i = 0; i < staging->nodes[at]->count; i++)
      if (staging->nodes[at]->in[i] == staging->example) return true;
  return false;
}

// Applies a loop over the trace's nodes, with its stand-ins in this order.
static wg_tensor **loop_over(wg_loop_attrs loop, const wg_trace *staging, const int *order,
                             wg_tensor **results, int count) {
  int arguments = loop.carries + loop.rows;
  wg_trace ordered = *staging;
  ordered.inputs = (wg_list){wg_tensors(arguments), arguments};
  ordered.values = (wg_list){wg_tensors(arguments), arguments};
  for (int i = 0; i < arguments && !wg_failed(); i++)
    ordered.inputs.at[i] = staging->inputs.at[order[i]], ordered.values.at[i] = staging->values.at[order[i]];
  return wg_loop_from(loop, &ordered, results, count);
}

wg_tensor **wg_end_scan(wg_loop_attrs loop, wg_trace *staging, wg_tensor **results, int count) {
  int carries = loop.carries, varying = carries + loop.rows, counts = draws(staging);
  int *order = wg_scratch(varying + 1, sizeof(int));
  wg_tensor **next = wg_tensors(count + 1);
  if (wg_failed()) return NULL;
  if (!loop.length || !count) {
    for (int j = 0; j < count; j++)
      next[j] = j < carries ? staging->values.at[j]
                            : wg_empty(wg_batch_of(0, results[j]->shape), results[j]->dtype);
    return next;
  }
  for (int i = 0; i < varying; i++) order[i < carries ? i : i + counts] = i;
  for (int j = 0; j < count; j++) next[j < carries ? j : j + counts] = results[j];
  if (counts && wg_open(staging)) {
    order[carries] = varying, next[carries] = wg_add(staging->example, 1);
    wg_close();
  }
  loop.carries += counts;
  wg_tensor **out = loop_over(loop, staging, order, next, count + counts);
  for (int j = carries; out && j < count; j++) out[j] = out[j + counts];
  return out;
}

// The loop's own first carry is the verdict on the others, so that one body holds both functions.
wg_tensor **wg_end_while(int32_t max_steps, wg_overrun overrun, wg_trace *test, wg_tensor *verdict,
                         wg_trace *body, wg_tensor **results) {
  int carries = body->inputs.count - 1, counts = draws(test) || draws(body);
  wg_list tested = {0};
  wg_subroutine *judge = wg_subroutine_from(test, &verdict, 1, &tested);
  wg_tensor **in = wg_tensors(tested.count), **next = wg_tensors(carries + 2), **out = NULL;
  int *order = wg_scratch(carries + 2, sizeof(int));

  // The first verdict stays off the tape. The later ones tell a sweep what the test depends on.
  for (int i = 0; i < tested.count && !wg_failed(); i++) in[i] = wg_detach(tested.at[i]);
  wg_tensor **first = wg_call_body(judge, in);
  if (first && !max_steps) {
    out = next;
    for (int i = 0; i <= carries; i++) out[i] = i ? body->values.at[i - 1] : first[0];
  } else if (first && wg_open(body)) {
    wg_carry_of(body, first[0]);
    order[0] = carries + 1;
    for (int i = 0; i <= carries; i++)
      order[1 + i] = i, next[1 + i] = i < carries ? results[i] : wg_add(body->example, 1);
    for (int i = 0; i < tested.count; i++) in[i] = i <= carries ? next[1 + i] : tested.at[i];
    wg_tensor **again = wg_call_body(judge, in);
    wg_close();
    if (again) next[0] = again[0];
    wg_loop_attrs loop = {NULL, max_steps, 1 + carries + counts, .stops = true};
    out = loop_over(loop, body, order, next, loop.carries);
  }
  if (out && max_steps != WG_UNSET) wg_forbid(out[0], WG_LIMIT, overrun.op, overrun.why);
  wg_subroutine_release(judge);
  wg_list_free(&tested);
  return out ? out + 1 : NULL;
}
