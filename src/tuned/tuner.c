#include "tuned/tuner.h"

#include "tuned/kept.h"

void wg_tune(wg_plan *plan) { wg_keep_marked(plan); }
