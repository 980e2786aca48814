// Exports: tensor programs. JS keeps a program as its text, and parses it for each use.
#include "program/program.h"
#include "wasm/boundary.h"

// The text is in the inbox.
wg_program *WG_EXPORT(program_parse)(size_t length) { return wg_parse(wg_text_after(0), length); }
void WG_EXPORT(program_free)(wg_program *program) { wg_program_free(program); }
const char *WG_EXPORT(program_print)(wg_program *program) { return wg_print(program, program->first); }

// The slots hold the inputs. Posts the results of every statement.
bool WG_EXPORT(program_run)(wg_program *program, int inputs, bool in_float64) {
  wg_mark mark = wg_mark_temporaries();
  wg_context outer = wg_now;
  wg_list results = {0};
  wg_now.default_dtype = in_float64 ? WG_FLOAT64 : WG_FLOAT32;
  wg_now.widens = in_float64;
  wg_run(program, wg_take_operands(inputs), &results);
  wg_now = outer;
  wg_post_tensors(results.at, results.count);
  wg_list_free(&results);
  return wg_finish(mark);
}

void WG_EXPORT(program_ask)(wg_statement *statement) { statement->is_asked = true; }

const wg_statement *WG_EXPORT(program_shapeless)(wg_program *program, wg_statement *output) {
  return wg_mark_needed(program, output);
}

static void post(wg_flow flow) { wg_post(0, flow); }

// Gives the backward program's text, and posts the flow at each asked statement.
const char *WG_EXPORT(program_backward)(wg_program *program, wg_statement *output) {
  wg_mark mark = wg_mark_temporaries();
  const char *text = wg_print(program, wg_backward(program, output, post));
  return wg_finish(mark) ? text : NULL;
}
