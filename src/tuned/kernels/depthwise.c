// Whichever of x, w and y is unknown, each of its pixels is a sum of products of pixels of the other two,
// over a rectangle. Padding is left out of the sum.
#include "kernels/common.h"
#include "kernels/parallel.h"
#include "tuned/kernels/convolve.h"

enum { WIDE = 16, BAND_PIXELS = 36 };

// One side of such a rectangle: its length, and how many floats each factor moves along it.
typedef struct {
  int32_t count, a_step, b_step;
} side;

// out[vectors * 4] = start + the sum over the rectangle of a * b.
WG_INLINE void sum_vectors(int vectors, float *out, const float *start, const float *a, const float *b,
                           side down, side across) {
  f32x4 sums[WIDE / 4] = {0};
#pragma clang loop unroll(disable)
  for (int32_t i = down.count; i > 0; i--, a += down.a_step, b += down.b_step) {
    const float *left = a, *right = b;
#pragma clang loop unroll(disable)
    for (int32_t j = across.count; j > 0; j--, left += across.a_step, right += across.b_step)
      for (ptrdiff_t v = 0; v < vectors; v++) sums[v] += v_load(left + 4 * v) * v_load(right + 4 * v);
  }
  for (ptrdiff_t v = 0; v < vectors; v++)
    v_store(out + 4 * v, start ? sums[v] + v_load(start + 4 * v) : sums[v]);
}

WG_OUTLINE void sum_products(int32_t channels, float *out, const float *start, const float *a, const float *b,
                             const side sides[2]) {
  side down = sides[0], across = sides[1];
  int32_t c = 0;
  for (; c <= channels - WIDE; c += WIDE)
    sum_vectors(WIDE / 4, out + c, start ? start + c : NULL, a + c, b + c, down, across);
  for (; c < channels; c += 4) sum_vectors(1, out + c, start ? start + c : NULL, a + c, b + c, down, across);
}

static double work_in(const wg_conv_job *job) {
  const wg_window *window = &job->window;
  return 8.0 * job->batch * window->out[0] * window->out[1] * window->taps[0] * window->taps[1] *
         job->in_channels;
}

// ---- An image

// Along one dim, the taps that reach a place in the unknown image: where the first is in w and in the known
// image.
typedef struct {
  int32_t count, tap, place;
} reach;

WG_INLINE reach reach_of(const wg_window *window, int d, int32_t place, bool is_input) {
  int32_t stride = window->stride[d], dilation = window->dilation[d];
  if (!is_input) {
    wg_steps taps =
        wg_steps_inside(place * stride - window->padding[d], dilation, window->taps[d], window->in[d]);
    return (reach){taps.count, taps.first, taps.place};
  }
  // Every stride-th tap, last first. The stride or the dilation is 1.
  int32_t shifted = place + window->padding[d], phase = shifted % stride;
  int32_t count = (window->taps[d] - phase + stride - 1) / stride;
  wg_steps taps = wg_steps_inside(shifted / stride - (count - 1) * dilation, dilation, count, window->out[d]);
  return (reach){taps.count, phase + (count - 1 - taps.first) * stride, taps.place};
}

WG_INLINE void image_rows(const wg_conv_job *job, int32_t first, int32_t count, bool is_input) {
  const wg_window *window = &job->window;
  const int32_t *size = is_input ? window->in : window->out,
                *known_size = is_input ? window->out : window->in;
  const float *known = is_input ? job->y : job->x;
  float *unknown = is_input ? job->x : job->y;
  int32_t channels = job->in_channels;
  side sides[2];
  for (int d = 0; d < 2; d++)
    sides[d] = (side){0, window->dilation[d] * (d ? 1 : known_size[1]) * channels,
                      (is_input ? -window->stride[d] : 1) * (d ? 1 : window->taps[1]) * channels};
  for (int32_t line = first; line < first + count; line++) {
    reach down = reach_of(window, 0, line % size[0], is_input);
    ptrdiff_t row = line / size[0] * known_size[0] + down.place, at = (ptrdiff_t)line * size[1] * channels;
    for (int32_t column = 0; column < size[1]; column++) {
      reach across = reach_of(window, 1, column, is_input);
      sides[0].count = across.count ? down.count : 0, sides[1].count = across.count;
      ptrdiff_t tap = sides[0].count ? down.tap * window->taps[1] + across.tap : 0;
      sum_products(channels, unknown + at + (ptrdiff_t)column * channels, job->last.bias,
                   known + (row * known_size[1] + across.place) * channels, job->w + tap * channels, sides);
    }
    wg_finish_image(&job->last, unknown, at, size[1] * channels);
  }
}

