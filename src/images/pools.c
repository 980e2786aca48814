// Pools in one and three dims, and adaptive ones. A largest element is found one or two dims at a time.
#include "images/images.h"

extern wg_op wg_op_maxPool2d, wg_op_windowArgmax;

static wg_tensor *avgPool1d_steps(const wg_node *n) { return wg_avg_pool(n, 1); }
static wg_tensor *avgPool3d_steps(const wg_node *n) { return wg_avg_pool(n, 3); }
WG_AVG_POOL_OP(avgPool1d)
WG_AVG_POOL_OP(avgPool3d)

// ---- Maxima ----

// The largest elements so far, and where each lay in its image. `places` is NULL unless they are wanted.
typedef struct {
  wg_tensor *values, *places;
} winners;

static winners all_of(wg_tensor *x, int spatial, bool with_places) {
  if (!with_places) return (winners){x};
  wg_dims image = wg_dims_slice(x->shape, x->shape.count - spatial, x->shape.count);
  wg_tensor *places = wg_reshape(wg_arange(wg_span(&image, 0, spatial)), image);
  return (winners){wg_is_float(x->dtype) ? wg_detach(x) : wg_to(x, WG_FLOAT64), wg_expand(places, x->shape)};
}

// Pools the elements as `planes`, which is [count, height, width], and gives them the `shape`.
static winners pooled(winners w, wg_dims planes, wg_pooling how, wg_dims shape) {
  wg_tensor *x = wg_reshape(w.values, planes);
  w.values = wg_reshape(WG_APPLY(maxPool2d, &how, x), shape);
  if (!w.places || wg_failed()) return w;
  wg_tensor *best = WG_APPLY(windowArgmax, &how, x);
  best = wg_reshape(best, WG_DIMS(planes.at[0], wg_span(&best->shape, 1, 3)));
  w.places = wg_reshape(w.places, WG_DIMS(planes.at[0], wg_span(&planes, 1, 3)));
  w.places = wg_reshape(wg_gather(w.places, 1, best), shape);
  return w;
}

// Pools one dim by entry d of the settings, to an extent of `count`.
static winners pooled_along(winners w, int dim, wg_pooling how, int d, int32_t count) {
  wg_lanes lanes = wg_lanes_of(&w.values->shape, dim);
  how = (wg_pooling){WG_DIMS(how.size.at[d], 1), WG_DIMS(how.stride.at[d], 1), WG_DIMS(how.padding.at[d], 0),
                     WG_DIMS(how.dilation.at[d], 1), how.ceil_mode};
  return pooled(w, WG_DIMS(lanes.outer, lanes.length, lanes.inner), how,
                wg_dims_with(w.values->shape, dim, count));
}

// The last dims go first, so that the winner is the first in row-major order.
static winners max_pool(const wg_node *n, int spatial, bool with_places) {
  wg_pooling how = *(const wg_pooling *)n->attrs;
  wg_tensor *x = n->in[0];
  wg_dims shape = wg_settle_pool(&how, x, spatial);
  if (wg_failed()) return (winners){&wg_poison, &wg_poison};
  winners w = all_of(x, spatial, with_places);
  int first = shape.count - spatial;
  if (spatial > 1) {
    wg_pooling last = {wg_last_two(how.size), wg_last_two(how.stride), wg_last_two(how.padding),
                       wg_last_two(how.dilation), how.ceil_mode};
    w = pooled(w, wg_batch_of(wg_span(&x->shape, 0, shape.count - 2), wg_last_two(x->shape)), last,
               wg_dims_join(wg_dims_slice(x->shape, 0, shape.count - 2), wg_last_two(shape)));
  }
  return spatial == 2 || wg_failed() ? w : pooled_along(w, first, how, 0, shape.at[first]);
}

