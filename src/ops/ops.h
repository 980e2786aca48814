// The vocabulary that rules and decompositions are written in. Each of these applies an op, so
// whatever is written with them can be differentiated, batched and recorded in its turn.
#pragma once

#include "core/op.h"

// ---- Element-wise. A C number may stand for an operand. ----

static inline wg_tensor *wg_itself(wg_tensor *t) { return t; }
#define WG_AS_TENSOR(x) _Generic((x), wg_tensor * : wg_itself, default : wg_number)(x)

#define WG_UNARY(function, id) \
  extern wg_op wg_op_##id;     \
  static inline wg_tensor *function(wg_tensor *x) { return WG_APPLY(id, NULL, x); }

WG_UNARY(wg_identity, identity)
WG_UNARY(wg_detach, detach)
WG_UNARY(wg_neg, neg)
WG_UNARY(wg_abs, abs)
WG_UNARY(wg_sign, sign)
WG_UNARY(wg_round, round)
WG_UNARY(wg_square, square)
WG_UNARY(wg_sqrt, sqrt)
WG_UNARY(wg_rsqrt, rsqrt)
WG_UNARY(wg_exp, exp)
WG_UNARY(wg_log, log)
WG_UNARY(wg_sin, sin)
WG_UNARY(wg_cos, cos)
WG_UNARY(wg_sinh, sinh)
WG_UNARY(wg_cosh, cosh)
WG_UNARY(wg_erf, erf)
WG_UNARY(wg_sigmoid, sigmoid)
WG_UNARY(wg_not, logicalNot)
WG_UNARY(wg_isnan, isnan)
WG_UNARY(wg_isfinite, isfinite)

extern wg_op wg_op_add, wg_op_sub, wg_op_mul, wg_op_div, wg_op_pow, wg_op_logaddexp, wg_op_maximum,
    wg_op_where, wg_op_eq, wg_op_ne, wg_op_lt, wg_op_le, wg_op_gt, wg_op_ge, wg_op_logicalAnd,
    wg_op_logicalOr;

wg_tensor *wg_binary(const wg_op *op, wg_tensor *a, wg_tensor *b);
wg_tensor *wg_ternary(const wg_op *op, wg_tensor *a, wg_tensor *b, wg_tensor *c);
#define WG_BINARY(id, a, b) wg_binary(&wg_op_##id, WG_AS_TENSOR(a), WG_AS_TENSOR(b))

#define wg_add(a, b) WG_BINARY(add, a, b)
#define wg_sub(a, b) WG_BINARY(sub, a, b)
#define wg_mul(a, b) WG_BINARY(mul, a, b)
#define wg_div(a, b) WG_BINARY(div, a, b)
#define wg_pow(a, b) WG_BINARY(pow, a, b)
#define wg_logaddexp(a, b) WG_BINARY(logaddexp, a, b)
#define wg_eq(a, b) WG_BINARY(eq, a, b)
#define wg_ne(a, b) WG_BINARY(ne, a, b)
#define wg_lt(a, b) WG_BINARY(lt, a, b)
#define wg_le(a, b) WG_BINARY(le, a, b)
#define wg_gt(a, b) WG_BINARY(gt, a, b)
#define wg_ge(a, b) WG_BINARY(ge, a, b)
#define wg_and(a, b) WG_BINARY(logicalAnd, a, b)
#define wg_or(a, b) WG_BINARY(logicalOr, a, b)
#define wg_where(mask, a, b) wg_ternary(&wg_op_where, mask, WG_AS_TENSOR(a), WG_AS_TENSOR(b))

wg_tensor *wg_clamp_min(wg_tensor *x, double least);

// Fails with `kind` if any element of `faults` is true, as soon as there are values to look at.
void wg_forbid(wg_tensor *faults, wg_error_kind kind, const char *op, const char *why);

// ---- Shapes. These give `x` itself where there is nothing to do. ----

