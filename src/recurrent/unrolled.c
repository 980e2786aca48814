// The decompositions, which give forward mode and higher derivatives. Each value here is [1, batch, width].
#include "recurrent/recur.h"

WG_UNARY(wg_tanh, tanh)
WG_UNARY(wg_relu, relu)
extern wg_op wg_op_reluSlope;

static wg_tensor *at_step(wg_tensor *sequence, int32_t step) { return wg_narrow(sequence, 0, step, 1); }

static wg_tensor *block(const wg_node *n, wg_tensor *blocks, int32_t index) {
  return wg_narrow(blocks, 2, index * wg_hidden_size(n), wg_hidden_size(n));
}

#define SIDE_BY_SIDE(...) \
  wg_cat_all((wg_tensor *[]){__VA_ARGS__}, sizeof((wg_tensor *[]){__VA_ARGS__}) / sizeof(wg_tensor *), 2)

// What stands for a result that a cell does not have.
static wg_tensor *nothing_like(wg_tensor *t) { return wg_narrow(t, -1, 0, 0); }

static wg_tensor *times_transposed(wg_tensor *x, wg_tensor *weight) {
  return wg_matmul(x, wg_transpose(weight, 0, 1));
}

// `value` for the examples that are as long as this, and `otherwise` for the rest.
static wg_tensor *unless_padding(const wg_node *n, int32_t step, wg_tensor *value, wg_tensor *otherwise) {
  if (!n->in[LENGTHS]) return value;
  return wg_where(wg_gt(wg_unsqueeze(n->in[LENGTHS], 1), wg_scalar(step, WG_INT32)), value, otherwise);
}

// ---- Forward. A cell replaces h and c by the next state, and gives the gates. ----

static wg_tensor *lstm(const wg_node *n, wg_tensor *terms, wg_tensor *by_state, wg_tensor **h,
                       wg_tensor **c) {
  wg_tensor *sums = wg_add(terms, by_state);
  wg_tensor *input = wg_sigmoid(block(n, sums, 0)), *forget = wg_sigmoid(block(n, sums, 1)),
            *candidate = wg_tanh(block(n, sums, 2)), *output = wg_sigmoid(block(n, sums, 3));
  *c = wg_add(wg_mul(forget, *c), wg_mul(input, candidate));
  wg_tensor *squashed = wg_tanh(*c), *out = wg_mul(output, squashed);
  *h = n->in[PROJECTION] ? times_transposed(out, n->in[PROJECTION]) : out;
  return SIDE_BY_SIDE(input, forget, candidate, output, squashed,
                      n->in[PROJECTION] ? out : nothing_like(out));
}

static wg_tensor *gru(const wg_node *n, wg_tensor *terms, wg_tensor *by_state, wg_tensor **h) {
  wg_tensor *reset = wg_sigmoid(wg_add(block(n, terms, 0), block(n, by_state, 0)));
  wg_tensor *update = wg_sigmoid(wg_add(block(n, terms, 1), block(n, by_state, 1)));
  wg_tensor *candidate = wg_tanh(wg_add(block(n, terms, 2), wg_mul(reset, block(n, by_state, 2))));
  *h = wg_add(candidate, wg_mul(update, wg_sub(*h, candidate)));
  return SIDE_BY_SIDE(reset, update, block(n, by_state, 2), candidate);
}

static wg_tensor *rnn(const wg_node *n, wg_tensor *terms, wg_tensor *by_state, wg_tensor **h) {
  return *h = (wg_cell_of(n) == WG_RELU_RNN ? wg_relu : wg_tanh)(wg_add(terms, by_state));
}

void wg_unroll_recur(const wg_node *n, wg_list *results) {
  int32_t steps = wg_extent(n->in[TERMS], 0);
  wg_cell cell = wg_cell_of(n);
  wg_tensor **hs = wg_scratch(steps, 3 * sizeof(wg_tensor *));
  if (!hs) return;
  wg_tensor **cs = hs + steps, **gates = cs + steps, *zero = wg_scalar(0, n->in[WEIGHT]->dtype);
  wg_tensor *h = wg_unsqueeze(n->in[H0], 0), *c = n->in[C0] ? wg_unsqueeze(n->in[C0], 0) : NULL;
  for (int32_t done = 0; done < steps && !wg_failed(); done++) {
    int32_t step = wg_is_reversed(n) ? steps - 1 - done : done;
    wg_tensor *terms = at_step(n->in[TERMS], step), *by_state = times_transposed(h, n->in[WEIGHT]);
    if (n->in[BIAS]) by_state = wg_add(by_state, n->in[BIAS]);
    wg_tensor *old_h = h, *old_c = c;
    wg_tensor *kept = cell == WG_LSTM  ? lstm(n, terms, by_state, &h, &c)
                      : cell == WG_GRU ? gru(n, terms, by_state, &h)
                                       : rnn(n, terms, by_state, &h);
    hs[step] = h = unless_padding(n, step, h, old_h);
    cs[step] = c = old_c ? unless_padding(n, step, c, old_c) : NULL;
    gates[step] = unless_padding(n, step, kept, zero);
  }
  wg_tensor *all_h = wg_cat_all(hs, steps, 0);
  wg_list_push(results, all_h);
  wg_list_push(results, c ? wg_cat_all(cs, steps, 0) : nothing_like(all_h));
  wg_list_push(results, wg_cat_all(gates, steps, 0));
}

