// The files that the manual's page on bundlers shows, as a project. Each gives what its comment says.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import * as vite from 'vite';
import { launchChromium } from '../../scripts/lib/chromium.mjs';
import { blocksOf, PROJECT_PAGE } from '../manual.mjs';
import { serve } from './pages.mjs';
import { newProject, runNode } from './project.mjs';

const files = new Map(blocksOf(PROJECT_PAGE).flatMap(({ file, code }) => (file ? [[file, code]] : [])));
const project = await newProject('app');
for (const [file, code] of files) fs.writeFileSync(path.join(project, file), code);
const browser = await launchChromium();
after(() => browser.close());

const promisedBy = (file) => files.get(file).match(/; \/\/ (.*)/)[1];

async function open(t, url) {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(url);
  const output = await page.locator('output:not(:empty)').textContent({ timeout: 180_000 });
  return { output, isIsolated: await page.evaluate(() => crossOriginIsolated) };
}

test('the page shows no file but those that are tried here', () => {
  assert.deepEqual(
    [...files.keys()],
    ['index.html', 'main.js', 'train.js', 'vite.config.js', 'plain.html', 'main.cjs'],
  );
});

const anyPort = { host: '127.0.0.1', port: 0 };
const config = { root: project, logLevel: 'warn', server: anyPort, preview: anyPort };
const SERVERS = {
  dev: async () => (await vite.createServer(config)).listen(),
  build: () => vite.build(config).then(() => vite.preview(config)),
};

for (const [command, start] of Object.entries(SERVERS)) {
  test(`the worker trains under vite ${command}, with the settings shown`, async (t) => {
    const server = await start();
    t.after(() => server.close());
    assert.deepEqual(await open(t, server.resolvedUrls.local[0]), { output: promisedBy('train.js'), isIsolated: true });
  });
}

test('the page without a bundler differentiates', async (t) => {
  const { url } = await serve(t, project);
  assert.equal((await open(t, `${url}plain.html`)).output, promisedBy('plain.html'));
});

test('the CommonJS program differentiates', () => {
  assert.equal(runNode(project, ['main.cjs']).trim(), promisedBy('main.cjs'));
});
