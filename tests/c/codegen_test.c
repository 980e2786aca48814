// The code generator under the sanitizers, with each allocation failing in turn. A native build cannot run
// what it writes, so every plan is refused, made again, and interpreted.
#include "check.h"
#include "codegen/generator.h"
#include "ops/ops.h"

#include <string.h>

static int refusals;
static void count_refusal(const char *why) { refusals += strstr(why, "native") != NULL; }

// A nest with a long sum, a short one, a view and a call; and then straight-line code.
static wg_tensor *energy(wg_tensor *p) {
  wg_tensor *squares = wg_sum(wg_square(wg_sub(wg_unsqueeze(p, 1), wg_flip(p, WG_DIMS(0)))), 1u << 2);
  wg_tensor *total = wg_total(wg_sin(squares));
  return wg_total(wg_mul(wg_exp(wg_sin(total)), wg_slice(p, 0, 0, 2, 1)));
}

static wg_tensor *points, *result;
static wg_tensor *the_points(int i) { return i ? NULL : points; }
static void keep_result(wg_tensor *const *results, int count) { result = results[count - 1]; }

static void run_compiled(void) {
  wg_trace *trace = wg_begin_compiling();
  if (!trace) return;
  wg_tensor *placeholder = wg_placeholder(points->shape, points->dtype, trace->serial);
  wg_bind(trace, placeholder, NULL);
  wg_tensor *y = energy(placeholder);
  wg_plan *plan = wg_end_compiling(1, &y, 1);
  if (plan) wg_plan_run(plan, the_points, keep_result);
  wg_plan_free(plan);
}

static void test_points(int32_t count, wg_dtype dtype) {
  points = wg_sin(wg_to(wg_reshape(wg_arange(count * 3), WG_DIMS(count, 3)), dtype));
  double expected = wg_item(energy(points));
  bool has_failed = true;
  for (long doomed = 1; has_failed; doomed++) {
    size_t before = wg_allocated_bytes;
    wg_mark mark = wg_mark_temporaries();
    refusals = 0;
    wg_allocations_until_failure = doomed;
    run_compiled();
    has_failed = wg_allocations_until_failure <= 0;
    wg_allocations_until_failure = 0;
    CHECK(wg_first_error.kind == (has_failed ? WG_OUT_OF_MEMORY : WG_OK));
    CHECK(has_failed || (refusals == 1 && wg_item(result) == expected));
    wg_drain(mark, NULL);
    CHECK(wg_allocated_bytes == before && !wg_modules);
    wg_first_error.kind = WG_OK;
  }
}

int main(void) {
  wg_report_refusal = count_refusal;
  wg_generator_of_code = &wg_wasm_generator;
  wg_mark mark = wg_mark_temporaries();
  test_points(41, WG_FLOAT32);
  test_points(5, WG_FLOAT64);
  wg_drain(mark, NULL);
  return CHECK_DONE();
}
