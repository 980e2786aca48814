// Eigenvalues of symmetric matrices, and singular values.
//
// Only the vectors' cotangents are divided by the gaps between the values. So the values' own gradient is
// finite where they repeat.
#include "linalg/linalg.h"

typedef struct {
  int32_t UPLO;
  bool full_matrices;
} spectrum;

extern wg_op wg_op_eigh, wg_op_svd, wg_op_svdvals;

// x[j] - x[i] or x[j] + x[i] at [i, j], but infinite on the diagonal, so that dividing by it gives 0 there.
static wg_tensor *pairs(const wg_op *op, wg_tensor *x) {
  wg_tensor *diagonal = wg_diag_embed(wg_filled(WG_DIMS(columns_of(x)), INFINITY, x->dtype));
  return wg_add(wg_binary(op, wg_as_row(x), wg_as_column(x)), diagonal);
}

// (x - transpose(x)) / 2 for x = transpose(vectors) @ g: the part of a cotangent that turns the vectors among
// themselves.
static wg_tensor *turning(wg_tensor *vectors, wg_tensor *g) {
  if (!g) return NULL;
  wg_tensor *x = wg_t_matmul(vectors, g);
  return wg_mul(wg_sub(x, wg_mt(x)), 0.5);
}

// left @ (turns + diag(g)) @ right. Either term may be NULL.
static wg_tensor *between(wg_tensor *left, wg_tensor *turns, wg_tensor *g, wg_tensor *right) {
  return wg_matmul(turns ? wg_matmul(left, wg_plus(turns, g ? wg_diag_embed(g) : NULL))
                         : wg_mul(left, wg_as_row(g)),
                   right);
}

// ---- eigh and eigvalsh ----

static bool eigh_infer(wg_node *n) {
  n->out->shape = wg_shape_like(n->in[0], rows_of(n->in[0]), -1);
  return wg_expect_square(n->in[0]);
}

static void eigh_kernel(const wg_node *n) {
  wg_run_method(n, &(wg_run){&wg_by_eigh, {.upper = ((const spectrum *)n->attrs)->UPLO}});
}

static void eigh_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor *v = n->outs ? n->outs[1] : wg_factors_by(&wg_op_eigh, n->in[0], n->attrs).at[1], *turns = NULL;
  if (n->outs && g[1]) {
    wg_tensor *gaps = pairs(&wg_op_sub, n->out);
    wg_audit_divisors(n, gaps, n->out,
                      "an eigenvalue is repeated, so its eigenvectors have no derivative. The eigenvalues "
                      "alone have a gradient");
    turns = wg_div(turning(v, g[1]), gaps);
  }
  SHARE(0, between(v, turns, g[0], wg_mt(v)));
}

static const wg_param of_eigh[] = {WG_TENSOR(a), WG_ARG_OR(spectrum, UPLO, 0, "L U", NULL, "uplo"), {0}};

MATRIX_OP(eigh, .params = of_eigh, .form = WG_PIECES, .outputs = 2, .infer = eigh_infer,
          .batch_all = wg_batch_matrices,
          .rule = "da = v @ (diag(g) + k / e) @ transpose(v), {for the cotangents} g {of the values and} h "
                  "{of the vectors} v, {where} k {is the skew part of} transpose(v) @ h {and} e {has the "
                  "gaps between the values}")

WG_OP(eigvalsh, .params = of_eigh, OF_FLOATS, BY_VJP(eigh), .infer = eigh_infer, .kernel = eigh_kernel,
      .can_fail = true, .batch = wg_batch_leading,
      .rule = "da = v @ diag(g) @ transpose(v), {for the eigenvectors} v")

wg_factors wg_eigh(wg_tensor *a) { return wg_factors_by(&wg_op_eigh, a, &(spectrum){0}); }

// ---- svd and svdvals ----

static bool svd_infer(wg_node *n) {
  const wg_tensor *a = n->in[0];
  int32_t k = shorter_side(a);
  wg_output(n, 1)->shape = wg_shape_like(a, k, -1);
  if (n->outs) {
    bool is_full = ((const spectrum *)n->attrs)->full_matrices;
    n->outs[0]->shape = wg_shape_like(a, rows_of(a), is_full ? rows_of(a) : k);
    n->outs[2]->shape = wg_shape_like(a, is_full ? columns_of(a) : k, columns_of(a));
  }
  return wg_expect_matrices(a, "a");
}

