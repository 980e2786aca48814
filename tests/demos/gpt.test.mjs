// Tiny GPT's worker, without a browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { readText } from '../../scripts/lib/files.mjs';
import { importTypeScript } from '../typescript.mjs';

await wg.init();
const { begin } = await importTypeScript('demos/gpt/run.ts');
const { Corpus } = await importTypeScript('demos/gpt/corpus.ts');
const { bigramLoss } = await importTypeScript('demos/gpt/bigram.ts');
const { DEFAULTS } = await importTypeScript('demos/gpt/demo.ts');
const { Session } = await importTypeScript('web/training/session.ts');

const novel = new Corpus(readText('demos/gpt/data/pride-and-prejudice.txt'));
const assertNear = (actual, expected, within) =>
  assert.ok(Math.abs(actual - expected) < within, `${actual} is not ${expected}`);

function start(t, changes, corpus = novel) {
  const settings = { ...DEFAULTS, width: 32, ...changes };
  const session = new Session(settings, () => begin(corpus, settings));
  t.after(() => session.dispose());
  return session;
}

/** Each letter is followed by one of the next two of eight, at random. So no model can do better than log 2. */
function randomWalk() {
  wg.manualSeed(5);
  const places = wg.scope(() => wg.randint(1, 3, [50_000]).cumsum(0).data());
  return new Corpus(Array.from(places, (place) => 'abcdefgh'[place % 8]).join(''));
}

test('the bigram model reaches the entropy of a bigram source, and survives what it has not seen', () => {
  assertNear(bigramLoss(randomWalk()), Math.LN2, 0.005);
  assertNear(bigramLoss(new Corpus('abc'.repeat(500))), 0, 1e-4);
  const loss = bigramLoss(new Corpus('ab'.repeat(900) + 'xy'.repeat(100)));
  assert.ok(loss > 5 && loss < 10);
});

test('the transformer cannot see the character that it guesses', (t) => {
  const session = start(t, { steps: 60, depth: 1 }, randomWalk());
  while (!session.isOver) session.advance();
  const { heldOutLoss } = session.view();
  assert.ok(heldOutLoss > Math.LN2 - 0.005 && heldOutLoss < 0.8, `${heldOutLoss}`);
});

test('a text is split by code point, and its held-out end has no say in the alphabet', () => {
  const { facts, alphabet, train } = new Corpus(`${'🐧é\r\n'.repeat(300)}${'z'.repeat(100)}`);
  assert.deepEqual([facts.trainLength, facts.heldOutLength, facts.known], [900, 100, 3]);
  assert.equal(alphabet.decode(train.subarray(0, 3)), '🐧é\n');
  assert.equal(alphabet.has('z'), false);
});

test('the inspected step has the loss and the gradient of the micro-batches together', (t) => {
  const session = start(t, { microBatches: 4 });
  const [loss, norm] = wg.scope(() => {
    wg.manualSeed(1); // the first step's stream
    const [loss, gradients] = wg.valueAndGrad(() => session.run.forward(0).loss)(session.run.model);
    return [loss.item(), Math.hypot(...Object.values(gradients).map((gradient) => gradient.norm().item()))];
  });
  assert.equal(session.inspect().loss, loss);
  session.advance();
  const { gradients } = session.view();
  assertNear(session.loss, loss, 1e-5);
  assertNear(gradients.norm, norm, 1e-5);
  assertNear(Math.hypot(...gradients.layers.map((layer) => layer.norm)), Math.min(norm, 1), 1e-5);
});

test('attention maps are causal, and writing at temperature 0 follows the likeliest character', (t) => {
  const session = start(t, { steps: 20 });
  while (!session.isOver) session.advance();
  const { attend, write } = session.run.queries;
  const { maps, next } = session.evaluating(() => attend('It is a'));
  for (const map of maps.flat()) {
    for (let row = 0; row < 7; row++) {
      assertNear(
        map.subarray(7 * row, 8 * row + 1).reduce((a, b) => a + b),
        1,
        1e-5,
      );
      assert.ok(map.subarray(8 * row + 1, 7 * row + 7).every((weight) => weight === 0));
    }
  }
  assert.equal(write({ prompt: 'It is a', length: 1, temperature: 0, seed: 0 }).text, next[6][0].character);
  assert.equal(session.evaluating(() => attend('x'.repeat(5000))).characters.length, 64);
});

test('memory is flat, and a gradient that is not finite counts as divergence', (t) => {
  const session = start(t);
  const measure = () => {
    for (let i = 0; i < 3; i++) session.advance();
    session.view();
    return [wg.memory().tensors, wg.memory().bytes];
  };
  assert.deepEqual(measure(), measure());
  wg.nn.init.constant(session.run.model.head.weight, NaN);
  session.advance();
  assert.ok(session.hasDiverged);
});
