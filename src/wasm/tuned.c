// The export of the passes that pick faster kernels.
#include "tuned/tuner.h"
#include "wasm/boundary.h"

// Plans run the kernels of eager code while it is off.
void WG_EXPORT(tune)(bool on, bool ignores_costs) {
  wg_tuner = on ? wg_tune : NULL;
  wg_ignores_costs = ignores_costs;
}
