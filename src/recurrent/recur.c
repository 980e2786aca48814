// A recurrent layer's loop as one op, and the op that is its rule.
#include "recurrent/recur.h"
#include "core/trace.h"

extern wg_op wg_op_tanh, wg_op_relu;

// ---- Shapes ----

// Checks the operands that both ops have, and gives the sizes. The factors are left for the kernel.
static wg_recurrence sizes_of(const wg_node *n) {
  const wg_tensor *sequence = n->in[0], *weight = n->in[WEIGHT], *projection = n->in[PROJECTION];
  wg_recurrence r = {.cell = wg_cell_of(n),
                     .dtype = weight->dtype,
                     .steps = wg_extent(sequence, 0),
                     .batch = wg_extent(sequence, 1),
                     .hidden = wg_hidden_size(n),
                     .width = wg_extent(weight, 1),
                     .is_reversed = wg_is_reversed(n)};
  if (!r.steps || !r.hidden || !r.width)
    wg_fail(WG_SHAPE, "it needs a step and a state, but the shapes are %s and %s", wg_show(sequence->shape),
            wg_show(weight->shape));
  if (projection && r.cell != WG_LSTM) wg_fail(WG_ARGUMENT, "only an LSTM has a projection");
  wg_expect_shape(weight, "weight",
                  WG_DIMS(wg_term_blocks(r.cell) * r.hidden, projection ? r.width : r.hidden));
  if (projection) wg_expect_shape(projection, "projection", WG_DIMS(r.width, r.hidden));
  if (n->in[LENGTHS]) wg_expect_shape(n->in[LENGTHS], "lengths", WG_DIMS(r.batch));
  return r;
}

static wg_dims sequence_of(const wg_recurrence *r, int32_t blocks, int32_t width) {
  return WG_DIMS(r->steps, r->batch, wg_narrow_extent((int64_t)blocks * width));
}
static wg_dims terms_shape(const wg_recurrence *r) {
  return sequence_of(r, wg_term_blocks(r->cell), r->hidden);
}
static wg_dims c_shape(const wg_recurrence *r) { return sequence_of(r, r->cell == WG_LSTM, r->hidden); }
static wg_dims h_shape(const wg_recurrence *r) { return sequence_of(r, 1, r->width); }
static wg_dims gates_shape(const wg_recurrence *r, const wg_node *n) {
  return sequence_of(r, wg_gate_blocks(r->cell, n->in[PROJECTION]), r->hidden);
}
static wg_dims one_step(wg_dims sequence) { return wg_dims_erase(sequence, 0); }

static bool recur_infer(wg_node *n) {
  wg_recurrence r = sizes_of(n);
  if (!n->in[C0] == (r.cell == WG_LSTM)) wg_fail(WG_ARGUMENT, "an LSTM needs c0, and no other cell takes it");
  if (n->in[BIAS] && r.cell != WG_GRU) wg_fail(WG_ARGUMENT, "only a GRU has a bias apart from its terms");
  wg_expect_shape(n->in[TERMS], "terms", terms_shape(&r));
  wg_expect_shape(n->in[H0], "h0", one_step(h_shape(&r)));
  if (n->in[C0]) wg_expect_shape(n->in[C0], "c0", one_step(c_shape(&r)));
  if (n->in[BIAS]) wg_expect_shape(n->in[BIAS], "bias", WG_DIMS(wg_extent(n->in[WEIGHT], 0)));
  n->outs[H]->shape = h_shape(&r);
  n->outs[C]->shape = c_shape(&r);
  n->outs[KEPT_GATES]->shape = gates_shape(&r, n);
  return !wg_failed();
}

