// The pages of the manual, and the code in them.
import { listFiles, readText } from '../scripts/lib/files.mjs';

export const PAGES = ['README.md', ...listFiles('docs').filter((file) => file.endsWith('.md'))];

/** The page whose blocks may be headed with a file's name, and then make up a project. */
export const PROJECT_PAGE = 'docs/bundlers.md';

/** A page's fenced blocks, as `{ language, file, code }`. */
export const blocksOf = (page) =>
  Array.from(readText(page).matchAll(/^ *```(\w*) ?(\S*)\r?\n(.*?)^ *```/gms), ([, language, file, code]) => ({
    language,
    file,
    code,
  }));
