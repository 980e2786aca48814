// The examples in the manual run, and print what their comments say.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { readText, root } from '../scripts/lib/files.mjs';
import { brokenLinks, examplesOf, PAGES, programsOf } from './manual.mjs';

for (const page of PAGES) {
  test(`no example in ${page} escapes being run`, () => {
    for (const { language, code } of examplesOf(page))
      assert.doesNotMatch(language, /^(|javascript|typescript|[cm]js|tsx?|jsx)$/, `mark this js or text:\n${code}`);
  });

  for (const [i, input] of programsOf(page).entries()) {
    test(`program ${i + 1} of ${page}`, () => {
      execFileSync(process.execPath, ['--input-type=module'], { cwd: root, input });
    });
  }
}

test('every link between the pages leads somewhere, and the README lists them all', () => {
  assert.deepEqual(brokenLinks(root), []);
  for (const page of PAGES)
    assert.ok(page === 'README.md' || readText('README.md').includes(`(${page})`), `${page} is not listed`);
});

test('the page on errors names every kind', () => {
  const kinds = readText('dist/base/errors.d.ts')
    .match(/^export type \w+Kind =[^;]*/gm)
    .join()
    .match(/(?<=')\w+(?=')/g);
  assert.ok(kinds.includes('Shape') && kinds.includes('NoGradient'));
  assert.deepEqual(
    kinds.filter((kind) => !readText('docs/errors.md').includes(`\`${kind}\``)),
    [],
  );
});
