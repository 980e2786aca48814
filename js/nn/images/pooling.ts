// The pools in one and three dims, and the adaptive ones.
import { flag, readCall } from '../../base/options.js';
import {
  adaptiveAvgPool1d,
  adaptiveAvgPool2d,
  adaptiveAvgPool3d,
  adaptiveMaxPool1d,
  adaptiveMaxPool2d,
  adaptiveMaxPool3d,
  avgPool1d,
  avgPool3d,
  maxPool1d,
  maxPool3d,
  type OutputSize,
} from '../../ops/images/index.js';
import type { Dims } from '../../ops/types.js';
import type { AvgPoolOptions, Maxima, MaxPoolOptions, ReturnIndices } from '../../ops/windows.js';
import type { Tensor } from '../../tensor/tensor.js';
import { checkCall, Stateless } from '../applying.js';
import { checkExtents } from '../building.js';
import { avgPooling, maxPooling } from '../pooling.js';

/** `maxPool1d` as a module. */
export class MaxPool1d<WithIndices extends boolean = false> extends Stateless<Maxima<WithIndices>> {
  constructor(kernelSize: Dims, options?: MaxPoolOptions & ReturnIndices<WithIndices>, ...surplus: never[]) {
    super(...maxPooling<WithIndices>(1, maxPool1d, kernelSize, options, surplus));
  }
}

/** `avgPool1d` as a module. */
export class AvgPool1d extends Stateless {
  constructor(kernelSize: Dims, options?: AvgPoolOptions, ...surplus: never[]) {
    super(...avgPooling(1, avgPool1d, kernelSize, options, surplus));
  }
}

/** `maxPool3d` as a module. */
export class MaxPool3d<WithIndices extends boolean = false> extends Stateless<Maxima<WithIndices>> {
  constructor(kernelSize: Dims, options?: MaxPoolOptions & ReturnIndices<WithIndices>, ...surplus: never[]) {
    super(...maxPooling<WithIndices>(3, maxPool3d, kernelSize, options, surplus));
  }
}

/** `avgPool3d` as a module. */
export class AvgPool3d extends Stateless {
  constructor(kernelSize: Dims, options?: AvgPoolOptions, ...surplus: never[]) {
    super(...avgPooling(3, avgPool3d, kernelSize, options, surplus));
  }
}

function checkOutputSize(op: string, size: OutputSize, dims: number): OutputSize {
  if (!Array.isArray(size)) return checkExtents(op, 'outputSize', size, dims, 1);
  checkExtents(
    op,
    'outputSize',
    size.map((extent) => (extent === null ? 1 : extent)),
    dims,
    1,
  );
  return [...size];
}

function adaptiveMaxPooling<WithIndices>(
  dims: number,
  pool: typeof adaptiveMaxPool1d,
  outputSize: OutputSize,
  options: object | undefined,
  surplus: unknown[],
) {
  const op = `AdaptiveMaxPool${dims}d`;
  const settings = readCall(op, { outputSize }, options, surplus, { returnIndices: flag(false) });
  const size = checkOutputSize(op, outputSize, dims);
  return [op, (x: Tensor) => pool(x, size, settings) as Maxima<WithIndices>] as const;
}

/** `adaptiveAvgPool1d` as a module. */
export class AdaptiveAvgPool1d extends Stateless {
  constructor(outputSize: OutputSize, ...surplus: never[]) {
    checkCall('AdaptiveAvgPool1d', { outputSize }, surplus);
    const size = checkOutputSize('AdaptiveAvgPool1d', outputSize, 1);
    super('AdaptiveAvgPool1d', (x) => adaptiveAvgPool1d(x, size));
  }
}

/** `adaptiveMaxPool1d` as a module. */
export class AdaptiveMaxPool1d<WithIndices extends boolean = false> extends Stateless<Maxima<WithIndices>> {
  constructor(outputSize: OutputSize, options?: ReturnIndices<WithIndices>, ...surplus: never[]) {
    super(...adaptiveMaxPooling<WithIndices>(1, adaptiveMaxPool1d, outputSize, options, surplus));
  }
}

/** `adaptiveAvgPool2d` as a module. */
export class AdaptiveAvgPool2d extends Stateless {
  constructor(outputSize: OutputSize, ...surplus: never[]) {
    checkCall('AdaptiveAvgPool2d', { outputSize }, surplus);
    const size = checkOutputSize('AdaptiveAvgPool2d', outputSize, 2);
    super('AdaptiveAvgPool2d', (x) => adaptiveAvgPool2d(x, size));
  }
}

/** `adaptiveMaxPool2d` as a module. */
export class AdaptiveMaxPool2d<WithIndices extends boolean = false> extends Stateless<Maxima<WithIndices>> {
  constructor(outputSize: OutputSize, options?: ReturnIndices<WithIndices>, ...surplus: never[]) {
    super(...adaptiveMaxPooling<WithIndices>(2, adaptiveMaxPool2d, outputSize, options, surplus));
  }
}

/** `adaptiveAvgPool3d` as a module. */
export class AdaptiveAvgPool3d extends Stateless {
  constructor(outputSize: OutputSize, ...surplus: never[]) {
    checkCall('AdaptiveAvgPool3d', { outputSize }, surplus);
    const size = checkOutputSize('AdaptiveAvgPool3d', outputSize, 3);
    super('AdaptiveAvgPool3d', (x) => adaptiveAvgPool3d(x, size));
  }
}

/** `adaptiveMaxPool3d` as a module. */
export class AdaptiveMaxPool3d<WithIndices extends boolean = false> extends Stateless<Maxima<WithIndices>> {
  constructor(outputSize: OutputSize, options?: ReturnIndices<WithIndices>, ...surplus: never[]) {
    super(...adaptiveMaxPooling<WithIndices>(3, adaptiveMaxPool3d, outputSize, options, surplus));
  }
}
