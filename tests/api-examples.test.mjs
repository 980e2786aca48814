// The examples in the API reference run, and print what their comments say.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { listFiles, readText, root, updateFile } from '../scripts/lib/files.mjs';
import { programsOf } from './manual.mjs';

const sources = listFiles('js').map(readText).join('\n');
const examples = Array.from(sources.matchAll(/^ \* @example\s+\* ```js\r?\n(.*?)^ \* ```/gms), ([, code]) =>
  code.replace(/^ \* ?/gm, ''),
);

test('every example in a doc comment is marked js, and says what it prints', () => {
  assert.equal(examples.length, sources.match(/@example/g).length);
  for (const code of examples) assert.match(code, /^ *console\.log\(.*\); \/\/ /m);
});

test("they run after the example on the reference's first page, each in a block of its own", () => {
  const page = 'build/api-examples.md';
  const blocks = examples.map((code) => `\`\`\`js\n{\n${code}}\n\`\`\``);
  updateFile(page, [readText('web/api/introduction.md'), ...blocks].join('\n'));
  const [input, ...others] = programsOf(page);
  assert.deepEqual(others, [], 'an example imports the package again');
  execFileSync(process.execPath, ['--input-type=module'], { cwd: root, input });
});
