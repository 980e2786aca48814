// Tokens to a tree, by recursive descent. After a failure every token is WG_END, so each loop ends by itself.
#include "core/text.h"
#include "core/trace.h"
#include "ops/ops.h"
#include "program/lexer.h"

#include <math.h>
#include <string.h>

enum { MOST_QUOTED = 40 };

typedef struct {
  wg_program *program;
  wg_lexer lexer;
  wg_token token, previous;
  int depth;
} parser;

// ---- Tokens ----

static void advance(parser *p) {
  p->previous = p->token;
  p->token = wg_next_token(&p->lexer);
}

static bool is_at(const parser *p, const char *symbol) {
  return !wg_failed() && !strcmp(p->token.symbol, symbol);
}

static bool accept(parser *p, const char *symbol) {
  bool found = is_at(p, symbol);
  if (found) advance(p);
  return found;
}

static bool spells(const wg_token *token, const char *word) {
  return token->kind == WG_WORD && !strncmp(token->start, word, token->length) && !word[token->length];
}

// Takes the token, and gives its text.
static const char *take(parser *p) {
  advance(p);
  return wg_program_text(p->program, p->previous.start, p->previous.length);
}

static double take_number(parser *p) {
  char *numeral = (char *)take(p), *minus = strchr(numeral, *"−"); // in an exponent
  if (minus) memmove(minus + 1, minus + strlen("−"), strlen(minus + strlen("−")) + 1), *minus = '-';
  return wg_failed() ? 0 : wg_read_number(numeral);
}

static bool is_at_tight_comma(const parser *p) {
  return is_at(p, ",") && p->previous.kind == WG_NUMERAL &&
         p->previous.source.end_column == p->token.source.column && p->token.start[1] >= '0' &&
         p->token.start[1] <= '9';
}

#define SHOWN(token) ((token).length < MOST_QUOTED ? (token).length : MOST_QUOTED), (token).start

static void fail_for_want_of(const parser *p, const char *wanted) {
  if (p->token.kind <= WG_BREAK)
    WG_FAIL_AT(p->token.source, WG_PARSE, "the statement ends where %s should be. It must fit on one line",
               wanted);
  WG_FAIL_AT(p->token.source, WG_PARSE, "\"%.*s\" stands where %s should be", SHOWN(p->token), wanted);
}

// An expression has ended, and what follows cannot. That is where the usual slips show.
static void fail_after_expression(const parser *p, const char *wanted) {
  wg_token token = p->token;
  if (is_at_tight_comma(p))
    WG_FAIL_AT(token.source, WG_PARSE, WG_DECIMAL_COMMA);
  else if (token.kind == WG_NUMERAL && p->previous.kind == WG_NUMERAL)
    WG_FAIL_AT(
        token.source, WG_PARSE,
        "two numbers stand side by side. A number has one point at most, and no separator of thousands");
  else if (token.kind == WG_NUMERAL || token.kind == WG_WORD || is_at(p, "("))
    WG_FAIL_AT(token.source, WG_PARSE,
               "an operator is missing between \"%.*s\" and \"%.*s\". To multiply, write *, as in 2 * x. To "
               "call, write sin(x)",
               SHOWN(p->previous), SHOWN(token));
  else if (is_at(p, "="))
    WG_FAIL_AT(token.source, WG_PARSE, "= gives a name, once in a statement. To compare, write ==");
  else if (is_at(p, ","))
    WG_FAIL_AT(token.source, WG_PARSE, "a comma parts the arguments of a call, or a list in square brackets");
  fail_for_want_of(p, wanted);
}

static void close_with(parser *p, const char *bracket, const char *wanted) {
  if (!accept(p, bracket)) fail_after_expression(p, wanted);
}

// ---- Expressions ----

// Gives `e` the text from `start` to the last token that was taken.
static wg_expr *spanning(const parser *p, wg_source start, wg_expr *e) {
  e->source = (wg_source){start.line, start.column, p->previous.source.end_column};
  return e;
}

static wg_expr *constant(const parser *p, wg_expr_kind kind, double value) {
  wg_expr *e = wg_expr_new(p->program, kind, NULL);
  e->number = value;
  return e;
}

static wg_expr *operation(const parser *p, const wg_operator *operator, wg_expr * operand) {
  wg_expr *e = wg_expr_new(p->program, WG_A_CALL, operator->op->name);
  e->operator= operator;
  e->op = operator->op;
  return wg_adopt(e, operand);
}

static wg_expr *expression(parser *p, wg_precedence least);

