#include "transform/strong_zeros.h"

#include "ops/ops.h"
#include "transform/replay.h"

// A placeholder may share its key with the batch that it stands for.
static uint64_t id_of(const wg_tensor *t) { return t->key + ((uint64_t)t->stage << 40); }

// `t` must be zero wherever `witness` is.
static void follow(const wg_tensor *t, wg_tensor *witness) {
  wg_entry_set(wg_table_add(wg_now.followed, id_of(t)), witness);
}

// Only a NaN is replaced. Elsewhere a zero share still has a derivative by its cotangent.
static wg_tensor *masked(wg_tensor *share, wg_tensor *witness) {
  return wg_where(wg_and(wg_isnan(share), wg_eq(witness, 0)), 0, share);
}

static wg_tensor *product_of(const wg_node *n, int i, wg_tensor *g, wg_tensor *factor) {
  wg_tensor *in[] = {factor, factor, n->in[n->count - 1]};
  in[i] = g;
  return wg_apply(n->op, in, n->count, n->attrs);
}

// A sum of products leaves out the factors that are not finite, unless one of them meets a cotangent.
static wg_tensor *mended_product(const wg_node *n, int i) {
  wg_tensor *g = n->in[i], *factor = n->in[!i], *is_finite = wg_isfinite(factor);
  wg_tensor *meetings = product_of(n, i, wg_to(wg_ne(g, 0), g->dtype), wg_to(wg_not(is_finite), g->dtype));
  return wg_where(wg_eq(meetings, 0), product_of(n, i, g, wg_where(is_finite, factor, 0)), n->out);
}

// A witness for the result of an op that mixes the elements of its input.
static wg_tensor *gathered(const wg_node *n, wg_tensor *witness) {
  witness = wg_abs(witness);
  wg_tensor *matrix = n->in[0], *b = n->in[1];
  if (!n->op->by_columns || !matrix || !b) return wg_total(witness);
  bool holds_vectors = n->out->shape.count < matrix->shape.count;
  return wg_sum(wg_expand(witness, b->shape), wg_one_dim(b, holds_vectors ? -1 : -2));
}

// A fused kernel hides its products, so its steps take its place.
static void take_steps(wg_node *n) {
  wg_list results = {0};
  wg_decompose(n, n->in, &results);
  for (int j = 0; j < results.count && n->outs; j++) {
    wg_release(n->outs[j]);
    n->outs[j] = wg_retain(results.at[j]);
  }
  if (results.count) n->out = wg_borrow(results.at[0]);
  wg_list_free(&results);
}

static void mend(wg_node *n) {
  const wg_op *op = n->op;
  wg_tensor *witness = NULL;
  int count = 0, at = 0;
  for (int i = 0; i < n->count; i++) {
    const wg_entry *entry = n->in[i] ? wg_table_find(wg_now.followed, id_of(n->in[i])) : NULL;
    if (entry) witness = entry->flow.value, at = i, count++;
  }
  if (!count || wg_is_whole(n->out->dtype)) return;
  bool is_made_of_steps = op->class == WG_COMPOSITE || op->class == WG_BILINEAR;
  if (is_made_of_steps && (op->decompose || op->decompose_all) && !op->subroutines) {
    take_steps(n);
    return;
  }
  // A zero that comes of a factor on the way is not strong, so an element keeps its first witness.
  bool keeps_witness = count == 1 && op->class == WG_ELEMENTWISE;
  wg_now.mend = NULL;
  if (count == 1 && n->count > 1 && !n->outs && op->class != WG_LINEAR)
    n->out = op->class == WG_BILINEAR ? mended_product(n, at)
                                      : masked(n->out, keeps_witness ? witness : gathered(n, witness));
  wg_now.mend = mend;
  for (int j = 0; j < wg_output_count(n); j++)
    follow(wg_output(n, j), keeps_witness ? witness : wg_output(n, j));
}

void wg_follow_zeros(wg_following *following, wg_tensor **g, int count) {
  *following = (wg_following){.outer = wg_now};
  wg_now.followed = &following->followed;
  wg_now.mend = mend;
  for (int j = 0; j < count; j++) {
    if (!g[j]) continue;
    g[j] = wg_identity(g[j]);
    follow(g[j], g[j]);
  }
}

void wg_stop_following(wg_following *following) {
  wg_table_free(&following->followed);
  wg_now = following->outer;
}
