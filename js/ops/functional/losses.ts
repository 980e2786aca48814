// The losses that are functions only. Each gives the mean unless its `reduction` says otherwise.
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import type { Indices, Operand, Reduced } from '../types.js';
import { link } from './link.js';

/** The cross-entropy between probabilities and targets from 0 to 1. Each logarithm is at least -100. */
export const binaryCrossEntropy: (
  input: Operand,
  target: Operand,
  options?: Reduced & {
    /** A factor on each element's loss. */
    weight?: Operand | null;
  },
) => Tensor = op('binaryCrossEntropy', link);

/** The absolute error, rounded off within `beta` of 0. */
export const smoothL1Loss: (
  input: Operand,
  target: Operand,
  options?: Reduced & {
    /** The error at which it turns from squared to linear; by default 1. */
    beta?: number;
  },
) => Tensor = op('smoothL1Loss', link);

/** Minus the log-probability of counts under Poisson distributions. */
export const poissonNllLoss: (
  input: Operand,
  target: Operand,
  options?: Reduced & {
    /** The input is the logarithm of the rate; by default true. */
    logInput?: boolean;
    /** Adds Stirling's formula for the term that does not depend on the input. */
    full?: boolean;
    /** Added to a rate before its logarithm is taken; by default 1e-8. */
    eps?: number;
  },
) => Tensor = op('poissonNllLoss', link);

/** Minus the log-density of the target under normal distributions, whose means are the input. */
export const gaussianNllLoss: (
  input: Operand,
  target: Operand,
  variance: Operand,
  options?: Reduced & {
    /** Adds the constant term. */
    full?: boolean;
    /** The least variance; by default 1e-6. */
    eps?: number;
  },
) => Tensor = op('gaussianNllLoss', link);

/** How far `a` is from leading `b` by the margin where the target is 1, and from trailing it where that is -1. */
export const marginRankingLoss: (
  a: Operand,
  b: Operand,
  target: Operand,
  options?: Reduced & {
    /** The lead that costs nothing; by default 0. */
    margin?: number;
  },
) => Tensor = op('marginRankingLoss', link);

/** How far the anchor is from lying nearer to the positive than to the negative, by the margin. */
export const tripletMarginLoss: (
  anchor: Operand,
  positive: Operand,
  negative: Operand,
  options?: Reduced & {
    /** By default 1. */
    margin?: number;
    /** The norm of the distance; by default 2. */
    p?: number;
    /** Added to each difference; by default 1e-6. */
    eps?: number;
    /** Takes the negative's distance from the positive, where that is less. */
    swap?: boolean;
  },
) => Tensor = op('tripletMarginLoss', link);

/** 1 minus the cosine of two rows where the target is 1, and its excess over the margin where that is -1. */
export const cosineEmbeddingLoss: (
  a: Tensor,
  b: Tensor,
  target: Indices,
  options?: Reduced & {
    /** The cosine below which rows that should differ cost nothing; by default 0. */
    margin?: number;
  },
) => Tensor = op('cosineEmbeddingLoss', link);
