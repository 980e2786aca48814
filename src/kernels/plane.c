#include "kernels/plane.h"

// Copies move bytes, so they depend on the size of an element alone, and each is compiled for each size.

enum { VECTOR = 16, LONG_ROW = 2048, TRANSPOSE_BLOCK = 32 };

WG_INLINE char *byte_at(wg_matrix x, ptrdiff_t size, ptrdiff_t row, ptrdiff_t column) {
  return (char *)x.data + (row * x.row + column * x.column) * size;
}

WG_INLINE void move(char *to, const char *from, size_t bytes) {
  char held[VECTOR];
  memcpy(held, from, bytes);
  memcpy(to, held, bytes);
}

WG_INLINE void copy_elements(ptrdiff_t size, int32_t rows, int32_t columns, wg_matrix out, wg_matrix in) {
  for (int32_t i = 0; i < rows; i++)
    for (int32_t j = 0; j < columns; j++) move(byte_at(out, size, i, j), byte_at(in, size, i, j), size);
}

// Rows of at least one vector. The last vector of a row overlaps the one before, so there is no tail.
WG_INLINE void copy_rows(ptrdiff_t size, int32_t rows, size_t bytes, wg_matrix out, wg_matrix in) {
  for (int32_t i = 0; i < rows; i++) {
    char *to = byte_at(out, size, i, 0);
    const char *from = byte_at(in, size, i, 0);
    // In WebAssembly memmove calls into the engine, which pays only on long rows.
    if (bytes >= LONG_ROW) {
      memmove(to, from, bytes);
      continue;
    }
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < bytes - VECTOR; j += VECTOR) move(to + j, from + j, VECTOR);
    move(to + bytes - VECTOR, from + bytes - VECTOR, VECTOR);
  }
}

WG_INLINE void fill_rows(ptrdiff_t size, int32_t rows, size_t bytes, wg_matrix out, wg_matrix in) {
  for (int32_t i = 0; i < rows; i++) {
    char *to = byte_at(out, size, i, 0);
    uint64_t bits = 0;
    memcpy(&bits, byte_at(in, size, i, 0), size);
    u64x2 value = size == 8 ? (u64x2)bits : (u64x2)(u32x4)((uint32_t)bits * (size == 4 ? 1 : 0x01010101));
    for (size_t j = 0; j < bytes - VECTOR; j += VECTOR) memcpy(to + j, &value, VECTOR);
    memcpy(to + bytes - VECTOR, &value, VECTOR);
  }
}

// Transposes one square of VECTOR bytes a side. The steps between its lines are in bytes.
WG_INLINE void transpose_square(ptrdiff_t size, char *to, ptrdiff_t to_step, const char *from,
                                ptrdiff_t from_step) {
  f32x4 lines[4];
  for (int i = 0; i < VECTOR / size; i++) memcpy(&lines[i], from + i * from_step, VECTOR);
  if (size == 4) {
    v_transpose(lines);
  } else {
    f64x2 pairs[2] = {(f64x2)lines[0], (f64x2)lines[1]};
    v_transpose(pairs);
    lines[0] = (f32x4)pairs[0], lines[1] = (f32x4)pairs[1];
  }
  for (int i = 0; i < VECTOR / size; i++) memcpy(to + i * to_step, &lines[i], VECTOR);
}

// `out` is adjacent along rows and `in` along columns, and both extents hold a square. Squares at the far
// edges overlap their neighbours. The inner loop runs along the longer extent, in blocks whose lines stay in
// the cache.
WG_INLINE void copy_transposing(ptrdiff_t size, int32_t rows, int32_t columns, wg_matrix out, wg_matrix in) {
  int32_t side = (int32_t)(VECTOR / size);
  ptrdiff_t to_step = out.row * size, from_step = in.column * size;
  out.column = in.row = 1;
  if (rows > columns && columns < TRANSPOSE_BLOCK) {
    int32_t longer = rows;
    rows = columns, columns = longer, out = transposed(out), in = transposed(in);
  }
  FOR_BLOCKS(first, count, columns, TRANSPOSE_BLOCK) {
    int32_t start = smaller(first, columns - side), last = first + count - side;
    for (int32_t i = 0; i < rows; i += side) {
      char *to = byte_at(out, size, smaller(i, rows - side), start);
      const char *from = byte_at(in, size, smaller(i, rows - side), start);
      for (ptrdiff_t left = last - start, step = side;; left -= step) {
        transpose_square(size, to, to_step, from, from_step);
        if (left <= 0) break;
        if (left < side) step = left;
        to += step * out.column * size, from += step * in.column * size;
      }
    }
  }
}

