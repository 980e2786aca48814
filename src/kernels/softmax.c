#include "kernels/softmax.h"

#include "kernels/common.h"
#include "kernels/parallel.h"
#include "kernels/plane.h"
#include "kernels/vmath.h"

typedef enum { SOFTMAX, LOG_SOFTMAX, CROSS_ENTROPY, CROSS_ENTROPY_SLOPE } result_kind;

typedef struct {
  result_kind kind;
  wg_lanes lanes;
  void *out;
  const void *in, *scale;
  const int32_t *labels;
} job;

// Exponentials are summed in blocks of this many vectors, which keeps the error of a long lane small.
enum { SUM_BLOCK = 256 };
enum { SHORT_LANE = 10, SHORT_BLOCK = 32 };
enum { WORK_AN_ELEMENT = 8 * WG_ELEMENT_WORK };

#define TEMPLATE "kernels/softmax_template.h"
#include "kernels/each_float.h"

static void run(wg_dtype dtype, job work) {
  wg_lanes lanes = work.lanes;
  if (has_no_elements(lanes)) return;
  int32_t groups = lanes.outer * blocks_in(lanes.inner, WG_BY_FLOAT(dtype, 4, 2));
  bool is_short = lanes.inner == 1 && lanes.length <= SHORT_LANE;
  wg_parallel_ranges(is_short ? FOR_DTYPE(dtype, softmax_short_lanes) : FOR_DTYPE(dtype, softmax_groups),
                     &work, groups, (double)lanes.outer * lanes.length * lanes.inner * WORK_AN_ELEMENT);
}

void wg_softmax_lanes(wg_dtype dtype, wg_lanes lanes, bool logarithm, void *out, const void *in) {
  run(dtype, (job){logarithm ? LOG_SOFTMAX : SOFTMAX, lanes, out, in});
}

void wg_cross_entropy_lanes(wg_dtype dtype, wg_lanes lanes, void *out, const void *logits,
                            const int32_t *labels) {
  run(dtype, (job){CROSS_ENTROPY, lanes, out, logits, .labels = labels});
}

void wg_cross_entropy_slope_lanes(wg_dtype dtype, wg_lanes lanes, void *out, const void *logits,
                                  const int32_t *labels, const void *scale) {
  run(dtype, (job){CROSS_ENTROPY_SLOPE, lanes, out, logits, scale, labels});
}
