// A tidy trace as statements. What the asked gradients do not need is left out, and a node that is used once
// is written inside its user, for as long as the line stays short and comes from one forward line.
#include "core/text.h"
#include "ops/ops.h"
#include "program/backward.h"
#include "program/run.h"

#include <math.h>
#include <string.h>

extern wg_op wg_op_expand, wg_op_full, wg_op_ones, wg_op_to, wg_op_zeros;

// The most ops and operands that are written inside another op. They also bound the recursion below.
enum { MOST_IN_A_RULE = 8, MOST_IN_USERS_OWN = 64 };

typedef struct {
  int uses, weight;
  bool is_named;    // by its user, which gives it a statement
  const char *name; // NULL if it is written inside its user
} fate;

typedef struct {
  wg_program *program;
  wg_table positions; // by address: where in the trace a tensor was made
  fate *fates;        // by position
  wg_statement *first, **end;
  int temporaries;
} emitter;

static fate *fate_of(const emitter *e, const wg_tensor *t) {
  const wg_entry *entry = wg_table_find(&e->positions, (uintptr_t)t);
  return entry ? &e->fates[entry->mark] : NULL;
}

// ---- Names ----

// Reserves the name, unless it is taken.
static bool reserve(wg_program *program, const char *name) {
  if (wg_lookup(program, name)) return false;
  wg_statement *s = wg_program_allocate(program, sizeof *s);
  s->name = name;
  wg_define(program, s);
  return true;
}

// Counts up `number` until the name is free. 1 is left out of a gradient's name.
static const char *fresh_name(wg_program *program, const char *of, int *number) {
  size_t room = (of ? strlen(of) : 0) + sizeof "d__2147483647";
  char *name = wg_program_allocate(program, room);
  do {
    if (wg_failed()) return "";
    ++*number;
    if (!of)
      wg_format(name, room, "t%d", *number);
    else if (*number == 1)
      wg_format(name, room, "d_%s", of);
    else
      wg_format(name, room, "d_%s_%d", of, *number);
  } while (!reserve(program, name));
  return name;
}

static const char *gradient_name(wg_program *program, wg_statement *s) {
  if (!s->gradient) s->gradient = fresh_name(program, s->name, &(int){0});
  return s->gradient;
}

// ---- Literals ----

static wg_expr *call_of(const emitter *e, const wg_op *op) {
  wg_expr *call = wg_expr_new(e->program, WG_A_CALL, op->name);
  call->op = op;
  call->operator= wg_operator_of(op);
  return call;
}

// A float32 that came from a short decimal gives that decimal.
static double as_typed(const wg_tensor *t) {
  double value = wg_item(t), decimal = rint(value * 1e6) / 1e6;
  return t->dtype == WG_FLOAT32 && (float)decimal == value ? decimal : value;
}

// The elements of `t` from `dim` on, as nested lists.
static wg_expr *elements(const emitter *e, wg_tensor t, int dim) {
  bool is_list = dim < t.shape.count;
  wg_expr *list = wg_expr_new(e->program,
                              is_list              ? WG_A_LIST
                              : t.dtype == WG_BOOL ? WG_A_FLAG
                                                   : WG_A_NUMBER,
                              NULL);
  if (!is_list) list->number = as_typed(&t);
  for (int i = 0; is_list && i < t.shape.at[dim] && !wg_failed(); i++) {
    wg_adopt(list, elements(e, t, dim + 1));
    t.data += (ptrdiff_t)t.strides[dim] * (ptrdiff_t)wg_itemsize(t.dtype);
  }
  return list;
}

static wg_expr *dtype_of(const emitter *e, const wg_tensor *t) {
  return wg_expr_new(e->program, WG_A_STRING, wg_dtype_word(t->dtype));
}

// Text makes floats of numbers, so a literal of another dtype has to say it.
static wg_expr *literal(const emitter *e, const wg_tensor *t) {
  wg_expr *values = elements(e, *t, 0);
  if (t->dtype == WG_FLOAT64 || t->dtype == WG_BOOL) return values;
  return wg_adopt(wg_adopt(call_of(e, &wg_op_to), values), dtype_of(e, t));
}

