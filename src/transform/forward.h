// Forward mode: one loop from the start of a tape to its end.
#pragma once

#include "transform/flow.h"

typedef struct {
  wg_tensor *const *sources;
  const wg_flow *flows; // one for each source
  int source_count;
  wg_tensor *const *outputs;
  int output_count;
} wg_tangents;

// Fills one flow for each output. Their values are temporaries.
void wg_forward(const wg_trace *tape, const wg_tangents *given, wg_flow *results);
