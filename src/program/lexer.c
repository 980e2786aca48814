#include "program/lexer.h"

#include "core/trace.h"

#include <string.h>

void wg_blame_source(wg_source source) { wg_now.source = source; }

// ---- Characters ----

// The ranges of code points in each class, first and last.
// clang-format off
static const uint32_t SPACES[] = {
    '\t', '\t', '\v', '\f', ' ', ' ', 0xA0, 0xA0, 0xAD, 0xAD, 0x1680, 0x1680, 0x2000, 0x200F, 0x202F, 0x202F,
    0x205F, 0x2060, 0x3000, 0x3000, 0xFEFF, 0xFEFF, 0};
static const uint32_t LINE_ENDS[] = {'\n', '\n', '\r', '\r', 0x2028, 0x2029, 0};
static const uint32_t QUOTES[] = {'"', '"', '\'', '\'', 0x2018, 0x201F, 0};
// The alphabets and scripts, with their accents; then subscripts, the likes of ℓ, and mathematical italics.
static const uint32_t LETTERS[] = {
    'a', 'z', 'A', 'Z', '_', '_', 0xB5, 0xB5, 0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x2AF, 0x300, 0x37D, 0x386, 0x167F,
    0x1681, 0x1FFF, 0x3041, 0xD7A3, 0x2080, 0x2089, 0x2090, 0x209C, 0x2102, 0x2139, 0x1D400, 0x1D7CB, 0};
static const uint32_t DIGITS[] = {'0', '9', 0};

// Each is what may be typed, a space, and what that stands for. Longer ones come first.
static const char *const SYMBOLS[] = {
    "( (", ") )", ", ,", "** ^", "* *", "+ +", "- -", "== ==", "= =", "[ [", "] ]", "/ /", "^ ^", "@ @", ": :",
    ". .", "!= !=", "<= <=", "< <", ">= >=", "> >", "− -", "– -", "× *", "· *", "⋅ *", "∙ *", "∗ *", "÷ /",
    "≠ !=", "≤ <=", "≥ >=", NULL};

// What people bring from other languages, a space, and what to do instead.
static const char *const FOREIGN[] = {
    "// A comment starts with #. To divide and round down, write floor(a / b)",
    "% Write remainder(a, b)",
    "& Write logicalAnd(a, b)",
    "| Write logicalOr(a, b), or abs(x)",
    "{ An option is written name=value",
    "² Write x ^ 2",
    "³ Write x ^ 3",
    "√ Write sqrt(x)",
    NULL};
// clang-format on

// The bytes of the character at hand. One that is not UTF-8 is taken as it comes, and is in no class.
static int width(const wg_lexer *lexer) {
  int bytes = 1;
  while (bytes < 4 && (lexer->at[bytes] & 0xC0) == 0x80 && lexer->at[0] & 0x80) bytes++;
  return bytes;
}

static uint32_t code_point(const wg_lexer *lexer) {
  const uint8_t *at = (const uint8_t *)lexer->at;
  if (at[0] < 0x80) return at[0];
  int bytes = width(lexer);
  if (bytes != (at[0] >= 0xF0 ? 4 : at[0] >= 0xE0 ? 3 : 2) || at[0] < 0xC2) return 0xFFFD;
  uint32_t code = at[0] & 0x7F >> bytes;
  for (int i = 1; i < bytes; i++) code = code << 6 | (at[i] & 0x3F);
  return code < 0x80 ? 0xFFFD : code;
}

static bool is_at(const wg_lexer *lexer, const uint32_t *ranges) {
  for (uint32_t code = code_point(lexer); *ranges; ranges += 2)
    if (code >= ranges[0] && code <= ranges[1]) return true;
  return false;
}

static bool is_at_line_end(const wg_lexer *lexer) {
  return lexer->at == lexer->end || is_at(lexer, LINE_ENDS);
}

static void advance(wg_lexer *lexer) {
  int bytes = width(lexer);
  lexer->at += bytes;
  lexer->column += bytes == 4 ? 2 : 1;
}

static void skip_all(wg_lexer *lexer, const uint32_t *ranges) {
  while (is_at(lexer, ranges)) advance(lexer);
}

