// Ops that move or resample the pixels of an image.
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import { link } from './link.js';

/** Turns x[..., channels * factor^2, height, width] into [..., channels, height * factor, width * factor]. */
export const pixelShuffle: (x: Tensor, factor: number) => Tensor = op('pixelShuffle', link);

/** The inverse of `pixelShuffle`. */
export const pixelUnshuffle: (x: Tensor, factor: number) => Tensor = op('pixelUnshuffle', link);
