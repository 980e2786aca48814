// Says what each name and function of a tree means, and which param each argument is for.
#include "core/text.h"
#include "ops/ops.h"
#include "program/lexer.h"

#include <math.h>
#include <string.h>

static const double PI = 3.141592653589793;

// Whether two names are the same but for snake_case and camelCase.
static bool is_same_name(const char *a, const char *b) {
  if (*a != *b) return false;
  for (; *a && *b; a++, b++) {
    bool starts_word = *a == '_' || *b == '_';
    a += *a == '_' && a[1];
    b += *b == '_' && b[1];
    if (*a != *b && !(starts_word && (*a ^ *b) == ('a' ^ 'A') && *a >= 'A' && *b >= 'A')) return false;
  }
  return *a == *b;
}

// An op's extension, if it has one, and else the op.
static const wg_op *op_called(const char *name) {
  if (!strcmp(name, "ln")) name = "log";
  const wg_op *found = NULL;
  for (const wg_op *op = wg_first_op(); op; op = op->next)
    if (is_same_name(op->name, name) && (!found || op->extends)) found = op;
  return found;
}

static bool goes_by(const wg_param *p, const char *label) {
  return is_same_name(p->name, label) || (p->alias && is_same_name(p->alias, label));
}

// The first param from `p` on that the argument could be for, or NULL.
static const wg_param *param_for(const wg_expr *argument, const wg_param *p) {
  for (; p->name && p->kind != WG_KEY; p++)
    if (argument->label ? goes_by(p, argument->label) : p->presence != WG_NAMED) return p;
  return NULL;
}

// A flag that has its default is as good as not given.
static bool is_given(const wg_expr *argument, const wg_param *p) {
  const wg_expr *flag = p->kind == WG_FLAG ? argument->literal : NULL;
  return argument->kind != WG_A_NULL && !(flag && flag->kind == WG_A_FLAG && flag->number == p->fallback);
}

// Gives a call to the op that is extended, unless it has an argument for the extension.
static void choose_op(wg_expr *call) {
  const wg_op *plain = call->op->extends;
  if (!plain) return;
  const wg_param *next = call->op->params, *further = next;
  for (const wg_param *p = plain->params; p->name && p->kind != WG_KEY; p++) further++;
  for (const wg_expr *argument = call->first; argument; argument = argument->next) {
    const wg_param *p = param_for(argument, argument->label ? call->op->params : next);
    if (!p || (p >= further && is_given(argument, p))) return;
    if (!argument->label) next = p + 1;
  }
  call->op = plain;
}

static bool is_before(wg_source a, wg_source b) {
  return a.line < b.line || (a.line == b.line && a.column < b.column);
}

// False if it means nothing.
static bool find_meaning(const wg_program *program, const wg_statement *s, wg_expr *e) {
  if (e->kind == WG_A_CALL) {
    e->extension = e->op = e->op ? e->op : op_called(e->text);
    if (!e->op) return false;
    choose_op(e);
    e->form = e->op->form;
    return true;
  }
  if (e->kind == WG_A_NAME) {
    e->named = wg_lookup(program, e->text);
    if (e->named) {
      e->form = e->named->form;
      e->literal = e->named->value ? e->named->value->literal : NULL;
      return is_before(e->named->source, s->source);
    }
    if (strcmp(e->text, "pi") != 0 && strcmp(e->text, "π") != 0) return false;
    e->kind = WG_A_NUMBER;
    e->number = PI;
  }
  // A list of names is no literal: it could double with each statement.
  bool is_literal = e->kind == WG_A_NUMBER || e->kind == WG_A_FLAG || e->kind == WG_A_LIST;
  for (const wg_expr *item = e->first; item; item = item->next) is_literal &= item->literal == item;
  if (is_literal) e->literal = e;
  return true;
}

static bool is_whole(const wg_expr *e) {
  enum { EXACT_IN_FLOAT32 = 1 << 24 };
  if (e->kind == WG_A_NUMBER) return e->number == trunc(e->number) && fabs(e->number) <= EXACT_IN_FLOAT32;
  if (e->named) return e->named->value ? e->named->value->is_whole : e->named->type == WG_OF_INTS;
  bool whole = e->kind == WG_A_LIST || e->op == &wg_op_add || e->op == &wg_op_sub || e->op == &wg_op_mul ||
               e->op == &wg_op_neg;
  for (const wg_expr *child = e->first; child; child = child->next) whole &= child->is_whole;
  return whole;
}

