#include "recurrent/kernels/factor.h"

#include "kernels/parallel.h"
#include "kernels/plane.h"
#include "kernels/row.h"

enum { PANEL_BYTES = WG_ROW_VECTORS * sizeof(f32x4) };
enum { FEWEST_USES = 4, FEWEST_TILE_ROWS = 3, CACHE_LINE = 64 };

typedef struct {
  const wg_factor *factor;
  int32_t rows;
  wg_matrix out, start, a;
} row_product;

#define TEMPLATE "recurrent/kernels/factor_template.h"
#include "kernels/each_float.h"

static int32_t panel_width(const wg_factor *f) { return PANEL_BYTES / (int32_t)wg_itemsize(f->dtype); }
static int32_t panel_count(const wg_factor *f) { return blocks_in(f->n, panel_width(f)); }

wg_packing wg_packing_for(int32_t uses, int32_t rows) {
  return uses < FEWEST_USES ? WG_AS_GIVEN : rows < FEWEST_TILE_ROWS ? WG_FOR_ROWS : WG_FOR_TILES;
}

int64_t wg_factor_size(const wg_factor *f) {
  int64_t size = f->packing == WG_FOR_ROWS ? (int64_t)panel_count(f) * panel_width(f) * f->k
                                           : wg_gemm_packed_size(f->dtype, f->k, f->n);
  return size + CACHE_LINE / sizeof(float);
}

void wg_pack_factor(wg_factor *f, void *room) {
  char *packed = (char *)room + (-(uintptr_t)room & (CACHE_LINE - 1));
  if (f->packing == WG_FOR_TILES) {
    wg_gemm_pack(f->dtype, f->k, f->n, packed, f->b);
  } else {
    FOR_BLOCKS(column, columns, f->n, panel_width(f)) {
      void *panel = element_at(packed, f->dtype, (ptrdiff_t)column * f->k);
      if (columns < panel_width(f)) memset(panel, 0, (size_t)f->k * PANEL_BYTES);
      wg_copy_plane(f->dtype, f->k, columns, (wg_matrix){panel, panel_width(f), 1},
                    matrix_from(f->b, f->dtype, 0, column));
    }
  }
  f->b.data = packed;
}

void wg_times_factor(const wg_factor *f, int32_t rows, wg_matrix out, wg_matrix start, wg_matrix a) {
  if (f->packing == WG_FOR_ROWS) {
    wg_parallel_ranges(FOR_DTYPE(f->dtype, multiply_panels), &(row_product){f, rows, out, start, a},
                       panel_count(f), 2.0 * rows * f->k * f->n);
    return;
  }
  wg_gemm(&(wg_product){.dtype = f->dtype,
                        .m = rows,
                        .n = f->n,
                        .k = f->k,
                        .a = a,
                        .b = f->b,
                        .start = start,
                        .out = (void *)out.data,
                        .out_row = out.row,
                        .is_b_packed = f->packing == WG_FOR_TILES});
}
