// Convolutions as layers.
import { checkNoMore, checkWhole } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { choice, flag, type Option, oneOf, readCall, whole } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { conv1d, conv2d, convTranspose2d, pad } from '../ops/all.js';
import type { Parameter } from '../ops/state.js';
import type { Dims } from '../ops/types.js';
import type { Conv } from '../ops/windows.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { build, checkExtents, extents, floatDType, type LayerOptions, uniformParameter } from './building.js';
import { dependOnFields } from './fields.js';
import { Module } from './module.js';

// Not #private, which clone() cannot copy.
const OP = Symbol('op');
const CONVOLVE = Symbol('convolve');

interface WindowOptions extends LayerOptions {
  /** How far the window moves at each step; by default 1. */
  stride?: Dims;
  /** The spacing of the window's taps; by default 1. */
  dilation?: Dims;
  /** How many separate groups the channels form; by default 1. */
  groups?: number;
  /** Whether it learns a bias; true by default. */
  bias?: boolean;
}

/** Options of `Conv1d`, `Conv2d` and `Conv3d`. */
export interface ConvOptions extends WindowOptions {
  /** 'same' keeps the size, and 'valid' is no padding. */
  padding?: Dims | 'same' | 'valid';
  /** What the padding is filled with; by default 'zeros'. */
  paddingMode?: 'zeros' | 'reflect' | 'replicate' | 'circular';
}

/** Options of the transposed convolutions. */
export interface ConvTransposeOptions extends WindowOptions {
  /** Taken off both sides of the output; by default 0. */
  padding?: Dims;
  /** Added to one side of the output, to pick among the sizes that a stride leaves open. */
  outputPadding?: Dims;
}

const windowTable = (dims: number) => ({
  stride: extents(dims, 1, 1),
  dilation: extents(dims, 1, 1),
  groups: whole(1),
  bias: flag(true),
  dtype: floatDType,
});

function checkChannels(op: string, channels: { inChannels: number; outChannels: number }, groups: number): void {
  for (const [name, count] of Object.entries(channels)) {
    if (checkWhole(op, name, count, 1) % groups)
      fail('Argument', op, `${name} must be a multiple of groups, but they are ${count} and ${groups}`);
  }
}

const fanIn = (shape: number[]): number => shape.slice(1).reduce((size, extent) => size * extent);

/** A convolution over any number of dims. */
export abstract class Convolution extends Module {
  /** Of shape [outChannels, inChannels / groups, ...kernelSize]. */
  weight!: Parameter;
  /** Of shape [outChannels]; `null` with `bias: false`. */
  bias: Parameter | null = null;
  /** The window's extent, for each spatial dim. */
  readonly kernelSize: readonly number[];
  /** The window's step, for each spatial dim. */
  readonly stride: readonly number[];
  /** What is added to both sides of the input, for each spatial dim. */
  readonly padding: readonly number[] | 'same' | 'valid';
  /** The spacing of the window's taps, for each spatial dim. */
  readonly dilation: readonly number[];
  /** How many separate groups the channels form. */
  readonly groups: number;
  /** What the padding is filled with. */
  readonly paddingMode: NonNullable<ConvOptions['paddingMode']>;
  private readonly [OP]: string;
  private readonly [CONVOLVE]: Conv;

  /** @internal */
  constructor(
    dims: number,
    convolve: Conv,
    /** How many channels the input has. */
    readonly inChannels: number,
    /** How many channels the output has. */
    readonly outChannels: number,
    kernelSize: Dims,
    options: ConvOptions | undefined,
    surplus: unknown[],
  ) {
    super();
    const op = `Conv${dims}d`;
    const padding: Option<number[] | 'same' | 'valid'> = (...args) =>
      (typeof args[2] === 'string' ? oneOf('same', 'valid') : extents(dims, 0, 0))(...args);
    const paddingMode = choice('zeros', 'reflect', 'replicate', 'circular');
    const settings = readCall(op, { inChannels, outChannels, kernelSize }, options, surplus, {
      ...windowTable(dims),
      padding,
      paddingMode,
    });
    this[OP] = op;
    this[CONVOLVE] = convolve;
    this.kernelSize = checkExtents(op, 'kernelSize', kernelSize, dims, 1);
    this.stride = settings.stride;
    this.padding = settings.padding;
    this.dilation = settings.dilation;
    this.groups = settings.groups;
    this.paddingMode = settings.paddingMode;
    checkChannels(op, { inChannels, outChannels }, this.groups);
    if (this.padding === 'same' && this.stride.some((step) => step > 1))
      fail('Argument', op, `padding 'same' needs a stride of 1, but it is [${this.stride.join(', ')}]`);
    const shape = [outChannels, inChannels / this.groups, ...this.kernelSize];
    build(op, this, () => {
      this.weight = uniformParameter(shape, fanIn(shape), settings.dtype);
      if (settings.bias) this.bias = uniformParameter([outChannels], fanIn(shape), settings.dtype);
    });
  }

