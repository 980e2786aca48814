// For each operator, a function that draws a call of it. `isEager` marks one whose shapes depend on its data, and `isFlat`
// one that has no gradient.
import { tensor } from '../make.mjs';
import {
  axesOf,
  axisOf,
  bools,
  flag,
  floats,
  int,
  ints,
  list,
  maybe,
  pick,
  real,
  scalar,
  shape,
  shuffled,
  sizeOf,
  stored,
  times,
  uniform,
} from './harness.mjs';

const each = (names, draw) => Object.fromEntries(names.split(' ').map((name) => [name, () => draw(name)]));
const call = (inputs, attributes, rest) => ({ inputs, attributes, ...rest });
const anyShape = () => shape(int(0, 3), pick(0, 1, 1, 1));
const broadcastable = (dims) => dims.slice(int(0, dims.length)).map((extent) => pick(extent, extent, 1));
const replaced = (dims, axis, extent) => dims.with(axis, extent);
const numbers = (dims) => pick(floats(dims), floats(dims), ints(dims, -9, 9, 'int32'), ints(dims, -9, 9));
const like = ({ type }, dims) => (type === 'float' ? floats(dims) : ints(dims, -9, 9, type));
const positions = (dims, extent) => ints(dims, -extent, extent - 1);
const RANGES = { uint8: [0, 255], int8: [-128, 127] };
const bytes = (dims, type) => ints(dims, ...RANGES[type], type);
const END = 2n ** 63n - 1n;

const elementwise = {
  ...each('Atan Asinh Cos Cosh Erf Exp Identity Sin Sinh Relu Sigmoid Tanh Softplus Softsign HardSwish Mish', () =>
    call([floats(anyShape())]),
  ),
  ...each('Acos Asin Atanh Tan', () => call([floats(anyShape(), -0.9, 0.9)])),
  ...each('Acosh Log Sqrt Reciprocal', () => call([floats(anyShape(), 1.1, 4)])),
  ...each('Abs Neg', () => call([pick(numbers(anyShape()), bytes([300], 'int8'))])),
  ...each('Ceil Floor Round Sign', () => call([floats(anyShape())], {}, { isFlat: true })),
  ...each('Add Sub Mul', () => {
    const dims = anyShape();
    const type = pick('uint8', 'int8');
    const a = numbers(broadcastable(dims));
    return call(pick([a, like(a, broadcastable(dims))], [a, like(a, dims)], [bytes(dims, type), bytes(dims, type)]));
  }),
  ...each('Div Mod', (op) => {
    const a = numbers(anyShape());
    const b = like(a, broadcastable(a.dims));
    b.data = b.data.map((y) => (y < 0 ? y - 1 : y + 1));
    return call([a, b], op === 'Mod' ? { fmod: a.type === 'float' ? 1 : flag() } : {});
  }),
  Pow: () => {
    const dims = shape();
    return call(
      pick(
        [floats(dims, 0.1, 3), floats(broadcastable(dims))],
        [floats(dims), ints([], 1, 3)],
        [ints(dims, -4, 4), ints(dims, 0, 5)],
      ),
    );
  },
  ...each('Max Min Sum Mean', () => {
    const dims = shape();
    return call(times(int(1, 3), () => floats(broadcastable(dims))));
  }),
  ...each('Equal Greater GreaterOrEqual Less LessOrEqual', () =>
    call([ints([4, 3], -2, 2), ints(broadcastable([4, 3]), -2, 2)]),
  ),
  ...each('And Or Xor', () => call([bools([4, 3]), bools(broadcastable([4, 3]))])),
  Not: () => call([bools(anyShape())]),
  ...each('IsNaN IsInf', (op) =>
    call(
      [{ dims: [4], type: 'float', data: [1, NaN, Infinity, -Infinity] }],
      op === 'IsInf' ? { detect_negative: flag(), detect_positive: flag() } : {},
    ),
  ),
  Where: () => {
    const dims = anyShape();
    const a = numbers(broadcastable(dims));
    return call([bools(broadcastable(dims)), a, like(a, broadcastable(dims))]);
  },
  ...each('BitwiseAnd BitwiseOr BitwiseXor BitwiseNot', (op) => {
    const type = pick('int32', 'uint8', 'int8');
    return call(
      times(op === 'BitwiseNot' ? 1 : 2, () =>
        RANGES[type] ? bytes([9], type) : ints([9], -(2 ** 31), 2 ** 31 - 1, type),
      ),
    );
  }),
  BitShift: () => call([bytes([9], 'uint8'), ints([9], 0, 7, 'uint8')], { direction: pick('LEFT', 'RIGHT') }),
  Cast: () =>
    call(
      [pick(floats([9], 0, 100), ints([9], -70000, 70000), bools([9]), bytes([9], 'int8'))],
      { to: pick(1, 2, 3, 4, 5, 6, 7, 9, 11) },
      { isFlat: true },
    ),
  CastLike: () => call([floats([9], -100, 100), pick(ints([1], 0, 1), bools([]), bytes([2], 'int8'))]),
};

