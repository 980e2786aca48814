// The two ops that have kernels. The transpose of each is itself, in the other direction.
#include "fft/dft.h"

#include "fft/plans.h"
#include "ops/classes.h"

typedef struct {
  int32_t dim;
  bool inverse, doubled;
  double scale;
} dft_attrs;

static wg_tensor *dft_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)i;
  dft_attrs back = *(const dft_attrs *)n->attrs;
  back.inverse = !back.inverse;
  return wg_apply(n->op, &g, 1, &back);
}

static bool expect_kind(const wg_tensor *x, bool is_complex) {
  return WG_EXPECT(is_complex ? wg_is_complex(x->dtype) : wg_is_float(x->dtype), WG_DTYPE,
                   "it takes %s tensors, not %s", is_complex ? "complex" : "float", wg_dtype_name(x->dtype));
}

// They can fail for lack of memory.
#define DFT_OP(id, ...)                                                                                  \
  WG_LINEAR_OP(id, .types = WG_TAKES_COMPLEX, .infer = id##_infer, .kernel = id##_kernel, .dense = true, \
               .can_fail = true, .vjp = dft_vjp, __VA_ARGS__)
#define INVERSE_AND_SCALE WG_OPTION(dft_attrs, inverse, false), WG_OPTION(dft_attrs, scale, 1)

// ---- Complex signals ----

static bool dft_infer(wg_node *n) { return expect_kind(n->in[0], true) && wg_infer_along(n); }

static void dft_kernel(const wg_node *n) {
  const dft_attrs *how = n->attrs;
  if (!n->out->size) return;
  wg_lanes lanes = wg_lanes_along(n);
  int32_t stride = lanes.length * lanes.inner;
  wg_transform(&(wg_fourier){wg_real_dtype(n->out->dtype), lanes, n->in[0]->data, n->out->data, stride,
                             stride, how->inverse, how->scale});
}

DFT_OP(dft, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(dft_attrs, dim, -1), INVERSE_AND_SCALE),
       .batch = wg_batch_along, .rule = "dx = dft(g), {in the other direction}")

wg_tensor *wg_dft(wg_tensor *z, int dim, bool inverse, double scale) {
  wg_dtype dtype = wg_complex_dtype(wg_real_dtype(z->dtype));
  return WG_APPLY(dft, (&(dft_attrs){dim, inverse, .scale = scale}), wg_to(z, dtype));
}

// ---- Real signals of even length, along the last dim. `doubled` counts each bin with its mirror image. ----

static bool realDft_infer(wg_node *n) {
  const wg_tensor *x = n->in[0];
  bool inverse = ((const dft_attrs *)n->attrs)->inverse;
  int32_t extent = wg_extent(x, -1);
  if (!expect_kind(x, inverse)) return false;
  if (extent < 2 || (!inverse && extent % 2))
    return wg_fail(WG_SHAPE, "the signal's length must be even and positive, but x has the shape %s",
                   wg_show(x->shape));
  n->out->dtype = inverse ? wg_real_dtype(x->dtype) : wg_complex_dtype(x->dtype);
  n->out->shape.at[x->shape.count - 1] = inverse ? wg_narrow_extent(2 * (int64_t)extent - 2) : extent / 2 + 1;
  return true;
}

static void realDft_kernel(const wg_node *n) {
  const dft_attrs *how = n->attrs;
  const wg_tensor *signal = how->inverse ? n->out : n->in[0];
  int32_t half = wg_extent(signal, -1) / 2;
  if (!signal->size) return;
  wg_transform_real(&(wg_fourier){signal->dtype,
                                  {wg_span(&signal->shape, 0, signal->shape.count - 1), half, 1},
                                  n->in[0]->data,
                                  n->out->data,
                                  half + how->inverse,
                                  half + !how->inverse,
                                  how->inverse,
                                  how->scale},
                    1 + how->doubled);
}

DFT_OP(realDft, WG_PARAMS(WG_TENSOR(x), INVERSE_AND_SCALE, WG_OPTION(dft_attrs, doubled, false)),
       .batch = wg_batch_leading, .rule = "dx = realDft(g), {in the other direction}")

static wg_tensor *along(wg_tensor *x, int dim, dft_attrs how) {
  return wg_move_dim(WG_APPLY(realDft, &how, wg_move_dim(x, dim, -1)), -1, dim);
}

// ---- An odd length goes by the complex transform. ----

wg_tensor *wg_resized(wg_tensor *x, int dim, int32_t length) {
  return length <= wg_extent(x, dim) ? wg_narrow(x, dim, 0, length) : wg_unslice(x, dim, 0, 1, length);
}

wg_tensor *wg_real_dft(wg_tensor *x, int dim, double scale) {
  int32_t length = wg_extent(x, dim);
  return length % 2 ? wg_resized(wg_dft(x, dim, false, scale), dim, length / 2 + 1)
                    : along(x, dim, (dft_attrs){.scale = scale});
}

wg_tensor *wg_inverse_real_dft(wg_tensor *bins, int dim, int32_t length, double scale) {
  bins = wg_to(wg_resized(bins, dim, length / 2 + 1), wg_complex_dtype(wg_real_dtype(bins->dtype)));
  if (length % 2 == 0) return along(bins, dim, (dft_attrs){.inverse = true, .doubled = true, .scale = scale});
  wg_tensor *first = wg_to(wg_real(wg_narrow(bins, dim, 0, 1)), bins->dtype);
  wg_tensor *mirrored = wg_conj(wg_flip(wg_narrow(bins, dim, 1, length / 2), WG_DIMS(dim)));
  wg_tensor *all[] = {first, wg_narrow(bins, dim, 1, length / 2), mirrored};
  return wg_real(wg_dft(wg_cat_all(all, 3, dim), dim, true, scale));
}
