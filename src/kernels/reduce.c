#include "kernels/reduce.h"

#include "kernels/common.h"
#include "kernels/parallel.h"
#include "kernels/walk.h"

#include <stdatomic.h>

// A reduction halves its range until a leaf is short enough, and then folds the halves together. This
// pairwise order makes the error of a sum grow with the logarithm of its length.

// A leaf folds at most CHAIN terms one after another. Over adjacent terms it keeps four vectors of such
// chains.
enum { WIDTH = 256, CHAIN = 32, ADJACENT_LEAF_BYTES = CHAIN * 4 * 16 };

// out[i] = the fold of in[i * across + j * along] over j < length, for i < width. Neither extent is zero.
typedef struct {
  int32_t width, across, length, along;
  double scale; // of the elements of a norm
} leaf_shape;
typedef void leaf_kernel(void *out, const void *in, const leaf_shape *shape);

#define TEMPLATE "kernels/reduce_template.h"
#include "kernels/each_float.h"

#define INTEGER_LEAF(name, Type, expression)                             \
  static void name(void *out, const void *in, const leaf_shape *shape) { \
    for (ptrdiff_t i = 0; i < shape->width; i++) {                       \
      const Type *lane = (const Type *)in + i * shape->across;           \
      Type a = lane[0];                                                  \
      for (ptrdiff_t j = 1; j < shape->length; j++) {                    \
        Type b = lane[j * shape->along];                                 \
        a = (expression);                                                \
      }                                                                  \
      ((Type *)out)[i] = a;                                              \
    }                                                                    \
  }
INTEGER_LEAF(byte_max_leaf, uint8_t, a > b ? a : b)
INTEGER_LEAF(byte_min_leaf, uint8_t, a < b ? a : b)
INTEGER_LEAF(int32_max_leaf, int32_t, a > b ? a : b)
INTEGER_LEAF(int32_min_leaf, int32_t, a < b ? a : b)

static leaf_kernel *const leaves[WG_DTYPE_COUNT][WG_NORM + 1] = {
    [WG_BOOL] = {[WG_MAX] = byte_max_leaf, byte_min_leaf},
    [WG_UINT8] = {[WG_MAX] = byte_max_leaf, byte_min_leaf},
    [WG_INT32] = {[WG_MAX] = int32_max_leaf, int32_min_leaf},
    [WG_FLOAT32] = {f32x4_sum_leaf, f32x4_product_leaf, f32x4_max_leaf, f32x4_min_leaf, f32x4_squares_leaf},
    [WG_FLOAT64] = {f64x2_sum_leaf, f64x2_product_leaf, f64x2_max_leaf, f64x2_min_leaf, f64x2_squares_leaf},
};

// The making of `width` adjacent results, whose inputs are `across` apart.
typedef struct {
  leaf_kernel *leaf, *join; // for the elements, and for the results of other leaves
  wg_dtype dtype;
  int32_t width, across;
  const wg_axis *folded;
  double scale;
} reduction;

// Folds `length` positions of an axis, with all the axes inside it. It recurses at most 40 deep.
// NOLINTNEXTLINE(misc-no-recursion)
static void fold_range(const reduction *r, int axis, int32_t length, void *out, const void *in) {
  while (axis > 0 && length == 1) length = r->folded[--axis].extent;
  int32_t along = r->folded[axis].stride[0];
  if (axis == 0 && length <= (along == 1 ? ADJACENT_LEAF_BYTES / (int32_t)wg_itemsize(r->dtype) : CHAIN)) {
    r->leaf(out, in, &(leaf_shape){r->width, r->across, length, along, r->scale});
    return;
  }
  f64x2 halves[WIDTH];
  int32_t half = length / 2;
  fold_range(r, axis, half, halves, in);
  fold_range(r, axis, length - half, element_at(halves, r->dtype, r->width),
             element_at(in, r->dtype, (ptrdiff_t)half * along));
  r->join(out, halves, &(leaf_shape){r->width, 1, 2, r->width});
}