const activations = {
  ...each('LeakyRelu Elu ThresholdedRelu Celu', () => call([floats(shape())], { alpha: maybe(real(0.1, 1.5)) })),
  HardSigmoid: () =>
    call([floats(shape(), -4, 4)], { alpha: pick(undefined, { f: 1 / 6 }, real(0.1, 1)), beta: maybe(real(0, 1)) }),
  Selu: () => call([floats(shape())], { alpha: maybe(real(1, 2)), gamma: maybe(real(1, 2)) }),
  Shrink: () => call([floats(shape())], { bias: maybe(real(0, 1)), lambd: maybe(real(0, 1)) }),
  Gelu: () => call([floats(shape())], { approximate: pick(undefined, 'none', 'tanh') }),
  PRelu: () => {
    const dims = shape();
    return call([floats(dims), floats(broadcastable(dims))]);
  },
  Clip: () => {
    const x = floats(shape(), -8, 8);
    const bound = () => pick(undefined, floats([]), stored(floats([])));
    return pick(
      call([x, bound(), bound()]),
      call([x, scalar(0, 'float'), scalar(6, 'float')]),
      call([ints([9], -9, 9), maybe(scalar(pick(0, -3))), maybe(scalar(6))]),
      call([x], { min: maybe(real(-1, 0)), max: maybe(real(0, 1)) }, { opset: 9 }),
    );
  },
  ...each('Softmax LogSoftmax Hardmax', (op) => {
    const dims = shape(int(2, 4));
    return call([floats(dims)], { axis: maybe(axisOf(dims)) }, { opset: pick(11, 13), isFlat: op === 'Hardmax' });
  }),
  Dropout: () =>
    pick(
      call([floats([5])], { ratio: real(0, 1) }, { opset: 9 }),
      call([floats([5]), scalar(0.3, 'float')], {}, { outputs: 2 }),
    ),
};

/** The call at an opset where `values` is an attribute, or at one where it is an input. */
const eitherWay = (x, name, values, attributes, opset = 11) =>
  pick(call([x, list(values)], attributes), call([x], { ...attributes, [name]: values }, { opset }));

