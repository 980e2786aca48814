// Fine-tuning a visitor's image model on folders of pictures.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import * as wg from 'wengert';
import { classifier, KERNELS, pixelsOf, png } from '../demos/pictures.mjs';
import { runInOrt } from '../onnx/runtime.mjs';
import { DemoPage, numberIn } from './demo.mjs';
import { seriousFindings, settle, startSite } from './site.mjs';

await wg.init();
const site = await startSite();
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'pictures-'));
after(async () => {
  await site.close();
  fs.rmSync(scratch, { recursive: true });
});

const SIZE = { height: 10, width: 12 };
const CLASSES = ['<img src=x onerror=alert(1)>', 'green', `very${'_very'.repeat(12)}_blue`];
const MODEL = { name: 'net.onnx', buffer: classifier({ dims: [1, 3, 10, 12], location: 'net.data' }) };
const DATA = { name: 'net.data', buffer: KERNELS };

/** A folder with so many pictures of each class, and some other files. */
function folderOf(counts, others = {}) {
  const folder = fs.mkdtempSync(`${scratch}/set-`);
  const pictures = counts.flatMap((count, label) =>
    Array.from({ length: count }, (_, i) => [`${CLASSES[label]}/${i}.png`, png(SIZE, pixelsOf(label, i, SIZE))]),
  );
  for (const [name, bytes] of [...pictures, ...Object.entries(others)]) {
    fs.mkdirSync(path.dirname(`${folder}/${name}`), { recursive: true });
    fs.writeFileSync(`${folder}/${name}`, bytes);
  }
  return folder;
}

async function open(t) {
  const page = await site.newPage(t, { viewport: { width: 320, height: 640 } });
  await page.goto(`${site.staticUrl}demos/images/fine-tune/`);
  return {
    page,
    demo: new DemoPage(page),
    text: (selector) => page.locator(selector).textContent(),
    click: (name) => page.getByRole('button', { name, exact: true }).click(),
    /** Takes a folder's path, or a list of paths or of `{ name, buffer }`. */
    async choose(label, files) {
      const typed = (file) => (file.buffer ? { mimeType: 'application/octet-stream', ...file } : file);
      await page.getByLabel(label).setInputFiles(Array.isArray(files) ? files.map(typed) : files);
      await settle(page);
    },
  };
}

