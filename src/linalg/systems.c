// Square systems of equations.
#include "linalg/linalg.h"
#include "ops/extensions.h"

#define LEFT WG_OPTION(wg_elimination, left, true)
#define A_B WG_TENSOR(a), WG_TENSOR(b)

extern wg_op wg_op_solve, wg_op_solveTriangular, wg_op_inv, wg_op_swapRows, wg_op_choleskySolve;

static wg_elimination how_of(const wg_node *n) {
  wg_elimination how = {0};
  memcpy(&how, n->attrs, n->op->attrs_bytes);
  return how;
}

static bool is_for_vectors(const wg_node *n) { return n->out->shape.count < n->in[0]->shape.count; }

static bool system_infer(wg_node *n) {
  const wg_tensor *a = n->in[0], *b = n->in[1];
  if (!wg_expect_square(a)) return false;
  if (n->op == &wg_op_solve && wg_holds_vectors(a, b) && columns_of(b) == rows_of(a))
    n->out->shape = wg_shape_like(a, rows_of(a), -1);
  else if (n->op == &wg_op_solve && b->shape.count == 1)
    wg_expect_shape(b, "b", WG_DIMS(rows_of(a)));
  else if (wg_expect_system(a, b, true))
    n->out->shape = wg_dims_join(wg_common_batch(n, 2), WG_DIMS(rows_of(b), columns_of(b)));
  return true;
}

static void run_system(const wg_node *n, const wg_method *methods) {
  wg_elimination how = how_of(n);
  wg_run_method(n, &(wg_run){for_dtype(methods, n),
                             {.k = 1, .upper = how.upper, .unit = how.unitriangular, .pivot = true},
                             is_for_vectors(n) ? 1 : 2,
                             .fault = how.check_errors ? "singular" : NULL});
}

// The columns of a whole batch, as the rows of one matrix.
static wg_tensor *all_columns(wg_tensor *x) {
  x = wg_mt(x);
  return wg_reshape(x, WG_DIMS(wg_span(&x->shape, 0, x->shape.count - 1), columns_of(x)));
}

// -db @ transpose(x). For a matrix that a batch shares, one product does the sum over the batch too.
static wg_tensor *matrix_share(const wg_tensor *a, wg_tensor *db, wg_tensor *x) {
  db = wg_neg(db);
  if (x->shape.count < a->shape.count) return wg_mul(wg_as_column(db), wg_as_row(x));
  return a->shape.count == 2 && x->shape.count > 2 ? wg_t_matmul(all_columns(db), all_columns(x))
                                                   : wg_matmul_t(db, x);
}

// x @ a = b is transpose(a) @ transpose(x) = transpose(b). With the dims of `a`, b cannot be taken for
// vectors.
static wg_tensor *on_the_right(const wg_node *n) {
  wg_tensor *a = n->in[0], *b = n->in[1];
  wg_elimination how = how_of(n);
  how.upper = !how.upper;
  if (!wg_expect_square(a) || !wg_expect_system(a, b, false)) return a;
  while (b->shape.count < a->shape.count && !wg_failed()) b = wg_unsqueeze(b, 0);
  return wg_mt(wg_apply(n->op->extends, (wg_tensor *[]){wg_mt(a), wg_mt(b)}, 2, &how));
}

// ---- solveTriangular ----

static void solveTriangular_kernel(const wg_node *n) { run_system(n, wg_by_triangle); }

wg_tensor *wg_solve_triangular(wg_tensor *a, wg_tensor *b, wg_elimination how) {
  return WG_APPLY(solveTriangular, &how, a, b);
}

static void solveTriangular_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_elimination how = how_of(n);
  how.upper = !how.upper;
  wg_tensor *a = n->in[0], *db = wg_solve_triangular(wg_mt(a), g[0], how);
  wg_mark mark = wg_mark_temporaries();
  SHARE(0, matrix_share(a, db, n->out));
  SHARE(0, wg_drain(mark, how.upper ? wg_tril(shares[0].value, -how.unitriangular)
                                    : wg_triu(shares[0].value, how.unitriangular)));
  SHARE(1, db);
}

