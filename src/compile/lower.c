// From what a function applied to a trace of kernels and views alone, in which nothing is computed twice.
#include "compile/plan.h"
#include "core/state.h"
#include "ops/complex.h"
#include "transform/repeats.h"
#include "transform/replay.h"

// `twins` has, by address, the earlier tensor that has the same value.
static void replace(wg_table *twins, wg_repeats *repeats, wg_tensor **tensors, int count) {
  for (int i = 0; i < count; i++) {
    wg_tensor *old = tensors[i];
    if (!old) continue;
    const wg_entry *twin = wg_table_find(twins, (uintptr_t)old);
    bool is_scalar = !old->stage && !old->shape.count;
    tensors[i] = wg_retain(twin ? twin->flow.value : is_scalar ? wg_first_scalar(repeats, old) : old);
    wg_release(old);
  }
}

// ---- Algebra that changes no bit of a result. Rules are full of products with 1, and of negated shares.
// ----

static bool is_one(const wg_tensor *t) { return !t->stage && t->size == 1 && wg_item(t) == 1; }

// The input that the node only passes on, or NULL.
static wg_tensor *unchanged_input(const wg_node *n) {
  for (int i = 0; i < 2 && n->op == &wg_op_mul; i++)
    if (is_one(n->in[i]) && n->in[!i]->stage && wg_same_dims(&n->in[!i]->shape, &n->out->shape))
      return n->in[!i];
  return NULL;
}

// An element-wise op reads a part of a complex number from where it was made, so that a chain of complex ops
// fuses. Other kernels keep their operands' strides, on which the order of a sum depends.
static void read_parts_directly(wg_node *n) {
  for (int i = 0; i < n->count && (n->op->loop || n->op == &wg_op_complex); i++) {
    wg_tensor *t = n->in[i];
    const wg_node *view = t->stage ? t->node : NULL;
    if (!view || (view->op != &wg_op_real && view->op != &wg_op_imag)) continue;
    const wg_node *whole = view->in[0]->node;
    wg_tensor *part = whole && whole->op == &wg_op_complex ? whole->in[view->op->variant] : NULL;
    if (!part || !part->stage || !wg_same_dims(&part->shape, &t->shape)) continue;
    n->in[i] = wg_retain(part);
    wg_release(t);
  }
}

// a + -b is a - b.
static void subtract_negation(wg_node *n) {
  for (int i = 1; i >= 0 && n->op == &wg_op_add; i--) {
    wg_tensor *negated = n->in[i];
    if (!negated->stage || !negated->node || negated->node->op != &wg_op_neg) continue;
    n->op = &wg_op_sub;
    n->in[0] = n->in[!i];
    n->in[1] = wg_retain(negated->node->in[0]);
    wg_release(negated);
  }
}

// A derivative often computes again what the forward pass had. A checkpoint does so on purpose, from fresh
// identities, and those are never merged.
static void merge_repeats(wg_plan *plan) {
  wg_table twins = {0};
  wg_repeats repeats = {0};
  wg_table_reserve(&repeats.results, plan->trace->count);
  for (int at = 0; at < plan->trace->count && !wg_failed(); at++) {
    wg_node *n = plan->trace->nodes[at];
    replace(&twins, &repeats, n->in, n->count);
    if (n->op == &wg_op_identity || n->op == &wg_op_write || n->op->class == WG_EFFECT) continue;
    read_parts_directly(n);
    if (unchanged_input(n)) {
      wg_entry_set(wg_table_add(&twins, (uintptr_t)n->out), unchanged_input(n));
      continue;
    }
    subtract_negation(n);
    wg_tensor *first = wg_first_result(&repeats, n);
    for (int j = 0; j < wg_output_count(n) && first != n->out; j++)
      wg_entry_set(wg_table_add(&twins, (uintptr_t)wg_output(n, j)), wg_output(first->node, j));
  }
  replace(&twins, &repeats, plan->results.at, plan->results.count);
  wg_table_free(&twins);
  wg_repeats_free(&repeats);
}

void wg_lower(wg_plan *plan, const wg_trace *source) {
  int results = plan->results.count, count = results + plan->finals.count;
  wg_tensor **outputs = wg_scratch(count, sizeof(wg_tensor *));
  plan->trace = wg_trace_new(WG_STAGING);
  if (!wg_open(plan->trace)) return;
  for (int i = 0; i < source->inputs.count; i++) {
    const wg_tensor *input = source->inputs.at[i];
    wg_tensor *twin = wg_placeholder(input->shape, input->dtype, plan->trace->serial);
    if (!wg_failed()) wg_stand_for(twin, input);
    wg_bind(plan->trace, twin, source->values.at[i]);
  }
  for (int i = 0; i < count; i++)
    outputs[i] = i < results ? plan->results.at[i] : plan->finals.at[i - results];
  wg_context outer = wg_now;
  wg_now.inlines = true;
  wg_replay(source, plan->trace->inputs.at, outputs, count);
  wg_now = outer;
  wg_stage_of(outputs, count);
  wg_close();

  wg_list_free(&plan->results);
  wg_list_free(&plan->finals);
  for (int i = 0; i < count && !wg_failed(); i++)
    wg_list_push(i < results ? &plan->results : &plan->finals, outputs[i]);
  if (!wg_failed()) merge_repeats(plan);
}
