// Random ops. Each is a pure function of a key, so a recomputation draws the same numbers.
#include "ops/random.h"

#include "core/trace.h"
#include "kernels/random.h"
#include "ops/extensions.h"

wg_generator wg_random;

// Keys have the shape [..., 2], and whatever is drawn from them has those leading dimensions too.
static wg_dims leading(const wg_tensor *keys) { return wg_dims_erase(keys->shape, keys->shape.count - 1); }
static int32_t key_count(const wg_tensor *keys) { return keys->size / 2; }
static wg_key key_at(const wg_tensor *keys, int32_t i) { return ((const wg_key *)keys->data)[i]; }

static void branch_kernel(const wg_node *n) {
  for (int32_t i = 0; i < key_count(n->out); i++)
    ((wg_key *)n->out->data)[i] = wg_key_branch(key_at(n->in[0], i), ((const uint32_t *)n->in[1]->data)[i]);
}

static bool branch_infer(wg_node *n) { return n->in[0]->dtype == WG_INT32; }

static const wg_op wg_op_branch = {.name = "branch",
                                   .class = WG_UNTRACKED,
                                   WG_A_B,
                                   .infer = branch_infer,
                                   .kernel = branch_kernel,
                                   .dense = true,
                                   .batch = wg_batch_leading,
                                   .rule = "it makes a random key"};

wg_key wg_next_draw(void) {
  wg_key root = {{(uint32_t)wg_random.seed, (uint32_t)(wg_random.seed >> 32)}};
  return wg_key_branch(root, wg_random.draws++);
}

wg_tensor *wg_draw_key(void) {
  wg_tensor *key = wg_compiling ? wg_placeholder(WG_DIMS(2), WG_INT32, wg_compiling->serial)
                                : wg_empty(WG_DIMS(2), WG_INT32);
  if (wg_failed()) return key;
  if (wg_compiling)
    wg_bind(wg_compiling, key, NULL);
  else
    *(wg_key *)key->data = wg_next_draw();
  for (int at = 0; at < wg_depth(); at++)
    if (wg_open_at(at)->example) key = WG_BINARY(branch, key, wg_open_at(at)->example);
  return key;
}

// ---- Plain draws ----

typedef wg_draw draw;

static bool floats_infer(wg_node *n) {
  draw *attrs = n->attrs;
  n->out->shape = wg_dims_join(leading(n->in[0]), attrs->shape);
  attrs->dtype = n->out->dtype = wg_chosen_dtype(attrs->dtype);
  return WG_EXPECT(wg_is_float(attrs->dtype), WG_DTYPE, "it draws float32 or float64, not %s. Use randint()",
                   wg_dtype_name(attrs->dtype));
}

static bool randint_infer(wg_node *n) {
  const draw *attrs = n->attrs;
  n->out->shape = wg_dims_join(leading(n->in[0]), attrs->shape);
  n->out->dtype = WG_INT32;
  return WG_EXPECT(attrs->low < attrs->high, WG_ARGUMENT,
                   "low must be less than high, but they are %d and %d", attrs->low, attrs->high);
}

static bool randperm_infer(wg_node *n) {
  n->out->shape = wg_dims_join(leading(n->in[0]), WG_DIMS(((const draw *)n->attrs)->n));
  n->out->dtype = WG_INT32;
  return true;
}

// `fill` draws `count` elements from `key` into `out`.
#define DRAW_OP(id, infers, fill, ...)                                                     \
  static void id##_kernel(const wg_node *n) {                                              \
    __attribute__((unused)) const draw *attrs = n->attrs;                                  \
    for (int32_t i = 0; i < key_count(n->in[0]); i++) {                                    \
      wg_key key = key_at(n->in[0], i);                                                    \
      int32_t count = n->out->size / key_count(n->in[0]);                                  \
      void *out = n->out->data + (size_t)i * count * wg_itemsize(n->out->dtype);           \
      fill;                                                                                \
    }                                                                                      \
  }                                                                                        \
  WG_OP(id, .class = WG_UNTRACKED, WG_PARAMS(__VA_ARGS__, WG_DRAW_KEY), .infer = (infers), \
        .kernel = id##_kernel, .dense = true, .batch = wg_batch_leading,                   \
        .rule = "it has no tensor to depend on")

