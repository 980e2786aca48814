// The engine's ops, the records, the package's exports and the manual all list the same things.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { linkEveryOp } from '../../dist/ops/families.js';
import { describeOps } from '../../dist/ops/signature.js';
import { OPS_PAGE, withCurrentTables } from '../../scripts/lib/op-tables.mjs';
import { asList, callOf, exported, paramsOf } from './harness/calls.mjs';
import { assertSameTensors } from './harness/compare.mjs';
import { fixtureFile } from './harness/fixtures.mjs';
import { inputsOf, mapInputs } from './harness/inputs.mjs';
import { families, records } from './harness/records.mjs';
import { hasTails, withDtype } from './harness/samples.mjs';

await wg.init();
const inCore = new Set(describeOps().map((op) => op.name));
linkEveryOp('test');

const namesOf = (items) => items.map((item) => item.name).sort();

test('each op has one record', () => {
  assert.deepEqual(namesOf(records), namesOf(describeOps()));
});

test('each record has a reference, and a case that leaves SIMD tails', () => {
  assert.deepEqual(namesOf(records.filter((record) => !record.torch === !record.distribution)), []);
  assert.deepEqual(namesOf(records.filter((record) => !record.cases.some(hasTails))), []);
});

test('each option is given in some case', () => {
  const untried = records.flatMap(({ name, cases, edges = [] }) => {
    const given = [...cases, ...edges].flatMap((args) => Object.keys(args.at(-1) ?? {}));
    const options = paramsOf({ name }).filter((param) => param.presence === 'named');
    return options.filter((option) => !given.includes(option.name)).map((option) => `${name}: ${option.name}`);
  });
  assert.deepEqual(untried, []);
});

test('no fixture has lost its record', () => {
  const stored = families
    .map(fixtureFile)
    .filter(fs.existsSync)
    .flatMap((file) => Object.keys(JSON.parse(fs.readFileSync(file, 'utf8'))));
  assert.deepEqual(stored.sort(), namesOf(records.filter((record) => record.torch)));
});

test('the public ops are exported, and the internal ones are not', () => {
  for (const { name, isInternal } of records) assert.equal(exported.has(name), !isInternal, name);
});

/** The first tensor of a call, and the rest. That tensor may stand in a list, or after einsum's spec. */
function asMethodCall(args) {
  const at = args.findIndex((arg) => arg instanceof wg.Tensor || arg?.[0] instanceof wg.Tensor);
  return Array.isArray(args[at]) ? [args[at][0], args.with(at, args[at].slice(1))] : [args[at], args.toSpliced(at, 1)];
}

test('each public op that takes a tensor is a method of the first, apart from where, full and those of a family', () => {
  for (const record of records.filter(({ isInternal }) => !isInternal)) {
    const args = withDtype(record.cases[0], 'float32');
    const isMethod = inputsOf(args).length > 0 && inCore.has(record.name) && !['where', 'full'].includes(record.name);
    const method = Object.getOwnPropertyDescriptor(wg.Tensor.prototype, record.name)?.value;
    assert.equal(typeof method === 'function', isMethod, record.name);
    if (!isMethod) continue;
    const { f, draw } = callOf(record, args);
    const inputs = draw();
    const [self, rest] = asMethodCall(mapInputs(args, (_, i) => inputs[i]));
    const [actual, expected] = [() => asList(self[record.name](...rest)), () => f(...inputs)].map((run) => {
      wg.manualSeed(0);
      return run();
    });
    assertSameTensors(actual, expected, record.name, 0);
  }
});

test('the tables in docs/ops.md are current', () => {
  const page = fs.readFileSync(OPS_PAGE, 'utf8').replaceAll('\r\n', '\n');
  assert.ok(page === withCurrentTables(page), 'They are stale. Run npm run update:ops');
});
