// Factorisations.
import { op } from '../ops/call.js';
import { link } from '../ops/linalg.js';
import type { Either } from '../ops/types.js';
import type { Tensor } from '../tensor/tensor.js';
import { type Checked, named } from './common.js';

/**
 * The lower triangle L for which `a = L @ Lᵀ`. It reads only that triangle of `a`, and its gradient is symmetric. A
 * matrix that is not positive definite throws `Singular`.
 */
export const cholesky: (
  a: Tensor,
  options?: {
    /** Reads the upper triangle, and gives Lᵀ. */
    upper?: boolean;
  } & Checked,
) => Tensor = op('cholesky', link);

/** The LU factorisation, in the form that `luSolve` takes. A zero pivot throws `Singular`. */
export const luFactor: (
  a: Tensor,
  options?: {
    /** False swaps no rows. */
    pivot?: boolean;
  } & Checked,
) => {
  /** U, and below its diagonal L, whose own diagonal is all ones. */
  LU: Tensor;
  /** For each row in turn, the row that it was swapped with, counting from 1. */
  pivots: Tensor;
} = named('luFactor', 'LU', 'pivots');

/** `a = Q @ R`. The mode 'complete' makes Q square, and 'r' leaves it empty; by default it is 'reduced'. */
export const qr: (
  a: Tensor,
  ...rest: Either<[mode?: 'reduced' | 'complete' | 'r'], ['mode']>
) => {
  /** Orthonormal columns. */
  Q: Tensor;
  /** An upper triangle. */
  R: Tensor;
} = named('qr', 'Q', 'R');

/** The eigenvalues and eigenvectors of a symmetric matrix. It reads the lower triangle, or the upper one for 'U'. */
export const eigh: (
  a: Tensor,
  ...rest: Either<[UPLO?: 'L' | 'U'], ['UPLO']>
) => {
  /** From the smallest. */
  eigenvalues: Tensor;
  /** One in each column, with its largest element positive. */
  eigenvectors: Tensor;
} = named('eigh', 'eigenvalues', 'eigenvectors');

/** The eigenvalues of `eigh` alone. */
export const eigvalsh: (a: Tensor, ...rest: Either<[UPLO?: 'L' | 'U'], ['UPLO']>) => Tensor = op('eigvalsh', link);

/** `a = U @ diag(S) @ Vh`. U and Vh are square unless `fullMatrices` is false, which gives one vector for each value. */
export const svd: (
  a: Tensor,
  ...rest: Either<[fullMatrices?: boolean], ['fullMatrices']>
) => {
  /** The left singular vectors, as columns. */
  U: Tensor;
  /** The singular values, from the largest. */
  S: Tensor;
  /** The right singular vectors, as rows. */
  Vh: Tensor;
} = named('svd', 'U', 'S', 'Vh');

/** The singular values alone, from the largest. */
export const svdvals: (a: Tensor) => Tensor = op('svdvals', link);
