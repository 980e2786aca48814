// The norms of vectors and of matrices.
#include "linalg/linalg.h"
#include "ops/reductions.h"

extern wg_op wg_op_norm, wg_op_min;

#define FROBENIUS WG_REAL_WORD(0)
#define NUCLEAR WG_REAL_WORD(1)

static wg_tensor *in_dtype(const wg_node *n) {
  int32_t dtype = ((const wg_reduction *)n->attrs)->dtype;
  return dtype == WG_UNSET ? n->in[0] : wg_to(n->in[0], dtype);
}

static wg_tensor *vectorNorm_steps(const wg_node *n) {
  wg_reduction attrs = {0};
  memcpy(&attrs, n->attrs, n->op->attrs_bytes);
  if (attrs.p == WG_UNSET) attrs.p = 2;
  return WG_APPLY(norm, &attrs, in_dtype(n));
}

// Of x[..., m, n], as [..., 1, 1]. All but Frobenius's fold one number for each row, column or singular
// value.
static wg_tensor *of_last_dims(wg_tensor *x, double ord) {
  unsigned rows = wg_one_dim(x, -2), columns = wg_one_dim(x, -1), both = rows | columns;
  if (ord == WG_UNSET || ord == FROBENIUS) return wg_norm(x, both, 2);
  if (ord == NUCLEAR || fabs(ord) == 2)
    x = wg_as_row(wg_svdvals(x));
  else if (WG_EXPECT(fabs(ord) == 1 || isinf(ord), WG_ARGUMENT,
                     "a matrix has no norm of order %g. There are 'fro', 'nuc', and 1, 2 and Infinity with "
                     "either sign",
                     ord))
    x = wg_norm(x, isinf(ord) ? columns : rows, 1);
  if (ord == NUCLEAR || (ord > 0 && !x->size)) return wg_sum(x, both);
  return ord > 0 ? wg_max(x, both) : WG_APPLY(min, (&(wg_reduction){WG_DIMS(-2, -1), true}), x);
}

static wg_tensor *matrixNorm_steps(const wg_node *n) {
  const wg_reduction *attrs = n->attrs;
  wg_tensor *x = in_dtype(n);
  wg_dims dims = attrs->dim.count < 0 ? WG_DIMS(-2, -1) : attrs->dim, shape = x->shape;
  if (!wg_expect_matrices(x, "x") ||
      !WG_EXPECT(dims.count == 2, WG_ARGUMENT, "a matrix has two dims, not %s", wg_show(dims)))
    return x;
  unsigned set = wg_dim_set(&dims, shape.count);
  for (int d = shape.count - 1; d >= 0; d--)
    if (set >> d & 1) shape = attrs->keepdim ? wg_dims_with(shape, d, 1) : wg_dims_erase(shape, d);
  return wg_reshape(
      of_last_dims(wg_permute(x, wg_dims_join(wg_dims_in(wg_all_dims(x) & ~set), dims)), attrs->p), shape);
}

static wg_tensor *linalgNorm_steps(const wg_node *n) {
  const wg_reduction *attrs = n->attrs;
  int dims = attrs->dim.count >= 0 ? attrs->dim.count : attrs->p == WG_UNSET ? 1 : n->in[0]->shape.count;
  if (dims != 1 && dims != 2)
    wg_fail(WG_ARGUMENT, "it takes one dim or two, not %d. vectorNorm takes any number", dims);
  return dims == 2 || attrs->p == FROBENIUS || attrs->p == NUCLEAR ? matrixNorm_steps(n)
                                                                   : vectorNorm_steps(n);
}

#define NORM_PARAMS(fallback, words)                                                     \
  {                                                                                      \
    WG_TENSOR(x), {"ord", WG_OPTIONAL, fallback, WG_FIELD(wg_reduction, p), words},      \
        WG_ARG_OR(wg_reduction, dim, WG_UNSET), WG_OPTION(wg_reduction, keepdim, false), \
        WG_CHOICE(wg_reduction, dtype, WG_UNSET, WG_DTYPE_WORDS), {                      \
      0                                                                                  \
    }                                                                                    \
  }

static const wg_param of_vectors[] = NORM_PARAMS(2, NULL), of_matrices[] = NORM_PARAMS(WG_UNSET, "fro nuc");

WG_MACRO_OP(vectorNorm, .params = of_vectors, OF_FLOATS, .rule = "it is norm")
WG_MACRO_OP(matrixNorm, .params = of_matrices, OF_FLOATS,
            .rule = "it is norm, or a reduction of svdvals or of the norms of the rows or the columns")
WG_MACRO_OP(linalgNorm, .params = of_matrices, OF_FLOATS,
            .rule = "it is vectorNorm for one dim, and matrixNorm for two")
