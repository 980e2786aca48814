// Resampling for each float type (see each_float.h and resample.c).

// The taps on one pair of matrices, whose rows have this width.
WG_OUTLINE void TYPED(add_rows)(const wg_tapping *job, void *sums, const void *rows, ptrdiff_t width) {
  for (const wg_tap *tap = job->taps, *end = tap + job->count; tap < end; tap++) {
    real *out = (real *)sums + tap->to * width, weight = (real)tap->weight;
    const real *x = (const real *)rows + tap->from * width;
    ptrdiff_t k = 0;
    for (; k + LANES <= width; k += LANES) v_store(out + k, v_load(out + k) + weight * v_load(x + k));
#pragma clang loop vectorize(disable)
    for (; k < width; k++) out[k] += weight * x[k];
  }
}
