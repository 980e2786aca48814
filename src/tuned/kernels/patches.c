// y[pixels, out_channels] = patches[pixels, depth] @ w[out_channels, depth]', where a pixel's patch is what
// its window sees of x. Only a block of patches exists at a time. For a window of one tap they are x itself.
#include "kernels/parallel.h"
#include "kernels/plane.h"
#include "kernels/scratch.h"
#include "tuned/kernels/convolve.h"

enum { CACHED_FLOATS = 16 << 10, FEWEST_PIXELS = 96, TILE_ROWS = 12 };

typedef struct {
  const wg_conv_job *job;
  int32_t depth, pixels;
  int32_t block, chunk; // the pixels that one product takes, and those that one task does
  bool is_pointwise;
} pass;

WG_OUTLINE pass pass_for(const wg_conv_job *job) {
  const wg_window *window = &job->window;
  pass p = {job, job->in_channels * window->taps[0] * window->taps[1],
            job->batch * window->out[0] * window->out[1], .is_pointwise = true};
  for (int d = 0; d < 2; d++)
    p.is_pointwise &= window->taps[d] == 1 && window->stride[d] == 1 && !window->padding[d] &&
                      window->in[d] == window->out[d];
  int32_t wanted = CACHED_FLOATS / (p.depth + job->out_channels);
  int32_t fewest = job->is_packed ? FEWEST_PIXELS : WG_PIXELS_AT_ONCE;
  int32_t room = (int32_t)(WG_WORKSPACE_BYTES / sizeof(float)) / p.depth;
  p.chunk = p.block = smaller(even_block(p.pixels, wanted > fewest ? wanted : fewest, TILE_ROWS), room);
  return p;
}

static double work_in(const pass *p) { return 2.0 * p->pixels * p->depth * p->job->out_channels; }

// Copies x into patches[count, depth], from pixel `first` on; or adds the patches into x.
static void exchange(const pass *p, float *patches, int32_t first, int32_t count, bool adds) {
  const wg_conv_job *job = p->job;
  const wg_window *window = &job->window;
  int32_t channels = job->in_channels, taps = window->taps[0] * window->taps[1];
  int32_t tap_step = job->is_by_tap ? channels : 1, channel_step = job->is_by_tap ? 1 : taps;
  int32_t down = window->dilation[0] * window->in[1] * channels, across = window->dilation[1] * channels;
  // Mostly a row of the window is adjacent in both. Then the pixels that see all of it are copied together.
  bool has_runs = job->is_by_tap && across == channels;
  for (int32_t pixel = first, run; pixel < first + count;
       pixel += run, patches += (ptrdiff_t)run * p->depth) {
    int32_t line = pixel / window->out[1], place[2] = {line % window->out[0], pixel % window->out[1]};
    wg_steps inside[2];
    for (int d = 0; d < 2; d++)
      inside[d] = wg_steps_inside(place[d] * window->stride[d] - window->padding[d], window->dilation[d],
                                  window->taps[d], window->in[d]);
    run = 1;
    if (has_runs && inside[1].count == window->taps[1])
      run = smaller(1 + (window->in[1] - window->taps[1] - inside[1].place) / window->stride[1],
                    smaller(window->out[1] - place[1], first + count - pixel));
    if (!adds && inside[0].count * inside[1].count < taps) memset(patches, 0, sizeof(float) * p->depth * run);
    ptrdiff_t row = line / window->out[0] * window->in[0] + inside[0].place;
    for (ptrdiff_t i = 0; i < inside[0].count && inside[1].count; i++) {
      float *image = job->x + (row * window->in[1] + inside[1].place) * channels + i * down;
      float *patch = patches + ((inside[0].first + i) * window->taps[1] + inside[1].first) * tap_step;
      wg_matrix in_image = {image, has_runs ? window->stride[1] * channels : across, 1};
      wg_matrix in_patch = {patch, has_runs ? p->depth : tap_step, channel_step};
      int32_t rows = has_runs ? run : inside[1].count, columns = channels * (has_runs ? inside[1].count : 1);
      if (adds)
        wg_add_plane(WG_FLOAT32, rows, columns, in_image, in_patch);
      else
        wg_copy_plane(WG_FLOAT32, rows, columns, in_patch, in_image);
    }
  }
}

