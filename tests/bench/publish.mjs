// Puts a run's tables into the text of docs/performance.md, and its headline figures into that of the README.
import { TABLES } from './tables.mjs';
import { WORKLOADS } from './workloads.mjs';

const RESULTS = /(?<=<!-- results.*-->\n)[\s\S]*?(?=<!-- end of results -->)/;

/** Replaces the sections that have the titles of these, or adds them. The others stay. */
export function withResults(page, sections) {
  return page.replace(RESULTS, (results) => {
    const all = [...sections, ...results.split(/^(?=### )/m)];
    const titled = ({ title }) => all.find((section) => section.startsWith(`### ${title}\n`))?.trim() ?? [];
    return `${Object.values(TABLES).flatMap(titled).join('\n\n')}\n`;
  });
}

/** Fills the README's table, which has a column for each small model, from the `speed` table's Markdown. */
export function withHeadline(readme, speed) {
  const lines = speed.match(/^\|.*/gm).map((line) => line.slice(2, -2).split(' | '));
  const figure = (row, mode) => {
    const ratio = Number.parseFloat(lines.find((cells) => cells[0] === row && cells[1] === mode)?.at(-3));
    return ratio ? ` ${ratio.toFixed(ratio < 10 ? 1 : 0)}× |` : ' |';
  };
  return readme.replace(/^\| (with `jit`|eager) \|.*/gm, (_, label) => {
    const figures = Object.keys(WORKLOADS).map((row) => figure(row, label === 'eager' ? 'eager' : 'compiled'));
    return `| ${label} |${figures.join('')}`;
  });
}