static bool recurBackward_infer(wg_node *n) {
  wg_recurrence r = sizes_of(n);
  if (n->in[GC] && r.cell != WG_LSTM) wg_fail(WG_ARGUMENT, "only an LSTM takes gc");
  wg_expect_shape(n->in[GATES], "gates", gates_shape(&r, n));
  wg_expect_shape(n->in[BEFORE], "before", sequence_of(&r, 1, r.hidden));
  wg_expect_shape(n->in[GH], "gh", h_shape(&r));
  if (n->in[GC]) wg_expect_shape(n->in[GC], "gc", c_shape(&r));
  n->outs[DTERMS]->shape = terms_shape(&r);
  n->outs[DPRODUCT]->shape =
      r.cell == WG_GRU ? terms_shape(&r) : sequence_of(&r, !!n->in[PROJECTION], r.width);
  n->outs[DH0]->shape = one_step(h_shape(&r));
  n->outs[DC0]->shape = one_step(c_shape(&r));
  return !wg_failed();
}

static double recur_flops(const wg_node *n) {
  double weights = n->in[WEIGHT]->size + (n->in[PROJECTION] ? (double)n->in[PROJECTION]->size : 0);
  return 2 * weights * wg_extent(n->in[0], 0) * wg_extent(n->in[0], 1);
}

// ---- Kernels ----

static const void *data_of(const wg_tensor *t) { return t ? t->data : NULL; }

// The room for the copy lasts as long as a temporary.
static wg_factor packed(const wg_recurrence *r, const wg_tensor *matrix, bool is_transposed) {
  if (!matrix) return (wg_factor){0};
  int32_t rows = wg_extent(matrix, 0), columns = wg_extent(matrix, 1);
  wg_factor f = is_transposed ? (wg_factor){r->dtype, columns, rows, {matrix->data, 1, columns}}
                              : (wg_factor){r->dtype, rows, columns, {matrix->data, columns, 1}};
  f.packing = wg_packing_for(r->steps, r->batch);
  if (f.packing == WG_AS_GIVEN) return f;
  wg_tensor *room = wg_empty(WG_DIMS(wg_narrow_extent(wg_factor_size(&f))), r->dtype);
  if (!wg_failed()) wg_pack_factor(&f, room->data);
  return f;
}

static wg_recurrence prepared(const wg_node *n, bool is_forward) {
  wg_recurrence r = sizes_of(n);
  r.lengths = data_of(n->in[LENGTHS]);
  for (int32_t i = 0; r.lengths && i < r.batch; i++)
    if (!WG_EXPECT(r.lengths[i] >= 1 && r.lengths[i] <= r.steps, WG_ARGUMENT,
                   "lengths must lie between 1 and %d, the padded length, but that of example %d is %d",
                   r.steps, i, r.lengths[i]))
      break;
  r.weight = packed(&r, n->in[WEIGHT], is_forward);
  r.projection = packed(&r, n->in[PROJECTION], is_forward);
  return r;
}

// The core's own loops have fused multiply-adds, and give the bits that the ops give.
static void recur_kernel(const wg_node *n) {
  wg_mark mark = wg_mark_temporaries();
  wg_recurrence r = prepared(n, true);
  const wg_op *activation = r.cell == WG_RELU_RNN ? &wg_op_relu : &wg_op_tanh;
  wg_forward_pass pass = {.terms = n->in[TERMS]->data,
                          .bias = data_of(n->in[BIAS]),
                          .h0 = n->in[H0]->data,
                          .c0 = data_of(n->in[C0]),
                          .h = n->outs[H]->data,
                          .c = n->outs[C]->data,
                          .gates = n->outs[KEPT_GATES]->data,
                          .sigmoid = wg_op_sigmoid.loops[r.dtype],
                          .activation = activation->loops[r.dtype]};
  if (!wg_failed()) wg_recur(&r, &pass);
  wg_drain(mark, NULL);
}

static void recurBackward_kernel(const wg_node *n) {
  wg_mark mark = wg_mark_temporaries();
  wg_recurrence r = prepared(n, false);
  wg_backward_pass pass = {.gates = n->in[GATES]->data,
                           .before = n->in[BEFORE]->data,
                           .gh = n->in[GH]->data,
                           .gc = data_of(n->in[GC]),
                           .dterms = n->outs[DTERMS]->data,
                           .dproduct = n->outs[DPRODUCT]->data,
                           .dh0 = n->outs[DH0]->data,
                           .dc0 = n->outs[DC0]->data};
  if (!wg_failed()) wg_recur_backward(&r, &pass);
  wg_drain(mark, NULL);
}

