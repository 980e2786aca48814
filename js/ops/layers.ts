// What networks are built from: products, activations, normalising and attention.
import { fail } from '../base/errors.js';
import { within } from '../memory/scopes.js';
import type { Tensor } from '../tensor/tensor.js';
import { bind, op } from './call.js';
import { signatureOf } from './signature.js';
import { assignAll, isState } from './state.js';
import type { Dims, Either, InDType, Operand, Rest, Shape, Unary } from './types.js';

/** @inline */
type Optional = Tensor | null;
/** @inline */
type Eps = {
  /** Added to the variance before its root is taken; by default 1e-5, or for `rmsNorm` the dtype's precision. */
  eps?: number;
};

/**
 * The matrix product over the last two dims. The others broadcast, and a vector is a row or a column.
 * @example
 * ```js
 * const a = wg.tensor([[1, 2], [3, 4]]);
 * console.log(wg.matmul(a, a).toArray()); // [[7, 10], [15, 22]]
 * console.log(a.matmul(wg.tensor([1, 1])).toArray()); // [3, 7]
 * ```
 */
export const matmul: (a: Tensor, b: Tensor) => Tensor = op('matmul');

/** Sums of products by labelled dims, as in `einsum('ij,jk->ik', a, b)`. */
export const einsum: (spec: string, ...operands: Operand[]) => Tensor = (spec, ...operands) =>
  contract(spec, operands.length === 1 && Array.isArray(operands[0]) ? operands[0] : operands);

/** `x @ transpose(w) + b`, for a weight of shape [out, in]. */
export const linear: (x: Tensor, w: Tensor, ...rest: Either<[b?: Optional], ['bias']>) => Tensor = op('linear');

/** `max(x, 0)`. Its slope at 0 is 0. */
export const relu: Unary = op('relu');

/** `x` above 0, and `x * negativeSlope` below; by default 0.01. */
export const leakyRelu: (
  x: Operand,
  options?: {
    /** The slope below 0; by default 0.01. */
    negativeSlope?: number;
  },
) => Tensor = op('leakyRelu');

/** `x` above 0, and `alpha * (exp(x) - 1)` below. */
export const elu: (
  x: Operand,
  options?: {
    /** How far below 0 the output can go; by default 1. */
    alpha?: number;
  },
) => Tensor = op('elu');

/** `x` times the normal distribution function of `x`. */
export const gelu: (
  x: Operand,
  options?: {
    /** 'tanh' picks the approximation that GPT-2 uses. By default 'none'. */
    approximate?: 'none' | 'tanh';
  },
) => Tensor = op('gelu');

/** `x * sigmoid(x)`. */
export const silu: Unary = op('silu');

/** `log(1 + exp(beta * x)) / beta`, and `x` itself above the threshold. */
export const softplus: (
  x: Operand,
  options?: {
    /** How sharp the bend is; by default 1. */
    beta?: number;
    /** Where `beta * x` is above this, the output is `x`; by default 20. */
    threshold?: number;
  },
) => Tensor = op('softplus');

/**
 * Turns scores into probabilities along a dim, by default the last.
 * @example
 * ```js
 * const scores = wg.tensor([[1, 1], [0, -Infinity]]);
 * console.log(scores.softmax(1).toArray()); // [[0.5, 0.5], [1, 0]]
 * ```
 */
export const softmax: (x: Operand, ...rest: Rest<[dim?: number], InDType, ['dim']>) => Tensor = op('softmax');

/** The logarithm of `softmax`, computed stably. */
export const logSoftmax: (x: Operand, ...rest: Rest<[dim?: number], InDType, ['dim']>) => Tensor = op('logSoftmax');

/** Zeroes each element with probability `p` and scales the rest up, unless `training` is false. */
export const dropout: (
  x: Operand,
  ...rest: Rest<
    [p?: number],
    {
      /** False gives the input back as it is. */
      training?: boolean;
    },
    ['p']
  >
) => Tensor = op('dropout');

/** Standardises over the last dims, which have this shape, then scales and shifts. */
export const layerNorm: (
  x: Tensor,
  shape: Shape | number,
  ...rest: Rest<[w?: Optional, b?: Optional], Eps, ['weight', 'bias']>
) => Tensor = op('layerNorm');

/** Divides by the root mean square over the last dims, then scales. */
export const rmsNorm: (x: Tensor, shape: Shape | number, ...rest: Rest<[w?: Optional], Eps, ['weight']>) => Tensor =
  op('rmsNorm');

/** Standardises each group of channels of each example, then scales and shifts by channel. */
export const groupNorm: (
  x: Tensor,
  groups: number,
  ...rest: Rest<[w?: Optional, b?: Optional], Eps, ['weight', 'bias']>
) => Tensor = op('groupNorm');

/** Scales to a norm of 1 along a dim, by default dim 1. */
export const normalize: (
  x: Tensor,
  ...rest: Rest<
    [dim?: Dims],
    {
      /** The p of the p-norm; by default 2. */
      p?: number;
      /** The least norm that it divides by; by default 1e-12. */
      eps?: number;
    },
    ['dim']
  >
) => Tensor = op('normalize');

/** `dropout(softmax(q @ transpose(k) * scale + mask)) @ v`. A bool mask is true where a query may look. */
export const scaledDotProductAttention: (
  q: Tensor,
  k: Tensor,
  v: Tensor,
  options?: {
    /** A bool mask, true where a query may look, or a float one that is added to the scores. */
    attnMask?: Optional;
    /** The share of the weights that is dropped; by default 0. It applies at every call, so give 0 to evaluate. */
    dropoutP?: number;
    /** No query looks at a later key. */
    isCausal?: boolean;
    /** The factor on the scores; by default 1 over the root of the queries' width. */
    scale?: number;
    /** Lets a group of query heads share each head of the keys and values. */
    enableGqa?: boolean;
  },
) => Tensor = op('scaledDotProductAttention');

/** Rotary position embedding, half-split. The tables are full width, and are not differentiated. */
export const rope: (x: Tensor, cos: Tensor, sin: Tensor) => Tensor = op('rope');

const contract = op('einsum');
const standardise = op('batchNorm');
const runningStatistics = op<(...args: unknown[]) => Tensor[]>('runningStatistics');

/** Options of `batchNorm`. */
export interface BatchNormOptions {
  /** The scale of each channel. */
  weight?: Optional;
  /** The shift of each channel. */
  bias?: Optional;
  /** Uses the batch's statistics, and moves the running ones toward them. */
  training?: boolean;
  /** The share of the batch in the running statistics; by default 0.1. */
  momentum?: number;
  /** Added to the variance before its root is taken; by default 1e-5. */
  eps?: number;
}

/**
 * Standardises each channel of x[batch, channels, ...] by the running statistics. With `training` it uses the batch's
 * own, and moves the running ones, which must then be buffers or `null`, toward them.
 */
export function batchNorm(
  x: Tensor,
  runningMean: Optional,
  runningVar: Optional,
  ...rest: Rest<[weight?: Optional, bias?: Optional], BatchNormOptions>
): Tensor {
  const args = [x, runningMean, runningVar, ...rest];
  const [, mean, variance, , , training, momentum] = bind(signatureOf('batchNorm'), args);
  return within('batchNorm', () => {
    const y = standardise(...args);
    if (!training || !(mean || variance)) return y;
    if (!isState(mean) || !isState(variance)) {
      fail(
        'Argument',
        'batchNorm',
        'training writes to runningMean and runningVar, so make both with wg.buffer(), or pass null for both',
      );
    }
    assignAll('batchNorm', [mean, variance], runningStatistics(x, mean, variance, { momentum }));
    return y;
  });
}
