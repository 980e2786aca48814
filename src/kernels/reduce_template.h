// The leaves of a reduction, for each float type (see each_float.h and reduce.c).

WG_INLINE vec TYPED(identity)(wg_fold fold) {
  return (real)(fold == WG_MAX ? -INFINITY : fold == WG_MIN ? INFINITY : fold == WG_PRODUCT);
}

WG_INLINE vec TYPED(fold)(wg_fold fold, vec a, vec b) {
  return fold == WG_MAX ? v_max(a, b) : fold == WG_MIN ? v_min(a, b) : fold == WG_PRODUCT ? a * b : a + b;
}

// Folds the elements x into `a`. A norm's leaf sums their scaled squares.
WG_INLINE vec TYPED(take)(wg_fold fold, vec a, vec x, real scale) {
  return TYPED(fold)(fold, a, fold == WG_NORM ? (x * scale) * (x * scale) : x);
}

// The fold of in[length].
WG_INLINE real TYPED(fold_run)(wg_fold fold, const real *in, int32_t length, real scale) {
  vec identity = TYPED(identity)(fold), parts[4] = {identity, identity, identity, identity};
  for (; length >= 4 * LANES; length -= 4 * LANES)
    for (int i = 0; i < 4; i++, in += LANES) parts[i] = TYPED(take)(fold, parts[i], v_load(in), scale);
  vec all = TYPED(fold)(fold, TYPED(fold)(fold, parts[0], parts[1]), TYPED(fold)(fold, parts[2], parts[3]));
  for (int32_t j = 0; j < length; j += LANES)
    all = TYPED(take)(fold, all, v_load_padded(in + j, length - j, identity), scale);
  all = TYPED(fold)(fold, all, BY_TYPE(all.zwxy, identity));
  return TYPED(fold)(fold, all, all[1])[0];
}

// out[count] = the fold of the rows of in[length, count], which are `along` apart, held in `vectors` vectors.
WG_INLINE void TYPED(fold_rows)(wg_fold fold, int vectors, int32_t count, real *out, const real *in,
                                const leaf_shape *shape) {
  vec parts[4];
  for (int i = 0; i < vectors; i++) parts[i] = TYPED(identity)(fold);
  for (int32_t j = 0; j < shape->length; j++) {
    const real *row = in + (ptrdiff_t)j * shape->along;
    for (int i = 0; i < vectors; i++, row += LANES)
      parts[i] = TYPED(take)(fold, parts[i], v_load_some(row, count), (real)shape->scale);
  }
  for (int i = 0; i < vectors; i++, out += LANES) v_store_some(out, count, parts[i]);
}

WG_INLINE void TYPED(leaf)(wg_fold fold, real *out, const real *in, const leaf_shape *shape) {
  int32_t i = 0, width = shape->width;
  if (shape->along == 1) {
    for (; i < width; i++)
      out[i] = TYPED(fold_run)(fold, in + (ptrdiff_t)i * shape->across, shape->length, (real)shape->scale);
    return;
  }
  if (shape->across == 1)
    for (; i <= width - 4 * LANES; i += 4 * LANES) TYPED(fold_rows)(fold, 4, LANES, out + i, in + i, shape);
  for (int32_t step = shape->across == 1 ? LANES : 1; i < width; i += step)
    TYPED(fold_rows)(fold, 1, smaller(step, width - i), out + i, in + (ptrdiff_t)i * shape->across, shape);
}

// Takes the roots of sums[count] in place, for as long as they are finite and at least `least`. Gives how
// many.
static int32_t TYPED(take_roots)(void *sums, int32_t count, double least) {
  int32_t done = 0;
  for (real *at = sums; done <= count - LANES; done += LANES, at += LANES) {
    vec x = v_load(at);
    if (v_any((x < (real)least) | (x == (real)INFINITY))) break;
    v_store(at, v_sqrt(x));
  }
  return done;
}

#define LEAF(name, fold)                                                        \
  static void TYPED(name)(void *out, const void *in, const leaf_shape *shape) { \
    TYPED(leaf)(fold, out, in, shape);                                          \
  }
LEAF(sum_leaf, WG_SUM)
LEAF(product_leaf, WG_PRODUCT)
LEAF(max_leaf, WG_MAX)
LEAF(min_leaf, WG_MIN)
LEAF(squares_leaf, WG_NORM)
#undef LEAF
