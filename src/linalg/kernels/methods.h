// The numerical methods, each for one matrix, and the loop that runs one over a batch.
#pragma once

#include "kernels/plane.h"

// One matrix a[m, n] of floats, and perhaps a right-hand side b[m, k]. The outputs are row-major.
typedef struct {
  wg_dtype dtype;
  int32_t m, n, k;
  wg_matrix a, b;
  void *out[3];    // NULL for one that is not wanted
  int32_t columns; // of Q or of the longer singular vectors: min(m, n), or enough for a square
  bool upper, unit, pivot, reverse;
  double *work;
  bool repeats_a; // `work` is as the last matrix left it, and that had the same `a`
} wg_problem;

typedef struct {
  int32_t (*run)(const wg_problem *p); // gives 0, or the first pivot that failed, counting from 1
  double (*room)(const wg_problem *p); // the doubles that `work` must hold; none, if this is NULL
} wg_method;

// ---- By elimination, in the matrix's own dtype. They are indexed by whether that is float64. ----

extern const wg_method wg_by_cholesky[2];    // the factor, from and in the lower or the `upper` triangle
extern const wg_method wg_by_lu[2];          // L and U in one matrix, and LAPACK's pivots
extern const wg_method wg_by_triangle[2];    // x, for an `a` that is lower or `upper`, and perhaps `unit`
extern const wg_method wg_by_solving[2];     // x
extern const wg_method wg_by_determinant[2]; // the determinant; or its sign and the log of its magnitude
extern const wg_method wg_by_cofactors[2];   // the determinant's gradient
extern const wg_method wg_by_swapping[2];    // `a`, with the rows swapped as the k int32 pivots in `b` say

// ---- In float64, for either dtype. The last three give NaN for a matrix that is not finite. ----

extern const wg_method wg_by_qr;          // Q, R
extern const wg_method wg_by_eigh;        // the eigenvalues, the eigenvectors
extern const wg_method wg_by_svd;         // U, S, Vh
extern const wg_method wg_by_exponential; // exp(a)

enum { WG_MAX_SHARES = 8 };

// A problem for each position in `shape`, in row-major order. Threads take a share each.
typedef struct {
  const wg_method *method;
  wg_problem first;
  wg_dims shape;
  int32_t strides[2][WG_MAX_DIMS]; // of `a` and `b`, in bytes
  size_t out_bytes[3], room;       // for one problem
  int32_t shares;                  // `first.work` has `room` for each
  struct {
    int32_t position, pivot;
  } failures[WG_MAX_SHARES]; // the first in each share; they start as zeros
} wg_problems;

void wg_solve_all(wg_problems *all, double work);