WG_INLINE void copy_sized(ptrdiff_t size, int32_t rows, int32_t columns, wg_matrix out, wg_matrix in) {
  size_t bytes = (size_t)columns * size;
  bool vectors = out.column == 1 && bytes >= VECTOR;
  if (vectors && in.column == 1)
    copy_rows(size, rows, bytes, out, in);
  else if (vectors && in.column == 0)
    fill_rows(size, rows, bytes, out, in);
  else if (vectors && in.row == 1 && size > 1 && rows >= VECTOR / size)
    copy_transposing(size, rows, columns, out, in);
  else if (columns < rows && columns < 4)
    copy_elements(size, columns, rows, transposed(out), transposed(in));
  else
    copy_elements(size, rows, columns, out, in);
}

void wg_copy_plane(wg_dtype dtype, int32_t rows, int32_t columns, wg_matrix out, wg_matrix in) {
  if (columns == 1 || (out.row == 1 && out.column != 1 && rows > 1)) {
    int32_t longer = rows;
    rows = columns, columns = longer, out = transposed(out), in = transposed(in);
  }
  switch (wg_itemsize(dtype)) {
  case 4: copy_sized(4, rows, columns, out, in); break;
  case 8: copy_sized(8, rows, columns, out, in); break;
  case 16: copy_elements(16, rows, columns, out, in); break;
  case 1: copy_sized(1, rows, columns, out, in); break;
  default: __builtin_trap();
  }
}

// Adds what is left of a row after `vectors` has taken its share, where it has one.
#define ADD_PLANE(name, Type, operator, vectors)                                                           \
  static void name(int32_t rows, int32_t columns, wg_matrix out, wg_matrix in) {                           \
    for (ptrdiff_t i = 0; i < rows; i++) {                                                                 \
      __typeof__(Type) *to = (Type *)out.data + i * out.row;                                               \
      const Type *from = (const Type *)in.data + i * in.row;                                               \
      ptrdiff_t j = 0;                                                                                     \
      vectors;                                                                                             \
      _Pragma("clang loop vectorize(disable) unroll(disable)") for (; j < columns; j++) to[j * out.column] \
      operator from[j * in.column];                                                                        \
    }                                                                                                      \
  }
#define ADD_VECTORS(lanes)               \
  if (out.column == 1 && in.column == 1) \
    for (; j <= columns - (lanes); j += (lanes)) v_store(to + j, v_load(to + j) + v_load(from + j))

ADD_PLANE(add_bools, uint8_t, |=, )
ADD_PLANE(add_bytes, uint8_t, +=, )
ADD_PLANE(add_integers, uint32_t, +=, )
ADD_PLANE(add_floats, float, +=, ADD_VECTORS(4))
ADD_PLANE(add_doubles, double, +=, ADD_VECTORS(2))

void wg_add_plane(wg_dtype dtype, int32_t rows, int32_t columns, wg_matrix out, wg_matrix in) {
  static void (*const adders[])(int32_t, int32_t, wg_matrix, wg_matrix) = {add_bools, add_bytes, add_integers,
                                                                           add_floats, add_doubles};
  adders[dtype](rows, columns, out, in);
}

bool wg_all_finite(wg_dtype dtype, int32_t rows, int32_t columns, wg_matrix x) {
  i32x4 faults = 0;
  for (int32_t i = 0; i < rows; i++) {
    const float *row = matrix_from(x, dtype, i, 0).data;
    ptrdiff_t j = 0;
    if (dtype == WG_FLOAT32 && x.column == 1)
      for (; j <= columns - 4; j += 4) faults |= v_load(row + j) * 0 != 0;
#pragma clang loop vectorize(disable) unroll(disable)
    for (; j < columns; j++)
      if (!isfinite(element_value(row, dtype, j * x.column))) return false;
  }
  return !v_any(faults);
}
