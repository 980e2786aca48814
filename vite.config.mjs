import path from 'node:path';
import { defineConfig } from 'vite';
import { fromRoot, listFiles, readText, root } from './scripts/lib/files.mjs';
import { standalone } from './scripts/lib/standalone.mjs';

/** Each index.html is a page: web/x/index.html is served at x/, and demos/x/index.html at demos/x/. */
const pages = new Map(
  ['web', 'demos']
    .flatMap(listFiles)
    .filter((file) => file.endsWith('/index.html'))
    .map((file) => [fromRoot(file.replace(/^web\//, '')).replaceAll(path.sep, '/'), file]),
);

/**
 * Gives Vite each page under the path that it is served at, with its `<!-- shell:name -->` comments replaced by
 * web/shell/name.html, and `{root}` by the relative way to the front page.
 * @type {import('vite').Plugin}
 */
const sitePages = {
  name: 'site-pages',
  enforce: 'pre',
  resolveId: (id) => (pages.has(id) ? id : undefined),
  load(id) {
    if (!pages.has(id)) return;
    const toRoot = `${path.relative(path.dirname(id), root).replaceAll(path.sep, '/') || '.'}/`;
    return readText(pages.get(id))
      .replace(/<!-- shell:(\w+) -->/g, (_, name) => readText(`web/shell/${name}.html`))
      .replaceAll('{root}', toRoot);
  },
  // As static hosts do, add the slash that a page's relative links depend on.
  configurePreviewServer({ middlewares }) {
    middlewares.use((request, reply, next) => {
      const [place] = request.url.split('?');
      if (!pages.has(`${root.replaceAll(path.sep, '/')}${place}/index.html`)) return next();
      reply.writeHead(302, { Location: request.url.replace(place, `${place}/`) }).end();
    });
  },
};

export default defineConfig({
  root,
  base: './',
  appType: 'mpa',
  publicDir: false,
  logLevel: 'warn',
  plugins: [sitePages, standalone],
  oxc: { jsx: { runtime: 'automatic', importSource: 'preact' } },
  worker: { format: 'es' },
  build: {
    outDir: 'build/site',
    target: 'es2022',
    assetsInlineLimit: 0,
    rolldownOptions: { input: [...pages.keys()], checks: { bundlerTimings: false } },
  },
});
