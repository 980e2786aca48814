// The layers that exporters spell out in several nodes, each with the one op that does the same.
import { gelu, layerNorm, linear, rmsNorm, scaledDotProductAttention, silu } from '../ops/all.js';
import { hardswish } from '../ops/functional/index.js';
import type { Tensor } from '../tensor/tensor.js';
import { isKnown } from './operator.js';

/**
 * An array is a node, as its op and its operands, or with '|' first, any of the terms after that. A number is that constant.
 * A word stands for the same value wherever it is, and for a constant number if it starts with '#'.
 */
export type Term = string | number | readonly [string, ...Term[]];

/** `fuse` gets what the words stood for. It gives nothing if the shapes are not those of the layer. */
export type Pattern = readonly [
  term: Term,
  fuse: (tensors: Record<string, Tensor>, numbers: Record<string, number>) => Tensor | false,
];

/** The attributes that count as operands after the first, with their defaults. Later opsets have inputs in their place. */
export const SETTINGS: Record<string, Record<string, number> | undefined> = {
  Clip: { min: NaN, max: NaN },
  HardSigmoid: { alpha: 0.2, beta: 0.5 },
  ReduceMean: { axes: NaN, keepdims: 1 },
  Softmax: { axis: NaN },
};

const isLast = (axis: number, x: Tensor) => x.ndim > 0 && (axis === -1 || axis === x.ndim - 1);
const isRow = (row: Tensor | undefined, x: Tensor) => !row || (row.ndim === 1 && row.size === x.shape.at(-1));

function attend({ q, k, v, mask }: Record<string, Tensor>, numbers: Record<string, number>): Tensor | false {
  const { axis, factor = 1, divisor = 1, ofQ = 1, ofK = 1, fill } = numbers;
  const scale = (factor * ofQ * ofK) / divisor;
  const batchOf = (x: Tensor) => `${x.ndim} ${x.shape.slice(0, -2)}`;
  const scores = [...q.shape.slice(0, -1), k.shape[k.ndim - 1]];
  const fits =
    q.ndim > 2 &&
    [q, k, v].every((x) => x.size && batchOf(x) === batchOf(q)) &&
    isLast(axis, q) &&
    scale > 0 &&
    scale < Infinity &&
    (!mask ||
      (mask.ndim &&
        mask.shape.every((n, at) => mask.ndim <= q.ndim && (n === 1 || n === scores.at(at - mask.ndim))))) &&
    !fill;
  if (!fits) return false;
  const y = scaledDotProductAttention(q, k.transpose(-1, -2), v, { attnMask: mask, scale });
  if (!mask || fill === 0) return y;
  // A query that may look nowhere gets zeros from the op, but NaN from a bare softmax.
  const spoilt = mask.detach().amax(-1, { keepdim: true }).mul(0);
  return isKnown(spoilt) && !spoilt.any().item() ? y : y.add(spoilt);
}

/** A function, so that a bundler can drop the table. A node goes to the first pattern that has it. */
export function patterns(): Pattern[] {
  const mean = (x: Term): Term => ['ReduceMean', x, '#axis', 1];
  const deviation = (x: Term): Term => ['Sqrt', ['Add', mean(['|', ['Pow', x, 2], ['Mul', x, x]]), '#eps']];
  const normalised = (x: Term): Term => [
    '|',
    ['Div', x, deviation(x)],
    ['Mul', x, ['|', ['Reciprocal', deviation(x)], ['Div', 1, deviation(x)]]],
  ];
  const maybe = (op: string, x: Term, operand: Term): Term => ['|', [op, x, operand], x];
  const gated = (curve: Term): Term => {
    const gate: Term = ['Add', curve, 1];
    return ['|', ['Mul', ['Mul', 'x', gate], 0.5], ['Mul', ['Mul', 'x', 0.5], gate], ['Mul', ['Mul', gate, 0.5], 'x']];
  };
  const cube: Term = ['|', ['Pow', 'x', 3], ['Mul', ['Mul', 'x', 'x'], 'x']];
  const ramp: Term = ['Clip', ['Add', 'x', 3], 0, 6];
  const product: Term = ['MatMul', maybe('Mul', 'q', '#ofQ'), maybe('Mul', 'k', '#ofK')];
  const scores: Term = ['|', ['Div', product, '#divisor'], maybe('Mul', product, '#factor')];
  const shares: Term = ['Softmax', maybe('Add', scores, 'mask'), '#axis'];
  return [
    [['MatMul', ['|', shares, ['Where', ['IsNaN', shares], '#fill', shares]], 'v'], attend],
    [
      maybe('Add', maybe('Mul', normalised(['Sub', 'x', mean('x')]), 'w'), 'b'),
      ({ x, w, b }, { axis, eps }) =>
        isLast(axis, x) && isRow(w, x) && isRow(b, x) && eps >= 0 && layerNorm(x, x.shape.slice(-1), w, b, { eps }),
    ],
    [
      maybe('Mul', normalised('x'), 'w'),
      ({ x, w }, { axis, eps }) =>
        isLast(axis, x) && isRow(w, x) && eps >= 0 && rmsNorm(x, x.shape.slice(-1), w, { eps }),
    ],
    [gated(['Erf', ['|', ['Div', 'x', Math.SQRT2], ['Mul', 'x', Math.SQRT1_2]]]), ({ x }) => gelu(x)],
    [
      gated(['Tanh', ['Mul', ['Add', 'x', ['Mul', cube, 0.044715]], Math.sqrt(2 / Math.PI)]]),
      ({ x }) => gelu(x, { approximate: 'tanh' }),
    ],
    [['Mul', 'x', ['Sigmoid', maybe('Mul', 'x', 1)]], ({ x }) => silu(x)],
    [
      ['|', ['Div', ['Mul', 'x', ramp], 6], ['Mul', 'x', ['|', ['Div', ramp, 6], ['HardSigmoid', 'x', 1 / 6, 0.5]]]],
      ({ x }) => hardswish(x),
    ],
    [
      ['Add', ['MatMul', 'x', 'w'], 'b'],
      ({ x, w, b }) => w.ndim === 2 && isRow(b, w) && linear(x, w.transpose(0, 1), b),
    ],
  ];
}
