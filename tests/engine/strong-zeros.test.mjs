// With strongZeros, what the result does not use cannot spoil its derivative.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { tidyTest } from './support.mjs';

const STRONG = { strongZeros: true };
const f64 = (values) => wg.tensor(values, { dtype: 'float64' });
const numbers = (t) => Array.from(t.data(), (value) => value + 0);
const ramp = (...shape) =>
  wg
    .arange(shape.reduce((a, b) => a * b))
    .to('float64')
    .sin()
    .reshape(shape);
const root = (x) => wg.where(x.gt(0), x.sqrt(), x);

function assertClose(actual, expected) {
  assert.deepEqual(actual.shape, expected.shape);
  assert.ok(wg.allclose(actual, expected, { rtol: 1e-10, atol: 1e-12 }), `${actual} is not ${expected}`);
}

const CASES = {
  'a discarded branch': [(x) => root(x).sum(), [-1, 4], [1, 0.25]],
  'a clamped length': [(v) => v.square().sum().sqrt().clamp(1e-3), [0, 0], [0, 0]],
  logaddexp: [
    (x) => wg.logaddexp(wg.logaddexp(x.select(0, 0), x.select(0, 1)), x.select(0, 2)),
    [-Infinity, -Infinity, 0.5],
    [0, 0, 1],
  ],
  'an unused row of a softmax': [
    (x) => x.reshape([2, 2]).softmax(1).select(0, 1).select(0, 0),
    [-Infinity, -Infinity, 0, 0],
    [0, 0, 0.25, -0.25],
  ],
};

for (const [name, [f, at, expected]] of Object.entries(CASES)) {
  tidyTest(`${name}, by every way to a gradient`, () => {
    const x = f64(at);
    assert.ok(numbers(wg.grad(f)(x)).some(Number.isNaN));
    const tape = new wg.Tape();
    const leaf = wg.tensor(at, { dtype: 'float64', requiresGrad: true });
    const y = tape.run(() => f(leaf));
    const looped = (v) => wg.scan((sum) => [sum.add(f(v)), null], f64(0), null, { length: 1 })[0];
    const branched = (v) => wg.cond(v.isnan().any(), (u) => u.sum(), f, v);
    for (const gradient of [
      ...[f, wg.checkpoint(f), wg.jit(f), looped, branched].map((g) => wg.grad(g, STRONG)(x)),
      wg.valueAndGrad(f, STRONG)(x)[1],
      wg.jit(wg.grad(f, STRONG))(x),
      wg
        .vmap(wg.grad(f, STRONG))(wg.stack([x, x]))
        .select(0, 1),
      wg
        .grad(
          (batch) => wg.vmap(f)(batch).sum(),
          STRONG,
        )(wg.stack([x, x]))
        .select(0, 1),
      wg.jacrev(f, STRONG)(x),
      wg.vjp(f, x)[1](f64(1), STRONG)[0],
      tape.gradient(y, leaf, STRONG),
      tape.backward(y, STRONG).get(leaf),
    ])
      assertClose(gradient, f64(expected));
    assert.ok(numbers(wg.grad(f)(x)).some(Number.isNaN));
  });
}

const lstm = new wg.nn.LSTM(4, 4).to('float64');
const cube = wg.customOp({ name: 'cube', forward: (x) => x.pow(3), backward: (g, [x]) => [g.mul(x.square().mul(3))] });

// Each takes examples x[batch, 4] and a weight w[4, 4], and keeps the examples apart.
const LAYERS = {
  matmul: (x, w) => x.matmul(w),
  linear: (x, w) => wg.linear(x, w, w.select(0, 0)),
  einsum: (x, w) => wg.einsum('bi,ij->bj', x, w),
  outer: (x, w) => wg.outer(x.sum(1), w.flatten()),
  conv2d: (x, w) => wg.conv2d(x.reshape([-1, 1, 2, 2]), w.reshape([4, 1, 2, 2]), w.select(0, 0), { padding: 1 }),
  layerNorm: (x, w) => wg.layerNorm(x, [4], w.select(0, 0), w.select(0, 1)),
  logSoftmax: (x, w) => x.matmul(w).logSoftmax(1),
  crossEntropy: (x, w) =>
    wg.crossEntropy(x.matmul(w), wg.zeros([x.shape[0]], { dtype: 'int32' }), { reduction: 'none' }),
  attention: (x, w) => wg.scaledDotProductAttention(...[x, x.matmul(w), x].map((t) => t.reshape([-1, 1, 2, 2]))),
  lstm: (x, w) => lstm.forward(x.matmul(w).expand([2, -1, 4]))[0].select(0, 1),
  gelu: (x, w) => wg.gelu(x.mul(w.select(0, 0))),
  reductions: (x, w) => x.prod(1).add(x.std(1)).add(x.logsumexp(1)).add(x.norm(2, 1)).mul(w.sum()),
  cumprod: (x, w) => x.matmul(w).cumprod(1),
  custom: (x, w) => cube(x.matmul(w)),
};

