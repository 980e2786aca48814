#include "core/tensor.h"

#include "kernels/map.h"

#include <math.h>
#include <string.h>

enum { CACHE_LINE = 64, SMALL_BYTES = 128 };
static const uint64_t MOST_BYTES = 1ull << 31;

wg_tensor wg_poison = {.dtype = WG_FLOAT32, .size = 1, .refs = 1, .is_temporary = true};

static wg_tensor *newest_temporary;
static uint64_t last_key;

uint64_t wg_next_key(void) { return last_key + 1; }

static void push_temporary(wg_tensor *t) {
  t->is_temporary = true;
  t->older = newest_temporary;
  newest_temporary = t;
}

wg_tensor *wg_blank(void) {
  wg_tensor *t = wg_failed() ? NULL : wg_allocate(sizeof *t);
  if (!t) return &wg_poison;
  // Two short fills compile to plain stores, where one long one is a slow call. The strides wait for
  // wg_lay_out.
  memset(t, 0, offsetof(wg_tensor, strides[1]));
  memset(&t->from_parameters, 0, sizeof *t - offsetof(wg_tensor, from_parameters));
  t->key = ++last_key;
  t->refs = 1;
  wg_in_use.tensors++;
  push_temporary(t);
  return t;
}

bool wg_lay_out(wg_tensor *t) {
  // Zeros are left out of the span, so that no partial product of an empty shape overflows either.
  uint64_t span = 1;
  bool empty = false;
  for (int d = t->shape.count - 1; d >= 0; d--) {
    int32_t extent = t->shape.at[d];
    if (extent < 0) return wg_fail(WG_SHAPE, "the shape %s has a negative extent", wg_show(t->shape));
    t->strides[d] = (int32_t)span;
    empty |= extent == 0;
    span *= extent ? extent : 1;
    if (span > INT32_MAX || span * wg_itemsize(t->dtype) > MOST_BYTES)
      return wg_fail(WG_LIMIT,
                     "a %s tensor of shape %s is past the limit of 2 GiB a tensor. Work on it in parts",
                     wg_dtype_name(t->dtype), wg_show(t->shape));
  }
  t->size = empty ? 0 : (int32_t)span;
  return true;
}

// Large arrays start on a cache line, so that no vector load straddles two.
static size_t block_bytes(size_t bytes) {
  return sizeof(wg_storage) + bytes + (bytes > SMALL_BYTES ? CACHE_LINE : 0);
}

char *wg_first_element(wg_storage *storage) {
  char *data = (char *)(storage + 1);
  return storage->bytes > SMALL_BYTES ? data + -(uintptr_t)data % CACHE_LINE : data;
}

bool wg_back_with(wg_tensor *t, size_t bytes) {
  t->storage = wg_allocate(block_bytes(bytes));
  if (!t->storage) return false;
  *t->storage = (wg_storage){.refs = 1, .bytes = bytes};
  t->data = wg_first_element(t->storage);
  wg_in_use.bytes += bytes;
  if (wg_in_use.bytes > wg_in_use.peak_bytes) wg_in_use.peak_bytes = wg_in_use.bytes;
  return true;
}

bool wg_back(wg_tensor *t) { return wg_back_with(t, t->size * wg_itemsize(t->dtype)); }

void wg_share(wg_tensor *view, const wg_tensor *t) {
  view->storage = t->storage;
  if (t->storage) t->storage->refs++;
}

wg_tensor *wg_placeholder(wg_dims shape, wg_dtype dtype, uint32_t stage) {
  wg_tensor *t = wg_blank();
  if (wg_failed()) return t;
  t->shape = shape;
  t->dtype = dtype;
  t->stage = stage;
  return wg_lay_out(t) ? t : &wg_poison;
}

wg_tensor *wg_empty(wg_dims shape, wg_dtype dtype) {
  wg_tensor *t = wg_placeholder(shape, dtype, 0);
  return !wg_failed() && wg_back(t) ? t : &wg_poison;
}

wg_tensor *wg_scalar(double value, wg_dtype dtype) {
  wg_tensor *t = wg_blank();
  if (wg_failed() || !wg_back_with(t, wg_itemsize(dtype))) return &wg_poison;
  t->size = 1;
  wg_set_item(t, value, dtype);
  return t;
}

wg_tensor *wg_number(double value) {
  wg_tensor *t = wg_scalar(value, WG_FLOAT64);
  t->is_number = !wg_failed();
  return t;
}

wg_tensor *wg_constant(wg_dims shape, double value, wg_dtype dtype) {
  wg_tensor *t = wg_scalar(value, dtype);
  if (wg_failed()) return &wg_poison;
  t->shape = shape;
  if (!wg_lay_out(t)) return &wg_poison;
  memset(t->strides, 0, sizeof t->strides);
  return t;
}

