import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { contentsOf, held, makeTraining, refuses, x, y } from '../io/helpers.mjs';

const close = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-6, `${actual} is not ${expected}`);

/** The first step makes the moments, which a count of memory would take for a leak. */
async function withMoments(training) {
  await wg.fit(training.model, [x, y], { optimizer: training.optimizer });
  return training;
}

test('fit is the loop that one would write by hand', async () => {
  const schedule = (step) => 0.1 / (1 + step);
  const byHand = makeTraining(3);
  const means = [0, 0];
  for (let epoch = 0, step = 0; epoch < 2; epoch++) {
    for (const [inputs, labels] of wg.data.batches([x, y], { batchSize: 8, shuffle: true })) {
      byHand.optimizer.lr = schedule(step++);
      const loss = () => wg.crossEntropy(byHand.model.forward(inputs), labels);
      means[epoch] += (byHand.optimizer.minimize(loss, { clipNorm: 0.1 }).item() * labels.size) / y.size;
    }
  }
  const { model, optimizer } = makeTraining(3);
  const { history, aborted } = await wg.fit(model, [x, y], {
    optimizer,
    epochs: 2,
    batchSize: 8,
    schedule,
    clipNorm: 0.1,
  });
  assert.deepEqual(contentsOf(model.stateDict()), contentsOf(byHand.model.stateDict()));
  assert.deepEqual(
    [aborted, history.map(({ epoch, step }) => [epoch, step])],
    [
      false,
      [
        [1, 3],
        [2, 6],
      ],
    ],
  );
  for (const [i, mean] of means.entries()) close(history[i].loss, mean);
});

test('a loss may be a module', async () => {
  for (const compile of [false, true]) {
    const model = new wg.nn.Linear(3, 3);
    const expected = wg.l1Loss(model.forward(x), x).item();
    const options = { optimizer: new wg.optim.SGD(model), loss: new wg.nn.L1Loss(), compile };
    close((await wg.fit(model, [x, x], options)).history[0].loss, expected);
  }
});

test('float targets are fitted by squared error, with any optimizer', async () => {
  const target = x.matmul(wg.tensor([[1], [-2], [0.5]]));
  for (const [Optimizer, options] of [
    [wg.optim.SGD, { lr: 0.2 }],
    [wg.optim.LBFGS, {}],
  ]) {
    wg.manualSeed(0);
    const model = new wg.nn.Linear(3, 1);
    const first = wg.mseLoss(model.forward(x), target).item();
    const { history } = await wg.fit(model, [x, target], {
      optimizer: new Optimizer(model.parameters(), options),
      epochs: 60,
    });
    close(history[0].loss, first);
    close(history.at(-1).loss, 0);
  }
});

test('without a shuffle the batches come in order, and dropLast leaves out the short one', async () => {
  const { model, optimizer } = makeTraining(0);
  const seen = [];
  const loss = (output, rows) => {
    seen.push(...rows.toArray());
    return output.mean();
  };
  await wg.fit(model, [x, wg.arange(22)], { optimizer, loss, batchSize: 8, shuffle: false, dropLast: true });
  assert.deepEqual(seen, wg.arange(16).toArray());
});

test('validation runs in batches and in evaluation mode, and each module gets its mode back', async () => {
  const { model, optimizer } = makeTraining(0);
  model.first.eval();
  const calls = [];
  const loss = (output, labels) => {
    calls.push([labels.size, model.training, model.first.training]);
    return wg.crossEntropy(output, labels);
  };
  const { history } = await wg.fit(model, [x, y], { optimizer, loss, batchSize: 16, validation: [x, y] });
  assert.deepEqual(calls, [
    [16, true, false],
    [6, true, false],
    [16, false, false],
    [6, false, false],
  ]);
  assert.deepEqual([model.training, model.first.training, model.second.training], [true, false, true]);
  close(history[0].validationLoss, wg.crossEntropy(model.eval().forward(x), y).item());
});

test('a model in evaluation mode is trained in training mode, and left as it was', async () => {
  const { model, optimizer } = makeTraining(0);
  await wg.fit(model.eval(), [x, y], { optimizer, batchSize: 8 });
  assert.deepEqual([model.calls.item(), model.training], [3, false]);
});

