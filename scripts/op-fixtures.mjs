// Part of `npm run update:ops`: asks PyTorch about each record of tests/ops/records/ that is new or has changed, and
// writes tests/fixtures/ops/. PYTHON names an interpreter that has PyTorch 2.10.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { fixtureFile, hashOf, questionOf, toText } from '../tests/ops/harness/fixtures.mjs';
import { families, records } from '../tests/ops/harness/records.mjs';
import { Failure, main } from './lib/commands.mjs';
import { fromRoot, updateFile } from './lib/files.mjs';

function askPyTorch(questions) {
  const { status, stdout } = spawnSync(process.env.PYTHON ?? 'python3', [fromRoot('scripts/op-fixtures.py')], {
    input: JSON.stringify(questions),
    stdio: ['pipe', 'pipe', 'inherit'],
    maxBuffer: Infinity,
  });
  if (status !== 0) throw new Failure('PyTorch gave no answer. Is PYTHON an interpreter that has it?');
  return JSON.parse(stdout);
}

/** What is stored of each record of a family: the hash of its question, and the answers. */
function storedFor(family) {
  const file = fixtureFile(family);
  return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {};
}

function fixtureOf(question, answers) {
  const condensed = (answer, i) =>
    JSON.parse(JSON.stringify(answer, (_, value) => (value?.dtype ? toText(value, question.samples[i].kind) : value)));
  return { hash: hashOf(question), answers: answers.map(condensed) };
}

/** One line a sample, so that a diff shows which ones changed. */
const entryOf = (name, { hash, answers }) =>
  `"${name}": {"hash": "${hash}", "answers": [\n${answers.map((answer) => JSON.stringify(answer)).join(',\n')}\n]}`;

await main(() => {
  const asked = records.filter((record) => record.torch);
  const fixtures = Object.assign({}, ...families.map(storedFor));
  const stale = asked
    .map((record) => [record.name, questionOf(record)])
    .filter(([name, question]) => fixtures[name]?.hash !== hashOf(question));
  const answers = stale.length ? askPyTorch(Object.fromEntries(stale)) : {};
  for (const [name, question] of stale) fixtures[name] = fixtureOf(question, answers[name]);
  for (const family of families) {
    const entries = asked.filter((record) => record.family === family).map(({ name }) => entryOf(name, fixtures[name]));
    if (entries.length) updateFile(fileURLToPath(fixtureFile(family)), `{\n${entries.join(',\n')}\n}\n`);
  }
});
