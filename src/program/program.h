// Tensor programs: statements of text, as trees. docs/programs.md defines the language.
//
//   text -> lexer.c -> parser.c -> resolve.c -> tree -> run.c   -> ops
//                                                   -> print.c -> text
//   backward.c runs a tree and the reverse sweep on placeholders, tidy.c simplifies the nodes that this
//   records, and emit.c makes a tree of them again.
//
// A sum of many terms is a tree as deep as it is long, so trees are walked by their links, not by recursion.
#pragma once

#include "core/table.h"

enum { WG_MAX_NESTING = 256 };

typedef struct wg_statement wg_statement;
typedef struct wg_expr wg_expr;

// ---- Operators ----

typedef enum { WG_COMPARES = 1, WG_ADDS, WG_MULTIPLIES, WG_NEGATES, WG_RAISES, WG_ATOM } wg_precedence;

typedef struct {
  const char *symbol;
  const wg_op *op;
  wg_precedence precedence;
} wg_operator;

// Ends with a NULL symbol.
extern const wg_operator wg_operators[];

// NULL for an op that is written as a call.
const wg_operator *wg_operator_of(const wg_op *op);

// ---- Trees ----

typedef enum {
  WG_OF_FLOATS, // "float"
  WG_OF_INTS,   // "int"
  WG_OF_BOOLS,  // "bool"
} wg_input_type;

extern const char *const wg_input_types[3];

typedef enum {
  WG_A_CALL, // an operator too
  WG_A_PICK, // first[second]
  WG_A_FIELD,
  WG_A_NAME,
  WG_A_LIST,
  WG_A_NUMBER,
  WG_A_FLAG,
  WG_A_STRING,
  WG_A_NULL,
} wg_expr_kind;

// Where some results lie on the stack of a run.
typedef struct {
  int at, count;
} wg_range;

struct wg_expr {
  wg_expr_kind kind;
  wg_source source;
  const char *text; // of a function, a field, a name, a string or pi
  double number;    // of a number or a flag
  wg_expr *parent, *first, *last, *next;
  const wg_operator *operator;
  const char *label;   // of an argument that is given by name
  int32_t tight_comma; // of a call: the column of a comma between two digits, or 0

  // Set by wg_resolve.
  const wg_op *op;
  const wg_op *extension; // of `op`, or `op` itself: what the arguments were matched to
  const wg_param *param;  // of an argument
  const wg_statement *named;
  const wg_expr *literal; // the number, flag or list of them that this is, or that this names
  bool is_whole;          // it is made of whole numbers by +, - and *, so it may serve as a position
  wg_form form;

  wg_range results;
};

struct wg_statement {
  wg_statement *next;
  const char *name;
  wg_expr *value; // NULL for an input
  wg_source source;
  wg_form form;
  wg_range results;
  const wg_expr *unknown; // its first call or name that means nothing
  const char *gradient;   // what the backward program calls that
  wg_input_type type;
  wg_dims shape; // with a count of -1 if it is open

  int32_t origin; // the N of a comment "# from line N", or 0

  // For wg_backward.
  bool is_asked, is_needed;
  int32_t read_on; // the line that the sweep last came from
};

typedef struct {
  wg_statement *first;
  wg_table names; // by hash. A mark is a position in `defined`
  wg_statement **defined;
  int count, capacity;
  struct wg_block *blocks;
} wg_program;

// Zeroed memory that goes with the program. On failure it gives a spare block, so callers write on and look
// at wg_failed() before they follow a link.
void *wg_program_allocate(wg_program *program, size_t bytes);
const char *wg_program_text(wg_program *program, const char *text, size_t length);
void wg_program_free(wg_program *program);

wg_expr *wg_expr_new(wg_program *program, wg_expr_kind kind, const char *text);
wg_expr *wg_adopt(wg_expr *parent, wg_expr *child); // gives the parent

// A walk that comes to children before their parent, and ends with NULL.
wg_expr *wg_first_step(wg_expr *root);
wg_expr *wg_next_step(const wg_expr *e);

// Names. wg_lookup gives NULL for one that is not defined.
void wg_define(wg_program *program, wg_statement *statement);
wg_statement *wg_lookup(const wg_program *program, const char *name);

// A param's name in camelCase. The text lasts until the next call.
const char *wg_param_name(const wg_param *param);

// Whether it takes all the arguments that are left, as einsum's operands do.
static inline bool wg_takes_the_rest(const wg_param *p) { return p->kind == WG_LIST && !p[1].name; }

// ---- Text to tree, and back ----

// `text` has a NUL after `length` bytes. NULL on failure. A program with an `unknown` can only be freed.
wg_program *wg_parse(const char *text, size_t length);
void wg_resolve(wg_program *program);

// The text of a list of statements, which goes with the program.
const char *wg_print(wg_program *program, const wg_statement *first);

// ---- Running ----

// Pushes what each statement gives, in order. There is a tensor in `inputs` for each input.
void wg_run(wg_program *program, wg_tensor *const *inputs, wg_list *results);

// ---- Differentiating ----

// Marks what the output and the asked statements depend on. Gives an input among that with an open shape.
const wg_statement *wg_mark_needed(wg_program *program, wg_statement *output);

// The statements of the backward program, once that is done. `report` is told the flow at each asked one.
const wg_statement *wg_backward(wg_program *program, wg_statement *output, void (*report)(wg_flow flow));
