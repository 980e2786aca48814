// The layers that pad or resize. A padding is one number, or a before and an after for each dim, from the last.
import { checkWhole, reject } from '../base/checks.js';
import { choice, flag, nullable, type Option, option, readCall, real } from '../base/options.js';
import { interpolate, pad, unflatten } from '../ops/all.js';
import type { Dims, Shape } from '../ops/types.js';
import type { InterpolateOptions } from '../ops/windows.js';
import type { Tensor } from '../tensor/tensor.js';
import { checkCall, Stateless } from './applying.js';
import { checkExtents } from './building.js';

/** An option that is not given, one number, or a list of them. */
const oneOrMore = (check: Option<number | null>) =>
  nullable(
    option(null, (op, name, given) =>
      Array.isArray(given)
        ? Array.from(given, (item) => check(op, name, item ?? NaN) as number)
        : check(op, name, given),
    ),
  );

/** `interpolate` as a module. */
export class Upsample extends Stateless {
  constructor(options?: Omit<InterpolateOptions, 'antialias'>, ...surplus: never[]) {
    const settings = readCall('Upsample', {}, options, surplus, {
      size: oneOrMore((op, name, given) => checkWhole(op, name, given, 1)),
      scaleFactor: oneOrMore(real(null)),
      mode: choice('nearest', 'nearest-exact', 'area', 'linear', 'bilinear', 'trilinear', 'bicubic'),
      alignCorners: nullable(flag(false)),
      recomputeScaleFactor: nullable(flag(false)),
    });
    super('Upsample', (x) => interpolate(x, settings));
  }
}

/** `unflatten` as a module. */
export class Unflatten extends Stateless {
  constructor(dim: number, unflattenedSize: Shape, ...surplus: never[]) {
    const op = 'Unflatten';
    checkCall(op, { dim, unflattenedSize }, surplus);
    checkWhole(op, 'dim', dim, -Infinity);
    if (!Array.isArray(unflattenedSize)) reject(op, 'unflattenedSize', 'an array of sizes', unflattenedSize);
    const sizes = Array.from(unflattenedSize, (size) => checkWhole(op, 'unflattenedSize', size, -1));
    super(op, (x) => unflatten(x, dim, sizes));
  }
}

function padder(
  op: string,
  dims: number,
  mode: 'constant' | 'reflect' | 'replicate' | 'circular',
  given: { padding: Dims; value?: number },
  surplus: unknown[],
) {
  checkCall(op, given, surplus);
  const { padding, value } = { value: 0, ...given };
  if (typeof value !== 'number') reject(op, 'value', 'a number', value);
  const pads = checkExtents(op, 'padding', padding, 2 * dims, -Infinity);
  return [op, (x: Tensor) => pad(x, pads, { mode, value })] as const;
}

/** Pads the last dim with zeros. */
export class ZeroPad1d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('ZeroPad1d', 1, 'constant', { padding }, surplus));
  }
}

/** Pads the last two dims with zeros. */
export class ZeroPad2d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('ZeroPad2d', 2, 'constant', { padding }, surplus));
  }
}

/** Pads the last three dims with zeros. */
export class ZeroPad3d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('ZeroPad3d', 3, 'constant', { padding }, surplus));
  }
}

/** Pads the last dim with a value. */
export class ConstantPad1d extends Stateless {
  constructor(padding: Dims, value: number, ...surplus: never[]) {
    super(...padder('ConstantPad1d', 1, 'constant', { padding, value }, surplus));
  }
}

/** Pads the last two dims with a value. */
export class ConstantPad2d extends Stateless {
  constructor(padding: Dims, value: number, ...surplus: never[]) {
    super(...padder('ConstantPad2d', 2, 'constant', { padding, value }, surplus));
  }
}

/** Pads the last three dims with a value. */
export class ConstantPad3d extends Stateless {
  constructor(padding: Dims, value: number, ...surplus: never[]) {
    super(...padder('ConstantPad3d', 3, 'constant', { padding, value }, surplus));
  }
}

/** Pads the last dim with a mirror image. */
export class ReflectionPad1d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('ReflectionPad1d', 1, 'reflect', { padding }, surplus));
  }
}

/** Pads the last two dims with a mirror image. */
export class ReflectionPad2d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('ReflectionPad2d', 2, 'reflect', { padding }, surplus));
  }
}

/** Pads the last three dims with a mirror image. */
export class ReflectionPad3d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('ReflectionPad3d', 3, 'reflect', { padding }, surplus));
  }
}

/** Pads the last dim by repeating the edge. */
export class ReplicationPad1d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('ReplicationPad1d', 1, 'replicate', { padding }, surplus));
  }
}

/** Pads the last two dims by repeating the edge. */
export class ReplicationPad2d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('ReplicationPad2d', 2, 'replicate', { padding }, surplus));
  }
}

/** Pads the last three dims by repeating the edge. */
export class ReplicationPad3d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('ReplicationPad3d', 3, 'replicate', { padding }, surplus));
  }
}

/** Pads the last dim by wrapping round. */
export class CircularPad1d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('CircularPad1d', 1, 'circular', { padding }, surplus));
  }
}

/** Pads the last two dims by wrapping round. */
export class CircularPad2d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('CircularPad2d', 2, 'circular', { padding }, surplus));
  }
}

/** Pads the last three dims by wrapping round. */
export class CircularPad3d extends Stateless {
  constructor(padding: Dims, ...surplus: never[]) {
    super(...padder('CircularPad3d', 3, 'circular', { padding }, surplus));
  }
}
