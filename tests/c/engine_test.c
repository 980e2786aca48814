// The engine from C, where the sanitizers can watch it: each transform on one small model, checked against
// the others, and then again with each allocation failing in turn.
#include "check.h"
#include "compile/plan.h"
#include "core/state.h"
#include "ops/ops.h"
#include "transform/forward.h"
#include "transform/replay.h"
#include "transform/reverse.h"
#include "transform/subroutine.h"

#include <math.h>

enum { ROWS = 3, COLUMNS = 5 };

static wg_tensor *weights, *steps, *rate; // state

static wg_tensor *ramp(double slope) {
  return wg_sin(
      wg_mul(wg_to(wg_reshape(wg_arange(ROWS * COLUMNS), WG_DIMS(ROWS, COLUMNS)), WG_FLOAT64), slope));
}

static double value_of(const wg_tensor *t) { return wg_failed() ? NAN : wg_item(t); }

// Views, a product, an index, and composites with and without a kernel. It takes one row or several.
static wg_tensor *model(wg_tensor *x) {
  wg_tensor *h = wg_softmax(wg_matmul(x, wg_transpose(wg_read(weights), 0, 1)), -1);
  wg_tensor *picked = wg_index_select(wg_flip(h, WG_DIMS(-1)), -1, wg_arange(2));
  return wg_total(wg_logsumexp(wg_cat(wg_exp(wg_square(picked)), x, -1), wg_one_dim(x, -1)));
}

static wg_tensor *checkpointed(wg_tensor *x) {
  wg_trace *capture = wg_trace_new(WG_CAPTURE);
  wg_tensor *y = &wg_poison;
  if (wg_open(capture)) {
    y = model(x);
    wg_close();
  }
  wg_list results = {0};
  wg_list_push(&results, y);
  wg_checkpoint(capture, &results);
  wg_trace_free(capture);
  wg_tensor **outputs = wg_list_take(&results);
  return outputs ? outputs[0] : &wg_poison;
}

static wg_tensor *mapped(wg_tensor *x) {
  wg_trace *staging = wg_trace_new(WG_STAGING);
  wg_tensor *y = &wg_poison;
  if (wg_open(staging)) {
    y = checkpointed(wg_stand_in(staging, x, WG_DIMS(COLUMNS)));
    wg_close();
    wg_replay(staging, staging->values.at, &y, 1);
  }
  y = wg_total(y);
  wg_trace_free(staging);
  return y;
}

typedef wg_tensor *function(wg_tensor *x);

static wg_trace *record(function *f, wg_tensor *x, wg_tensor **y) {
  wg_trace *tape = wg_trace_new(WG_TAPE);
  *y = &wg_poison;
  if (wg_open(tape)) {
    *y = f(x);
    wg_close();
  }
  return tape;
}

static wg_tensor *gradient(function *f, wg_tensor *x, wg_tensor *source) {
  wg_tensor *y;
  wg_trace *tape = record(f, x, &y);
  wg_reverse *sweep = wg_reverse_new(tape, &source, 1);
  wg_tensor *slope = &wg_poison;
  if (sweep) {
    wg_reverse_seed(sweep, y, (wg_flow){WG_FLOWING, wg_scalar(1, WG_FLOAT64)});
    wg_reverse_run(sweep);
    if (!wg_failed()) slope = wg_borrow(wg_reverse_flow(sweep, source).value);
  }
  wg_reverse_free(sweep);
  wg_trace_free(tape);
  return slope;
}

// ---- The slope of the model along one direction, found in several ways ----

static double by_differences(void) {
  wg_tensor *step = wg_mul(ramp(0.7), 1e-6);
  return value_of(wg_sub(model(wg_add(ramp(1), step)), model(wg_sub(ramp(1), step)))) / 2e-6;
}

static double backwards(function *f) {
  wg_tensor *x = wg_watch(ramp(1));
  return value_of(wg_total(wg_mul(gradient(f, x, x), ramp(0.7))));
}

