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

// Copies less than a vector, which is quicker than a call to memcpy.
WG_OUTLINE void copy_few(void *to, const void *from, size_t bytes) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t at = 0; at < bytes; at += sizeof(float))
    memcpy((char *)to + at, (const char *)from + at, sizeof(float));
}

enum { WEIGHTS, GRADIENT, MOMENTS, ARRAYS = MOMENTS + WG_MAX_MOMENTS };

WG_OUTLINE void apply_rule(const job *j, int32_t count, void *const arrays[ARRAYS]) {
  wg_update part = *j->update;
  part.n = count, part.weights = arrays[WEIGHTS], part.gradient = arrays[GRADIENT];
  memcpy(part.moments, arrays + MOMENTS, sizeof part.moments);
  j->rule(*j->settings, part);
}

// The elements after the last whole vector go through one that is padded.
static void update_blocks(void *context, int32_t first_block, int32_t blocks) {
  const job *j = context;
  const wg_update *u = j->update;
  int32_t first = first_block * BLOCK, count = smaller(u->n - first, blocks * BLOCK);
  size_t size = wg_itemsize(u->dtype), rest = count * size % sizeof(f32x4), whole = count * size - rest;
  void *arrays[ARRAYS] = {u->weights, (void *)u->gradient}, *tails[ARRAYS] = {0};
  memcpy(arrays + MOMENTS, u->moments, sizeof u->moments);
  f32x4 padded[ARRAYS] = {0};
#pragma clang loop unroll(disable)
  for (int i = 0; i < ARRAYS; i++) {
    if (!arrays[i]) continue;
    arrays[i] = element_at(arrays[i], u->dtype, first);
    copy_few(tails[i] = &padded[i], (char *)arrays[i] + whole, rest);
  }
  if (whole) apply_rule(j, (int32_t)(whole / size), arrays);
  if (!rest) return;
  apply_rule(j, 1, tails);
#pragma clang loop unroll(disable)
  for (int i = 0; i < ARRAYS; i++)
    if (arrays[i] && i != GRADIENT) copy_few((char *)arrays[i] + whole, tails[i], rest);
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
