// Layers that carry a state along a sequence.
import { checkWhole, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, type Option, readCall, readOptions, real, type Settings, whole } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { arange, cat, stack, where } from '../ops/all.js';
import type { CellKind } from '../ops/recur.js';
import type { Parameter } from '../ops/state.js';
import { fromData, isList } from '../tensor/from-data.js';
import { checkTensor, isTensor, type Tensor } from '../tensor/tensor.js';
import { build, floatDType, type LayerOptions, uniformParameter } from './building.js';
import { gateCount, type NonlinearityOption, nonlinearityTable, RUN, readState, sweep, type Weights } from './cells.js';
import { dependOnFields } from './fields.js';
import { Module } from './module.js';

// Not #private, which clone() cannot copy.
const OP = Symbol('op');
const CELL = Symbol('cell');
const OUTPUT_SIZE = Symbol('outputSize');
const DIRECTIONS = Symbol('directions');
const RUN_LAYERS = Symbol('runLayers');

/** Options of `GRU`, and most of those of `LSTM` and `RNN`. */
export interface RecurrentOptions extends LayerOptions {
  /** How many layers are stacked; by default 1. */
  numLayers?: number;
  /** Whether the gates learn biases; true by default. */
  bias?: boolean;
  /** Sequences are [batch, length, width] rather than [length, batch, width]. The state's layout stays. */
  batchFirst?: boolean;
  /** Between layers, in training. */
  dropout?: number;
  /** Each layer also reads the sequence backwards, and the two outputs are joined. */
  bidirectional?: boolean;
}

const recurrentTable = () => ({
  numLayers: whole(1, 1, 1000),
  bias: flag(true),
  batchFirst: flag(false),
  dropout: real(0, 0, 1),
  bidirectional: flag(false),
  dtype: floatDType,
});

/** Options of a recurrent layer's `forward`. */
export interface SequenceOptions {
  /**
   * How many steps each example has, from 1 to the padded length, in any order. The steps after those are not read,
   * their outputs are zeros, and the last state is that of the example's own last step, as for PyTorch's packed sequences.
   * As an int32 tensor, it lets one compiled function serve every batch.
   */
  lengths?: Tensor | ArrayLike<number> | null;
}

const lengthsOption: Option<Tensor | undefined> = (op, name, given) => {
  if (given === undefined || given === null) return undefined;
  if (isList(given)) {
    const check = whole(0, 1, 2 ** 31 - 1);
    const lengths = Array.from({ length: given.length }, (_, i) => check(op, `each of ${name}`, given[i] ?? null));
    return fromData(op, lengths, { dtype: 'int32' });
  }
  if (!isTensor(given)) reject(op, name, 'a tensor or an array of whole numbers', given);
  if (given.dtype !== 'int32' && given.dtype !== 'uint8')
    fail('DType', op, `${name} must be int32 or uint8, but is ${given.dtype}. Convert it with to('int32')`);
  return given;
};

/** The weights are fields with PyTorch's names, such as `weight_ih_l0` and `bias_hh_l1_reverse`. */
abstract class Recurrent extends Module {
  [name: `${'weight' | 'bias'}_${string}`]: Parameter;
  /** How many layers are stacked. */
  readonly numLayers: number;
  /** Whether the batch is the first dim of a sequence. */
  readonly batchFirst: boolean;
  /** The share of the values between layers that is dropped in training. */
  readonly dropout: number;
  /** Whether each layer also reads the sequence backwards. */
  readonly bidirectional: boolean;
  private readonly [OP]: string;
  private readonly [CELL]: CellKind;
  private readonly [OUTPUT_SIZE]: number;
  private readonly [DIRECTIONS]: string[];

