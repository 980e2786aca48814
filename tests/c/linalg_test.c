// Each method stays within its workspace and its outputs, which here have their exact sizes, for the
// sanitizers to watch. It writes every output, and needs nothing of a workspace's old contents. tests/linalg/
// has the accuracy.
#include "check.h"
#include "linalg/kernels/methods.h"

#include <stdlib.h>

static void *nans(size_t bytes) { return memset(malloc(bytes ? bytes : 1), 0xff, bytes); }

// The sizes are those of the outputs, in elements, and -1 for one that is not wanted.
static void run(const wg_method *method, wg_problem p, int32_t first, int32_t second, int32_t third) {
  const int32_t sizes[] = {first, second, third};
  p.work = nans(method->room ? (size_t)method->room(&p) * sizeof(double) : 0);
  for (int j = 0; j < 3; j++) p.out[j] = sizes[j] < 0 ? NULL : nans(sizes[j] * wg_itemsize(p.dtype));
  CHECK(method->run(&p) == 0);
  for (int j = 0; j < 3; j++) {
    for (int32_t i = 0; i < sizes[j]; i++) CHECK(!isnan(element_value(p.out[j], p.dtype, i)));
    free(p.out[j]);
  }
  free(p.work);
}

static void run_square(wg_problem p) {
  int32_t n = p.n, wide = p.dtype == WG_FLOAT64;
  run(&wg_by_determinant[wide], p, 1, 1, -1);
  run(&wg_by_cofactors[wide], p, n * n, -1, -1);
  run(&wg_by_solving[wide], p, n * n, -1, -1);
  run(&wg_by_exponential, p, n * n, -1, -1);
  for (int upper = 0; n && upper < 2; upper++) {
    p.upper = upper;
    run(&wg_by_cholesky[wide], p, n * n, -1, -1);
    run(&wg_by_triangle[wide], p, n * n, -1, -1);
    run(&wg_by_eigh, p, n, upper ? n * n : -1, -1);
  }
}

static void run_all(wg_dtype dtype, int32_t m, int32_t n) {
  int32_t k = smaller(m, n), longer = m + n - k;
  void *a = nans(wg_itemsize(dtype) * m * n);
  for (int32_t i = 0; i < m * n; i++) set_element(a, dtype, i, i / n == i % n ? 1 : sin(i * i) / longer);
  wg_problem p = {dtype, m, n, n, {a, n, 1}, {a, 1, n}, .columns = k, .pivot = true};
  if (m == n) run_square(p);
  int32_t *pivots = p.out[1] = nans(k * sizeof *pivots);
  p.out[0] = nans(wg_itemsize(dtype) * m * n);
  CHECK(wg_by_lu[dtype == WG_FLOAT64].run(&p) == 0);
  for (int32_t i = 0; i < k; i++) CHECK(pivots[i] == i + 1);
  free(p.out[0]), free(pivots);

  run(&wg_by_qr, p, m * k, k * n, -1);
  run(&wg_by_svd, p, m * k, k, k * n);
  run(&wg_by_svd, p, -1, k, -1);
  p.columns = m;
  run(&wg_by_qr, p, m * m, m * n, -1);
  p.columns = longer;
  run(&wg_by_svd, p, m * m, k, n * n);
  free(a);
}

int main(void) {
  static const int32_t sides[] = {0, 1, 2, 5, 13, 17, 33, 61};
  enum { SIDES = sizeof sides / sizeof *sides };
  for (int i = 0; i < SIDES * SIDES; i++) {
    run_all(WG_FLOAT32, sides[i / SIDES], sides[i % SIDES]);
    run_all(WG_FLOAT64, sides[i / SIDES], sides[i % SIDES]);
  }
  return CHECK_DONE();
}
