#include "transform/subroutine.h"

#include "core/table.h"
#include "ops/classes.h"
#include "transform/replay.h"

const wg_host_calls *wg_host;

typedef struct {
  wg_op op; // first, so that a node's op leads here
  int rules;
  wg_trace *body;
  wg_tensor *result; // as the body knows it
} subroutine;

static const subroutine *subroutine_of(const wg_node *n) { return (const subroutine *)n->op; }

static void destroy(wg_op *op) {
  subroutine *s = (subroutine *)op;
  if (s->rules) wg_host->forget(s->rules);
  wg_trace_free(s->body);
  wg_release(s->result);
  wg_free_text((char *)op->name);
  wg_free(s, sizeof *s);
}

// ---- The rules ----

enum { DEEPEST_RULES = 64 };

static wg_tensor *run_body(const wg_node *n) {
  wg_tensor *result = subroutine_of(n)->result;
  wg_replay(subroutine_of(n)->body, n->in, &result, 1);
  return result;
}

// Asks the host about this node, with `extra` after its inputs and output. The answers are temporaries.
static void ask(const wg_node *n, void (*rule)(int, const wg_list *, wg_list *), wg_tensor *const *extra,
                int extra_count, wg_tensor **answers, int answer_count) {
  wg_list arguments = {0}, given = {0};
  for (int i = 0; i < n->op->ruled_inputs; i++) wg_list_push(&arguments, n->in[i]);
  wg_list_push(&arguments, n->out);
  for (int i = 0; i < extra_count; i++) wg_list_push(&arguments, extra[i]);
  // A rule may differentiate in its turn. The limit keeps JS's stack from overflowing, which would unwind
  // through C.
  static int depth;
  if (++depth > DEEPEST_RULES)
    wg_fail(WG_LIMIT, "custom rules call one another more than %d deep", DEEPEST_RULES);
  if (!wg_failed()) rule(subroutine_of(n)->rules, &arguments, &given);
  depth--;
  for (int i = 0; i < answer_count && !wg_failed(); i++) answers[i] = wg_borrow(given.at[i]);
  wg_list_free(&arguments);
  wg_list_free(&given);
}

static void custom_vjp(const wg_node *n, wg_tensor *g, wg_flow *shares) {
  wg_tensor **answers = wg_scratch(n->op->ruled_inputs, sizeof(wg_tensor *));
  ask(n, wg_host->backward, &g, 1, answers, n->op->ruled_inputs);
  for (int i = 0; i < n->op->ruled_inputs && !wg_failed(); i++) {
    if (shares[i].status != WG_FLOWING) continue;
    if (answers[i])
      shares[i].value = answers[i];
    else
      shares[i] = (wg_flow){WG_LEFT_OUT, NULL, n->op->name, "its backward gave null for the operand"};
  }
}

static wg_tensor *custom_jvp(const wg_node *n, wg_tensor **tangents) {
  wg_tensor *tangent = &wg_poison;
  ask(n, wg_host->jvp, tangents, n->op->ruled_inputs, &tangent, 1);
  return tangent;
}

// The batched body is a subroutine again, so a checkpoint stays one, and custom rules stay in force.
static wg_tensor *batch(const wg_node *n, wg_tensor **in, int32_t size) {
  const subroutine *s = subroutine_of(n);
  wg_list batched = {0}, originals = {0};
  for (int i = 0; i < s->op.ruled_inputs; i++) {
    wg_list_push(&batched, wg_is_batched(n, in, i) ? in[i] : NULL);
    wg_list_push(&originals, in[i]);
    in[i] = wg_detach(in[i]);
  }
  wg_trace *capture = wg_trace_new(WG_CAPTURE);
  wg_tensor *result = s->result;
  if (wg_open(capture)) {
    wg_replay(s->body, in, &result, 1);
    result = wg_expand(result, wg_batch_of(size, n->out->shape));
    wg_close();
  }
  int rules = s->rules && !wg_failed() ? wg_host->batched(s->rules, &batched) : 0;
  wg_definition definition = {s->op.name, rules, s->op.vjp_all, s->op.jvp, originals.at, in, originals.count};
  result = wg_subroutine(&definition, capture, result);
  wg_trace_free(capture);
  wg_list_free(&batched);
  wg_list_free(&originals);
  return result;
}

// With one reference, or NULL.
static subroutine *define(const wg_definition *definition) {
  subroutine *s = wg_failed() ? NULL : wg_allocate(sizeof *s);
  if (!s) {
    if (definition->rules) wg_host->forget(definition->rules);
    return NULL;
  }
  *s = (subroutine){.rules = definition->rules};
  s->op = (wg_op){.name = wg_copy_text(definition->name),
                  .rule = s->rules ? "the caller's own" : "run the steps again, and differentiate them",
                  .class = s->rules ? WG_CUSTOM : WG_COMPOSITE,
                  .decompose = run_body,
                  .vjp_all = definition->has_backward ? custom_vjp : NULL,
                  .jvp = definition->has_jvp ? custom_jvp : NULL,
                  .batch = batch,
                  .destroy = destroy,
                  .refs = 1,
                  .ruled_inputs = definition->count};
  if (s->rules) {
    s->op.obstacle.status = WG_NO_RULE;
    s->op.obstacle.why = "its forward closes over a differentiated tensor, which should be an argument";
  }
  return s;
}

// ---- From a capture to a body ----

// The table goes by address. An entry means that the result needs the tensor, and its value is the
// tensor's twin in the body.
enum { LIVE = 1 }; // some path from it to the result has no detach

