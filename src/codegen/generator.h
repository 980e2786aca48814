// The code generator, a pass of jit that writes WebAssembly.
//
// rewrite.c, batch.c and group.c pick the steps. straight.c and nest.c write a function for each group,
// element by element (elements.c), from instructions (instructions.c) on values in locals (function.c).
// encode.c makes the module.
#pragma once

#include "compile/plan.h"

extern const wg_code_generator wg_wasm_generator;

// Told why the platform would not compile a module. The plan is then made again, without generated code.
extern void (*wg_report_refusal)(const char *why);