for (const [name, layer] of Object.entries(LAYERS)) {
  tidyTest(`${name} is as if an unused example were not there`, () => {
    const [good, w] = [ramp(2, 4).add(0.1), ramp(4, 4).cos()];
    const x = wg.cat([good, f64([[NaN, Infinity, -Infinity, 1]])]);
    const loss = (x, w) => layer(x, w).narrow(0, 0, 2).sin().sum();
    const [dx, dw] = wg.grad(loss, { argnums: [0, 1] })(good, w);
    const strong = wg.grad(loss, { argnums: [0, 1], ...STRONG });
    for (const gradients of [strong(x, w), wg.jit(strong)(x, w)]) {
      assertClose(gradients[0], wg.cat([dx, f64([[0, 0, 0, 0]])]));
      assertClose(gradients[1], dw);
    }
    assertClose(wg.hessian(loss, { argnums: 1, ...STRONG })(x, w), wg.hessian(loss, { argnums: 1 })(good, w));
  });
}

tidyTest('a zero tangent gives a zero share', () => {
  const x = f64([0, 4]);
  assert.deepEqual(numbers(wg.jvp(wg.sqrt, [x], [f64([0, 1])])[1]), [NaN, 0.25]);
  assert.deepEqual(numbers(wg.jvp(wg.sqrt, [x], [x], STRONG)[1]), [0, 1]);
  for (const jacobian of [wg.jacfwd, wg.jacrev]) {
    assert.deepEqual(numbers(jacobian(wg.sqrt, STRONG)(x)), [Infinity, 0, 0, 0.25]);
    const a = f64([
      [Infinity, 1],
      [2, NaN],
    ]);
    assert.deepEqual(numbers(jacobian((v) => a.matmul(v), STRONG)(x)), numbers(a));
  }
});

tidyTest('a cotangent that is not zero still meets the fault', () => {
  for (const f of [(v) => v.square().sum().sqrt(), (v) => v.sub(1).sqrt().sum(), (v) => wg.hypot(v, v).sum()])
    assert.deepEqual(numbers(wg.grad(f, STRONG)(f64([0, 0]))), [NaN, NaN]);
});

tidyTest('a cotangent that happens to be zero keeps its own derivative', () => {
  const f = (x) =>
    x
      .exp()
      .sub(1)
      .matmul(f64([[2], [3]]))
      .square()
      .sum();
  assertClose(
    wg.hessian(f, STRONG)(f64([0, 0])),
    f64([
      [8, 12],
      [12, 18],
    ]),
  );
  assertClose(
    wg.jacfwd(wg.grad(f, STRONG))(f64([0, 0])),
    f64([
      [8, 12],
      [12, 18],
    ]),
  );
});

tidyTest('an unused matrix of a batch has a zero gradient through solves and factors', () => {
  const { cholesky, qr, solve, solveTriangular } = wg.linalg;
  const good = f64([4, 1, 1, 3]).reshape([1, 2, 2]);
  const batch = wg.cat([good, good.mul(NaN)]);
  for (const f of [
    (a) => cholesky(a, { checkErrors: false }),
    (a) => qr(a).R,
    (a) => solve(a, a.sin()),
    (a) => solve(a, f64([1, 2])),
    wg.vmap((a) => solveTriangular(a, ramp(2, 3), { upper: true })),
  ]) {
    const first = (a) => f(a).select(0, 0).square().sum();
    const expected = wg.cat([wg.grad(first)(good), wg.zerosLike(good)]);
    assertClose(wg.grad(first, STRONG)(batch), expected);
    assertClose(wg.jit(wg.grad(first, STRONG))(batch), expected);
  }
});

tidyTest('a backward program has them', () => {
  const program = wg.parseProgram('input x: [2]\ny = sum(where(x > 0, sqrt(x), x))');
  const backward = program.backward(STRONG);
  assert.deepEqual(numbers(backward.run({ x: f64([-1, 4]) })[backward.gradients.x]), [1, 0.25]);
});

tidyTest('detectAnomaly names the option, and is content with it', () => {
  const [f, at] = CASES['a clamped length'];
  assert.throws(() => wg.detectAnomaly(() => wg.grad(f)(f64(at))), { kind: 'NonFinite', message: /strongZeros/ });
  assert.throws(() => wg.detectAnomaly(() => wg.grad(root)(-1)), { kind: 'NonFinite', message: /strongZeros/ });
  assert.deepEqual(numbers(wg.detectAnomaly(() => wg.grad(f, STRONG)(f64(at)))), [0, 0]);
  assert.throws(() => wg.grad(f, { strongZeros: 1 }), { kind: 'Argument' });
});
