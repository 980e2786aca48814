// A demo's run in IndexedDB.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { readText } from '../../scripts/lib/files.mjs';
import { findFirefox } from '../../scripts/lib/firefox.mjs';
import { stripes } from '../demos/idx.mjs';
import { launchFirefox } from '../package/browsers.mjs';
import { skipWithout } from '../package/project.mjs';
import { DemoPage } from './demo.mjs';
import { startSite } from './site.mjs';
import { store, warning } from './storage.mjs';

const site = await startSite();
after(() => site.close());

const urlOf = (name) => `${site.staticUrl}demos/${name}/`;
const open = async (t, name = 'physics') => DemoPage.open(await site.newPage(t), urlOf(name));

test('a run that is reloaded goes on exactly as an unbroken one does', async (t) => {
  const weights = [];
  for (const isBroken of [false, true]) {
    const demo = await open(t);
    await demo.set('Mass', 1.5);
    await demo.set('Steps', 50);
    if (isBroken) {
      for (let i = 0; i < 3; i++) await demo.press('Step');
      const loss = await demo.figure('Training loss');
      await demo.reload();
      assert.deepEqual(
        [await demo.status(), await demo.step(), await demo.figure('Training loss')],
        ['Paused', 3, loss],
      );
      assert.equal(await demo.page.getByLabel('Mass').inputValue(), '1.5');
    }
    await demo.train();
    weights.push([await demo.weights(), (await store(demo)).physics.history]);
  }
  assert.deepEqual(weights[1], weights[0]);
});

test('a run is stored while it trains', async (t) => {
  const demo = await open(t);
  await demo.set('Steps', 1e6);
  await demo.press('Start');
  await demo.passStep(700); // which at its pace takes longer than the time between saves
  await demo.reload();
  assert.equal(await demo.status(), 'Paused');
  assert.ok((await demo.step()) > 0);
});

test('records of version 1 open, with their own data, and train on', async (t) => {
  const demo = await open(t);
  await store(demo, readText('tests/fixtures/demos/stored-v1.json'));
  await demo.reload();
  assert.deepEqual([await demo.status(), await demo.step(), await warning(demo)], ['Finished', 300, '']);
  assert.equal(await demo.page.getByLabel('Stiffness').inputValue(), '9');
  assert.ok((await demo.figure('Relative error')) < 2);

  await DemoPage.open(demo.page, urlOf('images'));
  assert.deepEqual([await demo.step(), await demo.figure('Test accuracy'), await warning(demo)], [60, 100, '']);
  assert.match(await demo.page.locator('#dataset').textContent(), /^stripes-images, stripes-labels: 25 images/);
  await demo.press('Back to the shipped images');
  await demo.reload();
  await demo.press('Go back to it');
  assert.deepEqual([await demo.step(), await demo.figure('Test accuracy')], [60, 100]);
  await demo.train(70);
});

test('a record of version 1 opens with a visitor’s model and pictures, and trains on', async (t) => {
  const demo = await open(t);
  await store(demo, readText('tests/fixtures/demos/stored-fine-tuned-v1.json'));
  await DemoPage.open(demo.page, urlOf('images/fine-tune'));
  assert.deepEqual([await demo.step(), await demo.figure('Held-out accuracy'), await warning(demo)], [20, 100, '']);
  assert.match(await demo.page.locator('#album').textContent(), /green \(3\), red \(3\)/);
  await demo.train(22);
});

test('records of version 1 open with a table and with a text, and train on', async (t) => {
  const demo = await open(t, 'playground');
  await store(demo, readText('tests/fixtures/demos/stored-table-and-text-v1.json'));
  await demo.reload();
  assert.deepEqual([await demo.step(), await warning(demo)], [100, '']);
  assert.equal(await demo.figure('Held-out R²'), 0.894); // as when it was stored
  await demo.page.locator('.column-list', { hasText: '1400' }).waitFor();
  await demo.train(110);

  await DemoPage.open(demo.page, urlOf('gpt'));
  assert.equal(await demo.step(), 60);
  assert.equal(await demo.figure('Held-out loss'), 0.128);
  assert.match(await demo.page.locator('#corpus').textContent(), /^rhyme.txt: 990 characters/);
  await demo.train(62);
});

