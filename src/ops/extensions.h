// An extension is an op with the name and the params of another, and then more. A call goes to it only if it
// gives one of those, so an option that is seldom given costs the plain op nothing.
#pragma once

#include "ops/classes.h"

#define WG_EXTENSION(id, ...)                                                       \
  extern wg_op wg_op_##id;                                                          \
  static wg_op id##_extension = {.name = #id, .extends = &wg_op_##id, __VA_ARGS__}; \
  __attribute__((constructor)) static void extend_##id(void) { wg_register(&id##_extension); }
