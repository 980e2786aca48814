// Serving a project's files, and opening app/index.html among them.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';

/**
 * Serves a folder under a sub-path until the test ends. `sent` gathers the scripts that were asked for.
 * @param {import('node:test').TestContext} t
 * @param {string} folder
 * @param {{ headers?: Record<string, string>, base?: string, lacks?: RegExp }} [options]
 */
export async function serve(t, folder, { headers, base = '/app/', lacks } = {}) {
  const sent = new Map();
  const server = http.createServer((request, reply) => {
    const { pathname } = new URL(request.url, 'http://127.0.0.1');
    const name = pathname.slice(base.length) || 'index.html';
    const file = path.join(folder, name);
    if (!pathname.startsWith(base) || lacks?.test(name) || !fs.existsSync(file)) return reply.writeHead(404).end();
    const [content, isScript] = [fs.readFileSync(file), /\.m?js$/.test(name)];
    if (isScript) sent.set(name, content);
    reply.writeHead(200, { ...headers, 'Content-Type': isScript ? 'text/javascript' : 'text/html' }).end(content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}${base}`, sent };
}

/**
 * Gives what the page computed, with the warnings and errors of its console as `complaints`.
 * @param browser one of Playwright's or of Puppeteer's
 * @param {string} url
 * @param {{ place: 'page' | 'worker' } & import('wengert').InitOptions} options
 */
export async function visit(browser, url, options) {
  const page = await browser.newPage();
  const complaints = [];
  page.on('console', (message) => {
    const isOfIcon = message.location().url?.endsWith('/favicon.ico');
    if (/^(warn|error)/.test(message.type()) && !isOfIcon) complaints.push(message.text());
  });
  page.on('pageerror', (error) => complaints.push(error.message));
  try {
    await page.goto(`${url}?${encodeURIComponent(JSON.stringify(options))}`, { timeout: 180_000 });
    const outcome = await page.evaluate(() => globalThis.outcome);
    return { ...(outcome ?? { error: `the page did not run: ${complaints}` }), complaints };
  } finally {
    await page.close();
  }
}
