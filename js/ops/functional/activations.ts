// The activations that are functions only.
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import type { Either, InDType, Operand, Rest, Unary } from '../types.js';
import { link } from './link.js';

/** `x`, held between 0 and 6. */
export const relu6: Unary = op('relu6', link);

/** `x`, held between two numbers, by default -1 and 1. Unlike `clamp`, it has the slope 0 at both. */
export const hardtanh: (
  x: Operand,
  ...rest: Either<[minVal?: number, maxVal?: number], ['minVal', 'maxVal']>
) => Tensor = op('hardtanh', link);

/** `relu6(x + 3) / 6`. */
export const hardsigmoid: Unary = op('hardsigmoid', link);

/** `x * hardsigmoid(x)`. */
export const hardswish: Unary = op('hardswish', link);

/** `log(sigmoid(x))`, without overflow. */
export const logsigmoid: Unary = op('logsigmoid', link);

/** `x * tanh(softplus(x))`. */
export const mish: Unary = op('mish', link);

/** `elu`, with the constants that keep a mean of 0 and a variance of 1. */
export const selu: Unary = op('selu', link);

/** `x` above 0, and `alpha * (exp(x / alpha) - 1)` below. By default `alpha` is 1. */
export const celu: (x: Operand, ...rest: Either<[alpha?: number], ['alpha']>) => Tensor = op('celu', link);

/** `x / (1 + |x|)`. */
export const softsign: Unary = op('softsign', link);

/** `x` above the threshold, and `value` elsewhere. */
export const threshold: (x: Operand, threshold: number, value: number) => Tensor = op('threshold', link);

/** `x`, moved toward 0 by at most `lambd`, by default 0.5. */
export const softshrink: (x: Operand, ...rest: Either<[lambd?: number], ['lambd']>) => Tensor = op('softshrink', link);

/** `x - tanh(x)`. */
export const tanhshrink: Unary = op('tanhshrink', link);

/** `softmax(-x)` along a dim, by default the last. */
export const softmin: (x: Operand, ...rest: Rest<[dim?: number], InDType, ['dim']>) => Tensor = op('softmin', link);

/** The first half of a dim, by default the last, times the sigmoid of its second half. */
export const glu: (x: Operand, ...rest: Either<[dim?: number], ['dim']>) => Tensor = op('glu', link);
