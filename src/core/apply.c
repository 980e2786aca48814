// The one entry point: validate, infer, compute, record.
#include "core/profile.h"
#include "core/subroutine.h"

#include <string.h>

static void run_kernel(const wg_node *n) {
  wg_node dense = *n;
  wg_tensor *few[4];
  if (n->op->dense) {
    dense.in = n->count <= 4 ? few : wg_scratch(n->count, sizeof(wg_tensor *));
    for (int i = 0; dense.in && i < n->count; i++) dense.in[i] = n->in[i] ? wg_dense(n->in[i]) : NULL;
  }
  if (!wg_failed()) wg_run_timed(&dense);
}

// An output as `infer` expects to find it.
static wg_tensor *blank_output(const wg_node *n, wg_dtype dtype, uint32_t stage) {
  wg_tensor *out = wg_blank();
  if (wg_failed()) return out;
  unsigned types = n->op->types;
  out->dtype = types & WG_COMPARE ? WG_BOOL : types & WG_WIDEN && wg_is_whole(dtype) ? WG_INT32 : dtype;
  out->stage = stage;
  if (n->count) out->shape = n->in[0]->shape;
  return out;
}

// The cotangent of a sum is one number under a whole shape. An element-wise op on such inputs gives one too.
enum { SMALL = 1024 };

static bool has_uniform_inputs(const wg_node *n) {
  for (int i = 0; i < n->count; i++)
    for (int d = 0; d < n->in[i]->shape.count; d++)
      if (n->in[i]->strides[d] && n->in[i]->shape.at[d] > 1) return false;
  return true;
}

static void evaluate_once(const wg_node *n) {
  const void *elements[WG_MAX_MAP_INPUTS];
  for (int i = 0; i < n->count; i++) elements[i] = n->in[i]->data;
  memset(n->out->strides, 0, sizeof n->out->strides);
  if (wg_back_with(n->out, wg_itemsize(n->out->dtype))) n->op->loop(n)(1, n->out->data, elements);
}

static void evaluate_primitive(wg_node *n, wg_dtype dtype, uint32_t stage) {
  const wg_op *op = n->op;
  wg_tensor *out = n->out = blank_output(n, dtype, stage);
  if (wg_failed() || !op->infer(n) || wg_failed() || !wg_lay_out(out) || stage) return;
  if (op->view) {
    out->data = n->in[0]->data;
    if (op->view(n)) {
      wg_share(out, n->in[0]);
      return;
    }
  }
  if (op->loop && out->size > SMALL && has_uniform_inputs(n))
    evaluate_once(n);
  else if (wg_back(out))
    run_kernel(n);
}

// A node's output is always a tensor of its own, and a placeholder if any input is one.
static wg_tensor *output_from(const wg_tensor *value, uint32_t stage) {
  return stage ? wg_placeholder(value->shape, value->dtype, stage) : wg_alias(value);
}

// A composite is one node: its steps are not recorded, audited or mended.
static wg_context enter_composite(void) {
  wg_context outer = wg_now;
  wg_now.floor = wg_depth();
  wg_now.audit = NULL;
  wg_now.mend = NULL;
  return outer;
}

static void evaluate_composite(wg_node *n, wg_tensor *(*steps)(const wg_node *), uint32_t stage) {
  wg_context outer = enter_composite();
  n->out = output_from(steps(n), stage);
  wg_now = outer;
}

// A rule is judged by its result too, in the sweep.
static void audit(const wg_node *n) {
  if (!wg_now.audit || wg_now.by_rule) return;
  for (int j = 0; j < wg_output_count(n) && !wg_failed(); j++) wg_now.audit(n, wg_output(n, j), NULL);
}

// A path that no tape saw leaves this trace, so that an optimizer can say why a parameter had no gradient.
static bool comes_from_parameters(const wg_node *n) {
  if (wg_now.by_rule || wg_cuts_paths(n->op)) return false;
  for (int i = 0; i < n->count; i++)
    if (n->in[i] && (n->in[i]->from_parameters || (n->in[i]->version && n->in[i]->requires_grad)))
      return true;
  return false;
}

static void record(wg_node *n) {
  if (comes_from_parameters(n))
    for (int j = 0; j < wg_output_count(n); j++)
      wg_output(n, j)->from_parameters = !wg_is_whole(wg_output(n, j)->dtype);
  wg_record(n);
  if (wg_now.mend) wg_now.mend(n);
}

