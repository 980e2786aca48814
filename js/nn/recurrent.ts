// Layers that carry a state along a sequence.
import { checkNoMore, checkWhole, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, readCall, real, type Settings, whole } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { cat, linear, stack, zeros } from '../ops/all.js';
import type { Parameter } from '../ops/state.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { build, floatDType, type LayerOptions, uniformParameter } from './building.js';
import { dependOnFields } from './fields.js';
import { Module } from './module.js';

const RUN = Symbol('run');

/** Options of `GRU`, and most of those of `LSTM`. */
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

/** What tells one kind of recurrent layer from another. */
interface Cell {
  op: string;
  gates: number;
  /** The name and width of each part of the state. The first is the output. */
  parts: [name: string, width: number][];
  /** The next state, from the gates' terms by the input and by the last output, and the projection if there is one. */
  next(byInput: Tensor, byOutput: Tensor, state: Tensor[], projection: Tensor | undefined): Tensor[];
}

/**
 * The slices along the first dim. The gradient of a slice is as large as what it was cut from, so cutting by halves
 * makes the backward pass cost T log T, where T selects would cost T squared.
 */
function unbind(x: Tensor): Tensor[] {
  const [length] = x.shape;
  return length === 1 ? [x.squeeze(0)] : x.split(Math.ceil(length / 2)).flatMap(unbind);
}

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
  readonly #cell: Cell;
  readonly #directions: string[];

  /** @internal */
  constructor(
    cell: Cell,
    /** The width of the input. */
    readonly inputSize: number,
    /** The width of the state. */
    readonly hiddenSize: number,
    settings: Settings<ReturnType<typeof recurrentTable>>,
  ) {
    super();
    checkWhole(cell.op, 'inputSize', inputSize, 1);
    checkWhole(cell.op, 'hiddenSize', hiddenSize, 1);
    this.numLayers = settings.numLayers;
    this.batchFirst = settings.batchFirst;
    this.dropout = settings.dropout;
    this.bidirectional = settings.bidirectional;
    this.#cell = cell;
    this.#directions = settings.bidirectional ? ['', '_reverse'] : [''];
    const [[, outputSize]] = cell.parts;
    const rows = cell.gates * hiddenSize;
    const draw = (...shape: number[]) => uniformParameter(shape, hiddenSize, settings.dtype);
    build(cell.op, this, () => {
      for (let layer = 0; layer < this.numLayers; layer++) {
        for (const direction of this.#directions) {
          const id = `l${layer}${direction}`;
          this[`weight_ih_${id}`] = draw(rows, layer ? outputSize * this.#directions.length : inputSize);
          this[`weight_hh_${id}`] = draw(rows, outputSize);
          if (settings.bias) for (const source of ['ih', 'hh']) this[`bias_${source}_${id}`] = draw(rows);
          if (outputSize !== hiddenSize) this[`weight_hr_${id}`] = draw(outputSize, hiddenSize);
        }
      }
    });
  }

  /** @internal Gives the last layer's outputs, and each part of the last state. */
  protected [RUN](x: Tensor, given: readonly unknown[] | undefined): [Tensor, Tensor[]] {
    dependOnFields(this);
    const { op } = this.#cell;
    const swap = (t: Tensor) => (t.ndim === 3 && this.batchFirst ? t.transpose(0, 1) : t);
    return within(op, () => {
      let sequence = swap(checkTensor(op, 'x', x));
      if ((x.ndim !== 2 && x.ndim !== 3) || x.shape.at(-1) !== this.inputSize || !sequence.shape[0]) {
        const wanted = `[${this.batchFirst ? 'batch, length' : 'length, batch'}, ${this.inputSize}]`;
        const given = showShape(x.shape);
        fail(
          'Shape',
          op,
          `x must have the shape ${wanted}, or that without the batch, and a length above 0, but has ${given}`,
        );
      }
      const first = this.#firstState(sequence, given);
      const last: Tensor[][] = [];
      for (let layer = 0; layer < this.numLayers; layer++) {
        const input = layer ? sequence.dropout(this.dropout, { training: this.training }) : sequence;
        const outputs = this.#directions.map((direction) => {
          const start = first.map((part) => part.select(0, last.length));
          const [output, end] = within(op, () => this.#sweep(input, start, `l${layer}${direction}`, direction !== ''));
          last.push(end);
          return output;
        });
        sequence = outputs.length > 1 ? cat(outputs, -1) : outputs[0];
      }
      return [swap(sequence), first.map((_, part) => stack(last.map((state) => state[part])))];
    });
  }

  #firstState(sequence: Tensor, given: readonly unknown[] | undefined): Tensor[] {
    const { op, parts } = this.#cell;
    return parts.map(([name, width], i) => {
      const shape = [this.numLayers * this.#directions.length, ...sequence.shape.slice(1, -1), width];
      if (!given) return zeros(shape, { dtype: this.weight_hh_l0.dtype });
      const part = checkTensor(op, name, given[i]);
      if (part.shape.join() !== shape.join())
        fail('Shape', op, `${name} must have the shape ${showShape(shape)}, not ${showShape(part.shape)}`);
      return part;
    });
  }

  /** One layer, in one direction. */
  #sweep(input: Tensor, start: Tensor[], id: string, isReversed: boolean): [Tensor, Tensor[]] {
    // The input's terms do not depend on the state, so one product gives them for all the steps.
    const byInput = unbind(linear(input, this[`weight_ih_${id}`], this[`bias_ih_${id}`]));
    const [weight, bias, projection] = [this[`weight_hh_${id}`], this[`bias_hh_${id}`], this[`weight_hr_${id}`]];
    let state = start;
    const outputs = (isReversed ? byInput.reverse() : byInput).map((terms) => {
      state = within(this.#cell.op, () => this.#cell.next(terms, linear(state[0], weight, bias), state, projection));
      return state[0];
    });
    return [stack(isReversed ? outputs.reverse() : outputs), state];
  }
}

