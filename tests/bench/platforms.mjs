// Where tasks run. A platform has a `title`, `close()`, and `perform(task)`, which uses a fresh page or process.
// `baseline` is the index.js of another build of the package, for the tasks that ask for it.
import { fork } from 'node:child_process';
import { installChromium, launchChromium } from '../../scripts/lib/chromium.mjs';
import { Failure } from '../../scripts/lib/commands.mjs';
import { fromRoot } from '../../scripts/lib/files.mjs';
import { findFirefox } from '../../scripts/lib/firefox.mjs';
import { PACKAGE } from './baseline.mjs';

const UNCACHED = { 'Cache-Control': 'no-store' }; // so that every start is a cold one
const ISOLATION = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

/** Bundles the page, and serves that bundle twice. Only a page that is isolated can use threads. */
async function servePage(baseline) {
  const { build, preview } = await import('vite');
  const config = {
    configFile: false,
    root: fromRoot('tests/bench'),
    logLevel: 'error',
    resolve: { alias: baseline ? { [PACKAGE]: baseline } : {} },
    // Not minified, so that a profile has names.
    build: {
      outDir: fromRoot(baseline ? 'build/bench-baseline' : 'build/bench'),
      emptyOutDir: true,
      target: 'esnext',
      minify: false,
    },
  };
  await build(config);
  const serve = (headers) => preview({ ...config, preview: { host: '127.0.0.1', port: 0, headers } });
  return { plain: await serve(UNCACHED), isolated: await serve({ ...UNCACHED, ...ISOLATION }) };
}

async function inBrowser(title, browser, context, baseline) {
  const own = await servePage();
  const other = baseline ? await servePage(baseline) : {};
  return {
    title,
    async perform(task) {
      const { plain, isolated } = task.isBaseline ? other : own;
      const page = await context.newPage();
      try {
        await page.goto(`http://127.0.0.1:${(task.threads > 1 ? isolated : plain).httpServer.address().port}/`);
        return await page.evaluate((task) => globalThis.perform(task), task);
      } finally {
        await page.close();
      }
    },
    close: () => Promise.all([browser, ...Object.values(own), ...Object.values(other)].map((open) => open.close())),
  };
}

export const PLATFORMS = {
  async chromium(baseline) {
    await installChromium();
    const browser = await launchChromium();
    const context = await browser.newContext();
    await context.newPage(); // keeps the window open, which is slow to make
    return inBrowser(`Chromium ${browser.version()}`, browser, context, baseline);
  },

  async firefox(baseline) {
    const executablePath = findFirefox();
    if (!executablePath) throw new Failure('No Firefox was found on PATH. Install one, or set FIREFOX_PATH.');
    const { launch } = await import('puppeteer-core');
    // Left to itself, Firefox rounds its clock to a millisecond.
    const extraPrefsFirefox = { 'privacy.reduceTimerPrecision': false };
    const browser = await launch({ browser: 'firefox', executablePath, extraPrefsFirefox });
    const version = (await browser.version()).split('/').at(-1);
    return inBrowser(`Firefox ${version}`, browser, browser.defaultBrowserContext(), baseline);
  },

  node: (baseline) => ({
    title: `Node ${process.versions.node}`,
    perform: (task) =>
      new Promise((resolve, reject) => {
        const options = { stdio: ['ignore', 2, 2, 'ipc'], serialization: 'advanced' }; // JSON would lose a NaN
        let result;
        fork(fromRoot('tests/bench/child.mjs'), [JSON.stringify(task), ...(task.isBaseline ? [baseline] : [])], options)
          .on('message', (message) => {
            result = message;
          })
          .on('error', reject)
          .on('close', (code, signal) =>
            result ? resolve(result) : reject(new Error(`Node ended with ${signal ?? code}`)),
          );
      }),
    close() {},
  }),
};
