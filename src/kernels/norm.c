#include "kernels/norm.h"

#include "kernels/parallel.h"
#include "kernels/partials.h"

typedef struct {
  wg_norm_shape shape;
  void *out;
  const void *x, *w, *b, *g;
  void *dw, *db;
  const wg_partials *partials; // of dw, and of db
} job;

// So many elements are summed in their own type. The totals of these blocks are summed in double.
enum { SUM_BLOCK = 512 };

#define TEMPLATE "kernels/norm_template.h"
#include "kernels/each_float.h"

static double elements_in(const wg_norm_shape *shape) {
  return (double)shape->runs * shape->sets * shape->length;
}

void wg_standardise(const wg_norm_shape *shape, void *y, const void *x, const void *w, const void *b) {
  if (elements_in(shape) == 0) return;
  wg_parallel_ranges(FOR_DTYPE(shape->dtype, standardise), &(job){*shape, y, x, w, b}, shape->sets,
                     elements_in(shape) * 3 * WG_ELEMENT_WORK);
}

// Rows share their weights, so each part of them has sums of its own.
static void backward_of_part(void *context, int32_t part) {
  job work = *(const job *)context;
  int32_t parts = work.partials->parts, first = wg_part_start(part, parts, work.shape.sets);
  size_t bytes = wg_itemsize(work.shape.dtype) * work.shape.length;
  work.dw = memset(wg_partial(&work.partials[0], part), 0, bytes);
  work.db = memset(wg_partial(&work.partials[1], part), 0, bytes);
  FOR_DTYPE(work.shape.dtype, backward)
  (&work, first, wg_part_start(part + 1, parts, work.shape.sets) - first);
}

void wg_standardise_backward(const wg_norm_shape *shape, void *dx, void *dw, void *db, const void *x,
                             const void *w, const void *g) {
  wg_dtype dtype = shape->dtype;
  double elements = elements_in(shape), cost = elements * 6 * WG_ELEMENT_WORK;
  job work = {*shape, dx, x, w, NULL, g, dw, db};
  if (elements == 0) {
    size_t bytes = wg_itemsize(dtype) * (shape->by_set ? shape->sets : shape->length);
    memset(dw, 0, bytes);
    memset(db, 0, bytes);
  } else if (shape->by_set) {
    wg_parallel_ranges(FOR_DTYPE(dtype, backward), &work, shape->sets, cost);
  } else {
    wg_partials partials[2];
    for (int k = 0; k < 2; k++)
      wg_start_partials(&partials[k], dtype, k ? db : dw, shape->length, shape->sets);
    work.partials = partials;
    wg_parallel(backward_of_part, &work, partials->parts, cost);
    for (int k = 0; k < 2; k++) wg_finish_partials(&partials[k]);
  }
}
