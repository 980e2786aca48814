// Fits buffers into the arena. Two may share a place if their lives do not overlap.
#include "compile/plan.h"
#include "core/heapsort.h"

#include <string.h>

static uint64_t aligned(uint64_t offset, size_t bytes) {
  uint64_t grain = bytes > 256 ? 64 : bytes > 8 ? 16 : 8;
  return (offset + grain - 1) / grain * grain;
}

// ---- Pools. An unrolled loop makes thousands of buffers of a few sizes, and to search for a gap for each
// would take quadratic time. Those of one size take turns in slots of that size.

enum { CROWD = 256, BYTES_WORTH_A_SEARCH = 256 }; // the second is for each buffer that the search passes

static bool is_pooled(const wg_table *sizes, const wg_buffer *buffer) {
  int32_t peers = wg_table_find(sizes, buffer->bytes + 1)->mark;
  return peers > CROWD && buffer->bytes / BYTES_WORTH_A_SEARCH < (size_t)peers;
}

// Gives where the pools end.
static uint64_t fill_pools(wg_buffer *const *buffers, int count, uint64_t end) {
  int steps = count ? buffers[count - 1]->first + 1 : 0;
  // Each buffer is on one list at a time: of those that die at one step, and then of the dead of its size.
  int *next = wg_scratch(count + 1, sizeof(int)), *dying = wg_scratch(steps, sizeof(int));
  wg_table dead = {0}; // by size. All the lists count from 1
  for (int i = 0, step = 0; i < count && !wg_failed(); i++) {
    for (; step < buffers[i]->first; step++) {
      for (int k; (k = dying[step]);) {
        wg_entry *pool = wg_table_add(&dead, buffers[k - 1]->bytes + 1);
        dying[step] = next[k];
        next[k] = pool->mark, pool->mark = k;
      }
    }
    wg_buffer *buffer = buffers[i];
    wg_entry *pool = wg_table_add(&dead, buffer->bytes + 1);
    if (pool->mark) {
      buffer->offset = buffers[pool->mark - 1]->offset;
      pool->mark = next[pool->mark];
    } else {
      end = aligned(end, buffer->bytes);
      buffer->offset = (size_t)end;
      end += buffer->bytes;
    }
    if (buffer->last < steps) next[i + 1] = dying[buffer->last], dying[buffer->last] = i + 1;
  }
  wg_table_free(&dead);
  return end;
}

// ---- The others go into the tightest gap ----

// `alive` is in the order of the offsets, and has room for one more. Gives where the buffer ends.
static uint64_t fit(wg_buffer **alive, int *count, wg_buffer *buffer) {
  int left = 0, best = 0;
  for (int i = 0; i < *count; i++)
    if (alive[i]->last >= buffer->first) alive[left++] = alive[i];
  uint64_t end = 0, offset = 0, tightest = UINT64_MAX;
  for (int i = 0; i <= left; i++) {
    uint64_t start = aligned(end, buffer->bytes), next = i < left ? alive[i]->offset : INT64_MAX;
    if (next >= start + buffer->bytes && next - start < tightest)
      best = i, offset = start, tightest = next - start;
    if (i < left) end = next + alive[i]->bytes;
  }
  buffer->offset = (size_t)offset;
  memmove(alive + best + 1, alive + best, (left - best) * sizeof(wg_buffer *));
  alive[best] = buffer;
  *count = left + 1;
  return offset + buffer->bytes;
}

static int by_birth(const void *a, const void *b) {
  const wg_buffer *first = *(wg_buffer *const *)a, *second = *(wg_buffer *const *)b;
  if (first->first != second->first) return first->first < second->first ? -1 : 1;
  return (first > second) - (first < second);
}

// Turns time round, and then fits the buffers in the order of their births.
static uint64_t fit_mirrored(wg_buffer **buffers, int count) {
  for (int i = 0; i < count; i++) {
    int first = buffers[i]->first;
    buffers[i]->first = -buffers[i]->last;
    buffers[i]->last = -first;
  }
  wg_heapsort(buffers, count, sizeof(wg_buffer *), by_birth);
  wg_buffer **alive = wg_scratch(count, sizeof(wg_buffer *));
  uint64_t size = 0;
  for (int i = 0, alive_count = 0; alive && i < count && size <= INT32_MAX; i++) {
    uint64_t end = fit(alive, &alive_count, buffers[i]);
    if (end > size) size = end;
  }
  return size;
}

uint64_t wg_pack(wg_buffer **buffers, int count) {
  wg_table sizes = {0};
  for (int i = 0; i < count; i++) wg_table_add(&sizes, buffers[i]->bytes + 1)->mark++;
  wg_buffer **pooled = wg_scratch(count, sizeof(wg_buffer *));
  int fitted = 0;
  for (int i = 0; i < count && !wg_failed(); i++) {
    if (is_pooled(&sizes, buffers[i]))
      pooled[i - fitted] = buffers[i];
    else
      buffers[fitted++] = buffers[i];
  }
  wg_table_free(&sizes);
  if (wg_failed()) return 0;
  // Fitting leaves different gaps forwards and backwards, so both are tried.
  uint64_t backwards = fit_mirrored(buffers, fitted), forwards = fit_mirrored(buffers, fitted);
  return fill_pools(pooled, count - fitted, forwards <= backwards ? forwards : fit_mirrored(buffers, fitted));
}
