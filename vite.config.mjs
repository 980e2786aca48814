import path from 'node:path';
import { defineConfig } from 'vite';
import { fromRoot, listFiles, readText, root } from './scripts/lib/files.mjs';
import { makeManual, sectionsPlugin } from './scripts/lib/manual/index.mjs';
import { standalone } from './scripts/lib/standalone.mjs';

/**
 * A page's HTML, with its `<!-- shell:name -->` comments replaced by web/shell/name.html, and `{root}` by the relative
 * way from where it is served to the front page.
 */
const withShell = (file, served) =>
  readText(file)
    .replace(/<!-- shell:(\w+) -->/g, (_, name) => readText(`web/shell/${name}.html`))
    .replaceAll('{root}', '../'.repeat(served.split('/').length - 1) || './');

const idOf = (served) => fromRoot(served).replaceAll(path.sep, '/');
const manual = makeManual();

/** What makes each page. web/x/index.html is served at x/, and demos/x/index.html at demos/x/. */
const pages = new Map();
for (const file of ['web', 'demos'].flatMap(listFiles).filter((file) => file.endsWith('/index.html'))) {
  const served = file.replace(/^web\//, '');
  pages.set(idOf(served), () => withShell(file, served));
}
for (const [served, fill] of manual.files)
  pages.set(idOf(served), () => fill(withShell('web/manual/page.html', served)));

/**
 * Gives Vite each page under the path that it is served at.
 * @type {import('vite').Plugin}
 */
const sitePages = {
  name: 'site-pages',
  enforce: 'pre',
  resolveId: (id) => (pages.has(id) ? id : undefined),
  load: (id) => pages.get(id)?.(),
  // As static hosts do, add the slash that a page's relative links depend on.
  configurePreviewServer({ middlewares }) {
    middlewares.use((request, reply, next) => {
      const [place] = request.url.split('?');
      if (!pages.has(`${root.replaceAll(path.sep, '/')}${place}/index.html`)) return next();
      reply.writeHead(302, { Location: request.url.replace(place, `${place}/`) }).end();
    });
  },
};

/**
 * Writes out `Object.keys(wg)`, which would otherwise keep the whole package in a bundle that needs only its names.
 * @type {import('vite').Plugin}
 */
const exportNames = {
  name: 'export-names',
  transform: {
    filter: { code: 'Object.keys(wg)' },
    handler: async (code) => code.replaceAll('Object.keys(wg)', JSON.stringify(Object.keys(await import('wengert')))),
  },
};

const checks = { bundlerTimings: false };

export default defineConfig({
  root,
  base: './',
  appType: 'mpa',
  publicDir: false,
  logLevel: 'warn',
  plugins: [sitePages, standalone, sectionsPlugin(manual.sections)],
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  worker: { format: 'es', plugins: () => [exportNames], rolldownOptions: { checks } },
  build: {
    outDir: 'build/site',
    target: 'es2022',
    assetsInlineLimit: 0,
    rolldownOptions: { input: [...pages.keys()], checks },
  },
});
