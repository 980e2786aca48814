// Attention, and rotary position embedding.
#include "kernels/attention.h"

#include "core/trace.h"
#include "ops/classes.h"
#include "ops/random.h"

// ---- q[..., heads, L, E], k[..., heads, S, E], v[..., heads, S, F] give [..., heads, L, F] ----

typedef struct {
  double scale, dropout_p;
  bool is_causal, enable_gqa;
} attention;

// A query that may look at nothing gets zeros, not NaN.
static wg_tensor *softmax_or_zeros(wg_tensor *scores) {
  if (!scores->size) return scores;
  wg_tensor *blind = wg_eq(wg_max(scores, wg_one_dim(scores, -1)), -INFINITY);
  return wg_where(blind, 0, wg_softmax(wg_where(blind, 0, scores), -1));
}

static wg_tensor *masked(wg_tensor *scores, wg_tensor *mask) {
  if (mask->dtype != WG_BOOL && !wg_is_float(mask->dtype))
    wg_fail(WG_DTYPE, "attnMask must be bool (true: may attend) or float (added to the scores), not %s",
            wg_dtype_name(mask->dtype));
  if (!wg_broadcasts_to(&mask->shape, &scores->shape))
    wg_fail(WG_SHAPE, "attnMask of shape %s does not broadcast to the scores, of shape %s",
            wg_show(mask->shape), wg_show(scores->shape));
  return mask->dtype == WG_BOOL ? wg_where(mask, scores, -INFINITY)
                                : wg_add(scores, wg_to(mask, scores->dtype));
}

static wg_tensor *transposed(wg_tensor *t) { return wg_move_dim(t, -1, -2); }
static wg_tensor *causal_mask(const wg_tensor *scores) {
  return wg_lower_mask(wg_extent(scores, -2), wg_extent(scores, -1), 0);
}

// [..., heads, L, S]
static wg_tensor *weights(wg_tensor *q, wg_tensor *k, wg_tensor *mask, const attention *how) {
  wg_tensor *scores = wg_matmul(wg_mul(q, how->scale), transposed(k));
  if (mask) scores = masked(scores, mask);
  if (how->is_causal) scores = masked(scores, causal_mask(scores));
  return mask ? softmax_or_zeros(scores) : wg_softmax(scores, -1);
}

// Dropout on a tensor of the weights' shape. A key of [groups, 2] draws for each group of the first dim.
static wg_tensor *dropped(wg_tensor *x, wg_tensor *key, const attention *how) {
  if (!key || how->dropout_p == 0 || wg_failed()) return x;
  // The text of a backward program has no way to say that two steps draw the same numbers.
  if (wg_now.spells_out && key->shape.count > 1)
    wg_fail(WG_ARGUMENT, "for dropout in a program, use scaledDotProductAttention");
  wg_dims shape = wg_dims_with(x->shape, 0, x->shape.at[0] / wg_extent(key, -2));
  return wg_mul(x, wg_reshape(wg_dropout_factors(key, shape, x->dtype, how->dropout_p), x->shape));
}

static void check_dropout(const attention *how) {
  if (!(how->dropout_p >= 0 && how->dropout_p <= 1))
    wg_fail(WG_ARGUMENT, "dropoutP must lie between 0 and 1, but is %g", how->dropout_p);
}

// ---- attend: the same in one kernel, which keeps no weights. Its operands are [batch, positions, heads,
// features], since that is how a model's heads lie in memory, both before and after.

static wg_tensor *swapped(wg_tensor *t) { return wg_move_dim(t, 1, 2); }
static wg_tensor *swapped_if_given(wg_tensor *t) { return t ? swapped(t) : NULL; }

static bool suits_kernel(const wg_tensor *t) { return t->size && wg_extent(t, -1) <= WG_MOST_HEAD_FEATURES; }

// The last two inputs, in both directions.
static wg_tensor *mask_of(const wg_node *n) { return n->in[n->count - 2]; }
static wg_tensor *key_of(const wg_node *n) { return n->in[n->count - 1]; }

