// Vectors that are made from nothing: the frequencies of the bins, and a window.
#include "core/trace.h"
#include "kernels/common.h"
#include "ops/classes.h"

typedef struct {
  int32_t dtype, n;
  double d;
  bool periodic;
} table;

enum { FREQUENCIES, REAL_FREQUENCIES, HANN };

static bool table_infer(wg_node *n) {
  table *how = n->attrs;
  how->dtype = n->out->dtype = wg_chosen_dtype(how->dtype);
  n->out->shape = WG_DIMS(n->op->variant == REAL_FREQUENCIES ? how->n / 2 + 1 : how->n);
  return WG_EXPECT(how->n >= 0, WG_ARGUMENT, "n must not be negative, but is %d", how->n) &&
         WG_EXPECT(wg_is_float(how->dtype), WG_DTYPE, "it makes floats, not %s", wg_dtype_name(how->dtype));
}

// Each half counts from its own end, so that the window is symmetric to the bit.
static double hann_at(const table *how, int32_t i) {
  int32_t period = how->n - !how->periodic;
  double sine = how->n == 1 ? 1 : sin(3.141592653589793 * smaller(i, period - i) / period);
  return sine * sine;
}

static void table_kernel(const wg_node *n) {
  const table *how = n->attrs;
  for (int32_t i = 0, kind = n->op->variant; i < n->out->size; i++) {
    int32_t bin = kind == FREQUENCIES && i >= how->n - i ? i - how->n : i;
    set_element(n->out->data, n->out->dtype, i, kind == HANN ? hann_at(how, i) : bin / (how->n * how->d));
  }
}

#define TABLE_OP(id, kind, setting)                                                                      \
  WG_OP(id, .class = WG_UNTRACKED,                                                                       \
        WG_PARAMS(WG_ARG(table, n), setting, WG_CHOICE(table, dtype, WG_DEFAULT_DTYPE, WG_DTYPE_WORDS)), \
        .infer = table_infer, .kernel = table_kernel, .variant = (kind), .rule = "it has no input")

TABLE_OP(fftfreq, FREQUENCIES, WG_ARG_OR(table, d, 1))
TABLE_OP(rfftfreq, REAL_FREQUENCIES, WG_ARG_OR(table, d, 1))
TABLE_OP(hannWindow, HANN, WG_ARG_OR(table, periodic, true))
