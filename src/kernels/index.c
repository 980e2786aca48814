#include "kernels/index.h"

#include "kernels/parallel.h"
#include "kernels/plane.h"
#include "kernels/walk.h"

// Both directions pair a `dense` array, which is walked, with a `table`, which is indexed along one
// dimension and walked along the others.
enum { DENSE, TABLE, IDS, ARRAYS };

// One innermost row of the walk: its element j pairs with table[j * table_step + ids[j * id_step] * jump].
typedef struct {
  void *dense, *table;
  const int32_t *ids;
  ptrdiff_t length, dense_step, table_step, id_step, jump;
} row;
typedef void row_kernel(row r);

#define ROW_KERNEL(name, Type, statement)                                                           \
  static void name(row r) {                                                                         \
    for (ptrdiff_t j = 0; j < r.length; j++) {                                                      \
      __typeof__(Type) *dense = (Type *)r.dense + j * r.dense_step;                                 \
      __typeof__(Type) *table = (Type *)r.table + j * r.table_step + r.ids[j * r.id_step] * r.jump; \
      statement;                                                                                    \
    }                                                                                               \
  }
ROW_KERNEL(gather_bytes, uint8_t, *dense = *table)
ROW_KERNEL(gather_int32, int32_t, *dense = *table)
ROW_KERNEL(gather_float32, float, *dense = *table)
ROW_KERNEL(gather_float64, double, *dense = *table)
ROW_KERNEL(scatter_bools, uint8_t, *table |= *dense)
ROW_KERNEL(scatter_bytes, uint8_t, *table += *dense)
ROW_KERNEL(scatter_int32, uint32_t, *table += *dense)
ROW_KERNEL(scatter_float32, float, *table += *dense)
ROW_KERNEL(scatter_float64, double, *table += *dense)

static row_kernel *const gathers[] = {gather_bytes, gather_bytes, gather_int32, gather_float32,
                                      gather_float64};
static row_kernel *const scatters[] = {scatter_bools, scatter_bytes, scatter_int32, scatter_float32,
                                       scatter_float64};

// The combinations that have no row kernel of their own.
WG_OUTLINE void combine(wg_combination how, wg_dtype dtype, row r) {
  ptrdiff_t j = 0;
  if (how > WG_MULTIPLY && dtype == WG_FLOAT32 && !r.id_step && r.dense_step == 1 && r.table_step == 1) {
    float *table = (float *)r.table + *r.ids * r.jump;
    for (; j + 4 <= r.length; j += 4) {
      f32x4 a = v_load(table + j), b = v_load((float *)r.dense + j);
      v_store(table + j, how == WG_KEEP_LARGER ? v_max(a, b) : v_min(a, b));
    }
  }
  for (; j < r.length; j++) {
    ptrdiff_t at = j * r.table_step + r.ids[j * r.id_step] * r.jump;
    double a = element_value(r.table, dtype, at), b = element_value(r.dense, dtype, j * r.dense_step);
    if (how == WG_MULTIPLY && wg_is_float(dtype))
      b *= a;
    else if (how == WG_MULTIPLY)
      b = (int32_t)((int64_t)a * (int64_t)b & (dtype == WG_UINT8 ? UINT8_MAX : -1));
    else if (how != WG_REPLACE && (a != a || (how == WG_KEEP_LARGER ? a >= b : a <= b)))
      continue;
    set_element(r.table, dtype, at, b);
  }
}

enum { GATHER = -1 };

// `how` is GATHER or a wg_combination.
static void pair_up(int how, const wg_dims *shape, int dim, wg_strided dense, wg_strided table,
                    wg_strided ids) {
  int32_t walked[WG_MAX_DIMS];
  for (int d = 0; d < shape->count; d++) walked[d] = d == dim ? 0 : table.strides[d];
  wg_walk walk;
  if (!wg_walk_start(&walk, shape, (const int32_t *[]){dense.strides, walked, ids.strides}, ARRAYS)) return;
  // The coordinates of many points go one at a time, since a call for each point would cost more.
  wg_axis inner = walk.axes[0];
  if (inner.extent <= 4 && walk.axes[1].extent > 4) walk.axes[0] = walk.axes[1], walk.axes[1] = inner;
  wg_dtype dtype = dense.dtype;
  int32_t length = walk.axes[0].extent;
  const int32_t *steps = walk.axes[0].stride;
  ptrdiff_t jump = shape->count > 0 ? table.strides[dim] : 0;
  do {
    row r = {element_at(dense.data, dtype, walk.offset[DENSE]),
             element_at(table.data, dtype, walk.offset[TABLE]),
             (const int32_t *)ids.data + walk.offset[IDS],
             length,
             steps[DENSE],
             steps[TABLE],
             steps[IDS],
             jump};
    if (r.id_step != 0 || how > WG_ADD) {
      if (how == GATHER || how == WG_ADD)
        (how == GATHER ? gathers : scatters)[dtype](r);
      else
        combine(how, dtype, r);
      continue;
    }
    wg_matrix dense_row = {r.dense, 0, steps[DENSE]};
    wg_matrix table_row = {element_at(r.table, dtype, *r.ids * jump), 0, steps[TABLE]};
    if (how == GATHER)
      wg_copy_plane(dtype, 1, length, dense_row, table_row);
    else
      (how == WG_ADD ? wg_add_plane : wg_copy_plane)(dtype, 1, length, table_row, dense_row);
  } while (wg_walk_next(&walk, 1));
}

typedef struct {
  const wg_dims *shape;
  int dim, cut;
  wg_strided out, in, ids;
} gathering;

static void gather_range(void *context, int32_t first, int32_t count) {
  const gathering *g = context;
  wg_dims shape = *g->shape;
  shape.at[g->cut] = count;
  pair_up(GATHER, &shape, g->dim, strided_from(g->out, g->cut, first),
          strided_from(g->in, g->cut, g->cut == g->dim ? 0 : first), strided_from(g->ids, g->cut, first));
}

void wg_gather_along(const wg_dims *shape, int dim, wg_strided out, wg_strided in, wg_strided ids) {
  int cut = wg_dim_to_cut(shape);
  wg_parallel_ranges(gather_range, &(gathering){shape, dim, cut, out, in, ids},
                     shape->count ? shape->at[cut] : 1, (double)elements_of(shape) * WG_ELEMENT_WORK);
}

void wg_scatter_along(wg_combination how, const wg_dims *shape, int dim, wg_strided out, wg_strided in,
                      wg_strided ids) {
  pair_up((int)how, shape, dim, in, out, ids);
}

bool wg_find_outside(const wg_dims *shape, wg_strided ids, int32_t limit, int32_t *found) {
  wg_dims distinct = *shape; // a broadcast position is looked at once
  for (int d = 0; d < shape->count; d++)
    if (ids.strides[d] == 0) distinct.at[d] = smaller(shape->at[d], 1);
  wg_walk walk;
  if (!wg_walk_start(&walk, &distinct, &ids.strides, 1)) return false;
  do {
    for (ptrdiff_t j = 0; j < walk.axes[0].extent; j++) {
      int32_t id = ((const int32_t *)ids.data)[walk.offset[0] + j * walk.axes[0].stride[0]];
      if (id >= 0 && id < limit) continue;
      *found = id;
      return true;
    }
  } while (wg_walk_next(&walk, 1));
  return false;
}
