// Reductions, orders, products and normalisations.
import { add, cast, constant, emit, less, op, permute, reshape, type Shape, scalar, type Value } from '../graph.js';
import type { Call, Forms, Settings } from './form.js';
import { along } from './shapes.js';

function reduce(type: string, [x]: Value[], { dim, keepdim }: Settings, { dtype }: Call): Value {
  const axes = x.shape.length && dim?.length ? dim.map((d: number) => (d < 0 ? d + x.shape.length : d)) : undefined;
  return op(type, cast(x, dtype), axes, { keepdims: +keepdim });
}

const pick = (type: string, [x]: Value[], { dim, keepdim }: Settings, { shape }: Call) =>
  dim === undefined || !x.shape.length
    ? reshape(op(type, reshape(x, [-1])), shape)
    : op(type, x, { axis: dim, keepdims: +keepdim });

/** The positions of the first k elements in order. Equal ones keep theirs. */
function firstInOrder(x: Value, k: number, { dim, descending = false }: Settings): Value {
  if (x.dtype === 'bool') x = cast(x, 'int32');
  return emit('TopK', [x, constant([k], 'int32')], { axis: dim, largest: +descending }, [x.dtype, 'int32'])[1];
}

/** A norm's weight or bias, or what stands for none. */
const orFilled = (x: Value | undefined, value: number, shape: Shape) => x ?? constant([value], 'float32', shape);

export const REDUCTIONS: Forms = {
  sum: (...args) => reduce('ReduceSum', ...args),
  prod: (...args) => reduce('ReduceProd', ...args),
  max: (...args) => reduce('ReduceMax', ...args),
  min: (...args) => reduce('ReduceMin', ...args),
  mean: (...args) => !args[0][0].shape.includes(0) && reduce('ReduceMean', ...args),
  norm: (...args) => args[1].p === 2 && reduce('ReduceL2', ...args),
  cumsum: (inputs, { dim }, call) => along(inputs, call, (x) => op('CumSum', cast(x, call.dtype), scalar(dim))),
  softmax: (inputs, { dim }, call) => along(inputs, call, (x) => op('Softmax', x, { axis: dim })),
  logSoftmax: (inputs, { dim }, call) => along(inputs, call, (x) => op('LogSoftmax', x, { axis: dim })),

  argmax: (...args) => pick('ArgMax', ...args),
  argmin: (...args) => pick('ArgMin', ...args),
  argsort: (inputs, how, call) => along(inputs, call, (x) => firstInOrder(x, x.shape[how.dim], how)),
  argtopk: (inputs, how, call) => along(inputs, call, (x) => firstInOrder(x, how.k, how)),
  argkth: (inputs, how, call) =>
    along(inputs, call, (x) => op('Gather', firstInOrder(x, how.k, how), [-1], { axis: how.dim })),
  searchsorted([sorted, values], { right, side }) {
    const row = sorted.shape.length > 1 ? op('Unsqueeze', sorted, [-2]) : sorted;
    const column = op('Unsqueeze', values, [-1]);
    const isPassed = op('Not', right || side === 'right' ? less(column, row) : op('LessOrEqual', column, row));
    return op('ReduceSum', cast(isPassed, 'int32'), [values.shape.length], { keepdims: 0 });
  },

  matmul([a, b], _, { shape }) {
    if (a.shape.length > 1 && b.shape.length > 1) return op('MatMul', a, b);
    // ONNX Runtime gets the product of a vector and a transpose wrong.
    const matrix = (x: Value, dim: number) => (x.shape.length > 1 ? x : op('Unsqueeze', x, [dim]));
    return reshape(op('MatMul', matrix(a, 0), matrix(b, 1)), shape);
  },
  linear([x, w, b]) {
    if (x.shape.length < 2 || w.shape.length !== 2 || x.dtype !== 'float32' || x.shape.includes(0)) return;
    if (x.shape.length === 2) return op('Gemm', x, w, b, { transB: 1 });
    const y = op('MatMul', x, permute(w, [1, 0]));
    return b ? add(y, b) : y;
  },

  layerNorm: ([x, w, b], { shape, eps }) =>
    x.dtype === 'float32' &&
    op('LayerNormalization', x, orFilled(w, 1, shape), b, { axis: -shape.length, epsilon: eps }),
  batchNorm: ([x, mean, variance, w, b], { training, eps }) =>
    x.dtype === 'float32' &&
    !training &&
    op('BatchNormalization', x, orFilled(w, 1, mean.shape), orFilled(b, 0, mean.shape), mean, variance, {
      epsilon: eps,
    }),
};