static double forwards(function *f) {
  wg_tensor *x = wg_watch(ramp(1)), *direction = ramp(0.7), *y;
  wg_trace *tape = record(f, x, &y);
  wg_flow flow = {.value = &wg_poison};
  wg_forward(tape, &(wg_tangents){&x, &(wg_flow){WG_FLOWING, direction}, 1, &y, 1}, &flow);
  wg_trace_free(tape);
  return value_of(flow.value);
}

static double by_reverse(void) { return backwards(model); }
static double by_forward(void) { return forwards(model); }
static double by_reverse_of_vmap(void) { return backwards(mapped); }
static double by_forward_of_vmap(void) { return forwards(mapped); }

// ---- A training step, eager and compiled. Each gives the sum of the new weights, and then undoes the step.
// ----

static wg_tensor *argument, *result;
static wg_tensor *the_argument(int i) { return i ? NULL : argument; }
static void keep_result(wg_tensor *const *results, int count) { result = results[count - 1]; }

static wg_tensor *train(wg_tensor *x) {
  wg_trainee trainee = {weights, gradient(model, x, wg_read(weights)), steps};
  wg_tensor *sum = wg_total(wg_sub(wg_read(weights), wg_mul(trainee.gradient, wg_read(rate))));
  wg_optimize(wg_update_sgd, &(wg_settings){0}, rate, &trainee, 1);
  return sum;
}

static void train_compiled(wg_tensor *x) {
  wg_trace *trace = wg_begin_compiling();
  if (!trace) return;
  wg_tensor *placeholder = wg_placeholder(x->shape, x->dtype, trace->serial);
  wg_bind(trace, placeholder, NULL);
  wg_tensor *sum = train(placeholder);
  wg_plan *plan = wg_end_compiling(1, &sum, 1);
  argument = x;
  if (plan) wg_plan_run(plan, the_argument, keep_result);
  wg_plan_free(plan);
}

static double step_and_undo(bool compiled) {
  wg_tensor *old = wg_borrow(wg_read(weights)), *x = ramp(1);
  if (compiled)
    train_compiled(x);
  else
    result = train(x);
  double before = 0, after = 0;
  for (int i = 0; i < old->size; i++) {
    before += ((double *)old->data)[i];
    after += ((double *)wg_read(weights)->data)[i];
  }
  CHECK(wg_failed() ? after == before : after != before && fabs(after - value_of(result)) < 1e-12);
  wg_restore(weights, old);
  return after;
}

static double eager_step(void) { return step_and_undo(false); }
static double compiled_step(void) { return step_and_undo(true); }

// Gives what the work gives once no allocation fails. Every failure before that must be clean.
static double survive(double (*work)(void)) {
  for (long doomed = 1;; doomed++) {
    wg_usage before = wg_in_use;
    wg_mark mark = wg_mark_temporaries();
    wg_allocations_until_failure = doomed;
    double value = work();
    bool has_failed = wg_allocations_until_failure <= 0;
    wg_allocations_until_failure = 0;
    wg_drain(mark, NULL);
    CHECK(wg_first_error.kind == (has_failed ? WG_OUT_OF_MEMORY : WG_OK));
    CHECK(wg_in_use.tensors == before.tensors && wg_in_use.bytes == before.bytes);
    CHECK(!wg_depth() && !wg_compiling && !wg_blamed && !wg_now.by_rule && !wg_now.floor);
    wg_first_error.kind = WG_OK;
    if (!has_failed) return value;
  }
}

int main(void) {
  wg_mark mark = wg_mark_temporaries();
  weights = wg_state_new(ramp(0.3), true);
  steps = wg_state_new(wg_scalar(0, WG_FLOAT64), false);
  rate = wg_state_new(wg_scalar(0.1, WG_FLOAT64), false);
  wg_make_private(steps);

  double slope = survive(by_differences);
  CHECK(fabs(slope) > 0.01);
  double (*const ways[])(void) = {by_reverse, by_forward, by_reverse_of_vmap, by_forward_of_vmap};
  for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) CHECK(fabs(survive(ways[i]) - slope) < 1e-8);
  CHECK(survive(eager_step) == survive(compiled_step));

  wg_drain(mark, NULL);
  CHECK(wg_in_use.tensors == 0 && wg_in_use.bytes == 0);
  return CHECK_DONE();
}
