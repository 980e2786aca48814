// The loops that a Fourier transform is made of. Arrays hold complex numbers, as pairs of `dtype`, and
// lengths and strides count pairs. What a line gives depends on no other line, and so on no thread.
#pragma once

#include "fft/kernels/roots.h"
#include "kernels/array.h"

// A line must fit the scratch memory, and its prime factors be no larger than a butterfly.
enum { WG_LONGEST_LINE = 30000, WG_LARGEST_RADIX = 97 };

// in[outer, length, middle, inner] is transformed along its length, into out[outer, middle, length, inner].
// With a `middle` of 1, they may be the same array.
typedef struct {
  wg_dtype dtype;
  int32_t outer, length, middle, inner;
  const void *in;
  void *out;
  int32_t in_stride, out_stride; // along `outer`
  bool inverse;
  double scale;
  const wg_roots *roots; // of length * middle. If there is a middle, [m, k] is also multiplied by root m * k
  void *twiddles;        // room for `length` pairs
} wg_lines;

void wg_transform_lines(const wg_lines *lines);

// Between the transform of a real row's even and odd elements, taken as `half` pairs, and the half + 1 bins
// of the row's own. The inverse goes from the bins. `in` may be `out`.
typedef struct {
  wg_dtype dtype;
  int32_t rows, half;
  const void *in;
  void *out;
  int32_t in_stride, out_stride;
  bool inverse;
  double weight;         // of the bins between the first and the last
  const wg_roots *roots; // of 2 * half
  void *twiddles;        // room for half / 2 + 1 pairs
} wg_halves;

void wg_untangle(const wg_halves *halves);

// out[j] = in[j] * factors[j], for j < length.
void wg_modulate(wg_dtype dtype, int32_t length, void *out, int32_t out_step, const void *in, int32_t in_step,
                 const void *factors);
