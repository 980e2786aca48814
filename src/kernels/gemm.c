#include "kernels/gemm.h"

#include "kernels/parallel.h"
#include "kernels/plane.h"
#include "kernels/scratch.h"

// A product in which `out` has strides like the rest, so that it can be transposed as a whole.
typedef struct {
  int32_t m, n, k;
  wg_matrix a, b, start, out;
  wg_loop *activation;
  bool is_b_packed; // then the strides of `b` lead to the first column of any panel
} job;

// out' = start' + b' @ a'
static job flipped(const job *p) {
  return (job){
      p->n,         p->m, p->k, transposed(p->b), transposed(p->a), transposed(p->start), transposed(p->out),
      p->activation};
}

// The product that makes `rows` by `columns` of `out`, from [row, column] on.
static job part_of(const job *p, wg_dtype dtype, int32_t row, int32_t rows, int32_t column, int32_t columns) {
  return (job){rows,
               columns,
               p->k,
               matrix_from(p->a, dtype, row, 0),
               matrix_from(p->b, dtype, 0, column),
               matrix_from(p->start, dtype, row, column),
               matrix_from(p->out, dtype, row, column),
               p->activation,
               p->is_b_packed};
}

// Threads share `out` in strips of STRIP rows or columns.
typedef struct {
  const job *whole;
  bool by_rows;
} cut;

static double work_of(double m, double n, double k) {
  return 2 * m * n * k + (m * k + k * n + m * n) * WG_ELEMENT_WORK / 2;
}

// x[rows, columns] = activation(x), where the rows of x are adjacent.
static void activate(wg_loop *activation, wg_dtype dtype, int32_t rows, int32_t columns, wg_matrix x) {
  if (!activation) return;
  if (x.row == columns) columns *= rows, rows = 1;
  for (int32_t row = 0; row < rows; row++) {
    const void *data = matrix_from(x, dtype, row, 0).data;
    activation(columns, (void *)data, &data);
  }
}

// A tile of `out` is TILE_ROWS by two vectors. Twelve sums and their three operands fill the fifteen
// registers that engines allocate on x86. A multiply that is not fused needs one more, so that build has only
// the short tile, whose eight sums just hide the latency. A tile's rows of `a` stay in the L1 cache, and the
// panels of `b`, DEPTH by SPAN in all, in the L2 cache.
#if defined(__wasm__) && !defined(__wasm_relaxed_simd__)
enum { TILE_ROWS = 4 };
#else
enum { TILE_ROWS = 6 };
#endif
enum { SHORT_ROWS = 4, BAND_ROWS = 24, FEW_ROWS = 64, DEPTH = 256, THIN_BLOCK = 1024, L1_BYTES = 32 << 10 };
enum { STRIP = 16, MANY_PRODUCTS = 8 };

bool wg_has_tall_tiles = true;

static const double zeros[WG_PANEL_BYTES / DEPTH / sizeof(double)];

#define TEMPLATE "kernels/gemm_template.h"
#include "kernels/each_float.h"

// Unsigned arithmetic wraps, and has the same bits as signed.
#define MULTIPLY_INTEGERS(name, Type)                                                              \
  static void name(const job *p) {                                                                 \
    const Type *a = p->a.data, *b = p->b.data;                                                     \
    for (ptrdiff_t i = 0; i < p->m; i++)                                                           \
      for (ptrdiff_t l = 0; l < p->k; l++) {                                                       \
        uint32_t factor = a[i * p->a.row + l * p->a.column];                                       \
        for (ptrdiff_t j = 0; j < p->n; j++)                                                       \
          ((Type *)p->out.data)[i * p->out.row + j] += factor * b[l * p->b.row + j * p->b.column]; \
      }                                                                                            \
  }
MULTIPLY_INTEGERS(multiply_bytes, uint8_t)
MULTIPLY_INTEGERS(multiply_int32, uint32_t)

// The stride along an extent of 1 is never used, so it may as well be the convenient one.
static wg_matrix tidied(wg_matrix x, int32_t rows, int32_t columns) {
  return (wg_matrix){x.data, rows == 1 ? 1 : x.row, columns == 1 ? 1 : x.column};
}

static int32_t panel_width(wg_dtype dtype) { return 2 * sizeof(f32x4) / wg_itemsize(dtype); }

int64_t wg_gemm_packed_size(wg_dtype dtype, int32_t k, int32_t n) {
  return (int64_t)blocks_in(n, panel_width(dtype)) * panel_width(dtype) * k;
}

void wg_gemm_pack(wg_dtype dtype, int32_t k, int32_t n, void *packed, wg_matrix b) {
  if (k > 0) FOR_DTYPE(dtype, pack)(packed, b, k, 0, n);
}

void wg_gemm(const wg_product *product) {
  int32_t m = product->m, n = product->n, k = product->k;
  if (m == 0 || n == 0) return;
  wg_dtype dtype = product->dtype;
  job p = {m,
           n,
           k,
           tidied(product->a, m, k),
           product->is_b_packed ? (wg_matrix){product->b.data, panel_width(dtype), k}
                                : tidied(product->b, k, n),
           product->start.data ? tidied(product->start, m, n) : (wg_matrix){zeros, 0, 0},
           tidied((wg_matrix){product->out, product->out_row, 1}, m, n),
           product->activation,
           product->is_b_packed};
  if (!wg_is_whole(dtype) && k > 0) {
    FOR_DTYPE(dtype, multiply)(&p);
    return;
  }
  wg_copy_plane(dtype, m, n, p.out, p.start);
  if (k > 0) (dtype == WG_INT32 ? multiply_int32 : multiply_bytes)(&p);
  activate(p.activation, dtype, m, n, p.out);
}

typedef struct {
  const wg_product *first;
  const wg_dims *batch;
  const int32_t *a_strides, *b_strides;
} stack;

static void multiply_in_stack(void *context, int32_t index) {
  const stack *s = context;
  wg_product p = *s->first;
  for (int32_t d = s->batch->count - 1, rest = index; d >= 0 && p.k > 0; rest /= s->batch->at[d--]) {
    ptrdiff_t position = rest % s->batch->at[d];
    p.a.data = element_at(p.a.data, p.dtype, position * s->a_strides[d]);
    p.b.data = element_at(p.b.data, p.dtype, position * s->b_strides[d]);
  }
  p.out = element_at(p.out, p.dtype, (ptrdiff_t)index * p.m * p.out_row);
  wg_gemm(&p);
}

void wg_gemm_stack(const wg_product *first, const wg_dims *batch, const int32_t *a_strides,
                   const int32_t *b_strides) {
  if (first->m == 0 || first->n == 0) return;
  int32_t count = elements_of(batch);
  // A few products cannot keep the threads evenly busy, so each of those is split instead.
  double work = count < MANY_PRODUCTS ? 0 : count * work_of(first->m, first->n, first->k);
  wg_parallel(multiply_in_stack, &(stack){first, batch, a_strides, b_strides}, count, work);
}
