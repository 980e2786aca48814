// The API reference, as the site serves it.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import * as wg from 'wengert';
import { listFiles, readText } from '../../scripts/lib/files.mjs';
import { startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const files = new Set(listFiles('build/site/api'));
const OUTSIDE = ['/build/site/', '/build/site/manual/'];
const squeezed = async (locator) => (await locator.textContent()).replace(/\s/g, '');

test('every export has a page', () => {
  const pages = new Set([...files].map((file) => file.match(/([^/]*)\.html$/)?.[1]));
  const namesIn = (module, prefix) =>
    Object.entries(module).flatMap(([name, value]) => [
      prefix + name,
      ...(value[Symbol.toStringTag] === 'Module' ? namesIn(value, `${prefix}${name}.`) : []),
    ]);
  const names = namesIn(wg, '');
  assert.ok(names.includes('nn.init.orthogonal'));
  assert.deepEqual(
    names.filter((name) => !pages.has(name)),
    [],
  );
});

test('its pages load nothing from another host, and every link within the site leads somewhere', () => {
  for (const file of [...files].filter((name) => name.endsWith('.html'))) {
    for (const [, tag, target] of readText(file).matchAll(/<(\w+)[^>]* (?:href|src)="([^"]+)"/g)) {
      const { protocol, pathname } = new URL(target, `file:///${file}`);
      if (protocol === 'file:')
        assert.ok(files.has(pathname.slice(1)) || OUTSIDE.includes(pathname), `${file}: ${target}`);
      else assert.equal(tag, 'a', `${file} loads ${target}`);
    }
  }
});

test('its first page and those of the exports lead to the manual', async (t) => {
  const page = await site.newPage(t);
  for (const file of ['', 'classes/nn.Linear.html']) {
    await page.goto(`${site.staticUrl}api/${file}`);
    await page.getByRole('link', { name: 'Manual', exact: true }).click();
    await page.waitForURL(`${site.staticUrl}manual/`);
    await page
      .getByRole('main')
      .getByRole('link', { name: /^Getting started/ })
      .first()
      .waitFor();
  }
});

test('a search leads to an op, which is shown as it is called, with its options', async (t) => {
  const page = await site.newPage(t);
  await page.goto(`${site.staticUrl}api/`, { waitUntil: 'networkidle' });
  await page.getByRole('button', { name: 'Search' }).click();
  await page.getByRole('combobox', { name: 'Search' }).pressSequentially('logsumexp');
  await page.locator('#tsd-search-results a[href$="functions/logsumexp.html"]').click();
  await page.waitForURL('**/logsumexp.html');
  assert.match(
    await squeezed(page.locator('.tsd-signature')),
    /^logsumexp\(x:Operand,dim\?:.*,options\?:\{keepdim\?:boolean\},?\):Tensor$/,
  );
  await page.getByText('Whether a reduced dim stays').waitFor();
});

test('a function, a class and an op each show their example', async (t) => {
  const page = await site.newPage(t);
  for (const [file, call] of [
    ['functions/grad', 'wg.grad('],
    ['classes/nn.Linear', 'new wg.nn.Linear('],
    ['functions/matmul', 'wg.matmul('],
  ]) {
    await page.goto(`${site.staticUrl}api/${file}.html`);
    assert.ok((await page.locator('.tsd-tag-example pre').textContent()).includes(call), file);
  }
});

test("a tensor's method has its op's comment, and no signature shows the check for surplus arguments", async (t) => {
  const page = await site.newPage(t);
  await page.goto(`${site.staticUrl}api/classes/Tensor.html`);
  const relu = page.locator('.tsd-member', { has: page.locator('h3#relu') });
  assert.match(await squeezed(relu), /relu\(\):Tensor/);
  assert.match(await relu.textContent(), /Its slope at 0 is 0/);
  assert.deepEqual(
    [...files].filter((file) => readText(file).includes('surplus<')),
    [],
  );
});
