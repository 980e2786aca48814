// Windows, Fourier transforms and mel filters.
import { stack } from '../../ops/all.js';
import { sizeOf } from '../../tensor/from-data.js';
import type { Tensor } from '../../tensor/tensor.js';
import { FLOAT } from '../model.js';
import type { Node, Operator, Operators } from '../operator.js';
import { constant, count, dimOf, expect, type Numbers, times } from './dims.js';
import { giving } from './types.js';

const cosineWindow = (a0: number, a1: number, a2 = 0): Operator => [
  'size',
  (node) => {
    const [dtype, isPeriodic] = [giving(node, node.int('output_datatype', FLOAT)), node.flag('periodic', true)];
    return ([size]: Numbers) => {
      const angles = count(size, 'float64').mul((2 * Math.PI) / (isPeriodic ? size : size - 1));
      return angles.cos().mul(-a1).add(angles.mul(2).cos().mul(a2)).add(a0).to(dtype);
    };
  },
];

/** The longest transform that is one product, unless its length is prime. */
const SHORT = 512;

/** Cooley and Tukey's step: a transform of length p × q is q of length p, a turn of each term, and p of length q. */
function inTwoSteps(x: Tensor, p: number, q: number, sign: number): Tensor {
  const [batch, [length, parts]] = [x.shape.slice(0, -2), x.shape.slice(-2)];
  const rows = x.pad([0, 0, 0, p * q - length]).reshape([sizeOf(batch), p, q, parts]);
  const [re, im] = transform(rows.transpose(1, 2), p, p, sign).transpose(1, 2).unbind(3);
  const angles = count(p, 'float64')
    .outer(count(q, 'float64'))
    .mul((sign * 2 * Math.PI) / (p * q));
  const [cos, sin] = [angles.cos(), angles.sin()].map((each) => each.to(x.dtype));
  const turned = stack([re.mul(cos).sub(im.mul(sin)), re.mul(sin).add(im.mul(cos))], 3);
  return transform(turned, q, q, sign)
    .transpose(1, 2)
    .reshape([...batch, p * q, 2]);
}

/**
 * The first `bins` terms of the transform of x[..., length, parts], where there is one part or two. `sign` is that of the
 * exponent. It is made of products with real matrices, which `save` can write, and `wg.fft` is not.
 */
function transform(x: Tensor, n: number, bins: number, sign: number): Tensor {
  const [length, parts] = x.shape.slice(-2);
  expect(parts === 1 || parts === 2, 'the last dim of a signal holds a real part, or that and an imaginary one');
  for (let p = Math.floor(Math.sqrt(n)); n > SHORT && p > 1; p--)
    if (n % p === 0) return inTwoSteps(x, p, n / p, sign).slice(-2, 0, bins);
  const circle = count(n, 'float64').mul((sign * 2 * Math.PI) / n);
  const turns = count(length).outer(count(bins)).remainder(n).flatten();
  const [cos, sin] = [circle.cos(), circle.sin()].map((each) =>
    each.to(x.dtype).gather(0, turns).reshape([length, bins]),
  );
  const rows = [stack([cos, sin], 2), ...(parts > 1 ? [stack([sin.neg(), cos], 2)] : [])];
  return x
    .flatten(-2)
    .matmul(stack(rows, 1).reshape([length * parts, bins * 2]))
    .unflatten(-1, [bins, 2]);
}

function dft(node: Node) {
  const [isInverse, isOneSided] = [node.flag('inverse'), node.flag('onesided')];
  return (input: Tensor, size?: Numbers, [axis] = [node.opset < 20 ? 1 : -2]) => {
    const dim = dimOf(axis, input.ndim);
    const toReal = isInverse && isOneSided;
    const n = size?.[0] ?? (toReal ? 2 * input.shape[dim] - 2 : input.shape[dim]);
    const half = (n >> 1) + 1;
    let x = input.movedim(dim, -2).slice(-2, 0, toReal ? half : n);
    // Each term but those at the ends stands for its mirror image too.
    if (toReal) x = x.mul(constant(times(x.shape[x.ndim - 2], (k) => (k && 2 * k < n ? 2 : 1))).unsqueeze(1));
    const y = isInverse ? transform(x, n, n, 1).div(n) : transform(x, n, isOneSided ? half : n, -1);
    return (toReal ? y.slice(-1, 0, 1) : y).movedim(-2, dim);
  };
}

function melWeightMatrix(node: Node) {
  const dtype = giving(node, node.int('output_datatype', FLOAT));
  return (...given: Numbers[]) => {
    const [bands, length, rate, ...hertz] = given.flat();
    const [low, high] = hertz.map((f) => Math.log(1 + f / 700));
    const edges = times(bands + 2, (i) =>
      Math.floor(((length + 1) * 700 * Math.expm1(low + (i * (high - low)) / (bands + 2)) + 1e-6) / rate),
    );
    const weights = times(((length >> 1) + 1) * bands, (i) => {
      const [bin, [left, centre, right]] = [Math.floor(i / bands), edges.slice(i % bands, (i % bands) + 3)];
      return bin === centre
        ? 1
        : Math.max(bin < centre ? (bin - left) / (centre - left) : (right - bin) / (right - centre), 0) || 0;
    });
    return constant(weights, dtype).reshape([-1, bands]);
  };
}

export const signals: Operators = {
  HannWindow: cosineWindow(0.5, 0.5),
  HammingWindow: cosineWindow(25 / 46, 21 / 46),
  BlackmanWindow: cosineWindow(0.42, 0.5, 0.08),
  DFT: ['data dft_length? axis?', dft],
  STFT: [
    'data frame_step fixed? frame_length?',
    (node) => {
      const isOneSided = node.flag('onesided', true);
      return (signal: Tensor, [step]: Numbers, window?: Tensor, [n] = [window?.size ?? signal.shape[1]]) => {
        const frames = (signal.ndim < 3 ? signal.unsqueeze(2) : signal).unfold(1, n, step);
        return transform((window ? frames.mul(window) : frames).mT, n, isOneSided ? (n >> 1) + 1 : n, -1);
      };
    },
  ],
  MelWeightMatrix: ['num_mel_bins dft_length sample_rate lower_edge_hertz upper_edge_hertz', melWeightMatrix],
};