test('a record of a newer version is refused, and is not written over', async (t) => {
  const demo = await open(t);
  await store(demo, '{ "physics": { "version": 2 } }');
  await demo.reload();
  assert.match(await warning(demo), /version 2, from a newer release/);
  await demo.train(5);
  assert.match(await warning(demo), /will not survive a reload/);
  assert.deepEqual(await store(demo), { physics: { version: 2 } });
});

test('a damaged record gets a message, and is kept when a new run takes its place', async (t) => {
  const demo = await open(t);
  const { physics } = JSON.parse(readText('tests/fixtures/demos/stored-v1.json'));
  for (const damaged of [
    'words',
    { ...physics, history: null },
    { ...physics, training: { base64: 'AAAA' } },
    { ...physics, settings: { ...physics.settings, m: 0 } },
    { ...physics, ownId: 'gone' },
  ]) {
    await store(demo, JSON.stringify({ physics: damaged }));
    await demo.reload();
    assert.match(await warning(demo), /could not be opened/);
    assert.equal(await demo.status(), 'Ready');
  }
  await demo.train(5);
  await demo.reload();
  assert.deepEqual([await demo.step(), await warning(demo)], [5, '']);
  await demo.press('Go back to it');
  assert.match(await demo.errors(), /could not be opened. Its data is missing/);
  assert.equal(await demo.step(), 5);
});

test('without storage, the demo trains and says that the run is not kept', async (t) => {
  const page = await site.newPage(t);
  await page.context().route('**/assets/worker-*.js', async (route) => {
    const response = await route.fetch();
    const refusal = `indexedDB.open = () => { throw new DOMException('Access is denied', 'SecurityError'); };`;
    await route.fulfill({ response, body: refusal + (await response.text()) });
  });
  const demo = await DemoPage.open(page, urlOf('physics'));
  await demo.train(5);
  assert.match(await warning(demo), /will not survive a reload. Access is denied/);
});

test('when the storage is full, the demo trains and says so, and the older run stays whole', async (t) => {
  const page = await site.newPage(t);
  const tools = await page.context().newCDPSession(page);
  await page.goto(site.staticUrl);
  await tools.send('Storage.overrideQuotaForOrigin', { origin: new URL(site.staticUrl).origin, quotaSize: 400_000 });
  const demo = await DemoPage.open(page, urlOf('images'));
  await demo.choose('Choose IDX files', stripes('small', 30));
  await demo.train(5);
  assert.equal(await warning(demo), '');

  await demo.choose('Choose IDX files', stripes('large', 300, { height: 64, width: 64 }));
  await demo.train(2);
  assert.match(await warning(demo), /will not survive a reload. The storage is full/);
  await demo.reload();
  assert.match(await page.locator('#dataset').textContent(), /^small-images/);
});

test('Firefox says so too when its storage is full', { skip: skipWithout(findFirefox(), 'Firefox') }, async (t) => {
  const browser = await launchFirefox({ 'dom.quotaManager.temporaryStorage.fixedLimit': 300 }); // kB
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(180_000);
  await page.goto(urlOf('gpt'));
  await page.waitForSelector('.controls[aria-busy="false"]');
  await page.$$eval('.controls button', (all) => all.find(({ textContent }) => textContent === 'Step').click());
  const notice = await page.waitForSelector('.notice.warning');
  assert.match(await notice.evaluate(({ textContent }) => textContent), /survive a reload. The storage is full\.$/);
});

test('own data is stored once, and goes with the last run that has it', async (t) => {
  const demo = await open(t, 'images');
  const kinds = async () => Object.keys(await store(demo)).map((key) => key.split('/')[1] ?? 'main');
  await demo.choose('Choose IDX files', stripes('first', 30));
  await demo.press('Step');
  await demo.set('Seed', 1);
  assert.deepEqual(await kinds(), ['main', 'kept', 'own']);
  await demo.choose('Choose IDX files', stripes('second', 30));
  await demo.press('Back to the shipped images');
  assert.deepEqual(await kinds(), ['main', 'kept', 'kept', 'own', 'own']);
  assert.match((await demo.kept()).join('\n'), /^An untrained run: second-images.*\nA run of 1 step: first-images/);
  await demo.discard('first-images');
  assert.deepEqual(await kinds(), ['main', 'kept', 'own']);
  await demo.press('Go back to it');
  assert.match(await demo.page.locator('#dataset').textContent(), /^second-images/);
  assert.deepEqual(await kinds(), ['main', 'own']);
});
