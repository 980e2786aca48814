// Changes to a plan's steps that come before they are grouped.
#pragma once

#include "compile/plan.h"

// A buffer is *spread* if it has this many bytes, and this many times the elements that it is computed from.
enum { WG_SPREAD_BYTES = 16 << 10, WG_SPREAD_RATIO = 8 };

void wg_rewrite_steps(wg_plan *plan);
