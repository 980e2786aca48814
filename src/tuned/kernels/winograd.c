// Winograd's method takes 36 multiplications for a 4 x 4 tile of y, where the window takes 144. Along each
// dim it treats the rows as polynomials, and multiplies their values at the points 0, A, -A, B, -B and
// infinity.
//
//   v[36, tiles, in_channels]  = the 6 x 6 tiles of x, at the points
//   m[36, tiles, out_channels] = v @ points', a product for each point
//   y = the 4 x 4 tiles that m interpolates to
//
// The gradient of x is the same with the filter flipped. That of w takes y back to m, and gives points = m' @
// v.
#include "kernels/parallel.h"
#include "kernels/plane.h"
#include "kernels/scratch.h"
#include "tuned/kernels/convolve.h"

#include <stdatomic.h>

// These have about a third of the error of the usual 1 and 2, and their powers are exact.
#define A 0.625f
#define B 1.5f

enum { SPAN = 6, SKEW = 16 }; // the skew keeps the points out of one another's cache sets

void wg_winograd_transform(float transform[WG_POINTS][9], bool is_flipped) {
#define AT(p, q) \
  { 1.0 / (2 * (p) * (p) * ((p) * (p) - (q) * (q))), p, (p) * (p) }
  // Each is a scale, and the second and third taps' shares of it.
  static const double rows[SPAN][3] = {
      {1.0 / (A * A * B * B)}, AT(A, B), AT(-A, B), AT(B, A), AT(-B, A), {0, 0, 1}};
#undef AT
#pragma clang loop unroll(disable)
  for (int i = 0; i < WG_POINTS * 9; i++) {
    int point[2] = {i / 9 / SPAN, i / 9 % SPAN}, tap[2] = {i % 9 / 3, i % 3};
    double product = 1;
    for (int d = 0; d < 2; d++)
      product *=
          (tap[d] ? rows[point[d]][tap[d]] : 1) * (point[d] == SPAN - 1 && tap[d] ? 1 : rows[point[d]][0]);
    transform[i / 9][is_flipped ? 8 - i % 9 : i % 9] = (float)product;
  }
}

// ---- One tile

typedef enum { X_TO_POINTS, Y_TO_POINTS, POINTS_TO_Y } direction;

WG_INLINE void transform_line(direction way, f32x4 out[SPAN], const f32x4 in[SPAN]) {
  if (way == POINTS_TO_Y) {
    f32x4 sum_a = in[1] + in[2], gap_a = (in[1] - in[2]) * A, sum_b = in[3] + in[4],
          gap_b = (in[3] - in[4]) * B;
    out[0] = in[0] + sum_a + sum_b;
    out[1] = gap_a + gap_b;
    out[2] = sum_a * (A * A) + sum_b * (B * B);
    out[3] = gap_a * (A * A) + gap_b * (B * B) + in[5];
    return;
  }
  f32x4 even_a, odd_a, even_b, odd_b;
  if (way == X_TO_POINTS) {
    even_a = in[4] - in[2] * (B * B), odd_a = in[3] - in[1] * (B * B);
    even_b = in[4] - in[2] * (A * A), odd_b = in[3] - in[1] * (A * A);
    out[0] = even_a - (in[2] - in[0] * (B * B)) * (A * A);
    out[5] = in[5] - in[3] * (B * B) - odd_a * (A * A);
  } else {
    even_a = in[0] + in[2] * (A * A), odd_a = in[1] + in[3] * (A * A);
    even_b = in[0] + in[2] * (B * B), odd_b = in[1] + in[3] * (B * B);
    out[0] = in[0];
    out[5] = in[3];
  }
  out[1] = even_a + odd_a * A, out[2] = even_a - odd_a * A;
  out[3] = even_b + odd_b * B, out[4] = even_b - odd_b * B;
}

