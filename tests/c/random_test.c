// Philox against its published answers, and the draws against their distributions.
#include "arrays.h"
#include "kernels/philox.h"

enum { DRAWS = 200000, BINS = 20 };
static const wg_key key = {{7, 11}};

static u32x4 first_block(wg_key of, u32x4 counter) {
  u32x4 blocks[4];
  wg_philox(of, counter, 1, blocks);
  return blocks[0];
}

static u32x4 plain_block(uint32_t a) {
  uint32_t b = 0, c = 0, d = 0;
  for (uint32_t round = 0; round < 10; round++) {
    uint64_t first = (uint64_t)a * 0xD2511F53, second = (uint64_t)c * 0xCD9E8D57;
    a = (uint32_t)(second >> 32) ^ b ^ (key.words[0] + round * 0x9E3779B9);
    b = (uint32_t)second;
    c = (uint32_t)(first >> 32) ^ d ^ (key.words[1] + round * 0xBB67AE85);
    d = (uint32_t)first;
  }
  return (u32x4){a, b, c, d};
}

static double plain_uniform(wg_dtype dtype, int i) {
  if (dtype == WG_FLOAT32) return (plain_block(i / 4)[i % 4] >> 8) * 0x1p-24;
  return (double)(((u64x2)plain_block(i / 2))[i % 2] >> 11) * 0x1p-53;
}

static double plain_normal(wg_dtype dtype, int i) {
  int lanes = dtype == WG_FLOAT32 ? 4 : 2, is_sine = i / lanes % 2, first = i - is_sine * lanes;
  double angle = 6.283185307179586 * plain_uniform(dtype, first + lanes);
  return sqrt(-2 * log(1 - plain_uniform(dtype, first))) * (is_sine ? sin(angle) : cos(angle));
}

static int plain_below(int i, uint32_t range) {
  return (int)((unsigned __int128)((u64x2)plain_block(i))[0] * range >> 64);
}

// What a seed draws must never change, since stored runs and programs go on from it.
static void test_against_plain_draws(int n) {
  double *expected = calloc(n + 1, sizeof(double));
  if (!expected) abort();
  FOR_EACH_DTYPE(dtype, wg_is_float) {
    array x = new_vector(dtype, n);
    for (int i = 0; i < n; i++) expected[i] = plain_uniform(dtype, i);
    wg_draw_uniform(key, dtype, n, x.data);
    CHECK(holds(&x, expected));
    for (int i = 0; i < n; i++) expected[i] = plain_normal(dtype, i);
    wg_draw_normal(key, dtype, n, x.data);
    CHECK(is_near(&x, expected, 16 * epsilon(dtype)));
    free(x.block);
  }
  array part = new_vector(WG_FLOAT32, n / 4 * 4), whole = new_vector(WG_INT32, n);
  for (int i = 0; i < n; i++) expected[i] = plain_uniform(WG_FLOAT32, 4 * 7 + i);
  wg_draw_uniform_part(key, 7, n / 4, part.data);
  CHECK(holds(&part, expected));
  for (int i = 0; i < n; i++) expected[i] = plain_below(i, 2000000000) - 5;
  wg_draw_integers(key, -5, 2000000000 - 5, n, whole.data);
  CHECK(holds(&whole, expected));
  for (int i = 0; i < n; i++)
    expected[i] = expected[plain_below(i, i + 1)], expected[plain_below(i, i + 1)] = i;
  wg_draw_permutation(key, n, whole.data);
  CHECK(holds(&whole, expected));
  FREE(expected, part.block, whole.block);
}

// The known-answer vectors for philox4x32-10 in the Random123 distribution.
static void test_known_answers(void) {
  CHECK(!v_any(first_block((wg_key){{0, 0}}, 0) != (u32x4){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  CHECK(!v_any(first_block((wg_key){{UINT32_MAX, UINT32_MAX}}, UINT32_MAX) !=
               (u32x4){0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  CHECK(!v_any(first_block((wg_key){{0xa4093822, 0x299f31d0}},
                           (u32x4){0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}) !=
               (u32x4){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

// A chi-squared test, within five standard deviations, that the fractions fill equal bins evenly.
static bool is_uniform(const double *fractions, int count, int bins) {
  double counts[BINS * BINS] = {0}, expected = (double)count / bins, statistic = 0;
  for (int i = 0; i < count; i++) {
    if (!(fractions[i] >= 0 && fractions[i] < 1)) return false;
    counts[(int)(fractions[i] * bins)]++;
  }
  for (int i = 0; i < bins; i++) statistic += (counts[i] - expected) * (counts[i] - expected) / expected;
  return statistic < bins - 1 + 5 * sqrt(2.0 * (bins - 1));
}

static void test_floats(wg_dtype dtype, bool normal) {
  void (*draw)(wg_key, wg_dtype, int32_t, void *) = normal ? wg_draw_normal : wg_draw_uniform;
  array x = new_vector(dtype, DRAWS);
  draw(key, dtype, DRAWS, x.data);
  double *values = values_of(&x), *pairs = values_of(&x);
  for (int n = 0; n < 20; n++) {
    array start = new_vector(dtype, n);
    draw(key, dtype, n, start.data);
    CHECK(holds(&start, values));
    free(start.block);
  }
  for (int i = 0; normal && i < DRAWS; i++) values[i] = erfc(-values[i] / sqrt(2)) / 2;
  CHECK(is_uniform(values, DRAWS, BINS));
  // Neighbours, and the two results of one Box-Muller transform, are independent.
  for (int lag = 1; lag <= 4; lag *= 2) {
    for (int i = 0; i < DRAWS / 8; i++)
      pairs[i] = (floor(values[8L * i] * BINS) + values[8 * i + lag]) / BINS;
    CHECK(is_uniform(pairs, DRAWS / 8, BINS * BINS));
  }
  FREE(x.block, values, pairs);
}

static void test_integers(int32_t low, int32_t high, int bins) {
  array x = new_vector(WG_INT32, DRAWS);
  wg_draw_integers(key, low, high, DRAWS, x.data);
  double *values = values_of(&x);
  for (int i = 0; i < DRAWS; i++) values[i] = (values[i] - low + 0.5) / ((double)high - low);
  CHECK(is_uniform(values, DRAWS, bins));
  FREE(x.block, values);
}

// Each branch of a key shuffles four things; all 24 orders must be equally likely.
static void test_permutations(void) {
  enum { TRIES = 24000 };
  static double ranks[TRIES];
  bool complete = true;
  for (int i = 0; i < TRIES; i++) {
    int32_t order[4], seen = 0, rank = 0;
    wg_draw_permutation(wg_key_branch(key, (uint64_t)i << (i % 2 * 32)), 4, order);
    for (int j = 0; j < 4; j++) {
      rank *= 4 - j;
      for (int later = j + 1; later < 4; later++) rank += order[later] < order[j];
      seen |= 1 << order[j];
    }
    complete = complete && seen == 15;
    ranks[i] = (rank + 0.5) / 24;
  }
  CHECK(complete);
  CHECK(is_uniform(ranks, TRIES, 24));
}

int main(void) {
  test_known_answers();
  for (int n = 0; n < 1100; n += 1 + n / 6) test_against_plain_draws(n);
  FOR_EACH_DTYPE(dtype, wg_is_float)
  test_floats(dtype, false), test_floats(dtype, true);
  test_integers(-3, 4, 7);
  test_integers(INT32_MIN, INT32_MAX, BINS);
  test_permutations();
  return CHECK_DONE();
}
