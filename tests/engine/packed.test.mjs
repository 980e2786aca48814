// Products whose weights a plan keeps in packed form.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, held, tidyTest } from './support.mjs';

const isPacked = (compiled, ...args) => String(compiled.plan(...args)).includes('packedLinear');

for (const dtype of ['float32', 'float64'])
  tidyTest(`a packed product has the bits of the plain one in ${dtype}`, () => {
    const noise = (...shape) => wg.randn(shape, { dtype });
    const [w, b] = [noise(67, 301), noise(67)].map((t) => wg.parameter(t));
    const constant = noise(301, 33);
    for (const f of [
      (x) => wg.linear(x, w, b).relu(),
      (x) => wg.linear(x.transpose(0, 1), w.slice(0, 3, 40), b.slice(0, 5, 6)),
      (x) => wg.linear(x.select(1, 2), w.slice(0, 0, 66, 2), b.slice(0, 0, 66, 2)),
      (x) => x.matmul(w.transpose(0, 1)),
      (x) => x.matmul(constant),
    ]) {
      const [compiled, x] = [wg.jit(f), noise(3, 7, 301)];
      assert.ok(isPacked(compiled, x), String(f));
      assertClose(compiled(x), f(x), 0);
      compiled.dispose();
    }
    for (const state of [w, b]) state.dispose();
  });

tidyTest('a packed weight follows every change to its parameter', () => {
  const layer = new wg.nn.Linear(40, 33);
  const sgd = new wg.optim.SGD(layer.parameters(), { lr: 0.1 });
  const x = wg.randn([5, 40]);
  const train = () => sgd.minimize(() => layer.forward(x).square().mean());
  const [infer, compiledTrain] = [wg.jit((x) => layer.forward(x)), wg.jit(train)];
  assert.ok(isPacked(infer, x));
  for (const change of [
    () => {},
    () => layer.weight.assign(wg.randn([33, 40])),
    train,
    compiledTrain,
    compiledTrain,
    () => layer.loadStateDict({ weight: wg.randn([33, 40]), bias: wg.randn([33]) }),
  ]) {
    change();
    assertClose(infer(x), layer.forward(x), 0);
  }
  for (const owner of [infer, compiledTrain, sgd, layer]) owner.dispose();
});

tidyTest('plans share a packed weight, which is live in each and goes with the last', () => {
  const [w, other, constant] = [
    wg.parameter(wg.randn([256, 256])),
    wg.parameter(wg.randn([256, 256])),
    wg.randn([256, 256]),
  ];
  const weightBytes = 4 * w.size;
  const inputs = [2, 3, 4, 5].map((rows) => wg.randn([rows, 256]));
  const layers = (x) => wg.linear(wg.linear(x, w).matmul(constant), w).matmul(constant);
  const [first, second] = [wg.jit(layers), wg.jit(layers)];
  const negate = () => wg.scope(() => void w.assign(w.neg()));
  negate(); // until now it shared its storage
  const before = held().bytes;
  const copies = () => Math.round((held().bytes - before) / weightBytes);
  const checkAll = (compiled, f) => {
    for (const x of inputs) wg.scope(() => assertClose(compiled(x), f(x), 0));
  };
  for (const compiled of [first, second, first]) {
    checkAll(compiled, layers);
    negate();
  }
  assert.equal(copies(), 2);
  first.dispose();
  checkAll(second, layers);

  // None of these is the same value as one that is kept already.
  const weights = [
    () => other,
    () => w.transpose(0, 1),
    () => w.mul(2),
    () => w.mul(3),
    () => w.add(3),
    () => constant.neg(),
  ];
  const all = (x) => wg.stack(weights.map((weight) => wg.linear(x, weight())));
  wg.scope(() => checkAll(wg.jit(all), all));
  second.dispose();
  assert.equal(copies(), 0);
  for (const state of [w, other]) state.dispose();
});

tidyTest('a plan that takes a gradient keeps no second copy of a weight', () => {
  const w = wg.parameter(wg.randn([33, 40]));
  const slope = wg.jit(wg.grad((x) => wg.linear(x, w).square().sum()));
  assert.ok(!isPacked(slope, wg.randn([5, 40])));
  for (const owner of [slope, w]) owner.dispose();
});
