// Exports give an address above 2 GiB as a negative number. So other suites run again here, with all below that taken.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { readAddress, wasm } from '../../dist/engine/engine.js';
import { TENSOR } from '../../dist/engine/layout.js';
import { linkEveryOp } from '../../dist/ops/families.js';
import { peek } from '../../dist/tensor/tensor.js';
import { CHECKS } from '../ops/checks/index.mjs';
import { callOf, signatureFor } from '../ops/harness/calls.mjs';
import { records } from '../ops/harness/records.mjs';
import { samplesOf } from '../ops/harness/samples.mjs';
import { assertFails, tidyTest } from './support.mjs';

const HIGH = 2 ** 31;

// Nothing writes to these blocks, so they take no memory. The small ones plug every gap.
for (const bytes of [2 ** 30, 2 ** 30, ...Array.from({ length: 64 }, (_, i) => 504 - 8 * i)]) {
  let tensor;
  do tensor = wasm.blank(0, bytes) >>> 0;
  while (bytes < 2 ** 30 && wasm.first_element(readAddress(tensor + TENSOR.storage)) >>> 0 < HIGH);
}
linkEveryOp('test');

test('a new tensor lies above 2 GiB, with its elements', () => {
  for (const size of [1, 10, 1000]) {
    const address = peek(wg.ones([size]));
    assert.ok(address > HIGH && readAddress(address + TENSOR.data) > HIGH);
  }
});

test('a heap of 4 GiB fills up, works at its very top, and goes on', () => {
  const blocks = [];
  for (const bytes of [2 ** 28, 2 ** 20]) {
    for (let block = wasm.blank(0, bytes); block; block = wasm.blank(0, bytes)) blocks.push(block);
    wasm.clear_error();
  }
  try {
    assert.ok(wg.memory().heapBytes > 2 ** 32 - 2 ** 21);
    assertFails(() => wg.zeros([2 ** 20]), 'OutOfMemory');
    for (const block of blocks.splice(-4)) wasm.release(block);
    const top = wg.arange(2 ** 19);
    assert.ok(readAddress(peek(top) + TENSOR.data) > 2 ** 32 - 2 ** 24);
    assert.equal(top.flip(0).slice(0, 0, 2).sum().item(), 2 ** 20 - 3);
  } finally {
    for (const block of blocks) wasm.release(block);
  }
});

const WANTED = ['PyTorch', 'adjoint identity', 'vmap', 'compiled gradients', 'seeding'];

tidyTest('every op, with its derivatives, batched and compiled', () => {
  for (const record of records) {
    for (const [index, { kind, args }] of samplesOf(record).slice(0, 3).entries()) {
      const sample = { record, class: signatureFor(record, args).class, kind, args, index, call: callOf(record, args) };
      for (const [name, conditions, check] of CHECKS)
        if (WANTED.includes(name) && conditions.every((holds) => holds(sample))) wg.scope(() => void check(sample));
    }
  }
});

test('spilling', () => {
  const kept = [3, 1000].map((size) => wg.tensor(wg.arange(size), { name: 'kept' }).flip(0));
  for (let i = 0; i < 100; i++) wg.zeros([2 ** 18]);
  assert.ok(!kept.some(peek), 'they have not been spilled');
  const firsts = kept.map((tensor) => tensor.data()[0]);
  assert.deepEqual(firsts, [2, 999]);
});

for (const suite of ['tensors', 'tape', 'subroutines', 'refusals', 'jit', 'codegen'])
  await import(`./${suite}.test.mjs`);
for (const suite of ['io/formats', 'io/training', 'training/optim']) await import(`../${suite}.test.mjs`);
