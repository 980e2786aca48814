// Exports: tensors, state and counts.
#include "core/state.h"
#include "ops/random.h"
#include "wasm/boundary.h"

// A tensor for JS to fill. The attributes are its shape.
wg_tensor *WG_EXPORT(empty)(wg_dtype dtype) {
  wg_mark mark = wg_mark_temporaries();
  return wg_hand_over(mark, wg_empty(*(const wg_dims *)wg_inbox->attrs, dtype));
}

// The tensor's values in row-major order, for JS to read.
wg_tensor *WG_EXPORT(dense)(wg_tensor *t) {
  wg_mark mark = wg_mark_temporaries();
  return wg_hand_over(mark, wg_expect_values(wg_read(t)) ? wg_dense(wg_read(t)) : NULL);
}

wg_tensor *WG_EXPORT(retain)(wg_tensor *t) { return wg_retain(wg_read(t)); }
void WG_EXPORT(release)(wg_tensor *t) { wg_release(t); }

double WG_EXPORT(next_key)(void) { return (double)wg_next_key(); }
const char *WG_EXPORT(name_of)(const wg_tensor *t) { return t->name; }
const wg_node *WG_EXPORT(node_of)(const wg_tensor *t) { return t->node && t->node->tracked ? t->node : NULL; }
bool WG_EXPORT(is_tracked)(wg_tensor *t) { return wg_is_tracked(wg_read(t)); }
bool WG_EXPORT(has_values)(wg_tensor *t) { return !wg_read(t)->stage; }
void WG_EXPORT(set_requires_grad)(wg_tensor *t, bool requires_grad) {
  wg_set_requires_grad(t, requires_grad);
}

// For a tensor that has no name yet. JS writes the text, which must fill the room.
char *WG_EXPORT(room_for_name)(wg_tensor *t, size_t bytes) { return t->name = wg_allocate(bytes); }

// ---- State ----

wg_tensor *WG_EXPORT(state)(wg_tensor *t) {
  wg_mark mark = wg_mark_temporaries();
  return wg_hand_over(mark, wg_state_new(wg_read(t), false));
}

bool WG_EXPORT(set_trainable)(wg_tensor *state, bool is_trainable) {
  wg_mark mark = wg_mark_temporaries();
  wg_set_trainable(state, is_trainable);
  return wg_finish(mark);
}

// The slots hold `count` states, and then their values.
bool WG_EXPORT(assign)(int count) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **slots = wg_scratch(2 * (size_t)count, sizeof(wg_tensor *));
  for (int i = 0; slots && i < 2 * count; i++) slots[i] = wg_slot_at(i);
  if (!wg_failed()) wg_assign(slots, slots + count, count);
  return wg_finish(mark);
}

void WG_EXPORT(retire)(wg_tensor *state) {
  wg_retire(state);
  wg_release(state);
}

void WG_EXPORT(restore)(wg_tensor *state, wg_tensor *earlier) { wg_restore(state, earlier); }

// The attributes are a wg_settings, and the slots hold the fields of `count` trainees and then the learning
// rate.
bool WG_EXPORT(optimize)(wg_update_kind kind, int count) {
  enum { FIELDS = 3 + WG_MAX_MOMENTS };
  static wg_update_kernel *const kernels[] = {
      [WG_SGD] = wg_update_sgd, [WG_ADAM] = wg_update_adam, [WG_RMSPROP] = wg_update_rmsprop};
  wg_mark mark = wg_mark_temporaries();
  wg_trainee *trainees = wg_scratch(count, sizeof(wg_trainee));
  for (int i = 0; trainees && i < count; i++) {
    trainees[i] =
        (wg_trainee){wg_slot_at(i * FIELDS), wg_slot_at(i * FIELDS + 1), wg_slot_at(i * FIELDS + 2)};
    for (int m = 0; m < WG_MAX_MOMENTS; m++) trainees[i].moments[m] = wg_slot_at(i * FIELDS + 3 + m);
  }
  if (trainees)
    wg_optimize(kernels[kind], (const wg_settings *)wg_inbox->attrs, wg_slot_at(count * FIELDS), trainees,
                count);
  return wg_finish(mark);
}

#ifndef NDEBUG
// For tests/faults/. Dooms the allocation with this number, from 1, and gives what was left of the last
// count.
long WG_EXPORT(doom_allocation)(long number) {
  long left = wg_allocations_until_failure;
  wg_allocations_until_failure = number;
  return left;
}

size_t WG_EXPORT(allocated_bytes)(void) { return wg_allocated_bytes; }

#ifdef __wasm__
// The C library's own would print, which takes imports that JS does not give.
_Noreturn void __assert_fail(const char *condition, const char *file, int line, const char *function) {
  (void)condition, (void)file, (void)line, (void)function;
  __builtin_trap();
}
#endif
#endif

wg_usage *WG_EXPORT(usage)(void) { return &wg_in_use; }
wg_generator *WG_EXPORT(generator)(void) { return &wg_random; }
