// The matrix product for each float type (see each_float.h and gemm.c).
//
// `a` is read one element at a time, so its rows are used where they lie. `b` is read in vectors, from
// panels of PANEL columns. Since the product can be flipped, the operand that is packed is the cheaper one.

#define DTYPE BY_TYPE(WG_FLOAT32, WG_FLOAT64)
#define PANEL BY_TYPE(8, 4) // two vectors
#define SPAN (WG_PANEL_BYTES / DEPTH / (int)sizeof(real))

// ---- Tiles

// sums[height, PANEL] = a[height, k] @ b[k, PANEL], for k > 0. The rows of `b` are `step` apart, which is not
// 0.
//
// Where two threads share a core, the number of instructions sets the pace, so the rows of `a` advance only
// once in several steps. The exit after each step also keeps compilers from gathering each sum's steps
// together, which would make them spill.
WG_INLINE void TYPED(multiply_tile)(int height, vec sums[][2], const real *const rows[], const real *b,
                                    ptrdiff_t step, int32_t k) {
  const int unroll = height == TILE_ROWS ? BY_TYPE(8, 4) : 2;
  const real *a[TILE_ROWS];
  for (int i = 0; i < height; i++) sums[i][0] = sums[i][1] = 0, a[i] = rows[i];
  for (const real *last = b + (k - 1) * step;;) {
#pragma clang loop unroll(full)
    for (int l = 0; l < unroll; l++) {
      vec left = v_load(b), right = v_load(b + LANES);
      for (int i = 0; i < height; i++) {
        WG_OPAQUE(a[i]);
        vec factor = a[i][l];
        sums[i][0] = v_fma(factor, left, sums[i][0]);
        sums[i][1] = v_fma(factor, right, sums[i][1]);
      }
      if (b == last) return;
      b += step;
      WG_OPAQUE(b);
    }
    for (int i = 0; i < height; i++) a[i] += unroll;
  }
}

// out = start + tile, for the part of a tile that lies within `out`.
WG_OUTLINE void TYPED(finish_edge)(const job *p, int32_t column, real tile[][PANEL]) {
  real *out = (real *)p->out.data + column;
  const real *start = (const real *)p->start.data + column;
  ptrdiff_t rows = p->m, columns = smaller(PANEL, p->n - column), out_row = p->out.row,
            start_row = p->start.row;
  for (ptrdiff_t i = 0; i < rows; i++, out += out_row, start += start_row)
#pragma clang loop unroll(disable) vectorize(disable)
    for (ptrdiff_t j = 0; j < columns; j++) out[j] = tile[i][j] + start[j];
}

// A product of at most `height` rows. Every row is adjacent, and those of `b` can be read to the end of a
// panel. A tile that hangs over the last row repeats it, and drops the results.
WG_INLINE void TYPED(multiply_tiles)(int height, const job *p) {
  const real *a[TILE_ROWS];
  for (int i = 0; i < height; i++) a[i] = matrix_from(p->a, DTYPE, smaller(i, p->m - 1), 0).data;
  for (int32_t column = 0; column < p->n; column += PANEL) {
    vec sums[TILE_ROWS][2];
    TYPED(multiply_tile)(height, sums, a, matrix_from(p->b, DTYPE, 0, column).data, p->b.row, p->k);
    real *out = (real *)p->out.data + column;
    const real *start = (const real *)p->start.data + column;
    ptrdiff_t out_row = p->out.row, start_row = p->start.row;
    if (p->m == height && column + PANEL <= p->n) {
      for (int i = 0; i < height; i++, out += out_row, start += start_row) {
        v_store(out, sums[i][0] + v_load(start));
        v_store(out + LANES, sums[i][1] + v_load(start + LANES));
      }
    } else {
      real tile[TILE_ROWS][PANEL];
      for (int i = 0; i < height; i++) v_store(tile[i], sums[i][0]), v_store(tile[i] + LANES, sums[i][1]);
      TYPED(finish_edge)(p, column, tile);
    }
  }
}

WG_OUTLINE void TYPED(multiply_tall)(const job *p) { TYPED(multiply_tiles)(TILE_ROWS, p); }
WG_OUTLINE void TYPED(multiply_short)(const job *p) { TYPED(multiply_tiles)(SHORT_ROWS, p); }

// The same for any number of rows. Eight are two short tiles, so that at most one row is repeated.
WG_OUTLINE void TYPED(multiply_band)(job p) {
  for (int32_t left = p.m; left > 0; left -= p.m) {
    bool is_tall = TILE_ROWS > SHORT_ROWS && wg_has_tall_tiles && left > SHORT_ROWS &&
                   (left <= TILE_ROWS || left > 2 * SHORT_ROWS);
    p.m = smaller(left, is_tall ? TILE_ROWS : SHORT_ROWS);
    (is_tall ? TYPED(multiply_tall) : TYPED(multiply_short))(&p);
    p.a = matrix_from(p.a, DTYPE, p.m, 0), p.start = matrix_from(p.start, DTYPE, p.m, 0);
    p.out = matrix_from(p.out, DTYPE, p.m, 0);
  }
}

