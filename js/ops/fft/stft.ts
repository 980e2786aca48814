// The short-time Fourier transform.

import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import { maker } from '../leaves.js';
import type { MakeOptions, Rest } from '../types.js';
import { link } from './link.js';

/** @inline */
type Framing = {
  /** How far apart the frames start; by default a quarter of `nFft`. */
  hopLength?: number | null;
  /** The window's length; by default `nFft`. A shorter window stands in the middle of its frame. */
  winLength?: number | null;
  /** What each frame is multiplied by; by default ones. */
  window?: Tensor | null;
  /** Whether the signal is padded, so that frame t is centred on sample `t * hopLength`; by default true. */
  center?: boolean;
  /** Whether the bins are divided by the square root of `nFft`. */
  normalized?: boolean;
  /** Whether a real signal has only the bins from 0 to `nFft / 2`; by default true. `istft` tells that from the shape. */
  onesided?: boolean | null;
};

/** The transforms of overlapping frames of x[length] or x[batch, length], as [bins, frames] or [batch, bins, frames]. */
export const stft: (
  x: Tensor,
  nFft: number,
  options?: Framing & {
    /** How `center` pads; by default 'reflect'. */
    padMode?: 'constant' | 'reflect' | 'replicate' | 'circular';
    /** By default true. False gives the real and imaginary parts as a last dim. */
    returnComplex?: boolean | null;
    /** Without `center`, starts the first window at the first sample, where by default the first frame starts. */
    alignToWindow?: boolean | null;
  },
) => Tensor = op('stft', link);

/** The inverse of `stft`, given the same options. */
export const istft: (
  x: Tensor,
  nFft: number,
  options?: Framing & {
    /** The signal's length. The result is cropped to it, or padded with zeros. */
    length?: number | null;
    /** Whether the signal is complex, which takes all the bins. */
    returnComplex?: boolean;
  },
) => Tensor = op('istft', link);

/** The Hann window. By default it is `periodic`: the symmetric one of length n + 1, without its last element. */
export const hannWindow: (n: number, ...rest: Rest<[periodic?: boolean], MakeOptions, ['periodic']>) => Tensor = maker(
  'hannWindow',
  link,
);
