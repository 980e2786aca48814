#include "codegen/elements.h"

#include "codegen/instructions.h"
#include "ops/ops.h"

#include <math.h>
#include <stdlib.h>

extern wg_op wg_op_sum, wg_op_matmul, wg_op_square;

void wg_count_through(wg_index *index, const wg_dims *shape, unsigned dims, int32_t count) {
  for (int d = shape->count - 1; d >= 0; d--) {
    if (!(dims >> d & 1)) continue;
    index->at[d] = (wg_affine){count % shape->at[d]};
    count /= shape->at[d];
  }
}

// ---- Views ----

// How a view lies in a row-major tensor: where it starts, and for each of its dims, along which dim of the
// whole it moves and in what steps.
typedef struct {
  int32_t start[WG_MAX_DIMS], dim[WG_MAX_DIMS], step[WG_MAX_DIMS];
} view_map;

static bool map_view(const wg_plan *plan, const wg_tensor *view, const wg_tensor *whole, view_map *map) {
  int32_t offset = (int32_t)(wg_place_of(plan, view)->offset / (ptrdiff_t)wg_itemsize(view->dtype));
  int64_t least[WG_MAX_DIMS] = {0}, most[WG_MAX_DIMS] = {0};
  *map = (view_map){0};
  for (int p = 0; p < whole->shape.count; p++)
    least[p] = most[p] = map->start[p] = offset / whole->strides[p] % whole->shape.at[p];
  for (int d = 0; d < view->shape.count; d++) {
    int32_t stride = view->strides[d];
    if (view->shape.at[d] == 1 || !stride) continue;
    int p = 0;
    while (p < whole->shape.count - 1 && whole->strides[p] > abs(stride)) p++;
    map->dim[d] = p, map->step[d] = stride / whole->strides[p];
    (stride > 0 ? most : least)[p] += (int64_t)map->step[d] * (view->shape.at[d] - 1);
    if (stride % whole->strides[p] || least[p] < 0 || most[p] >= whole->shape.at[p]) return false;
  }
  return true;
}

bool wg_runs_along_dims(const wg_plan *plan, const wg_tensor *view, const wg_tensor *whole) {
  view_map map;
  return map_view(plan, view, whole, &map);
}

// NOLINTBEGIN(misc-no-recursion): group.c limits how deep buffers are inlined

static wg_value inlined(wg_function *f, const wg_node *maker, const wg_tensor *view, const wg_affine *index) {
  view_map map;
  map_view(f->plan, view, maker->out, &map);
  wg_index own;
  for (int p = 0; p < maker->out->shape.count; p++) own.at[p] = (wg_affine){map.start[p]};
  for (int d = 0; d < view->shape.count; d++)
    if (map.step[d]) wg_add_multiple(&own.at[map.dim[d]], &index[d], map.step[d]);
  return wg_element(f, maker, &own);
}

wg_value wg_operand(wg_function *f, const wg_tensor *t, const wg_index *index, int ndim) {
  const wg_affine *own = index->at + ndim - t->shape.count;
  wg_affine offset = wg_offset_in(f, t);
  for (int d = 0; d < t->shape.count; d++)
    if (t->shape.at[d] > 1) wg_add_multiple(&offset, &own[d], t->strides[d]);
  wg_value value = wg_recall(f, t, &offset);
  if (value.local || wg_failed()) return value;
  const wg_buffer *buffer = wg_buffer_of(f->plan, t);
  value = buffer && buffer->inlined ? inlined(f, buffer->inlined, t, own) : wg_load(f, t, false, &offset);
  wg_remember(f, t, &offset, value);
  return value;
}

// ---- Folds ----

bool wg_is_fold(const wg_node *n) {
  return n->op->kernel == wg_op_sum.kernel && wg_is_float(n->out->dtype) && wg_fold_of(n) != WG_PRODUCT;
}

wg_value wg_identity_of(wg_function *f, const wg_node *n) {
  wg_fold fold = wg_fold_of(n);
  return wg_splat(f, fold == WG_MAX ? -INFINITY : fold == WG_MIN ? INFINITY : 0, n->out->dtype);
}

wg_value wg_folded(wg_function *f, const wg_node *n, wg_value total, wg_value term) {
  wg_fold fold = wg_fold_of(n);
  if (fold == WG_MAX || fold == WG_MIN) return wg_extreme(f, fold == WG_MAX, n->out->dtype, total, term);
  return WG_COMPUTE(f, ADD, n->out->dtype, total, term);
}

