// Attention for each float type (see each_float.h and attention.c).
//
// Vectors run across a panel of queries, so scores lie as [keys, PANEL]. Then a softmax is done lane by lane,
// and k and v are only ever read one element at a time, where they lie. Keys come in blocks, and what was
// summed over earlier blocks is scaled down whenever a larger score turns up.

#define DTYPE BY_TYPE(WG_FLOAT32, WG_FLOAT64)
#define PANEL BY_TYPE(8, 4)   // two vectors
#define STRIP BY_TYPE(32, 16) // the queries that the backward pass takes together: four panels

// Rows of vectors, `pitch` elements apart.
typedef struct {
  real *data;
  ptrdiff_t pitch;
} TYPED(rows);
#define ROWS TYPED(rows)

// out[m, n] = a[m, k] @ b[k, n], plus what `out` held in the rows before `kept`, which is a multiple of 4 or
// beyond the last. The rows of b can be read to the end of their last panel.
WG_OUTLINE void TYPED(product)(int32_t m, int32_t n, int32_t k, wg_matrix a, ROWS b, ROWS out, int32_t kept) {
  for (int32_t row = 0; row < m; row += 4) {
    const real *rows[4];
    for (int i = 0; i < 4; i++) rows[i] = matrix_from(a, DTYPE, smaller(row + i, m - 1), 0).data;
    for (int32_t column = 0; column < n; column += PANEL) {
      vec sums[4][2] = {0};
      ptrdiff_t along = 0, down = column, end = column + k * b.pitch;
#pragma clang loop unroll(disable)
      do {
        vec left = v_load(b.data + down), right = v_load(b.data + down + LANES);
        for (int i = 0; i < 4; i++) {
          vec factor = rows[i][along];
          sums[i][0] = v_fma(factor, left, sums[i][0]), sums[i][1] = v_fma(factor, right, sums[i][1]);
        }
        along += a.column, down += b.pitch;
      } while (down != end);

      real *to = out.data + row * out.pitch + column;
      if (row + 4 <= m && column + PANEL <= n) {
        for (int i = 0; row < kept && i < 4; i++)
          sums[i][0] += v_load(to + i * out.pitch), sums[i][1] += v_load(to + i * out.pitch + LANES);
        for (int i = 0; i < 4; i++)
          v_store(to + i * out.pitch, sums[i][0]), v_store(to + i * out.pitch + LANES, sums[i][1]);
      } else {
        real tile[4][PANEL];
        for (int i = 0; i < 4; i++) v_store(tile[i], sums[i][0]), v_store(tile[i] + LANES, sums[i][1]);
        (row < kept ? wg_add_plane : wg_copy_plane)(DTYPE, smaller(m - row, 4), smaller(n - column, PANEL),
                                                    (wg_matrix){to, out.pitch, 1},
                                                    (wg_matrix){tile, PANEL, 1});
      }
    }
  }
}

// out[features, PANEL] += transpose(x[keys, features]) @ weights[keys, PANEL], for the keys from `key` on.
WG_OUTLINE void TYPED(mix)(int32_t features, int32_t key, int32_t keys, wg_matrix x, ROWS weights,
                           real *out) {
  FOR_BLOCKS(done, depth, keys, DEPTH) {
    TYPED(product)
    (features, PANEL, depth, transposed(matrix_from(x, DTYPE, key + done, 0)),
     (ROWS){weights.data + done * weights.pitch, weights.pitch}, (ROWS){out, PANEL},
     key + done ? features : 0);
  }
}

// panel[features, PANEL] *= factor[PANEL]
WG_OUTLINE void TYPED(rescale)(real *panel, int32_t features, const vec factor[2]) {
  vec left = factor[0], right = factor[1];
#pragma clang loop unroll(disable)
  for (int32_t i = 0; i < features; i++, panel += PANEL)
    v_store(panel, v_load(panel) * left), v_store(panel + LANES, v_load(panel + LANES) * right);
}

// ---- The softmax of a panel of queries

