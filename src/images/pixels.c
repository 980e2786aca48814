// Trading channels for resolution, and back.
#include "ops/classes.h"

typedef struct {
  int32_t factor;
} shuffling;

// Between [channels, factor, factor, height, width] and [channels, height, factor, width, factor].
static wg_tensor *shuffled(const wg_node *n, bool enlarges) {
  wg_tensor *x = n->in[0];
  int32_t r = ((const shuffling *)n->attrs)->factor;
  int32_t c = wg_extent(x, -3), h = wg_extent(x, -2), w = wg_extent(x, -1);
  if (r < 1) wg_fail(WG_ARGUMENT, "the factor must be positive, but is %d", r);
  if (x->shape.count < 3)
    wg_fail(WG_SHAPE, "x must have the shape [..., channels, height, width], not %s", wg_show(x->shape));
  int32_t area = wg_narrow_extent((int64_t)r * r);
  if (wg_failed()) return &wg_poison;
  if (enlarges ? c % area : h % r || w % r)
    wg_fail(WG_SHAPE, "the %s of the shape %s must be divisible by %d",
            enlarges ? "channels" : "height and width", wg_show(x->shape), enlarges ? area : r);
  wg_dims leading = wg_dims_slice(x->shape, 0, x->shape.count - 3);
  int32_t planes = wg_span(&x->shape, 0, x->shape.count - 2);
  wg_dims image = enlarges
                      ? WG_DIMS(c / area, wg_narrow_extent((int64_t)h * r), wg_narrow_extent((int64_t)w * r))
                      : WG_DIMS(wg_narrow_extent((int64_t)c * area), h / r, w / r);
  x = enlarges ? wg_permute(wg_reshape(x, WG_DIMS(planes / area, r, r, h, w)), WG_DIMS(0, 3, 1, 4, 2))
               : wg_permute(wg_reshape(x, WG_DIMS(planes, h / r, r, w / r, r)), WG_DIMS(0, 2, 4, 1, 3));
  return wg_reshape(x, wg_dims_join(leading, image));
}

static wg_tensor *pixelShuffle_steps(const wg_node *n) { return shuffled(n, true); }
static wg_tensor *pixelUnshuffle_steps(const wg_node *n) { return shuffled(n, false); }

#define X_AND_FACTOR WG_PARAMS(WG_TENSOR(x), WG_ARG(shuffling, factor))

WG_LINEAR_OP(pixelShuffle, X_AND_FACTOR, .decompose = pixelShuffle_steps,
             .rule = "dx = pixelUnshuffle(g, factor)")
WG_LINEAR_OP(pixelUnshuffle, X_AND_FACTOR, .decompose = pixelUnshuffle_steps,
             .rule = "dx = pixelShuffle(g, factor)")
