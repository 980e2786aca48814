// Matrix products.
#include "kernels/gemm.h"
#include "ops/classes.h"
#include "ops/complex.h"

// ---- matmul. A vector is a row on the left and a column on the right, and loses that dim again. ----

static wg_dims batch_dims(const wg_tensor *t) { return wg_dims_slice(t->shape, 0, t->shape.count - 2); }
static wg_dims left_shape(const wg_tensor *a) { return a->shape.count > 1 ? a->shape : WG_DIMS(1, a->size); }
static wg_dims right_shape(const wg_tensor *b) { return b->shape.count > 1 ? b->shape : WG_DIMS(b->size, 1); }
static int32_t depth(const wg_tensor *b) { return wg_extent(b, b->shape.count > 1 ? -2 : -1); }
static int32_t columns(const wg_tensor *b) { return b->shape.count > 1 ? wg_extent(b, -1) : 1; }

static wg_dims common_batch(const wg_node *n) {
  wg_dims batch = batch_dims(n->in[0]), other = batch_dims(n->in[1]);
  wg_broadcast(&batch, &other);
  return batch;
}

static bool matmul_infer(wg_node *n) {
  const wg_tensor *a = n->in[0], *b = n->in[1];
  if (!a->shape.count || !b->shape.count)
    return wg_fail(WG_SHAPE, "it cannot take a scalar, but the shapes are %s and %s. Use mul()",
                   wg_show(a->shape), wg_show(b->shape));
  if (wg_extent(a, -1) != depth(b))
    return wg_fail(WG_SHAPE,
                   "the shapes %s and %s do not multiply: rows of %d elements meet columns of %d. Is a "
                   "transpose missing?",
                   wg_show(a->shape), wg_show(b->shape), wg_extent(a, -1), depth(b));
  wg_dims shape = common_batch(n);
  if (a->shape.count > 1) shape = wg_dims_join(shape, WG_DIMS(wg_extent(a, -2)));
  if (b->shape.count > 1) shape = wg_dims_join(shape, WG_DIMS(columns(b)));
  n->out->shape = shape;
  return true;
}

// The stride of a dim that is counted from the end, or 0 where the tensor is broadcast.
static int32_t stride(const wg_tensor *t, int dim) {
  return wg_extent(t, dim) == 1 ? 0 : t->strides[t->shape.count + dim];
}

// out[batch..., m, n] = start[n] + a[batch..., m, k] @ b[batch..., k, n]
static void multiply(const wg_node *n, wg_dims batch, wg_product product) {
  const wg_tensor *a = n->in[0], *b = n->in[1];
  int32_t a_strides[WG_MAX_DIMS], b_strides[WG_MAX_DIMS];
  for (int d = 0; d < batch.count; d++) {
    a_strides[d] = stride(a, d - batch.count - 2);
    b_strides[d] = stride(b, d - batch.count - 2);
  }
  // Where b stays the same and a's matrices follow one another, they are one tall matrix.
  for (; batch.count; batch.count--) {
    int32_t extent = batch.at[batch.count - 1], step = a_strides[batch.count - 1];
    if (b_strides[batch.count - 1] ||
        (extent > 1 && product.m > 1 && step != (int64_t)product.m * product.a.row))
      break;
    if (product.m == 1) product.a.row = step;
    product.m *= extent;
  }
  product.a.data = a->data;
  product.b.data = b->data;
  product.out = n->out->data;
  product.activation = n->finish;
  if (n->out->size) wg_gemm_stack(&product, &batch, a_strides, b_strides);
}

static double product_flops(const wg_node *n) { return 2.0 * n->out->size * wg_extent(n->in[0], -1); }

static wg_product product_with(const wg_tensor *a, wg_matrix b, int32_t n) {
  return (wg_product){.dtype = a->dtype,
                      .m = wg_extent(a, -2),
                      .n = n,
                      .k = wg_extent(a, -1),
                      .a = {NULL, stride(a, -2), stride(a, -1)},
                      .b = b,
                      .out_row = n};
}

static void matmul_kernel(const wg_node *n) {
  const wg_tensor *a = n->in[0], *b = n->in[1];
  wg_matrix right = b->shape.count > 1 ? (wg_matrix){NULL, stride(b, -2), stride(b, -1)}
                                       : (wg_matrix){NULL, stride(b, -1), 0};
  multiply(n, common_batch(n), product_with(a, right, columns(b)));
}

static wg_tensor *transposed(wg_tensor *t) { return wg_move_dim(t, -1, -2); }

// [..., n] as [rows, n]
static wg_tensor *as_rows(wg_tensor *t) {
  return wg_reshape(t, WG_DIMS(wg_span(&t->shape, 0, t->shape.count - 1), wg_extent(t, -1)));
}

// transposed(p) @ q. If that is to be summed over the whole batch, the batch joins the rows and the
// product does the summing, with no temporary for each example.
static wg_tensor *inner(wg_tensor *p, wg_tensor *q, bool summed) {
  return summed ? wg_matmul(transposed(as_rows(p)), as_rows(q)) : wg_matmul(transposed(p), q);
}

