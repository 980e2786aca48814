// Typed errors. The first failure is kept until the boundary reports it; until then every op gives
// the poison tensor and does nothing, so formulas need no checks between their steps.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The words in quotes are the `kind` of a WengertError.
typedef enum {
  WG_OK,
  WG_SHAPE,         // "Shape"
  WG_DTYPE,         // "DType"
  WG_INDEX,         // "Index"
  WG_ARGUMENT,      // "Argument"
  WG_TRACE,         // "Trace"
  WG_NON_FINITE,    // "NonFinite"
  WG_SINGULAR,      // "Singular"
  WG_LIMIT,         // "Limit"
  WG_OUT_OF_MEMORY, // "OutOfMemory"
  WG_PARSE,         // "Parse"
  WG_HOST,          // a callback threw, and JS holds the exception
} wg_error_kind;

enum { WG_MAX_NAME = 64 };

// A stretch of one line of a tensor program. Columns are in UTF-16 units, as an editor counts them, and all
// count from 1. The end is exclusive. A line of 0 stands for no program.
typedef struct {
  int32_t line, column, end_column;
} wg_source;

typedef struct {
  wg_error_kind kind;
  char op[WG_MAX_NAME];
  char message[512];
  wg_source source;
} wg_error;

extern wg_error wg_first_error;

// The op that errors are blamed on: the one that the caller named, not a step inside it.
extern const char *wg_blamed;

static inline bool wg_failed(void) { return wg_first_error.kind != WG_OK; }

// Always gives false, so that a check can end with `return wg_fail(...)`.
__attribute__((format(printf, 2, 3), cold)) bool wg_fail(wg_error_kind kind, const char *format, ...);

// Gives the condition, and fails unless it holds.
#define WG_EXPECT(condition, kind, ...) ((condition) || (wg_fail(kind, __VA_ARGS__), false))
