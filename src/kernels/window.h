// A sliding window, and which of its steps land inside the image.
#pragma once

#include "kernels/array.h"

// How a window slides over an image; each pair is {height, width}. Output position o reads the input
// at o * stride - padding + tap * dilation, and what lies outside the input is padding. So `padding`
// is the amount before the image, and `out` settles the amount after it.
typedef struct {
  int32_t in[2], out[2], taps[2], stride[2], padding[2], dilation[2];
} wg_window;

typedef struct {
  int32_t first, count;
  int32_t place; // where step `first` lands
} wg_steps;

// The steps i in [0, count) for which origin + i * step lies in [0, extent).
static inline wg_steps wg_steps_inside(int64_t origin, int32_t step, int32_t count, int32_t extent) {
  // Most windows lie wholly inside, and need no division.
  int64_t first = origin >= 0 ? 0 : (step - 1 - origin) / step;
  int64_t end = origin + (int64_t)(count - 1) * step < extent ? count : (extent - origin + step - 1) / step;
  if (end <= first) return (wg_steps){0};
  return (wg_steps){(int32_t)first, (int32_t)(end - first), (int32_t)(origin + first * step)};
}

// The taps of output position `at`, along dimension d, that fall inside the image.
static inline wg_steps wg_taps_inside(const wg_window *window, int d, int32_t at) {
  int64_t origin = (int64_t)at * window->stride[d] - window->padding[d];
  return wg_steps_inside(origin, window->dilation[d], window->taps[d], window->in[d]);
}
