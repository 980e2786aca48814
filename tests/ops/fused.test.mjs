// Ops with fused kernels against plain ops in float64, at sizes that span several of the kernels' blocks.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as wg from 'wengert';
import { noiseLike } from './harness/calls.mjs';
import { assertClose, assertSameTensors, toleranceOf } from './harness/compare.mjs';
import { withoutLeaks } from './harness/memory.mjs';

await wg.init();

const noise = (shape, seed) => noiseLike({ shape, dtype: 'float32' }, seed);
const widened = (tensors) => tensors.map((tensor) => tensor.to('float64'));

/** The output of `f`, and then its gradients. */
function resultsOf(f, inputs) {
  const [y, pullback] = wg.vjp(f, ...inputs);
  return [y, ...pullback(noise(y.shape, 100).to(y.dtype))];
}

/** An element of a long sum is as exact as its terms are large, so the tolerance goes by the largest of a tensor. */
function assertAlike(actual, expected, what) {
  assert.deepEqual(actual.shape, expected.shape, what);
  const largest = expected.abs().max().item();
  const [a, b] = widened([actual, expected]).map((tensor) => tensor.div(largest).data());
  assertClose(a, b, toleranceOf(actual.dtype), `${what} in ${actual.dtype}`);
}

function agrees(name, shapes, fused, plain) {
  it(`${name} of ${shapes.map((shape) => `[${shape}]`).join(', ')}`, () =>
    withoutLeaks(() => {
      const inputs = shapes.map(noise);
      const expected = resultsOf(plain, widened(inputs));
      for (const given of [inputs, widened(inputs)])
        for (const [i, result] of resultsOf(fused, given).entries()) assertAlike(result, expected[i], `result ${i}`);

      // Forward mode goes through the op's own decomposition, and reverse mode through its kernels.
      const tangents = widened(shapes.map((shape, i) => noise(shape, 200 + i)));
      const [y, pushed] = wg.jvp(fused, widened(inputs), tangents);
      const pulled = tangents.map((tangent, i) =>
        tangent
          .mul(expected[i + 1])
          .sum()
          .item(),
      );
      const dot = pushed.mul(noise(y.shape, 100)).sum().item();
      assertClose([dot], [pulled.reduce((sum, term) => sum + term)], 1e-10, '<c, J t>');
    }));
}

/** What each tap of a square window sees: [taps, batch, channels, rows, columns]. */
function tapsOf(x, size, { stride = 1, padding = 0, dilation = 1 }, filler) {
  const padded = x.pad(Array(4).fill(padding), { value: filler });
  const along = (t, dim, tap) => t.slice(dim, tap * dilation, t.shape[dim] - (size - 1 - tap) * dilation, stride);
  return wg.stack(
    Array.from({ length: size * size }, (_, i) => along(along(padded, 2, Math.floor(i / size)), 3, i % size)),
  );
}

function plainConvolution(x, w, b, { groups = 1, ...settings }) {
  const taps = tapsOf(x, w.shape[2], settings, 0);
  const [count, batch, , rows, columns] = taps.shape;
  const patches = taps.permute([1, 2, 0, 3, 4]).reshape([batch, groups, -1, rows * columns]);
  const y = w.reshape([groups, -1, w.shape[1] * count]).matmul(patches);
  return y.reshape([batch, -1, rows, columns]).add(b.reshape([-1, 1, 1]));
}

describe('convolution', () => {
  for (const [x, w, options] of [
    [[9, 3, 29, 31], [13, 3, 3, 3], { padding: 1 }],
    [[3, 41, 9, 7], [67, 41, 3, 3], { padding: 1, stride: 2 }],
    [[2, 10, 17, 19], [6, 5, 5, 5], { padding: 3, dilation: 2, groups: 2 }],
    [[5, 19, 23, 21], [19, 1, 3, 3], { padding: 1, groups: 19 }],
    [[5, 11, 23, 21], [11, 1, 5, 5], { padding: 2, stride: 2, groups: 11 }],
    [[2, 3, 33, 35], [7, 3, 4, 4], { stride: 4 }],
  ]) {
    agrees(
      'conv2d',
      [x, w, [w[0]]],
      (...inputs) => wg.conv2d(...inputs, options),
      (...inputs) => plainConvolution(...inputs, options),
    );
  }
});

