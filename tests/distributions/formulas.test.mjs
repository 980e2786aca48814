// Values and gradients against PyTorch's, and the checks of arguments.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { ANSWERS, assertNear, f64 } from './support.mjs';

const { distributions } = wg;
const { Bernoulli, Beta, Categorical, Dirichlet, Gamma, Normal, Poisson, Uniform, klDivergence } = distributions;
const TOLERANCES = { float32: 2e-5, float64: 1e-11 };

const tensorsOf = (given, dtype) =>
  Object.fromEntries(Object.entries(given).map(([name, value]) => [name, wg.tensor(value, { dtype })]));

/** `f` takes the distributions of `cases`. The answers are its result, and perhaps its gradients. */
function assertAnswers(f, cases, answers, what) {
  const ofParameters = (all) => f(...cases.map(({ name }, i) => new distributions[name](all[i])));
  for (const [dtype, tolerance] of Object.entries(TOLERANCES)) {
    wg.scope(() => {
      const parameters = cases.map(({ given }) => tensorsOf(given, dtype));
      const gradient = wg.grad((all) => ofParameters(all).sum(), { allowZero: true });
      const results = [ofParameters(parameters), ...(answers.length > 1 ? wg.tree.leaves(gradient(parameters)) : [])];
      for (const [i, [shape, values]] of answers.entries()) {
        assert.deepEqual([results[i].shape, results[i].dtype], [shape, dtype], what);
        assertNear(results[i], values.map(Number), tolerance, `${what}, ${dtype}, answer ${i}`);
      }
    });
  }
}

const ask = (d, key, value) =>
  typeof d[key] !== 'function' ? d[key] : key === 'entropy' ? d.entropy() : d[key](value);

for (const each of ANSWERS.cases) {
  const { name, given, value, batchShape, eventShape, answers } = each;
  test(`${name} of ${JSON.stringify(given)} gives what PyTorch gives`, () => {
    for (const key in answers) assertAnswers((d) => ask(d, key, value), [each], answers[key], key);

    const plain = new distributions[name](given);
    assert.deepEqual([plain.batchShape, plain.eventShape], [batchShape, eventShape]);
    assert.deepEqual(plain.sample([4, 1]).shape, [4, 1, ...batchShape, ...eventShape]);
    assert.deepEqual(plain.logProb(plain.sample([0])).shape, [0, ...batchShape]);
    assert.equal(plain.sample().dtype, name === 'Categorical' ? 'int32' : 'float32');

    const logProb = (parameters) => new distributions[name](parameters).logProb(value);
    const twice = wg.tree.map((x) => wg.stack([x, x]), tensorsOf(given, 'float64'));
    const expected = answers.logProb[0][1];
    assertNear(wg.jit(wg.vmap(logProb))(twice), [...expected, ...expected], 1e-11, 'under jit and vmap');
  });
}

test('klDivergence has the pairs that PyTorch has, and refuses the others', () => {
  for (const [i, p] of ANSWERS.cases.entries()) {
    for (const [j, q] of ANSWERS.cases.entries()) {
      const answers = ANSWERS.divergences.find(([from, to]) => from === i && to === j)?.[2];
      const plain = () => klDivergence(new distributions[p.name](p.given), new distributions[q.name](q.given));
      if (answers) assertAnswers(klDivergence, [p, q], answers, `${p.name} ${i} to ${q.name} ${j}`);
      else assert.throws(plain, { kind: 'Argument', op: 'klDivergence' });
    }
  }
  assert.throws(() => klDivergence(new Dirichlet([1]), new Dirichlet([1, 2])), { kind: 'Shape' });
});

test("a Poisson distribution's entropy is its sum", () => {
  const [rates, entropies] = [0, 1].map((i) => ANSWERS.poissonEntropies.map((row) => row[i]));
  assertNear(new Poisson(f64([0, ...rates])).entropy(), [0, ...entropies], 1e-10);
});

