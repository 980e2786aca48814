// Resizing. Each dim is resampled in its turn, by one op that is its own transpose.
#include "kernels/common.h"
#include "kernels/resample.h"
#include "ops/windows.h"

typedef enum { BOX, LINEAR, CUBIC, SMOOTH_LINEAR, SMOOTH_CUBIC } filter;

// Element j of the result lies at j * step + shift in x. A box sums `size` elements from there on, or with a
// size of 0 those that the element covers. A smooth filter widens with the step, against aliasing.
typedef struct {
  int32_t dim, length, filter, size;
  double step, shift;
  bool transposed;
} resampling;

static double clamped(double x, double low, double high) { return fmin(fmax(x, low), high); }

// [first, end), which may be empty.
typedef struct {
  double first, end;
} span;

// The elements under the filter at j, as far as `margin` outside the `from` that there are.
static span span_at(const resampling *how, double from, double to, double j, double margin) {
  double at = j * how->step + how->shift, radius = how->filter % 2 ? 1 : 2, first, end;
  if (how->filter > CUBIC) {
    radius *= fmax(how->step, 1);
    first = floor(at + 1 - radius), end = floor(at + 1 + radius);
  } else if (how->filter != BOX) {
    first = floor(clamped(at, -2, from + 1)) + 1 - radius;
    return (span){first, first + 2 * radius}; // the edge stands for what lies past it
  } else if (how->size) {
    first = at, end = at + how->size;
  } else {
    first = floor(j * from / to), end = ceil((j + 1) * from / to);
  }
  return (span){clamped(first, -margin, from + margin), clamped(end, -margin, from + margin)};
}

static double weight_of(const resampling *how, double j, double k) {
  if (how->filter == BOX) return 1;
  double d = fabs(j * how->step + how->shift - k) / (how->filter > CUBIC ? fmax(how->step, 1) : 1);
  double a = how->filter == CUBIC ? -0.75 : -0.5;
  if (how->filter % 2) return fmax(1 - d, 0);
  return d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : d < 2 ? (((d - 5) * d + 8) * d - 4) * a : 0;
}

static bool resample_infer(wg_node *n) {
  const resampling *how = n->attrs;
  if (!wg_infer_along(n)) return false;
  n->out->shape.at[how->dim] = how->length;
  return WG_EXPECT(n->in[0]->shape.count && n->in[0]->shape.at[how->dim] && how->length > 0, WG_SHAPE,
                   "dim %d of the shape %s cannot be resized to %d", how->dim, wg_show(n->in[0]->shape),
                   how->length);
}

static void resample_kernel(const wg_node *n) {
  enum { MOST_TAPS = 1024 };
  wg_tap taps[MOST_TAPS];
  const resampling *how = n->attrs;
  wg_tapping job = {n->out->dtype, wg_lanes_along(n), how->length, n->out->data, n->in[0]->data, taps};
  int32_t from = how->transposed ? job.length : job.in.length,
          to = how->transposed ? job.in.length : job.length;
  if (!n->out->size) return;
  memset(job.out, 0, n->out->size * wg_itemsize(job.dtype));
  for (int32_t j = 0; j < to; j++) {
    span s = span_at(how, from, to, j, 0);
    int32_t first = (int32_t)s.first, end = (int32_t)s.end;
    double total = how->filter <= CUBIC;
    for (int32_t k = first; how->filter > CUBIC && k < end; k++) total += weight_of(how, j, k);
    for (int32_t k = first; k < end; k++) {
      int32_t i = k < 0 ? 0 : smaller(k, from - 1);
      taps[job.count++] =
          (wg_tap){how->transposed ? i : j, how->transposed ? j : i, weight_of(how, j, k) / total};
      if (job.count == MOST_TAPS) wg_add_taps(&job), job.count = 0;
    }
  }
  wg_add_taps(&job);
}

static wg_tensor *resample_vjp(const wg_node *n, int i, wg_tensor *g) {
  resampling back = *(const resampling *)n->attrs;
  back.length = n->in[i]->shape.at[back.dim];
  back.transposed = !back.transposed;
  return wg_apply(n->op, &g, 1, &back);
}

WG_LINEAR_OP(resample,
             WG_PARAMS(WG_TENSOR(x), WG_ARG(resampling, dim), WG_ARG(resampling, length),
                       WG_CHOICE(resampling, filter, BOX, "box linear cubic smoothLinear smoothCubic"),
                       WG_OPTION(resampling, size, 0), WG_OPTION(resampling, step, 1),
                       WG_OPTION(resampling, shift, 0), WG_OPTION(resampling, transposed, false)),
             .types = WG_FLOAT_ONLY, .infer = resample_infer, .kernel = resample_kernel, .dense = true,
             .vjp = resample_vjp, .batch = wg_batch_along, .rule = "dx = g {spread back by the same weights}")

wg_tensor *wg_box_sums(wg_tensor *x, int dim, wg_box box, wg_tensor **counts) {
  resampling how = {dim, box.count, BOX, box.size, box.stride, 0.0 - box.padding};
  wg_tensor *sums = WG_APPLY(resample, &how, x), *own = wg_empty(WG_DIMS(box.count), x->dtype);
  for (int32_t j = 0; j < box.count && !wg_failed(); j++) {
    span s = span_at(&how, x->shape.at[dim], box.count, j, box.counts_padding ? box.padding : 0);
    set_element(own->data, own->dtype, j, s.end - s.first);
  }
  *counts = *counts ? wg_mul(wg_unsqueeze(*counts, -1), own) : own;
  return sums;
}

