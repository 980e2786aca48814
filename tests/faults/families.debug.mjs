// All that a family may have, in the one that sample/ adds to the debug build.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { checkNoError, wasm } from '../../dist/engine/engine.js';
import { op } from '../../dist/ops/call.js';
import { describeOps } from '../../dist/ops/signature.js';
import { sample } from '../../dist/wasm/families.js';
import { linker } from '../../dist/wasm/family.js';
import { adder, CHUNKS, countWith, dataOf } from '../threads/linking.mjs';
import { withHelp } from '../threads/workload.mjs';

await wg.init({ threads: 3 });
const link = linker(sample, { factor: () => 100 });
const cube = op('cube', link);
const hasCube = () => describeOps().some(({ name }) => name === 'cube');
const digits = Array.from({ length: CHUNKS }, (_, chunk) => (chunk ? String(chunk * 100).length : 0));

test('a family that finds no room leaves nothing, and adds its ops at the next try', () => {
  const x = wg.tensor(2);
  const before = wasm.allocated_bytes();
  wasm.doom_allocation(1);
  assert.throws(() => cube(x), { kind: 'OutOfMemory', op: 'cube' });
  assert.deepEqual([wasm.allocated_bytes(), hasCube()], [before, false]);
  assert.deepEqual([cube(x).item(), hasCube()], [8, true]);
});

test('its op works under every transform, and in a tensor program', () => {
  const slopes = wg.jit(wg.vmap(wg.grad(wg.checkpoint((x) => cube(x).add(x)))));
  assert.deepEqual(slopes(wg.tensor([1, 2])).toArray(), [4, 13]);
  assert.equal(
    wg
      .grad(wg.grad((x) => cube(x)))(2)
      .item(),
    12,
  );
  const backward = wg.parseProgram('input x: []\ny = cube(x)').backward();
  assert.equal(backward.run({ x: 2 })[backward.gradients.x].item(), 12);
});

test("the workers run its op's loop, alone and fused", () => {
  const x = wg.randint(-9, 9, [2 ** 20]).to('float32');
  const expected = x.mul(x).mul(x).data();
  for (const f of [cube, wg.jit((x) => cube(x.neg()).neg())]) assert.deepEqual(withHelp(() => f(x)).data(), expected);
});

test('the workers run its own task, and see what its import gave', () => {
  const own = link('test');
  own.ask_for_factor();
  assert.deepEqual(withHelp(() => countWith((counts) => own.count_digits(counts, CHUNKS))).toArray(), digits);
});

test('it links code that calls it back, on the workers too, and frees that', () => {
  const bytes = wg.tensor(adder(7, { inner: true }));
  const run = (length) =>
    countWith((counts) => link('test').run_code(dataOf(bytes), length, counts, CHUNKS) || checkNoError('test'));
  assert.deepEqual(
    withHelp(() => run(bytes.size)).toArray(),
    digits.map((count) => count + 7),
  );
  const before = wasm.allocated_bytes();
  wg.scope(() => {
    run(bytes.size);
    assert.throws(() => run(bytes.size - 1), /CompileError/);
  });
  assert.equal(wasm.allocated_bytes(), before);
});
