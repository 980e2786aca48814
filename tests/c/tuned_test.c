// The kernels for images whose channels come last, against a loop over every tap of every window.
#include "kernels/gemm.h"
#include "tuned/kernels/convolve.h"
#include "tuned/kernels/moments.h"
#include "windows.h"

#include <stdio.h>

enum { Y, X, W };
typedef enum { PATCHES, DEPTHWISE, WINOGRAD } method;

static wg_conv_kernel *const KERNELS[3][3] = {{wg_patches_output, wg_patches_input, wg_patches_weight},
                                              {wg_depthwise_output, wg_depthwise_input, wg_depthwise_weight},
                                              {wg_winograd_output, wg_winograd_input, wg_winograd_weight}};

static double worst_winograd_error;

// What the unknown is, from the two others.
static double *convolved(const wg_conv_job *job, method how, int unknown, const array given[3]) {
  const wg_window *window = &job->window;
  int pixels = area(window->out), taps = area(window->taps), from = job->in_channels, to = job->out_channels;
  const float *first = given[(unknown + 1) % 3].data, *second = given[(unknown + 2) % 3].data;
  double *sums = calloc(given[unknown].shape.at[0], sizeof(double));
  for (int pixel = 0; pixel < job->batch * pixels; pixel++)
    for (int tap = 0; tap < taps; tap++) {
      int place = place_of(window, pixel % pixels, tap);
      for (int pair = 0; place >= 0 && pair < (how == DEPTHWISE ? from : from * to); pair++) {
        int c = pair % from, k = how == DEPTHWISE ? c : pair / from, at[3];
        at[Y] = pixel * to + k;
        at[X] = (pixel / pixels * area(window->in) + place) * from + c;
        at[W] = how == DEPTHWISE ? tap * from + c
                : job->is_by_tap ? (k * taps + tap) * from + c
                                 : pair * taps + tap;
        sums[at[unknown]] += (double)first[at[(unknown + 1) % 3]] * second[at[(unknown + 2) % 3]];
      }
    }
  return sums;
}

static void negate(int n, void *out, const void *const *in) {
  for (int i = 0; i < n; i++) ((float *)out)[i] = -((const float *)in[0])[i];
}

static void finish(const wg_epilogue *last, double *image, int count, int channels) {
  for (int i = 0; i < count; i++) {
    double sum =
        image[i] + (last->bias ? last->bias[i % channels] : 0) + (last->residual ? last->residual[i] : 0);
    sum = sum < last->least ? last->least : sum > last->most ? last->most : sum;
    image[i] = last->activation ? -sum : sum;
  }
}

static float *points_of(const wg_conv_job *job, bool is_flipped) {
  float transform[WG_POINTS][9];
  wg_winograd_transform(transform, is_flipped);
  int filters = job->in_channels * job->out_channels;
  float *points = calloc((size_t)WG_POINTS * filters, sizeof(float));
  for (int i = 0; job->w && i < WG_POINTS * filters; i++)
    for (int tap = 0; tap < 9; tap++)
      points[i] += transform[i / filters][tap] * job->w[i % filters * 9 + tap];
  return points;
}

// Each of `count` matrices [out_channels, depth].
static float *packed(const float *w, int count, int out_channels, int depth, bool is_transposed) {
  int k = is_transposed ? depth : out_channels, n = is_transposed ? out_channels : depth;
  int64_t size = wg_gemm_packed_size(WG_FLOAT32, k, n);
  float *all = malloc(sizeof(float) * size * count);
  for (ptrdiff_t i = 0; i < count; i++)
    wg_gemm_pack(WG_FLOAT32, k, n, all + i * size,
                 (wg_matrix){w + i * k * n, is_transposed ? 1 : depth, is_transposed ? depth : 1});
  return all;
}

// The other methods are exact on the small whole numbers that arrays start with. With `special`, the known
// image has that value in one place.
static void test_kernel(wg_conv_job job, method how, int unknown, float special) {
  int depth = job.in_channels * area(job.window.taps),
      channels = unknown == Y ? job.out_channels : job.in_channels;
  int counts[] = {job.batch * area(job.window.out) * job.out_channels,
                  job.batch * area(job.window.in) * job.in_channels,
                  depth * (how == DEPTHWISE ? 1 : job.out_channels)};
  array given[3], bias = new_vector(WG_FLOAT32, channels), residual = new_vector(WG_FLOAT32, counts[unknown]);
  for (int i = 0; i < 3; i++) given[i] = new_vector(WG_FLOAT32, counts[i]);
  for (int i = 0; i < 3 && how == WINOGRAD && !special; i++)
    for (int j = 0; j < counts[i]; j++) put(&given[i], j, between(i == X ? 0 : -1, 1));
  if (special) put(&given[unknown == X ? Y : X], below(counts[unknown == X ? Y : X]), special);
  job.y = given[Y].data, job.x = given[X].data, job.w = given[W].data;
  job.is_by_tap = how == PATCHES && below(2);
  double *expected = convolved(&job, how, unknown, given);

  float *points = how == WINOGRAD ? points_of(&job, unknown == X) : NULL, *panels = NULL;
  job.points = points;
  if (unknown != W) {
    bool is_clamped = how != WINOGRAD && below(2);
    job.last = (wg_epilogue){below(2) ? bias.data : NULL, below(2) ? residual.data : NULL,
                             is_clamped ? -7 : -INFINITY, is_clamped && below(2) ? 9 : INFINITY,
                             below(2) ? negate : NULL};
    finish(&job.last, expected, counts[unknown], channels);
    job.is_packed = how != DEPTHWISE && below(2);
  }
  if (job.is_packed && points)
    job.points = panels = packed(points, WG_POINTS, job.out_channels, job.in_channels, unknown == Y);
  else if (job.is_packed)
    job.w = panels = packed(job.w, 1, job.out_channels, depth, unknown == Y);
  KERNELS[how][unknown](&job);

  if (how == WINOGRAD && !special) {
    double largest = 1, error = 0;
    for (int i = 0; i < counts[unknown]; i++) {
      largest = fmax(largest, fabs(expected[i]));
      error = fmax(error, fabs(get(&given[unknown], i) - expected[i]));
    }
    worst_winograd_error = fmax(worst_winograd_error, error / largest);
    CHECK(is_near(&given[unknown], expected, 2e-5));
  } else {
    CHECK(holds(&given[unknown], expected));
  }
  FREE(given[Y].block, given[X].block, given[W].block, bias.block, residual.block, expected, points, panels);
}