// `upper` has no default, and may be named, as PyTorch has it.
#define TRIANGULAR                                         \
  A_B, {"upper",  WG_REQUIRED,                             \
        WG_UNSET, WG_FIELD(wg_elimination, upper),         \
        NULL,     "whether the triangle is the upper one", \
        "upper"},                                          \
      WG_OPTION(wg_elimination, unitriangular, false), CHECK_ERRORS

MATRIX_OP(solveTriangular, WG_PARAMS(TRIANGULAR), .infer = system_infer, .batch = wg_batch_systems,
          .by_columns = true,
          .rule = "db = solveTriangular(transpose(a), g); da = -db @ transpose(y), {within the triangle}")
WG_EXTENSION(solveTriangular, .class = WG_MACRO, WG_PARAMS(TRIANGULAR, LEFT), OF_FLOATS,
             .decompose = on_the_right)

// ---- solve and inv ----

static void solve_kernel(const wg_node *n) { run_system(n, wg_by_solving); }

static void solve_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor *db = WG_APPLY(solve, n->attrs, wg_mt(n->in[0]), g[0]);
  SHARE(0, matrix_share(n->in[0], db, n->out));
  SHARE(1, db);
}

MATRIX_OP(solve, WG_PARAMS(A_B, CHECK_ERRORS), .infer = system_infer, .batch = wg_batch_systems,
          .by_columns = true, .rule = "db = solve(transpose(a), g); da = -db @ transpose(y)")
WG_EXTENSION(solve, .class = WG_MACRO, WG_PARAMS(A_B, CHECK_ERRORS, LEFT), OF_FLOATS,
             .decompose = on_the_right)

static wg_tensor *inv_steps(const wg_node *n) {
  wg_tensor *a = n->in[0];
  return wg_expect_square(a) ? WG_APPLY(solve, n->attrs, a, wg_identity_like(a)) : a;
}

static void inv_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  SHARE(0, wg_neg(wg_matmul_t(wg_t_matmul(n->out, g[0]), n->out)));
}

WG_OP(inv, WG_PARAMS(WG_TENSOR(a), CHECK_ERRORS), OF_FLOATS, BY_VJP(inv), .decompose = inv_steps,
      .batch = wg_batch_leading, .rule = "da = -transpose(y) @ g @ transpose(y)")

wg_tensor *wg_inv(wg_tensor *a, bool check_errors) {
  return WG_APPLY(inv, &(wg_elimination){check_errors}, a);
}

// ---- choleskySolve ----

static wg_tensor *choleskySolve_steps(const wg_node *n) {
  wg_tensor *b = n->in[0], *l = n->in[1];
  if (!wg_expect_square(l)) return l;
  if (how_of(n).upper) l = wg_mt(l);
  b = wg_solve_triangular(l, b, (wg_elimination){.check_errors = true});
  return wg_solve_triangular(wg_mt(l), b, (wg_elimination){.check_errors = true, .upper = true});
}

static wg_tensor *as_lower(const wg_node *n, wg_tensor *factor) {
  return how_of(n).upper ? wg_mt(factor) : factor;
}

// As in PyTorch, the derivative is by all of a factor, and not only by its triangle. Its two terms are one
// product, which makes one large matrix and not three.
static void choleskySolve_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor *l = as_lower(n, n->in[1]), *db = WG_APPLY(choleskySolve, n->attrs, g[0], n->in[1]);
  SHARE(0, db);
  if (shares[1].status != WG_FLOWING) return;
  // transpose(l) @ [y, db]
  wg_tensor *halves = wg_solve_triangular(l, wg_cat(wg_expand(n->in[0], db->shape), g[0], -1),
                                          (wg_elimination){.check_errors = true});
  SHARE(1, as_lower(n, matrix_share(l, wg_cat(db, n->out, -1), halves)));
}

static wg_tensor *choleskySolve_jvp(const wg_node *n, wg_tensor **tangents) {
  wg_tensor *change = tangents[0];
  if (tangents[1]) {
    wg_tensor *l = wg_tril(as_lower(n, n->in[1]), 0), *dl = as_lower(n, tangents[1]), *y = n->out;
    change = wg_minus(change, wg_add(wg_matmul(dl, wg_t_matmul(l, y)), wg_matmul(l, wg_t_matmul(dl, y))));
  }
  return WG_APPLY(choleskySolve, n->attrs, change, n->in[1]);
}

