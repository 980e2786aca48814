// Making a plan, and running it.
#include "compile/plan.h"

#include "core/profile.h"
#include "core/state.h"
#include "ops/random.h"

#include <string.h>

wg_trace *wg_begin_compiling(void) {
  wg_trace *trace = wg_trace_new(WG_STAGING);
  if (trace) wg_bind(trace, wg_placeholder(WG_NO_DIMS, WG_BOOL, trace->serial), NULL);
  if (wg_open(trace)) return wg_compiling = trace;
  wg_trace_free(trace);
  return NULL;
}

static size_t address_bytes(const wg_plan *plan) {
  return plan->address_count * (sizeof(char *) + sizeof(wg_key));
}

const wg_code_generator *wg_generator_of_code, *wg_linked_generator;
void (*wg_tuner)(wg_plan *plan);

static void prepare_steps(wg_plan *plan) {
  for (int at = 0; at < plan->steps.count && !wg_failed(); at++)
    if (plan->steps.at[at].node->op->prepare) plan->steps.at[at].node->op->prepare(plan, at);
}

static void run_passes(wg_plan *plan, const wg_code_generator *generator) {
  void (*const passes[])(wg_plan *) = {wg_tuner,
                                       wg_lay_out_steps,
                                       prepare_steps,
                                       wg_recompute,
                                       generator ? generator->choose_steps : NULL,
                                       wg_fuse,
                                       wg_plan_arena,
                                       generator ? generator->write_code : NULL};
  wg_mark mark = wg_mark_temporaries();
  for (size_t i = 0; i < sizeof passes / sizeof *passes && !wg_failed(); i++, wg_drain(mark, NULL))
    if (passes[i]) passes[i](plan);
}

static wg_plan *compile(const wg_plan *draft, const wg_trace *source, const wg_code_generator *generator) {
  wg_plan *plan = wg_failed() ? NULL : wg_allocate(sizeof *plan);
  if (!plan) return NULL;
  *plan = (wg_plan){.argument_count = draft->argument_count,
                    .address_count = source->inputs.count + draft->results.count};
  for (int i = 0; i < draft->results.count; i++) wg_list_push(&plan->results, draft->results.at[i]);
  for (int i = 0; i < draft->finals.count; i++) wg_list_push(&plan->finals, draft->finals.at[i]);
  plan->addresses = wg_allocate(address_bytes(plan));
  if (!wg_failed()) {
    plan->keys = (wg_key *)(plan->addresses + plan->address_count);
    wg_lower(plan, source);
    run_passes(plan, generator);
  }
  if (!wg_failed() && !plan->is_refused) return plan;
  wg_plan_free(plan);
  return NULL;
}

wg_plan *wg_plan_new(wg_plan draft, const wg_trace *source) {
  wg_plan *plan = source && wg_generator_of_code ? compile(&draft, source, wg_generator_of_code) : NULL;
  if (source && !plan) plan = compile(&draft, source, NULL);
  wg_list_free(&draft.results);
  wg_list_free(&draft.finals);
  return plan;
}

wg_plan *wg_end_compiling(int argument_count, wg_tensor *const *results, int count) {
  wg_trace *source = wg_compiling;
  wg_plan draft = {.argument_count = argument_count};
  for (int i = 0; results && i < count; i++) wg_list_push(&draft.results, results[i]);
  wg_discharge(source, results ? &draft.finals : NULL);
  wg_close();
  wg_compiling = NULL;
  wg_plan *plan = wg_plan_new(draft, results ? source : NULL);
  wg_trace_free(source);
  return plan;
}

void wg_generated_free(wg_generated *generated) {
  if (!generated) return;
  // NOLINTBEGIN(bugprone-sizeof-expression): the items are pointers
  WG_FREE_ARRAY(generated->nodes);
  WG_FREE_ARRAY(generated->reads);
  WG_FREE_ARRAY(generated->writes);
  // NOLINTEND(bugprone-sizeof-expression)
  wg_unlink(generated->module);
  wg_release(generated->storage);
  wg_free(generated, sizeof *generated);
}

void wg_plan_free(wg_plan *plan) {
  if (!plan) return;
  for (int at = 0; at < plan->steps.count; at++) {
    wg_free(plan->steps.at[at].chain, sizeof(wg_chain));
    wg_generated_free(plan->steps.at[at].generated);
  }
  for (int i = 0; i < plan->places.count; i++) wg_release(plan->places.at[i].tensor);
  if (plan->keeper) plan->keeper->release(plan);
  WG_FREE_ARRAY(plan->steps);
  WG_FREE_ARRAY(plan->buffers);
  WG_FREE_ARRAY(plan->places);
  WG_FREE_ARRAY(plan->moving);
  wg_list_free(&plan->results);
  wg_list_free(&plan->finals);
  wg_trace_free(plan->trace);
  wg_release(plan->arena);
  wg_free(plan->addresses, address_bytes(plan));
  wg_free(plan, sizeof *plan);
}

