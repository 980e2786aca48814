// Vite, webpack and esbuild, with no plugin and no copy step. Each must bundle the package with no warning.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import * as esbuild from 'esbuild';
import * as vite from 'vite';
import webpack from 'webpack';
import { launchChromium } from '../../scripts/lib/chromium.mjs';
import { readText, root } from '../../scripts/lib/files.mjs';
import { ISOLATION_HEADERS } from '../../scripts/lib/site.mjs';
import { FAMILIES } from '../../scripts/lib/wasm.mjs';
import { PAGES, programsOf } from '../manual.mjs';
import { modulesIn } from './marks.mjs';
import { serve, visit } from './pages.mjs';
import { checkGradient, newFolder, newProject, runNode } from './project.mjs';

/** The app compiles a tensor program, which may call any op. So it needs every family but that of control flow. */
const NEEDED = FAMILIES.filter((name) => name !== 'control');
/** That of a page which compiles, and the families that it has beyond such a page's. */
const MOST_BYTES = NEEDED.filter((name) => !['codegen', 'tuned'].includes(name)).reduce(
  (sum, name) => sum + gzipSync(readText(`dist/wasm/families/${name}.js`)).length,
  220_000,
);
const POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self' blob:";

const project = await newProject('app');
const browser = await launchChromium();
after(() => browser.close());

/** Vite's settings for the project, and the warnings that it will give. */
function viteSettings() {
  const warnings = [];
  const note = (message) => warnings.push(message);
  const customLogger = { ...vite.createLogger('silent'), warn: note, warnOnce: note, error: note };
  return { warnings, config: { root: project, configFile: false, logLevel: 'warn', customLogger } };
}

// Each of these bundles into a new folder, and gives that.
async function withVite({ build, ...settings } = {}) {
  const { warnings, config } = viteSettings();
  const outDir = newFolder();
  await vite.build({ ...config, ...settings, base: './', build: { ...build, outDir, emptyOutDir: true } });
  assert.deepEqual(warnings, []);
  return outDir;
}

async function withWebpack(config) {
  const output = { path: newFolder(), ...config.output };
  const stats = await promisify(webpack)({ context: project, mode: 'production', ...config, output });
  assert.equal(
    stats
      .toString('errors-warnings')
      .trim()
      .replace(/^webpack.*successfully$/, ''),
    '',
  );
  return output.path;
}

async function withEsbuild(options, outdir = newFolder()) {
  const { warnings } = await esbuild.build({ absWorkingDir: project, bundle: true, minify: true, outdir, ...options });
  assert.deepEqual(warnings, []);
  return outdir;
}

/** Only Vite writes the HTML. */
function addPage(folder) {
  fs.copyFileSync(path.join(project, 'index.html'), path.join(folder, 'index.html'));
  return folder;
}

const BOTH = ['page', 'worker'];

/** How to bundle for a browser, and the places whose download is cut to one build. */
const FOR_BROWSERS = {
  'vite build': [withVite, ['page']],
  'vite build, with workers as modules': [() => withVite({ worker: { format: 'es' } }), BOTH],
  // With every op in it, the app is past the size at which webpack gives a hint. MOST_BYTES bounds it.
  webpack: [async () => addPage(await withWebpack({ entry: { page: './page.js' }, performance: false })), BOTH],
  'esbuild, with splitting': [
    async () => addPage(await withEsbuild({ entryPoints: ['page.js', 'worker.js'], format: 'esm', splitting: true })),
    BOTH,
  ],
  'esbuild, into single files': [
    async () => {
      const folder = await withEsbuild({ entryPoints: ['page.js'], format: 'esm' });
      return addPage(await withEsbuild({ entryPoints: ['worker.js'], format: 'iife' }, folder));
    },
    [],
  ],
};

async function checkPlace(url, place) {
  const outcome = await visit(browser, url, { place, threads: 2 });
  checkGradient(outcome, 2);
  assert.deepEqual(outcome.complaints, []);
}