// Threads share the blocks of results. Where there are few, a long fold is cut into PARTS, whatever the
// number of threads.
enum { FEW_BLOCKS = 4, PARTS = 16, LONG_FOLD = 1 << 16 };

typedef struct {
  const reduction *r;
  int axis;
  const void *in;
  f64x2 results[PARTS * WIDTH / 2];
} parts;

static void fold_part(void *context, int32_t part) {
  parts *p = context;
  const reduction *r = p->r;
  int64_t extent = r->folded[p->axis].extent;
  int32_t first = (int32_t)(extent * part / PARTS), end = (int32_t)(extent * (part + 1) / PARTS);
  fold_range(r, p->axis, end - first, element_at(p->results, r->dtype, (ptrdiff_t)part * r->width),
             element_at(p->in, r->dtype, (ptrdiff_t)first * r->folded[p->axis].stride[0]));
}

static void fold_in_parts(const reduction *r, int axis, double terms, void *out, const void *in) {
  parts p;
  p.r = r, p.axis = axis, p.in = in;
  wg_parallel(fold_part, &p, PARTS, terms * WG_ELEMENT_WORK);
  r->join(out, p.results, &(leaf_shape){r->width, 1, PARTS, r->width});
}

typedef struct {
  wg_fold fold;
  wg_strided in;
  void *out;
  wg_walk kept, folded;
  int32_t terms; // of each result
  bool in_parts;
  atomic_bool overflows;
} job;

static void fold_block(const job *j, const reduction *r, void *out, const void *in) {
  int axis = j->folded.count > 0 ? j->folded.count - 1 : 0;
  if (j->in_parts && r->folded[axis].extent >= PARTS)
    fold_in_parts(r, axis, (double)j->terms * r->width, out, in);
  else
    fold_range(r, axis, r->folded[axis].extent, out, in);
}

// ---- Norms ----

// Most sums of squares are in range, and take one pass. One that is infinite, or so small that squares may
// have been lost, is made again from elements scaled by a power of two, which brings any such sum into range.
WG_INLINE void norm_block(const job *j, reduction r, wg_dtype dtype, void *out, const void *in) {
  double large = WG_BY_FLOAT(dtype, 0x1p90, 0x1p600), scales[] = {large, 1 / large};
  f64x2 rescaled[2][WIDTH / 2];
  bool is_made[2] = {false, false};
  fold_block(j, &r, out, in);
  for (int32_t i = FOR_DTYPE(dtype, take_roots)(out, r.width, 1 / large); i < r.width; i++) {
    double sum = element_value(out, dtype, i), unit = 1;
    if (sum < 1 / large || sum == INFINITY) {
      int way = sum > 1;
      r.scale = scales[way], unit = scales[!way];
      if (!is_made[way]) fold_block(j, &r, rescaled[way], in);
      is_made[way] = true;
      sum = element_value(rescaled[way], dtype, i);
    }
    set_element(out, dtype, i, sqrt(sum) * unit);
  }
}

// ---- Sums and products of whole numbers, which are exact in 64 bits ----

static bool fits_int32(int64_t total) { return total == (int32_t)total; }

// A product that has left int32 comes back only through a zero, or from 2^31 by a change of sign. So beyond
// that it may stand still.
WG_INLINE int64_t fold_whole(wg_fold fold, int64_t total, int64_t x) {
  if (fold == WG_SUM) return total + x;
  return x && (total < INT32_MIN || total > -(int64_t)INT32_MIN) ? total : total * x;
}

WG_INLINE int64_t whole_at(const void *in, bool is_byte, ptrdiff_t index) {
  return is_byte ? ((const uint8_t *)in)[index] : ((const int32_t *)in)[index];
}

WG_INLINE void fold_wholes(wg_fold fold, bool is_byte, int64_t *totals, const void *in, leaf_shape shape) {
  for (ptrdiff_t i = 0; i < shape.width; i++) {
    int64_t total = totals[i];
    for (ptrdiff_t k = 0; k < shape.length; k++)
      total = fold_whole(fold, total, whole_at(in, is_byte, i * shape.across + k * shape.along));
    totals[i] = total;
  }
}

