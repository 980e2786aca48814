// Cutting a signal into frames that may overlap, and its transpose, which adds them up again.
#include "fft/frames.h"

#include "kernels/plane.h"
#include "ops/classes.h"

#include <string.h>

typedef struct {
  int32_t extent, hop; // the extent is the result's last
} frame_attrs;

extern wg_op wg_op_frames, wg_op_overlapAdd;

wg_tensor *wg_frames(wg_tensor *x, int32_t size, int32_t hop) {
  return WG_APPLY(frames, (&(frame_attrs){size, hop}), x);
}

wg_tensor *wg_overlap_add(wg_tensor *frames, int32_t length, int32_t hop) {
  return WG_APPLY(overlapAdd, (&(frame_attrs){length, hop}), frames);
}

// How many frames a signal has.
static int32_t count_of(const wg_node *n, int32_t length, int32_t size) {
  int32_t hop = ((const frame_attrs *)n->attrs)->hop;
  bool fits = WG_EXPECT(hop > 0 && size > 0 && size <= length && n->in[0]->shape.count, WG_SHAPE,
                        "frames of %d in hops of %d do not fit a signal of %d", size, hop, length);
  return fits ? 1 + (length - size) / hop : 0;
}

static bool frames_infer(wg_node *n) {
  wg_dims shape = n->in[0]->shape;
  int32_t size = ((const frame_attrs *)n->attrs)->extent, count = count_of(n, wg_extent(n->in[0], -1), size);
  if (count) n->out->shape = wg_dims_join(wg_dims_with(shape, shape.count - 1, count), WG_DIMS(size));
  return count;
}

static bool overlapAdd_infer(wg_node *n) {
  wg_dims shape = n->in[0]->shape;
  int32_t length = ((const frame_attrs *)n->attrs)->extent,
          count = count_of(n, length, wg_extent(n->in[0], -1));
  if (shape.count < 2 || count != wg_extent(n->in[0], -2))
    return wg_fail(WG_SHAPE, "the signal has %d frames, but x has the shape %s", count, wg_show(shape));
  n->out->shape = wg_dims_join(wg_dims_slice(shape, 0, shape.count - 2), WG_DIMS(length));
  return true;
}

// A complex number counts as two reals.
static void frames_kernel(const wg_node *n) {
  bool adds = n->op == &wg_op_overlapAdd;
  const wg_tensor *signal = adds ? n->out : n->in[0], *frames = adds ? n->in[0] : n->out;
  if (!signal->size) return;
  wg_dtype dtype = wg_real_dtype(signal->dtype);
  size_t bytes = wg_itemsize(signal->dtype), hop = ((const frame_attrs *)n->attrs)->hop;
  int32_t parts = 1 + wg_is_complex(signal->dtype), length = wg_extent(signal, -1);
  int32_t count = wg_extent(frames, -2), size = wg_extent(frames, -1);
  if (adds) memset(signal->data, 0, signal->size * bytes);
  for (size_t i = 0; i < (size_t)(frames->size / size); i++) {
    char *part = signal->data + (i / count * length + i % count * hop) * bytes,
         *frame = frames->data + i * size * bytes;
    if (adds)
      wg_add_plane(dtype, 1, size * parts, (wg_matrix){part, 0, 1}, (wg_matrix){frame, 0, 1});
    else
      memcpy(frame, part, size * bytes);
  }
}

static wg_tensor *frames_vjp(const wg_node *n, int i, wg_tensor *g) {
  frame_attrs back = {wg_extent(n->in[i], -1), ((const frame_attrs *)n->attrs)->hop};
  return wg_apply(n->op == &wg_op_frames ? &wg_op_overlapAdd : &wg_op_frames, &g, 1, &back);
}

#define FRAME_OP(id, words)                                                                             \
  WG_LINEAR_OP(id, WG_PARAMS(WG_TENSOR(x), WG_ARG(frame_attrs, extent), WG_ARG(frame_attrs, hop)),      \
               .types = WG_FLOAT_ONLY | WG_TAKES_COMPLEX, .infer = id##_infer, .kernel = frames_kernel, \
               .dense = true, .vjp = frames_vjp, .batch = wg_batch_leading, .rule = (words))

FRAME_OP(frames, "dx = {the sum of} g {over the frames}")
FRAME_OP(overlapAdd, "dx = {the frames of} g")