const shapes = {
  Shape: () => call([floats(anyShape())], { start: maybe(int(-5, 5)), end: maybe(int(-5, 5)) }),
  Size: () => call([floats(anyShape())]),
  Reshape: () =>
    pick(
      call([floats([2, 3, 4]), list(pick([0, -1], [4, 0, 2], [-1], [0, 0, 2, -1]))]),
      call([floats([0, 3]), list([3, 0])], { allowzero: 1 }),
    ),
  Flatten: () => {
    const dims = shape(int(1, 4), 0);
    return call([floats(dims)], { axis: maybe(int(-dims.length, dims.length)) });
  },
  Squeeze: () => eitherWay(floats([1, 3, 1, 2, 1]), 'axes', pick(undefined, [0], [-1, 2], [4, 0, -3])),
  Unsqueeze: () => eitherWay(floats([3, 2]), 'axes', pick([0], [-1], [3, 0], [-1, 1, -3])),
  Transpose: () => {
    const dims = shape();
    return call([floats(dims)], { perm: maybe(shuffled(dims.map((_, d) => d))) });
  },
  Expand: () => {
    const dims = shape();
    return call([numbers(broadcastable(dims)), list(broadcastable(dims))]);
  },
  Tile: () => {
    const dims = shape();
    return call([floats(dims), list(shape(dims.length, 0, 2))]);
  },
  Concat: () => {
    const dims = shape(int(1, 3), pick(0, 1, 1));
    const axis = axisOf(dims);
    return call(
      times(int(1, 3), () => floats(replaced(dims, axis, int(0, 3)))),
      { axis },
    );
  },
  Split: () => {
    const [dims, sizes] = [shape(), shape(int(1, 3), 0, 3)];
    const axis = axisOf(dims);
    const x = (extent) => floats(replaced(dims, axis, extent));
    return pick(
      { ...eitherWay(x(sizes.reduce((a, b) => a + b)), 'split', sizes, { axis }), outputs: sizes.length },
      call([x(pick(5, 6, 7))], { axis, num_outputs: 3 }, { outputs: 3 }),
      call([x(6)], { axis }, { outputs: 2, opset: 13 }),
    );
  },
  Slice: () => {
    const dims = shape(int(1, 3), 1, 6);
    const axes = maybe(axesOf(dims, false));
    const bounds = (...more) => (axes ?? dims).map(() => pick(int(-8, 8), int(-3, 3), pick(0, ...more)));
    const steps = (axes ?? dims).map(() => pick(1, 2, -1, -2, 5));
    return pick(
      call([
        floats(dims),
        list(bounds(END, -END)),
        list(steps.map((step) => pick(int(-8, 8), step > 0 ? END : -END))),
        list(axes),
        list(steps),
      ]),
      call([floats(dims)], { starts: bounds(), ends: bounds(2 ** 62), axes }, { opset: 9 }),
    );
  },
  Pad: () => {
    const dims = shape(int(1, 5), 3, 4);
    const mode = pick(undefined, 'reflect', 'edge', 'wrap');
    const axes = maybe(axesOf(dims));
    const pads = (count) => times(2 * count, () => int(mode ? 0 : -1, 2));
    if (mode !== 'wrap' && int(0, 2) === 0)
      return call([floats(dims)], { mode, pads: pads(dims.length), value: real(0, 1) }, { opset: 9 });
    const x = numbers(dims);
    return call([x, list(pads((axes ?? dims).length)), maybe(stored(like(x, []))), list(axes)], { mode });
  },
  CenterCropPad: () => {
    const dims = shape(3, 1, 6);
    const axes = maybe(axesOf(dims));
    return call([floats(dims), list(shape((axes ?? dims).length, 1, 6))], { axes });
  },
  Trilu: () => call([pick(floats, bools)(shape(int(2, 3))), maybe(scalar(int(-5, 5)))], { upper: flag() }),
  DepthToSpace: () => call([floats([2, 8, 2, 3])], { blocksize: 2, mode: pick(undefined, 'DCR', 'CRD') }),
  SpaceToDepth: () => call([floats([2, 2, 6, 12])], { blocksize: pick(2, 3) }),
  ConstantOfShape: () =>
    call([list(anyShape())], {
      value: maybe({ t: tensor('', [1], [1], pick('float', 'int64', 'bool', 'uint8', 'double')) }),
    }),
  Range: () =>
    call(
      pick(
        [int(-5, 5), int(-5, 5), pick(1, 2, -3)].map((n) => scalar(n)),
        [uniform(), uniform(-3, 3), pick(0.3, -0.7)].map((n) => scalar(n, 'float')),
      ),
    ),
  EyeLike: () => call([floats(shape(2))], { k: maybe(int(-2, 2)), dtype: maybe(7) }, { isFlat: true }),
  OneHot: () => {
    const dims = shape(int(1, 2));
    return call([ints(dims, -6, 6), scalar(4), list([2, 5], pick('float', 'int64'))], {
      axis: maybe(axisOf([...dims, 1])),
    });
  },
};

const reduction = () => pick(undefined, 'add', 'mul', 'max', 'min');

const indexing = {
  Gather: () => {
    const dims = shape();
    const axis = axisOf(dims);
    const ids = positions(anyShape(), dims.at(axis));
    return call([numbers(dims), pick(ids, stored(ids))], { axis });
  },
  GatherElements: () => {
    const dims = shape();
    const axis = axisOf(dims);
    return call(
      [
        floats(dims),
        positions(
          replaced(
            dims.map((extent) => int(1, extent)),
            axis,
            int(1, 5),
          ),
          dims.at(axis),
        ),
      ],
      { axis },
    );
  },
  GatherND: () => {
    const [batch, depth] = [shape(int(0, 2)), int(1, 2)];
    return call(
      [floats([...batch, ...shape(depth + int(0, 1), 2)]), positions([...batch, ...shape(int(0, 2)), depth], 2)],
      { batch_dims: batch.length },
    );
  },
  ...each('Scatter ScatterElements', (op) => {
    const dims = shape();
    const axis = axisOf(dims);
    const attributes = { axis, reduction: op === 'Scatter' ? undefined : reduction() };
    // Only a reduction may write twice to one place.
    const part = replaced(
      dims.map((extent) => int(1, extent)),
      axis,
      attributes.reduction ? int(1, 4) : 1,
    );
    const inputs = [floats(dims), positions(part, dims.at(axis)), floats(part)];
    return call(inputs, attributes, { opset: op === 'Scatter' ? 9 : 18 });
  }),
  ScatterND: () => {
    const how = reduction();
    const [tuples, depth, rest] = [shape(int(0, 2), 1, how ? 4 : 1), int(1, 2), shape(int(0, 2))];
    return call(
      [floats([...shape(depth, 2), ...rest]), positions([...tuples, depth], 2), floats([...tuples, ...rest])],
      { reduction: how },
    );
  },
  TensorScatter: () => {
    const mode = maybe('circular');
    return call(
      [floats([2, 3, 5, 2]), floats([2, 3, 2, 2]), maybe(ints([2], 0, mode ? 9 : 3))],
      { mode },
      { opset: 24 },
    );
  },
  ReverseSequence: () => {
    const batch = int(0, 1);
    return call([floats([4, 4, ...shape(int(0, 2))]), ints([4], 1, 4)], { batch_axis: batch, time_axis: 1 - batch });
  },
  Compress: () => call([floats([3, 4]), stored(bools([int(1, 3)]))], { axis: maybe(int(-2, 1)) }),
  NonZero: () => call([ints(shape(), 0, 1)], {}, { isEager: true }),
  Unique: () => call([ints([5, 2], 0, 2)], { axis: maybe(int(-2, 1)), sorted: flag() }, { outputs: 4, isEager: true }),
};

