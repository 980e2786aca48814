// Exports: loops and branches. JS runs the caller's functions under staging traces, which it owns.
#include "control/control.h"
#include "wasm/boundary.h"

static bool post(wg_mark mark, wg_tensor **tensors, int count) {
  wg_post_tensors(tensors, count);
  return wg_finish(mark);
}

void WG_EXPORT(defer)(wg_trace *staging) { staging->defers = true; }

// The slots hold the first carries and the stacks of rows. Posts a placeholder for each.
bool WG_EXPORT(begin_loop)(wg_trace *staging, int carries, int rows) {
  wg_mark mark = wg_mark_temporaries();
  return post(mark, wg_begin_loop(staging, wg_take_operands(carries + rows), carries, rows), carries + rows);
}

// The slots hold the next carries and rows. Posts the last carries and the stacks.
bool WG_EXPORT(scan)(wg_trace *staging, int carries, int count, int length, bool reverse, bool checkpoint) {
  wg_mark mark = wg_mark_temporaries();
  wg_loop_attrs loop = {NULL, length, carries, staging->inputs.count - 1 - carries, reverse, checkpoint};
  return post(mark, wg_end_scan(loop, staging, wg_take_operands(count), count), count);
}

static const wg_overrun OF_LOOP = {
    "whileLoop", "the test still holds after maxSteps iterations. Raise maxSteps, or see that the loop ends"};
static const wg_overrun OF_SOLVER = {
    "odeint", "it needs more than maxSteps steps between two times. The equation may be stiff, its solution "
              "may blow up or be NaN, or the tolerances may be too tight"};

// The slots hold the verdict and the next carries. Posts the last ones. A negative bound is none.
bool WG_EXPORT(while_loop)(wg_trace *test, wg_trace *body, int carries, int max_steps, bool is_solver) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **slots = wg_take_operands(1 + carries);
  if (slots)
    slots = wg_end_while(max_steps < 0 ? WG_UNSET : max_steps, is_solver ? OF_SOLVER : OF_LOOP, test,
                         slots[0], body, slots + 1);
  return post(mark, slots, carries);
}

// The slots hold the predicate, and the results of each branch. Posts those of the chosen one.
bool WG_EXPORT(cond)(wg_trace *if_true, wg_trace *if_false, int count) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **slots = wg_take_operands(1 + 2 * count);
  if (slots)
    slots = wg_cond_from(slots[0], (wg_branch[]){{if_true, slots + 1}, {if_false, slots + 1 + count}}, count);
  return post(mark, slots, count);
}
