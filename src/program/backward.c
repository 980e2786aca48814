// A backward program is what the engine's own sweep applies, when it runs on placeholders.
#include "program/backward.h"

#include "program/run.h"
#include "transform/reverse.h"

static wg_tensor *named(wg_tensor *t, wg_statement *statement, bool is_gradient, int32_t line) {
  wg_now.source = (wg_source){line};
  return WG_APPLY(naming, (&(wg_naming){statement, is_gradient}), t);
}

static wg_tensor *naming_steps(const wg_node *n) { return n->in[0]; }

static wg_tensor *naming_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)i;
  wg_statement *statement = ((const wg_naming *)n->attrs)->statement;
  return named(g, statement, true, statement->read_on);
}

const wg_op wg_op_naming = {.name = "identity",
                            .class = WG_LINEAR,
                            .attrs_bytes = offsetof(wg_naming, is_gradient) + sizeof(int),
                            .decompose = naming_steps,
                            .vjp = naming_vjp};

static bool draws(const wg_statement *s) {
  for (const wg_expr *e = wg_first_step(s->value); e; e = wg_next_step(e))
    if (e->op && e->op->takes_key) return true;
  return false;
}

// A draw depends on those before it, which moved the generator on.
const wg_statement *wg_mark_needed(wg_program *program, wg_statement *output) {
  const wg_statement *shapeless = NULL;
  bool draws_later = false;
  output->is_needed = true;
  for (int at = program->count - 1; at >= 0; at--) {
    wg_statement *s = program->defined[at];
    if (!(s->is_needed |= s->is_asked || (draws_later && draws(s)))) continue;
    draws_later |= draws(s);
    if (!s->value && s->shape.count < 0) shapeless = s;
    for (const wg_expr *e = wg_first_step(s->value); e; e = wg_next_step(e))
      if (e->named) ((wg_statement *)e->named)->is_needed = true;
  }
  return shapeless;
}

// Runs what is needed. `sources` receives what each asked statement is before it is named.
static void run_forward(wg_program *program, wg_machine *m, wg_list *sources) {
  static const wg_dtype dtypes[] = {
      [WG_OF_FLOATS] = WG_FLOAT64, [WG_OF_INTS] = WG_INT32, [WG_OF_BOOLS] = WG_BOOL};
  for (wg_statement *s = program->first; s && !wg_failed(); s = s->next) {
    if (!s->is_needed) continue;
    wg_mark mark = wg_mark_temporaries();
    wg_now.source = s->source;
    wg_tensor *input = s->value ? NULL : wg_placeholder(s->shape, dtypes[s->type], m->stage);
    if (input && !wg_failed()) input->requires_grad = s->type == WG_OF_FLOATS;
    wg_evaluate(m, s, input);
    if (s->form == WG_ONE && !wg_failed()) {
      wg_tensor **top = &m->stack.at[s->results.at], *value = *top;
      wg_tensor *watched = s->is_asked ? wg_watch(value) : value;
      if (s->is_asked) wg_list_push(sources, watched);
      *top = wg_retain(named(watched, s, false, s->read_on = s->source.line));
      wg_release(value);
    }
    wg_drain(mark, NULL);
  }
}

static void run_backward(wg_reverse *sweep) {
  wg_mark mark = wg_mark_temporaries();
  for (const wg_node *n; (n = wg_reverse_next(sweep)); wg_drain(mark, NULL)) {
    for (int i = 0; i < n->count; i++)
      if (n->in[i] && wg_naming_of(n->in[i])) wg_naming_of(n->in[i])->statement->read_on = n->source.line;
    wg_reverse_step(sweep);
  }
}

// Applies both passes, and gives the placeholder for the output's cotangent.
static wg_tensor *run_both(wg_program *program, const wg_statement *output, uint32_t stage,
                           void (*report)(wg_flow flow)) {
  wg_machine m = {.stage = stage};
  wg_list sources = {0};
  wg_trace *tape = wg_trace_new(WG_TAPE);
  if (wg_open(tape)) {
    run_forward(program, &m, &sources);
    wg_close();
  }
  wg_tensor *seed = &wg_poison;
  wg_reverse *sweep = wg_reverse_new(tape, sources.at, sources.count);
  if (sweep) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is a sweep only if the statements ran
    const wg_tensor *y = m.stack.at[output->results.at];
    seed = wg_placeholder(y->shape, wg_is_float(y->dtype) ? y->dtype : WG_FLOAT64, stage);
    wg_reverse_seed(sweep, y, (wg_flow){WG_FLOWING, seed});
    run_backward(sweep);
  }
  int asked = 0;
  for (wg_statement *s = program->first; s && !wg_failed(); s = s->next) {
    if (!s->is_asked) continue;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each asked statement pushed one
    const wg_tensor *source = sources.at[asked++];
    wg_flow flow = wg_reverse_flow(sweep, source);
    if (!flow.value)
      named(s == output ? seed : wg_constant(source->shape, 0, WG_FLOAT64), s, true, s->source.line);
    flow.value = NULL;
    report(flow);
  }
  wg_reverse_free(sweep);
  wg_trace_free(tape);
  wg_list_free(&sources);
  wg_list_free(&m.stack);
  return seed;
}

// It is staged in float64, so that no number is rounded on its way back into text.
const wg_statement *wg_backward(wg_program *program, wg_statement *output, void (*report)(wg_flow flow)) {
  wg_context outer = wg_now;
  wg_now = (wg_context){.floor = wg_depth(),
                        .default_dtype = WG_FLOAT64,
                        .widens = true,
                        .spells_out = true,
                        .strong_zeros = outer.strong_zeros};
  wg_trace *staging = wg_trace_new(WG_STAGING), *raw = wg_trace_new(WG_CAPTURE),
           *tidy = wg_trace_new(WG_CAPTURE);
  const wg_statement *first = NULL;
  if (wg_open(staging)) {
    wg_tensor *seed = &wg_poison;
    if (wg_open(raw)) {
      seed = run_both(program, output, staging->serial, report);
      wg_close();
    }
    if (wg_open(tidy)) {
      wg_tidy(raw, staging->serial, seed->size == 1 ? seed : NULL);
      wg_close();
    }
    wg_close();
    if (!wg_failed()) first = wg_emit(program, tidy, output, seed->size == 1 ? NULL : &seed->shape);
  }
  wg_trace_free(tidy);
  wg_trace_free(raw);
  wg_trace_free(staging);
  wg_now = outer;
  return first;
}
