// One step of a recurrent layer, and what such steps have in common with the layers that loop over them.
import { checkNoMore, checkWhole, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { choice, flag, readCall, type Settings } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { linear, zeros } from '../ops/all.js';
import { type CellKind, recur } from '../ops/recur.js';
import type { Parameter } from '../ops/state.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { build, floatDType, type LayerOptions, uniformParameter } from './building.js';
import { dependOnFields } from './fields.js';
import { Module } from './module.js';

// Not #private, which clone() cannot copy.
const OP = Symbol('op');
const CELL = Symbol('cell');

export const RUN = Symbol('run');

/** The weights of a cell, or of one direction of one layer, by PyTorch's names. */
export type Weights = (name: 'weight_ih' | 'weight_hh' | 'weight_hr' | 'bias_ih' | 'bias_hh') => Tensor;

export const gateCount = (cell: CellKind): number => (cell === 'lstm' ? 4 : cell === 'gru' ? 3 : 1);

/** The state after each step of x[length, batch, width]: h, and for an LSTM c. */
export function sweep(
  cell: CellKind,
  weights: Weights,
  x: Tensor,
  [h0, c0]: Tensor[],
  options?: { lengths?: Tensor; reverse?: boolean },
): Tensor[] {
  const [length, batch, width] = x.shape;
  const [first, second] = [weights('bias_ih'), weights('bias_hh')];
  // A GRU's reset gate scales its second bias. Any other cell only adds the two.
  const [termsBias, bias] = cell === 'gru' || !first ? [first, second] : [first.add(second)];
  // The input's terms do not depend on the state, so one product gives them for all the steps.
  const terms = linear(x.reshape([length * batch, width]), weights('weight_ih'), termsBias);
  const settings = { cell, c0, bias, projection: weights('weight_hr'), ...options };
  return recur(terms.reshape([length, batch, terms.shape[1]]), weights('weight_hh'), h0, settings).slice(0, c0 ? 2 : 1);
}

/** The parts of a state as a caller gave it, which are zeros if it gave none. An LSTM's is a pair. */
export function readState(op: string, state: unknown, shapes: number[][], { dtype }: Tensor): Tensor[] {
  if (state === undefined || state === null) return shapes.map((shape) => zeros(shape, { dtype }));
  const parts = shapes.length > 1 ? state : [state];
  if (!Array.isArray(parts) || parts.length !== shapes.length) reject(op, 'the state', 'a pair [h0, c0]', state);
  return shapes.map((shape, i) => {
    const name = i ? 'c0' : 'h0';
    const part = checkTensor(op, name, parts[i]);
    if (part.shape.join() !== shape.join())
      fail('Shape', op, `${name} must have the shape ${showShape(shape)}, not ${showShape(part.shape)}`);
    return part;
  });
}

/** Options of the cells. */
export interface CellOptions extends LayerOptions {
  /** Whether the gates learn biases; true by default. */
  bias?: boolean;
}

/**
 * The option of a plain RNN.
 * @inline
 */
export interface NonlinearityOption {
  /** Its activation; `'tanh'` by default. */
  nonlinearity?: 'tanh' | 'relu';
}

export const nonlinearityTable = () => ({ nonlinearity: choice('tanh', 'relu') });
const cellTable = () => ({ bias: flag(true), dtype: floatDType });

abstract class Cell extends Module {
  /** [gates * hiddenSize, inputSize] */
  weight_ih!: Parameter;
  /** [gates * hiddenSize, hiddenSize] */
  weight_hh!: Parameter;
  /** [gates * hiddenSize], unless `bias` is false. */
  bias_ih?: Parameter;
  /** [gates * hiddenSize], unless `bias` is false. */
  bias_hh?: Parameter;
  private readonly [OP]: string;
  private readonly [CELL]: CellKind;

  /** @internal */
  constructor(
    op: string,
    cell: CellKind,
    /** The width of the input. */
    readonly inputSize: number,
    /** The width of the state. */
    readonly hiddenSize: number,
    { bias, dtype }: Settings<ReturnType<typeof cellTable>>,
  ) {
    super();
    checkWhole(op, 'inputSize', inputSize, 1);
    const rows = gateCount(cell) * checkWhole(op, 'hiddenSize', hiddenSize, 1);
    this[OP] = op;
    this[CELL] = cell;
    const draw = (...shape: number[]) => uniformParameter(shape, hiddenSize, dtype);
    build(op, this, () => {
      this.weight_ih = draw(rows, inputSize);
      this.weight_hh = draw(rows, hiddenSize);
      if (bias) for (const name of ['bias_ih', 'bias_hh'] as const) this[name] = draw(rows);
    });
  }

  /** @internal Gives each part of the next state. */
  protected [RUN](x: Tensor, state: unknown, surplus: never[]): Tensor[] {
    const op = this[OP];
    checkNoMore(op, surplus);
    dependOnFields(this);
    return within(op, () => {
      const { shape, ndim } = checkTensor(op, 'x', x);
      if (ndim < 1 || ndim > 2 || shape.at(-1) !== this.inputSize) {
        const wanted = `[batch, ${this.inputSize}], or that without the batch`;
        fail('Shape', op, `x must have the shape ${wanted}, but has ${showShape(shape)}`);
      }
      const [batch, stateShape] = [ndim > 1 ? shape[0] : 1, [...shape.slice(0, -1), this.hiddenSize]];
      const parts = readState(op, state, Array(this[CELL] === 'lstm' ? 2 : 1).fill(stateShape), this.weight_hh);
      const start = parts.map((part) => part.reshape([batch, this.hiddenSize]));
      const next = sweep(
        this[CELL],
        (name) => Reflect.get(this, name) as Tensor,
        x.reshape([1, batch, this.inputSize]),
        start,
      );
      return next.map((part) => part.reshape(stateShape));
    });
  }
}

/** One step of an `LSTM`. */
export class LSTMCell extends Cell {
  constructor(inputSize: number, hiddenSize: number, options?: CellOptions, ...surplus: never[]) {
    const settings = readCall('LSTMCell', { inputSize, hiddenSize }, options, surplus, cellTable());
    super('LSTMCell', 'lstm', inputSize, hiddenSize, settings);
  }

  /** Gives the next state, for x[batch, inputSize]. Each part of a state is [batch, hiddenSize], and starts as zeros. */
  forward(x: Tensor, state?: readonly [h0: Tensor, c0: Tensor] | null, ...surplus: never[]): [h: Tensor, c: Tensor] {
    const [h, c] = this[RUN](x, state, surplus);
    return [h, c];
  }
}

/** One step of a `GRU`. */
export class GRUCell extends Cell {
  constructor(inputSize: number, hiddenSize: number, options?: CellOptions, ...surplus: never[]) {
    const settings = readCall('GRUCell', { inputSize, hiddenSize }, options, surplus, cellTable());
    super('GRUCell', 'gru', inputSize, hiddenSize, settings);
  }

  /** Gives the next state, for x[batch, inputSize]. A state is [batch, hiddenSize], and starts as zeros. */
  forward(x: Tensor, h0?: Tensor | null, ...surplus: never[]): Tensor {
    return this[RUN](x, h0, surplus)[0];
  }
}

/** One step of an `RNN`. */
export class RNNCell extends Cell {
  constructor(inputSize: number, hiddenSize: number, options?: CellOptions & NonlinearityOption, ...surplus: never[]) {
    const table = { ...cellTable(), ...nonlinearityTable() };
    const settings = readCall('RNNCell', { inputSize, hiddenSize }, options, surplus, table);
    super('RNNCell', settings.nonlinearity, inputSize, hiddenSize, settings);
  }

  /** Gives the next state, for x[batch, inputSize]. A state is [batch, hiddenSize], and starts as zeros. */
  forward(x: Tensor, h0?: Tensor | null, ...surplus: never[]): Tensor {
    return this[RUN](x, h0, surplus)[0];
  }
}