static void output_rows(void *context, int32_t first, int32_t count) {
  image_rows(context, first, count, false);
}
static void input_rows(void *context, int32_t first, int32_t count) {
  image_rows(context, first, count, true);
}

void wg_depthwise_output(const wg_conv_job *job) {
  wg_parallel_ranges(output_rows, (void *)job, job->batch * job->window.out[0], work_in(job));
}

void wg_depthwise_input(const wg_conv_job *job) {
  wg_parallel_ranges(input_rows, (void *)job, job->batch * job->window.in[0], work_in(job));
}

// ---- The filter. A band of rows stays in a cache while each tap passes over it.

// Brings some channels into a cache. A processor fetches ahead of reads in this order, but not of the sums'.
WG_OUTLINE void fetch(const volatile float *image, int32_t count, int32_t channels, int32_t pixels) {
  for (; pixels > 0; pixels--, image += channels)
    for (int32_t c = 0; c < count; c += WIDE) (void)image[c];
}

static void weight_channels(void *context, int32_t first_block, int32_t blocks) {
  const wg_conv_job *job = context;
  const wg_window *window = &job->window;
  int32_t channels = job->in_channels, first = first_block * WIDE,
          count = smaller(blocks * WIDE, channels - first);
  for (ptrdiff_t image = 0; image < job->batch; image++) {
    FOR_BLOCKS(top, rows, window->out[0], blocks_in(BAND_PIXELS, window->out[1])) {
      int32_t x_top = smaller(top * window->stride[0], window->in[0]);
      fetch(job->x + (image * window->in[0] + x_top) * window->in[1] * channels + first, count, channels,
            smaller(rows * window->stride[0], window->in[0] - x_top) * window->in[1]);
      fetch(job->y + (image * window->out[0] + top) * window->out[1] * channels + first, count, channels,
            rows * window->out[1]);
      for (int32_t tap = 0; tap < window->taps[0] * window->taps[1]; tap++) {
        int32_t place[2] = {tap / window->taps[1], tap % window->taps[1]};
        wg_steps inside[2];
        side sides[2];
        for (int d = 0; d < 2; d++) {
          int32_t origin =
              (d ? 0 : top * window->stride[0]) - window->padding[d] + place[d] * window->dilation[d];
          inside[d] = wg_steps_inside(origin, window->stride[d], d ? window->out[1] : rows, window->in[d]);
          sides[d] = (side){inside[d].count, window->stride[d] * (d ? 1 : window->in[1]) * channels,
                            (d ? 1 : window->out[1]) * channels};
        }
        ptrdiff_t in_x = (image * window->in[0] + inside[0].place) * window->in[1] + inside[1].place;
        ptrdiff_t in_y = (image * window->out[0] + top + inside[0].first) * window->out[1] + inside[1].first;
        float *w = job->w + (ptrdiff_t)tap * channels + first;
        sum_products(count, w, image || top ? w : NULL, job->x + in_x * channels + first,
                     job->y + in_y * channels + first, sides);
      }
    }
  }
}

void wg_depthwise_weight(const wg_conv_job *job) {
  wg_parallel_ranges(weight_channels, (void *)job, blocks_in(job->in_channels, WIDE), work_in(job));
}