const reductions = {
  ...each(
    'ReduceSum ReduceProd ReduceMean ReduceMax ReduceMin ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum ReduceLogSumExp',
    (op) => {
      const dims = shape(int(1, 3), /Mean/.test(op) ? 1 : pick(0, 1, 1, 1), 3);
      const x = /Log/.test(op) || !sizeOf(dims) ? floats(dims, 0.1, 2) : pick(floats(dims), ints(dims, -2, 2, 'int32'));
      // ONNX Runtime passes over a negative axis of an empty tensor.
      const drawn = eitherWay(x, 'axes', maybe(axesOf(dims, sizeOf(dims) > 0)), { keepdims: flag() });
      if (!drawn.opset) drawn.attributes = { ...drawn.attributes, noop_with_empty_axes: flag() };
      return { ...drawn, isFlat: !sizeOf(dims) };
    },
  ),
  ...each('GlobalAveragePool GlobalMaxPool', () => call([floats(shape(int(3, 5)))])),
  GlobalLpPool: () => call([floats(shape(4))], { p: maybe(int(1, 3)) }),
  ...each('ArgMax ArgMin', () => {
    const dims = shape();
    return call([ints(dims, 0, 2, 'int32')], {
      axis: maybe(axisOf(dims)),
      keepdims: flag(),
      select_last_index: flag(),
    });
  }),
  ...each('CumSum CumProd', () => {
    const dims = shape();
    return call([numbers(dims), scalar(axisOf(dims))], { exclusive: flag(), reverse: flag() }, { opset: 26 });
  }),
  TopK: () => {
    const dims = shape();
    const axis = axisOf(dims);
    const k = int(1, dims.at(axis));
    return {
      ...pick(
        call([numbers(dims), list([k])], { axis, largest: flag() }),
        call([floats(dims)], { axis, k }, { opset: 9 }),
      ),
      outputs: 2,
    };
  },
};

const products = {
  MatMul: () => {
    const [batch, k] = [shape(int(0, 2)), int(1, 4)];
    const a = numbers(pick([k], [...broadcastable(batch), int(1, 3), k]));
    return call([a, like(a, pick([k], [...broadcastable(batch), k, int(1, 3)]))]);
  },
  Gemm: () => {
    const [[m, k, n], transA, transB] = [shape(3), flag(), flag()];
    const inputs = [
      floats(transA ? [k, m] : [m, k]),
      floats(transB ? [n, k] : [k, n]),
      maybe(floats(pick([n], broadcastable([m, n])))),
    ];
    return call(inputs, { transA, transB, alpha: maybe(real(-2, 2)), beta: maybe(real(-2, 2)) });
  },
  Einsum: () =>
    pick(
      call([floats([2, 3, 4]), floats([2, 4, 2])], { equation: pick('bij, bjk -> bik', '...ij,...jk', 'aij,bjk->ka') }),
      call([floats([3, 3])], { equation: pick('ii->i', 'ji', 'ij->') }),
    ),
  Det: () => {
    const n = int(1, 5);
    return call([floats([...shape(int(0, 2)), n, n], -1, 1)]);
  },
};

