// Every page in Firefox and WebKit, with a language that Intl rejects. Each must show what it shows in Chromium.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { BROWSERS } from '../package/browsers.mjs';
import { listPages, serveAsStaticHost } from './site.mjs';

/** Runs in each page before its own scripts. WebDriver hears no console, so the page keeps its own problems. */
function watch() {
  Object.defineProperty(Navigator.prototype, 'language', { value: 'C' });
  const problems = [];
  addEventListener(
    'error',
    ({ message, target }) => problems.push(message ?? `${target.src ?? target.href} failed`),
    true,
  );
  addEventListener('unhandledrejection', ({ reason }) => problems.push(`${reason}`));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const pause = () => new Promise((done) => setTimeout(done, 50));
  async function until(isDone) {
    do await pause();
    while (!isDone() && !problems.length);
  }
  const settle = () => until(() => !all('[aria-busy="true"]').length);
  const texts = (selector) => all(selector).map(({ textContent }) => textContent.trim());
  async function press(name, within = document) {
    [...within.querySelectorAll('button')].find(({ textContent }) => textContent.trim() === name).click();
    await settle();
  }
  globalThis.visitor = { problems, all, texts, until, settle, press };
}

/** What the page shows, once it has settled and drawn at least so many figures. */
async function look(leastFigures) {
  const figures = () => visitor.all('canvas, svg').length;
  await visitor.until(() => figures() >= leastFigures);
  await visitor.settle();
  return {
    problems: [...visitor.problems, ...visitor.texts('[role="alert"]').filter(Boolean)],
    title: visitor.texts('h1'),
    figures: figures(),
    scrollsSideways: document.documentElement.scrollWidth > innerWidth,
  };
}

const host = await serveAsStaticHost(watch);
after(() => host.close());

const inChromium = new Map();

for (const [name, launch, skip] of BROWSERS) {
  describe(name, { skip }, () => {
    let browser;
    let page;
    before(async () => {
      browser = await launch();
      page = await browser.newPage();
    });
    after(() => browser.close());
    const open = (path) => page.goto(host.url + path, { timeout: 180_000 });

    for (const path of listPages()) {
      test(`/${path} shows all that it has`, async () => {
        await open(path);
        const { figures, ...seen } = await page.evaluate(look, inChromium.get(path)?.figures ?? 0);
        if (name === 'Chromium') inChromium.set(path, { figures, title: seen.title });
        assert.deepEqual(seen, { problems: [], title: inChromium.get(path).title, scrollsSideways: false });
      });
    }

    for (const path of listPages().filter((path) => /^lessons\/./.test(path))) {
      test(`/${path} takes its own answers`, async () => {
        await open(path);
        const verdicts = await page.evaluate(async () => {
          await visitor.until(() => visitor.all('.question').length);
          for (const question of visitor.all('.question'))
            for (const name of ['Fill in an answer', 'Check']) await visitor.press(name, question);
          return [...visitor.problems, ...visitor.texts('.question .verdict').map((text) => text.split(' ')[0])];
        });
        assert.deepEqual([...new Set(verdicts)], ['Right.']);
      });
    }

    test('the manual runs an example, and finds a page', async () => {
      await open('manual/getting-started/');
      const seen = await page.evaluate(async () => {
        await visitor.until(() => visitor.all('[role="combobox"]').length);
        await visitor.press('Run');
        const [search] = visitor.all('[role="combobox"]');
        search.focus();
        search.value = 'scan';
        search.dispatchEvent(new Event('input', { bubbles: true }));
        await visitor.until(() => visitor.all('[role="option"]').length);
        const found = visitor.all('[role="option"]')[0]?.href;
        return { problems: [...visitor.problems, ...visitor.texts('.trouble')], logs: visitor.texts('samp'), found };
      });
      if (name === 'Chromium') inChromium.set('logs', seen.logs);
      assert.ok(seen.logs.length);
      assert.deepEqual([seen.problems, seen.logs], [[], inChromium.get('logs')]);
      assert.match(seen.found, /control-flow/);
    });

    test('Curve fit fits a formula, and has it after a reload', async () => {
      const fitAfter = (formula) =>
        page.evaluate(async (formula) => {
          await visitor.settle();
          const [field] = visitor.all('.formula input');
          if (formula) Object.assign(field, { value: formula }).dispatchEvent(new Event('input', { bubbles: true }));
          await visitor.settle();
          return [...visitor.problems, ...visitor.texts('.parameters tbody :is(th, strong)')];
        }, formula);
      // Only a fit that converged has its values in bold.
      const expected = ['A', '4.83', 'tau', '1.629', 'c', '1.054'];
      await open('demos/curve-fit/');
      assert.deepEqual(await fitAfter('A e^(-t/tau) + c'), expected);
      await open('demos/');
      await open('demos/curve-fit/');
      assert.deepEqual(await fitAfter(null), expected);
    });

    test('lesson 9 tells a wrong step from a right one', async () => {
      await open('lessons/your-own-tape/');
      const seen = await page.evaluate(async () => {
        await visitor.until(() => visitor.all('.question').length);
        const [step] = visitor.all('.question');
        const verdicts = [];
        for (const button of ['Start again', 'Fill in an answer']) {
          for (const name of [button, 'Check']) await visitor.press(name, step);
          verdicts.push(visitor.texts('.question .verdict strong')[0]);
        }
        return [...visitor.problems, ...verdicts];
      });
      assert.deepEqual(seen, ['Not yet.', 'Right.']);
    });

    for (const demo of ['playground', 'images', 'handwriting', 'gpt', 'physics']) {
      test(`${demo} takes a step, and has it after a reload`, async () => {
        const stepAfter = (button) =>
          page.evaluate(async (button) => {
            await visitor.settle();
            if (button) await visitor.press(button);
            return [...visitor.problems, Number.parseInt(visitor.texts('#step')[0], 10)];
          }, button);
        await open(`demos/${demo}/`);
        assert.deepEqual(await stepAfter('Step'), [1]);
        await open('demos/');
        await open(`demos/${demo}/`);
        assert.deepEqual(await stepAfter(null), [1]);
      });
    }
  });
}
