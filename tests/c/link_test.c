// The list of linked modules, and the slots that it deals out.
#include <string.h>

#include "check.h"
#include "core/error.h"
#include "core/link.h"
#include "core/memory.h"

enum { CORE_SLOTS = 100, DATA_BYTES = 300 };

static wg_module *listed(int functions) {
  return wg_new_module(&(wg_code){.length = 7, .functions = functions}, DATA_BYTES);
}

static void test_slots_go_to_the_first_gap_that_fits(void) {
  wg_module *a = listed(3), *b = listed(2), *c = listed(1);
  CHECK(a->first_slot == CORE_SLOTS && b->first_slot == CORE_SLOTS + 3 && c->first_slot == CORE_SLOTS + 5);
  wg_unlink(b);
  wg_module *wide = listed(3), *narrow = listed(2);
  CHECK(wide->first_slot == CORE_SLOTS + 6 && narrow->first_slot == CORE_SLOTS + 3);
  CHECK((uintptr_t)wide->data % 128 == 0 && !memcmp(wide->data, (char[DATA_BYTES]){0}, DATA_BYTES));
  wg_unlink(a), wg_unlink(wide), wg_unlink(c), wg_unlink(narrow);
}

static void test_a_refusal_is_no_failure(void) {
  char why[WG_MAX_REFUSAL];
  CHECK(!wg_link(&(wg_code){(const uint8_t[]){0, 'a', 's', 'm'}, 4, .functions = 1}, why));
  CHECK(strstr(why, "native") && !wg_failed());
}

int main(void) {
  wg_core_slots = CORE_SLOTS;
  test_slots_go_to_the_first_gap_that_fits();
  test_a_refusal_is_no_failure();
  CHECK(!wg_modules && wg_allocated_bytes == 0);
  return CHECK_DONE();
}
