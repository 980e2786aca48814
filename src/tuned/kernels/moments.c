// One pass over x, in stretches of rows. A stretch is summed in float32, and the totals in double. Each is
// measured from the mean of those before it, and the first are short, so little cancels.
#include "tuned/kernels/moments.h"

#include "kernels/common.h"
#include "kernels/parallel.h"

enum { WIDE = 16, MOST_CHANNELS = 1024, BAND_ROWS = 16, LONGEST_STRETCH = 1024 };

typedef struct {
  float centres[MOST_CHANNELS], sums[MOST_CHANNELS], products[MOST_CHANNELS];
} stretch;

// Adds a band of `rows` to the stretch, for some vectors from channel c on. Without `g`, x - centre takes its
// place.
WG_INLINE void add_vectors(int vectors, bool has_g, stretch *s, int32_t c, int32_t rows, ptrdiff_t step,
                           const float *x, const float *g) {
  f32x4 centres[WIDE / 4], sums[WIDE / 4] = {0}, products[WIDE / 4] = {0};
  for (ptrdiff_t v = 0; v < vectors; v++) centres[v] = v_load(s->centres + c + 4 * v);
#pragma clang loop unroll(disable)
  for (ptrdiff_t at = c; rows > 0; rows--, at += step)
    for (ptrdiff_t v = 0; v < vectors; v++) {
      f32x4 centred = v_load(x + at + 4 * v) - centres[v], term = has_g ? v_load(g + at + 4 * v) : centred;
      sums[v] += term, products[v] += term * centred;
    }
  for (ptrdiff_t v = 0; v < vectors; v++, c += 4) {
    v_store(s->sums + c, v_load(s->sums + c) + sums[v]);
    v_store(s->products + c, v_load(s->products + c) + products[v]);
  }
}

WG_INLINE void add_band(bool has_g, stretch *s, int32_t channels, int32_t rows, ptrdiff_t step,
                        const float *x, const float *g) {
  int32_t c = 0;
  for (; c <= channels - WIDE; c += WIDE) add_vectors(WIDE / 4, has_g, s, c, rows, step, x, g);
  for (; c < channels; c += 4) add_vectors(1, has_g, s, c, rows, step, x, g);
}

static void sum_columns(const wg_moments_job *job, int32_t first, int32_t channels) {
  stretch s;
  double totals[MOST_CHANNELS], products[MOST_CHANNELS];
  memset(totals, 0, sizeof(double) * channels), memset(products, 0, sizeof(double) * channels);
  memcpy(s.centres, (job->g ? job->mean : job->x) + first, sizeof(float) * channels);
  for (int32_t done = 0, length; done < job->rows; done += length) {
    length = smaller(job->rows - done,
                     job->g || done > LONGEST_STRETCH / 16 ? LONGEST_STRETCH : BAND_ROWS + 16 * done);
    memset(s.sums, 0, sizeof(float) * channels), memset(s.products, 0, sizeof(float) * channels);
#pragma clang loop vectorize(disable)
    for (int32_t c = 0; c < channels && !job->g; c++) {
      float mean = done ? (float)(totals[c] / done) : s.centres[c];
      s.centres[c] = isfinite(mean) ? mean : 0;
    }
    FOR_BLOCKS(top, rows, length, BAND_ROWS) {
      ptrdiff_t at = (ptrdiff_t)(done + top) * job->channels + first;
      if (job->g)
        add_band(true, &s, channels, rows, job->channels, job->x + at, job->g + at);
      else
        add_band(false, &s, channels, rows, job->channels, job->x + at, NULL);
    }
#pragma clang loop vectorize(disable)
    for (int32_t c = 0; c < channels; c++) {
      double sum = s.sums[c], product = s.products[c], earlier = totals[c];
      if (!job->g) {
        // The squares so far are about their own mean, which the centre is to within rounding.
        double all = sum + earlier - (double)done * s.centres[c], before = all - sum;
        product += (done ? before * before / done : 0) - all * all / (done + length);
        sum += (double)length * s.centres[c];
      }
      totals[c] = earlier + sum, products[c] += product;
    }
  }
#pragma clang loop vectorize(disable)
  for (int32_t c = 0; c < channels; c++) {
    job->first[first + c] = (float)(totals[c] / (job->g ? 1 : job->rows));
    job->second[first + c] = job->g || !(products[c] < 0) ? (float)products[c] : 0;
  }
}

static void sum_blocks(void *context, int32_t first_block, int32_t blocks) {
  const wg_moments_job *job = context;
  int32_t first = first_block * WIDE;
  FOR_BLOCKS(done, channels, smaller(blocks * WIDE, job->channels - first), MOST_CHANNELS) {
    sum_columns(job, first + done, channels);
  }
}

void wg_column_moments(const wg_moments_job *job) {
  wg_parallel_ranges(sum_blocks, (void *)job, blocks_in(job->channels, WIDE),
                     (double)job->rows * job->channels * WG_ELEMENT_WORK);
}
