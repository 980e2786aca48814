// Cholesky, LU and QR.
#include "linalg/linalg.h"

// x @ inverse(transpose(u)), for an upper triangle.
static wg_tensor *over_transposed(wg_tensor *x, wg_tensor *u, bool check_errors) {
  return wg_mt(wg_solve_triangular(u, wg_mt(x), (wg_elimination){check_errors, .upper = true}));
}

// The symmetric matrix that has this lower triangle.
static wg_tensor *mirrored(wg_tensor *x) {
  return wg_where(wg_tril(wg_filled(WG_DIMS(rows_of(x), rows_of(x)), true, WG_BOOL), 0), x, wg_mt(x));
}

// ---- cholesky ----

static void cholesky_kernel(const wg_node *n) {
  const wg_elimination *how = n->attrs;
  wg_run_method(n, &(wg_run){for_dtype(wg_by_cholesky, n),
                             {.upper = how->upper},
                             .fault = how->check_errors ? "not positive definite" : NULL});
}

// The gradient among symmetric matrices (Murray, 2016). Each step frees the last, since they may be large.
static void cholesky_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  bool upper = ((const wg_elimination *)n->attrs)->upper;
  wg_tensor *u = upper ? n->out : wg_mt(n->out);
  wg_mark mark = wg_mark_temporaries();
  wg_tensor *x = wg_drain(mark, mirrored(wg_matmul(u, upper ? wg_mt(g[0]) : g[0])));
  wg_elimination how = {.check_errors = ((const wg_elimination *)n->attrs)->check_errors, .upper = true};
  x = wg_drain(mark, wg_mul(x, 0.5));
  x = wg_drain(mark, wg_solve_triangular(u, x, how));
  SHARE(0, wg_solve_triangular(u, wg_mt(x), how));
}

MATRIX_OP(cholesky, WG_PARAMS(WG_TENSOR(a), WG_OPTION(wg_elimination, upper, false), CHECK_ERRORS),
          .infer = wg_infer_square, .batch = wg_batch_leading,
          .rule = "da = transpose(inv(y)) @ s @ inv(y) / 2, {where} s {is symmetric and has the lower "
                  "triangle of} transpose(y) @ g")

// ---- luFactor ----

static bool luFactor_infer(wg_node *n) {
  if (!wg_expect_matrices(n->in[0], "a")) return false;
  n->outs[1]->shape = wg_shape_like(n->in[0], shorter_side(n->in[0]), -1);
  n->outs[1]->dtype = WG_INT32;
  return true;
}

static void luFactor_kernel(const wg_node *n) {
  const wg_elimination *how = n->attrs;
  const char *fault = how->pivot ? "singular" : "singular, or needs pivoting,";
  wg_run_method(
      n, &(wg_run){for_dtype(wg_by_lu, n), {.pivot = how->pivot}, .fault = how->check_errors ? fault : NULL});
}

// The factors of the leading square decide the rest, which lies below it or to its right.
static void luFactor_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor *all = n->out, *g_rest = NULL;
  bool is_tall = rows_of(all) > columns_of(all), checks = ((const wg_elimination *)n->attrs)->check_errors;
  int32_t k = shorter_side(all), dim = is_tall ? -2 : -1, more = wg_extent(all, dim) - k;
  wg_tensor *lu = wg_narrow(all, dim, 0, k), *x = wg_narrow(g[0], dim, 0, k);
  wg_elimination by_l = {.check_errors = true, .upper = true, .unitriangular = true};
  if (more) {
    wg_tensor *rest = wg_narrow(all, dim, k, more);
    g_rest = wg_narrow(g[0], dim, k, more);
    g_rest = is_tall ? over_transposed(g_rest, lu, checks) : wg_solve_triangular(wg_mt(lu), g_rest, by_l);
    x = wg_sub(x, is_tall ? wg_triu(wg_t_matmul(rest, g_rest), 0) : wg_tril(wg_matmul_t(g_rest, rest), -1));
  }
  x = wg_add(wg_tril(wg_add(wg_t_matmul(wg_tril(lu, -1), x), x), -1),
             wg_triu(wg_matmul_t(x, wg_triu(lu, 0)), 0));
  x = over_transposed(wg_solve_triangular(wg_mt(lu), x, by_l), lu, checks);
  SHARE(0, wg_swap_rows(more ? wg_cat(x, g_rest, dim) : x, n->outs[1], true));
}

