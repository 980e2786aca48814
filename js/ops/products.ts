// The products that PyTorch has a name for.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Either, Operand } from './types.js';

/** @inline */
type Product = (a: Operand, b: Operand) => Tensor;

/** @inline */
type Added = (
  x: Operand,
  a: Tensor,
  b: Tensor,
  options?: {
    /** A factor on `x`; by default 1. With 0, `x` is not read. */
    beta?: number;
    /** A factor on the product; by default 1. */
    alpha?: number;
  },
) => Tensor;

/** The dot product of two vectors. */
export const dot: Product = op('dot');

/** A matrix times a vector. */
export const mv: Product = op('mv');

/** The product of two matrices. */
export const mm: Product = op('mm');

/** The products of two batches of matrices, [batch, n, k] and [batch, k, m]. */
export const bmm: Product = op('bmm');

/** `beta * x + alpha * mm(a, b)`. */
export const addmm: Added = op('addmm');

/** `beta * x + alpha * bmm(a, b)`. */
export const baddbmm: Added = op('baddbmm');

/** `out[i][j] = a[i] * b[j]`, for two vectors. */
export const outer: Product = op('outer');

/** The dot product of each row of `a` with each row of `b`, along their last dims. */
export const inner: Product = op('inner');

/** The Kronecker product: a copy of `b` for each element of `a`, times that element. */
export const kron: Product = op('kron');

/** The cross product along a dim of extent 3, by default the first such. */
export const cross: (a: Operand, b: Operand, ...rest: Either<[dim?: number | null], ['dim']>) => Tensor = op('cross');
