// PyTorch's promotion. The category (bool, whole, float, complex) is the highest of any operand's. The width
// within it comes from tensors with dimensions if one is of that category, else from scalars, else
// from plain numbers. Casts are ops like any other, so kernels and rules see a single dtype.
#include "core/trace.h"

#include <math.h>

enum { NO_DTYPE = -1 };

static int category(int dtype) { return dtype == NO_DTYPE ? -1 : wg_dtypes[dtype].category; }

// Between tiers, the weaker one can raise the category, but floats keep their precision.
static int combine(int strong, int weak) {
  if (category(weak) <= category(strong)) return strong;
  return category(strong) == WG_FLOATING ? (int)wg_complex_dtype(strong) : weak;
}

// Within a tier, the higher category and the greater precision.
static int join(int a, int b) {
  if (a == NO_DTYPE || a == b) return b;
  return wg_itemsize(wg_dtypes[a].real) > wg_itemsize(wg_dtypes[b].real) ? combine(a, b) : combine(b, a);
}

static bool has(unsigned set, int i) { return i < 32 && set >> i & 1; }

static bool is_operand(const wg_node *n, int i) {
  return n->in[i] && !has(n->op->positions | n->op->masks | n->op->as_is, i);
}

static wg_dtype promoted(const wg_node *n) {
  int arrays = NO_DTYPE, scalars = NO_DTYPE, numbers = NO_DTYPE;
  bool past_a_byte = false;
  for (int i = 0; i < n->count; i++) {
    if (!is_operand(n, i)) continue;
    const wg_tensor *t = n->in[i];
    int dtype = (int)t->dtype, *tier = t->is_number ? &numbers : t->shape.count ? &arrays : &scalars;
    if (t->is_number) {
      double value = wg_item(t);
      dtype =
          value == trunc(value) && value >= INT32_MIN && value <= INT32_MAX ? WG_INT32 : wg_default_float();
      past_a_byte |= value < 0 || value > UINT8_MAX;
    }
    *tier = join(*tier, dtype);
  }
  bool is_wide = wg_now.widens && (scalars == WG_FLOAT64 || scalars == WG_COMPLEX128);
  int tensors = is_wide ? join(arrays, scalars) : combine(arrays, scalars);
  if (tensors == NO_DTYPE) return wg_default_float();
  wg_dtype dtype = combine(tensors, numbers);
  unsigned types = n->op->types;
  if (types & WG_TO_FLOAT && wg_is_whole(dtype)) return wg_default_float();
  if (types & WG_COMPARE && past_a_byte) return join(dtype, WG_INT32);
  return dtype;
}

static const char *input_name(const wg_op *op, int i) {
  const wg_param *p = op->params;
  while (p->kind >= WG_INT || (p->kind != WG_LIST && i-- > 0)) p++;
  return p->name;
}

void wg_expect_to_fit(double number, wg_dtype dtype) {
  double least = dtype == WG_UINT8 ? 0 : INT32_MIN, most = dtype == WG_UINT8 ? UINT8_MAX : INT32_MAX;
  if ((dtype == WG_UINT8 || dtype == WG_INT32) && !(number >= least && number <= most))
    wg_fail(WG_DTYPE, "the number %g does not fit %s. Use a wider dtype, such as float32", number,
            wg_dtype_name(dtype));
}

// Converting a mask would give the positions 0 and 1.
#define MASK_ADVICE "It takes positions, not a mask. Use where(), maskedSelect() or nonzero()"

static void conform_input(wg_node *n, int i, wg_dtype common) {
  const wg_op *op = n->op;
  wg_tensor *t = n->in[i];
  if (has(op->positions, i)) {
    if (WG_EXPECT(t->dtype == WG_INT32 || t->dtype == WG_UINT8, WG_DTYPE,
                  "%s must be int32 or uint8, but is %s. %s", input_name(op, i), wg_dtype_name(t->dtype),
                  t->dtype == WG_BOOL ? MASK_ADVICE : "Convert it with to('int32')"))
      n->in[i] = wg_to(t, WG_INT32);
  } else if (has(op->masks, i)) {
    if (t->dtype != WG_BOOL)
      wg_fail(WG_DTYPE, "%s must be bool, but is %s. Make it with a comparison such as gt(0)",
              input_name(op, i), wg_dtype_name(t->dtype));
  } else if (t->is_number) {
    if (op->types & WG_PICKS) wg_expect_to_fit(wg_item(t), common);
    if (wg_is_complex(common))
      n->in[i] = wg_scalar(wg_item(t), common);
    else
      wg_set_item(t, wg_item(t), common);
  } else if (has(op->as_is, i)) {
    if (op->types & WG_PICKS && wg_is_complex(t->dtype) && !wg_is_complex(common))
      wg_fail(WG_DTYPE, "%s is complex, which does not fit %s", input_name(op, i), wg_dtype_name(common));
  } else if (t->dtype != common) {
    if (WG_EXPECT(
            !(op->types & WG_STRICT) || (wg_now.widens && wg_real_dtype(t->dtype) == WG_FLOAT32), WG_DTYPE,
            "the operands must share one dtype, but %s is %s and another is %s. Convert it with to('%s')",
            input_name(op, i), wg_dtype_name(t->dtype), wg_dtype_name(common), wg_dtype_name(common)))
      n->in[i] = wg_to(t, common);
  }
}

// Most ops, and nearly all that rules apply, have nothing to convert.
static bool has_floats_of_one_dtype(const wg_node *n) {
  if (!n->count || n->op->positions | n->op->masks | n->op->as_is || n->op->dtype_option) return false;
  for (int i = 0; i < n->count; i++)
    if (!n->in[i] || n->in[i]->is_number || n->in[i]->dtype != n->in[0]->dtype) return false;
  return wg_is_float(n->in[0]->dtype);
}

void wg_admit_complex(wg_node *n) {
  const wg_op *op = n->op, *plain = op->extends ? op->extends : op;
  int32_t found = op->dtype_option ? wg_dtype_asked_of(n) : NO_DTYPE;
  for (int i = 0; i < n->count; i++)
    if (n->in[i] && wg_is_complex(n->in[i]->dtype)) found = (int32_t)n->in[i]->dtype;
  n->is_complex = found >= 0 && wg_is_complex(found);
  if (n->is_complex && !(plain->types & WG_TAKES_COMPLEX) && !plain->complex_steps)
    wg_fail(WG_DTYPE, "it does not take %s tensors. Work on real(), imag() or abs()", wg_dtype_name(found));
}

wg_dtype wg_conform(wg_node *n) {
  // An op that callers cannot name takes its inputs as they are.
  if (!n->op->params || n->op->subroutines) return WG_FLOAT32;
  if (has_floats_of_one_dtype(n)) return n->in[0]->dtype;
  wg_admit_complex(n);
  wg_dtype common = promoted(n);
  unsigned types = n->op->types;
  if ((types & WG_FLOAT_ONLY && wg_is_whole(common)) || (types & WG_NO_BOOL && common == WG_BOOL))
    wg_fail(WG_DTYPE, "it does not take %s tensors. Convert with to('float32')", wg_dtype_name(common));
  for (int i = 0; i < n->count && !wg_failed(); i++)
    if (n->in[i]) conform_input(n, i, common);
  return common;
}
