// The activations of the functional family as modules, PReLU, and the dropout of channels.
import { checkNoMore, checkNumber } from '../base/checks.js';
import { readEither, real, whole } from '../base/options.js';
import { full, hardshrink, prelu } from '../ops/all.js';
import * as ops from '../ops/functional/index.js';
import { type Parameter, parameter } from '../ops/state.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { checkCall, Stateless } from './applying.js';
import { build, floatDType, type LayerOptions } from './building.js';
import { declareFields, dependOnFields } from './fields.js';
import { Module } from './module.js';

/** `relu6` as a module. */
export class ReLU6 extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('ReLU6', {}, surplus);
    super('ReLU6', ops.relu6);
  }
}

/** `hardsigmoid` as a module. */
export class Hardsigmoid extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('Hardsigmoid', {}, surplus);
    super('Hardsigmoid', ops.hardsigmoid);
  }
}

/** `hardswish` as a module. */
export class Hardswish extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('Hardswish', {}, surplus);
    super('Hardswish', ops.hardswish);
  }
}

/** `logsigmoid` as a module. */
export class LogSigmoid extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('LogSigmoid', {}, surplus);
    super('LogSigmoid', ops.logsigmoid);
  }
}

/** `mish` as a module. */
export class Mish extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('Mish', {}, surplus);
    super('Mish', ops.mish);
  }
}

/** `selu` as a module. */
export class SELU extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('SELU', {}, surplus);
    super('SELU', ops.selu);
  }
}

/** `softsign` as a module. */
export class Softsign extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('Softsign', {}, surplus);
    super('Softsign', ops.softsign);
  }
}

/** `tanhshrink` as a module. */
export class Tanhshrink extends Stateless {
  constructor(...surplus: never[]) {
    checkCall('Tanhshrink', {}, surplus);
    super('Tanhshrink', ops.tanhshrink);
  }
}

/** `hardtanh` as a module. */
export class Hardtanh extends Stateless {
  constructor(minVal?: number, maxVal?: number);
  constructor(options: {
    /** By default -1. */
    minVal?: number;
    /** By default 1. */
    maxVal?: number;
  });
  constructor(...args: unknown[]) {
    const settings = readEither('Hardtanh', args, { minVal: real(-1, -Infinity), maxVal: real(1, -Infinity) });
    checkNumber('Hardtanh', 'maxVal', settings.maxVal, settings.minVal);
    super('Hardtanh', (x) => ops.hardtanh(x, settings));
  }
}

/** `celu` as a module. */
export class CELU extends Stateless {
  constructor(alpha?: number);
  constructor(options: {
    /** How far below 0 the output can go; by default 1. */
    alpha?: number;
  });
  constructor(...args: unknown[]) {
    const settings = readEither('CELU', args, { alpha: real(1, -Infinity) });
    super('CELU', (x) => ops.celu(x, settings));
  }
}

/** `softshrink` as a module. */
export class Softshrink extends Stateless {
  constructor(lambd?: number);
  constructor(options: {
    /** How far it moves an element; by default 0.5. */
    lambd?: number;
  });
  constructor(...args: unknown[]) {
    const settings = readEither('Softshrink', args, { lambd: real(0.5) });
    super('Softshrink', (x) => ops.softshrink(x, settings));
  }
}

/** `hardshrink` as a module. */
export class Hardshrink extends Stateless {
  constructor(lambd?: number);
  constructor(options: {
    /** The size up to which an element becomes 0; by default 0.5. */
    lambd?: number;
  });
  constructor(...args: unknown[]) {
    const settings = readEither('Hardshrink', args, { lambd: real(0.5, -Infinity) });
    super('Hardshrink', (x) => hardshrink(x, settings));
  }
}

/** `softmin` as a module. */
export class Softmin extends Stateless {
  constructor(dim?: number);
  constructor(options: {
    /** By default the last. */
    dim?: number;
  });
  constructor(...args: unknown[]) {
    const settings = readEither('Softmin', args, { dim: whole(-1, -Infinity) });
    super('Softmin', (x) => ops.softmin(x, settings));
  }
}

/** `glu` as a module. */
export class GLU extends Stateless {
  constructor(dim?: number);
  constructor(options: {
    /** By default the last. */
    dim?: number;
  });
  constructor(...args: unknown[]) {
    const settings = readEither('GLU', args, { dim: whole(-1, -Infinity) });
    super('GLU', (x) => ops.glu(x, settings));
  }
}

/** `threshold` as a module. */
export class Threshold extends Stateless {
  constructor(threshold: number, value: number, ...surplus: never[]) {
    checkCall('Threshold', { threshold, value }, surplus);
    checkNumber('Threshold', 'threshold', threshold, -Infinity);
    checkNumber('Threshold', 'value', value, -Infinity);
    super('Threshold', (x) => ops.threshold(x, threshold, value));
  }
}

/** @inline */
type PReLUOptions = LayerOptions & {
  /** The slope that it starts with; by default 0.25. */
  init?: number;
};

/** `prelu` with slopes that it learns: one, or one for each channel. */
export class PReLU extends Module {
  /** Of shape [numParameters]. */
  weight!: Parameter;
  /** How many slopes it has. */
  readonly numParameters: number;

  constructor(numParameters?: number, options?: PReLUOptions);
  constructor(
    options: PReLUOptions & {
      /** How many slopes it has; by default 1. */
      numParameters?: number;
    },
  );
  constructor(...args: unknown[]) {
    super();
    const table = { numParameters: whole(1), init: real(0.25, -Infinity), dtype: floatDType };
    const { numParameters, init, dtype } = readEither('PReLU', args, table);
    this.numParameters = numParameters;
    build('PReLU', this, () => {
      this.weight = parameter(full([numParameters], init, { dtype }));
    });
  }

  forward(x: Tensor, ...surplus: never[]): Tensor {
    checkNoMore('PReLU', surplus);
    dependOnFields(this);
    return prelu(checkTensor('PReLU', 'x', x), this.weight);
  }
}

/** In training, zeroes each channel with probability `p` and scales the rest up. In evaluation it does nothing. */
export class Dropout2d extends Module {
  /** The probability that a channel is zeroed. */
  readonly p: number;

  constructor(p?: number);
  constructor(options: {
    /** By default 0.5. */
    p?: number;
  });
  constructor(...args: unknown[]) {
    super();
    this.p = readEither('Dropout2d', args, { p: real(0.5, 0, 1) }).p;
    declareFields(this);
  }

  forward(x: Tensor, ...surplus: never[]): Tensor {
    checkNoMore('Dropout2d', surplus);
    dependOnFields(this);
    return ops.dropout2d(checkTensor('Dropout2d', 'x', x), this.p, { training: this.training });
  }
}
