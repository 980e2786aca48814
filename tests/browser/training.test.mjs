// What every demo has, tried on the smallest one.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';
import * as wg from 'wengert';
import { fromRoot, readText } from '../../scripts/lib/files.mjs';
import { DemoPage, numberIn } from './demo.mjs';
import { startSite } from './site.mjs';

await wg.init();
const site = await startSite();
after(() => site.close());

const open = async (t) => DemoPage.open(await site.newPage(t), `${site.staticUrl}demos/physics/`);
const standing = (demo) => Promise.all([demo.status(), demo.step(), demo.figure('Relative error')]);

test('start, pause and step move the run, and reset gives back the first model and its memory', async (t) => {
  const demo = await open(t);
  const untrained = [await standing(demo), await demo.figure('Memory'), await demo.weights()];
  await demo.set('Steps', 1e6);
  await demo.press('Start');
  await demo.passStep(0);
  await demo.press('Pause');
  const paused = await demo.step();
  assert.equal(await demo.status(), 'Paused');
  assert.ok((await demo.figure('Steps/s')) > 0);
  assert.equal(await demo.page.getByRole('progressbar').evaluate((bar) => bar.value), paused);

  await demo.press('Step');
  assert.deepEqual([await demo.status(), await demo.step()], ['Paused', paused + 1]);
  await demo.press('Resume');
  await demo.passStep(paused + 1);
  await demo.press('Reset');
  assert.deepEqual([await standing(demo), await demo.figure('Memory'), await demo.weights()], untrained);
});

test('a seed fixes the run, and a finished run can train more', async (t) => {
  const demo = await open(t);
  const weights = [];
  for (const seed of [1, 2, 1]) {
    await demo.set('Seed', seed);
    await demo.train(20);
    weights.push(await demo.weights());
  }
  assert.deepEqual(weights[2], weights[0]);
  assert.notDeepEqual(weights[1], weights[0]);
  await demo.press('Train more');
  await demo.passStep(20);
  assert.equal(await demo.page.getByLabel('Steps').inputValue(), '2020');
});

test('a new learning rate keeps the run, and a setting that is refused leaves all as it was', async (t) => {
  const demo = await open(t);
  await demo.train(20);
  const before = await standing(demo);
  await demo.set('Learning rate', -3);
  assert.deepEqual(await standing(demo), before);
  for (const [label, wrong, old, message] of [
    ['Seed', -1, '0', /The seed must be a whole number from 0 to 999,999/],
    ['Seed', '', '0', /The seed must be/],
    ['Steps', 2.5, '20', /The number of steps must be a whole number/],
  ]) {
    await demo.set(label, wrong);
    assert.match(await demo.errors(), message);
    assert.equal(await demo.page.getByLabel(label).inputValue(), old);
    assert.deepEqual(await standing(demo), before);
  }
});

test('what is being typed stays while the run trains', async (t) => {
  const demo = await open(t);
  await demo.set('Steps', 1e6);
  await demo.press('Start');
  const seed = demo.page.getByLabel('Seed');
  await seed.clear();
  await seed.pressSequentially('42');
  await demo.passStep((await demo.step()) + 50);
  assert.equal(await seed.inputValue(), '42');
});

test('weights go out and come back as safetensors, and a wrong file keeps the run', async (t) => {
  const demo = await open(t);
  await demo.train(60);
  const trained = await standing(demo);
  const buffer = await demo.weights();
  const { tensors } = wg.io.loadSafetensors(buffer);
  assert.deepEqual(tensors['hidden.weight'].shape, [32, 32]);

  const saved = (record) => Buffer.from(wg.io.saveSafetensors(record));
  for (const [wrong, message] of [
    [Buffer.from('<!doctype html><title>Not found</title>'), /an HTML page/],
    [fs.readFileSync(fromRoot('docs/pictures/demo.png')), /This is a PNG picture, not a file of weights/],
    [Buffer.from('a,b\n1,2\n3,4\n'), /This is not a file of weights/],
    [buffer.subarray(0, 2000), /cut short/],
    [saved({ other: wg.ones([1]) }), /it has no tensor named waves\.weight/],
    [saved({ ...tensors, extra: wg.ones([1]) }), /no place for its extra/],
    [saved({ ...tensors, 'out.bias': wg.ones([2]) }), /its out\.bias has the shape \[2\], not \[1\]/],
    [saved({ ...tensors, 'out.bias': wg.tensor([NaN]) }), /NaN or infinite/],
  ]) {
    await demo.choose('Upload weights', [{ name: 'wrong.safetensors', buffer: wrong }]);
    assert.match(await demo.errors(), message);
    assert.deepEqual(await standing(demo), trained);
  }
  assert.deepEqual(await demo.weights(), buffer);
  assert.equal(await demo.errors(), '');

  await demo.press('Reset');
  await demo.choose('Upload weights', [{ name: 'right.safetensors', buffer }]);
  assert.equal(await demo.errors(), '');
  assert.deepEqual(await standing(demo), ['Ready', 0, trained[2]]);
});

test('a diverged run says so, and offers a lower learning rate that works', async (t) => {
  const demo = await open(t);
  await demo.set('Steps', 400);
  await demo.set('Learning rate', 1);
  await demo.press('Start');
  assert.equal(await demo.stopped(), 'Diverged');
  assert.match(await demo.errors(), /diverged at step \d+/);
  await demo.page.getByRole('button', { name: / at 0.01$/ }).click();
  await demo.settle();
  assert.equal(await demo.stopped(), 'Finished');
  assert.equal(await demo.errors(), '');
  assert.ok((await demo.figure('Relative error')) < 2);
});

test('after a divergence, a lower rate or a reload goes on from the last good step', async (t) => {
  const demo = await open(t);
  await demo.train(150);
  const [, , error] = await standing(demo);
  await demo.set('Steps', 1e6);
  for (const recover of [() => demo.set('Learning rate', -3), () => demo.reload()]) {
    await demo.set('Learning rate', 1);
    await demo.press('Resume');
    assert.equal(await demo.stopped(), 'Diverged');
    assert.match(await demo.errors(), /Go on from step 150 at/);
    await recover();
    assert.deepEqual(await standing(demo), ['Paused', 150, error]);
  }
});

test('inspecting pauses the run and opens the tape of the very step that comes next', async (t) => {
  const demo = await open(t);
  const { page } = demo;
  await demo.set('Steps', 1e6);
  await demo.press('Start');
  await demo.passStep(0);
  await demo.press('Inspect this step');
  const dialog = page.getByRole('dialog');
  const step = numberIn((await dialog.getByRole('heading').first().textContent()).replace('The tape of step', ''));
  const loss = numberIn(await page.locator('#inspected-loss').textContent());
  await demo.press('List');
  assert.match(await dialog.textContent(), /hidden\.weight/);
  await demo.press('Close');
  assert.equal(await demo.status(), 'Paused');
  await demo.press('Step');
  assert.deepEqual([await demo.step(), await demo.figure('Training loss')], [step, loss]);
});

test('the page shows the model file that it runs', async (t) => {
  const { page } = await open(t);
  assert.equal(await page.locator('.listing code').textContent(), readText('demos/physics/model.ts').trimEnd());
});
