// LSTM, GRU and RNN. The cells that PyTorch has run as the engine's one op, and the others as a scan.
import { scan } from '../../compile/control.js';
import { cat, linear, stack, where, zeros } from '../../ops/all.js';
import { type CellKind, recur } from '../../ops/recur.js';
import type { Tensor } from '../../tensor/tensor.js';
import type { Node, Operators } from '../operator.js';
import { gates } from './activations.js';
import { count, expect } from './dims.js';

type Activation = (x: Tensor) => Tensor;

/** The weights of one direction. Each bias is zeros if the node has none. */
interface Weights {
  w: Tensor;
  r: Tensor;
  wBias: Tensor;
  rBias: Tensor;
  peepholes?: Tensor;
}

/** Gives the next state, from what the input and its bias add to the gates. */
type Step = (terms: Tensor, state: Tensor[], weights: Weights, activations: Activation[]) => Tensor[];

interface Cell {
  /** The default activations. */
  usual: string[];
  /** Where each of the engine's gates is among ONNX's. */
  order: number[];
  /** The engine's cell that does the same with these activations, if there is one. */
  kind(activations: string): CellKind | false;
  step: Step;
}

function lstm(node: Node): Cell {
  const isCoupled = node.flag('input_forget');
  return {
    usual: ['Sigmoid', 'Tanh', 'Tanh'],
    order: [0, 2, 3, 1],
    kind: (names) => names === 'Sigmoid,Tanh,Tanh' && !isCoupled && 'lstm',
    step(terms, [h, c], { r, rBias, peepholes }, [f, g, last]) {
      const sums = terms.add(linear(h, r, rBias)).chunk(4, 1);
      const peeps = peepholes?.chunk(3);
      const gate = (at: number, cell: Tensor) => f(peeps ? sums[at].add(peeps[at].mul(cell)) : sums[at]);
      const input = gate(0, c);
      const next = (isCoupled ? input.neg().add(1) : gate(2, c)).mul(c).add(input.mul(g(sums[3])));
      return [gate(1, next).mul(last(next)), next];
    },
  };
}

function gru(node: Node): Cell {
  const resetsLast = node.flag('linear_before_reset');
  return {
    usual: ['Sigmoid', 'Tanh'],
    order: [1, 0, 2],
    kind: (names) => names === 'Sigmoid,Tanh' && resetsLast && 'gru',
    step(terms, [h], { r, rBias }, [f, g]) {
      const [inputs, rows, biases] = [terms.chunk(3, 1), r.chunk(3), rBias.chunk(3)];
      const recalled = (at: number, state: Tensor) => linear(state, rows[at], biases[at]);
      const [update, reset] = [0, 1].map((at) => f(inputs[at].add(recalled(at, h))));
      return [g(inputs[2].add(resetsLast ? reset.mul(recalled(2, h)) : recalled(2, reset.mul(h)))).lerp(h, update)];
    },
  };
}

const rnn = (): Cell => ({
  usual: ['Tanh'],
  order: [0],
  kind: (names) => (names === 'Tanh' ? 'tanh' : names === 'Relu' && 'relu'),
  step: (terms, [h], { r, rBias }, [f]) => [f(terms.add(linear(h, r, rBias)))],
});

/** Each activation takes the coefficients that it has from the front of two lists. */
function activationsOf(node: Node, names: readonly string[]): Activation[] {
  const lists: Record<string, number[]> = {};
  for (const name of ['alpha', 'beta']) lists[name] = [...node.floats(`activation_${name}`, [])];
  const read = (name: string, fallback: number) => lists[name].shift() ?? fallback;
  return names.map((name) => {
    if (Object.hasOwn(gates, name)) return gates[name](read);
    if (name !== 'Affine' && name !== 'ScaledTanh') node.refuse(`with the activation "${name}" is not supported`);
    const [alpha, beta] = [read('alpha', 1), read('beta', name === 'Affine' ? 0 : 1)];
    return (x) => (name === 'Affine' ? x.mul(alpha).add(beta) : x.mul(beta).tanh().mul(alpha));
  });
}

