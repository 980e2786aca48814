// The singular value decomposition: reflectors make the matrix bidiagonal, and the implicit QR iteration
// makes that diagonal (Golub and Van Loan, Matrix Computations, section 8.6).
//
// It works on a[k, length] with k <= length, which is the matrix or its transpose. So there are short
// singular vectors and long ones.
#include "linalg/kernels/reflectors.h"
#include "linalg/kernels/rotations.h"

enum { LEAST_FOR_LQ = 16 };

// The matrix is where the `long_side`'s reflectors will be. d gets the diagonal, and e what lies below it.
static void bidiagonalise(const wg_reflectors *long_side, const wg_reflectors *short_side, double *d,
                          double *e, double *sums) {
  ptrdiff_t row = long_side->row;
  for (int32_t j = 0, k = long_side->count; j < k; j++) {
    int32_t rows = k - 1 - j, length = long_side->length - j;
    double *v = long_side->v + j * (row + 1), *below = v + row,
           *u = short_side->v + j * (short_side->row + 1);
    d[j] = wg_make_reflector(v, length, long_side->tau + j), e[j] = 0;
    if (!rows) return;
    wg_reflect(below, row, rows, v, length--, long_side->tau[j]);
    for (ptrdiff_t i = 0; i < rows; i++) u[i] = below[i * row];
    e[j] = wg_make_reflector(u, rows, short_side->tau + j);
    below++;
    for (int32_t l = 0; l < length; l++) sums[l] = below[l];
    for (ptrdiff_t i = 1; i < rows; i++) add_scaled(sums, u[i], below + i * row, length);
    for (ptrdiff_t i = 0; i < rows; i++)
      add_scaled(below + i * row, -short_side->tau[j] * u[i], sums, length);
  }
}

// Where d[zero] is 0, rotates away what lies beside it, through the elements from there to `end`. That is up
// or down.
static void chase(double *d, double *e, int32_t zero, int32_t end, wg_rotations *vectors) {
  int32_t step = end > zero ? 1 : -1;
  if (step < 0) e--;
  double bulge = e[zero], c, s;
  d[zero] = e[zero] = 0;
  for (int32_t i = zero; i != end;) {
    i += step;
    d[i] = givens(d[i], bulge, &c, &s);
    if (i != end) bulge = -s * e[i], e[i] *= c;
    rotate(vectors, i, zero, c, s);
  }
}

// Gives whether it converged, for the matrix that has e above d.
static bool diagonalise(double *d, double *e, int32_t k, wg_rotations *left, wg_rotations *right) {
  for (int32_t last = k - 1, sweeps = WG_MOST_SWEEPS * k; last > 0;) {
    int32_t first = last, zero = last;
    while (first && !is_negligible(e[first - 1], d[first - 1], d[first])) first--;
    if (first) e[first - 1] = 0;
    if (first == last) {
      last--;
      continue;
    }
    if (!sweeps--) return false;
    while (zero >= first && !is_negligible(d[zero], e[zero], zero ? e[zero - 1] : 0)) zero--;
    if (zero >= first) {
      chase(d, e, zero, zero == last ? first : last, zero == last ? right : left);
      continue;
    }
    double above = d[last - 1], beside = e[last - 1], before = last > 1 ? e[last - 2] : 0, c, s;
    double shift =
        wilkinson_shift(above * above + before * before, above * beside, d[last] * d[last] + beside * beside);
    double f = d[first] * d[first] - shift, bulge = d[first] * e[first];
    for (int32_t i = first; i < last; i++) {
      double r = givens(f, bulge, &c, &s);
      if (i > first) e[i - 1] = r;
      f = c * d[i] + s * e[i], bulge = s * d[i + 1];
      double upper = c * e[i] - s * d[i], lower = c * d[i + 1];
      rotate(right, i, i + 1, c, s);
      d[i] = givens(f, bulge, &c, &s);
      f = e[i] = c * upper + s * lower, d[i + 1] = c * lower - s * upper;
      bulge = s * e[i + 1], e[i + 1] *= c;
      rotate(left, i, i + 1, c, s);
    }
  }
  return true;
}

