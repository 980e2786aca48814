// The HTML around the manual's text. `top` is the relative way from a page to manual/.
import { readText } from '../files.mjs';
import { isForContributors, placeOf } from './contents.mjs';
import { escapeHtml } from './highlight.mjs';
import { renderInline } from './markdown.mjs';

const groupsOf = (pages) =>
  [...new Set(pages.map(({ group }) => group))].map((name) => [name, pages.filter(({ group }) => group === name)]);

const apart = ([{ file }]) => (isForContributors(file) ? ' class="apart"' : '');

function outline({ sections }) {
  const items = sections
    .filter(({ level }) => level === 2 || level === 3)
    .map(({ level, anchor, title }) => `<li class="level-${level}"><a href="#${anchor}">${escapeHtml(title)}</a></li>`);
  return items.length ? `<ul class="outline">${items.join('')}</ul>` : '';
}

function sidebar(pages, top, current) {
  const item = (page) => {
    const link = `<a href="${top}${placeOf(page.file)}"${page === current ? ' aria-current="page"' : ''}>`;
    return `<li>${link}${renderInline(page.name)}</a>${page === current ? outline(page) : ''}</li>`;
  };
  return groupsOf(pages)
    .map(([name, own]) => `<div${apart(own)}><p>${renderInline(name)}</p><ul>${own.map(item).join('')}</ul></div>`)
    .join('');
}

/** The body of manual/ itself. */
export function contents(pages) {
  const tile = ({ file, name, summary }) =>
    `<li><a class="card" href="${placeOf(file)}"><strong>${renderInline(name)}</strong> ${renderInline(summary.replace(/\[(.*?)\]\(.*?\)/g, '$1'))}</a></li>`;
  const groups = groupsOf(pages).map(
    ([name, own]) =>
      `<section${apart(own)}><h2>${renderInline(name)}</h2><ul class="tiles">${own.map(tile).join('')}</ul></section>`,
  );
  return readText('web/manual/introduction.html') + groups.join('');
}

/** The body of one of `pages`. */
export function article(pages, page, top) {
  const neighbour = (step, rel, label) => {
    const other = pages[pages.indexOf(page) + step];
    if (!other || isForContributors(other.file) !== isForContributors(page.file)) return '';
    return `<a class="card" rel="${rel}" href="${top}${placeOf(other.file)}"><small>${label}</small> ${renderInline(other.name)}</a>`;
  };
  const sections = outline(page) && `<details class="narrow"><summary>On this page</summary>${outline(page)}</details>`;
  return `<p class="note trail"><a href="${top}">Manual</a> › ${renderInline(page.group)}</p>${sections}
    <article>${page.html}</article>
    <nav class="neighbours" aria-label="Previous and next">${neighbour(-1, 'prev', 'Previous')}${neighbour(1, 'next', 'Next')}</nav>`;
}

/** A whole page, from the template once the site's shell is in it. */
export function fill(template, { pages, current, top, title, description, body }) {
  const slots = {
    top,
    title: escapeHtml(title),
    description: escapeHtml(description),
    sidebar: sidebar(pages, top, current),
    body,
  };
  return template.replace(/\{(\w+)\}/g, (_, name) => slots[name]);
}
