// Reverse mode: one loop from the end of a tape to its start.
#pragma once

#include "transform/flow.h"
#include "transform/pieces.h"

typedef struct {
  wg_trace *pending; // the nodes between the sources and the end that are still to be visited
  wg_trace *spent;   // visited nodes that own the name of an obstacle
  wg_list sources;   // each once
  wg_table flows;    // by key. A tensor that no source reaches has no entry
  wg_pieces pieces;  // parts of flows' values, which are not in `flows` yet
  wg_flow *shares;   // what the last visited node gave each of its inputs
  int widest;
  bool met_precomputed; // the tape uses a value that came from parameters by a path that it did not see
} wg_reverse;

enum { WG_EVERY_TENSOR = -1 };

// Prepares to differentiate by the sources. With WG_EVERY_TENSOR as their count, that is all that
// requires a gradient, results included. The sweep holds the nodes it needs, so the tape may go.
wg_reverse *wg_reverse_new(const wg_trace *tape, wg_tensor *const *sources, int count);
void wg_reverse_free(wg_reverse *sweep);

void wg_reverse_seed(wg_reverse *sweep, const wg_tensor *output, wg_flow flow);

// The next node that some path from an output has reached, or NULL at the end.
wg_node *wg_reverse_next(wg_reverse *sweep);

// Passes that node's flow on to its inputs. The values in `shares` are temporaries.
void wg_reverse_step(wg_reverse *sweep);

// Goes to the end. It leaves no `shares`, and so is free to put off a part of one.
void wg_reverse_run(wg_reverse *sweep);

wg_flow wg_reverse_flow(const wg_reverse *sweep, const wg_tensor *t);

// Pushes those of the node's inputs and outputs whose values its rule reads.
void wg_list_saved(const wg_node *n, wg_list *saved);
