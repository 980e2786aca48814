// Ops that pass values on as they are: a cast, an identity, a cut in the path, and a check.
#include "core/text.h"
#include "kernels/map.h"
#include "ops/classes.h"

static bool same_layout(wg_node *n) {
  (void)n;
  return true;
}

static bool same_elements(const wg_node *n) {
  memcpy(n->out->strides, n->in[0]->strides, sizeof n->out->strides);
  return true;
}

WG_PARTIAL(identity, g)
WG_OP(identity, WG_BY_PARTIALS, WG_X, .infer = same_layout, .view = same_elements,
      .partial = identity_partial, .batch = wg_batch_leading, .types = WG_TAKES_COMPLEX, .rule = "dx = g")

WG_OP(detach, .class = WG_UNTRACKED, WG_X, .infer = same_layout, .view = same_elements,
      .batch = wg_batch_leading, .types = WG_TAKES_COMPLEX, .rule = "it cuts the path on purpose")

// ---- to ----

typedef struct {
  int32_t dtype;
} cast;

static bool to_infer(wg_node *n) {
  n->out->dtype = ((const cast *)n->attrs)->dtype;
  return true;
}

static bool to_view(const wg_node *n) { return n->out->dtype == n->in[0]->dtype && same_elements(n); }
static wg_loop *to_loop(const wg_node *n) { return wg_conversion(n->in[0]->dtype, n->out->dtype); }
static wg_tensor *to_vjp(const wg_node *n, int i, wg_tensor *g) { return wg_to(g, n->in[i]->dtype); }

WG_LINEAR_OP(to,
             WG_PARAMS(WG_TENSOR(x), {"dtype", WG_REQUIRED, WG_UNSET, WG_FIELD(cast, dtype), WG_DTYPE_WORDS}),
             .infer = to_infer, .view = to_view, WG_PICKS_LOOP(to_loop), .vjp = to_vjp,
             .batch = wg_batch_leading, .rule = "dx = g {in the dtype of} x")

wg_tensor *wg_to(wg_tensor *x, wg_dtype dtype) {
  return x->dtype == dtype ? x : WG_APPLY(to, &(cast){dtype}, x);
}

// ---- A check is an op so that, under vmap, it waits for the values. Callers cannot name it. ----

typedef struct {
  wg_error_kind kind;
  const char *why;
  char op[WG_MAX_NAME];
} objection;

static bool forbid_infer(wg_node *n) {
  n->out->shape = WG_DIMS(0);
  return true;
}

static void forbid_kernel(const wg_node *n) {
  const objection *attrs = n->attrs;
  if (!memchr(n->in[0]->data, true, n->in[0]->size)) return;
  wg_blamed = attrs->op; // the caller restores it
  wg_fail(attrs->kind, "%s", attrs->why);
}

static const wg_op wg_op_forbid = {.name = "forbid",
                                   .class = WG_EFFECT,
                                   .attrs_bytes = sizeof(objection),
                                   WG_X,
                                   .infer = forbid_infer,
                                   .kernel = forbid_kernel,
                                   .dense = true,
                                   .can_fail = true,
                                   .batch = wg_batch_leading,
                                   .rule = "it only checks values"};

void wg_forbid(wg_tensor *faults, wg_error_kind kind, const char *op, const char *why) {
  objection attrs = {kind, why};
  wg_format(attrs.op, sizeof attrs.op, "%s", op);
  WG_APPLY(forbid, &attrs, faults);
}
