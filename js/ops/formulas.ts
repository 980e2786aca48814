// More ops that work element by element, each a short formula in the others.
import { within } from '../memory/scopes.js';
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import { all } from './reductions.js';
import type { Binary, Either, Operand, Unary } from './types.js';

/** @inline */
type Scaled = (
  x: Operand,
  a: Operand,
  b: Operand,
  options?: {
    /** A factor on what is added; by default 1. */
    value?: Operand;
  },
) => Tensor;

/** @inline */
type Closeness = {
  /** The tolerance as a share of `|b|`; by default 1e-5. */
  rtol?: number;
  /** The tolerance on top of that; by default 1e-8. */
  atol?: number;
  /** Whether NaN is close to NaN. */
  equalNan?: boolean;
};

/** The inverse hyperbolic sine. */
export const asinh: Unary = op('asinh');

/** The inverse hyperbolic cosine. */
export const acosh: Unary = op('acosh');

/** The inverse hyperbolic tangent. */
export const atanh: Unary = op('atanh');

/** The logarithm to base 2. */
export const log2: Unary = op('log2');

/** The logarithm to base 10. */
export const log10: Unary = op('log10');

/** 2 to the power `x`. */
export const exp2: Unary = op('exp2');

/** `x - trunc(x)`. */
export const frac: Unary = op('frac');

/** Degrees as radians. */
export const deg2rad: Unary = op('deg2rad');

/** Radians as degrees. */
export const rad2deg: Unary = op('rad2deg');

/** `sin(pi * x) / (pi * x)`, and 1 at 0. */
export const sinc: Unary = op('sinc');

/** `log(x / (1 - x))`. With `eps`, `x` is first held between `eps` and `1 - eps`. */
export const logit: (x: Operand, ...rest: Either<[eps?: number | null], ['eps']>) => Tensor = op('logit');

/** Replaces NaN, by default with 0, and the infinities, by default with the largest numbers of the dtype. */
export const nanToNum: (
  x: Operand,
  ...rest: Either<[nan?: number | null, posinf?: number | null, neginf?: number | null], ['nan', 'posinf', 'neginf']>
) => Tensor = op('nanToNum');

/** `sqrt(a * a + b * b)`, without overflow. */
export const hypot: Binary = op('hypot');

/** The size of `a` with the sign of `b`. */
export const copysign: Binary = op('copysign');

/** What is left of `a` after dividing by `b`, with the sign of `a`. */
export const fmod: Binary = op('fmod');

/** `a * log(b)`, and 0 where `a` is 0. */
export const xlogy: Binary = op('xlogy');

/** `a + weight * (b - a)`. */
export const lerp: (a: Operand, b: Operand, weight: Operand) => Tensor = op('lerp');

/** `x + value * a * b`. */
export const addcmul: Scaled = op('addcmul');

/** `x + value * a / b`. */
export const addcdiv: Scaled = op('addcdiv');

/** Whether it is infinite. */
export const isinf: Unary = op('isinf');

/** Whether exactly one is zero. */
export const logicalXor: Binary = op('logicalXor');

/** Whether `|a - b| <= atol + rtol * |b|`. */
export const isclose: (a: Operand, b: Operand, options?: Closeness) => Tensor = op('isclose');

/** Whether `isclose` holds everywhere. It reads the values, so under `jit` and `vmap` write `isclose(a, b).all()`. */
export const allclose = (...args: [a: Operand, b: Operand, options?: Closeness]): boolean =>
  within('allclose', () => all(isclose(...args)).item<boolean>());
