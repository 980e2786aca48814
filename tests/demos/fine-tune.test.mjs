// Fine-tuning a visitor's image model, without a browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { model, node, value } from '../onnx/make.mjs';
import { checkedAtTheEnd, runInOrt } from '../onnx/runtime.mjs';
import { assertClose } from '../ops/harness/compare.mjs';
import { importTypeScript } from '../typescript.mjs';
import { classifier, KERNELS, pixelsOf } from './pictures.mjs';

await wg.init();
const from = (name) => importTypeScript(`demos/images/fine-tune/${name}.ts`);
const [{ survey }, { readDataset }, { begin }, { classesOf, listClasses }, { toInput }, { pool }] = await Promise.all(
  ['survey', 'dataset', 'run', 'folders', 'model', 'pool'].map(from),
);
const { Session } = await importTypeScript('web/training/session.ts');

const download = checkedAtTheEnd((session) => session.evaluating(() => session.run.toOnnx()));
const filesOf = (bytes, externalData = []) => ({ file: { name: 'model.onnx', bytes }, externalData });
/** In place of a file, a picture has its class and a seed. */
const decode = async ([label, seed], size) => pixelsOf(label, seed, size);
const albumOf = (count) => ({
  classes: ['red', 'green', 'blue'],
  pictures: Array.from({ length: count }, (_, i) => ({ name: `${i}.png`, label: i % 3, bytes: [i % 3, i] })),
});

async function read(files, changes, { album = albumOf(30), version = 1, decoder = decode } = {}) {
  const found = await survey(files);
  const choices = {
    height: 10,
    width: 12,
    normalisation: '0 to 1',
    features: found.features,
    trains: 'head',
    ...changes,
  };
  return readDataset({ version, model: { ...files, survey: found }, album, choices }, () => {}, decoder);
}

for (const [kind, options, input] of [
  ['an open size', {}, { batch: 1, channels: 3, isChannelsLast: false, height: 224, width: 224 }],
  ['a batch of 1', { dims: [1, 3, 10, 12] }, { batch: 1, height: 10, width: 12 }],
  ['a batch of 2', { dims: [2, 3, 10, 12] }, { batch: 2 }],
  ['channels last', { dims: [1, 10, 12, 3], isChannelsLast: true }, { isChannelsLast: true, height: 10, width: 12 }],
  ['one channel', { dims: ['n', 1, 10, 12] }, { channels: 1 }],
  [
    'bytes',
    { dims: ['n', 'h', 'w', 3], isChannelsLast: true, type: 'uint8' },
    { isChannelsLast: true, takesBytes: true },
  ],
]) {
  test(`a model with ${kind} learns, in part or whole, and goes out for any batch`, async () => {
    const files = filesOf(classifier(options));
    const found = await survey(files);
    assert.deepEqual(found.input, { ...found.input, ...input });
    assert.equal(found.features, 'flat');
    for (const trains of ['head', 'all']) {
      const before = wg.memory().tensors;
      const dataset = await read(files, { trains, normalisation: input.takesBytes ? '0 to 255' : 'ImageNet' });
      const settings = { seed: 0, lr: 0.03, steps: 60 };
      const session = new Session(settings, () => begin(dataset, settings));
      while (!session.isOver) session.advance();
      const { accuracy, heldOut, heldOutLoss, trainCount } = session.view();
      assert.deepEqual([accuracy, heldOut.length, trainCount], [1, 6, 24]);

      const pixels = heldOut.flatMap((i) => [...pixelsOf(i % 3, i, dataset)]);
      const batches = [6, 1].map((n) =>
        wg.tensor(Float32Array.from(pixels.slice(0, n * 360)), { shape: [n, 10, 12, 3] }),
      );
      const [[all], [one]] = await runInOrt(download(session), ...batches.map((batch) => [batch]));
      const losses = heldOut.map((i, k) => -Math.log(all.data[3 * k + (i % 3)]));
      assertClose([losses.reduce((a, b) => a + b) / 6], [heldOutLoss], 1e-4, 'loss');
      const shown = session.evaluating(() => session.run.queries.classify(Uint8Array.from(pixels.slice(0, 360))));
      assertClose(one.data, shown, 1e-4, 'one picture');

      session.dispose();
      for (const tensor of [...batches, ...wg.tree.leaves(dataset)]) tensor.dispose();
      assert.equal(wg.memory().tensors, before);
    }
  });
}

test('training the whole model moves a copy’s weights, and no statistics', async () => {
  const dataset = await read(filesOf(classifier()), { trains: 'all' });
  const stateOf = ({ net }) => wg.scope(() => ['kernels', 'mean'].map((name) => net.stateDict()[name].toArray()));
  const [kernels, mean] = stateOf(dataset.body);
  const settings = { seed: 0, lr: 0.03, steps: 5 };
  const session = new Session(settings, () => begin(dataset, settings));
  session.view();
  while (!session.isOver) session.advance();
  const [body] = session.run.model;
  assert.notDeepEqual(stateOf(body)[0], kernels);
  assert.deepEqual(stateOf(body)[1], mean);
  assert.deepEqual(stateOf(dataset.body), [kernels, mean]);
});

test('a frozen body is not needed once the features are computed', async () => {
  const dataset = await read(filesOf(classifier()));
  dataset.body.dispose();
  const settings = { seed: 0, lr: 0.03, steps: 40 };
  const session = new Session(settings, () => begin(dataset, settings));
  while (!session.isOver) session.advance();
  assert.equal(session.view().accuracy, 1);
});

