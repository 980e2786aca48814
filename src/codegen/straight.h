// Straight-line code: a run of steps on scalars and small tensors, with a local for each element.
#pragma once

#include "codegen/function.h"

// About how many instructions the node would take, or 0 if it cannot be written so.
int wg_straight_length(const wg_node *n);

void wg_write_straight(const wg_plan *plan, const wg_generated *run, wg_module_text *module);
