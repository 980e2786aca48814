// A nest of loops that computes one buffer, and on the way all that is inlined into it.
//
// The loops over the dims that are kept are outside those over the dims that are reduced. A short dim, such
// as the 3 of a point, is written out, so that its elements share their work. One loop moves by whole
// vectors.
//
// *Siblings* are sums of terms that share their work, such as those over the rows and over the columns of all
// pairs. They have one nest, with a loop over rows around one over columns.
#pragma once

#include "codegen/function.h"

enum { WG_MOST_UNROLLED = 16, WG_MOST_PARTS = 16 };

// The shape that the loops of such a node cover.
const wg_dims *wg_nest_shape(const wg_node *root);

// How many elements of that shape one pass of the innermost loop covers.
int wg_unrolled_count(const wg_node *root);

// If a shape has loops over rows and columns as siblings need, the dim of the columns; else -1.
int wg_column_dim(const wg_dims *shape);

// Sums can be siblings if this is the same for them, and not 0.
uint64_t wg_loops_of_sum(const wg_node *root);

// How many totals a part of the rows has for this sibling, and how they lie. The dim of the rows has stride
// 0.
int32_t wg_partial_sums(const wg_node *root, wg_dims *shape, int32_t *strides);

// Sets the nest's vector axis to the cheapest. Gives whether that suits the memory as well as the engine's
// own kernels would: whole vectors, in the order of their addresses.
bool wg_choose_vector_axis(const wg_plan *plan, wg_generated *g);

// It also sets how the nest is run.
void wg_write_nest(const wg_plan *plan, wg_generated *g, wg_module_text *module);