typedef struct {
  int32_t first, count;
  vec top[2], total[2];                       // so far: the largest score, and the sum of e^(score - top)
  real scaled[WG_MOST_HEAD_FEATURES * PANEL]; // transpose(q) * scale
} TYPED(queries);
#define QUERIES TYPED(queries)

// panel[features, PANEL] = the transposed rows of x for these queries, with zeros after the last.
WG_OUTLINE void TYPED(pack)(real *panel, int32_t features, const QUERIES *p, wg_matrix x) {
  if (p->count < PANEL) memset(panel, 0, sizeof(real[PANEL]) * features);
  wg_copy_plane(DTYPE, features, p->count, (wg_matrix){panel, PANEL, 1},
                transposed(matrix_from(x, DTYPE, p->first, 0)));
}

WG_OUTLINE void TYPED(unpack)(wg_matrix x, int32_t features, const QUERIES *p, const real *panel) {
  wg_copy_plane(DTYPE, p->count, features, matrix_from(x, DTYPE, p->first, 0), (wg_matrix){panel, 1, PANEL});
}

WG_OUTLINE void TYPED(start)(QUERIES *p, const head *h, int32_t first) {
  p->first = first, p->count = smaller(PANEL, h->of->queries - first);
  for (int i = 0; i < 2; i++) p->top[i] = -BY_TYPE(__FLT_MAX__, __DBL_MAX__), p->total[i] = 0;
  TYPED(pack)(p->scaled, h->of->features, p, h->q);
  vec scale = (real)h->of->scale;
  TYPED(rescale)(p->scaled, h->of->features, (vec[]){scale, scale});
}

// Puts `filler` in x[keys, PANEL] wherever a query may not look.
WG_OUTLINE void TYPED(hide)(const head *h, const QUERIES *p, int32_t key, int32_t keys, ROWS x, real filler) {
  vec_mask lanes = BY_TYPE(((vec_mask){0, 1, 2, 3}), ((vec_mask){0, 1}));
  for (int32_t i = p->first < key ? 0 : p->first - key + 1; h->of->causal && i < keys; i++) {
    real *row = x.data + i * x.pitch;
    int32_t hidden = key + i - p->first;
    v_store(row, v_select(lanes < hidden, filler, v_load(row)));
    v_store(row + LANES, v_select(lanes + LANES < hidden, filler, v_load(row + LANES)));
  }
  for (int32_t lane = 0; h->mask.data && h->of->mask.dtype == WG_BOOL && lane < p->count; lane++) {
    const uint8_t *allowed = matrix_from(h->mask, WG_BOOL, p->first + lane, key).data;
#pragma clang loop unroll(disable) vectorize(disable)
    for (ptrdiff_t i = 0; i < keys; i++)
      if (!allowed[i * h->mask.column]) x.data[i * x.pitch + lane] = filler;
  }
}

// scores[keys, PANEL] += a float mask
WG_OUTLINE void TYPED(add_mask)(const head *h, const QUERIES *p, int32_t key, int32_t keys, ROWS scores) {
  real terms[DEPTH * PANEL];
  FOR_BLOCKS(done, depth, keys, DEPTH) {
    TYPED(pack)(terms, depth, p, matrix_from(h->mask, DTYPE, 0, key + done));
    wg_add_plane(DTYPE, depth, PANEL, (wg_matrix){scores.data + done * scores.pitch, scores.pitch, 1},
                 (wg_matrix){terms, PANEL, 1});
  }
}

