// What the steps that make a backward program share.
#pragma once

#include "core/trace.h"
#include "program/program.h"

// An identity that carries a statement's name through a trace. Its rule carries the name to the gradient.
extern const wg_op wg_op_naming;

typedef struct {
  wg_statement *statement;
  int is_gradient;
} wg_naming;

// The op that made `t`, or NULL.
static inline const wg_op *wg_maker(const wg_tensor *t) { return t->node ? t->node->op : NULL; }

// NULL unless `t` was made by wg_op_naming.
static inline const wg_naming *wg_naming_of(const wg_tensor *t) {
  return wg_maker(t) == &wg_op_naming ? t->node->attrs : NULL;
}

// In a tidy trace, a tensor with values and no node is a literal: a number, or a list inside an identity.
static inline bool wg_is_literal(const wg_tensor *t) { return !t->node && !t->stage; }

// Applies the nodes again, in a simpler form, for the open trace to capture. `one`, a placeholder, is taken
// to be 1 unless it is NULL.
void wg_tidy(const wg_trace *trace, uint32_t stage, wg_tensor *one);

// The statements that compute the asked gradients of a tidy trace. `cotangent` is the shape of the output's,
// or NULL if that is no input.
const wg_statement *wg_emit(wg_program *program, const wg_trace *trace, wg_statement *output,
                            const wg_dims *cotangent);
