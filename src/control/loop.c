// The ops scan and whileLoop: their shapes, their batch rule, and their forms as loops in loops.
#include "control/control.h"

#include <math.h>

static bool loop_infer(wg_node *n) {
  const wg_loop_attrs *loop = wg_loop_of(n);
  for (int j = 0; j < n->out_count; j++) {
    const wg_tensor *result = loop->body->results.at[j];
    n->outs[j]->shape = j < loop->carries ? result->shape : wg_batch_of(loop->length, result->shape);
    n->outs[j]->dtype = result->dtype;
  }
  return true;
}

static void push_all(wg_list *results, wg_tensor **out, int count) {
  for (int j = 0; j < count && !wg_failed(); j++) wg_list_push(results, out[j]);
}

// Closes and frees the trace of a body, and applies its loop.
static wg_tensor **end_loop(wg_loop_attrs loop, wg_trace *staging, wg_tensor **results, int count) {
  wg_close_body(staging);
  wg_tensor **out = wg_loop_from(loop, staging, results, count);
  wg_trace_free(staging);
  return out;
}

// The inputs as a body sees them.
static wg_tensor **stand_ins(const wg_loop_attrs *loop, wg_trace *staging, wg_tensor *const *in, int count) {
  wg_tensor **inside = wg_tensors(count);
  for (int i = 0; i < count && !wg_failed(); i++)
    inside[i] = i < loop->carries                ? wg_carry_of(staging, in[i])
                : i < loop->carries + loop->rows ? wg_row_of(staging, in[i])
                                                 : in[i];
  return inside;
}

// ---- Batches ----

// A while loop whose examples end at different times goes on until the last has ended.
static wg_tensor **until_all_end(const wg_node *n, wg_tensor **in, int32_t size) {
  wg_loop_attrs loop = *wg_loop_of(n);
  for (int i = 0; i < loop.carries; i++) in[i] = wg_with_batch(n, in, i, size);
  wg_tensor *any = wg_any_example(in[0]), **next = wg_tensors(1 + loop.carries);
  wg_trace *staging = wg_open_body(true);
  wg_carry_of(staging, any);
  wg_tensor **inside = stand_ins(&loop, staging, in, n->count);
  wg_tensor **out = wg_failed() ? NULL : wg_call_where(inside[0], loop.body, inside);
  for (int j = 0; j < loop.carries && !wg_failed(); j++)
    next[1 + j] = wg_pick_examples(inside[0], out[j], inside[j], n->in[j]);
  if (!wg_failed()) next[0] = wg_any_example(next[1]);
  loop.carries++;
  out = end_loop(loop, staging, next, loop.carries);
  return out ? out + 1 : NULL;
}

// A carry is a batch if it starts as one, or if the body makes it one.
static wg_tensor **in_step(const wg_node *n, wg_tensor **in, int32_t size) {
  const wg_loop_attrs *loop = wg_loop_of(n);
  while (!wg_failed()) {
    if (loop->stops && wg_is_batched(n, in, 0)) return until_all_end(n, in, size);
    wg_trace *staging = wg_open_body(loop->stops);
    wg_tensor **out = wg_call_body(loop->body, stand_ins(loop, staging, in, n->count));
    bool is_settled = true;
    for (int j = 0; j < loop->carries && !wg_failed(); j++) {
      if (out[j]->shape.count > in[j]->shape.count)
        is_settled = false;
      else
        out[j] = wg_expand(out[j], in[j]->shape);
    }
    if (is_settled) return end_loop(*loop, staging, out, n->out_count);
    wg_close_body(staging);
    wg_trace_free(staging);
    for (int j = 0; j < loop->carries; j++) in[j] = wg_expand(in[j], out[j]->shape);
  }
  return NULL;
}

static void loop_batch(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results) {
  const wg_loop_attrs *loop = wg_loop_of(n);
  for (int i = loop->carries; i < loop->carries + loop->rows; i++)
    if (wg_is_batched(n, in, i)) in[i] = wg_transpose(in[i], 0, 1);
  wg_tensor **out = in_step(n, in, size);
  for (int j = loop->carries; j < n->out_count && !wg_failed(); j++)
    if (out[j]->shape.count > n->outs[j]->shape.count) out[j] = wg_transpose(out[j], 0, 1);
  push_all(results, out, n->out_count);
}

// ---- Blocks. A gradient keeps the carries between blocks, and what the steps of one block save. ----

static int32_t block_length(int32_t length) { return (int32_t)ceil(sqrt(length)); }

// Scans the rows from `start` on, in `blocks` blocks of `steps`. The carries in `in` move on.
static wg_tensor **scan_blocks(const wg_node *n, wg_tensor **in, int32_t start, int32_t blocks,
                               int32_t steps) {
  wg_loop_attrs loop = *wg_loop_of(n);
  loop.checkpoint = false;
  for (int i = loop.carries; i < loop.carries + loop.rows; i++)
    in[i] = wg_reshape(wg_narrow(n->in[i], 0, start, blocks * steps),
                       wg_batch_of(blocks, wg_dims_with(n->in[i]->shape, 0, steps)));
  wg_trace *staging = wg_open_body(false);
  loop.length = steps;
  loop.body->refs++;
  wg_tensor **out = wg_apply_loop(loop, stand_ins(&loop, staging, in, n->count), n->count);
  loop.length = blocks;
  out = end_loop(loop, staging, out, n->out_count);
  for (int j = 0; j < n->out_count && !wg_failed(); j++) {
    if (j < loop.carries)
      in[j] = out[j];
    else
      out[j] = wg_reshape(out[j], wg_dims_with(n->outs[j]->shape, 0, blocks * steps));
  }
  return out;
}

