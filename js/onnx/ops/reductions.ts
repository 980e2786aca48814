// Reductions, running sums and order.
import { isFloat } from '../../engine/dtype.js';
import * as wg from '../../ops/all.js';
import type { Tensor } from '../../tensor/tensor.js';
import { INT64 } from '../model.js';
import type { Operator, Operators } from '../operator.js';
import { dimOf, dimsOf, type Numbers } from './dims.js';
import { RANGES } from './types.js';

type Reduce = (x: Tensor, dims: Numbers, options: { keepdim: boolean }) => Tensor;

const reduction = (f: Reduce): Operator => [
  'data axes?',
  (node) => {
    const [keepdim, mayBeIdle] = [node.flag('keepdims', true), node.flag('noop_with_empty_axes')];
    return (x: Tensor, axes: Numbers = []) => {
      // Over no dims, it still takes the square or the logarithm.
      const y = mayBeIdle && !axes.length ? f(x.unsqueeze(0), [0], { keepdim: false }) : f(x, axes, { keepdim });
      return y.dtype === x.dtype ? y : y.to(x.dtype);
    };
  },
];

const inFloats = (f: Reduce) => reduction((x, ...rest) => f(isFloat(x.dtype) ? x : x.to('float64'), ...rest));

/** Over no elements, it gives the far end of the type. */
const extreme = (f: Reduce, side: 0 | 1): Operator => [
  'data axes?',
  (node) => {
    const far = RANGES[node.results[0]]?.[side] ?? (side ? Infinity : -Infinity);
    return reduction((x, ...rest) =>
      x.size
        ? f(x, ...rest)
        : x
            .to('float64')
            .sum(...rest)
            .add(x.dtype === 'bool' ? side : far),
    )[1](node);
  },
];

const position = (f: typeof wg.argmax): Operator => [
  'data',
  (node) => {
    node.gives(INT64);
    const [axis, keepdim, takesLast] = [
      node.int('axis', 0),
      node.flag('keepdims', true),
      node.flag('select_last_index'),
    ];
    return (x: Tensor) =>
      takesLast
        ? wg.sub(x.shape[dimOf(axis, x.ndim)] - 1, f(x.flip(axis), axis, { keepdim }))
        : f(x, axis, { keepdim });
  },
];

const running = (f: typeof wg.cumsum, start: number): Operator => [
  'data axis',
  (node) => {
    const [isExclusive, isReversed] = [node.flag('exclusive'), node.flag('reverse')];
    return (x: Tensor, [axis]: Numbers) => {
      const turn = (y: Tensor) => (isReversed ? y.flip(axis) : y);
      const shift = (y: Tensor) => y.movedim(axis, -1).pad([1, 0], { value: start }).slice(-1, 0, -1).movedim(-1, axis);
      return turn(f(isExclusive ? shift(turn(x)) : turn(x), axis));
    };
  },
];

const global = (build: (...args: Parameters<Operator[1]>) => Reduce): Operator => [
  'data',
  (node) => {
    const f = build(node);
    return (x: Tensor) => (x.ndim > 2 ? f(x, dimsOf(x).slice(2), { keepdim: true }) : x);
  },
];

export const reductions: Operators = {
  ReduceSum: reduction(wg.sum),
  ReduceProd: reduction(wg.prod),
  ReduceMean: inFloats(wg.mean),
  ReduceMax: extreme(wg.max, 0),
  ReduceMin: extreme(wg.min, 1),
  ReduceL1: reduction((x, ...rest) => x.abs().sum(...rest)),
  ReduceL2: inFloats((x, ...rest) => x.norm(2, ...rest)),
  ReduceSumSquare: reduction((x, ...rest) => x.square().sum(...rest)),
  ReduceLogSum: inFloats((x, ...rest) => x.sum(...rest).log()),
  ReduceLogSumExp: inFloats(wg.logsumexp),
  GlobalAveragePool: global(() => wg.mean),
  GlobalMaxPool: global(() => wg.max),
  GlobalLpPool: global((node) => {
    const p = node.float('p', 2);
    return (x, ...rest) => x.norm(p, ...rest);
  }),
  ArgMax: position(wg.argmax),
  ArgMin: position(wg.argmin),
  CumSum: running(wg.cumsum, 0),
  CumProd: running(wg.cumprod, 1),
  TopK: [
    'data k',
    (node) => {
      node.gives(node.types[0], INT64);
      node.ignore('sorted');
      const [axis, largest] = [node.int('axis', -1), node.flag('largest', true)];
      return (x: Tensor, [k]: Numbers) => {
        const { values, indices } = x.topk(k, axis, { largest });
        return [values, indices];
      };
    },
  ],
};
