// Each path of a Fourier transform against the sum that defines it. The arrays have their exact sizes, for
// the sanitizers to watch. tests/ops/fft.test.mjs has the accuracy.
#include "check.h"
#include "core/tensor.h"
#include "fft/plans.h"
#include "kernels/common.h"

#include <stdlib.h>

static const double SCALE = 0.5;

static void *filled(wg_dtype dtype, int32_t count) {
  void *data = malloc(count * wg_itemsize(dtype));
  for (int32_t i = 0; i < count; i++) set_element(data, dtype, i, sin((double)i * i));
  return data;
}

static bool is_near(wg_dtype dtype, int32_t length, double a, double b) {
  return fabs(a - b) < (dtype == WG_FLOAT32 ? 1e-5 : 1e-12) * sqrt(length);
}

// Checks the bin k of the line that starts at `first`. Its elements are `step` apart, and have 1 or 2 parts.
static void check_bin(const wg_fourier *job, int32_t length, int parts, int32_t first, int32_t step,
                      int32_t k, int32_t at) {
  double re = 0, im = 0;
  for (int32_t j = 0; j < length; j++) {
    double angle = (job->inverse ? 2 : -2) * 3.141592653589793 * (double)((int64_t)j * k % length) / length;
    int32_t from = parts * (first + j * step);
    double a = element_value(job->in, job->dtype, from);
    double b = parts == 2 ? element_value(job->in, job->dtype, from + 1) : 0;
    re += a * cos(angle) - b * sin(angle), im += a * sin(angle) + b * cos(angle);
  }
  at *= 2;
  CHECK(is_near(job->dtype, length, element_value(job->out, job->dtype, at), SCALE * re));
  CHECK(is_near(job->dtype, length, element_value(job->out, job->dtype, at + 1), SCALE * im));
}

static void check_complex(wg_dtype dtype, wg_lanes lanes, bool inverse) {
  int32_t length = lanes.length, inner = lanes.inner, stride = length * inner;
  void *in = filled(dtype, 2 * lanes.outer * stride), *out = filled(dtype, 2 * lanes.outer * stride);
  wg_fourier job = {dtype, lanes, in, out, stride, stride, inverse, SCALE};
  wg_transform(&job);
  for (int32_t line = 0; line < lanes.outer * inner; line++) {
    int32_t first = line / inner * stride + line % inner;
    for (int32_t k = length - 1; k >= 0; k -= 1 + length / 16)
      check_bin(&job, length, 2, first, inner, k, first + k * inner);
  }
  free(in), free(out);
}

static void check_real(wg_dtype dtype, int32_t rows, int32_t half) {
  int32_t length = 2 * half;
  void *in = filled(dtype, rows * length), *bins = filled(dtype, rows * (length + 2));
  void *back = calloc(rows, length * wg_itemsize(dtype));
  wg_fourier job = {dtype, {rows, half, 1}, in, bins, half, half + 1, false, SCALE};
  wg_transform_real(&job, 1);
  for (int32_t row = 0; row < rows; row++)
    for (int32_t k = half; k >= 0; k -= 1 + half / 16)
      check_bin(&job, length, 1, row * length, 1, k, row * (half + 1) + k);
  wg_transform_real(&(wg_fourier){dtype, job.lanes, bins, back, half + 1, half, true, 1 / SCALE / length}, 2);
  for (int32_t i = 0; i < rows * length; i++)
    CHECK(is_near(dtype, 1, element_value(back, dtype, i), element_value(in, dtype, i)));
  free(in), free(bins), free(back);
}

int main(void) {
  // Each butterfly, the largest, a chirp, a line that is folded into a matrix, and a chirp that is.
  static const int32_t lengths[] = {1, 2, 3, 5, 7, 16, 45, 97, 101, 120, 4125, 4099};
  for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
    for (wg_dtype dtype = WG_FLOAT32; dtype <= WG_FLOAT64; dtype++) {
      check_complex(dtype, (wg_lanes){1, lengths[i], 1}, false);
      check_complex(dtype, (wg_lanes){5, lengths[i], 1}, true);
      check_complex(dtype, (wg_lanes){2, lengths[i], 3}, false);
      check_real(dtype, 3, lengths[i]);
    }
  CHECK(!wg_failed());
  return CHECK_DONE();
}
