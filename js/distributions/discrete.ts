// The laws of whole numbers.
import { spanOf } from '../base/checks.js';
import type { DType } from '../engine/dtype.js';
import { sub, where } from '../ops/all.js';
import { arange, full, multinomial, rand, zerosLike } from '../ops/making.js';
import { poissonDraw } from '../ops/special/internal.js';
import type { Tensor } from '../tensor/tensor.js';
import { epsilonOf, type Law, LOG_ROOT_TWO_PI, nonNegative, real, unitInterval, type Values } from './law.js';

/** As in PyTorch, a probability is kept off 0 and 1 before its logarithm is taken. */
const held = (probs: Tensor): Tensor => probs.clamp(epsilonOf(probs.dtype), 1 - epsilonOf(probs.dtype));

const isCount = (x: Tensor): Tensor => x.ge(0).logicalAnd(x.frac().eq(0));

/** `weight * x`, which is 0, with a finite gradient, wherever the weight is 0. */
export const weighted = (weight: Tensor, x: Tensor): Tensor =>
  where(x.isfinite().logicalOr(weight.ne(0)), x, 0).mul(weight);

const chance = ({ probs, logits }: Values): Tensor => probs ?? logits.sigmoid();
const logOdds = ({ probs, logits }: Values): Tensor => logits ?? held(probs).log().sub(held(probs).neg().log1p());

/** The chances of 1 and of 0, and their logarithms. */
export function outcomes(values: Values): [chance: Tensor, logarithm: Tensor][] {
  const { probs } = values;
  const logits = logOdds(values);
  const logSigmoid = (x: Tensor) => x.neg().logaddexp(0).neg();
  return [
    [chance(values), logSigmoid(logits)],
    [probs ? sub(1, probs) : logits.neg().sigmoid(), logSigmoid(logits.neg())],
  ];
}

export const BERNOULLI: Law = {
  name: 'Bernoulli',
  parameters: { probs: unitInterval, logits: real },
  alternatives: ['probs', 'logits'],
  isDiscrete: true,
  support: (x, expect) => expect(x, x.eq(0).logicalOr(x.eq(1)), '0 or 1'),
  // In float32, the chance of a rare 1 would be rounded up to 2^-24.
  draw: (values, shape, dtype) => rand(shape, { dtype: 'float64' }).lt(chance(values).to('float64')).to(dtype),
  logProb(values, x) {
    const [[, ofOne], [, ofZero]] = outcomes(values);
    return weighted(x, ofOne).add(weighted(sub(1, x), ofZero));
  },
  entropy(values) {
    const [one, zero] = outcomes(values);
    return weighted(...one)
      .add(weighted(...zero))
      .neg();
  },
  mean: chance,
  variance(values) {
    const [[one], [zero]] = outcomes(values);
    return one.mul(zero);
  },
  derived: { probs: chance, logits: logOdds },
};

export const chances = ({ probs, logits }: Values): Tensor =>
  probs ? probs.div(probs.sum(-1, { keepdim: true })) : logits.softmax(-1);
export const logChances = (values: Values): Tensor => values.logits?.logSoftmax(-1) ?? held(chances(values)).log();

const classesOf = ({ probs, logits }: Values): number => (probs ?? logits).shape.slice(-1)[0];
const undefinedMoment = (_: Values, dtype: DType): Tensor => full([], NaN, { dtype });

export const CATEGORICAL: Law = {
  name: 'Categorical',
  parameters: {
    probs(x, expect, values) {
      nonNegative(x, expect, values);
      const total = x.sum(-1);
      expect(total, total.gt(0).logicalAnd(total.isfinite()), 'positive and finite in total');
    },
    logits(x, expect) {
      const largest = x.max(-1);
      expect(largest, largest.isfinite(), 'finite at its largest');
    },
  },
  alternatives: ['probs', 'logits'],
  ranks: { probs: 1, logits: 1 },
  event: 'position',
  isDiscrete: true,
  support(x, expect, values) {
    const classes = classesOf(values);
    expect(x, isCount(x).logicalAnd(x.lt(classes)), `a whole number from 0 to ${classes - 1}`);
  },
  draw(values, shape) {
    if (shape.includes(0)) return full(shape, 0, { dtype: 'int32' });
    const rows = chances(values).reshape([-1, classesOf(values)]);
    return multinomial(rows, spanOf(shape) / rows.shape[0], { replacement: true }).T.reshape(shape);
  },
  logProb(values, x) {
    const logits = logChances(values);
    const ids = x.to('int32');
    // Positions in the flat table, so that a gradient needs no copy of it for each value.
    const starts = arange(0, logits.size, classesOf(values)).reshape(logits.shape.slice(0, -1));
    const isInside = ids.ge(0).logicalAnd(ids.lt(classesOf(values)));
    const places = where(isInside, ids.add(starts), logits.size);
    return logits.flatten().gather(0, places.flatten()).reshape(places.shape);
  },
  entropy: (values) => weighted(chances(values), logChances(values)).sum(-1).neg(),
  mean: undefinedMoment,
  variance: undefinedMoment,
  derived: { probs: chances, logits: logChances },
};

/** From this rate on, the entropy of a Poisson distribution is its expansion in 1 / rate, and below it a sum. */
const LARGE_RATE = 64;
const LARGEST_COUNT = 160;
const EXPANSION = [863 / 2520, 9 / 80, 19 / 360, 1 / 24, 1 / 12];

export const POISSON: Law = {
  name: 'Poisson',
  parameters: { rate: nonNegative },
  isDelicate: true,
  isDiscrete: true,
  support: (x, expect) => expect(x, isCount(x), 'a whole number of at least 0'),
  draw: ({ rate }, shape) => poissonDraw(rate.expand(shape)),
  logProb: ({ rate }, x) => x.xlogy(rate).sub(rate).sub(x.add(1).lgamma()),
  entropy({ rate }) {
    const isLarge = rate.ge(LARGE_RATE);
    const [small, large] = [where(isLarge, 1, rate), where(isLarge, rate, LARGE_RATE)];
    const logs = POISSON.logProb({ rate: small.unsqueeze(-1) }, arange(LARGEST_COUNT, { dtype: 'float64' }), 'float64');
    const excess = EXPANSION.reduce((sum, term) => sum.add(term).div(large), zerosLike(large));
    const expansion = large
      .log()
      .div(2)
      .add(0.5 + LOG_ROOT_TWO_PI)
      .sub(excess);
    return where(isLarge, expansion, weighted(logs.exp(), logs).sum(-1).neg());
  },
  mean: ({ rate }) => rate,
  variance: ({ rate }) => rate,
};
