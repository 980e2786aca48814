// What the special functions of the core share with those of src/special/.
#pragma once

#include "ops/classes.h"
#include "ops/special_math.h"

// Defines name_f32 and name_f64 from an expression over the doubles `a` and `b`, the first `arity` of them.
#define WG_DOUBLE_LOOPS(name, arity, ...)                                            \
  static double name##_element(double a, WG_UNUSED double b) { return __VA_ARGS__; } \
  static void name##_f32(int n, void *out, const void *const *in) {                  \
    wg_each_float32(name##_element, n, out, in[0], in[(arity)-1]);                   \
  }                                                                                  \
  static void name##_f64(int n, void *out, const void *const *in) {                  \
    wg_each_float64(name##_element, n, out, in[0], in[(arity)-1]);                   \
  }

void wg_each_float32(double (*f)(double, double), int n, float *out, const float *a, const float *b);
void wg_each_float64(double (*f)(double, double), int n, double *out, const double *a, const double *b);

// Like WG_FUNCTION, for a value that is computed from one double `a`.
#define WG_SPECIAL_FUNCTION(id, value, words, formula) \
  WG_DOUBLE_LOOPS(id, 1, value)                        \
  WG_PARTIAL(id, formula)                              \
  WG_ELEMENTWISE_OP(id, WG_X, .types = WG_TO_FLOAT, WG_LOOPS(WG_FLOATS(id)), .rule = (words))

// ---- Functions with a whole order n, whose rules apply other orders ----

typedef struct {
  int32_t n;
} wg_order;

extern const wg_param wg_n_x[];
static inline int wg_order_of(const wg_node *n) { return ((const wg_order *)n->attrs)->n; }
wg_tensor *wg_of_order(const wg_op *op, int order, wg_tensor *x);

// The mean of the node's op at the orders below and above its own. That of -1 is that of 1.
wg_tensor *wg_mean_of_neighbours(const wg_node *n);

// A loop has no attributes, so the order goes to `loops` as an operand. Its `variant` is the highest order.
wg_tensor *wg_order_as_operand(const wg_op *loops, const wg_node *n);

// `value` is over the double `a` and the order `b`.
#define WG_ORDERED_FUNCTION(id, most, value, words, formula)                                            \
  WG_DOUBLE_LOOPS(id, 2, value)                                                                         \
  static const wg_op id##_loops = {                                                                     \
      .name = #id, .class = WG_UNTRACKED, WG_A_B, WG_MAPS, WG_LOOPS(WG_FLOATS(id)), .variant = (most)}; \
  WG_STEPS(id, wg_order_as_operand(&id##_loops, n))                                                     \
  WG_PARTIAL(id, formula)                                                                               \
  WG_FORMULA_OP(id, .params = wg_n_x, .types = WG_TO_FLOAT, .rule = (words))
