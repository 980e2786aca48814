#include "core/table.h"

#include <string.h>

static wg_entry spare;

uint64_t wg_hash(uint64_t hash, const void *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001B3u;
  return hash ? hash : 1;
}

// The slot that holds `id`, or the free one where it belongs.
static wg_entry *slot_for(const wg_table *table, uint64_t id) {
  uint32_t mask = (uint32_t)table->capacity - 1, at = (uint32_t)(id * 0x9E3779B97F4A7C15u >> 32);
  while (table->slots[at & mask].id && table->slots[at & mask].id != id) at++;
  return &table->slots[at & mask];
}

wg_entry *wg_table_find(const wg_table *table, uint64_t id) {
  wg_entry *entry = table->count ? slot_for(table, id) : NULL;
  return entry && entry->id ? entry : NULL;
}

void wg_table_reserve(wg_table *table, int count) {
  if (count <= table->capacity / 2) return;
  if (!WG_EXPECT(count <= 1 << 25, WG_OUT_OF_MEMORY, "there is no room to follow %d tensors", count)) return;
  wg_table larger = {.count = table->count, .capacity = 16};
  while (larger.capacity < 2 * count) larger.capacity *= 2;
  larger.slots = wg_allocate(larger.capacity * sizeof(wg_entry));
  if (!larger.slots) return;
  memset(larger.slots, 0, larger.capacity * sizeof(wg_entry));
  for (int i = 0; i < table->capacity; i++)
    if (table->slots[i].id) *slot_for(&larger, table->slots[i].id) = table->slots[i];
  wg_free(table->slots, table->capacity * sizeof(wg_entry));
  *table = larger;
}

wg_entry *wg_table_add(wg_table *table, uint64_t id) {
  if (!wg_failed()) wg_table_reserve(table, table->count + 1);
  if (wg_failed()) return memset(&spare, 0, sizeof spare);
  wg_entry *entry = slot_for(table, id);
  table->count += !entry->id;
  entry->id = id;
  return entry;
}

void wg_entry_set(wg_entry *entry, wg_tensor *value) {
  if (entry == &spare) return;
  wg_retain(value);
  wg_release(entry->flow.value);
  entry->flow.value = value;
}

void wg_table_free(wg_table *table) {
  for (int i = 0; i < table->capacity; i++) wg_release(table->slots[i].flow.value);
  wg_free(table->slots, table->capacity * sizeof(wg_entry));
  *table = (wg_table){0};
}
