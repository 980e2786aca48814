// Running a trace again on other values. This is vmap too: where a value has one more dimension than the
// placeholder that it replaces, that is a leading batch, and the ops it meets use their batch rules.
#pragma once

#include "core/trace.h"

// values[i] takes the place of trace->inputs.at[i]. Each of `outputs`, which may be NULL, is replaced by
// its new value. Only what they need is computed.
void wg_replay(const wg_trace *trace, wg_tensor *const *values, wg_tensor **outputs, int count);

// Pushes what the node's decomposition gives for these inputs.
void wg_decompose(const wg_node *n, wg_tensor **in, wg_list *results);
