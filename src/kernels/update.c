#include "kernels/update.h"

#include <float.h>

#include "kernels/common.h"
#include "kernels/parallel.h"

#define TEMPLATE "kernels/update_template.h"
#include "kernels/each_float.h"

// Threads share the elements in blocks of whole cache lines.
enum { BLOCK = 64, WORK_AN_ELEMENT = 4 * WG_ELEMENT_WORK };

typedef struct {
  void (*rule)(wg_settings settings, wg_update update);
  const wg_settings *settings;
  const wg_update *update;
} job;

static void update_blocks(void *context, int32_t first_block, int32_t blocks) {
  const job *j = context;
  wg_update part = *j->update;
  int32_t first = first_block * BLOCK;
  part.n = smaller(part.n - first, blocks * BLOCK);
  part.weights = element_at(part.weights, part.dtype, first);
  part.gradient = element_at(part.gradient, part.dtype, first);
  for (int i = 0; i < WG_MAX_MOMENTS; i++)
    if (part.moments[i]) part.moments[i] = element_at(part.moments[i], part.dtype, first);
  j->rule(*j->settings, part);
}

static void run(job j) {
  wg_parallel_ranges(update_blocks, &j, blocks_in(j.update->n, BLOCK), (double)j.update->n * WORK_AN_ELEMENT);
}

void wg_update_sgd(const wg_settings *settings, const wg_update *update) {
  run((job){FOR_DTYPE(update->dtype, sgd), settings, update});
}

void wg_update_adam(const wg_settings *settings, const wg_update *update) {
  // A model's parameters share these, and pow takes longer than the update of a small one.
  static struct { double beta1, beta2, step, powers[2]; } last = {.powers = {1, 1}};
  double beta1 = settings->beta1, beta2 = settings->beta2, step = update->step;
  if (last.beta1 != beta1 || last.beta2 != beta2 || last.step != step)
    last = (__typeof__(last)){beta1, beta2, step, {pow(beta1, step), pow(beta2, step)}};
  wg_update whole = *update;
  memcpy(whole.powers, last.powers, sizeof last.powers);
  run((job){FOR_DTYPE(update->dtype, adam), settings, &whole});
}

void wg_update_rmsprop(const wg_settings *settings, const wg_update *update) {
  run((job){FOR_DTYPE(update->dtype, rmsprop), settings, update});
}