#define SHAPE_AND_DTYPE WG_ARG(draw, shape), WG_CHOICE(draw, dtype, WG_DEFAULT_DTYPE, WG_DTYPE_WORDS)
#define RANGE_AND_SHAPE WG_ARG(draw, low), WG_ARG(draw, high), WG_ARG(draw, shape)
#define HOW_MANY WG_ARG_IS(draw, n, "how many numbers to shuffle")

DRAW_OP(rand, floats_infer, wg_draw_uniform(key, attrs->dtype, count, out), SHAPE_AND_DTYPE)
DRAW_OP(randn, floats_infer, wg_draw_normal(key, attrs->dtype, count, out), SHAPE_AND_DTYPE)
DRAW_OP(randint, randint_infer, wg_draw_integers(key, attrs->low, attrs->high, count, out), RANGE_AND_SHAPE)
DRAW_OP(randperm, randperm_infer, wg_draw_permutation(key, count, out), HOW_MANY)

static wg_tensor *converted_steps(const wg_node *n) {
  return wg_to(wg_apply(n->op->extends, n->in, 1, n->attrs), ((const draw *)n->attrs)->dtype);
}

#define WITH_DTYPE(id, ...)                                         \
  WG_EXTENSION(id, .class = WG_MACRO, .decompose = converted_steps, \
               WG_PARAMS(__VA_ARGS__, WG_CHOICE(draw, dtype, WG_UNSET, WG_DTYPE_WORDS), WG_DRAW_KEY))

WITH_DTYPE(randint, RANGE_AND_SHAPE)
WITH_DTYPE(randperm, HOW_MANY)

wg_tensor *wg_uniform(wg_tensor *key, wg_dims shape, wg_dtype dtype) {
  return WG_APPLY(rand, (&(draw){.dtype = dtype, .shape = shape}), key);
}

wg_tensor *wg_normal(wg_tensor *key, wg_dims shape, wg_dtype dtype) {
  return WG_APPLY(randn, (&(draw){.dtype = dtype, .shape = shape}), key);
}

// ---- bernoulli ----

static wg_tensor *bernoulli_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  wg_forbid(wg_not(wg_and(wg_ge(x, 0), wg_le(x, 1))), WG_ARGUMENT, n->op->name,
            "a probability is not between 0 and 1");
  return wg_to(wg_lt(wg_uniform(n->in[1], x->shape, x->dtype), x), x->dtype);
}

WG_OP(bernoulli, .class = WG_STEPWISE, WG_PARAMS(WG_TENSOR(x), WG_DRAW_KEY), .types = WG_FLOAT_ONLY,
      .decompose = bernoulli_steps, .rule = "it draws 0 or 1, with nothing in between")

// ---- dropout ----

bool wg_dropout_draws(const void *attrs) {
  const wg_dropout_attrs *dropout = attrs;
  return dropout->training && dropout->p > 0;
}

wg_tensor *wg_dropout_factors(wg_tensor *key, wg_dims shape, wg_dtype dtype, double p) {
  return wg_where(wg_ge(wg_uniform(key, shape, WG_FLOAT32), p), wg_scalar(1 / (1 - p), dtype), 0);
}

static wg_tensor *dropout_steps(const wg_node *n) {
  double p = ((const wg_dropout_attrs *)n->attrs)->p;
  wg_tensor *x = n->in[0], *key = n->in[1];
  if (!(p >= 0 && p <= 1)) wg_fail(WG_ARGUMENT, "p must lie between 0 and 1, but is %g", p);
  return key ? wg_mul(x, wg_dropout_factors(key, x->shape, x->dtype, p)) : x;
}

