// fit with trees, streams, metrics, early stopping and compile.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { contentsOf, held, makeGrouped, makeTraining, refuses, x, y } from '../io/helpers.mjs';

const { nn, optim } = wg;

/** Compares the numbers in two trees. */
function assertNear(actual, expected) {
  if (typeof expected === 'number')
    return assert.ok(Math.abs(actual - expected) < 1e-5, `${actual} is not ${expected}`);
  if (typeof expected !== 'object') return assert.equal(actual, expected);
  assert.deepEqual(Object.keys(actual), Object.keys(expected));
  for (const key of Object.keys(expected)) assertNear(actual[key], expected[key]);
}

const stateOf = ({ model, optimizer }) =>
  [model, optimizer].map((part) => wg.scope(() => contentsOf(part.stateDict())));

async function run(data, options, training = makeGrouped(1)) {
  const result = await wg.fit(training.model, data, {
    optimizer: training.optimizer,
    epochs: 3,
    batchSize: 8,
    ...options,
  });
  return { ...result, state: stateOf(training) };
}

const shuffled = () => wg.data.batches([x, y], { batchSize: 8, shuffle: true });
async function* slowly() {
  for (const batch of shuffled()) yield await new Promise((resolve) => setImmediate(resolve, batch));
}

test('x and y may be trees, and an array is spread into forward', async () => {
  const expected = await run([x, y]);
  const training = makeGrouped(1);
  const inner = training.model.forward.bind(training.model);
  training.model.forward = (left, { right, dim }) => ({ logits: inner(wg.cat([left, right], dim)) });
  const [left, right] = x.split(2, 1);
  const loss = ({ logits }, { labels }) => wg.crossEntropy(logits, labels);
  assert.deepEqual(await run([[left, { right, dim: 1 }], { labels: y }], { loss }, training), expected);
  const { model, optimizer } = training;
  const short = right.slice(0, 0, 5);
  await refuses(() => wg.fit(model, [[left, short], y], { optimizer }), 'Shape', /same number of examples/);
  await refuses(() => wg.fit(model, [x, { y }], { optimizer }), 'Argument', /default loss/);
});

test('a function of batches, sync or async, trains as the tensors do', async () => {
  const expected = await run([x, y], { validation: [x, y] });
  const validation = async () => wg.data.batches([x, y], { batchSize: 8 });
  for (const [data, first] of [
    [shuffled, 9],
    [slowly, NaN],
  ]) {
    const steps = [];
    assert.deepEqual(await run(data, { validation, onProgress: (progress) => steps.push(progress.steps) }), expected);
    assert.deepEqual(steps, [first, first, first, 9, 9, 9, 9, 9, 9]);
  }
});

test('a bad stream is named, and one that is left early is closed', async () => {
  const once = slowly();
  for (const [data, cause] of [
    [() => once, /no batch in epoch 2/],
    [() => 3, /iterable of batches/],
    [() => [x, y], /a batch of the data must be a pair/],
    [shuffled(), /or a function that gives batches/],
  ])
    await assert.rejects(run(data), { kind: 'Argument', message: cause });
  const stopper = new AbortController();
  let isClosed = false;
  async function* endless() {
    try {
      for (let i = 0; ; i++) {
        if (i === 2) stopper.abort();
        yield [x, y];
      }
    } finally {
      isClosed = true;
    }
  }
  const { aborted, state } = await run(endless, { signal: stopper.signal });
  assert.deepEqual([aborted, isClosed, state[0].calls.values], [true, true, [2]]);
});

test('a run that is saved after any step goes on bit for bit, from a stream and compiled too', async () => {
  for (const [data, compile] of [
    [[x, y], true],
    [shuffled, false],
    [slowly, true],
  ]) {
    const options = { compile, schedule: (step) => 0.01 / (1 + step) };
    const training = makeGrouped(1);
    const files = [];
    const onProgress = ({ step }) => files.push(wg.io.saveTraining({ ...training, step }));
    const whole = await run(data, { ...options, onProgress }, training);
    for (const file of files) {
      const resumed = makeGrouped(2);
      const { step } = wg.io.loadTraining(file, resumed);
      const { state, history } = await run(data, { ...options, initialStep: step }, resumed);
      assert.deepEqual(state, whole.state);
      assert.deepEqual(
        history.map(({ epoch, step }) => [epoch, step]),
        [
          [1, 3],
          [2, 6],
          [3, 9],
        ].slice(Math.floor(step / 3)),
      );
    }
  }
});

