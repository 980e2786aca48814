// An argument means the same by position and by name, in JS and in text.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { asList, functionOf, paramsOf, tensorOf } from './harness/calls.mjs';
import { assertSameTensors } from './harness/compare.mjs';
import { inputsOf, mapInputs } from './harness/inputs.mjs';
import { records } from './harness/records.mjs';
import { samplesOf } from './harness/samples.mjs';

await wg.init();

const isOptions = (value) => value?.constructor === Object;

test('the last positional argument of each case may be named, if it is optional or a dim, but not given twice', () => {
  let tried = 0;
  for (const record of records.filter(({ name }) => name !== 'einsum')) {
    for (const { args: sample } of samplesOf(record).filter(({ kind }) => kind === 'smooth')) {
      wg.scope(() => {
        const tensors = inputsOf(sample).map(tensorOf);
        const args = mapInputs(sample, (_, i) => tensors[i]);
        const options = isOptions(args.at(-1)) ? args.pop() : {};
        const run = (...given) => {
          wg.manualSeed(0);
          return asList(functionOf(record)(...given));
        };
        const expected = run(...args, options);
        const last = paramsOf(record).filter(({ presence }) => presence !== 'named')[args.length - 1];
        for (const key of args.at(-1) === null ? [] : (last?.keys ?? [])) {
          const named = { ...options, [key]: args.at(-1) };
          assertSameTensors(run(...args.slice(0, -1), named), expected, `${record.name}: ${key}`, 0);
          assert.throws(() => run(...args, named), { kind: 'Argument', message: /given twice/ });
          tried++;
        }
      });
    }
  }
  assert.ok(tried > 100, `only ${tried} calls were tried`);
});

const matrix = () => wg.arange(6, { dtype: 'float32' }).reshape([2, 3]);

test('a dim that is named leaves its place to the required arguments after it', () => {
  assertSameTensors([matrix().indexSelect([2], { dim: 1 })], [matrix().indexSelect(1, [2])], 'indexSelect', 0);
  assert.throws(() => matrix().indexSelect(1, [2], { dim: 1 }), /dim is given twice/);
  assert.throws(() => matrix().slice(1, { dim: 1 }), /dim is given twice/);
});

test("PyTorch's name and ours are one argument", () => {
  assert.deepEqual(matrix().unsqueeze(0).flatten({ startDim: 1 }).shape, [1, 6]);
  assert.throws(() => matrix().flatten({ start: 0, startDim: 0 }), /given twice/);
  const run = (call) => wg.parseProgram(`input x\ny = ${call}`).run({ x: matrix().unsqueeze(0) }).y;
  assert.deepEqual(run('flatten(x, start_dim=1)').shape, [1, 6]);
  assert.deepEqual(run('flatten(x, end=1)').shape, [2, 3]);
  assertSameTensors([run('norm(x, 1, 2)')], [run('norm(x, dim=2, p=1)')], 'norm', 0);
  assert.throws(() => run('flatten(x, 0, startDim=1)'), /given twice/);
});
