// The special functions that are methods too. The others are a family, in special/.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Operand, Unary } from './types.js';

/** The logarithm of the absolute value of the gamma function. */
export const lgamma: Unary = op('lgamma');

/** The derivative of `lgamma`. */
export const digamma: Unary = op('digamma');

/** The `n`th derivative of `digamma`, for `n` from 0 to 170. */
export const polygamma: (n: number, x: Operand) => Tensor = op('polygamma');

/** `1 - erf(x)`, accurate where that is small. */
export const erfc: Unary = op('erfc');

/** The inverse of `erf`. */
export const erfinv: Unary = op('erfinv');

/** The modified Bessel function of the first kind, of order 0. */
export const i0: Unary = op('i0');