typedef struct {
  wg_table needed;
  wg_trace *body;
  wg_list inputs; // what the body's inputs are at this call
  uint64_t first_key;
} hollowing;

static wg_entry *entry_for(hollowing *h, const wg_tensor *t) {
  return wg_table_add(&h->needed, (uintptr_t)t);
}

static wg_tensor *new_twin(hollowing *h, const wg_tensor *t) {
  wg_tensor *twin = wg_placeholder(t->shape, t->dtype, 0);
  wg_entry_set(entry_for(h, t), twin);
  return twin;
}

static wg_tensor *new_input(hollowing *h, const wg_tensor *seen_as, wg_tensor *input) {
  wg_tensor *twin = new_twin(h, seen_as);
  wg_list_push(&h->body->inputs, twin);
  wg_list_push(&h->inputs, input);
  return twin;
}

static wg_tensor *twin_of(hollowing *h, wg_tensor *t) {
  if (!t) return NULL;
  const wg_entry *entry = entry_for(h, t);
  if (entry->flow.value) return entry->flow.value;
  bool is_own_constant = t->key >= h->first_key && !t->stage && !wg_is_tracked(t);
  return is_own_constant ? t : new_input(h, t, entry->mark & LIVE ? t : wg_detach(t));
}

static void copy_hollow(hollowing *h, const wg_node *n) {
  wg_mark mark = wg_mark_temporaries();
  wg_node hollow = *n;
  hollow.origin = NULL;
  hollow.in = wg_scratch(n->count, sizeof(wg_tensor *));
  for (int i = 0; i < n->count && !wg_failed(); i++) hollow.in[i] = twin_of(h, n->in[i]);
  hollow.out = new_twin(h, n->out);
  wg_node *node = wg_failed() ? NULL : wg_node_copy(&hollow);
  if (node) wg_trace_append(h->body, node);
  wg_node_release(node);
  wg_drain(mark, NULL);
}

// A value of state is an input, even where jit has made a node of the write.
static const wg_entry *entry_if_computed(const hollowing *h, const wg_node *n) {
  return n->out->version ? NULL : wg_table_find(&h->needed, (uintptr_t)n->out);
}

static void mark_needed(hollowing *h, const wg_trace *captured, const wg_tensor *result) {
  entry_for(h, result)->mark = LIVE;
  for (int at = captured->count - 1; at >= 0; at--) {
    const wg_node *n = captured->nodes[at];
    const wg_entry *out = entry_if_computed(h, n);
    if (!out) continue;
    int live = n->op->class == WG_UNTRACKED ? 0 : out->mark;
    for (int i = 0; i < n->count; i++)
      if (n->in[i]) entry_for(h, n->in[i])->mark |= live;
  }
}

wg_tensor *wg_subroutine(const wg_definition *definition, const wg_trace *captured, wg_tensor *result) {
  subroutine *s = define(definition);
  if (!s) return &wg_poison;
  hollowing h = {.body = s->body = wg_trace_new(WG_CAPTURE), .first_key = captured->first_key};
  mark_needed(&h, captured, result);
  for (int i = 0; i < definition->count && !wg_failed(); i++)
    new_input(&h, definition->aliases[i], definition->inputs[i]);
  for (int at = 0; at < captured->count && !wg_failed(); at++)
    if (entry_if_computed(&h, captured->nodes[at])) copy_hollow(&h, captured->nodes[at]);
  if (!wg_failed()) s->result = wg_retain(twin_of(&h, result));
  result = wg_apply_known(&s->op, h.inputs.at, h.inputs.count, result);
  wg_table_free(&h.needed);
  wg_list_free(&h.inputs);
  wg_release_op(&s->op);
  return result;
}

wg_tensor *wg_after_reading(const char *name, wg_tensor **in, int count) {
  subroutine *s = define(&(wg_definition){name});
  if (!s) return &wg_poison;
  s->op = (wg_op){.name = s->op.name,
                  WG_PASSES_FIRST_INPUT,
                  .obstacle = {WG_NO_RULE,
                               "its rule computes in JS from values that it reads, with item() or data(), "
                               "so that it cannot be differentiated again. Write the rule with ops"},
                  .rule = "dx = g; the values that the rule read have no rule",
                  .destroy = destroy,
                  .refs = 1};
  wg_tensor *result = wg_apply(&s->op, in, count, NULL);
  wg_release_op(&s->op);
  return result;
}

// Whoever read the output before this node would get no share of its rule.
static bool is_unread(const wg_trace *tape, const wg_tensor *output) {
  for (int at = tape->count - 1; at >= 0 && tape->nodes[at]->out->key > output->key; at--)
    for (int i = 0; i < tape->nodes[at]->count; i++)
      if (tape->nodes[at]->in[i] == output) return false;
  return true;
}

void wg_declare(const wg_definition *definition, wg_trace *tape, wg_tensor *output) {
  subroutine *s = define(definition);
  if (!s) return;
  bool is_new = is_unread(tape, output);
  for (int i = 0; i < definition->count; i++) is_new &= definition->inputs[i]->key != output->key;
  if (WG_EXPECT(is_new, WG_ARGUMENT,
                "the output is an input already, of this node or of an earlier one. Record a node before "
                "using its output") &&
      !wg_failed())
    wg_record_on(tape, &(wg_node){&s->op, definition->count, (wg_tensor **)definition->inputs, NULL, output});
  wg_release_op(&s->op);
}
