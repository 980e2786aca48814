// What the functions of linear algebra share.
import { op } from '../ops/call.js';
import { link } from '../ops/linalg.js';
import type { Tensor } from '../tensor/tensor.js';

/**
 * The option of the functions that can meet a singular matrix.
 * @inline
 */
export type Checked = {
  /** False gives infinities or NaN for such a matrix, in the place of a `Singular` error. */
  checkErrors?: boolean;
};

/** The function for an op with several outputs, which gives them under these names. */
export function named<F>(name: string, ...fields: string[]): F {
  const apply = op<(...args: unknown[]) => Tensor[]>(name, link);
  return function withNames(...args: unknown[]) {
    return Object.fromEntries(apply(...args).map((tensor, i) => [fields[i], tensor]));
  } as F;
}
