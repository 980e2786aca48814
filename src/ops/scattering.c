// The ops that write at positions. All are made of scatterInto, which jit can do in place.
#include "ops/scattering.h"

#include "kernels/common.h"

extern wg_op wg_op_floor, wg_op_select;

static wg_tensor *scattered(wg_tensor *x, wg_tensor *ids, wg_tensor *source, wg_scattering how) {
  return WG_APPLY(scatterInto, &how, x, ids, source);
}

// ---- scatterInto ----

static bool scatterInto_infer(wg_node *n) {
  return wg_infer_along(n) && wg_ids_fit(n->in[1], n->in[0], "x", wg_dim_of(n)) &&
         wg_expect_shape(n->in[2], "src", n->in[1]->shape);
}

static void scatterInto_kernel(const wg_node *n) {
  const wg_scattering *how = n->attrs;
  const wg_tensor *x = n->in[0];
  wg_dims shape = wg_as_vector(n->in[1]);
  wg_strided out = wg_view_of(n->out), ids = wg_view_of(n->in[1]), source = wg_view_of(n->in[2]);
  if (!wg_expect_positions(n->in[1], wg_extent(x, how->dim))) return;
  if (out.data != x->data) wg_copy(&x->shape, out, wg_view_of(x));
  if (!how->include_self && how->reduce != WG_REPLACE) {
    // A sum starts from 0, a product from 1, and an extreme from any of its elements.
    double start;
    set_element(&start, out.dtype, 0, how->reduce == WG_MULTIPLY);
    wg_scatter_along(WG_REPLACE, &shape, how->dim, out,
                     how->reduce > WG_MULTIPLY ? source : (wg_strided){&start, out.dtype, WG_NO_DIMS.at},
                     ids);
  }
  wg_scatter_along(how->reduce, &shape, how->dim, out, source, ids);
}

// The node's op with another reduction, on other values.
static wg_tensor *binned(const wg_node *n, wg_combination reduce, wg_tensor *x, wg_tensor *source) {
  wg_scattering how = *(const wg_scattering *)n->attrs;
  how.reduce = (int32_t)reduce;
  return scattered(x, n->in[1], source, how);
}

// For each element of input i, that of `t` where it goes.
static wg_tensor *at_its_place(const wg_node *n, int i, wg_tensor *t) {
  return i ? wg_gather(t, wg_dim_of(n), n->in[1]) : t;
}

// `g`, which has the shape of input i, times the derivative of each element's result by that element.
static wg_tensor *scatterInto_partial(const wg_node *n, int i, wg_tensor *g) {
  int reduce = ((const wg_scattering *)n->attrs)->reduce;
  if (reduce < WG_MULTIPLY) return g;
  wg_tensor *marks[3], *zeros[3], *rest[3]; // by input. The marked elements are the winners, or the zeros
  for (int k = 0; k < 3; k += 2) {
    wg_tensor *v = n->in[k],
              *is_marked = wg_eq(v, reduce == WG_MULTIPLY ? wg_number(0) : at_its_place(n, k, n->out));
    marks[k] = wg_to(is_marked, g->dtype);
    if (reduce == WG_MULTIPLY) zeros[k] = wg_where(is_marked, v, 0), rest[k] = wg_where(is_marked, 1, v);
  }
  if (reduce != WG_MULTIPLY) // as in PyTorch, x counts in a tie even where it is left out
    return wg_mul(marks[i],
                  wg_div(g, at_its_place(n, i, wg_scatter_add(marks[0], wg_dim_of(n), n->in[1], marks[2]))));
  // The product of the other zeros is 1 for none and their sum for one. For more, the power 1.5 has its value
  // and its slope, and beyond those it gives NaN rather than a wrong number. A zero of x that is left out
  // would count -1 others, and make its masked share infinite.
  wg_tensor *others = wg_sub(at_its_place(n, i, binned(n, WG_ADD, marks[0], marks[2])), marks[i]);
  wg_tensor *sum = wg_sub(at_its_place(n, i, binned(n, WG_ADD, zeros[0], zeros[2])), zeros[i]);
  g = wg_mul(g, wg_pow(sum, wg_where(wg_gt(others, 1), 1.5, wg_abs(others))));
  return wg_mul(g, wg_div(at_its_place(n, i, binned(n, WG_MULTIPLY, rest[0], rest[2])), rest[i]));
}

static wg_tensor *zeros_like(const wg_tensor *t) { return wg_constant(t->shape, 0, t->dtype); }

static wg_tensor *scatterInto_vjp(const wg_node *n, int i, wg_tensor *g) {
  const wg_scattering *how = n->attrs;
  g = scatterInto_partial(n, i, at_its_place(n, i, g));
  return i || (how->include_self && how->reduce != WG_REPLACE)
             ? g
             : binned(n, WG_REPLACE, g, zeros_like(n->in[2]));
}

