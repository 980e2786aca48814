#include "codegen/encode.h"

#include "core/error.h"
#include "core/text.h"

#include <string.h>

void wg_put(wg_bytes *to, const void *bytes, size_t count) {
  while (to->count + count > (size_t)to->capacity) {
    uint8_t *larger = wg_failed() ? NULL : wg_make_room(to->at, to->capacity, &to->capacity, 1);
    if (!larger) return;
    to->at = larger;
  }
  if (to->at && bytes) memcpy(to->at + to->count, bytes, count);
  to->count += (int)count;
}

void wg_put_byte(wg_bytes *to, int byte) {
  if (to->count < to->capacity)
    to->at[to->count++] = (uint8_t)byte;
  else
    wg_put(to, &(uint8_t){(uint8_t)byte}, 1);
}

void wg_put_unsigned(wg_bytes *to, uint32_t number) {
  for (; number > 127; number >>= 7) wg_put_byte(to, (int)(number & 127) | 128);
  wg_put_byte(to, (int)number);
}

void wg_put_signed(wg_bytes *to, int32_t number) {
  for (; number < -64 || number > 63; number >>= 7) wg_put_byte(to, (number & 127) | 128);
  wg_put_byte(to, number & 127);
}

void wg_bytes_free(wg_bytes *bytes) {
  WG_FREE_ARRAY(*bytes);
  *bytes = (wg_bytes){0};
}

void wg_put_with(wg_bytes *to, int opcode, uint32_t number) {
  wg_put_byte(to, opcode);
  wg_put_unsigned(to, number);
}

void wg_put_simd(wg_bytes *to, int opcode) { wg_put_with(to, 0xfd, opcode); }

// ---- Modules ----

int wg_import_loop(wg_module_text *module, wg_loop *loop) {
  int index = 0;
  while (index < module->imports.count && module->imports.at[index] != (uintptr_t)loop) index++;
  if (index == module->imports.count) WG_PUSH(module->imports, (uintptr_t)loop);
  return index;
}

// Appends `part` after its length, and empties it.
static void put_sized(wg_bytes *to, wg_bytes *part) {
  wg_put_unsigned(to, part->count);
  wg_put(to, part->at, part->count);
  wg_bytes_free(part);
}

void wg_add_function(wg_module_text *module, const wg_bytes *types, const wg_bytes *code) {
  wg_bytes body = {0}, runs = {0}; // locals are declared in runs of one type
  int run_count = 0;
  for (int first = 0, end = 0; first < types->count; first = end, run_count++) {
    while (end < types->count && types->at[end] == types->at[first]) end++;
    wg_put_unsigned(&runs, end - first);
    wg_put_byte(&runs, types->at[first]);
  }
  wg_put_unsigned(&body, run_count);
  wg_put(&body, runs.at, runs.count);
  wg_put(&body, code->at, code->count);
  wg_put_byte(&body, WASM_END);
  put_sized(&module->bodies, &body);
  wg_bytes_free(&runs);
  module->functions++;
}

static void put_number_as_name(wg_bytes *to, int number) {
  char name[sizeof "2147483647"];
  int length = wg_format(name, sizeof name, "%d", number);
  wg_put_unsigned(to, length);
  wg_put(to, name, length);
}

enum { TYPES = 1, IMPORTS = 2, FUNCTIONS = 3, EXPORTS = 7, CODE = 10 }; // the sections
enum { OWN_TYPE, LOOP_TYPE };

static void put_section(wg_bytes *to, int id, wg_bytes *content) {
  wg_put_byte(to, id);
  put_sized(to, content);
}

static void encode(const wg_module_text *module, wg_bytes *to) {
  static const uint8_t header[] = {0, 'a', 's', 'm', 1, 0, 0, 0};
  static const uint8_t types[] = {2, 0x60, 4, WASM_I32, WASM_I32, WASM_I32, WASM_I32,
                                  0, 0x60, 3, WASM_I32, WASM_I32, WASM_I32, 0};
  static const uint8_t memory[] = {3, 'e', 'n', 'v', 6, 'm', 'e', 'm', 'o', 'r', 'y', 2, 1, 0, 0x80, 0x80, 4};
  int imports = module->imports.count;
  wg_bytes section = {0};
  wg_put(to, header, sizeof header);
  wg_put(&section, types, sizeof types);
  put_section(to, TYPES, &section);

  wg_put_unsigned(&section, imports + 1);
  for (int i = 0; i < imports; i++) {
    wg_put(&section, memory, sizeof "env");
    put_number_as_name(&section, i);
    wg_put_with(&section, 0, LOOP_TYPE);
  }
  wg_put(&section, memory, sizeof memory);
  put_section(to, IMPORTS, &section);

  wg_put_unsigned(&section, module->functions);
  for (int i = 0; i < module->functions; i++) wg_put_byte(&section, OWN_TYPE);
  put_section(to, FUNCTIONS, &section);

  wg_put_unsigned(&section, module->functions);
  for (int i = 0; i < module->functions; i++) {
    put_number_as_name(&section, i);
    wg_put_with(&section, 0, imports + i);
  }
  put_section(to, EXPORTS, &section);

  wg_put_unsigned(&section, module->functions);
  wg_put(&section, module->bodies.at, module->bodies.count);
  put_section(to, CODE, &section);
}

wg_module *wg_link_text(wg_module_text *module, bool for_workers, char why[WG_MAX_REFUSAL]) {
  wg_bytes bytes = {0};
  encode(module, &bytes);
  WG_PUSH(module->imports, 0); // the memory
  wg_code code = {bytes.at,          bytes.count, module->imports.at, module->imports.count,
                  module->functions, for_workers};
  wg_module *linked = wg_failed() ? NULL : wg_link(&code, why);
  wg_bytes_free(&bytes);
  wg_module_text_free(module);
  return linked;
}

void wg_module_text_free(wg_module_text *module) {
  wg_bytes_free(&module->bodies);
  WG_FREE_ARRAY(module->imports);
  *module = (wg_module_text){0};
}
