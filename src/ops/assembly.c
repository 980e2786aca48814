// Ops that build a tensor out of pieces, or take one apart.
#include "ops/classes.h"

// ---- cat and stack ----

static bool cat_infer(wg_node *n) {
  if (!WG_EXPECT(n->count, WG_ARGUMENT, "it needs at least one tensor")) return false;
  const wg_dims *first = &n->in[0]->shape;
  if (!WG_EXPECT(first->count, WG_SHAPE, "scalars have no dimension to join along. Use stack()") ||
      !wg_infer_along(n))
    return false;
  int dim = wg_dim_of(n);
  int64_t length = 0;
  for (int i = 0; i < n->count; i++) {
    wg_dims rest = wg_dims_with(n->in[i]->shape, dim, first->at[dim]);
    if (!wg_same_dims(&rest, first))
      return wg_fail(WG_SHAPE,
                     "the shapes may differ only in dim %d, but tensor 0 has %s and tensor %d has %s", dim,
                     wg_show(*first), i, wg_show(n->in[i]->shape));
    length += n->in[i]->shape.at[dim];
  }
  n->out->shape.at[dim] = wg_narrow_extent(length);
  return true;
}

static void cat_kernel(const wg_node *n) {
  int dim = wg_dim_of(n);
  wg_strided rest = wg_view_of(n->out);
  for (int i = 0; i < n->count && n->out->size; i++) {
    wg_copy(&n->in[i]->shape, rest, wg_view_of(n->in[i]));
    rest.data =
        (char *)rest.data + (size_t)n->in[i]->shape.at[dim] * rest.strides[dim] * wg_itemsize(rest.dtype);
  }
}

static void cat_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  int dim = wg_dim_of(n);
  for (int32_t i = 0, start = 0; i < n->count; start += n->in[i++]->shape.at[dim])
    if (shares[i].status == WG_FLOWING)
      shares[i].value = wg_narrow(g[0], dim, start, n->in[i]->shape.at[dim]);
}

#define LIST_AND_DIM WG_PARAMS(WG_INPUT(tensors, WG_LIST), WG_ARG_OR(wg_along, dim, 0))

WG_MOVING_OP(cat, LIST_AND_DIM, .infer = cat_infer, .kernel = cat_kernel, .vjp_all = cat_vjp,
             .batch = wg_batch_along, .rule = "{each tensor gets its own slice of} g")

wg_tensor *wg_cat(wg_tensor *a, wg_tensor *b, int dim) { return WG_APPLY(cat, &(wg_along){dim}, a, b); }

wg_tensor *wg_cat_all(wg_tensor **tensors, int count, int dim) {
  return wg_apply(&wg_op_cat, tensors, count, &(wg_along){dim});
}

static wg_tensor *stack_steps(const wg_node *n) {
  wg_tensor **layers = wg_scratch(n->count, sizeof(wg_tensor *));
  for (int i = 0; i < n->count && !wg_failed(); i++)
    if (WG_EXPECT(wg_same_dims(&n->in[i]->shape, &n->in[0]->shape), WG_SHAPE,
                  "the shapes must be equal, but tensor 0 has %s and tensor %d has %s",
                  wg_show(n->in[0]->shape), i, wg_show(n->in[i]->shape)))
      layers[i] = wg_unsqueeze(n->in[i], wg_dim_of(n));
  return wg_cat_all(layers, n->count, wg_dim_of(n));
}

WG_MOVING_OP(stack, LIST_AND_DIM, .decompose = stack_steps, .rule = "{each tensor gets its own layer of} g")

// ---- split ----

typedef struct {
  int32_t dim;
  struct {
    int32_t count, at[40];
  } size; // of every piece, or of each
} split_attrs;

static void split_steps(const wg_node *n, wg_list *results) {
  const split_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  int32_t extent = wg_extent(x, wg_wrap(attrs->dim, x->shape.count)), listed = attrs->size.count;
  int64_t total = 0;
  for (int i = 0; i < listed; i++) {
    if (attrs->size.at[i] < 0)
      wg_fail(WG_ARGUMENT, "a size must not be negative, but one is %d", attrs->size.at[i]);
    total += attrs->size.at[i];
  }
  if (listed == 1 ? total == 0 && extent > 0 : total != extent || !listed)
    wg_fail(WG_SHAPE, "pieces that add up to %lld cannot cover dim %d of the shape %s", (long long)total,
            attrs->dim, wg_show(x->shape));
  for (int64_t i = 0, start = 0; (i < listed || start < extent) && !wg_failed();
       start += attrs->size.at[i++ % listed])
    wg_list_push(results,
                 wg_slice(x, attrs->dim, (double)start, (double)(start + attrs->size.at[i % listed]), 1));
}

