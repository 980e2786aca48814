// The allocator that everything goes through, and the counts that `memory()` reports.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  size_t tensors, bytes, peak_bytes;
} wg_usage;

extern wg_usage wg_in_use;

// Gives NULL, and fails with WG_OUT_OF_MEMORY, when the heap is full.
void *wg_allocate(size_t bytes);

// If it is set, a full heap asks it to release tensors, until it answers that it has none. It must not
// allocate.
extern bool (*wg_evict)(size_t bytes);

// Small blocks that wait to be used again lie scattered, and may be all that keeps free stretches apart.
void wg_free_spares(void);

#ifndef NDEBUG
// For tests: when this counts down to zero, that allocation fails.
extern long wg_allocations_until_failure;
// And the size of all the blocks that have not been freed.
extern size_t wg_allocated_bytes;
#endif

// `bytes` is what the block was allocated with. NULL is ignored.
void wg_free(void *block, size_t bytes);

// Gives an array with room for one item more than `count`: `items` itself, or a larger copy that
// replaces it. On failure it gives NULL, and `items` stays as it was.
void *wg_make_room(void *items, int count, int *capacity, size_t item_bytes);

#define WG_ARRAY(Item)   \
  struct {               \
    Item *at;            \
    int count, capacity; \
  }

// Appends an item, or fails.
#define WG_PUSH(array, ...)                                                                      \
  do {                                                                                           \
    void *room = wg_make_room((array).at, (array).count, &(array).capacity, sizeof *(array).at); \
    if (!room) break;                                                                            \
    (array).at = room;                                                                           \
    (array).at[(array).count++] = __VA_ARGS__;                                                   \
  } while (0)

#define WG_FREE_ARRAY(array) wg_free((array).at, (array).capacity * sizeof *(array).at)

char *wg_copy_text(const char *text);
void wg_free_text(char *text);
