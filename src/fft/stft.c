// The short-time Fourier transform, and its inverse.
#include "fft/dft.h"
#include "fft/frames.h"
#include "ops/classes.h"

#include <math.h>
#include <string.h>

extern wg_op wg_op_pad;

typedef struct {
  int32_t nFft, hopLength, winLength, padMode, length;
  bool center, normalized, onesided, returnComplex, alignToWindow;
} framing;

// These are the attributes of pad too.
typedef struct {
  int32_t count, at[2 * WG_MAX_DIMS], mode;
} padding;

enum { CONSTANT, REFLECT };

static wg_tensor *padded(wg_tensor *x, int32_t amount, int32_t mode) {
  return WG_APPLY(pad, (&(padding){2, {amount, amount}, mode}), x, wg_number(0));
}

// The node's settings, with their defaults.
static framing framing_of(const wg_node *n) {
  framing how = *(const framing *)memcpy(&(framing){0}, n->attrs, n->op->attrs_bytes);
  if (how.hopLength == WG_UNSET) how.hopLength = how.nFft / 4;
  if (how.winLength == WG_UNSET) how.winLength = how.nFft;
  if (how.hopLength < 1 || how.winLength < 1 || how.winLength > how.nFft)
    wg_fail(WG_ARGUMENT,
            "hopLength must be positive, and winLength from 1 to nFft, but the three are %d, %d and %d",
            how.hopLength, how.winLength, how.nFft);
  if (n->in[1]) wg_expect_shape(n->in[1], "the window", WG_DIMS(how.winLength));
  if (wg_is_whole(n->in[0]->dtype))
    wg_fail(WG_DTYPE, "it does not take %s tensors. Convert with to('float32')",
            wg_dtype_name(n->in[0]->dtype));
  return how;
}

// The window, in the middle of a frame.
static wg_tensor *window_of(const wg_node *n, const framing *how) {
  wg_tensor *window =
      n->in[1] ? n->in[1] : wg_constant(WG_DIMS(how->winLength), 1, wg_real_dtype(n->in[0]->dtype));
  return wg_unslice(window, 0, (how->nFft - how->winLength) / 2, 1, how->nFft);
}

static wg_tensor *stft_steps(const wg_node *n) {
  framing how = framing_of(n);
  wg_tensor *x = n->in[0];
  int last = x->shape.count - 1;
  if (last != 0 && last != 1)
    wg_fail(WG_SHAPE, "x must have the shape [length] or [batch, length], not %s", wg_show(x->shape));
  if (how.center && how.alignToWindow) wg_fail(WG_ARGUMENT, "alignToWindow needs { center: false }");
  if (wg_failed()) return x;
  if (how.center) x = padded(x, how.nFft / 2, how.padMode);
  if (how.alignToWindow) x = padded(x, (how.nFft - how.winLength) / 2, how.padMode);
  x = wg_mul(wg_frames(x, how.nFft, how.hopLength), window_of(n, &how));
  double scale = how.normalized ? 1 / sqrt(how.nFft) : 1;
  x = how.onesided && !wg_is_complex(x->dtype) ? wg_real_dft(x, last + 1, scale)
                                               : wg_dft(x, last + 1, false, scale);
  x = wg_move_dim(x, -1, -2);
  return how.returnComplex ? x : wg_view_as_real(x);
}

static wg_tensor *istft_steps(const wg_node *n) {
  framing how = framing_of(n);
  wg_tensor *x = n->in[0];
  int last = x->shape.count - 1;
  int32_t bins = wg_extent(x, -2), frames = wg_extent(x, -1);
  if (!wg_is_complex(x->dtype))
    wg_fail(WG_DTYPE, "it takes complex tensors, not %s. Use viewAsComplex()", wg_dtype_name(x->dtype));
  if ((last != 1 && last != 2) || !frames ||
      (bins != how.nFft && !(how.onesided && bins == how.nFft / 2 + 1)))
    wg_fail(WG_SHAPE, "x must have the shape [bins, frames] or [batch, bins, frames], with %d bins, not %s",
            how.onesided ? how.nFft / 2 + 1 : how.nFft, wg_show(x->shape));
  if (how.returnComplex ? bins != how.nFft : n->in[1] && wg_is_complex(n->in[1]->dtype))
    wg_fail(WG_ARGUMENT, "a complex signal or window needs all the bins, and { returnComplex: true }");
  if (how.hopLength > how.winLength)
    wg_fail(WG_ARGUMENT, "a hop of %d leaves gaps between windows of %d", how.hopLength, how.winLength);
  if (how.length != WG_UNSET && how.length < 1)
    wg_fail(WG_ARGUMENT, "length must be positive, but is %d", how.length);
  if (wg_failed()) return x;
  double scale = 1 / (how.normalized ? sqrt(how.nFft) : how.nFft);
  x = wg_move_dim(x, -1, -2);
  x = how.returnComplex ? wg_dft(x, last, true, scale) : wg_inverse_real_dft(x, last, how.nFft, scale);

  int32_t covered = wg_narrow_extent(how.nFft + (int64_t)how.hopLength * (frames - 1));
  int32_t start = how.center ? how.nFft / 2 : 0,
          length = how.length == WG_UNSET ? covered - 2 * start : how.length;
  double end = (double)start + length;
  wg_tensor *window = window_of(n, &how);
  wg_tensor *squares = wg_expand(wg_mul(window, window), WG_DIMS(frames, how.nFft));
  wg_tensor *envelope = wg_slice(wg_overlap_add(squares, covered, how.hopLength), 0, start, end, 1);
  wg_forbid(
      wg_lt(wg_abs(envelope), 1e-11), WG_ARGUMENT, n->op->name,
      "the windows add up to zero at some sample, which cannot be recovered. Use a shorter hop, or center");
  x = wg_slice(wg_overlap_add(wg_mul(x, window), covered, how.hopLength), last - 1, start, end, 1);
  return wg_resized(wg_div(x, envelope), last - 1, length);
}

#define FRAMING                                                                              \
  WG_TENSOR(x), WG_ARG(framing, nFft), WG_OPTION(framing, hopLength, WG_UNSET),              \
      WG_OPTION(framing, winLength, WG_UNSET), WG_TENSOR_OPTION(window, WG_AS_IS, WG_UNSET), \
      WG_OPTION(framing, center, true), WG_OPTION(framing, normalized, false),               \
      WG_OPTION(framing, onesided, true)

WG_COMPOSITE_OP(
    stft,
    WG_PARAMS(FRAMING, WG_CHOICE(framing, padMode, REFLECT, "constant reflect replicate circular"),
              WG_OPTION(framing, returnComplex, true), WG_OPTION(framing, alignToWindow, false)),
    .types = WG_TAKES_COMPLEX,
    .rule = "dx = {the inverse transform of each frame of} g, {windowed and added where they overlap}")

WG_COMPOSITE_OP(istft,
                WG_PARAMS(FRAMING, WG_OPTION(framing, length, WG_UNSET),
                          WG_OPTION(framing, returnComplex, false)),
                .types = WG_TAKES_COMPLEX,
                .rule = "dx = {the transform of each windowed frame of} g, {divided by the windows' overlap}")
