// The layers that are an op with its settings, and have no state.
import { checkNoMore, checkNumber, checkWhole, isPlainObject } from '../base/checks.js';
import { choice, readCall, real, whole } from '../base/options.js';
import * as ops from '../ops/all.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { checkCall, Stateless } from './applying.js';
import { declareFields, dependOnFields } from './fields.js';
import { Module } from './module.js';

/** Gives its input back. It holds the place of a layer that was taken out. */
export class Identity extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('Identity', {}, surplus);
    super('Identity', (x) => x);
  }
}

/** `relu` as a module. */
export class ReLU extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('ReLU', {}, surplus);
    super('ReLU', ops.relu);
  }
}

/** `leakyRelu` as a module. */
export class LeakyReLU extends Stateless {
  constructor(negativeSlope = 0.01, ...surplus: never[]) {
    checkCall('LeakyReLU', { negativeSlope }, surplus);
    checkNumber('LeakyReLU', 'the slope', negativeSlope, -Infinity);
    super('LeakyReLU', (x) => ops.leakyRelu(x, { negativeSlope }));
  }
}

/** `elu` as a module. */
export class ELU extends Stateless {
  constructor(
    options?: {
      /** How far below 0 the output can go; by default 1. */
      alpha?: number;
    },
    ...surplus: never[]
  ) {
    const settings = readCall('ELU', {}, options, surplus, { alpha: real(1, -Infinity) });
    super('ELU', (x) => ops.elu(x, settings));
  }
}

/** `gelu` as a module. */
export class GELU extends Stateless {
  constructor(
    options?: {
      /** 'tanh' picks the approximation that GPT-2 uses. By default 'none'. */
      approximate?: 'none' | 'tanh';
    },
    ...surplus: never[]
  ) {
    const settings = readCall('GELU', {}, options, surplus, { approximate: choice('none', 'tanh') });
    super('GELU', (x) => ops.gelu(x, settings));
  }
}

/** `silu` as a module. */
export class SiLU extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('SiLU', {}, surplus);
    super('SiLU', ops.silu);
  }
}

/** `softplus` as a module. */
export class Softplus extends Stateless {
  constructor(
    options?: {
      /** How sharp the bend is; by default 1. */
      beta?: number;
      /** Where `beta * x` is above this, the output is `x`; by default 20. */
      threshold?: number;
    },
    ...surplus: never[]
  ) {
    const settings = readCall('Softplus', {}, options, surplus, {
      beta: real(1, -Infinity),
      threshold: real(20, -Infinity),
    });
    super('Softplus', (x) => ops.softplus(x, settings));
  }
}

/** `sigmoid` as a module. */
export class Sigmoid extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('Sigmoid', {}, surplus);
    super('Sigmoid', ops.sigmoid);
  }
}

/** `tanh` as a module. */
export class Tanh extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('Tanh', {}, surplus);
    super('Tanh', ops.tanh);
  }
}

/** `softmax` as a module. */
export class Softmax extends Stateless {
  constructor(dim = -1, ...surplus: never[]) {
    checkCall('Softmax', { dim }, surplus);
    checkWhole('Softmax', 'dim', dim);
    super('Softmax', (x) => ops.softmax(x, dim));
  }
}

/** `logSoftmax` as a module. */
export class LogSoftmax extends Stateless {
  constructor(dim = -1, ...surplus: never[]) {
    checkCall('LogSoftmax', { dim }, surplus);
    checkWhole('LogSoftmax', 'dim', dim);
    super('LogSoftmax', (x) => ops.logSoftmax(x, dim));
  }
}

/** Merges the dims from `startDim` to `endDim`, both included; by default all but the first. */
export class Flatten extends Stateless {
  constructor(startDim?: number, endDim?: number);
  constructor(options: {
    /** The first dim to merge; by default 1. */
    startDim?: number;
    /** The last dim to merge; by default -1. */
    endDim?: number;
  });
  constructor(...args: unknown[]) {
    const [options, ...surplus] = isPlainObject(args[0])
      ? args
      : [{ startDim: args[0], endDim: args[1] }, ...args.slice(2)];
    const table = { startDim: whole(1, -Infinity), endDim: whole(-1, -Infinity) };
    const { startDim, endDim } = readCall('Flatten', {}, options as object, surplus, table);
    super('Flatten', (x) => ops.flatten(x, startDim, endDim));
  }
}

/** In training, zeroes each element with probability `p` and scales the rest up. In evaluation it does nothing. */
export class Dropout extends Module {
  constructor(
    /** The probability that an element is zeroed; by default 0.5. */
    readonly p = 0.5,
    ...surplus: never[]
  ) {
    checkCall('Dropout', { p }, surplus);
    super();
    checkNumber('Dropout', 'p', p, 0, 1);
    declareFields(this);
  }

  forward(x: Tensor, ...surplus: never[]): Tensor {
    checkNoMore('Dropout', surplus);
    dependOnFields(this);
    return ops.dropout(checkTensor('Dropout', 'x', x), this.p, { training: this.training });
  }
}