wg_tensor *wg_reshape(wg_tensor *x, wg_dims shape);
wg_tensor *wg_unsqueeze(wg_tensor *x, int dim);
wg_tensor *wg_expand(wg_tensor *x, wg_dims shape);
wg_tensor *wg_permute(wg_tensor *x, wg_dims order);
wg_tensor *wg_transpose(wg_tensor *x, int a, int b);
wg_tensor *wg_move_dim(wg_tensor *x, int from, int to);
wg_tensor *wg_flip(wg_tensor *x, wg_dims dims);
wg_tensor *wg_narrow(wg_tensor *x, int dim, int32_t start, int32_t length);
wg_tensor *wg_slice(wg_tensor *x, int dim, double start, double end, int32_t step);
wg_tensor *wg_unslice(wg_tensor *x, int dim, int32_t start, int32_t step, int32_t length);
wg_tensor *wg_diagonal(wg_tensor *x, int32_t offset, int dim1, int dim2);
wg_tensor *wg_interleave(wg_tensor *x, int dim, int32_t count); // each slice, so many times in a row
wg_tensor *wg_cat(wg_tensor *a, wg_tensor *b, int dim);
wg_tensor *wg_cat_all(wg_tensor **tensors, int count, int dim);

typedef struct {
  int32_t dim, start, step, length;
} wg_unslice_attrs;

// ---- Reductions over a set of dims, given as bits. They keep those dims, with an extent of 1. ----

wg_tensor *wg_sum(wg_tensor *x, unsigned dims);
wg_tensor *wg_mean(wg_tensor *x, unsigned dims);
wg_tensor *wg_max(wg_tensor *x, unsigned dims);
wg_tensor *wg_logsumexp(wg_tensor *x, unsigned dims);
wg_tensor *wg_norm(wg_tensor *x, unsigned dims, double p);

// The set of a reduction's node.
unsigned wg_reduced_dims(const wg_node *n);

static inline unsigned wg_all_dims(const wg_tensor *x) { return (1u << x->shape.count) - 1; }
static inline unsigned wg_one_dim(const wg_tensor *x, int dim) {
  return wg_dim_set(&WG_DIMS(dim), x->shape.count);
}

// x minus its mean, which is exactly 0 where all the elements are equal.
wg_tensor *wg_centred(wg_tensor *x, unsigned dims);

// The sum of everything, as a scalar.
wg_tensor *wg_total(wg_tensor *x);

// Undoes a broadcast from `shape`.
wg_tensor *wg_sum_to(wg_tensor *x, wg_dims shape);

// ---- The rest ----

wg_tensor *wg_arange(int32_t count);
wg_tensor *wg_cumsum(wg_tensor *x, int dim);
wg_tensor *wg_argsort(wg_tensor *x, int dim, bool descending);
wg_tensor *wg_argtopk(wg_tensor *x, int32_t k, int dim, bool descending);
wg_tensor *wg_softmax(wg_tensor *x, int dim);
wg_tensor *wg_log_softmax(wg_tensor *x, int dim);
wg_tensor *wg_gather(wg_tensor *x, int dim, wg_tensor *ids);
wg_tensor *wg_scatter_add(wg_tensor *x, int dim, wg_tensor *ids, wg_tensor *source);
wg_tensor *wg_index_select(wg_tensor *x, int dim, wg_tensor *ids);
wg_tensor *wg_matmul(wg_tensor *a, wg_tensor *b);

// mask[i, j] = j - i <= diagonal
wg_tensor *wg_lower_mask(int32_t rows, int32_t columns, int32_t diagonal);

// Fails unless every one of `ids` is in [0, limit).
bool wg_expect_positions(const wg_tensor *ids, int32_t limit);

#define WG_PAST_INT32 "a result does not fit int32, and there is no int64. Convert first with to('float64')"

// For the kernel of a WG_WIDEN op: fails unless its results fit.
static inline void wg_expect_int32(bool fits) {
  if (!fits) wg_fail(WG_DTYPE, WG_PAST_INT32);
}
