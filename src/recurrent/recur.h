// What the two ops of a recurrent layer share: `recur` goes along a sequence, and `recurBackward` comes back.
// kernels/recurrence.h describes their operands and results.
#pragma once

#include "ops/classes.h"
#include "recurrent/kernels/recurrence.h"

typedef struct {
  int32_t cell;
  bool reverse;
} wg_recur_attrs;

// The places of each op's operands and results.
enum { TERMS, WEIGHT, H0, C0, BIAS, PROJECTION, LENGTHS, OPERANDS };
enum { H, C, KEPT_GATES };
enum { GATES, BEFORE = WEIGHT + 1, GH, GC };
enum { DTERMS, DPRODUCT, DH0, DC0 };

static inline wg_cell wg_cell_of(const wg_node *n) { return ((const wg_recur_attrs *)n->attrs)->cell; }
static inline bool wg_is_reversed(const wg_node *n) { return ((const wg_recur_attrs *)n->attrs)->reverse; }
static inline int32_t wg_hidden_size(const wg_node *n) {
  return wg_extent(n->in[WEIGHT], 0) / wg_term_blocks(wg_cell_of(n));
}

// The two in terms of other ops, step by step.
void wg_unroll_recur(const wg_node *n, wg_list *results);
void wg_unroll_recur_backward(const wg_node *n, wg_list *results);
