// Convolutions, pools and resampling.

import { op as engineOp } from '../../../ops/call.js';
import { eye } from '../../../ops/making.js';
import { sizeOf } from '../../../tensor/from-data.js';
import { constant, emit, less, mul, op, permute, refuse, reshape, type Shape, type Value, where } from '../graph.js';
import type { Call, Form, Forms, Settings } from './form.js';
import { crop } from './shapes.js';

/** A window that slides over `extents` and stops at `places`, in ONNX's terms. */
function slide(extents: Shape, places: Shape, size: Shape, { stride, padding, dilation = [1] }: Settings) {
  const [kernel_shape, strides, before, dilations] = [size, stride?.length ? stride : size, padding, dilation].map(
    (setting: Shape) => places.map((_, d) => setting[d] ?? setting[0]),
  );
  // How far the last window reaches past the image.
  const past = places.map(
    (count, d) => (count - 1) * strides[d] + (kernel_shape[d] - 1) * dilations[d] + 1 - before[d] - extents[d],
  );
  const after = past.map((reach, d) => Math.max(reach, before[d]));
  return { window: { kernel_shape, strides, dilations, pads: [...before, ...after] }, before, past, after };
}

const spatial = ({ shape }: { shape: Shape }) => shape.slice(2);

function convolve([x, w, b]: Value[], how: Settings, y: { shape: Shape }): Value {
  const { window, past, after } = slide(spatial(x), spatial(y), spatial(w), how);
  const { kernel_shape: _, ...attributes } = window;
  const result = op('Conv', x, w, b, { ...attributes, group: how.groups });
  return past.some((reach, d) => after[d] - reach >= window.strides[d]) ? crop(result, y.shape) : result;
}

function convolveBack([y, w, b]: Value[], how: Settings, x: Call): Value | false {
  const { window, before, past } = slide(spatial(x), spatial(y), spatial(w), how);
  const pads = [...before, ...past.map((reach) => Math.max(reach, 0))];
  const extra = past.map((reach) => Math.max(-reach, 0));
  const attributes = { ...window, pads, group: how.groups };
  if (extra.every((count, d) => count < window.strides[d]))
    return op('ConvTranspose', y, w, b, { ...attributes, output_padding: extra });
  return !b && op('Pad', op('ConvTranspose', y, w, attributes), [...x.shape.map(() => 0), 0, 0, ...extra]);
}

/** Without a batch, or with a word for its padding, a layer is left to its decomposition. */
const isPlain = ([x, w]: Value[], { padding }: Settings) =>
  x.shape.length === w.shape.length && typeof padding !== 'string' && !x.shape.includes(0);

const conv: Form = (inputs, how, y) => isPlain(inputs, how) && convolve(inputs, how, y);
const convTranspose: Form = (inputs, how, x) => isPlain(inputs, how) && convolveBack(inputs, how, x);

/** The values, and their positions in the whole of x. */
function maxPool(x: Value, extents: Shape, places: Shape, how: Settings): Value[] {
  const { window, before, after } = slide(extents, places, how.size, how);
  // ONNX's own ceil_mode may count a window that starts past the image, but a pad must be smaller than the window.
  const fits = after.every((pad, d) => pad < window.kernel_shape[d]);
  const attributes = fits ? window : { ...window, pads: [...before, ...before], ceil_mode: 1 };
  return emit('MaxPool', [x], attributes, how.withIndices ? [x.dtype, 'int32'] : [x.dtype]);
}

function avgPool(rank: number, [x]: Value[], how: Settings, y: Call): Value | false {
  if (x.shape.length !== rank + 2 || x.dtype !== 'float32' || how.divisorOverride) return false;
  const { window, before, after } = slide(spatial(x), spatial(y), how.size, how);
  const { dilations: _, ...attributes } = window;
  return `${before}` === `${after}` && op('AveragePool', x, { ...attributes, count_include_pad: +how.countIncludePad });
}

const MOST_WEIGHTS = 2 ** 24;

/** Which of the ids[batch, taps, points] of gridSample's steps lie inside, and those ids for each channel. */
function taps(ids: Value, channels: number, length: number): [isInside: Value, ids: Value] {
  const [batch, count, points] = ids.shape;
  const isInside = op('And', less(-1, ids), less(ids, length));
  const row = reshape(where(isInside, ids, 0), [batch, 1, count * points]);
  return [op('Unsqueeze', isInside, [1]), op('Expand', row, [1, channels, 1])];
}

/** The sum along one dim of `factor` times x at the taps, which is [batch, channels, taps, points]. */
function sample(x: Value, factor: Value, ids: Value, dim: number): Value {
  const [batch, channels, length] = x.shape;
  const [isInside, spread] = taps(ids, channels, length);
  const values = reshape(op('GatherElements', x, spread, { axis: 2 }), [batch, channels, ...ids.shape.slice(1)]);
  return op('ReduceSum', mul(where(isInside, values, 0), op('Unsqueeze', factor, [3 - dim])), [dim], { keepdims: 0 });
}