test('every step and every epoch is reported', async () => {
  const { model, optimizer } = makeTraining(0);
  const [steps, epochs] = [[], []];
  const callbacks = { onProgress: (progress) => steps.push(progress), onEpoch: (result) => epochs.push(result) };
  const { history } = await wg.fit(model, [x, y], { optimizer, epochs: 2, batchSize: 11, ...callbacks });
  const places = steps.map((at) => `${at.epoch}/${at.epochs} ${at.step}/${at.steps}`);
  assert.deepEqual(places, ['1/2 1/4', '1/2 2/4', '2/2 3/4', '2/2 4/4']);
  for (const { step, stepsPerSecond, secondsLeft } of steps) close(stepsPerSecond * secondsLeft, 4 - step);
  close(history[0].loss, (steps[0].loss + steps[1].loss) / 2);
  assert.deepEqual(epochs, history);
});

test('timers run while it trains, and one can stop it', async () => {
  const { model, optimizer } = makeTraining(0);
  const stopper = new AbortController();
  const onProgress = ({ step }) => step === 1 && setTimeout(() => stopper.abort());
  const { aborted } = await wg.fit(model, [x, y], { optimizer, epochs: 100_000, onProgress, signal: stopper.signal });
  assert.equal(aborted, true);
});

test('it touches nothing after an abort, so all may be disposed of at once', async () => {
  for (const stopAt of [1, 3, 4]) {
    const before = held();
    const { model, optimizer } = makeTraining(0);
    const data = [x.detach(), y.detach()];
    const stopper = new AbortController();
    const onProgress = ({ step }) => {
      if (step < stopAt) return;
      stopper.abort();
      for (const part of [model, optimizer, ...data]) part.dispose();
    };
    const options = { optimizer, epochs: 2, batchSize: 8, validation: data, onProgress, signal: stopper.signal };
    const { history, aborted } = await wg.fit(model, data, options);
    assert.deepEqual([history.length, aborted, held()], [stopAt > 3 ? 1 : 0, true, before]);
  }
});

test('a signal that is aborted already changes nothing', async () => {
  const training = makeTraining(0);
  const before = wg.io.saveTraining(training);
  const options = { optimizer: training.optimizer, schedule: () => 1, signal: AbortSignal.abort() };
  assert.deepEqual(await wg.fit(training.model, [x, y], options), { history: [], aborted: true });
  assert.deepEqual(wg.io.saveTraining(training), before);
});

for (const poison of [NaN, Infinity]) {
  test(`a loss of ${poison} stops it before that step changes anything`, async () => {
    const training = await withMoments(makeTraining(0));
    const files = [];
    const loss = (output, labels) => wg.crossEntropy(output, labels).mul(files.length === 2 ? poison : 1);
    const onProgress = () => files.push(wg.io.saveTraining(training));
    const options = { optimizer: training.optimizer, loss, batchSize: 4, onProgress };
    await refuses(() => wg.fit(training.model, [x, y], options), 'NonFinite', new RegExp(`step 3 is ${poison}`));
    assert.deepEqual(wg.io.saveTraining(training), files[1]);
  });
}

for (const kind of ['SGD', 'Adam', 'RMSprop', 'LBFGS']) {
  test(`a gradient of NaN under a finite loss stops ${kind} before it changes anything`, async () => {
    for (const clipNorm of [null, 1]) {
      const model = new wg.nn.Linear(3, 1);
      wg.nn.init.zeros(model.weight);
      const optimizer = new wg.optim[kind](model.parameters());
      const [data, before] = [[x, model.forward(x)], wg.io.saveTraining({ model, optimizer })];
      const options = { optimizer, clipNorm, shuffle: false, loss: (a, b) => wg.mseLoss(a, b).sqrt() };
      await refuses(() => wg.fit(model, data, options), 'NonFinite', /gradient/);
      assert.deepEqual(wg.io.saveTraining({ model, optimizer }), before);
    }
  });
}

