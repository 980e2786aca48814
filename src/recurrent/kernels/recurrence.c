#include "recurrent/kernels/recurrence.h"

#include "kernels/common.h"
#include "kernels/parallel.h"

// Examples do not meet, so a thread takes this many through all the steps and never waits for another.
enum { EXAMPLES = 16 };

typedef struct {
  const wg_recurrence *recurrence;
  const void *pass;
} job;

static bool is_padding(const wg_recurrence *r, int32_t step, int32_t example) {
  return r->lengths && step >= r->lengths[example];
}

static void apply(wg_loop *loop, int32_t n, void *out, const void *in) { loop(n, out, &in); }

static wg_matrix rows_at(const void *data, int32_t row) { return (wg_matrix){data, row, 1}; }

#define TEMPLATE "recurrent/kernels/recurrence_template.h"
#include "kernels/each_float.h"

// With a single share of examples, the threads are left to the products.
static void run(void (*task)(void *, int32_t), const wg_recurrence *r, const void *pass) {
  int32_t shares = blocks_in(r->batch, EXAMPLES);
  double work = 2.0 * r->steps * r->batch * r->weight.k * r->weight.n;
  wg_parallel(task, &(job){r, pass}, shares, shares > 1 ? work : 0);
}

void wg_recur(const wg_recurrence *r, const wg_forward_pass *pass) {
  run(FOR_DTYPE(r->dtype, forward), r, pass);
}

void wg_recur_backward(const wg_recurrence *r, const wg_backward_pass *pass) {
  run(FOR_DTYPE(r->dtype, backward), r, pass);
}