// ---- Blocks

// Copies b[depth, first .. columns) to panels[column / PANEL, depth, PANEL], with zeros after the last
// column.
WG_OUTLINE void TYPED(pack)(void *packed, wg_matrix b, ptrdiff_t depth, int32_t first, int32_t columns) {
  real *panels = packed;
  int32_t whole = columns - columns % PANEL;
  if (b.column == 1 && first < whole) {
    // A few rows at a time, so that both reading and writing use whole cache lines.
    FOR_BLOCKS(row, rows, (int32_t)depth, 8) {
      for (int32_t column = first; column < whole; column += PANEL) {
        const real *from = matrix_from(b, DTYPE, row, column).data;
        real *to = panels + column * depth + (ptrdiff_t)row * PANEL;
        for (int32_t i = 0; i < rows; i++, from += b.row, to += PANEL) {
          v_store(to, v_load(from));
          v_store(to + LANES, v_load(from + LANES));
        }
      }
    }
    first = whole;
  }
  if (first < columns && whole < columns) memset(panels + whole * depth, 0, sizeof(real[PANEL]) * depth);
  for (int32_t column = first; column < columns; column += PANEL)
    wg_copy_plane(DTYPE, (int32_t)depth, smaller(PANEL, columns - column),
                  (wg_matrix){panels + column * depth, PANEL, 1}, matrix_from(b, DTYPE, 0, column));
}

// Packing does not pay if `b` is read once, or if it stays in a cache as it is. The more often it is read,
// the nearer that cache must be.
static bool TYPED(reads_in_place)(const job *p) {
  float bytes = fabsf((float)p->b.row) * (float)smaller(p->k, DEPTH) * sizeof(real);
  return p->b.column == 1 && p->b.row != 0 &&
         (p->m <= TILE_ROWS || bytes <= (p->m <= FEW_ROWS ? WG_PANEL_BYTES : L1_BYTES));
}

// A product with k <= DEPTH and n <= SPAN. Bands of `a`, `start` and `out` whose rows are not adjacent pass
// through buffers.
static void TYPED(multiply_block)(const job *p) {
  real *panels = (real *)wg_own_scratch()->panels;
  int32_t first_packed = p->is_b_packed ? p->n : TYPED(reads_in_place)(p) ? p->n - p->n % PANEL : 0;
  TYPED(pack)(panels, p->b, p->k, first_packed, p->n);

  _Alignas(vec) real a_buffer[BAND_ROWS * DEPTH], out_buffer[BAND_ROWS * SPAN];
  wg_matrix buffered_a = {a_buffer, p->k, 1}, buffered_out = {out_buffer, p->n, 1};
  FOR_BLOCKS(row, rows, p->m, BAND_ROWS) {
    wg_matrix a = matrix_from(p->a, DTYPE, row, 0), start = matrix_from(p->start, DTYPE, row, 0),
              out = matrix_from(p->out, DTYPE, row, 0);
    if (a.column != 1) wg_copy_plane(DTYPE, rows, p->k, buffered_a, a), a = buffered_a;
    if (start.data == zeros) start.column = 1;
    if (start.column != 1) wg_copy_plane(DTYPE, rows, p->n, buffered_out, start), start = buffered_out;
    job band = {rows, first_packed, p->k, a, p->b, start, out.column == 1 ? out : buffered_out};
    if (band.n) TYPED(multiply_band)(band);
    band.b = (wg_matrix){panels, PANEL, p->k};
    if (first_packed < p->n)
      TYPED(multiply_band)(part_of(&band, DTYPE, 0, rows, first_packed, p->n - first_packed));
    activate(p->activation, DTYPE, rows, p->n, out.column == 1 ? out : buffered_out);
    if (out.column != 1) wg_copy_plane(DTYPE, rows, p->n, out, buffered_out);
  }
}

// ---- A matrix times a vector, where a tile would be mostly empty and packing would cost more than it saves

// sums[m] = a[m, k] @ x[k], where the rows of `a` are adjacent. `sums` has room for whole vectors.
static void TYPED(dot_rows)(int32_t m, int32_t k, real *sums, wg_matrix a, const real *x) {
  for (int32_t row = 0; row < m; row += 4) {
    const real *rows[4];
    for (int i = 0; i < 4; i++) rows[i] = matrix_from(a, DTYPE, smaller(row + i, m - 1), 0).data;
    vec parts[4] = {0};
    int32_t l = 0;
    for (; l <= k - LANES; l += LANES)
      for (int i = 0; i < 4; i++) parts[i] = v_fma(v_load(rows[i] + l), v_load(x + l), parts[i]);
    for (int i = 0; i < 4; i++) sums[row + i] = v_sum(parts[i]);
#pragma clang loop vectorize(disable) unroll(disable)
    for (; l < k; l++)
      for (int i = 0; i < 4; i++) sums[row + i] += rows[i][l] * x[l];
  }
}

