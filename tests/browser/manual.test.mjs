// The manual, as a reader uses it.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import vm from 'node:vm';
import { placeOf } from '../../scripts/lib/manual/contents.mjs';
import { examplesOf, PAGES, PRINTS } from '../manual.mjs';
import { importTypeScript } from '../typescript.mjs';
import { holdTimeLimit, seriousFindings, settle, startSite } from './site.mjs';

const { showAll } = await importTypeScript('web/sandbox/script/show.ts');
const site = await startSite();
after(() => site.close());

async function open(t, place, options) {
  const page = await site.newPage(t, options);
  await holdTimeLimit(page);
  await page.goto(`${site.staticUrl}manual/${place}`);
  return page;
}

const exampleOf = (page, number) => page.getByRole('group', { name: `Example ${number}`, exact: true });
const logsOf = (example) => example.locator('samp').allTextContents();

async function press(example, name) {
  await example.getByRole('button', { name, exact: true }).click();
  await settle(example.page());
}

async function write(example, code) {
  if (!(await example.getByRole('textbox').count())) await press(example, 'Edit');
  await example.getByRole('textbox').press('ControlOrMeta+a');
  await example.page().keyboard.insertText(code);
}

for (const file of PAGES) {
  const blocks = examplesOf(file).filter(({ language }) => language === 'js');
  if (!blocks.length) continue;
  test(`each example of ${file} logs what its comments say, or says that it needs Node`, async (t) => {
    const page = await open(t, placeOf(file));
    const shown = await page.locator('article figure pre').allTextContents();
    const bare = (code) => code.replace(/\s/g, '');
    for (const { code } of blocks) {
      const at = shown.findIndex((text) => text && bare(text) === bare(code));
      shown[at] = null;
      const figure = page.locator('article figure').nth(at);
      if (/'node:|\b(Buffer|process)\./.test(code)) {
        assert.match(await figure.locator('.obstacle').textContent(), /needs Node/);
        continue;
      }
      assert.deepEqual(await figure.locator('.obstacle').allTextContents(), [], code);
      await press(figure, 'Run');
      assert.deepEqual(await figure.locator('.trouble').allTextContents(), [], code);
      const expected = Array.from(code.matchAll(PRINTS), ([, , , value]) =>
        showAll([vm.runInThisContext(`(${value}\n)`)]),
      );
      const logs = await logsOf(figure);
      // A line that does not say what it prints may come between them.
      let next = 0;
      for (const log of logs) if (log === expected[next]) next++;
      assert.equal(next, expected.length, `${code}\nlogged\n${logs.join('\n')}`);
    }
  });
}

test('an example uses the earlier ones as edited, shows only its own logs, and can be reset', async (t) => {
  const page = await open(t, 'getting-started/', { viewport: { width: 320, height: 640 }, colorScheme: 'dark' });
  const [first, second] = [1, 2].map((number) => exampleOf(page, number));
  await press(second, 'Run');
  const original = await logsOf(second);

  await write(
    first,
    "import * as wg from 'wengert';\nawait wg.init();\nconst mine = wg.tensor([7]);\nconsole.log('first');",
  );
  await write(second, "console.log(mine);\nconsole.log('<img src=x>');\nmine.nothing();");
  await page.keyboard.press('ControlOrMeta+Enter');
  await second.getByText(/^TypeError at line 3/).waitFor();
  assert.deepEqual(await logsOf(second), ['Tensor([7], shape: [1], dtype: float32)', '<img src=x>']);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
  assert.deepEqual(await seriousFindings(page), []);

  await write(first, '\nnull.x');
  await press(second, 'Run');
  assert.match(await second.locator('.trouble').textContent(), /^TypeError in an earlier example.*line 2/);
  await press(second, 'an earlier example');
  assert.ok(await first.getByRole('textbox').evaluate((box) => box === document.activeElement));

  for (const example of [first, second]) await press(example, 'Reset');
  assert.deepEqual(await logsOf(second), []);
  await press(second, 'Run');
  assert.deepEqual(await logsOf(second), original);
  assert.equal(page.url(), `${site.staticUrl}manual/getting-started/`);
});

