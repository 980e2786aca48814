#include "codegen/instructions.h"

#include "codegen/elements.h"
#include "core/state.h"

#include <math.h>
#include <stdlib.h>

// For int32 and bool, for float32 and for float64. 0 stands for none.
static const uint8_t opcodes[][3] = {
    [WG_V_NEG] = {161, 225, 237},     [WG_V_ABS] = {160, 224, 236}, [WG_V_SQRT] = {0, 227, 239},
    [WG_V_FLOOR] = {0, 104, 117},     [WG_V_CEIL] = {0, 103, 116},  [WG_V_TRUNC] = {0, 105, 122},
    [WG_V_ROUND] = {0, 106, 148},     [WG_V_ADD] = {174, 228, 240}, [WG_V_SUB] = {177, 229, 241},
    [WG_V_MUL] = {181, 230, 242},     [WG_V_DIV] = {0, 231, 243},   [WG_V_AT_LEAST] = {184, 235, 247},
    [WG_V_AT_MOST] = {182, 234, 246}, [WG_V_AND] = {78, 78, 78},    [WG_V_AND_NOT] = {79, 79, 79},
    [WG_V_OR] = {80, 80, 80},         [WG_V_EQ] = {55, 65, 71},     [WG_V_NE] = {56, 66, 72},
    [WG_V_LT] = {57, 67, 73},         [WG_V_GT] = {59, 68, 74},     [WG_V_LE] = {61, 69, 75},
    [WG_V_GE] = {63, 70, 76},         [WG_V_SELECT] = {82, 82, 82}};

static int opcode_of(wg_instruction instruction, wg_dtype dtype) {
  return opcodes[instruction][dtype == WG_FLOAT64 ? 2 : dtype == WG_FLOAT32];
}

static int arity_of(wg_instruction instruction) {
  return (instruction >= WG_V_NEG) + (instruction >= WG_V_ADD) + (instruction >= WG_V_SELECT);
}

wg_value wg_compute(wg_function *f, wg_instruction instruction, wg_dtype dtype, const wg_value *operands) {
  return wg_simd(f, opcode_of(instruction, dtype), arity_of(instruction), operands);
}

// ---- Recipes: instructions for a stack, which give the same bits as the op's own loop ----

typedef struct {
  const wg_op *op;
  bool takes_bools;
  uint8_t steps[14];
} recipe;

// clang-format off
#define RECIPES(each)                                                              \
  each(add, false, A, B, V(ADD))             each(sub, false, A, B, V(SUB))        \
  each(mul, false, A, B, V(MUL))             each(div, false, A, B, V(DIV))        \
  each(neg, false, A, V(NEG))                each(abs, false, A, V(ABS))           \
  each(square, false, A, A, V(MUL))          each(sqrt, false, A, V(SQRT))         \
  each(reciprocal, false, ONE, A, V(DIV))    each(rsqrt, false, RSQRT)             \
  each(floor, false, A, V(FLOOR))            each(ceil, false, A, V(CEIL))         \
  each(round, false, A, V(ROUND))            each(trunc, false, A, V(TRUNC))       \
  each(maximum, false, MAXIMUM)              each(minimum, false, MINIMUM)         \
  each(clampMin, false, MAXIMUM)             each(clampMax, false, MINIMUM)        \
  each(eq, true, A, B, V(EQ))                each(ne, true, A, B, V(NE))           \
  each(lt, false, A, B, V(LT))               each(le, false, A, B, V(LE))          \
  each(gt, false, A, B, V(GT))               each(ge, false, A, B, V(GE))          \
  each(isnan, true, A, A, V(NE))             each(logicalNot, true, A, ZERO, V(EQ)) \
  each(where, true, B, C, A, V(SELECT))      each(relu, false, A, ZERO, V(AT_LEAST)) \
  each(isfinite, true, A, A, V(SUB), ZERO, V(EQ))                                  \
  each(logicalAnd, true, A, ZERO, V(NE), B, ZERO, V(NE), V(AND))                   \
  each(logicalOr, true, A, ZERO, V(NE), B, ZERO, V(NE), V(OR))                     \
  each(reluSlope, false, A, B, ZERO, V(LE), V(AND_NOT))                            \
  each(leakyRelu, false, A, A, B, V(MUL), A, ZERO, V(GT), V(SELECT))               \
  each(sign, false, A, ZERO, V(GT), ONE, V(AND), A, ZERO, V(LT), ONE, V(NEG), V(AND), V(OR))

