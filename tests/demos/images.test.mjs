import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';
import { idxFile, stripes } from './idx.mjs';

await wg.init();
const { readDataset } = await importTypeScript('demos/images/dataset.ts');
const { begin } = await importTypeScript('demos/images/run.ts');

const read = (files) => readDataset(files.map(({ name, buffer }) => ({ name, bytes: buffer })));
const sizesOf = ({ train, test }) => [train.images.shape, train.labels.shape, test.images.shape, test.labels.shape];
const SETTINGS = { network: 'cnn', seed: 0, lr: 0.004, steps: 100 };

test('four files are paired by what they hold, in any order, gzipped or not', async () => {
  const [[a, b], [c, d]] = [stripes('one', 30), stripes('other', 90)];
  const dataset = await read([b, { ...c, buffer: gzipSync(c.buffer) }, a, d]);
  assert.deepEqual(sizesOf(dataset), [[90, 6, 9], [90], [30, 6, 9], [30]]);
  assert.deepEqual(dataset.classes, ['0', '1', '2']);
});

test('a name that says "test" outranks the sizes', async () => {
  const dataset = await read([...stripes('test', 90), ...stripes('train', 30)]);
  assert.deepEqual([dataset.train.labels.size, dataset.test.labels.size], [30, 90]);
});

test('of two files sorted by class, a sixth is held out from all the classes, and labels stay with images', async () => {
  const dataset = await read(stripes('all', 120));
  assert.deepEqual(sizesOf(dataset), [[100, 6, 9], [100], [20, 6, 9], [20]]);
  assert.equal(new Set(dataset.test.labels.data()).size, 3);
  for (const { images, labels } of [dataset.train, dataset.test])
    assert.deepEqual(images.sum(2).argmax(1).toArray(), labels.toArray());
});

test('pixels that are not bytes are stretched to bytes', async () => {
  const pixels = Float32Array.from({ length: 12 * 16 }, (_, i) => [-1, -0.6, 1, 1][i % 4]);
  const { train } = await read([idxFile('floats', [12, 4, 4], pixels), stripes('any', 12)[1]]);
  assert.deepEqual(train.images.toArray()[0][0], [0, 51, 255, 255]);
});

const [images, labels] = stripes('a', 12);
for (const [fault, files, message] of [
  ['images alone', [images], /1 held images and 0 held labels/],
  ['two files of labels', [labels, labels], /0 held images and 2 held labels/],
  ['unequal counts', [images, stripes('b', 15)[1]], /a-images has 12 images, but b-labels has 15 labels/],
  ['two sets of one size', [images, labels, ...stripes('b', 12)], /Put “test” in the names/],
  ['unequal sizes', [images, labels, ...stripes('b', 15, { width: 8 })], /are 6 × 8, but the test images 6 × 9/],
  ['a matrix', [idxFile('flat', [12, 2], Array(24).fill(0)), labels], /flat has the shape \[12, 2\]/],
  ['large images', stripes('b', 12, { width: 65 }), /6 × 65, and a side must have from 4 to 64/],
  ['few images', stripes('b', 3), /too few images: 3/],
  ['one class', stripes('b', 12, { classes: 1 }), /all have one label/],
  ['a large label', [images, idxFile('b', [12], Array(12).fill(200))], /b has the label 200/],
  ['a fraction as a label', [images, idxFile('b', [12], new Float32Array(12).fill(0.5))], /b has the label 0.5/],
  ['a NaN pixel', [idxFile('b', [12, 4, 4], new Float32Array(192).fill(NaN)), labels], /pixels in b are NaN/],
  ['a file cut short', [labels, { name: 'cut', buffer: images.buffer.subarray(0, 99) }], /^cut could not be read/],
]) {
  test(`a data set is refused, with nothing leaked, for ${fault}`, async () => {
    const before = wg.memory().tensors;
    await assert.rejects(read(files), { message });
    assert.ok(wg.memory().tensors <= before);
  });
}

for (const network of ['cnn', 'mlp']) {
  test(`the ${network}'s view agrees with its answers for each picture`, async () => {
    const dataset = await read([...stripes('train', 12), ...stripes('test', 150)]);
    wg.manualSeed(1);
    const run = begin(dataset, { ...SETTINGS, network });
    run.model.eval();
    const view = run.view();

    const confusion = new Int32Array(9);
    const chances = dataset.test.labels.toArray().map((label, index) => {
      const { probabilities } = run.queries.examine(dataset.test.images.select(0, index).data());
      const guess = probabilities.indexOf(Math.max(...probabilities));
      confusion[3 * label + guess]++;
      return { chance: probabilities[label], isWrong: guess !== label };
    });
    assert.deepEqual(view.confusion, confusion);
    assert.ok(Math.abs(view.accuracy - (confusion[0] + confusion[4] + confusion[8]) / 150) < 1e-12);
    const worst = chances.flatMap(({ chance, isWrong }) => (isWrong ? chance : [])).sort((a, b) => a - b);
    assert.equal(view.mistakes.length, 18);
    for (const [i, { index }] of view.mistakes.entries()) assert.ok(Math.abs(chances[index].chance - worst[i]) < 1e-6);
  });

  test(`the ${network}'s gradient is the slope of its log-odds along each pixel`, async () => {
    wg.manualSeed(1);
    const run = begin(await read(stripes('all', 12)), { ...SETTINGS, network });
    run.model.eval();
    const pixels = wg.rand([54]).mul(255).data();
    const { gradient, probabilities } = run.queries.examine(pixels);
    const guess = probabilities.indexOf(Math.max(...probabilities));
    const logOdds = (i, nudge) => {
      const chance = run.queries.examine(pixels.with(i, pixels[i] + nudge)).probabilities[guess];
      return Math.log(chance / (1 - chance));
    };
    const misses = gradient.values.map((slope, i) => slope - (logOdds(i, 0.5) - logOdds(i, -0.5)));
    assert.ok(Math.hypot(...misses) < 0.05 * Math.hypot(...gradient.values));
  });
}
