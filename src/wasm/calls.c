// Exports: the ops' descriptions, and the call that applies any of them.
#include "core/state.h"
#include "kernels/gemm.h"
#include "ops/random.h"
#include "wasm/boundary.h"

const wg_op *WG_EXPORT(next_op)(const wg_op *op) { return op ? op->next : wg_first_op(); }

enum { FEW = 7 };

// The operands are in the slots, and the attributes at the start of the inbox.
wg_tensor *WG_EXPORT(apply)(const wg_op *op, int count) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor *few[FEW + 1], **in = count <= FEW ? few : wg_take_operands(count);
  for (int i = 0; in == few && i < count; i++) few[i] = wg_read(wg_slot_at(i));
  if (wg_failed()) return wg_hand_over(mark, NULL);
  if (op->takes_key) in[count++] = !op->draws || op->draws(wg_inbox->attrs) ? wg_draw_key() : NULL;
  return wg_hand_over(mark, wg_apply(op, in, count, wg_inbox->attrs));
}

// The same for a macro, or an op with several outputs. Posts them.
bool WG_EXPORT(apply_all)(const wg_op *op, int count) {
  wg_mark mark = wg_mark_temporaries();
  wg_list results = {0};
  wg_apply_all(op, wg_take_operands(count), count, wg_inbox->attrs, &results);
  wg_post_tensors(results.at, results.count);
  wg_list_free(&results);
  return wg_finish(mark);
}

void WG_EXPORT(use_tall_tiles)(bool on) { wg_has_tall_tiles = on; }
