// The manual on the site, made from README.md and docs/.
import fs from 'node:fs';
import path from 'node:path/posix';
import { fromRoot, listFiles, readText } from '../files.mjs';
import { isForContributors, isPage, listPages, placeOf } from './contents.mjs';
import { escapeHtml } from './highlight.mjs';
import { article, contents, fill } from './layout.mjs';
import { renderCode, renderPage } from './markdown.mjs';

const topOf = (place) => '../'.repeat(place.split('/').length - 1) || './';
const plain = (markdown) => markdown.replaceAll('`', '');

/** Rewrites the links of `file` for the site, and adds to `sources` what they lead to that is not a page. */
const relinker = (file, sources) => (address, isPicture) => {
  if (/^([a-z]+:|#)/i.test(address)) return address;
  const [name, anchor] = address.split('#');
  const target = path.join(name.startsWith('/') ? '.' : path.dirname(file), decodeURI(name)).replace(/\/$/, '');
  if (target.startsWith('..') || !fs.existsSync(fromRoot(target)))
    return void console.warn(`${file}: ${address} leads nowhere`);
  if (isPicture) return `/${target}`;
  if (!isPage(target)) sources.add(target);
  return topOf(placeOf(file)) + placeOf(target) + (anchor && isPage(target) ? `#${anchor}` : '');
};

/** A file of the checkout that a page links to, or the names in a folder. */
function showSource(file) {
  const title = `<h1>${escapeHtml(file)}</h1>`;
  if (/\.(png|jpe?g|svg|gif|webp)$/.test(file)) return `<article>${title}<img src="/${file}" alt=""></article>`;
  const text = fs.statSync(fromRoot(file)).isDirectory() ? listFiles(file).join('\n') : readText(file);
  const listing = renderCode(text, path.extname(file).slice(1));
  return `<article>${title}<figure class="card listing">${listing}</figure></article>`;
}

/**
 * Gives `files`, which has for each HTML file's path on the site the function that makes it from the template, and
 * `sections`, which is what the search looks through.
 */
export function makeManual() {
  const sources = new Set();
  const pages = listPages().map((page) => ({
    ...page,
    ...renderPage(readText(page.file), relinker(page.file, sources)),
  }));

  const files = new Map();
  const add = (place, slots) =>
    files.set(`manual/${place}`.replace(/\/$/, '/index.html'), (template) =>
      fill(template, { pages, top: topOf(place), ...slots }),
    );
  add('', { title: 'Manual', description: 'How to use Wengert, with examples that run.', body: contents(pages) });
  for (const current of pages) {
    const { file, name, summary } = current;
    const body = article(pages, current, topOf(placeOf(file)));
    add(placeOf(file), { current, title: `${plain(name)} · Manual`, description: plain(summary), body });
  }
  for (const file of sources) add(placeOf(file), { title: file, description: file, body: showSource(file) });

  const sections = pages.flatMap(({ file, name, sections }) =>
    sections.map(({ level, title, anchor, lines, names }) => ({
      place: placeOf(file) + (level === 1 ? '' : `#${anchor}`),
      page: plain(name),
      title: level === 1 ? plain(name) : title,
      names: names.join(' '),
      text: lines.join('\n'),
      isForContributors: isForContributors(file),
    })),
  );
  return { files, sections };
}

/**
 * `import url from 'virtual:manual-sections'` gives the address of `sections` as JSON.
 * @returns {import('vite').Plugin}
 */
export function sectionsPlugin(sections) {
  const ID = 'virtual:manual-sections';
  return {
    name: 'manual-sections',
    resolveId: (id) => (id === ID ? `\0${ID}` : undefined),
    load(id) {
      if (id !== `\0${ID}`) return;
      const file = this.emitFile({ type: 'asset', name: 'sections.json', source: JSON.stringify(sections) });
      return `export default import.meta.ROLLUP_FILE_URL_${file};`;
    },
  };
}
