// A heap that is full, of garbage or in earnest.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as turn } from 'node:timers/promises';
import * as wg from 'wengert';

const MiB = 2 ** 20;
await wg.init({ maxMemory: 64 * MiB });
const { assertFails, held } = await import('./support.mjs');

const floats = (bytes, value) => wg.full([bytes / 4], value);

/** Gives the buffers that it took to fill the heap. */
function fill(bytes) {
  const buffers = [];
  assertFails(() => {
    for (;;) wg.scope(() => void buffers.push(wg.buffer(floats(bytes, buffers.length))));
  }, 'OutOfMemory');
  return buffers;
}

const disposeOf = (all) => {
  for (const one of all) one.dispose();
};

test('garbage is swept before the heap counts as full, in a scope or not', () => {
  const wasteful = () => {
    const kept = floats(16 * MiB, 7);
    for (let i = 0; i < 10; i++)
      assert.equal(
        floats(24 * MiB, i)
          .max()
          .item(),
        i,
      );
    assert.equal(kept.add(kept).min().item(), 14);
  };
  wasteful();
  wg.scope(wasteful);
});

test("a call's own operands are not swept from under it", () => {
  const parts = [1, 2, 3].map((value) => floats(8 * MiB, value));
  for (let round = 0; round < 5; round++) {
    floats(24 * MiB, 0);
    assert.equal(wg.cat(parts).mean().item(), 2);
  }
  const pair = [floats(32 * MiB, 1), floats(32 * MiB, 2)];
  assertFails(() => wg.add(...pair), 'OutOfMemory');
  const values = pair.map((tensor) => tensor.max().item());
  assert.deepEqual(values, [1, 2]);
  disposeOf([...parts, ...pair]);
});

test('a request that no sweep could meet sweeps nothing', () => {
  const x = floats(MiB, 1);
  const before = held();
  assertFails(() => x.repeat([100]), 'OutOfMemory');
  assert.deepEqual(held(), before);
});

test('a program that holds on to every tensor is stopped too, and can go on', () => {
  const hoard = () => {
    const kept = [];
    assertFails(() => {
      while (kept.length < 400) kept.push(floats(8 * MiB, kept.length));
    }, 'OutOfMemory');
    assert.equal(kept[5].max().item(), 5);
  };
  wg.scope(hoard);
  for (let i = 0; i < 20; i++)
    assert.equal(
      floats(8 * MiB, i)
        .max()
        .item(),
      i,
    );
});

test('a full heap throws, keeps what it holds, and goes on', () => {
  disposeOf(fill(4 * MiB)); // which sweeps out what the other tests have left
  const before = held();
  for (const bytes of [4 * MiB, 512]) {
    const buffers = fill(bytes);
    disposeOf(buffers.splice(-3));
    for (const i of [0, buffers.length - 1]) assert.equal(buffers[i].data().at(-1), i);
    disposeOf(buffers);
    assert.deepEqual(held(), before);
    floats(16 * MiB, 1).dispose();
  }
});

test('what is forgotten goes before a small heap is full, if the program yields', async () => {
  const x = floats(MiB, 1);
  for (let i = 0; i < 300; i++) {
    assert.equal(wg.vjp((t) => t.exp().max(), x)[0].ndim, 0);
    await turn(1);
  }
});

test("a disposed tape's rules hold nothing, across awaits that never reach the event loop", async () => {
  const [x, p] = [floats(MiB, 1), wg.tensor(1, { requiresGrad: true })];
  const closure = async (i) => {
    const [scale, tape] = [x.mul(i), new wg.Tape()];
    const op = wg.customOp({ forward: (t) => t.exp(), backward: (g) => [g.mul(scale.max())] });
    const y = tape.run(() => op(p));
    await null;
    assert.equal(tape.gradient(y, p).item(), i);
    tape.dispose();
  };
  for (let i = 0; i < 1300; i++) await closure(i); // more than JS may hold of spilled tensors
});

test('idle plans make room, for other plans and for eager work', () => {
  const f = (x) =>
    x
      .expand([2 ** 18, x.size])
      .cumsum(0)
      .select(0, -1)
      .sum();
  const compiled = wg.jit(f);
  for (let round = 0; round < 2; round++) {
    for (let size = 1; size <= 12; size++) {
      for (const run of [compiled, f])
        assert.equal(
          wg.scope(() => run(wg.ones([size])).item()),
          size * 2 ** 18,
        );
    }
  }
  compiled.dispose();
});
