// The symmetric eigenproblem: reflectors make the matrix tridiagonal, and the implicit QR iteration makes
// that diagonal (Golub and Van Loan, Matrix Computations, section 8.3).
#include "linalg/kernels/reflectors.h"
#include "linalg/kernels/rotations.h"

// a[n, n] = H @ a @ H, in the upper triangle alone. `w` is room for a vector.
static void reflect_both_sides(double *a, ptrdiff_t row, int32_t n, const double *v, double tau, double *w) {
  for (int32_t i = 0; i < n; i++) w[i] = 0;
  for (int32_t i = 0; i < n; i++) {
    const double *x = a + i * row;
    f64x2 sums[2] = {0};
    double factor = v[i], sum = x[i] * factor;
    int32_t j = i + 1;
    for (; j <= n - 4; j += 4)
      for (ptrdiff_t half = 0; half < 2; half++) {
        ptrdiff_t at = j + 2 * half;
        f64x2 some = v_load(x + at);
        sums[half] += some * v_load(v + at);
        v_store(w + at, v_load(w + at) + factor * some);
      }
    for (; j < n; j++) sum += x[j] * v[j], w[j] += factor * x[j];
    w[i] = tau * (w[i] + sum + v_sum(sums[0] + sums[1]));
  }
  wg_add_scaled(w, -tau / 2 * wg_dot(w, v, n), v, n);
  for (int32_t i = 0; i < n; i++) {
    double *x = a + i * row, of_w = v[i], of_v = w[i];
    int32_t j = i;
    for (; j <= n - 4; j += 4)
      for (ptrdiff_t half = 0; half < 2; half++) {
        ptrdiff_t at = j + 2 * half;
        v_store(x + at, v_load(x + at) - (of_w * v_load(w + at) + of_v * v_load(v + at)));
      }
    for (; j < n; j++) x[j] -= of_w * w[j] + of_v * v[j];
  }
}

// Gives whether it converged. d is the diagonal, and e lies beside it.
static bool diagonalise(double *d, double *e, int32_t n, wg_rotations *vectors) {
  for (int32_t last = n - 1, sweeps = WG_MOST_SWEEPS * n; last > 0;) {
    int32_t first = last;
    while (first && !is_negligible(e[first - 1], d[first - 1], d[first])) first--;
    if (first) e[first - 1] = 0;
    if (first == last) {
      last--;
      continue;
    }
    if (!sweeps--) return false;
    double f = d[first] - wilkinson_shift(d[last - 1], e[last - 1], d[last]), bulge = e[first], c, s;
    for (int32_t i = first; i < last; i++) {
      double r = givens(f, bulge, &c, &s), t = (d[i + 1] - d[i]) * s + 2 * c * e[i];
      if (i > first) e[i - 1] = r;
      d[i] += s * t, d[i + 1] -= s * t;
      f = e[i] = c * t - e[i];
      bulge = s * e[i + 1], e[i + 1] *= c;
      rotate(vectors, i, i + 1, c, s);
    }
  }
  return true;
}

static double room(const wg_problem *p) {
  double n = p->n;
  return n * (2 * n + 4) + wg_rotation_room(n) + wg_reflector_room(n, n);
}

static int32_t eigh(const wg_problem *p) {
  int32_t n = p->n, size = n * n;
  double *work = p->work, *a = take(&work, size), *x = take(&work, size), *d = take(&work, n),
         *e = take(&work, n);
  int32_t *order = (int32_t *)take(&work, n);
  wg_reflectors h = {a + 1, take(&work, n), n, n - 1, n - 1};
  wg_load_doubles(a, n, n, p->dtype, p->upper ? p->a : transposed(p->a));
  for (ptrdiff_t i = 0; i < n; i++)
    for (ptrdiff_t j = 0; j < i; j++) a[i * n + j] = 0;
  double unit = wg_normalise(a, size);
  for (int32_t i = 0; i < n; i++) {
    double *v = a + (ptrdiff_t)i * (n + 1) + 1;
    d[i] = v[-1], e[i] = i < n - 1 ? wg_make_reflector(v, n - 1 - i, h.tau + i) : 0;
    if (i < n - 1 && h.tau[i] != 0) reflect_both_sides(v + n, n, n - 1 - i, v, h.tau[i], x);
  }
  wg_rotations vectors = p->out[1] ? wg_start_rotations(n, &work) : (wg_rotations){0};
  if (isnan(unit) || !diagonalise(d, e, n, &vectors)) {
    wg_store_nans(p->out[0], p->dtype, n), wg_store_nans(p->out[1], p->dtype, size);
    return 0;
  }
  wg_sort_values(d, order, n);
  wg_scale(d, n, unit);
  wg_store_doubles(d, 1, n, p->dtype, (wg_matrix){p->out[0], n, 1});
  if (!p->out[1]) return 0;
  wg_finish_rotations(&vectors, order, x, n, n);
  wg_multiply_by_q(x + 1, n, n, &h, false, work);
  for (double *row = x; row < x + size; row += n) wg_scale(row, n, wg_leading_sign(row, n));
  wg_store_doubles(x, n, n, p->dtype, (wg_matrix){p->out[1], 1, n});
  return 0;
}

const wg_method wg_by_eigh = {eigh, room};
