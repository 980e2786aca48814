// The ops that wg.distributions is built on.
import type { Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import { link } from './link.js';

/** The logarithm of a draw from Gamma(x, 1), for each element. It has a first derivative by `x`. */
export const logGammaDraw: (x: Tensor) => Tensor = op('logGammaDraw', link);

/** A draw from Poisson(x), for each element. */
export const poissonDraw: (x: Tensor) => Tensor = op('poissonDraw', link);

/** Throws `Argument` with the claim, and the first element of `x` at fault, unless `holds` is true everywhere. */
export const validate: (x: Tensor, holds: Tensor, caller: string, claim: string) => Tensor = op('validate', link);
