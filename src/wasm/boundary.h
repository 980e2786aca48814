// How JS and the engine hand things to each other.
//
// JS writes a call's attributes and operands into the inbox, and calls an export. That gives 0 on failure,
// after which JS takes the error. Results beyond one are left in the outbox. Every tensor that JS
// receives comes with a reference, which JS gives back with `release`.
#pragma once

#include "core/host.h"
#include "core/table.h"
#include "core/trace.h"

enum { WG_SLOT_NUMBER = 1 };

typedef struct {
  uintptr_t tensor; // an address, 0 for none, or WG_SLOT_NUMBER
  double number;
} wg_slot;

typedef struct {
  _Alignas(double) char attrs[WG_MAX_ATTRS_BYTES];
  wg_slot slots[];
} wg_inbox_layout;

extern wg_inbox_layout *wg_inbox;

// What a slot holds, as JS named it: state is still a handle.
wg_tensor *wg_slot_at(int i);

// The values in the first `count` slots, in a temporary array; NULL on failure. Any callback into JS
// overwrites the inbox, so an export takes its operands first.
wg_tensor **wg_take_operands(int count);

// A text that JS put after `count` slots.
static inline const char *wg_text_after(int count) { return (const char *)&wg_inbox->slots[count]; }

void wg_post(uint64_t id, wg_flow flow);
void wg_post_tensors(wg_tensor *const *tensors, int count);

// Each ends an export: it lets go of the temporaries, and on failure of the outbox too.
bool wg_finish(wg_mark mark);
wg_tensor *wg_hand_over(wg_mark mark, wg_tensor *t);
