// Reductions, scans and order. With no dim, a reduction takes them all.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Along, Dims, InDType, Operand, Reduction, Rest, Spread } from './types.js';

/** @inline */
type Position = (
  x: Operand,
  ...rest: Rest<
    [dim?: number | null],
    {
      /** Whether a reduced dim stays, with an extent of 1. */
      keepdim?: boolean;
    },
    ['dim']
  >
) => Tensor;
/** @inline */
type Ordering = Rest<
  [dim?: number],
  {
    /** Puts the largest first. */
    descending?: boolean;
    /** Has no effect, since equal values always keep their order. */
    stable?: boolean;
  },
  ['dim']
>;

/** Values in order, and where each came from. */
export interface Ordered {
  /** The values. */
  values: Tensor;
  /** The position of each value along the dim, as int32. */
  indices: Tensor;
}

/** The sum. That of whole numbers is int32, and throws if it does not fit. */
export const sum: Reduction<InDType> = op('sum');

/** The mean. */
export const mean: Reduction<InDType> = op('mean');

/** The product. That of whole numbers is int32, and throws if it does not fit. */
export const prod: Reduction<InDType> = op('prod');

/** The variance. It divides by n - correction, which is n - 1 by default. */
const variance: Reduction<Spread> = op('var');

/** The standard deviation: the square root of `var`. */
export const std: Reduction<Spread> = op('std');

/** `log(sum(exp(x)))`, without overflow. */
export const logsumexp: Reduction = op('logsumexp');

/** Whether any element is not zero. */
export const any: Reduction = op('any');

/** Whether no element is zero. */
export const all: Reduction = op('all');

/** The largest value. Ties share its gradient evenly. */
export const max: Reduction = op('max');

/** The smallest value. Ties share its gradient evenly. */
export const min: Reduction = op('min');

/** `max`, by PyTorch's name for it. */
export const amax: Reduction = op('amax');

/** `min`, by PyTorch's name for it. */
export const amin: Reduction = op('amin');

/** The vector p-norm, Euclidean by default. `p` may be infinite, and 'fro' is 2. */
export const norm: (
  x: Operand,
  ...rest: Rest<
    [p?: number | 'fro', dim?: Dims | null],
    {
      /** Whether a reduced dim stays, with an extent of 1. */
      keepdim?: boolean;
    } & InDType,
    ['p', 'dim']
  >
) => Tensor = op('norm');

/** The position of the first largest value; with no dim, in the flattened tensor. */
export const argmax: Position = op('argmax');

/** The position of the first smallest value; with no dim, in the flattened tensor. */
export const argmin: Position = op('argmin');

/** The running sum. */
export const cumsum: (x: Operand, ...rest: Along<[], InDType>) => Tensor = op('cumsum');

/** The running product. */
export const cumprod: (x: Operand, ...rest: Along<[], InDType>) => Tensor = op('cumprod');

/** The positions that put a dim, by default the last, in order. Equal values keep their order. */
export const argsort: (x: Operand, ...rest: Ordering) => Tensor = op('argsort');

/** Sorts along a dim, by default the last. NaN is the largest value. */
export const sort: (x: Operand, ...rest: Ordering) => Ordered = op('sort');

/** The k largest values along a dim, by default the last, in order. */
export const topk: (
  x: Operand,
  k: number,
  ...rest: Rest<
    [dim?: number],
    {
      /** False takes the smallest values instead. */
      largest?: boolean;
      /** Has no effect, since the values are always in order. */
      sorted?: boolean;
    },
    ['dim']
  >
) => Ordered = op('topk');

export {
  /** The variance. It divides by n - correction, which is n - 1 by default. */
  variance as var,
};