  /** @internal */
  constructor(
    op: string,
    cell: CellKind,
    /** The width of the input. */
    readonly inputSize: number,
    /** The width of the state. */
    readonly hiddenSize: number,
    settings: Settings<ReturnType<typeof recurrentTable>> & { projSize?: number },
  ) {
    super();
    checkWhole(op, 'inputSize', inputSize, 1);
    checkWhole(op, 'hiddenSize', hiddenSize, 1);
    this.numLayers = settings.numLayers;
    this.batchFirst = settings.batchFirst;
    this.dropout = settings.dropout;
    this.bidirectional = settings.bidirectional;
    this[OP] = op;
    this[CELL] = cell;
    this[OUTPUT_SIZE] = settings.projSize || hiddenSize;
    this[DIRECTIONS] = settings.bidirectional ? ['', '_reverse'] : [''];
    const outputSize = this[OUTPUT_SIZE];
    const rows = gateCount(cell) * hiddenSize;
    const draw = (...shape: number[]) => uniformParameter(shape, hiddenSize, settings.dtype);
    build(op, this, () => {
      for (let layer = 0; layer < this.numLayers; layer++) {
        for (const direction of this[DIRECTIONS]) {
          const id = `l${layer}${direction}`;
          this[`weight_ih_${id}`] = draw(rows, layer ? outputSize * this[DIRECTIONS].length : inputSize);
          this[`weight_hh_${id}`] = draw(rows, outputSize);
          if (settings.bias) for (const source of ['ih', 'hh']) this[`bias_${source}_${id}`] = draw(rows);
          if (outputSize !== hiddenSize) this[`weight_hr_${id}`] = draw(outputSize, hiddenSize);
        }
      }
    });
  }

  /** @internal Gives the last layer's outputs, and each part of the last state. */
  protected [RUN](x: Tensor, state: unknown, options: SequenceOptions | undefined, surplus: never[]): Tensor[] {
    const op = this[OP];
    dependOnFields(this);
    return within(op, () => {
      const { lengths } = readOptions(op, options, surplus, { lengths: lengthsOption });
      const isBatched = checkTensor(op, 'x', x).ndim === 3;
      const [length, ...batch] = isBatched && this.batchFirst ? [x.shape[1], x.shape[0]] : x.shape.slice(0, -1);
      if ((x.ndim !== 2 && !isBatched) || x.shape.at(-1) !== this.inputSize || !length) {
        const wanted = `[${this.batchFirst ? 'batch, length' : 'length, batch'}, ${this.inputSize}]`;
        const given = showShape(x.shape);
        fail(
          'Shape',
          op,
          `x must have the shape ${wanted}, or that without the batch, and a length above 0, but has ${given}`,
        );
      }
      if (lengths && lengths.shape.join() !== batch.join()) {
        const [wanted, given] = [batch, lengths.shape].map(showShape);
        fail('Shape', op, `lengths must have the shape ${wanted}, with one for each example, not ${given}`);
      }
      const widths = this[CELL] === 'lstm' ? [this[OUTPUT_SIZE], this.hiddenSize] : [this[OUTPUT_SIZE]];
      const shapes = widths.map((width) => [this.numLayers * this[DIRECTIONS].length, ...batch, width]);
      const first = readState(op, state, shapes, this.weight_hh_l0);
      if (!isBatched) {
        const [input, ...start] = [x, ...first].map((t) => t.unsqueeze(1));
        return this[RUN_LAYERS](input, start, lengths?.unsqueeze(0)).map((t) => t.squeeze(1));
      }
      const swap = (t: Tensor) => (this.batchFirst ? t.transpose(0, 1) : t);
      const [output, ...last] = this[RUN_LAYERS](swap(x), first, lengths);
      return [swap(output), ...last];
    });
  }

