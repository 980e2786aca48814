// Text to tokens. The many ways to type one thing end here: the parser sees a single spelling.
#pragma once

#include "program/program.h"

typedef enum { WG_END, WG_BREAK, WG_NUMERAL, WG_WORD, WG_QUOTED, WG_SYMBOL } wg_token_kind;

typedef struct {
  wg_token_kind kind;
  wg_source source;
  const char *start; // as it was typed; a string without its quotes
  int length;
  const char *symbol; // in its plain spelling, and "" for any other kind
  int32_t origin;     // the N of a comment "# from line N" before it
} wg_token;

typedef struct {
  const char *at, *end;
  int32_t line, column;
} wg_lexer;

// After any failure, every token is WG_END.
wg_token wg_next_token(wg_lexer *lexer);

// Fails, and blames a stretch of the text.
#define WG_FAIL_AT(where, kind, ...) (wg_blame_source(where), wg_fail(kind, __VA_ARGS__))
void wg_blame_source(wg_source source);

#define WG_DECIMAL_COMMA "this looks like a decimal comma. Write a point, as in 0.5"