// Between a tile's pixels, each of `channels` floats, and its points, which are `step` apart. Gives whether
// the pixels that it writes were finite before the bias.
WG_INLINE bool transform_tile(direction way, int32_t channels, float *pixels[SPAN][SPAN], float *points,
                              ptrdiff_t step, const float *bias) {
  int from = way == Y_TO_POINTS ? WG_TILE : SPAN, to = way == POINTS_TO_Y ? WG_TILE : SPAN;
  f32x4 zeros = 0;
  for (int32_t c = 0; c < channels; c += 4) {
    f32x4 turned[SPAN][SPAN], in[SPAN], out[SPAN];
#pragma clang loop unroll(disable)
    for (ptrdiff_t j = 0; j < from; j++) {
      for (ptrdiff_t i = 0; i < from; i++)
        in[i] = v_load((way == POINTS_TO_Y ? points + (i * SPAN + j) * step : pixels[i][j]) + c);
      transform_line(way, out, in);
      for (int i = 0; i < to; i++) turned[i][j] = out[i];
    }
#pragma clang loop unroll(disable)
    for (ptrdiff_t i = 0; i < to; i++) {
      transform_line(way, out, turned[i]);
      if (way == POINTS_TO_Y) zeros += (out[0] + out[3]) * 0; // between them they have every point
      for (ptrdiff_t j = 0; j < to; j++)
        if (way == POINTS_TO_Y)
          v_store(pixels[i][j] + c, out[j] + v_load(bias + c));
        else
          v_store(points + (i * SPAN + j) * step + c, out[j]);
    }
  }
  return !v_any(v_isnan(zeros));
}

// ---- A block of tiles

typedef struct {
  const wg_conv_job *job; // whose `x` is the known image, if one is not
  bool is_flipped, finds_weight;
  int32_t across, down, tiles, tiles_at_once;
  atomic_bool is_spoilt;
} pass;

typedef struct {
  pass *pass;
  int32_t first, count;
  float *v, *m;
  ptrdiff_t v_step, m_step;
  direction way;
} block;

static void transform_tiles(void *context, int32_t first, int32_t count) {
  const block *b = context;
  const pass *p = b->pass;
  const wg_conv_job *job = p->job;
  bool is_x = b->way == X_TO_POINTS;
  const int32_t *size = is_x ? job->window.in : job->window.out;
  int32_t channels = is_x ? job->in_channels : job->out_channels;
  float zeros[WG_MOST_WINOGRAD_CHANNELS], dump[WG_MOST_WINOGRAD_CHANNELS], *image = is_x ? job->x : job->y;
  memset(zeros, 0, sizeof(float) * channels);
  for (int32_t t = first; t < first + count; t++) {
    int32_t line = (b->first + t) / p->across, top = line % p->down * WG_TILE - is_x * job->window.padding[0];
    int32_t left = (b->first + t) % p->across * WG_TILE - is_x * job->window.padding[1];
    float *pixels[SPAN][SPAN], *points = (is_x ? b->v : b->m) + (ptrdiff_t)t * channels;
#pragma clang loop unroll(disable)
    for (int32_t i = 0; i < SPAN; i++)
#pragma clang loop unroll(disable)
      for (int32_t j = 0; j < SPAN; j++) {
        ptrdiff_t row = line / p->down * size[0] + top + i;
        bool is_inside = top + i >= 0 && top + i < size[0] && left + j >= 0 && left + j < size[1];
        pixels[i][j] = is_inside               ? image + (row * size[1] + left + j) * channels
                       : b->way == POINTS_TO_Y ? dump
                                               : zeros;
      }
    if (is_x) {
      transform_tile(X_TO_POINTS, channels, pixels, points, b->v_step, NULL);
    } else if (b->way == Y_TO_POINTS) {
      transform_tile(Y_TO_POINTS, channels, pixels, points, b->m_step, NULL);
    } else {
      if (!transform_tile(POINTS_TO_Y, channels, pixels, points, b->m_step,
                          job->last.bias ? job->last.bias : zeros))
        b->pass->is_spoilt = true;
#pragma clang loop unroll(disable)
      for (int32_t i = 0; i < smaller(WG_TILE, size[0] - top); i++)
        wg_finish_image(&job->last, image, pixels[i][0] - image, smaller(WG_TILE, size[1] - left) * channels);
    }
  }
}

WG_OUTLINE void transform_block(block *b, direction way) {
  b->way = way;
  double elements = (double)WG_POINTS * (double)(way == X_TO_POINTS ? b->v_step : b->m_step);
  wg_parallel_ranges(transform_tiles, b, b->count, elements * 2 * WG_ELEMENT_WORK);
}

