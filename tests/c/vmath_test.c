// Measures the error of each vector function in ULP, against libm at a higher precision.
//
//   vmath_test [stride [samples [function]]]
//
// float32 takes every stride-th bit pattern, so a stride of 1 is exhaustive. float64 takes `samples` random
// arguments, as do the functions of two arguments in both types. All take the special values.
#include <float.h>
#include <stdlib.h>

#include "check.h"
#include "kernels/vmath.h"

#define MOST_ULP 4.0

static double sigmoid(double x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }
static long double sigmoidl(long double x) { return x < 0 ? expl(x) / (1 + expl(x)) : 1 / (1 + expl(-x)); }

// clang-format off
#define EACH_UNARY(X) \
  X(exp) X(expm1) X(log) X(log1p) X(tanh) X(sigmoid) X(erf) \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh)
#define EACH_BINARY(X) X(atan2) X(pow) X(fmod)
// clang-format on

typedef struct {
  const char *name;
  int arity;
  f32x4 (*f32)(f32x4, f32x4);
  f64x2 (*f64)(f64x2, f64x2);
  double (*exact_f32)(double, double);
  long double (*exact_f64)(long double, long double);
} subject;

#define ADAPT(name, ...)                                                                               \
  static f32x4 name##_f32(f32x4 a, __attribute__((unused)) f32x4 b) { return v_##name(__VA_ARGS__); }  \
  static f64x2 name##_f64(f64x2 a, __attribute__((unused)) f64x2 b) { return v_##name(__VA_ARGS__); }  \
  static double name##_exact(double a, __attribute__((unused)) double b) { return name(__VA_ARGS__); } \
  static long double name##_exactl(long double a, __attribute__((unused)) long double b) {             \
    return name##l(__VA_ARGS__);                                                                       \
  }
#define ADAPT_UNARY(name) ADAPT(name, a)
#define ADAPT_BINARY(name) ADAPT(name, a, b)
EACH_UNARY(ADAPT_UNARY)
EACH_BINARY(ADAPT_BINARY)

#define UNARY(name) {#name, 1, name##_f32, name##_f64, name##_exact, name##_exactl},
#define BINARY(name) {#name, 2, name##_f32, name##_f64, name##_exact, name##_exactl},
static const subject subjects[] = {EACH_UNARY(UNARY) EACH_BINARY(BINARY)};

// Each is also tried with a minus sign. They include the edges of overflow and underflow in both types.
static const double specials[] = {0,
                                  INFINITY,
                                  NAN,
                                  1,
                                  0.5,
                                  2,
                                  3,
                                  4,
                                  10,
                                  20,
                                  40,
                                  FLT_MIN,
                                  FLT_MAX,
                                  FLT_TRUE_MIN,
                                  DBL_MIN,
                                  DBL_MAX,
                                  DBL_TRUE_MIN,
                                  87.33,
                                  88.72283,
                                  88.72284,
                                  103.97,
                                  103.98,
                                  708.39,
                                  709.782712893384,
                                  709.782712893385,
                                  745.13,
                                  745.14,
                                  1.5707963267948966,
                                  3.141592653589793,
                                  16384,
                                  16385};
enum { SPECIALS = 2 * sizeof specials / sizeof *specials };
static double special(int i) { return i % 2 ? -specials[i / 2] : specials[i / 2]; }

typedef struct {
  double ulp, at;
} worst;

// `rounded` is the exact value in the type under test, and `error` the distance from the exact value.
// NaN, infinities and the sign of zero must match.
static void record(worst *w, double at, double got, double rounded, double error) {
  if (!isfinite(rounded) || !isfinite(got))
    error = got == rounded || (isnan(got) && isnan(rounded)) ? 0 : INFINITY;
  if (!isnan(rounded) && !signbit(got) != !signbit(rounded)) error = INFINITY;
  if (error > w->ulp) *w = (worst){error, at};
}

// The power of two at or below |x|, and at least `least`.
static double binade(double x, double least) {
  double power = ((f64x2)((u64x2)(f64x2)x & (u64x2)(f64x2)INFINITY))[0];
  return power > least ? power : least;
}

static void try_f32(const subject *s, worst *w, f32x4 a, f32x4 b) {
  f32x4 got = s->f32(a, b);
  for (int i = 0; i < 4; i++) {
    double exact = s->exact_f32(a[i], b[i]);
    record(w, a[i], got[i], (float)exact, fabs(got[i] - exact) / (binade(exact, FLT_MIN) * FLT_EPSILON));
  }
}

static void try_f64(const subject *s, worst *w, f64x2 a, f64x2 b) {
  f64x2 got = s->f64(a, b);
  for (int i = 0; i < 2; i++) {
    long double exact = s->exact_f64(a[i], b[i]);
    double rounded = (double)exact;
    record(w, a[i], got[i], rounded,
           (double)(fabsl(got[i] - exact) / binade(rounded, DBL_MIN) / DBL_EPSILON));
  }
}

