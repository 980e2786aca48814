// A family of the debug build, with one of each thing that a family may have. families.debug.mjs tests it.
#include "core/link.h"
#include "kernels/parallel.h"
#include "ops/classes.h"
#include "wasm/boundary.h"

#include <string.h>

// An op, whose loop the core calls on every thread.
WG_FUNCTION(cube, (a * a * a), "dx = g * 3 * x^2", wg_mul(g, wg_mul(3, wg_square(x))))

// A variable, an export and an import.
static int32_t factor = 1;
int32_t WG_IMPORT(factor)(void);
void WG_EXPORT(ask_for_factor)(void) { factor = wg_host_factor(); }

// A task that reads the variable, and uses the stack and a function of the core.
static void count_digits(void *counts, int32_t chunk) {
  char text[16] = {0};
  for (int i = 0, rest = chunk * factor; rest; rest /= 10) text[i++] = '0';
  ((int32_t *)counts)[chunk] = (int32_t)strlen(text);
}

void WG_EXPORT(count_digits)(int32_t *counts, int32_t chunks) {
  wg_parallel(count_digits, counts, chunks, __builtin_inf());
}

// Links the code, whose second import is count_digits, and runs its function as a task.
bool WG_EXPORT(run_code)(const uint8_t *bytes, size_t length, int32_t *counts, int32_t chunks) {
  char why[WG_MAX_REFUSAL];
  const uintptr_t imports[] = {0, (uintptr_t)count_digits};
  wg_module *module = wg_link(&(wg_code){bytes, length, imports, 2, 1, true}, why);
  if (!module) return wg_fail(WG_ARGUMENT, "%s", why);
  wg_parallel((void (*)(void *, int32_t))wg_linked(module, 0), counts, chunks, __builtin_inf());
  wg_unlink(module);
  return true;
}