export const IMAGES: Forms = {
  conv1d: conv,
  conv2d: conv,
  conv3d: conv,
  convOutput: conv,
  biasedConvOutput: conv,
  convTranspose1d: convTranspose,
  convTranspose2d: convTranspose,
  convTranspose3d: convTranspose,
  convInput: convTranspose,
  biasedConvInput: convTranspose,
  // The batch takes the place of the channels, and y that of the weight.
  convWeight([x, y], { stride, dilation, padding, groups }, w) {
    const [batch, , ...image] = x.shape;
    const [outputs, inputs, ...size] = w.shape;
    const shape = [inputs, groups * batch, ...image];
    const swapped = reshape(permute(reshape(x, [batch, groups, inputs, ...image]), [2, 1, 0, 3, 4]), shape);
    const operands = [Object.assign(swapped, { shape }), Object.assign(permute(y, [1, 0, 2, 3]), { shape: y.shape })];
    const how = { stride: dilation, dilation: stride, padding, groups };
    return permute(convolve(operands, how, { shape: [inputs, outputs, ...size] }), [1, 0, 2, 3]);
  },

  windowMax: ([x], how, y) => x.shape.length === 4 && maxPool(x, spatial(x), spatial(y), how),
  windowArgmax([x], how, { shape }) {
    const image = x.shape.slice(-2);
    const [, ids] = maxPool(reshape(x, [-1, 1, ...image]), image, shape.slice(-2), { ...how, withIndices: true });
    return reshape(op('Mod', ids, sizeOf(image)), shape);
  },
  avgPool1d: (...args) => avgPool(1, ...args),
  avgPool2d: (...args) => avgPool(2, ...args),
  avgPool3d: (...args) => avgPool(3, ...args),
  adaptiveAvgPool2d: ([x], _, y) =>
    x.shape.length === 4 && x.dtype === 'float32' && sizeOf(spatial(y)) === 1 && op('GlobalAveragePool', x),

  interpolate([x], { mode, scaleFactor, alignCorners, antialias }, y) {
    const ratios = spatial(y).map((extent, d) => extent / x.shape[d + 2]);
    const isNearest = mode === 'nearest';
    const isExact = ratios.every(
      (ratio, d) => (!isNearest || ratio % 1 === 0) && (!scaleFactor || ratio === (scaleFactor[d] ?? scaleFactor[0])),
    );
    if (x.dtype !== 'float32' || antialias || !isExact || /area|exact/.test(mode)) return;
    return op('Resize', x, undefined, undefined, y.shape, {
      mode: isNearest ? mode : mode === 'bicubic' ? 'cubic' : 'linear',
      coordinate_transformation_mode: alignCorners ? 'align_corners' : 'half_pixel',
    });
  },
  // It is linear, so the identity shows the weights. Each element is a sum of taps, where a spare tap reads an added zero.
  resample([x], { dim, length, ...how }, { dtype }) {
    const extent = x.shape[dim];
    if (extent * Math.max(extent, length) > MOST_WEIGHTS) refuse(`of an extent of ${extent} is too large`, 'Limit');
    const matrix = engineOp('resample')(eye(extent, { dtype }), 0, length, how).toArray() as number[][];
    const rows = matrix.map((row) => [...row.keys()].filter((i) => row[i]));
    const count = rows.reduce((most, row) => Math.max(most, row.length), 1);
    const ids = rows.flatMap((row) => Array.from({ length: count }, (_, k) => row[k] ?? extent));
    const weights = ids.map((id, i) => matrix[Math.floor(i / count)][id] ?? 0);
    const padded = op('Pad', x, [0, 1], undefined, [dim]);
    const values = op('Gather', padded, constant(ids, 'int32', [length, count]), { axis: dim });
    const factors = constant(weights, dtype, [length, count, ...x.shape.slice(dim + 1).map(() => 1)]);
    return op('ReduceSum', mul(values, factors), [dim + 1], { keepdims: 0 });
  },

  sampleOutput: ([x, w, ids]) => sample(x, w, ids, 2),
  sampleWeight: ([x, y, ids]) => sample(x, y, ids, 1),
  sampleInput([y, w, ids], _, { shape, dtype }) {
    const [batch, channels, length] = shape;
    const [isInside, spread] = taps(ids, channels, length);
    const shares = where(isInside, mul(op('Unsqueeze', y, [2]), op('Unsqueeze', w, [1])), 0);
    const rows = reshape(shares, [batch, channels, sizeOf(ids.shape.slice(1))]);
    return op('ScatterElements', constant([0], dtype, shape), spread, rows, { axis: 2, reduction: 'add' });
  },
};
