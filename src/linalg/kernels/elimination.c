// Cholesky, LU and triangular systems. Each halves its problem until that is small, and so does nearly all
// its work in matrix products. Those only add, so what is to be subtracted is kept negated.
#include "linalg/kernels/elimination.h"

#include "kernels/vmath.h"

enum { LEAF = 12, FEW_ROWS = 16, FEW_ELEMENTS = 64, UPDATE_STRIP = 24 };

// Where to cut a problem that is larger than a leaf, so that its first part fills the product's tiles.
static int32_t half_of(int32_t n) {
  return n > 4 * LEAF ? (n + 2 * LEAF) / (4 * LEAF) * 2 * LEAF : n > 2 * LEAF ? 2 * LEAF : LEAF;
}

// A matrix and its pivots, and for the cofactors a second matrix.
static double room_for_lu(const wg_problem *p) { return (p->n + 1.) * p->n; }
static double room_for_cofactors(const wg_problem *p) { return 2 * room_for_lu(p); }

// Gives x over a power of two, so that it can be multiplied by another such. The power is added to
// `exponent`.
static double in_range(double x, int32_t *exponent) {
  while (fabs(x) > 0x1p256 && isfinite(x)) x *= 0x1p-256, *exponent += 256;
  while (fabs(x) < 0x1p-256 && x != 0) x *= 0x1p256, *exponent -= 256;
  return x;
}

#define TEMPLATE "linalg/kernels/elimination_template.h"
#include "kernels/each_float.h"

#define METHOD(name, function, room) \
  const wg_method name[2] = {{f32x4_##function, room}, {f64x2_##function, room}};

METHOD(wg_by_cholesky, cholesky, NULL)
METHOD(wg_by_lu, lu, NULL)
METHOD(wg_by_triangle, solve_triangular, NULL)
METHOD(wg_by_solving, solve, room_for_lu)
METHOD(wg_by_determinant, determinant, room_for_lu)
METHOD(wg_by_cofactors, cofactors, room_for_cofactors)
METHOD(wg_by_swapping, swapped, NULL)
