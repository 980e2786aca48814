// What the other methods take from elimination.c.
#pragma once

#include "linalg/kernels/methods.h"

// b[n, k] = -inverse(a) @ b, for a triangular `a`. The rows of `b` are `row` apart.
void f64x2_solve_negated(wg_matrix a, int32_t n, double *b, ptrdiff_t row, int32_t k, bool upper, bool unit);