test('outcomes that are impossible give infinities, and leave the gradients finite', () => {
  const masked = f64([0, -Infinity, 0]);
  const of = (logits) => new Categorical({ logits });
  assertNear(of(masked).logProb([0, 1]), [-Math.LN2, -Infinity], 1e-15);
  assertNear(wg.grad((logits) => of(logits).entropy())(masked), [0, 0, 0], 1e-15);
  assertNear(wg.grad((logits) => klDivergence(of(logits), of(masked)))(masked), [0, 0, 0], 1e-15);
  assertNear(klDivergence(new Categorical([1, 1]), new Categorical([1, 0])), [Infinity], 0);
  assertNear(klDivergence(new Bernoulli([0, 0.5, 1]), new Bernoulli(1)), [Infinity, Infinity, 0], 0);
  assertNear(klDivergence(new Poisson([0, 0, 1]), new Poisson([0, 2, 0])), [0, 2, Infinity], 0);
  const certain = new Bernoulli({ logits: [Infinity, -Infinity] });
  assertNear(certain.logProb(1), [0, -Infinity], 0);
  assertNear(certain.entropy(), [0, 0], 0);
  assertNear(new Uniform(0, 1, { validateArgs: false }).logProb([-1, 0, 1]), [-Infinity, 0, -Infinity], 0);
});

test('numbers take the dtype of the tensors that they meet', () => {
  assertNear(new Normal(0.1, 1).cdf(f64([0.1])), [0.5], 0);
  assert.equal(new Gamma(f64(2), 0.1).mean.item(), 20);
  assert.equal(new Normal(wg.tensor([1], { dtype: 'int32' }), 1).mean.dtype, 'float32');
  assert.equal(new Normal(wg.zeros([2]), f64(1)).sample().dtype, 'float32');
});

const INVALID = {
  Normal: [
    [NaN, 1],
    [0, 0],
  ],
  LogNormal: [[0, -1]],
  Uniform: [
    [1, 1],
    [NaN, 1],
  ],
  Exponential: [[0]],
  Gamma: [
    [0, 1],
    [1, NaN],
  ],
  Beta: [[1, -1]],
  Dirichlet: [[[1, 0]]],
  StudentT: [[0], [1, 0, 0]],
  Bernoulli: [[1.5], [null, NaN]],
  Categorical: [[[0, 0]], [[2, -1]], [null, [0, NaN]], [null, [-Infinity, -Infinity]], [null, [0, Infinity]]],
  Poisson: [[-1]],
  MultivariateNormal: [
    [[NaN], [[1]]],
    [[0], [[0]]],
    [
      [0, 0],
      [
        [1, 2],
        [2, 1],
      ],
    ],
    [
      [0, 0],
      null,
      [
        [2, 1],
        [0, 2],
      ],
    ],
    [
      [0, 0],
      null,
      null,
      [
        [1, 1],
        [0, 1],
      ],
    ],
    [[0], null, null, [[-1]]],
  ],
};

const OUTSIDE = {
  Normal: [NaN],
  LogNormal: [0],
  Uniform: [-3, 5],
  Exponential: [-1],
  Gamma: [-1],
  Beta: [1.5],
  Dirichlet: [
    [0.5, 0.5, 0.5],
    [1.5, -0.5, 0],
  ],
  StudentT: [NaN],
  Bernoulli: [0.5],
  Categorical: [-1, 3, 0.5],
  Poisson: [-1, 0.5, Infinity],
  MultivariateNormal: [[0, NaN, 0]],
};

/** `f` of the tensors: plainly, compiled, and in a batch of one. */
const everyWay = (f, inputs) => [
  () => f(inputs),
  () => wg.jit(f)(inputs),
  () => wg.vmap(f)(wg.tree.map((x) => x.unsqueeze(0), inputs)),
];

