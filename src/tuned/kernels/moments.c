// One pass over x. Each band of rows is measured from the mean of those before it, so little cancels.
#include "tuned/kernels/moments.h"

#include "kernels/common.h"
#include "kernels/parallel.h"

enum { WIDE = 16, BAND_ROWS = 16 };

WG_INLINE void add_band(const wg_moments_job *job, int vectors, bool has_g, int32_t top, int32_t rows, ptrdiff_t c) {
  f32x4 centres[WIDE / 4], sums[WIDE / 4] = {0}, products[WIDE / 4] = {0};
  for (ptrdiff_t v = 0; v < vectors; v++) {
    f32x4 mean = v_load((has_g ? job->mean : top ? job->first : job->x) + c + 4 * v);
    centres[v] = has_g ? mean : v_select(mean * 0 == 0, mean, 0);
  }
  ptrdiff_t step = job->channels, at = top * step + c;
  const float *x = job->x, *g = job->g;
#pragma clang loop unroll(disable)
  for (int32_t i = 0; i < rows; i++, at += step)
    for (ptrdiff_t v = 0; v < vectors; v++) {
      f32x4 centred = v_load(x + at + 4 * v) - centres[v], term = has_g ? v_load(g + at + 4 * v) : centred;
      sums[v] += term, products[v] += term * centred;
    }
  for (ptrdiff_t v = 0; v < vectors; v++) {
    float *first = job->first + c + 4 * v, *second = job->second + c + 4 * v;
    f32x4 change = has_g ? sums[v] : sums[v] / (float)(top + rows);
    if (!has_g) products[v] -= sums[v] * change;
    v_store(first, change + (top ? v_load(first) : has_g ? 0 : centres[v]));
    v_store(second, top ? products[v] + v_load(second) : products[v]);
  }
}

WG_INLINE void add_columns(const wg_moments_job *job, bool has_g, int32_t first_block, int32_t blocks) {
  int32_t end = smaller((first_block + blocks) * WIDE, job->channels);
  FOR_BLOCKS(top, rows, job->rows, BAND_ROWS) {
    int32_t c = first_block * WIDE;
    for (; c <= end - WIDE; c += WIDE) add_band(job, WIDE / 4, has_g, top, rows, c);
    for (; c < end; c += 4) add_band(job, 1, has_g, top, rows, c);
  }
}

static void of_x(void *job, int32_t first, int32_t count) { add_columns(job, false, first, count); }
static void of_g(void *job, int32_t first, int32_t count) { add_columns(job, true, first, count); }

void wg_column_moments(const wg_moments_job *job) {
  wg_parallel_ranges(job->g ? of_g : of_x, (void *)job, blocks_in(job->channels, WIDE),
                     (double)job->rows * job->channels * WG_ELEMENT_WORK);
}
