// An export and an import for the code generator.
#include "codegen/generator.h"
#include "wasm/boundary.h"

void WG_IMPORT(refused)(const char *why);

static void refused(const char *why) { wg_host_refused(why); }

__attribute__((constructor)) static void connect(void) {
  wg_report_refusal = refused;
  wg_linked_generator = &wg_wasm_generator;
}

// Plans are interpreted while it is off.
void WG_EXPORT(generate_code)(bool on) { wg_generator_of_code = on ? &wg_wasm_generator : NULL; }
