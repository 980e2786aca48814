// What rests on a browser's own event loop and streams, tried on a page's main thread.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { launchChromium } from '../../scripts/lib/chromium.mjs';
import { fromRoot } from '../../scripts/lib/files.mjs';

const browser = await launchChromium();
after(() => browser.close());

const page = await browser.newPage();
await page.route('**/*', (route) => {
  const { pathname } = new URL(route.request().url());
  if (pathname === '/dot.svg')
    return route.fulfill({
      contentType: 'image/svg+xml',
      body: '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>',
    });
  const isModule = pathname.startsWith('/dist/');
  return route.fulfill(isModule ? { path: fromRoot(pathname.slice(1)) } : { contentType: 'text/html', body: '' });
});
await page.goto('http://127.0.0.1/');
const library = await page.evaluateHandle(async () => {
  const wg = await import('/dist/index.js');
  await wg.init();
  return wg;
});

test('frames are drawn and timers fire while fit trains', async () => {
  const aborted = await page.evaluate(async (wg) => {
    const model = new wg.nn.Linear(4, 1);
    const stopper = new AbortController();
    const afterFrames = (count) =>
      count ? requestAnimationFrame(() => afterFrames(count - 1)) : setTimeout(() => stopper.abort());
    const result = await wg.fit(model, [wg.randn([64, 4]), wg.randn([64, 1])], {
      optimizer: new wg.optim.SGD(model.parameters()),
      epochs: 200_000,
      onProgress: ({ step }) => step === 1 && afterFrames(5),
      signal: stopper.signal,
    });
    return result.aborted;
  }, library);
  assert.equal(aborted, true);
});

test('loadIdx unpacks gzip, and refuses it when it is cut or goes on', async () => {
  const file = Buffer.of(0, 0, 8, 1, 0, 0, 0, 2, 7, 9);
  const load = (bytes) =>
    page.evaluate(
      ([wg, list]) =>
        wg.io.loadIdx(Uint8Array.from(list)).then(
          (x) => x.toArray(),
          (error) => `${error.kind} ${error.message}`,
        ),
      [library, [...bytes]],
    );
  assert.deepEqual(await load(gzipSync(file)), [7, 9]);
  assert.match(await load(gzipSync(file).subarray(0, -3)), /^Format.*cut short/);
  assert.match(await load(gzipSync(Buffer.concat([file, Buffer.alloc(2 ** 24)]))), /^Format.*oversized/);
});

test('loadNpz unpacks deflated entries, and verifies them', async () => {
  const file = fs.readFileSync(fromRoot('tests/fixtures/io/long.npz'));
  const load = () =>
    page.evaluate(
      ([wg, list]) =>
        wg.io.loadNpz(Uint8Array.from(list)).then(
          ({ arr_0 }) => arr_0.sum().item(),
          (error) => error.kind,
        ),
      [library, [...file]],
    );
  assert.equal(await load(), 1000 * 299 * 150);
  file[file.indexOf('PK\x01\x02') + 16]++;
  assert.equal(await load(), 'Format');
});

/** Draws a tensor, and reads it back from every kind of source that a page and a worker both have. */
async function throughCanvas(wg) {
  const x = wg.arange(18).mul(14).to('uint8').reshape([3, 2, 3]);
  const { data, width, height } = wg.io.toPixels(x);
  const pixels = new ImageData(data, width, height);
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext('2d').putImageData(pixels, 0, 0);
  const frame = new VideoFrame(canvas, { timestamp: 0 });
  const sources = [pixels, canvas, await createImageBitmap(await canvas.convertToBlob()), frame];
  const found = sources.map((source) => wg.io.fromPixels(source).eq(x).all().item());
  frame.close();
  return found;
}

test('pixels go out to a canvas and come back, in a page and in a worker', async () => {
  assert.deepEqual(await page.evaluate(throughCanvas, library), [true, true, true, true]);
  const source = `import * as wg from 'http://127.0.0.1/dist/index.js';
    wg.init().then(() => (${throughCanvas})(wg)).then(postMessage, (error) => postMessage(String(error)));`;
  const inWorker = await page.evaluate((source) => {
    const worker = new Worker(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })), { type: 'module' });
    return new Promise((resolve) => {
      worker.onmessage = worker.onerror = ({ data }) => resolve(data);
    }).finally(() => worker.terminate());
  }, source);
  assert.deepEqual(inWorker, [true, true, true, true]);
});

test('fromPixels reads elements at their own size, and refuses those that it cannot read', async () => {
  const found = await page.evaluate(async (wg) => {
    const attempt = (source) => {
      try {
        return wg.io.fromPixels(source).toArray();
      } catch (error) {
        return `${error.kind} ${error.message}`;
      }
    };
    const canvas = Object.assign(document.createElement('canvas'), { width: 2, height: 1 });
    canvas.getContext('2d').putImageData(new ImageData(Uint8ClampedArray.of(1, 2, 3, 255, 4, 5, 6, 255), 2), 0, 0);
    const image = Object.assign(new Image(50, 50), { src: canvas.toDataURL() });
    const foreign = Object.assign(new Image(), { src: 'http://127.0.0.1:81/dot.svg' });
    const early = attempt(foreign);
    await Promise.all([image.decode(), foreign.decode()]);
    const video = document.createElement('video');
    return [...[canvas, image, foreign, video, { width: 1, height: 1 }].map(attempt), early];
  }, library);
  const planes = [[[1, 4]], [[2, 5]], [[3, 6]]];
  assert.deepEqual(found.slice(0, 2), [planes, planes]);
  for (const [i, cause] of [/another origin/, /no pixels/, /cannot draw/, /no pixels/].entries())
    assert.match(found[2 + i], new RegExp(`^Argument .*${cause.source}`));
});

test('a loop that frees nothing runs in a bounded heap, and a recursion without end does no harm', async () => {
  const found = await page.evaluate((wg) => {
    const x = wg.arange(2 ** 18);
    const kept = [x.flip(0), wg.tensor(7)];
    for (let i = 0; i < 500; i++) x.add(i);
    const recur = (t) => recur(t.softmax(0));
    let isCaughtInJs;
    try {
      wg.scope(() => recur(wg.ones([2])));
    } catch (thrown) {
      isCaughtInJs = (thrown.kind === 'Limit' || thrown instanceof RangeError) && !thrown.stack.includes('wasm://');
    }
    const values = [...kept.map((tensor) => tensor.data()[0]), wg.grad(wg.softplus)(0).item()];
    return { isBounded: wg.memory().heapBytes < 2 ** 27, isCaughtInJs, values };
  }, library);
  assert.deepEqual(found, { isBounded: true, isCaughtInJs: true, values: [2 ** 18 - 1, 7, 0.5] });
});