static bool suits_batch(const wg_tensor *key, int32_t batch) {
  return key->dtype == WG_INT32 && key->size && wg_same_dims(&key->shape, &WG_DIMS(key->size / 2, 2)) &&
         batch % (key->size / 2) == 0;
}

// The shape of the result, or a failure.
static wg_dims attended_shape(const wg_node *n) {
  const wg_tensor *q = n->in[0], *k = n->in[1], *v = n->in[2], *mask = mask_of(n), *key = key_of(n);
  wg_dims keys = wg_dims_with(q->shape, 1, wg_extent(k, 1)), values = wg_dims_with(keys, 3, wg_extent(v, 3));
  wg_dims scores = wg_dims_with(q->shape, 3, wg_extent(k, 1));
  if (q->shape.count != 4 || !wg_same_dims(&k->shape, &keys) || !wg_same_dims(&v->shape, &values) ||
      !suits_kernel(q) || !suits_kernel(v) || (key && !suits_batch(key, q->shape.at[0])) ||
      (mask && (mask->shape.count != 4 || (mask->dtype != WG_BOOL && mask->dtype != q->dtype) ||
                !wg_broadcasts_to(&mask->shape, &scores))))
    wg_fail(WG_SHAPE, "the kernel does not take the shapes %s, %s and %s, or not with this mask or key",
            wg_show(q->shape), wg_show(k->shape), wg_show(v->shape));
  check_dropout(n->attrs);
  return wg_dims_with(q->shape, 3, wg_extent(v, 3));
}

// `mask_strides` is room for the result to point to.
static wg_attention attention_of(const wg_node *n, int32_t mask_strides[4]) {
  const attention *how = n->attrs;
  const wg_tensor *mask = mask_of(n), *key = key_of(n);
  const int32_t *q = n->in[0]->shape.at, *v = n->in[2]->shape.at;
  for (int d = 0; mask && d < 4; d++) mask_strides[d] = mask->shape.at[d] == 1 ? 0 : mask->strides[d];
  wg_attention of = {q[0],
                     q[2],
                     q[1],
                     v[1],
                     q[3],
                     v[3],
                     how->is_causal,
                     how->scale,
                     wg_view_of(n->in[0]),
                     wg_view_of(n->in[1]),
                     wg_view_of(n->in[2])};
  if (mask) of.mask = (wg_strided){mask->data, mask->dtype, mask_strides};
  if (key) of.seeds = wg_view_of(key), of.groups = key->size / 2, of.dropout = how->dropout_p;
  return of;
}

// The flops of one product with the scores that are not hidden by causality, for each feature.
static double flops_by_feature(const wg_node *n) {
  const int32_t *q = n->in[0]->shape.at;
  double keys = wg_extent(n->in[1], 1),
         side = ((const attention *)n->attrs)->is_causal ? fmin(q[1], keys) : 0;
  double scores = side * (side + 1) / 2 + (q[1] - side) * keys;
  return 2 * scores * q[0] * q[2];
}

static double attend_flops(const wg_node *n) {
  return flops_by_feature(n) * (wg_extent(n->in[0], 3) + wg_extent(n->in[2], 3));
}

static double attendBackward_flops(const wg_node *n) {
  return flops_by_feature(n) * (3 * wg_extent(n->in[0], 3) + 2 * wg_extent(n->in[2], 3));
}

// Makes a batch of examples join the op's own batch.
static void join_batches(const wg_node *n, wg_tensor **in, int32_t size) {
  for (int i = 0; i < n->count; i++) {
    if (!in[i] || (i == n->count - 2 && !wg_is_batched(n, in, i) && wg_extent(in[i], 0) == 1)) continue;
    int32_t batch = wg_extent(n->in[i == n->count - 1 ? i : 0], 0);
    wg_dims example = wg_dims_with(n->in[i]->shape, 0, batch);
    in[i] = wg_reshape(wg_expand(in[i], wg_batch_of(size, example)),
                       wg_dims_with(example, 0, wg_narrow_extent((int64_t)size * batch)));
  }
}