#define V(name) WG_V_##name
enum { A = V(A), B = V(B), C = V(C), ZERO = V(ZERO), ONE = V(ONE) };
#define RSQRT   ONE, A, V(SQRT), V(DIV)
#define MAXIMUM A, B, V(AT_LEAST), B, B, V(NE), V(OR) // all ones is a NaN
#define MINIMUM A, B, V(AT_MOST), B, B, V(NE), V(OR)
#define DECLARE(id, ...) extern wg_op wg_op_##id;
#define LIST(id, takes_bools, ...) {&wg_op_##id, takes_bools, {__VA_ARGS__}},
// clang-format on

RECIPES(DECLARE)
extern wg_op wg_op_pow;
extern wg_op wg_op_to;
static const recipe recipes[] = {RECIPES(LIST)};

// The powers that pow's own loop takes a short way to.
static const struct {
  double exponent;
  uint8_t steps[6];
} powers[] = {
    {1, {A}}, {2, {A, A, V(MUL)}}, {3, {A, A, V(MUL), A, V(MUL)}}, {0.5, {A, V(SQRT)}}, {-0.5, {RSQRT}}};

// The dtype that the node computes in.
static wg_dtype dtype_of(const wg_node *n) { return n->in[n->op == &wg_op_write ? 0 : n->count - 1]->dtype; }

static const uint8_t *steps_for(const wg_node *n) {
  const wg_tensor *b = n->in[n->count - 1];
  if (n->op == &wg_op_pow && !b->stage && b->size == 1)
    for (size_t i = 0; i < sizeof powers / sizeof *powers; i++)
      if (wg_item(b) == powers[i].exponent) return powers[i].steps;
  for (size_t i = 0; i < sizeof recipes / sizeof *recipes; i++)
    if (recipes[i].op == n->op)
      return b->dtype != WG_BOOL || recipes[i].takes_bools ? recipes[i].steps : NULL;
  return NULL;
}

// NULL if the op has none for the node's dtype.
static const uint8_t *recipe_for(const wg_node *n) {
  const uint8_t *steps = steps_for(n);
  for (const uint8_t *step = steps; step && *step; step++)
    if (arity_of(*step) && !opcode_of(*step, dtype_of(n))) return NULL;
  return steps;
}

static wg_value follow(wg_function *f, const uint8_t *steps, wg_dtype dtype, const wg_value *operands) {
  wg_value stack[4] = {0};
  int depth = 0;
  for (; *steps; steps++) {
    depth -= arity_of(*steps);
    wg_value value = arity_of(*steps) ? wg_compute(f, *steps, dtype, stack + depth)
                     : *steps >= ZERO ? wg_splat(f, *steps == ONE, dtype)
                                      : operands[*steps - A];
    stack[depth++] = value;
  }
  return stack[0];
}

wg_value wg_extreme(wg_function *f, bool is_max, wg_dtype dtype, wg_value a, wg_value b) {
  static const uint8_t steps[][8] = {{MINIMUM}, {MAXIMUM}};
  return follow(f, steps[is_max], dtype, (wg_value[]){a, b});
}

// Twice the exponent, if that is a small whole number that is known already; else 0.
static int halves_in_exponent(const wg_node *n) {
  enum { MOST = 32 };
  double halves = n->op == &wg_op_pow && !n->in[1]->stage && n->in[1]->size == 1 ? 2 * wg_item(n->in[1]) : 0;
  return fabs(halves) <= MOST && halves == (int)halves ? (int)halves : 0;
}

// By repeated squaring, which is many times as fast as pow's loop and rounds more often.
static wg_value power_of(wg_function *f, wg_dtype dtype, wg_value x, int halves) {
  wg_value result = {0};
  if (halves % 2) { // to such a power, -0 and -infinity count as positive
    wg_value is_least = WG_COMPUTE(f, EQ, dtype, x, wg_splat(f, -INFINITY, dtype));
    x = WG_COMPUTE(f, SELECT, dtype, wg_splat(f, INFINITY, dtype), x, is_least);
    x = WG_COMPUTE(f, ADD, dtype, x, wg_splat(f, 0, dtype));
  }
  if (halves < 0) x = WG_COMPUTE(f, DIV, dtype, wg_splat(f, 1, dtype), x);
  if (halves % 2) result = WG_COMPUTE(f, SQRT, dtype, x);
  for (int rest = abs(halves) / 2; rest; rest /= 2, x = WG_COMPUTE(f, MUL, dtype, x, x))
    if (rest % 2) result = result.local ? WG_COMPUTE(f, MUL, dtype, result, x) : x;
  return result;
}

