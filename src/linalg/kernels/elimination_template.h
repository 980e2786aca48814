// Elimination for each float type (see each_float.h and elimination.c). A negation is written 0 - x, which
// makes no negative zero.

#define DTYPE BY_TYPE(WG_FLOAT32, WG_FLOAT64)

WG_OUTLINE void TYPED(copy_in)(real *out, int32_t m, int32_t n, wg_matrix a) {
  if (m * n > FEW_ELEMENTS) {
    wg_copy_plane(DTYPE, m, n, (wg_matrix){out, n, 1}, a);
    return;
  }
  for (ptrdiff_t i = 0; i < m; i++)
    for (ptrdiff_t j = 0; j < n; j++) *out++ = ((const real *)a.data)[i * a.row + j * a.column];
}

WG_OUTLINE void TYPED(negate)(real *x, int32_t count) {
  for (; count >= LANES; count -= LANES, x += LANES) v_store(x, 0 - v_load(x));
  for (; count > 0; count--, x++) *x = 0 - *x;
}

// out[m, n] += a[m, k] @ b[k, n], where the rows of `out` and of `b` are `row` apart.
WG_OUTLINE void TYPED(add_product)(real *out, ptrdiff_t row, int32_t m, int32_t n, int32_t k, wg_matrix a,
                                   const real *b) {
  int32_t step = (int32_t)row;
  wg_gemm(&(wg_product){DTYPE, m, n, k, a, {b, step, 1}, {out, step, 1}, out, step});
}

// y[count] = -(y + factors[terms] @ x[terms, count]) / divisor. The factors are `step` apart, and the rows of
// x `row`.
WG_INLINE void TYPED(substitute)(real *y, int32_t count, const real *factors, ptrdiff_t step, int32_t terms,
                                 const real *x, ptrdiff_t row, real divisor) {
  for (; count >= 4 * LANES; count -= 4 * LANES, y += (ptrdiff_t)4 * LANES, x += (ptrdiff_t)4 * LANES) {
    vec sums[4];
    for (ptrdiff_t v = 0; v < 4; v++) sums[v] = v_load(y + v * LANES);
    for (ptrdiff_t l = 0; l < terms; l++) {
      const real *from = x + l * row;
      WG_OPAQUE(from);
      vec factor = factors[l * step];
      for (ptrdiff_t v = 0; v < 4; v++) sums[v] += factor * v_load(from + v * LANES);
    }
    for (ptrdiff_t v = 0; v < 4; v++) v_store(y + v * LANES, (0 - sums[v]) / divisor);
  }
  for (; count >= LANES; count -= LANES, y += LANES, x += LANES) {
    vec sum = v_load(y);
    for (ptrdiff_t l = 0; l < terms; l++) sum += factors[l * step] * v_load(x + l * row);
    v_store(y, (0 - sum) / divisor);
  }
  for (; count > 0; count--, y++, x++) {
    real sum = *y;
    for (ptrdiff_t l = 0; l < terms; l++) sum += factors[l * step] * x[l * row];
    *y = (0 - sum) / divisor;
  }
}

// ---- Triangular systems

void TYPED(solve_negated)(wg_matrix a, int32_t n, real *b, ptrdiff_t row, int32_t k, bool upper, bool unit) {
  if (n > (k < 4 ? 2 * LEAF : LEAF)) {
    int32_t some = half_of(n), rest = n - some, first = upper ? rest : 0, second = upper ? 0 : some;
    TYPED(solve_negated)(matrix_from(a, DTYPE, first, first), some, b + first * row, row, k, upper, unit);
    TYPED(add_product)
    (b + second * row, row, rest, k, some, matrix_from(a, DTYPE, second, first), b + first * row);
    TYPED(solve_negated)(matrix_from(a, DTYPE, second, second), rest, b + second * row, row, k, upper, unit);
    return;
  }
  for (int32_t done = 0; done < n; done++) {
    ptrdiff_t i = upper ? n - 1 - done : done, first = upper ? i + 1 : 0;
    const real *factors = (const real *)a.data + i * a.row;
    TYPED(substitute)
    (b + i * row, k, factors + first * a.column, a.column, done, b + first * row, row,
     unit ? 1 : factors[i * a.column]);
  }
}

// The first zero on the diagonal, from 1.
static int32_t TYPED(zero_pivot)(wg_matrix a, int32_t n) {
  for (int32_t i = 0; i < n; i++)
    if (*(const real *)matrix_from(a, DTYPE, i, i).data == 0) return i + 1;
  return 0;
}

static int32_t TYPED(solve_triangular)(const wg_problem *p) {
  TYPED(copy_in)(p->out[0], p->n, p->k, p->b);
  TYPED(negate)(p->out[0], p->n * p->k);
  TYPED(solve_negated)(p->a, p->n, p->out[0], p->k, p->k, p->upper, p->unit);
  return p->unit ? 0 : TYPED(zero_pivot)(p->a, p->n);
}

// ---- Cholesky. The lower triangle turns into L, and the upper one holds -transpose(L) for the updates.

