#include "kernels/row.h"

#define MULTIPLY_ROW(V, Element)                                                                \
  void V##_multiply_row(V sums[WG_ROW_VECTORS], const Element *x, const V panel[], int32_t k) { \
    V parts[WG_ROW_VECTORS] = {0};                                                              \
    const Element *end = x + k;                                                                 \
    do {                                                                                        \
      WG_OPAQUE(panel);                                                                         \
      V factor = *x++;                                                                          \
      for (int i = 0; i < WG_ROW_VECTORS; i++) parts[i] = v_fma(factor, panel[i], parts[i]);    \
      panel += WG_ROW_VECTORS;                                                                  \
    } while (x != end);                                                                         \
    for (int i = 0; i < WG_ROW_VECTORS; i++) sums[i] = parts[i];                                \
  }
MULTIPLY_ROW(f32x4, float)
MULTIPLY_ROW(f64x2, double)
