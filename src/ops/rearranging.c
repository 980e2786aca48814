// PyTorch's other ways to write reshape, expand, permute, slice and repeat.
#include "ops/classes.h"

#include <stdlib.h>

extern wg_op wg_op_reshape, wg_op_expand, wg_op_permute, wg_op_select, wg_op_repeat;

// For the ops whose one attribute is a list.
static wg_tensor *with_dims(const wg_op *op, wg_tensor *x, const wg_dims *dims) {
  return wg_apply(op, &x, 1, dims);
}

typedef union {
  wg_dims shape, dims;
} list_attrs;

// ---- Other names ----

#define TO_A_SHAPE(id, other)                                                                    \
  WG_STEPS(id, with_dims(&wg_op_##other, x, n->attrs))                                           \
  WG_MACRO_OP(id, WG_PARAMS(WG_TENSOR(x), WG_ARG(list_attrs, shape)), .types = WG_TAKES_COMPLEX, \
              .rule = "it is " #other)

TO_A_SHAPE(view, reshape)
TO_A_SHAPE(broadcastTo, expand)

#define TO_THE_SHAPE_OF_ANOTHER(op)                                                                  \
  WG_STEPS(op##As, with_dims(&wg_op_##op, a, &b->shape))                                             \
  WG_MACRO_OP(op##As, WG_PARAMS(WG_TENSOR(x), WG_INPUT(other, WG_AS_IS)), .types = WG_TAKES_COMPLEX, \
              .rule = "it is " #op)

TO_THE_SHAPE_OF_ANOTHER(reshape)
TO_THE_SHAPE_OF_ANOTHER(expand)

// Every op takes any strides, so there is nothing to copy.
WG_STEPS(contiguous, with_dims(&wg_op_reshape, x, &x->shape))
WG_MACRO_OP(contiguous, WG_X, .types = WG_TAKES_COMPLEX, .rule = "it is reshape")

// ---- Dims in another order ----

static wg_tensor *t_steps(const wg_node *n) {
  if (n->in[0]->shape.count > 2)
    wg_fail(WG_SHAPE, "it takes 2 dimensions at most, but the shape is %s. Use mT", wg_show(n->in[0]->shape));
  return wg_transpose(n->in[0], 0, -1);
}

WG_MACRO_OP(t, WG_X, .types = WG_TAKES_COMPLEX, .rule = "it is transpose")

typedef struct {
  wg_dims source, destination;
} movedim_attrs;

static wg_tensor *moved(wg_tensor *x, const movedim_attrs *attrs) {
  int ndim = x->shape.count;
  wg_dims order = wg_dims_in(wg_all_dims(x) & ~wg_dim_set(&attrs->source, ndim));
  wg_dim_set(&attrs->destination, ndim);
  for (int to = 0; to < ndim; to++)
    for (int i = 0; i < attrs->source.count && !wg_failed(); i++)
      if (wg_wrap(attrs->destination.at[i], ndim) == to)
        order = wg_dims_insert(order, to, attrs->source.at[i]);
  return with_dims(&wg_op_permute, x, &order);
}

static wg_tensor *movedim_steps(const wg_node *n) {
  const movedim_attrs *attrs = n->attrs;
  if (attrs->source.count != attrs->destination.count)
    wg_fail(WG_ARGUMENT, "each of the dims %s needs one of %s", wg_show(attrs->source),
            wg_show(attrs->destination));
  return moved(n->in[0], attrs);
}

WG_MACRO_OP(movedim,
            WG_PARAMS(WG_TENSOR(x), WG_ARG(movedim_attrs, source), WG_ARG(movedim_attrs, destination)),
            .types = WG_TAKES_COMPLEX, .rule = "it is permute")

typedef struct {
  wg_dims dims;
  int32_t k;
} rot90_attrs;

static wg_tensor *rot90_steps(const wg_node *n) {
  const rot90_attrs *attrs = n->attrs;
  wg_dims dims = attrs->dims.count < 0 ? WG_DIMS(0, 1) : attrs->dims;
  wg_tensor *x = n->in[0];
  if (dims.count != 2) wg_fail(WG_ARGUMENT, "it needs two dims, not %s", wg_show(dims));
  wg_dim_set(&dims, x->shape.count);
  for (int k = attrs->k & 3; k; k--)
    x = wg_transpose(wg_flip(x, WG_DIMS(dims.at[1])), dims.at[0], dims.at[1]);
  return x;
}

WG_MOVING_OP(rot90,
             WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(rot90_attrs, k, 1), WG_ARG_OR(rot90_attrs, dims, WG_UNSET)),
             .decompose = rot90_steps, .rule = "dx = rot90(g, -k, dims)")

// ---- Parts ----

typedef struct {
  int32_t dim;
  union {
    int32_t start, step;
  };
  union {
    int32_t length, size;
  };
} part_attrs;

static wg_tensor *narrow_steps(const wg_node *n) {
  const part_attrs *attrs = n->attrs;
  int32_t extent = wg_extent(n->in[0], wg_wrap(attrs->dim, n->in[0]->shape.count));
  int32_t start = attrs->start < 0 ? attrs->start + extent : attrs->start;
  if (start < 0 || attrs->length < 0 || attrs->length > extent - start)
    wg_fail(WG_INDEX, "%d elements from %d do not fit a length of %d", attrs->length, attrs->start, extent);
  return wg_slice(n->in[0], attrs->dim, start, (double)start + attrs->length, 1);
}

WG_MACRO_OP(narrow,
            WG_PARAMS(WG_TENSOR(x), WG_ARG(part_attrs, dim), WG_ARG(part_attrs, start),
                      WG_ARG(part_attrs, length)),
            .types = WG_TAKES_COMPLEX, .rule = "it is slice")

static void unbind_steps(const wg_node *n, wg_list *results) {
  wg_tensor *x = n->in[0];
  int dim = wg_wrap(wg_dim_of(n), x->shape.count);
  for (int32_t i = 0; i < wg_extent(x, dim) && !wg_failed(); i++)
    wg_list_push(results, WG_APPLY(select, ((int32_t[]){dim, i}), x));
}

WG_MANY_OUTPUT_OP(unbind, WG_PIECES, .class = WG_MACRO, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(wg_along, dim, 0)),
                  .types = WG_TAKES_COMPLEX, .rule = "it is select, at each index")

static wg_tensor *unfold_steps(const wg_node *n) {
  const part_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  int dim = wg_wrap(attrs->dim, x->shape.count);
  int32_t extent = wg_extent(x, dim), size = attrs->size;
  if (!WG_EXPECT(size >= 0 && size <= extent && attrs->step > 0, WG_ARGUMENT,
                 "windows of %d in steps of %d do not fit a length of %d", size, attrs->step, extent))
    return x;
  if (!x->shape.count) return wg_expand(x, WG_DIMS(size));
  int32_t count = (extent - size) / attrs->step + 1;
  wg_tensor *ids = wg_add(wg_unsqueeze(wg_mul(wg_arange(count), attrs->step), 1), wg_arange(size));
  wg_dims shape = wg_dims_insert(wg_dims_with(x->shape, dim, size), dim, count);
  x = wg_index_select(x, dim, wg_reshape(ids, WG_DIMS(ids->size)));
  return wg_move_dim(wg_reshape(x, shape), dim + 1, -1);
}

WG_MOVING_OP(unfold,
             WG_PARAMS(WG_TENSOR(x), WG_ARG(part_attrs, dim), WG_ARG(part_attrs, size),
                       WG_ARG(part_attrs, step)),
             .decompose = unfold_steps, .rule = "dx = {the sum of} g {over the windows}")

// ---- Copies ----

static wg_tensor *tile_steps(const wg_node *n) {
  wg_dims counts = ((const list_attrs *)n->attrs)->dims;
  while (counts.count < n->in[0]->shape.count) counts = wg_dims_insert(counts, 0, 1);
  return with_dims(&wg_op_repeat, n->in[0], &counts);
}

WG_MACRO_OP(tile, WG_PARAMS(WG_TENSOR(x), WG_ARG(list_attrs, dims)), .types = WG_TAKES_COMPLEX,
            .rule = "it is repeat")

wg_tensor *wg_interleave(wg_tensor *x, int dim, int32_t count) {
  wg_dims shape = wg_dims_with(x->shape, dim, wg_narrow_extent((int64_t)wg_extent(x, dim) * count));
  wg_dims rows = WG_DIMS(wg_span(&x->shape, 0, dim + 1), 1, wg_span(&x->shape, dim + 1, x->shape.count));
  return with_dims(&wg_op_reshape, wg_expand(wg_reshape(x, rows), wg_dims_with(rows, 1, count)), &shape);
}

typedef struct {
  int32_t dim, output_size;
} interleave_attrs;

static wg_tensor *repeatInterleave_steps(const wg_node *n) {
  const interleave_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0], *repeats = n->in[1];
  bool is_flat = attrs->dim == WG_UNSET;
  int dim = is_flat ? 0 : wg_wrap(attrs->dim, x->shape.count);
  if (is_flat || !x->shape.count) x = wg_reshape(x, WG_DIMS(x->size));
  wg_forbid(wg_lt(repeats, 0), WG_ARGUMENT, n->op->name, "a count is negative");
  if (repeats->size == 1 && !repeats->stage && attrs->output_size == WG_UNSET)
    return wg_interleave(x, dim, (int32_t)wg_item(repeats));

  repeats = wg_expand(repeats, WG_DIMS(wg_extent(x, dim)));
  wg_tensor *total = wg_total(repeats);
  if (attrs->output_size == WG_UNSET && total->stage)
    wg_fail(WG_TRACE, "the counts have no values here, as under jit or vmap. Give their sum as outputSize");
  if (wg_failed()) return x;
  int32_t size = attrs->output_size == WG_UNSET ? (int32_t)wg_item(total) : attrs->output_size;
  wg_forbid(wg_ne(total, size), WG_ARGUMENT, n->op->name, "the counts do not add up to outputSize");
  // The source of an element is the number of runs that end at or before it.
  wg_tensor *ends = wg_scatter_add(wg_constant(WG_DIMS(wg_narrow_extent(size + 1LL)), 0, WG_INT32), 0,
                                   wg_cumsum(repeats, 0), wg_constant(repeats->shape, 1, WG_INT32));
  return wg_index_select(x, dim, wg_narrow(wg_cumsum(ends, 0), 0, 0, size));
}

WG_MACRO_OP(repeatInterleave,
            WG_PARAMS(WG_TENSOR(x), WG_INPUT(repeats, WG_POSITIONS),
                      WG_ARG_OR(interleave_attrs, dim, WG_UNSET),
                      WG_OPTION(interleave_attrs, output_size, WG_UNSET)),
            .types = WG_TAKES_COMPLEX, .rule = "it is expand, or indexSelect for a list of counts")

// ---- Diagonals ----

typedef struct {
  union {
    int32_t offset, diagonal;
  };
  int32_t dim1, dim2;
} diagonal_attrs;

// In a flattened matrix, a diagonal is a slice whose step is one more than a row.
static wg_tensor *diagEmbed_steps(const wg_node *n) {
  const diagonal_attrs *attrs = n->attrs;
  wg_tensor *x = n->in[0];
  int32_t offset = attrs->offset, side = wg_narrow_extent((int64_t)wg_extent(x, -1) + abs(offset));
  int32_t area = wg_narrow_extent((int64_t)side * side);
  if (!WG_EXPECT(x->shape.count, WG_SHAPE, "x must not be a scalar") || wg_failed()) return x;
  wg_dims shape = wg_dims_join(wg_dims_erase(x->shape, x->shape.count - 1), WG_DIMS(side, side));
  x = wg_unslice(x, -1, offset < 0 ? -offset * side : offset, side + 1, area);
  return moved(wg_reshape(x, shape), &(movedim_attrs){WG_DIMS(-2, -1), WG_DIMS(attrs->dim1, attrs->dim2)});
}

WG_MOVING_OP(diagEmbed,
             WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(diagonal_attrs, offset, 0),
                       WG_ARG_OR(diagonal_attrs, dim1, -2), WG_ARG_OR(diagonal_attrs, dim2, -1)),
             .decompose = diagEmbed_steps, .rule = "dx = diagonal(g, offset, dim1, dim2)")

static wg_tensor *diag_steps(const wg_node *n) {
  int32_t offset = ((const diagonal_attrs *)n->attrs)->diagonal;
  wg_tensor *x = n->in[0];
  if (x->shape.count == 1) return WG_APPLY(diagEmbed, (&(diagonal_attrs){{offset}, 0, 1}), x);
  wg_expect_ndim(x, "x, unless it is a vector,", 2);
  return wg_diagonal(x, offset, 0, 1);
}

WG_MACRO_OP(diag, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(diagonal_attrs, diagonal, 0)), .types = WG_TAKES_COMPLEX,
            .rule = "it is diagEmbed of a vector, and diagonal of a matrix")
