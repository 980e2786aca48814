// Tensors made from nothing, and random ones.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { DTypeOption, Indices, Operand, Rest, Shape } from './types.js';

/** A tensor of zeros. */
export const zeros: (shape: Shape, options?: DTypeOption) => Tensor = op('zeros');

/** A tensor of ones. */
export const ones: (shape: Shape, options?: DTypeOption) => Tensor = op('ones');

/** A tensor with one value throughout. */
export const full: (shape: Shape, value: Operand, options?: DTypeOption) => Tensor = op('full');

/** Zeros, in the shape and dtype of `x`. */
export const zerosLike: (x: Operand, options?: DTypeOption) => Tensor = op('zerosLike');

/** Ones, in the shape and dtype of `x`. */
export const onesLike: (x: Operand, options?: DTypeOption) => Tensor = op('onesLike');

/** Even steps from `start` up to, but without, `end`. They are int32 if all the arguments are whole, else floats. */
export const arange: {
  (end: number, options?: DTypeOption): Tensor;
  (start: number, end: number, ...rest: Rest<[step?: number], DTypeOption, ['step']>): Tensor;
} = op('arange');

/** `steps` evenly spaced values from `start` to `end`. */
export const linspace: (start: number, end: number, steps: number, options?: DTypeOption) => Tensor = op('linspace');

/** An n × m matrix with ones on its diagonal. */
export const eye: (
  n: number,
  ...rest: Rest<
    [m?: number],
    DTypeOption & {
      /** The number of columns; by default `n`. */
      m?: number;
    }
  >
) => Tensor = op('eye');

/** A new last dim of extent `n`, with a 1 at each id. It is int32 by default. */
export const oneHot: (
  ids: Indices,
  ...rest: [n: number, options?: DTypeOption] | [options: DTypeOption & { numClasses: number }]
) => Tensor = op('oneHot');

/** Uniform random numbers in [0, 1). */
export const rand: (shape: Shape, options?: DTypeOption) => Tensor = op('rand');

/** Standard normal random numbers. */
export const randn: (shape: Shape, options?: DTypeOption) => Tensor = op('randn');

/** Uniform random int32 in [low, high). */
export const randint: (low: number, high: number, shape: Shape) => Tensor = op('randint');

/** The int32 from 0 to n - 1, in a random order. */
export const randperm: (n: number) => Tensor = op('randperm');

/** Draws positions along the last dim, each as likely as its weight. */
export const multinomial: (
  weights: Tensor,
  numSamples: number,
  options?: {
    /** Whether a position can be drawn more than once. */
    replacement?: boolean;
  },
) => Tensor = op('multinomial');

/** 1 with the probability that each element gives, and otherwise 0. */
export const bernoulli: (x: Operand) => Tensor = op('bernoulli');
