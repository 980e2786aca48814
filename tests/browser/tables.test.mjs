// The visitor's say on how a table is read.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { readText } from '../../scripts/lib/files.mjs';
import { DemoPage } from './demo.mjs';
import { startSite } from './site.mjs';
import { store } from './storage.mjs';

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
  const { regions } = JSON.parse(readText('tests/fixtures/demos/stored-tables-rules-v1.json'));
  await store(demo, JSON.stringify(regions.stored));
  await DemoPage.open(demo.page, `${site.staticUrl}demos/playground/`);
  await sees(demo, 'In “region”: 12 cells taken as missing');
  assert.equal(await demo.step(), 3);
  await demo.press('Read it anew');
  await sees(demo, '“NA” taken as a category');
  await demo.reopen('3 steps');
  await sees(demo, 'In “region”: 12 cells taken as missing');
  assert.equal(await demo.step(), 3);
});

test('an overrule keeps the trained run, with the table as it was read', async (t) => {
  const demo = await open(t);
  await give(
    demo,
    csvOf('size,price', 40, (i) => [i % 10 === 4 ? 'n/a' : (i * 7) % 31, (i * 5) % 37]),
  );
  await demo.train(20);
  const weights = await demo.weights();
  await unfold(demo, '4 cells taken as missing');
  await demo.page.getByLabel('Read “n/a” as').fill('0');
  await demo.press('Read so');
  await sees(demo, 'uses 40 rows');
  assert.equal(await demo.step(), 0);
  await demo.page.getByLabel('Read “n/a” as').fill('1');
  await demo.press('Read so');
  await sees(demo, 'You read this as 1');

  await demo.reload();
  assert.match((await demo.kept()).join('\n'), /^A run of 20 steps: own.csv.*$/);
  await demo.reopen('20 steps');
  await sees(demo, 'uses 36 rows');
  assert.deepEqual([await demo.step(), await demo.weights()], [20, weights]);
});
