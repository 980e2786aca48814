// Philox 4x32-10, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).
#pragma once

#include "kernels/random.h"
#include "kernels/simd.h"

// The high and the low words of x * factor.
WG_INLINE u32x4 philox_multiply(u32x4 x, u32x4 factor, u32x4 *low) {
  *low = x * factor;
#ifdef __wasm_simd128__
  WG_OPAQUE(factor); // or it is widened ahead of the loop, and the products become three times as slow
  u32x4 first = (u32x4)wasm_u64x2_extmul_low_u32x4(x, factor),
        second = (u32x4)wasm_u64x2_extmul_high_u32x4(x, factor);
  return __builtin_shufflevector(first, second, 1, 3, 5, 7);
#else
  typedef uint64_t u64x4 __attribute__((ext_vector_type(4)));
  u64x4 product = __builtin_convertvector(x, u64x4) * __builtin_convertvector(factor, u64x4);
  return __builtin_convertvector(product >> 32, u32x4);
#endif
}

// The blocks of `count` counters, whose first word rises by one from that of `counter`. It fills `blocks` up
// to a multiple of four.
//
// Until the end, four blocks lie transposed, with a vector for each word. A round goes over all of them
// before the next, so that no step waits for the one before.
static inline void wg_philox(wg_key key, u32x4 counter, int32_t count, u32x4 *blocks) {
  static const volatile uint32_t factors[] = {0xD2511F53, 0xCD9E8D57}; // else V8 builds them anew at each use
  u32x4 first = factors[0], second = factors[1], firsts = counter[0] + (u32x4){0, 1, 2, 3};
  const u32x4 *end = blocks + count;
  for (u32x4 *word = blocks; word < end; word += 4, firsts += 4)
    word[0] = firsts, word[1] = counter[1], word[2] = counter[2], word[3] = counter[3];
#pragma clang loop unroll(disable)
  for (uint32_t round = 0; round < 10; round++) {
    u32x4 key0 = key.words[0] + round * 0x9E3779B9, key1 = key.words[1] + round * 0xBB67AE85;
    for (u32x4 *word = blocks; word < end; word += 4) {
      WG_OPAQUE(word);
      u32x4 a = word[0], b = word[1], c = word[2], d = word[3];
      word[0] = philox_multiply(c, second, &word[1]) ^ b ^ key0;
      word[2] = philox_multiply(a, first, &word[3]) ^ d ^ key1;
    }
  }
  for (u32x4 *word = blocks; word < end; word += 4) {
    f32x4 rows[4];
    for (int i = 0; i < 4; i++) rows[i] = (f32x4)word[i];
    v_transpose(rows);
    for (int i = 0; i < 4; i++) word[i] = (u32x4)rows[i];
  }
}