static void multiply_at(void *context, int32_t point) {
  const block *b = context;
  const wg_conv_job *job = b->pass->job;
  int32_t from = job->in_channels, to = job->out_channels;
  float *m = b->m + point * b->m_step;
  float *points =
      job->points + point * (job->is_packed ? wg_gemm_packed_size(WG_FLOAT32, from, to) : (int64_t)from * to);
  wg_matrix v = {b->v + point * b->v_step, from, 1}, earlier = {b->first ? points : NULL, from, 1};
  wg_matrix filter = b->pass->is_flipped ? (wg_matrix){points, to, 1} : (wg_matrix){points, 1, from};
  if (b->pass->finds_weight)
    wg_gemm(&(wg_product){WG_FLOAT32, to, from, b->count, {m, 1, to}, v, earlier, points, from});
  else
    wg_gemm(&(wg_product){WG_FLOAT32, b->count, to, from, v, filter, .out = m, .out_row = to,
                          .is_b_packed = job->is_packed});
}

static double work_in(const wg_conv_job *job, int32_t tiles) {
  return 2.0 * WG_POINTS * tiles * job->in_channels * job->out_channels;
}

static void run_block(void *context, int32_t index) {
  pass *p = context;
  block b = {p, index * p->tiles_at_once};
  b.count = smaller(p->tiles_at_once, p->tiles - b.first);
  b.v_step = b.count * p->job->in_channels + SKEW, b.m_step = b.count * p->job->out_channels + SKEW;
  b.v = wg_own_scratch()->workspace, b.m = b.v + WG_POINTS * b.v_step;
  transform_block(&b, X_TO_POINTS);
  if (p->finds_weight) transform_block(&b, Y_TO_POINTS);
  wg_parallel(multiply_at, &b, WG_POINTS, work_in(p->job, b.count));
  if (!p->finds_weight) transform_block(&b, POINTS_TO_Y);
}

// Gives whether the result is finite.
WG_OUTLINE bool run(const wg_conv_job *job, bool is_flipped, bool finds_weight) {
  pass p = {job, is_flipped, finds_weight, blocks_in(job->window.out[1], WG_TILE),
            blocks_in(job->window.out[0], WG_TILE)};
  p.tiles = job->batch * p.down * p.across;
  int32_t room = ((int32_t)(WG_WORKSPACE_BYTES / sizeof(float)) / WG_POINTS - 2 * SKEW) /
                 (job->in_channels + job->out_channels);
  // The gradient of w adds to all its points for each block, so it takes the largest.
  int32_t most = finds_weight ? room : smaller(room, WG_TILES_AT_ONCE);
  p.tiles_at_once = even_block(p.tiles, most < 4 ? most : most & ~3, most < 4 ? 1 : 4);
  wg_run_blocks(run_block, &p, blocks_in(p.tiles, p.tiles_at_once), finds_weight ? 0 : work_in(job, p.tiles));
  return !p.is_spoilt;
}

// ---- The three unknowns

static void start_again(wg_conv_job job, wg_conv_kernel *kernel) {
  job.is_packed = false;
  kernel(&job);
}

void wg_winograd_output(const wg_conv_job *job) {
  if (!run(job, false, false)) start_again(*job, wg_patches_output);
}

void wg_winograd_input(const wg_conv_job *job) {
  wg_conv_job back = *job;
  back.x = job->y, back.y = job->x, back.in_channels = job->out_channels,
  back.out_channels = job->in_channels;
  for (int d = 0; d < 2; d++) {
    back.window.in[d] = job->window.out[d], back.window.out[d] = job->window.in[d];
    back.window.padding[d] = 2 - job->window.padding[d];
  }
  if (!run(&back, true, false)) start_again(*job, wg_patches_input);
}

void wg_winograd_weight(const wg_conv_job *job) {
  run(job, false, true);
  float transform[WG_POINTS][9];
  wg_winograd_transform(transform, false);
  int32_t filters = job->out_channels * job->in_channels;
  wg_gemm(&(wg_product){WG_FLOAT32,
                        filters,
                        9,
                        WG_POINTS,
                        {job->points, 1, filters},
                        {transform, 9, 1},
                        .out = job->w,
                        .out_row = 9});
  if (!wg_all_finite(WG_FLOAT32, 1, 9 * filters, (wg_matrix){job->w, 0, 1}))
    start_again(*job, wg_patches_weight);
}
