// Determinants.
import { op } from '../ops/call.js';
import { link } from '../ops/linalg.js';
import type { Tensor } from '../tensor/tensor.js';
import { named } from './common.js';

/** The determinant. Its gradient is right for a singular matrix too. */
export const det: (a: Tensor) => Tensor = op('det', link);

/** The determinant as a sign and a logarithm, which do not overflow. */
export const slogdet: (a: Tensor) => {
  /** 1 or -1, or 0 for a singular matrix. */
  sign: Tensor;
  /** The logarithm of the determinant's magnitude. */
  logabsdet: Tensor;
} = named('slogdet', 'sign', 'logabsdet');

/** The logarithm of the determinant: NaN where that is negative, and -Infinity where it is 0. */
export const logdet: (a: Tensor) => Tensor = op('logdet', link);