static double room(const wg_problem *p) {
  double k = smaller(p->m, p->n), length = (double)p->m + p->n - k, columns = p->columns;
  return (k + columns) * length + k * (3 * k + 7) + 2 * wg_rotation_room(k) +
         wg_reflector_room(columns, length);
}

static int32_t svd(const wg_problem *p) {
  bool is_tall = p->m >= p->n;
  int32_t k = smaller(p->m, p->n), length = is_tall ? p->m : p->n, columns = p->columns, square = k * k;
  double *work = p->work, *a = take(&work, (ptrdiff_t)k * length),
         *longs = take(&work, (ptrdiff_t)columns * length);
  double *shorts = take(&work, square), *d = take(&work, k), *e = take(&work, k), *values = take(&work, k);
  int32_t *order = (int32_t *)take(&work, k);
  wg_reflectors long_side = {a, take(&work, k), length, k, length}, first_step = {0};
  wg_reflectors short_side = {take(&work, square + k), .row = k, k - 1, k - 1};
  short_side.tau = short_side.v + square;
  wg_load_doubles(a, k, length, p->dtype, is_tall ? transposed(p->a) : p->a);
  double unit = wg_normalise(a, k * length);
  // LQ, which is blocked, first makes a long matrix square.
  if (k >= LEAST_FOR_LQ && length >= k + k / 2) {
    first_step = long_side;
    wg_factor_lq(&first_step, k, d, work);
    double *l = take(&work, square);
    long_side = (wg_reflectors){l, take(&work, k), k, k, k};
    for (ptrdiff_t i = 0; i < k; i++)
      for (ptrdiff_t j = 0; j < k; j++) *l++ = j < i ? a[i * length + j] : j == i ? d[i] : 0;
  }
  bidiagonalise(&long_side, &short_side, d, e, longs);
  wg_rotations left = {0}, right = {0};
  if (p->out[0]) left = wg_start_rotations(k, &work), right = wg_start_rotations(k, &work);
  if (isnan(unit) || !diagonalise(d, e, k, &left, &right)) {
    wg_store_nans(p->out[is_tall ? 0 : 2], p->dtype, columns * length);
    wg_store_nans(p->out[is_tall ? 2 : 0], p->dtype, square);
    wg_store_nans(p->out[1], p->dtype, k);
    return 0;
  }
  for (int32_t i = 0; i < k; i++) values[i] = -fabs(d[i]);
  wg_sort_values(values, order, k);
  wg_scale(values, k, -unit);
  wg_store_doubles(values, 1, k, p->dtype, (wg_matrix){p->out[1], k, 1});
  if (!p->out[0]) return 0;

  wg_finish_rotations(&left, order, longs, columns, length);
  wg_finish_rotations(&right, order, shorts, k, k);
  wg_multiply_by_q(longs, length, first_step.count ? k : columns, &long_side, false, work);
  wg_multiply_by_q(longs, length, columns, &first_step, false, work);
  wg_multiply_by_q(shorts + 1, k, k, &short_side, false, work);
  for (ptrdiff_t i = 0; i < k; i++) {
    double *u = longs + i * length, *v = shorts + i * k, flip = d[order[i]] < 0 ? -1 : 1;
    double sign = is_tall ? wg_leading_sign(v, k) : flip * wg_leading_sign(u, length);
    wg_scale(u, length, sign * flip), wg_scale(v, k, sign);
  }
  wg_store_doubles(longs, columns, length, p->dtype,
                   is_tall ? (wg_matrix){p->out[0], 1, columns} : (wg_matrix){p->out[2], length, 1});
  wg_store_doubles(shorts, k, k, p->dtype,
                   is_tall ? (wg_matrix){p->out[2], k, 1} : (wg_matrix){p->out[0], 1, k});
  return 0;
}

const wg_method wg_by_svd = {svd, room};