// Multiplies x[keys, PANEL] by dropout's factors. The powers of the weights that are dropped turn negative,
// so that the backward pass need not draw again. They have the same pitch, and may be `x` itself.
WG_OUTLINE void TYPED(drop)(const head *h, const QUERIES *p, int32_t key, int32_t keys, ROWS x,
                            real *powers) {
  float room[DEPTH + 4], draws[DEPTH * PANEL] = {0};
  vec chance = (float)h->of->dropout, boost = (real)boost_of(h->of);
  FOR_BLOCKS(done, depth, keys, DEPTH) {
    for (int32_t lane = 0; lane < p->count; lane++) {
      const float *row = draw(h, p->first + lane, key + done, depth, room);
#pragma clang loop unroll(disable) vectorize(disable)
      for (int32_t i = 0; i < depth; i++) draws[i * PANEL + lane] = row[i];
    }
#pragma clang loop unroll(disable)
    for (ptrdiff_t i = 0; i < (ptrdiff_t)2 * depth; i++) {
      const float *from = draws + i * LANES;
      vec_mask is_kept = BY_TYPE(v_load(from), ((vec){from[0], from[1]})) >= chance;
      ptrdiff_t at = (done + i / 2) * x.pitch + i % 2 * LANES;
      vec power = v_load(powers + at), value = v_load(x.data + at);
      v_store(powers + at, v_select(is_kept, power, -power));
      v_store(x.data + at, value * v_select(is_kept, boost, 0));
    }
  }
}

// powers[keys, PANEL] = e^(score - top), after the top has taken in these keys. It adds them to the total,
// and gives the factor by which that, like any other sum over earlier keys, had to shrink. A NaN is skipped
// by the top, and reaches every result through the total.
WG_OUTLINE void TYPED(weigh)(const head *h, QUERIES *p, int32_t key, int32_t keys, ROWS powers,
                             vec shrink[2]) {
  TYPED(product)
  (keys, PANEL, h->of->features, matrix_from(h->k, DTYPE, key, 0), (ROWS){p->scaled, PANEL}, powers, 0);
  if (h->mask.data && h->of->mask.dtype != WG_BOOL) TYPED(add_mask)(h, p, key, keys, powers);
  TYPED(hide)(h, p, key, keys, powers, -INFINITY);
  vec tops[2] = {p->top[0], p->top[1]};
#pragma clang loop unroll(disable)
  for (ptrdiff_t i = 0; i < keys; i++)
    for (ptrdiff_t half = 0; half < 2; half++)
      tops[half] = v_at_least(tops[half], v_load(powers.data + i * powers.pitch + half * LANES));
#pragma clang loop unroll(disable)
  for (ptrdiff_t half = 0; half < 2; half++) {
    vec top = half ? tops[1] : tops[0], total = 0, log2_e = v_constant(top, WG_LOG2_E);
#pragma clang loop unroll(disable)
    for (ptrdiff_t i = 0; i < keys; i++) {
      real *at = powers.data + i * powers.pitch + half * LANES;
      vec power = v_rough_exp2((v_load(at) - top) * log2_e);
      v_store(at, power);
      total += power;
    }
    shrink[half] = v_rough_exp2((p->top[half] - top) * log2_e);
    p->top[half] = top, p->total[half] = v_fma(p->total[half], shrink[half], total);
  }
}

// What turns powers into weights, once every key has been weighed.
static inline vec TYPED(normaliser)(const head *h, vec total) {
  return v_select(total == 0, h->mask.data ? 0 : NAN, 1 / total);
}

// ---- Forward

static void TYPED(attend)(void *context, int32_t chunk) {
  const job *work = context;
  const wg_attention *of = &work->of;
  int32_t chunks = blocks_in(of->queries, FORWARD_QUERIES), first = chunk % chunks * FORWARD_QUERIES;
  head h = head_of(of, chunk / chunks);
  wg_matrix y = head_in_result(of, work->out, of->queries, of->values, chunk / chunks);
  QUERIES p;
  _Alignas(vec) real powers[FORWARD_KEYS * PANEL], sums[WG_MOST_HEAD_FEATURES * PANEL];
  FOR_BLOCKS(query, count, smaller(FORWARD_QUERIES, of->queries - first), PANEL) {
    TYPED(start)(&p, &h, first + query);
    FOR_BLOCKS(key, keys, keys_seen(&h, p.first + count), FORWARD_KEYS) {
      vec shrink[2];
      TYPED(weigh)(&h, &p, key, keys, (ROWS){powers, PANEL}, shrink);
      if (of->seeds.data) TYPED(drop)(&h, &p, key, keys, (ROWS){powers, PANEL}, powers);
      if (key) TYPED(rescale)(sums, of->values, shrink);
      TYPED(mix)(of->values, key, keys, h.v, (ROWS){powers, PANEL}, sums);
    }
    TYPED(rescale)
    (sums, of->values, (vec[]){TYPED(normaliser)(&h, p.total[0]), TYPED(normaliser)(&h, p.total[1])});
    TYPED(unpack)(y, of->values, &p, sums);
  }
}

