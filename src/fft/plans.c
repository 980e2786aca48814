#include "fft/plans.h"

#include "core/tensor.h"
#include "fft/kernels/stages.h"
#include "kernels/common.h"

// Past this length, a line's two buffers would leave the cache.
enum { SHORT = 4096 };

// Room for complex numbers, which lasts until the transform is done.
static void *room_for(wg_dtype dtype, int64_t count) {
  return wg_empty(WG_DIMS(wg_narrow_extent(count), 2), dtype)->data;
}

static void *pair_at(const void *data, wg_dtype dtype, ptrdiff_t index) {
  return element_at(data, dtype, 2 * index);
}

static wg_roots roots_of(uint32_t n) {
  char *room = room_for(WG_FLOAT64, (int64_t)wg_roots_room(n) + 1);
  return wg_failed() ? (wg_roots){0} : wg_make_roots(n, (f64x2 *)(room + -(uintptr_t)room % sizeof(f64x2)));
}

// ---- Lengths with small prime factors ----

static bool is_smooth(int32_t length) {
  for (int32_t p = 2; p <= WG_LARGEST_RADIX && length > 1; p++)
    while (length % p == 0) length /= p;
  return length == 1;
}

// A long line is seen as a matrix that is nearly square. This gives its width.
static int32_t width_for(int32_t length) {
  int32_t width = length <= SHORT ? 1 : (int32_t)sqrt(length);
  while (length % width) width--;
  return width;
}

// The columns are transformed, turned and transposed, and then the new columns are transformed in place.
static void transform_smooth(const wg_fourier *job, int32_t width) {
  int32_t height = job->lanes.length / width;
  wg_roots roots = roots_of(job->lanes.length);
  wg_lines lines = {job->dtype,
                    job->lanes.outer,
                    height,
                    width,
                    job->lanes.inner,
                    job->in,
                    job->out,
                    job->in_stride,
                    job->out_stride,
                    job->inverse,
                    job->scale,
                    &roots,
                    room_for(job->dtype, height)};
  if (wg_failed()) return;
  wg_transform_lines(&lines);
  if (width == 1) return;
  roots = roots_of(width);
  lines.length = width, lines.middle = 1, lines.inner *= height;
  lines.in = lines.out, lines.in_stride = lines.out_stride, lines.scale = 1;
  if (!wg_failed()) wg_transform_lines(&lines);
}

// ---- Any other length is a convolution with a chirp, which may be padded: Bluestein's algorithm. ----

// 4, 5 or 6 times a power of two.
static int64_t padded_length(int64_t least) {
  int64_t unit = 1;
  while (6 * unit < least) unit *= 2;
  return least <= 4 * unit ? 4 * unit : least <= 5 * unit ? 5 * unit : 6 * unit;
}

WG_OUTLINE void set_pair(void *data, wg_dtype dtype, ptrdiff_t index, f64x2 z) {
  set_element(data, dtype, 2 * index, z.x);
  set_element(data, dtype, 2 * index + 1, z.y);
}

// chirp[j] is root j^2 of twice the length. The filter is its conjugate, on both sides of 0.
static void make_chirp(const wg_fourier *job, void *chirp, void *filter, int32_t padded) {
  uint32_t length = job->lanes.length;
  wg_roots roots = roots_of(2 * length);
  if (wg_failed()) return;
  memset(filter, 0, 2 * wg_itemsize(job->dtype) * padded);
  for (uint32_t j = 0, square = 0; j < length; square = (square + 2 * j + 1) % (2 * length), j++) {
    f64x2 root = wg_root(&roots, square), conjugate = {root.x, -root.y};
    set_pair(chirp, job->dtype, (ptrdiff_t)j, job->inverse ? conjugate : root);
    set_pair(filter, job->dtype, (ptrdiff_t)j, job->inverse ? root : conjugate);
    if (j) set_pair(filter, job->dtype, padded - (ptrdiff_t)j, job->inverse ? root : conjugate);
  }
}

static void *line_of(const wg_fourier *job, const void *data, ptrdiff_t stride, int32_t line) {
  return pair_at(data, job->dtype, line / job->lanes.inner * stride + line % job->lanes.inner);
}

static void transform_by_chirp(const wg_fourier *job) {
  enum { BLOCK = 1 << 16 }; // of the padded lines, so many elements are held at once
  wg_dtype dtype = job->dtype;
  int32_t length = job->lanes.length, inner = job->lanes.inner, lines = job->lanes.outer * inner;
  int32_t padded = wg_narrow_extent(padded_length(2 * (int64_t)length - 1));
  if (wg_failed()) return;
  int32_t most = smaller(lines, blocks_in(BLOCK, padded));
  void *chirp = room_for(dtype, length), *filter = room_for(dtype, padded);
  void *signals = room_for(dtype, (int64_t)most * padded), *spectra = room_for(dtype, (int64_t)most * padded);
  make_chirp(job, chirp, signals, padded);
  wg_transform(&(wg_fourier){dtype, {1, padded, 1}, signals, filter, .scale = job->scale / padded});
  FOR_BLOCKS(first, count, lines, most) {
    if (wg_failed()) return;
    memset(signals, 0, 2 * wg_itemsize(dtype) * count * padded);
    for (int32_t i = 0; i < count; i++)
      wg_modulate(dtype, length, pair_at(signals, dtype, (ptrdiff_t)i * padded), 1,
                  line_of(job, job->in, job->in_stride, first + i), inner, chirp);
    wg_transform(&(wg_fourier){dtype, {count, padded, 1}, signals, spectra, padded, padded, false, 1});
    for (ptrdiff_t i = 0; i < count; i++) {
      void *spectrum = pair_at(spectra, dtype, i * padded);
      wg_modulate(dtype, padded, spectrum, 1, spectrum, 1, filter);
    }
    wg_transform(&(wg_fourier){dtype, {count, padded, 1}, spectra, signals, padded, padded, true, 1});
    for (int32_t i = 0; i < count; i++)
      wg_modulate(dtype, length, line_of(job, job->out, job->out_stride, first + i), inner,
                  pair_at(signals, dtype, (ptrdiff_t)i * padded), 1, chirp);
  }
}

void wg_transform(const wg_fourier *job) {
  if (wg_failed()) return;
  wg_mark mark = wg_mark_temporaries();
  int32_t length = job->lanes.length, width = width_for(length);
  if (is_smooth(length) && length / width <= WG_LONGEST_LINE)
    transform_smooth(job, width);
  else
    transform_by_chirp(job);
  wg_drain(mark, NULL);
}

void wg_transform_real(const wg_fourier *job, double weight) {
  wg_mark mark = wg_mark_temporaries();
  int32_t rows = job->lanes.outer, half = job->lanes.length;
  wg_roots roots = roots_of(2 * half);
  wg_halves halves = {job->dtype,
                      rows,
                      half,
                      job->out,
                      job->out,
                      job->out_stride,
                      job->out_stride,
                      job->inverse,
                      weight,
                      &roots,
                      room_for(job->dtype, half / 2 + 1)};
  if (job->inverse) {
    wg_fourier rest = *job;
    halves.in = job->in, halves.in_stride = job->in_stride;
    rest.in = halves.out = room_for(job->dtype, (int64_t)rows * half), rest.in_stride = halves.out_stride;
    if (!wg_failed()) wg_untangle(&halves);
    wg_transform(&rest);
  } else {
    wg_transform(job);
    if (!wg_failed()) wg_untangle(&halves);
  }
  wg_drain(mark, NULL);
}
