// Piecewise-constant element-wise ops. Their slope is zero wherever it exists, so each gives a reason
// in place of a rule.
#include "ops/classes.h"

#define STEPWISE_OP(id, ...) WG_OP(id, .class = WG_STEPWISE, WG_MAPS, __VA_ARGS__)

// ---- Rounding ----

WG_INTEGER_LOOPS(whole, 1, a)

#define ROUNDING(id, value)                                                           \
  WG_VECTOR_LOOPS(id, 1, value)                                                       \
  STEPWISE_OP(id, WG_X, .types = WG_NO_BOOL,                                          \
              WG_LOOPS([WG_UINT8] = whole_u8, [WG_INT32] = whole_i32, WG_FLOATS(id)), \
              .rule = "it is a staircase, flat between one step and the next")

ROUNDING(floor, v_floor(a))
ROUNDING(ceil, v_ceil(a))
ROUNDING(round, v_round(a))
ROUNDING(trunc, v_trunc(a))

WG_VECTOR_LOOPS(sign, 1, v_select((a < 0) | (a > 0), v_copysign(v_like(a, 1), a), v_like(a, 0)))
WG_INTEGER_LOOPS(sign, 1, a > 0 ? 1 : a ? -1 : 0)
STEPWISE_OP(sign, WG_X, WG_LOOPS(WG_EVERY_DTYPE(sign)), .rule = "it is flat on each side of zero")

// ---- Tests ----

#define TEST(id, arity, params, ...)                                         \
  WG_SCALAR_LOOP(id##_u8, uint8_t, uint8_t, arity, __VA_ARGS__)              \
  WG_SCALAR_LOOP(id##_i32, uint8_t, int32_t, arity, __VA_ARGS__)             \
  WG_SCALAR_LOOP(id##_f32, uint8_t, float, arity, __VA_ARGS__)               \
  WG_SCALAR_LOOP(id##_f64, uint8_t, double, arity, __VA_ARGS__)              \
  STEPWISE_OP(id, params, .types = WG_COMPARE, WG_LOOPS(WG_EVERY_DTYPE(id)), \
              .rule = "its answer is true or false, with nothing in between")

TEST(eq, 2, WG_A_B, a == b)
TEST(ne, 2, WG_A_B, a != b)
TEST(lt, 2, WG_A_B, a < b)
TEST(le, 2, WG_A_B, a <= b)
TEST(gt, 2, WG_A_B, a > b)
TEST(ge, 2, WG_A_B, a >= b)
TEST(logicalAnd, 2, WG_A_B, (a != 0) & (b != 0))
TEST(logicalOr, 2, WG_A_B, (a != 0) | (b != 0))
TEST(logicalNot, 1, WG_X, a == 0)
TEST(isnan, 1, WG_X, isnan((double)a))
TEST(isfinite, 1, WG_X, isfinite((double)a))
