// The package's own files, with no bundler, in Chromium, Firefox and WebKit.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, before, describe, test } from 'node:test';
import { root } from '../../scripts/lib/files.mjs';
import { ISOLATION_HEADERS } from '../../scripts/lib/site.mjs';
import { linkedOn } from '../threads/linking.mjs';
import { BROWSERS } from './browsers.mjs';
import { serve, visit } from './pages.mjs';
import { checkGradient, checkRefusal, checkTour, newProject, runGenerated, runTour } from './project.mjs';

const policy = (text) => ({ 'Content-Security-Policy': `default-src 'self'; ${text}` });
const STRICT = "script-src 'self' 'wasm-unsafe-eval'";

/** The project, importing the package by its path, with a line that runs before `init`. */
async function unbundled(line = '') {
  const project = await newProject('app');
  for (const file of ['gradient.js', 'tour.js'].map((name) => path.join(project, name))) {
    const source = fs.readFileSync(file, 'utf8');
    fs.writeFileSync(file, source.replace("'wengert'", "'./node_modules/wengert/dist/index.js'") + line);
  }
  return project;
}

const plain = await unbundled();
const alone = runTour(plain, 1);
const generated = runGenerated({ threads: 1 });
// No current browser lacks SIMD, so this one is made to reject the prefix of its instructions.
const withoutSimd = await unbundled('WebAssembly.validate = (bytes) => !bytes.includes(0xfd);');

for (const [name, start, skip] of BROWSERS) {
  describe(name, { skip }, () => {
    const hasRelaxedSimd = name !== 'WebKit';
    let browser;
    before(async () => {
      browser = await start();
    });
    after(() => browser.close());

    for (const place of ['page', 'worker']) {
      const run = async (t, project, server) =>
        visit(browser, (await serve(t, project, server)).url, { place, threads: 2 });

      for (const relaxedSimd of [true, false]) {
        const build = relaxedSimd && hasRelaxedSimd ? 'relaxed' : 'plain';
        test(`a ${place} with relaxedSimd ${relaxedSimd} downloads the ${build} build alone`, async (t) => {
          const { url, sent } = await serve(t, plain);
          const outcome = await visit(browser, url, { place, relaxedSimd });
          checkGradient(outcome, 1);
          assert.deepEqual(outcome.complaints, []);
          assert.equal(outcome.info.relaxedSimd, build === 'relaxed');
          const builds = [...sent.keys()].flatMap((file) => file.match(/builds\/(\w+)/)?.[1] ?? []);
          assert.deepEqual([...new Set(builds)], [build]);
        });
      }

      for (const [setting, headers, threads, note] of [
        ['a strict policy', policy(STRICT), 1, /not cross-origin isolated/],
        ['a strict policy and isolation', { ...policy(STRICT), ...ISOLATION_HEADERS }, 1, /worker-src blob:/],
        [
          'a policy that allows its threads',
          { ...policy(`${STRICT}; worker-src 'self' blob:`), ...ISOLATION_HEADERS },
          2,
          /^$/,
        ],
      ]) {
        test(`a ${place} under ${setting} has ${threads} of 2 threads`, async (t) => {
          const outcome = await run(t, plain, { headers });
          checkGradient(outcome, threads);
          assert.match(outcome.info.notes.slice(hasRelaxedSimd ? 0 : 1).join(), note);
        });
      }

      test(`a ${place} whose policy forbids WebAssembly is told what to allow`, async (t) => {
        const headers = { ...policy("script-src 'self'"), ...ISOLATION_HEADERS };
        checkRefusal(await run(t, plain, { headers }), /must have 'wasm-unsafe-eval' in script-src/);
      });
    }

    const runPage = async (t, project, server) =>
      visit(browser, (await serve(t, project, server)).url, { place: 'page' });

    test('a page trains on threads, codes text and disposes as Node does', async (t) => {
      const { url } = await serve(t, plain, { headers: ISOLATION_HEADERS });
      const page = await browser.newPage();
      t.after(() => page.close());
      await page.goto(`${url}tour.html`, { timeout: 180_000 });
      checkTour(await page.evaluate(() => globalThis.outcome), alone);
    });

    const runOnThreads = async (t, file) => {
      const headers = { ...policy(`${STRICT}; worker-src 'self' blob:`), ...ISOLATION_HEADERS };
      const { url } = await serve(t, root, { headers });
      const page = await browser.newPage();
      t.after(() => page.close());
      await page.goto(`${url}tests/threads/${file}`, { timeout: 180_000 });
      return page.evaluate(() => globalThis.outcome);
    };

    test('a page links modules on its threads, under a strict policy', async (t) =>
      assert.deepEqual(await runOnThreads(t, 'linking.html'), linkedOn(2)));

    test('generated code agrees with the interpreter, and gives the bits that it gives in Node', async (t) =>
      assert.deepEqual(await runOnThreads(t, 'generated.html'), { ...generated, threads: 2, faults: [] }));

    test('a page whose policy is tightened after init is told why it cannot link a family', async (t) => {
      const page = await browser.newPage();
      t.after(() => page.close());
      await page.goto(`${(await serve(t, plain)).url}tightened.html`, { timeout: 180_000 });
      const outcome = await page.evaluate(() => globalThis.outcome);
      checkRefusal(outcome, /"program" part of the engine.*'wasm-unsafe-eval'/);
      assert.equal(outcome.sum, 3);
    });

    test('a page that requires Trusted Types has one thread', async (t) => {
      const headers = { 'Content-Security-Policy': "require-trusted-types-for 'script'", ...ISOLATION_HEADERS };
      const outcome = await visit(browser, (await serve(t, plain, { headers })).url, { place: 'page', threads: 2 });
      checkGradient(outcome, 1);
      assert.match(outcome.info.notes.join(), /not require Trusted Types/);
    });

    test('a page without SIMD is told so', async (t) =>
      checkRefusal(await runPage(t, withoutSimd), /no WebAssembly SIMD/));

    test('a page whose server lacks a part of the engine is told so', async (t) =>
      checkRefusal(await runPage(t, plain, { lacks: /builds\/\w+\.js$/ }), /could not be fetched/));
  });
}