for (const [name, [bundle, splitPlaces]] of Object.entries(FOR_BROWSERS)) {
  test(`${name}: in a page and in a worker, with threads`, async (t) => {
    const folder = await bundle();
    const { url, sent } = await serve(t, folder, {
      headers: { ...ISOLATION_HEADERS, 'Content-Security-Policy': POLICY },
    });
    for (const place of BOTH) {
      sent.clear();
      await checkPlace(url, place);
      const scripts = [...sent.values()];
      const isSplit = splitPlaces.includes(place);
      assert.deepEqual(modulesIn(scripts), [...(isSplit ? [] : ['plain']), 'relaxed', ...NEEDED]);
      if (place !== 'page' || !isSplit) continue;
      const bytes = scripts.reduce((sum, script) => sum + gzipSync(script).length, 0);
      t.diagnostic(`the page downloads ${bytes} bytes`);
      assert.ok(bytes <= MOST_BYTES, `the page downloads ${bytes} bytes`);
    }
  });
}

// size.test.mjs has Vite.
for (const [name, bundle] of Object.entries({
  webpack: (entry) => withWebpack({ entry }),
  esbuild: (entry) => withEsbuild({ entryPoints: [entry], format: 'esm' }),
})) {
  test(`${name} leaves out a family that a page does not use`, async () => {
    fs.copyFileSync(path.join(root, 'tests/package/sizes/gradient.js'), path.join(project, 'small.js'));
    const folder = await bundle('./small.js');
    const scripts = fs.readdirSync(folder).map((file) => fs.readFileSync(path.join(folder, file)));
    assert.deepEqual(modulesIn(scripts), ['plain', 'relaxed']);
  });
}

test('webpack gives no hint on the size of a page that trains', async () => {
  fs.copyFileSync(path.join(root, 'tests/package/sizes/training.js'), path.join(project, 'training.js'));
  const folder = await withWebpack({ entry: './training.js' });
  const scripts = fs.readdirSync(folder).map((file) => fs.readFileSync(path.join(folder, file)));
  assert.deepEqual(modulesIn(scripts), ['plain', 'relaxed', 'codegen', 'tuned']);
});

test("Vite's dev server: in a page and in a worker, with threads", async (t) => {
  const { warnings, config } = viteSettings();
  const server = await vite.createServer({
    ...config,
    server: { host: '127.0.0.1', port: 0, headers: ISOLATION_HEADERS },
  });
  t.after(() => server.close());
  await server.listen();
  for (const place of BOTH) await checkPlace(server.resolvedUrls.local[0], place);
  assert.deepEqual(warnings, []);
});

/** How to bundle for Node, and the file that gives. */
const FOR_NODE = {
  'vite build --ssr': [() => withVite({ build: { ssr: 'print.js' }, ssr: { noExternal: true } }), 'module'],
  webpack: [() => withWebpack({ entry: { print: './print.js' }, target: 'node' }), 'commonjs'],
  'esbuild, as CommonJS': [() => withEsbuild({ entryPoints: ['print.js'], platform: 'node' }), 'commonjs'],
  'esbuild, as a module': [() => withEsbuild({ entryPoints: ['print.js'], platform: 'node', format: 'esm' }), 'module'],
};

for (const [name, [bundle, type]] of Object.entries(FOR_NODE)) {
  test(`${name}: for Node, away from node_modules, with threads`, async () => {
    const folder = await bundle();
    fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ type }));
    checkGradient(JSON.parse(runNode(folder, ['print.js'])), 2);
  });
}

// The package declares that its modules have no side effects, so a bundler drops whatever a program does not name.
test("each of the manual's programs works when the rest of the package is shaken out", async () => {
  const programs = PAGES.flatMap(programsOf);
  assert.ok(programs.length > 10);
  for (const program of programs) {
    fs.writeFileSync(path.join(project, 'example.js'), program);
    const folder = await withVite({ build: { ssr: 'example.js' }, ssr: { noExternal: true } });
    fs.writeFileSync(path.join(folder, 'package.json'), '{ "type": "module" }');
    runNode(root, [path.join(folder, 'example.js')]);
  }
});