test('an endless flood leaves the page working, and ends by the button or by the limit', async (t) => {
  const page = await open(t, 'tensors/');
  const example = exampleOf(page, 1);
  await write(example, "for (;;) console.log('more');");
  for (const [end, message] of [
    [() => press(example, 'Stop'), /^Stopped/],
    [() => page.evaluate(() => window.runOut()), /^Limit: It was stopped after 10 seconds/],
  ]) {
    await example.getByRole('button', { name: 'Run' }).click();
    await example.getByRole('button', { name: 'Stop' }).waitFor();
    await example.getByText('No more is shown').waitFor();
    await end();
    assert.match(await example.locator('.trouble').textContent(), message);
  }
});

test('the engine, the editor and the index load when needed, and a failed download can be tried again', async (t) => {
  const page = await open(t, 'tensors/');
  const bytes = () => performance.getEntriesByType('resource').reduce((sum, file) => sum + file.decodedBodySize, 0);
  assert.ok((await page.evaluate(bytes)) < 80_000);
  const [example, search] = [exampleOf(page, 1), page.getByRole('combobox')];
  await page.context().setOffline(true);
  await press(example, 'Run');
  assert.match(await example.locator('.trouble').textContent(), /engine could not be downloaded/);
  await press(example, 'Edit');
  assert.match(await example.locator('.trouble').textContent(), /editor could not be downloaded/);
  await search.fill('scan');
  await page.getByText('The index could not be downloaded').waitFor();

  await page.context().setOffline(false);
  await search.press('Enter');
  await page.waitForURL(/control-flow/);
  await page.goBack();
  await press(example, 'Run');
  assert.notDeepEqual(await logsOf(example), []);
});

test('the search works by keyboard, and says when it finds nothing', async (t) => {
  const page = await open(t, 'contributing/site/');
  await page.getByRole('combobox').waitFor();
  await page.keyboard.press('/');
  await page.keyboard.type('<b>zzyzxq');
  await page.getByText('Nothing was found for “<b>zzyzxq”.').waitFor();
  await page.keyboard.press('Control+k');
  await page.keyboard.type('wg.jit');
  await settle(page);
  assert.deepEqual(await seriousFindings(page), []);
  await page.keyboard.press('Escape');
  await page.getByRole('listbox').waitFor({ state: 'hidden' });
  for (let i = 0; i < 2; i++) await page.keyboard.press('ArrowDown');
  const second = await page
    .getByRole('option')
    .nth(1)
    .evaluate((link) => link.href);
  await page.keyboard.press('Enter');
  await page.waitForURL(second);
});

test('the search leads from the name of an export to its page of the reference', async (t) => {
  const page = await open(t, 'contributing/site/');
  await page.getByRole('combobox').fill('wg.valueAndGrad');
  await page.getByRole('option', { name: /^API › valueAndGrad \w/ }).click();
  await page.waitForURL(`${site.staticUrl}api/functions/valueAndGrad.html`);
});

test('one example runs while another is busy, and Reset stops that one', async (t) => {
  const page = await open(t, 'autodiff/');
  const [first, second] = [1, 2].map((number) => exampleOf(page, number));
  await write(first, "console.log('first');");
  await write(second, "console.log('second');\nawait new Promise(() => {});");
  for (const example of [second, first]) {
    await example.getByRole('button', { name: 'Run' }).click();
    await example.locator('samp').waitFor();
  }
  assert.deepEqual([await logsOf(first), await logsOf(second)], [['first'], ['second']]);
  await press(second, 'Reset');
  assert.deepEqual([await logsOf(first), await logsOf(second)], [['first'], []]);
  assert.equal(await page.locator('iframe').count(), 0);
});

test('without JavaScript, a phone can go from the contents to a page, its pictures and the next page', async (t) => {
  const page = await open(t, '', { javaScriptEnabled: false, viewport: { width: 320, height: 640 } });
  await page.getByRole('link', { name: /^Overview/ }).click();
  await page.waitForURL(/overview/);
  assert.ok(
    await page
      .locator('article img')
      .first()
      .evaluate((picture) => picture.naturalWidth > 0),
  );
  await page.getByRole('link', { name: /^Next/ }).click();
  await page.getByRole('heading', { name: 'Getting started' }).waitFor();
  assert.ok(await page.locator('pre .keyword').first().isVisible());
  assert.equal(await page.getByRole('button').count(), 0);
});
