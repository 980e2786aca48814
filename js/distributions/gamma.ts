// The laws whose draws are made from gamma variates. Those come as logarithms, since they underflow where the
// concentration is small.

import type { DType } from '../engine/dtype.js';
import { sub, where } from '../ops/all.js';
import { randn } from '../ops/making.js';
import { logGammaDraw } from '../ops/special/internal.js';
import type { Tensor } from '../tensor/tensor.js';
import { epsilonOf, type Law, nonNegative, positive, real, tinyOf, unitInterval, type Values } from './law.js';

/** Keeps a share off 0 and 1, where its density may be infinite. */
const inside = (share: Tensor, dtype: DType): Tensor => share.clamp(tinyOf(dtype), 1 - epsilonOf(dtype) / 2);

const totalOf = (concentration: Tensor): Tensor => concentration.sum(-1, { keepdim: true });

/** The logarithm of the beta function of the last dim. */
export const logBeta = (concentration: Tensor): Tensor =>
  concentration.lgamma().sum(-1).sub(concentration.sum(-1).lgamma());

/** The mean of the logarithm of each share of a Dirichlet draw. */
export const meanLogs = (concentration: Tensor): Tensor =>
  concentration.digamma().sub(totalOf(concentration).digamma());

/** A beta distribution, as a Dirichlet distribution of two shares. */
export function asDirichlet({ concentration1: a, concentration0: b }: Values): Values {
  const { shape } = a.add(b);
  return { concentration: a.expand(shape).stack([b.expand(shape)], -1) };
}

export const GAMMA: Law = {
  name: 'Gamma',
  parameters: { concentration: positive, rate: positive },
  isDelicate: true,
  support: nonNegative,
  draw: ({ concentration, rate }, shape, dtype) =>
    logGammaDraw(concentration.expand(shape)).sub(rate.log()).exp().clampMin(tinyOf(dtype)),
  logProb: ({ concentration: a, rate }, x) => a.sub(1).xlogy(x).sub(rate.mul(x)).add(a.xlogy(rate).sub(a.lgamma())),
  entropy: ({ concentration: a, rate }) => a.add(a.lgamma()).sub(a.sub(1).mul(a.digamma())).sub(rate.log()),
  mean: ({ concentration, rate }) => concentration.div(rate),
  variance: ({ concentration, rate }) => concentration.div(rate.square()),
};

export const DIRICHLET = {
  name: 'Dirichlet',
  parameters: { concentration: positive },
  ranks: { concentration: 1 },
  event: 'vector',
  isDelicate: true,
  support(x, expect, values) {
    nonNegative(x, expect, values);
    const total = x.sum(-1);
    expect(total, total.sub(1).abs().lt(1e-6), '1 in total');
  },
  draw: ({ concentration: a }, shape, dtype) =>
    inside(logGammaDraw(a.expand([...shape, ...a.shape.slice(-1)])).softmax(-1), dtype),
  logProb: ({ concentration: a }, x) => a.sub(1).xlogy(x).sum(-1).sub(logBeta(a)),
  entropy: ({ concentration: a }) => logBeta(a).sub(a.sub(1).mul(meanLogs(a)).sum(-1)),
  mean: ({ concentration: a }) => a.div(totalOf(a)),
  variance({ concentration: a }) {
    const total = totalOf(a);
    return a.mul(total.sub(a)).div(total.square().mul(total.add(1)));
  },
} satisfies Law;

export const BETA: Law = {
  name: 'Beta',
  parameters: { concentration1: positive, concentration0: positive },
  isDelicate: true,
  support: unitInterval,
  draw: ({ concentration1: a, concentration0: b }, shape, dtype) =>
    inside(
      logGammaDraw(a.expand(shape))
        .sub(logGammaDraw(b.expand(shape)))
        .sigmoid(),
      dtype,
    ),
  logProb: (values, x) => DIRICHLET.logProb(asDirichlet(values), x.stack([sub(1, x)], -1)),
  entropy: (values) => DIRICHLET.entropy(asDirichlet(values)),
  mean: ({ concentration1: a, concentration0: b }) => a.div(a.add(b)),
  variance: ({ concentration1: a, concentration0: b }) => a.mul(b).div(a.add(b).square().mul(a.add(b).add(1))),
};

/** The logarithm of what the density of Student's t is divided by. */
function logDivisor({ df, scale }: Values): Tensor {
  const half = df.div(2);
  return half.lgamma().sub(half.add(0.5).lgamma()).add(df.mul(Math.PI).log().div(2)).add(scale.log());
}

export const STUDENT_T: Law = {
  name: 'StudentT',
  parameters: { df: positive, loc: real, scale: positive },
  defaults: { loc: 0, scale: 1 },
  isDelicate: true,
  support: real,
  draw({ df, loc, scale }, shape) {
    const half = df.div(2);
    const spread = half
      .log()
      .sub(logGammaDraw(half.expand(shape)))
      .div(2)
      .exp();
    return randn(shape, { dtype: 'float64' }).mul(spread).mul(scale).add(loc);
  },
  logProb(values, x) {
    const { df, loc, scale } = values;
    return x.sub(loc).div(scale).square().div(df).log1p().mul(df.add(1).div(-2)).sub(logDivisor(values));
  },
  entropy(values) {
    const half = values.df.add(1).div(2);
    return half.digamma().sub(values.df.div(2).digamma()).mul(half).add(logDivisor(values));
  },
  mean: ({ df, loc }) => where(df.gt(1), loc, NaN),
  variance({ df, scale }) {
    const finite = scale
      .square()
      .mul(df)
      .div(where(df.gt(2), df.sub(2), 1));
    return where(df.gt(1), where(df.gt(2), finite, Infinity), NaN);
  },
};
