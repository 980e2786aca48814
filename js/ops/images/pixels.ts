// Ops that move or resample the pixels of an image.
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import type { Dims, Shape } from '../types.js';
import { link } from './link.js';

/** Turns x[..., channels * factor^2, height, width] into [..., channels, height * factor, width * factor]. */
export const pixelShuffle: (x: Tensor, factor: number) => Tensor = op('pixelShuffle', link);

/** The inverse of `pixelShuffle`. */
export const pixelUnshuffle: (x: Tensor, factor: number) => Tensor = op('pixelUnshuffle', link);

/** Options of `fold`, `nn.Fold` and `nn.Unfold`. Each is one number, or one for the height and one for the width. */
export interface FoldOptions {
  /** The spacing of the window's taps; by default 1. */
  dilation?: Dims;
  /** The zeros on both sides of the image; by default 0. */
  padding?: Dims;
  /** How far the window moves at each step; by default 1. */
  stride?: Dims;
}

/** Adds up the windows x[batch, channels * taps, places] into [batch, channels, ...outputSize]. It is the transpose of `nn.Unfold`. */
export const fold: (x: Tensor, outputSize: Dims, kernelSize: Dims, options?: FoldOptions) => Tensor = op('fold', link);

/** @inline */
type Corners = {
  /** Whether -1 and 1 are the centres of the corner pixels, and not their outer edges. */
  alignCorners?: boolean | null;
};

/**
 * Samples x[batch, channels, height, width] at the points grid[batch, rows, columns, 2]. A point is (x, y), each from -1
 * to 1. With a depth in both, it is (x, y, z).
 */
export const gridSample: (
  x: Tensor,
  grid: Tensor,
  options?: Corners & {
    /** By default 'bilinear'. */
    mode?: 'bilinear' | 'nearest' | 'bicubic';
    /** What lies outside the image; by default 'zeros'. */
    paddingMode?: 'zeros' | 'border' | 'reflection';
  },
) => Tensor = op('gridSample', link);

/** The grid with which `gridSample` applies the matrices theta[batch, 2, 3] or [batch, 3, 4], for an output of this size. */
export const affineGrid: (theta: Tensor, size: Shape, options?: Corners) => Tensor = op('affineGrid', link);
