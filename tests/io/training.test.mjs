import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { contentsOf, edited, fixture, held, makeGrouped, makeTraining, refuses, x, y } from './helpers.mjs';

const { saveTraining, loadTraining } = wg.io;

function trainByHand({ model, optimizer }, epochs) {
  for (let epoch = 0; epoch < epochs; epoch++) {
    for (const [inputs, labels] of wg.data.batches([x, y], { batchSize: 8, shuffle: true }))
      optimizer.minimize(() => wg.crossEntropy(model.forward(inputs), labels));
    optimizer.lr *= 0.9;
  }
}

const stateOf = ({ model, optimizer }) => ({
  model: contentsOf(model.stateDict()),
  optimizer: contentsOf(optimizer.stateDict()),
  nextDraw: wg.rand([4]).toArray(),
});

test('a loop that is resumed between epochs equals an unbroken one, bit for bit', () => {
  const unbroken = makeTraining(-7);
  trainByHand(unbroken, 2);
  const bytes = saveTraining({ ...unbroken, step: 6 });
  trainByHand(unbroken, 2);
  const expected = stateOf(unbroken);

  const resumed = makeTraining(99);
  assert.deepEqual(loadTraining(bytes, resumed), { step: 6 });
  trainByHand(resumed, 2);
  assert.deepEqual(stateOf(resumed), expected);
});

test('fit that is resumed after any step equals an unbroken run, bit for bit', async () => {
  const options = { epochs: 3, batchSize: 8, schedule: (step) => 0.05 / (1 + step), validation: [x, y] };
  const unbroken = makeTraining(1);
  const files = [];
  const onProgress = ({ step }) => files.push(saveTraining({ ...unbroken, step }));
  await wg.fit(unbroken.model, [x, y], { ...options, optimizer: unbroken.optimizer, onProgress });
  const expected = stateOf(unbroken);
  assert.equal(files.length, 9);

  for (const bytes of files) {
    const { model, optimizer } = makeTraining(99);
    const { step } = loadTraining(bytes, { model, optimizer });
    await wg.fit(model, [x, y], { ...options, optimizer, initialStep: step });
    assert.deepEqual(stateOf({ model, optimizer }), expected, `from step ${step}`);
  }
});

test('a version 1 file opens, with all that it holds', () => {
  const file = fixture('training-v1.safetensors');
  const training = makeTraining(99);
  assert.deepEqual(loadTraining(file, training), { step: 4 });
  assert.deepEqual([training.model.calls.item(), training.optimizer.lr], [4, 0.01]);
  const [stored, loaded] = [file, saveTraining({ ...training, step: 4 })].map((bytes) => wg.io.loadSafetensors(bytes));
  assert.deepEqual(contentsOf(loaded.tensors), contentsOf(stored.tensors));
  assert.deepEqual(loaded.metadata, { ...stored.metadata, 'wengert.version': '2' });
});

test('a version 3 file opens, with the rate of each group', async () => {
  const file = fixture('training-v3.safetensors');
  const training = makeGrouped(99);
  assert.deepEqual(loadTraining(file, training), { step: 1 });
  const { optimizer } = training;
  assert.deepEqual([optimizer.lr, ...optimizer.groups.map(({ lr }) => lr)], [0.005, 0.05, 0.25]);
  assert.deepEqual(Buffer.from(saveTraining({ ...training, step: 1 })), file);
  const plain = makeTraining(0);
  await refuses(() => loadTraining(file, plain), 'Argument', /Unexpected keys: .*groups\.0\.lr/);
});

test('a version 2 file opens, which has no moments for its frozen layer', () => {
  const file = fixture('training-v2.safetensors');
  const training = makeTraining(99);
  trainByHand(training, 1);
  assert.deepEqual(loadTraining(file, training), { step: 4 });
  const [stored, loaded] = [file, saveTraining({ ...training, step: 4 })].map((bytes) => wg.io.loadSafetensors(bytes));
  assert.deepEqual(contentsOf(loaded.tensors), contentsOf(stored.tensors));
  assert.deepEqual(
    Object.keys(stored.tensors)
      .filter((name) => name.endsWith('exp_avg'))
      .sort(),
    ['optimizer.second.bias.exp_avg', 'optimizer.second.weight.exp_avg'],
  );
});

test('a load that throws changes nothing', async () => {
  const file = fixture('training-v1.safetensors');
  const withNotes = (notes) => edited(file, ({ metadata }) => Object.assign(metadata, notes));
  const cases = [
    [withNotes({ 'wengert.version': '4' }), 'Format', /version 4.*newer.*Upgrade/],
    [withNotes({ 'wengert.version': 'one' }), 'Format', /damaged.*version/],
    [withNotes({ step: '-1' }), 'Format', /damaged.*step/],
    [withNotes({ random: `${2n ** 64n},0` }), 'Format', /random state/],
    [withNotes({ shuffle: '1' }), 'Format', /damaged.*shuffle/],
    [fixture('dtypes.safetensors'), 'Format', /not written by saveTraining.*loadSafetensors/],
    [fixture('gradient-checkpointer-v1.safetensors'), 'Format', /gradient-checkpointer/],
    [edited(file, ({ tensors }) => Object.assign(tensors, { stray: wg.ones([]) })), 'Format', /"stray"/],
    [edited(file, ({ tensors }) => delete tensors['optimizer.lr']), 'Argument', /Missing keys: lr/],
    [saveTraining(makeTraining(0, 5)), 'Shape', /first.weight is \[5, 3]/],
  ];
  const training = makeTraining(2);
  trainByHand(training, 1);
  const before = saveTraining(training);
  for (const [bytes, kind, cause] of cases) {
    await refuses(() => loadTraining(bytes, training), kind, cause);
    assert.deepEqual(saveTraining(training), before);
  }
});

test('bad arguments are refused', async () => {
  const { model, optimizer } = makeTraining(0);
  await refuses(() => saveTraining(), 'Argument', /model/);
  await refuses(() => saveTraining({ model }), 'Argument', /optimizer/);
  await refuses(() => saveTraining({ model, optimizer, step: 1.5 }), 'Argument', /step/);
  await refuses(() => saveTraining({ model, optimizer, epoch: 1 }), 'Argument', /no option "epoch"/);
  await refuses(() => loadTraining(fixture('training-v1.safetensors'), { optimizer }), 'Argument', /model/);
});

test('saving and loading 100 times leaks nothing', () => {
  const training = makeTraining(0);
  trainByHand(training, 1);
  const before = held();
  for (let i = 0; i < 100; i++) loadTraining(saveTraining(training), training);
  assert.deepEqual(held(), before);
});