// ---- Arguments ----

// "sum(x, dim?, keepdim=)". The text lasts until the next call.
static const char *usage(const wg_op *op) {
  static char text[200];
  int length = wg_format(text, sizeof text, "%s(", op->name);
  for (const wg_param *p = op->params; p->name && p->kind != WG_KEY; p++)
    length += wg_format(text + length, sizeof text - length, "%s%s%s", p == op->params ? "" : ", ",
                        wg_param_name(p),
                        p->presence == WG_REQUIRED ? ""
                        : p->presence == WG_NAMED  ? "="
                                                   : "?");
  wg_format(text + length, sizeof text - length, ")");
  return text;
}

static void match_arguments(wg_expr *call) {
  const wg_op *op = call->extension;
  const wg_param *next = op->params;
  unsigned given = 0;
  for (wg_expr *argument = call->first; argument && !wg_failed(); argument = argument->next) {
    const wg_param *p = argument->param = param_for(argument, argument->label ? op->params : next);
    wg_blame_source(argument->source);
    if (!p && argument->label)
      wg_fail(WG_ARGUMENT, "there is no option \"%.*s\". The call is %s", 40, argument->label, usage(op));
    else if (!p && next != op->params && next[-1].kind == WG_INTS)
      wg_fail(WG_ARGUMENT, "there is a surplus argument. Write %s as a list, such as [2, 3]", next[-1].name);
    else if (!p && call->tight_comma)
      WG_FAIL_AT(((wg_source){call->source.line, call->tight_comma, call->tight_comma + 1}), WG_PARSE,
                 WG_DECIMAL_COMMA);
    else if (!p)
      wg_fail(WG_ARGUMENT, "there is a surplus argument. The call is %s", usage(op));
    else if (given >> (p - op->params) & 1 && !wg_takes_the_rest(p))
      wg_fail(WG_ARGUMENT, "%s is given twice", wg_param_name(p));
    if (!p) return;
    if (argument->kind != WG_A_NULL || p->presence != WG_REQUIRED) given |= 1u << (p - op->params);
    if (!argument->label) next = p + !wg_takes_the_rest(p);
  }
  for (const wg_param *p = op->params; p->name; p++) {
    if (p->presence != WG_REQUIRED || given >> (p - op->params) & 1) continue;
    const char *call_is = usage(op);
    WG_FAIL_AT(call->source, WG_ARGUMENT, "%s is missing. %s%s%sThe call is %s", wg_param_name(p),
               p->meaning ? "It is " : "", p->meaning ? p->meaning : "", p->meaning ? ". " : "", call_is);
  }
}

static void check(wg_expr *e) {
  e->is_whole = is_whole(e);
  if (e->kind == WG_A_FIELD && e->first->form != WG_VALUES_AND_INDICES)
    WG_FAIL_AT(e->source, WG_ARGUMENT, "only the result of sort or topk has .%s. For a position, use argmax",
               e->text);
  if (e->kind != WG_A_CALL) return;
  const char *outer = wg_blamed;
  wg_blamed = e->op->name;
  match_arguments(e);
  bool is_extreme = !strcmp(e->op->name, "max") || !strcmp(e->op->name, "min");
  const wg_expr *dim = is_extreme && !wg_failed() ? e->first->next : NULL;
  if (dim && !dim->label && !dim->is_whole && dim->kind != WG_A_NULL)
    wg_fail(WG_ARGUMENT, "its second argument is a dim. To compare two values, write %simum(a, b)",
            e->op->name);
  wg_blamed = outer;
}

void wg_resolve(wg_program *program) {
  bool is_known = true;
  for (wg_statement *s = program->first; s; s = s->next) {
    for (wg_expr *e = wg_first_step(s->value); e; e = wg_next_step(e))
      if (!find_meaning(program, s, e) && (!s->unknown || is_before(e->source, s->unknown->source)))
        s->unknown = e;
    if (s->value) s->form = s->value->form;
    is_known &= !s->unknown;
  }
  for (wg_statement *s = program->first; s && is_known; s = s->next)
    for (wg_expr *e = wg_first_step(s->value); e && !wg_failed(); e = wg_next_step(e)) check(e);
}
