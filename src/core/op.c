#include "core/op.h"

#include "core/subroutine.h"

#include <assert.h>
#include <string.h>

static const wg_op *first_op;

const wg_op *wg_first_op(void) { return first_op; }

void wg_register(wg_op *op) {
  unsigned input = 1;
  for (const wg_param *p = op->params; p && p->name; p++) {
    if (p->kind == WG_POSITIONS) op->positions |= input;
    if (p->kind == WG_MASK) op->masks |= input;
    if (p->kind == WG_AS_IS || p->kind == WG_LABELS || p->kind == WG_KEY) op->as_is |= input;
    if (p->kind == WG_KEY) op->takes_key = true;
    if (p->kind == WG_INT && !strcmp(p->name, "dtype")) op->dtype_option = p;
    if (p->kind < WG_INT) input <<= 1;
    size_t end = (size_t)p->offset + p->bytes;
    if (end > op->attrs_bytes) op->attrs_bytes = end;
  }
  assert(op->attrs_bytes <= WG_MAX_ATTRS_BYTES);
  op->next = first_op;
  first_op = op;
}

const char *wg_name_of(const wg_node *n) {
  const char *own = n->op->subroutines ? wg_subroutine_of(n, 0)->name : NULL;
  return own ? own : n->op->name;
}

wg_tensor *wg_first_input(const wg_node *n) { return n->in[0]; }

wg_tensor *wg_first_input_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)n, (void)i;
  return g;
}

wg_tensor *wg_first_input_jvp(const wg_node *n, wg_tensor **tangents) {
  (void)n;
  return tangents[0];
}

wg_tensor *wg_first_input_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  (void)size;
  return wg_apply(n->op, in, n->count, n->attrs);
}

// A count of bools always fits int32.
bool wg_can_fail(const wg_node *n) {
  return n->op->can_fail || (n->op->types & WG_WIDEN && wg_dtypes[n->in[0]->dtype].category == WG_INTEGRAL);
}
