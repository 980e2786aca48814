// The laws whose draws are a function of one uniform or normal number.
import { where } from '../ops/all.js';
import { rand, randn } from '../ops/making.js';
import { ndtr, ndtri } from '../ops/special/functions.js';
import { type Law, LOG_ROOT_TWO_PI, nonNegative, positive, real } from './law.js';

export const NORMAL = {
  name: 'Normal',
  parameters: { loc: real, scale: positive },
  support: real,
  draw: ({ loc, scale }, shape, dtype) => randn(shape, { dtype }).mul(scale).add(loc),
  logProb: ({ loc, scale }, x) => x.sub(loc).div(scale).square().mul(-0.5).sub(scale.log().add(LOG_ROOT_TWO_PI)),
  cdf: ({ loc, scale }, x) => ndtr(x.sub(loc).div(scale)),
  icdf: ({ loc, scale }, p) => ndtri(p).mul(scale).add(loc),
  entropy: ({ scale }) => scale.log().add(0.5 + LOG_ROOT_TWO_PI),
  mean: ({ loc }) => loc,
  variance: ({ scale }) => scale.square(),
  derived: { stddev: ({ scale }) => scale },
} satisfies Law;

export const LOG_NORMAL: Law = {
  name: 'LogNormal',
  parameters: { loc: real, scale: positive },
  support: positive,
  draw: (...args) => NORMAL.draw(...args).exp(),
  logProb: (values, x) => NORMAL.logProb(values, x.log()).sub(x.log()),
  cdf: (values, x) => NORMAL.cdf(values, x.log()),
  icdf: (values, p) => NORMAL.icdf(values, p).exp(),
  entropy: (values) => NORMAL.entropy(values).add(values.loc),
  mean: ({ loc, scale }) => scale.square().div(2).add(loc).exp(),
  variance: ({ loc, scale }) =>
    scale
      .square()
      .expm1()
      .mul(scale.square().add(loc.mul(2)).exp()),
};

export const UNIFORM: Law = {
  name: 'Uniform',
  parameters: { low: real, high: (x, expect, { low }) => expect(x, x.gt(low), 'above low') },
  support: (x, expect, { low, high }) => expect(x, x.ge(low).logicalAnd(x.le(high)), 'from low to high'),
  draw({ low, high }, shape, dtype) {
    const x = rand(shape, { dtype }).mul(high.sub(low)).add(low);
    return where(x.eq(high), low, x); // which rounding can reach
  },
  logProb: ({ low, high }, x) => x.ge(low).logicalAnd(x.lt(high)).to(x.dtype).log().sub(high.sub(low).log()),
  cdf: ({ low, high }, x) => x.sub(low).div(high.sub(low)).clamp(0, 1),
  icdf: ({ low, high }, p) => p.mul(high.sub(low)).add(low),
  entropy: ({ low, high }) => high.sub(low).log(),
  mean: ({ low, high }) => high.add(low).div(2),
  variance: ({ low, high }) => high.sub(low).square().div(12),
};

export const EXPONENTIAL: Law = {
  name: 'Exponential',
  parameters: { rate: positive },
  support: nonNegative,
  draw: ({ rate }, shape, dtype) => rand(shape, { dtype }).neg().log1p().neg().div(rate),
  logProb: ({ rate }, x) => rate.log().sub(rate.mul(x)),
  cdf: ({ rate }, x) => rate.mul(x).neg().expm1().neg(),
  icdf: ({ rate }, p) => p.neg().log1p().neg().div(rate),
  entropy: ({ rate }) => rate.log().neg().add(1),
  mean: ({ rate }) => rate.reciprocal(),
  variance: ({ rate }) => rate.square().reciprocal(),
  derived: { stddev: ({ rate }) => rate.reciprocal() },
};
