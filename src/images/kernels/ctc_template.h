// CTC for each float type (see each_float.h and ctc.c).

// out[s] = log(exp(from[s]) + exp(from[s - way]) + exp(from[s - 2 * way] + skips[s]))
WG_OUTLINE void TYPED(advance)(real *out, const real *from, const real *skips, int32_t states,
                               ptrdiff_t way) {
  for (ptrdiff_t s = 0; s < states; s += LANES) {
    vec a = v_load(from + s), b = v_load(from + s - way), c = v_load(from + s - 2 * way) + v_load(skips + s);
    vec larger = v_max(a, b), most = v_max(larger, c), shift = v_select(most == -INFINITY, 0, most);
    vec rest = v_exp_of_negative(v_min(a, b) - shift) + v_exp_of_negative(v_min(larger, c) - shift);
    v_store(out + s, most + v_log(1 + rest));
  }
}

// out = exp(a + b + c), where b may be NULL.
WG_OUTLINE void TYPED(exponentials)(real *out, const real *a, const real *b, real c, int32_t count) {
  for (int32_t i = 0; i < count; i += LANES) {
    vec x = v_load_some(a + i, count - i);
    v_store_some(out + i, count - i, v_exp((b ? x + v_load(b + i) : x) + c));
  }
}

static void TYPED(emit)(const wg_ctc_batch *batch, const wg_ctc_example *e, real *row, ptrdiff_t t) {
  const real *log_probs = (const real *)e->log_probs + t * batch->step;
  for (int32_t s = 0; s <= 2 * e->label_count; s++) row[s] += log_probs[class_of(batch, e, s)];
}

static void TYPED(ctc)(void *context, int32_t index) {
  const wg_ctc_batch *batch = context;
  const wg_ctc_example *e = &batch->examples[index];
  int32_t states = 2 * e->label_count + 1, rows = forward_rows(e);
  ptrdiff_t width = states + 2 * MARGIN;
  real *work = e->work;
  for (ptrdiff_t i = 0; i < width * (FORWARD + rows); i++) work[i] = -INFINITY;
  work += MARGIN;
  real *skips = work + SKIPS * width, *forward = work + FORWARD * width;
  for (int32_t k = 1; k < e->label_count; k++)
    if (e->labels[k] != e->labels[k - 1]) skips[2 * k + 1] = 0;

  forward[0] = 0; // before the first frame
  for (int32_t t = 0; t < e->frames; t++) {
    real *row = forward + (t + 1) % rows * width;
    TYPED(advance)(row, forward + t % rows * width, skips, states, 1);
    TYPED(emit)(batch, e, row, t);
  }
  real total[LANES];
  TYPED(advance)(total, forward + e->frames % rows * width + states - 1, skips, 1, 1);
  bool is_dropped = batch->zero_infinity && total[0] == -INFINITY;
  if (e->loss) *(real *)e->loss = is_dropped ? 0 : 0 - total[0];
  if (e->loss || is_dropped) return;

  real *backward = work + BACKWARD * width;
  backward[e->frames % 2 * width + states - 1] = 0; // after the last frame
  for (int32_t t = e->frames - 1; t >= 0; t--) {
    real *row = backward + t % 2 * width, *shares = forward + (t + 1) * width;
    real *slopes = (real *)e->slopes + (ptrdiff_t)t * batch->step;
    TYPED(advance)(row, backward + (t + 1) % 2 * width, skips + 2, states, -1);
    TYPED(exponentials)(shares, shares, row, -total[0], states);
    // Where no path spells the labels, every slope is NaN.
    TYPED(exponentials)
    (slopes, (const real *)e->log_probs + (ptrdiff_t)t * batch->step, NULL, 0 * total[0], batch->classes);
    for (int32_t s = 0; s < states; s++) slopes[class_of(batch, e, s)] -= shares[s];
    TYPED(emit)(batch, e, row, t);
  }
}