static wg_tensor **scan_in_blocks(const wg_node *n) {
  const wg_loop_attrs *loop = wg_loop_of(n);
  int32_t steps = block_length(loop->length), rest = loop->length % steps, whole = loop->length - rest;
  wg_tensor **in = wg_tensors(n->count);
  if (!in) return NULL;
  memcpy(in, n->in, n->count * sizeof(wg_tensor *));
  wg_tensor **first = scan_blocks(n, in, loop->reverse ? rest : 0, whole / steps, steps);
  if (!rest) return first;
  wg_tensor **last = scan_blocks(n, in, loop->reverse ? 0 : whole, 1, rest);
  for (int j = loop->carries; j < n->out_count && !wg_failed(); j++)
    last[j] = loop->reverse ? wg_cat(last[j], first[j], 0) : wg_cat(first[j], last[j], 0);
  return last;
}

wg_tensor **wg_step_unless_ended(const wg_subroutine *body, wg_tensor *const *in) {
  wg_branch branches[2] = {{wg_open_body(true)}};
  branches[0].results = wg_call_body(body, in);
  wg_close_body(branches[0].staging);
  branches[1] = (wg_branch){wg_trace_new(WG_STAGING), (wg_tensor **)in};
  return wg_end_cond(wg_failed() ? NULL : in[0], branches, wg_failed() ? 0 : body->results.count);
}

// A while loop as a scan of a fixed length, whose last steps do nothing.
static wg_tensor **padded(wg_loop_attrs loop, wg_tensor **in, int count) {
  wg_trace *staging = wg_open_body(false);
  wg_tensor **out = wg_step_unless_ended(loop.body, stand_ins(&loop, staging, in, count));
  loop.stops = false;
  return end_loop(loop, staging, out, loop.carries);
}

enum { SHORT_LOOP = 256 };

// Blocks after the end are skipped whole, so a generous bound costs little.
static wg_tensor **while_in_blocks(const wg_node *n) {
  wg_loop_attrs loop = *wg_loop_of(n);
  if (loop.length <= SHORT_LOOP) return padded(loop, n->in, n->count);
  int32_t steps = block_length(loop.length), blocks = (loop.length - 1) / steps + 1;
  wg_list inputs = {0};
  wg_trace *staging = wg_open_body(false);
  loop.length = steps;
  wg_tensor **out = padded(loop, stand_ins(&loop, staging, n->in, n->count), n->count);
  wg_close_body(staging);
  loop.body = wg_subroutine_from(staging, out, loop.carries, &inputs);
  loop.length = blocks;
  out = padded(loop, inputs.at, inputs.count);
  wg_subroutine_release(loop.body);
  wg_trace_free(staging);
  wg_list_free(&inputs);
  return out;
}

static void in_blocks(const wg_node *n, wg_list *results) {
  wg_context outer = wg_now;
  wg_now.by_rule = n->by_rule, wg_now.audit = NULL; // these steps are the loop itself
  push_all(results, wg_loop_of(n)->stops ? while_in_blocks(n) : scan_in_blocks(n), n->out_count);
  wg_now = outer;
}

// ---- The ops ----

#define LOOP_OP                                                                                              \
  .class = WG_COMPOSITE, .form = WG_PIECES, .subroutines = 1, .attrs_bytes = sizeof(wg_loop_attrs),          \
  .infer = loop_infer, .prepare = wg_prepare_bodies, .kernel = wg_run_loop, .dense = true, .can_fail = true, \
  .decompose_all = in_blocks, .reverse = wg_loop_reverse, .forward = wg_loop_forward,                        \
  .batch_all = loop_batch

static const wg_op wg_op_scan = {.name = "scan",
                                 LOOP_OP,
                                 WG_PARAMS(WG_ARG(wg_loop_attrs, length),
                                           WG_OPTION(wg_loop_attrs, reverse, false),
                                           WG_OPTION(wg_loop_attrs, checkpoint, false)),
                                 .rule = "scan the derivative of the body, in the other direction"};

static const wg_op wg_op_while = {
    .name = "whileLoop",
    LOOP_OP,
    WG_PARAMS({"maxSteps", WG_NAMED, WG_UNSET, WG_FIELD(wg_loop_attrs, length)}),
    .rule = "scan the derivative of the body, back over the steps that were taken"};

wg_tensor **wg_apply_loop(wg_loop_attrs loop, wg_tensor **in, int count) {
  wg_list out = {0};
  wg_apply_unaudited(loop.stops ? &wg_op_while : &wg_op_scan, in, count, &loop, &out);
  return wg_list_take(&out);
}

wg_tensor **wg_loop_from(wg_loop_attrs loop, const wg_trace *staging, wg_tensor **results, int count) {
  wg_list inputs = {0};
  loop.body = wg_subroutine_from(staging, results, count, &inputs);
  wg_tensor **out = wg_apply_loop(loop, inputs.at, inputs.count);
  wg_list_free(&inputs);
  return out;
}
