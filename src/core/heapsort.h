// qsort, in a quarter of the C library's code.
#pragma once

#include <stddef.h>

void wg_heapsort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *));
