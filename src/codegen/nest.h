// A nest of loops that computes one buffer, and on the way all that is inlined into it.
//
// The loops over the dims that are kept are outside those over the dims that are reduced. A short dim, such
// as the 3 of a point, is written out, so that its elements share their work. One loop moves by whole
// vectors.
#pragma once

#include "codegen/function.h"

enum { WG_MOST_UNROLLED = 16, WG_MOST_PARTS = 16 };

// The shape that the loops of such a node cover.
const wg_dims *wg_nest_shape(const wg_node *root);

// How many elements of that shape one pass of the innermost loop covers.
int wg_unrolled_count(const wg_node *root);

// Sets the nest's vector axis to the cheapest. Gives whether that suits the memory as well as the engine's
// own kernels would: whole vectors, in the order of their addresses.
bool wg_choose_vector_axis(const wg_plan *plan, wg_generated *g);

// It also sets how the nest is run.
void wg_write_nest(const wg_plan *plan, wg_generated *g, wg_module_text *module);
