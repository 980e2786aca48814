// The passes that pick faster kernels for a plan.
#pragma once

#include "compile/plan.h"

void wg_tune(wg_plan *plan);
