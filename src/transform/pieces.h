// The cotangents of small parts of a tensor, as in a loop over its rows. To pad each with zeros and add it
// would take time in the square of the length. So they wait, and are put in place together.
#pragma once

#include "core/table.h"
#include "core/trace.h"

typedef struct {
  wg_table newest; // by the id of a whole tensor. A mark is a position in `all`, from 1
  WG_ARRAY(struct wg_piece) all;
} wg_pieces;

// Whether the node takes a part of its input that is small enough to wait.
static inline bool wg_takes_a_piece(const wg_node *n) {
  return n->op->part && n->out->size < n->in[0]->size / 4;
}

// `g` is the cotangent of such a node. Gives whether the pieces that wait now weigh as much as the whole.
bool wg_add_piece(wg_pieces *pieces, uint64_t id, wg_node *n, wg_tensor *g);

// Lets the pieces of `id` wait among `others` instead, as those of `other_id`. It gives the same.
bool wg_move_pieces(wg_pieces *pieces, uint64_t id, wg_pieces *others, uint64_t other_id);

// The sum of the pieces that wait, each in its place; or NULL if there are none.
wg_tensor *wg_take_pieces(wg_pieces *pieces, uint64_t id);

void wg_pieces_free(wg_pieces *pieces);