// Passes `text` if it is at hand, as far as a `stop` in it. Gives what follows that, or NULL.
static const char *skip_text(wg_lexer *lexer, const char *text, char stop) {
  const char *end = lexer->at;
  for (; *text != stop; text++)
    if (*text != *end++) return NULL;
  while (lexer->at < end) advance(lexer);
  return text + (stop != '\0');
}

static const char *skip_one_of(wg_lexer *lexer, const char *const *table) {
  const char *meaning = NULL;
  while (*table && !meaning) meaning = skip_text(lexer, *table++, ' ');
  return meaning;
}

// ---- Tokens ----

// Gives the N of "# from line N", and 0 for any other comment.
static int32_t skip_comment(wg_lexer *lexer) {
  int32_t origin = 0;
  if (skip_text(lexer, "# from line ", '\0'))
    for (; is_at(lexer, DIGITS) && origin < INT32_MAX / 100; advance(lexer))
      origin = 10 * origin + *lexer->at - '0';
  skip_all(lexer, SPACES);
  for (; !is_at_line_end(lexer); advance(lexer)) origin = 0;
  return origin;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static void skip_numeral(wg_lexer *lexer) {
  skip_all(lexer, DIGITS);
  if (skip_text(lexer, ".", '\0')) skip_all(lexer, DIGITS);
  wg_lexer exponent = *lexer;
  if (!skip_one_of(&exponent, (const char *[]){"e- ", "e+ ", "e− ", "e ", "E- ", "E+ ", "E− ", "E ", NULL}) ||
      !is_at(&exponent, DIGITS))
    return;
  skip_all(&exponent, DIGITS);
  *lexer = exponent;
}

static void read_string(wg_lexer *lexer, wg_token *token) {
  advance(lexer);
  token->start = lexer->at;
  while (!is_at_line_end(lexer) && *lexer->at && !is_at(lexer, QUOTES)) advance(lexer);
  token->length = (int)(lexer->at - token->start);
  if (is_at(lexer, QUOTES))
    advance(lexer);
  else
    WG_FAIL_AT(token->source, WG_PARSE, "this quote opens a string, which the line does not close");
}

static void read_symbol(wg_lexer *lexer, wg_token *token) {
  const char *advice = skip_one_of(lexer, FOREIGN), *symbol = advice ? NULL : skip_one_of(lexer, SYMBOLS);
  if (symbol) {
    token->symbol = symbol;
    return;
  }
  uint32_t code = code_point(lexer);
  if (!advice && (code < ' ' || code == 0xFFFD))
    WG_FAIL_AT(token->source, WG_PARSE,
               "the character with the code %d has no meaning here. Was the text read in the wrong encoding?",
               (int)code);
  if (!advice) advance(lexer);
  WG_FAIL_AT(token->source, WG_PARSE, "\"%.*s\" has no meaning here%s%s", (int)(lexer->at - token->start),
             token->start, advice ? ". " : "", advice ? advice : "");
}

wg_token wg_next_token(wg_lexer *lexer) {
  skip_all(lexer, SPACES);
  wg_token token = {.source = {lexer->line, lexer->column, lexer->column + 1}, .symbol = ""};
  if (*lexer->at == '#') token.origin = skip_comment(lexer);
  token.start = lexer->at;
  if (lexer->at == lexer->end || wg_failed()) return token;
  if (is_at(lexer, LINE_ENDS)) {
    if (!skip_text(lexer, "\r\n", '\0')) advance(lexer);
    lexer->line++;
    lexer->column = 1;
    token.kind = WG_BREAK;
    return token;
  }
  if (skip_text(lexer, ";", '\0')) {
    token.kind = WG_BREAK;
  } else if (is_digit(lexer->at[*lexer->at == '.'])) {
    token.kind = WG_NUMERAL;
    skip_numeral(lexer);
  } else if (is_at(lexer, LETTERS)) {
    token.kind = WG_WORD;
    while (is_at(lexer, LETTERS) || is_at(lexer, DIGITS)) advance(lexer);
  } else if (is_at(lexer, QUOTES)) {
    token.kind = WG_QUOTED;
    read_string(lexer, &token);
  } else {
    token.kind = WG_SYMBOL;
    read_symbol(lexer, &token);
  }
  if (token.kind != WG_QUOTED) token.length = (int)(lexer->at - token.start);
  token.source.end_column = lexer->column;
  if (wg_failed()) token.kind = WG_END;
  return token;
}
