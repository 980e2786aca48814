// The special functions that are not methods.
import { op } from '../call.js';
import type { Unary } from '../types.js';
import { link } from './link.js';

/** The distribution function of the standard normal distribution. */
export const ndtr: Unary = op('ndtr', link);

/** The inverse of `ndtr`. */
export const ndtri: Unary = op('ndtri', link);

/** The logarithm of `ndtr`, accurate far into both tails. */
export const logNdtr: Unary = op('logNdtr', link);

/** `exp(-|x|) * i0(x)`, which does not overflow. */
export const i0e: Unary = op('i0e', link);

/** The modified Bessel function of the first kind, of order 1. */
export const i1: Unary = op('i1', link);

/** `exp(-|x|) * i1(x)`, which does not overflow. */
export const i1e: Unary = op('i1e', link);
