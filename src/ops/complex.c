// The ops that put complex numbers together and take them apart. Their rules treat a number as a pair of
// reals, which gives PyTorch's gradients.
#include "ops/complex.h"

#include "ops/classes.h"

extern wg_op wg_op_atan2;

static bool expect_complex(const wg_tensor *z) {
  return WG_EXPECT(wg_is_complex(z->dtype), WG_DTYPE, "it takes complex tensors, not %s",
                   wg_dtype_name(z->dtype));
}

// ---- real and imag ----

static bool real_infer(wg_node *n) {
  n->out->dtype = wg_real_dtype(n->in[0]->dtype);
  return true;
}

static bool imag_infer(wg_node *n) { return real_infer(n) && expect_complex(n->in[0]); }

// Points `part` at the real parts of z, or with `which` 1 at the imaginary ones.
static void find_part(wg_tensor *part, const wg_tensor *z, int which) {
  for (int d = 0; d < z->shape.count; d++) part->strides[d] = z->strides[d] * (1 + wg_is_complex(z->dtype));
  part->data = z->data + (z->size ? which * wg_itemsize(part->dtype) : 0);
}

static bool part_view(const wg_node *n) {
  find_part(n->out, n->in[0], n->op->variant);
  return true;
}

static wg_tensor *part_vjp(const wg_node *n, int i, wg_tensor *g) {
  return n->op->variant ? wg_complex(0, g) : wg_to(g, n->in[i]->dtype);
}

#define UNARY_OP(id, ...) \
  WG_LINEAR_OP(id, WG_X, .types = WG_TAKES_COMPLEX, .batch = wg_batch_leading, __VA_ARGS__)

UNARY_OP(real, .infer = real_infer, .view = part_view, .vjp = part_vjp, .rule = "dx = complex(g, 0)")
UNARY_OP(imag, .infer = imag_infer, .view = part_view, .variant = 1, .vjp = part_vjp,
         .rule = "dx = complex(0, g)")

// ---- complex ----

static bool complex_infer(wg_node *n) {
  n->out->dtype = wg_complex_dtype(n->out->dtype);
  return wg_broadcast_inputs(n);
}

static void complex_kernel(const wg_node *n) {
  for (int i = 0; i < 2; i++) {
    wg_tensor *from = n->in[i], part = {.dtype = from->dtype};
    int32_t strides[WG_MAX_DIMS];
    find_part(&part, n->out, i);
    wg_broadcast_strides(from, &n->out->shape, strides);
    wg_copy(&n->out->shape, wg_view_of(&part), (wg_strided){from->data, from->dtype, strides});
  }
}

static wg_tensor *complex_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)n;
  return i ? wg_imag(g) : wg_real(g);
}

WG_LINEAR_OP(complex, WG_PARAMS(WG_TENSOR(real), WG_TENSOR(imag)), .types = WG_FLOAT_ONLY | WG_STRICT,
             .infer = complex_infer, .kernel = complex_kernel, .vjp = complex_vjp,
             .batch = wg_elementwise_batch, .rule = "dreal = real(g); dimag = imag(g)")

// ---- The parts as a last dim of extent 2 ----

static bool viewAsReal_infer(wg_node *n) {
  n->out->shape = wg_dims_join(n->out->shape, WG_DIMS(2));
  return imag_infer(n);
}

static bool viewAsComplex_infer(wg_node *n) {
  const wg_tensor *x = n->in[0];
  if (wg_extent(x, -1) != 2)
    return wg_fail(WG_SHAPE, "the last extent must be 2, but the shape is %s", wg_show(x->shape));
  n->out->shape.count--;
  n->out->dtype = wg_complex_dtype(x->dtype);
  return true;
}

static bool viewAsComplex_view(const wg_node *n) {
  const wg_tensor *x = n->in[0];
  int last = n->out->shape.count;
  bool is_paired = x->strides[last] == 1;
  for (int d = 0; d < last; d++) is_paired &= x->strides[d] % 2 == 0;
  for (int d = 0; d < last && is_paired; d++) n->out->strides[d] = x->strides[d] / 2;
  return is_paired;
}

static wg_tensor *pairs_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)n, (void)i;
  return wg_is_complex(g->dtype) ? wg_view_as_real(g) : wg_view_as_complex(g);
}

UNARY_OP(viewAsReal, .infer = viewAsReal_infer, .view = part_view, .vjp = pairs_vjp,
         .rule = "dx = viewAsComplex(g)")
WG_LINEAR_OP(viewAsComplex, WG_X, .types = WG_FLOAT_ONLY, .infer = viewAsComplex_infer,
             .view = viewAsComplex_view, .kernel = wg_copy_in_order, .vjp = pairs_vjp,
             .batch = wg_batch_leading, .rule = "dx = viewAsReal(g)")

// ---- conj and angle ----

WG_STEPS(conj, n->is_complex ? wg_complex(wg_real(x), wg_neg(wg_imag(x))) : x)

static wg_tensor *conj_vjp(const wg_node *n, int i, wg_tensor *g) {
  (void)n, (void)i;
  return wg_conj(g);
}

UNARY_OP(conj, .decompose = conj_steps, .vjp = conj_vjp, .rule = "dx = conj(g)")

// Adding 0 to a real number turns -0 into 0, whose angle is 0.
WG_STEPS(angle, n->is_complex ? WG_BINARY(atan2, wg_imag(x), wg_real(x)) : WG_BINARY(atan2, 0, wg_add(x, 0)))
WG_MACRO_OP(angle, WG_X, .types = WG_TO_FLOAT | WG_TAKES_COMPLEX, .rule = "it is atan2 of the two parts")

// ---- For the rules of other ops ----

wg_tensor *wg_conjugate_rule(wg_rule *rule, const wg_node *n, int i, wg_tensor *g) {
  return wg_conj(rule(n, i, wg_conj(g)));
}

wg_tensor *wg_conjugate_sign(wg_tensor *z, wg_tensor *magnitude) {
  magnitude = wg_where(wg_eq(magnitude, 0), INFINITY, magnitude);
  return wg_complex(wg_div(wg_real(z), magnitude), wg_div(wg_neg(wg_imag(z)), magnitude));
}
