// Nothing that a visitor trained or brought is lost, whatever begins another run.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import * as wg from 'wengert';
import { readText } from '../../scripts/lib/files.mjs';
import { stripes } from '../demos/idx.mjs';
import { DemoPage } from './demo.mjs';
import { seriousFindings, startSite } from './site.mjs';
import { store, warning } from './storage.mjs';

await wg.init();
const site = await startSite();
after(() => site.close());

const urlOf = (name) => `${site.staticUrl}demos/${name}/`;
const open = async (t, name, options) => DemoPage.open(await site.newPage(t, options), urlOf(name));
const linkTo = (settings) => `#v=1&s=${Buffer.from(JSON.stringify(settings)).toString('base64url')}`;
const chosen = ({ page }, label) => page.getByLabel(label, { exact: true }).inputValue();
const give = (demo, name, text) => demo.choose('Choose a CSV file', [{ name, buffer: Buffer.from(text) }]);

/** Loads an address afresh, though it may differ from the last one only in its fragment. */
async function visit({ page }, url) {
  await page.goto('about:blank');
  await DemoPage.open(page, url);
}

/** A second tab of the same browser profile. */
async function openBeside({ page }, url) {
  const [tab] = await Promise.all([page.waitForEvent('popup'), page.evaluate(() => void window.open())]);
  return DemoPage.open(tab, url);
}

/** Six random numbers and a coin toss in each row, so that only memory can score well. */
function tosses(seed) {
  wg.manualSeed(seed);
  const numbers = wg.rand([120 * 7]).data();
  const rowAt = (i) => [...numbers.subarray(7 * i, 7 * i + 6), numbers[7 * i + 6] < 0.5 ? 'heads' : 'tails'];
  return ['a,b,c,d,e,f,label', ...Array.from({ length: 120 }, (_, i) => rowAt(i))].join('\n');
}

test('whatever begins a new run keeps the trained one, and an untrained one is not kept', async (t) => {
  const demo = await open(t, 'physics', { viewport: { width: 320, height: 640 } });
  await demo.set('Seed', 4);
  assert.deepEqual(await demo.kept(), []);
  const untrained = { name: 'first.safetensors', buffer: await demo.weights() };
  await demo.train(20);
  const weights = await demo.weights();
  for (const change of [() => demo.set('Seed', 1), () => demo.press('Reset'), () => demo.set('Mass', 2)]) {
    await change();
    await demo.reload();
    assert.equal(await demo.step(), 0);
    await demo.press('Go back');
    assert.deepEqual([await demo.step(), await demo.weights(), await demo.kept()], [20, weights, []]);
  }
  await demo.choose('Upload weights', [untrained]);
  await demo.press('Reset');
  assert.match((await demo.kept()).join('\n'), /^An uploaded model: .*\nA run of 20 steps: mass 1, .* seed 4$/);

  await demo.press('Kept (2)');
  await demo.press('Discard all');
  assert.equal(await demo.page.evaluate(() => document.documentElement.scrollWidth), 320);
  assert.deepEqual(await seriousFindings(demo.page), []);
  await demo.press('Delete them');
  assert.deepEqual(Object.keys(await store(demo)), ['physics']);
});

test('a run that is changed while it trains is kept to its last step', async (t) => {
  const demo = await open(t, 'physics');
  await demo.set('Steps', 1e6);
  await demo.press('Start');
  // All in the page, since a busy machine is slow to hear a test while a run is being drawn.
  const step = await demo.page.evaluate(async () => {
    const bar = document.querySelector('progress');
    while (bar.value < 30) await new Promise(requestAnimationFrame);
    const seed = [...document.querySelectorAll('label')].find(({ textContent }) => textContent === 'Seed').control;
    Object.assign(seed, { value: 1 }).dispatchEvent(new Event('change'));
    document.querySelector('.controls button').click();
    return bar.value;
  });
  await demo.settle();
  await demo.reopen('seed 0');
  assert.equal(await demo.status(), 'Paused');
  assert.ok((await demo.step()) >= step);
});

test('a run that a change set going is kept once it has trained for a while, though no save came between', async (t) => {
  const page = await site.newPage(t);
  // After a failed save, there is no other while the run trains.
  const failOnce = () => {
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (record, key) {
      if (record.settings?.seed === 1 && record.loss === null) throw new DOMException('', 'QuotaExceededError');
      return put.call(this, record, key);
    };
  };
  await page.context().route('**/assets/worker-*.js', async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `(${failOnce})();${await response.text()}` });
  });
  const demo = await DemoPage.open(page, urlOf('physics'));
  await demo.set('Steps', 1e6);
  await demo.press('Start');
  await demo.passStep(0);
  await demo.set('Seed', 1);
  assert.match(await warning(demo), /lost if you begin another.*Discard some kept runs/);
  await demo.passStep(450); // which at its pace is over two seconds
  await demo.set('Seed', 2);
  await demo.press('Pause');
  await demo.reopen('seed 1');
  assert.ok((await demo.step()) > 450);
});

