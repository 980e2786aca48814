// Straight-line code: a run of steps on scalars and small tensors, with a local for each element.
#pragma once

#include "codegen/function.h"

// Engines take much longer to optimise a longer function, and gain nothing by it.
enum { WG_LONGEST_RUN = 800 };

// About how many instructions the node would take, or 0 if it cannot be written so.
int wg_straight_length(const wg_node *n);

void wg_write_straight(const wg_plan *plan, const wg_generated *run, wg_module_text *module);

// A loop over the code of one repeat. It finds its operands and its results through a table of addresses.
void wg_write_batch(const wg_plan *plan, wg_generated *batch, wg_module_text *module);
