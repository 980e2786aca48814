// An argument means the same by position and by name, in JS and in text.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { linkEveryOp } from '../../dist/ops/families.js';
import { asList, functionOf, paramsOf, tensorOf } from './harness/calls.mjs';
import { assertSameTensors } from './harness/compare.mjs';
import { inputsOf, mapInputs } from './harness/inputs.mjs';
import { records } from './harness/records.mjs';
import { samplesOf } from './harness/samples.mjs';

await wg.init();
linkEveryOp('test');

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

test('an option that is seldom given leaves the plain call as it was', () => {
  const x = wg.tensor([1, 2], { requiresGrad: true });
  const tape = new wg.Tape();
  tape.run(() => [x.add(x, { alpha: null }), x.add(x, { alpha: 2 }), x.var({ unbiased: true })]);
  assert.deepEqual(
    tape.operations().map(({ op, attributes }) => [op, attributes]),
    [
      ['add', {}],
      ['add', { alpha: 2 }],
      ['var', { keepdim: false, correction: 1 }],
    ],
  );
  assert.throws(() => x.add(x, { beta: 1 }), /Its options are alpha/);
  assert.throws(() => wg.parseProgram('y = add(1, 2, beta=1)'), /The call is add\(a, b, alpha=\)/);
});

test('a selection by values has a gradient inside a checkpoint', () => {
  const positives = (x) => x.maskedSelect(x.gt(0)).square().sum();
  assert.deepEqual(
    wg
      .grad(wg.checkpoint(positives))(wg.tensor([1, -2, 3]))
      .toArray(),
    [2, 0, 6],
  );
  assert.deepEqual(
    wg
      .grad((x) => x.unique().sum())(wg.tensor([3, 1, 3]))
      .toArray(),
    [1, 1, 0],
  );
});

test('an op that makes a tensor takes requiresGrad', () => {
  const x = wg.full([2], 3, { requiresGrad: true, dtype: 'float64' });
  assert.deepEqual([x.requiresGrad, x.dtype, x.trace], [true, 'float64', null]);
  assert.deepEqual(wg.randnLike(x, { requiresGrad: true }).requiresGrad, true);
  assert.equal(wg.zeros([2], { requiresGrad: false }).requiresGrad, false);
  assert.throws(() => wg.arange(3, { requiresGrad: true }), { kind: 'DType', op: 'arange' });
  assert.throws(() => wg.ones([2], { requiresGrad: 1 }), { kind: 'Argument', op: 'ones' });
});