describe('pooling', () => {
  for (const [shape, size, options] of [
    [[3, 7, 29, 31], 2, { stride: 2 }],
    [[4, 6, 18, 21], 3, { stride: 2, padding: 1 }],
  ]) {
    agrees(
      'maxPool2d',
      [shape],
      (x) => wg.maxPool2d(x, size, options),
      (x) => tapsOf(x, size, options, -Infinity).max(0),
    );
    agrees(
      'avgPool2d',
      [shape],
      (x) => wg.avgPool2d(x, size, options),
      (x) => tapsOf(x, size, options, 0).mean(0),
    );
  }
});

describe('normalising', () => {
  const overRms = (x, dims) => x.div(x.square().mean(dims, { keepdim: true }).add(1e-5).sqrt());
  const standard = (x, dims) => overRms(x.sub(x.mean(dims, { keepdim: true })), dims);
  const byChannel = (z, w, b) => z.mul(w.reshape([-1, 1])).add(b.reshape([-1, 1]));
  for (const [rows, width] of [
    [203, 63],
    [11, 2051],
  ]) {
    const shapes = [[rows, width], [width], [width]];
    agrees(
      'layerNorm',
      shapes,
      (x, w, b) => wg.layerNorm(x, width, w, b),
      (x, w, b) => standard(x, -1).mul(w).add(b),
    );
    agrees(
      'rmsNorm',
      shapes.slice(0, 2),
      (x, w) => wg.rmsNorm(x, width, w, { eps: 1e-5 }),
      (x, w) => overRms(x, -1).mul(w),
    );
  }
  const shapes = [[13, 6, 523], [6], [6]];
  agrees(
    'batchNorm',
    shapes,
    (x, w, b) => wg.batchNorm(x, null, null, w, b, { training: true }),
    (x, w, b) => byChannel(standard(x, [0, 2]), w, b),
  );
  agrees(
    'groupNorm',
    shapes,
    (x, w, b) => wg.groupNorm(x, 3, w, b),
    (x, w, b) => byChannel(standard(x.reshape([13, 3, -1]), -1).reshape(x.shape), w, b),
  );
});

describe('gelu', () => {
  const gates = {
    none: (x) => x.mul(Math.SQRT1_2).erf(),
    tanh: (x) =>
      x
        .pow(3)
        .mul(0.044715)
        .add(x)
        .mul(Math.sqrt(2 / Math.PI))
        .tanh(),
  };
  for (const [approximate, gate] of Object.entries(gates))
    agrees(
      approximate,
      [[4099]],
      (x) => wg.gelu(x.mul(8), { approximate }),
      (x) => gate(x.mul(8)).add(1).mul(x).mul(4),
    );
});

