// Idle tensors leave the engine for JS, and come back when they are used.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { assertFails, held } from './support.mjs';

const MiB = 2 ** 20;

function makeGarbage(bytes) {
  const piece = wg.ones([MiB / 16]);
  for (let made = 0; made < bytes; made += MiB / 4) piece.add(1);
}

test('a loop that never disposes and never yields runs in a bounded heap', () => {
  makeGarbage(1024 * MiB);
  assert.ok(wg.memory().heapBytes < 160 * MiB, `${wg.memory().heapBytes} bytes of heap`);
});

test('so does a loop of scalars, and one of views of a large tensor', () => {
  const large = wg.zeros([2048, 2048]);
  for (let i = 0; i < 150_000; i++) large.transpose(0, 1).select(0, 5).select(0, 7).add(1);
  assert.ok(wg.memory().tensors < 300_000, `${wg.memory().tensors} tensors`);
  assert.ok(wg.memory().heapBytes < 200 * MiB);
});

test('what is still referenced keeps its values, layout, key, name and gradient', () => {
  const named = wg.tensor(
    [
      [1, 2, 3],
      [4, 5, 6],
    ],
    { name: 'näme', requiresGrad: true, dtype: 'float64' },
  );
  const kept = [
    named,
    named.transpose(0, 1).flip(0),
    wg.tensor(7).expand([1000, 3]),
    wg.tensor([true]),
    wg.zeros([0, 2]),
  ];
  const look = () => kept.map((t) => [t.toArray(), t.dtype, t.key, t.name, t.requiresGrad]);
  const before = look();
  for (let round = 0; round < 2; round++) {
    makeGarbage(128 * MiB);
    const { tensors } = wg.memory();
    assert.deepEqual(look(), before);
    assert.ok(wg.memory().tensors >= tensors + kept.length, 'they had left the engine');
  }
});

test('a tape keeps its tensors through sweeps', () => {
  const x = wg.tensor(3, { requiresGrad: true });
  const tape = new wg.Tape();
  const y = tape.run(() => x.mul(x));
  makeGarbage(128 * MiB);
  assert.equal(tape.backward(y).get(x).item(), 6);
  assert.equal(y.trace.op, 'mul');
});

test('a spilled tensor can be disposed of', () => {
  const x = wg.tensor([1, 2]);
  makeGarbage(128 * MiB);
  x.dispose();
  assertFails(() => x.data(), 'Disposed');
});

test('reading many spilled tensors does not pile them up again', () => {
  const kept = Array.from({ length: 300 }, (_, i) => wg.full([MiB / 4], i));
  makeGarbage(128 * MiB);
  wg.resetPeakMemory();
  for (const [i, tensor] of kept.entries()) assert.equal(tensor.data()[5], i);
  wg.scope(() => kept.map((tensor) => tensor.max()));
  assert.ok(wg.memory().peakBytes < 160 * MiB, `${wg.memory().peakBytes} bytes at the peak`);
});

test('weights that are used in rotation settle in the engine', () => {
  const weights = Array.from({ length: 100 }, (_, i) => wg.full([MiB / 4], i));
  const pass = () => weights.map((weight) => wg.scope(() => weight.max().item()));
  for (let round = 0; round < 5; round++) pass();
  assert.ok(wg.memory().bytes >= 100 * MiB);
  assert.deepEqual(pass(), [...weights.keys()]);
  for (const weight of weights) weight.dispose();
});

test('tensors with several handles are spilled too', () => {
  const x = wg.tensor(new Float32Array(MiB / 16), { requiresGrad: true });
  makeGarbage(256 * MiB);
  wg.resetPeakMemory();
  const { bytes } = wg.memory();
  for (let i = 0; i < 200; i++) {
    const tape = new wg.Tape();
    const y = tape.run(() => x.exp().add(x.sin()).square().sum());
    tape.backward(y);
    tape.operations();
    tape.dispose();
  }
  assert.ok(wg.memory().peakBytes - bytes < 100 * MiB, `${wg.memory().peakBytes - bytes} bytes more at the peak`);
});

