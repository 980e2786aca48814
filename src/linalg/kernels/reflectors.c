#include "linalg/kernels/reflectors.h"

#include "linalg/kernels/elimination.h"

enum { BLOCK = WG_REFLECTOR_BLOCK, FEW_ROWS = 32 };

double wg_make_reflector(double *x, int32_t length, double *tau) {
  double tail = wg_dot(x + 1, x + 1, length - 1), unit = 1, first = x[0];
  *tau = 0;
  if (!(tail > 0x1p-900 && tail + first * first < INFINITY)) {
    if (wg_largest(x + 1, length - 1) == 0) return x[0] = 1, first;
    unit = wg_normalise(x, length);
    tail = wg_dot(x + 1, x + 1, length - 1), first = isnan(unit) ? NAN : x[0];
  }
  double beta = -copysign(sqrt(first * first + tail), first);
  *tau = (beta - first) / beta;
  wg_scale(x + 1, length - 1, 1 / (first - beta));
  x[0] = 1;
  return beta * unit;
}

__attribute__((noinline)) void wg_reflect(double *x, ptrdiff_t row, int32_t rows, const double *v,
                                          int32_t length, double tau) {
  for (ptrdiff_t i = 0; tau != 0 && i < rows; i++)
    add_scaled(x + i * row, -tau * dot(x + i * row, v, length), v, length);
}

// Applies `count` reflectors from `first` on to the rows of x, which start at element `first`. Together they
// are I - transpose(V) @ T @ V, where the inverse of T is a triangle of V @ transpose(V) with 1 / tau on its
// diagonal.
WG_OUTLINE void reflect_block(double *x, ptrdiff_t row, int32_t rows, const wg_reflectors *h, int32_t first,
                              int32_t count, bool is_forward, double *work) {
  int32_t length = h->length - first;
  const double *stored = h->v + first * (h->row + 1), *tau = h->tau + first;
  if (rows < FEW_ROWS || count < BLOCK / 3) {
    for (int32_t done = 0; done < count; done++) {
      int32_t i = is_forward ? done : count - 1 - done;
      wg_reflect(x + i, row, rows, stored + i * (h->row + 1), length - i, tau[i]);
    }
    return;
  }
  ptrdiff_t size = (ptrdiff_t)count * length;
  double *v = take(&work, size), *tv = take(&work, size), *gram = take(&work, (ptrdiff_t)count * count);
  for (ptrdiff_t i = 0; i < count; i++) {
    memset(v + i * length, 0, i * sizeof *v);
    memcpy(v + i * length + i, stored + i * (h->row + 1), (length - i) * sizeof *v);
  }
  memcpy(tv, v, size * sizeof *v);
  wg_matrix columns = {v, 1, length}, rows_of_x = {x, (int32_t)row, 1};
  wg_gemm(&(wg_product){WG_FLOAT64, count, count, length, {v, length, 1}, columns, {0}, gram, count});
  for (ptrdiff_t i = 0; i < count; i++) gram[i * (count + 1)] = 1 / tau[i];
  f64x2_solve_negated((wg_matrix){gram, count, 1}, count, tv, length, length, is_forward, false);
  wg_gemm(&(wg_product){WG_FLOAT64, rows, count, length, rows_of_x, columns, {0}, work, count});
  wg_gemm(&(wg_product){
      WG_FLOAT64, rows, length, count, {work, count, 1}, {tv, length, 1}, rows_of_x, x, (int32_t)row});
}

void wg_factor_lq(const wg_reflectors *h, int32_t rows, double *diagonal, double *work) {
  FOR_BLOCKS(first, count, h->count, BLOCK) {
    int32_t end = first + count;
    for (int32_t i = first; i < end; i++) {
      double *v = h->v + i * (h->row + 1);
      diagonal[i] = wg_make_reflector(v, h->length - i, h->tau + i);
      wg_reflect(v + h->row, h->row, end - i - 1, v, h->length - i, h->tau[i]);
    }
    if (end < rows)
      reflect_block(h->v + end * h->row + first, h->row, rows - end, h, first, count, true, work);
  }
}

void wg_multiply_by_q(double *x, ptrdiff_t row, int32_t rows, const wg_reflectors *h, bool is_identity,
                      double *work) {
  for (int32_t first = (blocks_in(h->count, BLOCK) - 1) * BLOCK; first >= 0; first -= BLOCK) {
    int32_t skipped = is_identity ? first : 0;
    reflect_block(x + skipped * row + first, row, rows - skipped, h, first, smaller(BLOCK, h->count - first),
                  false, work);
  }
}
