// Making and reading tensors, and what bad input gets.
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import * as wg from 'wengert';
import { assertClose, assertFails, tidyTest } from './support.mjs';

tidyTest('data gives the dtype that holds it', () => {
  const cases = [
    [3, 'float32', 3],
    [true, 'bool', true],
    [
      [
        [1, 2],
        [3, 4],
      ],
      'float32',
      [
        [1, 2],
        [3, 4],
      ],
    ],
    [[true, false], 'bool', [true, false]],
    [[true, 2], 'float32', [1, 2]],
    [[], 'float32', []],
    [[[], []], 'float32', [[], []]],
    [Float64Array.of(0.1), 'float64', [0.1]],
    [Int8Array.of(-3), 'int32', [-3]],
    [Uint16Array.of(65535), 'int32', [65535]],
    [Uint8ClampedArray.of(255), 'uint8', [255]],
    [Uint32Array.of(7), 'int32', [7]],
    [Uint32Array.of(2 ** 31), 'float64', [2 ** 31]],
    [BigInt64Array.of(-5n), 'int32', [-5]],
    [[Uint8Array.of(1), Uint8Array.of(2)], 'uint8', [[1], [2]]],
    [new Float32Array(Float32Array.of(1, 2, 3).buffer, 4, 2), 'float32', [2, 3]],
  ];
  for (const [data, dtype, values] of cases) {
    const t = wg.tensor(data);
    assert.deepEqual([t.dtype, t.toArray()], [dtype, values]);
  }
});

tidyTest('options give a shape, a dtype, a name and a gradient', () => {
  const t = wg.tensor([1.9, -1.9, 3, 4], { shape: [-1, 2], dtype: 'int32', name: '<b>' });
  assert.deepEqual([t.shape, t.ndim, t.size, t.name, t.requiresGrad, t.trace], [[2, 2], 2, 4, '<b>', false, null]);
  assert.deepEqual(t.data(), Int32Array.of(1, -1, 3, 4));
  assert.equal(wg.tensor(1, { requiresGrad: true }).requiresGrad, true);
  assert.notEqual(wg.tensor(1).key, wg.tensor(1).key);
  assert.deepEqual(wg.tensor([0, NaN, 2], { dtype: 'bool' }).toArray(), [false, true, true]);
});

tidyTest('a tensor shares nothing with the arrays on either side', () => {
  const source = Float32Array.of(1, 2);
  const t = wg.tensor(source);
  source[0] = 9;
  t.data()[1] = 9;
  assert.deepEqual(t.toArray(), [1, 2]);
  assert.throws(() => t.shape.push(1), TypeError);
});

tidyTest('bad data names its place', () => {
  const cyclic = [];
  cyclic.push(cyclic);
  assertFails(() => wg.tensor([[1, 2], [3]]), 'Shape', { op: 'tensor' }, /ragged.*\[2, 2\].*data\[1\] is \[3\]/);
  assertFails(() => wg.tensor([1, [2]]), 'Shape', /data\[1\]/);
  assertFails(() => wg.tensor([[1], 2]), 'Shape', /data\[1\] is 2/);
  assertFails(() => wg.tensor([1, '2']), 'Argument', /data\[1\].*"2"/);
  assertFails(() => wg.tensor(new Array(3)), 'Argument', /undefined/);
  assertFails(() => wg.tensor([wg.tensor(1)]), 'Argument', /stack/);
  assertFails(() => wg.tensor(cyclic), 'Limit');
  assertFails(() => wg.tensor(new Array(2 ** 32 - 1)), 'Limit');
  assertFails(() => wg.tensor([1, 2, 3], { shape: [2, 2] }), 'Shape', /3 elements.*\[2, 2\]/);
  assertFails(() => wg.tensor([1, 2], { shape: [-1, -2] }), 'Shape');
  assertFails(() => wg.tensor([1], { shape: [-1, -1] }), 'Shape');
  assertFails(() => wg.tensor([256], { dtype: 'uint8' }), 'DType', /256/);
  assertFails(() => wg.tensor([NaN], { dtype: 'int32' }), 'DType');
  assertFails(() => wg.tensor(BigInt64Array.of(2n ** 60n + 1n)), 'DType');
  assertFails(() => wg.tensor([1], { dtype: 'int32', requiresGrad: true }), 'DType');
  assertFails(() => wg.tensor(1, { dtype: 'float16' }), 'Argument', /'float32'/);
  assertFails(() => wg.tensor(1, { requires_grad: true }), 'Argument', /requires_grad/);
  assertFails(() => wg.tensor([1, 2], [2]), 'Argument');
  assertFails(() => new wg.Tensor(1, 8), 'Argument');
});

