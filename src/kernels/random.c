#include "kernels/random.h"

#include "kernels/philox.h"
#include "kernels/vmath.h"

// The last word of a counter keeps the uses of a key apart.
enum { DRAW, BRANCH };

static inline u32x4 random_bits(wg_key key, int32_t block) {
  return wg_philox(key, (u32x4){block, 0, 0, DRAW});
}

wg_key wg_key_branch(wg_key key, uint64_t branch) {
  u32x4 bits = wg_philox(key, (u32x4){(uint32_t)branch, (uint32_t)(branch >> 32), 0, BRANCH});
  return (wg_key){{bits[0], bits[1]}};
}

// As many of the top bits as the type holds, as a fraction.
static inline f32x4 f32x4_uniform(wg_key key, int32_t block) {
  return __builtin_convertvector((i32x4)(random_bits(key, block) >> 8), f32x4) * 0x1p-24f;
}
static inline f64x2 f64x2_uniform(wg_key key, int32_t block) {
  return __builtin_convertvector((i64x2)((u64x2)random_bits(key, block) >> 11), f64x2) * 0x1p-53;
}

// Normal numbers come by the Box-Muller transform: two uniform vectors give two normal ones.
#define DRAW_FLOATS(V, Element, lanes)                                                      \
  static void V##_draw_uniform(wg_key key, int32_t n, void *out) {                          \
    for (int32_t i = 0; i < n; i += (lanes))                                                \
      v_store_some((Element *)out + i, n - i, V##_uniform(key, i / (lanes)));               \
  }                                                                                         \
  static void V##_draw_normal(wg_key key, int32_t n, void *out) {                           \
    for (int32_t i = 0; i < n; i += 2 * (lanes)) {                                          \
      V radius = v_sqrt(v_log(1 - V##_uniform(key, i / (lanes))) * -2);                     \
      V angle = V##_uniform(key, i / (lanes) + 1) * 6.283185307179586;                      \
      v_store_some((Element *)out + i, n - i, v_cos(angle) * radius);                       \
      if (n - i > (lanes))                                                                  \
        v_store_some((Element *)out + i + (lanes), n - i - (lanes), v_sin(angle) * radius); \
    }                                                                                       \
  }
DRAW_FLOATS(f32x4, float, 4)
DRAW_FLOATS(f64x2, double, 2)

void wg_draw_uniform(wg_key key, wg_dtype dtype, int32_t n, void *out) {
  WG_BY_FLOAT(dtype, f32x4_draw_uniform, f64x2_draw_uniform)(key, n, out);
}

void wg_draw_uniform_part(wg_key key, uint32_t first, int32_t count, float *out) {
  for (ptrdiff_t i = 0; i < count; i++) v_store(out + 4 * i, f32x4_uniform(key, (int32_t)(first + i)));
}

void wg_draw_normal(wg_key key, wg_dtype dtype, int32_t n, void *out) {
  WG_BY_FLOAT(dtype, f32x4_draw_normal, f64x2_draw_normal)(key, n, out);
}

// Scales 64 random bits to [0, range). Rejection would make the draws depend on one another; without it,
// the chance of a value is off by less than one part in 2^32.
static uint32_t random_below(wg_key key, int32_t index, uint32_t range) {
  u32x4 bits = random_bits(key, index);
  return (uint32_t)(((uint64_t)bits[1] * range + ((uint64_t)bits[0] * range >> 32)) >> 32);
}

void wg_draw_integers(wg_key key, int32_t low, int32_t high, int32_t n, int32_t *out) {
  uint32_t range = (uint32_t)high - (uint32_t)low;
  for (int32_t i = 0; i < n; i++) out[i] = (int32_t)((int64_t)low + random_below(key, i, range));
}

// The Fisher-Yates shuffle.
void wg_draw_permutation(wg_key key, int32_t n, int32_t *out) {
  for (int32_t i = 0; i < n; i++) {
    uint32_t place = random_below(key, i, (uint32_t)i + 1);
    if (place < (uint32_t)i) out[i] = out[place];
    out[place] = i;
  }
}