// Factors the columns from `first` to `end`, which have had the updates of all the earlier ones.
static int32_t TYPED(cholesky_columns)(real *a, ptrdiff_t n, int32_t first, int32_t end) {
  int32_t width = end - first, step = (int32_t)n;
  if (width > LEAF) {
    int32_t middle = first + half_of(width), failed = TYPED(cholesky_columns)(a, n, first, middle);
    if (failed) return failed;
    // Strips of columns, each from the diagonal down.
    for (int32_t column = middle; column < end; column += UPDATE_STRIP) {
      real *row = a + column * n;
      TYPED(add_product)
      (row + column, n, step - column, smaller(UPDATE_STRIP, end - column), middle - first,
       (wg_matrix){row + first, step, 1}, a + first * n + column);
    }
    return TYPED(cholesky_columns)(a, n, middle, end);
  }
  real *corner = a + first * (n + 1);
  for (int32_t j = 0; j < width; j++) {
    real *top = corner + j * n, root = 0;
    for (int32_t i = j; i < width; i++) {
      real *row = corner + i * n, sum = row[j];
      for (int32_t l = 0; l < j; l++) sum -= row[l] * top[l];
      if (i == j && !(sum > 0)) return first + j + 1;
      row[j] = i == j ? root = BY_TYPE(sqrtf, sqrt)(sum) : sum / root;
      if (i > j) top[i] = 0 - row[j];
    }
  }
  // The rows below are solved for as columns, a few at a time, so that they stay in the cache.
  real columns[LEAF * FEW_ROWS];
  FOR_BLOCKS(done, count, step - end, FEW_ROWS) {
    wg_matrix held = {columns, count, 1}, below = {corner + (width + done) * n, 1, step};
    wg_copy_plane(DTYPE, width, count, held, below);
    TYPED(solve_negated)((wg_matrix){corner, step, 1}, width, columns, count, count, false, false);
    wg_copy_plane(DTYPE, width, count, (wg_matrix){corner + width + done, step, 1}, held);
    TYPED(negate)(columns, width * count);
    wg_copy_plane(DTYPE, width, count, below, held);
  }
  return 0;
}

static int32_t TYPED(cholesky)(const wg_problem *p) {
  real *a = p->out[0];
  int32_t n = p->n;
  wg_matrix given = p->upper ? transposed(p->a) : p->a;
  if (n <= UPDATE_STRIP) {
    TYPED(copy_in)(a, n, n, given);
  } else {
    FOR_BLOCKS(first, count, n,
               UPDATE_STRIP) { // the lower triangle, and the little above it that updates touch
      wg_copy_plane(DTYPE, count, smaller(first + 2 * UPDATE_STRIP, n),
                    (wg_matrix){a + (ptrdiff_t)first * n, n, 1}, matrix_from(given, DTYPE, first, 0));
    }
  }
  int32_t failed = TYPED(cholesky_columns)(a, n, 0, n);
  for (int32_t i = 0; i < n; i++, a += n) {
    if (p->upper) TYPED(negate)(a + i + 1, n - i - 1);
    real filling = failed ? NAN : 0;
    int32_t j = failed || p->upper ? 0 : i + 1, end = failed || !p->upper ? n : i;
    for (; j <= end - LANES; j += LANES) v_store(a + j, (vec)filling);
    for (; j < end; j++) a[j] = filling;
  }
  return failed;
}

// ---- LU

WG_OUTLINE void TYPED(swap)(real *x, real *y, int32_t count) {
  for (; count >= LANES; count -= LANES, x += LANES, y += LANES) {
    vec held = v_load(x);
    v_store(x, v_load(y)), v_store(y, held);
  }
  for (; count > 0; count--, x++, y++) {
    real held = *x;
    *x = *y, *y = held;
  }
}

WG_OUTLINE void TYPED(swap_rows)(real *x, int32_t k, const int32_t *pivots, int32_t count, bool reverse) {
  for (int32_t done = 0; done < count; done++) {
    ptrdiff_t i = reverse ? count - 1 - done : done, other = pivots[i] - 1;
    if (other != i) TYPED(swap)(x + i * k, x + other * k, k);
  }
}

// Factors the columns of a[m, n] from `first` to `end`, and swaps whole rows.
static void TYPED(lu_columns)(const wg_problem *p, real *a, int32_t *pivots, int32_t first, int32_t end) {
  ptrdiff_t m = p->m, n = p->n;
  if (end - first > LEAF && first < m) {
    int32_t middle = smaller(first + half_of(end - first), p->m), some = middle - first, rest = end - middle;
    real *u = a + first * n + middle;
    TYPED(lu_columns)(p, a, pivots, first, middle);
    TYPED(solve_negated)((wg_matrix){u - some, p->n, 1}, some, u, n, rest, false, true);
    if (middle < m) TYPED(add_product)
    (u + some * n, n, p->m - middle, rest, some, (wg_matrix){a + middle * n + first, p->n, 1}, u);
    for (ptrdiff_t i = 0; i < some; i++) TYPED(negate)(u + i * n, rest);
    TYPED(lu_columns)(p, a, pivots, middle, end);
    return;
  }
  for (int32_t j = first; j < end && j < m; j++) {
    real *top = a + j * n, largest = BY_TYPE(fabsf, fabs)(top[j]);
    int32_t best = j;
    for (int32_t i = j + 1; p->pivot && i < m; i++) {
      real size = BY_TYPE(fabsf, fabs)(a[i * n + j]);
      if (!(size <= largest)) largest = size, best = i; // a NaN wins, so that it is not taken for a zero
    }
    pivots[j] = best + 1;
    if (best != j) TYPED(swap)(top, a + best * n, p->n);
    real pivot = largest == 0 && p->pivot ? 1 : top[j];
    for (real *row = top + n; row < a + m * n; row += n) {
      real factor = row[j] /= pivot;
      int32_t l = j + 1;
      for (; l <= end - LANES; l += LANES) v_store(row + l, v_load(row + l) - factor * v_load(top + l));
      for (; l < end; l++) row[l] -= factor * top[l];
    }
  }
}

