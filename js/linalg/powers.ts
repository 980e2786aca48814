// The exponential of a matrix, and its powers.
import { op } from '../ops/call.js';
import { link } from '../ops/linalg.js';
import type { Tensor } from '../tensor/tensor.js';

/** The exponential of a square matrix: the sum of aᵏ / k!. */
export const matrixExp: (a: Tensor) => Tensor = op('matrixExp', link);

/** A square matrix to a whole power. A negative one is a power of the inverse. */
export const matrixPower: (a: Tensor, n: number) => Tensor = op('matrixPower', link);
