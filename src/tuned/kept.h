// Values that a plan computes once, and again only when the state that they come from has changed.
#pragma once

#include "tuned/rewrite.h"

// For a rule: whether a new tensor comes in a few steps from constants and from state that is not being
// trained, and the plan has room to keep it.
bool wg_is_steady(const wg_tensor *t);

// For a rule: marks `t` to be kept in row-major order, if it is steady. Only a kernel of this family may read
// the result, since the other passes would take it for a constant that never changes.
wg_tensor *wg_keep(wg_tensor *t);

// The last pass, which puts the kept value in the place of each mark.
void wg_remove_marks(wg_plan *plan);
