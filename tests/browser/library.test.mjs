// What rests on a browser's own event loop and streams, tried on a page's main thread.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { launchChromium } from '../../scripts/lib/chromium.mjs';
import { fromRoot } from '../../scripts/lib/files.mjs';

const browser = await launchChromium();
after(() => browser.close());

const page = await browser.newPage();
await page.route('**/*', (route) => {
  const { pathname } = new URL(route.request().url());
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
