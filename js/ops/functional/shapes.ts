// Ops that take a list of tensors.
import { isTensor, type Tensor } from '../../tensor/tensor.js';
import { op } from '../call.js';
import type { Operand } from '../types.js';
import { link } from './link.js';

/** Joins tensors side by side: vectors along dim 0, and others along dim 1. */
export const hstack: (tensors: readonly Operand[]) => Tensor = op('hstack', link);

/** Joins tensors along dim 0, where a vector is a row. */
export const vstack: (tensors: readonly Operand[]) => Tensor = op('vstack', link);

/** @inline */
type Indexing = {
  /** With 'xy', the first vector runs along dim 1 and the second along dim 0. By default 'ij'. */
  indexing?: 'ij' | 'xy';
};

const grids = op<(...args: unknown[]) => Tensor[]>('meshgrid', link);

/** Each of some vectors, spread over the grid that they span. They come in an array, or one by one. */
export const meshgrid: {
  (tensors: readonly Tensor[], options?: Indexing): Tensor[];
  (...args: Tensor[] | [...Tensor[], Indexing]): Tensor[];
} = (...args: unknown[]) => {
  const count = args.filter(isTensor).length;
  return isTensor(args[0]) ? grids(args.slice(0, count), ...args.slice(count)) : grids(...args);
};