static void split_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_tensor **pieces = wg_scratch(n->out_count, sizeof(wg_tensor *));
  for (int j = 0; pieces && j < n->out_count; j++)
    pieces[j] = g[j] ? g[j] : wg_constant(n->outs[j]->shape, 0, n->out->dtype);
  shares[0].value = wg_cat_all(pieces, n->out_count, wg_dim_of(n));
}

static void split_batch(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results) {
  (void)size;
  split_attrs attrs = *(const split_attrs *)n->attrs;
  attrs.dim = wg_wrap(attrs.dim, n->in[0]->shape.count) + 1;
  wg_apply_all(n->op, in, 1, &attrs, results);
}

WG_MANY_OUTPUT_OP(split, WG_PIECES, .class = WG_LINEAR,
                  WG_PARAMS(WG_TENSOR(x), WG_ARG(split_attrs, size), WG_ARG_OR(split_attrs, dim, 0)),
                  .vjp_all = split_vjp, .batch_all = split_batch, .types = WG_TAKES_COMPLEX,
                  .rule = "dx = {the cotangents of the pieces}, {side by side}")

typedef struct {
  int32_t dim, chunks;
} chunk_attrs;

// There may be fewer pieces than were asked for, unless they are empty.
static void chunk_steps(const wg_node *n, wg_list *results) {
  const chunk_attrs *attrs = n->attrs;
  int32_t extent = wg_extent(n->in[0], attrs->dim), count = attrs->chunks;
  if (!WG_EXPECT(count > 0, WG_ARGUMENT, "chunks must be at least 1, but is %d", count)) return;
  if (extent)
    wg_apply_all(&wg_op_split, n->in, 1, &(split_attrs){attrs->dim, {1, {(extent - 1) / count + 1}}},
                 results);
  while (!extent && count-- && !wg_failed()) wg_list_push(results, wg_slice(n->in[0], attrs->dim, 0, 0, 1));
}

WG_MANY_OUTPUT_OP(chunk, WG_PIECES, .class = WG_MACRO,
                  WG_PARAMS(WG_TENSOR(x), WG_ARG(chunk_attrs, chunks), WG_ARG_OR(chunk_attrs, dim, 0)),
                  .types = WG_TAKES_COMPLEX, .rule = "it is split, by the number of pieces")

// ---- pad ----

typedef struct {
  struct {
    int32_t count, at[2 * WG_MAX_DIMS];
  } pads; // before and after, from the last dim backwards; a negative amount crops
  int32_t mode;
} pad_attrs;

enum { CONSTANT, REFLECT, REPLICATE, CIRCULAR };

// Pads one dim with its own elements.
static wg_tensor *extended(wg_tensor *x, int dim, int32_t before, int32_t after, int mode) {
  int32_t extent = wg_extent(x, dim), last = extent - 1, most = before > after ? before : after;
  if (most > (mode == REPLICATE && extent ? most : mode == REFLECT ? last : extent))
    wg_fail(WG_SHAPE, "dim %d of the shape %s is too small for %s padding of %d", dim, wg_show(x->shape),
            mode == REFLECT ? "reflect" : "this", most);
  wg_tensor *ids = wg_empty(WG_DIMS(wg_narrow_extent((int64_t)extent + before + after)), WG_INT32);
  for (int32_t j = 0; j < ids->size && !wg_failed(); j++) {
    int64_t i = (int64_t)j - before, past = mode == REFLECT     ? last - (i - last)
                                            : mode == REPLICATE ? last
                                                                : i - extent;
    ((int32_t *)ids->data)[j] = (int32_t)(i > last            ? past
                                          : i >= 0            ? i
                                          : mode == REFLECT   ? -i
                                          : mode == REPLICATE ? 0
                                                              : i + extent);
  }
  return wg_index_select(x, dim, ids);
}

