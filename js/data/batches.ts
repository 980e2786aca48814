import { flag, readOptions, whole } from '../base/options.js';
import { arange, randperm } from '../ops/making.js';
import type { Tensor } from '../tensor/tensor.js';
import { Examples } from './examples.js';

/** Options of `batches`. */
export interface BatchOptions {
  /** The examples in a batch; 1 by default. */
  batchSize?: number;
  /** Whether each loop takes the examples in a fresh random order, which `manualSeed` fixes. */
  shuffle?: boolean;
  /** Whether to leave out a last batch that is short. */
  dropLast?: boolean;
}

/** Batches that can be looped over any number of times. Each has a part of every tensor. */
export interface Batches<Tensors extends readonly Tensor[] = Tensor[]>
  extends Iterable<{ -readonly [I in keyof Tensors]: Tensor }> {
  /** The number of batches in one loop. */
  readonly length: number;
}

/**
 * Cuts tensors into batches along dim 0, in their own dtypes. A batch need not be freed, and stays valid if it is kept.
 * @example
 * ```js
 * const [images, labels] = [wg.zeros([5, 784]), wg.tensor([0, 1, 2, 3, 4])];
 * const batches = wg.data.batches([images, labels], { batchSize: 2 });
 * console.log(Array.from(batches, ([x, y]) => y.toArray())); // [[0, 1], [2, 3], [4]]
 * ```
 */
export function batches<const Tensors extends readonly Tensor[]>(
  tensors: Tensors,
  options?: BatchOptions,
  ...surplus: never[]
): Batches<Tensors> {
  const table = { batchSize: whole(1), shuffle: flag(false), dropLast: flag(false) };
  const { batchSize, shuffle, dropLast } = readOptions('batches', options, surplus, table);
  const examples = new Examples('batches', 'the tensors', tensors, batchSize, dropLast);
  const all: Batches = {
    length: examples.batchCount,
    [Symbol.iterator]: () => examples.pass(shuffle ? randperm : arange),
  };
  return all as Batches<Tensors>;
}
