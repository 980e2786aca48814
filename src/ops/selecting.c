// Ops whose shapes depend on values, and so cannot be traced. Each is a macro that reads the positions, and
// then applies ordinary ops to them.
#include "core/trace.h"
#include "ops/extensions.h"

// out[i] = the index of the i-th element that is not zero.
static wg_tensor *coordinates(wg_tensor *x) {
  x = wg_ne(wg_detach(x), 0);
  if (!wg_expect_values(x)) return &wg_poison;
  x = wg_dense(x);
  int ndim = x->shape.count;
  int32_t count = 0;
  for (int32_t at = 0; at < x->size && !wg_failed(); at++) count += x->data[at];
  wg_tensor *out = wg_empty(WG_DIMS(count, ndim), WG_INT32);
  int32_t *row = (int32_t *)out->data;
  for (int32_t at = 0; at < x->size && !wg_failed(); at++) {
    if (!x->data[at]) continue;
    for (int32_t d = ndim, rest = at; d--; rest /= x->shape.at[d]) row[d] = rest % x->shape.at[d];
    row += ndim;
  }
  return out;
}

static wg_tensor *flat(wg_tensor *x) { return wg_reshape(x, WG_DIMS(x->size)); }
static wg_tensor *where_true(wg_tensor *list, wg_tensor *mask) {
  return wg_index_select(flat(list), 0, flat(coordinates(flat(mask))));
}

// ---- nonzero and maskedSelect ----

WG_STEPS(nonzero, coordinates(x))
WG_MACRO_OP(nonzero, WG_X, .rule = "a position jumps from one whole number to the next")

typedef struct {
  bool as_tuple;
} tuple_attrs;

static void tuple_steps(const wg_node *n, wg_list *results) {
  wg_tensor *rows = coordinates(n->in[0]->shape.count ? n->in[0] : flat(n->in[0]));
  for (int d = 0; d < wg_extent(rows, 1); d++) wg_list_push(results, flat(wg_narrow(rows, 1, d, 1)));
}

WG_EXTENSION(nonzero, .class = WG_MACRO, .form = WG_PIECES,
             WG_PARAMS(WG_TENSOR(x), WG_OPTION(tuple_attrs, as_tuple, false)), .decompose_all = tuple_steps)

static wg_tensor *maskedSelect_steps(const wg_node *n) {
  wg_dims shape = n->in[0]->shape;
  wg_broadcast(&shape, &n->in[1]->shape);
  return where_true(wg_expand(n->in[0], shape), wg_expand(n->in[1], shape));
}

WG_MACRO_OP(maskedSelect, WG_PARAMS(WG_TENSOR(x), WG_INPUT(mask, WG_MASK)), .types = WG_TAKES_COMPLEX,
            .rule = "{each element of} g {goes back to where its value came from}")

// ---- bincount and unique ----

// out[id] = the sum of the weights of the ids that are so.
static wg_tensor *binned(int32_t bins, wg_tensor *ids, wg_tensor *weights) {
  if (!weights) weights = wg_constant(ids->shape, 1, WG_INT32);
  return wg_scatter_add(wg_constant(WG_DIMS(bins), 0, weights->dtype), 0, ids, weights);
}

typedef struct {
  int32_t minlength;
} bincount_attrs;

static wg_tensor *bincount_steps(const wg_node *n) {
  wg_tensor *ids = n->in[0], *weights = n->in[1];
  int64_t bins = ((const bincount_attrs *)n->attrs)->minlength;
  if (bins < 0) wg_fail(WG_ARGUMENT, "minlength must not be negative");
  wg_expect_shape(ids, "ids", WG_DIMS(ids->size));
  if (weights && wg_expect_shape(weights, "weights", ids->shape) && !wg_is_float(weights->dtype))
    weights = wg_to(weights, WG_FLOAT64);
  wg_tensor *top = ids->size ? wg_max(ids, 1) : wg_number(-1);
  if (wg_expect_values(ids) && wg_expect_values(top) && !wg_failed() && wg_item(top) >= (double)bins)
    bins = (int64_t)wg_item(top) + 1;
  return binned(wg_narrow_extent(bins), ids, weights);
}

WG_MACRO_OP(bincount,
            WG_PARAMS(WG_INPUT(ids, WG_POSITIONS), WG_TENSOR_OR_NONE(weights),
                      WG_OPTION(bincount_attrs, minlength, 0)),
            .rule = "dweights = gather(g, 0, ids)")

typedef struct {
  int32_t dim;
  bool sorted, return_inverse, return_counts;
} unique_attrs;

static void unique_steps(const wg_node *n, wg_list *results) {
  const unique_attrs *attrs = n->attrs;
  bool is_flat = attrs->dim == WG_UNSET;
  wg_tensor *x = is_flat || !n->in[0]->shape.count ? flat(n->in[0]) : n->in[0];
  int dim = is_flat ? 0 : wg_wrap(attrs->dim, x->shape.count);
  int32_t count = wg_extent(x, dim);
  wg_expect_values(x);
  wg_tensor *rows =
      wg_reshape(wg_move_dim(wg_detach(x), dim, 0), WG_DIMS(count, count ? x->size / count : 0));

  // The sort is stable, so one for each column, from the last, puts the rows in order.
  wg_tensor *places = wg_arange(count), *order = places;
  for (int32_t c = wg_extent(rows, 1); c-- && !wg_failed();)
    order = wg_gather(order, 0, wg_argsort(wg_gather(flat(wg_narrow(rows, 1, c, 1)), 0, order), 0, false));
  wg_tensor *before = wg_gather(order, 0, wg_clamp_min(wg_sub(places, 1), 0));
  wg_tensor *changes = wg_sum(wg_ne(wg_index_select(rows, 0, order), wg_index_select(rows, 0, before)), 2);
  wg_tensor *is_first = wg_or(flat(changes), wg_eq(places, 0));
  wg_tensor *firsts = where_true(order, is_first), *groups = wg_sub(wg_cumsum(is_first, 0), 1);

  wg_list_push(results, wg_index_select(x, dim, firsts));
  if (!n->op->extends) return;
  if (attrs->return_inverse)
    wg_list_push(results, wg_reshape(binned(count, order, groups), is_flat ? n->in[0]->shape : order->shape));
  if (attrs->return_counts) wg_list_push(results, binned(firsts->size, groups, NULL));
}

#define X_DIM_SORTED \
  WG_TENSOR(x), WG_ARG_OR(unique_attrs, dim, WG_UNSET), WG_OPTION(unique_attrs, sorted, true)

WG_MANY_OUTPUT_OP(unique, WG_ONE, .class = WG_MACRO, WG_PARAMS(X_DIM_SORTED),
                  .rule = "{each element of} g {goes back to where its value came from}")
WG_EXTENSION(unique, .class = WG_MACRO, .form = WG_PIECES,
             WG_PARAMS(X_DIM_SORTED, WG_OPTION(unique_attrs, return_inverse, false),
                       WG_OPTION(unique_attrs, return_counts, false)),
             .decompose_all = unique_steps)