#define Q_K_V WG_TENSOR(q), WG_TENSOR(k), WG_TENSOR(v)
#define MASK_AND_SETTINGS                                                             \
  WG_TENSOR_OPTION(mask, WG_AS_IS, WG_UNSET), WG_OPTION(attention, is_causal, false), \
      WG_OPTION(attention, scale, 1), WG_OPTION(attention, dropout_p, 0),             \
      WG_TENSOR_OPTION(key, WG_AS_IS, WG_UNSET)
#define ATTENTION_RULE \
  "dv = transpose(p) @ g, {for the weights} p; g @ transpose(v) {goes back through softmax to} q {and} k"

static bool attendBackward_infer(wg_node *n) {
  wg_dims y = attended_shape(n);
  for (int j = 0; j < 3; j++) n->outs[j]->shape = n->in[j]->shape;
  return wg_expect_shape(n->in[3], "g", y);
}

static void attendBackward_kernel(const wg_node *n) {
  int32_t mask_strides[4];
  wg_attention of = attention_of(n, mask_strides);
  wg_attend_backward(&of, n->outs[0]->data, n->outs[1]->data, n->outs[2]->data, wg_view_of(n->in[3]));
}

static wg_tensor *weights_of(const wg_node *n) {
  return weights(swapped(n->in[0]), swapped(n->in[1]), swapped_if_given(mask_of(n)), n->attrs);
}

// For the weights p, and the gradient g of the result.
static wg_tensor *scores_gradient(const wg_node *n, wg_tensor *p, wg_tensor *g) {
  const attention *how = n->attrs;
  wg_tensor *dp = dropped(wg_matmul(swapped(g), transposed(swapped(n->in[2]))), key_of(n), how),
            *mask = mask_of(n);
  wg_tensor *ds = wg_mul(p, wg_sub(dp, wg_sum(wg_mul(p, dp), wg_one_dim(p, -1))));
  if (how->is_causal) ds = wg_where(causal_mask(ds), ds, 0);
  return mask && mask->dtype == WG_BOOL ? wg_where(swapped(mask), ds, 0) : ds;
}

static void attendBackward_steps(const wg_node *n, wg_list *results) {
  const attention *how = n->attrs;
  wg_tensor *p = weights_of(n), *ds = wg_mul(scores_gradient(n, p, n->in[3]), how->scale);
  wg_list_push(results, swapped(wg_matmul(ds, swapped(n->in[1]))));
  wg_list_push(results, swapped(wg_matmul(transposed(ds), swapped(n->in[0]))));
  wg_list_push(results, swapped(wg_matmul(transposed(dropped(p, key_of(n), how)), swapped(n->in[3]))));
}

static void attendBackward_batch(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results) {
  wg_list joined = {0};
  join_batches(n, in, size);
  wg_apply_all(n->op, in, n->count, n->attrs, &joined);
  for (int j = 0; j < joined.count; j++)
    wg_list_push(results, wg_reshape(joined.at[j], wg_batch_of(size, n->outs[j]->shape)));
  wg_list_free(&joined);
}

#define ATTEND_BACKWARD                              \
  WG_PARAMS(Q_K_V, WG_TENSOR(g), MASK_AND_SETTINGS), \
      .types = WG_STRICT | WG_FLOAT_ONLY,            \
      .rule = "the second derivatives of attention, through its plain steps"

WG_MANY_OUTPUT_OP(attendBackward, WG_PIECES, .class = WG_COMPOSITE, ATTEND_BACKWARD, .outputs = 3,
                  .infer = attendBackward_infer, .kernel = attendBackward_kernel,
                  .flops = attendBackward_flops, .batch_all = attendBackward_batch)

// Stored programs and tapes may name this form of it.
static wg_tensor *attendSlopes_steps(const wg_node *n) { return wg_joined_outputs(&wg_op_attendBackward, n); }
WG_COMPOSITE_OP(attendSlopes, ATTEND_BACKWARD)

static bool attend_infer(wg_node *n) {
  n->out->shape = attended_shape(n);
  return true;
}

static void attend_kernel(const wg_node *n) {
  int32_t mask_strides[4];
  wg_attention of = attention_of(n, mask_strides);
  wg_attend(&of, n->out->data);
}

