// One element of a node's output, from the elements of its inputs. An input whose buffer is inlined is
// computed on the spot, and any other is loaded.
#pragma once

#include "codegen/function.h"
#include "kernels/reduce.h"

// A reduction of so few terms is written out, as an expression like any other.
enum { WG_FEW_TERMS = 8 };

// Whether the node is a sum, a maximum, a minimum or a norm of floats.
bool wg_is_fold(const wg_node *n);
static inline wg_fold wg_fold_of(const wg_node *n) { return (wg_fold)n->op->variant; }
static inline int32_t wg_terms_of(const wg_node *n) { return n->in[0]->size / n->out->size; }
static inline bool wg_is_long_fold(const wg_node *n) {
  return wg_is_fold(n) && wg_terms_of(n) > WG_FEW_TERMS;
}

// What a fold starts from, and the fold with one more term.
wg_value wg_identity_of(wg_function *f, const wg_node *n);
wg_value wg_folded(wg_function *f, const wg_node *n, wg_value total, wg_value term);

// A position in a tensor, with an entry for each dim.
typedef struct {
  wg_affine at[WG_MAX_DIMS];
} wg_index;

// Sets the entries of the `dims` in a shape to their `count`-th combination.
void wg_count_through(wg_index *index, const wg_dims *shape, unsigned dims, int32_t count);

// The element of `t` at an index of `ndim` entries, to which it is broadcast.
wg_value wg_operand(wg_function *f, const wg_tensor *t, const wg_index *index, int ndim);

// For an element-wise node, a fold of few terms, or a small product.
wg_value wg_element(wg_function *f, const wg_node *n, const wg_index *index);

// Whether each dim of the view runs along one dim of `whole`, the row-major tensor that fills its buffer.
// Only then can `whole` be inlined.
bool wg_runs_along_dims(const wg_plan *plan, const wg_tensor *view, const wg_tensor *whole);