WG_COMPOSITE_OP(dropout,
                WG_PARAMS(WG_TENSOR(x), WG_ARG_OR(wg_dropout_attrs, p, 0.5),
                          WG_OPTION(wg_dropout_attrs, training, true), WG_DRAW_KEY),
                .types = WG_FLOAT_ONLY, .draws = wg_dropout_draws,
                .rule = "dx = g / (1 - p) {where} x {was kept}, {and 0 elsewhere}")

// ---- multinomial ----

// out[..., j] = how many of the rising edges[..., :] are at most points[..., j]. Both are float64.
static void count_below_kernel(const wg_node *n) {
  int32_t edge_count = wg_extent(n->in[1], -1), point_count = wg_extent(n->in[0], -1);
  const double *points = (const double *)n->in[0]->data;
  for (int32_t i = 0; i < n->out->size; i++) {
    const double *edges = (const double *)n->in[1]->data + (size_t)(i / point_count) * edge_count;
    int32_t low = 0, high = edge_count;
    while (low < high) {
      int32_t middle = low + (high - low) / 2;
      if (edges[middle] <= points[i])
        low = middle + 1;
      else
        high = middle;
    }
    ((int32_t *)n->out->data)[i] = low;
  }
}

static bool count_below_infer(wg_node *n) {
  n->out->dtype = WG_INT32;
  return true;
}

static const wg_op wg_op_countBelow = {.name = "countBelow",
                                       .class = WG_UNTRACKED,
                                       WG_A_B,
                                       .infer = count_below_infer,
                                       .kernel = count_below_kernel,
                                       .dense = true,
                                       .batch = wg_batch_leading,
                                       .rule = "it finds positions"};

typedef struct {
  int32_t num_samples;
  bool replacement;
} multinomial_attrs;

static wg_tensor *multinomial_steps(const wg_node *n) {
  const multinomial_attrs *attrs = n->attrs;
  wg_tensor *weights = wg_to(n->in[0], WG_FLOAT64), *key = n->in[1];
  int last = weights->shape.count - 1;
  if (last != 0 && last != 1)
    wg_fail(WG_SHAPE, "the weights must have the shape [classes] or [rows, classes], not %s",
            wg_show(weights->shape));
  if (attrs->num_samples < 1)
    wg_fail(WG_ARGUMENT, "numSamples must be at least 1, but is %d", attrs->num_samples);
  wg_forbid(wg_or(wg_lt(weights, 0), wg_not(wg_isfinite(weights))), WG_ARGUMENT, n->op->name,
            "a weight is negative, infinite or NaN. Pass probabilities, such as softmax(logits)");
  wg_tensor *possible = wg_sum(wg_gt(weights, 0), wg_one_dim(weights, -1));
  wg_forbid(wg_lt(possible, attrs->replacement ? 1 : attrs->num_samples), WG_ARGUMENT, n->op->name,
            "too few classes have a weight above zero. Ask for fewer samples, or pass { replacement: true }");

  if (attrs->replacement) {
    wg_tensor *sums = wg_cumsum(weights, -1), *total = wg_narrow(sums, -1, wg_extent(sums, -1) - 1, 1);
    wg_tensor *points = wg_uniform(key, wg_dims_with(weights->shape, last, attrs->num_samples), WG_FLOAT64);
    return WG_BINARY(countBelow, points, wg_div(sums, total));
  }
  // A race: each class waits an exponential time at the rate of its weight, and the first to arrive win.
  wg_tensor *waits = wg_div(wg_neg(wg_log(wg_uniform(key, weights->shape, WG_FLOAT64))), wg_abs(weights));
  return wg_argtopk(waits, attrs->num_samples, -1, false);
}

WG_OP(multinomial, .class = WG_STEPWISE,
      WG_PARAMS(WG_TENSOR(weights), WG_ARG(multinomial_attrs, num_samples),
                WG_OPTION(multinomial_attrs, replacement, false), WG_DRAW_KEY),
      .types = WG_FLOAT_ONLY, .decompose = multinomial_steps,
      .rule = "it draws positions, with nothing in between")
