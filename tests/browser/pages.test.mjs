import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, test } from 'node:test';
import * as wg from 'wengert';
import { readText, root } from '../../scripts/lib/files.mjs';
import { listPages, seriousFindings, settle, startSite } from './site.mjs';

const site = await startSite();
after(() => site.close());

const paths = listPages();

const linksOn = (page) => page.getByRole('link').evaluateAll((all) => all.map((link) => link.href.split('#')[0]));

for (const path of paths) {
  test(`/${path} works under a sub-path, fits a phone, and is accessible in light and dark`, async (t) => {
    const page = await site.newPage(t, { viewport: { width: 320, height: 640 }, colorScheme: 'dark' });
    await page.goto(site.staticUrl + path, { waitUntil: 'networkidle' });
    await settle(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320, 'it scrolls sideways');
    assert.deepEqual(await seriousFindings(page), [], 'narrow and dark');

    await page.setViewportSize({ width: 1280, height: 800 });
    await page.emulateMedia({ colorScheme: 'light' });
    assert.deepEqual(await seriousFindings(page), [], 'wide and light');
    assert.deepEqual(await page.getByRole('alert').filter({ hasText: /./ }).allTextContents(), []);

    const links = new Set(await linksOn(page));
    assert.ok(links.has(site.staticUrl), 'it has no link to the front page');
    for (const link of links) {
      if (link.startsWith(new URL(site.staticUrl).origin)) assert.ok((await fetch(link)).ok, `${link} is missing`);
    }
  });
}

test("the front page and the manual's contents link to every page", async (t) => {
  const page = await site.newPage(t);
  await page.goto(site.staticUrl);
  const links = await linksOn(page);
  await page.getByRole('navigation', { name: 'Site' }).getByRole('link', { name: 'Manual' }).click();
  await page.waitForURL('**/manual/');
  links.push(...(await linksOn(page)));
  assert.ok(paths.includes('demos/images/') && paths.includes('manual/jit/'));
  assert.deepEqual(
    paths.filter((path) => !links.includes(site.staticUrl + path)),
    [],
  );
});

test('the skip link is the first stop, and leaves the state in the URL alone', async (t) => {
  const page = await site.newPage(t);
  await page.goto(`${site.staticUrl}lessons/#v=1&s=e30`);
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  assert.deepEqual(await page.evaluate(() => [document.activeElement.tagName, location.hash]), ['MAIN', '#v=1&s=e30']);
  assert.equal(await page.locator('[aria-current="page"]').textContent(), 'Lessons');
});

test('the front page differentiates what is typed, and says why when it cannot', async (t) => {
  const page = await site.newPage(t);
  await page.goto(site.staticUrl);
  async function type(formula) {
    await page.getByLabel('f(x) =').fill(formula);
    await settle(page);
  }
  await type('x ^ 3 + sin(x)');
  await wg.init();
  const program = wg.parseProgram(await page.locator('#live pre').textContent());
  assert.ok(Math.abs(program.run({ x: 2 })[program.names.at(-1)].item() - (12 + Math.cos(2))) < 1e-5);
  await type('floor(x)');
  assert.match(await page.locator('#live pre').textContent(), /Refused.*floor/);
  await type('<img src=x>');
  assert.equal(await page.getByRole('alert').count(), 1);
  assert.equal(await page.locator('#live img').count(), 0);
});

test("the front page's speed figures are the README's", async (t) => {
  const page = await site.newPage(t);
  await page.goto(site.staticUrl);
  const shown = (await page.locator('#speed tbody td').allTextContents()).filter(Boolean);
  assert.ok(shown.length >= 6);
  assert.deepEqual(
    shown.sort(),
    readText('README.md')
      .match(/(?<=\| )[\d.]+×/g)
      .sort(),
  );
});

test("the front page's example runs as it stands, and prints what it says", async (t) => {
  const page = await site.newPage(t);
  await page.goto(site.previewUrl);
  assert.match(await page.locator('#example figcaption').textContent(), /JavaScript/);
  const input = await page.locator('#example pre').textContent();
  const printed = `${execFileSync(process.execPath, ['--input-type=module'], { cwd: root, input })}`;
  const errors = [6 * Math.cos(9), 2, 1].map((value, i) => Math.abs(printed.split(/\s/)[i] - value));
  assert.ok(errors[0] < 1e-5 && errors[1] < 1e-3 && errors[2] < 1e-3, printed);
});

test("npm start's server adds a missing slash, and serves nothing but the site", async () => {
  assert.equal(
    (await fetch(`${site.previewUrl}demos/images?simd=plain`)).url,
    `${site.previewUrl}demos/images/?simd=plain`,
  );
  assert.equal((await fetch(`${site.previewUrl}package.json`)).status, 404);
});