describe('attention', () => {
  const swapped = (x) => x.transpose(1, 2);
  const triangle = (rows, columns) => wg.arange(columns).le(wg.arange(rows).unsqueeze(1));
  const plain = (q, k, v, allowed) =>
    wg
      .where(allowed, q.matmul(k.transpose(-1, -2)).div(Math.sqrt(q.shape.at(-1))), -Infinity)
      .softmax(-1)
      .matmul(v);

  for (const [batch, queries, keys, heads, features, values] of [
    [3, 61, 61, 3, 21, 21],
    [1, 1063, 1063, 1, 9, 5],
    [2, 37, 1301, 2, 7, 67],
    [1, 301, 45, 2, 130, 3],
  ]) {
    const shapes = [
      [batch, queries, heads, features],
      [batch, keys, heads, features],
      [batch, keys, heads, values],
    ];
    const sparse = () => noise([batch, 1, queries, keys], 50).gt(0);
    for (const [name, options, allowed] of [
      ['causal', () => ({ isCausal: true }), () => triangle(queries, keys)],
      ['masked', () => ({ attnMask: sparse() }), sparse],
    ]) {
      agrees(
        name,
        shapes,
        (...inputs) => wg.scaledDotProductAttention(...inputs.map(swapped), options()),
        (...inputs) => plain(...inputs.map(swapped), allowed()),
      );
    }
  }

  const seeded =
    (f) =>
    (...inputs) => {
      wg.manualSeed(5);
      return f(...inputs);
    };
  const dropping = (q, k, v, attnMask) => wg.scaledDotProductAttention(q, k, v, { attnMask, dropoutP: 0.3 });
  function plainDropping(q, k, v, mask = 0) {
    const scores = q.matmul(k.transpose(-1, -2)).div(Math.sqrt(q.shape.at(-1)));
    return scores.add(mask).softmax(-1).dropout(0.3).matmul(v);
  }
  const small = [
    [3, 2, 9, 4],
    [3, 2, 7, 4],
    [3, 2, 7, 3],
    [3, 1, 1, 7],
  ];
  for (const shapes of [
    small,
    [
      [2, 3, 37, 5],
      [2, 3, 1101, 5],
      [2, 3, 1101, 6],
      [37, 1101],
    ],
    [
      [2, 5],
      [7, 5],
      [7, 3],
    ],
    [
      [9, 5],
      [7, 5],
      [2, 7, 3],
    ],
  ])
    agrees('dropout and a mask that learns', shapes, seeded(dropping), seeded(plainDropping));

  const slope = (f) =>
    wg.grad((...inputs) =>
      f(...inputs)
        .square()
        .sum(),
    );
  for (const [name, transform] of Object.entries({
    vmap: (f) => wg.vmap(f),
    'vmap of grad': (f) => wg.vmap(slope(f)),
    checkpoint: (f) => wg.checkpoint(f),
  }))
    agrees(`dropout under ${name}`, small, seeded(transform(dropping)), seeded(transform(plainDropping)));

  it('drops the same weights under jit and for each row of a Jacobian, and others at the next call', () =>
    withoutLeaks(() => {
      const inputs = small.map(noise);
      const compiled = wg.jit(slope(dropping));
      const first = seeded(compiled)(...inputs);
      assertAlike(first, seeded(slope(plainDropping))(...inputs), 'jit');
      assert.notDeepEqual(compiled(...inputs).data(), first.data());
      compiled.dispose();
      const [fused, expected] = [dropping, plainDropping].map((f) => seeded(wg.jacrev(f))(...inputs));
      assertAlike(fused, expected, 'jacrev');
    }));

  it('drops the same weights in both directions of a backward program', () =>
    withoutLeaks(() => {
      const text = 'input x: [2, 9, 4]\ny = sum(square(scaledDotProductAttention(x, x, x, dropoutP = 0.3)))';
      const x = noise([2, 9, 4], 0);
      const { d_x: dx } = seeded(() => wg.parseProgram(String(wg.parseProgram(text).backward())).run({ x }))();
      assertAlike(dx, seeded(slope((x) => plainDropping(x, x, x)))(x), 'dx');
    }));

  it('tells the lowest float from -Infinity in a mask', () =>
    withoutLeaks(() => {
      const [q, v] = [wg.ones([3, 1]), wg.tensor([[1], [2], [6]])];
      const lowest = -3.4028234663852886e38;
      const attnMask = wg.tensor([[lowest, lowest, lowest], [lowest, -3e38, -Infinity], Array(3).fill(-Infinity)]);
      assertClose(wg.scaledDotProductAttention(q, q, v, { attnMask }).data(), [3, 2, 0], 1e-6, 'y');
    }));

  it('lets a NaN that a query may not see reach it, as plain ops do', () =>
    withoutLeaks(() => {
      const [q, k, v] = [0, 1, 2].map((seed) => noise([40, 3], seed));
      const inputs = [q, k, wg.where(wg.arange(40).eq(39).unsqueeze(1), wg.tensor([NaN, 1, 1]), v)];
      const fused = resultsOf((...qkv) => wg.scaledDotProductAttention(...qkv, { isCausal: true }), inputs);
      assertSameTensors(
        fused,
        resultsOf((...qkv) => plain(...qkv, triangle(40, 40)), inputs),
        'attention',
      );
    }));

  it('keeps no matrix of scores, in either direction, even under vmap', () =>
    withoutLeaks(() => {
      const length = 2048;
      const options = { isCausal: true, attnMask: noise([length], 1), dropoutP: 0.1 };
      const gradient = wg.grad((x) => wg.scaledDotProductAttention(x, x, x, options).sum());
      const x = noise([2, length, 4], 0);
      wg.resetPeakMemory();
      const before = wg.memory().bytes;
      wg.vmap(gradient)(x);
      assert.ok(wg.memory().peakBytes - before < length * length);
    }));
});