wg_tensor *wg_adaptive_means(wg_tensor *x, wg_dims shape, int spatial) {
  wg_tensor *counts = NULL;
  wg_placeholder(shape, x->dtype, 0); // which checks the limit, before any dim is resized
  if (wg_failed()) return &wg_poison;
  for (int dim = shape.count - spatial; dim < shape.count; dim++)
    x = wg_box_sums(x, dim, (wg_box){shape.at[dim], .stride = 1}, &counts);
  return wg_div(x, counts);
}

// ---- interpolate ----

enum { NEAREST, NEAREST_EXACT, AREA, LINEAR_1D, BILINEAR, TRILINEAR, BICUBIC };

typedef struct {
  wg_dims size;
  int32_t mode;
  wg_reals scale_factor;
  bool align_corners, recompute_scale_factor, antialias;
} resizing;

static int32_t scaled_extent(int32_t from, double scale) {
  double to = floor(from * scale);
  if (!WG_EXPECT(scale > 0 && isfinite(scale), WG_ARGUMENT, "scaleFactor must be positive, but is %g",
                 scale) ||
      !WG_EXPECT(to >= 1, WG_SHAPE, "a scaleFactor of %g leaves nothing of an extent of %d", scale, from))
    return 0;
  return wg_narrow_extent((int64_t)fmin(to, 0x1p62));
}

static wg_tensor *resized(wg_tensor *x, int dim, int32_t to, double step, const resizing *how) {
  int32_t from = wg_extent(x, dim), mode = how->mode;
  if (mode < AREA) {
    wg_tensor *ids = wg_empty(WG_DIMS(to), WG_INT32);
    // PyTorch ignores the scale where the extent stays or doubles, and otherwise rounds in float32.
    if (mode == NEAREST && (to == from || to == 2.0 * from)) step = (double)from / to;
    for (int32_t i = 0; !wg_failed() && i < to; i++)
      ((int32_t *)ids->data)[i] = (int32_t)fmin(floorf((float)((i + 0.5 * mode) * (float)step)), from - 1);
    return wg_index_select(x, dim, ids);
  }
  if (to == from && (mode != BICUBIC || how->antialias || step == 1)) return x;
  if (how->align_corners) step = to > 1 ? (from - 1.0) / (to - 1) : 0;
  return WG_APPLY(resample,
                  (&(resampling){dim, to, (mode == BICUBIC ? CUBIC : LINEAR) + 2 * how->antialias, 0, step,
                                 how->align_corners && !how->antialias ? 0 : (step - 1) / 2}),
                  x);
}

static wg_tensor *interpolate_steps(const wg_node *n) {
  const resizing *how = n->attrs;
  const wg_reals *scales = &how->scale_factor;
  wg_tensor *x = n->in[0];
  int spatial = x->shape.count - 2, mode = how->mode;
  bool by_size = how->size.count >= 0;
  int given = by_size ? how->size.count : scales->count;
  if (spatial < 1 || spatial > 3 || (mode > AREA && spatial != (mode == BICUBIC ? 2 : mode - AREA)))
    wg_fail(WG_SHAPE,
            "x must have the shape [batch, channels, ...] with one to three more dims, as many as the mode "
            "takes, not %s",
            wg_show(x->shape));
  if (by_size == (scales->count >= 0) || (given != 1 && given != spatial))
    wg_fail(WG_ARGUMENT, "it needs either { size } or { scaleFactor }: one number, or a list of %d", spatial);
  if ((how->align_corners && mode <= AREA) || (how->antialias && mode != BILINEAR && mode != BICUBIC))
    wg_fail(WG_ARGUMENT, "alignCorners needs a linear or cubic mode, and antialias 'bilinear' or 'bicubic'");
  if (mode >= AREA && !wg_is_float(x->dtype))
    wg_fail(WG_DTYPE, "it does not take %s tensors. Convert with to('float32')", wg_dtype_name(x->dtype));
  wg_dims shape = x->shape;
  double steps[3] = {0};
  for (int d = 0; d < spatial && !wg_failed(); d++) {
    int32_t from = shape.at[2 + d], i = given > 1 ? d : 0;
    int32_t to = shape.at[2 + d] = by_size ? how->size.at[i] : scaled_extent(from, scales->at[i]);
    if (!from || to < 1)
      wg_fail(WG_SHAPE, "dim %d of the shape %s cannot be resized to %d", 2 + d, wg_show(x->shape), to);
    steps[d] = by_size || how->recompute_scale_factor ? (double)from / to : 1 / scales->at[i];
  }
  if (mode == AREA) return wg_adaptive_means(x, shape, spatial);
  // This checks the limit, before any dim is resized. The last dim is the slowest, so it goes where x is
  // small.
  bool grows = wg_placeholder(shape, x->dtype, 0)->size > x->size;
  for (int k = 0; k < spatial && !wg_failed(); k++) {
    int d = grows ? spatial - 1 - k : k;
    x = resized(x, 2 + d, shape.at[2 + d], steps[d], how);
  }
  return x;
}

WG_LINEAR_OP(interpolate,
             WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(resizing, size, WG_UNSET),
                       WG_OPTION(resizing, scale_factor, WG_UNSET),
                       WG_CHOICE(resizing, mode, NEAREST,
                                 "nearest nearest-exact area linear bilinear trilinear bicubic"),
                       WG_OPTION(resizing, align_corners, false),
                       WG_OPTION(resizing, recompute_scale_factor, false),
                       WG_OPTION(resizing, antialias, false)),
             .decompose = interpolate_steps, .rule = "dx = g {spread back by the same weights}")
