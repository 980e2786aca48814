// The ops that make tensors, and those that move elements.
import { isFloat } from '../../../engine/dtype.js';
import { add, cast, emit, equal, mul, op, permute, range, reshape, type Shape, scalar, type Value } from '../graph.js';
import type { Call, Form, Forms, Settings } from './form.js';

/** The first elements of x, in this shape. */
export const crop = (x: Value, shape: Shape): Value =>
  op(
    'Slice',
    x,
    shape.map(() => 0),
    shape,
  );

/** For an op that works along a dim, which the engine lets a scalar have. */
export function along(inputs: Value[], { shape }: Call, write: (...inputs: Value[]) => Value): Value {
  const y = write(...inputs.map((x) => (x.shape.length ? x : Object.assign(reshape(x, [1]), { shape: [1] }))));
  return shape.length ? y : reshape(y, []);
}

/** The engine gives the result its dtype. */
const same: Form = ([x]) => x;
const reshaped: Form = ([x], _, { shape }) => reshape(x, shape);

function steps(start: number, step: number, { shape, dtype }: Call): Value {
  const working = isFloat(dtype) || (dtype === 'int32' && start % 1 === 0 && step % 1 === 0) ? dtype : 'float64';
  return add(mul(cast(range(shape[0]), working), step), start);
}

const REDUCTIONS: Record<string, string> = { replace: 'none', sum: 'add', prod: 'mul', amax: 'max', amin: 'min' };

const scatter = (inputs: Value[], { dim: axis, reduce = 'sum', includeSelf = true }: Settings, call: Call) =>
  along(inputs, call, (x, ids, src) => {
    if (`${src.shape}` !== `${ids.shape}`) src = crop(src, ids.shape);
    if (!includeSelf) {
      // A sum starts from 0, a product from 1, and an extreme from any of its elements.
      const start = /sum|prod/.test(reduce) ? op('Expand', scalar(+(reduce === 'prod'), x.dtype), ids.shape) : src;
      x = op('ScatterElements', x, ids, start, { axis });
    }
    return op('ScatterElements', x, ids, src, { axis, reduction: REDUCTIONS[reduce] });
  });

export const SHAPES: Forms = {
  identity: same,
  detach: same,
  clone: same,
  to: same,
  real: same,

  arange: (_, { start, step }, call) => steps(start, step, call),
  linspace: (_, { start, end, steps: count }, call) => steps(start, (end - start) / Math.max(count - 1, 1), call),
  eye: (_, __, { shape: [rows, columns] }) => equal(op('Unsqueeze', range(rows), [1]), range(columns)),

  reshape: reshaped,
  flatten: reshaped,
  unflatten: reshaped,
  squeeze: reshaped,
  unsqueeze: ([x], { dim }) => op('Unsqueeze', x, [dim]),
  permute: ([x], { dims }) => (dims.length ? permute(x, dims) : x),
  expand: ([x], _, { shape }) => op('Expand', x, shape),
  cat: (inputs, { dim }) => emit('Concat', inputs, { axis: dim }, [inputs[0].dtype]),
  slice: ([x], { dim, start, end, step }) => op('Slice', x, [start], [end], [dim], [step]),
  select: ([x], { dim, index }) => op('Gather', x, scalar(index), { axis: dim }),
  flip([x], { dims }) {
    const each = (value: number) => dims.map(() => value);
    return x.shape.length && dims.length ? op('Slice', x, each(-1), each(-(2 ** 31)), dims, each(-1)) : x;
  },
  unslice([x], { dim, start, step, length }) {
    const spread = x.shape.map((extent, d) => (d === dim ? extent * step : extent));
    if (step > 1) x = reshape(op('Pad', op('Unsqueeze', x, [dim + 1]), [0, step - 1], undefined, [dim + 1]), spread);
    return op('Pad', x, [start, length - start - spread[dim]], undefined, [dim]);
  },
  pad([x, value], { pads, mode }) {
    const isConstant = mode === 'constant';
    if (mode === 'circular' || !pads.length || x.shape.includes(0) || pads.some((pad: number) => pad < 0)) return;
    const side = (after: number) => x.shape.map((_, d) => pads[2 * (x.shape.length - 1 - d) + after] ?? 0);
    const filling = isConstant ? cast(value, x.dtype) : undefined;
    return op('Pad', x, [...side(0), ...side(1)], filling, { mode: mode === 'replicate' ? 'edge' : mode });
  },

  embedding: ([ids, table]) => op('Gather', table, ids),
  indexSelect: ([x, ids], { dim }) => x.shape.length > 0 && ids.shape.length > 0 && op('Gather', x, ids, { axis: dim }),
  gather: (inputs, { dim }, call) => along(inputs, call, (x, ids) => op('GatherElements', x, ids, { axis: dim })),
  scatterAdd: scatter,
  scatterInto: scatter,
};