// ---- Masks and casts ----

wg_value wg_widened(wg_function *f, wg_value mask, wg_dtype dtype) {
  return dtype == WG_FLOAT64 ? wg_shuffle(f, mask, mask, 4, (uint8_t[]){0, 0, 1, 1}) : mask;
}

static wg_value narrowed(wg_function *f, wg_value mask, wg_dtype dtype) {
  return dtype == WG_FLOAT64 ? wg_shuffle(f, mask, mask, 4, (uint8_t[]){0, 2, 0, 2}) : mask;
}

static wg_value cast(wg_function *f, wg_value x, wg_dtype from, wg_dtype to) {
  static const uint8_t conversions[WG_DTYPE_COUNT][WG_DTYPE_COUNT] = {
      [WG_INT32] = {[WG_FLOAT32] = SIMD_I32_TO_F32, [WG_FLOAT64] = SIMD_I32_TO_F64},
      [WG_FLOAT32] = {[WG_INT32] = SIMD_F32_TO_I32, [WG_FLOAT64] = SIMD_F32_TO_F64},
      [WG_FLOAT64] = {[WG_INT32] = SIMD_F64_TO_I32, [WG_FLOAT32] = SIMD_F64_TO_F32}};
  if (from == to) return x;
  if (from == WG_BOOL) return WG_COMPUTE(f, AND, to, wg_widened(f, x, to), wg_splat(f, 1, to));
  if (to == WG_BOOL) return narrowed(f, WG_COMPUTE(f, NE, from, x, wg_splat(f, 0, from)), from);
  return wg_simd(f, conversions[from][to], 1, &x);
}

// ---- Any element-wise node ----

// A write with no key only copies a result. The others are the arena's to place.
static bool is_cast(const wg_node *n) {
  return n->op == &wg_op_to || (n->op == &wg_op_write && !((const wg_write_attrs *)n->attrs)->key);
}

static bool has_lanes(wg_dtype dtype) {
  return dtype == WG_BOOL || dtype == WG_INT32 || dtype == WG_FLOAT32 || dtype == WG_FLOAT64;
}

bool wg_needs_call(const wg_node *n) { return !is_cast(n) && !recipe_for(n); }

bool wg_is_elementwise(const wg_node *n) {
  if (!(n->op->loop || is_cast(n)) || !has_lanes(n->out->dtype)) return false;
  bool is_all_floats = wg_is_float(n->out->dtype); // a loop fails on whole numbers only
  for (int i = 0; i < n->count; i++) {
    if (!has_lanes(n->in[i]->dtype)) return false;
    is_all_floats &= n->in[i]->dtype == n->out->dtype;
  }
  return is_all_floats || !wg_needs_call(n);
}

bool wg_is_costly(const wg_node *n) {
  if (!n->op->loop) return wg_is_fold(n) && wg_fold_of(n) == WG_NORM;
  if (is_cast(n)) return false;
  const uint8_t *step = recipe_for(n);
  while (step && *step && *step != WG_V_SQRT && *step != WG_V_DIV) step++;
  return !step || *step;
}

wg_value wg_elementwise(wg_function *f, const wg_node *n, const wg_value *operands) {
  wg_dtype dtype = dtype_of(n);
  if (is_cast(n)) return cast(f, operands[0], dtype, n->out->dtype);
  const uint8_t *steps = recipe_for(n);
  // What is compared must have the same bits in each nest, or the gradient of a maximum would not find it.
  if (!steps && f->is_sum && halves_in_exponent(n) && !wg_buffer_of(f->plan, n->out)->is_compared)
    return power_of(f, dtype, operands[0], halves_in_exponent(n));
  if (!steps) return wg_call(f, n->op->loop(n), dtype, n->count, operands);
  if (n->op == &wg_op_where)
    return follow(f, steps, dtype, (wg_value[]){wg_widened(f, operands[0], dtype), operands[1], operands[2]});
  wg_value result = follow(f, steps, dtype, operands);
  return n->out->dtype == WG_BOOL ? narrowed(f, result, dtype) : result;
}
