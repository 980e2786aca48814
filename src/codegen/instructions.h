// Element-wise ops as WebAssembly's own instructions. An op that is not among them is a call of its loop.
#pragma once

#include "codegen/function.h"

// clang-format off
typedef enum {
  WG_V_END,
  WG_V_A, WG_V_B, WG_V_C, WG_V_ZERO, WG_V_ONE,                                              // of no operand
  WG_V_NEG, WG_V_ABS, WG_V_SQRT, WG_V_FLOOR, WG_V_CEIL, WG_V_TRUNC, WG_V_ROUND,             // of one
  WG_V_ADD, WG_V_SUB, WG_V_MUL, WG_V_DIV, WG_V_AT_LEAST, WG_V_AT_MOST, WG_V_AND, WG_V_AND_NOT, WG_V_OR,
  WG_V_EQ, WG_V_NE, WG_V_LT, WG_V_GT, WG_V_LE, WG_V_GE,                                     // of two
  WG_V_SELECT,                                                                              // of three
} wg_instruction;
// clang-format on

// Whether the node is element-wise, in dtypes that generated code has.
bool wg_is_elementwise(const wg_node *n);

// Whether such a node takes a call.
bool wg_needs_call(const wg_node *n);

// Whether a node takes a root, a division or a call.
bool wg_is_costly(const wg_node *n);

wg_value wg_elementwise(wg_function *f, const wg_node *n, const wg_value *operands);

// One instruction. The mask that it gives or takes has lanes as wide as the dtype's.
wg_value wg_compute(wg_function *f, wg_instruction instruction, wg_dtype dtype, const wg_value *operands);

// The same as these ops give.
wg_value wg_extreme(wg_function *f, bool is_max, wg_dtype dtype, wg_value a, wg_value b);

// A bool as a mask with lanes as wide as the dtype's.
wg_value wg_widened(wg_function *f, wg_value mask, wg_dtype dtype);

#define WG_COMPUTE(f, instruction, dtype, ...) \
  wg_compute(f, WG_V_##instruction, dtype, (wg_value[]){__VA_ARGS__})
