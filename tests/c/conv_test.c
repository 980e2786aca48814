// Convolution, against a loop over every tap of every window.
#include "kernels/conv.h"
#include "windows.h"

enum { X, W, Y };

// Starts a result of `count` elements in planes of `plane` from a random bias, or else gives NULL.
static void *maybe_bias(wg_dtype dtype, int channels, int plane, int count, double *expected) {
  if (below(2)) return NULL;
  array bias = new_vector(dtype, channels);
  for (int i = 0; i < count; i++) expected[i] = get(&bias, i / plane % channels);
  return bias.block;
}

static void test_convolution(wg_convolution conv) {
  const wg_window *window = &conv.window;
  int images = conv.batch * conv.groups, pixels = area(window->out), taps = area(window->taps);
  int counts[3] = {images * conv.in_channels * area(window->in),
                   conv.groups * conv.out_channels * conv.in_channels * taps,
                   images * conv.out_channels * pixels};
  array given[3], found[3];
  double *values[3], *expected[3];
  for (int i = 0; i < 3; i++) {
    given[i] = new_vector(conv.dtype, counts[i]), found[i] = new_vector(conv.dtype, counts[i]);
    values[i] = values_of(&given[i]), expected[i] = calloc(counts[i] + 1, sizeof(double));
  }
  void *x_bias =
      maybe_bias(conv.dtype, conv.groups * conv.in_channels, area(window->in), counts[X], expected[X]);
  void *y_bias = maybe_bias(conv.dtype, conv.groups * conv.out_channels, pixels, counts[Y], expected[Y]);
  for (int y = 0; y < counts[Y]; y++) {
    int image = y / pixels / conv.out_channels, filter = y / pixels % (conv.groups * conv.out_channels);
    for (int tap = 0; tap < taps; tap++) {
      int place = place_of(window, y % pixels, tap);
      for (int channel = 0; place >= 0 && channel < conv.in_channels; channel++) {
        int x = (image * conv.in_channels + channel) * area(window->in) + place;
        int w = (filter * conv.in_channels + channel) * taps + tap;
        expected[Y][y] += values[X][x] * values[W][w];
        expected[X][x] += values[Y][y] * values[W][w];
        expected[W][w] += values[X][x] * values[Y][y];
      }
    }
  }
  wg_conv_weight(&conv, found[W].data, given[X].data, given[Y].data);
  conv.bias = y_bias;
  wg_conv_output(&conv, found[Y].data, given[X].data, given[W].data);
  conv.bias = x_bias;
  wg_conv_input(&conv, found[X].data, given[Y].data, given[W].data);
  CHECK(holds(&found[Y], expected[Y]));
  CHECK(holds(&found[X], expected[X]));
  CHECK(holds(&found[W], expected[W]));
  for (int i = 0; i < 3; i++) FREE(given[i].block, found[i].block, values[i], expected[i]);
  FREE(x_bias, y_bias);
}

// An infinite weight reaches only the elements of x that it is laid over.
static void test_infinite_weight(void) {
  float x[3], y[] = {1, 1}, w[] = {INFINITY, 2};
  wg_conv_input(&(wg_convolution){WG_FLOAT32, 1, 1, 1, 1, {{1, 3}, {1, 2}, {1, 2}, {1, 1}, {0, 0}, {1, 1}}},
                x, y, w);
  CHECK(x[0] == INFINITY && x[1] == INFINITY && x[2] == 2);
}

static const wg_convolution LARGE[] = {
    // Several blocks of taps, and of rows; and of the columns of one row.
    {0, 2, 2, 31, 5, {{19, 17}, {19, 17}, {3, 3}, {1, 1}, {1, 1}, {1, 1}}},
    {0, 2, 1, 20, 3, {{3, 901}, {2, 451}, {2, 5}, {1, 2}, {0, 2}, {1, 1}}},
    // Several blocks of channels on both sides, with more weights than there is room to copy.
    {0, 3, 1, 75, 67, {{4, 5}, {4, 5}, {3, 3}, {1, 1}, {1, 1}, {1, 1}}},
    // Several images and regions in each part.
    {0, 11, 1, 2, 9, {{47, 45}, {24, 23}, {3, 3}, {2, 2}, {1, 1}, {1, 1}}},
    {0, 9, 19, 1, 1, {{23, 21}, {23, 21}, {3, 3}, {1, 1}, {1, 1}, {1, 1}}},
    // A region that must shrink to fit, and a window that is too large for any.
    {0, 1, 1, 40, 2, {{70, 70}, {30, 30}, {2, 2}, {1, 1}, {0, 0}, {40, 40}}},
    {0, 2, 1, 2, 2, {{20, 21}, {2, 3}, {19, 19}, {1, 1}, {0, 0}, {1, 1}}},
};

int main(void) {
  FOR_EACH_DTYPE(dtype, wg_is_float) {
    for (int i = 0; i < 600; i++)
      test_convolution((wg_convolution){dtype, below(20) ? 1 + below(2) : 0, 1 + below(3),
                                        below(20) ? ONE_OF(1, 2, 3, 4, 6) : 0, ONE_OF(0, 1, 1, 1, 2, 3, 5, 9),
                                        random_window()});
    for (int i = 0; i < 200; i++) // depthwise
      test_convolution((wg_convolution){dtype, 1 + below(2), 2 + below(17), 1, 1, random_window()});
    for (int i = 0; i < COUNT_OF(LARGE); i++) {
      wg_convolution conv = LARGE[i];
      conv.dtype = dtype;
      test_convolution(conv);
    }
  }
  test_infinite_weight();
  return CHECK_DONE();
}