test('each normalisation gives its usual numbers', () => {
  const input = { batch: 1, channels: 3, isChannelsLast: false };
  for (const [name, expected] of Object.entries({
    ImageNet: [-0.485 / 0.229, (0.2 - 0.456) / 0.224, (1 - 0.406) / 0.225],
    '0 to 1': [0, 0.2, 1],
    '−1 to 1': [-1, -0.6, 1],
    '0 to 255': [0, 51, 255],
  }))
    assertClose(toInput(wg.tensor([[[0, 51, 255]]]), input, name).data(), expected, 1e-6, name);
});

test('a large value is averaged over its positions, in either layout', () => {
  const sizeOf = (shape) => pool(wg.zeros(shape), { batch: 1, height: 224, width: 224 }).size;
  const shapes = [
    [1, 512, 7, 7],
    [1, 7, 7, 512],
    [1, 197, 768],
    [197, 1, 768],
    [1, 25088],
    [1, 16, 4, 4],
  ];
  assert.deepEqual(shapes.map(sizeOf), [512, 512, 768, 768, 25088, 256]);
});

for (const [kind, head, features] of [
  [
    'a Gemm and an ArgMax',
    [node('logits = Gemm flat w b', { transB: 1 }), 'best = ArgMax logits', node('y = Cast best', { to: 1 })],
    'flat',
  ],
  ['a convolution after the pool', ['logits = Conv pooled votes', 'y = Flatten logits'], 'pooled'],
  ['a convolution before the pool', ['map = Conv <b>relu</b> votes', 'y = GlobalAveragePool map'], '<b>relu</b>'],
  [
    'a quantised product',
    [
      'q s z = DynamicQuantizeLinear flat',
      'both = Mul s unit',
      'p = MatMulInteger q whole z',
      node('f = Cast p', { to: 1 }),
      'y = Mul f both',
    ],
    'flat',
  ],
  ['no classifier', ['y = Identity flat'], 'y'],
]) {
  test(`the features are found in a model that ends in ${kind}`, async () => {
    assert.equal((await survey(filesOf(classifier({ dims: [1, 3, 8, 8], head })))).features, features);
  });
}

test('weights may be in another file', async () => {
  const files = filesOf(classifier({ location: 'model.data' }), [{ name: 'model.data', bytes: KERNELS }]);
  assert.deepEqual((await read(files)).rows, (await read(filesOf(classifier()))).rows);
});

const taking = (...inputs) => model({ inputs, nodes: ['y = Relu x'] });
for (const [fault, bytes, message] of [
  ['a file that is not ONNX', Buffer.from('<!doctype html><html>'), /cannot be loaded as an ONNX model: .*HTML/],
  ['an unsupported op', classifier({ head: ['y = Frobnicate flat'] }), /Frobnicate/],
  [
    'missing external data',
    classifier({ location: 'model.data' }),
    /model\.data.*Choose the model and its data together/,
  ],
  ['a table’s model', taking(value('x', ['n', 4])), /takes no picture: its input “x” is float32 \[n, 4\]/],
  ['a text’s model', taking(value('x', [1, 3, 8, 8], 'int64')), /takes no picture/],
  ['five channels', taking(value('x', [1, 5, 8, 8])), /takes no picture/],
  ['two inputs', taking(value('x', [1, 3, 8, 8]), value('z', [1])), /it takes 2 inputs, “x”, “z”/],
  ['a vast input', taking(value('x', [1, 3, 50_000, 50_000])), /height must be .* to 1,024/],
]) {
  test(`${fault} is refused`, () => assert.rejects(survey(filesOf(bytes)), message));
}

test('choices that cannot work are refused, and leave nothing behind', async () => {
  const files = filesOf(classifier());
  const before = wg.memory().tensors;
  await assert.rejects(read(files, { height: NaN }), /height must be a whole number/);
  await assert.rejects(read(filesOf(classifier({ dims: [1, 3, 8, 8] }))), /does not run on pictures of 10 × 12/);
  await assert.rejects(
    read(files, { trains: 'all', height: 999, width: 999 }, { album: albumOf(300) }),
    /would take 898 MB/,
  );
  await assert.rejects(
    read(files, {}, { decoder: (_, size) => decode([0, 0], size) }),
    /the same for all the pictures/,
  );
  await assert.rejects(read(files, {}, { version: 2 }), /newer release/);
  assert.equal(wg.memory().tensors, before);
});

test('a class is the first folder that differs, past those of a split', () => {
  for (const [paths, classes] of [
    [
      ['pets/cat/1', 'pets/dog/old/2', 'pets/3'],
      ['cat', 'dog', undefined],
    ],
    [
      ['cat/1', 'dog/2'],
      ['cat', 'dog'],
    ],
    [
      ['a/b/train/cat/1', 'a/b/val/cat/2', 'a/b/train/dog/3', 'a/b/test/4'],
      ['cat', 'cat', 'dog', undefined],
    ],
    [
      ['a/train/1', 'a/test/2'],
      ['train', 'test'],
    ],
  ])
    assert.deepEqual(classesOf(paths), classes);
});

test('classes that cannot be trained and scored are refused', () => {
  assert.deepEqual(listClasses(['b', '__proto__', 'b', '__proto__']), ['__proto__', 'b']);
  assert.throws(() => listClasses([]), /no pictures/);
  assert.throws(() => listClasses(['a', 'a']), /only one class, “a”/);
  assert.throws(() => listClasses(['a', 'a', 'b']), /only one picture of “b”/);
  assert.throws(() => listClasses(Array.from({ length: 202 }, (_, i) => `${i >> 1}`)), /limit is 100 classes/);
});
