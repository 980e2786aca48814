// Reading and writing at positions. gather and scatterAdd are each other's transposes.
#include "ops/scattering.h"

wg_dims wg_as_vector(const wg_tensor *t) { return t->shape.count ? t->shape : WG_DIMS(1); }

bool wg_expect_positions(const wg_tensor *ids, int32_t limit) {
  wg_dims shape = wg_as_vector(ids);
  int32_t found;
  return WG_EXPECT(!wg_find_outside(&shape, wg_view_of(ids), limit, &found), WG_INDEX,
                   "index %d is out of range: it must be at least 0 and less than %d", found, limit);
}

bool wg_ids_fit(const wg_tensor *ids, const wg_tensor *t, const char *name, int free_dim) {
  bool fits = wg_as_vector(ids).count == wg_as_vector(t).count;
  for (int d = 0; fits && d < wg_as_vector(t).count; d++)
    fits = d == free_dim || wg_extent(ids, d) <= wg_extent(t, d);
  return WG_EXPECT(
      fits, WG_SHAPE,
      "ids of shape %s do not fit %s of shape %s: they need as many dimensions, and no larger extents%s",
      wg_show(ids->shape), name, wg_show(t->shape), free_dim < 0 ? "" : " outside dim");
}

// ---- gather ----

static bool gather_infer(wg_node *n) {
  n->out->shape = n->in[1]->shape;
  return wg_infer_along(n) && wg_ids_fit(n->in[1], n->in[0], "x", wg_dim_of(n));
}

static void gather_kernel(const wg_node *n) {
  const wg_tensor *x = n->in[0], *ids = n->in[1];
  wg_dims shape = wg_as_vector(ids);
  if (wg_expect_positions(ids, wg_extent(x, wg_dim_of(n))))
    wg_gather_along(&shape, wg_dim_of(n), wg_view_of(n->out), wg_view_of(x), wg_view_of(ids));
}

static wg_tensor *gather_vjp(const wg_node *n, int i, wg_tensor *g) {
  return wg_scatter_add(wg_constant(n->in[i]->shape, 0, g->dtype), wg_dim_of(n), n->in[1], g);
}

WG_LINEAR_OP(gather, WG_PARAMS(WG_X_DIM_IDS), .infer = gather_infer, .kernel = gather_kernel,
             .can_fail = true, .vjp = gather_vjp, .batch = wg_batch_along,
             .rule = "dx = scatterAdd(0, dim, ids, g)")

wg_tensor *wg_gather(wg_tensor *x, int dim, wg_tensor *ids) {
  return WG_APPLY(gather, &(wg_along){dim}, x, ids);
}

// ---- scatterAdd ----

static bool scatterAdd_infer(wg_node *n) {
  return wg_infer_along(n) && wg_ids_fit(n->in[1], n->in[0], "x", wg_dim_of(n)) &&
         wg_ids_fit(n->in[1], n->in[2], "src", -1);
}

static void scatterAdd_kernel(const wg_node *n) {
  const wg_tensor *x = n->in[0], *ids = n->in[1];
  wg_dims shape = wg_as_vector(ids);
  if (!wg_expect_positions(ids, wg_extent(x, wg_dim_of(n)))) return;
  wg_copy(&x->shape, wg_view_of(n->out), wg_view_of(x));
  wg_scatter_along(WG_ADD, &shape, wg_dim_of(n), wg_view_of(n->out), wg_view_of(n->in[2]), wg_view_of(ids));
}

static wg_tensor *scatterAdd_vjp(const wg_node *n, int i, wg_tensor *g) {
  if (i == 0) return g;
  const wg_tensor *source = n->in[2];
  g = wg_reshape(wg_gather(g, wg_dim_of(n), n->in[1]), wg_as_vector(n->in[1]));
  for (int d = 0; d < wg_as_vector(source).count; d++)
    g = wg_unslice(g, d, 0, 1, wg_extent(source, d)); // what ids did not reach
  return wg_reshape(g, source->shape);
}

WG_LINEAR_OP(scatterAdd, WG_PARAMS(WG_X_DIM_IDS, WG_TENSOR(src)), .types = WG_STRICT,
             .infer = scatterAdd_infer, .kernel = scatterAdd_kernel, .can_fail = true, .vjp = scatterAdd_vjp,
             .batch = wg_batch_along, .rule = "dx = g; dsrc = gather(g, dim, ids)")

wg_tensor *wg_scatter_add(wg_tensor *x, int dim, wg_tensor *ids, wg_tensor *source) {
  return WG_APPLY(scatterAdd, &(wg_along){dim}, x, ids, source);
}