// The parser recurs through here alone, so the limit bounds its stack.
static wg_expr *nested(parser *p, wg_precedence least) {
  int level = least != WG_NEGATES || !is_at(p, "("); // -(x) is one level
  p->depth += level;
  if (p->depth > WG_MAX_NESTING)
    WG_FAIL_AT(p->previous.source, WG_LIMIT,
               "an expression nests more than %d levels deep. Split it into statements", WG_MAX_NESTING);
  wg_expr *e = wg_failed() ? constant(p, WG_A_NULL, 0) : expression(p, least);
  p->depth -= level;
  return e;
}

static bool is_at_label(const parser *p) {
  wg_lexer ahead = p->lexer;
  return p->token.kind == WG_WORD && !strcmp(wg_next_token(&ahead).symbol, "=");
}

// The arguments of a call, or the items of a list.
static wg_expr *sequence(parser *p, wg_expr *e) {
  bool is_call = e->kind == WG_A_CALL;
  const char *bracket = is_call ? ")" : "]";
  while (!is_at(p, bracket) && !wg_failed()) {
    const char *label = is_call && is_at_label(p) ? take(p) : NULL;
    if (label) advance(p);
    wg_adopt(e, nested(p, WG_COMPARES))->last->label = label;
    if (is_at_tight_comma(p)) e->tight_comma = p->token.source.column;
    if (!accept(p, ",")) break;
  }
  close_with(p, bracket, is_call ? "a comma or )" : "a comma or ]");
  return e;
}

static const struct keyword {
  const char *word;
  wg_expr_kind kind;
  double value;
} KEYWORDS[] = {{"true", WG_A_FLAG, 1},         {"True", WG_A_FLAG, 1},    {"false", WG_A_FLAG, 0},
                {"False", WG_A_FLAG, 0},        {"null", WG_A_NULL},       {"None", WG_A_NULL},
                {"inf", WG_A_NUMBER, INFINITY}, {"nan", WG_A_NUMBER, NAN}, {0}};

static const struct keyword *keyword_at(const parser *p) {
  for (const struct keyword *k = KEYWORDS; k->word; k++)
    if (spells(&p->token, k->word)) return k;
  return NULL;
}

static wg_expr *atom(parser *p) {
  wg_source start = p->token.source;
  const struct keyword *keyword = keyword_at(p);
  wg_expr *e;
  if (accept(p, "(")) {
    e = nested(p, WG_COMPARES);
    close_with(p, ")", "a )");
    return e;
  }
  if (accept(p, "[")) {
    e = sequence(p, wg_expr_new(p->program, WG_A_LIST, NULL));
  } else if (keyword) {
    advance(p);
    e = constant(p, keyword->kind, keyword->value);
  } else if (p->token.kind == WG_NUMERAL) {
    e = constant(p, WG_A_NUMBER, take_number(p));
  } else if (p->token.kind == WG_QUOTED) {
    e = wg_expr_new(p->program, WG_A_STRING, take(p));
  } else {
    if (p->token.kind != WG_WORD) fail_for_want_of(p, "a number, a name or a bracket");
    const char *name = take(p);
    e = accept(p, "(") ? sequence(p, wg_expr_new(p->program, WG_A_CALL, name))
                       : wg_expr_new(p->program, WG_A_NAME, name);
  }
  return spanning(p, start, e);
}

static void refuse_range(const parser *p) {
  if (is_at(p, ":"))
    WG_FAIL_AT(p->token.source, WG_PARSE,
               "write slice(x, dim, start, end) for a range, or select(x, dim, i)");
}

// An atom, and any [i] and .field after it. x[i, j] is x[i][j].
static wg_expr *selection(parser *p) {
  wg_source start = p->token.source;
  wg_expr *e = atom(p);
  for (;; spanning(p, start, e)) {
    if (accept(p, "[")) {
      do {
        refuse_range(p);
        wg_expr *pick = wg_adopt(wg_expr_new(p->program, WG_A_PICK, NULL), e);
        e = spanning(p, start, wg_adopt(pick, nested(p, WG_COMPARES)));
      } while (accept(p, ","));
      refuse_range(p);
      close_with(p, "]", "a ]");
    } else if (accept(p, ".")) {
      if (!spells(&p->token, "values") && !spells(&p->token, "indices"))
        WG_FAIL_AT(
            p->previous.source, WG_PARSE,
            "only .values and .indices follow a dot. Call a function by its name alone, as in sum(x) or "
            "transpose(x, 0, 1)");
      e = wg_adopt(wg_expr_new(p->program, WG_A_FIELD, take(p)), e);
    } else {
      return e;
    }
  }
}

static wg_expr *signed_operand(parser *p) {
  wg_source start = p->token.source;
  if (accept(p, "+")) return nested(p, WG_NEGATES);
  if (!accept(p, "-")) return selection(p);
  wg_expr *e = nested(p, WG_NEGATES);
  if (e->kind == WG_A_NUMBER)
    e->number = -e->number; // so that -1 is a plain number, as 1 is
  else
    e = operation(p, wg_operator_of(&wg_op_neg), e);
  return spanning(p, start, e);
}

