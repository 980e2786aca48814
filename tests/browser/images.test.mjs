import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { FILES, FULL_SET, SHIPPED_SET } from '../../scripts/lib/fashion-mnist.mjs';
import { stripes } from '../demos/idx.mjs';
import { DemoPage, numberIn } from './demo.mjs';
import { startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const URL = `${site.staticUrl}demos/images/`;

/** Opens the demo, and gives the names of the engine's builds that it downloaded too. */
async function open(t, url = URL) {
  const page = await site.newPage(t);
  const builds = [];
  page.on('request', (request) => builds.push(...(request.url().match(/(?<=\/assets\/)(plain|relaxed)(?=-)/g) ?? [])));
  return { page, builds, demo: await DemoPage.open(page, url) };
}

const pixelsOf = (canvas) =>
  canvas.evaluate((it) =>
    [...it.getContext('2d').getImageData(0, 0, it.width, it.height).data].filter((_, i) => i % 4 === 3),
  );
const pad = (page) => page.getByRole('img', { name: 'The pad' });
const waitForGuess = (page, name) => page.locator('.guesses li:first-child', { hasText: name }).waitFor();

/** A PNG of a pair of trousers, off centre, in one colour on another. */
async function trousers(page, ink, ground) {
  const url = await page.evaluate(
    ([ink, ground]) => {
      const context = Object.assign(document.createElement('canvas'), { width: 900, height: 600 }).getContext('2d');
      context.fillStyle = ground;
      context.fillRect(0, 0, 900, 600);
      context.fillStyle = ink;
      context.fill(new Path2D('M100 100h150l10 400h-60l-25 -280l-25 280h-60z'));
      return context.canvas.toDataURL();
    },
    [ink, ground],
  );
  return { name: 'trousers.png', buffer: Buffer.from(url.split(',')[1], 'base64') };
}

test('on a static host, the CNN learns, and its views show it', async (t) => {
  const { page, demo, builds } = await open(t);
  assert.deepEqual(builds, ['relaxed']);
  assert.equal(await page.locator('#engine').textContent(), 'relaxed SIMD');
  assert.equal(await page.evaluate(() => crossOriginIsolated), false);
  assert.ok((await demo.figure('Test accuracy')) < 25, 'an untrained model is no better than chance');
  await demo.train(600);
  const accuracy = await demo.figure('Test accuracy');
  t.diagnostic(`test accuracy ${accuracy}%`);
  assert.ok(accuracy >= 85, `the test accuracy is only ${accuracy}%`);

  await t.test('the confusion matrix adds up to the accuracy', async () => {
    const counts = (await page.locator('.confusion tbody td').allTextContents()).map(numberIn);
    const sum = (some) => some.reduce((a, b) => a + b);
    assert.equal(sum(counts), 2000);
    assert.ok(Math.abs(sum(counts.filter((_, i) => i % 11 === 0)) / 20 - accuracy) < 0.051);
  });

  await t.test('it shows its filters and activations', async () => {
    const names = ['Filters', 'Activations of layer 1', 'Activations of layer 2', 'Activations of layer 3'];
    const counts = names.map((name) => page.getByRole('img', { name }).locator('canvas').count());
    assert.deepEqual(await Promise.all(counts), [8, 8, 16, 1]);
  });

  await t.test('a mistake that is picked goes on the pad, and gets the same wrong guess', async () => {
    const mistake = page.getByRole('list', { name: 'Worst mistakes' }).getByRole('button').first();
    await mistake.click();
    await waitForGuess(page, await mistake.locator('del').textContent());
    assert.deepEqual(await pixelsOf(pad(page)), await pixelsOf(mistake.locator('canvas')));
  });

  await t.test('it knows trousers that are drawn on the pad', async () => {
    await demo.press('Clear');
    assert.equal(Math.max(...(await pixelsOf(pad(page)))), 0);
    await pad(page).scrollIntoViewIfNeeded();
    const { x, y, width, height } = await pad(page).boundingBox();
    const to = (across, down) => page.mouse.move(x + across * width, y + down * height);
    await to(0.37, 0.95);
    await page.mouse.down();
    await to(0.42, 0.08);
    await to(0.58, 0.08);
    await to(0.63, 0.95);
    await page.mouse.up();
    await waitForGuess(page, 'Trousers');
    assert.ok(Math.max(...(await pixelsOf(page.getByRole('img', { name: /gradient/ }).locator('canvas')))) > 0);
  });

  await t.test('it knows trousers in a picture, dark on light, light on dark or on nothing', async () => {
    for (const colours of [
      ['navy', 'white'],
      ['white', '#222'],
      ['black', 'transparent'],
    ]) {
      await page.getByRole('list', { name: 'Test images' }).getByRole('button').first().click();
      await waitForGuess(page, 'Boot');
      await demo.choose('Classify a picture', [await trousers(page, ...colours)]);
      await waitForGuess(page, 'Trousers');
    }
  });

  await t.test('a file that is no picture, or a blank one, gets a message and leaves the pad alone', async () => {
    const before = await pixelsOf(pad(page));
    await demo.choose('Classify a picture', [{ name: 'notes.png', buffer: Buffer.from('words') }]);
    assert.match(await demo.errors(), /notes\.png: This is not a picture/);
    await demo.choose('Classify a picture', [await trousers(page, 'red', 'red')]);
    assert.match(await demo.errors(), /all one colour/);
    assert.deepEqual(await pixelsOf(pad(page)), before);
  });
});

test('as npm start serves it, with ?simd=plain, the MLP learns on the plain build', async (t) => {
  const { page, demo, builds } = await open(t, `${site.previewUrl}demos/images/?simd=plain`);
  assert.deepEqual(builds, ['plain']);
  assert.equal(await page.locator('#engine').textContent(), 'plain SIMD');
  await demo.set('Network', 'mlp');
  await demo.train(500);
  assert.ok((await demo.figure('Test accuracy')) >= 82);
  assert.equal(await page.getByRole('img', { name: 'Filters' }).locator('canvas').count(), 16);
});

test("the visitor's own files are learnt, outlast a wrong file and a reload, and give way to the shipped ones", async (t) => {
  const { page, demo } = await open(t);
  const shown = () => Promise.all([page.locator('#dataset').textContent(), demo.step(), demo.figure('Test accuracy')]);
  const shipped = [await shown(), await demo.figure('Memory')];
  await demo.choose('Choose IDX files', stripes('<b>mine', 120));
  await demo.train(60);
  const learnt = await shown();
  assert.match(
    learnt[0],
    /^<b>mine-images, <b>mine-labels: 100 images .* 20 to test on, of 6 × 9 pixels, in 3 classes/,
  );
  assert.deepEqual(learnt.slice(1), [60, 100]);

  await demo.choose('Choose IDX files', [stripes('a', 30)[0], stripes('b', 40)[1]]);
  assert.match(await demo.errors(), /a-images has 30 images, but b-labels has 40 labels/);
  assert.deepEqual(await shown(), learnt);
  await demo.reload();
  assert.deepEqual(await shown(), learnt);

  await demo.press('Back to the shipped images');
  assert.deepEqual([await shown(), await demo.figure('Memory')], shipped);
});

const [folder, count] = fs.existsSync(FULL_SET) ? [FULL_SET, '60,000'] : [SHIPPED_SET, '8,000'];
test(`Fashion-MNIST's own files, with ${count} images, are read and get their classes' names`, async (t) => {
  const { page, demo } = await open(t);
  await demo.set('Network', 'mlp');
  const paths = Object.values(FILES)
    .flatMap(Object.values)
    .map((name) => `${folder}/${name}`);
  await demo.choose('Choose IDX files', paths);
  assert.match(await page.locator('#dataset').textContent(), new RegExp(`ubyte.gz: ${count} images to train on`));
  await demo.train(100);
  assert.ok((await demo.figure('Test accuracy')) >= 75);
  assert.equal(await page.locator('.confusion tbody th').last().textContent(), 'Boot');
});

for (const [fault, reply, message] of [
  ['the server fails', { status: 503 }, /answered 503 for train-labels/],
  ['a data file is something else', { body: '<!doctype html>' }, /train-labels.* is an HTML page/],
]) {
  test(`the page says why it stopped when ${fault}`, async (t) => {
    const page = await site.newPage(t);
    await page.context().route('**/train-labels*', (route) => route.fulfill(reply));
    const demo = await DemoPage.open(page, URL);
    assert.equal(await demo.status(), 'Stopped');
    assert.match(await demo.errors(), message);
    assert.ok(await page.getByRole('button', { name: 'Start' }).isDisabled());
  });
}