/** The attributes of a sliding window. ONNX Runtime does not combine dilations with `auto_pad`. */
function sliding(rank, { dilates = true, most = (taps) => taps - 1 } = {}) {
  const kernel = shape(rank, 1, 3);
  const auto = pick(undefined, undefined, undefined, 'NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER');
  const side = () => kernel.map((taps) => int(0, most(taps)));
  const before = side();
  const isSame = auto?.startsWith('SAME');
  return {
    kernel_shape: kernel,
    auto_pad: auto,
    strides: maybe(kernel.map((taps) => int(1, isSame ? taps : 3))),
    dilations: dilates && !isSame ? maybe(shape(rank, 1, 2)) : undefined,
    pads: isSame || auto === 'VALID' ? undefined : pick(undefined, [...before, ...before], [...before, ...side()]),
  };
}

const image = (rank, channels = int(1, 2)) => [int(1, 2), channels, ...shape(rank, 5, 7)];

function convolution() {
  const [rank, group, inputs, outputs] = [pick(1, 2, 2, 3), int(1, 2), int(1, 2), int(1, 2)];
  const attributes = { ...sliding(rank, { most: () => 3 }), group };
  return { x: image(rank, group * inputs), w: [group * outputs, inputs, ...attributes.kernel_shape], attributes };
}

const windows = {
  Conv: () => {
    const { x, w, attributes } = convolution();
    return call([floats(x), floats(w), maybe(floats([w[0]]))], {
      ...attributes,
      kernel_shape: maybe(attributes.kernel_shape),
    });
  },
  ConvTranspose: () => {
    const [rank, group] = [pick(1, 2, 2, 3), int(1, 2)];
    const attributes = { ...sliding(rank), group };
    const { kernel_shape: kernel, strides, dilations, auto_pad: auto } = attributes;
    const x = [1, 2 * group, ...shape(rank, 4, 5)];
    const whole = kernel.map(
      (taps, d) => (x[2 + d] - 1) * (strides?.[d] ?? 1) + (taps - 1) * (dilations?.[d] ?? 1) + 1,
    );
    if (auto !== 'VALID' && !attributes.pads && flag())
      attributes.output_shape = whole.map((extent) => extent - int(0, 2));
    else if (!auto?.startsWith('SAME')) attributes.output_padding = maybe(strides?.map((stride) => int(0, stride - 1)));
    return call([floats(x), floats([x[1], 2, ...kernel]), maybe(floats([2 * group]))], attributes);
  },
  DeformConv: () => {
    const [group, sets, strides, pads] = [int(1, 2), int(1, 2), shape(2, 1, 2), shape(4, 0, 1)];
    const places = [0, 1].map((d) => Math.floor((5 + pads[d] + pads[d + 2] - 3) / strides[d]) + 1);
    const inputs = [
      floats([2, 4, 5, 5]),
      floats([2, 4 / group, 2, 3]),
      floats([2, 12 * sets, ...places]),
      maybe(floats([2])),
      maybe(floats([2, 6 * sets, ...places])),
    ];
    return call(inputs, { group, offset_group: sets, strides, pads, dilations: [2, 1] });
  },
  Col2Im: () => {
    // In three dims, ONNX Runtime departs from the standard's own evaluator.
    const rank = 2;
    const [extents, block, strides, dilations] = [shape(rank, 4, 5), ...times(3, () => shape(rank, 1, 2))];
    const pads = shape(2 * rank, 0, 1);
    const places = extents.map(
      (extent, d) =>
        Math.floor((extent + pads[d] + pads[d + rank] - dilations[d] * (block[d] - 1) - 1) / strides[d]) + 1,
    );
    return call([floats([2, 2 * sizeOf(block), sizeOf(places)]), list(extents), list(block)], {
      strides,
      dilations,
      pads,
    });
  },
  MaxPool: () => {
    const [rank, outputs] = [int(1, 3), int(1, 2)];
    const x = pick(
      floats,
      floats,
      (dims) => bytes(dims, 'int8'),
      (dims) => ints(dims, 1, 3, 'uint8'),
    )(image(rank));
    return call([x], { ...sliding(rank), ceil_mode: flag(), storage_order: flag() }, { outputs });
  },
  AveragePool: () => {
    const rank = int(1, 3);
    return call([floats(image(rank))], { ...sliding(rank), ceil_mode: flag(), count_include_pad: flag() });
  },
  LpPool: () => {
    const rank = int(1, 3);
    return call([floats(image(rank))], { ...sliding(rank), ceil_mode: flag(), p: maybe(int(1, 3)) });
  },
  MaxUnpool: () =>
    call(
      [floats([1, 2, 2, 2]), { dims: [1, 2, 2, 2], type: 'int64', data: shuffled(times(32, (i) => i)).slice(0, 8) }],
      { kernel_shape: [2, 2], strides: [2, 2] },
    ),
};

