// Normalisation for each float type (see each_float.h and norm.c). A set is read several times in a row, so
// it comes from a cache after the first. The mean is taken off before anything is squared.

// Runs a statement for each vector in the elements [first, end) of a run. It starts at `j`, and has `count`
// elements, which is a constant but in the last.
#define FOR_VECTORS(first, end, ...)                                                            \
  do {                                                                                          \
    int32_t j = (first), count = LANES;                                                         \
    _Pragma("clang loop unroll(disable)") for (; j <= (end)-LANES; j += LANES) { __VA_ARGS__; } \
    count = (end)-j;                                                                            \
    if (count > 0) {                                                                            \
      __VA_ARGS__;                                                                              \
    }                                                                                           \
  } while (0)

// Visits the runs of a set. Each starts at element `at`.
#define FOR_RUNS(shape, set)  \
  for (ptrdiff_t run = 0, at; \
       run < (shape).runs && (at = (run * (shape).sets + (set)) * (shape).length, true); run++)

// Clears the lanes from `count` on.
WG_INLINE vec TYPED(first_lanes)(vec x, int32_t count) {
  return count >= LANES ? x : v_select(BY_TYPE(((vec_mask){0, 1, 2, 3}), ((vec_mask){0, 1})) < count, x, 0);
}

// The sum of x - centre over a set, or of its square.
WG_INLINE double TYPED(sum_about)(wg_norm_shape shape, const real *x, int32_t set, vec centre, bool squared) {
  double total = 0;
  FOR_RUNS(shape, set) {
    FOR_BLOCKS(first, size, shape.length, SUM_BLOCK) {
      vec sum = 0;
      FOR_VECTORS(first, first + size, {
        vec term = TYPED(first_lanes)(v_load_some(x + at + j, count) - centre, count);
        sum += squared ? term * term : term;
      });
      total += v_sum(sum);
    }
  }
  return total;
}

// z = (x - mean) * scale
typedef struct {
  real mean, scale;
} TYPED(moments);

static TYPED(moments) TYPED(moments_of)(const job *work, int32_t set) {
  wg_norm_shape shape = work->shape;
  double share = 1 / ((double)shape.runs * shape.length);
  // A mean of equal elements may round to another number, but a mean of their differences does not.
  real first = ((const real *)work->x)[(ptrdiff_t)set * shape.length];
  real mean = shape.centred ? (real)(first + TYPED(sum_about)(shape, work->x, set, first, false) * share) : 0;
  double variance = TYPED(sum_about)(shape, work->x, set, mean, true) * share;
  return (TYPED(moments)){mean, 1 / BY_TYPE(sqrtf, sqrt)((real)(variance + shape.eps))};
}

// The weights or biases of one vector.
#define AFFINE(p) (shape.by_set ? (vec)(p)[set] : v_load_some((p) + j, count))

static void TYPED(standardise)(void *context, int32_t first_set, int32_t sets) {
  const job *work = context;
  wg_norm_shape shape = work->shape;
  const real *x = work->x, *w = work->w, *b = work->b;
  real *y = work->out;
  for (int32_t set = first_set; set < first_set + sets; set++) {
    TYPED(moments) m = TYPED(moments_of)(work, set);
    FOR_RUNS(shape, set) {
      FOR_VECTORS(0, shape.length, {
        vec z = (v_load_some(x + at + j, count) - m.mean) * m.scale;
        v_store_some(y + at + j, count, v_fma(z, AFFINE(w), AFFINE(b)));
      });
    }
  }
}

// dx = (h - mean(h) - z * mean(h * z)) * scale, where h = g * w. The weight of a whole set joins the scale.
static void TYPED(backward)(void *context, int32_t first_set, int32_t sets) {
  const job *work = context;
  wg_norm_shape shape = work->shape;
  const real *x = work->x, *w = work->w, *g = work->g;
  real *dx = work->out, *dw = work->dw, *db = work->db;
  double share = 1 / ((double)shape.runs * shape.length);
  for (int32_t set = first_set; set < first_set + sets; set++) {
    TYPED(moments) m = TYPED(moments_of)(work, set);
    double total_h = 0, total_hz = 0;
    FOR_RUNS(shape, set) {
      FOR_BLOCKS(first, size, shape.length, SUM_BLOCK) {
        vec sum_h = 0, sum_hz = 0;
        FOR_VECTORS(first, first + size, {
          vec z = (v_load_some(x + at + j, count) - m.mean) * m.scale, h = v_load_some(g + at + j, count);
          if (!shape.by_set) {
            v_store_some(dw + j, count, v_fma(h, z, v_load_some(dw + j, count)));
            v_store_some(db + j, count, h + v_load_some(db + j, count));
            h *= v_load_some(w + j, count);
          }
          v_store_some(dx + at + j, count, h);
          sum_h += TYPED(first_lanes)(h, count), sum_hz += TYPED(first_lanes)(h * z, count);
        });
        total_h += v_sum(sum_h), total_hz += v_sum(sum_hz);
      }
    }
    if (shape.by_set) dw[set] = (real)total_hz, db[set] = (real)total_h;
    real mean_h = shape.centred ? (real)(total_h * share) : 0, mean_hz = (real)(total_hz * share);
    real scale = shape.by_set ? m.scale * w[set] : m.scale;
    FOR_RUNS(shape, set) {
      FOR_VECTORS(0, shape.length, {
        vec z = (v_load_some(x + at + j, count) - m.mean) * m.scale;
        v_store_some(dx + at + j, count,
                     v_fma(z, -mean_hz, v_load_some(dx + at + j, count) - mean_h) * scale);
      });
    }
  }
}

#undef FOR_VECTORS
#undef FOR_RUNS
#undef AFFINE
