#include "kernels/resample.h"

#include "kernels/common.h"
#include "kernels/parallel.h"

// Where the inner rows are short, a tap goes down this many lanes instead, which all stay in the cache.
enum { SHORT_ROW = 8, LANE_BLOCK = 32 };

#define TEMPLATE "kernels/resample_template.h"
#include "kernels/each_float.h"

void wg_add_taps(const wg_tapping *job) {
  wg_parallel_ranges(FOR_DTYPE(job->dtype, add_taps), (void *)job, job->in.outer,
                     (double)job->in.outer * job->count * job->in.inner * WG_ELEMENT_WORK);
}