test('the address has a change as soon as the stored run has, so a reload goes on with that run', async (t) => {
  const demo = await open(t, 'playground');
  await demo.train(10);
  // No delayed write of the address comes to the rescue.
  await demo.page.evaluate(() => {
    const { setTimeout } = window;
    window.setTimeout = (callback, delay) => (delay > 100 ? 0 : setTimeout(callback, delay));
  });
  await demo.set('Steps', 30);
  await demo.reload();
  assert.deepEqual([await demo.step(), await chosen(demo, 'Steps'), await warning(demo)], [10, '30', '']);
});

test('an upload that the first release stored is known for one, and an untrained run is not', async (t) => {
  const demo = await open(t, 'playground');
  /** That release wrote none of the optional fields. */
  async function age() {
    const { version, settings, ownId, training, history, seconds, loss } = (await store(demo)).playground;
    const bytes = { base64: Buffer.from(training).toString('base64') };
    await store(
      demo,
      JSON.stringify({ playground: { version, settings, ownId, training: bytes, history, seconds, loss } }),
    );
    await demo.reload();
  }
  await demo.set('Seed', 1);
  await age();
  assert.equal(await warning(demo), '');
  const buffer = await demo.weights();
  await demo.set('Seed', 2);
  const bare = Buffer.from(wg.io.saveSafetensors(wg.io.loadSafetensors(buffer).tensors));
  await demo.choose('Upload weights', [{ name: 'weights.safetensors', buffer: bare }]);
  await age();
  assert.match(await warning(demo), /cannot be trusted/);
  await demo.press('Reset');
  await demo.reload();
  assert.match((await demo.kept()).join('\n'), /^An uploaded model: .*seed 2$/);
  await demo.press('Go back to it');
  assert.match(await warning(demo), /cannot be trusted/);
});

test('however many runs are kept, a new one is stored, and only a discard drops any', async (t) => {
  const demo = await open(t, 'physics');
  const { physics } = JSON.parse(readText('tests/fixtures/demos/stored-v1.json'));
  const kept = Array.from({ length: 60 }, (_, i) => [
    `physics/kept/${i}`,
    { ...physics, title: `old ${i}.`, brought: [] },
  ]);
  await store(demo, JSON.stringify({ physics, ...Object.fromEntries(kept) }));
  await demo.reload();
  await demo.set('Seed', 9);
  await demo.press('Step');
  await demo.discard('old 7.');
  await demo.reload();
  const titles = await demo.kept();
  assert.deepEqual([await demo.step(), await warning(demo), titles.length], [1, '', 60]);
  assert.doesNotMatch(titles.join(), /old 7\./);
});

test('an older tab leaves the stored run untouched, until the visitor says otherwise', async (t) => {
  const demo = await open(t, 'physics');
  await demo.press('Step');
  const older = await openBeside(demo, urlOf('physics'));
  await demo.train(30);
  const { physics } = await store(demo);
  await older.press('Step');
  await older.press('Reset');
  await older.train(5);
  assert.match(await warning(older), /The stored one is untouched/);
  assert.deepEqual((await store(demo)).physics, physics);
  await demo.reload();
  assert.equal(await demo.step(), 30);
  assert.match((await demo.kept()).join('\n'), /^A run of 5 steps.*\nA run of 2 steps.*$/);

  await older.press('Open this one next time');
  assert.equal(await warning(older), '');
  await demo.reload();
  assert.equal(await demo.step(), 5);
  await demo.reopen('30 steps');
  assert.equal(await demo.step(), 30);
});

test('a link leaves the stored run untouched, and its own run survives a reload', async (t) => {
  const demo = await open(t, 'playground');
  await give(demo, 'mine.csv', tosses(1));
  await demo.train(20);
  const before = await store(demo);
  const link = urlOf('playground') + linkTo({ source: 'moons', seed: 3 });
  for (const follow of [() => demo.page.goto(link), () => visit(demo, link)]) {
    await follow();
    await demo.page.getByText('The stored one is untouched').waitFor();
    await demo.settle();
    assert.deepEqual([await demo.step(), await chosen(demo, 'Data'), await store(demo)], [0, 'moons', before]);
  }
  await demo.press('One neuron more in layer 1');
  await demo.train(10);
  await demo.reload();
  assert.deepEqual([await demo.step(), await chosen(demo, 'Data')], [10, 'moons']);
  assert.deepEqual((await store(demo)).playground, before.playground);
  await visit(demo, urlOf('playground'));
  assert.deepEqual([await demo.step(), await chosen(demo, 'Data'), await warning(demo)], [20, 'own', '']);
});

test('without the penguins, a CSV and its run work, and a run on the penguins waits for them', async (t) => {
  const demo = await open(t, 'playground');
  const block = () => demo.page.context().route('**/penguins*.csv', (route) => route.abort());
  await block();
  await demo.reload();
  await give(demo, 'mine.csv', tosses(1));
  await demo.train(10);
  await demo.reload();
  await demo.set('Data', 'penguins');
  assert.match(await demo.errors(), /could not be downloaded/);
  assert.deepEqual([await demo.step(), await chosen(demo, 'Data')], [10, 'own']);

  await demo.page.context().unrouteAll();
  await demo.set('Data', 'penguins');
  await demo.train(7);
  const before = await store(demo);
  await block();
  await visit(demo, urlOf('playground'));
  assert.match(await demo.errors(), /could not be downloaded/);
  assert.deepEqual(await store(demo), before);
  await give(demo, 'other.csv', tosses(2));
  await demo.train(5);
  assert.equal(await demo.errors(), '');
  assert.match((await demo.kept()).join('\n'), /7 steps: penguins.*\n.*10 steps: mine.csv/);
});

