#include "core/heapsort.h"

static void swap(char *a, char *b, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) {
    char kept = a[i];
    a[i] = b[i];
    b[i] = kept;
  }
}

void wg_heapsort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *)) {
  char *heap = items;
  // The heap grows towards the front, and then gives up its largest item, one at a time, to the back.
  for (size_t first = count / 2; count > 1;) {
    if (first)
      first--;
    else
      swap(heap, heap + --count * item_bytes, item_bytes);
    for (size_t at = first, next; (next = 2 * at + 1) < count; at = next) {
      if (next + 1 < count && compare(heap + next * item_bytes, heap + (next + 1) * item_bytes) < 0) next++;
      if (compare(heap + at * item_bytes, heap + next * item_bytes) >= 0) break;
      swap(heap + at * item_bytes, heap + next * item_bytes, item_bytes);
    }
  }
}
