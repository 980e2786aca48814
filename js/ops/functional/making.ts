// Tensors in the shape of another, complex numbers from their angles, and dropout of whole channels.
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import { maker } from '../leaves.js';
import type { MakeOptions, Operand, Rest } from '../types.js';
import { link } from './link.js';

/** Uniform random numbers in [0, 1), in the shape and dtype of `x`. */
export const randLike: (x: Operand, options?: MakeOptions) => Tensor = maker('randLike', link);

/** Standard normal random numbers, in the shape and dtype of `x`. */
export const randnLike: (x: Operand, options?: MakeOptions) => Tensor = maker('randnLike', link);

/** Zeroes each channel of x[batch, channels, ...] with probability `p`, by default 0.5, and scales the rest up. */
export const dropout2d: (
  x: Operand,
  ...rest: Rest<
    [p?: number],
    {
      /** If false, it does nothing. By default true. */
      training?: boolean;
    },
    ['p']
  >
) => Tensor = op('dropout2d', link);

/** One value throughout, in the shape and dtype of `x`. */
export const fullLike: (x: Operand, value: Operand, options?: MakeOptions) => Tensor = maker('fullLike', link);

/** Complex numbers from their magnitudes and angles. */
export const polar: (abs: Operand, angle: Operand) => Tensor = op('polar', link);
