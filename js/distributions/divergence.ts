// The Kullback-Leibler divergence, for the pairs that have a closed form.
import { checkNoMore, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { within } from '../memory/scopes.js';
import { full, lt, where } from '../ops/all.js';
import type { Tensor } from '../tensor/tensor.js';
import { BERNOULLI, chances, logChances, outcomes, weighted } from './discrete.js';
import { broadcast, Distribution, dtypeOf, valuesOf } from './distribution.js';
import { NORMAL } from './elementary.js';
import { asDirichlet, logBeta, meanLogs } from './gamma.js';
import type { Law, Values } from './law.js';

type Divergence = (p: Values, q: Values) => Tensor;

/** One outcome's part. Given probabilities have finite logarithms even at 0, so those are looked at too. */
function part(chance: Tensor, ofP: Tensor, ofQ: Tensor, chanceInQ: Tensor | undefined): Tensor {
  const term = weighted(chance, ofP.sub(ofQ));
  return chanceInQ ? where(chanceInQ.eq(0).logicalAnd(chance.gt(0)), Infinity, term) : term;
}

function ofNormals(p: Values, q: Values): Tensor {
  const ratio = p.scale.div(q.scale);
  return ratio.square().sub(1).add(p.loc.sub(q.loc).div(q.scale).square()).div(2).sub(ratio.log());
}

const ofDirichlets: Divergence = ({ concentration: a }, { concentration: b }) =>
  logBeta(b)
    .sub(logBeta(a))
    .add(a.sub(b).mul(meanLogs(a)).sum(-1));

/** By the names of the two laws, or by one name for two of a kind. */
const PAIRS: Record<string, Divergence> = {
  Normal: ofNormals,
  LogNormal: ofNormals,
  Exponential: (p, q) => q.rate.div(p.rate).sub(1).sub(q.rate.div(p.rate).log()),
  Gamma({ concentration: a, rate }, { concentration: b, rate: other }) {
    const ratio = other.div(rate);
    return a.sub(b).mul(a.digamma()).add(b.lgamma().sub(a.lgamma())).add(ratio.sub(1).mul(a)).sub(ratio.log().mul(b));
  },
  Beta: (p, q) => ofDirichlets(asDirichlet(p), asDirichlet(q)),
  Dirichlet: ofDirichlets,
  Bernoulli(p, q) {
    const others = outcomes(q);
    const [one, zero] = outcomes(p).map((own, i) => part(...own, others[i][1], q.probs && others[i][0]));
    return one.add(zero);
  },
  Categorical: (p, q) => part(chances(p), logChances(p), logChances(q), q.probs).sum(-1),
  Poisson: (p, q) => weighted(p.rate, p.rate.div(q.rate).log()).sub(p.rate.sub(q.rate)),
  'Bernoulli Poisson': (p, { rate }) =>
    rate.sub(BERNOULLI.mean(p, rate.dtype).xlogy(rate)).sub(BERNOULLI.entropy(p, rate.dtype)),
  'Poisson Bernoulli': () => full([], Infinity),
};

// ---- Between laws on the line, it is the cross-entropy less p's entropy, and the first needs only a few of p's means.

/** The mean of log(x), for x uniform between the ends. */
const meanLogBetween = (low: Tensor, high: Tensor): Tensor =>
  high.xlogy(high).sub(low.xlogy(low)).div(high.sub(low)).sub(1);

const EULER = 0.5772156649015329;

interface OnTheLine {
  /** The laws whose supports can lie within its own, less those in PAIRS. */
  holds: string[];
  ends(values: Values): [low: Tensor | number, high: Tensor | number];
  meanLog?(values: Values): Tensor;
  /** The mean under p of -logProb, given that p's support lies within this one's. */
  crossEntropy(values: Values, law: Law, p: Values): Tensor;
}

const meanOf = (law: Law, p: Values): Tensor => law.mean(p, 'float64');
const meanLogOf = (law: Law, p: Values): Tensor => LINE[law.name].meanLog?.(p) as Tensor;

const LINE: Record<string, OnTheLine> = {
  Normal: {
    holds: ['Exponential', 'Gamma', 'Beta', 'Uniform'],
    ends: () => [-Infinity, Infinity],
    crossEntropy: (q, law, p) =>
      law
        .variance(p, 'float64')
        .div(q.scale.square().mul(2))
        .sub(NORMAL.logProb(q, meanOf(law, p))),
  },
  Exponential: {
    holds: ['Gamma', 'Beta', 'Uniform'],
    ends: () => [0, Infinity],
    meanLog: ({ rate }) => rate.log().add(EULER).neg(),
    crossEntropy: ({ rate }, law, p) => rate.mul(meanOf(law, p)).sub(rate.log()),
  },
  Gamma: {
    holds: ['Exponential', 'Beta', 'Uniform'],
    ends: () => [0, Infinity],
    crossEntropy: ({ concentration: a, rate }, law, p) =>
      a
        .lgamma()
        .sub(a.xlogy(rate))
        .sub(a.sub(1).mul(meanLogOf(law, p)))
        .add(rate.mul(meanOf(law, p))),
  },
  Beta: {
    holds: ['Uniform'],
    ends: () => [0, 1],
    meanLog: (values) => meanLogs(asDirichlet(values).concentration).select(-1, 0),
    crossEntropy: (q, _, { low, high }) =>
      logBeta(asDirichlet(q).concentration)
        .sub(q.concentration1.sub(1).mul(meanLogBetween(low, high)))
        .sub(q.concentration0.sub(1).mul(meanLogBetween(high.neg().add(1), low.neg().add(1)))),
  },
  Uniform: {
    holds: ['Beta', 'Uniform'],
    ends: ({ low, high }) => [low, high],
    meanLog: ({ low, high }) => meanLogBetween(low, high),
    crossEntropy: ({ low, high }) => high.sub(low).log(),
  },
};

function onTheLine(law: Law, { name }: Law): Divergence | undefined {
  if (!LINE[law.name] || !LINE[name]) return undefined;
  return (p, q) => {
    if (!LINE[name].holds.includes(law.name)) return full([], Infinity);
    const [[low, high], [least, most]] = [LINE[law.name].ends(p), LINE[name].ends(q)];
    const inside = LINE[name].crossEntropy(q, law, p).sub(law.entropy(p, 'float64'));
    return where(lt(low, least).logicalOr(lt(most, high)), Infinity, inside);
  };
}

/**
 * The mean under `p` of `p.logProb(x) - q.logProb(x)`, in the shape that their batches broadcast to. A pair that has no
 * formula throws `Argument`.
 */
export function klDivergence(p: Distribution, q: Distribution, ...surplus: never[]): Tensor {
  const op = 'klDivergence';
  checkNoMore(op, surplus);
  const [{ law, given, extent }, other] = [p, q].map((each, i) =>
    each instanceof Distribution ? each.content : reject(op, 'pq'[i], 'a distribution', each),
  );
  const formula =
    (law === other.law ? (law.divergence ?? PAIRS[law.name]) : PAIRS[`${law.name} ${other.law.name}`]) ??
    onTheLine(law, other.law) ??
    fail('Argument', op, `there is no formula from ${law.name} to ${other.law.name}. Estimate it from samples`);
  if (extent !== other.extent)
    fail('Shape', op, `the last dims of p and q must agree, but are ${extent} and ${other.extent}`);
  const shape = broadcast(op, p.batchShape, q.batchShape);
  return within(op, () => {
    const dtype = dtypeOf([...Object.values(given), ...Object.values(other.given)]);
    const working = law.isDelicate || other.law.isDelicate ? 'float64' : dtype;
    return formula(valuesOf(p, working), valuesOf(q, working)).to(dtype).expand(shape);
  });
}
