// Contractions and distances.
#include "functional/functional.h"

static wg_tensor *trace_steps(const wg_node *n) {
  wg_expect_ndim(n->in[0], "x", 2);
  return wg_total(wg_diagonal(n->in[0], 0, 0, 1));
}

WG_LINEAR_OP(trace, WG_X, .types = WG_NO_BOOL, .decompose = trace_steps,
             .rule = "dx = g {on the diagonal}, {and 0 elsewhere}")

// ---- tensordot ----

typedef struct {
  wg_dims dims, other_dims; // a count alone, or those of a and those of b
} tensordot_attrs;

// x as a matrix, in which `summed` make the rows. `kept` gets the extents of the other dims.
static wg_tensor *as_matrix(wg_tensor *x, wg_dims summed, wg_dims *kept) {
  int ndim = x->shape.count;
  x = wg_permute(x, wg_dims_join(summed, wg_dims_in(wg_all_dims(x) & ~wg_dim_set(&summed, ndim))));
  if (wg_failed()) return x;
  *kept = wg_dims_join(*kept, wg_dims_slice(x->shape, summed.count, ndim));
  return wg_reshape(x, WG_DIMS(wg_span(&x->shape, 0, summed.count), wg_span(&x->shape, summed.count, ndim)));
}

static wg_tensor *tensordot_steps(const wg_node *n) {
  const tensordot_attrs *attrs = n->attrs;
  wg_tensor *a = n->in[0], *b = n->in[1];
  wg_dims of_a = attrs->dims, of_b = attrs->other_dims, kept = {0};
  if (of_b.count < 0) {
    int count = of_a.count == 1 ? of_a.at[0] : -1;
    if (!WG_EXPECT(count >= 0 && count <= a->shape.count && count <= b->shape.count, WG_ARGUMENT,
                   "dims must be two lists, or a number of dims that both %s and %s have", wg_show(a->shape),
                   wg_show(b->shape)))
      return a;
    of_b = wg_dims_in((1u << count) - 1);
    of_a = wg_dims_in(((1u << count) - 1) << (a->shape.count - count));
  }
  if (of_a.count != of_b.count)
    wg_fail(WG_ARGUMENT, "each of the dims %s needs one of %s", wg_show(of_a), wg_show(of_b));
  for (int i = 0; i < of_a.count && !wg_failed(); i++) {
    int d = wg_wrap(of_a.at[i], a->shape.count), e = wg_wrap(of_b.at[i], b->shape.count);
    // An extent of 1 broadcasts.
    if (wg_extent(a, d) == 1)
      b = wg_sum(b, 1u << e);
    else if (wg_extent(b, e) == 1)
      a = wg_sum(a, 1u << d);
    else if (wg_extent(a, d) != wg_extent(b, e))
      wg_fail(WG_SHAPE, "dim %d of the shape %s does not match dim %d of %s", d, wg_show(a->shape), e,
              wg_show(b->shape));
  }
  a = as_matrix(a, of_a, &kept);
  b = as_matrix(b, of_b, &kept);
  return wg_reshape(wg_matmul(wg_transpose(a, 0, 1), b), kept);
}

WG_MACRO_OP(tensordot,
            WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b), WG_ARG_OR(tensordot_attrs, dims, 2),
                      WG_ARG_OR(tensordot_attrs, other_dims, WG_UNSET)),
            .types = WG_STRICT | WG_NO_BOOL, .rule = "it is matmul, over those dims")

// ---- Between vectors ----

typedef struct {
  double p, eps;
  int32_t dim, compute_mode;
  bool keepdim;
} distance_attrs;

static wg_tensor *cosineSimilarity_steps(const wg_node *n) {
  const distance_attrs *attrs = n->attrs;
  wg_dims shape = n->in[0]->shape;
  wg_broadcast(&shape, &n->in[1]->shape);
  int dim = wg_wrap(attrs->dim, shape.count);
  unsigned dims = shape.count ? 1u << dim : 0;
  wg_tensor *units[2];
  for (int i = 0; i < 2; i++) {
    // Only along the dim must it be broadcast, so each vector is scaled once.
    wg_dims own = n->in[i]->shape;
    while (own.count < shape.count) own = wg_dims_insert(own, 0, 1);
    wg_tensor *x = wg_expand(n->in[i], wg_dims_with(own, dim, shape.at[dim]));
    units[i] = wg_div(x, wg_at_least(wg_norm(x, dims, 2), attrs->eps));
  }
  return wg_without(wg_sum(wg_mul(units[0], units[1]), dims), dim);
}

WG_COMPOSITE_OP(cosineSimilarity,
                WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b), WG_ARG_OR(distance_attrs, dim, 1),
                          WG_OPTION(distance_attrs, eps, 1e-8)),
                .types = WG_FLOAT_ONLY,
                .rule = "da = g * (b / norm(b) - y * a / norm(a)) / norm(a); {likewise for} b")

