// Ways to give a parameter its first values, with the formulas and defaults of torch.nn.init.
import { checkNoMore, checkNumber, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { choice, oneOf, option, readOptions, real } from '../base/options.js';
import { isFloat } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { full, eye as identity } from '../ops/all.js';
import { assignAll, isState, type State } from '../ops/state.js';
import type { Tensor } from '../tensor/tensor.js';
import { normalAround, normalBetween, orthonormalRows, uniformIn } from './draws.js';

const GAINS = {
  linear: 1,
  conv1d: 1,
  conv2d: 1,
  conv_transpose2d: 1,
  sigmoid: 1,
  tanh: 5 / 3,
  relu: Math.SQRT2,
  leaky_relu: Math.SQRT2,
  selu: 3 / 4,
};

/**
 * What follows a layer: 'linear', 'conv1d', 'conv2d', 'conv_transpose2d', 'sigmoid', 'tanh', 'relu', 'leaky_relu' or
 * 'selu'. Those of two words may be in camelCase.
 */
export type Nonlinearity = keyof typeof GAINS | 'leakyRelu' | 'convTranspose2d';

/** Options of `kaimingUniform` and `kaimingNormal`. */
export interface KaimingOptions {
  /** The slope below zero, for 'leaky_relu'; by default 0. */
  a?: number;
  /** Whether to keep the variance of the forward pass, which is the default, or that of the backward pass. */
  mode?: 'fan_in' | 'fan_out' | 'fanIn' | 'fanOut';
  /** What follows the layer; by default 'leaky_relu'. */
  nonlinearity?: Nonlinearity;
}

const signed = (fallback: number) => real(fallback, -Infinity);
const nonlinearities = () => oneOf(...(Object.keys(GAINS) as (keyof typeof GAINS)[]));

function write<T extends State>(op: string, state: T, make: () => Tensor): T {
  if (!isState(state)) reject(op, 'its target', 'a parameter or a buffer', state);
  within(op, () => assignAll(op, [state], [make()]));
  return state;
}

function draw<T extends State>(op: string, state: T, make: () => Tensor): T {
  return write(op, state, () =>
    isFloat(state.dtype) ? make() : fail('DType', op, `its target must be of floats, but is ${state.dtype}`),
  );
}

/** How many inputs feed each output, and how many outputs each input feeds, for a weight[out, in, ...window]. */
function fansOf(op: string, { shape }: Tensor): { fan_in: number; fan_out: number } {
  if (shape.length < 2) fail('Shape', op, `it needs two dims or more, but the shape is ${showShape(shape)}`);
  const window = shape.slice(2).reduce((size, extent) => size * extent, 1);
  return { fan_in: shape[1] * window, fan_out: shape[0] * window };
}

const uniformWithStd = ({ shape, dtype }: Tensor, std: number): Tensor =>
  uniformIn(shape, -Math.sqrt(3) * std, Math.sqrt(3) * std, dtype);
const normalWithStd = ({ shape, dtype }: Tensor, std: number): Tensor => normalAround(shape, 0, std, dtype);

function xavierStd(op: string, weight: Tensor, options: object | undefined, surplus: unknown[]): number {
  const { gain } = readOptions(op, options, surplus, { gain: real(1) });
  const { fan_in, fan_out } = fansOf(op, weight);
  return gain * Math.sqrt(2 / (fan_in + fan_out));
}

function kaimingStd(op: string, weight: Tensor, options: object | undefined, surplus: unknown[]): number {
  const { a, mode, nonlinearity } = readOptions(op, options, surplus, {
    a: signed(0),
    mode: choice('fan_in', 'fan_out'),
    nonlinearity: option('leaky_relu' as const, nonlinearities()),
  });
  return calculateGain(nonlinearity, { param: a }) / Math.sqrt(fansOf(op, weight)[mode]);
}

/** The factor on a weight's spread that makes up for a nonlinearity. `param` is the slope of 'leaky_relu'. */
export function calculateGain(
  nonlinearity: Nonlinearity,
  options?: {
    /** The slope below zero, for 'leaky_relu'; by default 0.01. */
    param?: number;
  },
  ...surplus: never[]
): number {
  const { param } = readOptions('calculateGain', options, surplus, { param: signed(0.01) });
  const name = nonlinearities()('calculateGain', 'the nonlinearity', nonlinearity);
  return name === 'leaky_relu' ? GAINS[name] / Math.hypot(1, param) : GAINS[name];
}

/** Writes one value throughout. */
export function constant<T extends State>(state: T, value: number, ...surplus: never[]): T {
  checkNoMore('constant', surplus);
  if (typeof value !== 'number') reject('constant', 'the value', 'a number', value);
  return write('constant', state, () => full(state.shape, value, { dtype: state.dtype }));
}

/** Writes zeros. */
export function zeros<T extends State>(state: T, ...surplus: never[]): T {
  checkNoMore('zeros', surplus);
  return write('zeros', state, () => state.zerosLike());
}

/** Writes ones. */
export function ones<T extends State>(state: T, ...surplus: never[]): T {
  checkNoMore('ones', surplus);
  return write('ones', state, () => state.onesLike());
}

/** Writes ones on the diagonal of a matrix, and zeros elsewhere. */
export function eye<T extends State>(state: T, ...surplus: never[]): T {
  checkNoMore('eye', surplus);
  return write('eye', state, () => {
    if (state.ndim !== 2) fail('Shape', 'eye', `it needs a matrix, but the shape is ${showShape(state.shape)}`);
    return identity(state.shape[0], state.shape[1]);
  });
}

/** Writes uniform random numbers from `a` to `b`; by default from 0 to 1. */
export function uniform<T extends State>(
  state: T,
  options?: {
    /** The lower bound; by default 0. */
    a?: number;
    /** The upper bound; by default 1. */
    b?: number;
  },
  ...surplus: never[]
): T {
  const { a, b } = readOptions('uniform', options, surplus, { a: signed(0), b: signed(1) });
  checkNumber('uniform', 'b', b, a);
  return draw('uniform', state, () => uniformIn(state.shape, a, b, state.dtype));
}

/** Writes normal random numbers; by default standard ones. */
export function normal<T extends State>(
  state: T,
  options?: {
    /** The mean; by default 0. */
    mean?: number;
    /** The standard deviation; by default 1. */
    std?: number;
  },
  ...surplus: never[]
): T {
  const { mean, std } = readOptions('normal', options, surplus, { mean: signed(0), std: real(1) });
  return draw('normal', state, () => normalAround(state.shape, mean, std, state.dtype));
}

/** Writes normal random numbers that lie from `a` to `b`, by default from -2 to 2, whatever `std` is. */
export function truncNormal<T extends State>(
  state: T,
  options?: {
    /** The mean before the bounds apply; by default 0. */
    mean?: number;
    /** The standard deviation before the bounds apply; by default 1. */
    std?: number;
    /** The lower bound; by default -2. */
    a?: number;
    /** The upper bound; by default 2. */
    b?: number;
  },
  ...surplus: never[]
): T {
  const table = { mean: signed(0), std: real(1, Number.MIN_VALUE), a: signed(-2), b: signed(2) };
  const { mean, std, a, b } = readOptions('truncNormal', options, surplus, table);
  checkNumber('truncNormal', 'b', b, a);
  return draw('truncNormal', state, () =>
    normalBetween(state.shape, (a - mean) / std, (b - mean) / std)
      .mul(std)
      .add(mean)
      .clamp(a, b),
  );
}

/** Glorot's uniform weights, of variance `2 * gain ** 2 / (fanIn + fanOut)`. */
export function xavierUniform<T extends State>(
  state: T,
  options?: {
    /** A factor on the spread, as `calculateGain` gives it; by default 1. */
    gain?: number;
  },
  ...surplus: never[]
): T {
  return draw('xavierUniform', state, () => uniformWithStd(state, xavierStd('xavierUniform', state, options, surplus)));
}

/** Glorot's normal weights, of variance `2 * gain ** 2 / (fanIn + fanOut)`. */
export function xavierNormal<T extends State>(
  state: T,
  options?: {
    /** A factor on the spread, as `calculateGain` gives it; by default 1. */
    gain?: number;
  },
  ...surplus: never[]
): T {
  return draw('xavierNormal', state, () => normalWithStd(state, xavierStd('xavierNormal', state, options, surplus)));
}

/** He's uniform weights, by default of variance `2 / fanIn`. */
export function kaimingUniform<T extends State>(state: T, options?: KaimingOptions, ...surplus: never[]): T {
  const op = 'kaimingUniform';
  return draw(op, state, () => uniformWithStd(state, kaimingStd(op, state, options, surplus)));
}

/** He's normal weights, by default of variance `2 / fanIn`. */
export function kaimingNormal<T extends State>(state: T, options?: KaimingOptions, ...surplus: never[]): T {
  const op = 'kaimingNormal';
  return draw(op, state, () => normalWithStd(state, kaimingStd(op, state, options, surplus)));
}

/** Writes a random matrix whose rows or columns, whichever are fewer, are orthogonal and of length `gain`. */
export function orthogonal<T extends State>(
  state: T,
  options?: {
    /** A factor on the spread, as `calculateGain` gives it; by default 1. */
    gain?: number;
  },
  ...surplus: never[]
): T {
  const { gain } = readOptions('orthogonal', options, surplus, { gain: real(1) });
  return draw('orthogonal', state, () => {
    const columns = fansOf('orthogonal', state).fan_in;
    const [rows] = state.shape;
    const matrix = rows < columns ? orthonormalRows(rows, columns) : orthonormalRows(columns, rows).transpose(0, 1);
    return matrix.mul(gain).reshape(state.shape);
  });
}
