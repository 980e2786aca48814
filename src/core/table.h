// A hash table from a tensor (by key or by address) to what a pass over a trace knows of it.
#pragma once

#include "core/op.h"

typedef struct {
  uint64_t id;  // 0 in a free slot
  wg_flow flow; // the table holds a reference to its value
  int32_t mark; // the pass's own
} wg_entry;

typedef struct {
  wg_entry *slots;
  int count, capacity;
} wg_table;

// FNV-1a, which goes on from `hash`. It is never 0, so it can be an id.
uint64_t wg_hash(uint64_t hash, const void *bytes, size_t count);

// NULL if there is no such entry.
wg_entry *wg_table_find(const wg_table *table, uint64_t id);

// Finds or makes an entry; pointers to the others go stale. On failure it gives a spare one that is
// in no table, so callers write on and look at wg_failed() afterwards.
wg_entry *wg_table_add(wg_table *table, uint64_t id);

// Makes room for `count` entries at once.
void wg_table_reserve(wg_table *table, int count);

void wg_entry_set(wg_entry *entry, wg_tensor *value);
void wg_table_free(wg_table *table);