static void test_kernels(wg_conv_job job, method how, float special) {
  for (int unknown = 0; unknown < 3; unknown++) test_kernel(job, how, unknown, special);
}

static wg_window odd_window(bool is_winograd) {
  wg_window window;
  for (int d = 0; d < 2; d++) {
    window.in[d] = 1 + below(13), window.out[d] = 1 + below(11), window.padding[d] = below(4);
    window.taps[d] = is_winograd ? 3 : 1 + below(5);
    window.stride[d] = is_winograd ? 1 : ONE_OF(1, 1, 2, 3, 7);
    window.dilation[d] = is_winograd || window.stride[d] > 1 ? 1 : ONE_OF(1, 1, 2, 3);
  }
  return window;
}

static wg_window same_window(int height, int width, int taps) {
  return (wg_window){{height, width}, {height, width}, {taps, taps}, {1, 1}, {taps / 2, taps / 2}, {1, 1}};
}

static void test_moments(int rows, int channels, double offset) {
  array x = new_vector(WG_FLOAT32, rows * channels), g = new_vector(WG_FLOAT32, rows * channels), found[4];
  double *expected[4];
  for (int j = 0; j < 4; j++)
    found[j] = new_vector(WG_FLOAT32, channels), expected[j] = calloc(channels, sizeof(double));
  for (int i = 0; i < rows * channels; i++) put(&x, i, offset + (i % channels ? between(-1, 1) : 0.1));
  wg_column_moments(
      &(wg_moments_job){rows, channels, x.data, .first = found[0].data, .second = found[1].data});
  wg_column_moments(
      &(wg_moments_job){rows, channels, x.data, g.data, found[0].data, found[2].data, found[3].data});
  for (int i = 0; i < rows * channels; i++) expected[0][i % channels] += get(&x, i) / rows;
  for (int i = 0; i < rows * channels; i++) {
    int c = i % channels;
    expected[1][c] += pow(get(&x, i) - expected[0][c], 2);
    expected[2][c] += get(&g, i);
    expected[3][c] += get(&g, i) * (get(&x, i) - get(&found[0], c));
  }
  CHECK(get(&found[0], 0) == get(&x, 0) && get(&found[1], 0) == 0); // the first channel is constant
  for (int j = 0; j < 4; j++) {
    CHECK(is_near(&found[j], expected[j], j ? 2e-5 : 1e-6));
    FREE(found[j].block, expected[j]);
  }
  FREE(x.block, g.block);
}

int main(void) {
  for (int i = 0; i < 150; i++) {
    int vectors = 4 * ONE_OF(1, 2, 3, 4, 5, 9);
    test_kernels((wg_conv_job){1 + below(3), ONE_OF(1, 3, 4, 9), ONE_OF(1, 5, 8, 11), odd_window(false)},
                 PATCHES, 0);
    test_kernels((wg_conv_job){1 + below(3), vectors, vectors, odd_window(false)}, DEPTHWISE, 0);
    test_kernels((wg_conv_job){1 + below(2), 4 + 4 * below(3), 4 + 4 * below(3), odd_window(true)}, WINOGRAD,
                 0);
  }
  // Several blocks, and several images in a task.
  test_kernels((wg_conv_job){3, 19, 21, same_window(23, 17, 1)}, PATCHES, 0);
  test_kernels((wg_conv_job){7, 17, 9, same_window(9, 11, 3)}, PATCHES, 0);
  test_kernels((wg_conv_job){2, 17, 9, same_window(23, 21, 3)}, PATCHES, 0);
  test_kernels((wg_conv_job){2, 36, 36, same_window(19, 41, 3)}, DEPTHWISE, 0);
  test_kernels((wg_conv_job){3, 8, 12, same_window(23, 21, 3)}, WINOGRAD, 0);
  test_kernels((wg_conv_job){1, 2044, 4, same_window(13, 7, 3)}, WINOGRAD, 0);
  // What is not finite stays where the window takes it.
  for (int i = 0; i < 12; i++)
    test_kernels((wg_conv_job){2, 4, 8, same_window(9, 7, 3)}, WINOGRAD, i % 2 ? NAN : INFINITY);
  printf("The largest error of Winograd's method is %.2g of the largest result.\n", worst_winograd_error);

  for (int i = 0; i < 40; i++)
    test_moments(ONE_OF(1, 2, 15, 16, 17, 1000), 4 * ONE_OF(1, 3, 4, 5, 9), ONE_OF(0, 100));
  test_moments(300000, 4, 3);
  test_moments(40, 1044, 0);
  return CHECK_DONE();
}