test('metrics are means over the whole set, and accuracy leaves out ignored labels', async () => {
  const labels = wg.where(wg.arange(22).lt(9), -100, y.to('int32'));
  for (const compile of [false, true]) {
    const model = new nn.Linear(3, 2);
    const options = { optimizer: new optim.SGD(model, { lr: 0 }), batchSize: 8, shuffle: false, compile };
    const metrics = { right: 'accuracy', mean: (output) => output.mean(), two: () => 2 };
    const output = model.forward(x);
    const expected = { right: output.argmax(1).eq(labels).sum().item() / 13, mean: output.mean().item(), two: 2 };
    const { history } = await wg.fit(model, [x, labels], { ...options, metrics, validation: [x, labels] });
    assertNear([history[0].metrics, history[0].validationMetrics], [expected, expected]);
    const oneHot = wg.stack([y.eq(0), y.eq(1)], 1).to('float32');
    const [{ metrics: found }] = (await wg.fit(model, [x, oneHot], { ...options, metrics: 'accuracy' })).history;
    assertNear(found, { accuracy: output.argmax(1).eq(y).sum().item() / 22 });

    const fit = (metrics, target = y) =>
      wg.fit(model, [x, target], { ...options, loss: (output) => output.mean(), metrics });
    const column = y.unsqueeze(1);
    await refuses(() => fit('accuracy', column), 'Shape', /classes along dim 1/);
    await refuses(() => fit({ all: (output) => output }), 'Shape', /the metric "all" must be one number/);
    await refuses(() => fit({ f1: 'f1' }), 'Argument', /the metric "f1"/);
  }
});

test('early stopping waits its patience, and restores the best epoch', async () => {
  const losses = [5, 3, 4, 2.9, NaN, 2.9, 1];
  const stop = async (earlyStopping, epochs = 7) => {
    const training = makeTraining(0);
    let epoch = 0;
    const loss = (output, y) => (training.model.training ? wg.crossEntropy(output, y) : wg.tensor(losses[epoch++]));
    const found = await run([x, y], { loss, validation: [x, y], batchSize: 22, epochs, earlyStopping }, training);
    return [found.history.length, found.stoppedEarly, found.bestEpoch, found.state[0].calls.values[0]];
  };
  assert.deepEqual(await stop({}), [3, true, 2, 3]);
  assert.deepEqual(await stop({ patience: 2 }), [6, true, 4, 6]);
  assert.deepEqual(await stop({ patience: 2, restoreBest: true }), [6, true, 4, 4]);
  assert.deepEqual(await stop({ patience: 2, restoreBest: true }, 5), [5, false, 4, 4]);
  assert.deepEqual(await stop({ patience: 2, minDelta: 0.5 }), [4, true, 2, 4]);
  await assert.rejects(stop({ wait: 1 }), { kind: 'Argument', message: /earlyStopping.*patience/ });
});

test('compile gives the eager run, and traces once for each mode and size of batch', async () => {
  const found = [];
  for (const compile of [false, true]) {
    const training = makeGrouped(1);
    training.model.eval();
    let calls = 0;
    const metrics = { right: 'accuracy', none: () => 0 * calls++ };
    const options = { compile, metrics, validation: [x, y], clipNorm: 0.5, schedule: (step) => 0.01 / (1 + step) };
    found.push(await run([x, y], options, training));
    assert.deepEqual([calls, training.model.training], [compile ? 4 : 18, false]);
  }
  assertNear(found[1], found[0]);
});

test('a compiled step that is not finite, or has a bad label, changes nothing', async () => {
  const training = makeGrouped(1);
  await run([x, y], {}, training);
  const before = stateOf(training);
  const fails = (data, loss, kind, message) =>
    assert.rejects(run(data, { compile: true, loss }, training), { kind, message });
  await fails([x, y], (output) => output.sum().add(Infinity), 'NonFinite', /the loss of step 1 is Infinity/);
  await fails([x, y], (output) => output.mul(0).sqrt().sum(), 'NonFinite', /the gradient of "0.weight"/);
  await fails([x, y], (output) => output.sum().mul(1e25), 'NonFinite', /the update of "0.weight"/);
  await fails([x, y.add(2)], undefined, 'Index', /crossEntropy/);
  assert.deepEqual(stateOf(training), before);
  const huge = async (compile) =>
    (await run([x, y], { compile, epochs: 1, loss: (output) => output.sum().mul(1e16) })).state;
  assert.deepEqual(await huge(true), await huge(false));
});

test('memory is flat from epoch to epoch, and all is given back', async () => {
  for (const [data, compile] of [
    [[x, y], true],
    [slowly, true],
    [slowly, false],
  ]) {
    const training = makeGrouped(1);
    const seen = [];
    const options = {
      compile,
      metrics: 'accuracy',
      validation: data,
      earlyStopping: { patience: 9, restoreBest: true },
    };
    await run(data, options, training);
    const before = held();
    await run(data, { ...options, epochs: 6, onEpoch: () => seen.push(held().tensors) }, training);
    assert.deepEqual([new Set(seen).size, held()], [1, before]);
  }
});