test('own images and an own text need no shipped data', async (t) => {
  const page = await site.newPage(t);
  await page.context().route(/\.gz$|pride.*\.txt$/, (route) => route.abort());
  for (const [name, label, files] of [
    ['images', 'Choose IDX files', stripes('mine', 30)],
    ['gpt', 'Choose a text file', [{ name: 'mine.txt', buffer: Buffer.from('one, two, three. '.repeat(99)) }]],
  ]) {
    const demo = await DemoPage.open(page, urlOf(name));
    assert.match(await demo.errors(), /could not be downloaded/);
    await demo.choose(label, files);
    await demo.press('Step');
    await demo.reload();
    assert.deepEqual([await demo.step(), await demo.errors()], [1, '']);
  }
});

test('uploaded weights are scored on the rows that they never saw, or the page says that it cannot tell', async (t) => {
  const demo = await open(t, 'playground');
  const upload = (buffer) => demo.choose('Upload weights', [{ name: 'weights.safetensors', buffer }]);
  const doubt = async () => /cannot be trusted/.test(await warning(demo));
  await give(demo, 'coin.csv', tosses(1));
  await demo.set('Speed', 'full');
  await demo.train(400);
  const [weights, accuracy] = [await demo.weights(), await demo.figure('Held-out accuracy')];
  await demo.set('Seed', 5);
  await upload(weights);
  assert.deepEqual([await chosen(demo, 'Seed'), await demo.figure('Held-out accuracy')], ['0', accuracy]);
  assert.equal(await doubt(), false);

  // A file without the notes stays in doubt through training, a reload and another download.
  await upload(Buffer.from(wg.io.saveSafetensors(wg.io.loadSafetensors(weights).tensors, { activation: 'tanh' })));
  assert.deepEqual([await demo.figure('Held-out accuracy'), await doubt()], [NaN, true]);
  assert.match(await demo.page.locator('main').textContent(), /Held-out accuracy: –/);
  assert.deepEqual((await store(demo)).playground.history.heldOut.points, []);
  await demo.press('Show it anyway');
  await visit(demo, urlOf('playground'));
  assert.deepEqual([await demo.figure('Held-out accuracy'), await doubt()], [accuracy, true]);
  await demo.page.getByText('may have trained on the held-out rows').waitFor();
  await demo.press('Step');
  const again = await demo.weights();
  await demo.press('Reset');
  assert.equal(await doubt(), false);
  await upload(again);
  assert.equal(await doubt(), true);

  const [header, ...rows] = tosses(1).split('\n');
  await give(demo, 'coin.csv', [header, ...rows.reverse()].join('\n'));
  await upload(weights);
  assert.equal(await doubt(), true);
});

test('the choice of columns comes back with its data and its target, and a forgotten file is gone', async (t) => {
  const demo = await open(t, 'playground');
  const ticked = () => demo.page.locator('.column-list th label:has(:checked)').allTextContents();
  await give(demo, 'mine.csv', tosses(1));
  await demo.page.getByRole('checkbox', { name: 'b', exact: true }).uncheck();
  await demo.set('Target', 'c');
  await demo.set('Target', 'label');
  assert.deepEqual(await ticked(), ['a', 'c', 'd', 'e', 'f']);
  await demo.set('Target', 'd');
  await demo.set('Data', 'penguins');
  await visit(demo, urlOf('playground'));
  await demo.set('Data', 'own');
  await demo.page.locator('#report', { hasText: '120 rows' }).waitFor();
  assert.deepEqual([await chosen(demo, 'Target'), await ticked()], ['d', ['a', 'c', 'e', 'f']]);
  await demo.press('Forget my file');
  assert.deepEqual(Object.keys(await store(demo)), ['playground']);
});

test('on a phone, a swipe on the picture scrolls and a tap draws, and the points come back with their data', async (t) => {
  const demo = await open(t, 'playground', { viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true });
  const { page } = demo;
  await demo.set('Data', 'blank');
  const plane = page.getByRole('application');
  await plane.tap();
  await demo.settle();
  const { x, y, width, height } = await plane.boundingBox();
  const [tools, top] = [await page.context().newCDPSession(page), await page.evaluate(() => scrollY)];
  const touch = (type, ...touchPoints) => tools.send('Input.dispatchTouchEvent', { type, touchPoints });
  for (let i = 0; i < 8; i++)
    await touch(i ? 'touchMove' : 'touchStart', { x: x + width / 2, y: y + height / 2 - 15 * i });
  await touch('touchEnd');
  await page.waitForFunction((top) => scrollY > top, top);
  await demo.set('Data', 'moons');
  await demo.set('Data', 'blank');
  assert.equal(await page.locator('#drawn').textContent(), '1 drawn');
});
