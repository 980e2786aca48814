// Systems of equations, and inverses.
import { op } from '../ops/call.js';
import { link } from '../ops/linalg.js';
import type { ByKey, Either, Indices, Operand, Rest } from '../ops/types.js';
import type { Tensor } from '../tensor/tensor.js';
import { type Checked, named } from './common.js';

/** @inline */
type Sided = {
  /** False solves `x @ a = b`. */
  left?: boolean;
};

/** @inline */
type Triangular = {
  /** Takes the diagonal to be all ones, and does not read it. */
  unitriangular?: boolean;
} & Sided &
  Checked;

/**
 * The x for which `a @ x = b`. `b` holds vectors if it is 1-d or has the shape of `a` less its last dim, and else
 * matrices. A singular `a` throws `Singular`.
 * @example
 * ```js
 * const [a, b] = [wg.tensor([[4, 2], [2, 10]]), wg.tensor([6, 12])];
 * console.log(wg.linalg.solve(a, b).toArray()); // [1, 1]
 * ```
 */
export const solve: (a: Tensor, b: Tensor, options?: Sided & Checked) => Tensor = op('solve', link);

/** `solve` for the lower or the `upper` triangle of `a`, and matrices `b`. */
export const solveTriangular: (
  a: Tensor,
  b: Tensor,
  ...rest: [upper: boolean, options?: Triangular] | [options: Triangular & ByKey<'upper', boolean>]
) => Tensor = op('solveTriangular', link);

/** `solve` for matrices `b`, given what `linalg.cholesky` made of the matrix, with the same `upper`. */
export const choleskySolve: (b: Tensor, factor: Tensor, ...rest: Either<[upper?: boolean], ['upper']>) => Tensor = op(
  'choleskySolve',
  link,
);

/** `solve` for matrices `b`, given what `luFactor` made of the matrix. */
export const luSolve: (
  lu: Tensor,
  pivots: Indices,
  b: Tensor,
  options?: {
    /** Solves with the matrix's transpose. */
    adjoint?: boolean;
  } & Sided,
) => Tensor = op('luSolve', link);

/** The inverse. A singular matrix throws `Singular`. To multiply by an inverse, `solve` is faster and more accurate. */
export const inv: (a: Tensor, options?: Checked) => Tensor = op('inv', link);

/**
 * The pseudo-inverse. Singular values up to `rtol` times the largest count as 0. By default that is the dtype's
 * epsilon times the longer side, or 0 if `atol` is positive.
 */
export const pinv: (
  a: Tensor,
  ...rest: Rest<
    [rtol?: Operand | null],
    {
      /** Singular values up to this count as 0 too. */
      atol?: Operand | null;
      /** NumPy's name for `rtol`. */
      rcond?: Operand | null;
      /** Takes `a` to be symmetric, and reads only its lower triangle. */
      hermitian?: boolean;
    },
    ['rtol']
  >
) => Tensor = op('pinv', link);

/**
 * The shortest x that minimises the norm of `a @ x - b`, for `b` as in `solve`. Singular values up to `rcond` times
 * the largest count as 0. By default that is the dtype's epsilon times the longer side.
 */
export const lstsq: (
  a: Tensor,
  b: Tensor,
  ...rest: Rest<
    [rcond?: number | null],
    {
      /** Says which results are given; the others are empty. By default it is 'gelsy'. 'gels' drops no singular value. */
      driver?: 'gelsy' | 'gels' | 'gelsd' | 'gelss' | null;
    },
    ['rcond']
  >
) => {
  /** The x. */
  solution: Tensor;
  /** The sum of the squares of each column of `a @ x - b`, if `a` is tall and the driver is not 'gelsy'. */
  residuals: Tensor;
  /** How many singular values counted, unless the driver is 'gels'. */
  rank: Tensor;
  /** Those of `a`, for 'gelsd' and 'gelss'. */
  singularValues: Tensor;
} = named('lstsq', 'solution', 'residuals', 'rank', 'singularValues');