test('disposing of a tensor that has come back frees its storage', () => {
  const x = wg.zeros([MiB]);
  makeGarbage(128 * MiB);
  x.data();
  const { bytes } = wg.memory();
  x.dispose();
  assert.equal(wg.memory().bytes, bytes - 4 * MiB);
});

// ---- Inside a scope ----

const SIZES = [3, 1000];
const spillScope = () => makeGarbage(256 * MiB);

/** Runs `make` in a scope whose tensors are then spilled, and gives what it gave. */
function spiltScope(make) {
  return wg.scope(() => {
    const made = make();
    spillScope();
    return made;
  });
}

test('a long scope is bounded, and still frees all that it made', () => {
  const outer = wg.buffer(wg.arange(1000));
  spillScope();
  const lost = [];
  wg.scope(() => {
    lost.push(...SIZES.map((size) => wg.ones([size])), outer.slice(0, 1));
    wg.resetPeakMemory();
    makeGarbage(1024 * MiB);
    assert.ok(wg.memory().peakBytes < 256 * MiB, `${wg.memory().peakBytes} bytes at the peak`);
  });
  const before = held();
  wg.scope(() => {
    const back = [...SIZES.map((size) => wg.ones([size])), outer.slice(0, 1)];
    lost.push(...back, back[1].slice(0, 5), outer.slice(0, 2));
    spillScope();
    const sums = back.map((tensor) => tensor.sum().item());
    assert.deepEqual(sums, [3, 1000, 499_500]);
  });
  assert.deepEqual(held(), before);
  for (const tensor of lost) {
    assertFails(() => wg.keep(tensor).data(), 'Disposed');
    assert.equal(String(tensor), 'Tensor(disposed)');
    tensor.dispose();
  }
});

test('what a scope returns or keeps outlives it, spilled or not', () => {
  for (const size of SIZES) {
    const shared = wg.buffer(wg.full([size], 4));
    const kept = [];
    const returned = wg.scope(() => {
      const inner = spiltScope(() => [wg.full([size], 1), shared.flip(0)]);
      kept.push(wg.keep(wg.full([size], 2)), wg.full([size], 3));
      spillScope();
      wg.keep(kept[1]);
      return inner;
    });
    const means = [...returned, ...kept].map((tensor) => tensor.mean().item());
    assert.deepEqual(means, [1, 4, 2, 3]);
  }
});

test('so does what a compiled function or a custom rule closes over', () => {
  for (const size of SIZES) {
    const compiled = spiltScope(() => {
      const constant = wg.full([size], 2);
      const f = wg.jit((x) => {
        const product = x.mul(constant.sum());
        spillScope();
        return product;
      });
      f(wg.tensor(1));
      return f;
    });
    assert.equal(compiled(wg.tensor([1])).item(), 2 * size);

    const scaled = (x) => {
      const factor = wg.full([size], 3);
      const y = wg.customOp({ forward: (t) => t.mul(1), backward: (g) => [g.mul(factor.sum())] })(x);
      spillScope();
      return y;
    };
    assert.equal(wg.grad(scaled)(1).item(), 3 * size);
  }
});

test("a loop in a transform's callback is bounded where nothing records it", () => {
  const busy = (x) => {
    makeGarbage(512 * MiB);
    return x.square().sum();
  };
  const x = wg.tensor([3]);
  const results = [wg.grad(busy), wg.vmap(busy), wg.jit(busy), (t) => wg.jvp(busy, [t], [1])[1]].map((f) => {
    wg.resetPeakMemory();
    const result = f(x).item();
    assert.ok(wg.memory().peakBytes < 256 * MiB, `${wg.memory().peakBytes} bytes at the peak`);
    return result;
  });
  assert.deepEqual(results, [6, 9, 9, 6]);
});

test("a sweep does not make a custom op's input look like a closure", () => {
  const forward = (x) => {
    for (let i = 0; i < 256; i++) wg.tensor(new Float32Array(MiB / 4));
    return x.square();
  };
  const square = wg.customOp({ forward, backward: (g, [x]) => [g.mul(x).mul(2)] });
  assert.equal(wg.grad(wg.checkpoint(square))(3).item(), 6);
});
