// checkpoint, customOp, gradcheck and detectAnomaly.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { assertClose, assertFails, tidyTest } from './support.mjs';

const double = (data) => wg.tensor(data, { dtype: 'float64' });

tidyTest('64 layers in 8 checkpoints give the same gradients, dropout included, in under half the memory', () => {
  const layers = Array.from({ length: 64 }, () => new wg.nn.Linear(32, 32));
  const x = wg.randn([512, 32]);
  const measure = (wrap) => {
    const segment = wrap((h, first) =>
      layers.slice(first, first + 8).reduce((t, layer) => t.add(layer.forward(t).tanh().dropout(0.1)), h),
    );
    wg.manualSeed(3);
    wg.resetPeakMemory();
    const { bytes } = wg.memory();
    const gradients = wg.grad(() =>
      [0, 8, 16, 24, 32, 40, 48, 56]
        .reduce((h, first) => segment(h, first), x)
        .square()
        .mean(),
    )(layers);
    return [wg.memory().peakBytes - bytes, wg.tree.leaves(gradients).map((t) => t.data()), wg.rand([1]).item()];
  };
  const [[plain, ...expected], [saving, ...got]] = [measure((f) => f), measure(wg.checkpoint)];
  assert.deepEqual(got, expected);
  assert.ok(saving < plain / 2, `${saving} against ${plain}`);
  for (const layer of layers) layer.dispose();
});

tidyTest('a checkpoint is one node, whose replay sees the old values and writes nothing', () => {
  const [w, count, tape] = [wg.parameter(2), wg.buffer(1), new wg.Tape()];
  const x = wg.tensor(3, { requiresGrad: true });
  const f = wg.checkpoint((t) => {
    const before = t.mul(count).mul(w);
    count.assign(count.add(1));
    return before.mul(count).mul(0.5).mul(t);
  });
  const y = tape.run(() => f(x));
  w.assign(100);
  const [node, ...rest] = tape.operations();
  assert.deepEqual(
    [node.op, rest, new Set(node.saved.map(({ key }) => key))],
    ['checkpoint', [], new Set([x.key, w.key, count.key])],
  );
  assertClose(wg.stack(tape.gradient(y, [x, w])), [12, 9]);
  assert.equal(count.item(), 2);
  w.dispose();
  count.dispose();
});

tidyTest('a checkpoint changes no result of any transform', () => {
  const c = double([0.5, -1, 2]);
  const body = (wrap) => (x) => {
    const { a, b } = wrap((t) => ({ a: wrap(wg.sin)(t.mul(c)).mul(x), b: t.softmax(0), same: t }))(x.square());
    return a.mul(b).sum();
  };
  const [x, xs] = [double([1, 2, 0.3]), wg.randn([4, 3], { dtype: 'float64' })];
  const uses = [
    (f) => wg.hessian(f)(x),
    (f) => wg.jacfwd(wg.jacfwd(f))(x),
    (f) => wg.vmap(wg.grad(f))(xs),
    (f) => wg.grad((t) => wg.vmap(f)(t).sum())(xs),
  ];
  for (const use of uses) assertClose(use(body(wg.checkpoint)), use(body((f) => f)), 1e-12);
  assertClose(wg.grad(wg.checkpoint(wg.grad((t) => t.pow(3))))(2), 12);
  assertClose(wg.grad(wg.checkpoint((t) => t.detach().mul(2)))(2), 0);
});

// Its rules are not those of its forward, so a result shows which were used.
const scaled = wg.customOp({
  name: 'scaled',
  forward: (a, b) => a.mul(b),
  backward: (g, [a, b]) => [g.mul(b).mul(a), g.mul(100)],
  jvp: ([da, db], [a, b]) => da.mul(b).mul(a).add(db.mul(100)),
});

