// A program's memory, links and names.
#include "ops/ops.h"
#include "program/program.h"

#include <string.h>

extern wg_op wg_op_matmul;

const wg_operator wg_operators[] = {
    {"+", &wg_op_add, WG_ADDS},          {"-", &wg_op_sub, WG_ADDS},
    {"*", &wg_op_mul, WG_MULTIPLIES},    {"/", &wg_op_div, WG_MULTIPLIES},
    {"@", &wg_op_matmul, WG_MULTIPLIES}, {"-", &wg_op_neg, WG_NEGATES},
    {"^", &wg_op_pow, WG_RAISES},        {"==", &wg_op_eq, WG_COMPARES},
    {"!=", &wg_op_ne, WG_COMPARES},      {"<", &wg_op_lt, WG_COMPARES},
    {"<=", &wg_op_le, WG_COMPARES},      {">", &wg_op_gt, WG_COMPARES},
    {">=", &wg_op_ge, WG_COMPARES},      {0},
};

const wg_operator *wg_operator_of(const wg_op *op) {
  for (const wg_operator *o = wg_operators; o->symbol; o++)
    if (o->op == op) return o;
  return NULL;
}

const char *const wg_input_types[3] = {"float", "int", "bool"};

const char *wg_param_name(const wg_param *param) {
  static char name[WG_MAX_NAME];
  char *to = name;
  for (const char *from = param->name; *from; from++) *to++ = *from == '_' ? *++from - 'a' + 'A' : *from;
  *to = '\0';
  return name;
}

// ---- Memory ----

// Trees are cut from large blocks, where they lie in the order of a walk. AddressSanitizer must see each
// part.
enum { LEAST_BLOCK = __has_feature(address_sanitizer) ? 0 : 1 << 13 };

struct wg_block {
  struct wg_block *older;
  size_t room, used;
  _Alignas(double) char content[];
};

void *wg_program_allocate(wg_program *program, size_t bytes) {
  static union {
    wg_expr expr;
    wg_statement statement;
  } spare;
  struct wg_block *block = program->blocks;
  if (!wg_failed() && (!block || block->used + bytes > block->room)) {
    size_t room = bytes > LEAST_BLOCK ? bytes : LEAST_BLOCK;
    if ((block = wg_allocate(sizeof *block + room))) {
      *block = (struct wg_block){program->blocks, room};
      program->blocks = block;
    }
  }
  if (wg_failed() || !block) return memset(&spare, 0, sizeof spare);
  char *part = block->content + block->used;
  block->used += (bytes + sizeof(double) - 1) / sizeof(double) * sizeof(double);
  return memset(part, 0, bytes);
}

const char *wg_program_text(wg_program *program, const char *text, size_t length) {
  char *copy = wg_program_allocate(program, length + 1);
  return wg_failed() ? "" : memcpy(copy, text, length);
}

void wg_program_free(wg_program *program) {
  if (!program) return;
  for (struct wg_block *block = program->blocks, *older; block; block = older) {
    older = block->older;
    wg_free(block, sizeof *block + block->room);
  }
  wg_table_free(&program->names);
  wg_free(program->defined, program->capacity * sizeof(wg_statement *));
  wg_free(program, sizeof *program);
}

// ---- Links ----

wg_expr *wg_expr_new(wg_program *program, wg_expr_kind kind, const char *text) {
  wg_expr *e = wg_program_allocate(program, sizeof *e);
  e->kind = kind;
  e->text = text;
  return e;
}

wg_expr *wg_adopt(wg_expr *parent, wg_expr *child) {
  *(parent->last ? &parent->last->next : &parent->first) = child;
  parent->last = child;
  child->parent = parent;
  return parent;
}

wg_expr *wg_first_step(wg_expr *root) {
  while (root && root->first) root = root->first;
  return root;
}

wg_expr *wg_next_step(const wg_expr *e) { return e->next ? wg_first_step(e->next) : e->parent; }

// ---- Names ----

// The id that the name has in the table, or the free one where it belongs.
static uint64_t id_of(const wg_program *program, const char *name) {
  uint64_t id = 1;
  const wg_entry *entry;
  do {
    id = wg_hash(id, name, strlen(name) + 1);
    entry = wg_table_find(&program->names, id);
  } while (entry && strcmp(program->defined[entry->mark]->name, name) != 0);
  return id;
}

wg_statement *wg_lookup(const wg_program *program, const char *name) {
  const wg_entry *entry = wg_table_find(&program->names, id_of(program, name));
  return entry ? program->defined[entry->mark] : NULL;
}

void wg_define(wg_program *program, wg_statement *statement) {
  if (wg_failed()) return;
  wg_statement **defined =
      wg_make_room(program->defined, program->count, &program->capacity, sizeof(wg_statement *));
  if (!defined) return;
  program->defined = defined;
  wg_table_add(&program->names, id_of(program, statement->name))->mark = program->count;
  defined[program->count++] = statement;
}