// sums[m] += a[m, count] @ x[count], where the columns of `a` are adjacent and `step` apart.
WG_INLINE void TYPED(add_columns)(int32_t m, int count, real *sums, const real *a, ptrdiff_t step,
                                  const real *x) {
  vec factors[4];
  for (int l = 0; l < count; l++) factors[l] = x[l];
  for (int32_t i = 0; i < m; i += LANES) {
    vec sum = v_load(sums + i);
    for (int l = 0; l < count; l++) sum = v_fma(v_load_some(a + l * step + i, m - i), factors[l], sum);
    v_store(sums + i, sum);
  }
}

// A product with n = 1, m <= THIN_BLOCK and k <= THIN_BLOCK, in which one stride of `a` is 1.
static void TYPED(multiply_vector)(const job *p) {
  _Alignas(vec) real x_buffer[THIN_BLOCK], sums[THIN_BLOCK];
  const real *x = p->b.data, *a = p->a.data;
  if (p->b.row != 1) wg_copy_plane(DTYPE, p->k, 1, (wg_matrix){x_buffer, 1, 1}, p->b), x = x_buffer;
  if (p->a.column == 1 && (p->a.row != 1 || p->k > 1)) {
    TYPED(dot_rows)(p->m, p->k, sums, p->a, x);
  } else {
    memset(sums, 0, sizeof(vec) * blocks_in(p->m, LANES));
    ptrdiff_t l = 0, step = p->a.column;
    for (; l <= p->k - 4; l += 4) TYPED(add_columns)(p->m, 4, sums, a + l * step, step, x + l);
    for (; l < p->k; l++) TYPED(add_columns)(p->m, 1, sums, a + l * step, step, x + l);
  }
  wg_matrix results = {sums, 1, 1};
  wg_add_plane(DTYPE, 1, p->m, results, transposed(p->start));
  activate(p->activation, DTYPE, p->m, 1, results);
  wg_copy_plane(DTYPE, p->m, 1, p->out, results);
}

// ---- The whole product

// Roughly the cycles that a product takes this way round: its tiles, and each element that it must copy.
static float TYPED(cost)(const job *p) {
  float m = (float)p->m, n = (float)p->n, k = (float)p->k;
  float tiles = (float)(p->m < SHORT_ROWS ? SHORT_ROWS : p->m) * (float)blocks_in(p->n, PANEL);
  float copied = p->b.column != 1 ? k * n : TYPED(reads_in_place)(p) ? 0 : k * n / 2;
  if (p->a.column != 1) copied += m * k * (float)blocks_in(p->n, SPAN);
  if (p->out.column != 1) copied += m * n * (float)(2 * blocks_in(p->k, DEPTH));
  return tiles * k + copied * 2 / LANES;
}

static bool TYPED(is_vector)(const job *p) {
  return p->n == 1 && !p->is_b_packed && (p->a.row == 1 || p->a.column == 1);
}

// An element's sum is cut by `k` alone, so it is the same in whichever part of `out` it is computed.
static void TYPED(multiply_part)(const job *p, bool thin) {
  int32_t height = thin ? THIN_BLOCK : p->m, width = even_block(p->n, SPAN, PANEL);
  int32_t depth = even_block(p->k, thin ? THIN_BLOCK : DEPTH, 4);
  FOR_BLOCKS(row, m, p->m, height) {
    FOR_BLOCKS(column, n, p->n, width) {
      job block = part_of(p, DTYPE, row, m, column, n);
      wg_matrix a = block.a, b = block.b;
      FOR_BLOCKS(done, k, p->k, depth) {
        block.k = k, block.a = matrix_from(a, DTYPE, 0, done), block.b = matrix_from(b, DTYPE, done, 0);
        block.activation = done + k == p->k ? p->activation : NULL;
        (thin ? TYPED(multiply_vector) : TYPED(multiply_block))(&block);
        block.start = block.out;
      }
    }
  }
}

static void TYPED(multiply_strips)(void *context, int32_t first_strip, int32_t strips) {
  const cut *c = context;
  const job *p = c->whole;
  int32_t first = first_strip * STRIP, count = smaller(strips * STRIP, (c->by_rows ? p->m : p->n) - first);
  job part = c->by_rows ? part_of(p, DTYPE, first, count, 0, p->n) : part_of(p, DTYPE, 0, p->m, first, count);
  TYPED(multiply_part)(&part, TYPED(is_vector)(p));
}

static void TYPED(multiply)(const job *product) {
  job other = flipped(product);
  bool flip = !product->is_b_packed && !TYPED(is_vector)(product) &&
              (TYPED(is_vector)(&other) || TYPED(cost)(&other) < TYPED(cost)(product));
  const job *p = flip ? &other : product;
  // Each part reads the whole of the operand that is not cut, and may have to transpose it.
  bool by_rows = p->m * (p->a.column == 1 ? 1. : 3.) > p->n * (p->b.column == 1 || p->is_b_packed ? 1. : 3.);
  wg_parallel_ranges(TYPED(multiply_strips), &(cut){p, by_rows}, blocks_in(by_rows ? p->m : p->n, STRIP),
                     work_of(p->m, p->n, p->k));
}

#undef DTYPE
#undef PANEL
#undef SPAN
