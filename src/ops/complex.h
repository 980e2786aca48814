// Complex numbers. An op refuses them unless its descriptor says WG_TAKES_COMPLEX, or complex_steps.c has it.
#pragma once

#include "ops/ops.h"

WG_UNARY(wg_real, real)
WG_UNARY(wg_imag, imag)
WG_UNARY(wg_conj, conj)
WG_UNARY(wg_view_as_real, viewAsReal)
WG_UNARY(wg_view_as_complex, viewAsComplex)

extern wg_op wg_op_complex;
#define wg_complex(re, im) WG_BINARY(complex, re, im)

// The complex steps of an op that never mixes the parts: the op on the real parts, and on the imaginary ones.
wg_tensor *wg_part_by_part(const wg_node *n);

// The vjp of a complex node, from the rule for real numbers. That rule multiplies by the derivative, and a
// gradient is by the real and imaginary parts, which takes the derivative's conjugate.
wg_tensor *wg_conjugate_rule(wg_rule *rule, const wg_node *n, int i, wg_tensor *g);

// conj(z) / |z|, and 0 at 0.
wg_tensor *wg_conjugate_sign(wg_tensor *z, wg_tensor *magnitude);
