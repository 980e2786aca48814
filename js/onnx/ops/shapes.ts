// Operators that read a shape, or move elements in a way that depends on no data.
import { cat } from '../../ops/all.js';
import { sizeOf } from '../../tensor/from-data.js';
import type { Tensor } from '../../tensor/tensor.js';
import { INT64 } from '../model.js';
import type { Node, Operators } from '../operator.js';
import { constant, dimOf, dimsFor, dimsOf, expect, type Numbers, padded, times } from './dims.js';

const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);

function slice(x: Tensor, starts: Numbers, ends: Numbers, axes?: Numbers, steps?: Numbers): Tensor {
  const dims = dimsFor(x, axes ?? starts.map((_, i) => i), ends);
  return dims.reduce((y, dim, i) => {
    const extent = x.shape[dim];
    const step = clamp(steps?.[i] ?? 1, -extent - 1, extent + 1);
    const [start, end] = [starts[i], ends[i]].map((at) => (at < 0 ? at + extent : at));
    if (step >= 0) return y.slice(dim, clamp(start, 0, extent), clamp(end, 0, extent), step);
    const last = extent - 1;
    return y.flip(dim).slice(dim, last - clamp(start, 0, last), last - clamp(end, -1, last), -step);
  }, x);
}

/** Pads the dims that `axes` names. */
function pad(x: Tensor, pads: Numbers, axes?: Numbers, options?: Parameters<typeof padded>[2]): Tensor {
  const dims = dimsFor(x, axes, pads, 2);
  const side = (first: number) => dimsOf(x).map((dim) => (dims.includes(dim) ? pads[first + dims.indexOf(dim)] : 0));
  return padded(x, [...side(0), ...side(dims.length)], options);
}

function split(node: Node) {
  const [axis, parts] = [node.int('axis', 0), node.int('num_outputs', node.outputs)];
  return (x: Tensor, sizes?: Numbers) => {
    const extent = x.shape[dimOf(axis, x.ndim)];
    const size = Math.ceil(extent / parts);
    return x.split(sizes?.length ? sizes : times(parts, (i) => clamp(extent - i * size, 0, size)), axis);
  };
}

export const shapes: Operators = {
  Shape: [
    'like',
    (node) => {
      node.gives(INT64);
      const [start, end] = [node.int('start', 0), node.int('end', Infinity)];
      return (x: Tensor) => constant(x.shape.slice(start, end));
    },
  ],
  Size: [
    'like',
    (node) => {
      node.gives(INT64);
      return (x: Tensor) => constant(x.size);
    },
  ],
  Reshape: [
    'data shape',
    (node) => {
      const allowsZero = node.flag('allowzero');
      return (x: Tensor, shape: Numbers) =>
        x.reshape(allowsZero ? shape : shape.map((extent, d) => extent || x.shape[d]));
    },
  ],
  Flatten: [
    'data',
    (node) => {
      const axis = node.int('axis', 1);
      return (x: Tensor) => {
        const dim = axis === x.ndim ? axis : dimOf(axis, x.ndim);
        return x.reshape([sizeOf(x.shape.slice(0, dim)), sizeOf(x.shape.slice(dim))]);
      };
    },
  ],
  Squeeze: [
    'data axes?',
    () => (x: Tensor, axes?: Numbers) => {
      if (!axes?.length) return x.squeeze();
      const dims = axes.map((axis) => dimOf(axis, x.ndim));
      expect(
        dims.every((dim) => x.shape[dim] === 1),
        'Squeeze can drop only dims of extent 1',
      );
      return x.reshape(x.shape.filter((_, dim) => !dims.includes(dim)));
    },
  ],
  Unsqueeze: [
    'data axes',
    () => (x: Tensor, axes: Numbers) =>
      axes
        .map((axis) => dimOf(axis, x.ndim + axes.length))
        .sort((a, b) => a - b)
        .reduce((y, dim) => y.unsqueeze(dim), x),
  ],
  Transpose: [
    'data',
    (node) => {
      const perm = node.ints('perm', []);
      return (x: Tensor) => (perm.length ? x.permute(perm) : x.T);
    },
  ],
  Expand: [
    'data shape',
    () => (x: Tensor, shape: Numbers) => {
      expect(
        shape.every((extent) => extent >= 0),
        'Expand takes no negative extent',
      );
      const rank = Math.max(x.ndim, shape.length);
      return x.expand(
        times(rank, (d) => ((shape.at(d - rank) ?? 1) === 1 ? x.shape.at(d - rank) : shape.at(d - rank)) ?? 1),
      );
    },
  ],
  Tile: [
    'data repeats axis?',
    () => (x: Tensor, repeats: Numbers, axis?: Numbers) => {
      const dims = dimsFor(x, axis, repeats);
      return x.repeat(dimsOf(x).map((dim) => repeats[dims.indexOf(dim)] ?? 1));
    },
  ],
  Concat: [
    'data*',
    (node) => {
      const axis = node.int('axis', node.opset < 4 ? 1 : undefined);
      return (...xs: Tensor[]) => {
        // Exporters give an empty operand any shape.
        const filled = xs.filter((x) => x.size);
        return cat(filled.length ? filled : xs, axis);
      };
    },
  ],
  Split: ['data split?', split],
  Slice: ['data starts ends axes? steps?', () => slice],
  Pad: [
    'data pads? fixed? axes?',
    (node) => {
      const mode = node.choice('mode', {
        constant: 'constant',
        reflect: 'reflect',
        edge: 'replicate',
        wrap: 'circular',
      } as const);
      const [paddings, fill] = [node.ints('paddings', []), node.float('value', 0)];
      return (x: Tensor, pads = paddings, value?: Tensor, axes?: Numbers) =>
        pad(x, pads, axes, mode === 'constant' ? { value: value?.size ? value.reshape([]) : fill } : { mode });
    },
  ],
  CenterCropPad: [
    'data shape',
    (node) => {
      const axes = node.has('axes') ? node.ints('axes') : undefined;
      return (x: Tensor, shape: Numbers) => {
        const more = dimsFor(x, axes, shape).map((dim, i) => shape[i] - x.shape[dim]);
        const before = more.map((total) => Math.trunc(total / 2));
        return pad(x, [...before, ...more.map((total, i) => total - before[i])], axes);
      };
    },
  ],
  Trilu: [
    'data k?',
    (node) => {
      const isUpper = node.flag('upper', true);
      return (x: Tensor, [k] = [0]) => (isUpper ? x.triu(k) : x.tril(k));
    },
  ],
  DepthToSpace: [
    'data',
    (node) => {
      const [size, isDepthFirst] = [node.int('blocksize'), node.choice('mode', { DCR: true, CRD: false })];
      return (x: Tensor) => {
        const [batch, channels, height, width] = x.shape;
        const depth = channels / size ** 2;
        const blocks = isDepthFirst
          ? x.unflatten(1, [size, size, depth]).permute([0, 3, 4, 1, 5, 2])
          : x.unflatten(1, [depth, size, size]).permute([0, 1, 4, 2, 5, 3]);
        return blocks.reshape([batch, depth, height * size, width * size]);
      };
    },
  ],
  SpaceToDepth: [
    'data',
    (node) => {
      const size = node.int('blocksize');
      return (x: Tensor) =>
        x.unflatten(3, [-1, size]).unflatten(2, [-1, size]).permute([0, 3, 5, 1, 2, 4]).flatten(1, 3);
    },
  ],
};