static uint64_t random_bits(void) {
  static uint64_t state = 1;
  state ^= state << 13;
  state ^= state >> 7;
  return state ^= state << 17;
}

// Either sign, with a magnitude between 2^-12 and 2^10, where the functions do most of their changing.
static double moderate(void) { return ldexp((double)(int64_t)random_bits(), (int)(random_bits() % 22) - 74); }
static f64x2 sample_f64(void) { return (f64x2){((f64x2)(u64x2)random_bits())[0], moderate()}; }
static f32x4 sample_f32(void) {
  f32x4 any = (f32x4)(u64x2)random_bits();
  return (f32x4){any[0], any[1], (float)moderate(), (float)moderate()};
}

// Arithmetic never makes a signalling NaN, and libms differ on pow(1, one of those).
#define QUIET(x) v_select((x) == (x), x, NAN)

static void measure(const subject *s, uint32_t stride, long samples) {
  worst f32 = {0}, f64 = {0};
  for (int i = 0; i < SPECIALS; i++)
    for (int j = 0; j < SPECIALS; j++) {
      f64x2 a = {special(i), special(j)};
      try_f32(s, &f32, f32x4_narrow(a, a), f32x4_narrow(a.yx, a));
      try_f64(s, &f64, a, a.yx);
    }
  for (uint64_t bits = 0; s->arity == 1 && bits <= UINT32_MAX; bits += 4 * (uint64_t)stride)
    try_f32(s, &f32, (f32x4)((u32x4){0, 1, 2, 3} * stride + (uint32_t)bits), 0);
  for (long i = 0; s->arity == 2 && i < samples; i += 4) {
    f32x4 a = sample_f32(), b = sample_f32();
    try_f32(s, &f32, QUIET(a), QUIET(b));
  }
  for (long i = 0; i < samples; i += 2) {
    f64x2 a = sample_f64(), b = sample_f64();
    try_f64(s, &f64, QUIET(a), QUIET(b));
  }
  // Where the reduction of an angle cancels most.
  for (long i = 1; s->arity == 1 && i < samples / 10; i++) {
    double angle = (double)i * 1.5707963267948966;
    try_f64(s, &f64, (f64x2){angle, angle * (1 + ldexp(1, -20 - (int)(i % 16)))}, 0);
  }
  printf("%-8s float32 %.2f ULP at %-16.9g float64 %.2f ULP at %.17g\n", s->name, f32.ulp, f32.at, f64.ulp,
         f64.at);
  CHECK(f32.ulp <= MOST_ULP);
  CHECK(f64.ulp <= MOST_ULP);
}

// Results that callers rely on to the bit.
static void test_exact_values(void) {
  f32x4 ends = {-INFINITY, -200, 200, INFINITY}, signs = {-1, -1, 1, 1};
  CHECK(!v_any(v_tanh(ends) != signs));
  CHECK(!v_any(v_erf(ends) != signs));
  CHECK(!v_any(v_sigmoid(ends) != (signs + 1) / 2));
  CHECK(v_exp((f32x4)0)[0] == 1 && v_exp((f64x2)0)[0] == 1);
  CHECK(v_log((f32x4)1)[0] == 0 && v_log((f64x2)1)[0] == 0);
  CHECK(v_cos((f32x4)0)[0] == 1 && v_cos((f64x2)0)[0] == 1 && v_sigmoid((f32x4)0)[0] == 0.5f);
}

// Its error is absolute, so it is not among the subjects.
static void test_normal_cdf(void) {
  for (int i = -800000; i <= 800000; i++) {
    float x = (float)i * 1e-5f, y = v_normal_cdf((f32x4)x)[0];
    if (!CHECK(fabs(y - erfc(-x / sqrt(2)) / 2) < 3e-7 && y >= 0 && y <= 1)) return;
  }
  f32x4 far = v_normal_cdf(((f32x4){-5.6f, 5.6f, -INFINITY, NAN}));
  CHECK(far[0] == 0 && far[1] == 1 && far[2] == 0 && isnan(far[3]));
}

int main(int argc, char **argv) {
  uint32_t stride = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 8191;
  long samples = argc > 2 ? strtol(argv[2], NULL, 10) : 100000;
  if (stride == 0) return 2;
  test_exact_values();
  for (size_t i = 0; i < sizeof subjects / sizeof *subjects; i++)
    if (argc <= 3 || strcmp(argv[3], subjects[i].name) == 0) measure(&subjects[i], stride, samples);
  test_normal_cdf();
  return CHECK_DONE();
}
