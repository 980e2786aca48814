#include "fft/kernels/stages.h"

#include "kernels/common.h"
#include "kernels/parallel.h"
#include "kernels/scratch.h"

#define TEMPLATE "fft/kernels/stages_template.h"
#include "kernels/each_float.h"

static void tabulate(wg_dtype dtype, void *table, int32_t count, const wg_roots *roots, int32_t step) {
  FOR_DTYPE(dtype, tabulate)(table, count, roots, step);
}

void wg_transform_lines(const wg_lines *lines) {
  int32_t count = lines->outer * lines->middle * lines->inner;
  tabulate(lines->dtype, lines->twiddles, lines->length, lines->roots, lines->middle);
  wg_parallel_ranges(FOR_DTYPE(lines->dtype, transform_groups), (void *)lines,
                     blocks_in(count, WG_BY_FLOAT(lines->dtype, 4, 2)),
                     8.0 * WG_ELEMENT_WORK * count * lines->length);
}

void wg_untangle(const wg_halves *halves) {
  tabulate(halves->dtype, halves->twiddles, halves->half / 2 + 1, halves->roots, 1);
  wg_parallel_ranges(FOR_DTYPE(halves->dtype, untangle_rows), (void *)halves, halves->rows,
                     2.0 * WG_ELEMENT_WORK * halves->rows * halves->half);
}

void wg_modulate(wg_dtype dtype, int32_t length, void *out, int32_t out_step, const void *in, int32_t in_step,
                 const void *factors) {
  FOR_DTYPE(dtype, modulate)(length, out, out_step, in, in_step, factors);
}
