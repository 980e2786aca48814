// The short-time Fourier transform.

import { fail } from '../../base/errors.js';
import { isComplex } from '../../engine/dtype.js';
import { Tensor } from '../../tensor/tensor.js';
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
  /**
   * Whether there are only the bins from 0 to `nFft / 2`. By default `stft` does so if the signal and the window are
   * real, and `istft` tells it from the shape.
   */
  onesided?: boolean | null;
};

/**
 * To the op, `onesided` means "where that is possible", which is the default. A caller who asks for it by name is
 * refused where `obstacle` gives a reason.
 */
function framedOp<F>(name: string, obstacle: (x: Tensor, nFft: number, options: Framing) => string | false): F {
  const apply = op(name, link);
  return function framed(...args: unknown[]) {
    const [x, nFft, options] = args as [unknown, number, Framing?];
    const reason = options?.onesided === true && x instanceof Tensor && obstacle(x, nFft, options);
    return reason ? fail('Argument', name, `onesided cannot be true, since ${reason}`) : apply(...args);
  } as F;
}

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
) => Tensor = framedOp(
  'stft',
  (x, _nFft, { window }) =>
    [x, window].some((t) => t instanceof Tensor && isComplex(t.dtype)) && 'the signal or the window is complex',
);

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
) => Tensor = framedOp('istft', (x, nFft, { returnComplex }: Framing & { returnComplex?: boolean }) =>
  returnComplex ? 'the signal is complex' : nFft > 2 && x.shape.at(-2) === nFft && `x has all ${nFft} bins`,
);

/** The Hann window. By default it is `periodic`: the symmetric one of length n + 1, without its last element. */
export const hannWindow: (n: number, ...rest: Rest<[periodic?: boolean], MakeOptions, ['periodic']>) => Tensor = maker(
  'hannWindow',
  link,
);
