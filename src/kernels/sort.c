#include "kernels/sort.h"

#include "kernels/common.h"

typedef struct {
  wg_dtype dtype;
  const void *data;
  ptrdiff_t stride;
  bool descending;
} lane;

WG_INLINE double key_at(const lane *keys, int32_t i) {
  return element_value(keys->data, keys->dtype, i * keys->stride);
}

WG_INLINE bool comes_before(const lane *keys, double a, double b) {
  double low = keys->descending ? b : a, high = keys->descending ? a : b;
  return !(low >= high) & (low == low);
}

// Merges from[first, middle) and from[middle, end). Ties go to the left, which keeps the sort stable.
static void merge(const lane *keys, int32_t *to, const int32_t *from, int32_t first, int32_t middle,
                  int32_t end) {
  int32_t left = first, right = middle;
  for (int32_t i = first; i < end; i++) {
    bool takes_right = left == middle || (right < end && comes_before(keys, key_at(keys, from[right]),
                                                                      key_at(keys, from[left])));
    to[i] = from[takes_right ? right : left];
    right += takes_right;
    left += !takes_right;
  }
}

// Sorts the positions in `from`, and gives whichever of the two arrays ends up with them.
static int32_t *merge_sort(const lane *keys, int32_t length, int32_t *from, int32_t *to) {
  for (int32_t run = 1; run < length; run *= 2) {
    FOR_BLOCKS(first, count, length, 2 * run) {
      merge(keys, to, from, first, first + smaller(run, count), first + count);
    }
    int32_t *merged = to;
    to = from, from = merged;
  }
  return from;
}

// Gives the first k positions of the order. Candidates gather until there is no room, and then the best k
// stay. From then on only what beats the last of those is a candidate, which in a long lane is rare.
static const int32_t *select_first(const lane *keys, int32_t length, int32_t k, int32_t *scratch) {
  int32_t room = wg_sort_room(length, k), *kept = scratch, count = 0, next = 0;
  for (; next < room; next++) kept[count++] = next;
  for (;;) {
    kept = merge_sort(keys, count, kept, kept == scratch ? scratch + room : scratch);
    if (next == length) return kept;
    double last = key_at(keys, kept[k - 1]);
    for (count = k; count < room && next < length; next++)
      if (comes_before(keys, key_at(keys, next), last)) kept[count++] = next;
  }
}

void wg_argsort_lanes(wg_dtype dtype, wg_lanes lanes, int32_t k, bool descending, int32_t *out,
                      const void *in, int32_t *scratch) {
  if (has_no_elements(lanes) || !k) return;
  for (ptrdiff_t outer = 0; outer < lanes.outer; outer++)
    for (ptrdiff_t inner = 0; inner < lanes.inner; inner++) {
      lane keys = {dtype, element_at(in, dtype, outer * lanes.length * lanes.inner + inner), lanes.inner,
                   descending};
      const int32_t *order = select_first(&keys, lanes.length, k, scratch);
      for (ptrdiff_t j = 0; j < k; j++) out[(outer * k + j) * lanes.inner + inner] = order[j];
    }
}

// Quickselect. Equal keys go by position, as in the sort. The pivots are pseudo-random, so that no ordinary
// pattern in the keys makes it quadratic.
static int32_t select_one(const lane *keys, int32_t length, int32_t rank, int32_t *order) {
  for (int32_t i = 0; i < length; i++) order[i] = i;
  for (uint32_t low = 0, high = length, state = 0;;) {
    state = state * 1664525 + 1013904223;
    uint32_t chosen = low + (uint32_t)((uint64_t)state * (high - low) >> 32), split = low;
    int32_t pivot = order[chosen];
    double key = key_at(keys, pivot);
    order[chosen] = order[--high];
    for (uint32_t i = low; i < high; i++) {
      int32_t at = order[i];
      double own = key_at(keys, at);
      order[i] = order[split], order[split] = at;
      bool is_less = comes_before(keys, own, key), is_more = comes_before(keys, key, own);
      split += is_less | (!is_more & (at < pivot));
    }
    if (split == (uint32_t)rank) return pivot;
    if (split > (uint32_t)rank)
      high = split;
    else // the pivot is gone, so those after it stand one place early
      low = split, rank--;
  }
}

void wg_argkth_lanes(wg_dtype dtype, wg_lanes lanes, int32_t k, int32_t *out, const void *in,
                     int32_t *scratch) {
  for (ptrdiff_t at = 0; at < (ptrdiff_t)lanes.outer * lanes.inner; at++) {
    ptrdiff_t start = at / lanes.inner * lanes.length * lanes.inner + at % lanes.inner;
    out[at] =
        select_one(&(lane){dtype, element_at(in, dtype, start), lanes.inner}, lanes.length, k - 1, scratch);
  }
}
