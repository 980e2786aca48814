// WebAssembly's binary format: as much of it as generated code needs.
#pragma once

#include "core/link.h"
#include "core/memory.h"
#include "kernels/map.h"

typedef WG_ARRAY(uint8_t) wg_bytes;

void wg_put(wg_bytes *to, const void *bytes, size_t count);
void wg_put_byte(wg_bytes *to, int byte);
void wg_put_unsigned(wg_bytes *to, uint32_t number); // in LEB128, as is the next
void wg_put_signed(wg_bytes *to, int32_t number);
void wg_bytes_free(wg_bytes *bytes);

// An opcode, and the index or other number that follows it.
void wg_put_with(wg_bytes *to, int opcode, uint32_t number);

// An instruction on vectors. Their opcodes follow a prefix.
void wg_put_simd(wg_bytes *to, int opcode);

enum {
  WASM_LOOP = 0x03,
  WASM_END = 0x0b,
  WASM_BR_IF = 0x0d,
  WASM_CALL = 0x10,
  WASM_SELECT = 0x1b,
  WASM_LOCAL_GET = 0x20,
  WASM_LOCAL_SET = 0x21,
  WASM_LOCAL_TEE = 0x22,
  WASM_I32_LOAD = 0x28,
  WASM_I32_CONST = 0x41,
  WASM_I32_LT_S = 0x48,
  WASM_I32_ADD = 0x6a,
  WASM_I32_MUL = 0x6c,
};

enum { WASM_NO_RESULT = 0x40, WASM_V128 = 0x7b, WASM_I32 = 0x7f };

// Those that go by the size of a lane are for 1 byte, and are followed by those for 2, 4 and 8.
enum {
  SIMD_LOAD = 0,
  SIMD_LOAD_SPLAT = 7,
  SIMD_STORE = 11,
  SIMD_CONST = 12,
  SIMD_SHUFFLE = 13,
  SIMD_I32_SPLAT = 17,
  SIMD_LOAD_LANE = 84,
  SIMD_STORE_LANE = 88,
  SIMD_F64_TO_F32 = 94,
  SIMD_F32_TO_F64 = 95,
  SIMD_I8_NEG = 97,
  SIMD_F32_TO_I32 = 248,
  SIMD_I32_TO_F32 = 250,
  SIMD_F64_TO_I32 = 252,
  SIMD_I32_TO_F64 = 254,
};

// A module in the making. Each function takes four i32, and each import is a wg_loop of the engine.
typedef struct {
  wg_bytes bodies;
  int functions;
  WG_ARRAY(uintptr_t) imports;
} wg_module_text;

// The index of that import, which is added if it is new.
int wg_import_loop(wg_module_text *module, wg_loop *loop);

// `types` has a byte for each local after the parameters.
void wg_add_function(wg_module_text *module, const wg_bytes *types, const wg_bytes *code);

// As wg_link. It empties `module`.
wg_module *wg_link_text(wg_module_text *module, bool for_workers, char why[WG_MAX_REFUSAL]);
void wg_module_text_free(wg_module_text *module);
