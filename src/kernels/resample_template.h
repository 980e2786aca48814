// Resampling for each float type (see each_float.h and resample.c).

static void TYPED(add_taps)(void *context, int32_t first, int32_t count) {
  const wg_tapping job = *(const wg_tapping *)context;
  ptrdiff_t inner = job.in.inner, out_step = job.length * inner, in_step = job.in.length * inner;
  ptrdiff_t vectors = inner < SHORT_ROW ? 0 : inner & -LANES;
  FOR_BLOCKS(block, lanes, count, vectors ? 1 : LANE_BLOCK) {
    for (const wg_tap *tap = job.taps; tap < job.taps + job.count; tap++) {
      real *out = (real *)job.out + (first + block) * out_step + tap->to * inner, weight = (real)tap->weight;
      const real *x = (const real *)job.x + (first + block) * in_step + tap->from * inner;
      for (ptrdiff_t k = 0; k < vectors; k += LANES)
        v_store(out + k, v_load(out + k) + weight * v_load(x + k));
      for (ptrdiff_t k = vectors; k < inner; k++)
#pragma clang loop vectorize(disable)
        for (ptrdiff_t i = 0; i < lanes; i++) out[i * out_step + k] += weight * x[i * in_step + k];
    }
  }
}
