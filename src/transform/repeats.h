// Finds what a trace computes twice. Each function gives the first tensor that it was shown with that value.
#pragma once

#include "core/table.h"

typedef struct {
  wg_table scalars, results; // by hash
} wg_repeats;

// Each use of a number makes a constant of its own, so those are compared by value.
wg_tensor *wg_first_scalar(wg_repeats *repeats, wg_tensor *scalar);

// Nodes are compared by their op, their attributes and the addresses of their inputs. Their trace must hold
// them.
wg_tensor *wg_first_result(wg_repeats *repeats, const wg_node *n);

void wg_repeats_free(wg_repeats *repeats);
