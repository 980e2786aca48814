// The norms of vectors and of matrices.
import { op } from '../ops/call.js';
import { link } from '../ops/linalg.js';
import type { ByKey, Dims, InDType, Rest } from '../ops/types.js';
import type { Tensor } from '../tensor/tensor.js';

/** @inline */
type NormOptions = {
  /** Whether a reduced dim stays, with an extent of 1. */
  keepdim?: boolean;
} & InDType;

/** @inline */
type Norm<Order> = (
  x: Tensor,
  ...rest:
    | Rest<[ord?: Order | null, dim?: Dims | null], NormOptions, ['ord', 'dim']>
    | [dim: readonly number[], options?: NormOptions]
    | [dim: Dims, options: NormOptions & ByKey<'ord', Order>]
) => Tensor;

/** An `ord` that is named leaves its place to the dim. So does one that is left out before a list of dims. */
function normOp<F>(name: string): F {
  const apply = op(name, link);
  return function norm(x: unknown, ...rest: unknown[]) {
    const isDim = Array.isArray(rest[0]) || (rest[1] as { ord?: unknown } | undefined)?.ord !== undefined;
    return isDim ? apply(x, null, ...rest) : apply(x, ...rest);
  } as F;
}

/** The norm of order `ord`, by default 2, of the elements along some dims, or of all. `ord` may be infinite. */
export const vectorNorm: Norm<number> = normOp('vectorNorm');

/**
 * The norm of the matrices in two dims, by default the last. `ord` is 'fro', the default; 'nuc', the sum of the
 * singular values; 2, the largest of those; or 1 or Infinity, the largest sum of magnitudes in a column or in a row.
 * A negative one takes the smallest.
 */
export const matrixNorm: Norm<number | 'fro' | 'nuc'> = normOp('matrixNorm');

/** `vectorNorm` for one dim, and `matrixNorm` for two. With neither `ord` nor `dim`, it is the 2-norm of all the elements. */
export const norm: Norm<number | 'fro' | 'nuc'> = normOp('linalgNorm');
