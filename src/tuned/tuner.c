#include "tuned/tuner.h"

#include "tuned/channels_last.h"
#include "tuned/convolution.h"
#include "tuned/kept.h"
#include "tuned/lookups.h"
#include "tuned/products.h"

bool wg_ignores_costs;

static bool put_channels_last(const wg_node *n, wg_tensor **in, wg_list *results) {
  return wg_convolve_channels_last(n, in, results) || wg_join_convolution(n, in, results) ||
         wg_normalise_channels_last(n, in, results) || wg_pool_channels_last(n, in, results) ||
         wg_map_channels_last(n, in, results);
}

void wg_tune(wg_plan *plan) {
  wg_rewrite(plan, wg_is_tunable_convolution, put_channels_last, wg_ignores_costs ? NULL : wg_cost_of_images);
  wg_rewrite(plan, wg_lacks_filter, wg_prepare_filter, NULL);
  wg_multiply_tables(plan);
  wg_pack_weights(plan);
  wg_remove_marks(plan);
}