static wg_tensor *scatterInto_jvp(const wg_node *n, wg_tensor **tangents) {
  for (int i = 0; i < 3; i += 2)
    tangents[i] = tangents[i] ? scatterInto_partial(n, i, tangents[i]) : zeros_like(n->in[i]);
  return binned(n, ((const wg_scattering *)n->attrs)->reduce == WG_REPLACE ? WG_REPLACE : WG_ADD, tangents[0],
                tangents[2]);
}

#define INCLUDE_SELF WG_OPTION(wg_scattering, include_self, true)
#define BY_SHARES "{each element gets} g {where it went}, {times its partial derivative there}"

WG_OP(scatterInto, .class = WG_REDUCTION,
      WG_PARAMS(WG_X_DIM_IDS, WG_TENSOR(src),
                WG_CHOICE(wg_scattering, reduce, WG_REPLACE, "replace sum prod amax amin"), INCLUDE_SELF),
      .types = WG_STRICT, .infer = scatterInto_infer, .kernel = scatterInto_kernel, .can_fail = true,
      .vjp = scatterInto_vjp, .jvp = scatterInto_jvp, .batch = wg_batch_along, .rule = BY_SHARES)

// ---- Element by element ----

// A scalar goes everywhere, in the dtype of x.
static wg_tensor *spread(wg_tensor *source, const wg_tensor *x, wg_dims shape) {
  return wg_expand(source->shape.count ? source : wg_to(source, x->dtype), shape);
}

// The part of the source that the ids reach.
static wg_tensor *reached(const wg_node *n) {
  wg_tensor *ids = n->in[1], *source = n->in[2];
  if (source->shape.count) wg_ids_fit(ids, source, "src", -1);
  for (int d = 0; d < source->shape.count; d++) source = wg_narrow(source, d, 0, wg_extent(ids, d));
  return source->shape.count ? wg_reshape(source, ids->shape) : spread(source, n->in[0], ids->shape);
}

static wg_tensor *scatter_steps(const wg_node *n) {
  wg_scattering how = *(const wg_scattering *)n->attrs;
  return scattered(n->in[0], n->in[1], reached(n), (wg_scattering){how.dim, how.reduce, true});
}

#define SOURCE(name) WG_INPUT(name, WG_AS_IS)
#define OVERWRITES(name)                \
  .types = WG_TAKES_COMPLEX | WG_PICKS, \
  .rule = "dx = g {where nothing was written}; d" #name " = g {where it went}"

WG_COMPOSITE_OP(scatter,
                WG_PARAMS(WG_X_DIM_IDS, SOURCE(src),
                          WG_CHOICE(wg_scattering, reduce, WG_REPLACE, "replace add multiply")),
                OVERWRITES(src))

enum { MEAN }; // it has the place of WG_REPLACE among the words

static wg_tensor *scatterReduce_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *source = reached(n);
  int reduce = ((const wg_scattering *)n->attrs)->reduce;
  wg_tensor *y = binned(n, reduce == MEAN ? WG_ADD : reduce, x, source);
  if (reduce != MEAN || x->dtype == WG_BOOL) return y;
  wg_tensor *counts =
      binned(n, WG_ADD, wg_constant(x->shape, 1, WG_INT32), wg_constant(source->shape, 1, WG_INT32));
  if (wg_is_float(x->dtype)) return wg_div(y, counts);
  return wg_to(WG_APPLY(floor, NULL, wg_div(wg_to(y, WG_FLOAT64), counts)), x->dtype);
}

WG_COMPOSITE_OP(scatterReduce,
                WG_PARAMS(WG_X_DIM_IDS, SOURCE(src),
                          {"reduce", WG_REQUIRED, WG_UNSET, WG_FIELD(wg_scattering, reduce),
                           "mean sum prod amax amin"},
                          INCLUDE_SELF),
                .types = WG_PICKS, .rule = BY_SHARES)

// ---- Slice by slice ----

wg_tensor *wg_index_into(wg_tensor *x, int dim, wg_tensor *ids, wg_tensor *source, wg_combination reduce) {
  dim = wg_wrap(dim, x->shape.count);
  ids = wg_across(ids, dim, wg_as_vector(x));
  if (source->size == 1 && ids->size == 1) source = wg_reshape(source, ids->shape);
  return scattered(x, ids, source, (wg_scattering){dim, reduce, true});
}

typedef struct {
  int32_t dim;
  double alpha;
} adding;

static wg_tensor *indexAdd_steps(const wg_node *n) {
  double alpha = ((const adding *)n->attrs)->alpha;
  return wg_index_into(n->in[0], wg_dim_of(n), n->in[1], alpha == 1 ? n->in[2] : wg_mul(n->in[2], alpha),
                       WG_ADD);
}

WG_LINEAR_OP(indexAdd, WG_PARAMS(WG_X_DIM_IDS, WG_TENSOR(src), WG_OPTION(adding, alpha, 1)),
             .types = WG_TAKES_COMPLEX | WG_STRICT, .decompose = indexAdd_steps,
             .rule = "dx = g; dsrc = alpha * indexSelect(g, dim, ids)")

