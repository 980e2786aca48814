// The libFuzzer target for tensor programs: npm run fuzz.
#include "program_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try_program((const char *)data, size);
  return 0;
}
