// Normalisations.
import { batchNorm, groupNorm, layerNorm, rmsNorm, where } from '../../ops/all.js';
import type { Tensor } from '../../tensor/tensor.js';
import { FLOAT } from '../model.js';
import type { Node, Operators } from '../operator.js';
import { dimOf, dimsOf } from './dims.js';
import { converter } from './types.js';

function epsilon(node: Node): { eps: number } {
  // Half precision is float32 here, so the statistics are never in less.
  node.ignore('stash_type');
  return { eps: node.float('epsilon', 1e-5) };
}

/** With statistics that the file stores, the module's mode decides. With others, the node does. */
function batchNormalization(node: Node) {
  node.ignore('is_test');
  const [options, keeps, isSpatial] = [epsilon(node), node.float('momentum', 0.9), node.flag('spatial', true)];
  const isAsked = node.flag('training_mode') || node.outputs > 1;
  return (input: Tensor, ...given: Tensor[]) => {
    const x = input.ndim < 2 ? input.unsqueeze(1) : isSpatial ? input : input.flatten(1);
    const [weight, bias, mean, variance] = given.map((each) => (each.ndim > 1 ? each.flatten() : each));
    const isStored = node.isStored(3) && node.isStored(4);
    const training = isStored ? node.training : node.training || isAsked;
    const running = isStored || !training ? [mean, variance] : [null, null];
    const y = batchNorm(x, running[0], running[1], weight, bias, { ...options, training, momentum: 1 - keeps });
    if (node.outputs < 2) return x === input ? y : y.reshape(input.shape);
    const dims = dimsOf(x).filter((dim) => dim !== 1);
    const seen = isStored && node.outputs < 4 ? [] : [x.mean(dims), x.var(dims, { correction: 0 })];
    const moved = [mean, variance].map((old, i) => (isStored ? old.clone() : seen[i].lerp(old, keeps)));
    return [y.reshape(input.shape), ...moved, ...seen];
  };
}

/** The scale and the shift may broadcast. Those of the usual shape go into the kernel. */
function overLastDims(node: Node, isCentred: boolean) {
  const stash = node.int('stash_type', FLOAT);
  const stashed = converter(node, stash, node.types[0]);
  node.gives(node.types[isCentred ? 0 : 1], stash);
  const [axis, options] = [node.int('axis', -1), epsilon(node)];
  return (x: Tensor, scale: Tensor, shift?: Tensor) => {
    const dims = dimsOf(x).slice(dimOf(axis, x.ndim));
    const shape = x.shape.slice(dims[0]);
    const fits = [scale, shift].every((each) => !each || `${each.shape}` === `${shape}`);
    const [w, b] = fits ? [scale, shift] : [];
    const z = isCentred ? layerNorm(x, shape, w, b, options) : rmsNorm(x, shape, w, options);
    const y = fits ? z : z.mul(scale).add(shift ?? 0);
    if (node.outputs < 2) return y;
    const spread = x.var(dims, { keepdim: true, correction: 0 }).add(options.eps).rsqrt();
    return [y, stashed(x.mean(dims, { keepdim: true })), stashed(spread)];
  };
}

export const normalising: Operators = {
  BatchNormalization: ['data data data statistic statistic', batchNormalization],
  LayerNormalization: ['data data data?', (node) => overLastDims(node, true)],
  RMSNormalization: ['data data', (node) => overLastDims(node, false)],
  InstanceNormalization: [
    'data data data',
    (node) => {
      const options = epsilon(node);
      return (x: Tensor, w: Tensor, b: Tensor) => groupNorm(x, x.shape[1], w, b, options);
    },
  ],
  GroupNormalization: [
    'data data data',
    (node) => {
      const [groups, options] = [node.int('num_groups'), epsilon(node)];
      return (x: Tensor, ...given: Tensor[]) => {
        // Before opset 21, a group shares one scale and one shift.
        const [w, b] = given.map((each) => (each.size === groups ? each.repeatInterleave(x.shape[1] / groups) : each));
        return groupNorm(x, groups, w, b, options);
      };
    },
  ],
  MeanVarianceNormalization: [
    'data',
    (node) => {
      const axes = node.ints('axes', [0, 2, 3]);
      return (x: Tensor) =>
        x.sub(x.mean(axes, { keepdim: true })).div(x.std(axes, { keepdim: true, correction: 0 }).add(1e-9));
    },
  ],
  LpNormalization: [
    'data',
    (node) => {
      const [axis, p] = [node.int('axis', -1), node.int('p', 2)];
      return (x: Tensor) => {
        const norm = x.norm(p, axis, { keepdim: true });
        return x.div(where(norm.eq(0), 1, norm));
      };
    },
  ],
  LRN: [
    'data',
    (node) => {
      const [size, alpha, beta, bias] = [
        node.int('size'),
        node.float('alpha', 1e-4),
        node.float('beta', 0.75),
        node.float('bias', 1),
      ];
      return (x: Tensor) => {
        const squares = x
          .square()
          .movedim(1, -1)
          .pad([(size - 1) >> 1, size >> 1])
          .movedim(-1, 1);
        return x.mul(squares.unfold(1, size, 1).mean(-1).mul(alpha).add(bias).pow(-beta));
      };
    },
  ],
};
