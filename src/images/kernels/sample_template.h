// Sampling for each float type (see each_float.h and sample.c).

// One tap of one channel.
static void TYPED(sample_tap)(const wg_sampling *job, ptrdiff_t b, ptrdiff_t c, ptrdiff_t t) {
  uint32_t length = job->length;
  ptrdiff_t points = job->points, plane = b * job->channels + c, tap = (b * job->taps + t) * points;
  real *x = (real *)job->of[WG_SAMPLED_X] + plane * length, *w = (real *)job->of[WG_SAMPLED_W] + tap,
       *y = (real *)job->of[WG_SAMPLED_Y] + plane * points;
  const uint32_t *ids = (const uint32_t *)job->ids + tap;
  if (job->made == WG_SAMPLED_X) {
    for (ptrdiff_t p = 0; p < points; p++)
      if (ids[p] < length) x[ids[p]] += w[p] * y[p];
    return;
  }
  real *out = job->made == WG_SAMPLED_Y ? y : w, *factor = job->made == WG_SAMPLED_Y ? w : y;
  for (ptrdiff_t p = 0; p < points; p++) out[p] += factor[p] * (ids[p] < length ? x[ids[p]] : 0);
}

// A row of the result is a tap of w, or else a channel.
static void TYPED(sample_rows)(void *context, int32_t first, int32_t count) {
  const wg_sampling *job = context;
  bool by_tap = job->made == WG_SAMPLED_W;
  int32_t rows = by_tap ? job->taps : job->channels, others = by_tap ? job->channels : job->taps;
  size_t width = job->made == WG_SAMPLED_X ? job->length : job->points;
  for (int32_t row = first; row < first + count; row++) {
    memset((real *)job->of[job->made] + row * width, 0, width * sizeof(real));
    for (int32_t k = 0; k < others; k++)
      TYPED(sample_tap)(job, row / rows, by_tap ? k : row % rows, by_tap ? row % rows : k);
  }
}
