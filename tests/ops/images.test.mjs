// What the records of the image and indexing ops cannot say: state, layers, and gradients that are PyTorch's own.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { assertClose, assertSameTensors } from './harness/compare.mjs';

await wg.init();

const { nn } = wg;
const ids = (values) => wg.tensor(values, { dtype: 'int32' });
const grid = (...shape) =>
  wg
    .arange(shape.reduce((a, b) => a * b))
    .to('float32')
    .reshape(shape);
const assertSame = (actual, expected, what = 'it') => assertSameTensors([actual].flat(), [expected].flat(), what);

test('of several elements that replace one, the last stays, and each gets the gradient', () => {
  const [y, pullback] = wg.vjp((x, src) => x.scatter(0, [1, 1], src), wg.zeros([3]), wg.tensor([5, 7]));
  assert.deepEqual(y.toArray(), [0, 7, 0]);
  assert.deepEqual(
    pullback(wg.tensor([1, 2, 3])).map((g) => g.toArray()),
    [
      [1, 0, 3],
      [2, 2],
    ],
  );
});

test('a scattered product has its second derivatives at zeros', () => {
  for (const values of [
    [0, 2, 3],
    [0, 0, 3],
    [0, 0, 0],
  ]) {
    const scattered = (src) => wg.ones([1]).scatterReduce(0, [0, 0, 0], src, 'prod').sum();
    const plain = (src) => src.select(0, 0).mul(src.select(0, 1)).mul(src.select(0, 2));
    assertSame(wg.hessian(scattered)(wg.tensor(values)), wg.hessian(plain)(wg.tensor(values)));
  }
});

test('indexPut takes entries that broadcast, and masks', () => {
  const x = wg.zeros([2, 3]);
  assert.deepEqual(x.indexPut([ids([[0], [1]]), [0, -1]], 1).toArray(), [
    [1, 0, 1],
    [1, 0, 1],
  ]);
  assert.deepEqual(x.indexPut([grid(2, 3).gt(3)], wg.tensor([8, 9])).toArray(), [
    [0, 0, 0],
    [0, 8, 9],
  ]);
  assert.deepEqual(x.indexPut([[true, false], 2], 5, { accumulate: true }).toArray(), [
    [0, 0, 5],
    [0, 0, 0],
  ]);
  assert.throws(() => x.indexPut([[true]], 1), { kind: 'Shape', op: 'indexPut' });
  assert.throws(() => x.indexPut([wg.ones([1])], 1), { kind: 'DType', op: 'indexPut' });
  assert.throws(() => wg.jit((t) => t.indexPut([t.gt(0)], 1))(x), { kind: 'Trace' });
});

test("scaleGradByFreq divides a row's gradient by its count", () => {
  const total = (table) =>
    wg
      .embedding(
        [
          [0, 2],
          [2, 2],
        ],
        table,
        { scaleGradByFreq: true },
      )
      .sum();
  const [value, gradient] = wg.valueAndGrad(total)(grid(3, 1));
  assertClose([value.item(), ...gradient.data()], [6, 1, 0, 1], 1e-6, 'it');
});

// ---- Writing a few rows of state under jit ----

const WRITES = {
  indexCopy: (cache, at, row) => cache.indexCopy(1, at, row),
  indexAdd: (cache, at, row) => cache.indexAdd(1, at, row),
  scatter: (cache, at, row) => cache.scatter(1, at.expand(row.shape), row),
  indexPut: (cache, at, row) => cache.indexPut([[0, 1], at], row.squeeze(1)),
  sliceScatter: (cache, _, row) => cache.sliceScatter(row, 1, 2, 3),
};

const USES = {
  'the state is read': (cache, next) => [cache.assign(next()), cache.sum(1)][1],
  'the new value is read': (cache, next) => ((value) => [cache.assign(value), value.sum(1)][1])(next()),
  'it is written twice': (cache, next) => [cache.assign(next()), cache.assign(next()), cache.sum(1)][2],
  'the old value is read before': (cache, next) => [cache.sum(1), cache.assign(next())][0],
  'the old value is read after': (cache, next) => ((old) => [cache.assign(next()), old.sum(1)][1])(cache.detach()),
  'the new value is returned': (cache, next) => ((value) => [cache.assign(value), value][1])(next()),
  'the new value is dropped': (cache, next) => [next().sum(1), cache.assign(cache.neg())][0],
  'the state then changes again': (cache, next) => [cache.assign(next()), cache.assign(cache.neg()), cache.sum(1)][2],
};

for (const [name, write] of Object.entries(WRITES)) {
  test(`${name} into state gives under jit what it gives eagerly, and a failure undoes it`, () => {
    for (const [what, use] of Object.entries(USES)) {
      const [eager, compiled] = [wg.buffer(grid(2, 8, 3)), wg.buffer(grid(2, 8, 3))];
      const step = (cache) => (at, row, pick) => use(cache, () => write(cache, at, row)).indexSelect(0, pick);
      const fast = wg.jit(step(compiled));
      const snapshot = compiled.detach();
      for (const at of [5, 0, 5]) {
        const args = [ids([at]), wg.randn([2, 1, 3]), ids([1])];
        assertSame(fast(...args), step(eager)(...args), what);
        assert.throws(() => fast(...args.with(1, args[1].neg()).with(2, ids([2]))), { kind: 'Index' });
        assertSame(compiled.detach(), eager.detach(), what);
      }
      assertSame(snapshot, grid(2, 8, 3), what);
    }
  });

  test(`${name} into state needs no room for a copy under jit`, () => {
    const cache = wg.buffer(wg.zeros([2, 4096, 32]));
    const args = [ids([7]), wg.ones([2, 1, 32])];
    const step = wg.jit((at, row) => [cache.assign(write(cache, at, row)), cache.indexSelect(1, at)][1]);
    const { ops: rows } = wg.profile(() => step(...args));
    assert.deepEqual(
      rows.map((row) => row.op).filter((op) => /write|scatter/.test(op)),
      ['overwrite'],
    );
    assert.equal(cache.sum().item(), 64);
  });
}