const epsilon = () => maybe(real(0.01, 0.5));

const normalising = {
  BatchNormalization: () => {
    const dims = shape(int(2, 5), 2);
    const inputs = [floats(dims), ...times(4, () => floats([dims[1]], 0.5, 2))];
    return pick(
      call(
        inputs.map((x, at) => (at ? stored(x) : x)),
        { epsilon: epsilon() },
        { opset: pick(7, 9, 15) },
      ),
      call(inputs, { epsilon: epsilon(), momentum: maybe(real(0, 1)), training_mode: 1 }, { outputs: 3 }),
      call([inputs[0], ...times(4, () => stored(floats(dims.slice(1), 0.5, 2)))], { spatial: 0 }, { opset: 7 }),
    );
  },
  ...each('LayerNormalization RMSNormalization', (op) => {
    const dims = shape(int(1, 4), 3);
    const axis = axisOf(dims);
    const affine = () => floats(pick(dims.slice(axis), broadcastable(dims)));
    const attributes = { axis, epsilon: epsilon() };
    if (op === 'RMSNormalization') return call([floats(dims), affine()], attributes, { opset: 23 });
    return call([floats(dims), affine(), maybe(affine())], attributes, { outputs: pick(1, 3) });
  }),
  InstanceNormalization: () =>
    call([floats([2, 3, ...shape(int(1, 3), 3)]), floats([3]), floats([3])], { epsilon: epsilon() }),
  GroupNormalization: () =>
    call([floats([2, 6, ...shape(int(1, 2), 3)]), floats([6]), floats([6])], {
      num_groups: pick(1, 2, 6),
      epsilon: epsilon(),
    }),
  MeanVarianceNormalization: () => call([floats(shape(4, 3))], { axes: maybe([1, 2]) }),
  LpNormalization: () => call([floats(shape(3, 2))], { axis: maybe(int(-3, 2)), p: maybe(1) }),
  LRN: () =>
    call([floats(shape(4))], {
      size: pick(1, 3, 5),
      alpha: real(0.1, 1),
      beta: maybe(real(0.1, 1)),
      bias: maybe(real(1, 2)),
    }),
};

const resampling = {
  Resize: () => {
    const [dims, mode] = [[1, 2, ...shape(2, 2, 7)], pick('nearest', 'linear', 'cubic')];
    const coordinates = pick(
      undefined,
      'half_pixel_symmetric',
      'pytorch_half_pixel',
      'align_corners',
      'asymmetric',
      'tf_crop_and_resize',
    );
    const antialias = mode === 'nearest' || coordinates === 'tf_crop_and_resize' ? undefined : flag();
    // With these two, the standard divides by the new extent before it is rounded, and ONNX Runtime after.
    const bySize = /corners|crop/.test(coordinates) || flag();
    const axes = maybe([2, 3]);
    const full = (values, usual) => (axes ? values : [...usual, ...values]);
    const roi =
      coordinates === 'tf_crop_and_resize'
        ? [
            ...full([uniform(-0.2, 0.4), uniform(0, 0.4)], [0, 0]),
            ...full([uniform(0.6, 1), uniform(0.6, 1.2)], [1, 1]),
          ]
        : undefined;
    const scales = bySize
      ? undefined
      : full(
          times(2, () => pick(0.5, 0.6, 1.5, 2, 3, uniform(1.5, 3))),
          [1, 1],
        );
    const sizes = bySize
      ? full(
          dims.slice(2).map((extent) => pick(int(1, extent - 1), int(extent + 1, 12))),
          [1, 2],
        )
      : undefined;
    return call([floats(dims), list(roi, 'float'), list(scales, 'float'), list(sizes)], {
      mode,
      axes,
      antialias,
      coordinate_transformation_mode: coordinates,
      nearest_mode: pick(undefined, 'round_prefer_ceil', 'floor', 'ceil'),
      cubic_coeff_a: maybe({ f: -0.5 }),
      exclude_outside: antialias ? 1 : mode === 'cubic' ? flag() : undefined,
      extrapolation_value: maybe(real(5, 9)),
    });
  },
  Upsample: () => {
    const [x, mode] = [floats(shape(4, 2)), pick(undefined, 'linear')];
    const scales = (least) => [1, 1, ...times(2, () => pick(least, 1, 1.5, 2, 3))];
    return pick(
      call([x], { mode, scales: { floats: scales(1) } }, { opset: 7 }),
      call([x, list(scales(1), 'float')], { mode }, { opset: 9 }),
      call([x, list(scales(0.6), 'float')], { mode }, { opset: 10, op: 'Resize' }),
    );
  },
  RoiAlign: () => {
    const rois = { dims: [3, 4], type: 'float', data: times(12, (i) => (i % 4 < 2 ? uniform(-2, 3) : uniform(3, 9))) };
    return call([floats([2, 2, 6, 7]), stored(rois), stored(ints([3], 0, 1))], {
      mode: maybe('max'),
      output_height: maybe(2),
      output_width: maybe(3),
      sampling_ratio: maybe(2),
      spatial_scale: maybe(real(0.5, 1)),
      coordinate_transformation_mode: maybe('output_half_pixel'),
    });
  },
  GridSample: () => {
    const rank = int(2, 3);
    const mode = pick(undefined, 'nearest', rank === 2 ? 'cubic' : 'linear');
    return call([floats([2, 2, ...shape(rank, 2)]), floats([2, ...shape(rank), rank], -1.5, 1.5)], {
      mode,
      padding_mode: pick(undefined, 'border', 'reflection'),
      align_corners: flag(),
    });
  },
  AffineGrid: () => {
    const rank = int(2, 3);
    return call([floats([2, rank, rank + 1]), list([2, 1, ...shape(rank, 2)])], { align_corners: flag() });
  },
};