  forward(x: Tensor, ...surplus: never[]): Tensor {
    checkNoMore(this[OP], surplus);
    dependOnFields(this);
    const { weight, bias, stride, padding, dilation, groups, paddingMode } = this;
    const convolve = this[CONVOLVE];
    // The op says what is wrong with a shape of too few dims.
    if (paddingMode === 'zeros' || padding === 'valid' || checkTensor(this[OP], 'x', x).ndim <= stride.length)
      return convolve(x, weight, bias, { stride, padding, dilation, groups });
    const pads = this.kernelSize.flatMap((size, i) => {
      const total = padding === 'same' ? dilation[i] * (size - 1) : 2 * padding[i];
      return [Math.ceil(total / 2), Math.floor(total / 2)];
    });
    pads.reverse(); // from the last dim, with the odd one after the image
    return within(this[OP], () =>
      convolve(pad(x, pads, { mode: paddingMode }), weight, bias, { stride, dilation, groups }),
    );
  }
}

/** Convolves x[batch, inChannels, length]. */
export class Conv1d extends Convolution {
  constructor(inChannels: number, outChannels: number, kernelSize: Dims, options?: ConvOptions, ...surplus: never[]) {
    super(1, conv1d, inChannels, outChannels, kernelSize, options, surplus);
  }
}

/**
 * Convolves x[batch, inChannels, height, width].
 * @example
 * ```js
 * const layer = new wg.nn.Conv2d(3, 16, 3, { stride: 2, padding: 1 });
 * console.log(layer.forward(wg.randn([8, 3, 28, 28])).shape); // [8, 16, 14, 14]
 * ```
 */
export class Conv2d extends Convolution {
  constructor(inChannels: number, outChannels: number, kernelSize: Dims, options?: ConvOptions, ...surplus: never[]) {
    super(2, conv2d, inChannels, outChannels, kernelSize, options, surplus);
  }
}

/** The transpose of a convolution over any number of dims. */
export abstract class TransposedConvolution extends Module {
  /** Of shape [inChannels, outChannels / groups, ...kernelSize]. */
  weight!: Parameter;
  /** Of shape [outChannels]; `null` with `bias: false`. */
  bias: Parameter | null = null;
  /** The window's extent, for each spatial dim. */
  readonly kernelSize: readonly number[];
  /** The window's step, for each spatial dim. */
  readonly stride: readonly number[];
  /** What is taken off both sides of the output, for each spatial dim. */
  readonly padding: readonly number[];
  /** What is added to one side of the output, for each spatial dim. */
  readonly outputPadding: readonly number[];
  /** The spacing of the window's taps, for each spatial dim. */
  readonly dilation: readonly number[];
  /** How many separate groups the channels form. */
  readonly groups: number;
  private readonly [OP]: string;
  private readonly [CONVOLVE]: Conv<ConvTransposeOptions>;

  /** @internal */
  constructor(
    dims: number,
    convolve: Conv<ConvTransposeOptions>,
    /** How many channels the input has. */
    readonly inChannels: number,
    /** How many channels the output has. */
    readonly outChannels: number,
    kernelSize: Dims,
    options: ConvTransposeOptions | undefined,
    surplus: unknown[],
  ) {
    super();
    const op = `ConvTranspose${dims}d`;
    const table = { ...windowTable(dims), padding: extents(dims, 0, 0), outputPadding: extents(dims, 0, 0) };
    const settings = readCall(op, { inChannels, outChannels, kernelSize }, options, surplus, table);
    this[OP] = op;
    this[CONVOLVE] = convolve;
    this.kernelSize = checkExtents(op, 'kernelSize', kernelSize, dims, 1);
    this.stride = settings.stride;
    this.padding = settings.padding;
    this.outputPadding = settings.outputPadding;
    this.dilation = settings.dilation;
    this.groups = settings.groups;
    checkChannels(op, { inChannels, outChannels }, this.groups);
    const shape = [inChannels, outChannels / this.groups, ...this.kernelSize];
    build(op, this, () => {
      this.weight = uniformParameter(shape, fanIn(shape), settings.dtype);
      if (settings.bias) this.bias = uniformParameter([outChannels], fanIn(shape), settings.dtype);
    });
  }

  forward(x: Tensor, ...surplus: never[]): Tensor {
    checkNoMore(this[OP], surplus);
    dependOnFields(this);
    const { stride, padding, outputPadding, dilation, groups } = this;
    return this[CONVOLVE](x, this.weight, this.bias, { stride, padding, outputPadding, dilation, groups });
  }
}

/** The transpose of `Conv2d`, which makes images larger. */
export class ConvTranspose2d extends TransposedConvolution {
  constructor(
    inChannels: number,
    outChannels: number,
    kernelSize: Dims,
    options?: ConvTransposeOptions,
    ...surplus: never[]
  ) {
    super(2, convTranspose2d, inChannels, outChannels, kernelSize, options, surplus);
  }
}
