// Batches of matrices: their shapes, the way to a kernel, and the rules for vmap.
#include "kernels/parallel.h"
#include "linalg/linalg.h"

const wg_param wg_a[] = {WG_TENSOR(a), {0}};

bool wg_expect_matrices(const wg_tensor *t, const char *name) {
  return WG_EXPECT(t->shape.count >= 2, WG_SHAPE,
                   "%s must be a matrix or a batch of them, but has the shape %s", name, wg_show(t->shape));
}

bool wg_expect_square(const wg_tensor *a) {
  return WG_EXPECT(a->shape.count >= 2 && rows_of(a) == columns_of(a), WG_SHAPE,
                   "it takes a square matrix or a batch of them, not the shape %s", wg_show(a->shape));
}

bool wg_expect_system(const wg_tensor *a, const wg_tensor *b, bool left) {
  return wg_expect_matrices(b, "b") &&
         WG_EXPECT(wg_extent(b, left ? -2 : -1) == rows_of(a), WG_SHAPE,
                   "a matrix of shape %s needs a b of %d %s, not %s", wg_show(a->shape), rows_of(a),
                   left ? "rows" : "columns", wg_show(b->shape));
}

bool wg_holds_vectors(const wg_tensor *a, const wg_tensor *b) {
  wg_dims vectors = wg_shape_like(a, rows_of(a), -1);
  return b->shape.count == 1 || wg_same_dims(&b->shape, &vectors);
}

wg_dims wg_shape_like(const wg_tensor *a, int32_t rows, int32_t columns) {
  wg_dims shape = wg_dims_slice(a->shape, 0, a->shape.count - 2);
  if (rows >= 0) shape.at[shape.count++] = rows;
  if (columns >= 0) shape.at[shape.count++] = columns;
  return shape;
}

wg_dims wg_common_batch(const wg_node *n, int b_dims) {
  const wg_tensor *b = n->in[n->count - 1];
  wg_dims batch = wg_shape_like(n->in[0], -1, -1),
          other = wg_dims_slice(b->shape, 0, b->shape.count - b_dims);
  if (n->count > 1) wg_broadcast(&batch, &other);
  return batch;
}

bool wg_infer_square(wg_node *n) { return wg_expect_square(n->in[0]); }

// ---- Kernels ----

enum { LARGE_ROOM = 1 << 18 }; // doubles, past which one matrix at a time is shared among the threads

static wg_matrix first_of(const wg_tensor *t, int dims, const wg_dims *batch, int32_t *strides) {
  wg_tensor outer = *t;
  const int32_t *own = t->strides + (outer.shape.count -= dims);
  wg_broadcast_strides(&outer, batch, strides);
  for (int d = 0; d < batch->count; d++) strides[d] = (int32_t)(strides[d] * wg_itemsize(t->dtype));
  return (wg_matrix){t->data, own[0], own[dims - 1]};
}

static void fail_at(const wg_dims *batch, int32_t position, int32_t pivot, const char *fault) {
  wg_dims index = *batch;
  for (int d = batch->count - 1; d >= 0; position /= batch->at[d--]) index.at[d] = position % batch->at[d];
  wg_fail(WG_SINGULAR, "the matrix%s%s is %s at pivot %d, counting from 0",
          index.count ? " at batch element " : "", index.count ? wg_show(index) : "", fault, pivot - 1);
}

bool wg_run_method(const wg_node *n, const wg_run *run) {
  const wg_tensor *a = n->in[0], *b = n->in[n->count - 1];
  wg_problems all = {run->method, run->problem, wg_common_batch(n, run->b_dims), .shares = 1};
  wg_problem *p = &all.first;
  int32_t count = elements_of(&all.shape);
  bool has_results = false;
  for (int j = run->first_output, slot = run->first_slot; count && j < wg_output_count(n); j++, slot++) {
    const wg_tensor *y = wg_output(n, j);
    p->out[slot] = y->data, all.out_bytes[slot] = y->size / count * wg_itemsize(y->dtype);
    has_results |= y->size > 0;
  }
  if (!has_results) return true;
  p->dtype = a->dtype, p->m = rows_of(a), p->n = columns_of(a);
  p->b = p->a = first_of(a, 2, &all.shape, all.strides[0]);
  if (run->b_dims) p->b = first_of(b, run->b_dims, &all.shape, all.strides[1]);
  if (run->b_dims == 2) p->k = columns_of(b);

  double room = run->method->room ? run->method->room(p) : 0,
         work = (double)count * p->m * p->n * (p->n + p->k + 32.);
  if (count >= WG_MAX_SHARES && room < LARGE_ROOM && work > WG_LEAST_PARALLEL_WORK)
    all.shares = WG_MAX_SHARES;
  wg_mark mark = wg_mark_temporaries();
  p->work = (double *)wg_empty(WG_DIMS(room < INT32_MAX ? (int32_t)room * all.shares : INT32_MAX), WG_FLOAT64)
                ->data;
  if (!wg_failed()) all.room = (size_t)room, wg_solve_all(&all, all.shares > 1 ? work : 0);
  wg_drain(mark, NULL);
  for (int share = 0; share < all.shares; share++) {
    if (!all.failures[share].pivot) continue;
    if (run->fault) fail_at(&all.shape, all.failures[share].position, all.failures[share].pivot, run->fault);
    return false;
  }
  return true;
}

// ---- vmap ----

void wg_batch_matrices(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results) {
  (void)size;
  wg_apply_all(n->op, in, 1, n->attrs, results);
}

// For a @ x = b. Examples that share their `a` become more columns of one b.
wg_tensor *wg_batch_systems(const wg_node *n, wg_tensor **in, int32_t size) {
  wg_dims shape = n->out->shape;
  bool is_vector = shape.count < n->in[0]->shape.count;
  wg_tensor *a = in[0], *b = wg_with_batch(n, in, 1, size);
  if (is_vector) b = wg_as_column(b);
  int ndim = shape.count + is_vector;
  b = wg_align_examples(b, ndim);
  if (wg_is_batched(n, in, 0))
    return wg_reshape(wg_apply(n->op, (wg_tensor *[]){wg_align_examples(a, ndim), b}, 2, n->attrs),
                      wg_batch_of(size, shape));
  b = wg_reshape(
      wg_move_dim(b, 0, -1),
      wg_dims_erase(wg_shape_like(b, rows_of(b), wg_narrow_extent((int64_t)size * columns_of(b))), 0));
  wg_tensor *x = wg_apply(n->op, (wg_tensor *[]){a, b}, 2, n->attrs);
  return wg_move_dim(wg_reshape(x, wg_dims_insert(shape, shape.count, size)), -1, 0);
}