WG_COMPOSITE_OP(
    choleskySolve, WG_PARAMS(WG_TENSOR(b), WG_TENSOR(factor), WG_ARG_OR(wg_elimination, upper, false)),
    OF_FLOATS, .vjp_all = choleskySolve_vjp, .jvp = choleskySolve_jvp,
    .rule = "db = choleskySolve(g, factor); dfactor = -(db @ transpose(y) + y @ transpose(db)) @ factor")

// ---- swapRows and luSolve ----

static bool swapRows_infer(wg_node *n) {
  const wg_tensor *x = n->in[0], *pivots = n->in[1];
  if (!wg_expect_matrices(x, "x") ||
      !WG_EXPECT(pivots->shape.count && columns_of(pivots) <= rows_of(x), WG_SHAPE,
                 "pivots of shape %s do not fit %d rows", wg_show(pivots->shape), rows_of(x)))
    return false;
  n->out->shape = wg_dims_join(wg_common_batch(n, 1), WG_DIMS(rows_of(x), columns_of(x)));
  return true;
}

static void swapRows_kernel(const wg_node *n) {
  if (!wg_run_method(n, &(wg_run){for_dtype(wg_by_swapping, n),
                                  {.k = columns_of(n->in[1]), .reverse = how_of(n).reverse},
                                  1}))
    wg_fail(WG_INDEX, "pivots must be from 1 to %d, as luFactor gives them", rows_of(n->in[0]));
}

wg_tensor *wg_swap_rows(wg_tensor *x, wg_tensor *pivots, bool reverse) {
  return WG_APPLY(swapRows, &(wg_elimination){.reverse = reverse}, x, pivots);
}

static wg_tensor *swapRows_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)i;
  return wg_swap_rows(g, n->in[1], !how_of(n).reverse);
}

static wg_tensor *swapRows_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  for (int i = 0; i < 2; i++)
    in[i] = wg_align_examples(wg_with_batch(n, in, i, size), n->out->shape.count - i);
  return wg_apply(n->op, in, 2, n->attrs);
}

WG_LINEAR_OP(swapRows,
             WG_PARAMS(WG_TENSOR(x), WG_INPUT(pivots, WG_POSITIONS),
                       WG_OPTION(wg_elimination, reverse, false)),
             OF_FLOATS, .infer = swapRows_infer, .kernel = swapRows_kernel, .dense = true, .can_fail = true,
             .vjp = swapRows_vjp, .batch = swapRows_batch, .rule = "dx = g {with the swaps undone}")

static wg_tensor *luSolve_steps(const wg_node *n) {
  wg_tensor *lu = n->in[0], *pivots = n->in[1], *x = n->in[2];
  wg_elimination how = how_of(n);
  if (!wg_expect_square(lu) || !wg_expect_system(lu, x, how.left) ||
      !wg_expect_shape(pivots, "pivots", wg_shape_like(lu, rows_of(lu), -1)))
    return x;
  bool transposes = how.adjoint == how.left;
  if (!how.left) x = wg_mt(x);
  if (transposes)
    lu = wg_mt(lu);
  else
    x = wg_swap_rows(x, pivots, false);
  x = wg_solve_triangular(lu, x, (wg_elimination){.check_errors = true, .unitriangular = !transposes});
  x = wg_solve_triangular(lu, x,
                          (wg_elimination){.check_errors = true, .upper = true, .unitriangular = transposes});
  if (transposes) x = wg_swap_rows(x, pivots, true);
  return how.left ? x : wg_mt(x);
}

WG_MACRO_OP(luSolve,
            WG_PARAMS(WG_TENSOR(lu), WG_INPUT(pivots, WG_POSITIONS), WG_TENSOR(b), LEFT,
                      WG_OPTION(wg_elimination, adjoint, false)),
            OF_FLOATS, .rule = "it is swapRows, and solveTriangular twice")