static wg_tensor *pad_steps(const wg_node *n) {
  const pad_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0], *value = wg_to(n->in[1], x->dtype);
  if (value->shape.count)
    wg_fail(WG_SHAPE, "the value must be a scalar, but has the shape %s", wg_show(value->shape));
  if (attrs->mode != CONSTANT && !wg_failed() && !value->stage && wg_real_constant(value) != 0)
    wg_fail(WG_ARGUMENT, "only the mode 'constant' takes a value");
  if (attrs->pads.count % 2 || attrs->pads.count > 2 * x->shape.count)
    wg_fail(WG_ARGUMENT, "pads holds a pair for each of the last dims, but has %d numbers for the shape %s",
            attrs->pads.count, wg_show(x->shape));
  for (int i = 0, dim = x->shape.count - 1; i < attrs->pads.count && !wg_failed(); i += 2, dim--) {
    int32_t before = attrs->pads.at[i], after = attrs->pads.at[i + 1];
    int64_t start = before < 0 ? -(int64_t)before : 0,
            end = wg_extent(x, dim) + (int64_t)(after < 0 ? after : 0);
    // A mirror or an edge is there before the cropping, so the padding can make up for it.
    bool crops_first = attrs->mode == CONSTANT || attrs->mode == CIRCULAR;
    if (!WG_EXPECT(crops_first ? start <= end : (int64_t)wg_extent(x, dim) + before + after >= 0, WG_SHAPE,
                   "pads of %d and %d crop more than dim %d of the shape %s has", before, after, dim,
                   wg_show(x->shape)))
      break;
    if (crops_first) {
      x = wg_narrow(x, dim, (int32_t)start, (int32_t)(end - start));
      before = before > 0 ? before : 0, after = after > 0 ? after : 0;
    }
    if (attrs->mode == CONSTANT)
      x = WG_APPLY(cat, &(wg_along){dim}, wg_expand(value, wg_dims_with(x->shape, dim, before)), x,
                   wg_expand(value, wg_dims_with(x->shape, dim, after)));
    else if (before || after)
      x = extended(x, dim, before, after, attrs->mode);
  }
  return x;
}

WG_COMPOSITE_OP(pad,
                WG_PARAMS(WG_TENSOR(x),
                          WG_ARG_IS(pad_attrs, pads,
                                    "an array of what to add before and after each dim, from the last"),
                          WG_TENSOR_OPTION(value, WG_AS_IS, 0),
                          WG_CHOICE(pad_attrs, mode, CONSTANT, "constant reflect replicate circular")),
                .types = WG_TAKES_COMPLEX | WG_PICKS,
                .rule = "dx = g {without the padding}, {which goes to the elements that it copies}")

// ---- roll and repeat ----

typedef struct {
  wg_dims shift, dim;
} roll_attrs;

static wg_tensor *rolled(wg_tensor *x, int32_t shift, int dim) {
  int32_t extent = wg_extent(x, wg_wrap(dim, x->shape.count));
  int32_t moved = extent ? (int32_t)(((int64_t)shift % extent + extent) % extent) : 0;
  return moved ? wg_cat(wg_narrow(x, dim, extent - moved, moved), wg_narrow(x, dim, 0, extent - moved), dim)
               : x;
}

static wg_tensor *roll_steps(const wg_node *n) {
  const roll_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  if (attrs->dim.count <= 0 && attrs->shift.count == 1)
    return wg_reshape(rolled(wg_reshape(x, WG_DIMS(x->size)), attrs->shift.at[0], 0), x->shape);
  if (attrs->dim.count != attrs->shift.count)
    wg_fail(WG_ARGUMENT, "each shift needs a dim, but the shifts are %s and the dims %s",
            wg_show(attrs->shift), wg_show(attrs->dim));
  for (int i = 0; i < attrs->dim.count && !wg_failed(); i++)
    x = rolled(x, attrs->shift.at[i], attrs->dim.at[i]);
  return x;
}

WG_MOVING_OP(roll,
             WG_PARAMS(WG_TENSOR(x), WG_ARG(roll_attrs, shift),
                       WG_ARG_OR(roll_attrs, dim, WG_UNSET, .alias = "dims")),
             .decompose = roll_steps, .rule = "dx = roll(g, -shift, dim)")

typedef struct {
  wg_dims counts;
} repeat_attrs;