// ---- Backward. With p the weights and dp = g @ transpose(v), the scores' slopes are ds = p * (dp - sum(p *
// dp)).

typedef struct {
  QUERIES queries;
  vec drift[2]; // so far, the sum of e^(score - top) * dp
  real g[WG_MOST_HEAD_FEATURES * PANEL], dq[WG_MOST_HEAD_FEATURES * PANEL];
  ROWS p, ds; // its columns of the strip's two matrices
} TYPED(panel);

// Puts the powers of a block of keys in b->p and dp in b->ds, and adds them to the panel's sums.
WG_OUTLINE void TYPED(survey)(const head *h, TYPED(panel) * b, int32_t key, int32_t keys) {
  vec shrink[2], drift[2] = {0};
  TYPED(weigh)(h, &b->queries, key, keys, b->p, shrink);
  TYPED(product)(keys, PANEL, h->of->values, matrix_from(h->v, DTYPE, key, 0), (ROWS){b->g, PANEL}, b->ds, 0);
  if (h->of->seeds.data) TYPED(drop)(h, &b->queries, key, keys, b->ds, b->p.data);
  const real *p = b->p.data, *dp = b->ds.data;
#pragma clang loop unroll(disable)
  for (ptrdiff_t i = 0; i < keys; i++)
    for (ptrdiff_t half = 0; half < 2; half++)
      drift[half] += v_load(p + i * STRIP + half * LANES) * v_load(dp + i * STRIP + half * LANES);
  for (int half = 0; half < 2; half++) b->drift[half] = v_fma(b->drift[half], shrink[half], drift[half]);
}

// Puts p, after dropout, and ds * scale in place for a block of keys, once all have been surveyed, and adds
// their part of dq.
static void TYPED(settle)(const head *h, TYPED(panel) * b, int32_t key, int32_t keys, bool in_place) {
  QUERIES *queries = &b->queries;
  vec totals[2] = {queries->total[0], queries->total[1]}, drifts[2] = {b->drift[0], b->drift[1]};
  if (!in_place) TYPED(survey)(h, b, key, keys);
  real scale = (real)h->of->scale, boost = (real)boost_of(h->of), *p = b->p.data, *ds = b->ds.data;
  for (ptrdiff_t half = 0; half < 2; half++) {
    queries->total[half] = totals[half], b->drift[half] = drifts[half];
    vec normaliser = TYPED(normaliser)(h, totals[half]), mean = drifts[half] * normaliser;
#pragma clang loop unroll(disable)
    for (ptrdiff_t at = half * LANES; at < (ptrdiff_t)keys * STRIP; at += STRIP) {
      vec weight = v_load(p + at) * normaliser;
      v_store(p + at, v_at_least(weight, 0) * boost);
      v_store(ds + at, (v_load(ds + at) - mean) * v_abs(weight) * scale);
    }
  }
  TYPED(hide)(h, queries, key, keys, b->ds, 0);
  TYPED(mix)(h->of->features, key, keys, h->k, b->ds, b->dq);
}

