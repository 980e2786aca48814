// Quantised numbers and their products. Sums are taken in float64, which holds them exactly and has fast kernels.
import { matmul, where } from '../../ops/all.js';
import type { Tensor } from '../../tensor/tensor.js';
import { FLOAT, INT32, UINT8 } from '../model.js';
import type { Node, Operators } from '../operator.js';
import { conv } from './convolutions.js';
import { along, trailing } from './dims.js';
import { giving, RANGES } from './types.js';

/** Gives the function that rounds, adds the zero point, and saturates. */
function rounder(node: Node, type = UINT8): (x: Tensor, zero?: Tensor) => Tensor {
  const [least, most] = RANGES[type] ?? node.refuse(`cannot give the type ${type}`);
  const dtype = giving(node, type);
  return (x, zero) =>
    x
      .round()
      .add(zero ?? 0)
      .clamp(least, most)
      .to(dtype);
}

/** Gives the function that lines up a scale or a zero point with `x`: one for all, for each slice, or for each block. */
function spreader(node: Node): (each: Tensor, x: Tensor) => Tensor {
  const [axis, block] = [node.int('axis', 1), node.int('block_size', 0)];
  return (each, x) => {
    if (each.size === 1) return each.reshape([]);
    return block ? each.repeatInterleave(block, axis).slice(axis, 0, x.shape.at(axis)) : along(each, x, axis);
  };
}

const centred = (x: Tensor, zero?: Tensor) => x.to('float64').sub(zero ?? 0);

/** A vector for the left operand has an entry for each row. */
const byRow = (each: Tensor) => (each.ndim === 1 && each.size > 1 ? each.unsqueeze(1) : each);

/** A vector for the weights has an entry for each channel of the output. */
const byFilter = (each: Tensor, w: Tensor, dim = 0) => trailing(each, each.ndim && w.ndim - 1 - dim);

const product = (a: Tensor, b: Tensor, aZero?: Tensor, bZero?: Tensor) =>
  matmul(centred(a, aZero && byRow(aZero)), centred(b, bZero));

function convolver(node: Node) {
  const f = conv(node);
  return (x: Tensor, w: Tensor, xZero?: Tensor, wZero?: Tensor, b?: Tensor) =>
    f(centred(x, xZero), centred(w, wZero && byFilter(wZero, w)), b?.to('float64'));
}

const QUANTISED_PRODUCT = 'fixed fixed fixed fixed fixed fixed fixed fixed';

export const quantised: Operators = {
  QuantizeLinear: [
    'data fixed fixed?',
    (node) => {
      node.ignore('saturate'); // which is for floats of 8 bits
      if (node.int('precision', 0) > FLOAT) node.refuse('with this precision is not supported');
      const [spread, round] = [spreader(node), rounder(node, node.int('output_dtype', 0) || node.types[2])];
      return (x: Tensor, scale: Tensor, zero?: Tensor) => round(x.div(spread(scale, x)), zero && spread(zero, x));
    },
  ],
  DequantizeLinear: [
    'fixed fixed fixed?',
    (node) => {
      const [spread, dtype] = [spreader(node), giving(node, node.int('output_dtype', 0) || node.types[1])];
      return (x: Tensor, scale: Tensor, zero?: Tensor) =>
        x
          .to(dtype)
          .sub(zero ? spread(zero, x) : 0)
          .mul(spread(scale, x));
    },
  ],
  DynamicQuantizeLinear: [
    'data',
    (node) => {
      const round = rounder(node);
      node.gives(UINT8, FLOAT, UINT8);
      return (x: Tensor) => {
        const least = x.min().clampMax(0);
        const range = x.max().clampMin(0).sub(least);
        const scale = where(range.eq(0), 1, range.div(255));
        const zero = round(least.neg().div(scale));
        return [round(x.div(scale), zero), scale, zero];
      };
    },
  ],
  MatMulInteger: [
    'fixed fixed fixed? fixed?',
    (node) => {
      node.gives(INT32);
      return (...inputs: Parameters<typeof product>) => product(...inputs).to('int32');
    },
  ],
  ConvInteger: [
    'fixed fixed fixed? fixed?',
    (node) => {
      node.gives(INT32);
      const f = convolver(node);
      return (...inputs: Parameters<typeof f>) => f(...inputs).to('int32');
    },
  ],
  QLinearMatMul: [
    QUANTISED_PRODUCT,
    (node) => {
      const round = rounder(node, node.types[7]);
      return (...[a, aScale, aZero, b, bScale, bZero, scale, zero]: Tensor[]) =>
        round(
          product(a, b, aZero, bZero)
            .to('float32')
            .mul(byRow(aScale).mul(bScale).div(byRow(scale))),
          byRow(zero),
        );
    },
  ],
  QLinearConv: [
    `${QUANTISED_PRODUCT} fixed?`,
    (node) => {
      const [f, round] = [convolver(node), rounder(node, node.types[7])];
      return (...[x, xScale, xZero, w, wScale, wZero, scale, zero, b]: Tensor[]) =>
        round(
          f(x, w, xZero, wZero, b)
            .to('float32')
            .mul(xScale.mul(byFilter(wScale, w, 1)).div(scale)),
          zero,
        );
    },
  ],
};