double wg_item(const wg_tensor *t) {
  switch (wg_real_dtype(t->dtype)) {
  case WG_FLOAT64: return *(const double *)t->data;
  case WG_FLOAT32: return *(const float *)t->data;
  case WG_INT32: return *(const int32_t *)t->data;
  case WG_BOOL:
  case WG_UINT8: return *(const uint8_t *)t->data;
  default: __builtin_trap();
  }
}

double wg_real_constant(const wg_tensor *t) {
  if (t->stage || t->shape.count) return NAN;
  wg_tensor imag = {.dtype = t->dtype, .data = t->data + wg_itemsize(t->dtype) / 2};
  return wg_is_complex(t->dtype) && wg_item(&imag) != 0 ? NAN : wg_item(t);
}

void wg_set_item(wg_tensor *t, double value, wg_dtype dtype) {
  t->dtype = dtype;
  t->is_number = false;
  if (dtype == WG_FLOAT32)
    *(float *)t->data = (float)value;
  else if (dtype == WG_FLOAT64)
    *(double *)t->data = value;
  else if (dtype == WG_COMPLEX64)
    memcpy(t->data, (float[]){(float)value, 0}, sizeof(float[2]));
  else if (dtype == WG_COMPLEX128)
    memcpy(t->data, (double[]){value, 0}, sizeof(double[2]));
  else
    wg_copy(&t->shape, wg_view_of(t), (wg_strided){&value, WG_FLOAT64, t->strides});
}

wg_tensor *wg_alias(const wg_tensor *t) {
  wg_tensor *alias = wg_placeholder(t->shape, t->dtype, t->stage);
  if (wg_failed()) return alias;
  memcpy(alias->strides, t->strides, sizeof t->strides);
  alias->data = t->data;
  wg_share(alias, t);
  return alias;
}

wg_tensor *wg_copy_of(const wg_tensor *t) {
  wg_tensor *copy = wg_empty(t->shape, t->dtype);
  if (!wg_failed()) wg_copy(&t->shape, wg_view_of(copy), wg_view_of(t));
  return copy;
}

bool wg_is_dense(const wg_tensor *t) {
  int32_t span = 1;
  for (int d = t->shape.count - 1; d >= 0; span *= t->shape.at[d--])
    if (t->shape.at[d] != 1 && t->strides[d] != span) return t->size == 0;
  return true;
}

wg_tensor *wg_dense(wg_tensor *t) { return wg_is_dense(t) ? t : wg_copy_of(t); }

void *wg_scratch(size_t count, size_t item_bytes) {
  wg_tensor *t = wg_empty(WG_DIMS(wg_narrow_extent((int64_t)count * (int64_t)item_bytes)), WG_UINT8);
  return wg_failed() ? NULL : memset(t->data, 0, t->size);
}

wg_tensor *wg_retain(wg_tensor *t) {
  if (t) t->refs++;
  return t;
}

void wg_release(wg_tensor *t) {
  if (!t || --t->refs) return;
  if (t->storage && --t->storage->refs == 0) {
    wg_in_use.bytes -= t->storage->bytes;
    wg_free(t->storage, block_bytes(t->storage->bytes));
  }
  if (t->current)
    wg_release(t->current); // a handle was not counted; its value was
  else
    wg_in_use.tensors--;
  wg_free_text(t->name);
  wg_free(t, sizeof *t);
}

wg_tensor *wg_borrow(wg_tensor *t) {
  if (t && !t->is_temporary) push_temporary(wg_retain(t));
  return t;
}

wg_mark wg_mark_temporaries(void) { return newest_temporary; }

wg_tensor *wg_drain(wg_mark mark, wg_tensor *kept) {
  wg_retain(kept);
  while (newest_temporary != mark) {
    wg_tensor *t = newest_temporary;
    newest_temporary = t->older;
    t->is_temporary = false;
    wg_release(t);
  }
  if (kept && kept->is_temporary)
    kept->refs--; // it is older than the mark
  else if (kept)
    push_temporary(kept);
  return kept;
}

void wg_list_push(wg_list *list, wg_tensor *t) {
  wg_tensor **at = wg_make_room(list->at, list->count, &list->capacity, sizeof(wg_tensor *));
  if (!at) return;
  list->at = at;
  list->at[list->count++] = wg_retain(t);
}

void wg_list_free(wg_list *list) {
  for (int i = 0; i < list->count; i++) wg_release(list->at[i]);
  wg_free(list->at, list->capacity * sizeof(wg_tensor *));
  *list = (wg_list){0};
}

wg_tensor **wg_list_take(wg_list *list) {
  wg_tensor **taken = wg_scratch(list->count, sizeof(wg_tensor *));
  for (int i = 0; taken && i < list->count; i++) taken[i] = wg_borrow(list->at[i]);
  wg_list_free(list);
  return taken;
}
