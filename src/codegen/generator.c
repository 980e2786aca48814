#include "codegen/generator.h"

#include "codegen/elements.h"
#include "codegen/group.h"
#include "codegen/nest.h"
#include "codegen/straight.h"
#include "kernels/parallel.h"
#include "ops/ops.h"

#include <string.h>

void (*wg_report_refusal)(const char *why);

// ---- Running ----

static void call(const wg_generated *g, void *partial, int32_t first, int32_t end) {
  wg_scratchpad pad;
  wg_set_up(&pad);
  g->function(&pad, partial, first, end);
}

static void run_whole(const wg_generated *g) {
  call(g, g->storage ? g->storage->data : NULL, 0, g->iterations);
}

// An element is the same wherever the ranges are cut. Two threads may both write those in an overlap.
static void run_range(void *context, int32_t first, int32_t count) {
  call(context, NULL, first, first + count);
}
static void run_in_ranges(const wg_generated *g) {
  wg_parallel_ranges(run_range, (void *)g, g->iterations, g->work);
}

typedef struct {
  const wg_generated *g;
  char *totals;
  size_t bytes; // for each part
} parts;

static void run_part(void *context, int32_t part) {
  parts *p = context;
  int64_t total = p->g->iterations;
  call(p->g, memset(p->totals + part * p->bytes, 0, p->bytes), (int32_t)(total * part / p->g->parts),
       (int32_t)(total * (part + 1) / p->g->parts));
}

static void run_in_parts(const wg_generated *g) {
  const wg_tensor *out = g->writes.at[0];
  _Alignas(double) char totals[WG_MOST_PARTS][WG_MOST_UNROLLED * sizeof(double)];
  wg_parallel(run_part, &(parts){g, *totals, sizeof *totals}, g->parts, g->work);
  int32_t strides[] = {(int32_t)(sizeof *totals / wg_itemsize(out->dtype)), 1};
  wg_reduce(wg_fold_of(out->node), &WG_DIMS(g->parts, out->size), 1, out->data,
            (wg_strided){totals, out->dtype, strides});
}

static void run_siblings(const wg_generated *g) {
  wg_strided totals = wg_view_of(g->storage);
  size_t size = wg_itemsize(totals.dtype);
  int32_t each = g->storage->shape.at[1], strides[WG_MAX_DIMS] = {0};
  wg_parallel(run_part, &(parts){g, totals.data, each * size}, g->parts, g->work);
  totals.strides = strides;
  for (int r = 0; r < g->writes.count; r++) {
    const wg_tensor *out = g->writes.at[r];
    wg_dims shape;
    int32_t count = wg_partial_sums(out->node, &shape, strides), row = 0;
    if (!count) continue;
    while (strides[row]) row++;
    shape.at[row] = g->parts, strides[row] = each;
    wg_reduce(WG_SUM, &shape, wg_reduced_dims(out->node), out->data, totals);
    totals.data = (char *)totals.data + count * size;
  }
}

// ---- Writing ----

// A main thread may compile only 8 MB at once.
enum { LARGEST_MODULE = 2 << 20 };

// Writes the steps from `first` on into one module, for as long as that has room, and gives the next step.
static int write_module(wg_plan *plan, int first) {
  wg_module_text text = {0};
  bool for_workers = false;
  int end = first;
  for (; end < plan->steps.count && text.bodies.count < LARGEST_MODULE && !wg_failed(); end++) {
    wg_generated *g = plan->steps.at[end].generated;
    if (!g) continue;
    if (g->is_nest)
      wg_write_nest(plan, g, &text);
    else if (g->repeats)
      wg_write_batch(plan, g, &text);
    else
      wg_write_straight(plan, g, &text);
    bool has_ranges = !g->parts && g->iterations > 1 && g->work >= WG_LEAST_PARALLEL_WORK;
    g->run = g->is_nest && g->storage ? run_siblings
             : g->parts > 1           ? run_in_parts
             : has_ranges             ? run_in_ranges
                                      : run_whole;
    for_workers |= g->run != run_whole;
  }
  if (!text.functions) return end;

  char why[WG_MAX_REFUSAL] = "";
  wg_module *module = wg_link_text(&text, for_workers, why);
  plan->is_refused = !module && !wg_failed();
  if (plan->is_refused) wg_report_refusal(why);
  for (int at = first, index = 0; module && at < end; at++) {
    wg_generated *g = plan->steps.at[at].generated;
    if (!g) continue;
    g->module = index ? NULL : module;
    g->function = (void (*)(void *, void *, int32_t, int32_t))wg_linked(module, index++);
  }
  return end;
}

static void write_code(wg_plan *plan) {
  for (int at = 0; at < plan->steps.count && !wg_failed() && !plan->is_refused;) at = write_module(plan, at);
  // Generated code reads the plan's addresses itself. In the body of a loop, that saves much of the time.
  bool needs_tensors = false;
  for (int i = 0; i < plan->finals.count; i++) needs_tensors |= plan->finals.at[i] != NULL;
  for (int at = 0; at < plan->steps.count; at++)
    needs_tensors |= !plan->steps.at[at].generated || plan->steps.at[at].generated->run == run_in_parts ||
                     plan->steps.at[at].generated->run == run_siblings;
  if (!needs_tensors) plan->moving.count = 0;
}

const wg_code_generator wg_wasm_generator = {wg_group_steps, write_code};
