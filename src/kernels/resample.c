#include "kernels/resample.h"

#include "kernels/parallel.h"
#include "kernels/plane.h"
#include "kernels/scratch.h"

#define TEMPLATE "kernels/resample_template.h"
#include "kernels/each_float.h"

// Along the last dim, this many lanes are transposed at a time, so that a tap takes them in vectors.
enum { LANE_BLOCK = 32 };

static void add_taps(void *context, int32_t first, int32_t count) {
  const wg_tapping *job = context;
  wg_dtype dtype = job->dtype;
  int32_t from = job->in.length, to = job->length, inner = job->in.inner;
  int32_t fitting = (int32_t)(WG_PATCH_BYTES / sizeof(double)) / (from > to ? from : to);
  wg_kernel_scratch *scratch = wg_own_scratch();
  FOR_BLOCKS(block, lanes, count, inner == 1 && fitting ? smaller(fitting, LANE_BLOCK) : 1) {
    wg_matrix out = {element_at(job->out, dtype, (ptrdiff_t)(first + block) * to * inner), 1, to};
    wg_matrix x = {element_at(job->x, dtype, (ptrdiff_t)(first + block) * from * inner), 1, from};
    if (lanes == 1) {
      FOR_DTYPE(dtype, add_rows)(job, (void *)out.data, x.data, inner);
      continue;
    }
    wg_matrix sums = {scratch->panels, lanes, 1};
    wg_copy_plane(dtype, from, lanes, (wg_matrix){scratch->patches, lanes, 1}, x);
    wg_copy_plane(dtype, to, lanes, sums, out);
    FOR_DTYPE(dtype, add_rows)(job, scratch->panels, scratch->patches, lanes);
    wg_copy_plane(dtype, lanes, to, transposed(out), transposed(sums));
  }
}

void wg_add_taps(const wg_tapping *job) {
  wg_parallel_ranges(add_taps, (void *)job, job->in.outer,
                     (double)job->in.outer * job->count * job->in.inner * WG_ELEMENT_WORK);
}
