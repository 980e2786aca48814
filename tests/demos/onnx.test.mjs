// What Playground and Images download, run in ONNX Runtime Web.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { fromRoot } from '../../scripts/lib/files.mjs';
import { checkedAtTheEnd, runInOrt } from '../onnx/runtime.mjs';
import { assertClose } from '../ops/harness/compare.mjs';
import { importTypeScript } from '../typescript.mjs';
import { stripes } from './idx.mjs';

await wg.init();
const playground = await importTypeScript('demos/playground/run.ts');
const { DEFAULTS, ACTIVATIONS } = await importTypeScript('demos/playground/settings.ts');
const images = await importTypeScript('demos/images/run.ts');
const { readDataset } = await importTypeScript('demos/images/dataset.ts');
const { Session } = await importTypeScript('web/training/session.ts');

const PENGUINS = fs.readFileSync(fromRoot('demos/playground/data/penguins.csv'));
const download = checkedAtTheEnd((session) => session.evaluating(() => session.run.toOnnx()));

function trained(begin, data, settings) {
  const session = new Session(settings, () => begin(data, settings));
  while (!session.isOver) session.advance();
  return session;
}

function trainedPlayground(changes, csv) {
  const sheets = playground.readSheets(PENGUINS, csv && { name: 'own.csv', bytes: Buffer.from(csv), options: {} });
  return trained(playground.begin, sheets, { ...DEFAULTS, steps: 40, ...changes });
}

for (const activation of ACTIVATIONS) {
  test(`a playground’s classifier with ${activation} has the page’s held-out loss`, async () => {
    const session = trainedPlayground({ source: 'moons', activation });
    const { points, heldOutLoss } = session.view();
    const heldOut = points.filter(({ isHeldOut }) => isHeldOut);
    const values = wg.tensor(heldOut.map(({ x, y }) => [x, y]));
    const [[all], [one]] = await runInOrt(download(session), [values], [values.slice(0, 0, 1)]);
    const losses = heldOut.map(({ value }, i) => -Math.log(all.data[2 * i + value]));
    assertClose([losses.reduce((a, b) => a + b) / losses.length], [heldOutLoss], 1e-5, 'loss');
    assertClose(one.data, all.data.slice(0, 2), 1e-6, 'one row');
  });
}

const tableOf = (rowAt) =>
  ['size,price', ...Array.from({ length: 60 }, (_, i) => rowAt((i * 7) % 61).join())].join('\n');

test('a regression takes and gives the table’s own units', async () => {
  const session = trainedPlayground(
    { source: 'own' },
    tableOf((i) => [1000 + 10 * i, 50_000 - i * i]),
  );
  const { points, typicalError } = session.view();
  const heldOut = points.filter(({ isHeldOut }) => isHeldOut);
  const [[{ data, dims }]] = await runInOrt(download(session), [wg.tensor(heldOut.map(({ x }) => [x]))]);
  assert.deepEqual(dims, [15, 1]);
  const squares = heldOut.map(({ y }, i) => (data[i] - y) ** 2);
  assert.ok(Math.abs(Math.sqrt(squares.reduce((a, b) => a + b) / 15) / typicalError - 1) < 1e-3);
});

test('a column that float32 cannot hold is refused by name', () => {
  const session = trainedPlayground(
    { source: 'own' },
    tableOf((i) => [`${i}e200`, i * i]),
  );
  assert.throws(() => download(session), /“size” do not fit/);
});

for (const network of ['cnn', 'mlp']) {
  test(`the ${network} of Images gives the page’s probabilities`, async () => {
    const dataset = await readDataset(stripes('all', 30).map(({ name, buffer }) => ({ name, bytes: buffer })));
    const session = trained(images.begin, dataset, { network, seed: 0, lr: 0.004, steps: 5 });
    const pixels = dataset.test.images.to('float32');
    const [[all], [one]] = await runInOrt(download(session), [pixels], [pixels.slice(0, 0, 1)]);
    const expected = session
      .view()
      .samples.flatMap(({ pixels }) => [
        ...session.evaluating(() => session.run.queries.examine(pixels)).probabilities,
      ]);
    assertClose(all.data, expected, 1e-5, 'five pictures');
    assertClose(one.data, expected.slice(0, 3), 1e-5, 'one picture');
  });
}
