// The heapsort, against the C library's qsort.
#include "check.h"
#include "core/heapsort.h"

#include <stdlib.h>
#include <string.h>

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int main(void) {
  for (int count = 0; count < 200; count++) {
    int items[200], expected[200];
    for (int i = 0; i < count; i++) items[i] = expected[i] = (i * count * 7919 + i * i) % 1000;
    wg_heapsort(items, count, sizeof *items, by_value);
    qsort(expected, count, sizeof *expected, by_value);
    CHECK(!memcmp(items, expected, count * sizeof *items));
  }
  return CHECK_DONE();
}
