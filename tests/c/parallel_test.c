// The pool, on native threads, and kernels that are large enough to be split, against plain loops.
#include <pthread.h>

#include "arrays.h"
#include "kernels/index.h"
#include "kernels/map.h"
#include "kernels/parallel.h"
#include "kernels/reduce.h"
#include "kernels/workers.h"

enum { THREADS = 3, MOST_CHUNKS = 100 };
static const double MUCH_WORK = 1e9;

static void *serve(void *number) {
  wg_serve(*(int *)number);
  return NULL;
}

static void count_chunk(void *visits, int32_t chunk) { ((int *)visits)[chunk]++; }

static void count_range(void *visits, int32_t first, int32_t count) {
  wg_parallel(count_chunk, (int *)visits + first, count, MUCH_WORK);
}

static void test_each_chunk_runs_once(void) {
  int visits[MOST_CHUNKS] = {0}, total = below(MOST_CHUNKS);
  wg_parallel(count_chunk, visits, total, MUCH_WORK);
  wg_parallel_ranges(count_range, visits, total, MUCH_WORK);
  for (int i = 0; i < MOST_CHUNKS; i++) CHECK(visits[i] == (i < total ? 2 : 0));
}

static void note_scratch(void *scratches, int32_t chunk) { ((void **)scratches)[chunk] = wg_own_scratch(); }

static void test_workers_have_their_own_scratch(void) {
  void *scratches[MOST_CHUNKS] = {0};
  for (uint32_t before = wg_chunks_served(); before == wg_chunks_served();)
    wg_parallel(note_scratch, scratches, MOST_CHUNKS, MUCH_WORK);
  int others = 0;
  for (int i = 0; i < MOST_CHUNKS; i++) others += scratches[i] != wg_own_scratch();
  CHECK(others > 0);
}

static wg_dims large_shape(void) {
  for (;;) {
    wg_dims shape = random_shape(150000);
    if (elements_in(&shape) > 70000) return shape;
  }
}

static void test_copy(void) {
  wg_dims shape = large_shape();
  array in = new_array(WG_FLOAT32, shape, ANY_STRIDES),
        out = new_array(ONE_OF(WG_FLOAT32, WG_INT32), shape, DISJOINT);
  double *expected = values_of(&in);
  wg_copy(&shape, strided(&out), strided(&in));
  CHECK(holds(&out, expected));
  FREE(in.block, out.block, expected);
}

static void test_gather(void) {
  wg_dims shape = large_shape();
  int dim = below(shape.count);
  array in = new_array(WG_FLOAT32, shape, ANY_STRIDES), ids = new_array(WG_INT32, shape, ROW_MAJOR),
        out = new_array(WG_FLOAT32, shape, ROW_MAJOR);
  double *expected = values_of(&out);
  for (int i = 0, step = out.strides.at[dim]; i < elements_in(&shape); i++) {
    put(&ids, i, below(shape.at[dim]));
    expected[i] = get(&in, i + ((int)get(&ids, i) - i / step % shape.at[dim]) * step);
  }
  wg_gather_along(&shape, dim, strided(&out), strided(&in), strided(&ids));
  CHECK(holds(&out, expected));
  FREE(in.block, ids.block, out.block, expected);
}

static void test_sum(void) {
  wg_dims shape = large_shape(), kept = shape;
  unsigned dims = below(1 << shape.count);
  for (int d = 0; d < shape.count; d++)
    if (dims >> d & 1) kept.at[d] = 1;
  array in = new_array(ONE_OF(WG_FLOAT32, WG_FLOAT64), shape, ANY_STRIDES),
        out = new_array(in.dtype, kept, ROW_MAJOR);
  wg_dims onto = out.strides;
  for (int d = 0; d < shape.count; d++)
    if (dims >> d & 1) onto.at[d] = 0;
  double *expected = calloc(elements_in(&kept), sizeof(double));
  if (!expected) abort();
  for (int i = 0; i < elements_in(&shape); i++) expected[offset_of(&shape, &onto, i)] += get(&in, i);
  wg_reduce(WG_SUM, &shape, dims, out.data, strided(&in));
  CHECK(holds(&out, expected));
  FREE(in.block, out.block, expected);
}

int main(void) {
  static int numbers[THREADS] = {0, 1, 2};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, (size_t)4 * WG_WORKER_STACK_BYTES); // sanitizers pad the frames
  for (int i = 1; i < THREADS; i++) CHECK(!pthread_create(&(pthread_t){0}, &attributes, serve, &numbers[i]));
  for (int may_sleep = 0; may_sleep < 2; may_sleep++) {
    wg_use_threads(THREADS, may_sleep);
    for (int i = 0; i < 2000; i++) test_each_chunk_runs_once();
  }
  test_workers_have_their_own_scratch();
  for (int i = 0; i < 40; i++) test_copy(), test_gather(), test_sum();
  return CHECK_DONE();
}
