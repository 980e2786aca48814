// The values of ops on complex numbers, in terms of real ops. They need not be smooth: each op keeps its
// rules.
#include "core/trace.h"
#include "ops/complex.h"
#include "ops/random.h"
#include "ops/scattering.h"

extern wg_op wg_op_atan2, wg_op_copysign, wg_op_eye, wg_op_gather, wg_op_hypot, wg_op_linspace, wg_op_log1p,
    wg_op_matmul, wg_op_mean, wg_op_minimum, wg_op_rand, wg_op_randn, wg_op_reciprocal, wg_op_scatterAdd,
    wg_op_sum, wg_op_to;

typedef struct {
  wg_tensor *re, *im;
} parts;

static parts parts_of(wg_tensor *z) { return (parts){wg_real(z), wg_imag(z)}; }

// ---- Ops that treat both parts alike ----

// The node's op on the real parts of its complex inputs, or on the imaginary ones.
static wg_tensor *on_part(const wg_node *n, const wg_op *part) {
  wg_tensor *in[3];
  for (int i = 0; i < n->count; i++) {
    in[i] = n->in[i];
    if (wg_is_complex(in[i]->dtype)) in[i] = wg_apply(part, &in[i], 1, NULL);
  }
  return wg_apply(n->op, in, n->count, n->attrs);
}

wg_tensor *wg_part_by_part(const wg_node *n) {
  wg_tensor *re = on_part(n, &wg_op_real);
  return wg_complex(re, on_part(n, &wg_op_imag));
}

static wg_tensor *scatter_steps(const wg_node *n) {
  if (((const wg_scattering *)n->attrs)->reduce >= WG_MULTIPLY)
    wg_fail(WG_DTYPE, "it can only replace or add complex numbers");
  return wg_part_by_part(n);
}

static wg_tensor *test_steps(const wg_node *n) {
  wg_tensor *re = on_part(n, &wg_op_real), *im = on_part(n, &wg_op_imag);
  return n->op == &wg_op_eq || n->op == &wg_op_isfinite ? wg_and(re, im) : wg_or(re, im);
}

// ---- Ops with a dtype among their attributes ----

static wg_tensor *to_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  wg_dtype dtype = wg_dtype_asked_of(n), real = wg_real_dtype(dtype);
  if (dtype == x->dtype) return x;
  if (dtype == WG_BOOL) return wg_ne(x, 0);
  wg_tensor *re = wg_to(wg_real(x), real);
  if (dtype == real) return re;
  return wg_complex(re, wg_is_complex(x->dtype) ? wg_to(wg_imag(x), real) : wg_number(0));
}

static wg_tensor *made_steps(const wg_node *n) {
  _Alignas(double) char attrs[WG_MAX_ATTRS_BYTES];
  memcpy(attrs, n->attrs, n->op->attrs_bytes);
  *(int32_t *)(attrs + n->op->dtype_option->offset) = wg_real_dtype(wg_dtype_asked_of(n));
  return wg_complex(wg_apply(n->op, NULL, 0, attrs), 0);
}

// Each part of a normal draw has half of the variance.
static wg_tensor *drawn_steps(const wg_node *n) {
  wg_dims shape = wg_dims_join(((const wg_draw *)n->attrs)->shape, WG_DIMS(2));
  wg_dtype real = wg_real_dtype(wg_dtype_asked_of(n));
  return wg_view_as_complex(n->op == &wg_op_rand ? wg_uniform(n->in[0], shape, real)
                                                 : wg_mul(wg_normal(n->in[0], shape, real), sqrt(0.5)));
}

// ---- Arithmetic ----

static wg_tensor *product_steps(const wg_node *n) {
  parts a = parts_of(n->in[0]), b = parts_of(n->in[1]);
  wg_tensor *re = wg_sub(wg_binary(n->op, a.re, b.re), wg_binary(n->op, a.im, b.im));
  return wg_complex(re, wg_add(wg_binary(n->op, a.re, b.im), wg_binary(n->op, a.im, b.re)));
}

WG_STEPS(square, wg_mul(x, x))
WG_STEPS(reciprocal, wg_div(1, x))

// Smith's method: b is scaled by its larger part, so that nothing is squared.
static wg_tensor *div_steps(const wg_node *n) {
  parts a = parts_of(n->in[0]), b = parts_of(n->in[1]);
  wg_tensor *is_flat = wg_ge(wg_abs(b.re), wg_abs(b.im));
  wg_tensor *large = wg_where(is_flat, b.re, b.im), *small = wg_where(is_flat, b.im, b.re);
  wg_tensor *ratio = wg_div(small, wg_where(wg_eq(large, 0), 1, large));
  wg_tensor *re = wg_where(is_flat, 1, ratio), *im = wg_where(is_flat, ratio, 1);
  wg_tensor *divisor = wg_add(large, wg_mul(small, ratio));
  return wg_complex(wg_div(wg_add(wg_mul(a.re, re), wg_mul(a.im, im)), divisor),
                    wg_div(wg_sub(wg_mul(a.im, re), wg_mul(a.re, im)), divisor));
}

WG_STEPS(abs, WG_BINARY(hypot, wg_real(x), wg_imag(x)))