const layer = (cellOf: (node: Node) => Cell) => (node: Node) => {
  node.ignore('output_sequence');
  const { usual, order, kind, step } = cellOf(node);
  const directions = node.choice('direction', { forward: [false], reverse: [true], bidirectional: [false, true] });
  const names = node.texts(
    'activations',
    directions.flatMap(() => usual),
  );
  if (names.length < directions.length * usual.length) node.refuse('has too few activations');
  const [clip, isBatchFirst, stated] = [node.float('clip', Infinity), node.flag('layout'), node.int('hidden_size', 0)];
  // What is clipped is the input of a gate, and not an LSTM's cell on its way out.
  const activations = activationsOf(node, names).map((f, i) =>
    clip === Infinity || i % usual.length === 2 ? f : (x: Tensor) => f(x.clamp(-clip, clip)),
  );
  const turn = (x: Tensor) => (isBatchFirst ? x.transpose(0, 1) : x);

  /** Each part of the state after each step. Past an example's length, its state stays as it is. */
  function sweep(d: number, x: Tensor, first: Tensor[], weights: Weights, lengths?: Tensor, isRead?: Tensor): Tensor[] {
    const own = <T>(all: readonly T[]) => all.slice(d * usual.length, (d + 1) * usual.length);
    const [reverse, cell] = [directions[d], clip === Infinity && !weights.peepholes && kind(`${own(names)}`)];
    if (cell) {
      const [w, r, wBias, rBias] = [weights.w, weights.r, weights.wBias, weights.rBias].map((each) => {
        const blocks = each.chunk(order.length);
        return cat(order.map((at) => blocks[at]));
      });
      const [termsBias, bias] = cell === 'gru' ? [wBias, rBias] : [wBias.add(rBias)];
      const options = { cell, c0: first[1], bias, lengths, reverse };
      return recur(linear(x, w, termsBias), r, first[0], options).slice(0, first.length);
    }
    const advance = (state: Tensor[], [terms, goes]: Tensor[]): [Tensor[], Tensor[]] => {
      const next = step(terms, state, weights, own(activations)).map((part, i) =>
        goes ? where(goes, part, state[i]) : part,
      );
      return [next, next];
    };
    return scan(advance, first, [linear(x, weights.w, weights.wBias), ...(isRead ? [isRead] : [])], { reverse })[1];
  }

  return (input: Tensor, w: Tensor, r: Tensor, b?: Tensor, lengths?: Tensor, h0?: Tensor, c0?: Tensor, p?: Tensor) => {
    const [x, hidden] = [turn(input), r.shape[2]];
    const [rows, stateShape] = [order.length * hidden, [directions.length, x.shape[1], hidden]];
    expect(
      x.ndim === 3 && `${r.shape}` === `${[directions.length, rows, stated || hidden]}`,
      `the input or the weights of ${node.definition.op} do not fit its attributes`,
    );
    const blank = (...shape: number[]) => zeros(shape, { dtype: x.dtype });
    const starts = [h0, c0]
      .slice(0, order.length === 4 ? 2 : 1)
      .map((part) => (part ? turn(part) : blank(...stateShape)));
    const isRead = lengths && count(x.shape[0]).unsqueeze(1).lt(lengths).unsqueeze(2);
    const cleared = (sequence: Tensor) => (isRead ? where(isRead, sequence, 0) : sequence);
    // An example with no steps ends in a state of zeros.
    const atLeastOne = lengths && where(lengths.eq(0), 1, lengths);
    const ended = (state: Tensor) => (lengths ? where(lengths.gt(0).unsqueeze(1), state, 0) : state);
    const sweeps = directions.map((_, d) => {
      const [wBias, rBias] = (b?.select(0, d) ?? blank(2 * rows)).chunk(2);
      const weights = { w: w.select(0, d), r: r.select(0, d), wBias, rBias, peepholes: p?.select(0, d) };
      const first = starts.map((part) => part.select(0, d));
      return sweep(d, cleared(x), first, weights, atLeastOne, isRead);
    });
    const outputs = sweeps.map(([h]) => cleared(h));
    const y = outputs.length > 1 ? stack(outputs, 1) : outputs[0].unsqueeze(1);
    const lasts = starts.map((_, i) =>
      turn(ended(stack(sweeps.map((parts, d) => parts[i].select(0, directions[d] ? 0 : -1))))),
    );
    return [isBatchFirst ? y.movedim(2, 0) : y, ...lasts];
  };
};

export const recurrent: Operators = {
  LSTM: ['data data data data? fixed? data? data? data?', layer(lstm)],
  GRU: ['data data data data? fixed? data?', layer(gru)],
  RNN: ['data data data data? fixed? data?', layer(rnn)],
};
