// The small steps that the family's rules are written in.
#include "core/trace.h"
#include "linalg/linalg.h"

extern wg_op wg_op_tril, wg_op_triu, wg_op_diagEmbed;

wg_tensor *wg_mt(wg_tensor *a) { return wg_move_dim(a, -1, -2); }
wg_tensor *wg_t_matmul(wg_tensor *a, wg_tensor *b) { return wg_matmul(wg_mt(a), b); }
wg_tensor *wg_matmul_t(wg_tensor *a, wg_tensor *b) { return wg_matmul(a, wg_mt(b)); }
wg_tensor *wg_tril(wg_tensor *a, int32_t diagonal) { return WG_APPLY(tril, &diagonal, a); }
wg_tensor *wg_triu(wg_tensor *a, int32_t diagonal) { return WG_APPLY(triu, &diagonal, a); }
wg_tensor *wg_diag_embed(wg_tensor *x) { return WG_APPLY(diagEmbed, ((int32_t[]){0, -2, -1}), x); }
wg_tensor *wg_as_row(wg_tensor *x) { return wg_unsqueeze(x, -2); }
wg_tensor *wg_as_column(wg_tensor *x) { return wg_unsqueeze(x, -1); }

wg_tensor *wg_filled(wg_dims shape, double value, wg_dtype dtype) {
  return wg_expand(wg_scalar(value, dtype), shape);
}

wg_tensor *wg_identity_like(const wg_tensor *a) {
  return wg_expand(wg_diag_embed(wg_filled(WG_DIMS(rows_of(a)), 1, a->dtype)), a->shape);
}

wg_tensor *wg_plus(wg_tensor *a, wg_tensor *b) { return a && b ? wg_add(a, b) : a ? a : b; }
wg_tensor *wg_minus(wg_tensor *a, wg_tensor *b) { return a && b ? wg_sub(a, b) : b ? wg_neg(b) : a; }

wg_factors wg_factors_by(const wg_op *op, wg_tensor *a, const void *attrs) {
  wg_list results = {0};
  wg_apply_all(op, &a, 1, attrs, &results);
  wg_factors factors;
  for (int j = 0; j < 3; j++)
    factors.at[j] = !wg_failed() && j < results.count ? wg_borrow(results.at[j]) : &wg_poison;
  wg_list_free(&results);
  return factors;
}

void wg_audit_divisors(const wg_node *n, wg_tensor *x, wg_tensor *scale, const char *why) {
  enum { ROUNDINGS = 16 };
  if (!wg_now.audit || !x->size) return;
  wg_tensor *largest = wg_as_row(wg_max(wg_abs(wg_detach(scale)), wg_one_dim(scale, -1)));
  wg_forbid(wg_le(wg_abs(wg_detach(x)), wg_mul(largest, ROUNDINGS * epsilon_of(x))), WG_NON_FINITE,
            n->op->name, why);
}
