// Softmax for each float type (see each_float.h and softmax.c).
//
// Work goes a group at a time. Where a lane is adjacent in memory, a group is that lane and vectors run
// `along` it. Otherwise a group is `width` neighbouring lanes, one in each element of a vector. Either way,
// each element of `top` and `total` ends up describing the lane that it came from.

// The group starts at element `first` of the logits, and at `lane` in arrays with an entry for each lane.
WG_INLINE void TYPED(softmax_group)(const job *work, bool along, ptrdiff_t first, ptrdiff_t lane,
                                    int32_t width) {
  const real *in = (const real *)work->in + first;
  result_kind kind = work->kind;
  real *out = (real *)work->out + (kind == CROSS_ENTROPY ? lane : first);
  int32_t length = work->lanes.length, inner = work->lanes.inner;
  int32_t vectors = along ? blocks_in(length, LANES) : length, step = along ? LANES : inner;
  // Vector j starts at AT(j), and has COUNT(j) elements.
#define AT(j) ((ptrdiff_t)(j)*step)
#define COUNT(j) (along ? length - (j)*LANES : width)

  // A NaN is skipped here, and reaches every result through the total.
  vec top = -INFINITY;
  for (int32_t j = 0; j < vectors; j++) top = v_at_least(top, v_load_some(in + AT(j), COUNT(j)));
  if (along) {
    top = v_at_least(top, BY_TYPE(top.zwxy, top));
    top = v_at_least(top, BY_TYPE(top.yxwz, top.yx));
  }

  bool keeps_powers = kind == SOFTMAX || kind == CROSS_ENTROPY_SLOPE;
  vec total = 0;
  FOR_BLOCKS(block, count, vectors, SUM_BLOCK) {
    vec part = 0;
    for (int32_t j = block; j < block + count; j++) {
      vec power = v_exp_of_negative(v_load_padded(in + AT(j), COUNT(j), -INFINITY) - top);
      if (keeps_powers) v_store_some(out + AT(j), COUNT(j), power);
      part += power;
    }
    total += part;
  }
  if (along) total = v_sum(total);

  if (keeps_powers) {
    vec scale = 1;
    if (kind == CROSS_ENTROPY_SLOPE) {
      scale = v_load_some((const real *)work->scale + lane, width);
      for (int32_t i = 0; i < width; i++) out[(ptrdiff_t)work->labels[lane + i] * inner + i] -= total[i];
    }
    vec factor = scale / total;
    for (int32_t j = 0; j < vectors; j++)
      v_store_some(out + AT(j), COUNT(j), v_load_some(out + AT(j), COUNT(j)) * factor);
    return;
  }
  // The top is subtracted first, or a large one would swallow the logarithm.
  vec log_total = v_log(total);
  if (kind == CROSS_ENTROPY) {
    for (int32_t i = 0; i < width; i++)
      out[i] = log_total[i] - (in[(ptrdiff_t)work->labels[lane + i] * inner + i] - top[i]);
  } else {
    for (int32_t j = 0; j < vectors; j++)
      v_store_some(out + AT(j), COUNT(j), v_load_some(in + AT(j), COUNT(j)) - top - log_total);
  }
#undef AT
#undef COUNT
}

__attribute__((noinline)) static void TYPED(softmax_across)(const job *work, ptrdiff_t first, ptrdiff_t lane,
                                                            int32_t width) {
  TYPED(softmax_group)(work, false, first, lane, width);
}

static void TYPED(softmax_groups)(void *context, int32_t first_group, int32_t count) {
  const job *work = context;
  wg_lanes lanes = work->lanes;
  for (int32_t group = first_group; group < first_group + count; group++) {
    if (lanes.inner == 1) {
      TYPED(softmax_group)(work, true, (ptrdiff_t)group * lanes.length, group, 1);
    } else {
      int32_t across = blocks_in(lanes.inner, LANES), i = group % across * LANES;
      ptrdiff_t lane = (ptrdiff_t)(group / across) * lanes.inner;
      TYPED(softmax_across)(work, lane * lanes.length + i, lane + i, smaller(LANES, lanes.inner - i));
    }
  }
}

// A short lane would leave its vectors half empty. So a block of them is transposed, and they lie side by
// side.
static void TYPED(softmax_short_lanes)(void *context, int32_t first_lane, int32_t count) {
  const job *work = context;
  wg_dtype dtype = BY_TYPE(WG_FLOAT32, WG_FLOAT64);
  int32_t length = work->lanes.length;
  real in[SHORT_LANE * SHORT_BLOCK], out[SHORT_LANE * SHORT_BLOCK]; // [length, lanes]
  FOR_BLOCKS(done, lanes, count, SHORT_BLOCK) {
    ptrdiff_t lane = first_lane + done;
    job block = {work->kind, {.outer = 1, .length = length, .inner = SHORT_BLOCK}, out, in};
    if (work->kind == CROSS_ENTROPY) block.out = (real *)work->out + lane;
    if (work->scale) block.scale = (const real *)work->scale + lane;
    if (work->labels) block.labels = work->labels + lane;
    wg_copy_plane(dtype, lanes, length, (wg_matrix){in, 1, SHORT_BLOCK},
                  (wg_matrix){(const real *)work->in + lane * length, length, 1});
    for (int32_t i = 0; i < lanes; i += LANES) TYPED(softmax_across)(&block, i, i, smaller(LANES, lanes - i));
    if (work->kind != CROSS_ENTROPY)
      wg_copy_plane(dtype, lanes, length, (wg_matrix){(real *)work->out + lane * length, length, 1},
                    (wg_matrix){out, 1, SHORT_BLOCK});
  }
}
