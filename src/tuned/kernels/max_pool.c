#include "tuned/kernels/max_pool.h"

#include "kernels/common.h"
#include "kernels/parallel.h"

// The taps of a window that lie inside the image, as offsets from the first of them.
typedef struct {
  int32_t rows, columns, down, across;
} taps;

// Gives each of them as `at`.
#define FOR_TAPS(of)                                                   \
  for (int32_t i = 0, line = 0; i < (of).rows; i++, line += (of).down) \
    for (int32_t j = 0, at = line; j < (of).columns; j++, at += (of).across)

static inline f32x4 largest(const float *x, taps of) {
  f32x4 best = -INFINITY;
  FOR_TAPS(of) best = v_max(best, v_load(x + at));
  return best;
}

static inline void add_to_winners(float *dx, const float *x, f32x4 g, taps of) {
  f32x4 best = -INFINITY;
  i32x4 winners = 0;
  FOR_TAPS(of) {
    f32x4 value = v_load(x + at);
    i32x4 wins = (value > best) | v_isnan(value);
    best = v_max(best, value), winners = (wins & at) | (~wins & winners);
  }
  FOR_TAPS(of) v_store(dx + at, v_load(dx + at) + (f32x4)((winners == at) & (i32x4)g));
}

static void pool_images(void *context, int32_t first, int32_t count) {
  const wg_max_pool_job job = *(const wg_max_pool_job *)context;
  const wg_window *w = &job.window;
  ptrdiff_t channels = job.channels, row = w->in[1] * channels, image = w->in[0] * row;
  ptrdiff_t small = first * channels * w->out[0] * w->out[1];
  for (ptrdiff_t b = first; b < first + count; b++) {
    if (job.g) memset(job.out + b * image, 0, sizeof(float) * image);
    for (int32_t y = 0; y < w->out[0]; y++) {
      wg_steps rows = wg_taps_inside(w, 0, y);
      for (int32_t x = 0; x < w->out[1]; x++) {
        wg_steps columns = wg_taps_inside(w, 1, x);
        // A step is taken only between taps, so one that would leave the image is cut short.
        taps of = {rows.count, columns.count, (int32_t)(smaller(w->dilation[0], w->in[0]) * row),
                   (int32_t)(smaller(w->dilation[1], w->in[1]) * channels)};
        ptrdiff_t large = b * image + rows.place * row + columns.place * channels;
        for (ptrdiff_t end = large + channels; large < end; large += 4, small += 4)
          if (job.g)
            add_to_winners(job.out + large, job.x + large, v_load(job.g + small), of);
          else
            v_store(job.out + small, largest(job.x + large, of));
      }
    }
  }
}

void wg_max_pool_channels(const wg_max_pool_job *job) {
  const wg_window *w = &job->window;
  double taps_read = (double)job->batch * job->channels * w->out[0] * w->out[1] * w->taps[0] * w->taps[1];
  wg_parallel_ranges(pool_images, (void *)job, job->batch, taps_read * WG_ELEMENT_WORK);
}
