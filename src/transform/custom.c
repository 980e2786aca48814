#include "transform/custom.h"

#include "ops/classes.h"

const wg_host_calls *wg_host;

// ---- The rules ----

enum { DEEPEST_RULES = 64 };

static void ask(const wg_node *n, wg_mode mode, wg_tensor *const *directions, wg_list *answers) {
  const wg_subroutine *s = wg_subroutine_of(n, 0);
  wg_list arguments = {0};
  for (int i = 0; i < s->ruled_inputs; i++) wg_list_push(&arguments, n->in[i]);
  for (int j = 0; j < n->out_count; j++) wg_list_push(&arguments, n->outs[j]);
  for (int k = 0; k < (mode == WG_REVERSE ? n->out_count : s->ruled_inputs); k++)
    wg_list_push(&arguments, directions[k]);
  // A rule may differentiate in its turn. The limit keeps JS's stack from overflowing, which would unwind
  // through C.
  static int depth;
  if (++depth > DEEPEST_RULES)
    wg_fail(WG_LIMIT, "custom rules call one another more than %d deep", DEEPEST_RULES);
  if (!wg_failed()) wg_host->rule(s->rules, mode, s->ruled_inputs, &arguments, answers);
  depth--;
  wg_list_free(&arguments);
}

static void custom_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_list answers = {0};
  ask(n, WG_REVERSE, g, &answers);
  for (int i = 0; i < answers.count && !wg_failed(); i++) {
    if (shares[i].status != WG_FLOWING) continue;
    if (answers.at[i])
      shares[i].value = wg_borrow(answers.at[i]);
    else
      shares[i] = (wg_flow){WG_LEFT_OUT, NULL, wg_name_of(n), "its backward gave null for the operand"};
  }
  wg_list_free(&answers);
}

static void custom_jvp(const wg_node *n, wg_tensor **tangents, wg_list *results) {
  ask(n, WG_FORWARD, tangents, results);
}

static wg_obstacle custom_obstacle(const wg_node *n, int i, wg_mode mode) {
  const wg_subroutine *s = wg_subroutine_of(n, 0);
  if (i >= s->ruled_inputs)
    return (wg_obstacle){WG_NO_RULE,
                         "its forward closes over a differentiated tensor, which should be an argument"};
  return (wg_obstacle){s->has_rule[mode] ? WG_UNREACHED : WG_NO_RULE,
                       s->has_rule[WG_REVERSE] ? "it has no jvp for forward mode" : "it has no backward"};
}

// The batched body is a custom op again, so that the rules stay in force.
static void custom_batch(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results) {
  const wg_subroutine *s = wg_subroutine_of(n, 0);
  wg_list batched = {0}, originals = {0}, values = {0};
  for (int i = 0; i < s->ruled_inputs; i++) {
    wg_list_push(&batched, wg_is_batched(n, in, i) ? in[i] : NULL);
    wg_list_push(&originals, in[i]);
    in[i] = wg_detach(in[i]);
  }
  wg_trace *capture = wg_capture_body(n, in, &values);
  if (wg_open(capture)) {
    for (int j = 0; j < values.count; j++)
      wg_list_push(results, wg_expand(values.at[j], wg_batch_of(size, n->outs[j]->shape)));
    wg_close();
  }
  int rules = wg_failed() ? 0 : wg_host->batched(s->rules, &batched);
  wg_custom_op(
      &(wg_definition){s->name, rules, {s->has_rule[0], s->has_rule[1]}, {originals.at, in, originals.count}},
      capture, results);
  wg_trace_free(capture);
  wg_list_free(&batched);
  wg_list_free(&originals);
  wg_list_free(&values);
}

static const wg_op wg_op_custom = {.name = "custom",
                                   .class = WG_CUSTOM,
                                   WG_CALLS_A_SUBROUTINE,
                                   .decompose_all = wg_run_body,
                                   .obstacle = custom_obstacle,
                                   .vjp_all = custom_vjp,
                                   .jvp_all = custom_jvp,
                                   .batch_all = custom_batch,
                                   .rule = "the caller's own"};

// ---- Making a node ----

static wg_subroutine *define(const wg_definition *definition) {
  wg_subroutine *s = wg_subroutine_new(definition->name, definition->rules);
  if (!s) return NULL;
  s->ruled_inputs = definition->arguments.count;
  memcpy(s->has_rule, definition->has_rule, sizeof s->has_rule);
  return s;
}

void wg_custom_op(const wg_definition *definition, const wg_trace *captured, wg_list *results) {
  wg_record_call(&wg_op_custom, define(definition), definition->arguments, captured, results);
}

// Whoever read the output before this node would get no share of its rule.
static bool is_unread(const wg_trace *tape, const wg_tensor *output) {
  for (int at = tape->count - 1; at >= 0 && tape->nodes[at]->out->key > output->key; at--)
    for (int i = 0; i < tape->nodes[at]->count; i++)
      if (tape->nodes[at]->in[i] == output) return false;
  return true;
}

void wg_declare(const wg_definition *definition, wg_trace *tape, wg_tensor *output) {
  wg_subroutine *s = define(definition);
  if (!s) return;
  wg_arguments given = definition->arguments;
  bool is_new = is_unread(tape, output);
  for (int i = 0; i < given.count; i++) is_new &= given.values[i]->key != output->key;
  if (WG_EXPECT(is_new, WG_ARGUMENT,
                "the output is an input already, of this node or of an earlier one. Record a node before "
                "using its output") &&
      !wg_failed())
    wg_record_on(tape,
                 &(wg_node){&wg_op_custom, given.count, (wg_tensor **)given.values, &s, output, &output, 1});
  wg_subroutine_release(s);
}

// ---- A rule that reads values ----

static wg_obstacle reading_obstacle(const wg_node *n, int i, wg_mode mode) {
  (void)n, (void)mode;
  return (wg_obstacle){i ? WG_NO_RULE : WG_UNREACHED,
                       "its rule computes in JS from values that it reads, with item() or data(), so that it "
                       "cannot be differentiated again. Write the rule with ops"};
}

// Its subroutine is there only for the name.
static const wg_op wg_op_reading = {.name = "reading",
                                    WG_PASSES_FIRST_INPUT,
                                    .subroutines = 1,
                                    .attrs_bytes = sizeof(wg_subroutine *),
                                    .obstacle = reading_obstacle,
                                    .rule = "dx = g; the values that the rule read have no rule"};

wg_tensor *wg_after_reading(const char *name, wg_tensor **in, int count) {
  wg_subroutine *s = wg_subroutine_new(name, 0);
  wg_tensor *result = wg_apply(&wg_op_reading, in, count, &s);
  wg_subroutine_release(s);
  return result;
}
