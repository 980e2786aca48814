// Convolutions, pools and resizing. Those that are not methods are in images/.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Dims, Rest } from './types.js';

/** How a convolution's window slides. Each is one number, or one for each spatial dim. */
export interface ConvOptions {
  /** How far the window moves at each step; by default 1. */
  stride?: Dims;
  /** 'same' keeps the size, and 'valid' is no padding. */
  padding?: Dims | 'same' | 'valid';
  /** The spacing of the window's taps; by default 1. */
  dilation?: Dims;
  /** How many separate groups the channels form; by default 1. */
  groups?: number;
}

/** How a transposed convolution's window slides. */
export interface ConvTransposeOptions extends Omit<ConvOptions, 'padding'> {
  /** Taken off both sides of the output; by default 0. */
  padding?: Dims;
  /** Added to one side of the output, to pick among the sizes that a stride leaves open. */
  outputPadding?: Dims;
}

/** How a pool's window slides. Each is one number, or one for each spatial dim. */
export interface PoolOptions {
  /** How far the window moves at each step; by default the window's size. */
  stride?: Dims;
  /** Added to both sides of each spatial dim; by default 0. */
  padding?: Dims;
  /** Also takes a last window that reaches past the padding. */
  ceilMode?: boolean;
}

/** Options of the max pools. */
export interface MaxPoolOptions extends PoolOptions {
  /** The spacing of the window's taps; by default 1. */
  dilation?: Dims;
}

/** Options of the average pools. */
export interface AvgPoolOptions extends PoolOptions {
  /** Whether the padding counts, as zeros; true by default. */
  countIncludePad?: boolean;
  /** What each sum is divided by, in the place of its count. */
  divisorOverride?: number | null;
}

/** Options of `interpolate`. It needs either `size` or `scaleFactor`. */
export interface InterpolateOptions {
  /** The new extents: one for all the resized dims, or one for each. */
  size?: Dims | null;
  /** The factor on the extents: one for all the resized dims, or one for each. */
  scaleFactor?: number | readonly number[] | null;
  /** By default 'nearest'. 'linear' is for one dim, 'bilinear' and 'bicubic' for two, and 'trilinear' for three. */
  mode?: 'nearest' | 'nearest-exact' | 'area' | 'linear' | 'bilinear' | 'trilinear' | 'bicubic';
  /** Lines up the centres of the corner elements, and not their outer edges. */
  alignCorners?: boolean | null;
  /** Samples by the ratio of the whole extents, and not by `scaleFactor` itself. */
  recomputeScaleFactor?: boolean | null;
  /** Widens the filter of 'bilinear' or 'bicubic' when shrinking, as Pillow does. */
  antialias?: boolean;
}

/**
 * A convolution, with an optional bias.
 * @inline
 */
export type Conv<Options = ConvOptions> = (
  x: Tensor,
  w: Tensor,
  ...rest: Rest<[b?: Tensor | null], Options, ['bias']>
) => Tensor;

/**
 * A pool that takes means.
 * @inline
 */
export type AvgPool = (x: Tensor, size: Dims, options?: AvgPoolOptions) => Tensor;

/**
 * The option of the pools that take maxima.
 * @inline
 */
export type ReturnIndices<WithIndices> = {
  /** Gives `[values, indices]`, where an index counts the elements of one channel's image in row-major order. */
  returnIndices?: WithIndices;
};

/**
 * What such a pool gives.
 * @inline
 */
export type Maxima<WithIndices> = WithIndices extends true ? [values: Tensor, indices: Tensor] : Tensor;

/**
 * A pool that takes maxima.
 * @inline
 */
export type MaxPool<Size = Dims, Options = MaxPoolOptions> = <WithIndices extends boolean = false>(
  x: Tensor,
  size: Size,
  options?: Options & ReturnIndices<WithIndices>,
) => Maxima<WithIndices>;

/** Convolves x[batch, in, length] with w[out, in / groups, taps]. */
export const conv1d: Conv = op('conv1d');

/** Convolves x[batch, in, height, width] with w[out, in / groups, rows, columns]. */
export const conv2d: Conv = op('conv2d');

/** The transpose of `conv2d`, with w[in, out / groups, rows, columns]. */
export const convTranspose2d: Conv<ConvTransposeOptions> = op('convTranspose2d');

/** The largest value of each window. The stride is the size by default. */
export const maxPool2d: MaxPool = op('maxPool2d');

/** The mean of each window. The stride is the size by default. */
export const avgPool2d: AvgPool = op('avgPool2d');

/** Resizes the dims after [batch, channels]. */
export const interpolate: (
  x: Tensor,
  ...rest: [options: InterpolateOptions] | [size: Dims, options?: Omit<InterpolateOptions, 'size' | 'scaleFactor'>]
) => Tensor = op('interpolate');
