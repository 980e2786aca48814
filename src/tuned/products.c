#include "tuned/products.h"

#include "kernels/gemm.h"
#include "ops/ops.h"
#include "tuned/kept.h"
#include "tuned/packing.h"

extern wg_op wg_op_linear, wg_op_matmul;

// ---- packedLinear: y = x[rows, k] @ w + b, where w is packed. Its attributes are the shape of y. ----

static bool packed_infer(wg_node *n) {
  n->out->shape = *(const wg_dims *)n->attrs;
  n->out->dtype = n->in[0]->dtype;
  return true;
}

static void packed_kernel(const wg_node *n) {
  const wg_tensor *x = n->in[0], *b = n->in[2];
  int32_t columns = wg_extent(n->out, -1);
  wg_gemm(&(wg_product){.dtype = x->dtype,
                        .m = x->shape.at[0],
                        .n = columns,
                        .k = x->shape.at[1],
                        .a = {x->data, x->strides[0], x->strides[1]},
                        .b = {n->in[1]->data},
                        .start = {b ? b->data : NULL, 0, b && b->size > 1 ? b->strides[0] : 0},
                        .out = n->out->data,
                        .out_row = columns,
                        .activation = n->finish,
                        .is_b_packed = true});
}

static double packed_flops(const wg_node *n) { return 2.0 * n->out->size * n->in[0]->shape.at[1]; }

static const wg_op wg_op_packedLinear = {.name = "packedLinear",
                                         .class = WG_UNTRACKED,
                                         .attrs_bytes = sizeof(wg_dims),
                                         .infer = packed_infer,
                                         .kernel = packed_kernel,
                                         .finishes = true,
                                         .flops = packed_flops};

// ---- The pass

// One row has a kernel that reads the weight as it lies. With many, packing is too small a share of the work
// to be worth a second copy of the weight.
enum { FEWEST_ROWS = 2, MOST_ROWS = 512, SMALLEST_SIDE = 32 };

static int32_t rows_of(const wg_tensor *x) { return x->size / wg_extent(x, -1); }

static bool suits_packing(const wg_node *n) {
  if (n->op != &wg_op_linear && n->op != &wg_op_matmul) return false;
  const wg_tensor *x = n->in[0], *w = n->in[1];
  return wg_is_float(w->dtype) && w->shape.count == 2 && w->shape.at[0] >= SMALLEST_SIDE &&
         w->shape.at[1] >= SMALLEST_SIDE && rows_of(x) >= FEWEST_ROWS && rows_of(x) <= MOST_ROWS;
}

static bool pack_weight(const wg_node *n, wg_tensor **in, wg_list *results) {
  // A product that is steady as a whole may be kept already.
  if (!suits_packing(n) || !wg_is_steady(in[1]) || wg_is_steady(in[0])) return false;
  bool is_linear = n->op == &wg_op_linear;
  wg_tensor *x = wg_reshape(in[0], WG_DIMS(rows_of(in[0]), wg_extent(in[0], -1))),
            *w = wg_keep(wg_packed(is_linear ? wg_move_dim(in[1], 0, 1) : in[1]));
  return wg_give(results, WG_APPLY(packedLinear, &n->out->shape, x, w, is_linear ? in[2] : NULL));
}

void wg_pack_weights(wg_plan *plan) { wg_rewrite(plan, suits_packing, pack_weight, NULL); }
