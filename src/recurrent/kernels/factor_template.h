// Rows times wide panels, for each float type (see kernels/each_float.h and factor.c).

#define WIDTH (PANEL_VECTORS * LANES)

// out[columns] = start[columns] + x[k] @ panel[k, WIDTH], for k > 0.
static void TYPED(multiply_row)(int32_t columns, real *out, const real *start, const real *x,
                                const real *panel, int32_t k) {
  vec sums[PANEL_VECTORS] = {0};
  const real *end = x + k;
#pragma clang loop unroll(disable)
  do {
    vec factor = *x++;
    for (ptrdiff_t i = 0; i < PANEL_VECTORS; i++) sums[i] += factor * v_load(panel + i * LANES);
    panel += WIDTH;
  } while (x != end);
  _Alignas(vec) real results[WIDTH];
  for (ptrdiff_t i = 0; i < PANEL_VECTORS; i++) v_store(results + i * LANES, sums[i]);
  for (int32_t j = 0; j < columns; j += LANES)
    v_store_some(out + j, columns - j,
                 v_load(results + j) + (start ? v_load_some(start + j, columns - j) : 0));
}

static void TYPED(multiply_panels)(void *context, int32_t first, int32_t count) {
  const row_product *p = context;
  const wg_factor *f = p->factor;
  const real *start = p->start.data, *a = p->a.data, *panels = f->b.data;
  for (int32_t i = 0; i < count; i++) {
    ptrdiff_t column = (ptrdiff_t)(first + (p->is_backwards ? count - 1 - i : i)) * WIDTH;
    int32_t columns = smaller(WIDTH, f->n - (int32_t)column);
    for (ptrdiff_t row = 0; row < p->rows; row++) {
      real *out = (real *)p->out.data + row * p->out.row + column;
      const real *from = start ? start + row * p->start.row + column : NULL;
      TYPED(multiply_row)(columns, out, from, a + row * p->a.row, panels + column * f->k, f->k);
    }
  }
}

#undef WIDTH