const recurrent = each('LSTM GRU RNN', (op) => {
  const direction = pick(undefined, 'reverse', 'bidirectional');
  const [[steps, batch, width, hidden], ways] = [shape(4), direction === 'bidirectional' ? 2 : 1];
  const [gates, count] = { LSTM: [4, 3], GRU: [3, 2], RNN: [1, 1] }[op];
  const small = (...dims) => floats(dims, -1, 1);
  const seldom = (given) => pick(given, undefined, undefined, undefined);
  const inputs = [
    small(steps, batch, width),
    small(ways, gates * hidden, width),
    small(ways, gates * hidden, hidden),
    maybe(small(ways, 2 * gates * hidden)),
    maybe(ints([batch], 0, steps, 'int32')),
    maybe(small(ways, batch, hidden)),
  ];
  if (op === 'LSTM') inputs.push(maybe(small(ways, batch, hidden)), seldom(small(ways, 3 * hidden)));
  const name = pick('Relu', 'Softsign', 'HardSigmoid', 'ScaledTanh');
  const coefficients = () => ({ floats: times(ways * count, () => uniform(0.2, 0.8)) });
  const unusual = {
    activations: times(ways * count, () => name),
    activation_alpha: coefficients(),
    activation_beta: coefficients(),
  };
  const own = { LSTM: { input_forget: seldom(1) }, GRU: { linear_before_reset: flag() } }[op];
  return call(
    inputs,
    { hidden_size: hidden, direction, clip: seldom(real(0.3, 1)), ...seldom(unusual), ...own },
    { outputs: op === 'LSTM' ? 3 : 2, opset: pick(7, 14) },
  );
});

const attention = {
  Attention: () => {
    const [heads, group, queries, keys, past, isFlat] = [
      int(1, 2),
      int(1, 2),
      int(2, 3),
      int(1, 3),
      pick(0, 2),
      flag(),
    ];
    const part = (count, length, width) => floats(isFlat ? [2, length, count * width] : [2, count, length, width]);
    const dims = [...pick([], [2, 1], [2, heads * group]), queries, keys + past];
    const allowed = { dims, type: 'bool', data: times(sizeOf(dims), (i) => (i % (keys + past) ? int(0, 1) : 1)) };
    const inputs = [
      part(heads * group, queries, 4),
      part(heads, keys, 4),
      part(heads, keys, 3),
      pick(undefined, floats(dims), allowed),
    ];
    if (past) inputs.push(floats([2, heads, past, 4]), floats([2, heads, past, 3]));
    const counts = isFlat ? { q_num_heads: heads * group, kv_num_heads: heads } : {};
    const attributes = {
      ...counts,
      is_causal: flag(),
      scale: maybe(real(0.1, 1)),
      softcap: maybe(real(1, 2)),
      qk_matmul_output_mode: maybe(3),
    };
    return call(inputs, attributes, { opset: 23, outputs: past ? int(3, 4) : 1 });
  },
  RotaryEmbedding: () => {
    const [turned, positioned, isFlat] = [maybe(4), flag(), flag()];
    const table = () => stored(floats([...(positioned ? [5] : [2, 3]), (turned ?? 6) / 2]));
    const inputs = [
      floats(isFlat ? [2, 3, 12] : [2, 2, 3, 6]),
      table(),
      table(),
      positioned ? ints([2, 3], 0, 4) : undefined,
    ];
    return call(inputs, { interleaved: flag(), rotary_embedding_dim: turned, num_heads: 2 }, { opset: 23 });
  },
};

