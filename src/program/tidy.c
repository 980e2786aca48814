// Rewrites a trace as a teacher would write it. Each node is applied again to tidy inputs, and gives way to a
// simpler form if it has one. These are identities of algebra: none of them is a derivative.
#include "ops/classes.h"
#include "program/backward.h"
#include "transform/repeats.h"

#include <float.h>
#include <math.h>
#include <string.h>

extern wg_op wg_op_expand, wg_op_permute, wg_op_reluSlope, wg_op_reshape, wg_op_to, wg_op_transpose;

typedef struct {
  uint32_t stage;
  int depth;
  wg_table twins;   // by address: the tidy tensor for one of the trace
  wg_table names;   // by address: a tidy tensor under its name in the forward program
  wg_table numbers; // by address: the number that fills a named gradient
  wg_repeats repeats;
} tidier;

static wg_tensor *tidy(tidier *t, wg_tensor *fresh);

static wg_tensor *found(const wg_table *table, wg_tensor *x) {
  const wg_entry *entry = wg_table_find(table, (uintptr_t)x);
  return entry ? entry->flow.value : x;
}

// The operand of `x`, if `op` made it; else NULL.
static wg_tensor *inside(const wg_tensor *x, const wg_op *op) {
  return wg_maker(x) == op ? x->node->in[0] : NULL;
}

static bool is_number(const wg_tensor *x) { return wg_is_literal(x) && !x->shape.count; }

static wg_tensor *unexpanded(tidier *t, wg_tensor *x) {
  (void)t;
  return inside(x, &wg_op_expand) ? x->node->in[0] : x;
}

// The number that every element is known to be, or NULL.
static wg_tensor *number_throughout(tidier *t, wg_tensor *x) {
  x = found(&t->numbers, unexpanded(t, x));
  return is_number(x) ? x : NULL;
}

static bool is_all(tidier *t, wg_tensor *x, double value) {
  x = number_throughout(t, x);
  return x && wg_item(x) == value;
}

static wg_tensor *number(tidier *t, double value, wg_dtype dtype) {
  wg_tensor *scalar = wg_scalar(value, dtype);
  return wg_failed() ? scalar : wg_first_scalar(&t->repeats, scalar);
}

static wg_tensor *widened(tidier *t, wg_tensor *x, const wg_node *n) {
  return tidy(t, wg_expand(x, n->out->shape));
}
static wg_tensor *negated(tidier *t, wg_tensor *x) { return tidy(t, wg_neg(x)); }
static wg_tensor *binary(tidier *t, const wg_op *op, wg_tensor *a, wg_tensor *b) {
  return tidy(t, wg_binary(op, a, b));
}

typedef wg_tensor *change(tidier *t, wg_tensor *x);

// The node's op on what `f` makes of each input.
static wg_tensor *applied_to(tidier *t, const wg_node *n, change *f) {
  wg_tensor **in = wg_scratch(n->count, sizeof(wg_tensor *));
  for (int i = 0; i < n->count && !wg_failed(); i++) in[i] = n->in[i] ? f(t, n->in[i]) : NULL;
  return tidy(t, wg_apply(n->op, in, n->count, n->attrs));
}

// The same, or NULL if `f` changes no input.
static wg_tensor *changed(tidier *t, const wg_node *n, change *f) {
  for (int i = 0; i < n->count; i++)
    if (n->in[i] && f(t, n->in[i]) != n->in[i]) return applied_to(t, n, f);
  return NULL;
}

// ---- The simpler forms. Each function gives NULL if it knows none. ----

// 0.3 - 1 is -0.7, but 1 / 3 says more than its digits would. Of the user's own sums, only a sign is taken
// in.
static wg_tensor *as_a_number(tidier *t, const wg_node *n) {
  if (n->out->stage || n->out->shape.count || n->op == &wg_op_naming) return NULL;
  double value = wg_item(n->out), decimal = rint(value * 1e6) / 1e6;
  if (n->op == &wg_op_neg) return number(t, value, n->out->dtype);
  bool is_short = fabs(decimal - value) <= DBL_EPSILON * fabs(value);
  return is_short && n->by_rule ? number(t, decimal, n->out->dtype) : NULL;
}

// An element-wise op broadcasts by itself.
static wg_tensor *by_broadcasting(tidier *t, const wg_node *n) {
  wg_tensor *y = n->op->batch == wg_elementwise_batch ? changed(t, n, unexpanded) : NULL;
  return y ? widened(t, y, n) : NULL;
}

