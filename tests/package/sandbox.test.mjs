// The site's sandbox for JavaScript, in Chromium, Firefox and WebKit. It is here because this folder has their drivers.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { after, before, describe, test } from 'node:test';
import { build } from 'vite';
import { fromRoot } from '../../scripts/lib/files.mjs';
import { ISOLATION_HEADERS } from '../../scripts/lib/site.mjs';
import { standalone } from '../../scripts/lib/standalone.mjs';
import { BROWSERS } from './browsers.mjs';

const rolldownOptions = {
  input: fromRoot('web/sandbox/script.ts'),
  preserveEntrySignatures: 'strict',
  output: { entryFileNames: 'script.js' },
};
const { output } = await build({
  configFile: false,
  base: './',
  logLevel: 'warn',
  plugins: [standalone],
  build: { write: false, rolldownOptions },
});

/** What was asked of /probe/, which would answer anyone. */
const probes = [];
const server = http.createServer(({ url }, reply) => {
  const [, folder, name] = url.match(/^\/([^/]*)\/?(.*)/);
  const file = output.find(({ fileName }) => fileName === name);
  if (folder === 'probe') probes.push(name);
  reply.writeHead(200, {
    'Content-Type': name ? 'text/javascript' : 'text/html',
    ...(folder === 'isolated' && ISOLATION_HEADERS),
    ...(folder === 'probe' && { 'Access-Control-Allow-Origin': '*', 'Cross-Origin-Resource-Policy': 'cross-origin' }),
  });
  reply.end(file?.code ?? file?.source ?? (name ? '' : '<!doctype html><body>'));
});
server.on('upgrade', ({ url }, socket) => {
  probes.push(url);
  socket.destroy();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
after(() => server.close().closeAllConnections());
const origin = `http://127.0.0.1:${server.address().port}`;

const START = "import * as wg from 'wengert';\nawait wg.init();\n";
const PATIENT = 180; // only a guard against hanging

for (const [name, start, skip] of BROWSERS) {
  describe(name, { skip }, () => {
    let browser;
    let page;
    before(async () => {
      browser = await start();
      page = await browser.newPage();
    });
    after(() => browser.close());

    const run = (parts, seconds = PATIENT) =>
      page.evaluate(
        async ({ parts, seconds }) => (await import(`${location.href}script.js`)).runScript(parts, { seconds }),
        { parts, seconds },
      );

    for (const host of ['isolated', 'plain']) {
      test(`on a host that is ${host}, a script computes, logs and gives a result`, async () => {
        await page.goto(`${origin}/${host}/`, { timeout: 180_000 });
        const first = `${START}const slope = wg.jit(wg.grad((x) => x.mul(x)));\nsetTimeout(() => console.warn('late'), 20)`;
        assert.deepEqual(await run([first, 'console.log(slope(3))\nexport default { at2: slope(2).item() }']), {
          logs: [
            { level: 'warn', text: 'late', part: 0 },
            { level: 'log', text: 'Tensor(6, shape: [], dtype: float32)', part: 1 },
          ],
          result: { at2: 4 },
        });
      });

      test(`on a host that is ${host}, a script reaches neither the network nor what the site has stored`, async () => {
        probes.length = 0;
        await page.evaluate(async (origin) => {
          await fetch(`${origin}/probe/from-the-page`);
          await caches.open('runs');
          await new Promise((done) => {
            indexedDB.open('runs').onsuccess = ({ target }) => done(target.result.close());
          });
        }, origin);
        const { result, problem } = await run([
          `const url = '${origin}/probe/from-the-script';
          const outcome = (thing) => new Promise((done, fail) => {
            thing.onsuccess = thing.onopen = thing.onload = done;
            thing.onerror = fail;
          });
          const attempts = {
            nothing() {},
            fetch: () => fetch(url, { mode: 'no-cors' }),
            request() { const request = new XMLHttpRequest(); request.open('GET', url, false); request.send(); },
            socket: () => outcome(new WebSocket(url.replace('http', 'ws'))),
            events: () => outcome(new EventSource(url)),
            script: () => importScripts(url),
            module: () => eval('import(url)'),
            font: () => new FontFace('a', 'url(' + url + ')').load(),
            worker: () => new Worker(url),
            read: () => outcome(indexedDB.open('runs')),
            erase: () => outcome(indexedDB.deleteDatabase('runs')),
            cache: async () => { if (!(await caches.delete('runs'))) throw 0; },
            files: () => navigator.storage.getDirectory(),
            storage: () => localStorage.length,
            page: () => parent.document,
            frame: () => postMessage(0),
          };
          const allowed = [];
          for (const [name, attempt] of Object.entries(attempts)) try { await attempt(); allowed.push(name); } catch {}
          export default allowed;`,
        ]);
        assert.deepEqual([problem, result, probes], [undefined, ['nothing'], ['from-the-page']]);
        const stored = async () => [await caches.keys(), (await indexedDB.databases()).map(({ name }) => name)];
        assert.deepEqual(await page.evaluate(stored), [['runs'], ['runs']]);
      });
    }

    test('an error comes with its part and its line', async () => {
      for (const [parts, ...expected] of [
        [['function f(x) {\n  return x.y.z;\n}', '\n\nf({});'], 'TypeError', 0, 2],
        [[START, '\nwg.zeros([2]).add(wg.zeros([3]));'], 'Shape', 1, 2],
        [['1;', '\n\nlet = ;'], 'SyntaxError', 1, 3],
        [["\nimport { nothing } from 'wengert';"], 'SyntaxError', 0, 2],
        [['setTimeout(() => {\n  missing;\n});'], 'ReferenceError', 0, 2],
        [['async function main() {\n  await 0;\n  throw new RangeError();\n}\nmain();'], 'RangeError', 0, 3],
        [
          ["import * as wg from 'wengert';\nawait wg.init({ maxMemory: 2 ** 32 });\nwg.rand([1e8]);"],
          'OutOfMemory',
          0,
          3,
        ],
      ]) {
        const { problem } = await run(parts);
        assert.deepEqual([problem?.kind, problem?.part, problem?.span?.line], expected, parts.join());
      }
    });

    test('a call that is not awaited is waited for', async () => {
      const { logs, problem } = await run([
        `async function main() {
          for (let i = 0; i < 200; i++) await WebAssembly.compile(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0));
          console.log('done');
        }
        main();`,
      ]);
      assert.deepEqual([problem, logs.map(({ text }) => text)], [undefined, ['done']]);
    });

    test('a script that wants a page or the network is told that there is none', async () => {
      for (const code of ['document.body', `await fetch('${origin}/probe/')`, "await fetch('model.onnx')"])
        assert.match((await run([code])).problem.message, /no page, network or files/, code);
    });

    test('what never ends is stopped, and leaves no frame', async () => {
      for (const code of ['for (;;);', 'await new Promise(() => {});', 'setInterval(() => {}, 10);'])
        assert.equal((await run([code], 0.2)).problem.kind, 'Limit');
      assert.equal(await page.evaluate(() => document.querySelectorAll('iframe').length), 0);
    });

    test('a flood of logs is cut short', async () => {
      const { logs } = await run(['for (let i = 0; i < 1e6; i++) console.log(i);']);
      assert.deepEqual([logs.length, logs[499].text, logs[500].level], [501, '499', 'limit']);
    });
  });
}
