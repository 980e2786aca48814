// Decides which steps become generated code, and which buffers are never stored.
#pragma once

#include "compile/plan.h"

// Replaces those steps by ones with a wg_generated, whose code is still to be written.
void wg_group_steps(wg_plan *plan);
