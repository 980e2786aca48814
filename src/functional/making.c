// Tensors in the shape of another, complex numbers from their angles, and dropout of whole channels.
#include "core/trace.h"
#include "ops/classes.h"
#include "ops/complex.h"
#include "ops/random.h"

extern wg_op wg_op_full, wg_op_dropout;

// These are the attributes of full too.
typedef struct {
  int32_t dtype;
  wg_dims shape;
} filling;

#define DTYPE WG_CHOICE(filling, dtype, WG_UNSET, WG_DTYPE_WORDS)

static wg_dtype dtype_of(const wg_node *n) {
  int32_t dtype = ((const filling *)n->attrs)->dtype;
  return dtype == WG_UNSET ? n->in[0]->dtype : (wg_dtype)dtype;
}

WG_STEPS(randLike, wg_uniform(b, a->shape, dtype_of(n)))
WG_MACRO_OP(randLike, WG_PARAMS(WG_TENSOR(x), DTYPE, WG_DRAW_KEY), .types = WG_TAKES_COMPLEX,
            .rule = "it takes only the shape of x")

WG_STEPS(randnLike, wg_normal(b, a->shape, dtype_of(n)))
WG_MACRO_OP(randnLike, WG_PARAMS(WG_TENSOR(x), DTYPE, WG_DRAW_KEY), .types = WG_TAKES_COMPLEX,
            .rule = "it takes only the shape of x")

static void fullLike_steps(const wg_node *n, wg_list *results) {
  filling attrs = {dtype_of(n), n->in[0]->shape};
  if (n->in[0]->is_number && ((const filling *)n->attrs)->dtype == WG_UNSET) attrs.dtype = wg_default_float();
  wg_apply_all(&wg_op_full, &n->in[1], 1, &attrs, results);
}

WG_OP(fullLike, .class = WG_MACRO, WG_PARAMS(WG_TENSOR(x), WG_TENSOR(value), DTYPE),
      .decompose_all = fullLike_steps, .types = WG_TAKES_COMPLEX, .rule = "it is full, in the shape of x")

WG_STEPS(polar, wg_complex(wg_mul(a, wg_cos(b)), wg_mul(a, wg_sin(b))))
WG_MACRO_OP(polar, WG_PARAMS(WG_TENSOR(abs), WG_TENSOR(angle)), .types = WG_FLOAT_ONLY | WG_STRICT,
            .rule = "it is complex(abs * cos(angle), abs * sin(angle))")

static wg_tensor *dropout2d_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *key = n->in[1];
  wg_dims channels = x->shape;
  if (channels.count < 2)
    wg_fail(WG_SHAPE, "x must have the shape [batch, channels, ...], not %s", wg_show(channels));
  for (int d = 2; d < channels.count; d++) channels.at[d] = 1;
  wg_tensor *factors = WG_APPLY(dropout, n->attrs, wg_constant(channels, 1, x->dtype), key);
  return key ? wg_mul(x, factors) : x;
}

WG_COMPOSITE_OP(dropout2d,
                WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(wg_dropout_attrs, p, 0.5),
                          WG_OPTION(wg_dropout_attrs, training, true), WG_DRAW_KEY),
                .types = WG_FLOAT_ONLY, .draws = wg_dropout_draws,
                .rule = "dx = g / (1 - p) {in the channels that were kept}, {and 0 elsewhere}")