WG_OUTLINE int32_t TYPED(factor)(const wg_problem *p, real *lu, int32_t *pivots) {
  TYPED(copy_in)(lu, p->m, p->n, p->a);
  TYPED(lu_columns)(p, lu, pivots, 0, p->n);
  return TYPED(zero_pivot)((wg_matrix){lu, p->n, 1}, smaller(p->m, p->n));
}

static int32_t TYPED(lu)(const wg_problem *p) { return TYPED(factor)(p, p->out[0], p->out[1]); }

static int32_t TYPED(swapped)(const wg_problem *p) {
  const int32_t *pivots = p->b.data;
  for (int32_t i = 0; i < p->k; i++)
    if (pivots[i] < 1 || pivots[i] > p->m) return i + 1;
  TYPED(copy_in)(p->out[0], p->m, p->n, p->a);
  TYPED(swap_rows)(p->out[0], p->n, pivots, p->k, p->reverse);
  return 0;
}

// ---- What follows from LU. `work` has the pivots, and then the factors.

static int32_t TYPED(solve)(const wg_problem *p) {
  int32_t n = p->n, *pivots = (int32_t *)p->work;
  wg_matrix lu = {p->work + n, n, 1};
  int32_t failed = p->repeats_a ? 0 : TYPED(factor)(p, (real *)lu.data, pivots);
  TYPED(copy_in)(p->out[0], n, p->k, p->b);
  TYPED(swap_rows)(p->out[0], p->k, pivots, n, false);
  TYPED(solve_negated)(lu, n, p->out[0], p->k, p->k, false, true);
  TYPED(solve_negated)(lu, n, p->out[0], p->k, p->k, true, false);
  return failed;
}

static int32_t TYPED(determinant)(const wg_problem *p) {
  int32_t n = p->n, *pivots = (int32_t *)p->work;
  real *lu = (real *)(p->work + n), *out = p->out[0], *logarithm = p->out[1];
  TYPED(factor)(p, lu, pivots);
  double product = 1;
  int32_t exponent = 0;
  for (ptrdiff_t i = 0; i < n; i++)
    product =
        in_range(in_range(lu[i * n + i], &exponent) * (pivots[i] == i + 1 ? product : -product), &exponent);
  if (logarithm) {
    *out = (real)((product > 0) - (product < 0));
    *logarithm = (real)(v_log((f64x2)fabs(product))[0] + exponent * 0.6931471805599453);
    return 0;
  }
  for (; exponent > 0; exponent -= 256) product *= 0x1p256;
  for (; exponent < 0; exponent += 256) product *= 0x1p-256;
  *out = (real)product + 0;
  return 0;
}

// The adjugate of U is its inverse times its determinant. With the divisions cancelled, it holds for a
// singular U too.
static int32_t TYPED(cofactors)(const wg_problem *p) {
  int32_t n = p->n, *pivots = (int32_t *)p->work;
  real *lu = (real *)(p->work + n), *adjugate = lu + (ptrdiff_t)n * n, before = -1;
  TYPED(factor)(p, lu, pivots);
  for (int32_t i = 0; i < n; i++)
    if (pivots[i] != i + 1) before = -before;
  for (ptrdiff_t i = 0; i < n; i++) {
    real *row = adjugate + i * n, after = 1;
    for (ptrdiff_t j = 0; j < n; j++) row[j] = j == i ? before : 0;
    for (ptrdiff_t l = i; l < n; l++) {
      real pivot = lu[l * n + l], factor = row[l];
      for (ptrdiff_t j = l + 1; j < n; j++) row[j] = row[j] * pivot - factor * lu[l * n + j];
    }
    for (ptrdiff_t j = n - 1; j >= i; j--) row[j] *= after, after *= lu[j * n + j];
    before *= lu[i * n + i];
  }
  TYPED(copy_in)(p->out[0], n, n, (wg_matrix){adjugate, 1, n});
  TYPED(solve_negated)((wg_matrix){lu, 1, n}, n, p->out[0], n, n, true, true);
  TYPED(swap_rows)(p->out[0], n, pivots, n, true);
  return 0;
}

#undef DTYPE