wg_tensor *wg_apply(const wg_op *op, wg_tensor **in, int count, const void *attrs) {
  if (wg_failed()) return &wg_poison;
  _Alignas(double) char own_attrs[WG_MAX_ATTRS_BYTES];
  if (op->attrs_bytes) memcpy(own_attrs, attrs, op->attrs_bytes);
  wg_node n = {.op = op, .count = count, .in = in, .attrs = own_attrs};
  wg_mark mark = wg_mark_temporaries();
  const char *outer = wg_blamed;
  if (!outer) wg_blamed = op->name;

  wg_dtype dtype = wg_conform(&n);
  uint32_t stage = wg_stage_of(in, count);
  bool by_parts = n.is_complex && op->complex_steps, is_primitive = op->infer && !by_parts;
  wg_tensor *(*steps)(const wg_node *) = by_parts ? op->complex_steps : op->decompose;
  bool is_timed = wg_profiler && !stage,
       is_inlined = !is_primitive && (wg_now.inlines || op->class == WG_MACRO);
  if (is_timed) wg_begin_span();
  if (wg_failed())
    n.out = &wg_poison;
  else if (is_primitive)
    evaluate_primitive(&n, dtype, stage);
  else if (is_inlined)
    n.out = steps(&n);
  else
    evaluate_composite(&n, steps, stage);
  if (is_timed) wg_end_span(op->name);
  if (!wg_failed() && !is_inlined) record(&n);

  wg_blamed = outer;
  audit(&n);
  return wg_drain(mark, wg_failed() ? &wg_poison : n.out);
}

// ---- The same for several outputs ----

static void set_outputs(wg_node *n, const wg_list *results) {
  if (wg_failed()) return;
  n->out = results->at[0];
  n->outs = results->at;
  n->out_count = results->count;
}

static void evaluate_primitives(wg_node *n, wg_dtype dtype, uint32_t stage, wg_list *results) {
  int outputs = n->op->subroutines ? wg_subroutine_of(n, 0)->results.count : n->op->outputs;
  for (int j = 0; j < outputs; j++) wg_list_push(results, blank_output(n, dtype, stage));
  set_outputs(n, results);
  if (wg_failed() || !n->op->infer(n)) return;
  for (int j = 0; j < results->count && !wg_failed(); j++)
    if (wg_lay_out(results->at[j]) && !stage) wg_back(results->at[j]);
  if (!stage) run_kernel(n);
}

static void adopt_values(wg_node *n, uint32_t stage, wg_list *results) {
  for (int j = 0; j < results->count && !wg_failed(); j++) {
    wg_tensor *value = results->at[j];
    results->at[j] = wg_retain(output_from(value, stage));
    wg_release(value);
  }
  set_outputs(n, results);
}

static void evaluate_composites(wg_node *n, uint32_t stage, wg_list *results) {
  wg_context outer = enter_composite();
  n->op->decompose_all(n, results);
  adopt_values(n, stage, results);
  wg_now = outer;
}

void wg_apply_all(const wg_op *op, wg_tensor **in, int count, const void *attrs, wg_list *results) {
  if (wg_failed()) return;
  if (op->form == WG_ONE && (op->class != WG_MACRO || op->decompose)) {
    wg_list_push(results, wg_apply(op, in, count, attrs));
    return;
  }
  _Alignas(double) char own_attrs[WG_MAX_ATTRS_BYTES];
  if (op->attrs_bytes) memcpy(own_attrs, attrs, op->attrs_bytes);
  wg_node n = {.op = op, .count = count, .in = in, .attrs = own_attrs};
  wg_mark mark = wg_mark_temporaries();
  const char *outer = wg_blamed;
  if (!outer) wg_blamed = wg_name_of(&n);

  bool is_macro = op->class == WG_MACRO;
  if (is_macro) wg_admit_complex(&n);
  wg_dtype dtype = is_macro ? WG_BOOL : wg_conform(&n);
  uint32_t stage = is_macro ? 0 : wg_stage_of(in, count);
  bool is_inlined = is_macro || (op->infer ? wg_now.spells_out && op->decompose_all : wg_now.inlines);
  bool is_timed = wg_profiler && !stage && !is_inlined;
  if (is_timed) wg_begin_span();
  if (!wg_failed()) {
    if (is_inlined)
      op->decompose_all(&n, results);
    else if (op->infer)
      evaluate_primitives(&n, dtype, stage, results);
    else
      evaluate_composites(&n, stage, results);
  }
  if (is_timed) wg_end_span(wg_name_of(&n));
  if (!wg_failed() && !is_inlined) record(&n);

  wg_blamed = outer;
  if (!is_inlined) audit(&n);
  wg_drain(mark, NULL);
}

void wg_apply_known(const wg_op *op, wg_tensor **in, int count, void *attrs, wg_list *results) {
  wg_node n = {.op = op, .count = count, .in = in, .attrs = attrs};
  adopt_values(&n, wg_stage_of(in, count), results);
  if (!wg_failed()) record(&n);
  audit(&n);
}