static wg_tensor *attend_steps(const wg_node *n) {
  return swapped(wg_matmul(dropped(weights_of(n), key_of(n), n->attrs), swapped(n->in[2])));
}

static void attend_vjp(const wg_node *n, wg_tensor **g, wg_flow *shares) {
  wg_vjp_by(&wg_op_attendBackward, (wg_tensor *[]){n->in[0], n->in[1], n->in[2], g[0], mask_of(n), key_of(n)},
            6, n, shares);
  // A mask that learns has the gradient of the scores, which the kernel does not keep.
  if (shares[3].status == WG_FLOWING) shares[3].value = swapped(scores_gradient(n, weights_of(n), g[0]));
}

static wg_tensor *attend_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  join_batches(n, in, size);
  return wg_reshape(wg_apply(n->op, in, n->count, n->attrs), wg_batch_of(size, n->out->shape));
}

WG_COMPOSITE_OP(attend, WG_PARAMS(Q_K_V, MASK_AND_SETTINGS), .types = WG_STRICT | WG_FLOAT_ONLY,
                .infer = attend_infer, .kernel = attend_kernel, .flops = attend_flops, .vjp_all = attend_vjp,
                .batch = attend_batch, .rule = ATTENTION_RULE)

// ---- The public op

// Repeats each of t's heads for the group of query heads that share it.
static wg_tensor *for_each_query_head(wg_tensor *t, const wg_tensor *q) {
  int32_t heads = wg_extent(t, -3), wanted = wg_extent(q, -3);
  if (heads == wanted || heads == 1) return t;
  if (!WG_EXPECT(heads && wanted % heads == 0, WG_SHAPE,
                 "%d query heads cannot be shared among %d key or value heads", wanted, heads))
    return &wg_poison;
  int dim = t->shape.count - 3;
  wg_tensor *groups = wg_expand(wg_unsqueeze(t, dim + 1), wg_dims_insert(t->shape, dim + 1, wanted / heads));
  return wg_reshape(groups, wg_dims_with(t->shape, dim, wanted));
}

static wg_dims leading_dims(const wg_tensor *t) { return wg_dims_slice(t->shape, 0, t->shape.count - 2); }

// t[..., rows, columns], broadcast to the leading dims [batch..., heads], as [batch, rows, heads, columns].
static wg_tensor *as_heads(wg_tensor *t, wg_dims leading) {
  wg_dims matrix = WG_DIMS(wg_extent(t, -2), wg_extent(t, -1));
  t = wg_expand(t, wg_dims_join(leading, matrix));
  wg_dims heads = WG_DIMS(wg_span(&t->shape, 0, t->shape.count - 3), wg_extent(t, -3));
  return swapped(wg_reshape(t, wg_dims_join(heads, matrix)));
}

// The kernel's vectors run across queries, so for fewer than this plain products are faster.
enum { FEWEST_QUERIES = 3 };

// NULL where the kernel does not apply.
static wg_tensor *by_kernel(wg_tensor *q, wg_tensor *k, wg_tensor *v, wg_tensor *mask, wg_tensor *key,
                            const attention *how) {
  int32_t queries = wg_extent(q, -2);
  if (queries < FEWEST_QUERIES || !suits_kernel(q) || !suits_kernel(k) || !suits_kernel(v)) return NULL;
  wg_dims leading = leading_dims(q), of_k = leading_dims(k), of_v = leading_dims(v);
  wg_broadcast(&leading, &of_k);
  wg_dims scores = wg_dims_join(leading, WG_DIMS(queries, wg_extent(k, -2)));
  if (mask && wg_is_float(mask->dtype))
    mask = wg_to(mask, q->dtype);
  else if (mask && mask->dtype != WG_BOOL)
    return NULL;
  if (mask && !wg_broadcasts_to(&mask->shape, &scores)) return NULL;
  // Values with more leading dims than the weights share one draw.
  if (key && (wg_now.spells_out || !wg_broadcasts_to(&of_v, &leading))) return NULL;
  wg_broadcast(&leading, &of_v);
  if (mask) { // it grows no more than it must, since even as a view the scores may be too many
    bool is_shared = wg_span(&mask->shape, 0, mask->shape.count - 3) == 1;
    mask = as_heads(mask, is_shared ? leading_dims(mask)
                                    : wg_dims_with(leading, leading.count - 1, wg_extent(mask, -3)));
  }
  wg_tensor *y = WG_APPLY(attend, how, as_heads(q, leading), as_heads(k, leading), as_heads(v, leading), mask,
                          key ? wg_unsqueeze(key, 0) : NULL);
  return wg_reshape(swapped(y), wg_dims_join(leading, WG_DIMS(queries, wg_extent(v, -1))));
}

