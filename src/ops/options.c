// PyTorch's options on ops that are nearly always called without them.
#include "ops/extensions.h"
#include "ops/reductions.h"

// ---- alpha ----

typedef struct {
  double alpha;
} scaling;

static wg_tensor *scaled_steps(const wg_node *n) {
  double alpha = ((const scaling *)n->attrs)->alpha;
  return wg_binary(n->op->extends, n->in[0], alpha == 1 ? n->in[1] : wg_mul(n->in[1], alpha));
}

static const wg_param with_alpha[] = {WG_TENSOR(a), WG_TENSOR(b), WG_OPTION(scaling, alpha, 1), {0}};

#define SCALED(id, words) \
  WG_EXTENSION(id, .class = WG_COMPOSITE, .params = with_alpha, .decompose = scaled_steps, .rule = (words))

SCALED(add, "da = g; db = g * alpha")
SCALED(sub, "da = g; db = -g * alpha")

// ---- roundingMode and decimals ----

#define A_STAIRCASE "it is a staircase, flat between one step and the next"

typedef struct {
  int32_t rounding_mode, decimals;
} rounding;

extern wg_op wg_op_floor, wg_op_trunc, wg_op_remainder;

static wg_tensor *quotient_steps(const wg_node *n) {
  wg_tensor *a = n->in[0], *b = n->in[1];
  wg_dtype dtype = a->dtype;
  if (wg_is_whole(dtype)) {
    wg_forbid(wg_eq(b, 0), WG_ARGUMENT, "div", "a whole number cannot be divided by zero");
    a = wg_to(a, WG_FLOAT64);
    b = wg_to(b, WG_FLOAT64);
  }
  wg_tensor *ratio = wg_div(a, b);
  if (!((const rounding *)n->attrs)->rounding_mode) return wg_to(WG_APPLY(trunc, NULL, ratio), dtype);
  // The floor of the ratio would be one off where the division rounds up to a whole number.
  wg_tensor *rest = WG_BINARY(remainder, a, b);
  wg_tensor *floor = wg_where(wg_eq(rest, b), -1, wg_round(wg_div(wg_sub(a, rest), b)));
  return wg_to(wg_where(wg_eq(b, 0), ratio, floor), dtype);
}

WG_EXTENSION(div, .class = WG_STEPWISE,
             WG_PARAMS(WG_TENSOR(a), WG_TENSOR(b),
                       WG_CHOICE(rounding, rounding_mode, WG_UNSET, "trunc floor")),
             .types = WG_NO_BOOL, .decompose = quotient_steps, .rule = A_STAIRCASE)

static wg_tensor *decimals_steps(const wg_node *n) {
  double decimals = ((const rounding *)n->attrs)->decimals, scale = 1;
  for (int i = 0; i < fabs(decimals) && !isinf(scale); i++) scale *= 10;
  wg_tensor *x = n->in[0];
  return decimals < 0 ? wg_mul(wg_round(wg_div(x, scale)), scale) : wg_div(wg_round(wg_mul(x, scale)), scale);
}

WG_EXTENSION(round, .class = WG_STEPWISE, WG_PARAMS(WG_TENSOR(x), WG_OPTION(rounding, decimals, 0)),
             .types = WG_FLOAT_ONLY, .decompose = decimals_steps, .rule = A_STAIRCASE)

// ---- dtype. The plain op's attributes lie before it, and are passed on. ----

static wg_tensor *in_dtype_steps(const wg_node *n) {
  wg_dtype dtype = ((const wg_reduction *)n->attrs)->dtype;
  wg_tensor *x = wg_to(n->in[0], dtype);
  return wg_to(wg_apply(n->op->extends, &x, 1, n->attrs), dtype);
}

#define DTYPE WG_CHOICE(wg_reduction, dtype, WG_UNSET, WG_DTYPE_WORDS)
#define IN_DTYPE(id, list) WG_EXTENSION(id, .class = WG_MACRO, .params = (list), .decompose = in_dtype_steps)

static const wg_param of_reduction[] = {WG_DIM_AND_KEEPDIM, DTYPE, {0}},
                      of_norm[] = {WG_P_DIM_AND_KEEPDIM, DTYPE, {0}},
                      of_scan[] = {WG_TENSOR(x), WG_ARG(wg_along, dim), DTYPE, {0}},
                      of_softmax[] = {WG_TENSOR(x), WG_ARG_OR(wg_along, dim, -1), DTYPE, {0}};

IN_DTYPE(sum, of_reduction)
IN_DTYPE(mean, of_reduction)
IN_DTYPE(prod, of_reduction)
IN_DTYPE(nansum, of_reduction)
IN_DTYPE(nanmean, of_reduction)
IN_DTYPE(norm, of_norm)
IN_DTYPE(cumsum, of_scan)
IN_DTYPE(cumprod, of_scan)
IN_DTYPE(softmax, of_softmax)
IN_DTYPE(logSoftmax, of_softmax)

// ---- unbiased ----

wg_reduction wg_with_correction(const wg_node *n) {
  wg_reduction attrs = {0};
  memcpy(&attrs, n->attrs, n->op->attrs_bytes);
  if (!attrs.unbiased &&
      WG_EXPECT(attrs.correction == 1, WG_ARGUMENT, "give correction or unbiased, not both"))
    attrs.correction = 0;
  return attrs;
}

static wg_tensor *biased_steps(const wg_node *n) {
  wg_reduction attrs = wg_with_correction(n);
  return wg_apply(n->op->extends, n->in, 1, &attrs);
}

static const wg_param of_spread[] = {WG_SPREAD, WG_UNBIASED, {0}};

WG_EXTENSION(var, .class = WG_MACRO, .params = of_spread, .decompose = biased_steps)
WG_EXTENSION(std, .class = WG_MACRO, .params = of_spread, .decompose = biased_steps)

// ---- paddingIdx and scaleGradByFreq ----

typedef struct {
  int32_t padding_idx;
  bool scale_grad_by_freq;
} padding;

static wg_tensor *padded_steps(const wg_node *n) {
  const padding *how = n->attrs;
  wg_tensor *ids = n->in[0], *rows = wg_binary(n->op->extends, ids, n->in[1]), *value = wg_detach(rows);
  int32_t count = wg_extent(n->in[1], 0), id = how->padding_idx;
  if (how->scale_grad_by_freq && wg_is_float(rows->dtype)) {
    wg_tensor *uses =
        wg_scatter_add(wg_constant(WG_DIMS(count, 1), 0, WG_INT32), 0, wg_reshape(ids, WG_DIMS(ids->size, 1)),
                       wg_constant(WG_DIMS(ids->size, 1), 1, WG_INT32));
    wg_tensor *zero = wg_div(wg_sub(rows, value), wg_binary(n->op->extends, ids, uses));
    rows = wg_where(wg_isfinite(value), wg_add(value, zero), rows);
  }
  if (id != WG_UNSET &&
      WG_EXPECT(id >= -count && id < count, WG_INDEX, "paddingIdx %d is out of range for %d rows", id, count))
    rows = wg_where(wg_unsqueeze(wg_eq(ids, id < 0 ? id + count : id), -1), value, rows);
  return rows;
}

WG_EXTENSION(embedding, .class = WG_MACRO,
             WG_PARAMS(WG_INPUT(ids, WG_POSITIONS), WG_TENSOR(table),
                       WG_OPTION(padding, padding_idx, WG_UNSET),
                       WG_OPTION(padding, scale_grad_by_freq, false)),
             .decompose = padded_steps)
