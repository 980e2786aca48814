// Max pooling for each float type (see each_float.h and pool.c). Each lane of a vector takes a plane of its
// own, so that all lanes see the same window, whatever its stride and wherever the image ends.

static inline vec_mask TYPED(beats)(vec later, vec earlier) { return (later > earlier) | v_isnan(later); }

WG_INLINE vec_mask TYPED(best_place)(const real *const images[LANES], const wg_window *window, wg_steps rows,
                                     wg_steps columns) {
  vec best = -INFINITY;
  vec_mask places = rows.place * window->in[1] + columns.place;
  for (int32_t i = 0; i < rows.count; i++) {
    int32_t line = (rows.place + i * window->dilation[0]) * window->in[1] + columns.place;
    for (int32_t j = 0; j < columns.count; j++) {
      int32_t place = line + j * window->dilation[1];
      vec x = 0;
      for (int lane = 0; lane < LANES; lane++) x[lane] = images[lane][place];
      vec_mask wins = TYPED(beats)(x, best);
      best = v_max(best, x);
      places = (wins & place) | (~wins & places);
    }
  }
  return places;
}

// Does the planes [first, end), in `width` output columns from `column` on. Lanes beyond the last plane
// repeat it.
static void TYPED(pool)(const job *shared, int32_t first, int32_t end, const wg_steps *columns,
                        int32_t column, int32_t width) {
  const job work = *shared; // a copy, which stores to `out` cannot change
  const wg_window *window = &work.window;
  ptrdiff_t area = (ptrdiff_t)window->in[0] * window->in[1],
            pixels = (ptrdiff_t)window->out[0] * window->out[1];
  for (; first < end; first += LANES) {
    const real *images[LANES];
    for (int lane = 0; lane < LANES; lane++)
      images[lane] = (const real *)work.x + smaller(first + lane, end - 1) * area;
    for (int32_t i = 0; i < window->out[0]; i++) {
      wg_steps rows = wg_taps_inside(window, 0, i);
      for (int32_t j = 0; j < width; j++) {
        vec_mask places = TYPED(best_place)(images, window, rows, columns[j]);
        ptrdiff_t pixel = i * window->out[1] + column + j;
#pragma clang loop unroll(full)
        for (int lane = 0; lane < LANES; lane++) {
          if (first + lane == end) break;
          ptrdiff_t plane = first + lane, at = plane * pixels + pixel, place = (ptrdiff_t)places[lane];
          if (work.kind == PLACES)
            ((int32_t *)work.out)[at] = (int32_t)place;
          else if (work.kind == MAXIMA)
            ((real *)work.out)[at] = images[lane][place];
          else
            ((real *)work.out)[plane * area + place] += ((const real *)work.g)[at];
        }
      }
    }
  }
}
