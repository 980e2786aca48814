// The loss for sequences whose alignment is not known.
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import type { Indices } from '../types.js';
import { link } from './link.js';

/** Options of `ctcLoss`. */
export interface CtcLossOptions {
  /** The class that stands for no label; by default 0. */
  blank?: number;
  /** By default 'mean', which first divides each loss by its target's length. */
  reduction?: 'none' | 'mean' | 'sum';
  /** Gives 0, and no gradient, for an input that is too short for its target. */
  zeroInfinity?: boolean;
}

/**
 * Connectionist temporal classification, of logProbs[frames, batch, classes]. The targets are [batch, longest], or joined
 * into one list. As in PyTorch, the gradient holds only if `logProbs` come from `logSoftmax`, and there is no second one.
 */
export const ctcLoss: (
  logProbs: Tensor,
  targets: Indices,
  inputLengths: Indices,
  targetLengths: Indices,
  options?: CtcLossOptions,
) => Tensor = op('ctcLoss', link);
