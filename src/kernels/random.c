#include "kernels/random.h"

#include "kernels/common.h"
#include "kernels/parallel.h"
#include "kernels/philox.h"
#include "kernels/vmath.h"

// The last word of a counter keeps the uses of a key apart.
enum { DRAW, BRANCH };

// How many blocks of 128 bits are made at a time, and about what they cost.
enum { STRETCH = 64, STRETCH_WORK = 64 * STRETCH * 4 };

WG_OUTLINE void random_bits(wg_key key, uint64_t first, uint32_t use, int32_t count, u32x4 *blocks) {
  wg_philox(key, (u32x4){(uint32_t)first, (uint32_t)(first >> 32), 0, use}, count, blocks);
}

wg_key wg_key_branch(wg_key key, uint64_t branch) {
  u32x4 blocks[4];
  random_bits(key, branch, BRANCH, 1, blocks);
  return (wg_key){{blocks[0][0], blocks[0][1]}};
}

// ---- Floats. A block becomes a vector, in its place. ----

typedef void conversion(int32_t count, u32x4 *blocks);

// As many of the top bits as the type holds, as a fraction.
static inline f32x4 f32x4_fraction(u32x4 bits) {
  return __builtin_convertvector((i32x4)(bits >> 8), f32x4) * v_constant((f32x4){0}, 0x1p-24);
}

// No instruction converts 64 bits, so each word is put under an exponent, which is then taken away.
static inline f64x2 f64x2_fraction(u32x4 bits) {
  f64x2 high = 0x1p20, low = 0.5;
  return ((f64x2)((u64x2)bits >> 32 | (u64x2)high) - high) +
         ((f64x2)((u64x2)bits << 32 >> 43 | (u64x2)low) - low);
}

// A seed must always give the same bits, and in float64 those are libm's.
V_BY_LANE(f64x2, libm_cos, cos)
V_BY_LANE(f64x2, libm_sin, sin)

// Normal numbers come by the Box-Muller transform: two uniform vectors give two normal ones.
#define CONVERSIONS(V, cosine, sine)                                                                 \
  static void V##_uniform(int32_t count, u32x4 *blocks) {                                            \
    for (int32_t i = 0; i < count; i++) blocks[i] = (u32x4)V##_fraction(blocks[i]);                  \
  }                                                                                                  \
  static void V##_normal(int32_t count, u32x4 *blocks) {                                             \
    V##_uniform(count + count % 2, blocks);                                                          \
    for (int32_t i = 0; i < count; i += 2) {                                                         \
      V radius = v_sqrt(v_log(1 - (V)blocks[i]) * -2), angle = (V)blocks[i + 1] * 6.283185307179586; \
      blocks[i] = (u32x4)(cosine(angle) * radius);                                                   \
      blocks[i + 1] = (u32x4)(sine(angle) * radius);                                                 \
    }                                                                                                \
  }
CONVERSIONS(f32x4, f32x4_cos, f32x4_sin)
CONVERSIONS(f64x2, f64x2_libm_cos, f64x2_libm_sin)

typedef struct {
  wg_key key;
  conversion *convert;
  uint32_t first; // block
  size_t bytes;
  char *out;
} draw;

static void draw_stretches(void *context, int32_t first, int32_t count) {
  const draw *d = context;
  u32x4 blocks[STRETCH];
  for (uint32_t stretch = first; count > 0; stretch++, count--) {
    size_t done = stretch * sizeof blocks,
           bytes = d->bytes - done < sizeof blocks ? d->bytes - done : sizeof blocks;
    int32_t needed = blocks_in((int32_t)bytes, sizeof *blocks);
    random_bits(d->key, d->first + stretch * STRETCH, DRAW, needed, blocks);
    d->convert(needed, blocks);
    memcpy(d->out + done, blocks, bytes);
  }
}

WG_OUTLINE void draw_floats(wg_key key, conversion *convert, uint32_t first, size_t bytes, void *out) {
  int32_t stretches = (int32_t)((bytes + sizeof(u32x4[STRETCH]) - 1) / sizeof(u32x4[STRETCH]));
  wg_parallel_ranges(draw_stretches, &(draw){key, convert, first, bytes, out}, stretches,
                     (double)stretches * STRETCH_WORK);
}

void wg_draw_uniform(wg_key key, wg_dtype dtype, int32_t n, void *out) {
  draw_floats(key, FOR_DTYPE(dtype, uniform), 0, n * wg_itemsize(dtype), out);
}

void wg_draw_uniform_part(wg_key key, uint32_t first, int32_t count, float *out) {
  draw_floats(key, f32x4_uniform, first, count * sizeof(f32x4), out);
}

void wg_draw_normal(wg_key key, wg_dtype dtype, int32_t n, void *out) {
  draw_floats(key, FOR_DTYPE(dtype, normal), 0, n * wg_itemsize(dtype), out);
}

// ---- Whole numbers, a block for each ----

// out[i] = low + a number below range + i * growth, scaled from 64 random bits. Rejection would make the
// draws depend on one another; without it, the chance of a value is off by less than one part in 2^32.
WG_OUTLINE void draw_below(wg_key key, uint32_t low, uint32_t range, uint32_t growth, int32_t n,
                           int32_t *out) {
  u32x4 blocks[STRETCH];
  FOR_BLOCKS(first, count, n, STRETCH) {
    random_bits(key, first, DRAW, count, blocks);
#pragma clang loop vectorize(disable)
    for (int32_t i = 0; i < count; i++, range += growth) {
      uint64_t scaled = (uint64_t)blocks[i][1] * range + ((uint64_t)blocks[i][0] * range >> 32);
      out[first + i] = (int32_t)(low + (uint32_t)(scaled >> 32));
    }
  }
}

void wg_draw_integers(wg_key key, int32_t low, int32_t high, int32_t n, int32_t *out) {
  draw_below(key, low, (uint32_t)high - (uint32_t)low, 0, n, out);
}

// The Fisher-Yates shuffle.
void wg_draw_permutation(wg_key key, int32_t n, int32_t *out) {
  draw_below(key, 0, 1, 1, n, out);
  for (int32_t i = 0; i < n; i++) {
    int32_t place = out[i];
    out[i] = out[place];
    out[place] = i;
  }
}
