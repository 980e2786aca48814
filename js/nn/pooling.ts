// The pools in two dims, and what those in other dims share with them.
import { flag, nullable, option, readCall, whole } from '../base/options.js';
import { avgPool2d, maxPool2d } from '../ops/all.js';
import type { Dims } from '../ops/types.js';
import type { AvgPool, AvgPoolOptions, Maxima, MaxPool, MaxPoolOptions, ReturnIndices } from '../ops/windows.js';
import type { Tensor } from '../tensor/tensor.js';
import { Stateless } from './applying.js';
import { checkExtents, extents } from './building.js';

const windowTable = (dims: number) => ({
  stride: option(undefined, extents(dims, 1, 1)),
  padding: extents(dims, 0, 0),
  ceilMode: flag(false),
});

/** What a constructor passes on: the window's size, the options, and any surplus arguments. */
type Call = [kernelSize: Dims, options: object | undefined, surplus: unknown[]];

export function maxPooling<WithIndices>(dims: number, pool: MaxPool, ...[kernelSize, options, surplus]: Call) {
  const op = `MaxPool${dims}d`;
  const table = { ...windowTable(dims), dilation: extents(dims, 1, 1), returnIndices: flag(false) };
  const settings = readCall(op, { kernelSize }, options, surplus, table);
  const size = checkExtents(op, 'kernelSize', kernelSize, dims, 1);
  return [op, (x: Tensor) => pool(x, size, settings) as Maxima<WithIndices>] as const;
}

export function avgPooling(dims: number, pool: AvgPool, ...[kernelSize, options, surplus]: Call) {
  const op = `AvgPool${dims}d`;
  const table = {
    ...windowTable(dims),
    countIncludePad: flag(true),
    divisorOverride: nullable(whole(null, -Infinity)),
  };
  const settings = readCall(op, { kernelSize }, options, surplus, table);
  const size = checkExtents(op, 'kernelSize', kernelSize, dims, 1);
  return [op, (x: Tensor) => pool(x, size, settings)] as const;
}

/** `maxPool2d` as a module. */
export class MaxPool2d<WithIndices extends boolean = false> extends Stateless<Maxima<WithIndices>> {
  constructor(kernelSize: Dims, options?: MaxPoolOptions & ReturnIndices<WithIndices>, ...surplus: never[]) {
    super(...maxPooling<WithIndices>(2, maxPool2d, kernelSize, options, surplus));
  }
}

/** `avgPool2d` as a module. */
export class AvgPool2d extends Stateless {
  constructor(kernelSize: Dims, options?: AvgPoolOptions, ...surplus: never[]) {
    super(...avgPooling(2, avgPool2d, kernelSize, options, surplus));
  }
}