static void svd_kernel(const wg_node *n) {
  bool is_tall = rows_of(n->in[0]) > columns_of(n->in[0]);
  wg_run_method(n, &(wg_run){&wg_by_svd, {.columns = is_tall ? columns_of(n->out) : rows_of(n->outs[2])}});
}

static void svdvals_kernel(const wg_node *n) {
  wg_run_method(n, &(wg_run){&wg_by_svd, {.columns = shorter_side(n->in[0])}, .first_slot = 1});
}

// The cotangent of the first k vectors. Any others must stay orthogonal to those, and turn no more than that
// takes.
static wg_tensor *thin_cotangent(wg_tensor *vectors, wg_tensor *g, int32_t k) {
  int32_t more = columns_of(vectors) - k;
  if (!g || !more) return g;
  wg_tensor *pull = wg_t_matmul(wg_narrow(g, -1, k, more), wg_narrow(vectors, -1, 0, k));
  return wg_sub(wg_narrow(g, -1, 0, k), wg_matmul(wg_narrow(vectors, -1, k, more), pull));
}

// What comes of turning the longer vectors out of their own span.
static wg_tensor *leaving(const wg_node *n, wg_tensor *vectors, wg_tensor *g, wg_tensor *others) {
  wg_tensor *s = wg_as_row(n->outs[1]);
  wg_audit_divisors(n, s, n->outs[1],
                    "a singular value is zero, so its singular vectors have no derivative. The singular "
                    "values alone have a gradient");
  return wg_matmul_t(wg_div(wg_sub(g, wg_matmul(vectors, wg_t_matmul(vectors, g))), s), others);
}

// It has no squares of singular values, which could overflow.
static void svd_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor *u = n->outs[0], *s = n->outs[1], *v = wg_mt(n->outs[2]), *turns = NULL;
  int32_t k = columns_of(s);
  wg_tensor *gu = thin_cotangent(u, g[0], k), *gv = thin_cotangent(v, g[2] ? wg_mt(g[2]) : NULL, k);
  u = wg_narrow(u, -1, 0, k), v = wg_narrow(v, -1, 0, k);
  if (gu || gv) {
    wg_tensor *gaps = pairs(&wg_op_sub, s), *of_u = turning(u, gu), *of_v = turning(v, gv);
    wg_audit_divisors(n, gaps, s,
                      "a singular value is repeated, so its singular vectors have no derivative. The "
                      "singular values alone have a gradient");
    turns = wg_add(wg_div(wg_plus(of_u, of_v), gaps), wg_div(wg_minus(of_u, of_v), pairs(&wg_op_add, s)));
  }
  wg_tensor *share = between(u, turns, g[1], wg_mt(v));
  if (gu && rows_of(u) > k) share = wg_add(share, leaving(n, u, gu, v));
  if (gv && rows_of(v) > k) share = wg_add(share, wg_mt(leaving(n, v, gv, u)));
  SHARE(0, share);
}

MATRIX_OP(svd, WG_PARAMS(WG_TENSOR(a), WG_ARG_OR(spectrum, full_matrices, true)), .form = WG_PIECES,
          .outputs = 3, .infer = svd_infer, .batch_all = wg_batch_matrices,
          .rule = "da = u @ (diag(g) + k) @ transpose(v), {for the cotangent} g {of the values, where} k "
                  "{has those of the vectors} u {and} v {over the gaps between the values}")

wg_factors wg_thin_svd(wg_tensor *a) { return wg_factors_by(&wg_op_svd, a, &(spectrum){0}); }

wg_tensor *wg_svdvals_share(wg_tensor *a, wg_tensor *g) {
  wg_factors f = wg_thin_svd(a);
  return between(f.at[0], NULL, g, f.at[2]);
}

static void svdvals_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  SHARE(0, wg_svdvals_share(n->in[0], g[0]));
}

MATRIX_OP(svdvals, .params = wg_a, .infer = svd_infer, .batch = wg_batch_leading,
          .rule = "da = u @ diag(g) @ transpose(v), {for the singular vectors} u {and} v")

wg_tensor *wg_svdvals(wg_tensor *a) { return WG_APPLY(svdvals, NULL, a); }