// ---- Functions ----

// A product in which zero wins over infinity and NaN, as on the axes in C's complex functions.
static wg_tensor *times(wg_tensor *a, wg_tensor *b) {
  wg_tensor *product = wg_mul(a, b);
  return wg_where(wg_and(wg_isnan(product), wg_or(wg_eq(a, 0), wg_eq(b, 0))), 0, product);
}

static wg_tensor *exp_steps(const wg_node *n) {
  parts z = parts_of(n->in[0]);
  wg_tensor *radius = wg_exp(z.re);
  return wg_complex(times(radius, wg_cos(z.im)), times(radius, wg_sin(z.im)));
}

static wg_tensor *circular_steps(const wg_node *n) {
  parts z = parts_of(n->in[0]);
  wg_tensor *slope = n->op == &wg_op_sin ? wg_cos(z.re) : wg_neg(wg_sin(z.re));
  return wg_complex(times(on_part(n, &wg_op_real), wg_cosh(z.im)), times(slope, wg_sinh(z.im)));
}

// The larger part is taken out, which keeps the range, and the digits near 1.
static wg_tensor *log_steps(const wg_node *n) {
  parts z = parts_of(n->in[0]);
  wg_tensor *a = wg_abs(z.re), *b = wg_abs(z.im), *large = WG_BINARY(maximum, a, b);
  wg_tensor *ratio = wg_where(wg_eq(a, b), 1, wg_div(WG_BINARY(minimum, a, b), large));
  return wg_complex(wg_add(wg_log(large), wg_mul(WG_APPLY(log1p, NULL, wg_square(ratio)), 0.5)),
                    WG_BINARY(atan2, z.im, z.re));
}

// The root's larger part comes from a sum, which cannot cancel, and is scaled to stay in range.
static wg_tensor *sqrt_steps(const wg_node *n) {
  parts z = parts_of(n->in[0]);
  wg_tensor *a = wg_abs(z.re), *b = wg_abs(z.im);
  wg_tensor *root = wg_where(wg_lt(wg_add(a, b), 1), 0x1p27, wg_scalar(0.5, a->dtype)),
            *scale = wg_square(root);
  a = wg_mul(a, scale);
  wg_tensor *large = wg_div(wg_sqrt(wg_mul(wg_add(a, WG_BINARY(hypot, a, wg_mul(b, scale))), 0.5)), root);
  wg_tensor *is_endless = wg_eq(b, INFINITY), *is_left = wg_lt(z.re, 0);
  wg_tensor *small = wg_where(wg_or(is_endless, wg_eq(large, 0)), b, wg_div(b, wg_mul(large, 2)));
  return wg_complex(wg_where(is_left, small, large),
                    WG_BINARY(copysign, wg_where(is_left, large, small), z.im));
}

// The common exponents need no logarithm, so that the square of i is -1 exactly.
static wg_tensor *pow_steps(const wg_node *n) {
  wg_tensor *a = n->in[0], *b = n->in[1];
  double exponent = wg_real_constant(b), count = fabs(exponent);
  if (count != 0.5 && count != 1 && count != 2 && count != 3)
    return wg_where(wg_eq(b, 0), 1, wg_exp(wg_mul(b, wg_log(a))));
  wg_tensor *power = count == 0.5 ? wg_sqrt(a) : a;
  for (int i = 1; i < count; i++) power = wg_mul(power, a);
  return exponent < 0 ? wg_div(1, power) : power;
}

// ---- The table ----

__attribute__((constructor)) static void give_complex_steps(void) {
  static const struct {
    wg_op *op;
    wg_tensor *(*steps)(const wg_node *n);
  } table[] = {
      {&wg_op_add, wg_part_by_part},
      {&wg_op_sub, wg_part_by_part},
      {&wg_op_neg, wg_part_by_part},
      {&wg_op_where, wg_part_by_part},
      {&wg_op_sum, wg_part_by_part},
      {&wg_op_mean, wg_part_by_part},
      {&wg_op_gather, wg_part_by_part},
      {&wg_op_scatterAdd, wg_part_by_part},
      {&wg_op_scatterInto, scatter_steps},
      {&wg_op_eq, test_steps},
      {&wg_op_ne, test_steps},
      {&wg_op_isnan, test_steps},
      {&wg_op_isfinite, test_steps},
      {&wg_op_to, to_steps},
      {&wg_op_eye, made_steps},
      {&wg_op_linspace, made_steps},
      {&wg_op_rand, drawn_steps},
      {&wg_op_randn, drawn_steps},
      {&wg_op_mul, product_steps},
      {&wg_op_matmul, product_steps},
      {&wg_op_square, square_steps},
      {&wg_op_reciprocal, reciprocal_steps},
      {&wg_op_div, div_steps},
      {&wg_op_abs, abs_steps},
      {&wg_op_exp, exp_steps},
      {&wg_op_log, log_steps},
      {&wg_op_sin, circular_steps},
      {&wg_op_cos, circular_steps},
      {&wg_op_sqrt, sqrt_steps},
      {&wg_op_pow, pow_steps},
  };
  for (size_t i = 0; i < sizeof table / sizeof *table; i++) table[i].op->complex_steps = table[i].steps;
}
