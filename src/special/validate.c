// The check of a distribution's arguments. It is an op so that, under jit and vmap, it waits for the values.
#include "ops/classes.h"

#include <string.h>

typedef struct {
  char caller[WG_MAX_NAME], claim[WG_MAX_ATTRS_BYTES - WG_MAX_NAME];
} check;

static bool check_infer(wg_node *n) {
  n->out->shape = WG_DIMS(0);
  return true;
}

static void check_kernel(const wg_node *n) {
  const check *attrs = n->attrs;
  const wg_tensor *x = n->in[0], *holds = n->in[1];
  const char *fault = memchr(holds->data, false, holds->size);
  if (!fault) return;
  size_t at = fault - holds->data;
  wg_blamed = attrs->caller; // the caller restores it
  wg_fail(WG_ARGUMENT, "%s, but is %g", attrs->claim,
          x->dtype == WG_FLOAT32 ? ((const float *)x->data)[at] : ((const double *)x->data)[at]);
}

static const wg_op wg_op_check = {.name = "validate",
                                  .class = WG_EFFECT,
                                  .attrs_bytes = sizeof(check),
                                  .infer = check_infer,
                                  .kernel = check_kernel,
                                  .dense = true,
                                  .can_fail = true,
                                  .batch = wg_batch_leading,
                                  .rule = "it only checks values"};

// Fails with the first element of x for which `holds` is false.
static wg_tensor *validate_steps(const wg_node *n) {
  wg_tensor *x = n->in[0], *holds = n->in[1];
  WG_APPLY(check, n->attrs, wg_expand(x, holds->shape), holds);
  return wg_identity(x);
}

WG_MACRO_OP(validate,
            WG_PARAMS(WG_TENSOR(x), WG_INPUT(holds, WG_MASK), WG_ARG(check, caller), WG_ARG(check, claim)),
            .types = WG_TO_FLOAT, .rule = "it is x, and fails unless the mask holds everywhere")
