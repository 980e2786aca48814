// Contractions and distances.
import { isPlainObject } from '../../base/checks.js';
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import type { Dims, Either, Operand, Rest, Unary } from '../types.js';
import { link } from './link.js';

/** The sum of the diagonal of a matrix. */
export const trace: Unary = op('trace', link);

/** The `p`-norm distance, by default Euclidean, from each row of a[..., n, width] to each row of b[..., m, width]. */
export const cdist: (
  a: Tensor,
  b: Tensor,
  ...rest: Rest<
    [p?: number],
    {
      /** Whether, for `p` = 2, it works by a matrix product, which takes far less memory. By default, past 25 rows. */
      computeMode?: 'use_mm_for_euclid_dist_if_necessary' | 'use_mm_for_euclid_dist' | 'donot_use_mm_for_euclid_dist';
    },
    ['p']
  >
) => Tensor = op('cdist', link);

/** The cosine of the angle between vectors that lie along a dim, by default dim 1. */
export const cosineSimilarity: (
  a: Operand,
  b: Operand,
  ...rest: Rest<
    [dim?: number],
    {
      /** The least length that it divides by; by default 1e-8. */
      eps?: number;
    },
    ['dim']
  >
) => Tensor = op('cosineSimilarity', link);

/** The `p`-norm distance, by default Euclidean, between vectors that lie along the last dim. */
export const pairwiseDistance: (
  a: Operand,
  b: Operand,
  ...rest: Rest<
    [p?: number],
    {
      /** Added to each difference; by default 1e-6. */
      eps?: number;
      /** Keeps the last dim, with an extent of 1. */
      keepdim?: boolean;
    },
    ['p']
  >
) => Tensor = op('pairwiseDistance', link);

const contract = op('tensordot', link);

/** The engine takes the two lists as two arguments. */
function spread(arg: unknown): unknown[] {
  const isPair = (dims: unknown): dims is unknown[] =>
    Array.isArray(dims) && dims.length === 2 && dims.every(Array.isArray);
  if (isPlainObject(arg) && isPair(arg.dims)) return [{ ...arg, dims: arg.dims[0], otherDims: arg.dims[1] }];
  return isPair(arg) ? arg : [arg];
}

/**
 * Sums products over the last `dims` dims of `a` and the first of `b`, by default 2; or over two lists of dims, those of `a`
 * and those of `b`.
 */
export const tensordot: (
  a: Operand,
  b: Operand,
  ...rest: Either<
    [dims?: Dims | readonly [readonly number[], readonly number[]], otherDims?: Dims],
    ['dims', 'otherDims']
  >
) => Tensor = (a, b, ...rest) => contract(a, b, ...rest.flatMap(spread));
