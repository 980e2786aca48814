// The cells and their loops, for each float type (see kernels/each_float.h and recurrence.c).

// Visits n elements by vectors. GET and PUT take the part of such an array, or of its block k, that is due.
#define EACH_VECTOR for (int32_t j = 0; j < n; j += LANES)
#define GET(p, k) v_load_some((p) + (ptrdiff_t)(k)*n + j, n - j)
#define PUT(p, k, x) v_store_some((p) + (ptrdiff_t)(k)*n + j, n - j, x)

static void TYPED(add_to)(int32_t n, real *sum, const real *x) {
  EACH_VECTOR PUT(sum, 0, GET(sum, 0) + GET(x, 0));
}

static void TYPED(clear)(int32_t n, real *x) { memset(x, 0, n * sizeof(real)); }
static void TYPED(copy)(int32_t n, real *to, const real *from) { memcpy(to, from, n * sizeof(real)); }

// ---- One example's step. The gates come in as the results of the product with the weight.

static void TYPED(lstm)(const wg_forward_pass *p, ptrdiff_t n, real *h, real *c, real *gates,
                        const real *old_c) {
  apply(p->sigmoid, 2 * n, gates, gates);
  apply(p->activation, n, gates + 2 * n, gates + 2 * n);
  apply(p->sigmoid, n, gates + 3 * n, gates + 3 * n);
  EACH_VECTOR PUT(c, 0, GET(gates, 1) * GET(old_c, 0) + GET(gates, 0) * GET(gates, 2));
  apply(p->activation, n, gates + 4 * n, c);
  EACH_VECTOR PUT(h, 0, GET(gates, 3) * GET(gates, 4));
}

static void TYPED(gru)(const wg_forward_pass *p, ptrdiff_t n, real *h, real *gates, const real *terms,
                       const real *old_h) {
  TYPED(add_to)(2 * n, gates, terms);
  apply(p->sigmoid, 2 * n, gates, gates);
  EACH_VECTOR PUT(gates, 3, GET(terms, 2) + GET(gates, 0) * GET(gates, 2));
  apply(p->activation, n, gates + 3 * n, gates + 3 * n);
  EACH_VECTOR PUT(h, 0, GET(gates, 3) + GET(gates, 1) * (GET(old_h, 0) - GET(gates, 3)));
}

static void TYPED(rnn)(const wg_forward_pass *p, int32_t n, real *h, real *gates) {
  apply(p->activation, n, gates, gates);
  TYPED(copy)(n, h, gates);
}

static void TYPED(forward)(void *context, int32_t share) {
  const wg_recurrence *r = ((const job *)context)->recurrence;
  const wg_forward_pass *p = ((const job *)context)->pass;
  bool is_projected = r->projection.b.data, is_lstm = r->cell == WG_LSTM;
  int32_t first = share * EXAMPLES, rows = smaller(EXAMPLES, r->batch - first);
  ptrdiff_t n = r->hidden, width = r->width, c_width = is_lstm ? n : 0;
  ptrdiff_t terms_width = wg_term_blocks(r->cell) * n,
            gates_width = wg_gate_blocks(r->cell, is_projected) * n;
  const real *old_h = (const real *)p->h0 + first * width;
  const real *old_c = is_lstm ? (const real *)p->c0 + first * n : NULL;

  for (int32_t done = 0; done < r->steps; done++) {
    int32_t step = r->is_reversed ? r->steps - 1 - done : done;
    ptrdiff_t at = (ptrdiff_t)step * r->batch + first;
    const real *terms = (const real *)p->terms + at * terms_width;
    real *h = (real *)p->h + at * width, *c = (real *)p->c + at * c_width;
    real *gates = (real *)p->gates + at * gates_width;

    wg_matrix start = r->cell == WG_GRU ? rows_at(p->bias, 0) : rows_at(terms, terms_width);
    wg_times_factor(&r->weight, rows, rows_at(gates, gates_width), start, rows_at(old_h, width));
    for (ptrdiff_t i = 0; i < rows; i++) {
      real *own = gates + i * gates_width, *out = is_projected ? own + 5 * n : h + i * width;
      if (is_padding(r, step, first + i))
        TYPED(clear)(gates_width, own);
      else if (is_lstm)
        TYPED(lstm)(p, n, out, c + i * n, own, old_c + i * n);
      else if (r->cell == WG_GRU)
        TYPED(gru)(p, n, out, own, terms + i * terms_width, old_h + i * n);
      else
        TYPED(rnn)(p, n, out, own);
    }
    if (is_projected)
      wg_times_factor(&r->projection, rows, rows_at(h, width), rows_at(NULL, 0),
                      rows_at(gates + 5 * n, gates_width));
    for (ptrdiff_t i = 0; i < rows; i++) {
      if (!is_padding(r, step, first + i)) continue;
      TYPED(copy)(width, h + i * width, old_h + i * width);
      if (is_lstm) TYPED(copy)(n, c + i * n, old_c + i * n);
    }
    old_h = h, old_c = c;
  }
}

