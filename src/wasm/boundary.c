#include "wasm/boundary.h"

#include "core/state.h"

wg_inbox_layout *wg_inbox;

// Gives the inbox, with room for `bytes` after the attributes. What it held is lost.
wg_inbox_layout *WG_EXPORT(inbox)(size_t bytes) {
  static size_t held;
  wg_inbox_layout *larger = wg_allocate(sizeof *larger + bytes);
  if (!larger) return NULL;
  wg_free(wg_inbox, held);
  held = sizeof *larger + bytes;
  return wg_inbox = larger;
}

wg_tensor *wg_slot_at(int i) {
  const wg_slot *slot = &wg_inbox->slots[i];
  // NOLINTNEXTLINE(performance-no-int-to-ptr): JS knows tensors only by their addresses
  return slot->tensor == WG_SLOT_NUMBER ? wg_number(slot->number) : (wg_tensor *)slot->tensor;
}

wg_tensor **wg_take_operands(int count) {
  wg_tensor **operands = wg_scratch(count + 1, sizeof(wg_tensor *)); // with room for a random key
  // Borrowed, since a callback may dispose of them or write to them.
  for (int i = 0; i < count && !wg_failed(); i++) operands[i] = wg_borrow(wg_read(wg_slot_at(i)));
  return wg_failed() ? NULL : operands;
}

// ---- The outbox ----

static struct {
  wg_entry *at;
  int count, capacity;
} outbox;

void wg_post(uint64_t id, wg_flow flow) {
  wg_entry *at =
      wg_failed() ? NULL : wg_make_room(outbox.at, outbox.count, &outbox.capacity, sizeof(wg_entry));
  if (!at) return;
  outbox.at = at;
  outbox.at[outbox.count++] = (wg_entry){id, flow};
  wg_retain(flow.value);
}

void wg_post_tensors(wg_tensor *const *tensors, int count) {
  for (int i = 0; i < count && !wg_failed(); i++) wg_post(0, (wg_flow){.value = tensors[i]});
}

const wg_entry *WG_EXPORT(outbox)(void) { return outbox.at; }

// Gives the number of entries, which from now on are JS's.
int WG_EXPORT(take_outbox)(void) {
  int count = outbox.count;
  outbox.count = 0;
  return count;
}

// ---- The end of a call ----

bool wg_finish(wg_mark mark) {
  wg_drain(mark, NULL);
  while (wg_failed() && outbox.count) wg_release(outbox.at[--outbox.count].flow.value);
  return !wg_failed();
}

wg_tensor *wg_hand_over(wg_mark mark, wg_tensor *t) {
  t = wg_failed() ? NULL : wg_retain(t);
  wg_finish(mark);
  return t;
}

const wg_error *WG_EXPORT(error)(void) { return &wg_first_error; }

void WG_EXPORT(clear_error)(void) {
  if (wg_first_error.kind == WG_OUT_OF_MEMORY) wg_free_spares(); // those that the failed call had in use
  wg_first_error.kind = WG_OK;
}
