// The pages of the manual, and the code in them.
import fs from 'node:fs';
import path from 'node:path';
import { listFiles, readText } from '../scripts/lib/files.mjs';

export const PAGES = ['README.md', ...listFiles('docs').filter((file) => file.endsWith('.md'))];

const anchorsOf = (file) =>
  Array.from(fs.readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

/** The links and pictures that lead nowhere, in a folder that holds the pages: the checkout, or the installed package. */
export const brokenLinks = (folder) =>
  PAGES.flatMap((page) => {
    const source = path.join(folder, page);
    return [...fs.readFileSync(source, 'utf8').matchAll(/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? path.join(path.dirname(source), file) : source;
        return !fs.existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`);
  });

/** The page whose blocks may be headed with a file's name, and then make up a project. */
export const PROJECT_PAGE = 'docs/bundlers.md';

/** A page's fenced blocks, as `{ language, file, code }`. */
export const blocksOf = (page) =>
  Array.from(readText(page).matchAll(/^ *```(\w*) ?(\S*)\r?\n(.*?)^ *```/gms), ([, language, file, code]) => ({
    language,
    file,
    code,
  }));

const IMPORT = "import * as wg from 'wengert';";

/** The blocks that stand by themselves. */
export const examplesOf = (page) => blocksOf(page).filter(({ file }) => !(file && page === PROJECT_PAGE));

/** A line that says what it prints: its indent, what it logs, and the value in its comment. */
export const PRINTS = /^( *)console\.log\((.*)\); \/\/ (.*)$/gm;

/** Turns each `console.log(x); // value` into an assertion. One in a `catch` might never run, so each must be reached. */
function withAssertions(program) {
  let count = 0;
  const checked = program.replace(
    PRINTS,
    (_, indent, value, expected) => `${indent}assert.deepEqual(${value}, ${expected}), reachedLines.add(${count++});`,
  );
  return `import assert from 'node:assert/strict';
    const reachedLines = new Set();
    ${IMPORT}${checked}
    assert.ok(${count}, 'no example says what it prints');
    assert.equal(reachedLines.size, ${count}, 'a line that says what it prints was not reached');`;
}

/** A page's examples as modules that check themselves. Each runs from one import of the package to the next. */
export function programsOf(page) {
  const code = examplesOf(page).flatMap(({ language, code }) => (language === 'js' ? code : []));
  return code.join('\n').split(IMPORT).filter(Boolean).map(withAssertions);
}
