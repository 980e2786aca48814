import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import * as wg from 'wengert';
import { importTypeScript } from '../typescript.mjs';
import { DemoPage } from './demo.mjs';
import { seriousFindings, startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const URL = `${site.staticUrl}demos/handwriting/`;
const part = (name) => importTypeScript(`demos/handwriting/${name}.ts`);

/** Capitals, as strokes in a box of 40 by 60. */
const CAPITALS = {
  H: [
    [0, 0, 0, 60],
    [40, 0, 40, 60],
    [0, 30, 40, 30],
  ],
  L: [
    [0, 0, 0, 60],
    [0, 60, 40, 60],
  ],
  T: [
    [0, 0, 40, 0],
    [20, 0, 20, 60],
  ],
};
const strokesOf = (word, top) =>
  [...word].flatMap((letter, i) => CAPITALS[letter].map((ends) => ends.map((n, k) => n + (k % 2 ? top : 20 + 60 * i))));

async function write({ page }, word) {
  const pad = page.getByRole('img', { name: 'The pad' });
  await pad.evaluate((element) => element.scrollIntoView({ block: 'center' }));
  const { x, y } = await pad.boundingBox();
  for (const [x0, y0, x1, y1] of strokesOf(word, 30)) {
    await page.mouse.move(x + x0, y + y0);
    await page.mouse.down();
    await page.mouse.move(x + x1, y + y1);
    await page.mouse.up();
  }
}

/** A PNG with a word on each line, on a transparent ground. */
async function picture({ page }, words, width = 300) {
  const strokes = words.flatMap((word, i) => strokesOf(word, 20 + 100 * i));
  const url = await page.evaluate(
    ([strokes, width]) => {
      const canvas = Object.assign(document.createElement('canvas'), { width, height: 200 });
      const context = Object.assign(canvas.getContext('2d'), { lineWidth: 5, strokeStyle: 'navy' });
      context.stroke(new Path2D(strokes.map((ends) => `M${ends}`).join('')));
      return canvas.toDataURL();
    },
    [strokes, width],
  );
  return { name: 'page.png', buffer: Buffer.from(url.split(',')[1], 'base64') };
}

const texts = ({ page }) => page.getByLabel(/^What line/).evaluateAll((fields) => fields.map(({ value }) => value));

test('it halves the errors on the sample hand, outlasts a failed download, and gives the model as ONNX', async (t) => {
  const page = await site.newPage(t);
  const demo = await DemoPage.open(page, URL);
  const before = await demo.figure('Error rate before');
  assert.ok(before > 15);
  assert.equal(await demo.figure('Error rate now'), before);
  await demo.train(50);
  const now = await demo.figure('Error rate now');
  assert.ok(now < before / 2, `from ${before} to ${now}`);

  await page.context().route('**/*.onnx', (route) => route.fulfill({ body: '<!doctype html>' }), { times: 1 });
  await demo.reload();
  assert.match(await demo.errors(), /\.onnx did not arrive whole/);
  await demo.press('Try again');
  assert.deepEqual(
    [await demo.step(), await demo.figure('Error rate before'), await demo.figure('Error rate now')],
    [50, before, now],
  );

  await wg.init();
  const [{ decode }, { toInput }, { sampleLines }] = [
    await part('alphabet'),
    await part('recogniser'),
    await part('sample'),
  ];
  const net = await wg.onnx.load(await demo.download('Download ONNX'));
  const lines = sampleLines().filter(({ isHeldOut }) => isHeldOut);
  assert.deepEqual(
    lines.map(({ picture }) => wg.scope(() => decode(net.forward(toInput(picture)).argmax(-1).data()))),
    await page.locator('.readings dd:last-child').allTextContents(),
  );
});

test("the visitor's lines are read, corrected and trained on, and go only when the visitor says so", async (t) => {
  const page = await site.newPage(t, { viewport: { width: 320, height: 640 }, colorScheme: 'dark' });
  const demo = await DemoPage.open(page, URL);
  await demo.press('Add this line');
  assert.match(await demo.errors(), /The pad is blank/);
  await write(demo, 'HTL');
  await demo.press('Add this line');
  await page.getByLabel('What line 1 says').waitFor();
  const twoLines = await picture(demo, ['THL', 'LTH']);
  await demo.choose('Choose pictures', [twoLines]);
  assert.deepEqual(await texts(demo), ['HTL', 'THL', 'LTH']);

  for (const [file, message] of [
    [{ name: 'notes.png', buffer: Buffer.from('words') }, /notes\.png: This is not a picture/],
    [await picture(demo, []), /is blank/],
    [await picture(demo, ['H'], 17_000), /too large: it has 17,000 × 200 pixels/],
    [twoLines, /among your lines already/],
  ]) {
    await demo.choose('Choose pictures', [file]);
    assert.match(await demo.errors(), message);
  }
  for (const [text, message] of [
    ['ß', /dictionary lacks “ß”/],
    ['a rather long text for this line', /too long for its line/],
  ]) {
    await demo.set('What line 2 says', text);
    assert.match(await page.locator('.fault').textContent(), message);
    assert.ok(await page.getByRole('button', { name: 'Fine-tune on my lines' }).isDisabled());
  }
  await demo.press('Delete line 1');
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  assert.deepEqual(await seriousFindings(page), []);
  await demo.press('Keep it');

  await demo.set('What line 2 says', '<b>H</b>');
  await demo.set('Steps', 3);
  await demo.press('Fine-tune on my lines');
  assert.equal(await demo.stopped(), 'Finished', await demo.errors());
  await demo.press('Back to the sample hand');
  await demo.press('Go back');
  await demo.reload();
  assert.equal(await demo.step(), 3);
  assert.match(await page.locator('#dataset').textContent(), /^Your hand: 2 lines to train on, and 1 held out/);
  assert.deepEqual(await page.locator('.readings figcaption').allTextContents(), ['<b>H</b>']);

  await demo.press('Delete line 3');
  await demo.press('Delete it');
  await demo.press('Back to the sample hand');
  assert.equal(await demo.step(), 0);

  // A record of version 1, which every release must open, and one that this release must leave alone.
  await page.evaluate(async () => {
    const opening = indexedDB.open('wengert-handwriting');
    await new Promise((resolve) => opening.addEventListener('success', resolve));
    const lines = opening.result.transaction('lines', 'readwrite').objectStore('lines');
    lines.put(
      { version: 1, picture: { pixels: new Uint8Array(48 * 40), width: 40 }, text: 'old', isHeldOut: true },
      '1-1',
    );
    lines.put({ version: 2 }, '1-2');
    await new Promise((resolve) => lines.transaction.addEventListener('complete', resolve));
  });
  await page.reload();
  assert.match(await page.locator('.notice.warning').textContent(), /^1 stored line could not be opened/);
  assert.deepEqual(await texts(demo), ['old', 'HTL', '<b>H</b>']);
});