test('a write in place may take its rows, or its argument, from the state itself', () => {
  const cache = wg.buffer(grid(8));
  wg.jit(() => void cache.assign(cache.indexCopy(0, [1, 2], cache.slice(0, 0, 2))))();
  assert.deepEqual(cache.toArray(), [0, 0, 1, 3, 4, 5, 6, 7]);
  const step = wg.jit((old) => [cache.assign(cache.indexCopy(0, [0], wg.tensor([9]))), old.sum()][1]);
  assert.deepEqual([step(cache.detach()).item(), cache.sum().item()], [26, 35]);
});

// ---- CTC ----

test('after logSoftmax, ctcLoss has the true gradient, and refuses a second one', () => {
  const loss = (x) => wg.ctcLoss(x.logSoftmax(2), [1, 1, 2, 3], [6, 4], [3, 1]);
  const x = wg.randn([6, 2, 4], { dtype: 'float64' });
  const step = wg.randn(x.shape, { dtype: 'float64' }).mul(1e-6);
  const difference = loss(x.add(step))
    .sub(loss(x.sub(step)))
    .mul(5e5);
  assertClose(wg.grad(loss)(x).mul(step).sum().mul(1e6).data(), difference.data(), 1e-6, 'the slope');
  assert.throws(() => wg.hessian(loss)(x), { kind: 'NotDerived', message: /no second derivative/ });
  assert.throws(() => wg.grad((t) => wg.grad(loss)(t).square().sum())(x), { kind: 'NotDerived' });
});

// ---- Layers ----

test('each layer is its op with its settings, and so is its clone', () => {
  const x = wg.randn([2, 4, 4, 6]);
  const window = { stride: 2, padding: 1, ceilMode: true };
  const layers = [
    [new nn.Upsample({ size: [3, 7], mode: 'bicubic' }), x.interpolate([3, 7], { mode: 'bicubic' })],
    [new nn.MaxPool2d(3, { ...window, returnIndices: true }), x.maxPool2d(3, { ...window, returnIndices: true })],
    [new nn.MaxPool1d(2, { dilation: 2 }), wg.maxPool1d(x, 2, { dilation: 2 })],
    [
      new nn.AvgPool3d(3, { ...window, countIncludePad: false }),
      wg.avgPool3d(x, 3, { ...window, countIncludePad: false }),
    ],
    [new nn.AdaptiveAvgPool2d([null, 1]), x.mean(3, { keepdim: true })],
    [new nn.AdaptiveMaxPool2d([2, 3]), x.maxPool2d(2)],
    [new nn.ConstantPad1d([1, -1], 3), x.pad([1, -1], { value: 3 })],
    [new nn.ReflectionPad2d(2), x.pad([2, 2, 2, 2], { mode: 'reflect' })],
    [new nn.LocalResponseNorm(3, { alpha: 1 }), wg.localResponseNorm(x, 3, { alpha: 1 })],
    [new nn.InstanceNorm3d(2), wg.instanceNorm(x.unsqueeze(0)).squeeze(0)],
    [new nn.Sequential(new nn.PixelShuffle(2), new nn.PixelUnshuffle(2)), x],
    [new nn.Sequential(new nn.Unfold(2, { stride: 2 }), new nn.Fold([4, 6], 2, { stride: 2 })), x],
  ];
  for (const [layer, expected] of layers) assertSame(layer.clone().forward(x), expected, layer.constructor.name);
  const volume = new nn.Conv3d(2, 3, [3, 1, 2], { padding: [1, 0, 2], paddingMode: 'circular' });
  assertSame(volume.forward(x), wg.conv3d(x.pad([2, 2, 0, 0, 1, 1], { mode: 'circular' }), volume.weight, volume.bias));
  const back = new nn.ConvTranspose3d(2, 3, 2, { stride: 2 });
  assertSame(back.forward(x), wg.convTranspose3d(x, back.weight, back.bias, { stride: 2 }));
  const args = [wg.randn([4, 1, 3]).logSoftmax(2), [[0, 1]], [4], [2]];
  assertSame(new nn.CTCLoss({ blank: 2 }).forward(...args), wg.ctcLoss(...args, { blank: 2 }));
});

test("an instance norm keeps the batch's mean of its examples' statistics, and evaluates by them", () => {
  const norm = new nn.InstanceNorm1d(1, { trackRunningStats: true, momentum: 0.5, eps: 0 });
  wg.jit((x) => norm.forward(x))(wg.tensor([[[0, 2]], [[3, 7]]]));
  assert.deepEqual([norm.running_mean.item(), norm.running_var.item()], [1.5, 3]);
  assertClose(
    norm
      .eval()
      .forward(wg.tensor([[4.5]]))
      .data(),
    [Math.sqrt(3)],
    1e-6,
    'the output',
  );
});

test('indexPut refuses a hole among its ids, which would shift the others to an earlier dim', () => {
  const ids = Object.assign([], { 1: [0] });
  assert.throws(() => wg.indexPut(wg.zeros([2, 2]), ids, 1), { kind: 'Argument', op: 'indexPut' });
});
