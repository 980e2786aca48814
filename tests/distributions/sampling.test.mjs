// What the samplers draw, and the gradients of their draws.
import assert from 'node:assert/strict';
import { beforeEach, test } from 'node:test';
import * as wg from 'wengert';
import { op } from '../../dist/ops/call.js';
import { link } from '../../dist/ops/special/link.js';
import { assertDistributed, evenly } from '../ops/harness/statistics.mjs';
import { ANSWERS, assertNear, f64 } from './support.mjs';

const { distributions } = wg;
const { Bernoulli, Beta, Categorical, Dirichlet, Gamma, Normal, Poisson, StudentT } = distributions;
const [DRAWS, BINS] = [40000, 16];

beforeEach(() => wg.manualSeed(0));

const assertUniform = (levels) =>
  assertDistributed(
    levels
      .mul(BINS)
      .floor()
      .clampMax(BINS - 1)
      .data(),
    evenly(BINS),
  );

/** Tests the draws between `low` and `high`, and how many fall outside, against the density by the midpoint rule. */
function assertDensity(d, low, high) {
  const width = (high - low) / BINS;
  const points = wg
    .arange(BINS * 200, { dtype: 'float64' })
    .add(0.5)
    .mul(width / 200)
    .add(low);
  const chances = d.logProb(points).exp().reshape([BINS, -1]).mean(1).mul(width);
  const bins = d.sample([DRAWS]).sub(low).div(width).floor();
  const outside = Math.max(1 - chances.sum().item(), 1e-9);
  assertDistributed(wg.where(bins.lt(0), BINS, bins.clampMax(BINS)).data(), [...chances.data(), outside]);
}

/** The mean of some draws along dim 0 is within five standard errors. */
function assertMean(draws, expected, what) {
  const gap = draws.mean(0).sub(expected).abs();
  assert.ok(
    gap
      .le(
        draws
          .std(0)
          .mul(5 / Math.sqrt(draws.shape[0]))
          .add(1e-12),
      )
      .all()
      .item(),
    `${what}: off by ${gap}`,
  );
}

test('the laws with a distribution function follow it', () => {
  const calls = { Normal: [3, 1e-3], LogNormal: [-1, 5], Uniform: [-1e20, 3e20], Exponential: [1e-20] };
  for (const [name, [first, ...rest]] of Object.entries(calls)) {
    for (const dtype of ['float32', 'float64']) {
      const d = new distributions[name](wg.tensor(first, { dtype }), ...rest);
      assertUniform(d.cdf(d.sample([DRAWS])));
    }
  }
});

test('Gamma, Beta and StudentT follow their densities', () => {
  for (const a of [0.3, 0.999, 1, 2.5]) assertDensity(new Gamma(a, 2), 0.02, 3);
  assertDensity(new Gamma(400, 1), 340, 460);
  assertDensity(new Beta(0.5, 0.2), 0.02, 0.98);
  assertDensity(new Beta(30, 4), 0.7, 0.98);
  for (const df of [0.2, 1, 5, 1e6]) assertDensity(new StudentT(df, 1, 2), -5, 7);
});

test('tiny and huge concentrations reach their limits', () => {
  // For a tiny a, a gamma variate to the power a is uniform.
  for (const a of [1e-6, 1e-100])
    assertUniform(
      op(
        'logGammaDraw',
        link,
      )(f64(a).expand([DRAWS]))
        .mul(a)
        .exp(),
    );
  for (const a of [1e7, 1e20]) assertUniform(wg.ndtr(new Gamma(f64(a), 1).sample([DRAWS]).sub(a).div(Math.sqrt(a))));
  const [corners, shares] = [new Dirichlet([1e-8, 3e-8, 4e-8]), new Beta(1e-30, 3e-30)];
  assertDistributed(corners.sample([DRAWS]).argmax(1).data(), [1 / 8, 3 / 8, 1 / 2]);
  assertDistributed(shares.sample([DRAWS]).round().data(), [3 / 4, 1 / 4]);
  for (const d of [corners, shares, new Gamma(1e-5, 1)])
    assert.ok(
      d
        .logProb(d.sample([1000]))
        .isfinite()
        .all()
        .item(),
    );
});

test('a share of a Dirichlet draw is a beta variate', () => {
  const share = new Dirichlet([0.5, 1, 2.5]).sample([DRAWS]).select(1, 1);
  assertUniform(share.neg().add(1).pow(3));
});

test('a multivariate normal draw has its covariance, and the distances of a chi-squared variate', () => {
  for (const { given } of ANSWERS.cases.filter(({ name }) => name === 'MultivariateNormal')) {
    const d = new distributions.MultivariateNormal(given);
    const offsets = d.sample([DRAWS]).sub(d.loc);
    assertMean(offsets.unsqueeze(-1).mul(offsets.unsqueeze(-2)), d.covarianceMatrix, 'the covariance');
  }
  const plane = new distributions.MultivariateNormal(
    [1, 2],
    [
      [2, -1],
      [-1, 1],
    ],
  );
  assertUniform(
    plane
      .logProb(plane.sample([DRAWS]))
      .sub(plane.logProb([1, 2]))
      .exp(),
  );
});