static wg_matrix patches_of(const pass *p, int32_t first, int32_t count) {
  float *patches = p->is_pointwise ? p->job->x + (ptrdiff_t)first * p->depth : wg_own_scratch()->workspace;
  if (!p->is_pointwise) exchange(p, patches, first, count, false);
  return (wg_matrix){patches, p->depth, 1};
}

// ---- The three unknowns

static void output_block(void *context, int32_t block) {
  const pass *p = context;
  const wg_conv_job *job = p->job;
  int32_t first = block * p->block, count = smaller(p->block, p->pixels - first),
          channels = job->out_channels;
  wg_gemm(&(wg_product){.dtype = WG_FLOAT32,
                        .m = count,
                        .n = channels,
                        .k = p->depth,
                        .a = patches_of(p, first, count),
                        .b = {job->w, 1, p->depth},
                        .is_b_packed = job->is_packed,
                        .start = {job->last.bias, 0, 1},
                        .out = job->y + (ptrdiff_t)first * channels,
                        .out_row = channels});
  wg_finish_image(&job->last, job->y, (ptrdiff_t)first * channels, count * channels);
}

void wg_patches_output(const wg_conv_job *job) {
  pass p = pass_for(job);
  wg_run_blocks(output_block, &p, blocks_in(p.pixels, p.block), work_in(&p));
}

// Patches overlap, so a task that adds them up has whole images.
static void input_chunk(void *context, int32_t chunk) {
  const pass *p = context;
  const wg_conv_job *job = p->job;
  const wg_window *window = &job->window;
  int32_t first = chunk * p->chunk, count = smaller(p->chunk, p->pixels - first), channels = job->in_channels;
  int32_t from = window->out[0] * window->out[1], to = window->in[0] * window->in[1];
  int32_t x_first = p->is_pointwise ? first : first / from * to,
          x_count = p->is_pointwise ? count : count / from * to;
  float *x = job->x + (ptrdiff_t)x_first * channels, *patches = wg_own_scratch()->workspace;
  wg_matrix bias = {job->last.bias, 0, 1}, zeros = {&(float){0}, 0, 0};
  if (!p->is_pointwise)
    wg_copy_plane(WG_FLOAT32, x_count, channels, (wg_matrix){x, channels, 1}, bias.data ? bias : zeros);
  FOR_BLOCKS(done, pixels, count, p->block) {
    wg_gemm(&(wg_product){.dtype = WG_FLOAT32,
                          .m = pixels,
                          .n = p->depth,
                          .k = job->out_channels,
                          .a = {job->y + (ptrdiff_t)(first + done) * job->out_channels, job->out_channels, 1},
                          .b = {job->w, p->depth, 1},
                          .is_b_packed = job->is_packed,
                          .start = p->is_pointwise ? bias : (wg_matrix){0},
                          .out = p->is_pointwise ? x : patches,
                          .out_row = p->depth});
    if (!p->is_pointwise) exchange(p, patches, first + done, pixels, true);
  }
  wg_finish_image(&job->last, job->x, (ptrdiff_t)x_first * channels, x_count * channels);
}

void wg_patches_input(const wg_conv_job *job) {
  pass p = pass_for(job);
  int32_t image = p.pixels / job->batch;
  if (!p.is_pointwise) p.chunk = image * blocks_in(p.block, image);
  wg_run_blocks(input_chunk, &p, blocks_in(p.pixels, p.chunk), work_in(&p));
}

void wg_patches_weight(const wg_conv_job *job) {
  pass p = pass_for(job);
  FOR_BLOCKS(first, count, p.pixels, p.is_pointwise ? p.pixels : p.block) {
    wg_gemm(&(wg_product){.dtype = WG_FLOAT32,
                          .m = job->out_channels,
                          .n = p.depth,
                          .k = count,
                          .a = {job->y + (ptrdiff_t)first * job->out_channels, 1, job->out_channels},
                          .b = patches_of(&p, first, count),
                          .start = {first ? job->w : NULL, p.depth, 1},
                          .out = job->w,
                          .out_row = p.depth});
  }
}
