// A linear layer that follows a small embedding, as in a model of characters, is itself a table.
#pragma once

#include "compile/plan.h"

// Multiplies such an embedding once, and looks the products up.
void wg_multiply_tables(wg_plan *plan);