// ---- vmap ----

// The dim along which an operand has its examples, or -1 for a weight or a bias.
static int examples_dim(const wg_node *n, int i) {
  return i == WEIGHT || i == PROJECTION ? -1 : i == LENGTHS ? 0 : n->in[i]->shape.count - 2;
}

// Where the weights differ, each member of the batch has a loop of its own.
static void apply_to_each(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results) {
  wg_tensor **parts = wg_scratch(size, n->out_count * sizeof(wg_tensor *));
  for (int32_t member = 0; member < size && !wg_failed(); member++) {
    wg_tensor *own[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
      own[i] = wg_is_batched(n, in, i) ? wg_reshape(wg_narrow(in[i], 0, member, 1), n->in[i]->shape) : in[i];
    wg_list outputs = {0};
    wg_apply_all(n->op, own, OPERANDS, n->attrs, &outputs);
    for (int j = 0; j < outputs.count; j++) parts[j * size + member] = wg_unsqueeze(outputs.at[j], 0);
    wg_list_free(&outputs);
  }
  for (ptrdiff_t j = 0; j < n->out_count && !wg_failed(); j++)
    wg_list_push(results, wg_cat_all(parts + j * size, size, 0));
}

// Else the batch joins the op's own.
static void recur_batch(const wg_node *n, wg_tensor **in, int32_t size, wg_list *results) {
  for (int i = 0; i < OPERANDS; i++) {
    if (!wg_is_batched(n, in, i) || examples_dim(n, i) >= 0) continue;
    apply_to_each(n, in, size, results);
    return;
  }
  int32_t examples = wg_narrow_extent((int64_t)size * wg_extent(n->in[0], 1));
  for (int i = 0; i < OPERANDS; i++) {
    int dim = in[i] ? examples_dim(n, i) : -1;
    if (dim < 0) continue;
    wg_tensor *beside = wg_move_dim(wg_with_batch(n, in, i, size), 0, dim);
    in[i] = wg_reshape(beside, wg_dims_with(n->in[i]->shape, dim, examples));
  }
  wg_list joined = {0};
  wg_apply_all(n->op, in, OPERANDS, n->attrs, &joined);
  for (int j = 0; j < joined.count; j++) {
    int dim = n->outs[j]->shape.count - 2;
    wg_list_push(results,
                 wg_move_dim(wg_reshape(joined.at[j], wg_dims_insert(n->outs[j]->shape, dim, size)), dim, 0));
  }
  wg_list_free(&joined);
}

// ---- The ops ----

#define SHARED_PARAMS                                                                                    \
  WG_TENSOR_OPTION(projection, WG_OPERAND, WG_UNSET), WG_TENSOR_OPTION(lengths, WG_POSITIONS, WG_UNSET), \
      WG_CHOICE(wg_recur_attrs, cell, WG_LSTM, "lstm gru tanh relu"),                                    \
      WG_OPTION(wg_recur_attrs, reverse, false)
#define RECURRENT_OP(id, ...)                                                                              \
  WG_OP(id, .class = WG_COMPOSITE, .form = WG_PIECES, .types = WG_STRICT | WG_FLOAT_ONLY,                  \
        .infer = id##_infer, .kernel = id##_kernel, .dense = true, .can_fail = true, .flops = recur_flops, \
        .batch_all = recur_batch, __VA_ARGS__)

RECURRENT_OP(recurBackward,
             WG_PARAMS(WG_TENSOR(gates), WG_TENSOR(weight), WG_TENSOR(before), WG_TENSOR(gh),
                       WG_TENSOR_OPTION(gc, WG_OPERAND, WG_UNSET), SHARED_PARAMS),
             .outputs = 4, .decompose_all = wg_unroll_recur_backward,
             .rule = "the second derivatives of a recurrent layer, through its plain steps")

// The state before each step, from the first state and those after each.
static wg_tensor *states_before(const wg_node *n, wg_tensor *first, wg_tensor *after) {
  wg_tensor *start = wg_unsqueeze(first, 0);
  wg_tensor *rest = wg_narrow(after, 0, wg_is_reversed(n), wg_extent(after, 0) - 1);
  return wg_is_reversed(n) ? wg_cat(rest, start, 0) : wg_cat(start, rest, 0);
}

// The gradient of a weight that took each step's `x` to what has the cotangent `g`, in one product.
static wg_tensor *weight_gradient(wg_tensor *g, wg_tensor *x) {
  int32_t rows = wg_span(&g->shape, 0, 2);
  g = wg_reshape(g, WG_DIMS(rows, wg_extent(g, 2)));
  return wg_matmul(wg_transpose(g, 0, 1), wg_reshape(x, WG_DIMS(rows, wg_extent(x, 2))));
}

static bool is_wanted(const wg_flow *shares, int i) { return shares[i].status == WG_FLOWING; }

// The gates have a cotangent only in a higher derivative, which is left to the decomposition.
static bool recur_reverse(const wg_node *n, const wg_flow *arriving, wg_flow *shares) {
  if (wg_now.strong_zeros) return false; // the kernel hides its products
  if (is_wanted(arriving, KEPT_GATES)) return false;
  wg_cell cell = wg_cell_of(n);
  wg_tensor *h = n->outs[H], *gates = n->outs[KEPT_GATES], *h_before = states_before(n, n->in[H0], h);
  wg_tensor *in[OPERANDS] = {[GATES] = gates,
                             [WEIGHT] = n->in[WEIGHT],
                             [BEFORE] = cell == WG_LSTM ? states_before(n, n->in[C0], n->outs[C]) : h_before,
                             [GH] = is_wanted(arriving, H) ? arriving[H].value
                                                           : wg_constant(h->shape, 0, h->dtype),
                             [GC] = cell == WG_LSTM && is_wanted(arriving, C) ? arriving[C].value : NULL,
                             [PROJECTION] = n->in[PROJECTION],
                             [LENGTHS] = n->in[LENGTHS]};
  wg_list outputs = {0};
  wg_apply_all(&wg_op_recurBackward, in, OPERANDS, n->attrs, &outputs);
  wg_tensor **d = wg_list_take(&outputs);
  if (wg_failed()) return true;

  int32_t hidden = wg_hidden_size(n);
  if (is_wanted(shares, TERMS)) shares[TERMS].value = d[DTERMS];
  if (is_wanted(shares, H0)) shares[H0].value = d[DH0];
  if (is_wanted(shares, C0)) shares[C0].value = d[DC0];
  if (is_wanted(shares, BIAS)) shares[BIAS].value = d[DPRODUCT];
  if (is_wanted(shares, WEIGHT))
    shares[WEIGHT].value = weight_gradient(d[cell == WG_GRU ? DPRODUCT : DTERMS], h_before);
  if (is_wanted(shares, PROJECTION))
    shares[PROJECTION].value = weight_gradient(d[DPRODUCT], wg_narrow(gates, 2, 5 * hidden, hidden));
  return true;
}

RECURRENT_OP(recur,
             WG_PARAMS(WG_TENSOR(terms), WG_TENSOR(weight), WG_TENSOR(h0),
                       WG_TENSOR_OPTION(c0, WG_OPERAND, WG_UNSET),
                       WG_TENSOR_OPTION(bias, WG_OPERAND, WG_UNSET), SHARED_PARAMS),
             .outputs = 3, .decompose_all = wg_unroll_recur, .reverse = recur_reverse,
             .rule = "dterms = g {carried back through the steps}; dweight = transpose(dterms) @ {the state "
                     "before each step}")