static void whole_block(job *j, const reduction *r, int32_t *out, const void *in) {
  int64_t totals[WIDTH];
  for (int32_t i = 0; i < r->width; i++) totals[i] = j->fold == WG_PRODUCT;
  wg_walk folded = j->folded;
  int32_t along = folded.axes[0].stride[0];
  bool is_byte = wg_itemsize(r->dtype) == 1;
  do {
    // Short runs down the columns keep their rows in the cache.
    FOR_BLOCKS(first, length, folded.axes[0].extent, along == 1 ? INT32_MAX : CHAIN) {
      const void *run = element_at(in, r->dtype, folded.offset[0] + (ptrdiff_t)first * along);
      leaf_shape shape = {r->width, r->across, length, along};
      if (j->fold == WG_PRODUCT)
        fold_wholes(WG_PRODUCT, is_byte, totals, run, shape);
      else if (is_byte)
        fold_wholes(WG_SUM, true, totals, run, shape);
      else
        fold_wholes(WG_SUM, false, totals, run, shape);
    }
  } while (wg_walk_next(&folded, 1));
  for (int32_t i = 0; i < r->width; i++) {
    out[i] = (int32_t)totals[i];
    if (!fits_int32(totals[i])) j->overflows = true;
  }
}

// ---- Any reduction ----

static bool is_whole_total(wg_fold fold, wg_dtype dtype) {
  return (fold == WG_SUM || fold == WG_PRODUCT) && wg_is_whole(dtype);
}

static wg_dtype result_dtype(wg_fold fold, wg_dtype dtype) {
  return is_whole_total(fold, dtype) ? WG_INT32 : dtype;
}

static void reduce_blocks(void *context, int32_t first_block, int32_t blocks) {
  job *j = context;
  wg_walk kept = j->kept;
  wg_dtype dtype = j->in.dtype, out_dtype = result_dtype(j->fold, dtype);
  int32_t extent = kept.axes[0].extent, across = blocks_in(extent, WIDTH),
          first = first_block % across * WIDTH;
  wg_walk_skip(&kept, 1, first_block / across);
  void *out = element_at(j->out, out_dtype, (ptrdiff_t)(first_block / across) * extent + first);
  reduction r = {leaves[dtype][j->fold],
                 leaves[dtype][j->fold == WG_NORM ? WG_SUM : j->fold],
                 dtype,
                 .across = kept.axes[0].stride[0],
                 .folded = j->folded.axes,
                 .scale = 1};
  for (; blocks > 0; blocks--) {
    r.width = smaller(WIDTH, extent - first);
    const void *in = element_at(j->in.data, dtype, kept.offset[0] + (ptrdiff_t)first * r.across);
    if (is_whole_total(j->fold, dtype))
      whole_block(j, &r, out, in);
    else if (j->fold == WG_NORM)
      norm_block(j, r, dtype, out, in);
    else
      fold_block(j, &r, out, in);
    out = element_at(out, out_dtype, r.width);
    first += r.width;
    if (first == extent) first = 0, wg_walk_next(&kept, 1);
  }
}

bool wg_reduce(wg_fold fold, const wg_dims *shape, unsigned dims, void *out, wg_strided in) {
  wg_dims kept_shape = *shape, folded_shape = *shape;
  for (int d = 0; d < shape->count; d++) (dims >> d & 1 ? &kept_shape : &folded_shape)->at[d] = 1;
  job j;
  j.fold = fold, j.in = in, j.out = out, j.terms = elements_of(&folded_shape);
  atomic_init(&j.overflows, false);
  if (!wg_walk_start(&j.kept, &kept_shape, &in.strides, 1)) return true;
  int32_t results = elements_of(&kept_shape);
  if (!wg_walk_start(&j.folded, &folded_shape, &in.strides, 1)) {
    for (int32_t i = 0; i < results; i++)
      set_element(out, result_dtype(fold, in.dtype), i, fold == WG_PRODUCT);
    return true;
  }
  wg_walk_prefer_adjacent(&j.folded, 0, 0);
  int32_t extent = j.kept.axes[0].extent, blocks = results / extent * blocks_in(extent, WIDTH);
  j.in_parts = blocks < FEW_BLOCKS && (double)j.terms * smaller(extent, WIDTH) >= LONG_FOLD &&
               j.terms >= PARTS * CHAIN && !is_whole_total(fold, in.dtype);
  wg_parallel_ranges(reduce_blocks, &j, blocks, j.in_parts ? 0 : (double)results * j.terms * WG_ELEMENT_WORK);
  return !j.overflows;
}

