// Tensors made from nothing.
#include "core/trace.h"
#include "ops/classes.h"

typedef struct {
  int32_t dtype;
  wg_dims shape;
} filling;

#define DTYPE_OPTION(type, fallback) WG_CHOICE(type, dtype, fallback, WG_DTYPE_WORDS)
#define NO_INPUT "it has no tensor to depend on"

// ---- One value throughout ----

static wg_tensor *filled(wg_dims shape, double value, wg_dtype dtype) {
  wg_expect_to_fit(value, dtype);
  return wg_copy_of(wg_constant(shape, value, dtype));
}

static wg_dtype dtype_or(int32_t dtype, wg_dtype fallback) {
  return dtype == WG_UNSET ? fallback : (wg_dtype)dtype;
}

#define FILLING_OPS(id, value)                                                                             \
  static void id##_steps(const wg_node *n, wg_list *results) {                                             \
    const filling *attrs = n->attrs;                                                                       \
    wg_list_push(results, filled(attrs->shape, value, wg_chosen_dtype(attrs->dtype)));                     \
  }                                                                                                        \
  WG_OP(id, .class = WG_MACRO, WG_PARAMS(WG_ARG(filling, shape), DTYPE_OPTION(filling, WG_DEFAULT_DTYPE)), \
        .decompose_all = id##_steps, .types = WG_TAKES_COMPLEX, .rule = NO_INPUT)                          \
  static void id##Like_steps(const wg_node *n, wg_list *results) {                                         \
    const wg_tensor *x = n->in[0];                                                                         \
    wg_dtype dtype =                                                                                       \
        dtype_or(((const filling *)n->attrs)->dtype, x->is_number ? wg_default_float() : x->dtype);        \
    wg_list_push(results, filled(x->shape, value, dtype));                                                 \
  }                                                                                                        \
  WG_OP(id##Like, .class = WG_MACRO, WG_PARAMS(WG_TENSOR(x), DTYPE_OPTION(filling, WG_UNSET)),             \
        .decompose_all = id##Like_steps, .types = WG_TAKES_COMPLEX, .rule = "it takes only the shape of x")

FILLING_OPS(zeros, 0)
FILLING_OPS(ones, 1)

static void full_steps(const wg_node *n, wg_list *results) {
  const filling *attrs = n->attrs;
  wg_tensor *value = n->in[0];
  if (value->shape.count)
    wg_fail(WG_SHAPE, "the value must be a scalar, but has the shape %s", wg_show(value->shape));
  else if (value->is_number)
    wg_list_push(results, filled(attrs->shape, wg_item(value), dtype_or(attrs->dtype, wg_default_float())));
  else
    wg_list_push(results, wg_expand(wg_to(value, dtype_or(attrs->dtype, value->dtype)), attrs->shape));
}

WG_OP(full, .class = WG_MACRO,
      WG_PARAMS(WG_ARG(filling, shape), WG_TENSOR(value), DTYPE_OPTION(filling, WG_UNSET)),
      .decompose_all = full_steps, .types = WG_TAKES_COMPLEX, .rule = "dvalue = sum(g)")

// ---- Even steps ----

typedef struct {
  int32_t dtype, steps;
  double start, end, step;
} range;

// Element i of the output is value_at(attrs, i). They are converted to its dtype a block at a time.
static inline void tabulate(const wg_node *n, double (*value_at)(const range *, int32_t)) {
  enum { BLOCK = 256 };
  double values[BLOCK];
  wg_strided rest = wg_view_of(n->out);
  for (int32_t done = 0, count; done < n->out->size; done += count) {
    count = n->out->size - done < BLOCK ? n->out->size - done : BLOCK;
    for (int32_t i = 0; i < count; i++) values[i] = value_at(n->attrs, done + i);
    rest.data = n->out->data + done * wg_itemsize(rest.dtype);
    wg_copy(&WG_DIMS(count), rest, (wg_strided){values, WG_FLOAT64, rest.strides});
  }
}

static bool is_whole(double value) { return value == trunc(value) && fabs(value) <= INT32_MAX; }

static bool arange_infer(wg_node *n) {
  range *attrs = n->attrs;
  if (attrs->end == WG_UNSET) {
    attrs->end = attrs->start;
    attrs->start = 0;
  }
  double span = (attrs->end - attrs->start) / attrs->step;
  if (!(span >= 0) || isinf(span) || isinf(attrs->step))
    return wg_fail(WG_ARGUMENT, "steps of %g do not lead from %g to %g", attrs->step, attrs->start,
                   attrs->end);
  n->out->shape = WG_DIMS(wg_narrow_extent((int64_t)fmin(ceil(span), 0x1p62)));
  bool whole = is_whole(attrs->start) && is_whole(attrs->end) && is_whole(attrs->step);
  attrs->dtype = n->out->dtype = dtype_or(attrs->dtype, whole ? WG_INT32 : wg_default_float());
  return true;
}

static double arange_at(const range *attrs, int32_t i) { return attrs->start + i * attrs->step; }
static void arange_kernel(const wg_node *n) { tabulate(n, arange_at); }

WG_OP(arange, .class = WG_UNTRACKED,
      WG_PARAMS(WG_ARG(range, start), WG_ARG_OR(range, end, WG_UNSET), WG_ARG_OR(range, step, 1),
                DTYPE_OPTION(range, WG_UNSET)),
      .infer = arange_infer, .kernel = arange_kernel, .rule = NO_INPUT)

wg_tensor *wg_arange(int32_t count) {
  return wg_apply(&wg_op_arange, NULL, 0, &(range){.dtype = WG_INT32, .end = count, .step = 1});
}

static bool linspace_infer(wg_node *n) {
  range *attrs = n->attrs;
  n->out->shape = WG_DIMS(attrs->steps);
  attrs->dtype = n->out->dtype = wg_chosen_dtype(attrs->dtype);
  return WG_EXPECT(attrs->steps >= 0, WG_ARGUMENT, "steps must not be negative, but is %d", attrs->steps);
}

// Each half counts from its own end, so that both ends are exact.
static double linspace_at(const range *attrs, int32_t i) {
  int32_t last = attrs->steps - 1;
  double step = last > 0 ? (attrs->end - attrs->start) / last : 0;
  return i <= last / 2 ? attrs->start + i * step : attrs->end - (last - i) * step;
}

static void linspace_kernel(const wg_node *n) { tabulate(n, linspace_at); }

WG_OP(linspace, .class = WG_UNTRACKED,
      WG_PARAMS(WG_ARG(range, start), WG_ARG(range, end), WG_ARG(range, steps),
                DTYPE_OPTION(range, WG_DEFAULT_DTYPE)),
      .infer = linspace_infer, .kernel = linspace_kernel, .rule = NO_INPUT)

// ---- Ones among zeros ----

typedef struct {
  int32_t n, m, dtype;
} eye_attrs;

static bool eye_infer(wg_node *n) {
  eye_attrs *attrs = n->attrs;
  n->out->shape = WG_DIMS(attrs->n, attrs->m == WG_UNSET ? attrs->n : attrs->m);
  attrs->dtype = n->out->dtype = wg_chosen_dtype(attrs->dtype);
  return true;
}

static void eye_kernel(const wg_node *n) {
  int32_t rows = n->out->shape.at[0], columns = n->out->shape.at[1];
  memset(n->out->data, 0, n->out->size * wg_itemsize(n->out->dtype));
  wg_tensor diagonal = *n->out;
  diagonal.strides[0] = rows > 1 ? columns + 1 : 0;
  wg_copy(&WG_DIMS(rows < columns ? rows : columns), wg_view_of(&diagonal),
          (wg_strided){&(double){1}, WG_FLOAT64, &(int32_t){0}});
}

WG_OP(eye, .class = WG_UNTRACKED,
      WG_PARAMS(WG_ARG_IS(eye_attrs, n, "the number of rows"), WG_ARG_OR(eye_attrs, m, WG_UNSET),
                DTYPE_OPTION(eye_attrs, WG_DEFAULT_DTYPE)),
      .infer = eye_infer, .kernel = eye_kernel, .rule = NO_INPUT)

static wg_tensor *oneHot_steps(const wg_node *n) {
  const eye_attrs *attrs = n->attrs;
  wg_tensor *ids = wg_unsqueeze(n->in[0], -1);
  wg_tensor *zeros = wg_constant(wg_dims_with(ids->shape, ids->shape.count - 1, attrs->n), 0, attrs->dtype);
  return wg_scatter_add(zeros, -1, ids, wg_constant(ids->shape, 1, attrs->dtype));
}

WG_OP(oneHot, .class = WG_STEPWISE,
      WG_PARAMS(WG_INPUT(ids, WG_POSITIONS),
                {"n", WG_REQUIRED, WG_UNSET, WG_FIELD(eye_attrs, n), NULL, "the number of classes",
                 "numClasses"},
                DTYPE_OPTION(eye_attrs, WG_INT32)),
      .decompose = oneHot_steps, .rule = "its input is positions, with nothing in between")
