// A plan as text, a step a line.
#include "compile/plan.h"
#include "core/subroutine.h"
#include "core/text.h"

typedef struct {
  const wg_plan *plan;
  void (*write)(const char *text);
  int depth; // of bodies in bodies
} printer;

__attribute__((format(printf, 2, 3))) static void say(const printer *p, const char *format, ...) {
  char text[160];
  va_list values;
  va_start(values, format);
  wg_format_list(text, sizeof text, format, values);
  va_end(values);
  p->write(text);
}

// A tensor goes by its buffer, so a view has the name of what it looks at.
static void say_tensor(const printer *p, const wg_tensor *t) {
  const wg_buffer *buffer = wg_buffer_of(p->plan, t);
  if (buffer && p->plan->buffers.at[buffer->same_as].kind == WG_AN_INPUT)
    buffer = &p->plan->buffers.at[buffer->same_as];
  const wg_tensor *state =
      buffer && buffer->kind == WG_AN_INPUT ? p->plan->trace->values.at[buffer->index] : NULL;
  if (!buffer)
    t->shape.count ? say(p, "constant%s", wg_show(t->shape)) : say(p, "%g", wg_item(t));
  else if (buffer->kind == WG_IN_ARENA)
    say(p, "t%d", (int)(buffer - p->plan->buffers.at));
  else if (buffer->kind == WG_A_RESULT)
    say(p, "result%d", buffer->index);
  else if (state)
    state->name ? p->write(state->name) : say(p, "state%d", buffer->index);
  else if (buffer->index <= p->plan->argument_count)
    say(p, "argument%d", buffer->index - 1);
  else
    say(p, "key%d", buffer->index);
}

static void begin_line(const printer *p, const char *text) {
  for (int level = 0; level < p->depth; level++) p->write("| ");
  p->write(text);
}

static void say_plan(const printer *p);

static void say_node(const printer *p, const char *indent, const wg_node *n, const wg_node *finish) {
  int outputs = n->op->class == WG_EFFECT ? 0 : wg_output_count(n);
  begin_line(p, indent);
  for (int j = 0; j < outputs; j++) {
    const wg_tensor *out = wg_output(n, j);
    say_tensor(p, out);
    say(p, ": %s%s%s", wg_dtype_name(out->dtype), wg_show(out->shape), j + 1 < outputs ? ", " : " = ");
  }
  say(p, "%s(", n->op->name);
  for (int i = 0, said = 0; i < n->count; i++) {
    if (!n->in[i] || n->in[i] == p->plan->trace->inputs.at[0]) continue;
    if (said++) p->write(", ");
    say_tensor(p, n->in[i]);
  }
  say(p, finish ? ") then %s\n" : ")%s\n", finish ? finish->op->name : "");
  for (int k = 0; k < n->op->subroutines; k++)
    say_plan(&(printer){wg_subroutine_of(n, k)->plan, p->write, p->depth + 1});
}

static void say_generated(const printer *p, const wg_generated *generated) {
  begin_line(p, generated->kind);
  if (generated->is_nest && generated->vector_axis >= 0)
    say(p, " with vectors along dim %d", generated->vector_axis);
  p->write(":\n");
  for (int m = 0; m < generated->nodes.count; m++) say_node(p, "  ", generated->nodes.at[m], NULL);
}

static void say_plan(const printer *p) {
  const wg_plan *plan = p->plan;
  begin_line(p, "");
  say(p, "%d steps, in an arena of %d bytes\n", plan->steps.count, plan->arena->size);
  for (int at = 0; at < plan->steps.count; at++) {
    const wg_step *step = &plan->steps.at[at];
    if (step->generated) {
      say_generated(p, step->generated);
      continue;
    }
    bool is_fused = step->chain && step->chain->count > 1;
    if (is_fused)
      begin_line(p, "fused:\n");
    else
      say_node(p, "", step->node, step->finish);
    for (int m = 0; is_fused && m < step->chain->count; m++) say_node(p, "  ", step->chain->nodes[m], NULL);
  }
}

void wg_plan_print(const wg_plan *plan, void (*write)(const char *text)) {
  say_plan(&(printer){plan, write});
}