// Terms whose squares would leave the range are scaled by a power of two first, as in the norm's own kernel.
static wg_value norm_of(wg_function *f, wg_dtype dtype, const wg_value *terms, int count) {
  bool is_wide = dtype == WG_FLOAT64;
  wg_value top = WG_COMPUTE(f, ABS, dtype, terms[0]), one = wg_splat(f, 1, dtype), sum = {0};
  for (int k = 1; k < count; k++)
    top = WG_COMPUTE(f, AT_LEAST, dtype, top, WG_COMPUTE(f, ABS, dtype, terms[k]));
  wg_value is_huge = WG_COMPUTE(f, GT, dtype, top, wg_splat(f, is_wide ? 0x1p500 : 0x1p60, dtype));
  wg_value is_tiny = WG_COMPUTE(f, LT, dtype, top, wg_splat(f, is_wide ? 0x1p-300 : 0x1p-45, dtype));
  wg_value up = wg_splat(f, is_wide ? 0x1p600 : 0x1p90, dtype),
           down = wg_splat(f, is_wide ? 0x1p-600 : 0x1p-90, dtype);
  wg_value scale =
      WG_COMPUTE(f, SELECT, dtype, down, WG_COMPUTE(f, SELECT, dtype, up, one, is_tiny), is_huge);
  wg_value unit = WG_COMPUTE(f, SELECT, dtype, up, WG_COMPUTE(f, SELECT, dtype, down, one, is_tiny), is_huge);
  for (int k = 0; k < count; k++) {
    wg_value scaled = WG_COMPUTE(f, MUL, dtype, terms[k], scale),
             square = WG_COMPUTE(f, MUL, dtype, scaled, scaled);
    sum = k ? WG_COMPUTE(f, ADD, dtype, sum, square) : square;
  }
  return WG_COMPUTE(f, MUL, dtype, WG_COMPUTE(f, SQRT, dtype, sum), unit);
}

static wg_value short_fold(wg_function *f, const wg_node *n, const wg_index *index) {
  const wg_tensor *x = n->in[0];
  unsigned dims = wg_reduced_dims(n);
  bool keeps_dims = n->out->shape.count == x->shape.count;
  wg_index inner;
  for (int d = 0, from = 0; d < x->shape.count; d++)
    if (keeps_dims || !(dims >> d & 1)) inner.at[d] = index->at[from++];
  wg_value terms[2 * WG_FEW_TERMS] = {0};
  int count = wg_terms_of(n);
  for (int k = 0; k < count; k++) {
    wg_count_through(&inner, &x->shape, dims, k);
    terms[k] = wg_operand(f, x, &inner, x->shape.count);
  }
  if (wg_fold_of(n) == WG_NORM) return norm_of(f, x->dtype, terms, count);
  // A sum starts from 0 only so that it never gives -0, which no square is.
  int skipped = x->stage && x->node && x->node->op == &wg_op_square;
  wg_value total = skipped ? terms[0] : wg_identity_of(f, n);
  for (int k = skipped; k < count; k++) total = wg_folded(f, n, total, terms[k]);
  return total;
}

// ---- Any node ----

// a[m, k] @ b[k, n], where either may be a vector.
static wg_value small_product(wg_function *f, const wg_node *n, const wg_index *index) {
  const wg_tensor *a = n->in[0], *b = n->in[1];
  int last = a->shape.count - 1;
  wg_index left = {{index->at[0]}}, right = {.at[1] = index->at[last]};
  wg_value sum = wg_splat(f, 0, a->dtype);
  for (int32_t k = 0; k < a->shape.at[last]; k++) {
    left.at[last] = right.at[0] = (wg_affine){k};
    wg_value x = wg_operand(f, a, &left, a->shape.count), y = wg_operand(f, b, &right, b->shape.count);
    sum = WG_COMPUTE(f, ADD, a->dtype, sum, WG_COMPUTE(f, MUL, a->dtype, x, y));
  }
  return sum;
}

wg_value wg_element(wg_function *f, const wg_node *n, const wg_index *index) {
  if (wg_is_fold(n)) return short_fold(f, n, index);
  if (n->op == &wg_op_matmul) return small_product(f, n, index);
  wg_value operands[WG_MAX_MAP_INPUTS] = {0};
  for (int i = 0; i < n->count; i++) operands[i] = wg_operand(f, n->in[i], index, n->out->shape.count);
  return wg_elementwise(f, n, operands);
}

// NOLINTEND(misc-no-recursion)