// ---- indexSelect and embedding: a gather whose ids are the same all across the other dims ----

wg_tensor *wg_across(wg_tensor *ids, int dim, wg_dims shape) {
  if (ids->shape.count > 1)
    wg_fail(WG_SHAPE, "ids must be a list, but has the shape %s. Use gather(), scatter() or embedding()",
            wg_show(ids->shape));
  wg_dims along = shape;
  for (int d = 0; d < along.count; d++) along.at[d] = d == dim ? ids->size : 1;
  return wg_expand(wg_reshape(ids, along), wg_dims_with(shape, dim, ids->size));
}

static wg_tensor *indexSelect_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  int dim = wg_wrap(wg_dim_of(n), x->shape.count);
  return wg_gather(x, dim, wg_across(n->in[1], dim, x->shape));
}

// When the examples share x, all their ids make one list, and x's gradient is not made once for each.
static wg_tensor *indexSelect_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  wg_dims shape = wg_as_vector(n->out);
  int dim = wg_wrap(wg_dim_of(n), shape.count);
  wg_tensor *ids = wg_with_batch(n, in, 1, size), *picked;
  if (wg_is_batched(n, in, 0)) {
    wg_dims along = wg_batch_of(size, shape);
    for (int d = 0; d < shape.count; d++) along = wg_dims_with(along, d + 1, d == dim ? shape.at[d] : 1);
    picked = wg_gather(wg_align_examples(in[0], 1), dim + 1,
                       wg_expand(wg_reshape(ids, along), wg_batch_of(size, shape)));
  } else {
    picked =
        wg_index_select(wg_reshape(in[0], wg_as_vector(in[0])), dim, wg_reshape(ids, WG_DIMS(ids->size)));
    picked = wg_move_dim(wg_reshape(picked, wg_dims_insert(shape, dim, size)), dim, 0);
  }
  return wg_reshape(picked, wg_batch_of(size, n->out->shape));
}

WG_MOVING_OP(indexSelect, WG_PARAMS(WG_X_DIM_IDS), .decompose = indexSelect_steps, .batch = indexSelect_batch,
             .rule = "{each slice of} g {is added to the slice of} x {that it was read from}")

wg_tensor *wg_index_select(wg_tensor *x, int dim, wg_tensor *ids) {
  return WG_APPLY(indexSelect, &(wg_along){dim}, x, ids);
}

static wg_tensor *embedding_steps(const wg_node *n) {
  wg_tensor *ids = n->in[0], *table = n->in[1];
  if (table->shape.count != 2)
    wg_fail(WG_SHAPE, "the table must have the shape [rows, width], not %s", wg_show(table->shape));
  wg_tensor *rows = wg_index_select(table, 0, wg_reshape(ids, WG_DIMS(ids->size)));
  return wg_reshape(rows, wg_dims_join(ids->shape, WG_DIMS(wg_extent(table, 1))));
}

WG_LINEAR_OP(embedding, WG_PARAMS(WG_INPUT(ids, WG_POSITIONS), WG_TENSOR(table)),
             .decompose = embedding_steps,
             .rule = "{each row of} g {is added to the row of the table that it was read from}")

// ---- takeAlongDim ----

wg_tensor *wg_from_the_start(wg_tensor *ids, int32_t extent) {
  return wg_where(wg_and(wg_lt(ids, 0), wg_ge(ids, -extent)), wg_add(ids, extent), ids);
}

static wg_tensor *takeAlongDim_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *ids = n->in[1];
  int dim = wg_dim_of(n);
  if (dim == WG_UNSET)
    x = wg_reshape(x, WG_DIMS(x->size)), ids = wg_reshape(ids, WG_DIMS(ids->size)), dim = 0;
  dim = wg_wrap(dim, x->shape.count);
  int32_t extent = wg_extent(x, dim);
  wg_dims shape = wg_dims_with(x->shape, dim, 1);
  if (ids->shape.count != shape.count) wg_ids_fit(ids, x, "x", dim);
  wg_broadcast(&shape, &ids->shape);
  return wg_gather(wg_expand(x, wg_dims_with(shape, dim, extent)), dim,
                   wg_expand(wg_from_the_start(ids, extent), shape));
}

WG_MOVING_OP(takeAlongDim,
             WG_PARAMS(WG_TENSOR(x), WG_INPUT(ids, WG_POSITIONS), WG_ARG_OR(wg_along, dim, WG_UNSET)),
             .decompose = takeAlongDim_steps, .rule = "dx = scatterAdd(0, dim, ids, g)")
