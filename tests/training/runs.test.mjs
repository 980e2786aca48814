// Whole runs: against PyTorch's, and against each other.
import assert from 'node:assert/strict';
import { firstWeights, lossOf, MODELS, RUNS, trainStep } from './models.mjs';
import { assertClose, assertUnchanged, own, readFixture, test, valuesOf, wg } from './support.mjs';

const { nn, optim } = wg;
const OPTIMIZERS = {
  SGD: { lr: 0.1, momentum: 0.9, dampening: 0.2 },
  Adam: { amsgrad: true },
  AdamW: {},
  RMSprop: { momentum: 0.5, centered: true },
  LBFGS: { maxIter: 2, maxEval: 5, historySize: 3, lineSearchFn: 'strongWolfe' },
};

for (const { model: name, optimizer: kind, options, clipNorm, losses, evaluated } of RUNS) {
  test(`${name} follows PyTorch under ${kind} ${JSON.stringify(options)}, clipped at ${clipNorm}`, () => {
    const model = own(MODELS[name]());
    model.loadStateDict(firstWeights(name));
    const optimizer = own(new optim[kind](model.parameters(), options));
    losses.forEach((loss, step) => {
      const ours = trainStep(name, model, optimizer, kind === 'LBFGS' ? 0 : step % 2, { clipNorm });
      assert.ok(Math.abs(ours - loss) < 1e-4, `loss ${step} is ${ours}, not ${loss}`);
    });
    // LBFGS never saw this batch, and on it PyTorch's own float32 and float64 runs differ by 3e-4.
    const ours = lossOf(name, model.eval(), 1).item();
    assert.ok(Math.abs(ours - evaluated) < (kind === 'LBFGS' ? 1e-3 : 1e-4), `${ours} in eval(), not ${evaluated}`);
  });
}

const searches = readFixture('searches');
searches.cases.forEach((options, i) => {
  test(`LBFGS ${JSON.stringify(options)} tries the points that PyTorch's does`, () => {
    const point = own(wg.parameter([-1.2, 1, 0.5], { dtype: 'float64' }));
    const lbfgs = own(new optim.LBFGS([point], options));
    const visited = [];
    const rosenbrock = () => {
      visited.push(point.toArray());
      const [a, b] = [point.slice(0, 0, -1), point.slice(0, 1)];
      return b.sub(a.square()).square().mul(100).add(a.sub(1).square()).sum();
    };
    for (let call = 0; call < 2; call++) {
      lbfgs.minimize(rosenbrock);
      // Unlike PyTorch's, it checks the loss where it ends, if maxIter is what stops it.
      if (!options.lineSearchFn && !options.maxEval) assert.deepEqual(visited.pop(), point.toArray());
    }
    assertClose(wg.tensor([...visited, point.toArray()], { dtype: 'float64' }), searches.tensors[i], 1e-6);
  });
});

test('the same seed gives the same weights and the same run, and another does not', () => {
  const run = (seed) => {
    wg.manualSeed(seed);
    const model = own(new nn.Sequential(MODELS.lstm(), new nn.Dropout(0.3)));
    const first = valuesOf(model);
    const adam = own(new optim.Adam(model.parameters()));
    return [first, [0, 1, 0, 1].map((batch) => trainStep('lstm', model, adam, batch)), valuesOf(model)];
  };
  assert.deepEqual(run(7), run(7));
  assert.notDeepEqual(run(7)[0], run(8)[0]);
});

for (const [kind, options] of Object.entries(OPTIMIZERS)) {
  const start = () => {
    const model = own(MODELS.cnn());
    return [model, own(new optim[kind](model.parameters(), options))];
  };
  const steps = (pair) => [0, 0, 0].map((batch) => trainStep('cnn', ...pair, batch));

  test(`${kind} resumes from files bit for bit`, () => {
    const [unbroken, resumed] = [start(), start()];
    unbroken[1].lr /= 3;
    steps(unbroken);
    resumed.forEach((holder, i) => {
      holder.loadStateDict(wg.io.loadSafetensors(wg.io.saveSafetensors(unbroken[i].stateDict())).tensors);
    });
    assert.equal(resumed[1].lr, unbroken[1].lr);
    assert.deepEqual(steps(resumed), steps(unbroken));
    assert.deepEqual(resumed.map(valuesOf), unbroken.map(valuesOf));
  });

  test(`${kind} holds no more memory as a run goes on`, () => {
    const pair = start();
    steps(pair);
    const { tensors } = wg.memory();
    for (let i = 0; i < 3; i++) steps(pair);
    assert.equal(wg.memory().tensors, tensors);
  });

  test(`loads into ${kind} and its model are undone with the call around them`, () => {
    const [pair, other] = [start(), start()];
    other[1].lr = 0.125;
    steps(other);
    const loadAndFail = () => {
      for (const i of [0, 1]) pair[i].loadStateDict(other[i].stateDict());
      throw new Error('mine');
    };
    assertUnchanged(pair, () => assert.throws(() => pair[1].minimize(loadAndFail), /mine/));
  });

  test(`a minimize of ${kind} that throws changes no weight, statistic, moment, rate or random number`, () => {
    const pair = start();
    const [model, optimizer] = pair;
    steps(pair);
    const before = pair.map(valuesOf);
    wg.manualSeed(5);
    const next = wg.rand([3]).data();
    wg.manualSeed(5);
    let calls = 0;
    const failing = () => {
      const loss = lossOf('cnn', model, 0).add(wg.rand([]).mul(1e-6));
      optimizer.lr /= 2;
      // LBFGS has moved the weights by its second call.
      if (++calls === (kind === 'LBFGS' ? 2 : 1)) throw new Error('mine');
      return loss;
    };
    assert.throws(() => optimizer.minimize(failing), /mine/);
    assert.deepEqual(pair.map(valuesOf), before);
    assert.deepEqual(wg.rand([3]).data(), next);
  });
}