test('the discrete laws follow their probabilities', () => {
  for (const [rate, least, count] of [
    [0.01, 0, 2],
    [3, 0, 11],
    [9.9, 0, 22],
    [10, 0, 22],
    [200, 165, 70],
  ]) {
    const d = new Poisson(f64(rate));
    const chances = d.logProb(wg.arange(least, least + count)).exp();
    const bins = d.sample([DRAWS]).sub(least);
    const outcomes = wg.where(bins.lt(0), count, bins.clampMax(count));
    assertDistributed(outcomes.data(), [...chances.data(), 1 - chances.sum().item()]);
  }
  for (const rate of [9e7, 1e8, 1e18])
    assertUniform(wg.ndtr(new Poisson(f64(rate)).sample([DRAWS]).sub(rate).div(Math.sqrt(rate))));
  assertDistributed(new Poisson(0).sample([100]).data(), [1]);
  assertDistributed(new Bernoulli({ logits: Math.log(3) }).sample([DRAWS]).data(), [1 / 4, 3 / 4]);
  const [first, second] = new Categorical([
    [1, 0, 3],
    [0, 2, 2],
  ])
    .sample([DRAWS / 2, 2])
    .unbind(-1);
  assertDistributed(
    first.mul(3).add(second).data(),
    [0, 1, 1, 0, 0, 0, 0, 3, 3].map((ways) => ways / 8),
  );
});

test('a sampler that is given no valid parameter ends', () => {
  const [given, unchecked] = [[NaN, -1, Infinity], { validateArgs: false }];
  assertNear(new Gamma(given, 1, unchecked).sample(), [NaN, NaN, Infinity], 0);
  assertNear(new Poisson(given, unchecked).sample(), [NaN, NaN, Infinity], 0);
  assertNear(wg.grad((a) => new Gamma(a, 1, unchecked).rsample().sum())(f64(given)), [NaN, NaN, NaN], 0);
});

test('draws follow the seed, and are new under jit, vmap and scan', () => {
  for (const { name, given } of ANSWERS.cases) {
    const d = new distributions[name](given);
    const draw = () => d.sample([64]);
    const compiled = wg.jit(draw);
    const [eager, first] = [draw, compiled].map((f) => {
      wg.manualSeed(1);
      return f();
    });
    assertNear(first, [...eager.data()], 1e-5, name);
    const batch = wg.vmap(draw)(wg.zeros([2]));
    const [, steps] = wg.scan((carry) => [carry, draw()], wg.zeros([]), null, { length: 2 });
    const all = [first, compiled(), ...batch.unbind(0), ...steps.unbind(0)];
    assert.equal(new Set(all.map((x) => x.data().join())).size, all.length, name);
  }
});

test("the slope of a gamma variate is mpmath's", () => {
  const [shapes, logs, slopes] = [0, 1, 2].map((i) => f64(ANSWERS.slopes.map((row) => row[i])));
  assertNear(op('logGammaSlope', link)(shapes, logs).div(slopes), Array(slopes.size).fill(1), 1e-11);
});

test('the gradients of draws average to those of the moments, in both modes', () => {
  const moments = [
    ...[0.01, 0.7, 30, 5000].map((a) => [(x) => new Gamma(x, 2), a]),
    [(x) => new Beta(x, 0.3), 0.2],
    [(x) => new Beta(4, x), 2],
    [(x) => new Dirichlet(wg.stack([x, x.mul(x), wg.onesLike(x)], -1)), 0.5],
    [(x) => new StudentT(x, 1, 2), 12],
    [(x) => new Normal(x, x), 2],
    [
      (x) => new distributions.MultivariateNormal(wg.stack([x, x], -1), wg.eye(2).add(x.unsqueeze(-1).unsqueeze(-1))),
      2,
    ],
  ];
  for (const [make, at] of moments) {
    const expected = wg.grad((x) => make(x).mean.square().add(make(x).variance).sum())(f64(at));
    const squares = (x) => make(x).rsample().square().reshape([DRAWS, -1]).sum(1);
    const points = f64(at).expand([DRAWS]);
    wg.manualSeed(2);
    const reverse = wg.grad((x) => squares(x).sum())(points);
    assertMean(reverse, expected, `${make} at ${at}`);
    wg.manualSeed(2);
    assert.ok(wg.allclose(wg.jvp(squares, [points], [wg.onesLike(points)])[1], reverse));
  }
});

test('a gradient of draws is the same under jit and checkpoint', () => {
  const total = (a) => new Beta(a, 2).rsample([8]).sum();
  const [plain, ...others] = [wg.grad(total), wg.jit(wg.grad(total)), wg.grad(wg.checkpoint(total))].map((f) => {
    wg.manualSeed(3);
    return f(f64([0.5, 3]));
  });
  for (const other of others) assertNear(other, [...plain.data()], 1e-12);
});

test('under vmap, each example draws by its own parameters, and has its own gradient', () => {
  const shapes = f64([0.5, 4, 2000]);
  const [means, slopes] = wg.vmap(wg.valueAndGrad((a) => new Gamma(a, 1).rsample([DRAWS]).mean()))(shapes);
  assertNear(means.div(shapes), [1, 1, 1], 0.04);
  assertNear(slopes, [1, 1, 1], 0.04);
  assertNear(wg.vmap((probs) => new Categorical(probs).sample([2]))(wg.eye(3)), [0, 0, 1, 1, 2, 2], 0);
});

test('a second derivative by a concentration is refused, and one by a rate is not', () => {
  const byShape = (a) => new Gamma(a, 1).rsample();
  for (const second of [wg.grad(wg.grad(byShape)), wg.hessian(byShape), wg.jacfwd(wg.jacfwd(byShape))])
    assert.throws(() => second(f64(2)), { name: 'VjpRefusal', message: /no second derivative/ });
  assertNear(wg.grad(wg.grad((rate) => new Gamma(2, rate).rsample().log()))(f64(2)), [1 / 4], 1e-14);
});

test('no gradient passes through sample', () => {
  const score = (loc) => new Normal(loc, 1).logProb(new Normal(loc, 1e-30).sample().add(2));
  assertNear(wg.grad(score)(f64(1)), [2], 1e-15);
});