test('a model is fine-tuned on folders, stored and downloaded, and bad files lose nothing', async (t) => {
  const { page, demo, text, click, choose } = await open(t);
  await choose('Choose an ONNX model', [DATA, MODEL]);
  assert.equal(await text('#model'), 'net.onnx takes colour pictures of 10 × 12, channels first.');
  assert.ok(await page.getByLabel('Height').isDisabled());
  assert.equal(await page.getByLabel('Features for the new head').inputValue(), 'flat');

  const large = { height: 700, width: 30 };
  const others = {
    'green/large.png': png(large, pixelsOf(1, 0, large)),
    'green/vast.png': png({ height: 9000, width: 9000 }),
    'green/notes.png': 'no picture',
    'green/.DS_Store': 'hidden',
    'loose.png': png(SIZE),
  };
  await choose('Choose a folder of pictures', folderOf([10, 9, 10], others));
  assert.match(await text('#album'), /^30 pictures in 3 classes: <img src=x onerror=alert\(1\)> \(10\), green \(10\)/);
  assert.match(
    await text('.setup .warning'),
    /^Not a picture.*1 file, “green\/notes.png”. Over 64 megapixels.*vast.png”. In no class’s folder.*loose.png”.$/,
  );
  await demo.press('Replace the head');
  assert.ok((await demo.figure('Held-out accuracy')) < 70);
  await demo.train(60);
  assert.equal(await demo.figure('Held-out accuracy'), 100);

  await t.test('the download gives the page’s guesses, in the order that the page lists', async () => {
    const mixed = pixelsOf(0, 1, SIZE).map((red, i) => (red + pixelsOf(2, 1, SIZE)[i]) / 2);
    await choose('Classify a picture', [{ name: 'mixed.png', buffer: png(SIZE, mixed) }]);
    await page.locator('.guesses').waitFor();
    const guesses = await page.locator('.guesses span').allTextContents();
    const listed = await page.getByRole('list', { name: 'Outputs in order' }).getByRole('listitem').allTextContents();
    assert.deepEqual(listed, CLASSES);
    assert.match(await text('.signature'), /pixels, float32 \[batch, 10, 12, 3\]/);
    const pixels = wg.tensor(Float32Array.from([...pixelsOf(1, 99, SIZE), ...mixed]), { shape: [2, 10, 12, 3] });
    const [[{ data }]] = await runInOrt(await demo.download('Download ONNX'), [pixels]);
    assert.ok(data[1] > 0.5);
    for (const [i, name] of listed.entries())
      assert.ok(Math.abs(100 * data[3 + i] - numberIn(guesses[guesses.indexOf(name) + 1])) < 0.51, name);
  });

  await t.test('names stay text, and the page fits a phone and is accessible', async () => {
    assert.equal(await page.locator('main img, main b').count(), 0);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
    assert.deepEqual(await seriousFindings(page), []);
  });

  await t.test('bad files are refused, and the run is there after a reload', async () => {
    const weights = await demo.weights();
    for (const [label, files, message] of [
      ['Choose an ONNX model', [MODEL], /net\.data.*Choose the model and its data together/],
      ['Choose an ONNX model', [DATA, DATA], /Choose one \.onnx file/],
      ['Choose a folder of pictures', folderOf([3]), /only one class/],
      [
        'Choose a folder of pictures',
        folderOf([3, 1], { 'green/1.png': '' }),
        /only one picture of “green”.*Not a picture/,
      ],
    ]) {
      await choose(label, files);
      assert.match(await demo.errors(), message);
    }
    assert.match(await text('#album'), /^30 pictures/);
    await demo.reload();
    assert.deepEqual([await demo.step(), await demo.figure('Held-out accuracy')], [60, 100]);
    assert.deepEqual(await demo.weights(), weights);
  });

  await t.test('a new run, of the whole model on other features, keeps the one before', async () => {
    await demo.set('Train', 'all');
    await demo.set('Features for the new head', '<b>relu</b>');
    await click('Begin a new run');
    await demo.settle();
    assert.equal(await demo.step(), 0);
    assert.match(await text('#dataset'), /2,155 weights on 24 pictures, with 640 features/);
    await demo.train(60);
    assert.equal(await demo.figure('Held-out accuracy'), 100);
    await demo.press('Go back');
    assert.equal(await page.getByLabel('Train', { exact: true }).inputValue(), 'head');
    assert.equal(await demo.step(), 60);
  });
});

test('a model too large for one stored value survives a reload, and a run that cannot be opened is kept', async (t) => {
  const { page, demo, click, choose } = await open(t);
  const [model, data] = [MODEL, DATA].map(({ name }) => path.join(scratch, name));
  fs.writeFileSync(model, MODEL.buffer);
  fs.writeFileSync(data, KERNELS);
  fs.truncateSync(data, 135e6);
  const folder = folderOf([2, 2]);
  await choose('Choose an ONNX model', [model, data]);
  await choose('Choose a folder of pictures', folder);
  await demo.press('Replace the head');
  await demo.press('Step');
  await demo.reload();
  assert.equal(await demo.step(), 1);

  await page.evaluate(async () => {
    const done = (request) =>
      new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));
    const runs = (await done(indexedDB.open('wengert-demos'))).transaction('runs', 'readwrite').objectStore('runs');
    runs.put({ version: 2 }, `fine-tuned/own/${(await done(runs.get('fine-tuned'))).ownId}`);
    await new Promise((resolve) => runs.transaction.addEventListener('complete', resolve));
  });
  await page.reload();
  await page.getByText(/could not be opened.*newer release/).waitFor();
  await choose('Choose an ONNX model', [MODEL, DATA]);
  await choose('Choose a folder of pictures', folder);
  await click('Replace the head');
  await demo.settle();
  assert.equal(await demo.status(), 'Ready');
  assert.equal((await demo.kept()).length, 1);
});
