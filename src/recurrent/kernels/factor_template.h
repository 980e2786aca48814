// Rows times wide panels, for each float type (see kernels/each_float.h and factor.c).

static void TYPED(multiply_panels)(void *context, int32_t first, int32_t count) {
  const row_product *p = context;
  const wg_factor *f = p->factor;
  for (ptrdiff_t panel = first; panel < first + count; panel++) {
    int32_t column = (int32_t)panel * WG_ROW_VECTORS * LANES;
    int32_t columns = smaller(WG_ROW_VECTORS * LANES, f->n - column);
    const vec *b = (const vec *)f->b.data + panel * WG_ROW_VECTORS * f->k;
    for (ptrdiff_t row = 0; row < p->rows; row++) {
      vec sums[WG_ROW_VECTORS];
      TYPED(multiply_row)(sums, (const real *)p->a.data + row * p->a.row, b, f->k);
      real *out = (real *)p->out.data + row * p->out.row + column;
      const real *start = p->start.data ? (const real *)p->start.data + row * p->start.row + column : NULL;
      for (int32_t j = 0; j < columns; j += LANES)
        v_store_some(out + j, columns - j,
                     sums[j / LANES] + (start ? v_load_some(start + j, columns - j) : 0));
    }
  }
}
