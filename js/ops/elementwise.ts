// Ops that work element by element. Their operands broadcast, and their dtypes promote.
import type { DType } from '../engine/dtype.js';
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Binary, Either, Mask, Operand, Unary } from './types.js';

/** @inline */
type Scaled = (
  a: Operand,
  b: Operand,
  options?: {
    /** A factor on `b`; by default 1. */
    alpha?: number;
  },
) => Tensor;

/** `a + b`. */
export const add: Scaled = op('add');

/** `a - b`. */
export const sub: Scaled = op('sub');

/** `a * b`. */
export const mul: Binary = op('mul');

/** `a / b`. Whole numbers give floats. */
export const div: (
  a: Operand,
  b: Operand,
  options?: {
    /** Rounds the quotient toward zero, or down. Whole numbers then stay whole. */
    roundingMode?: 'trunc' | 'floor' | null;
  },
) => Tensor = op('div');

/** `a` to the power `b`. */
export const pow: Binary = op('pow');

/** What is left of `a` after dividing by `b`, with the sign of `b`. */
export const remainder: Binary = op('remainder');

/** `-x`. */
export const neg: Unary = op('neg');

/** The absolute value. Its slope at 0 is 0. */
export const abs: Unary = op('abs');

/** The square root. */
export const sqrt: Unary = op('sqrt');

/** `1 / sqrt(x)`. */
export const rsqrt: Unary = op('rsqrt');

/** `x * x`. */
export const square: Unary = op('square');

/** `1 / x`. */
export const reciprocal: Unary = op('reciprocal');

/** e to the power `x`. */
export const exp: Unary = op('exp');

/** `exp(x) - 1`, exact near 0. */
export const expm1: Unary = op('expm1');

/** The natural logarithm. */
export const log: Unary = op('log');

/** `log(1 + x)`, exact near 0. */
export const log1p: Unary = op('log1p');

/** `log(exp(a) + exp(b))`, without overflow. */
export const logaddexp: Binary = op('logaddexp');

/** The sine. */
export const sin: Unary = op('sin');

/** The cosine. */
export const cos: Unary = op('cos');

/** The tangent. */
export const tan: Unary = op('tan');

/** The inverse sine. */
export const asin: Unary = op('asin');

/** The inverse cosine. */
export const acos: Unary = op('acos');

/** The inverse tangent. */
export const atan: Unary = op('atan');

/** The angle of the point whose y is `a` and whose x is `b`. */
export const atan2: Binary = op('atan2');

/** The hyperbolic sine. */
export const sinh: Unary = op('sinh');

/** The hyperbolic cosine. */
export const cosh: Unary = op('cosh');

/** The hyperbolic tangent. */
export const tanh: Unary = op('tanh');

/** The error function. */
export const erf: Unary = op('erf');

/** `1 / (1 + exp(-x))`. */
export const sigmoid: Unary = op('sigmoid');

/** The larger of `a` and `b`, or NaN if either is. */
export const maximum: Binary = op('maximum');

/** The smaller of `a` and `b`, or NaN if either is. */
export const minimum: Binary = op('minimum');

/** `x`, held between `min` and `max`. Either may be `null`. */
export const clamp: (
  x: Operand,
  ...rest: Either<[min?: Operand | null, max?: Operand | null], ['min', 'max']>
) => Tensor = op('clamp');

/** `a`, but at least `b`. */
export const clampMin: Binary = op('clampMin');

/** `a`, but at most `b`. */
export const clampMax: Binary = op('clampMax');

/** `leakyRelu` with slopes that can be learnt: one, or one for each channel of x[batch, channels, ...]. */
export const prelu: (x: Operand, weight: Operand) => Tensor = op('prelu');

/** `x`, but 0 where `|x|` is at most `lambd`, by default 0.5. */
export const hardshrink: (x: Operand, ...rest: Either<[lambd?: number], ['lambd']>) => Tensor = op('hardshrink');

/**
 * `a` where the condition holds, and `b` elsewhere.
 * @example
 * ```js
 * const x = wg.tensor([-2, 3]);
 * console.log(wg.where(x.gt(0), x, 0).toArray()); // [0, 3]
 * ```
 */
export const where: (condition: Mask, a: Operand, b: Operand) => Tensor = op('where');

/** `x`, with a scalar `value` where the mask is true. */
export const maskedFill: (x: Operand, mask: Mask, value: Operand) => Tensor = op('maskedFill');

/** Rounds down. */
export const floor: Unary = op('floor');

/** Rounds up. */
export const ceil: Unary = op('ceil');

/** Rounds to the nearest whole number, and a half to the even one. */
export const round: (
  x: Operand,
  options?: {
    /** How many decimal places stay; by default 0. */
    decimals?: number;
  },
) => Tensor = op('round');

/** Rounds toward zero. */
export const trunc: Unary = op('trunc');

/** -1, 0 or 1. */
export const sign: Unary = op('sign');

/** Whether `a == b`. */
export const eq: Binary = op('eq');

/** Whether `a != b`. */
export const ne: Binary = op('ne');

/** Whether `a < b`. */
export const lt: Binary = op('lt');

/** Whether `a <= b`. */
export const le: Binary = op('le');

/** Whether `a > b`. */
export const gt: Binary = op('gt');

/** Whether `a >= b`. */
export const ge: Binary = op('ge');

/** Whether neither is zero. */
export const logicalAnd: Binary = op('logicalAnd');

/** Whether either is not zero. */
export const logicalOr: Binary = op('logicalOr');

/** Whether it is zero. */
export const logicalNot: Unary = op('logicalNot');

/** Whether it is NaN. */
export const isnan: Unary = op('isnan');

/** Whether it is neither infinite nor NaN. */
export const isfinite: Unary = op('isfinite');

/** The same values in another dtype. Floats become whole numbers by rounding toward zero. */
export const to: (x: Operand, dtype: DType) => Tensor = op('to');

/** The same values, with no path for a gradient. */
export const detach: Unary = op('detach');