static wg_tensor *without_ones_and_zeros(tidier *t, const wg_node *n) {
  if (n->op->batch != wg_elementwise_batch || n->count < 2) return NULL;
  const wg_op *op = n->op;
  wg_tensor *a = n->in[0], *b = n->in[1], *y = NULL;
  bool adds = op == &wg_op_add, multiplies = op == &wg_op_mul;
  if (((adds || op == &wg_op_sub) && is_all(t, b, 0)) ||
      ((multiplies || op == &wg_op_div || op == &wg_op_pow) && is_all(t, b, 1)) ||
      (op == &wg_op_logicalAnd && a->dtype == WG_BOOL && is_all(t, a, 0)))
    y = a;
  else if ((adds && is_all(t, a, 0)) || (multiplies && is_all(t, a, 1)))
    y = b;
  else if (multiplies && (is_all(t, a, -1) || is_all(t, b, -1)))
    y = negated(t, is_all(t, a, -1) ? b : a);
  else if (op == &wg_op_pow && is_all(t, b, 0))
    y = number(t, 1, a->dtype);
  else if (op == &wg_op_where && is_number(a))
    y = n->in[wg_item(a) ? 1 : 2];
  return y ? widened(t, y, n) : NULL;
}

// Signs move outwards, where they cancel or turn a sum into a difference. Numbers move to the front.
static wg_tensor *in_the_usual_order(tidier *t, const wg_node *n) {
  const wg_op *op = n->op;
  if (op == &wg_op_neg) return inside(n->in[0], op);
  if (!n->by_rule || n->count != 2 || !n->in[1]) return NULL;
  wg_tensor *a = n->in[0], *b = n->in[1], *minus_a = inside(a, &wg_op_neg), *minus_b = inside(b, &wg_op_neg);
  if (op == &wg_op_add && is_number(b) && wg_item(b) < 0) minus_b = negated(t, b);
  if (op == &wg_op_add && minus_b) return binary(t, &wg_op_sub, a, minus_b);
  if (op == &wg_op_add && minus_a) return binary(t, &wg_op_sub, b, minus_a);
  if (op == &wg_op_sub && minus_b) return binary(t, &wg_op_add, a, minus_b);
  if ((op == &wg_op_mul || op == &wg_op_div) && (minus_a || minus_b))
    return negated(t, minus_a ? binary(t, op, minus_a, b) : binary(t, op, a, minus_b));
  if (op != &wg_op_mul) return NULL;
  if (is_number(b) && !is_number(a)) return binary(t, op, b, a);
  wg_tensor *numerator = inside(a, &wg_op_div), *factor = inside(b, op);
  if (numerator && is_number(numerator) && is_all(t, numerator, 1))
    return binary(t, &wg_op_div, b, a->node->in[1]);
  if (!factor || !is_number(factor) || is_number(b->node->in[1])) return NULL;
  return binary(t, op, binary(t, op, a, factor), b->node->in[1]);
}

static wg_tensor *with_fewer_views(tidier *t, const wg_node *n) {
  const wg_op *op = n->op;
  if (n->count != 1 || op->class != WG_LINEAR || op == &wg_op_to) return NULL;
  wg_tensor *x = n->in[0], *spread = inside(x, &wg_op_expand);
  if (op == &wg_op_transpose)
    return inside(x, op) && !memcmp(n->attrs, x->node->attrs, op->attrs_bytes) ? x->node->in[0] : NULL;
  if (spread && op->view && (op == &wg_op_expand || !spread->shape.count)) return widened(t, spread, n);
  if (op == &wg_op_reshape && (inside(x, op) || (spread && spread->size == x->size)))
    return tidy(t, wg_reshape(x->node->in[0], n->out->shape));
  if (op == &wg_op_reshape && wg_broadcasts_to(&x->shape, &n->out->shape)) return widened(t, x, n);
  if (op != &wg_op_permute) return NULL;
  const wg_dims *order = n->attrs;
  wg_dims moved = {0};
  for (int d = 0; d < order->count; d++)
    if (order->at[d] != d) moved.at[moved.count++] = d;
  return moved.count == 2 ? tidy(t, wg_transpose(x, moved.at[0], moved.at[1])) : NULL;
}

static wg_tensor *in_plain_words(tidier *t, const wg_node *n) {
  if (n->op != &wg_op_reluSlope || !n->by_rule) return NULL;
  wg_tensor *zero = number(t, 0, n->out->dtype);
  return tidy(t, wg_where(binary(t, &wg_op_le, n->in[1], zero), zero, n->in[0]));
}

static wg_tensor *detached_if_whole(tidier *t, wg_tensor *x) {
  return wg_is_tracked(x) && !wg_is_float(x->dtype) ? tidy(t, wg_detach(x)) : x;
}

// The sweep knows that the masks and positions in a rule are no path. Text has to say so.
static wg_tensor *with_masks_detached(tidier *t, const wg_node *n) {
  return n->by_rule && n->tracked && wg_is_float(n->out->dtype) ? changed(t, n, detached_if_whole) : NULL;
}

