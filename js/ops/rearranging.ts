// PyTorch's other ways to reshape, reorder, cut and copy.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Along, Dims, Either, Indices, Operand, Rest, Shape, Unary } from './types.js';

/** `reshape`. It copies if the strides call for that, where PyTorch would refuse. */
export const view: (x: Operand, shape: Shape) => Tensor = op('view');

/** `reshape` to the shape of another tensor. */
export const reshapeAs: (x: Operand, other: Operand) => Tensor = op('reshapeAs');

/** Turns one dim into several, where one size may be -1. */
export const unflatten: (x: Operand, ...rest: Along<[sizes: Shape]>) => Tensor = op('unflatten');

/** `expand`. */
export const broadcastTo: (x: Operand, shape: Shape) => Tensor = op('broadcastTo');

/** `expand` to the shape of another tensor. */
export const expandAs: (x: Operand, other: Operand) => Tensor = op('expandAs');

/** A copy in memory of its own, which gradients pass through. */
export const clone: Unary = op('clone');

/** The same values. No op needs it, since each takes any strides. */
export const contiguous: Unary = op('contiguous');

/** The transpose of a matrix. A vector or a scalar stays as it is. */
export const t: Unary = op('t');

/** Moves dims to new places, and keeps the others in order. */
export const movedim: (x: Operand, source: Dims, destination: Dims) => Tensor = op('movedim');

/** Turns by `k` right angles, from the first of two dims toward the second; by default once, in [0, 1]. */
export const rot90: (x: Operand, ...rest: Either<[k?: number, dims?: readonly number[]], ['k', 'dims']>) => Tensor =
  op('rot90');

/** `length` elements of a dim, from `start` on. */
export const narrow: (x: Operand, ...rest: Along<[start: number, length: number]>) => Tensor = op('narrow');

/** Cuts a dim, by default the first, into at most so many pieces of one size, the last perhaps shorter. */
export const chunk: (x: Operand, chunks: number, ...rest: Either<[dim?: number], ['dim']>) => Tensor[] = op('chunk');

/** The slice at each index of a dim, by default the first, without that dim. */
export const unbind: (x: Operand, ...rest: Either<[dim?: number], ['dim']>) => Tensor[] = op('unbind');

/** The windows of one size along a dim, `step` apart. A new last dim runs within each. */
export const unfold: (x: Operand, ...rest: Along<[size: number, step: number]>) => Tensor = op('unfold');

/** `repeat`, where the counts of leading dims may be left out. */
export const tile: (x: Operand, dims: readonly number[]) => Tensor = op('tile');

/** Repeats each slice of a dim in place, by one count or by a count for each; with no dim, each element. */
export const repeatInterleave: (
  x: Operand,
  repeats: Indices,
  ...rest: Rest<
    [dim?: number | null],
    {
      /** The sum of the counts. Under `jit` and `vmap`, counts that are traced need it. */
      outputSize?: number;
    },
    ['dim']
  >
) => Tensor = op('repeatInterleave');

/** A matrix with a vector on a diagonal, or that diagonal of a matrix. */
export const diag: (x: Operand, ...rest: Either<[diagonal?: number], ['diagonal']>) => Tensor = op('diag');

/** Puts the last dim on a diagonal of two new dims, by default the last two, among zeros. */
export const diagEmbed: (
  x: Operand,
  ...rest: Either<[offset?: number, dim1?: number, dim2?: number], ['offset', 'dim1', 'dim2']>
) => Tensor = op('diagEmbed');
