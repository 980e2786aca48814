// Ops that move elements, and read or write them at positions.
import type { Tensor } from '../tensor/tensor.js';
import { op } from './call.js';
import type { Along, ByKey, Dims, Either, Indices, Operand, Rest, Shape } from './types.js';

/** @inline */
type Bounds = [start?: number | null, end?: number | null, step?: number];

/** The same elements in another shape, where one extent may be -1. */
export const reshape: (x: Operand, shape: Shape) => Tensor = op('reshape');

/** Merges the dims from `startDim` to `endDim`, both included; by default all. */
export const flatten: (
  x: Operand,
  ...rest: Either<[startDim?: number, endDim?: number], ['startDim', 'endDim']>
) => Tensor = op('flatten');

/** Drops dims of extent 1: all of them, or those named. */
export const squeeze: (x: Operand, ...rest: Either<[dim?: Dims], ['dim']>) => Tensor = op('squeeze');

/** Inserts a dim of extent 1. */
export const unsqueeze: (x: Operand, ...rest: Along) => Tensor = op('unsqueeze');

/** Swaps two dims. */
export const transpose: (x: Operand, a: number, b: number) => Tensor = op('transpose');

/** Puts the dims in a new order. */
export const permute: (x: Operand, dims: readonly number[] | ByKey<'dims', readonly number[]>) => Tensor =
  op('permute');

/** Broadcasts to a shape without copying. An extent of -1 stays as it is. */
export const expand: (x: Operand, shape: Shape) => Tensor = op('expand');

/** The elements from `start` up to, but without, `end`. Negative bounds count from the end. */
export const slice: (
  x: Operand,
  ...rest:
    | [dim: number, ...Either<Bounds, ['start', 'end', 'step']>]
    | [options: ByKey<'dim', number> & Partial<ByKey<'start' | 'end', number | null> & ByKey<'step', number>>]
) => Tensor = op('slice');

/** The slice at one index, without that dim. */
export const select: (x: Operand, ...rest: Along<[index: number]>) => Tensor = op('select');

/** Reverses dims. */
export const flip: (x: Operand, dims: Dims | ByKey<'dims', Dims>) => Tensor = op('flip');

/** Shifts elements along a dim, and round to its start; with no dim, in the flattened tensor. */
export const roll: (x: Operand, shift: Dims, ...rest: Either<[dims?: Dims], ['dims']>) => Tensor = op('roll');

/** Tiles the tensor, so many times along each dim. */
export const repeat: (x: Operand, counts: readonly number[]) => Tensor = op('repeat');

/** Joins tensors along a dim, by default the first. */
export const cat: (tensors: readonly Tensor[], ...rest: Either<[dim?: number], ['dim']>) => Tensor = op('cat');

/** Joins tensors of one shape along a new dim, by default the first. */
export const stack: (tensors: readonly Operand[], ...rest: Either<[dim?: number], ['dim']>) => Tensor = op('stack');

/** Cuts a dim into pieces of one size, the last perhaps shorter, or of the sizes listed. */
export const split: (x: Operand, size: Dims, ...rest: Either<[dim?: number], ['dim']>) => Tensor[] = op('split');

/** Pads dims. `pads` has a before and an after for the last dim, then for the one before it, and so on. */
export const pad: (
  x: Operand,
  pads: readonly number[],
  options?: {
    /** What the padding is filled with; by default 0. */
    value?: Operand;
    /** By default 'constant'. The others mirror the elements at an edge, repeat the last, or wrap round. */
    mode?: 'constant' | 'reflect' | 'replicate' | 'circular';
  },
) => Tensor = op('pad');

/** Zeroes what lies above a diagonal of the last two dims. */
export const tril: (x: Operand, ...rest: Either<[diagonal?: number], ['diagonal']>) => Tensor = op('tril');

/** Zeroes what lies below a diagonal of the last two dims. */
export const triu: (x: Operand, ...rest: Either<[diagonal?: number], ['diagonal']>) => Tensor = op('triu');

/** A diagonal of two dims, by default the first two, as a new last dim. */
export const diagonal: (
  x: Operand,
  ...rest: Rest<
    [offset?: number, dim1?: number, dim2?: number],
    {
      /** How far above the main diagonal it lies; by default 0. */
      offset?: number;
      /** The dim of the rows; by default 0. */
      dim1?: number;
      /** The dim of the columns; by default 1. */
      dim2?: number;
    }
  >
) => Tensor = op('diagonal');

/** The slices at a list of positions. */
export const indexSelect: (x: Operand, ...rest: Along<[ids: Indices]>) => Tensor = op('indexSelect');

/** `out[i][j] = x[i][ids[i][j]]`, for dim 1. */
export const gather: (x: Operand, ...rest: Along<[ids: Indices]>) => Tensor = op('gather');

/** `x`, with `src[i][j]` added to `x[i][ids[i][j]]`, for dim 1. */
export const scatterAdd: (x: Operand, ...rest: Along<[ids: Indices, src: Operand]>) => Tensor = op('scatterAdd');

/** The row of the table for each id. */
export const embedding: (
  ids: Indices,
  table: Tensor,
  options?: {
    /** The row that gets no gradient. */
    paddingIdx?: number | null;
    /** Divides each row's gradient by how often its id occurs. */
    scaleGradByFreq?: boolean;
  },
) => Tensor = op('embedding');
