#include "transform/repeats.h"

#include <string.h>

// Two values may share a hash, so the caller must compare.
static wg_tensor *first_with(wg_table *table, uint64_t hash, wg_tensor *t) {
  wg_entry *entry = wg_table_add(table, hash);
  if (entry->flow.value) return entry->flow.value;
  wg_entry_set(entry, t);
  return t;
}

wg_tensor *wg_first_scalar(wg_repeats *repeats, wg_tensor *scalar) {
  size_t bytes = wg_itemsize(scalar->dtype);
  wg_tensor *first = first_with(&repeats->scalars, wg_hash(scalar->dtype + 1, scalar->data, bytes), scalar);
  return first->dtype == scalar->dtype && !memcmp(first->data, scalar->data, bytes) ? first : scalar;
}

static bool is_same(const wg_node *a, const wg_node *b) {
  return a->op == b->op && a->count == b->count && !memcmp(a->in, b->in, a->count * sizeof(wg_tensor *)) &&
         !memcmp(a->attrs, b->attrs, a->op->attrs_bytes);
}

wg_tensor *wg_first_result(wg_repeats *repeats, const wg_node *n) {
  uint64_t hash = wg_hash((uintptr_t)n->op, n->in, n->count * sizeof(wg_tensor *));
  wg_tensor *first = first_with(&repeats->results, wg_hash(hash, n->attrs, n->op->attrs_bytes), n->out);
  return is_same(first->node, n) ? first : n->out;
}

void wg_repeats_free(wg_repeats *repeats) {
  wg_table_free(&repeats->scalars);
  wg_table_free(&repeats->results);
}