test('a huge gradient stops it only if the update overflows', async () => {
  const model = new wg.nn.Linear(1, 1, { bias: false });
  wg.nn.init.zeros(model.weight);
  const data = [wg.ones([1, 1]), wg.ones([1, 1])];
  const fit = (optimizer) => () => wg.fit(model, data, { optimizer, loss: (output) => output.sum().mul(1e30) });
  const { SGD, Adam } = wg.optim;
  for (const optimizer of [new SGD(model.parameters(), { lr: 1e10 }), new Adam(model.parameters())]) {
    await assert.rejects(fit(optimizer), { kind: 'NonFinite', message: /update of "weight" in step 1/ });
    assert.deepEqual([model.weight.item(), Object.keys(optimizer.stateDict())], [0, ['lr', 'weight.step']]);
  }
  await fit(new SGD(model.parameters(), { lr: 1e-30 }))();
  close(model.weight.item(), -1);
});

test('the default loss leaves out ignored labels, at any batch size', async () => {
  const model = new wg.nn.Linear(3, 2);
  const optimizer = new wg.optim.SGD(model.parameters(), { lr: 0 });
  const labels = wg.where(wg.arange(22).lt(9), -100, y.to('int32')).to('int32');
  const whole = wg.crossEntropy(model.forward(x), labels).item();
  for (const batchSize of [1, 4, 10, 22]) {
    const { history } = await wg.fit(model, [x, labels], { optimizer, batchSize, validation: [x, labels] });
    close(history[0].loss, whole);
    close(history[0].validationLoss, whole);
  }
  const none = [x, wg.full([22], -100, { dtype: 'int32' })];
  await refuses(() => wg.fit(model, none, { optimizer }), 'Argument', /every label of the data/);
  await refuses(() => wg.fit(model, [x, y], { optimizer, validation: none }), 'Argument', /every label of validation/);
});

test('a last batch of one under a batch norm names dropLast', async () => {
  const model = new wg.nn.Sequential(new wg.nn.Linear(3, 2), new wg.nn.BatchNorm1d(2));
  const options = { optimizer: new wg.optim.SGD(model.parameters()), batchSize: 7, validation: [x, y] };
  await refuses(() => wg.fit(model, [x, y], options), 'Shape', /dropLast/);
  assert.equal((await wg.fit(model, [x, y], { ...options, dropLast: true })).history[0].step, 3);
});

test('memory is flat while it runs, and as before once it ends', async () => {
  const { model, optimizer } = await withMoments(makeTraining(0));
  const before = held();
  const during = new Set();
  const onProgress = () => during.add(JSON.stringify(held()));
  await wg.fit(model, [x, y], { optimizer, epochs: 50, batchSize: 11, validation: [x, y], onProgress });
  assert.deepEqual([during.size, held()], [1, before]);
});

test('bad arguments are refused', async () => {
  const { model, optimizer } = await withMoments(makeTraining(0));
  const short = y.slice(0, 0, 5);
  const fit =
    (options, data = [x, y]) =>
    () =>
      wg.fit(model, data, { optimizer, ...options });
  await refuses(() => wg.fit((input) => input, [x, y], { optimizer }), 'Argument', /Module/);
  await refuses(() => wg.fit(model, [x, y]), 'Argument', /optimizer/);
  await refuses(fit({}, x), 'Argument', /pair/);
  await refuses(fit({}, [x, short]), 'Shape', /the data.*\[22, 3] and \[5]/);
  await refuses(fit({ validation: [x, short] }), 'Shape', /validation/);
  await refuses(fit({ dropLast: true }), 'Argument', /22 examples.*no batch of 32/);
  await refuses(fit({ epochs: 1.5 }), 'Argument', /epochs/);
  await refuses(fit({ epoch: 1 }), 'Argument', /no option "epoch"/);
  await refuses(fit({ loss: 'mse' }), 'Argument', /loss must be a function/);
  await refuses(fit({ loss: () => 1 }), 'Argument', /loss function returns/);
  await refuses(fit({ loss: (output) => output }), 'Shape', /mean\(\)/);
  await refuses(fit({ schedule: () => NaN }), 'Argument', /schedule\(0\)/);
  await refuses(fit({ signal: new AbortController() }), 'Argument', /controller\.signal/);
  await refuses(fit({ onProgress: async () => {} }), 'Argument', /promise/);
});
