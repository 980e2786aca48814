#include "kernels/pool.h"

#include "kernels/common.h"
#include "kernels/parallel.h"

typedef enum { PLACES, MAXIMA, SLOPE } result_kind;

typedef struct {
  result_kind kind;
  wg_dtype dtype;
  wg_window window;
  void *out;
  const void *x, *g;
} job;

// How many output columns have their taps worked out at once.
enum { COLUMN_BLOCK = 256 };

#define TEMPLATE "kernels/pool_template.h"
#include "kernels/each_float.h"

// ---- Halving: 2 x 2 windows that tile the image. A vector takes four neighbouring windows.

static bool halves(const job *work) {
  const wg_window *w = &work->window;
  for (int d = 0; d < 2; d++)
    if (w->taps[d] != 2 || w->stride[d] != 2 || w->dilation[d] != 1 || w->padding[d] ||
        w->out[d] != w->in[d] / 2)
      return false;
  return work->kind != PLACES && work->dtype == WG_FLOAT32 && w->out[1] >= 4;
}

// The left and the right element of four windows, in one of their rows.
WG_INLINE void load_pairs(f32x4 pair[2], const float *row) {
  f32x4 low = v_load(row), high = v_load(row + 4);
  pair[0] = __builtin_shufflevector(low, high, 0, 2, 4, 6);
  pair[1] = __builtin_shufflevector(low, high, 1, 3, 5, 7);
}

WG_INLINE void store_pairs(float *row, i32x4 left, i32x4 right) {
  v_store(row, (f32x4)__builtin_shufflevector(left, right, 0, 4, 1, 5));
  v_store(row + 4, (f32x4)__builtin_shufflevector(left, right, 2, 6, 3, 7));
}

WG_INLINE void halve(const job *work, result_kind kind, int32_t first, int32_t count) {
  ptrdiff_t height = work->window.in[0], width = work->window.in[1], rows = height / 2, columns = width / 2;
  const float *x = work->x, *g = work->g;
  float *out = work->out;
  for (ptrdiff_t plane = first; plane < first + count; plane++) {
    if (kind == SLOPE && (height | width) & 1) // no window covers the odd row or column
      memset(out + plane * height * width, 0, sizeof(float) * height * width);
    for (ptrdiff_t i = 0; i < rows; i++)
      for (ptrdiff_t next = 0; next < columns; next += 4) {
        ptrdiff_t j = smaller(next, columns - 4); // the last vector overlaps the one before
        ptrdiff_t large = (plane * height + 2 * i) * width + 2 * j, small = (plane * rows + i) * columns + j;
        f32x4 top[2], bottom[2];
        load_pairs(top, x + large), load_pairs(bottom, x + large + width);
        f32x4 upper = v_max(top[0], top[1]), lower = v_max(bottom[0], bottom[1]);
        if (kind == MAXIMA) {
          v_store(out + small, v_max(upper, lower));
          continue;
        }
        i32x4 share = (i32x4)v_load(g + small), is_low = f32x4_beats(lower, upper);
        i32x4 top_right = f32x4_beats(top[1], top[0]), bottom_right = f32x4_beats(bottom[1], bottom[0]);
        store_pairs(out + large, share & ~is_low & ~top_right, share & ~is_low & top_right);
        store_pairs(out + large + width, share & is_low & ~bottom_right, share & is_low & bottom_right);
      }
  }
}

// ---- 3 x 3 windows at a stride of 2. A vector takes four neighbouring windows, and goes down the image.
// An element at the edge stands for the padding beside it, which changes no winner.

static bool overlaps(const job *work) {
  const wg_window *w = &work->window;
  for (int d = 0; d < 2; d++)
    if (w->taps[d] != 3 || w->stride[d] != 2 || w->dilation[d] != 1 || w->padding[d] > 1 ||
        2 * w->out[d] - w->padding[d] > w->in[d])
      return false;
  return work->kind != PLACES && work->dtype == WG_FLOAT32 && w->out[1] >= 4;
}

typedef struct {
  f32x4 value;
  i32x4 place;
} winners;

WG_INLINE winners better(winners earlier, winners later) {
  i32x4 wins = f32x4_beats(later.value, earlier.value);
  return (winners){v_max(earlier.value, later.value), (wins & later.place) | (~wins & earlier.place)};
}

