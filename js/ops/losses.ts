// Losses. Each gives the mean unless its `reduction` says otherwise.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Indices, Operand, Reduced } from './types.js';

/** @inline */
type Pairwise<Options = Reduced> = (input: Operand, target: Operand, options?: Options) => Tensor;
/** @inline */
type Weighted = Reduced & {
  /** A factor on each element's loss. */
  weight?: Operand | null;
};
/** @inline */
type ByClass = Reduced & {
  /** A factor on each class's loss. */
  weight?: Tensor | null;
  /** A label whose examples are left out; by default -100. */
  ignoreIndex?: number;
};

/**
 * The squared error. The target has the shape of the input, or is a scalar.
 * @example
 * ```js
 * const [output, target] = [wg.tensor([1, 2]), wg.tensor([1, 6])];
 * console.log(wg.mseLoss(output, target).item()); // 8
 * console.log(wg.mseLoss(output, target, { reduction: 'none' }).toArray()); // [0, 16]
 * ```
 */
export const mseLoss: Pairwise<Weighted> = op('mseLoss');

/** The absolute error. */
export const l1Loss: Pairwise<Weighted> = op('l1Loss');

/** Half the squared error up to `delta`, and linear beyond. */
export const huberLoss: Pairwise<
  Weighted & {
    /** The error at which it turns from squared to linear; by default 1. */
    delta?: number;
  }
> = op('huberLoss');

/** `target * (log(target) - input)`, for an input of log-probabilities. */
export const klDiv: Pairwise<
  Reduced<'batchmean'> & {
    /** The target is log-probabilities too. */
    logTarget?: boolean;
  }
> = op('klDiv');

/** The cross-entropy between `sigmoid(input)` and targets from 0 to 1. */
export const binaryCrossEntropyWithLogits: Pairwise<
  Reduced & {
    /** A factor on each element's loss. */
    weight?: Operand | null;
    /** A factor on the loss of the positive part of each target. */
    posWeight?: Operand | null;
  }
> = op('binaryCrossEntropyWithLogits');

/** Minus the log-probability of each label, for input[batch, classes, ...]. */
export const nllLoss: (input: Tensor, target: Indices, options?: ByClass) => Tensor = op('nllLoss');

/**
 * The cross-entropy of logits[batch, classes, ...] against labels, or against probabilities of the same shape.
 * @example
 * ```js
 * const logits = wg.tensor([[2, 0, 0], [0, 0, 2]]);
 * console.log(wg.crossEntropy(logits, [0, 2]).item().toFixed(3)); // '0.240'
 * ```
 */
export const crossEntropy: (
  input: Tensor,
  target: Indices,
  options?: ByClass & {
    /** The share of the target that is spread evenly over the classes; by default 0. */
    labelSmoothing?: number;
  },
) => Tensor = op('crossEntropy');
