// Modules that join the engine while it runs: families, and code that is written at run time.
// js/wasm/link.ts instantiates them on the calling thread, and js/threads/worker-source.ts on the workers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A WebAssembly module in the binary format.
//
// It imports the heap as "env" "memory", with a maximum of 65,536 pages. Whether that is shared is set for
// it. It imports a function of the engine under any name that is its own, and `imports` says which. It
// exports its functions as "0", "1" and so on. It must not import the table, which in Node 20 would keep it
// alive for good.
typedef struct {
  const uint8_t *bytes;
  size_t length;
  const uintptr_t *imports; // the address of each import, in the module's order, and 0 for the memory
  int import_count;
  int functions;
  bool for_workers; // a task of kernels/parallel.h may call it
} wg_code;

typedef struct wg_module {
  struct wg_module *next;
  uint32_t serial;
  uintptr_t first_slot; // its functions lie in the table from here on
  char *data;           // a family's static variables
  wg_code code;
  size_t block_bytes;
} wg_module;

enum { WG_MAX_REFUSAL = 160 };

// Compiles and links a copy of the code. It gives NULL in two cases. A full heap fails as usual. If the
// platform refuses the code, as a native build always does, nothing has failed, and `why` has the reason.
wg_module *wg_link(const wg_code *code, char why[WG_MAX_REFUSAL]);

// The function that is exported as `i`, to be cast to its type.
static inline void (*wg_linked(const wg_module *module, int i))(void) {
  return (void (*)(void))(module->first_slot + i); // NOLINT(performance-no-int-to-ptr): it is a slot
}

// Frees the module and its slots. NULL is ignored. Neither this nor wg_link may be called by a task.
void wg_unlink(wg_module *module);

// ---- For the host

// Lists a module, with slots, zeroed data and room for its bytes, which are not copied.
wg_module *wg_new_module(const wg_code *code, size_t data_bytes);

// In the order of their slots.
extern wg_module *wg_modules;

// The slots that the core's own functions take.
extern uintptr_t wg_core_slots;
