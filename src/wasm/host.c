// Exports and imports for ops whose rules are written in JS.
//
// A JS exception must never unwind through C. An import catches it and gives 0, the engine fails with
// WG_HOST and cleans up, and JS throws the exception again afterwards.
#include "transform/subroutine.h"
#include "wasm/boundary.h"

// Each finds its arguments in the outbox. The first two hand back their answers through `answer`.
bool WG_IMPORT(backward)(int rules, wg_list *answers);
bool WG_IMPORT(jvp)(int rules, wg_list *answers);
int WG_IMPORT(batched)(int rules);
void WG_IMPORT(forget)(int rules);

static bool post(const wg_list *arguments) {
  wg_post_tensors(arguments->at, arguments->count);
  return !wg_failed();
}

static int unless_thrown(int result) { return result ? result : wg_fail(WG_HOST, "a rule threw"); }

static void backward(int rules, const wg_list *arguments, wg_list *answers) {
  if (post(arguments)) unless_thrown(wg_host_backward(rules, answers));
}

static void jvp(int rules, const wg_list *arguments, wg_list *answers) {
  if (post(arguments)) unless_thrown(wg_host_jvp(rules, answers));
}

static int batched(int rules, const wg_list *inputs) {
  return post(inputs) ? unless_thrown(wg_host_batched(rules)) : 0;
}
static void forget(int rules) { wg_host_forget(rules); }

__attribute__((constructor)) static void connect(void) {
  static const wg_host_calls calls = {backward, jvp, batched, forget};
  wg_host = &calls;
}

bool WG_EXPORT(answer)(wg_list *answers, int count) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **slots = wg_take_operands(count);
  for (int i = 0; slots && i < count; i++) wg_list_push(answers, slots[i]);
  return wg_finish(mark);
}

// The slots hold the result, `count` inputs and their aliases, and then comes the name.
wg_tensor *WG_EXPORT(subroutine)(const wg_trace *captured, int rules, bool has_backward, bool has_jvp,
                                 int count) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **slots = wg_take_operands(1 + 2 * count);
  wg_definition definition = {
      wg_text_after(1 + 2 * count),     rules, has_backward, has_jvp, slots ? slots + 1 : NULL,
      slots ? slots + 1 + count : NULL, count};
  return wg_hand_over(mark, wg_subroutine(&definition, captured, slots ? slots[0] : NULL));
}

// The slots hold the output and `count` inputs, and then comes the name.
bool WG_EXPORT(declare)(wg_trace *tape, int rules, bool has_backward, int count) {
  wg_mark mark = wg_mark_temporaries();
  wg_tensor **slots = wg_take_operands(1 + count);
  wg_definition definition = {wg_text_after(1 + count), rules, has_backward, false,
                              slots ? slots + 1 : NULL, NULL,  count};
  wg_declare(&definition, tape, slots ? slots[0] : NULL);
  return wg_finish(mark);
}

// The slots hold a rule's answer and the tensors that it read, and then comes the name.
wg_tensor *WG_EXPORT(after_reading)(int count) {
  wg_mark mark = wg_mark_temporaries();
  return wg_hand_over(mark, wg_after_reading(wg_text_after(count), wg_take_operands(count), count));
}
