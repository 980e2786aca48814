// The pseudo-inverse and least squares, both by the SVD. Their rules hold among matrices of one rank (Golub
// and Pereyra, 1973), and do not go through the singular vectors, so repeated singular values do no harm.
#include "linalg/linalg.h"

static double usual_tolerance(const wg_tensor *a) {
  return epsilon_of(a) * ((double)rows_of(a) + columns_of(a) - shorter_side(a));
}

// `fraction` of the largest magnitude among the values.
static wg_tensor *of_largest(wg_tensor *values, wg_tensor *fraction) {
  return columns_of(values) ? wg_mul(wg_max(wg_abs(values), wg_one_dim(values, -1)), fraction) : values;
}

// ---- pinv ----

typedef struct {
  bool hermitian;
} pinv_attrs;

static wg_tensor *tolerance_for(const wg_tensor *a, wg_tensor *given, const char *name) {
  wg_dims batch = wg_shape_like(a, -1, -1);
  if (!wg_broadcasts_to(&given->shape, &batch))
    wg_fail(WG_SHAPE, "%s of shape %s does not fit the batch %s", name, wg_show(given->shape),
            wg_show(batch));
  return wg_as_column(wg_to(given, a->dtype));
}

static wg_tensor *pinv_steps(const wg_node *n) {
  wg_tensor *a = n->in[0], *rtol = n->in[1], *atol = n->in[2];
  bool is_symmetric = ((const pinv_attrs *)n->attrs)->hermitian;
  wg_factors f = is_symmetric ? wg_eigh(a) : wg_thin_svd(a);
  wg_tensor *u = f.at[is_symmetric], *s = f.at[!is_symmetric], *v = is_symmetric ? u : wg_mt(f.at[2]);
  if (atol) atol = tolerance_for(a, atol, "atol");
  wg_tensor *usual = wg_scalar(usual_tolerance(a), a->dtype);
  wg_tensor *cutoff = of_largest(s, rtol   ? tolerance_for(a, rtol, "rtol")
                                    : atol ? wg_where(wg_gt(atol, 0), 0, usual)
                                           : usual);
  if (atol) cutoff = WG_BINARY(maximum, cutoff, atol);
  return wg_matmul_t(wg_div(v, wg_as_row(wg_where(wg_gt(wg_abs(s), cutoff), s, INFINITY))), u);
}

// It is written for a tall matrix, so that each square in it is a small one.
static void pinv_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor *a = n->in[0], *p = n->out, *gp = g[0];
  bool is_wide = rows_of(a) < columns_of(a);
  if (is_wide) a = wg_mt(a), p = wg_mt(p), gp = wg_mt(gp);
  wg_tensor *k = wg_matmul_t(gp, p), *w = wg_t_matmul(gp, wg_matmul_t(p, p)), *z = wg_t_matmul(p, wg_mt(k));
  w = wg_sub(w, wg_matmul(a, wg_matmul(p, w)));
  z = wg_sub(z, wg_matmul(z, wg_matmul(p, a)));
  wg_tensor *share = wg_sub(wg_add(w, z), wg_t_matmul(p, k));
  SHARE(0, is_wide ? wg_mt(share) : share);
}

WG_OP(pinv,
      WG_PARAMS(WG_TENSOR(a), {"rtol", WG_OPTIONAL, WG_UNSET, WG_AS_IS, .alias = "rcond"},
                WG_TENSOR_OPTION(atol, WG_AS_IS, WG_UNSET), WG_OPTION(pinv_attrs, hermitian, false)),
      OF_FLOATS, BY_VJP(pinv), .decompose = pinv_steps, .obstacle = wg_leaves_out_the_rest,
      .rule = "da = -t @ g @ t + (i - a @ y) @ transpose(g) @ y @ t + t @ y @ transpose(g) @ (i - y @ a), "
              "{with} t = transpose(y) {and the identity} i")

// ---- lstsq ----

typedef struct {
  double rcond;
  int32_t driver;
} lstsq_attrs;

// As in PyTorch, the driver says which results are given.
enum { GELSY, GELS, GELSD, GELSS };

