// Runs a tree: each call is one wg_apply, so tapes and transforms see it as they see any other code.
#include "program/run.h"

#include "ops/ops.h"
#include "ops/random.h"

#include <math.h>
#include <string.h>

extern wg_op wg_op_stack, wg_op_select;

static bool is_computed(const wg_expr *e) { return e->kind <= WG_A_NAME; }
static wg_tensor *result(const wg_machine *m, const wg_expr *e, int i) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): results lie on the stack, so it is not empty
  return m->stack.at[e->results.at + i];
}

// ---- Operands ----

// The list holds its tensors, and wg_apply may overwrite what it is given.
static wg_tensor **copy_of(const wg_list *list) {
  wg_tensor **copy = wg_scratch(list->count, sizeof(wg_tensor *));
  return copy && list->count ? memcpy(copy, list->at, list->count * sizeof(wg_tensor *)) : copy;
}

static wg_tensor *stacked(const wg_machine *m, const wg_expr *list, int numbers) {
  if (!list->first) return wg_empty(WG_DIMS(0), numbers == WG_PLAIN ? wg_default_float() : (wg_dtype)numbers);
  wg_context outer = wg_now;
  if (list->literal) wg_now.floor = wg_depth(); // it is data, and no step of the program
  wg_mark mark = wg_mark_temporaries();
  wg_list items = {0};
  for (const wg_expr *item = list->first; item; item = item->next)
    wg_list_push(&items, wg_tensor_of(m, item, numbers));
  wg_tensor *t = wg_drain(mark, wg_apply(&wg_op_stack, copy_of(&items), items.count, &(int32_t){0}));
  wg_list_free(&items);
  wg_now = outer;
  return t;
}

wg_tensor *wg_tensor_of(const wg_machine *m, const wg_expr *e, int numbers) {
  if (wg_failed()) return &wg_poison;
  // A named setting is read afresh, since float32 would have rounded it, unless it is being differentiated.
  if (e->named && e->literal && numbers == WG_FLOAT64 && !wg_is_tracked(result(m, e, 0))) e = e->literal;
  if (e->kind == WG_A_LIST) return stacked(m, e, numbers);
  if (e->kind == WG_A_FLAG) return wg_scalar(e->number, WG_BOOL);
  if (e->kind == WG_A_NUMBER) {
    if (numbers == WG_PLAIN) return wg_number(e->number);
    bool fits = numbers != WG_INT32 || (e->number == trunc(e->number) && fabs(e->number) <= INT32_MAX);
    return wg_scalar(e->number, fits ? (wg_dtype)numbers : wg_default_float());
  }
  if (is_computed(e) && e->form == WG_ONE)
    return numbers == WG_INT32 && e->is_whole ? wg_to(result(m, e, 0), WG_INT32) : result(m, e, 0);
  wg_now.source = e->source;
  wg_fail(WG_ARGUMENT, "%s stands where a tensor or a number should be",
          e->form == WG_PIECES   ? "a list of pieces (take one with [i])"
          : e->form != WG_ONE    ? "a pair (take .values or .indices)"
          : e->kind == WG_A_NULL ? "null"
                                 : "a string");
  return &wg_poison;
}

// Pushes all the tensors that an argument, or a whole statement, stands for.
static void push_all(const wg_machine *m, const wg_expr *e, wg_list *tensors) {
  if (e->form == WG_ONE) wg_list_push(tensors, wg_tensor_of(m, e, WG_PLAIN));
  for (int i = 0; e->form != WG_ONE && i < e->results.count; i++) wg_list_push(tensors, result(m, e, i));
}

static void push_list(const wg_machine *m, const wg_expr *e, wg_list *in) {
  if (e->form == WG_PIECES)
    push_all(m, e, in);
  else if (e->kind == WG_A_LIST)
    for (const wg_expr *item = e->first; item; item = item->next)
      wg_list_push(in, wg_tensor_of(m, item, WG_PLAIN));
  else if (WG_EXPECT(wg_takes_the_rest(e->param), WG_ARGUMENT, "%s must be a list, as in [a, b]",
                     e->param->name))
    wg_list_push(in, wg_tensor_of(m, e, WG_PLAIN));
}

static wg_tensor *key_for(const wg_machine *m, const wg_op *op, const void *attrs) {
  if (op->draws && !op->draws(attrs)) return NULL;
  return m->stage ? wg_placeholder(WG_DIMS(2), WG_INT32, m->stage) : wg_draw_key();
}

static void push_arguments(const wg_machine *m, const wg_expr *call, wg_list *in, void *attrs) {
  const wg_param *p = call->extension->params;
  for (const wg_param *own = call->op->params; own->name && !wg_failed(); own++, p++) {
    const wg_expr *given = NULL;
    for (const wg_expr *argument = call->first; argument; argument = argument->next) {
      if (argument->param != p || argument->kind == WG_A_NULL) continue;
      given = argument;
      if (p->kind == WG_LIST) push_list(m, argument, in);
    }
    if (own->kind == WG_KEY)
      wg_list_push(in, key_for(m, call->op, attrs));
    else if (p->kind >= WG_INT)
      wg_write_attribute(m, given, p, attrs);
    else if (!given)
      wg_list_push(in, p->fallback == WG_UNSET ? NULL : wg_number(p->fallback));
    else if (p->kind != WG_LIST)
      wg_list_push(
          in, wg_tensor_of(m, given, p->kind == WG_POSITIONS || p->kind == WG_LABELS ? WG_INT32 : WG_PLAIN));
  }
}