static wg_tensor *scaledDotProductAttention_steps(const wg_node *n) {
  attention how = *(const attention *)n->attrs;
  wg_tensor *q = n->in[0], *k = n->in[1], *v = n->in[2], *mask = n->in[3], *key = n->in[4];
  check_dropout(&how);
  if (q->shape.count < 2 || k->shape.count < 2 || v->shape.count < 2 ||
      wg_extent(q, -1) != wg_extent(k, -1) || wg_extent(k, -2) != wg_extent(v, -2))
    wg_fail(WG_SHAPE,
            "q, k and v must have the shapes [..., L, E], [..., S, E] and [..., S, F], not %s, %s and %s",
            wg_show(q->shape), wg_show(k->shape), wg_show(v->shape));
  if (how.enable_gqa) {
    k = for_each_query_head(k, q);
    v = for_each_query_head(v, q);
  }
  if (how.scale == WG_UNSET) how.scale = 1 / sqrt(wg_extent(q, -1));
  wg_tensor *y = wg_failed() ? &wg_poison : by_kernel(q, k, v, mask, key, &how);
  return y ? y : wg_matmul(dropped(weights(q, k, mask, &how), key, &how), v);
}

static bool has_dropout(const void *attrs) { return ((const attention *)attrs)->dropout_p > 0; }

WG_COMPOSITE_OP(scaledDotProductAttention,
                WG_PARAMS(Q_K_V, WG_TENSOR_OPTION(attnMask, WG_AS_IS, WG_UNSET),
                          WG_OPTION(attention, is_causal, false), WG_OPTION(attention, scale, WG_UNSET),
                          WG_OPTION(attention, enable_gqa, false), WG_OPTION(attention, dropout_p, 0),
                          {"key", WG_OPTIONAL, WG_UNSET, WG_KEY}),
                .draws = has_dropout, .types = WG_STRICT | WG_FLOAT_ONLY, .rule = ATTENTION_RULE)

// ---- rope: feature i of the first half turns with feature i of the second ----

static wg_tensor *rope_steps(const wg_node *n) {
  wg_tensor *x = n->in[0];
  int32_t half = wg_extent(x, -1) / 2;
  if (wg_extent(x, -1) % 2)
    wg_fail(WG_SHAPE, "the last dim of x must be even, but the shape is %s", wg_show(x->shape));
  for (int i = 1; i <= 2; i++)
    if (!wg_broadcasts_to(&n->in[i]->shape, &x->shape))
      wg_fail(
          WG_SHAPE,
          "a table of shape %s does not broadcast to x, of shape %s. Tables are full width: cat([t, t], -1)",
          wg_show(n->in[i]->shape), wg_show(x->shape));
  wg_tensor *turned = wg_cat(wg_neg(wg_narrow(x, -1, half, half)), wg_narrow(x, -1, 0, half), -1);
  return wg_add(wg_mul(x, n->in[1]), wg_mul(turned, n->in[2]));
}

// It stays one op, so that an outer gradient still leaves the tables out.
static wg_tensor *rope_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  in[0] = wg_with_batch(n, in, 0, size);
  return wg_elementwise_batch(n, in, size);
}

WG_COMPOSITE_OP(rope, WG_PARAMS(WG_TENSOR(x), WG_TENSOR(cos), WG_TENSOR(sin)), .types = WG_FLOAT_ONLY,
                .obstacle = wg_leaves_out_the_rest, .batch = rope_batch,
                .rule = "dx = g {turned back by the same angles}")
