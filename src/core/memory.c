#include "core/memory.h"

#include "core/error.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

wg_usage wg_in_use;

// Each op makes a few small blocks (a tensor, a node, a scalar's storage), and malloc would be most
// of its cost, so freed ones wait on a list for their size. AddressSanitizer must see every free.
enum { GRAIN = 16, SIZES = 16, MOST_SPARES = __has_feature(address_sanitizer) ? 0 : 1 << 14 };

typedef struct spare {
  struct spare *next;
} spare;

static struct {
  spare *first;
  int count;
} spares[SIZES];

// Blocks of a class have (class + 1) * GRAIN bytes. Those of no bytes wrap round, past every class.
static size_t size_class(size_t bytes) { return (bytes - 1) / GRAIN; }

static spare *take_spare(size_t size) {
  spare *block = spares[size].first;
  spares[size].first = block->next;
  spares[size].count--;
  return block;
}

bool (*wg_evict)(size_t bytes);

#ifdef NDEBUG
#define is_doomed() false
#define count_bytes(change) (void)0
#else
long wg_allocations_until_failure;
size_t wg_allocated_bytes;
#define is_doomed() (--wg_allocations_until_failure == 0)
#define count_bytes(change) (wg_allocated_bytes += (change))
#endif

__attribute__((noinline, cold)) void wg_free_spares(void) {
  for (int size = 0; size < SIZES; size++)
    while (spares[size].count) free(take_spare(size));
}

__attribute__((noinline, cold)) static void *after_clearing_up(size_t bytes) {
  do {
    wg_free_spares();
    void *block = malloc(bytes);
    if (block) return block;
  } while (wg_evict && wg_evict(bytes));
  return NULL;
}

static void *find_block(size_t bytes) {
  size_t size = size_class(bytes);
  if (size < SIZES && spares[size].first) return take_spare(size);
  if (size < SIZES && MOST_SPARES > 0) bytes = (size + 1) * GRAIN;
  void *block = malloc(bytes);
  return block ? block : after_clearing_up(bytes);
}

void *wg_allocate(size_t bytes) {
  void *block = is_doomed() ? NULL : find_block(bytes);
  count_bytes(block ? bytes : 0);
  if (!block)
    wg_fail(WG_OUT_OF_MEMORY,
            "the heap has no room for %zu more bytes beside the %zu that tensors hold. Free tensors with "
            "scope() or dispose(), or use a smaller batch",
            bytes, wg_in_use.bytes);
  return block;
}

void wg_free(void *block, size_t bytes) {
  count_bytes(block ? -bytes : 0);
  size_t size = size_class(bytes);
  if (!block || size >= SIZES || spares[size].count >= MOST_SPARES) {
    free(block);
    return;
  }
  spare *freed = block;
  freed->next = spares[size].first;
  spares[size].first = freed;
  spares[size].count++;
}

void *wg_make_room(void *items, int count, int *capacity, size_t item_bytes) {
  if (count < *capacity) return items;
  if (!WG_EXPECT(count * item_bytes < INT32_MAX / 2, WG_OUT_OF_MEMORY, "a list cannot grow past %d items",
                 count))
    return NULL;
  int larger = count ? 2 * count : 8;
  void *moved = wg_allocate(larger * item_bytes);
  if (!moved) return NULL;
  if (count) memcpy(moved, items, count * item_bytes);
  wg_free(items, *capacity * item_bytes);
  *capacity = larger;
  return moved;
}

char *wg_copy_text(const char *text) {
  char *copy = text ? wg_allocate(strlen(text) + 1) : NULL;
  return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

void wg_free_text(char *text) {
  if (text) wg_free(text, strlen(text) + 1);
}
