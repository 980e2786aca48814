// The fuzzer's seeds and findings, from tests/fixtures/programs/: each whole, cut short, and short of memory.
#include "check.h"
#include "program_checks.h"

#include <dirent.h>

static void check_text(const char *text, size_t length, bool is_seed) {
  wg_error_kind usual = try_program(text, length);
  if (!CHECK(!is_seed || usual == WG_OK)) printf("%s\n", wg_first_error.message);
  for (size_t cut = 0; cut < length; cut++) try_program(text, cut);
  for (long allowed = 1;; allowed += 1 + allowed / 200) {
    wg_allocations_until_failure = allowed;
    wg_error_kind kind = try_program(text, length);
    bool has_failed = wg_allocations_until_failure <= 0;
    wg_allocations_until_failure = 0;
    CHECK(kind == usual || (has_failed && kind == WG_OUT_OF_MEMORY));
    if (!has_failed) return;
  }
}

int main(void) {
  static char path[300], text[1 << 16];
  DIR *folder = opendir("tests/fixtures/programs");
  for (struct dirent *entry; folder && (entry = readdir(folder));) {
    snprintf(path, sizeof path, "tests/fixtures/programs/%s", entry->d_name);
    FILE *file = entry->d_name[0] == '.' ? NULL : fopen(path, "rb");
    if (!file) continue;
    check_text(text, fread(text, 1, sizeof text, file), !strncmp(entry->d_name, "seed", 4));
    fclose(file);
  }
  if (folder) closedir(folder);
  return CHECK_DONE();
}
