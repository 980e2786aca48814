// The passes that pick faster kernels for a plan.
#pragma once

#include "compile/plan.h"

void wg_tune(wg_plan *plan);

// For tests, whose shapes are small: the kernels are picked even where they do not pay.
extern bool wg_ignores_costs;