static const wg_operator *binary_operator_at(const parser *p) {
  for (const wg_operator *o = wg_operators; o->symbol; o++)
    if (is_at(p, o->symbol)) return o;
  return NULL;
}

// Takes operators of at least this precedence.
static wg_expr *expression(parser *p, wg_precedence least) {
  wg_source start = p->token.source;
  wg_expr *e = signed_operand(p);
  bool has_compared = false;
  for (const wg_operator *o; (o = binary_operator_at(p)) && o->precedence >= least;) {
    if (has_compared)
      WG_FAIL_AT(p->token.source, WG_PARSE, "comparisons do not chain. Write logicalAnd(a < b, b < c)");
    has_compared = o->precedence == WG_COMPARES;
    advance(p);
    wg_expr *right = o->precedence == WG_RAISES ? nested(p, WG_RAISES) : expression(p, o->precedence + 1);
    e = spanning(p, start, wg_adopt(operation(p, o, e), right));
  }
  return e;
}

// ---- Statements ----

static void declare_shape(parser *p, wg_dims *shape) {
  shape->count = 0;
  while (!accept(p, "]") && !wg_failed()) {
    wg_token token = p->token;
    if (token.kind != WG_NUMERAL) fail_for_want_of(p, "an extent, which is a whole number,");
    double extent = take_number(p);
    if (extent != floor(extent))
      WG_FAIL_AT(token.source, WG_PARSE, "an extent is a whole number, and this is %g", extent);
    wg_blame_source(token.source);
    *shape = wg_dims_insert(*shape, shape->count, wg_narrow_extent((int64_t)fmin(extent, 0x1p62)));
    if (!is_at(p, "]") && !accept(p, ",")) fail_for_want_of(p, "a comma or ]");
  }
}

static void declare(parser *p, wg_statement *s) {
  s->shape.count = -1;
  bool has_colon = accept(p, ":");
  if (has_colon && accept(p, "[")) declare_shape(p, &s->shape);
  for (wg_input_type type = 0; type <= WG_OF_BOOLS; type++) {
    if (!spells(&p->token, wg_input_types[type])) continue;
    s->type = type;
    advance(p);
    break;
  }
  if (p->token.kind > WG_BREAK || !strcmp(p->previous.symbol, ":"))
    WG_FAIL_AT(p->token.source, WG_PARSE,
               "an input is declared as in \"input x: [4, 3]\", and then int or bool if it is not float");
}

static wg_statement *statement(parser *p) {
  wg_statement *s = wg_program_allocate(p->program, sizeof *s);
  wg_source start = p->token.source;
  bool is_input = spells(&p->token, "input") && !is_at_label(p);
  if (is_input) advance(p);
  if (p->token.kind != WG_WORD)
    fail_for_want_of(p, is_input ? "the input's name" : "a name, as in \"y = x * x\",");
  if (keyword_at(p))
    WG_FAIL_AT(p->token.source, WG_PARSE, "\"%.*s\" has a meaning already. Choose another name",
               SHOWN(p->token));
  s->name = take(p);
  const wg_statement *earlier = wg_lookup(p->program, s->name);
  if (earlier)
    WG_FAIL_AT(p->previous.source, WG_PARSE,
               "\"%.*s\" was defined on line %d, and a name keeps its value. Choose another",
               SHOWN(p->previous), earlier->source.line);
  if (is_input) {
    declare(p, s);
  } else {
    if (!accept(p, "=")) fail_for_want_of(p, "=, as in \"y = x * x\",");
    s->value = expression(p, WG_COMPARES);
    if (p->token.kind > WG_BREAK) fail_after_expression(p, "an operator or the end of the line");
  }
  s->source = (wg_source){start.line, start.column, p->previous.source.end_column};
  s->origin = p->token.origin;
  wg_define(p->program, s);
  return s;
}

wg_program *wg_parse(const char *text, size_t length) {
  wg_program *program = wg_failed() ? NULL : wg_allocate(sizeof *program);
  if (!program) return NULL;
  *program = (wg_program){0};
  wg_context outer = wg_now;
  parser p = {program, {text, text + length, 1, 1}, .token.symbol = ""};
  advance(&p);
  for (wg_statement **end = &program->first; p.token.kind != WG_END; advance(&p)) {
    if (p.token.kind == WG_BREAK) continue;
    *end = statement(&p);
    end = &(*end)->next;
  }
  if (!wg_failed()) wg_resolve(program);
  wg_now = outer;
  if (!wg_failed()) return program;
  wg_program_free(program);
  return NULL;
}