static wg_tensor *rcond_of(const wg_node *n) {
  const lstsq_attrs *attrs = n->attrs;
  const wg_tensor *a = n->in[0];
  double rcond = attrs->rcond == WG_UNSET ? usual_tolerance(a)
                 : attrs->rcond < 0       ? epsilon_of(a)
                                          : attrs->rcond;
  if (isnan(rcond)) wg_fail(WG_ARGUMENT, "rcond must be a number, not NaN");
  return wg_scalar(attrs->driver == GELS ? 0 : rcond, a->dtype);
}

static bool has_residuals(const wg_node *n) {
  return ((const lstsq_attrs *)n->attrs)->driver != GELSY && rows_of(n->in[0]) > columns_of(n->in[0]);
}

static bool has_values(const wg_node *n) { return ((const lstsq_attrs *)n->attrs)->driver >= GELSD; }

static wg_tensor *as_matrix(const wg_node *n, wg_tensor *x) {
  return wg_holds_vectors(n->in[0], n->in[1]) ? wg_as_column(x) : x;
}

static wg_tensor *without(wg_tensor *x, int dim) {
  return wg_failed() ? x : wg_reshape(x, wg_dims_erase(x->shape, x->shape.count + dim));
}

static wg_tensor *as_given(const wg_node *n, wg_tensor *x) {
  return wg_holds_vectors(n->in[0], n->in[1]) ? without(x, -1) : x;
}

static void lstsq_steps(const wg_node *n, wg_list *results) {
  wg_tensor *a = n->in[0], *b = as_matrix(n, n->in[1]), *none = wg_filled(WG_DIMS(0), 0, a->dtype);
  if (!wg_expect_matrices(a, "a") || !wg_expect_system(a, b, true)) return;
  wg_factors f = wg_thin_svd(a);
  wg_tensor *s = f.at[1], *counts = wg_gt(s, of_largest(s, rcond_of(n)));
  wg_tensor *x =
      wg_t_matmul(f.at[2], wg_div(wg_t_matmul(f.at[0], b), wg_as_column(wg_where(counts, s, INFINITY))));
  wg_list_push(results, as_given(n, x));
  wg_list_push(results, has_residuals(n)
                            ? without(wg_sum(wg_square(wg_sub(b, wg_matmul(a, x))), wg_one_dim(x, -2)), -2)
                            : none);
  bool has_rank = ((const lstsq_attrs *)n->attrs)->driver != GELS;
  wg_list_push(results, has_rank ? without(wg_sum(counts, wg_one_dim(s, -1)), -1) : wg_to(none, WG_INT32));
  wg_list_push(results, has_values(n) ? s : none);
}

static void lstsq_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor *a = n->in[0], *b = as_matrix(n, n->in[1]), *x = as_matrix(n, n->out),
            *r = wg_sub(b, wg_matmul(a, x));
  wg_tensor *db = NULL, *da = NULL;
  if (g[0]) {
    wg_tensor *p = WG_APPLY(pinv, &(pinv_attrs){0}, a, rcond_of(n), NULL), *gx = as_matrix(n, g[0]);
    db = wg_t_matmul(p, gx);
    if (shares[0].status == WG_FLOWING)
      da = wg_add(wg_matmul_t(r, wg_matmul(p, db)),
                  wg_matmul_t(wg_t_matmul(p, x), wg_sub(gx, wg_t_matmul(a, db))));
  }
  if (g[1] && has_residuals(n)) db = wg_plus(db, wg_mul(wg_mul(r, 2), wg_as_row(g[1])));
  if (!db) db = wg_filled(r->shape, 0, r->dtype);
  SHARE(0, wg_plus(wg_sum_to(wg_minus(da, wg_matmul_t(db, x)), a->shape),
                   g[3] && has_values(n) ? wg_svdvals_share(a, g[3]) : NULL));
  SHARE(1, as_given(n, db));
}

WG_MANY_OUTPUT_OP(lstsq, WG_PIECES,
                  WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b), WG_ARG_OR(lstsq_attrs, rcond, WG_UNSET),
                            WG_CHOICE(lstsq_attrs, driver, GELSY, "gelsy gels gelsd gelss")),
                  OF_FLOATS, BY_VJP(lstsq),
                  .rule = "db = transpose(pinv(a)) @ g; da = (b - a @ y) @ transpose(pinv(a) @ db) - db @ "
                          "transpose(y), {for independent columns}")
