// Exports for the modules of core/link.h. js/wasm/link.ts is the other side.
#include "core/link.h"
#include "kernels/parallel.h"
#include "wasm/boundary.h"

void WG_EXPORT(set_core_slots)(uintptr_t count) { wg_core_slots = count; }
wg_module *WG_EXPORT(first_module)(void) { return wg_modules; }

// `imports` is what scripts/list-imports.mjs wrote: a count, and then the addresses.
wg_module *WG_EXPORT(new_family)(const uintptr_t *imports, size_t length, int functions, size_t data_bytes) {
  return wg_new_module(&(wg_code){NULL, length, imports + 1, (int)imports[0], functions, true}, data_bytes);
}

void WG_EXPORT(unlink_module)(wg_module *module) { wg_unlink(module); }

// For tests, which write modules of their own, and run their functions as tasks.
wg_module *WG_EXPORT(link_module)(const wg_code *code, char *why) { return wg_link(code, why); }

void WG_EXPORT(run_task)(void (*task)(void *context, int32_t chunk), void *context, int32_t chunks) {
  wg_parallel(task, context, chunks, __builtin_inf());
}
