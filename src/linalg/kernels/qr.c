// QR, as the LQ of the transpose.
#include "linalg/kernels/reflectors.h"

static double room(const wg_problem *p) {
  double m = p->m, n = p->n, columns = p->columns;
  return (n + columns) * (m + 2) + wg_reflector_room(n + columns, m);
}

static int32_t qr(const wg_problem *p) {
  int32_t m = p->m, n = p->n, k = smaller(m, n), columns = p->columns;
  double *work = p->work, *a = take(&work, (ptrdiff_t)n * m), *q = take(&work, (ptrdiff_t)columns * m);
  double *diagonal = take(&work, k);
  wg_reflectors h = {a, take(&work, k), m, k, m};
  wg_load_doubles(a, n, m, p->dtype, transposed(p->a));
  wg_factor_lq(&h, n, diagonal, work);
  if (p->out[0]) {
    wg_set_identity(q, columns, m);
    wg_multiply_by_q(q, m, columns, &h, true, work);
    wg_store_doubles(q, columns, m, p->dtype, (wg_matrix){p->out[0], 1, columns});
  }
  // L's rows close up, and lose the reflectors.
  for (ptrdiff_t i = 0; i < n; i++)
    for (ptrdiff_t j = 0; j < columns; j++)
      a[i * columns + j] = j < i ? a[i * m + j] : j == i ? diagonal[i] : 0;
  wg_store_doubles(a, n, columns, p->dtype, (wg_matrix){p->out[1], 1, n});
  return 0;
}

const wg_method wg_by_qr = {qr, room};
