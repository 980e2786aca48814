// What the files that run a tree share.
#pragma once

#include "core/trace.h"
#include "program/program.h"

typedef struct {
  wg_list stack;  // the results of the statements so far, and then of what this one has yet to use
  uint32_t stage; // if not 0, nothing is drawn: random ops get a placeholder of this stage for a key
} wg_machine;

// Pushes the statement's results. `input` is the value of an input.
void wg_evaluate(wg_machine *m, wg_statement *s, wg_tensor *input);

// The one tensor that an evaluated expression stands for. Its literal numbers take `numbers` as their dtype
// where they fit it. With WG_PLAIN they take that of the op that uses them.
enum { WG_PLAIN = -1 };
wg_tensor *wg_tensor_of(const wg_machine *m, const wg_expr *e, int numbers);

// Writes an argument that is not a tensor into the op's struct. NULL stands for the default.
void wg_write_attribute(const wg_machine *m, const wg_expr *e, const wg_param *param, void *attrs);

// The way back: the attribute as an argument, or NULL if it has the default.
wg_expr *wg_read_attribute(wg_program *program, const wg_param *param, const void *attrs);

// The word for a dtype in a program that was staged in float64, which there stands for any float.
const char *wg_dtype_word(wg_dtype dtype);
