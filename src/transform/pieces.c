#include "transform/pieces.h"

#include "core/heapsort.h"
#include "ops/ops.h"
#include "transform/flow.h"

typedef struct wg_piece {
  wg_node *node; // NULL once it has been taken
  wg_tensor *g;
  wg_part part;
  int earlier;     // the piece before it of the same tensor, from 1; or 0
  int64_t covered; // the elements in it and in those before it
} piece;

bool wg_add_piece(wg_pieces *pieces, uint64_t id, wg_node *n, wg_tensor *g) {
  wg_entry *newest = wg_table_add(&pieces->newest, id);
  int64_t covered = g->size + (newest->mark ? pieces->all.at[newest->mark - 1].covered : 0);
  if (!wg_failed()) WG_PUSH(pieces->all, (piece){n, g, n->op->part(n), newest->mark, covered});
  if (wg_failed()) return false;
  n->refs++;
  wg_retain(g);
  newest->mark = pieces->all.count;
  return covered >= n->in[0]->size;
}

static void release(piece *p) {
  wg_node_release(p->node);
  wg_release(p->g);
  *p = (piece){0};
}

bool wg_move_pieces(wg_pieces *pieces, uint64_t id, wg_pieces *others, uint64_t other_id) {
  wg_entry *newest = wg_table_find(&pieces->newest, id);
  bool is_full = false;
  while (newest && newest->mark) {
    piece *p = &pieces->all.at[newest->mark - 1];
    is_full = wg_add_piece(others, other_id, p->node, p->g);
    newest->mark = p->earlier;
    release(p);
  }
  return is_full;
}

void wg_pieces_free(wg_pieces *pieces) {
  for (int i = 0; i < pieces->all.count; i++) release(&pieces->all.at[i]);
  WG_FREE_ARRAY(pieces->all);
  wg_table_free(&pieces->newest);
}

// ---- Pieces along one dim of x, in the order of their starts ----

static wg_tensor *with_its_dim(const wg_tensor *x, const piece *p) {
  return wg_reshape(p->g, wg_dims_with(x->shape, p->part.dim, p->part.count));
}

static bool are_apart(const piece *p, int count) {
  for (int i = 0; i < count; i++)
    if (p[i].part.step != 1 || (i && p[i].part.start < p[i - 1].part.start + p[i - 1].part.count))
      return false;
  return true;
}

static wg_tensor *side_by_side(const wg_tensor *x, const piece *p, int count) {
  wg_tensor **parts = wg_scratch(2 * (size_t)count + 1, sizeof(wg_tensor *));
  int dim = p->part.dim, length = 0;
  for (int32_t i = 0, end = 0; i <= count && !wg_failed(); i++) {
    int32_t start = i < count ? p[i].part.start : wg_extent(x, dim);
    if (start > end) parts[length++] = wg_constant(wg_dims_with(x->shape, dim, start - end), 0, x->dtype);
    if (i == count) break;
    parts[length++] = with_its_dim(x, &p[i]);
    end = start + p[i].part.count;
  }
  return wg_cat_all(parts, length, dim);
}

static wg_tensor *scattered(const wg_tensor *x, const piece *p, int count) {
  wg_tensor **parts = wg_scratch(count, sizeof(wg_tensor *));
  int dim = p->part.dim;
  for (int i = 0; i < count && !wg_failed(); i++) parts[i] = with_its_dim(x, &p[i]);
  wg_tensor *joined = wg_cat_all(parts, count, dim);
  wg_dims along = joined->shape;
  for (int d = 0; d < along.count; d++) along.at[d] = d == dim ? along.at[d] : 1;
  wg_tensor *ids = wg_empty(along, WG_INT32);
  int32_t *id = (int32_t *)ids->data;
  for (int i = 0; i < count && !wg_failed(); i++)
    for (int32_t k = 0; k < p[i].part.count; k++) *id++ = p[i].part.start + k * p[i].part.step;
  return wg_scatter_add(wg_constant(x->shape, 0, x->dtype), dim, wg_expand(ids, joined->shape), joined);
}

static wg_tensor *in_place(const piece *p, int count) {
  const wg_tensor *x = p->node->in[0];
  if (count == 1)
    return wg_unslice(with_its_dim(x, p), p->part.dim, p->part.start, p->part.step,
                      wg_extent(x, p->part.dim));
  return are_apart(p, count) ? side_by_side(x, p, count) : scattered(x, p, count);
}

// Ties keep their order, so that a sum rounds the same way in every run.
static int by_place(const void *first, const void *second) {
  const piece *a = first, *b = second;
  if (a->part.dim != b->part.dim) return a->part.dim - b->part.dim;
  return a->part.start != b->part.start ? a->part.start - b->part.start : a->earlier - b->earlier;
}

wg_tensor *wg_take_pieces(wg_pieces *pieces, uint64_t id) {
  wg_entry *newest = wg_table_find(&pieces->newest, id);
  if (!newest || !newest->mark) return NULL;
  int count = 0;
  for (int at = newest->mark; at; at = pieces->all.at[at - 1].earlier) count++;
  piece *taken = wg_scratch(count, sizeof(piece));
  if (!taken) return &wg_poison;
  for (int i = 0; i < count; newest->mark = taken[i++].earlier) {
    taken[i] = pieces->all.at[newest->mark - 1];
    pieces->all.at[newest->mark - 1] = (piece){0};
  }
  wg_heapsort(taken, count, sizeof(piece), by_place);

  wg_tensor *sum = NULL;
  for (int first = 0, end = 0; first < count; first = end) {
    while (end < count && taken[end].part.dim == taken[first].part.dim) end++;
    wg_context outer = wg_enter_rule(taken[first].node);
    wg_tensor *term = in_place(taken + first, end - first);
    sum = sum ? wg_add(sum, term) : term;
    wg_now = outer;
  }
  for (int i = 0; i < count; i++) release(&taken[i]);
  return sum;
}
