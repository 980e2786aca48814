#include "images/kernels/ctc.h"

#include "kernels/common.h"
#include "kernels/parallel.h"
#include "kernels/vmath.h"

// A path's states are the labels, with a blank before and after each. A row of them has this margin on both
// sides.
enum { MARGIN = 8 };

// The rows of an example's work: where a path may skip a blank, two for the backward pass, and those of the
// forward pass.
enum { SKIPS, BACKWARD, FORWARD = 3 };

static int32_t forward_rows(const wg_ctc_example *e) { return e->slopes ? e->frames + 1 : 2; }

double wg_ctc_work(const wg_ctc_example *e) {
  return (2.0 * e->label_count + 1 + 2 * MARGIN) * ((double)FORWARD + forward_rows(e));
}

static int32_t class_of(const wg_ctc_batch *batch, const wg_ctc_example *e, int32_t state) {
  return state % 2 ? e->labels[state / 2] : batch->blank;
}

#define TEMPLATE "images/kernels/ctc_template.h"
#include "kernels/each_float.h"

void wg_ctc(const wg_ctc_batch *batch) {
  double cells = 0;
  for (int32_t i = 0; i < batch->count; i++)
    cells += (2.0 * batch->examples[i].label_count + 1) * batch->examples[i].frames;
  wg_parallel(FOR_DTYPE(batch->dtype, ctc), (void *)batch, batch->count, cells * 16 * WG_ELEMENT_WORK);
}
