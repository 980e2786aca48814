// The exponential of a matrix, and its whole powers.
#include "core/trace.h"
#include "linalg/linalg.h"

extern wg_op wg_op_matrixExp;

static void matrixExp_kernel(const wg_node *n) { wg_run_method(n, &(wg_run){&wg_by_exponential}); }

// The derivative at `a` along `e` is the upper right block of exp([[a, e], [0, a]]). A large e would cost
// squarings, and so accuracy, so it is scaled.
static wg_tensor *along(wg_tensor *a, wg_tensor *e) {
  if (!a->size) return e;
  int32_t n = rows_of(a);
  wg_tensor *largest = wg_max(wg_abs(wg_detach(e)), wg_one_dim(e, -1) | wg_one_dim(e, -2));
  wg_tensor *unit = wg_where(wg_gt(largest, 0), largest, 1);
  wg_tensor *blocks =
      wg_cat(wg_cat(a, wg_div(e, unit), -1), wg_cat(wg_filled(a->shape, 0, a->dtype), a, -1), -2);
  wg_tensor *change =
      wg_mul(wg_narrow(wg_narrow(WG_APPLY(matrixExp, NULL, blocks), -2, 0, n), -1, n, n), unit);
  // The kernel mixes e with a, so the sweep cannot follow its zeros.
  return wg_now.strong_zeros ? wg_where(wg_and(wg_isnan(change), wg_eq(largest, 0)), 0, change) : change;
}

static wg_tensor *matrixExp_vjp(const wg_node *n, int i, wg_tensor *g) { return along(wg_mt(n->in[i]), g); }
static wg_tensor *matrixExp_jvp(const wg_node *n, wg_tensor **tangents) {
  return along(n->in[0], tangents[0]);
}

WG_OP(matrixExp, .class = WG_COMPOSITE, .params = wg_a, OF_FLOATS, .infer = wg_infer_square,
      .kernel = matrixExp_kernel, .can_fail = true, .vjp = matrixExp_vjp, .jvp = matrixExp_jvp,
      .batch = wg_batch_leading,
      .rule = "da = {the upper right block of} matrixExp([[t, g], [0, t]]), {with} t = transpose(a)")

typedef struct {
  int32_t n;
} power;

static wg_tensor *matrixPower_steps(const wg_node *n) {
  wg_tensor *a = n->in[0], *product = NULL;
  int32_t exponent = ((const power *)n->attrs)->n;
  if (!wg_expect_square(a)) return a;
  if (exponent < 0) a = wg_inv(a, true);
  for (; exponent; exponent /= 2) {
    if (exponent % 2) product = product ? wg_matmul(product, a) : a;
    if (exponent / 2) a = wg_matmul(a, a);
  }
  return product ? product : wg_identity_like(a);
}

WG_COMPOSITE_OP(matrixPower, WG_PARAMS(WG_TENSOR(a), WG_ARG_IS(power, n, "the exponent, a whole number")),
                .types = WG_NO_BOOL,
                .rule = "da = {the sum of} t^k @ g @ t^(n - 1 - k) {over} k, {with} t = transpose(a)")