// out[keys, features] += weights[keys, STRIP] @ x[queries, features], for a block of keys and a strip of
// queries.
WG_OUTLINE void TYPED(spread)(const head *h, wg_matrix out, int32_t features, int32_t key, int32_t keys,
                              const real *weights, wg_matrix x, int32_t query, int32_t queries) {
  real *rows = (real *)wg_own_scratch()->patches;
  int32_t pitch = PANEL * blocks_in(features, PANEL);
  if (pitch > features) memset(rows, 0, sizeof(real) * queries * pitch);
  wg_copy_plane(DTYPE, queries, features, (wg_matrix){rows, pitch, 1}, matrix_from(x, DTYPE, query, 0));
  int32_t kept = query ? keys_seen(h, query) - key : 0; // the rows that earlier strips have written
  // Each panel is the first to see some of the keys.
  for (ptrdiff_t lane = 0, done = 0; lane < queries; lane += PANEL) {
    int32_t end = smaller(keys, keys_seen(h, query + smaller(lane + PANEL, queries)) - key);
    if (end <= done) continue;
    TYPED(product)
    (end - done, features, queries - lane, (wg_matrix){weights + done * STRIP + lane, STRIP, 1},
     (ROWS){rows + lane * pitch, pitch}, (ROWS){(real *)matrix_from(out, DTYPE, key + done, 0).data, out.row},
     kept - done);
    done = end;
  }
}

static void TYPED(backward)(void *context, int32_t index) {
  const job *work = context;
  const wg_attention *of = &work->of;
  head h = head_of(of, index);
  wg_matrix g = head_in(of, work->g, index),
            dq = head_in_result(of, work->out, of->queries, of->features, index),
            dk = head_in_result(of, work->dk, of->keys, of->features, index),
            dv = head_in_result(of, work->dv, of->keys, of->values, index), zeros = {&(real){0}, 0, 0};
  h.skips = h.skips && wg_all_finite(DTYPE, of->queries, of->features, h.q) &&
            wg_all_finite(DTYPE, of->keys, of->features, h.k) &&
            wg_all_finite(DTYPE, of->queries, of->values, g);
  int32_t reached = keys_seen(&h, of->queries);
  if (reached < of->keys) {
    wg_copy_plane(DTYPE, of->keys - reached, of->features, matrix_from(dk, DTYPE, reached, 0), zeros);
    wg_copy_plane(DTYPE, of->keys - reached, of->values, matrix_from(dv, DTYPE, reached, 0), zeros);
  }

  _Static_assert(sizeof(real[2][BACKWARD_KEYS][STRIP]) <= WG_PANEL_BYTES, "a block of keys fits");
  real *p = (real *)wg_own_scratch()->panels, *ds = p + (ptrdiff_t)BACKWARD_KEYS * STRIP;
  TYPED(panel) panels[STRIP / PANEL];
  FOR_BLOCKS(query, queries, of->queries, STRIP) {
    int32_t seen = keys_seen(&h, query + queries);
    FOR_BLOCKS(lane, count, queries, PANEL) {
      TYPED(panel) *b = &panels[lane / PANEL];
      TYPED(start)(&b->queries, &h, query + lane);
      TYPED(pack)(b->g, of->values, &b->queries, g);
      b->drift[0] = b->drift[1] = 0, b->p = (ROWS){p + lane, STRIP}, b->ds = (ROWS){ds + lane, STRIP};
      FOR_BLOCKS(key, keys, keys_seen(&h, query + lane + count), BACKWARD_KEYS)
      TYPED(survey)(&h, b, key, keys);
    }
    // If the keys are more than one block, each block has to be worked out a second time.
    FOR_BLOCKS(key, keys, seen, BACKWARD_KEYS) {
      FOR_BLOCKS(lane, count, queries, PANEL) {
        int32_t own = smaller(keys, keys_seen(&h, query + lane + count) - key);
        if (own > 0) TYPED(settle)(&h, &panels[lane / PANEL], key, own, seen <= BACKWARD_KEYS);
      }
      TYPED(spread)(&h, dk, of->features, key, keys, ds, h.q, query, queries);
      TYPED(spread)(&h, dv, of->values, key, keys, p, g, query, queries);
    }
    for (int32_t i = 0; i < blocks_in(queries, PANEL); i++)
      TYPED(unpack)(dq, of->features, &panels[i].queries, panels[i].dq);
  }
}

#undef DTYPE
#undef PANEL
#undef STRIP
#undef ROWS
#undef QUERIES
