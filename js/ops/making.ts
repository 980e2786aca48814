// Tensors made from nothing, and random ones.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import { maker } from './leaves.js';
import type { ByKey, DTypeOption, Indices, MakeOptions, Operand, Rest, Shape } from './types.js';

/** A tensor of zeros. */
export const zeros: (shape: Shape, options?: MakeOptions) => Tensor = maker('zeros');

/** A tensor of ones. */
export const ones: (shape: Shape, options?: MakeOptions) => Tensor = maker('ones');

/** A tensor with one value throughout. */
export const full: (shape: Shape, value: Operand, options?: MakeOptions) => Tensor = maker('full');

/** Zeros, in the shape and dtype of `x`. */
export const zerosLike: (x: Operand, options?: MakeOptions) => Tensor = maker('zerosLike');

/** Ones, in the shape and dtype of `x`. */
export const onesLike: (x: Operand, options?: MakeOptions) => Tensor = maker('onesLike');

/** Even steps from `start` up to, but without, `end`. They are int32 if all the arguments are whole, else floats. */
export const arange: {
  (end: number, options?: MakeOptions): Tensor;
  (start: number, end: number, ...rest: Rest<[step?: number], MakeOptions, ['step']>): Tensor;
} = maker('arange');

/** `steps` evenly spaced values from `start` to `end`. */
export const linspace: (start: number, end: number, steps: number, options?: MakeOptions) => Tensor = maker('linspace');

/** An n × m matrix with ones on its diagonal. */
export const eye: (
  n: number,
  ...rest: Rest<
    [m?: number],
    MakeOptions & {
      /** The number of columns; by default `n`. */
      m?: number;
    }
  >
) => Tensor = maker('eye');

/** A new last dim of extent `n`, with a 1 at each id. It is int32 by default. */
export const oneHot: (
  ids: Indices,
  ...rest: [n: number, options?: DTypeOption] | [options: DTypeOption & ByKey<'numClasses', number>]
) => Tensor = op('oneHot');

/** Uniform random numbers in [0, 1). */
export const rand: (shape: Shape, options?: MakeOptions) => Tensor = maker('rand');

/** Standard normal random numbers. */
export const randn: (shape: Shape, options?: MakeOptions) => Tensor = maker('randn');

/** Uniform random int32 in [low, high). */
export const randint: (low: number, high: number, shape: Shape, options?: DTypeOption) => Tensor = op('randint');

/** The int32 from 0 to n - 1, in a random order. */
export const randperm: (n: number, options?: DTypeOption) => Tensor = op('randperm');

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
