// Determinants.
#include "linalg/linalg.h"

static wg_tensor *as_matrices(wg_tensor *x) { return x->shape.count ? wg_as_column(wg_as_column(x)) : x; }
static wg_tensor *total_of_each(wg_tensor *x) { return wg_sum(x, wg_one_dim(x, -1) | wg_one_dim(x, -2)); }

// ---- cofactors: det(a) * transpose(inv(a)), but right for a singular matrix too ----

static void cofactors_kernel(const wg_node *n) {
  wg_run_method(n, &(wg_run){for_dtype(wg_by_cofactors, n), {.pivot = true}});
}

// Its two terms cancel as the matrix nears a singular one, so it refuses before all the digits have gone.
static void cofactors_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor *a = n->in[0], *b = wg_mt(wg_inv(a, true));
  wg_forbid(wg_gt(total_of_each(wg_abs(wg_detach(wg_mul(a, b)))), 0.01 / epsilon_of(a)), WG_SINGULAR, "det",
            "the matrix is too nearly singular for a second derivative");
  SHARE(0, wg_sub(wg_mul(total_of_each(wg_mul(g[0], n->out)), b), wg_matmul(wg_matmul_t(n->out, g[0]), b)));
}

MATRIX_OP(cofactors, .params = wg_a, .infer = wg_infer_square, .batch = wg_batch_leading,
          .rule = "da = sum(g * y) * b - y @ transpose(g) @ b, {with} b = transpose(inv(a))")

// ---- det, slogdet and logdet ----

static bool det_infer(wg_node *n) {
  for (int j = 0; j < wg_output_count(n); j++) wg_output(n, j)->shape = wg_shape_like(n->in[0], -1, -1);
  return wg_expect_square(n->in[0]);
}

static void det_kernel(const wg_node *n) {
  wg_run_method(n, &(wg_run){for_dtype(wg_by_determinant, n), {.pivot = true}});
}

static void det_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  SHARE(0, wg_mul(as_matrices(g[0]), WG_APPLY(cofactors, NULL, n->in[0])));
}

MATRIX_OP(det, .params = wg_a, .infer = det_infer, .batch = wg_batch_leading, .rule = "da = g * cofactors(a)")

static void slogdet_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor *a = n->in[0];
  SHARE(0, g[1] ? wg_mul(as_matrices(g[1]), wg_inv(wg_mt(a), false)) : wg_filled(a->shape, 0, a->dtype));
}

WG_OP(slogdet, .params = wg_a, OF_FLOATS, BY_VJP(slogdet), .form = WG_PIECES, .outputs = 2,
      .infer = det_infer, .kernel = det_kernel, .can_fail = true, .batch_all = wg_batch_matrices,
      .rule = "da = g * inv(transpose(a)), {for the cotangent of the logarithm}")

static wg_tensor *logdet_steps(const wg_node *n) {
  wg_factors parts = wg_factors_by(&wg_op_slogdet, n->in[0], NULL);
  return wg_where(wg_lt(parts.at[0], 0), NAN, parts.at[1]);
}

WG_COMPOSITE_OP(logdet, .params = wg_a, OF_FLOATS, .rule = "da = g * inv(transpose(a))")
