// Max pooling, against a loop over every tap of every window.
#include "kernels/pool.h"
#include "tuned/kernels/max_pool.h"
#include "windows.h"

// Where the winner of a window lies in the plane of x that starts at `first`, or -1 if it misses the image.
static int winner_of(const wg_window *window, const array *x, int first, int pixel) {
  int best = -1;
  for (int tap = 0; tap < area(window->taps); tap++) {
    int place = place_of(window, pixel, tap);
    if (place < 0) continue;
    if (best < 0 || get(x, first + place) > get(x, first + best) || isnan(get(x, first + place)))
      best = place;
  }
  return best;
}

// Swaps the last two dims of a[..., rows, columns].
static void turn(const array *a, int rows, int columns, int planes) {
  double *values = values_of(a);
  for (int i = 0; i < planes * rows * columns; i++) {
    int within = i % (rows * columns);
    ((float *)a->data)[i - within + within % columns * rows + within / columns] = (float)values[i];
  }
  free(values);
}

// Gives false, and checks nothing, if some window misses the image.
static bool test_pool(wg_dtype dtype, int planes, wg_window window) {
  int pixels = area(window.out), size = area(window.in);
  array x = new_vector(dtype, planes * size), dx = new_vector(dtype, planes * size);
  array g = new_vector(dtype, planes * pixels), maxima = new_vector(dtype, planes * pixels);
  array places = new_vector(WG_INT32, planes * pixels);
  sprinkle_specials(&x), sprinkle_specials(&x), sprinkle_specials(&g);
  double *winners = values_of(&places), *largest = values_of(&maxima), *slope = values_of(&dx);
  memset(slope, 0, sizeof(double) * planes * size);
  bool valid = true;
  for (int i = 0; i < planes * pixels; i++) {
    int first = i / pixels * size, best = winner_of(&window, &x, first, i % pixels);
    valid = best >= 0;
    if (!valid) break;
    winners[i] = best, largest[i] = get(&x, first + best), slope[first + best] += get(&g, i);
  }
  if (valid) {
    wg_window_argmax(dtype, planes, &window, places.data, x.data);
    wg_window_max(dtype, planes, &window, maxima.data, x.data);
    wg_window_max_slope(dtype, planes, &window, dx.data, x.data, g.data);
    CHECK(holds(&places, winners));
    CHECK(holds(&maxima, largest));
    CHECK(holds(&dx, slope));
  }
  if (valid && dtype == WG_FLOAT32 && planes && planes % 4 == 0) { // the same with the channels last
    int channels = 4 << (planes % 8 == 0 && below(2)), batch = planes / channels;
    turn(&x, channels, size, batch), turn(&g, channels, pixels, batch);
    wg_max_pool_channels(&(wg_max_pool_job){window, batch, channels, maxima.data, x.data});
    wg_max_pool_channels(&(wg_max_pool_job){window, batch, channels, dx.data, x.data, g.data});
    turn(&maxima, pixels, channels, batch), turn(&dx, size, channels, batch);
    CHECK(holds(&maxima, largest));
    CHECK(holds(&dx, slope));
  }
  FREE(x.block, dx.block, g.block, maxima.block, places.block, winners, largest, slope);
  return valid;
}

int main(void) {
  FOR_EACH_DTYPE(dtype, wg_is_float) {
    for (int done = 0; done < 400;) done += test_pool(dtype, 1 + below(9), random_window());
    for (int i = 0; i < 400; i++) { // halving
      int height = 2 + below(4), width = 2 + below(20);
      CHECK(test_pool(dtype, 1 + below(2),
                      (wg_window){{height, width}, {height / 2, width / 2}, {2, 2}, {2, 2}, {0, 0}, {1, 1}}));
    }
    for (int i = 0; i < 600; i++) { // 3 x 3 at a stride of 2, with and without a last window that overhangs
      wg_window window = {{3 + below(6), 3 + below(24)}, {0}, {3, 3}, {2, 2}, {below(2), below(2)}, {1, 1}};
      for (int d = 0; d < 2; d++)
        window.out[d] = (window.in[d] + 2 * window.padding[d] - 3 + below(2)) / 2 + 1;
      CHECK(test_pool(dtype, 1 + below(2), window));
    }
    CHECK(test_pool(dtype, 0, random_window()));
    CHECK(test_pool(dtype, 3, (wg_window){{4, 601}, {2, 301}, {2, 3}, {2, 2}, {0, 1}, {1, 1}}));
  }
  return CHECK_DONE();
}
