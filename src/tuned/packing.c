#include "tuned/packing.h"

#include "kernels/gemm.h"

static bool pack_infer(wg_node *n) {
  const wg_tensor *b = n->in[0];
  n->out->dtype = b->dtype;
  int64_t size = wg_gemm_packed_size(b->dtype, wg_extent(b, -2), wg_extent(b, -1));
  n->out->shape =
      wg_dims_join(wg_dims_slice(b->shape, 0, b->shape.count - 2), WG_DIMS(wg_narrow_extent(size)));
  return true;
}

static void pack_kernel(const wg_node *n) {
  const wg_tensor *b = n->in[0], *out = n->out;
  const int32_t *strides = b->strides + b->shape.count - 2;
  ptrdiff_t item = (ptrdiff_t)wg_itemsize(b->dtype);
  for (ptrdiff_t i = 0; i < wg_extent(b, -3); i++)
    wg_gemm_pack(b->dtype, wg_extent(b, -2), wg_extent(b, -1), out->data + i * out->strides[0] * item,
                 (wg_matrix){b->data + i * b->strides[0] * item, strides[0], strides[1]});
}

const wg_op wg_op_pack = {.name = "pack", .class = WG_UNTRACKED, .infer = pack_infer, .kernel = pack_kernel};

wg_tensor *wg_packed(wg_tensor *b) { return WG_APPLY(pack, NULL, b); }