// ---- One example's step back. Each leaves in dh and dc what reaches the old state past the weight.

// `dout` is the cotangent of the output before any projection. It may be a block of `dterms`.
static void TYPED(lstm_back)(int32_t n, real *dterms, real *dc, const real *dout, const real *gates,
                             const real *old_c) {
  vec one = 1;
  EACH_VECTOR {
    vec input = GET(gates, 0), forget = GET(gates, 1), candidate = GET(gates, 2), output = GET(gates, 3);
    vec squashed = GET(gates, 4), g = GET(dout, 0) * output;
    vec total = GET(dc, 0) + g * (one - squashed * squashed), entering = total * input, kept = total * forget;
    PUT(dterms, 0, entering * candidate * (one - input));
    PUT(dterms, 1, kept * GET(old_c, 0) * (one - forget));
    PUT(dterms, 2, entering * (one - candidate * candidate));
    PUT(dterms, 3, g * squashed * (one - output));
    PUT(dc, 0, kept);
  }
}

static void TYPED(gru_back)(int32_t n, real *dterms, real *dproduct, real *dh, const real *gates,
                            const real *old_h) {
  vec one = 1;
  EACH_VECTOR {
    vec reset = GET(gates, 0), update = GET(gates, 1), candidate = GET(gates, 3), g = GET(dh, 0);
    vec entering = g * (one - update), dcandidate = entering * (one - candidate * candidate);
    vec dstate = dcandidate * reset, dreset = dstate * GET(gates, 2) * (one - reset);
    vec dupdate = entering * update * (GET(old_h, 0) - candidate);
    PUT(dterms, 0, dreset), PUT(dterms, 1, dupdate), PUT(dterms, 2, dcandidate);
    PUT(dproduct, 0, dreset), PUT(dproduct, 1, dupdate), PUT(dproduct, 2, dstate);
    PUT(dh, 0, g * update);
  }
}

static void TYPED(rnn_back)(bool is_relu, int32_t n, real *dterms, const real *dh, const real *gates) {
  EACH_VECTOR {
    vec h = GET(gates, 0), g = GET(dh, 0);
    PUT(dterms, 0, is_relu ? v_select(h <= 0, 0, g) : g * (1 - h * h));
  }
}

static void TYPED(backward)(void *context, int32_t share) {
  const wg_recurrence *r = ((const job *)context)->recurrence;
  const wg_backward_pass *p = ((const job *)context)->pass;
  bool is_projected = r->projection.b.data, is_lstm = r->cell == WG_LSTM, is_gru = r->cell == WG_GRU;
  int32_t first = share * EXAMPLES, rows = smaller(EXAMPLES, r->batch - first);
  ptrdiff_t n = r->hidden, width = r->width, c_width = is_lstm ? n : 0;
  ptrdiff_t terms_width = wg_term_blocks(r->cell) * n,
            gates_width = wg_gate_blocks(r->cell, is_projected) * n;
  ptrdiff_t product_width = is_gru ? terms_width : is_projected ? width : 0;
  real *dh = (real *)p->dh0 + first * width, *dc = (real *)p->dc0 + first * c_width;
  TYPED(clear)(rows * width, dh);
  TYPED(clear)(rows * c_width, dc);

  for (int32_t done = 0; done < r->steps; done++) {
    int32_t step = r->is_reversed ? done : r->steps - 1 - done;
    ptrdiff_t at = (ptrdiff_t)step * r->batch + first;
    const real *gates = (const real *)p->gates + at * gates_width, *before = (const real *)p->before + at * n;
    real *dterms = (real *)p->dterms + at * terms_width, *dproduct = (real *)p->dproduct + at * product_width;

    TYPED(add_to)(rows * width, dh, (const real *)p->gh + at * width);
    if (p->gc) TYPED(add_to)(rows * n, dc, (const real *)p->gc + at * n);
    if (is_projected) {
      TYPED(copy)(rows * width, dproduct, dh);
      wg_times_factor(&r->projection, rows, rows_at(dterms, terms_width), rows_at(NULL, 0),
                      rows_at(dh, width));
    }
    for (ptrdiff_t i = 0; i < rows; i++) {
      const real *own = gates + i * gates_width;
      real *out = dterms + i * terms_width, *g = dh + i * width;
      if (is_padding(r, step, first + i)) {
        TYPED(clear)(terms_width, out);
        TYPED(clear)(product_width, dproduct + i * product_width);
        continue;
      }
      if (is_lstm)
        TYPED(lstm_back)(n, out, dc + i * n, is_projected ? out : g, own, before + i * n);
      else if (is_gru)
        TYPED(gru_back)(n, out, dproduct + i * product_width, g, own, before + i * n);
      else
        TYPED(rnn_back)(r->cell == WG_RELU_RNN, n, out, g, own);
      if (!is_gru) TYPED(clear)(width, g);
    }
    wg_times_factor(&r->weight, rows, rows_at(dh, width), rows_at(dh, width),
                    rows_at(is_gru ? dproduct : dterms, terms_width));
  }
}

#undef EACH_VECTOR
#undef GET
#undef PUT