bool wg_plan_fits(const wg_plan *plan) {
  const wg_trace *trace = plan->trace;
  for (int i = 0; i < trace->inputs.count; i++) {
    const wg_tensor *state = trace->values.at[i];
    if (state && (state->current == &wg_poison || state->requires_grad != trace->inputs.at[i]->requires_grad))
      return false;
  }
  return true;
}

// ---- A call ----

static void find_inputs(const wg_plan *plan, wg_tensor *(*argument)(int i)) {
  const wg_trace *trace = plan->trace;
  for (int i = 1; i < trace->inputs.count && !wg_failed(); i++) {
    wg_tensor *state = trace->values.at[i];
    if (i <= plan->argument_count) {
      plan->addresses[i] = wg_expect_values(argument(i - 1)) ? wg_dense(argument(i - 1))->data : NULL;
    } else if (state) {
      if (plan->finals.at[i]) wg_make_private(state);
      plan->addresses[i] = state->current->data;
    } else {
      plan->keys[i] = wg_next_draw();
      plan->addresses[i] = (char *)&plan->keys[i];
    }
  }
}

static void run_chain(wg_chain *chain) {
  wg_strided in[WG_MAX_CHAIN_INPUTS];
  for (int i = 0; i < chain->input_count; i++)
    in[i] = (wg_strided){chain->inputs[i]->data, chain->inputs[i]->dtype, chain->strides[i]};
  for (int m = 0; m < chain->count; m++)
    chain->steps[m].out = chain->is_stored[m] ? chain->nodes[m]->out->data : NULL;
  if (wg_profiler) wg_begin_span();
  wg_map_chain(&chain->nodes[0]->out->shape, in, chain->input_count, chain->steps, chain->count);
  if (!wg_profiler) return;
  for (int m = 0; m < chain->count; m++) wg_count_flops(chain->nodes[m]);
  wg_end_span(chain->count > 1 ? "fused" : chain->nodes[0]->op->name);
}

static void run_generated(const wg_generated *generated) {
  if (wg_profiler) wg_begin_span();
  generated->run(generated);
  if (!wg_profiler) return;
  for (int m = 0; m < generated->nodes.count; m++) wg_count_flops(generated->nodes.at[m]);
  wg_end_span(generated->nodes.count > 1 ? "fused" : generated->nodes.at[0]->op->name);
}

// Only interpreted kernels need this, since they find their operands through tensors.
static void follow_addresses(const wg_plan *plan) {
  for (int i = 0; i < plan->moving.count; i++) {
    const wg_moving_place *place = &plan->moving.at[i];
    place->tensor->data = plan->addresses[place->address] + place->offset;
  }
}

void wg_plan_execute(const wg_plan *plan) {
  const char *outer = wg_blamed;
  follow_addresses(plan);
  for (int at = 0; at < plan->steps.count && !wg_failed(); at++) {
    const wg_step *step = &plan->steps.at[at];
    if (step->generated) { // which cannot fail
      run_generated(step->generated);
      continue;
    }
    wg_blamed = wg_name_of(step->node->origin ? step->node->origin : step->node);
    if (step->chain)
      run_chain(step->chain);
    else
      wg_run_timed(step->node);
    if (wg_failed()) wg_undo_steps(plan, at);
  }
  wg_blamed = outer;
}

void wg_plan_run(const wg_plan *plan, wg_tensor *(*argument)(int i),
                 void (*deliver)(wg_tensor *const *results, int count)) {
  int inputs = plan->trace->inputs.count;
  wg_generator generator = wg_random;
  if (plan->keeper) plan->keeper->refresh(plan);
  find_inputs(plan, argument);
  for (int i = 0; i < plan->results.count; i++) {
    wg_tensor *result = wg_empty(plan->results.at[i]->shape, plan->results.at[i]->dtype);
    plan->addresses[inputs + i] = result->data;
    result->from_parameters = !wg_failed() && plan->results.at[i]->from_parameters;
    deliver(&result, 1);
  }
  if (!wg_failed()) wg_plan_execute(plan);

  if (wg_failed()) wg_random = generator;
  for (int i = 0; i < inputs && !wg_failed(); i++) {
    const wg_tensor *final = plan->finals.at[i];
    if (final && final->size && final->data != plan->addresses[i]) // NOLINTNEXTLINE(*NonNull*): it has data
      memcpy(plan->addresses[i], final->data, final->size * wg_itemsize(final->dtype));
  }
}