// `find` is max_pool or adaptive_max.
#define MAX_POOL_OP(id, find, spatial, ...)                                                                \
  static wg_tensor *id##_steps(const wg_node *n) { return find(n, spatial, false).values; }                \
  WG_COMPOSITE_OP(id, WG_PARAMS(WG_TENSOR(x), __VA_ARGS__), .types = WG_NO_BOOL, .rule = WG_TO_THE_WINNER) \
  static void id##_with_indices(const wg_node *n, wg_list *results) {                                      \
    wg_list_push(results, WG_APPLY(id, n->attrs, n->in[0]));                                               \
    wg_list_push(results, find(n, spatial, true).places);                                                  \
  }                                                                                                        \
  WG_RETURNS_INDICES(id, id##_with_indices, __VA_ARGS__)

MAX_POOL_OP(maxPool1d, max_pool, 1, WG_MAX_WINDOW)
MAX_POOL_OP(maxPool3d, max_pool, 3, WG_MAX_WINDOW)

// ---- Adaptive pools ----

static wg_dims adapted_shape(const wg_node *n, int spatial) {
  const wg_dims *shape = &n->in[0]->shape;
  int first = shape->count - spatial;
  wg_expect_image(n->in[0], spatial);
  wg_dims size = wg_for_each_dim(((const wg_pooling *)n->attrs)->size, spatial, "outputSize", 1);
  return wg_failed() ? WG_NO_DIMS : wg_dims_join(wg_dims_slice(*shape, 0, first), size);
}

// The windows of a dim are laid side by side, and a short one repeats its last element.
static winners adaptive_max(const wg_node *n, int spatial, bool with_places) {
  wg_dims shape = adapted_shape(n, spatial);
  wg_placeholder(shape, n->in[0]->dtype, 0); // which checks the limit, before any dim is resized
  if (wg_failed()) return (winners){&wg_poison, &wg_poison};
  winners w = all_of(n->in[0], spatial, with_places);
  for (int dim = shape.count - 1; dim >= shape.count - spatial && !wg_failed(); dim--) {
    int64_t from = w.values->shape.at[dim], to = shape.at[dim];
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an outputSize is at least 1
    int32_t size = (int32_t)(from / to + (from % to ? 2 : 0));
    if (from % to) {
      wg_tensor *ids = wg_empty(WG_DIMS(wg_narrow_extent(to * size)), WG_INT32);
      for (int32_t i = 0; i < ids->size && !wg_failed(); i++) {
        int64_t j = i / size, place = j * from / to + i % size, last = ((j + 1) * from - 1) / to;
        ((int32_t *)ids->data)[i] = (int32_t)(place < last ? place : last);
      }
      w = (winners){wg_index_select(w.values, dim, ids),
                    w.places ? wg_index_select(w.places, dim, ids) : NULL};
    }
    if (!wg_failed())
      w = pooled_along(w, dim, (wg_pooling){WG_DIMS(size), WG_DIMS(size), WG_DIMS(0), WG_DIMS(1)}, 0,
                       (int32_t)to);
  }
  return w;
}

#define OUTPUT_SIZE \
  { "outputSize", WG_REQUIRED, WG_UNSET, WG_FIELD(wg_pooling, size) }
#define ADAPTIVE_OPS(mean, max, spatial)                                                                    \
  static wg_tensor *mean##_steps(const wg_node *n) {                                                        \
    return wg_adaptive_means(n->in[0], adapted_shape(n, spatial), spatial);                                 \
  }                                                                                                         \
  WG_LINEAR_OP(mean, WG_PARAMS(WG_TENSOR(x), OUTPUT_SIZE), .types = WG_FLOAT_ONLY,                          \
               .decompose = mean##_steps, .rule = "g {is shared evenly among the elements of each window}") \
  MAX_POOL_OP(max, adaptive_max, spatial, OUTPUT_SIZE)

ADAPTIVE_OPS(adaptiveAvgPool1d, adaptiveMaxPool1d, 1)
ADAPTIVE_OPS(adaptiveAvgPool2d, adaptiveMaxPool2d, 2)
ADAPTIVE_OPS(adaptiveAvgPool3d, adaptiveMaxPool3d, 3)
