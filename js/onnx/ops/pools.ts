// Pools. The engine's kernels take those that PyTorch has, and the others go one dim at a time.
import { isFloat } from '../../engine/dtype.js';
import { avgPool2d, maxPool2d, ones, zeros } from '../../ops/all.js';
import { avgPool1d, avgPool3d, maxPool1d, maxPool3d } from '../../ops/images/index.js';
import { sizeOf } from '../../tensor/from-data.js';
import type { Tensor } from '../../tensor/tensor.js';
import { INT64 } from '../model.js';
import type { Node, Operators } from '../operator.js';
import { count, dimsOf, type Numbers, padded } from './dims.js';
import { type Sliding, slider, unfolded } from './windows.js';

interface Pooling extends Sliding {
  ceilMode: boolean;
  /** How far the last window reaches past the padding, which may be less than 0. */
  overhang: Numbers;
  /** Whether a kernel can pad it. */
  isEven: boolean;
}

function pooler(node: Node): (x: Tensor) => Pooling {
  const [slide, ceilMode] = [slider(node), node.flag('ceil_mode')];
  return (x) => {
    const extents = x.shape.slice(2);
    const sliding = slide(extents);
    const { kernel, stride, reach, before, after } = sliding;
    const overhang = extents.map((extent, d) => {
      const room = extent + before[d] + after[d] - reach[d];
      const last = (ceilMode ? Math.ceil : Math.floor)(room / stride[d]) * stride[d];
      // No window starts in the padding after the image.
      return last - (ceilMode && last >= extent + before[d] ? stride[d] : 0) - room;
    });
    const isEven = x.ndim < 6 && before.every((pad, d) => pad === after[d] && 2 * pad <= kernel[d]);
    return { ...sliding, ceilMode, overhang, isEven };
  };
}

const surrounded = (x: Tensor, { before, after, overhang }: Pooling, value: number, beyond = value) =>
  padded(padded(x, [...before, ...after], { value }), [...before.map(() => 0), ...overhang], { value: beyond });

const sums = (x: Tensor, how: Pooling, padding = 0) =>
  how.kernel.reduce((y, _, d) => unfolded(y, 2 + d, how, d).sum(-1), surrounded(x, how, padding, 0));

function maxPool(node: Node) {
  node.gives(node.types[0], INT64);
  const [pool, isColumnMajor] = [pooler(node), node.flag('storage_order')];
  return (x: Tensor) => {
    const how = pool(x);
    const { kernel, stride, dilation, ceilMode, before: padding } = how;
    if (how.isEven && node.outputs < 2)
      return [maxPool1d, maxPool2d, maxPool3d][x.ndim - 3](x, kernel, { stride, dilation, padding, ceilMode });
    const order = dimsOf(x).map((dim) => (isColumnMajor && dim > 1 ? x.ndim + 1 - dim : dim));
    const places = count(x.size)
      .reshape(order.map((dim) => x.shape[dim]))
      .permute(order);
    const whole = [surrounded(isFloat(x.dtype) ? x : x.to('float32'), how, -Infinity), surrounded(places, how, -1)];
    const [values, ids] = kernel.reduceRight(
      (parts, _, d) => {
        const windows = parts.map((part) => unfolded(part, 2 + d, how, d));
        const best = windows[0].argmax(-1, { keepdim: true });
        return windows.map((part) => part.gather(-1, best).squeeze(-1));
      },
      whole.slice(0, node.outputs),
    );
    return [values.to(x.dtype), ids];
  };
}

function averagePool(node: Node) {
  const [pool, countIncludePad] = [pooler(node), node.flag('count_include_pad')];
  return (x: Tensor) => {
    const how = pool(x);
    const { kernel, stride, ceilMode, before: padding } = how;
    if (how.isEven && how.dilation.every((step) => step === 1))
      return [avgPool1d, avgPool2d, avgPool3d][x.ndim - 3](x, kernel, { stride, padding, ceilMode, countIncludePad });
    return sums(x, how).div(sums(ones([1, 1, ...x.shape.slice(2)], { dtype: x.dtype }), how, +countIncludePad));
  };
}

/** The indices count in the least image that the pool could have come from. `output_shape` pads that. */
function maxUnpool(node: Node) {
  const slide = slider(node);
  return (x: Tensor, ids: Tensor, wanted?: Numbers) => {
    const [batch, channels, ...extents] = x.shape;
    const { reach, stride, before, after } = slide(extents);
    const shape = [
      batch,
      channels,
      ...extents.map((extent, d) => (extent - 1) * stride[d] + reach[d] - before[d] - after[d]),
    ];
    const y = zeros([sizeOf(shape)], { dtype: x.dtype })
      .scatter(0, ids.flatten(), x.flatten())
      .reshape(shape);
    return wanted ? padded(y, [...shape.map(() => 0), ...shape.map((extent, d) => wanted[d] - extent)]) : y;
  };
}

export const pools: Operators = {
  MaxPool: ['data', maxPool],
  AveragePool: ['data', averagePool],
  LpPool: [
    'data',
    (node) => {
      const [pool, p] = [pooler(node), node.float('p', 2)];
      return (x: Tensor) => sums(x.abs().pow(p), pool(x)).pow(1 / p);
    },
  ],
  MaxUnpool: ['data fixed output_shape?', maxUnpool],
};
