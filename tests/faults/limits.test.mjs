// Each limit lets the largest case through, and refuses the next before it has begun the work.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { assertFails, tidyTest } from '../engine/support.mjs';

const LITTLE = 2 ** 20;
const untouchable = () => assert.fail('the work has started');

function assertRefused(work, message) {
  const { bytes } = wg.memory();
  wg.resetPeakMemory();
  assertFails(work, 'Limit', message);
  assert.ok(wg.memory().peakBytes - bytes < LITTLE, `${work} took ${wg.memory().peakBytes - bytes} bytes first`);
}

const nested = (depth, value) => Array.from({ length: depth }).reduce((inner) => [inner], value);
/** A tensor of any size, in the storage of a scalar. */
const vast = (...shape) => wg.tensor(1).expand(shape);

tidyTest('8 dimensions', () => {
  const x = wg.tensor(nested(8, 1));
  assert.equal(x.add(x).ndim, 8);
  const nine = Array(9).fill(1);
  for (const work of [
    () => wg.tensor(nested(9, 1)),
    () => wg.tensor([1], { shape: nine }),
    () => wg.zeros(nine),
    () => x.reshape(nine),
    () => x.unsqueeze(0),
    () => wg.stack([x, x]),
    () => x.to('int32').oneHot(2),
    () => wg.embedding(x.to('int32'), wg.ones([2, 2])),
    () => wg.vmap((row) => row.unsqueeze(0))(x),
    () => wg.jacrev(wg.sin)(x),
    () => wg.hessian(wg.sin)(wg.ones([2, 2, 4, 4])),
  ])
    assertRefused(work, /8/);
});

tidyTest('2 GiB a tensor', () => {
  assert.equal(vast(2 ** 29).size, 2 ** 29);
  const [row, column] = [vast(1, 2 ** 15), vast(2 ** 15, 1)];
  const unread = Object.defineProperty(Array(2 ** 15).fill(0), 1, { get: untouchable });
  for (const work of [
    () => wg.zeros([2 ** 29 + 1]),
    () => wg.randn([2 ** 28 + 1], { dtype: 'float64' }),
    () => wg.arange(2 ** 30),
    () => wg.linspace(0, 1, 2 ** 30),
    () => wg.randperm(2 ** 30),
    () => wg.eye(2 ** 15),
    () => wg.tensor(Array(2 ** 15).fill(unread)),
    () => vast(2 ** 29).to('float64'),
    () => row.add(column),
    () => column.matmul(row),
    () => wg.einsum('ia,aj->ij', column, row),
    () => wg.cat([vast(2 ** 29), vast(1)]),
    () => row.repeat([2 ** 15, 1]),
    () => row.pad([0, 0, 0, 2 ** 15]),
    () => wg.tensor([0], { dtype: 'int32' }).oneHot(2 ** 30),
    () => wg.conv2d(vast(1, 1, 2 ** 10, 2 ** 10), vast(2 ** 10, 1, 1, 1)),
    () => wg.interpolate(vast(1, 1, 2, 2), { scaleFactor: 2 ** 15 }),
    () => wg.vmap((one) => one.add(row))(column),
    () => wg.jit((a, b) => a.add(b))(row, column),
    () => wg.jacrev((x) => x)(row),
    () => new wg.nn.Linear(2 ** 15, 2 ** 15),
    () => new wg.nn.Embedding(2 ** 15, 2 ** 15),
    () => wg.parseProgram('input x: [32768, 1]\ny = x @ transpose(x, 0, 1)').run({ x: column }),
  ])
    assertRefused(work, /2 GiB/);
});

tidyTest('work that would fill the memory of JS', () => {
  assertRefused(() => vast(2 ** 14, 2 ** 14).toArray(), /data\(\)/);
  assertRefused(() => wg.zeros([2 ** 28, 0]).toArray(), /data\(\)/);
  assert.deepEqual(wg.zeros([0, 2 ** 14, 2 ** 14]).toArray(), []);
  assertRefused(() => wg.gradcheck(untouchable, [vast(2 ** 24)]), /elements/);
  assertFails(() => wg.gradcheck(untouchable, Array(1e6).fill(1)), 'Argument', /length 1000000/);
  assertFails(() => wg.jvp(untouchable, Array(1e6).fill(1), []), 'Argument', /length 1000000/);
  assertFails(() => new wg.nn.LSTM(1, 1, { numLayers: 1e9 }), 'Argument', /numLayers/);
});

test('4 GiB of heap', async () => {
  const fresh = await import('../../dist/init.js?again');
  await assert.rejects(fresh.init({ maxMemory: 2 ** 32 + 1 }), { kind: 'Argument', message: /maxMemory/ });
});

tidyTest('1 MiB of program text', () => {
  const padded = (bytes) => 'x = 1 #'.padEnd(bytes, ' ');
  assert.deepEqual(wg.parseProgram(padded(2 ** 20)).names, ['x']);
  assertRefused(() => wg.parseProgram(padded(2 ** 20 + 1)), /1 MiB/);
  assertRefused(() => wg.parseProgram(`${padded(2 ** 20 - 1)}é`), /1 MiB/);
});

tidyTest('256 levels in an expression', () => {
  for (const nest of [(n) => `${'('.repeat(n)}1${')'.repeat(n)}`, (n) => `${'sin('.repeat(n)}1${')'.repeat(n)}`]) {
    assert.equal(wg.parseProgram(`x = ${nest(255)}`).run().x.size, 1);
    for (const depth of [257, 100_000]) assertRefused(() => wg.parseProgram(`x = ${nest(depth)}`), /256/);
  }
});

tidyTest('256 levels in a tree', () => {
  const x = wg.tensor(1);
  assert.deepEqual(wg.tree.leaves(nested(256, x)), [x]);
  const loop = { x };
  loop.self = loop;
  for (const tree of [nested(257, x), nested(100_000, x), loop]) {
    assertRefused(() => wg.tree.map(untouchable, tree), /256/);
    for (const transform of [wg.grad, wg.jacfwd, wg.vmap, wg.jit])
      assertRefused(() => transform(untouchable)(tree), /256/);
  }
});
