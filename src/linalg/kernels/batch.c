#include "linalg/kernels/methods.h"

#include "kernels/parallel.h"

static void solve_share(void *context, int32_t share) {
  wg_problems *all = context;
  wg_problem p = all->first;
  p.work += share * all->room;
  int64_t count = elements_of(&all->shape);
  int32_t first = (int32_t)(count * share / all->shares), end = (int32_t)(count * (share + 1) / all->shares);
  for (int32_t position = first; position < end; position++) {
    const char *a = all->first.a.data, *b = all->first.b.data;
    for (int32_t d = all->shape.count - 1, rest = position; rest; d--) {
      ptrdiff_t index = d ? rest % all->shape.at[d] : rest;
      rest = d ? rest / all->shape.at[d] : 0;
      a += index * all->strides[0][d], b += index * all->strides[1][d];
    }
    p.repeats_a = position > first && a == p.a.data;
    p.a.data = a, p.b.data = b;
    for (int j = 0; j < 3; j++)
      if (p.out[j]) p.out[j] = (char *)all->first.out[j] + position * all->out_bytes[j];
    int32_t pivot = all->method->run(&p);
    if (pivot && !all->failures[share].pivot)
      all->failures[share].position = position, all->failures[share].pivot = pivot;
  }
}

void wg_solve_all(wg_problems *all, double work) { wg_parallel(solve_share, all, all->shares, work); }