test('invalid parameters throw, even where nothing uses them, unless validateArgs is false', () => {
  for (const [name, calls] of Object.entries(INVALID)) {
    for (const args of calls) {
      const tensors = args.map((arg) => (arg === null ? null : wg.tensor(arg)));
      const make = (inputs) => wg.tensor(new distributions[name](...inputs).batchShape.length);
      for (const run of everyWay(make, tensors)) assert.throws(run, { kind: 'Argument', op: name });
      assert.equal(new distributions[name](...args, { validateArgs: false }).validateArgs, false);
    }
  }
  const compiled = wg.jit((scale) => new Normal(0, scale).sample());
  compiled(wg.tensor([1, 2]));
  assert.throws(() => compiled(wg.tensor([1, -2.5])), { message: 'Normal: scale must be positive, but is -2.5' });
});

test('values outside the support throw', () => {
  for (const [name, values] of Object.entries(OUTSIDE)) {
    const d = new distributions[name](ANSWERS.cases.findLast((each) => each.name === name).given);
    for (const value of values)
      for (const run of everyWay((x) => d.logProb(x), wg.tensor(value)))
        assert.throws(run, { kind: 'Argument', op: `${name}.logProb` });
  }
  const unchecked = new Categorical(
    [
      [1, 1],
      [1, 1],
    ],
    { validateArgs: false },
  );
  assert.throws(() => unchecked.logProb([2, 0]), { kind: 'Index' });
});

test('a call of the wrong form throws', () => {
  const faults = {
    Argument: [
      () => new Normal(0),
      () => new Normal(0, 1, { loc: 0 }),
      () => new Normal({ mean: 0, scale: 1 }),
      () => new Bernoulli({}),
      () => new Categorical({ probs: [1], logits: [0] }),
      () => new Poisson(1).rsample(),
      () => new Beta(1, 1).cdf(0.5),
      () => new Normal(0, 1).sample([-1]),
    ],
    Shape: [
      () => new Normal([0, 0], [1, 1, 1]),
      () => new Normal([0, 0], 1).logProb([1, 1, 1]),
      () => new Categorical(1),
      () => new distributions.MultivariateNormal([0, 0], wg.eye(3)),
      () => new Dirichlet([]),
      () => new Dirichlet([1, 1]).logProb([1]),
    ],
    DType: [() => new Normal(wg.complex(wg.ones([1]), wg.ones([1])), 1)],
  };
  for (const [kind, calls] of Object.entries(faults))
    for (const call of calls) assert.throws(call, { kind }, `${call}`);
});

test('a distribution leaves its scope whole, and its calls leave only their results', () => {
  const made = wg.scope(() => new Gamma(wg.full([2], 3), 2));
  let escaped;
  wg.scope(() => {
    escaped = [new Normal([1, 2], 3), wg.keep(new Normal(wg.ones([2]), 3))];
  });
  const { tensors } = wg.memory();
  for (const d of [made, ...escaped])
    for (const result of [d.mean, d.sample(), d.logProb(1), d.entropy(), klDivergence(d, d)]) result.dispose();
  assert.equal(wg.memory().tensors, tensors);
  assertNear(made.mean, [1.5, 1.5], 0);
});

test('a distribution follows its parameters, and checks them again', () => {
  const scale = wg.parameter(1);
  const normal = new Normal(0, scale);
  const [before, variance] = [normal.scale, wg.jit(() => normal.variance)];
  assert.equal(variance().item(), 1);
  scale.assign(2);
  assert.deepEqual([before.item(), normal.scale.item(), variance().item()], [1, 2, 4]);
  new wg.optim.SGD([scale], { lr: 1 }).minimize(() => normal.entropy());
  assert.equal(scale.item(), 1.5);
  scale.assign(-1);
  for (const use of [variance, () => normal.sample()]) assert.throws(use, { kind: 'Argument', op: 'Normal' });
});

test("in a module's clone, a distribution follows the clone's parameters", () => {
  class Guide extends wg.nn.Module {
    loc = wg.parameter(1);
    guess = new Normal(this.loc, 2);
  }
  const guide = new Guide();
  const clone = guide.clone();
  clone.loc.assign(5);
  assert.ok(clone.guess instanceof Normal);
  assert.deepEqual([guide.guess.mean.item(), clone.guess.mean.item()], [1, 5]);
});
