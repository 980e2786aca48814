#include "core/dims.h"

#include "core/text.h"

bool wg_same_dims(const wg_dims *a, const wg_dims *b) {
  if (a->count != b->count) return false;
  for (int d = 0; d < a->count; d++)
    if (a->at[d] != b->at[d]) return false;
  return true;
}

int32_t wg_span(const wg_dims *shape, int from, int to) {
  int32_t span = 1;
  for (int d = from; d < to && d < shape->count; d++) span *= shape->at[d];
  return span;
}

int32_t wg_narrow_extent(int64_t extent) {
  return WG_EXPECT(extent <= INT32_MAX, WG_LIMIT,
                   "a dimension of %lld elements is past the limit of 2 GiB a tensor", (long long)extent)
             ? (int32_t)extent
             : 0;
}

int wg_wrap(int dim, int ndim) {
  int range = ndim > 0 ? ndim : 1;
  if (!WG_EXPECT(dim >= -range && dim < range, WG_INDEX,
                 "dim %d is out of range: it must lie between %d and %d", dim, -range, range - 1))
    return 0;
  return dim < 0 ? dim + range : dim;
}

unsigned wg_dim_set(const wg_dims *dims, int ndim) {
  unsigned set = 0;
  for (int i = 0; i < dims->count; i++) {
    unsigned bit = 1u << wg_wrap(dims->at[i], ndim);
    if (set & bit) wg_fail(WG_ARGUMENT, "the dims %s name one dimension twice", wg_show(*dims));
    set |= bit;
  }
  return set & ((1u << ndim) - 1);
}

wg_dims wg_dims_in(unsigned set) {
  wg_dims dims = {0};
  for (int d = 0; d < WG_MAX_DIMS; d++)
    if (set >> d & 1) dims.at[dims.count++] = d;
  return dims;
}

wg_dims wg_dims_with(wg_dims dims, int at, int32_t value) {
  if (at >= 0 && at < dims.count) dims.at[at] = value;
  return dims;
}

wg_dims wg_dims_insert(wg_dims dims, int at, int32_t value) {
  return wg_dims_join(wg_dims_join(wg_dims_slice(dims, 0, at), WG_DIMS(value)),
                      wg_dims_slice(dims, at, dims.count));
}

wg_dims wg_dims_erase(wg_dims dims, int at) {
  return wg_dims_join(wg_dims_slice(dims, 0, at), wg_dims_slice(dims, at + 1, dims.count));
}

wg_dims wg_dims_slice(wg_dims dims, int from, int to) {
  wg_dims part = {0};
  for (int d = from > 0 ? from : 0; d < to && d < dims.count; d++) part.at[part.count++] = dims.at[d];
  return part;
}

wg_dims wg_dims_join(wg_dims first, wg_dims second) {
  if (WG_EXPECT(first.count + second.count <= WG_MAX_DIMS, WG_LIMIT,
                "this needs a tensor of %d dimensions, and the limit is %d. Merge some with reshape()",
                first.count + second.count, WG_MAX_DIMS))
    for (int d = 0; d < second.count; d++) first.at[first.count++] = second.at[d];
  return first;
}

static int32_t from_end(const wg_dims *shape, int back) {
  return back <= shape->count ? shape->at[shape->count - back] : 1;
}

bool wg_broadcast(wg_dims *shape, const wg_dims *other) {
  wg_dims wide = {shape->count > other->count ? shape->count : other->count};
  for (int back = 1; back <= wide.count; back++) {
    int32_t a = from_end(shape, back), b = from_end(other, back);
    if (a != b && a != 1 && b != 1)
      return wg_fail(
          WG_SHAPE,
          "the shapes %s and %s do not broadcast: %d meets %d. Counted from the end, extents must be "
          "equal or 1",
          wg_show(*shape), wg_show(*other), a, b);
    wide.at[wide.count - back] = a == 1 ? b : a;
  }
  *shape = wide;
  return true;
}

bool wg_broadcasts_to(const wg_dims *shape, const wg_dims *target) {
  for (int back = 1; back <= shape->count; back++)
    if (from_end(shape, back) != 1 && from_end(shape, back) != from_end(target, back)) return false;
  return shape->count <= target->count;
}

wg_lanes wg_lanes_of(const wg_dims *shape, int dim) {
  return (wg_lanes){wg_span(shape, 0, dim), wg_span(shape, dim, dim + 1),
                    wg_span(shape, dim + 1, shape->count)};
}

const char *wg_show(wg_dims dims) {
  enum { TEXTS = 4, ROOM = WG_MAX_DIMS * sizeof "-2147483648, " };
  static char texts[TEXTS][ROOM];
  static unsigned turn;
  char *text = texts[turn++ % TEXTS];
  int length = wg_format(text, ROOM, "[");
  for (int d = 0; d < dims.count; d++)
    length += wg_format(text + length, ROOM - length, d ? ", %d" : "%d", dims.at[d]);
  wg_format(text + length, ROOM - length, "]");
  return text;
}

const char *wg_dtype_name(wg_dtype dtype) { return wg_dtypes[dtype].name; }
