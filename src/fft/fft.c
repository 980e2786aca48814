// The ops of wg.fft.
#include "core/trace.h"
#include "fft/dft.h"
#include "ops/classes.h"

#include <math.h>

// ---- Transforms ----

enum { BACKWARD, FORWARD, ORTHO };
enum { INVERSE = 1, REAL = 2, TWO_DIMS = 4 }; // an op's variant

typedef struct {
  int32_t norm, dim, n;
} one_dim;

typedef struct {
  int32_t norm;
  wg_dims dim, s;
} many_dims;

// The signal's length along each of the dims, where a size of -1 keeps what x has.
static bool find_lengths(const wg_tensor *x, int variant, many_dims *how) {
  if (!x->shape.count && how->dim.count) return wg_fail(WG_SHAPE, "it cannot take a scalar");
  wg_dim_set(&how->dim, x->shape.count);
  if (how->s.count != WG_NOT_GIVEN && how->s.count != how->dim.count)
    wg_fail(WG_ARGUMENT, "each size needs a dim, but s is %s and dim is %s", wg_show(how->s),
            wg_show(how->dim));
  if (variant & REAL && !how->dim.count) wg_fail(WG_SHAPE, "it needs at least one dim to transform");
  for (int i = 0; i < how->dim.count && !wg_failed(); i++) {
    int32_t extent = wg_extent(x, how->dim.at[i] = wg_wrap(how->dim.at[i], x->shape.count));
    bool has_bins = variant & REAL && variant & INVERSE && i == how->dim.count - 1;
    bool is_given = how->s.count != WG_NOT_GIVEN && how->s.at[i] != -1;
    if (!is_given) how->s.at[i] = has_bins ? wg_narrow_extent(2 * (int64_t)extent - 2) : extent;
    if (how->s.at[i] < 1)
      wg_fail(is_given ? WG_ARGUMENT : WG_SHAPE,
              "a signal cannot have the length %d, along dim %d of the shape %s", how->s.at[i],
              how->dim.at[i], wg_show(x->shape));
  }
  return !wg_failed();
}

static double scale_for(int32_t length, int32_t norm, bool inverse) {
  return norm == ORTHO ? 1 / sqrt(length) : (norm == BACKWARD) == inverse ? 1.0 / length : 1;
}

// The real transform is along the last of the dims. It comes first, and its inverse last.
static wg_tensor *transformed(const wg_node *n, many_dims how) {
  wg_tensor *x = n->in[0];
  bool inverse = n->op->variant & INVERSE, is_real = n->op->variant & REAL;
  if (is_real && !inverse && wg_is_complex(x->dtype))
    wg_fail(WG_DTYPE, "it takes real tensors, not %s. Use fft()", wg_dtype_name(x->dtype));
  if (!find_lengths(x, n->op->variant, &how)) return x;
  for (int step = 0, last = how.dim.count - 1; step <= last; step++) {
    int i = inverse ? step : last - step, dim = how.dim.at[i];
    int32_t length = how.s.at[i];
    double scale = scale_for(length, how.norm, inverse);
    if (!is_real || i < last)
      x = wg_dft(wg_resized(x, dim, length), dim, inverse, scale);
    else if (inverse)
      x = wg_inverse_real_dft(x, dim, length, scale);
    else
      x = wg_real_dft(wg_resized(x, dim, length), dim, scale);
  }
  return is_real ? x : wg_to(x, wg_complex_dtype(wg_real_dtype(x->dtype)));
}

static wg_tensor *along_one(const wg_node *n) {
  const one_dim *how = n->attrs;
  if (how->n == -1) wg_fail(WG_ARGUMENT, "n must be positive, but is -1");
  return transformed(n, (many_dims){how->norm, WG_DIMS(how->dim), WG_DIMS(how->n == WG_UNSET ? -1 : how->n)});
}

static wg_dims last_dims(int count) {
  wg_dims dims = {count};
  for (int i = 0; i < count; i++) dims.at[i] = i - count;
  return dims;
}

static wg_tensor *along_many(const wg_node *n) {
  many_dims how = *(const many_dims *)n->attrs;
  int count = n->op->variant & TWO_DIMS     ? 2
              : how.s.count == WG_NOT_GIVEN ? n->in[0]->shape.count
                                            : how.s.count;
  if (how.dim.count == WG_NOT_GIVEN) how.dim = last_dims(count);
  return transformed(n, how);
}

#define NORM(type) WG_CHOICE(type, norm, BACKWARD, "backward forward ortho")

static const wg_param ONE[] = {
    WG_TENSOR(x), WG_ARG_OR(one_dim, dim, -1), WG_OPTION(one_dim, n, WG_UNSET), NORM(one_dim), {0}};
static const wg_param MANY[] = {WG_TENSOR(x),
                                WG_ARG_OR(many_dims, dim, WG_UNSET),
                                WG_OPTION(many_dims, s, WG_UNSET),
                                NORM(many_dims),
                                {0}};

#define TRANSFORM(id, signature, steps, kind, words)                                                     \
  WG_LINEAR_OP(id, .params = (signature), .types = WG_TO_FLOAT | WG_TAKES_COMPLEX, .decompose = (steps), \
               .variant = (kind), .rule = (words))
#define TRANSFORMS(id, kind, words)                            \
  TRANSFORM(id, ONE, along_one, kind, words)                   \
  TRANSFORM(id##2, MANY, along_many, (kind) | TWO_DIMS, words) \
  TRANSFORM(id##n, MANY, along_many, kind, words)

TRANSFORMS(fft, 0, "dx = {the inverse transform of} g, {with the same scale}")
TRANSFORMS(ifft, INVERSE, "dx = {the forward transform of} g, {with the same scale}")
TRANSFORMS(rfft, REAL, "dx = {the real part of the inverse transform of} g, {padded with zeros}")
TRANSFORMS(irfft, REAL | INVERSE,
           "dx = {the forward transform of} g, {doubled where a bin has a mirror image}")

// ---- The order of the bins ----

static wg_tensor *shifted(const wg_node *n) {
  wg_tensor *x = n->in[0];
  wg_dims dims = ((const many_dims *)n->attrs)->dim;
  if (dims.count == WG_NOT_GIVEN) dims = last_dims(x->shape.count);
  for (int i = 0; i < dims.count; i++) {
    int dim = wg_wrap(dims.at[i], x->shape.count);
    int32_t extent = wg_extent(x, dim), moved = extent / 2 + (n->op->variant & extent & 1);
    if (extent > 1)
      x = wg_cat(wg_narrow(x, dim, extent - moved, moved), wg_narrow(x, dim, 0, extent - moved), dim);
  }
  return x;
}

#define SHIFT(id, kind, words)                                                                              \
  WG_LINEAR_OP(id, WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(many_dims, dim, WG_UNSET)), .types = WG_TAKES_COMPLEX, \
               .decompose = shifted, .variant = (kind), .rule = (words))

SHIFT(fftshift, 0, "dx = ifftshift(g, dim)")
SHIFT(ifftshift, INVERSE, "dx = fftshift(g, dim)")
