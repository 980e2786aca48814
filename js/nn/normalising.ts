// The layers that standardise their input.
import { checkNoMore, checkWhole, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, nullable, readCall, real } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { batchNorm, groupNorm, layerNorm, ones, rmsNorm, zeros } from '../ops/all.js';
import { assignAll, buffer, type Parameter, parameter, type State } from '../ops/state.js';
import type { Shape } from '../ops/types.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { build, floatDType, type LayerOptions } from './building.js';
import { dependOnFields } from './fields.js';
import { Module } from './module.js';

// Not #private, which clone() cannot copy.
export const OP = Symbol('op');
export const RANKS = Symbol('ranks');

function checkShape(op: string, shape: Shape | number): number[] {
  if (Array.isArray(shape) && !shape.length) reject(op, 'normalizedShape', 'a number, or an array of some', shape);
  return Array.from(Array.isArray(shape) ? shape : [shape], (extent) => checkWhole(op, 'normalizedShape', extent, 0));
}

/** Standardises over the last dims, which have the shape `normalizedShape`, then scales and shifts. */
export class LayerNorm extends Module {
  /** The scale, of shape `normalizedShape`; `null` with `elementwiseAffine: false`. */
  weight: Parameter | null = null;
  /** The shift, of shape `normalizedShape`; `null` if it learns none. */
  bias: Parameter | null = null;
  /** The shape of the last dims, which it works over. */
  readonly normalizedShape: Shape;
  /** Added to the variance before its root is taken. */
  readonly eps: number;

  constructor(
    normalizedShape: Shape | number,
    options?: LayerOptions & {
      /** Added to the variance before its root is taken; by default 1e-5. */
      eps?: number;
      /** Whether it learns a scale and a shift; true by default. */
      elementwiseAffine?: boolean;
      /** Whether it learns the shift as well as the scale; true by default. */
      bias?: boolean;
    },
    ...surplus: never[]
  ) {
    super();
    const table = { eps: real(1e-5), elementwiseAffine: flag(true), bias: flag(true), dtype: floatDType };
    const { eps, elementwiseAffine, bias, dtype } = readCall('LayerNorm', { normalizedShape }, options, surplus, table);
    this.normalizedShape = checkShape('LayerNorm', normalizedShape);
    this.eps = eps;
    build('LayerNorm', this, () => {
      if (elementwiseAffine) this.weight = parameter(ones(this.normalizedShape, { dtype }));
      if (elementwiseAffine && bias) this.bias = parameter(zeros(this.normalizedShape, { dtype }));
    });
  }

  forward(x: Tensor, ...surplus: never[]): Tensor {
    checkNoMore('LayerNorm', surplus);
    dependOnFields(this);
    return layerNorm(x, this.normalizedShape, this.weight, this.bias, { eps: this.eps });
  }
}

/** Divides by the root mean square over the last dims, then scales. */
export class RMSNorm extends Module {
  /** The scale, of shape `normalizedShape`; `null` with `elementwiseAffine: false`. */
  weight: Parameter | null = null;
  /** The shape of the last dims, which it works over. */
  readonly normalizedShape: Shape;
  /** `null`, the default, stands for the precision of the input's dtype. */
  readonly eps: number | null;

  constructor(
    normalizedShape: Shape | number,
    options?: LayerOptions & {
      /** Added to the mean square before its root is taken; by default the precision of the input's dtype. */
      eps?: number | null;
      /** Whether it learns a scale; true by default. */
      elementwiseAffine?: boolean;
    },
    ...surplus: never[]
  ) {
    super();
    const table = { eps: nullable(real(null)), elementwiseAffine: flag(true), dtype: floatDType };
    const { eps, elementwiseAffine, dtype } = readCall('RMSNorm', { normalizedShape }, options, surplus, table);
    this.normalizedShape = checkShape('RMSNorm', normalizedShape);
    this.eps = eps;
    build('RMSNorm', this, () => {
      if (elementwiseAffine) this.weight = parameter(ones(this.normalizedShape, { dtype }));
    });
  }

  forward(x: Tensor, ...surplus: never[]): Tensor {
    checkNoMore('RMSNorm', surplus);
    dependOnFields(this);
    return rmsNorm(x, this.normalizedShape, this.weight, { eps: this.eps ?? undefined });
  }
}

/** Standardises each group of channels of each example, then scales and shifts by channel. */
export class GroupNorm extends Module {
  /** The scale of each channel; `null` with `affine: false`. */
  weight: Parameter | null = null;
  /** The shift of each channel; `null` with `affine: false`. */
  bias: Parameter | null = null;
  /** Added to the variance before its root is taken. */
  readonly eps: number;

  constructor(
    /** How many groups the channels form. */
    readonly numGroups: number,
    /** How many channels the input has. */
    readonly numChannels: number,
    options?: LayerOptions & {
      /** Added to the variance before its root is taken; by default 1e-5. */
      eps?: number;
      /** Whether it learns a scale and a shift; true by default. */
      affine?: boolean;
    },
    ...surplus: never[]
  ) {
    super();
    const op = 'GroupNorm';
    const table = { eps: real(1e-5), affine: flag(true), dtype: floatDType };
    const { eps, affine, dtype } = readCall(op, { numGroups, numChannels }, options, surplus, table);
    if (checkWhole(op, 'numChannels', numChannels, 1) % checkWhole(op, 'numGroups', numGroups, 1))
      fail('Argument', op, `${numChannels} channels cannot be split into ${numGroups} groups`);
    this.eps = eps;
    build(op, this, () => {
      if (!affine) return;
      this.weight = parameter(ones([numChannels], { dtype }));
      this.bias = parameter(zeros([numChannels], { dtype }));
    });
  }