// ---- Backward ----

// The cotangents at one step. A cell is given dh and dc of the new state, and leaves those of the old one.
typedef struct {
  wg_tensor *dterms, *dproduct, *dh, *dc;
} cotangents;

static wg_tensor *complement(wg_tensor *x) { return wg_sub(1, x); }
static wg_tensor *through_tanh(wg_tensor *g, wg_tensor *y) { return wg_mul(g, complement(wg_square(y))); }
static wg_tensor *through_sigmoid(wg_tensor *g, wg_tensor *y) { return wg_mul(wg_mul(g, y), complement(y)); }

static void lstm_back(const wg_node *n, wg_tensor *gates, wg_tensor *old_c, cotangents *d) {
  wg_tensor *input = block(n, gates, 0), *forget = block(n, gates, 1), *candidate = block(n, gates, 2),
            *output = block(n, gates, 3), *squashed = block(n, gates, 4);
  wg_tensor *dout = n->in[PROJECTION] ? wg_matmul(d->dh, n->in[PROJECTION]) : d->dh;
  wg_tensor *dc = wg_add(d->dc, through_tanh(wg_mul(dout, output), squashed));
  d->dterms = SIDE_BY_SIDE(
      through_sigmoid(wg_mul(dc, candidate), input), through_sigmoid(wg_mul(dc, old_c), forget),
      through_tanh(wg_mul(dc, input), candidate), through_sigmoid(wg_mul(dout, squashed), output));
  d->dproduct = n->in[PROJECTION] ? d->dh : nothing_like(d->dterms);
  d->dh = wg_matmul(d->dterms, n->in[WEIGHT]);
  d->dc = wg_mul(dc, forget);
}

static void gru_back(const wg_node *n, wg_tensor *gates, wg_tensor *old_h, cotangents *d) {
  wg_tensor *reset = block(n, gates, 0), *update = block(n, gates, 1), *candidate = block(n, gates, 3);
  wg_tensor *dcandidate = through_tanh(wg_mul(d->dh, complement(update)), candidate);
  wg_tensor *dreset = through_sigmoid(wg_mul(dcandidate, block(n, gates, 2)), reset);
  wg_tensor *dupdate = through_sigmoid(wg_mul(d->dh, wg_sub(old_h, candidate)), update);
  d->dterms = SIDE_BY_SIDE(dreset, dupdate, dcandidate);
  d->dproduct = SIDE_BY_SIDE(dreset, dupdate, wg_mul(dcandidate, reset));
  d->dh = wg_add(wg_mul(d->dh, update), wg_matmul(d->dproduct, n->in[WEIGHT]));
}

static void rnn_back(const wg_node *n, wg_tensor *h, cotangents *d) {
  d->dterms = wg_cell_of(n) == WG_RELU_RNN ? wg_binary(&wg_op_reluSlope, d->dh, h) : through_tanh(d->dh, h);
  d->dproduct = nothing_like(d->dterms);
  d->dh = wg_matmul(d->dterms, n->in[WEIGHT]);
}

void wg_unroll_recur_backward(const wg_node *n, wg_list *results) {
  int32_t steps = wg_extent(n->in[GATES], 0);
  wg_cell cell = wg_cell_of(n);
  wg_tensor **dterms = wg_scratch(steps, 2 * sizeof(wg_tensor *));
  if (!dterms) return;
  wg_tensor **dproduct = dterms + steps, *zero = wg_scalar(0, n->in[WEIGHT]->dtype);
  cotangents d = {.dh = zero, .dc = zero};
  for (int32_t done = 0; done < steps && !wg_failed(); done++) {
    int32_t step = wg_is_reversed(n) ? done : steps - 1 - done;
    d.dh = wg_add(d.dh, at_step(n->in[GH], step));
    if (n->in[GC]) d.dc = wg_add(d.dc, at_step(n->in[GC], step));
    cotangents arriving = d;
    wg_tensor *gates = at_step(n->in[GATES], step);
    if (cell == WG_LSTM)
      lstm_back(n, gates, at_step(n->in[BEFORE], step), &d);
    else if (cell == WG_GRU)
      gru_back(n, gates, at_step(n->in[BEFORE], step), &d);
    else
      rnn_back(n, gates, &d);
    dterms[step] = unless_padding(n, step, d.dterms, zero);
    dproduct[step] = unless_padding(n, step, d.dproduct, zero);
    d.dh = unless_padding(n, step, d.dh, arriving.dh);
    if (cell == WG_LSTM) d.dc = unless_padding(n, step, d.dc, arriving.dc);
  }
  wg_list_push(results, wg_cat_all(dterms, steps, 0));
  wg_list_push(results, wg_cat_all(dproduct, steps, 0));
  wg_tensor *dc = cell == WG_LSTM ? d.dc : nothing_like(d.dh);
  wg_list_push(results, wg_reshape(d.dh, wg_dims_erase(d.dh->shape, 0)));
  wg_list_push(results, wg_reshape(dc, wg_dims_erase(dc->shape, 0)));
}
