#include "kernels/map.h"

#include "kernels/chain.h"
#include "kernels/loop.h"
#include "kernels/parallel.h"
#include "kernels/plane.h"
#include "kernels/walk.h"

// Up to this many elements are never worth splitting between threads.
enum { SMALL = 8192 };

static bool is_row_major(const wg_dims *shape, const int32_t *strides) {
  uint32_t expected = 1;
  for (int d = shape->count - 1; d >= 0; expected *= (uint32_t)shape->at[d--])
    if (shape->at[d] != 1 && (uint32_t)strides[d] != expected) return false;
  return true;
}

void wg_map_chain(const wg_dims *shape, const wg_strided *in, int inputs, const wg_chain_step *steps,
                  int count) {
  if (elements_of(shape) == 0) return;
  int32_t row_major[WG_MAX_DIMS];
  for (int32_t d = shape->count - 1, stride = 1; d >= 0; stride *= shape->at[d--]) row_major[d] = stride;
  wg_run_chain(shape, in, inputs, steps, count, row_major);
}

void wg_map(wg_loop *loop, const wg_dims *shape, wg_strided out, const wg_strided *in, int count) {
  const void *data[WG_MAX_MAP_INPUTS];
  int32_t elements = elements_of(shape);
  bool direct = elements > 0 && elements <= SMALL;
  for (int i = 0; i < count; i++) {
    data[i] = in[i].data;
    direct = direct && is_row_major(shape, in[i].strides);
  }
  if (direct)
    loop(elements, out.data, data);
  else
    wg_map_chain(shape, in, count, &(wg_chain_step){loop, count, {0, 1, 2}, out.dtype, out.data}, 1);
}

// ---- Copies

static inline int32_t saturate(double x) {
  return x != x ? 0 : x <= INT32_MIN ? INT32_MIN : x >= INT32_MAX ? INT32_MAX : (int32_t)x;
}

// A bool converts as the byte that it is.
WG_SCALAR_LOOP(byte_to_bool, uint8_t, uint8_t, 1, a != 0)
WG_SCALAR_LOOP(byte_to_int32, int32_t, uint8_t, 1, a)
WG_SCALAR_LOOP(byte_to_float32, float, uint8_t, 1, a)
WG_SCALAR_LOOP(byte_to_float64, double, uint8_t, 1, a)
WG_SCALAR_LOOP(int32_to_bool, uint8_t, int32_t, 1, a != 0)
WG_SCALAR_LOOP(int32_to_byte, uint8_t, int32_t, 1, a)
WG_SCALAR_LOOP(int32_to_float32, float, int32_t, 1, a)
WG_SCALAR_LOOP(int32_to_float64, double, int32_t, 1, a)
WG_SCALAR_LOOP(float32_to_bool, uint8_t, float, 1, a != 0)
WG_SCALAR_LOOP(float32_to_byte, uint8_t, float, 1, saturate(a))
WG_SCALAR_LOOP(float32_to_int32, int32_t, float, 1, saturate(a))
WG_SCALAR_LOOP(float32_to_float64, double, float, 1, a)
WG_SCALAR_LOOP(float64_to_bool, uint8_t, double, 1, a != 0)
WG_SCALAR_LOOP(float64_to_byte, uint8_t, double, 1, saturate(a))
WG_SCALAR_LOOP(float64_to_int32, int32_t, double, 1, saturate(a))
WG_SCALAR_LOOP(float64_to_float32, float, double, 1, a)

// [from][to]; NULL where the dtype stays.
static wg_loop *const conversions[WG_DTYPE_COUNT][WG_DTYPE_COUNT] = {
    [WG_BOOL] = {[WG_UINT8] = byte_to_bool,
                 [WG_INT32] = byte_to_int32,
                 [WG_FLOAT32] = byte_to_float32,
                 [WG_FLOAT64] = byte_to_float64},
    [WG_UINT8] = {[WG_BOOL] = byte_to_bool,
                  [WG_INT32] = byte_to_int32,
                  [WG_FLOAT32] = byte_to_float32,
                  [WG_FLOAT64] = byte_to_float64},
    [WG_INT32] = {[WG_BOOL] = int32_to_bool,
                  [WG_UINT8] = int32_to_byte,
                  [WG_FLOAT32] = int32_to_float32,
                  [WG_FLOAT64] = int32_to_float64},
    [WG_FLOAT32] = {[WG_BOOL] = float32_to_bool,
                    [WG_UINT8] = float32_to_byte,
                    [WG_INT32] = float32_to_int32,
                    [WG_FLOAT64] = float32_to_float64},
    [WG_FLOAT64] = {[WG_BOOL] = float64_to_bool,
                    [WG_UINT8] = float64_to_byte,
                    [WG_INT32] = float64_to_int32,
                    [WG_FLOAT32] = float64_to_float32},
};

wg_loop *wg_conversion(wg_dtype from, wg_dtype to) { return conversions[from][to]; }

static wg_matrix plane_of(const wg_walk *walk, int index, wg_strided array) {
  return (wg_matrix){element_at(array.data, array.dtype, walk->offset[index]), walk->axes[1].stride[index],
                     walk->axes[0].stride[index]};
}

typedef struct {
  const wg_dims *shape;
  int cut;
  wg_strided out, in;
} copy;

static void copy_range(void *context, int32_t first, int32_t count) {
  const copy *c = context;
  wg_dims shape = *c->shape;
  shape.at[c->cut] = count;
  wg_strided out = strided_from(c->out, c->cut, first), in = strided_from(c->in, c->cut, first);
  wg_walk walk;
  wg_walk_start(&walk, &shape, (const int32_t *[]){out.strides, in.strides}, 2);
  wg_walk_prefer_adjacent(&walk, 0, 0);
  wg_walk_prefer_adjacent(&walk, 1, 1);
  do {
    wg_copy_plane(out.dtype, walk.axes[1].extent, walk.axes[0].extent, plane_of(&walk, 0, out),
                  plane_of(&walk, 1, in));
  } while (wg_walk_next(&walk, 2));
}

void wg_copy(const wg_dims *shape, wg_strided out, wg_strided in) {
  int32_t elements = elements_of(shape);
  if (elements == 0) return;
  wg_loop *convert = conversions[in.dtype][out.dtype];
  if (convert) {
    wg_run_chain(shape, &in, 1, &(wg_chain_step){convert, 1, {0}, out.dtype, out.data}, 1, out.strides);
    return;
  }
  int cut = wg_dim_to_cut(shape);
  wg_parallel_ranges(copy_range, &(copy){shape, cut, out, in}, shape->count ? shape->at[cut] : 1,
                     (double)elements * WG_ELEMENT_WORK);
}