static wg_tensor *pairwiseDistance_steps(const wg_node *n) {
  const distance_attrs *attrs = n->attrs;
  wg_tensor *y = wg_distance(n->in[0], n->in[1], attrs->p, attrs->eps);
  return attrs->keepdim ? y : wg_without(y, -1);
}

WG_COMPOSITE_OP(pairwiseDistance,
                WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b), WG_ARG_OR(distance_attrs, p, 2),
                          WG_OPTION(distance_attrs, eps, 1e-6), WG_OPTION(distance_attrs, keepdim, false)),
                .types = WG_TO_FLOAT, .rule = "da = g * (a - b + eps) / y, {for} p = 2; db = -da")

// ---- cdist ----

enum { IF_NECESSARY, BY_PRODUCT, BY_DIFFERENCES };

// |a|^2 + |b|^2 - 2 a.b, which needs no room for every difference. It cancels, so it is in float64, and what
// rounding alone could have left counts as 0.
static wg_tensor *by_product(wg_tensor *a, wg_tensor *b) {
  wg_dtype dtype = a->dtype;
  a = wg_to(a, WG_FLOAT64);
  b = wg_transpose(wg_to(b, WG_FLOAT64), -1, -2);
  wg_tensor *squares =
      wg_add(wg_sum(wg_square(a), wg_one_dim(a, -1)), wg_sum(wg_square(b), wg_one_dim(b, -2)));
  wg_tensor *square = wg_add(squares, wg_matmul(wg_mul(a, -2), b));
  wg_tensor *is_zero = wg_le(wg_sub(square, wg_mul(squares, 0x1p-49)), 0);
  return wg_to(wg_where(is_zero, 0, wg_sqrt(wg_where(is_zero, 1, square))), dtype);
}

// Unlike in norm, each of several largest differences gets the whole gradient.
static wg_tensor *largest(wg_tensor *sizes, unsigned dims) {
  wg_tensor *top = wg_max(wg_detach(sizes), dims);
  wg_tensor *tied = wg_where(wg_and(wg_eq(sizes, top), wg_isfinite(top)), sizes, 0);
  return wg_add(top, wg_sum(wg_sub(tied, wg_detach(tied)), dims));
}

// Each block of the rows of a is a cdist of its own, so that only its differences are held at one time.
enum { MOST_GAPS = 1 << 22 };
extern wg_op wg_op_cdist, wg_op_cat;

static wg_tensor *by_blocks(const wg_node *n, int32_t rows) {
  wg_tensor *a = n->in[0];
  int32_t all = wg_extent(a, -2), count = (all - 1) / rows + 1;
  wg_tensor **blocks = wg_scratch(count, sizeof(wg_tensor *));
  for (int32_t i = 0, left = all; i < count && !wg_failed(); i++, left -= rows)
    blocks[i] = WG_APPLY(cdist, n->attrs, wg_narrow(a, -2, all - left, left < rows ? left : rows), n->in[1]);
  return wg_failed() ? &wg_poison : wg_apply(&wg_op_cat, blocks, count, &(wg_along){-2});
}

static wg_tensor *cdist_steps(const wg_node *n) {
  const distance_attrs *attrs = n->attrs;
  wg_tensor *a = n->in[0], *b = n->in[1];
  int32_t width = wg_extent(a, -1);
  if (a->shape.count < 2 || b->shape.count < 2 || wg_extent(b, -1) != width)
    wg_fail(WG_SHAPE, "the shapes must be [..., n, width] and [..., m, width], not %s and %s",
            wg_show(a->shape), wg_show(b->shape));
  if (!(attrs->p >= 0)) wg_fail(WG_ARGUMENT, "p must not be negative, but is %g", attrs->p);
  bool is_large = wg_extent(a, -2) > 25 || wg_extent(b, -2) > 25;
  if (attrs->p == 2 && (attrs->compute_mode == IF_NECESSARY ? is_large : attrs->compute_mode == BY_PRODUCT))
    return by_product(a, b);
  double rows = fmax(floor((double)MOST_GAPS / b->size / wg_span(&a->shape, 0, a->shape.count - 2)), 1);
  if (rows < wg_extent(a, -2)) return by_blocks(n, (int32_t)rows);
  wg_tensor *gaps = wg_sub(wg_unsqueeze(a, -2), wg_unsqueeze(b, -3));
  unsigned last = wg_one_dim(gaps, -1);
  return wg_without(!width            ? wg_sum(gaps, last)
                    : isinf(attrs->p) ? largest(wg_abs(gaps), last)
                                      : wg_norm(gaps, last, attrs->p),
                    -1);
}

WG_COMPOSITE_OP(cdist,
                WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b), WG_ARG_OR(distance_attrs, p, 2),
                          WG_CHOICE(distance_attrs, compute_mode, IF_NECESSARY,
                                    "use_mm_for_euclid_dist_if_necessary use_mm_for_euclid_dist "
                                    "donot_use_mm_for_euclid_dist")),
                .types = WG_FLOAT_ONLY,
                .rule = "da = sum(g * (a - b) / y), {over the rows of} b {for} p = 2, {and 0 where} y {is "
                        "0}; {likewise for} b")