  /** The same, for x[length, batch, width]. */
  private [RUN_LAYERS](x: Tensor, first: Tensor[], lengths: Tensor | undefined): Tensor[] {
    const isRead = lengths && arange(x.shape[0]).unsqueeze(1).lt(lengths).unsqueeze(2);
    const cleared = (t: Tensor) => (isRead ? where(isRead, t, 0) : t);
    // The loop skips the padding, but the gradient of the first weight would multiply it by zero.
    let sequence = cleared(x);
    const last: Tensor[][] = [];
    for (let layer = 0; layer < this.numLayers; layer++) {
      const input = layer ? sequence.dropout(this.dropout, { training: this.training }) : sequence;
      const outputs = this[DIRECTIONS].map((direction) => {
        const weights: Weights = (name) => this[`${name}_l${layer}${direction}`];
        const start = first.map((part) => part.select(0, last.length));
        const reverse = direction !== '';
        const states = within(this[OP], () => sweep(this[CELL], weights, input, start, { lengths, reverse }));
        last.push(states.map((part) => part.select(0, reverse ? 0 : -1)));
        return states[0];
      });
      sequence = outputs.length > 1 ? cat(outputs, -1) : outputs[0];
    }
    return [cleared(sequence), ...first.map((_, part) => stack(last.map((state) => state[part])))];
  }
}

/**
 * Long short-term memory. With `projSize`, each output is projected down to that width.
 * @example
 * ```js
 * const lstm = new wg.nn.LSTM(8, 16, { batchFirst: true });
 * const [output, [h, c]] = lstm.forward(wg.randn([4, 10, 8]));
 * console.log([output.shape, h.shape, c.shape]); // [[4, 10, 16], [1, 4, 16], [1, 4, 16]]
 * ```
 */
export class LSTM extends Recurrent {
  constructor(
    inputSize: number,
    hiddenSize: number,
    options?: RecurrentOptions & {
      /** The width that each output is projected down to; by default 0, for no projection. */
      projSize?: number;
    },
    ...surplus: never[]
  ) {
    const table = { ...recurrentTable(), projSize: whole(0, 0) };
    const settings = readCall('LSTM', { inputSize, hiddenSize }, options, surplus, table);
    if (settings.projSize >= checkWhole('LSTM', 'hiddenSize', hiddenSize, 1))
      reject('LSTM', 'projSize', `less than the hiddenSize of ${hiddenSize}`, settings.projSize);
    super('LSTM', 'lstm', inputSize, hiddenSize, settings);
  }

  /** Gives the outputs and the last state. Each part of a state is [layers * directions, batch, width], and starts as zeros. */
  forward(
    x: Tensor,
    state?: readonly [h0: Tensor, c0: Tensor] | null,
    options?: SequenceOptions,
    ...surplus: never[]
  ): [output: Tensor, state: [h: Tensor, c: Tensor]] {
    const [output, h, c] = this[RUN](x, state, options, surplus);
    return [output, [h, c]];
  }
}

/** Gated recurrent units. */
export class GRU extends Recurrent {
  constructor(inputSize: number, hiddenSize: number, options?: RecurrentOptions, ...surplus: never[]) {
    const settings = readCall('GRU', { inputSize, hiddenSize }, options, surplus, recurrentTable());
    super('GRU', 'gru', inputSize, hiddenSize, settings);
  }

  /** Gives the outputs and the last state. A state is [layers * directions, batch, hiddenSize], and starts as zeros. */
  forward(x: Tensor, h0?: Tensor | null, options?: SequenceOptions, ...surplus: never[]): [output: Tensor, h: Tensor] {
    const [output, h] = this[RUN](x, h0, options, surplus);
    return [output, h];
  }
}

/** An Elman network, whose next state is the activation of a linear function of the input and the state. */
export class RNN extends Recurrent {
  constructor(
    inputSize: number,
    hiddenSize: number,
    options?: RecurrentOptions & NonlinearityOption,
    ...surplus: never[]
  ) {
    const table = { ...recurrentTable(), ...nonlinearityTable() };
    const settings = readCall('RNN', { inputSize, hiddenSize }, options, surplus, table);
    super('RNN', settings.nonlinearity, inputSize, hiddenSize, settings);
  }

  /** Gives the outputs and the last state. A state is [layers * directions, batch, hiddenSize], and starts as zeros. */
  forward(x: Tensor, h0?: Tensor | null, options?: SequenceOptions, ...surplus: never[]): [output: Tensor, h: Tensor] {
    const [output, h] = this[RUN](x, h0, options, surplus);
    return [output, h];
  }
}