// One number throughout a shape.
static wg_expr *filling(const emitter *e, const wg_node *n) {
  wg_expr *value = elements(e, *n->in[0], 0);
  const wg_op *op = value->number == 1                        ? &wg_op_ones
                    : value->number || signbit(value->number) ? &wg_op_full
                                                              : &wg_op_zeros;
  wg_expr *call = wg_adopt(call_of(e, op), wg_read_attribute(e->program, &n->op->params[1], n->attrs));
  if (op == &wg_op_full) wg_adopt(call, value);
  if (n->out->dtype == WG_FLOAT64) return call;
  wg_expr *dtype = wg_adopt(call, dtype_of(e, n->out))->last;
  dtype->param = &wg_op_zeros.params[1];
  dtype->label = dtype->param->name;
  return call;
}

// ---- Expressions ----

static wg_expr *expression(const emitter *e, const wg_node *n);

// Whether an operand of the node is a tensor of this dtype, which a plain number beside it would take.
static bool sets_dtype(const wg_node *n, wg_dtype dtype) {
  for (int i = 0; i < n->count; i++)
    if (n->in[i] && !wg_is_literal(n->in[i]) && n->in[i]->dtype == dtype &&
        !(i < 32 && n->op->positions >> i & 1))
      return true;
  return false;
}

// Takes `t` from among the outputs of its node.
static wg_expr *one_of(const emitter *e, wg_expr *outputs, const wg_tensor *t) {
  int j = 0;
  while (t->node->outs[j] != t) j++;
  if (t->node->op->form == WG_VALUES_AND_INDICES)
    return wg_adopt(wg_expr_new(e->program, WG_A_FIELD, j ? "indices" : "values"), outputs);
  wg_expr *position = wg_expr_new(e->program, WG_A_NUMBER, NULL);
  position->number = j;
  return wg_adopt(wg_adopt(wg_expr_new(e->program, WG_A_PICK, NULL), outputs), position);
}

static wg_expr *operand(const emitter *e, const wg_node *n, int i) {
  const wg_tensor *t = n->in[i];
  if (wg_is_literal(t))
    return !t->shape.count && sets_dtype(n, t->dtype) ? elements(e, *t, 0) : literal(e, t);
  const char *name = fate_of(e, t)->name;
  if (!name) return expression(e, t->node);
  wg_expr *named = wg_expr_new(e->program, WG_A_NAME, name);
  return t->node->outs ? one_of(e, named, t) : named;
}

// The argument for a param, or NULL if it has the default. `i` counts the inputs.
static wg_expr *argument(const emitter *e, const wg_node *n, const wg_param *p, int *i) {
  if (p->kind >= WG_INT) return wg_read_attribute(e->program, p, n->attrs);
  if (p->kind == WG_LIST) {
    wg_expr *list = wg_expr_new(e->program, WG_A_LIST, NULL);
    while (*i < n->count && !wg_failed()) wg_adopt(list, operand(e, n, (*i)++));
    return list;
  }
  const wg_tensor *t = n->in[(*i)++];
  if (!t || p->kind == WG_KEY || (p->fallback != WG_UNSET && wg_is_literal(t) && wg_item(t) == p->fallback))
    return NULL;
  return operand(e, n, *i - 1);
}

// -(a * b) is written -a * b.
static wg_expr *negation(const emitter *e, wg_expr *product) {
  wg_expr *factor = product;
  while (factor->op == &wg_op_mul || factor->op == &wg_op_div) factor = factor->first;
  if (factor->kind == WG_A_NUMBER) {
    factor->number = -factor->number;
    return product;
  }
  wg_expr *parent = factor->parent, *minus = wg_adopt(call_of(e, &wg_op_neg), factor);
  if (!parent) return minus;
  minus->parent = parent;
  minus->next = factor->next;
  factor->next = NULL;
  parent->first = minus;
  return product;
}

static wg_expr *expression(const emitter *e, const wg_node *n) {
  const wg_op *op = n->op;
  if (op == &wg_op_naming || op == &wg_op_identity) return operand(e, n, 0);
  if (op == &wg_op_expand && wg_is_literal(n->in[0])) return filling(e, n);
  if (op == &wg_op_neg) {
    wg_expr *x = operand(e, n, 0);
    return wg_failed() ? x : negation(e, x);
  }
  wg_expr *call = call_of(e, op);
  bool has_gap = false;
  int i = 0;
  for (const wg_param *p = op->params; p->name && !wg_failed(); p++) {
    wg_expr *given = argument(e, n, p, &i);
    has_gap |= !given && p->presence != WG_NAMED;
    if (!given) continue;
    given->param = p;
    if (has_gap || p->presence == WG_NAMED || (p->kind == WG_FLAG && p->presence == WG_REQUIRED))
      given->label = p->name;
    wg_adopt(call, given);
  }
  return call;
}