// With a vector and no batch, the transposes need no spelling out.
static wg_tensor *vector_vjp(wg_tensor *a, wg_tensor *b, int i, wg_tensor *g) {
  if (!g->shape.count) return wg_mul(g, i == 0 ? b : a);
  if (a->shape.count == 2) return i == 0 ? wg_mul(wg_unsqueeze(g, 1), b) : wg_matmul(g, a);
  return i == 0 ? wg_matmul(b, g) : wg_mul(wg_unsqueeze(a, 1), g);
}

static wg_tensor *transposed_product(const wg_node *n, int i, wg_tensor *g) {
  wg_tensor *a = n->in[0], *b = n->in[1], *gradient;
  if (a->shape.count + b->shape.count < 4) return vector_vjp(a, b, i, g);
  wg_dims shape = i == 0 ? left_shape(a) : right_shape(b);
  bool summed = wg_span(&shape, 0, shape.count - 2) == 1;
  g = wg_reshape(g, wg_dims_join(common_batch(n), WG_DIMS(wg_extent(a, -2), columns(b))));
  if (i == 1)
    gradient = inner(wg_reshape(a, left_shape(a)), g, summed);
  else if (b->shape.count > 2)
    gradient = inner(transposed(g), transposed(b), summed);
  else
    gradient = wg_matmul(g, transposed(wg_reshape(b, right_shape(b))));
  return wg_reshape(summed ? gradient : wg_sum_to(gradient, shape), n->in[i]->shape);
}

static wg_tensor *matmul_vjp(const wg_node *n, int i, wg_tensor *g) {
  return n->is_complex ? wg_conjugate_rule(transposed_product, n, i, g) : transposed_product(n, i, g);
}

static wg_tensor *matmul_batch(const wg_node *n, wg_tensor **in, int32_t size) {
  int ndim = common_batch(n).count + 2;
  for (int i = 0; i < 2; i++) {
    wg_dims shape = i == 0 ? left_shape(n->in[i]) : right_shape(n->in[i]);
    in[i] = wg_is_batched(n, in, i) ? wg_align_examples(wg_reshape(in[i], wg_batch_of(size, shape)), ndim)
                                    : wg_reshape(in[i], shape);
  }
  return wg_reshape(wg_matmul(in[0], in[1]), wg_batch_of(size, n->out->shape));
}

WG_BILINEAR_OP(matmul, WG_A_B, .types = WG_STRICT | WG_NO_BOOL, .infer = matmul_infer,
               .kernel = matmul_kernel, .finishes = true, .flops = product_flops, .vjp = matmul_vjp,
               .batch = matmul_batch, .rule = "da = g @ transpose(b); db = transpose(a) @ g")

wg_tensor *wg_matmul(wg_tensor *a, wg_tensor *b) { return WG_BINARY(matmul, a, b); }

// ---- linear: y[..., out] = x[..., in] @ transpose(w[out, in]) + b[out] ----

static bool linear_infer(wg_node *n) {
  const wg_tensor *x = n->in[0], *w = n->in[1], *b = n->in[2];
  if (w->shape.count != 2)
    return wg_fail(WG_SHAPE, "the weight must have the shape [out, in], not %s", wg_show(w->shape));
  if (!x->shape.count || wg_extent(x, -1) != w->shape.at[1])
    return wg_fail(WG_SHAPE, "the weight of shape %s takes %d features, but x has the shape %s",
                   wg_show(w->shape), w->shape.at[1], wg_show(x->shape));
  n->out->shape.at[x->shape.count - 1] = w->shape.at[0];
  return WG_EXPECT(!b || wg_broadcasts_to(&b->shape, &WG_DIMS(w->shape.at[0])), WG_SHAPE,
                   "the weight of shape %s needs a bias of shape [%d], not %s", wg_show(w->shape),
                   w->shape.at[0], wg_show(b->shape));
}

static void linear_kernel(const wg_node *n) {
  const wg_tensor *x = n->in[0], *w = n->in[1], *b = n->in[2];
  wg_product product = product_with(x, (wg_matrix){NULL, stride(w, -1), stride(w, -2)}, w->shape.at[0]);
  if (b) product.start = (wg_matrix){b->data, 0, stride(b, -1)};
  multiply(n, batch_dims(x), product);
}

static wg_tensor *linear_steps(const wg_node *n) {
  wg_tensor *product = wg_matmul(n->in[0], transposed(n->in[1]));
  return n->in[2] ? wg_add(product, n->in[2]) : product;
}

static wg_tensor *linear_vjp(const wg_node *n, int i, wg_tensor *g) {
  return i == 0 ? wg_matmul(g, n->in[1]) : i == 1 ? inner(g, n->in[0], true) : g;
}

WG_COMPOSITE_OP(linear, WG_PARAMS(WG_TENSOR(x), WG_TENSOR(w), WG_TENSOR_OR_NONE(b, .alias = "bias")),
                .types = WG_STRICT | WG_NO_BOOL, .infer = linear_infer, .kernel = linear_kernel,
                .finishes = true, .flops = product_flops, .vjp = linear_vjp,
                .rule = "dx = g @ w; dw = transpose(g) @ x; db = {the sum of} g {over the batch}")
