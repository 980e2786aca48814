#include "core/link.h"

#include "core/host.h"
#include "core/memory.h"
#include "core/text.h"
#include "kernels/workers.h"

#include <string.h>

#ifdef __wasm__
bool WG_IMPORT(link)(wg_module *module, char *why);
void WG_IMPORT(unlink)(wg_module *module);
#else
static bool wg_host_link(wg_module *module, char *why) {
  (void)module;
  wg_format(why, WG_MAX_REFUSAL, "a native build cannot run WebAssembly");
  return false;
}
static void wg_host_unlink(wg_module *module) { (void)module; }
#endif

enum { DATA_ALIGNMENT = 128 }; // scripts/lib/embed.mjs checks that it is enough

wg_module *wg_modules;
uintptr_t wg_core_slots;

// Puts it in the first gap that is wide enough.
static void find_slots(wg_module *module) {
  wg_module **place = &wg_modules;
  uintptr_t slot = wg_core_slots;
  for (; *place && (*place)->first_slot < slot + module->code.functions; place = &(*place)->next)
    slot = (*place)->first_slot + (*place)->code.functions;
  module->first_slot = slot, module->next = *place;
  *place = module;
}

wg_module *wg_new_module(const wg_code *code, size_t data_bytes) {
  static uint32_t serial;
  size_t import_bytes = code->import_count * sizeof *code->imports;
  size_t block_bytes = sizeof(wg_module) + import_bytes + code->length + DATA_ALIGNMENT + data_bytes;
  wg_module *module = wg_allocate(block_bytes);
  if (!module) return NULL;
  uintptr_t *imports = (uintptr_t *)(module + 1);
  char *bytes = (char *)imports + import_bytes, *end = bytes + code->length;
  *module = (wg_module){.serial = ++serial, .code = *code, .block_bytes = block_bytes};
  module->code.imports = import_bytes ? memcpy(imports, code->imports, import_bytes) : imports;
  module->code.bytes = (uint8_t *)bytes;
  module->data = memset(end + -(uintptr_t)end % DATA_ALIGNMENT, 0, data_bytes);
  find_slots(module);
  if (code->for_workers) wg_relink_workers();
  return module;
}

wg_module *wg_link(const wg_code *code, char why[WG_MAX_REFUSAL]) {
  why[0] = '\0';
  wg_module *module = wg_new_module(code, 0);
  if (!module) return NULL;
  memcpy((uint8_t *)module->code.bytes, code->bytes, code->length);
  if (wg_host_link(module, why)) return module;
  wg_unlink(module);
  return NULL;
}

void wg_unlink(wg_module *module) {
  if (!module) return;
  wg_module **place = &wg_modules;
  while (*place != module) place = &(*place)->next;
  *place = module->next;
  wg_host_unlink(module);
  if (module->code.for_workers) wg_relink_workers();
  wg_free(module, module->block_bytes);
}