tidyTest("a custom op's rules hold under every transform", () => {
  const [a, b] = [wg.tensor([1, 2]), wg.tensor(3)];
  const total =
    (f) =>
    (...args) =>
      f(...args).sum();
  for (const f of [scaled, wg.checkpoint(scaled), wg.vmap(scaled, { inAxes: [0, null] })]) {
    const [da, db] = wg.grad(total(f), { argnums: [0, 1] })(a, b);
    assertClose(da, [3, 6]);
    assertClose(db, 200);
    assertClose(wg.jvp(f, [a, b], [1, null])[1], [3, 6]);
    assertClose(wg.jvp(f, [a, b], [null, 1])[1], [100, 100]);
    assertClose(wg.hessian(total(f))(a, b), [
      [3, 0],
      [0, 3],
    ]);
  }
  assertClose(wg.vmap(wg.grad(scaled), { inAxes: [0, null] })(a, b), [3, 6]);
  assert.equal(scaled(double(1), 0.1).item(), 0.1);
});

tidyTest('a custom op may compute in JS, and use its output in its rule', () => {
  const exp = wg.customOp({
    name: 'exp',
    forward: (x) => wg.tensor(x.data().map(Math.exp), { shape: x.shape }),
    backward: (g, _, y) => [g.mul(y)],
  });
  assertClose(wg.grad(wg.grad(wg.checkpoint(exp)))(1), Math.E);
  assert.ok(wg.gradcheck(exp, [wg.randn([3])]).ok);
});

tidyTest("a custom rule's answer is checked", () => {
  const by = (backward) =>
    wg.grad((x) =>
      wg
        .customOp({ name: 'mine', forward: (t) => t, backward })(x)
        .sum(),
    )(wg.ones([2]));
  assertFails(() => by((g) => g), 'Argument', { op: 'mine' }, /array/);
  assertFails(() => by(() => [wg.ones([3])]), 'Shape', /\[2\].*\[3\]/);
  assertFails(() => by(() => [undefined]), 'Argument');
  assertFails(() => by((g) => [g.matmul(wg.ones([3]))]), 'Shape', { op: 'matmul' });
  assert.equal(by((g) => [g.to('float64')]).dtype, 'float32');
});

tidyTest('gradcheck passes right rules and fails wrong ones', () => {
  const model = new wg.nn.Linear(3, 2);
  const right = wg.gradcheck(
    (m, x, s) => [m.forward(x).tanh().dropout(0.3).mul(s), x.argmax()],
    [model, wg.randn([2, 3]), 0.7],
  );
  assert.ok(right.ok && right.maxError < 1e-8, String(right.maxError));
  assert.equal(model.weight.dtype, 'float32');
  const wrong = wg.gradcheck(scaled, [wg.tensor([1, 2]), 3]);
  assert.ok(!wrong.ok && wrong.maxError > 1);
  assert.equal(wg.gradcheck(wg.sqrt, [-1]).ok, false);
  assertFails(() => wg.gradcheck(wg.argmax, [wg.ones([2])]), 'Argument');
  model.dispose();
});

tidyTest('detectAnomaly names the first op to make a NaN or an infinity', () => {
  const blames = (op, fn, ...more) => assertFails(() => wg.detectAnomaly(fn), 'NonFinite', { op }, ...more);
  const zeroAndOne = wg.tensor([1, 0]);
  blames('log', () => zeroAndOne.log().exp(), /infinity/);
  blames('sqrt', () => wg.tensor([NaN, -1]).sqrt(), /NaN/);
  blames('sub', () => wg.tensor(Infinity).sub(Infinity));
  blames('softmax', () => wg.full([2], -Infinity).softmax(0));
  blames('sqrt', () => wg.grad(wg.sqrt)(0), /derivative/);
  blames('sqrt', () => wg.jvp(wg.sqrt, [0], [1]), /derivative/);
  blames('sqrt', () => wg.grad(wg.checkpoint(wg.sqrt))(0), /derivative/);
  blames('sqrt', () => wg.vmap(wg.grad(wg.sqrt))(zeroAndOne), /derivative/);
  blames('log', () => wg.vmap(wg.log)(zeroAndOne));
  assert.equal(zeroAndOne.log().toArray()[1], -Infinity);
});

tidyTest('detectAnomaly lets pass what was there already, and what a composite hides', () => {
  const x = wg.randn([3, 3]);
  const masked = (t) =>
    t
      .maskedFill(wg.eye(3).gt(0), -Infinity)
      .softmax(1)
      .add(wg.scaledDotProductAttention(t, t, t, { isCausal: true }))
      .sum();
  assertClose(
    wg.detectAnomaly(() => wg.grad(masked)(x)),
    wg.grad(masked)(x),
    0,
  );
  assertClose(
    wg.detectAnomaly(() => wg.tensor([NaN, Infinity]).add(1)),
    [NaN, Infinity],
  );
  assertClose(
    wg.detectAnomaly(() => wg.grad((t) => wg.pow(0, t).add(t.sub(2).norm()))(2)),
    0,
  );
});

