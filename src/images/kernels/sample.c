#include "images/kernels/sample.h"

#include "kernels/common.h"
#include "kernels/parallel.h"

#define TEMPLATE "images/kernels/sample_template.h"
#include "kernels/each_float.h"

void wg_sample(const wg_sampling *job) {
  int32_t rows = job->batch * (job->made == WG_SAMPLED_W ? job->taps : job->channels);
  wg_parallel_ranges(FOR_DTYPE(job->dtype, sample_rows), (void *)job, rows,
                     (double)job->batch * job->channels * job->taps * job->points * WG_ELEMENT_WORK);
}
