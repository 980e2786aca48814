// What the browser tests share: the built site on two kinds of server, and a Chromium.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import axe from 'axe-core';
import { launchChromium } from '../../scripts/lib/chromium.mjs';
import { fromRoot, listFiles } from '../../scripts/lib/files.mjs';
import { serveSite } from '../../scripts/lib/site.mjs';

const SUB_PATH = '/some/where/';
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

/** The path of each page, such as `demos/images/`. */
export const listPages = () =>
  listFiles('build/site').flatMap((file) => file.match(/^build\/site\/(.*)index\.html$/)?.[1] ?? []);

/**
 * The barest static host: the site is under a sub-path, and a .gz file is sent as it is, with no Content-Encoding.
 * @param {Function} [first] runs in each page before its own scripts
 */
export async function serveAsStaticHost(first) {
  const files = new Map(listFiles('build/site').map((file) => [file.replace('build/site/', SUB_PATH), file]));
  const server = http.createServer((request, reply) => {
    const file = files.get(request.url.split('?')[0].replace(/\/$/, '/index.html'));
    if (!file) return reply.writeHead(404).end();
    reply.writeHead(200, { 'Content-Type': TYPES[path.extname(file)] ?? 'application/octet-stream' });
    const content = fs.readFileSync(fromRoot(file));
    reply.end(
      first && file.endsWith('.html') ? `${content}`.replace('<head>', `<head><script>(${first})()</script>`) : content,
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}${SUB_PATH}`, close: () => server.close() };
}

export async function startSite() {
  const browser = await launchChromium();
  const [preview, staticHost] = await Promise.all([serveSite(0), serveAsStaticHost()]);
  return {
    /** The site as `npm start` serves it. */
    previewUrl: preview.url,
    staticUrl: staticHost.url,

    /**
     * A new page that closes with its test. The test fails if the page throws, misses a file or asks another host.
     * @param {import('node:test').TestContext} t
     * @param {import('playwright-core').BrowserContextOptions} [options]
     */
    async newPage(t, options) {
      const page = await browser.newPage(options);
      const problems = [];
      page.setDefaultTimeout(180_000); // only a guard against hanging
      page.on('pageerror', (error) => problems.push(error.message));
      page.on('response', (response) => response.status() === 404 && problems.push(`${response.url()} is missing`));
      // Workers may start from a blob: or data: URL, which asks no host.
      page.on(
        'request',
        (request) => /^(blob:|data:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || problems.push(request.url()),
      );
      t.after(async () => {
        await page.close();
        assert.deepEqual(problems, []);
      });
      return page;
    },

    async close() {
      await browser.close();
      await Promise.all([preview.close(), staticHost.close()]);
    },
  };
}

/** Waits until the page has drawn what it was last told, and no part of it is waiting for the engine. */
export async function settle(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.waitForFunction(() => !document.querySelector('[aria-busy="true"]'));
}

/** A script's limit on time would make a test depend on how busy the machine is. So it ends only at `window.runOut()`. */
export const holdTimeLimit = (page) =>
  page.addInitScript(() => {
    const { setTimeout } = window;
    window.setTimeout = (callback, delay = 0, ...rest) => {
      if (delay < 10_000) return setTimeout(callback, delay, ...rest);
      window.runOut = callback;
    };
  });

/** What axe-core rates serious or critical on the page as it stands: a line for each element. */
export async function seriousFindings(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`));
}