// ---- Steps ----

static void call(const wg_machine *m, const wg_expr *e, wg_list *results) {
  const wg_op *op = e->op;
  _Alignas(double) char attrs[WG_MAX_ATTRS_BYTES] = {0};
  wg_list in = {0};
  wg_blamed = op->name;
  push_arguments(m, e, &in, attrs);
  wg_tensor **operands = copy_of(&in);
  // Text has no word for a key, so dropout's mask must be a tensor that both passes can name.
  if (m->stage) wg_now.inlines = op->takes_key && op->class == WG_COMPOSITE;
  wg_apply_all(op, operands, in.count, attrs, results);
  if (!wg_failed() && results->count && wg_is_complex(results->at[0]->dtype))
    wg_fail(WG_DTYPE, "a program has no complex numbers. Keep the two parts in tensors of their own");
  wg_list_free(&in);
}

static wg_tensor *pick(const wg_machine *m, const wg_expr *from, const wg_expr *position) {
  if (from->form != WG_PIECES && !position->literal) { // it may be known only when the program runs
    wg_tensor *x = wg_tensor_of(m, from, WG_PLAIN), *index = wg_tensor_of(m, position, WG_INT32);
    if (index->shape.count)
      wg_fail(WG_SHAPE, "[i] takes one position. For more, write indexSelect(x, 0, ids)");
    return wg_reshape(wg_index_select(x, 0, index), wg_dims_slice(x->shape, 1, x->shape.count));
  }
  struct {
    int32_t dim, index;
  } attrs = {0};
  wg_write_attribute(m, position, &wg_op_select.params[2], &attrs);
  if (from->form != WG_PIECES) return WG_APPLY(select, &attrs, wg_tensor_of(m, from, WG_PLAIN));
  int count = from->results.count;
  if (!WG_EXPECT(attrs.index >= -count && attrs.index < count, WG_INDEX,
                 "index %d is out of range for %d pieces", attrs.index, count))
    return &wg_poison;
  return result(m, from, attrs.index < 0 ? attrs.index + count : attrs.index);
}

// Puts `results` on the stack in place of all that is there from `at` on, and empties the list.
static wg_range settle(wg_machine *m, int at, wg_list *results) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `at` is never negative
  while (m->stack.count > at) wg_release(m->stack.at[--m->stack.count]);
  for (int i = 0; i < results->count; i++) wg_list_push(&m->stack, results->at[i]);
  wg_list_free(results);
  return (wg_range){at, m->stack.count - at};
}

// Where the stack stood when the evaluation of `e` began.
static int base_of(const wg_machine *m, const wg_expr *e) {
  for (const wg_expr *child = e->first; child; child = child->next)
    if (child->kind != WG_A_NAME) return child->results.at;
  return m->stack.count;
}

// Literals and lists wait for the call that uses them, which knows what dtype they should have.
static void step(wg_machine *m, wg_expr *e) {
  e->results = e->kind == WG_A_NAME ? e->named->results : (wg_range){base_of(m, e), 0};
  if (e->kind >= WG_A_NAME) return;
  wg_context outer = wg_now;
  const char *blamed = wg_blamed;
  wg_mark mark = wg_mark_temporaries();
  wg_list results = {0};
  wg_now.source = e->source;
  if (e->kind == WG_A_CALL)
    call(m, e, &results);
  else if (e->kind == WG_A_PICK)
    wg_list_push(&results, pick(m, e->first, e->last));
  else
    wg_list_push(&results, result(m, e->first, !strcmp(e->text, "indices")));
  e->results = settle(m, e->results.at, &results);
  wg_drain(mark, NULL);
  wg_blamed = blamed;
  wg_now = outer;
}

void wg_evaluate(wg_machine *m, wg_statement *s, wg_tensor *input) {
  int base = m->stack.count;
  uint64_t first_key = wg_next_key();
  wg_context outer = wg_now;
  wg_mark mark = wg_mark_temporaries();
  wg_list results = {0};
  wg_now.source = s->value ? s->value->source : s->source;
  for (wg_expr *e = wg_first_step(s->value); e && !wg_failed(); e = wg_next_step(e)) step(m, e);
  if (!s->value)
    wg_list_push(&results, input);
  else if (!wg_failed())
    push_all(m, s->value, &results);
  if (!wg_failed() && results.count && s->form == WG_ONE && results.at[0]->key >= first_key) {
    wg_tensor *t = results.at[0];
    if (t->is_number) wg_set_item(t, wg_item(t), wg_default_float());
    t->name = wg_copy_text(s->name);
  }
  s->results = settle(m, base, &results);
  wg_drain(mark, NULL);
  wg_now = outer;
}

void wg_run(wg_program *program, wg_tensor *const *inputs, wg_list *results) {
  wg_machine m = {0};
  for (wg_statement *s = program->first; s && !wg_failed(); s = s->next)
    wg_evaluate(&m, s, s->value ? NULL : *inputs++);
  *results = m.stack;
}
