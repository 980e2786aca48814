import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { fromRoot, listFiles } from '../../scripts/lib/files.mjs';
import { importTypeScript } from '../typescript.mjs';

await wg.init();
const { emptyHistory, extend, MAX_POINTS } = await importTypeScript('web/training/history.ts');
const { Session } = await importTypeScript('web/training/session.ts');

test('the data that ships with the demos comes to under 8 MB, and each set has its credit', () => {
  const files = listFiles('demos').filter((file) => file.includes('/data/'));
  const bytes = files.reduce((sum, file) => sum + fs.statSync(fromRoot(file)).size, 0);
  assert.ok(bytes > 4e6 && bytes < 8e6, `it takes ${bytes} bytes`);
  for (const file of files) assert.ok(files.includes(file.replace(/\/data\/.*/, '/data/README.md')), file);
});

test('a curve stays bounded, and each of its points is the mean of the steps that it stands for', () => {
  const curve = emptyHistory().training;
  for (let step = 1; step <= 100_003; step++) extend(curve, step, step);
  assert.ok(curve.points.length > MAX_POINTS / 2 && curve.points.length <= MAX_POINTS);
  let before = 0;
  for (const { step, loss } of curve.points) {
    assert.ok(Math.abs(loss - (before + 1 + step) / 2) < 1e-6);
    before = step;
  }
  assert.equal(before, 100_003);
});

/** A run with all that could be disturbed: a random batch, dropout, running statistics, and a view that draws. */
function newSession() {
  return new Session({ seed: 3, lr: 0.1, steps: 10 }, () => {
    const model = new wg.nn.Sequential(new wg.nn.Linear(3, 3), new wg.nn.BatchNorm1d(3), new wg.nn.Dropout(0.5));
    const optimizer = new wg.optim.Adam(model.parameters());
    const forward = () => ({
      loss: model
        .forward(wg.randn([8, 3]))
        .square()
        .mean(),
    });
    const learn = wg.jit(() => optimizer.minimize(() => forward().loss));
    const view = () => ({ heldOutLoss: forward().loss.item() });
    return { model, optimizer, forward, view, step: () => learn().item(), dispose: () => learn.dispose() };
  });
}

test('inspecting, viewing and restoring between steps change nothing, and the tape is that of the next step', () => {
  const plain = newSession();
  while (!plain.isOver) plain.advance();
  const expected = plain.save().training;

  let session = newSession();
  while (!session.isOver) {
    const checkpoint = session.save();
    session = newSession();
    session.restore(checkpoint);
    session.view();
    const { loss, step } = session.inspect();
    session.advance();
    assert.equal(step, session.step);
    // The tape is eager and the step is compiled, so their sums may round differently.
    assert.ok(Math.abs(loss - session.loss) <= 4 * 2 ** -23 * loss, `${loss} is not ${session.loss}`);
  }
  assert.deepEqual(session.save().training, expected);
});

/** A line fitted by Adam, whose loss rises for some steps at a high rate before it counts as diverged. */
function lineSession(lr) {
  return new Session({ seed: 1, lr, steps: 1e4 }, () => {
    const model = new wg.nn.Linear(4, 1);
    const optimizer = new wg.optim.Adam(model.parameters());
    const lossOf = (x) =>
      model
        .forward(x)
        .sub(x.sum(1).unsqueeze(1))
        .add(wg.randn([64, 1]).mul(0.1))
        .square()
        .mean();
    return { model, optimizer, step: () => optimizer.minimize(() => lossOf(wg.randn([64, 4]))).item(), dispose() {} };
  });
}

test('a diverged run goes on from the state and the history that it had before it was spoilt', () => {
  let session = lineSession(0.05);
  while (session.step < 200) session.advance();
  const sound = session.save();
  // As when the slider is dragged up: each of these spoils the weights, and only the last diverges.
  for (const [lr, steps] of [
    [30, 1],
    [5, 1],
    [1000, 100],
    [0.05, 0],
  ]) {
    const next = lineSession(lr);
    next.carryOn(session);
    session = next;
    for (let i = 0; i < steps && !session.isOver; i++) session.advance();
    assert.equal(session.hasDiverged, lr === 1000);
  }
  const [now, then] = [session.save(), sound].map(({ training }) => wg.io.loadSafetensors(training).tensors);
  assert.deepEqual([session.step, session.history], [200, sound.history]);
  for (const name of Object.keys(then)) assert.deepEqual(now[name].data(), then[name].data(), name);
});

test('a storage error has words, whatever the browser gives', async () => {
  const { explain } = await importTypeScript('web/training/database.ts');
  for (const error of [null, undefined, new DOMException('', 'AbortError')])
    assert.match(explain(error), /^The browser would not store it/);
  for (const name of ['QuotaExceededError', 'NS_ERROR_DOM_QUOTA_REACHED'])
    assert.equal(explain(new DOMException('', name)), 'The storage is full.');
});

test('a digest tells data apart by any bit, and by where its parts end', async () => {
  const { digest } = await importTypeScript('web/training/digest.ts');
  const flipped = Array.from({ length: 512 }, (_, bit) =>
    new Uint8Array(64).fill(1 << (bit % 8), bit >> 3, (bit >> 3) + 1),
  );
  const all = [...flipped, new Uint8Array(64), new Uint8Array(63), ['ab', 'c'], ['a', 'bc'], [1, 2], [2, 1]];
  assert.equal(new Set(all.map(digest)).size, all.length);
  assert.deepEqual(structuredClone(all).map(digest), all.map(digest));
});