// ---- Statements ----

static wg_statement *append(emitter *e, const char *name) {
  wg_statement *s = *e->end = wg_program_allocate(e->program, sizeof *s);
  e->end = &s->next;
  s->name = name;
  return s;
}

static void declare(emitter *e, const char *name, wg_dims shape, wg_input_type type) {
  wg_statement *s = append(e, name);
  s->shape = shape;
  s->type = type;
}

// A use from another forward line counts twice, so that each statement has one line to name.
static void count_uses(const emitter *e, const wg_trace *trace) {
  bool draws_later = false;
  for (int at = trace->count - 1; at >= 0; at--) {
    const wg_node *n = trace->nodes[at];
    const wg_naming *naming = wg_naming_of(n->out);
    if (naming && naming->is_gradient && naming->statement->is_asked) e->fates[at].uses++;
    if (n->op->takes_key && !e->fates[at].uses) e->fates[at].uses = draws_later;
    draws_later |= n->op->takes_key && e->fates[at].uses;
    for (int i = 0; e->fates[at].uses && i < n->count; i++) {
      if (!n->in[i] || !n->in[i]->node) continue;
      fate *input = fate_of(e, n->in[i]);
      input->uses += naming || n->in[i]->node->source.line == n->source.line ? 1 : 2;
      input->is_named = naming;
    }
  }
}

static bool stands_alone(const emitter *e, const wg_node *n, fate *f) {
  bool is_trifle = n->count && n->op != &wg_op_identity;
  f->weight = 1;
  for (int i = 0; i < n->count; i++) {
    const fate *input = n->in[i] ? fate_of(e, n->in[i]) : NULL;
    f->weight += input && !input->name ? input->weight : 1;
    is_trifle &= !n->in[i] || wg_is_literal(n->in[i]);
  }
  if (n->outs) return true;
  if (f->is_named && f->uses == 1) return false;
  // Draws keep their number and their order, so that one seed gives both programs the same values.
  if (n->op->takes_key) return true;
  if (is_trifle) return false;
  return f->uses > 1 || f->weight > (n->by_rule ? MOST_IN_A_RULE : MOST_IN_USERS_OWN);
}

static void emit_node(emitter *e, const wg_node *n, fate *f) {
  const wg_naming *naming = wg_naming_of(n->out);
  if (!naming && !stands_alone(e, n, f)) return;
  f->name = !naming               ? fresh_name(e->program, NULL, &e->temporaries)
            : naming->is_gradient ? gradient_name(e->program, naming->statement)
                                  : naming->statement->name;
  const wg_tensor *x = naming ? n->in[0] : n->out;
  if (!x->node && x->stage) return; // an input
  wg_statement *s = append(e, f->name);
  s->value = expression(e, n);
  bool takes_in = naming && naming->is_gradient && x->node && x->node->by_rule && !fate_of(e, x)->name;
  s->origin = (takes_in ? x->node : n)->source.line;
}

const wg_statement *wg_emit(wg_program *program, const wg_trace *trace, wg_statement *output,
                            const wg_dims *cotangent) {
  emitter e = {program, .fates = wg_scratch(trace->count, sizeof(fate)), .end = &e.first};
  for (wg_statement *s = program->first; s; s = s->next) {
    if (s->is_asked) gradient_name(program, s); // these have first pick
    if (!s->value) declare(&e, s->name, s->shape, s->type);
  }
  if (cotangent) declare(&e, gradient_name(program, output), *cotangent, WG_OF_FLOATS);
  for (int at = 0; at < trace->count; at++)
    for (int j = 0; j < wg_output_count(trace->nodes[at]); j++)
      wg_table_add(&e.positions, (uintptr_t)wg_output(trace->nodes[at], j))->mark = at;
  if (!wg_failed()) count_uses(&e, trace);
  for (int at = 0; at < trace->count && !wg_failed(); at++)
    if (e.fates[at].uses) emit_node(&e, trace->nodes[at], &e.fates[at]);
  wg_table_free(&e.positions);
  return e.first;
}