// In the row at `line`. The windows' middles are at `middle`, and their outer ends at `left` and `right`.
WG_INLINE winners best_in_row(const float *x, int32_t line, int32_t left, int32_t middle, int32_t right) {
  f32x4 low = v_load(x + line + middle), high = v_load(x + line + middle + 3);
  f32x4 between = __builtin_shufflevector(low, high, 1, 3, 6, 6);
  i32x4 places = (i32x4){0, 2, 4, 6} + middle;
  winners a = {between.xxyz, places - 1}, c = {between, places + 1};
  a.value[0] = x[line + left], a.place[0] = left, c.value[3] = x[line + right], c.place[3] = right;
  winners best = better(better(a, (winners){__builtin_shufflevector(low, high, 0, 2, 5, 7), places}), c);
  return (winners){best.value, best.place + line};
}

WG_INLINE void overlap(const job *work, result_kind kind, ptrdiff_t plane) {
  const wg_window w = work->window;
  int32_t width = w.in[1], columns = w.out[1];
  ptrdiff_t large = plane * w.in[0] * width, small = plane * w.out[0] * columns;
  const float *x = (const float *)work->x + large, *g = work->g;
  float *out = work->out;
  for (int32_t next = 0; next < columns; next += 4) {
    int32_t j = smaller(next, columns - 4); // the last vector overlaps the one before
    int32_t middle = 2 * j + 1 - w.padding[1], left = middle - (middle > 0),
            right = smaller(middle + 7, width - 1);
    winners best = best_in_row(x, 0, left, middle, right);
    // Each window ends in the row that the next one starts in.
    for (int32_t i = 0, row = 1 - w.padding[0]; i < w.out[0]; i++, row += 2) {
      winners last = best_in_row(x, smaller(row + 1, w.in[0] - 1) * width, left, middle, right);
      best = better(better(best, best_in_row(x, row * width, left, middle, right)), last);
      ptrdiff_t at = small + (ptrdiff_t)i * columns + j;
      if (kind == MAXIMA) v_store(out + at, best.value);
      if (kind == SLOPE) {
        volatile i32x4 stored = best.place; // or the compiler finds each lane's winner by branches
        i32x4 places = stored;
#pragma clang loop unroll(full)
        for (int lane = 0; lane < 4; lane++)
          if (j + lane >= next) out[large + places[lane]] += g[at + lane];
      }
      best = last;
    }
  }
}

// ---- Any window

static void pool_planes(void *context, int32_t first, int32_t count) {
  const job *work = context;
  const wg_window *window = &work->window;
  if (halves(work)) {
    work->kind == MAXIMA ? halve(work, MAXIMA, first, count) : halve(work, SLOPE, first, count);
    return;
  }
  if (work->kind == SLOPE) {
    ptrdiff_t area = (ptrdiff_t)window->in[0] * window->in[1];
    memset(element_at(work->out, work->dtype, first * area), 0, wg_itemsize(work->dtype) * count * area);
  }
  if (overlaps(work)) {
    for (ptrdiff_t plane = first; plane < first + count; plane++)
      work->kind == MAXIMA ? overlap(work, MAXIMA, plane) : overlap(work, SLOPE, plane);
    return;
  }
  FOR_BLOCKS(column, width, window->out[1], COLUMN_BLOCK) {
    wg_steps columns[COLUMN_BLOCK];
    for (int32_t j = 0; j < width; j++) columns[j] = wg_taps_inside(window, 1, column + j);
    FOR_DTYPE(work->dtype, pool)(work, first, first + count, columns, column, width);
  }
}

static void pool(job work, int32_t planes) {
  const wg_window *w = &work.window;
  double taps = (double)planes * w->out[0] * w->out[1] * w->taps[0] * w->taps[1];
  if (planes) wg_parallel_ranges(pool_planes, &work, planes, taps * WG_ELEMENT_WORK);
}

void wg_window_argmax(wg_dtype dtype, int32_t planes, const wg_window *window, int32_t *out, const void *x) {
  pool((job){PLACES, dtype, *window, out, x}, planes);
}

void wg_window_max(wg_dtype dtype, int32_t planes, const wg_window *window, void *out, const void *x) {
  pool((job){MAXIMA, dtype, *window, out, x}, planes);
}

void wg_window_max_slope(wg_dtype dtype, int32_t planes, const wg_window *window, void *dx, const void *x,
                         const void *g) {
  pool((job){SLOPE, dtype, *window, dx, x, g}, planes);
}
