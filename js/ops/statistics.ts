// Statistics, and the ops whose shapes depend on values. Those throw `Trace` under `jit` and `vmap`.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Ordered } from './reductions.js';
import type { Along, ByKey, InDType, Indices, Mask, Operand, Reduction, Rest } from './types.js';

/** @inline */
type Keepdim = {
  /** Whether the reduced dim stays, with an extent of 1. */
  keepdim?: boolean;
};
/** @inline */
type Uniqueness = {
  /** Has no effect, since the values are always in order. */
  sorted?: boolean;
  /** Also gives, for each element of `x`, its position among the values. */
  returnInverse?: boolean;
  /** Also gives how often each value occurs. */
  returnCounts?: boolean;
};
/** @inline */
type More = Uniqueness &
  (
    | {
        /** Also gives each element's position among the values. */
        returnInverse: true;
      }
    | {
        /** Also gives how often each value occurs. */
        returnCounts: true;
      }
  );

/** The sum, in which NaN counts as 0. */
export const nansum: Reduction<InDType> = op('nansum');

/** The mean of the elements that are not NaN. */
export const nanmean: Reduction<InDType> = op('nanmean');

/** The middle value, or the lower of the two. Along a dim, it also says where each came from. */
export const median: {
  (x: Operand): Tensor;
  (x: Operand, ...rest: Along<[], Keepdim>): Ordered;
} = op('median');

/** The k-th smallest value along a dim, by default the last, counting from 1. */
export const kthvalue: (x: Operand, k: number, ...rest: Rest<[dim?: number], Keepdim, ['dim']>) => Ordered =
  op('kthvalue');

/** The value below which the share `q` of the elements lies. A tensor of several shares gives a first dim for them. */
export const quantile: (
  x: Tensor,
  q: Operand,
  ...rest: Rest<
    [dim?: number | null],
    Keepdim & {
      /** What it takes between two elements; by default 'linear'. */
      interpolation?: 'linear' | 'lower' | 'higher' | 'nearest' | 'midpoint';
    },
    ['dim']
  >
) => Tensor = op('quantile');

/** The running maximum, and where each was last seen. */
export const cummax: (x: Operand, ...rest: Along) => Ordered = op('cummax');

/** The running minimum, and where each was last seen. */
export const cummin: (x: Operand, ...rest: Along) => Ordered = op('cummin');

/** `log(cumsum(exp(x)))`, without overflow. */
export const logcumsumexp: (x: Operand, ...rest: Along) => Tensor = op('logcumsumexp');

/** Each element minus the one before it, along a dim, by default the last. */
export const diff: (
  x: Tensor,
  ...rest: Rest<
    [dim?: number],
    {
      /** How many times it is taken; by default 1. */
      n?: number;
      /** Joined before `x` first. */
      prepend?: Tensor | null;
      /** Joined after `x` first. */
      append?: Tensor | null;
    },
    ['dim']
  >
) => Tensor = op('diff');

/** The covariance matrix of x[variables, observations]. */
export const cov: (
  x: Tensor,
  options?: {
    /** Taken off the number of observations in the divisor; by default 1. */
    correction?: number;
    /** How often each observation was made. */
    fweights?: Tensor | null;
    /** How much each observation counts. */
    aweights?: Tensor | null;
  },
) => Tensor = op('cov');

/** The matrix of Pearson's correlations of x[variables, observations]. */
export const corrcoef: (x: Tensor) => Tensor = op('corrcoef');

/** A row with the index of each element that is not zero; or with `asTuple`, a list of positions for each dim. */
export const nonzero: {
  (
    x: Operand,
    options: {
      /** Gives an array with a tensor for each dim. */
      asTuple: true;
    },
  ): Tensor[];
  (
    x: Operand,
    options?: {
      /** Gives an array with a tensor for each dim. */
      asTuple?: false;
    },
  ): Tensor;
} = op('nonzero');

/** The elements where the mask is true, in one dim. */
export const maskedSelect: (x: Operand, mask: Mask) => Tensor = op('maskedSelect');

/** The different values, or slices along a dim, in order. With more to return, it gives an array. */
export const unique: {
  (
    x: Operand,
    ...rest: [dim: number | null, options: More] | [options: More & Partial<ByKey<'dim', number | null>>]
  ): Tensor[];
  (x: Operand, ...rest: Rest<[dim?: number | null], Uniqueness, ['dim']>): Tensor;
} = op('unique');

/** How often each whole number from 0 on occurs, or the sum of its weights. */
export const bincount: (
  ids: Indices,
  ...rest: Rest<
    [weights?: Tensor | null],
    {
      /** The least number of bins. */
      minlength?: number;
    },
    ['weights']
  >
) => Tensor = op('bincount');
