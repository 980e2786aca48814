// Finds the repeats in straight-line code, such as the springs of a diagram, so that a loop can run them side
// by side in the lanes of a vector.
#pragma once

#include "compile/plan.h"

// Replaces some of these straight-line steps by batches, which are generated steps. Gives the new end of the
// range. Node m of repeat k is at m * repeats + k in a batch, and its writes are in that order too.
int wg_batch_steps(wg_plan *plan, int first, int end);
