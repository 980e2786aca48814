// The examples in the manual run, and print what their comments say. A program runs from one import to the next.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { fromRoot, readText, root } from '../scripts/lib/files.mjs';
import { blocksOf, PAGES, PROJECT_PAGE } from './manual.mjs';

const IMPORT = "import * as wg from 'wengert';";

for (const page of PAGES) {
  const blocks = blocksOf(page).filter(({ file }) => !(file && page === PROJECT_PAGE));
  const code = blocks.flatMap(({ language, code }) => (language === 'js' ? code : [])).join('\n');
  const [stray, ...programs] = code.split(IMPORT);

  test(`no example in ${page} escapes being run`, () => {
    assert.equal(stray, '', `the first example must start with ${IMPORT}`);
    for (const { language, code } of blocks)
      assert.doesNotMatch(language, /^(|javascript|typescript|[cm]js|tsx?|jsx)$/, `mark this js or text:\n${code}`);
  });

  for (const [i, program] of programs.entries()) {
    test(`program ${i + 1} of ${page}`, () => {
      const checked = program.replace(/^( *)console\.log\((.*)\); \/\/ (.*)$/gm, '$1says($2, $3);');
      const count = checked.match(/^ *says\(/gm)?.length;
      assert.ok(count, 'no example says what it prints');
      // A line in a `catch` says nothing unless it is reached.
      const input = `import assert from 'node:assert/strict';
        const reached = new Set();
        const says = (value, expected) => reached.add(new Error().stack.split('\\n')[2]) && assert.deepEqual(value, expected);
        ${IMPORT}${checked}
        assert.equal(reached.size, ${count}, 'a line that says what it prints was not reached');`;
      execFileSync(process.execPath, ['--input-type=module'], { cwd: root, input });
    });
  }
}

const anchorsOf = (page) =>
  Array.from(readText(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link between the pages leads somewhere, and the README lists them all', () => {
  for (const page of PAGES) {
    for (const [link, file, anchor] of readText(page).matchAll(/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/g)) {
      const target = file ? path.join(path.dirname(page), file) : page;
      assert.ok(fs.existsSync(fromRoot(target)) && (!anchor || anchorsOf(target).includes(anchor)), `${page}: ${link}`);
    }
    assert.ok(page === 'README.md' || readText('README.md').includes(`(${page})`), `${page} is not listed`);
  }
});

test('the page on errors names every kind', () => {
  const kinds = readText('dist/errors.d.ts')
    .match(/^export type \w+Kind =[^;]*/gm)
    .join()
    .match(/(?<=')\w+(?=')/g);
  assert.ok(kinds.includes('Shape') && kinds.includes('NoGradient'));
  assert.deepEqual(
    kinds.filter((kind) => !readText('docs/errors.md').includes(`\`${kind}\``)),
    [],
  );
});