static wg_tensor *repeat_steps(const wg_node *n) {
  const wg_dims *counts = n->attrs;
  wg_tensor *x = n->in[0];
  wg_dims shape = x->shape;
  if (counts->count < shape.count)
    wg_fail(WG_SHAPE, "the counts %s need an entry for each dimension of the shape %s", wg_show(*counts),
            wg_show(shape));
  for (int missing = counts->count - shape.count; missing > 0; missing--) shape = wg_dims_insert(shape, 0, 1);
  x = wg_reshape(x, shape);
  for (int d = counts->count - 1; d >= 0 && !wg_failed(); d--) {
    int32_t count = counts->at[d], outer = wg_span(&x->shape, 0, d),
            inner = wg_span(&x->shape, d, shape.count);
    if (!WG_EXPECT(count >= 0, WG_ARGUMENT, "the counts %s must not be negative", wg_show(*counts))) break;
    shape.at[d] = wg_narrow_extent((int64_t)shape.at[d] * count);
    x = wg_reshape(wg_expand(wg_reshape(x, WG_DIMS(outer, 1, inner)), WG_DIMS(outer, count, inner)), shape);
  }
  return x;
}

WG_MOVING_OP(repeat,
             WG_PARAMS(WG_TENSOR(x),
                       WG_ARG_IS(repeat_attrs, counts, "an array of how often to repeat each dim")),
             .decompose = repeat_steps, .rule = "dx = {the sum of} g {over the copies}")

// ---- Triangles and diagonals ----

typedef struct {
  int32_t diagonal;
} triangle;

wg_tensor *wg_lower_mask(int32_t rows, int32_t columns, int32_t diagonal) {
  wg_tensor *lowest =
      wg_add(wg_to(wg_arange(rows), WG_FLOAT64), diagonal); // float64, where this cannot overflow
  return wg_le(wg_arange(columns), wg_unsqueeze(lowest, 1));
}

static wg_tensor *at_or_below(const wg_tensor *x, int32_t diagonal) {
  if (x->shape.count < 2)
    wg_fail(WG_SHAPE, "it needs at least 2 dimensions, but the shape is %s", wg_show(x->shape));
  return wg_lower_mask(wg_extent(x, -2), wg_extent(x, -1), diagonal);
}

static wg_tensor *tril_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  return wg_where(at_or_below(x, ((const triangle *)n->attrs)->diagonal), x, wg_scalar(0, x->dtype));
}

static wg_tensor *triu_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  return wg_where(at_or_below(x, ((const triangle *)n->attrs)->diagonal - 1), wg_scalar(0, x->dtype), x);
}

WG_MOVING_OP(tril, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(triangle, diagonal, 0)), .decompose = tril_steps,
             .rule = "dx = tril(g, diagonal)")
WG_MOVING_OP(triu, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(triangle, diagonal, 0)), .decompose = triu_steps,
             .rule = "dx = triu(g, diagonal)")

typedef struct {
  int32_t offset, dim1, dim2;
} diagonal_attrs;

// In a flattened matrix, a diagonal is a slice whose step is one more than a row.
static wg_tensor *diagonal_steps(const wg_node *n) {
  const diagonal_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  int ndim = x->shape.count, dim1 = wg_wrap(attrs->dim1, ndim), dim2 = wg_wrap(attrs->dim2, ndim);
  if (dim1 == dim2)
    wg_fail(WG_ARGUMENT, "it needs two different dims of the shape %s, but both are %d", wg_show(x->shape),
            dim1);
  double rows = wg_extent(x, dim1), columns = wg_extent(x, dim2), offset = attrs->offset;
  x = wg_permute(x,
                 wg_dims_join(wg_dims_in(wg_all_dims(x) & ~(1u << dim1 | 1u << dim2)), WG_DIMS(dim1, dim2)));
  x = wg_reshape(x, wg_dims_insert(wg_dims_slice(x->shape, 0, ndim - 2), ndim - 2,
                                   wg_span(&x->shape, x->shape.count > 2 ? ndim - 2 : 0, ndim)));
  double start = offset >= 0 ? offset : -offset * columns;
  double length = fmax(0, fmin(rows + fmin(offset, 0), columns - fmax(offset, 0)));
  return wg_slice(x, -1, start, start + length * (columns + 1), (int32_t)fmin(columns + 1, INT32_MAX));
}

WG_MOVING_OP(diagonal,
             WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(diagonal_attrs, offset, 0), WG_ARG_OR(diagonal_attrs, dim1, 0),
                       WG_ARG_OR(diagonal_attrs, dim2, 1)),
             .decompose = diagonal_steps, .rule = "dx = g {on that diagonal}, {and 0 elsewhere}")

wg_tensor *wg_diagonal(wg_tensor *x, int32_t offset, int dim1, int dim2) {
  return WG_APPLY(diagonal, (&(diagonal_attrs){offset, dim1, dim2}), x);
}
