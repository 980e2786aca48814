// cond. Input 0 is the predicate, and both branches take all the other inputs.
#include "control/control.h"

static bool cond_infer(wg_node *n) {
  for (int j = 0; j < n->out_count; j++) {
    const wg_tensor *result = wg_subroutine_of(n, 0)->results.at[j];
    n->outs[j]->shape = result->shape, n->outs[j]->dtype = result->dtype;
  }
  return true;
}

// ---- Derivatives: a cond of the branches' derivatives ----

// Sets `found`, which has `count` flows, from both branches. Their inputs are the node's from 1 on.
static void differentiate(const wg_node *n, wg_mode mode, const bool *watched, const wg_flow *given,
                          wg_flow *found, int count) {
  wg_branch branches[2];
  for (int j = 0; j < count; j++) found[j] = (wg_flow){WG_UNREACHED};
  for (int k = 0; k < 2; k++) {
    branches[k] = (wg_branch){wg_open_body(true), wg_tensors(count)};
    wg_taped call = wg_call_on_tape(wg_subroutine_of(n, k), n->in + 1, watched);
    wg_flow *flows = wg_sweep(&call, mode, given);
    wg_close_body(branches[k].staging);
    for (int j = 0; flows && j < count; j++) {
      found[j] = wg_stronger(found[j], flows[j]);
      branches[k].results[j] = flows[j].value;
    }
  }
  for (int j = 0; j < count && !wg_failed(); j++)
    if (found[j].status != WG_FLOWING) branches[0].results[j] = branches[1].results[j] = NULL;
  wg_tensor **values = wg_end_cond(n->in[0], branches, count);
  for (int j = 0; j < count; j++) found[j].value = values ? values[j] : NULL;
}

// As through the mask of a where().
static wg_flow through_predicate(const wg_node *n, wg_flow flow) {
  if (n->by_rule) return (wg_flow){WG_UNREACHED};
  if (flow.status != WG_FLOWING) return (wg_flow){flow.status, NULL, flow.op, flow.why, flow.source};
  return (wg_flow){WG_LEFT_OUT, NULL, n->op->name, "the operand holds whole numbers", n->source};
}

static bool cond_reverse(const wg_node *n, const wg_flow *arriving, wg_flow *shares) {
  shares[0] = through_predicate(n, shares[0]); // it starts as the strongest that arrives
  differentiate(n, WG_REVERSE, wg_reached(shares + 1, n->count - 1), arriving, shares + 1, n->count - 1);
  return true;
}

static void cond_forward(const wg_node *n, const wg_flow *flows, wg_flow *results) {
  differentiate(n, WG_FORWARD, wg_reached(flows + 1, n->count - 1), flows + 1, results, n->out_count);
  for (int j = 0; j < n->out_count; j++) results[j] = wg_stronger(results[j], through_predicate(n, flows[0]));
}

// ---- Batches ----

// Branch k, for the examples that take it. It does not run if none does.
static wg_tensor **for_those_who_take(const wg_node *n, wg_tensor **in, int k) {
  wg_tensor *mask = k ? wg_not(in[0]) : in[0];
  wg_branch branches[2] = {{wg_open_body(true)}};
  branches[0].results = wg_call_where(mask, wg_subroutine_of(n, k), in + 1);
  wg_close_body(branches[0].staging);
  branches[1] = (wg_branch){wg_trace_new(WG_STAGING), wg_tensors(n->out_count)};
  return wg_end_cond(wg_any_example(mask), branches, n->out_count);
}

static void cond_batch(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results) {
  (void)size;
  wg_tensor **out;
  if (wg_is_batched(n, in, 0)) {
    out = for_those_who_take(n, in, 0);
    wg_tensor **others = for_those_who_take(n, in, 1);
    for (int j = 0; j < n->out_count && !wg_failed(); j++)
      out[j] = wg_pick_examples(in[0], out[j], others[j], n->outs[j]);
  } else {
    wg_branch branches[2];
    for (int k = 0; k < 2; k++) {
      branches[k].staging = wg_open_body(true);
      branches[k].results = wg_call_body(wg_subroutine_of(n, k), in + 1);
      wg_close_body(branches[k].staging);
    }
    out = wg_end_cond(in[0], branches, n->out_count);
  }
  for (int j = 0; j < n->out_count && !wg_failed(); j++) wg_list_push(results, out[j]);
}

static const wg_op wg_op_cond = {.name = "cond",
                                 .class = WG_COMPOSITE,
                                 .form = WG_PIECES,
                                 .subroutines = 2,
                                 .attrs_bytes = 2 * sizeof(wg_subroutine *),
                                 .infer = cond_infer,
                                 .prepare = wg_prepare_bodies,
                                 .kernel = wg_run_branch,
                                 .dense = true,
                                 .can_fail = true,
                                 .reverse = cond_reverse,
                                 .forward = cond_forward,
                                 .batch_all = cond_batch,
                                 .rule = "run the chosen branch again, and differentiate it"};

// ---- Making a node ----

// Result j of a branch in the shape of the other's, which may be a batch where this is not.
static wg_tensor *matched(const wg_branch *branch, const wg_branch *other, int j) {
  wg_tensor *own = branch->results[j], *like = other->results[j];
  if (!own) return wg_zeros_like(like);
  if (!like || own->shape.count >= like->shape.count || !wg_open(branch->staging)) return own;
  own = wg_expand(own, like->shape);
  wg_close();
  return own;
}

// The second branch takes what the first does, and then its own closures, which the first ignores.
static void make_branches(const wg_branch branches[2], wg_tensor **results[2], int count, wg_subroutine *s[2],
                          wg_list *inputs) {
  wg_list shared = {0};
  s[0] = wg_subroutine_from(branches[0].staging, results[0], count, &shared);
  wg_trace second = *branches[1].staging;
  second.inputs = second.values = shared;
  s[1] = wg_subroutine_from(&second, results[1], count, inputs);
  for (int i = shared.count; !wg_failed() && i < s[1]->body->inputs.count; i++)
    wg_list_push(&s[0]->body->inputs, s[1]->body->inputs.at[i]);
  wg_list_free(&shared);
}

wg_tensor **wg_cond_from(wg_tensor *predicate, const wg_branch branches[2], int count) {
  wg_tensor **out = wg_tensors(count), **results[2] = {wg_tensors(count), wg_tensors(count)};
  int given = 0;
  for (int j = 0; j < count && !wg_failed(); j++) {
    if (!branches[0].results[j] && !branches[1].results[j]) continue;
    for (int k = 0; k < 2; k++) results[k][given] = matched(&branches[k], &branches[!k], j);
    given++;
  }
  if (wg_failed() || !given) return wg_failed() ? NULL : out;

  wg_subroutine *s[2];
  wg_list inputs = {0}, outputs = {0};
  wg_list_push(&inputs, predicate);
  make_branches(branches, results, given, s, &inputs);
  wg_apply_unaudited(&wg_op_cond, inputs.at, inputs.count, s, &outputs);
  for (int j = 0, at = 0; j < count && !wg_failed(); j++)
    if (branches[0].results[j] || branches[1].results[j]) out[j] = wg_borrow(outputs.at[at++]);
  wg_list_free(&inputs);
  wg_list_free(&outputs);
  return wg_failed() ? NULL : out;
}

wg_tensor **wg_end_cond(wg_tensor *predicate, const wg_branch branches[2], int count) {
  wg_tensor **out = wg_cond_from(predicate, branches, count);
  wg_trace_free(branches[0].staging);
  wg_trace_free(branches[1].staging);
  return out;
}