  forward(x: Tensor, ...surplus: never[]): Tensor {
    checkNoMore('GroupNorm', surplus);
    dependOnFields(this);
    return groupNorm(x, this.numGroups, this.weight, this.bias, { eps: this.eps });
  }
}

/** Options of the batch norms and the instance norms. */
export interface BatchNormOptions extends LayerOptions {
  /** Added to the variance before its root is taken; by default 1e-5. */
  eps?: number;
  /** The share of each batch in the running statistics, by default 0.1. With `null`, all batches count alike. */
  momentum?: number | null;
  /** Whether it learns a scale and a shift. By default a batch norm does, and an instance norm does not. */
  affine?: boolean;
  /** Without running statistics, evaluation too uses the input's own. It has the same default as `affine`. */
  trackRunningStats?: boolean;
}

/** The fields that hold state have PyTorch's spelling, because they are the keys of the state dict. */
export abstract class ChannelNorm extends Module {
  /** The scale of each channel; `null` with `affine: false`. */
  weight: Parameter | null = null;
  /** The shift of each channel; `null` with `affine: false`. */
  bias: Parameter | null = null;
  /** The running mean of each channel; `null` with `trackRunningStats: false`. */
  running_mean: State | null = null;
  /** The running variance of each channel; `null` with `trackRunningStats: false`. */
  running_var: State | null = null;
  /** How many batches the running statistics have seen. */
  num_batches_tracked: State | null = null;
  /** Added to the variance before its root is taken. */
  readonly eps: number;
  /** The share of each batch in the running statistics, or `null` if all count alike. */
  readonly momentum: number | null;
  /** @internal */
  protected readonly [OP]: string;
  /** @internal */
  protected readonly [RANKS]: number[];

  /** @internal */
  constructor(
    op: string,
    ranks: number[],
    /** How many channels the input has. */
    readonly numFeatures: number,
    options: BatchNormOptions | undefined,
    surplus: unknown[],
    isFull = true,
  ) {
    super();
    const { eps, momentum, affine, trackRunningStats, dtype } = readCall(op, { numFeatures }, options, surplus, {
      eps: real(1e-5),
      momentum: nullable(real(0.1, 0, 1)),
      affine: flag(isFull),
      trackRunningStats: flag(isFull),
      dtype: floatDType,
    });
    const shape = [checkWhole(op, 'numFeatures', numFeatures, 1)];
    this[OP] = op;
    this[RANKS] = ranks;
    this.eps = eps;
    this.momentum = momentum;
    build(op, this, () => {
      if (affine) {
        this.weight = parameter(ones(shape, { dtype }));
        this.bias = parameter(zeros(shape, { dtype }));
      }
      if (trackRunningStats) {
        this.running_mean = buffer(zeros(shape, { dtype }));
        this.running_var = buffer(ones(shape, { dtype }));
        this.num_batches_tracked = buffer(0, { dtype: 'int32' });
      }
    });
  }
}

abstract class BatchNorm extends ChannelNorm {
  forward(x: Tensor, ...surplus: never[]): Tensor {
    const op = this[OP];
    checkNoMore(op, surplus);
    dependOnFields(this);
    if (!this[RANKS].includes(checkTensor(op, 'x', x).ndim) || x.shape[1] !== this.numFeatures) {
      const wanted = `${this[RANKS].join(' or ')} dims, with ${this.numFeatures} channels in dim 1`;
      fail('Shape', op, `x must have ${wanted}, but has the shape ${showShape(x.shape)}`);
    }
    const { weight, bias, running_mean: mean, running_var: variance, num_batches_tracked: count, momentum, eps } = this;
    if (x.size === this.numFeatures && (!count || this.training)) {
      const why = `training needs more than one value for each channel, but x has the shape ${showShape(x.shape)}`;
      fail(
        'Shape',
        op,
        `${why}. If it is an epoch's last batch, set dropLast: true. Else use a larger batch, or eval()`,
      );
    }
    if (!mean || !variance || !count) return batchNorm(x, null, null, weight, bias, { training: true, eps });
    if (!this.training) return batchNorm(x, mean, variance, weight, bias, { eps });
    return within(op, () => {
      // The op's momentum is a fixed number. For a plain average it gives the batch's statistics whole, to be blended in.
      const before = [mean.detach(), variance.detach()];
      const y = batchNorm(x, mean, variance, weight, bias, { training: true, momentum: momentum ?? 1, eps });
      assignAll(op, [count], [count.add(1)]);
      if (momentum === null) {
        const blended = [mean, variance].map((seen, i) => seen.sub(before[i]).div(count).add(before[i]));
        assignAll(op, [mean, variance], blended);
      }
      return y;
    });
  }
}

/** Standardises each channel of x[batch, channels] or x[batch, channels, length], and keeps running statistics for `eval()`. */
export class BatchNorm1d extends BatchNorm {
  constructor(numFeatures: number, options?: BatchNormOptions, ...surplus: never[]) {
    super('BatchNorm1d', [2, 3], numFeatures, options, surplus);
  }
}

/** Standardises each channel of x[batch, channels, height, width], and keeps running statistics for `eval()`. */
export class BatchNorm2d extends BatchNorm {
  constructor(numFeatures: number, options?: BatchNormOptions, ...surplus: never[]) {
    super('BatchNorm2d', [4], numFeatures, options, surplus);
  }
}

/** Standardises each channel of x[batch, channels, depth, height, width], and keeps running statistics for `eval()`. */
export class BatchNorm3d extends BatchNorm {
  constructor(numFeatures: number, options?: BatchNormOptions, ...surplus: never[]) {
    super('BatchNorm3d', [5], numFeatures, options, surplus);
  }
}