tidyTest('a custom rule may close over the tensors of the function that defines it', () => {
  const scaling = (by) =>
    wg.customOp({ name: 'scale', forward: (t) => t, backward: (g) => [g.mul(by)], jvp: ([v]) => v.mul(by) });
  const direct = (x) => scaling(wg.tensor(5))(x).sum();
  const nested = (x) => {
    const by = wg.tensor(5);
    return wg
      .vmap(wg.checkpoint((t) => scaling(by)(t)))(x)
      .sum();
  };
  const x = wg.ones([2]);
  for (const f of [direct, nested]) {
    const before = wg.memory().tensors;
    wg.scope(() => {
      for (const derive of [wg.grad, wg.jacfwd, wg.jacrev]) {
        for (const g of [derive(f), derive(wg.jit(f)), wg.jit(derive(f))]) assertClose(g(x), [5, 5]);
      }
      assertClose(wg.vjp(f, x)[1](1)[0], [5, 5]);
    });
    assert.equal(wg.memory().tensors, before);
  }
});

tidyTest('detectAnomaly judges a custom op by its output', () => {
  const run = (forward) => wg.detectAnomaly(() => wg.customOp({ name: 'root', forward })(-1));
  assertClose(
    run((x) => wg.where(x.gt(0), x.sqrt(), 0)),
    0,
  );
  assertFails(() => run(wg.sqrt), 'NonFinite', { op: 'root' });
});

const sineWith = (slope) =>
  wg.customOp({
    name: 'sine',
    forward: wg.sin,
    backward: (g, [x], y) => [slope(g, x, y)],
    jvp: ([v], [x], y) => slope(v, x, y),
  });

const SECOND_DERIVATIVES = [
  wg.hessian,
  (f) => wg.grad(wg.grad(f)),
  (f) => wg.jacfwd(wg.grad(f)),
  (f) => wg.grad((x) => wg.jvp(f, [x], [1])[1]),
  (f) => wg.grad(wg.checkpoint(wg.grad(f))),
  (f) => wg.grad(wg.grad(wg.checkpoint(f))),
];

tidyTest('a rule that computes from values which it reads has no derivative of its own', () => {
  const slopes = [
    (g, x) => g.mul(Math.cos(x.item())),
    (g, x) => g.mul(wg.tensor(x.data().map(Math.cos), { shape: x.shape })),
    (g, x) => g.mul(x.cos().toArray()),
    (g, _, y) => g.mul(Math.sqrt(1 - y.item() ** 2)),
  ];
  for (const sine of slopes.map(sineWith)) {
    assertClose(wg.grad(sine)(1), Math.cos(1));
    // Squared, the cotangent depends on x too, which must not pass for the rule's own use of it.
    for (const f of [sine, (x) => sine(x).square()])
      for (const twice of SECOND_DERIVATIVES) assertFails(() => twice(f)(1), 'NotDerived', { op: 'sine' }, /item\(\)/);
    // The outer derivative is by something that the rule did not read.
    assertClose(wg.grad((by) => wg.grad((x) => sine(x).mul(by))(1))(2), Math.cos(1));
  }
  const readsCotangent = sineWith((g, x) => x.cos().mul(g.item()));
  assertFails(() => wg.grad(wg.grad((x) => readsCotangent(x).square()))(1), 'NotDerived');
});

tidyTest('a rule that only logs keeps its derivatives', () => {
  const logged = [];
  const sine = sineWith((g, x, y) => {
    logged.push(x.item(), y.abs().max().item(), String(g));
    return g.mul(x.cos()).mul(1);
  });
  for (const twice of SECOND_DERIVATIVES) assertClose(twice(sine)(1), -Math.sin(1));
  assert.ok(logged.length);
  const spy = wg.customOp({ name: 'spy', forward: (x) => x, backward: (g, [x]) => [logged.push(x.item()) && g] });
  assertClose(wg.hessian((x) => spy(x).square())(1), 2);
});
