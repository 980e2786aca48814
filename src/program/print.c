// A tree as text, in one spelling and with no bracket to spare.
#include "core/text.h"
#include "program/program.h"

#include <math.h>

// The text is written twice: first with no room, to learn its length.
typedef struct {
  char *text;
  size_t length, room;
} printer;

__attribute__((format(printf, 2, 3))) static void say(printer *p, const char *format, ...) {
  va_list values;
  va_start(values, format);
  p->length +=
      wg_format_list(p->room ? p->text + p->length : NULL, p->room ? p->room - p->length : 0, format, values);
  va_end(values);
}

static wg_precedence precedence(const wg_expr *e) {
  if (e->kind == WG_A_NUMBER && signbit(e->number) && !isnan(e->number)) return WG_NEGATES;
  return e->operator? e->operator->precedence : WG_ATOM;
}

static bool needs_brackets(const wg_expr *e) {
  const wg_expr *parent = e->parent;
  if (!parent) return false;
  bool is_left = e == parent->first;
  if (!parent->operator) return parent->kind == WG_A_PICK && is_left && precedence(e) < WG_ATOM;
  switch (precedence(parent)) {
  case WG_RAISES: return precedence(e) < (is_left ? WG_ATOM : WG_NEGATES);
  case WG_COMPARES: return precedence(e) == WG_COMPARES;
  default: return precedence(e) < precedence(parent) + !is_left;
  }
}

static void say_start(printer *p, const wg_expr *e) {
  if (e->label) say(p, "%s=", wg_param_name(e->param));
  if (needs_brackets(e)) say(p, "(");
  switch (e->kind) {
  case WG_A_CALL: e->operator? say(p, e->first->next ? "" : "-") : say(p, "%s(", e->op->name); break;
  case WG_A_NAME: say(p, "%s", e->text); break;
  case WG_A_LIST: say(p, "["); break;
  case WG_A_NUMBER: e->text ? say(p, "%s", e->text) : say(p, "%.17g", e->number); break;
  case WG_A_FLAG: say(p, e->number ? "true" : "false"); break;
  case WG_A_STRING: say(p, "\"%s\"", e->text); break;
  case WG_A_NULL: say(p, "null"); break;
  default: break;
  }
}

static void say_between_children(printer *p, const wg_expr *e) {
  if (e->operator)
    say(p, " %s ", e->operator->symbol);
  else
    say(p, e->kind == WG_A_PICK ? "[" : ", ");
}

static void say_end(printer *p, const wg_expr *e) {
  if (e->kind == WG_A_FIELD) say(p, ".%s", e->text);
  if (e->kind == WG_A_LIST || e->kind == WG_A_PICK) say(p, "]");
  if ((e->kind == WG_A_CALL && !e->operator) || needs_brackets(e)) say(p, ")");
}

static void say_expression(printer *p, const wg_expr *e) {
  while (e) {
    for (say_start(p, e); e->first; say_start(p, e)) e = e->first;
    for (say_end(p, e); !e->next && e->parent; say_end(p, e)) e = e->parent;
    if (e->next) say_between_children(p, e->parent);
    e = e->next;
  }
}

static void say_statement(printer *p, const wg_statement *s) {
  if (s->value) {
    say(p, "%s = ", s->name);
    say_expression(p, s->value);
  } else {
    say(p, "input %s%s", s->name, s->shape.count >= 0 || s->type ? ":" : "");
    if (s->shape.count >= 0) say(p, " %s", wg_show(s->shape));
    if (s->type) say(p, " %s", wg_input_types[s->type]);
  }
  if (s->origin) say(p, "  # from line %d", s->origin);
  say(p, "\n");
}

const char *wg_print(wg_program *program, const wg_statement *first) {
  printer p = {0};
  for (const wg_statement *s = first; !wg_failed() && s; s = s->next) say_statement(&p, s);
  p = (printer){wg_program_allocate(program, p.length + 1), 0, p.length + 1};
  for (const wg_statement *s = first; !wg_failed() && s; s = s->next) say_statement(&p, s);
  return wg_failed() ? NULL : p.text;
}
