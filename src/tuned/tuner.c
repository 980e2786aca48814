#include "tuned/tuner.h"

#include "tuned/kept.h"
#include "tuned/products.h"

void wg_tune(wg_plan *plan) {
  wg_pack_weights(plan);
  wg_keep_marked(plan);
}
