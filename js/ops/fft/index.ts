// Discrete Fourier transforms, of any length.

import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import { maker } from '../leaves.js';
import type { Dims, Either, MakeOptions, Rest } from '../types.js';
import { link } from './link.js';

/** @inline */
type Scaled = {
  /** Which direction divides by the length: by default 'backward', the inverse. With 'ortho', both divide by its square root. */
  norm?: 'backward' | 'forward' | 'ortho' | null;
};

/** @inline */
type AlongOne = (
  x: Tensor,
  ...rest: Rest<
    [dim?: number],
    Scaled & {
      /** The signal's length. The input is cropped to fit it, or padded with zeros. */
      n?: number | null;
    },
    ['dim']
  >
) => Tensor;

/** @inline */
type AlongMany = (
  x: Tensor,
  ...rest: Rest<
    [dim?: Dims | null],
    Scaled & {
      /** The signal's length along each dim, where -1 keeps the default. The input is cropped to fit, or padded with zeros. */
      s?: Dims | null;
    },
    ['dim']
  >
) => Tensor;

/** @inline */
type Shift = (x: Tensor, ...rest: Either<[dim?: Dims | null], ['dim']>) => Tensor;

/** @inline */
type Frequencies = (n: number, ...rest: Rest<[d?: number], MakeOptions, ['d']>) => Tensor;

/** The Fourier transform along a dim, by default the last. */
export const fft: AlongOne = op('fft', link);

/** `fft` along two dims, by default the last two. */
export const fft2: AlongMany = op('fft2', link);

/** `fft` along several dims: by default all, or as many of the last as `s` has. */
export const fftn: AlongMany = op('fftn', link);

/** The inverse of `fft`. */
export const ifft: AlongOne = op('ifft', link);

/** `ifft` along two dims, by default the last two. */
export const ifft2: AlongMany = op('ifft2', link);

/** `ifft` along several dims: by default all, or as many of the last as `s` has. */
export const ifftn: AlongMany = op('ifftn', link);

/** The transform of a real signal: the bins from 0 to n / 2, of which the others are mirror images. */
export const rfft: AlongOne = op('rfft', link);

/** `rfft` along two dims, by default the last two. Only the last of them is halved. */
export const rfft2: AlongMany = op('rfft2', link);

/** `rfft` along several dims: by default all, or as many of the last as `s` has. Only the last of them is halved. */
export const rfftn: AlongMany = op('rfftn', link);

/** The inverse of `rfft`. By default `n` is even, so give it for a signal of odd length. */
export const irfft: AlongOne = op('irfft', link);

/** `irfft` along two dims, by default the last two. Only the last of them is halved. */
export const irfft2: AlongMany = op('irfft2', link);

/** `irfft` along several dims: by default all, or as many of the last as `s` has. Only the last of them is halved. */
export const irfftn: AlongMany = op('irfftn', link);

/** Rolls the bin of frequency 0 to the middle of some dims, by default all. */
export const fftshift: Shift = op('fftshift', link);

/** The inverse of `fftshift`. */
export const ifftshift: Shift = op('ifftshift', link);

/** The frequency of each bin of `fft`, for `n` samples that are `d` apart; by default 1. */
export const fftfreq: Frequencies = maker('fftfreq', link);

/** The same for `rfft`. */
export const rfftfreq: Frequencies = maker('rfftfreq', link);
