// Ops that pick one of their operands, element by element. The gradient goes to the one that was picked.
#include "ops/classes.h"

// ---- where ----

// Choosing moves bits and looks at none, so one loop serves every dtype of a size.
#define CHOOSE(function, Bits)                                                      \
  static void function(int n, void *out, const void *const *in) {                   \
    const uint8_t *mask = in[0];                                                    \
    const Bits *a = in[1], *b = in[2];                                              \
    WG_EACH_ELEMENT(n, ((Bits *)out)[i] = b[i] ^ ((a[i] ^ b[i]) & -(Bits)mask[i])); \
  }

CHOOSE(choose_8, uint8_t)
CHOOSE(choose_32, uint32_t)
CHOOSE(choose_64, uint64_t)

WG_PARTIAL(where, i == 1 ? wg_where(n->in[0], g, 0) : wg_where(n->in[0], 0, g))
WG_ELEMENTWISE_OP(where, WG_PARAMS(WG_INPUT(condition, WG_MASK), WG_TENSOR(a), WG_TENSOR(b)),
                  .types = WG_PICKS, WG_LOOPS(choose_8, choose_8, choose_32, choose_32, choose_64),
                  .rule = "da = where(condition, g, 0); db = where(condition, 0, g)")

static wg_tensor *maskedFill_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *mask = n->in[1], *value = n->in[2];
  if (value->shape.count)
    wg_fail(WG_SHAPE, "the value must be a scalar, but has the shape %s. Use where()", wg_show(value->shape));
  return wg_where(mask, wg_to(value, x->dtype), x);
}

WG_COMPOSITE_OP(maskedFill, WG_PARAMS(WG_TENSOR(x), WG_INPUT(mask, WG_MASK), WG_INPUT(value, WG_AS_IS)),
                .types = WG_TAKES_COMPLEX | WG_PICKS,
                .rule = "dx = where(mask, 0, g); dvalue = sum(where(mask, g, 0))")

// ---- maximum and minimum: a tie is split evenly ----

static wg_tensor *unless_beaten(wg_tensor *beaten, wg_tensor *a, wg_tensor *b, wg_tensor *g) {
  return wg_where(beaten, 0, wg_where(wg_eq(a, b), wg_mul(g, 0.5), g));
}

WG_VECTOR_LOOPS(maximum, 2, v_max(a, b))
WG_INTEGER_LOOPS(maximum, 2, a > b ? a : b)
WG_PARTIAL(maximum, unless_beaten(wg_lt(x, n->in[1 - i]), a, b, g))
WG_ELEMENTWISE_OP(maximum, WG_A_B, .types = WG_PICKS, WG_LOOPS(WG_EVERY_DTYPE(maximum)),
                  .rule = "g {goes to the larger of} a {and} b; at a tie, half to each")

WG_VECTOR_LOOPS(minimum, 2, v_min(a, b))
WG_INTEGER_LOOPS(minimum, 2, a < b ? a : b)
WG_PARTIAL(minimum, unless_beaten(wg_gt(x, n->in[1 - i]), a, b, g))
WG_ELEMENTWISE_OP(minimum, WG_A_B, .types = WG_PICKS, WG_LOOPS(WG_EVERY_DTYPE(minimum)),
                  .rule = "g {goes to the smaller of} a {and} b; at a tie, half to each")

// ---- clamp: the same values, but a tie goes wholly to x ----

WG_PARTIALS(clampMin, wg_where(wg_ge(a, b), g, 0), wg_where(wg_lt(a, b), g, 0))
WG_ELEMENTWISE_OP(clampMin, WG_A_B, .types = WG_PICKS, WG_LOOPS(WG_EVERY_DTYPE(maximum)),
                  .rule = "da = where(a >= b, g, 0); db = where(a < b, g, 0)")

WG_PARTIALS(clampMax, wg_where(wg_le(a, b), g, 0), wg_where(wg_gt(a, b), g, 0))
WG_ELEMENTWISE_OP(clampMax, WG_A_B, .types = WG_PICKS, WG_LOOPS(WG_EVERY_DTYPE(minimum)),
                  .rule = "da = where(a <= b, g, 0); db = where(a > b, g, 0)")

wg_tensor *wg_clamp_min(wg_tensor *x, double least) { return WG_BINARY(clampMin, x, least); }

static wg_tensor *clamp_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *min = n->in[1], *max = n->in[2];
  if (!min && !max) wg_fail(WG_ARGUMENT, "it needs a min, a max or both");
  if (min) x = WG_BINARY(clampMin, x, min);
  return max ? WG_BINARY(clampMax, x, max) : x;
}

WG_COMPOSITE_OP(clamp, WG_PARAMS(WG_TENSOR(x), WG_TENSOR_OR_NONE(min), WG_TENSOR_OR_NONE(max)),
                .types = WG_PICKS,
                .rule = "dx = where(min <= x <= max, g, 0); {elsewhere} g {goes to the bound that was hit}")