static wg_tensor *tidy(tidier *t, wg_tensor *fresh) {
  static wg_tensor *(*const forms[])(tidier *, const wg_node *) = {
      as_a_number,      by_broadcasting, without_ones_and_zeros, in_the_usual_order,
      with_fewer_views, in_plain_words,  with_masks_detached};
  const wg_node *n = fresh->node;
  if (wg_failed() || !n) return fresh;
  if (n->outs) return found(&t->names, fresh); // an op gave back its operand, which is tidy already
  enum { FORMS = sizeof forms / sizeof *forms, MOST_DEPTH = 64 };
  // A long product is reordered link by link, and that must end before the stack does.
  wg_tensor *simpler = NULL;
  t->depth++;
  for (int i = t->depth < MOST_DEPTH ? 0 : FORMS - 1; i < FORMS && !simpler; i++) simpler = forms[i](t, n);
  t->depth--;
  if (simpler) return simpler;
  fresh->stage = t->stage; // from here on it is a placeholder, so that nothing large is ever computed
  return found(&t->names, wg_first_result(&t->repeats, n));
}

// ---- The trace ----

static wg_tensor *as_literal(tidier *t, wg_tensor *x) {
  size_t bytes = wg_itemsize(x->dtype);
  bool is_spread = true;
  for (int d = 0; d < x->shape.count; d++) is_spread &= !x->strides[d];
  if (!is_spread) x = wg_dense(x);
  if (wg_failed()) return &wg_poison;
  if (!is_spread && x->size && memcmp(x->data, x->data + bytes, (x->size - 1) * bytes) != 0)
    return tidy(t, wg_identity(wg_alias(x)));
  return tidy(t, wg_expand(number(t, x->size ? wg_item(x) : 0, x->dtype), x->shape));
}

static wg_tensor *twin_of(tidier *t, wg_tensor *x) {
  if (wg_is_literal(x) && found(&t->twins, x) == x) {
    wg_tensor *literal = as_literal(t, x);
    wg_entry_set(wg_table_add(&t->twins, (uintptr_t)x), literal);
  }
  return found(&t->names, found(&t->twins, x));
}

static wg_tensor *tidy_name(tidier *t, const wg_node *n) {
  const wg_naming *naming = n->attrs;
  wg_tensor *x = twin_of(t, n->in[0]);
  if (naming->is_gradient && !naming->statement->is_asked && is_number(x) && is_all(t, x, 1)) return x;
  wg_tensor *y = tidy(t, WG_APPLY(naming, naming, x));
  if (naming->is_gradient && number_throughout(t, x))
    wg_entry_set(wg_table_add(&t->numbers, (uintptr_t)y), number_throughout(t, x));
  if (!naming->is_gradient && x->node && !wg_naming_of(x))
    wg_entry_set(wg_table_add(&t->names, (uintptr_t)x), y);
  return y;
}

static wg_tensor *tidy_node(tidier *t, const wg_node *n) {
  if (n->op == &wg_op_identity) return twin_of(t, n->in[0]);
  if (n->op == &wg_op_naming) return tidy_name(t, n);
  wg_tensor *y = applied_to(t, n, twin_of);
  bool is_mask = n->by_rule && n->op->class == WG_STEPWISE && wg_is_float(y->dtype) && wg_is_tracked(y);
  return is_mask ? tidy(t, wg_detach(y)) : y;
}

// A node with several outputs has no simpler form.
static void tidy_outputs(tidier *t, const wg_node *n) {
  wg_tensor **in = wg_scratch(n->count, sizeof(wg_tensor *));
  wg_list results = {0};
  for (int i = 0; i < n->count && !wg_failed(); i++) in[i] = n->in[i] ? twin_of(t, n->in[i]) : NULL;
  wg_apply_all(n->op, in, n->count, n->attrs, &results);
  for (int j = 0; j < results.count && !wg_failed(); j++) {
    results.at[j]->stage = t->stage;
    wg_entry_set(wg_table_add(&t->twins, (uintptr_t)n->outs[j]), results.at[j]);
  }
  wg_list_free(&results);
}

void wg_tidy(const wg_trace *trace, uint32_t stage, wg_tensor *one) {
  tidier t = {stage};
  if (one) {
    wg_tensor *ones = as_literal(&t, wg_constant(one->shape, 1, one->dtype));
    wg_entry_set(wg_table_add(&t.twins, (uintptr_t)one), ones);
  }
  for (int at = 0; at < trace->count && !wg_failed(); at++) {
    const wg_node *n = trace->nodes[at];
    wg_mark mark = wg_mark_temporaries();
    wg_now.source = n->source;
    wg_now.by_rule = n->by_rule;
    if (n->outs) {
      tidy_outputs(&t, n);
    } else {
      wg_tensor *twin = tidy_node(&t, n);
      wg_entry_set(wg_table_add(&t.twins, (uintptr_t)n->out), twin);
    }
    wg_drain(mark, NULL);
  }
  wg_table_free(&t.twins);
  wg_table_free(&t.names);
  wg_table_free(&t.numbers);
  wg_repeats_free(&t.repeats);
}