MATRIX_OP(luFactor, WG_PARAMS(WG_TENSOR(a), WG_OPTION(wg_elimination, pivot, true), CHECK_ERRORS),
          .form = WG_PIECES, .outputs = 2, .infer = luFactor_infer, .batch_all = wg_batch_matrices,
          .rule = "da = p @ transpose(inv(l)) @ (tril(transpose(l) @ g, -1) + triu(g @ transpose(u))) @ "
                  "transpose(inv(u)), {for a square} a = p @ l @ u")

// ---- qr ----

typedef struct {
  int32_t mode;
} qr_attrs;

enum { REDUCED, COMPLETE, R_ALONE };

static int32_t mode_of(const wg_node *n) { return ((const qr_attrs *)n->attrs)->mode; }

static bool qr_infer(wg_node *n) {
  const wg_tensor *a = n->in[0];
  if (!wg_expect_matrices(a, "a")) return false;
  int32_t inner = mode_of(n) == COMPLETE ? rows_of(a) : shorter_side(a);
  n->outs[0]->shape = mode_of(n) == R_ALONE ? WG_DIMS(0) : wg_shape_like(a, rows_of(a), inner);
  n->outs[1]->shape = wg_shape_like(a, inner, columns_of(a));
  return true;
}

static void qr_kernel(const wg_node *n) {
  int first = mode_of(n) == R_ALONE;
  wg_run_method(
      n, &(wg_run){&wg_by_qr, {.columns = rows_of(n->outs[1])}, .first_slot = first, .first_output = first});
}

static wg_obstacle qr_obstacle(const wg_node *n, int i, wg_mode mode) {
  (void)i, (void)mode;
  return (wg_obstacle){
      rows_of(n->outs[1]) > shorter_side(n->in[0]) ? WG_NO_RULE : WG_UNREACHED,
      "a tall matrix does not decide the last columns of its complete Q. Use the mode 'reduced'"};
}

static void qr_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor *q = n->outs[0], *r = n->outs[1], *gq = g[0], *gr = g[1];
  if (mode_of(n) == R_ALONE) {
    q = wg_factors_by(n->op, n->in[0], &(qr_attrs){REDUCED}).at[0], gq = NULL;
    if (!gr) gr = wg_filled(r->shape, 0, r->dtype);
  }
  int32_t k = rows_of(r);
  wg_tensor *square = wg_narrow(r, -1, 0, k), *diagonal = wg_diagonal(square, 0, -2, -1);
  wg_audit_divisors(n, wg_as_row(diagonal), diagonal,
                    "the matrix's leading columns depend on one another, so Q and R have no derivative");
  wg_tensor *x = wg_minus(gr ? wg_matmul_t(gr, r) : NULL, gq ? wg_t_matmul(q, gq) : NULL);
  if (k == columns_of(r)) {
    SHARE(0, over_transposed(wg_plus(wg_matmul(q, mirrored(wg_mt(x))), gq), r, false));
    return;
  }
  x = over_transposed(wg_matmul(q, wg_tril(wg_sub(wg_mt(x), x), 0)), square, false);
  SHARE(0, wg_plus(wg_unslice(x, -1, 0, 1, columns_of(r)), gr ? wg_matmul(q, gr) : NULL));
}

MATRIX_OP(
    qr, WG_PARAMS(WG_TENSOR(a), WG_ARG_OR(qr_attrs, mode, REDUCED, "reduced complete r")), .form = WG_PIECES,
    .outputs = 2, .infer = qr_infer, .obstacle = qr_obstacle, .batch_all = wg_batch_matrices,
    .rule = "da = (g + q @ s) @ transpose(inv(r)), {for the cotangents} g {of} q {and} h {of} r, {where} s "
            "{is symmetric and has the upper triangle of} h @ transpose(r) - transpose(q) @ g")
