// Exports and imports for checkpoints, and for ops whose rules are written in JS.
//
// A JS exception must never unwind through C. An import catches it and gives 0, the engine fails with
// WG_HOST and cleans up, and JS throws the exception again afterwards.
#include "transform/custom.h"
#include "wasm/boundary.h"

// The first two find their arguments in the outbox. A rule hands back its answers through `answer`.
bool WG_IMPORT(rule)(int rules, bool is_forward, int inputs, wg_list *answers);
int WG_IMPORT(batched)(int rules);
void WG_IMPORT(forget)(int rules);

static bool post(const wg_list *tensors) {
  wg_post_tensors(tensors->at, tensors->count);
  return !wg_failed();
}

static int unless_thrown(int result) { return result ? result : wg_fail(WG_HOST, "a rule threw"); }

static void rule(int rules, wg_mode mode, int inputs, const wg_list *arguments, wg_list *answers) {
  if (post(arguments)) unless_thrown(wg_host_rule(rules, mode == WG_FORWARD, inputs, answers));
}

static int batched(int rules, const wg_list *inputs) {
  return post(inputs) ? unless_thrown(wg_host_batched(rules)) : 0;
}
static void forget(int rules) { wg_host_forget(rules); }

__attribute__((constructor)) static void connect(void) {
  static const wg_host_calls calls = {rule, batched};
  wg_host = &calls;
  wg_forget_rules = forget;
}

static void push_all(wg_list *list, wg_tensor *const *tensors, int count) {
  for (int i = 0; tensors && i < count; i++) wg_list_push(list, tensors[i]);
}

bool WG_EXPORT(answer)(wg_list *answers, int count) {
  wg_mark mark = wg_mark_temporaries();
  push_all(answers, wg_take_operands(count), count);
  return wg_finish(mark);
}

// The slots hold the results. Posts the node's outputs.
bool WG_EXPORT(checkpoint)(const wg_trace *captured, int outputs) {
  wg_mark mark = wg_mark_temporaries();
  wg_list results = {0};
  push_all(&results, wg_take_operands(outputs), outputs);
  wg_checkpoint(captured, &results);
  post(&results);
  wg_list_free(&results);
  return wg_finish(mark);
}

// The slots hold the results, the inputs and their aliases, and then comes the name. Posts the node's
// outputs.
bool WG_EXPORT(custom_op)(const wg_trace *captured, int rules, bool has_backward, bool has_jvp, int inputs,
                          int outputs) {
  wg_mark mark = wg_mark_temporaries();
  int count = outputs + 2 * inputs;
  wg_tensor **slots = wg_take_operands(count);
  wg_definition definition = {wg_text_after(count), rules, {has_backward, has_jvp}};
  if (slots) definition.arguments = (wg_arguments){slots + outputs, slots + outputs + inputs, inputs};
  wg_list results = {0};
  push_all(&results, slots, outputs);
  wg_custom_op(&definition, captured, &results);
  post(&results);
  wg_list_free(&results);
  return wg_finish(mark);
}

// The slots hold the output and `count` inputs, and then comes the name.
bool WG_EXPORT(declare)(wg_trace *tape, int rules, bool has_backward, int count) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **slots = wg_take_operands(1 + count);
  wg_definition definition = {
      wg_text_after(1 + count), rules, {has_backward}, {slots ? slots + 1 : NULL, NULL, count}};
  wg_declare(&definition, tape, slots ? slots[0] : NULL);
  return wg_finish(mark);
}

// The slots hold a rule's answer and the tensors that it read, and then comes the name.
wg_tensor *WG_EXPORT(after_reading)(int count) {
  wg_mark mark = wg_mark_temporaries();
  return wg_hand_over(mark, wg_after_reading(wg_text_after(count), wg_take_operands(count), count));
}
