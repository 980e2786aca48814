// The products that PyTorch has a name for. Most are matmul, for one number of dimensions.
#include "ops/classes.h"

extern wg_op wg_op_roll, wg_op_tile;

// Unlike matmul, these broadcast no batch.
static wg_tensor *product(wg_tensor *a, wg_tensor *b, int a_ndim, int b_ndim) {
  if (wg_expect_ndim(a, "a", a_ndim) && wg_expect_ndim(b, "b", b_ndim) && a_ndim == 3)
    wg_expect_shape(b, "b", wg_dims_with(b->shape, 0, a->shape.at[0]));
  return wg_matmul(a, b);
}

#define MATMUL_OP(id, a_ndim, b_ndim)         \
  WG_STEPS(id, product(a, b, a_ndim, b_ndim)) \
  WG_MACRO_OP(id, WG_A_B, .types = WG_TAKES_COMPLEX | WG_STRICT | WG_NO_BOOL, .rule = "it is matmul")

MATMUL_OP(dot, 1, 1)
MATMUL_OP(mv, 2, 1)
MATMUL_OP(mm, 2, 2)
MATMUL_OP(bmm, 3, 3)

typedef struct {
  double beta, alpha;
} factors;

static wg_tensor *times(wg_tensor *x, double factor) { return factor == 1 ? x : wg_mul(x, factor); }

// With a beta of 0, a NaN in x does not count.
static wg_tensor *added_product(const wg_node *n) {
  const factors *by = n->attrs;
  wg_tensor *y = product(n->in[1], n->in[2], n->op->variant, n->op->variant),
            *x = wg_expand(n->in[0], y->shape);
  y = times(y, by->alpha);
  return by->beta == 0 ? y : wg_add(y, times(x, by->beta));
}

#define ADDING_OP(id, ndim)                                                              \
  WG_OP(id, .class = WG_MACRO, .decompose = added_product, .variant = (ndim),            \
        .types = WG_STRICT | WG_NO_BOOL,                                                 \
        WG_PARAMS(WG_TENSOR(x), WG_TENSOR(a), WG_TENSOR(b), WG_OPTION(factors, beta, 1), \
                  WG_OPTION(factors, alpha, 1)),                                         \
        .rule = "it is beta * x + alpha * (a @ b)")

ADDING_OP(addmm, 2)
ADDING_OP(baddbmm, 3)

// ---- Each element of one with each of the other ----

static wg_tensor *outer_steps(const wg_node *n) {
  wg_expect_ndim(n->in[0], "a", 1);
  wg_expect_ndim(n->in[1], "b", 1);
  return wg_mul(wg_unsqueeze(n->in[0], 1), n->in[1]);
}

WG_BILINEAR_OP(outer, WG_A_B, .decompose = outer_steps, .rule = "da = g @ b; db = a @ g")

static wg_tensor *inner_steps(const wg_node *n) {
  wg_tensor *a = n->in[0], *b = n->in[1];
  if (!a->shape.count || !b->shape.count) return wg_mul(a, b);
  wg_dims rows = wg_dims_erase(b->shape, b->shape.count - 1);
  wg_expect_shape(b, "b", wg_dims_join(rows, WG_DIMS(wg_extent(a, -1))));
  b = wg_reshape(b, WG_DIMS(wg_span(&rows, 0, rows.count), wg_extent(b, -1)));
  return wg_reshape(wg_matmul(a, wg_transpose(b, 0, 1)),
                    wg_dims_join(wg_dims_erase(a->shape, a->shape.count - 1), rows));
}

WG_MACRO_OP(inner, WG_A_B, .types = WG_NO_BOOL, .rule = "it is matmul, over the last dim of each")

static wg_tensor *kron_steps(const wg_node *n) {
  wg_tensor *a = n->in[0], *b = n->in[1], *tiled = WG_APPLY(tile, &a->shape, b);
  while (a->shape.count < tiled->shape.count && !wg_failed()) a = wg_unsqueeze(a, 0);
  for (int ndim = a->shape.count, d = 0; d < ndim && !wg_failed(); d++)
    a = wg_interleave(a, d, wg_extent(b, d - ndim));
  return wg_mul(a, tiled);
}

WG_BILINEAR_OP(kron, WG_A_B, .decompose = kron_steps,
               .rule = "da = sum(g * b) {in each block}; db = sum(g * a) {over the blocks}")

// ---- cross ----

// Each element's successor along the dim.
static wg_tensor *next(wg_tensor *x, int dim) {
  return WG_APPLY(roll, ((wg_dims[]){{1, {-1}}, {1, {dim}}}), x);
}

static wg_tensor *cross_steps(const wg_node *n) {
  wg_tensor *a = n->in[0], *b = n->in[1];
  int dim = wg_dim_of(n), ndim = a->shape.count;
  if (dim == WG_UNSET)
    for (dim = 0; dim < ndim - 1 && a->shape.at[dim] != 3;) dim++;
  dim = wg_wrap(dim, ndim);
  if (b->shape.count != ndim || wg_extent(a, dim) != 3 || wg_extent(b, dim) != 3)
    wg_fail(WG_SHAPE, "the shapes %s and %s need as many dimensions, and 3 elements in dim %d",
            wg_show(a->shape), wg_show(b->shape), dim);
  return next(wg_sub(wg_mul(a, next(b, dim)), wg_mul(next(a, dim), b)), dim);
}

WG_BILINEAR_OP(cross, WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b), WG_ARG_OR(wg_along, dim, WG_UNSET)),
               .types = WG_NO_BOOL, .decompose = cross_steps, .rule = "da = cross(b, g); db = cross(g, a)")
