// Immutable strided tensors, their storage, and who keeps them alive.
//
// A new tensor is a temporary: it lives until the nearest wg_drain, so formulas nest calls and count
// no references. Whoever needs one for longer retains it.
#pragma once

#include "core/dims.h"
#include "core/memory.h"

typedef struct wg_node wg_node;
typedef struct wg_tensor wg_tensor;

typedef struct {
  int refs;
  size_t bytes;
} wg_storage;

struct wg_tensor {
  // The fields before `data` hold no address, so JS copies them as they are when it spills a tensor.
  uint64_t key; // unique, except that the values of one piece of state share it
  wg_dtype dtype;
  int32_t size;
  wg_dims shape;
  int32_t strides[WG_MAX_DIMS];
  bool from_parameters; // computed from a trainable parameter, whether or not a tape saw that
  uint64_t version;     // in a value of state, the key that a derivative knows it by; see core/state.h
  char *data;           // element [0, ..., 0]
  wg_storage *storage;  // NULL in a placeholder

  uint32_t stage;     // for a placeholder, the serial of the trace that will give it values; else 0
  wg_node *node;      // what made it, for as long as a trace holds that node
  wg_tensor *current; // for a handle on mutable state, its value now
  wg_tensor *actual;  // and its real value, while `current` is a placeholder
  char *name;
  int refs;
  wg_tensor *older; // the temporary before this one
  int place;        // in a plan, its position among the plan's places
  unsigned writes;  // in a handle on state, how often its value may have changed
  bool is_temporary;
  bool requires_grad; // set on leaves; results inherit it through `node`
  bool is_number;     // a plain number, which takes the dtype of the first op that uses it
  bool is_literal;    // a constant in a subroutine, and so in those that are derived from it
};

// What every function that gives a tensor gives after a failure: a scalar that nobody may read.
extern wg_tensor wg_poison;

// A temporary with a new key and nothing else. wg_lay_out checks its shape against the limits and
// gives it row-major strides; wg_back then gives it storage.
wg_tensor *wg_blank(void);
bool wg_lay_out(wg_tensor *t);
bool wg_back(wg_tensor *t);
bool wg_back_with(wg_tensor *t, size_t bytes);
char *wg_first_element(wg_storage *storage);
void wg_share(wg_tensor *view, const wg_tensor *t);

wg_tensor *wg_empty(wg_dims shape, wg_dtype dtype);
wg_tensor *wg_placeholder(wg_dims shape, wg_dtype dtype, uint32_t stage);
wg_tensor *wg_scalar(double value, wg_dtype dtype);
wg_tensor *wg_number(double value);

// One value under a whole shape, in the storage of a scalar.
wg_tensor *wg_constant(wg_dims shape, double value, wg_dtype dtype);

// The same elements under a new key, and the same elements in row-major order. Neither is recorded.
wg_tensor *wg_alias(const wg_tensor *t);
wg_tensor *wg_copy_of(const wg_tensor *t);
wg_tensor *wg_dense(wg_tensor *t);
bool wg_is_dense(const wg_tensor *t);

// Zeroed memory that lives as long as a temporary, or NULL.
void *wg_scratch(size_t count, size_t item_bytes);

// The first element, or its real part.
double wg_item(const wg_tensor *t);

// The value of a scalar that has one, with no imaginary part; else NaN.
double wg_real_constant(const wg_tensor *t);

void wg_set_item(wg_tensor *t, double value, wg_dtype dtype);
uint64_t wg_next_key(void);

static inline wg_strided wg_view_of(const wg_tensor *t) {
  return (wg_strided){t->data, t->dtype, t->strides};
}

// The extent of a dim, which may count from the end; 1 for a dim that the tensor lacks.
static inline int32_t wg_extent(const wg_tensor *t, int dim) {
  if (dim < 0) dim += t->shape.count;
  return dim >= 0 && dim < t->shape.count ? t->shape.at[dim] : 1;
}

// Both ignore NULL.
wg_tensor *wg_retain(wg_tensor *t);
void wg_release(wg_tensor *t);

// Makes `t` live at least as long as a new temporary would.
wg_tensor *wg_borrow(wg_tensor *t);

// wg_drain lets go of the temporaries that were made since the mark, apart from `kept`, which it gives.
typedef const wg_tensor *wg_mark;
wg_mark wg_mark_temporaries(void);
wg_tensor *wg_drain(wg_mark mark, wg_tensor *kept);

// A growing list that retains its tensors. Entries may be NULL.
typedef struct {
  wg_tensor **at;
  int count, capacity;
} wg_list;

void wg_list_push(wg_list *list, wg_tensor *t);
void wg_list_free(wg_list *list);

// Frees the list, and gives its tensors as a temporary array of temporaries; NULL on failure.
wg_tensor **wg_list_take(wg_list *list);
