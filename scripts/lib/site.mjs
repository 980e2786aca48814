// Vite is imported late, because in a fresh clone these scripts start before it is installed.
import { say } from './commands.mjs';
import { installDependencies } from './dependencies.mjs';
import { fromRoot } from './files.mjs';
import { withLock } from './lock.mjs';
import { buildReference } from './reference.mjs';

const configFile = fromRoot('vite.config.mjs');

/** What a page must be served with, to have threads. */
export const ISOLATION_HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** Builds the static site into build/site, from the package in dist/. */
export async function buildSite() {
  const { build } = await import('vite');
  say('Building the site into build/site');
  await withLock('site', async () => {
    installDependencies(fromRoot('demos/handwriting/data'));
    await build({ configFile });
    await buildReference('build/site/api');
  });
}

/**
 * Serves the output folder of a Vite build, and nothing outside it, on the loopback address.
 * @param {import('vite').InlineConfig} config
 * @param {number} port the first port to try; 0 for any
 */
export async function serveBuild(config, port) {
  const { preview } = await import('vite');
  const server = await preview({ ...config, preview: { host: '127.0.0.1', port, headers: ISOLATION_HEADERS } });
  return { url: `http://127.0.0.1:${server.httpServer.address().port}/`, close: () => server.close() };
}

/** @param {number} port */
export const serveSite = (port) => serveBuild({ configFile }, port);
