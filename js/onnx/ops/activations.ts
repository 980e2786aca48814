// Activations, softmax and dropout.
import * as wg from '../../ops/all.js';
import { celu, hardsigmoid, hardswish, hardtanh, mish, softsign } from '../../ops/functional/index.js';
import type { Tensor } from '../../tensor/tensor.js';
import { BOOL } from '../model.js';
import type { Node, Operator, Operators } from '../operator.js';
import { along, count, dimOf } from './dims.js';
import { numberIn } from './elementwise.js';

type Activation = (x: Tensor) => Tensor;

/** Gives a coefficient, by its name and its default. */
type Coefficients = (name: string, fallback: number) => number;

const leakyRelu =
  (negativeSlope: number): Activation =>
  (x) =>
    wg.leakyRelu(x, { negativeSlope });
const elu =
  (alpha: number): Activation =>
  (x) =>
    wg.elu(x, { alpha });
const swish = (alpha: number): Activation => (alpha === 1 ? wg.silu : (x) => x.mul(x.mul(alpha).sigmoid()));

/** Those that a recurrent layer can have too. */
export const gates: Record<string, (read: Coefficients) => Activation> = {
  Relu: () => wg.relu,
  Sigmoid: () => wg.sigmoid,
  Tanh: () => wg.tanh,
  Softplus: () => wg.softplus,
  Softsign: () => softsign,
  LeakyRelu: (read) => leakyRelu(read('alpha', 0.01)),
  Elu: (read) => elu(read('alpha', 1)),
  ThresholdedRelu: (read) => {
    const alpha = read('alpha', 1);
    return (x) => wg.where(x.gt(alpha), x, 0);
  },
  HardSigmoid: (read) => {
    const [alpha, beta] = [read('alpha', 0.2), read('beta', 0.5)];
    const isUsual = Math.abs(alpha * 6 - 1) < 1e-6 && beta === 0.5;
    return isUsual ? hardsigmoid : (x) => hardtanh(x.mul(alpha).add(beta), 0, 1);
  },
};

/** Before opset 13, it works on all the dims from `axis` on, as one. */
const overAxis = (f: (x: Tensor, dim: number) => Tensor): Operator => [
  'data',
  (node) => {
    const isOld = node.opset < 13;
    const axis = node.int('axis', isOld ? 1 : -1);
    return (x: Tensor) => {
      const dim = dimOf(axis, x.ndim);
      return isOld && dim < x.ndim - 1 ? f(x.flatten(dim), dim).reshape(x.shape) : f(x, dim);
    };
  },
];

function clip(node: Node) {
  const bounds = ['min', 'max'].map((name) => (node.has(name) ? node.float(name) : undefined));
  return (x: Tensor, ...given: (Tensor | undefined)[]) => {
    const [min, max] = given.map((bound, i) => bounds[i] ?? numberIn(bound) ?? bound);
    // This is how ReLU6 is exported, and that has no slope at its corners.
    if (min === 0 && max === 6) return hardtanh(x, 0, 6);
    return min === undefined && max === undefined ? x : x.clamp(min, max);
  };
}

/** The module's mode decides, unless the graph takes `training_mode` from its caller. */
function dropout(node: Node) {
  node.ignore('is_test', 'seed');
  node.gives(node.types[0], node.opset < 10 ? node.types[0] : BOOL);
  return (x: Tensor, [ratio] = [0.5], [isAsked] = [0]) => {
    const training = node.training || (!!isAsked && !node.isStored(2));
    if (node.outputs < 2) return training ? x.dropout(ratio) : x;
    const factors = wg.onesLike(x).dropout(ratio, { training });
    return [training ? x.mul(factors) : x, factors.ne(0).to(node.opset < 10 ? x.dtype : 'bool')];
  };
}

export const activations: Operators = {
  ...Object.fromEntries(
    Object.entries(gates).map(([name, gate]): [string, Operator] => [
      name,
      ['data', (node) => gate((key, fallback) => node.float(key, fallback))],
    ]),
  ),
  HardSwish: ['data', () => hardswish],
  Mish: ['data', () => mish],
  Swish: ['data', (node) => swish(node.float('alpha', 1))],
  SwiGLU: [
    'data data',
    (node) => {
      const gate = swish(node.float('alpha', 1));
      return (a: Tensor, b: Tensor) => gate(a).mul(b);
    },
  ],
  Gelu: [
    'data',
    (node) => {
      const approximate = node.choice('approximate', { none: 'none', tanh: 'tanh' } as const);
      return (x: Tensor) => x.gelu({ approximate });
    },
  ],
  Celu: [
    'data',
    (node) => {
      const alpha = node.float('alpha', 1);
      return (x: Tensor) => celu(x, alpha);
    },
  ],
  Selu: [
    'data',
    (node) => {
      const [f, gamma] = [elu(node.float('alpha', 1.6732632)), node.float('gamma', 1.050701)];
      return (x: Tensor) => f(x).mul(gamma);
    },
  ],
  Shrink: [
    'data',
    (node) => {
      const [bias, lambd] = [node.float('bias', 0), node.float('lambd', 0.5)];
      return (x: Tensor) => wg.where(x.lt(-lambd), x.add(bias), wg.where(x.gt(lambd), x.sub(bias), 0)).to(x.dtype);
    },
  ],
  PRelu: [
    'data data',
    (node) => (x: Tensor, slope: Tensor) =>
      wg.where(x.gt(0), x, x.mul(node.opset < 7 && slope.ndim === 1 && x.ndim > 1 ? along(slope, x, 1) : slope)),
  ],
  Clip: ['data fixed? fixed?', clip],
  Softmax: overAxis(wg.softmax),
  LogSoftmax: overAxis(wg.logSoftmax),
  Hardmax: overAxis((x, dim) =>
    along(count(x.shape[dim]), x, dim)
      .eq(x.argmax(dim, { keepdim: true }))
      .to(x.dtype),
  ),
  Dropout: ['data ratio? training_mode?', dropout],
};
