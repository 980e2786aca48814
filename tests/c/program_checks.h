// What must hold for any text at all. The fuzzer and program_test.c share it.
#pragma once

#include "core/trace.h"
#include "program/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void insist(bool holds, const char *what, const char *text) {
  if (holds) return;
  printf("%s (%s: %s)\n%s\n", what, wg_first_error.op, wg_first_error.message, text);
  fflush(stdout);
  abort();
}

// NULL if the text is refused.
static inline wg_program *recognized(const char *text, size_t length) {
  wg_program *program = wg_parse(text, length);
  for (const wg_statement *s = program ? program->first : NULL; s; s = s->next) {
    if (!s->unknown) continue;
    wg_program_free(program);
    return NULL;
  }
  return program;
}

// Printed text is a program, and prints as itself.
static inline void check_printed(const char *text) {
  wg_program *again = text ? recognized(text, strlen(text)) : NULL;
  const char *printed = again ? wg_print(again, again->first) : NULL;
  insist(printed ? !strcmp(printed, text) : !text || wg_first_error.kind == WG_OUT_OF_MEMORY,
         "this printed text is no round trip", text);
  wg_program_free(again);
}

// Whether running it could only be slow, for the size of a tensor that it asks for.
static inline bool has_large_numbers(const wg_program *program) {
  int calls = 0;
  for (const wg_statement *s = program->first; s; s = s->next) {
    for (int d = 0; !s->value && d < s->shape.count; d++)
      if (s->shape.at[d] > 4) return true;
    for (const wg_expr *e = wg_first_step(s->value); e; e = wg_next_step(e))
      if ((e->kind == WG_A_NUMBER && (e->number > 4 || e->number < -4)) ||
          (e->kind == WG_A_CALL && ++calls > 24))
        return true;
  }
  return false;
}

static inline void run_on_zeros(wg_program *program) {
  wg_list inputs = {0}, results = {0};
  for (const wg_statement *s = program->first; s; s = s->next)
    if (!s->value)
      wg_list_push(&inputs, wg_constant(s->shape.count < 0 ? WG_NO_DIMS : s->shape, 0,
                                        (wg_dtype[]){WG_FLOAT32, WG_INT32, WG_BOOL}[s->type]));
  wg_run(program, inputs.at, &results);
  wg_list_free(&inputs);
  wg_list_free(&results);
}

static inline void ignore(wg_flow flow) { (void)flow; }

// Of the last statement, by every input.
static inline void differentiate(wg_program *program) {
  wg_statement *output = NULL;
  for (wg_statement *s = program->first; s; s = s->next) (output = s)->is_asked = !s->value;
  if (output && output->form == WG_ONE && !wg_mark_needed(program, output))
    check_printed(wg_print(program, wg_backward(program, output, ignore)));
}

// Parses, prints, runs and differentiates as far as the text allows. Gives the first error, and clears it.
static inline wg_error_kind try_program(const char *bytes, size_t length) {
  char *text = memcpy(calloc(length + 1, 1), bytes, length);
  wg_usage before = wg_in_use;
  wg_mark mark = wg_mark_temporaries();
  wg_program *program = recognized(text, length);
  if (program) check_printed(wg_print(program, program->first));
  if (program && !wg_failed() && !has_large_numbers(program)) {
    run_on_zeros(program);
    if (!wg_failed()) differentiate(program);
  }
  wg_program_free(program);
  wg_drain(mark, NULL);
  insist(wg_in_use.tensors == before.tensors && wg_in_use.bytes == before.bytes, "tensors have leaked", text);
  insist(!wg_depth() && !wg_blamed && !wg_now.source.line && !wg_now.widens &&
             wg_now.default_dtype == WG_FLOAT32,
         "the engine has changed", text);
  free(text);
  wg_error_kind kind = wg_first_error.kind;
  wg_first_error.kind = WG_OK;
  return kind;
}
