// Finds, installs and drives WebKitGTK, which has Safari's engine, for the package's tests.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { canUseApt, installFromApt } from './apt.mjs';
import { say, which } from './commands.mjs';

const PATIENCE_MS = 180_000; // only a guard against hanging

/** The path of its driver, if there is one and a display to run it on. */
export const findWebKit = () => which('xvfb-run') && which('WebKitWebDriver');

/** Installs Debian's, if there is none and this user can. */
export function installWebKit() {
  if (findWebKit() || !canUseApt()) return;
  say('No WebKit was found, so it is being installed through apt.');
  installFromApt('webkit2gtk-driver', 'xvfb', 'xauth');
}

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Gives as much of Puppeteer's browser as the tests use. It has one page, whose console WebDriver cannot hear. */
export async function launchWebKit() {
  const port = await freePort();
  // WebKitGTK has shared memory only on request. A process group lets the display and the browser end with the driver.
  const driver = spawn('xvfb-run', ['--auto-servernum', 'WebKitWebDriver', `--port=${port}`], {
    env: { ...process.env, JSC_useSharedArrayBuffer: '1' },
    stdio: 'ignore',
    detached: true,
  });
  const end = () => driver.exitCode ?? driver.signalCode ?? process.kill(-driver.pid);
  process.once('exit', end);
  driver.unref();

  async function send(method, path, body) {
    const reply = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: JSON.stringify(body) });
    const { value } = await reply.json();
    if (!reply.ok) throw new Error(`WebKit: ${value.error}: ${value.message}`);
    return value;
  }

  const deadline = Date.now() + PATIENCE_MS;
  while (!(await send('GET', '/status').catch(() => null))) {
    if (driver.exitCode !== null || Date.now() > deadline) throw new Error('WebKitWebDriver did not start');
    await sleep(100);
  }
  const timeouts = { script: PATIENCE_MS, pageLoad: PATIENCE_MS };
  const { sessionId } = await send('POST', '/session', { capabilities: { alwaysMatch: { timeouts } } });
  const session = `/session/${sessionId}`;
  const page = {
    on() {},
    async goto(url) {
      await send('POST', `${session}/url`, { url });
      // The driver answers before the page's modules have run.
      await page.evaluate(
        () => document.readyState === 'complete' || new Promise((done) => addEventListener('load', () => done())),
      );
    },
    evaluate: (fn, ...args) =>
      send('POST', `${session}/execute/sync`, { script: `return (${fn})(...arguments)`, args }),
    close: () => page.goto('about:blank'),
  };
  return { newPage: async () => page, close: () => send('DELETE', session).finally(end) };
}