tidyTest('errors name the op and the values', () => {
  const x = wg.ones([2, 3]);
  assertFails(() => x.add(wg.ones([4])), 'Shape', { op: 'add' }, /\[2, 3\] and \[4\]/);
  assertFails(() => x.matmul(x), 'Shape', { op: 'matmul' }, /\[2, 3\] and \[2, 3\]/);
  assertFails(() => x.matmul(wg.ones([3], { dtype: 'float64' })), 'DType', /float32.*float64/);
  assertFails(() => x.sum(2), 'Index', { op: 'sum' }, /dim 2/);
  assertFails(() => wg.crossEntropy(x, [0, 3]), 'Index', { op: 'crossEntropy' }, /index 3/);
  assertFails(() => wg.crossEntropy(x, wg.tensor([0, 1])), 'DType', /int32/);
  assertFails(() => wg.embedding(wg.tensor([0]), x), 'DType', { op: 'embedding' });
  assertFails(() => wg.mseLoss(wg.ones([3, 1]), wg.ones([3])), 'Shape', /\[3, 1\].*\[3\]/);
  assertFails(() => x.sum(0, true), 'Argument', /surplus.*sum\(x, dim\?, \{ keepdim, dtype \}\)/);
  assertFails(() => x.sum({ axis: 0 }), 'Argument', /"axis"/);
  assertFails(() => x.add([1, 2, 3]), 'Argument', /wg\.tensor/);
  assertFails(() => wg.zeros([2 ** 20, 2 ** 20]), 'Limit', /2 GiB/);
  assertFails(() => wg.zeros(Array(9).fill(1)), 'Limit');
  assertFails(() => x.item(), 'Shape', /\[2, 3\]/);
});

tidyTest('slips fail loudly', () => {
  const x = wg.tensor(3);
  assertFails(() => x * 2, 'Argument', /mul\(\).*item\(\)/);
  assertFails(() => x < 1, 'Argument');
  assertFails(() => x.backward(), 'Argument', /wg\.grad.*Tape/);
});

tidyTest('numbers take the dtype of the tensor beside them', () => {
  const bytes = wg.tensor(Uint8Array.of(200));
  const dtypes = [
    bytes.add(1),
    bytes.mul(0.5),
    bytes.div(256),
    bytes.gt(0).add(1),
    wg.add(1, 2),
    wg.tensor(1, { dtype: 'float64' }).add(wg.ones([1])),
  ];
  assert.deepEqual(
    dtypes.map((t) => t.dtype),
    ['uint8', 'float32', 'float32', 'int32', 'float32', 'float32'],
  );
  assert.equal(bytes.lt(300).item(), true);
  assert.equal(wg.tensor(1, { dtype: 'float64' }).mul(0.1).item(), 0.1);
});

tidyTest('tensors print readably', () => {
  const x = wg.tensor(
    [
      [1, 2.5],
      [NaN, 1 / 3],
    ],
    { name: 'x', requiresGrad: true },
  );
  assert.equal(
    String(x),
    'Tensor([[1, 2.5],\n        [NaN, 0.33333]], shape: [2, 2], dtype: float32, name: "x", requiresGrad)',
  );
  assert.equal(inspect(wg.arange(1000)), 'Tensor([0, 1, 2, ..., 997, 998, 999], shape: [1000], dtype: int32)');
  x.dispose();
  assert.equal(`${x}`, 'Tensor(disposed)');
});

tidyTest('state is written by assign, and what was taken of it stays', () => {
  const p = wg.parameter([1, 2], { name: 'p' });
  const [before, key] = [p.detach(), p.key];
  const tape = new wg.Tape();
  const y = tape.run(() => p.square().sum());
  p.assign(wg.tensor([5, 6], { dtype: 'float64' }));
  assertClose(before, [1, 2]);
  assertClose(tape.backward(y).get(p), [2, 4]);
  assert.deepEqual([p.toArray(), p.dtype, p.key, p.name, p.requiresGrad], [[5, 6], 'float32', key, 'p', true]);
  assertClose(p.assign(0), [0, 0]);
  assertFails(() => p.assign(wg.ones([3])), 'Shape', /\[2\].*\[3\]/);
  assertFails(() => wg.parameter(Int32Array.of(1)), 'DType');
  p.dispose();
  p.dispose();
  assertFails(() => p.add(1), 'Disposed');
});

tidyTest('a seed fixes the random numbers', () => {
  const draw = (seed) => {
    wg.manualSeed(seed);
    return [wg.randn([5]).toArray(), wg.randn([5]).toArray()];
  };
  assert.deepEqual(draw(7), draw(7));
  assert.notDeepEqual(draw(7), draw(8));
  assert.notDeepEqual(...draw(7));
});

tidyTest('a tensor refuses to be copied without its values', () => {
  const layer = new wg.nn.Linear(1, 1);
  for (const value of [layer.stateDict(), layer.parameters(), [wg.tensor(1)]]) {
    assertFails(() => JSON.stringify(value), 'Argument', /saveSafetensors/);
    assert.throws(() => structuredClone(value), /saveSafetensors/);
  }
  layer.dispose();
});

tidyTest('a tensor that left by a side door is named, with the call that freed it', () => {
  const w = wg.parameter(1);
  const sgd = new wg.optim.SGD({ w });
  let [logits, named] = [];
  sgd.minimize(() => {
    [logits, named] = [w.mul(2), wg.tensor(1, { name: 'mask' })];
    return logits.square();
  });
  assertFails(() => logits.argmax(), 'Disposed', { op: 'argmax' }, /inside minimize\(\).*wg\.aux.*keep\(\)/);
  assertFails(() => named.item(), 'Disposed', /"mask" was made inside minimize/);
  wg.scope(() => {
    logits = wg.tensor(1);
    logits.dispose();
  });
  assertFails(() => logits.item(), 'Disposed', /by dispose\(\)/);
  for (const part of [w, sgd]) part.dispose();
});