/** Long short-term memory. With `projSize`, each output is projected down to that width. */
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
    const { projSize, ...settings } = readCall('LSTM', { inputSize, hiddenSize }, options, surplus, {
      ...recurrentTable(),
      projSize: whole(0, 0),
    });
    if (projSize >= checkWhole('LSTM', 'hiddenSize', hiddenSize, 1))
      reject('LSTM', 'projSize', `less than the hiddenSize of ${hiddenSize}`, projSize);
    const next: Cell['next'] = (byInput, byOutput, [, memory], projection) => {
      const [input, forget, candidate, output] = byInput.add(byOutput).split(hiddenSize, -1);
      const c = forget.sigmoid().mul(memory).add(input.sigmoid().mul(candidate.tanh()));
      const h = output.sigmoid().mul(c.tanh());
      return [projection ? linear(h, projection) : h, c];
    };
    const parts: Cell['parts'] = [
      ['h0', projSize || hiddenSize],
      ['c0', hiddenSize],
    ];
    super({ op: 'LSTM', gates: 4, parts, next }, inputSize, hiddenSize, settings);
  }

  /** Gives the outputs and the last state. Each part of a state is [layers * directions, batch, width], and starts as zeros. */
  forward(
    x: Tensor,
    state?: readonly [h0: Tensor, c0: Tensor] | null,
    ...surplus: never[]
  ): [output: Tensor, state: [h: Tensor, c: Tensor]] {
    checkNoMore('LSTM', surplus);
    const given = state ?? undefined;
    if (given !== undefined && (!Array.isArray(given) || given.length !== 2))
      reject('LSTM', 'the state', 'a pair [h0, c0]', given);
    const [output, [h, c]] = this[RUN](x, given);
    return [output, [h, c]];
  }
}

/** Gated recurrent units. */
export class GRU extends Recurrent {
  constructor(inputSize: number, hiddenSize: number, options?: RecurrentOptions, ...surplus: never[]) {
    const settings = readCall('GRU', { inputSize, hiddenSize }, options, surplus, recurrentTable());
    const next: Cell['next'] = (byInput, byOutput, [h]) => {
      const [[gatesByInput, newByInput], [gatesByOutput, newByOutput]] = [byInput, byOutput].map((terms) =>
        terms.split(2 * hiddenSize, -1),
      );
      const [reset, update] = gatesByInput.add(gatesByOutput).sigmoid().split(hiddenSize, -1);
      const candidate = newByInput.add(reset.mul(newByOutput)).tanh();
      return [candidate.add(update.mul(h.sub(candidate)))];
    };
    super({ op: 'GRU', gates: 3, parts: [['h0', hiddenSize]], next }, inputSize, hiddenSize, settings);
  }

  /** Gives the outputs and the last state. A state is [layers * directions, batch, hiddenSize], and starts as zeros. */
  forward(x: Tensor, h0?: Tensor | null, ...surplus: never[]): [output: Tensor, h: Tensor] {
    checkNoMore('GRU', surplus);
    const [output, [h]] = this[RUN](x, h0 === undefined || h0 === null ? undefined : [h0]);
    return [output, h];
  }
}
