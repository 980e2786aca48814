// The visitor's say on how a table is read.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { readText } from '../../scripts/lib/files.mjs';
import { DemoPage } from './demo.mjs';
import { startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const open = async (t) => DemoPage.open(await site.newPage(t), `${site.staticUrl}demos/playground/`);
const csvOf = (header, count, rowAt) => [header, ...Array.from({ length: count }, (_, i) => rowAt(i))].join('\n');
const give = (demo, text) => demo.choose('Choose a CSV file', [{ name: 'own.csv', buffer: Buffer.from(text) }]);
const sees = ({ page }, text, selector = '#report') => page.locator(selector, { hasText: text }).first().waitFor();
const unfold = ({ page }, text) => page.locator('summary', { hasText: text }).click();

test('any of thousands of lines and cells is overruled, survives a reload, and is taken back', async (t) => {
  const demo = await open(t);
  const { page } = demo;
  await give(
    demo,
    csvOf('size,price', 6000, (i) => [i % 3 === 1 ? `<${i}` : i % 97, i % 89, ...(i % 6 === 2 ? ['sale'] : [])]),
  );
  await sees(demo, 'uses 3,000 rows');
  await unfold(demo, 'Left out as longer than the other rows: 1,000');
  await page.getByLabel('Find').fill('line 5998');
  await page.getByLabel('Keep line 5998').check();
  await sees(demo, 'uses 3,001 rows');
  await demo.press('Keep all');
  await sees(demo, 'uses 4,000 rows');

  await unfold(demo, '2,000 cells taken as missing');
  await page.getByLabel('Read “<4” as').fill('2');
  await page.keyboard.press('Enter');
  await sees(demo, 'uses 4,001 rows');
  await page.getByLabel('Read “<7” as').fill('small');
  await page.keyboard.press('Enter');
  await sees(demo, /^Nothing was changed.*“size” has text/, '[role=alert]');

  await demo.reload();
  await sees(demo, 'uses 4,001 rows');
  await unfold(demo, '1 overruled');
  await demo.press('Take back');
  await sees(demo, 'uses 4,000 rows');
  await demo.press('Read each as suggested');
  await sees(demo, 'uses 6,000 rows');
  await unfold(demo, 'You kept 1,000');
  await demo.press('Leave all out');
  await sees(demo, 'uses 5,000 rows');
});

test('dates that settle nothing are asked about, and a refused file can be mended in the page', async (t) => {
  const demo = await open(t);
  await give(
    demo,
    csvOf('month,sales', 12, (i) => [`01.${i + 1}.2024`, (i * 7) % 11]),
  );
  await demo.press('Day first: 1 February 2024');
  await sees(demo, '2024-02-01', '.column-list');
  // The address follows a moment later, and until then it is a link to the spirals.
  await demo.page.waitForURL((url) => !Buffer.from(url.hash.slice(7), 'base64url').includes('spirals'));
  await demo.reload();
  await demo.press('Month first: 2 January 2024');
  await sees(demo, '2024-01-02', '.column-list');

  await give(
    demo,
    csvOf('months,churn', 40, (i) => (i % 4 ? [i, 'No'] : ['n/a', 'Yes'])),
  );
  assert.match(await demo.errors(), /remove the whole class “Yes”/);
  await unfold(demo, '10 cells taken as missing');
  await demo.page.getByLabel('Read “n/a” as').fill('0');
  await demo.press('Read so');
  await sees(demo, 'uses 40 rows');
  await demo.page.locator('#waiting').waitFor({ state: 'detached' });
});

test('a run stored under earlier rules keeps its cells until the visitor has it read anew', async (t) => {
  const demo = await open(t);
  await demo.page.evaluate(async (json) => {
    const decode = (_, value) => (value?.base64 ? Uint8Array.from(atob(value.base64), (c) => c.charCodeAt(0)) : value);
    const database = await new Promise((resolve) => {
      indexedDB.open('wengert-demos').onsuccess = ({ target }) => resolve(target.result);
    });
    const runs = database.transaction('runs', 'readwrite').objectStore('runs');
    for (const [key, value] of Object.entries(JSON.parse(json, decode).regions.stored)) runs.put(value, key);
    await new Promise((resolve) => runs.transaction.addEventListener('complete', resolve));
  }, readText('tests/fixtures/demos/stored-tables-rules-v1.json'));
  await DemoPage.open(demo.page, `${site.staticUrl}demos/playground/`);
  await sees(demo, 'In “region”: 12 cells taken as missing');
  assert.equal(await demo.step(), 3);
  await demo.press('Read it anew');
  await sees(demo, '“NA” taken as a category');
});
