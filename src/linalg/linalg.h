// What the family's files share: the way from an op to its numerical method, and a vocabulary for rules.
#pragma once

#include "linalg/kernels/methods.h"
#include "ops/classes.h"

// ---- Shapes. A tensor is a batch of matrices in its last two dims. ----

static inline int32_t rows_of(const wg_tensor *a) { return wg_extent(a, -2); }
static inline int32_t columns_of(const wg_tensor *a) { return wg_extent(a, -1); }
static inline int32_t shorter_side(const wg_tensor *a) { return smaller(rows_of(a), columns_of(a)); }

bool wg_expect_matrices(const wg_tensor *t, const char *name);
bool wg_expect_square(const wg_tensor *a);

// Fails unless there is an x for a @ x = b, or on the right for x @ a = b, as far as the extents go.
bool wg_expect_system(const wg_tensor *a, const wg_tensor *b, bool left);

// PyTorch's rule for whether b holds vectors rather than matrices.
bool wg_holds_vectors(const wg_tensor *a, const wg_tensor *b);

// The batch of `a`, and then the extents that are not negative.
wg_dims wg_shape_like(const wg_tensor *a, int32_t rows, int32_t columns);

// The batches of the node's one or two inputs, broadcast. An item of the second has `b_dims` dims.
wg_dims wg_common_batch(const wg_node *n, int b_dims);

bool wg_infer_square(wg_node *n);

// ---- Kernels ----

typedef struct {
  const wg_method *method;
  wg_problem problem; // its settings alone
  int b_dims;
  int first_slot, first_output; // of the problem, and of the node: those before them are passed over
  const char *fault;            // what a failed pivot makes the matrix; NULL if that is no error
} wg_run;

// Runs the method on each matrix, and gives whether no pivot failed.
bool wg_run_method(const wg_node *n, const wg_run *run);

static inline const wg_method *for_dtype(const wg_method methods[2], const wg_node *n) {
  return &methods[n->in[0]->dtype == WG_FLOAT64];
}

// ---- Descriptors ----

// The attributes of the ops that eliminate.
typedef struct {
  bool check_errors, upper, unitriangular, pivot, reverse, adjoint, left;
} wg_elimination;

#define CHECK_ERRORS WG_OPTION(wg_elimination, check_errors, true)

extern const wg_param wg_a[];

// Forward mode for an op with a `vjp_all`, which must be linear in the cotangents op by op.
void wg_transposed_vjp(const wg_node *n, const wg_flow *flows, wg_flow *results);

wg_tensor *wg_batch_systems(const wg_node *n, wg_tensor **in, int32_t size);
void wg_batch_matrices(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results);

#define OF_FLOATS .types = (WG_FLOAT_ONLY | WG_STRICT)
#define BY_VJP(id) .class = WG_COMPOSITE, .vjp_all = id##_vjp, .forward = wg_transposed_vjp

// A kernel allocates its workspace, so any of them can fail.
#define MATRIX_OP(id, ...) \
  WG_OP(id, OF_FLOATS, BY_VJP(id), .kernel = id##_kernel, .can_fail = true, __VA_ARGS__)

// Sets a share, which is computed only if it is asked for.
#define SHARE(i, ...) (shares[i].status == WG_FLOWING ? (void)(shares[i].value = (__VA_ARGS__)) : (void)0)

// ---- The vocabulary ----

wg_tensor *wg_mt(wg_tensor *a);
wg_tensor *wg_t_matmul(wg_tensor *a, wg_tensor *b); // transpose(a) @ b
wg_tensor *wg_matmul_t(wg_tensor *a, wg_tensor *b); // a @ transpose(b)
wg_tensor *wg_tril(wg_tensor *a, int32_t diagonal);
wg_tensor *wg_triu(wg_tensor *a, int32_t diagonal);
wg_tensor *wg_diag_embed(wg_tensor *x);
wg_tensor *wg_as_row(wg_tensor *x);
wg_tensor *wg_as_column(wg_tensor *x);
wg_tensor *wg_filled(wg_dims shape, double value, wg_dtype dtype);
wg_tensor *wg_identity_like(const wg_tensor *a);

// The sum and the difference of two terms, of which either may be NULL.
wg_tensor *wg_plus(wg_tensor *a, wg_tensor *b);
wg_tensor *wg_minus(wg_tensor *a, wg_tensor *b);

// The outputs of an op of one matrix. After a failure they are poison.
typedef struct {
  wg_tensor *at[3];
} wg_factors;

wg_factors wg_factors_by(const wg_op *op, wg_tensor *a, const void *attrs);

wg_tensor *wg_solve_triangular(wg_tensor *a, wg_tensor *b, wg_elimination how);
wg_tensor *wg_swap_rows(wg_tensor *x, wg_tensor *pivots, bool reverse);
wg_tensor *wg_inv(wg_tensor *a, bool check_errors);
wg_factors wg_eigh(wg_tensor *a);
wg_factors wg_thin_svd(wg_tensor *a);
wg_tensor *wg_svdvals(wg_tensor *a);

// What `a` receives from a cotangent of its singular values.
wg_tensor *wg_svdvals_share(wg_tensor *a, wg_tensor *g);

static inline double epsilon_of(const wg_tensor *t) { return t->dtype == WG_FLOAT32 ? 0x1p-23 : 0x1p-52; }

// Under detectAnomaly, fails where an element of x[..., m, n] is zero, within the rounding of the largest of
// `scale`.
void wg_audit_divisors(const wg_node *n, wg_tensor *x, wg_tensor *scale, const char *why);
