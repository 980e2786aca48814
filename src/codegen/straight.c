#include "codegen/straight.h"

#include "codegen/elements.h"
#include "codegen/instructions.h"
#include "ops/classes.h"

#include <string.h>

extern wg_op wg_op_cat, wg_op_unslice, wg_op_matmul;

enum { FEW_ELEMENTS = 2 * WG_FEW_TERMS, FEW_PRODUCTS = 64, MOST_PIECES = 2048 };

int wg_straight_length(const wg_node *n) {
  int32_t size = n->out->size;
  if (n->outs || !size) return 0;
  if (wg_is_elementwise(n)) return size <= FEW_ELEMENTS ? size : 0;
  if (!wg_is_float(n->out->dtype) || !n->count || !n->in[0] || !n->in[0]->size) return 0;
  const wg_tensor *x = n->in[0];
  if (wg_is_fold(n)) return x->size <= FEW_ELEMENTS ? x->size : 0;
  if (n->op == &wg_op_unslice) return size <= FEW_ELEMENTS ? size : 0;
  if (n->op == &wg_op_cat) return n->count <= MOST_PIECES && size <= FEW_ELEMENTS + 4 * n->count ? size : 0;
  if (n->op != &wg_op_matmul || x->shape.count > 2 || n->in[1]->shape.count > 2) return 0;
  return (int64_t)size * wg_extent(x, -1) <= FEW_PRODUCTS ? size * wg_extent(x, -1) : 0;
}

static void keep(wg_function *f, const wg_tensor *out, bool is_stored, int32_t element, wg_value value) {
  wg_remember(f, out, &(wg_affine){element}, value);
  if (is_stored) wg_store(f, 0, out, false, &(wg_affine){element}, value);
}

// Makes x that part of `out`.
static void place(wg_function *f, const wg_tensor *out, bool is_stored, const wg_tensor *x, wg_part part) {
  wg_index index;
  for (int32_t k = 0; k < x->size; k++) {
    wg_count_through(&index, &x->shape, wg_all_dims(x), k);
    int32_t element = part.start * out->strides[part.dim];
    for (int d = 0; d < x->shape.count; d++)
      element += index.at[d].constant * (d == part.dim ? part.step : 1) * out->strides[d];
    keep(f, out, is_stored, element, wg_operand(f, x, &index, x->shape.count));
  }
}

static void write_node(wg_function *f, const wg_node *n, bool is_stored) {
  const wg_tensor *out = n->out;
  if (n->op == &wg_op_cat) {
    wg_part part = {wg_dim_of(n), .step = 1};
    for (int i = 0; i < n->count; part.start += n->in[i++]->shape.at[part.dim])
      place(f, out, is_stored, n->in[i], part);
  } else if (n->op == &wg_op_unslice) {
    wg_value zero = wg_splat(f, 0, out->dtype);
    for (int32_t k = 0; k < out->size; k++) keep(f, out, is_stored, k, zero);
    const wg_unslice_attrs *at = n->attrs;
    place(f, out, is_stored, n->in[0], (wg_part){at->dim, at->start, at->step});
  } else {
    wg_index index;
    for (int32_t k = 0; k < out->size; k++) {
      wg_count_through(&index, &out->shape, wg_all_dims(out), k);
      keep(f, out, is_stored, k, wg_element(f, n, &index));
    }
  }
}

void wg_write_straight(const wg_plan *plan, const wg_generated *run, wg_module_text *module) {
  wg_function f = wg_begin_function(plan, module);
  for (int m = 0, stored = 0; m < run->nodes.count && !wg_failed(); m++) {
    bool is_stored = stored < run->writes.count && run->writes.at[stored] == run->nodes.at[m]->out;
    write_node(&f, run->nodes.at[m], is_stored);
    stored += is_stored;
  }
  wg_end_function(&f);
}

// ---- Batches ----

// Whether operand i differs among the repeats, and comes from outside the batch.
static bool is_gathered(const wg_function *f, const wg_generated *batch, int first, int i) {
  const wg_tensor *t = batch->nodes.at[first]->in[i];
  for (int earlier = 0; earlier < first; earlier += batch->repeats)
    if (wg_buffer_of(f->plan, batch->nodes.at[earlier]->out) == wg_buffer_of(f->plan, t)) return false;
  for (int k = 1; k < batch->repeats; k++)
    if (batch->nodes.at[first + k]->in[i] != t) return true;
  return false;
}

// Makes the elements of `stand_in` those of the tensors in the column.
static void gather(wg_function *f, const wg_tensor *stand_in, wg_tensor *const *column, int count) {
  wg_column found = wg_add_column(f, column, count);
  wg_index index;
  for (int32_t k = 0; k < stand_in->size; k++) {
    wg_count_through(&index, &stand_in->shape, wg_all_dims(stand_in), k);
    wg_affine offset = {0};
    for (int d = 0; d < stand_in->shape.count; d++)
      wg_add_multiple(&offset, &index.at[d], stand_in->strides[d]);
    wg_remember(f, stand_in, &offset, wg_load_column(f, &found, stand_in->dtype, offset.constant));
  }
}

void wg_write_batch(const wg_plan *plan, wg_generated *batch, wg_module_text *module) {
  int count = batch->repeats;
  wg_tensor **column = wg_scratch(count, sizeof(wg_tensor *));
  wg_function f = wg_begin_function(plan, module);
  f.lanes = wg_lanes_for(batch);
  batch->iterations = (count - 1) / f.lanes + 1;
  f.levels[1].index = wg_open_loop(&f, WG_FIRST, WG_END, 1, batch->iterations);
  for (int first = 0, stored = 0; first < batch->nodes.count && !wg_failed(); first += count) {
    wg_node n = *batch->nodes.at[first];
    wg_tensor stand_ins[WG_MAX_MAP_INPUTS], *in[WG_MAX_MAP_INPUTS];
    memcpy(in, n.in, n.count * sizeof(wg_tensor *));
    for (int i = 0; i < n.count; i++) {
      if (!is_gathered(&f, batch, first, i)) continue;
      for (int k = 0; k < count; k++) column[k] = batch->nodes.at[first + k]->in[i];
      stand_ins[i] = *in[i];
      in[i] = &stand_ins[i];
      in[i]->data = (char *)&batch->nodes.at[first + i]; // any address that nothing else goes by
      in[i]->stage = plan->trace->serial, in[i]->node = NULL;
      gather(&f, in[i], column, count);
    }
    n.in = in;
    write_node(&f, &n, false);
    if (stored == batch->writes.count || batch->writes.at[stored] != n.out) continue;
    wg_column found = wg_add_column(&f, batch->writes.at + stored, count);
    for (int32_t k = 0; k < n.out->size; k++)
      wg_store_column(&f, &found, n.out->dtype, k, wg_recall(&f, n.out, &(wg_affine){k}));
    stored += count;
  }
  wg_close_loop(&f);
  batch->storage = wg_retain(wg_empty(WG_DIMS(f.table.count), WG_UINT8));
  if (!wg_failed() && f.table.at) memcpy(batch->storage->data, f.table.at, f.table.count);
  wg_end_function(&f);
}
