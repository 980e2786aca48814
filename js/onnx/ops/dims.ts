// What the operators share for dims, shapes and positions.
import { showShape } from '../../base/checks.js';
import { fail } from '../../base/errors.js';
import type { DType } from '../../engine/dtype.js';
import { arange, where } from '../../ops/all.js';
import { tensor } from '../../tensor/from-data.js';
import type { Tensor } from '../../tensor/tensor.js';

export type Numbers = readonly number[];

export function expect(holds: unknown, what: string): asserts holds {
  if (!holds) fail('Shape', 'onnx', what);
}

const MOST_ON_THE_HOST = 2 ** 22;

/** An array that the host fills. Its length comes from the file, so it has a limit. */
export function times<T>(length: number, make: (i: number) => T): T[] {
  if (length > MOST_ON_THE_HOST)
    fail('Limit', 'onnx', `an operator may work out ${MOST_ON_THE_HOST} positions at most`);
  return Array.from({ length }, (_, i) => make(i));
}

export const dimsOf = (x: Tensor): number[] => x.shape.map((_, dim) => dim);

/** An axis, counted from the start. */
export function dimOf(axis: number, rank: number): number {
  expect(axis >= -rank && axis < rank, `the axis ${axis} is out of range for ${rank} dims`);
  return axis < 0 ? axis + rank : axis;
}

/** The dims that `axes` names, by default all, for which `values` must have `each` entries apiece. */
export function dimsFor(x: Tensor, axes: Numbers | undefined, values: Numbers, each = 1): number[] {
  const dims = axes?.map((axis) => dimOf(axis, x.ndim)) ?? dimsOf(x);
  const fits = values.length === each * new Set(dims).size && values.length === each * dims.length;
  expect(fits, `${showShape(values)} does not fit the dims ${showShape(dims)} of the shape ${showShape(x.shape)}`);
  return dims;
}

/** `x`, with `count` more dims of extent 1 at its end. */
export const trailing = (x: Tensor, count: number): Tensor => x.reshape([...x.shape, ...times(count, () => 1)]);

/** A vector, shaped to broadcast along one dim of `x`. */
export const along = (vector: Tensor, x: Tensor, axis: number): Tensor =>
  trailing(vector, x.ndim - 1 - dimOf(axis, x.ndim));

export const constant = (values: Numbers | number, dtype: DType = 'int32'): Tensor => tensor(values, { dtype });

export const count = (length: number, dtype: DType = 'int32'): Tensor => arange(length, { dtype });

/** Positions that may count from the end. One that is out of range stays so. */
export const fromStart = (ids: Tensor, extent: number): Tensor => where(ids.lt(0), ids.add(extent), ids);

/** Pads the last dims, by all their befores and then all their afters. A negative pad crops. */
export function padded(x: Tensor, pads: Numbers, options?: Parameters<Tensor['pad']>[1]): Tensor {
  const rank = pads.length / 2;
  const pairs = times(rank, (d) => [pads[rank - 1 - d], pads[2 * rank - 1 - d]]);
  while (pairs.at(-1)?.every((pad) => !pad)) pairs.pop();
  return pairs.length ? x.pad(pairs.flat(), options) : x;
}
