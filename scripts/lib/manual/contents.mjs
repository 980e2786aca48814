// The manual's pages, in the order and the groups of the README's tables.
import { listFiles, readText } from '../files.mjs';

export const README = 'README.md';

export const isPage = (file) => file === README || (file.startsWith('docs/') && file.endsWith('.md'));
export const isForContributors = (file) => file.startsWith('docs/contributing/');

/** Where a file of the checkout is shown, from manual/. */
export function placeOf(file) {
  if (file === README) return 'overview/';
  return isPage(file) ? `${file.slice('docs/'.length, -'.md'.length)}/` : `source/${file}.html`;
}

/**
 * Every page as `{ file, name, summary, group }`, where the name and the summary are Markdown. A page that the README
 * does not list comes after those that it does, and the pages for contributors come last.
 */
export function listPages(readme = readText(README), files = listFiles('docs').filter(isPage)) {
  const listed = new Map();
  let group;
  for (const line of readme.split(/\r?\n/)) {
    group = line.match(/^#+ (.*)/)?.[1] ?? group;
    const [, names = '', summary] = line.match(/^\|(.*?)\|(.*)\|\s*$/) ?? [];
    for (const [, name, file] of names.matchAll(/\[(.*?)\]\((.*?)\)/g))
      if (files.includes(file)) listed.set(file, { file, name, summary: summary.trim(), group });
  }
  const unlisted = files
    .filter((file) => !listed.has(file))
    .map((file) => ({ file, name: readText(file)?.match(/^# (.*)/m)?.[1] ?? file, summary: '', group: 'More' }));
  const pages = [...listed.values(), ...unlisted];
  const summary = 'What Wengert is, how fast it runs, and its limits';
  return [
    { file: README, name: 'Overview', summary, group: pages[0].group },
    ...pages.filter(({ file }) => !isForContributors(file)),
    ...pages.filter(({ file }) => isForContributors(file)).map((page) => ({ ...page, group: 'For contributors' })),
  ];
}