// A block of neighbouring lanes advances together, so that memory is read in order.
WG_INLINE void arg_reduce(double sign, wg_dtype dtype, wg_lanes lanes, int32_t *out, const void *in) {
  for (ptrdiff_t outer = 0; outer < lanes.outer; outer++) {
    FOR_BLOCKS(first, width, lanes.inner, WIDTH) {
      double best[WIDTH];
      int32_t *places = out + outer * lanes.inner + first;
      for (int32_t j = 0; j < lanes.length; j++)
        for (int32_t i = 0; i < width; i++) {
          double x = sign * element_value(in, dtype, (outer * lanes.length + j) * lanes.inner + first + i);
          if (j == 0 || (!(x <= best[i]) && best[i] == best[i])) best[i] = x, places[i] = j;
        }
    }
  }
}

void wg_arg_reduce(wg_fold fold, wg_dtype dtype, wg_lanes lanes, int32_t *out, const void *in) {
  if (has_no_elements(lanes)) return;
  double sign = fold == WG_MAX ? 1 : -1;
  if (dtype == WG_FLOAT32)
    arg_reduce(sign, WG_FLOAT32, lanes, out, in);
  else
    arg_reduce(sign, dtype, lanes, out, in);
}

// `step` gives the next total from `total` and the element `at`, and `fits` says whether Out can hold it.
#define SCAN(name, Out, Total, step, fits)                                                    \
  static bool name(wg_fold fold, wg_dtype dtype, wg_lanes lanes, void *out, const void *in) { \
    (void)dtype;                                                                              \
    for (ptrdiff_t outer = 0; outer < lanes.outer; outer++) {                                 \
      FOR_BLOCKS(first, width, lanes.inner, WIDTH) {                                          \
        Total totals[WIDTH];                                                                  \
        for (int32_t i = 0; i < width; i++) totals[i] = fold == WG_PRODUCT;                   \
        for (ptrdiff_t j = 0; j < lanes.length; j++) {                                        \
          ptrdiff_t at = (outer * lanes.length + j) * lanes.inner + first;                    \
          for (int32_t i = 0; i < width; i++, at++) {                                         \
            Total total = totals[i];                                                          \
            totals[i] = total = (step);                                                       \
            if (!(fits)) return false;                                                        \
            ((Out *)out)[at] = (Out)total;                                                    \
          }                                                                                   \
        }                                                                                     \
      }                                                                                       \
    }                                                                                         \
    return true;                                                                              \
  }
#define FLOAT_STEP(Type) fold == WG_SUM ? total + ((const Type *)in)[at] : total *((const Type *)in)[at]
SCAN(scan_whole, int32_t, int64_t, fold_whole(fold, total, whole_at(in, wg_itemsize(dtype) == 1, at)),
     fits_int32(total))
SCAN(scan_float32, float, double, FLOAT_STEP(float), true)
SCAN(scan_float64, double, double, FLOAT_STEP(double), true)

bool wg_scan(wg_fold fold, wg_dtype dtype, wg_lanes lanes, void *out, const void *in) {
  if (has_no_elements(lanes)) return true;
  if (wg_is_whole(dtype)) return scan_whole(fold, dtype, lanes, out, in);
  return WG_BY_FLOAT(dtype, scan_float32, scan_float64)(fold, dtype, lanes, out, in);
}
