import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { readText } from '../../scripts/lib/files.mjs';
import { DemoPage } from './demo.mjs';
import { startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const URL = `${site.staticUrl}demos/playground/`;
const PENGUINS = readText('demos/playground/data/penguins.csv');
const linkTo = (settings, version = 1) =>
  `#v=${version}&s=${Buffer.from(JSON.stringify(settings)).toString('base64url')}`;
const settingsIn = (url) => JSON.parse(Buffer.from(url.split('&s=')[1], 'base64url'));

const open = async (t, link = linkTo({ speed: 'full' })) => DemoPage.open(await site.newPage(t), URL + link);
const give = (demo, name, content) => demo.choose('Choose a CSV file', [{ name, buffer: Buffer.from(content) }]);
const sees = ({ page }, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const chosen = ({ page }, label) => page.getByLabel(label, { exact: true }).inputValue();

/** Whether the picture is more blue or more orange at a place, given as shares of its side. */
const hueAt = ({ page }, x, y) =>
  page.locator('.plane canvas').evaluate(
    async (canvas, [x, y]) => {
      for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
      const [red, , blue] = canvas.getContext('2d').getImageData(x * canvas.width, y * canvas.height, 1, 1).data;
      return red > blue ? 'orange' : 'blue';
    },
    [x, y],
  );

test('it learns the spirals and the penguins with its defaults, and shows a step’s tape', async (t) => {
  const demo = await open(t);
  assert.ok((await demo.figure('Held-out accuracy')) < 70);
  await demo.train();
  assert.ok((await demo.figure('Held-out accuracy')) >= 98);
  assert.equal(await demo.page.locator('.neurons canvas').count(), 32);

  await demo.set('Data', 'penguins');
  await sees(demo, '#report', 'no “bill_length_mm”: 2 (lines 5, 273)');
  await demo.train();
  const accuracy = await demo.figure('Held-out accuracy');
  assert.ok(accuracy >= 95);
  await demo.set('Up', 2);
  await sees(demo, '.ruler.up', 'flipper_length_mm');
  assert.equal(await demo.figure('Held-out accuracy'), accuracy);

  await demo.press('Inspect this step');
  await sees(demo, 'dialog', 'hidden2');
});

test('drawn points bend the boundary, and a link carries them with the network', async (t) => {
  const demo = await open(t);
  await demo.set('Data', 'blank');
  await demo.press('Remove layer 2');
  await demo.press('One neuron more in layer 1');
  await demo.set('Activation', 'ReLU');
  await demo.train(300);
  assert.deepEqual([await hueAt(demo, 0.1, 0.6), await hueAt(demo, 0.9, 0.07)], ['blue', 'orange']);

  const plane = demo.page.getByRole('application');
  const { width } = await plane.boundingBox();
  for (const x of [0.85, 0.95]) await plane.click({ position: { x: x * width, y: 0.12 * width } });
  for (const key of ['ArrowLeft', 'Enter']) await plane.press(key);
  await demo.settle();
  assert.equal(await demo.step(), 300);
  await demo.train(900);
  assert.equal(await hueAt(demo, 0.9, 0.07), 'blue');

  await demo.page.waitForURL((url) => settingsIn(url.href).steps === 900);
  await demo.reload();
  assert.equal(await demo.step(), 900);

  const other = await open(t, demo.page.url().slice(URL.length));
  assert.deepEqual([await other.status(), await chosen(other, 'Activation')], ['Ready', 'ReLU']);
  assert.equal(await other.page.locator('.neurons canvas').count(), 17);
  await sees(other, '#drawn', '3 drawn');
});

test('a link of version 1 opens, and a newer or a wrong one gets a message', async (t) => {
  const demo = await open(t, readText('tests/fixtures/demos/playground-link-v1.txt').trim());
  await sees(demo, '#report', '333 rows');
  const fields = ['Data', 'Target', 'Task', 'Optimizer', 'Batch size', 'Seed'];
  assert.deepEqual(await Promise.all(fields.map((label) => chosen(demo, label))), [
    'penguins',
    'body_mass_g',
    'regression',
    'RMSprop',
    '32',
    '7',
  ]);
  await demo.train();
  assert.ok((await demo.figure('Held-out R²')) > 0.7);

  const selection = { features: ['year'], target: '<b>', task: 'regression' };
  for (const [link, message] of [
    [linkTo({}, 2), 'version 2'],
    ['#v=1&s=eyJz', 'damaged'],
    [linkTo({ layers: [1e9] }), 'size of a layer'],
    [linkTo({ activation: 'constructor' }), 'activation must be one of'],
    [linkTo({ selection }), 'no column “<b>”'],
  ]) {
    await demo.page.goto(URL + link);
    await sees(demo, '[role=alert]', message);
    assert.equal(await demo.status(), 'Finished');
  }
});

test('a spreadsheet’s CSV is reported, learned from, and kept over a reload but out of the link', async (t) => {
  const demo = await open(t);
  const german = PENGUINS.replaceAll(',', ';').replaceAll('.', ',').replaceAll('Adelie', 'Adélie');
  await give(
    demo,
    'pinguine.csv',
    Buffer.from(`Pinguine\n\n${german}Quelle: LTER\n`.replaceAll('\n', '\r\n'), 'latin1'),
  );
  for (const text of [
    '344 rows and 8 columns, in Windows-1252, with semicolons',
    '11 rows left out',
    'above the table: 1 (line 1)',
    'under the table: 1 (line 348)',
  ]) {
    await sees(demo, '#report', text);
  }
  await sees(demo, '.plane-key', 'Adélie');
  await demo.train(500);
  assert.ok((await demo.figure('Held-out accuracy')) >= 95);

  await demo.page.getByRole('checkbox', { name: 'sex' }).uncheck();
  await sees(demo, '#report', 'uses 342 rows');
  await demo.set('Target', 'flipper_length_mm');
  assert.equal(await chosen(demo, 'Task'), 'regression');
  await demo.train(400);
  const score = await demo.figure('Held-out R²');
  assert.ok(score > 0.7);

  await demo.page.waitForURL((url) => settingsIn(url.href).steps === 400);
  assert.doesNotMatch(JSON.stringify(settingsIn(demo.page.url())), /flipper|pinguine/);
  await demo.reload();
  assert.deepEqual([await demo.step(), await demo.figure('Held-out R²')], [400, score]);

  await demo.press('Forget my file');
  assert.equal(await chosen(demo, 'Data'), 'spirals');
  await demo.page.locator('#report').waitFor({ state: 'detached' });
  await demo.page.getByText('A kept run still has a file of yours').waitFor();
});

test('a bad file gets a message, an ambiguous one a question, and the run is kept', async (t) => {
  const demo = await open(t);
  await demo.train(50);
  const weights = await demo.weights();
  for (const [content, message] of [
    ['', /is empty/],
    ['PK\x03\x04\0xl/workbook.xml', /Excel workbook/],
    [Buffer.alloc(10_000_001, '1,2\n'), /takes 10.1 MB, and the limit is 10 MB/],
    ['a,b\n1,"x\n2,y\n', /line 2 opens a quote/],
    ['a,b\n1,2\n', /has 1 row, and training needs 4/],
    ['a,b\n1,7\n2,7\n3,7\n5,7\n', /“b” has one value throughout/],
  ]) {
    await give(demo, 'bad.csv', content);
    assert.match(await demo.errors(), message);
  }
  await give(demo, 'prices.csv', 'size;price\n40;1.250\n55;1.900\n48;1.400\n90;3.100\n');
  await sees(demo, '.notice.warning', 'may mean 1.25 or 1250');
  assert.deepEqual([await demo.step(), await demo.weights()], [50, weights]);

  await demo.press('“1.250” is 1250');
  await sees(demo, '.column-list', '1900');
  assert.equal(await demo.errors(), '');
});

test('text from a file stays text', async (t) => {
  const demo = await open(t);
  const hostile = '<img src=x onerror=document.title=1>';
  const rows = Array.from({ length: 12 }, (_, i) => `${(i * 7) % 12},${i % 3},${i % 2 ? hostile : '__proto__'}`);
  await give(demo, `${hostile}.csv`, `${hostile},constructor,label\n${rows.join('\n')}`);
  for (const place of ['#report strong', '.column-list th', '.column-list td', '.plane-key', '.ruler.across']) {
    await sees(demo, place, hostile);
  }
  assert.equal(await demo.page.locator('main img').count(), 0);
  await demo.train(20);
});

test('weights are refused by a network of another activation', async (t) => {
  const demo = await open(t);
  const file = { name: 'first.safetensors', buffer: await demo.weights() };
  await demo.set('Activation', 'ReLU');
  await demo.choose('Upload weights', [file]);
  assert.match(await demo.errors(), /it is for another activation/);
});
