import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, test } from 'node:test';
import { seriousFindings, settle, startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const ADDRESS = `${site.staticUrl}demos/curve-fit/`;
/** Five points near a line, and a row that lacks y. */
const CSV = 'time,height\n1,3.1\n2,4.9\n3,6.9\n4,9.2\n5,11.0\n6,\n';

async function open(t, options) {
  const page = await site.newPage(t, options);
  await page.goto(ADDRESS);
  await settle(page);
  return page;
}

async function press(page, ...names) {
  for (const name of names) await page.getByRole('button', { name, exact: true }).click();
  await settle(page);
}

async function type(page, formula) {
  await page.getByLabel('y =').fill(formula);
  await settle(page);
}

async function reload(page) {
  await page.reload();
  await settle(page);
}

const choose = (page, name, text) =>
  page.locator('input[type="file"]').setInputFiles({ name, mimeType: 'text/csv', buffer: Buffer.from(text) });
const verdictOn = (page) => page.locator('.results .notice').first().textContent();
const cellsOn = (page) => page.locator('.parameters td:nth-child(n + 3)').allTextContents();
const countOn = async (page) =>
  Number.parseInt(await page.locator('.chart svg').first().getAttribute('aria-label'), 10);

/** Stores these records, if any are given, and gives those that are stored. */
const stored = (page, records = {}) =>
  page.evaluate(async (records) => {
    const done = (request) =>
      new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));
    const database = await done(indexedDB.open('wengert-curve-fit'));
    const store = database.transaction('work', 'readwrite').objectStore('work');
    for (const [key, value] of Object.entries(records)) store.put(value, key);
    return { head: await done(store.get('head')), data: await done(store.get('data')) };
  }, records);

test('a file is fitted, survives a reload, and is replaced only with a yes', async (t) => {
  const page = await open(t);
  await type(page, 'mx + c');
  await choose(page, 'plant.csv', CSV);
  await page.getByText('Rows left out for lack of x or y').waitFor();
  await settle(page);
  const cells = ['2.010', '± 0.047', '0.99', '± 0.16'];
  assert.deepEqual(await cellsOn(page), cells);
  assert.deepEqual(await seriousFindings(page), []);

  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download results')]);
  const [, slope, error] = /^m,(.*),(.*)$/m.exec(fs.readFileSync(await download.path(), 'utf8'));
  assert.ok(Math.abs(slope - 2.01) < 1e-9 && Math.abs(error - Math.sqrt(0.067 / 3 / 10)) < 1e-9);

  await press(page, 'Wave', 'Keep it');
  await choose(page, 'other.csv', 'x,y\n1,1\n2,4\n');
  await press(page, 'Keep it');
  await choose(page, 'words.csv', 'a,b\nred,1\nblue,2\n');
  await page.getByText('A fit needs two columns of numbers').waitFor();
  await reload(page);
  assert.deepEqual(await cellsOn(page), cells);

  await choose(page, 'other.csv', 'x,y\n1,1\n2,4\n');
  await press(page, 'Replace it');
  assert.match(await verdictOn(page), /Too few points/);
  assert.deepEqual(await cellsOn(page), ['3', 'none', '−2', 'none']);
});

test('points are drawn with the mouse and the keys, and survive a reload', async (t) => {
  const page = await open(t);
  await press(page, 'Clear the points');
  await type(page, 'a b x');
  const board = page.getByRole('application');
  for (const x of [50, 150, 250, 350, 350]) await board.click({ position: { x, y: 300 - x ** 0.9 } });
  assert.equal(await countOn(page), 3);
  for (const key of ['Enter', 'Shift+ArrowRight', 'Enter', 'Delete', 'Delete', 'Control+z']) await board.press(key);
  await settle(page);
  await reload(page);
  assert.equal(await countOn(page), 4);
  assert.match(await verdictOn(page), /not identifiable/);
  await type(page, 'a x +');
  assert.match(await verdictOn(page), /There is no fit/);
});

test('a tap adds a point, and a swipe scrolls and adds none', async (t) => {
  const page = await open(t, { viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true });
  const board = page.getByRole('application');
  const count = await countOn(page);
  await board.tap({ position: { x: 200, y: 40 } });
  await settle(page);
  assert.equal(await countOn(page), count + 1);

  const [box, before] = [await board.boundingBox(), await page.evaluate(() => scrollY)];
  const device = await page.context().newCDPSession(page);
  const send = (type, touchPoints) => device.send('Input.dispatchTouchEvent', { type, touchPoints });
  for (const up of [0, 10, 40, 120]) await send(up ? 'touchMove' : 'touchStart', [{ x: 200, y: box.y + 150 - up }]);
  await send('touchEnd', []);
  await page.waitForFunction((before) => scrollY > before, before);
  assert.equal(await countOn(page), count + 1);
});

test('version 1 opens, and what another tab or a newer version stored is not overwritten unasked', async (t) => {
  const page = await open(t);
  const head = { version: 1, revision: 7, formula: 'k x', starts: [['k', '1']] };
  const data = { kind: 'drawing', x: [1, 2, 3], y: [2, 4, 6], frame: { x: [0, 10], y: [0, 10] } };
  await stored(page, { head, data });
  await type(page, 'mx + c');
  await page.getByText('Another tab has stored other work').waitFor();
  assert.deepEqual(await stored(page), { head, data });

  await reload(page);
  assert.deepEqual(await cellsOn(page), ['2', 'none']);
  assert.equal(await page.getByLabel('Starting value of k').inputValue(), '1');

  const newer = await stored(page, { head: { ...head, version: 2 } });
  await reload(page);
  await type(page, 'mx + c');
  await page.getByText('Work from a newer release').waitFor();
  assert.deepEqual(await stored(page), newer);
});

test('a formula with no x takes its variable from the column, or asks for it', async (t) => {
  const page = await open(t);
  await choose(page, 'plant.csv', CSV);
  await page.getByLabel('Column for x').waitFor();
  const cells = ['2.010', '± 0.047', '0.99', '± 0.16'];
  await type(page, 'height = rate*time + h0');
  assert.deepEqual(await cellsOn(page), cells);

  await type(page, 'k S + c');
  assert.match(await verdictOn(page), /Choose its variable/);
  assert.deepEqual(await cellsOn(page), []);
  await page.getByLabel('Variable on the horizontal axis').selectOption('S');
  await settle(page);
  await reload(page);
  assert.deepEqual(await cellsOn(page), cells);
});

test('offline and with full storage, a file is fitted, and it is plain that it is not saved', async (t) => {
  const page = await open(t, { viewport: { width: 320, height: 600 } });
  await type(page, 'mx + c');
  const before = await stored(page);
  await page.context().setOffline(true);
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException('', 'QuotaExceededError');
    };
  });
  await choose(page, 'plant.csv', CSV);
  await page.getByLabel('Column for x').scrollIntoViewIfNeeded();
  await settle(page);
  assert.deepEqual(await cellsOn(page), ['2.010', '± 0.047', '0.99', '± 0.16']);
  const { y } = await page.getByText('The storage is full').boundingBox();
  assert.ok(y >= 0 && y < 600, `the notice is at ${y}`);
  assert.deepEqual(await stored(page), before);
});