static wg_tensor *indexCopy_steps(const wg_node *n) {
  return wg_index_into(n->in[0], wg_dim_of(n), n->in[1], n->in[2], WG_REPLACE);
}

WG_COMPOSITE_OP(indexCopy, WG_PARAMS(WG_X_DIM_IDS, SOURCE(src)), OVERWRITES(src))

static wg_tensor *indexFill_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *ids = n->in[1];
  int dim = wg_wrap(wg_dim_of(n), x->shape.count);
  wg_dims along = x->shape;
  for (int d = 0; d < along.count; d++) along.at[d] = d == dim ? along.at[d] : 1;
  wg_tensor *filled = wg_constant(along, 0, WG_BOOL),
            *places = wg_across(wg_from_the_start(ids, wg_extent(x, dim)), dim, wg_as_vector(filled));
  filled = scattered(filled, places, wg_constant(places->shape, 1, WG_BOOL), (wg_scattering){dim});
  wg_expect_shape(n->in[2], "value", WG_NO_DIMS);
  return wg_where(filled, wg_to(n->in[2], x->dtype), x);
}

WG_COMPOSITE_OP(indexFill, WG_PARAMS(WG_X_DIM_IDS, SOURCE(value)), OVERWRITES(value))

typedef struct {
  bool accumulate;
} putting;

// The indexed dims become one, and each position in it is a sum of offsets, which are checked as they are
// read.
static wg_tensor *indexPut_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *ids = n->in[1];
  int count = wg_extent(ids, 0);
  if (!WG_EXPECT(ids->shape.count && count && count <= x->shape.count, WG_INDEX,
                 "ids need an entry for each of the first dims of the shape %s", wg_show(x->shape)))
    return &wg_poison;
  wg_dims each = wg_dims_erase(ids->shape, 0), rest = wg_dims_slice(x->shape, count, x->shape.count);
  wg_tensor *places = wg_scalar(0, WG_INT32);
  for (int d = 0; d < count; d++) {
    int32_t extent = x->shape.at[d];
    wg_tensor *own =
        wg_reshape(wg_from_the_start(wg_narrow(ids, 0, d, 1), extent), WG_DIMS(ids->size / count));
    places = wg_add(wg_mul(places, extent), wg_gather(wg_arange(extent), 0, own));
  }
  wg_tensor *values =
      wg_reshape(spread(n->in[2], x, wg_dims_join(each, rest)), wg_batch_of(places->size, rest));
  wg_tensor *flat = wg_reshape(x, wg_batch_of(wg_span(&x->shape, 0, count), rest));
  return wg_reshape(
      wg_index_into(flat, 0, places, values, ((const putting *)n->attrs)->accumulate ? WG_ADD : WG_REPLACE),
      x->shape);
}

WG_COMPOSITE_OP(indexPut,
                WG_PARAMS(WG_TENSOR(x), WG_INPUT(ids, WG_POSITIONS), SOURCE(values),
                          WG_ARG_OR(putting, accumulate, false)),
                OVERWRITES(values))

typedef struct {
  int32_t dim, step;
  double start, end;
} bounds;

static wg_tensor *sliceScatter_steps(const wg_node *n) {
  const bounds *b = n->attrs;
  wg_tensor *x = n->in[0], *all = wg_arange(wg_extent(x, b->dim));
  return wg_index_into(x, b->dim, wg_slice(all, 0, b->start, b->end, b->step), wg_to(n->in[1], x->dtype),
                       WG_REPLACE);
}

WG_COMPOSITE_OP(sliceScatter,
                WG_PARAMS(WG_TENSOR(x), SOURCE(src), WG_ARG_OR(bounds, dim, 0), WG_ARG_OR(bounds, start, 0),
                          WG_ARG_OR(bounds, end, INFINITY), WG_ARG_OR(bounds, step, 1)),
                OVERWRITES(src))

// As those of select.
typedef struct {
  int32_t dim, index;
} selection;

static wg_tensor *selectScatter_steps(const wg_node *n) {
  const selection *b = n->attrs;
  wg_tensor *x = n->in[0];
  int dim = wg_wrap(b->dim, x->shape.count);
  wg_expect_shape(n->in[1], "src", WG_APPLY(select, b, x)->shape);
  return wg_index_into(x, dim, wg_scalar(b->index + (b->index < 0 ? (double)wg_extent(x, dim) : 0), WG_INT32),
                       wg_unsqueeze(wg_to(n->in[1], x->dtype), dim), WG_REPLACE);
}

WG_COMPOSITE_OP(selectScatter,
                WG_PARAMS(WG_TENSOR(x), SOURCE(src), WG_ARG(selection, dim), WG_ARG(selection, index)),
                OVERWRITES(src))
