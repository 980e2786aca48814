// Products whose weight is packed once, and again only when it changes.
#pragma once

#include "compile/plan.h"

void wg_pack_weights(wg_plan *plan);