const scaleOf = (dims, least = 0.01) => stored(floats(dims, least, 2 * least));

const quantised = {
  ...each('QuantizeLinear DequantizeLinear', (op) => {
    const [dims, type] = [shape(3, 2, 5), pick('uint8', 'int8')];
    const axis = axisOf(dims);
    const [each, block] = pick([[]], [[dims.at(axis)]], [replaced(dims, axis, Math.ceil(dims.at(axis) / 2)), 2]);
    const x = op === 'QuantizeLinear' ? floats(dims) : bytes(dims, type);
    return call([x, scaleOf(each), maybe(stored(bytes(each, type)))], { axis, block_size: block });
  }),
  DynamicQuantizeLinear: () =>
    call([floats(shape(), ...pick([-2, 2], [1, 2], [-2, -1], [0, 0]))], {}, { outputs: 3, isFlat: true }),
  MatMulInteger: () => {
    const type = pick('uint8', 'int8');
    return call([
      bytes([2, 3, 5], 'uint8'),
      bytes([5, 4], type),
      maybe(bytes([], 'uint8')),
      maybe(bytes(pick([], [4]), type)),
    ]);
  },
  ConvInteger: () => {
    const { x, w, attributes } = convolution();
    return call(
      [bytes(x, 'uint8'), bytes(w, 'uint8'), maybe(bytes([], 'uint8')), maybe(bytes([], 'uint8'))],
      attributes,
    );
  },
  QLinearMatMul: () => {
    const [type, each] = [pick('uint8', 'int8'), pick([], [4])];
    return call([
      bytes([2, 3, 5], type),
      scaleOf([]),
      bytes([], type),
      bytes([5, 4], type),
      scaleOf(each),
      bytes(each, type),
      scaleOf([], 0.1),
      bytes([], type),
    ]);
  },
  QLinearConv: () => {
    const [{ x, w, attributes }, type] = [convolution(), pick('uint8', 'int8')];
    const inputs = [
      bytes(x, type),
      scaleOf([]),
      bytes([], type),
      bytes(w, type),
      scaleOf(pick([], [w[0]])),
      bytes([], type),
      scaleOf([], 0.1),
      bytes([], type),
    ];
    return call([...inputs, maybe(ints([w[0]], -999, 999, 'int32'))], attributes);
  },
};

const others = {
  ...each('HannWindow HammingWindow BlackmanWindow', () => call([scalar(int(2, 9))], { periodic: flag() })),
  DFT: () => {
    const [parts, axis, length] = [int(1, 2), int(1, 2), maybe(scalar(int(2, 9)))];
    const attributes = parts === 1 ? { onesided: flag() } : { inverse: flag() };
    const x = floats([2, ...shape(2, 2, 8), parts]);
    return pick(call([x, length], { ...attributes, axis }, { opset: 17 }), call([x, length, scalar(axis)], attributes));
  },
  STFT: () => {
    const n = int(2, 8);
    return call([floats([2, 20, 1]), scalar(int(1, 5)), maybe(stored(floats([n]))), scalar(n)], { onesided: flag() });
  },
  MelWeightMatrix: () =>
    call([scalar(int(2, 9)), scalar(pick(16, 64)), scalar(16000), scalar(pick(0, 80), 'float'), scalar(7600, 'float')]),
  ...each('NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss', () => {
    const rest = shape(int(0, 2));
    const labels = ints([3, ...rest], 0, 3);
    labels.data[0] = 0;
    return call([floats([3, 4, ...rest]), labels, maybe(stored(floats([4], 0.5, 2)))], {
      reduction: pick(undefined, 'sum', 'none'),
      ignore_index: maybe(2),
    });
  }),
  NonMaxSuppression: () =>
    call(
      [
        floats([2, 9, 4], 0, 1),
        floats([2, 2, 9], 0, 1),
        maybe(list([int(1, 9)])),
        list([uniform(0, 0.5)], 'float'),
        maybe(list([0.3], 'float')),
      ],
      { center_point_box: flag() },
      { isEager: true },
    ),
};

export const calls = {
  ...elementwise,
  ...activations,
  ...shapes,
  ...indexing,
  ...reductions,
  ...products,
  ...windows,
  ...normalising,
  ...resampling,
  ...recurrent,
  ...attention,
  ...quantised,
  ...others,
};
