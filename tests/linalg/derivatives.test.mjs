// The derivatives that the ops' records cannot check: those that hold along some directions only, and those in loops.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { vmapOfDerivatives } from '../ops/checks/batching.mjs';
import { againstDifferences, secondOrder, thirdOrder } from '../ops/checks/derivatives.mjs';
import { asList, noiseLike } from '../ops/harness/calls.mjs';
import { assertWithin, largest, symmetrised } from './support.mjs';

const { linalg } = wg;

const definite = (x) =>
  symmetrised(x)
    .div(4)
    .add(wg.diag(wg.arange(x.shape.at(-1)).add(2)));
const projection = (columns) => columns.matmul(columns.mT);
const ofRankTwo = (p, q) =>
  p
    .add(wg.eye(4, 2).mul(4))
    .matmul(q.add(wg.eye(2, 3).mul(4)))
    .div(16);

/** Each is a function, and the shapes of its arguments. */
const CALLS = {
  cholesky: [(x) => linalg.cholesky(definite(x)), [2, 3, 3]],
  'upper cholesky': [(x) => linalg.cholesky(definite(x), { upper: true }), [3, 3]],
  choleskySolve: [(b, x) => wg.choleskySolve(b, definite(x).tril()), [2, 3, 2], [3, 3]],
  'upper choleskySolve': [(b, x) => wg.choleskySolve(b, definite(x).triu(), true), [3, 2], [2, 3, 3]],
  eigh: [(x) => linalg.eigh(definite(x)), [2, 3, 3]],
  eigvalsh: [(x) => linalg.eigvalsh(definite(x), 'U'), [3, 3]],
  'a hermitian pinv': [(x) => linalg.pinv(definite(x), { hermitian: true }), [3, 3]],
  'the left null space': [(x) => projection(linalg.svd(x).U.slice(1, 2)), [5, 2]],
  'the null space': [(x) => projection(linalg.svd(x).Vh.slice(0, 2).T), [2, 5]],
  'pinv without full rank': [(p, q) => linalg.pinv(ofRankTwo(p, q), 1e-9), [4, 2], [2, 3]],
  'lstsq without full rank': [(p, q, b) => linalg.lstsq(ofRankTwo(p, q), b, 1e-9).solution, [4, 2], [2, 3], [4]],
};

for (const [name, [f, ...shapes]] of Object.entries(CALLS)) {
  test(`${name} has three orders of derivatives, in both modes and under vmap`, () => {
    const call = {
      f: (...inputs) => asList(f(...inputs)),
      draw: (example = 0) => shapes.map((shape, i) => noiseLike({ shape, dtype: 'float64' }, 8 * example + i)),
      free: [...shapes.keys()],
    };
    for (const check of [againstDifferences, secondOrder, thirdOrder, vmapOfDerivatives]) wg.scope(() => check(call));
  });
}

test('a scan and a checkpoint give the derivatives of the plain loop', () => {
  const step = (a, row) => {
    const { eigenvalues, eigenvectors } = linalg.eigh(a);
    const { Q } = linalg.qr(linalg.matrixExp(eigenvectors.div(3)));
    const x = linalg.solve(linalg.cholesky(a), row).add(linalg.svd(a).S).add(linalg.lstsq(a, row).solution);
    return [definite(Q.mul(eigenvalues).div(3)), x.sum().add(wg.logdet(a))];
  };
  const rows = wg.randn([3, 4]);
  const looped = (body) => (x) =>
    rows.unbind().reduce(
      ([a, total], row) => {
        const [next, y] = body(a, row);
        return [next, total.add(y)];
      },
      [definite(x), wg.tensor(0)],
    )[1];
  const x = wg.randn([4, 4]);
  const derivatives = (f) => [
    wg.grad(f)(x),
    wg.jit(wg.grad(f))(x),
    wg.jvp(f, [x], [x])[1],
    wg.jvp(wg.grad(f), [x], [x])[1],
  ];
  const expected = derivatives(looped(step));
  for (const f of [(x) => wg.scan(step, definite(x), rows)[1].sum(), looped(wg.checkpoint(step))])
    for (const [i, actual] of derivatives(f).entries()) assertWithin(actual, expected[i], 1e-10);
});

test('gradients keep their digits for huge and tiny matrices and cotangents', () => {
  const [a, weights] = [definite(wg.randn([4, 4])), wg.randn([4, 4])];
  const vectors = [(x) => linalg.svd(x).U, (x) => linalg.eigh(x).eigenvectors, (x) => linalg.qr(x).Q];
  for (const scale of [1e-300, 1e-150, 1e150, 1e300]) {
    for (const f of vectors) {
      const slope = wg.grad((x) => f(x).mul(weights).sum());
      assertWithin(slope(a.mul(scale)).mul(scale), slope(a), 1e-11);
    }
    const [, pullback] = wg.vjp(linalg.matrixExp, a);
    const [[scaled], [plain]] = [pullback(weights.mul(scale)), pullback(weights)];
    assertWithin(scaled.div(scale), plain, 1e-13 * largest(plain));
  }
});

test('a dim may take the place of an order that is named or left out', () => {
  const x = wg.tensor([
    [3, -4],
    [6, 8],
  ]);
  assert.deepEqual(linalg.vectorNorm(x, 1).item(), 21);
  assert.deepEqual(linalg.vectorNorm(x, 1, { ord: 1 }).toArray(), [7, 14]);
  assert.deepEqual(linalg.vectorNorm(x, [1]).toArray(), [5, 10]);
  assert.deepEqual(x.norm('fro', 1).toArray(), [5, 10]);
  assertWithin(wg.grad((y) => y.norm('fro'))(x), x.div(Math.sqrt(125)), 1e-15);
});

test('a backward program reads as the rule does', () => {
  const backward = (call) => String(wg.parseProgram(`input a: [3, 3]\ninput b: [3, 2]\ny = ${call}`).backward());
  assert.match(backward('solve(a, b)'), /= solve\(transpose\(a, 0, 1\), d_y\)/);
  assert.match(backward('solveTriangular(a, b, false)'), /solveTriangular\(transpose\(a, 0, 1\), d_y, upper=true\)/);
});

test("a Gaussian process's gradient at 500 points takes under 30 MB", () => {
  const x = wg.linspace(0, 10, 500);
  const y = x.sin().unsqueeze(1);
  const loss = ([length, height, noise]) => {
    const kernel = x.unsqueeze(1).sub(x).div(length).square().mul(-0.5).exp().mul(height);
    const l = linalg.cholesky(kernel.add(wg.eye(500).mul(noise)));
    return y.mul(wg.choleskySolve(y, l)).sum().div(2).add(l.diagonal().log().sum());
  };
  wg.resetPeakMemory();
  const { bytes } = wg.memory();
  wg.grad(loss)([1, 1, 0.1].map((value) => wg.tensor(value)));
  assert.ok(wg.memory().peakBytes - bytes < 30e6, `${wg.memory().peakBytes - bytes} bytes`);
});

test('with strong zeros, a matrix of a batch that is not used has no share', () => {
  const good = wg.tensor([3, 1, 1, 2], { shape: [2, 2], dtype: 'float64' });
  const zeros = wg.zerosLike(good);
  const checkErrors = false;
  const strongZeros = true;
  for (const f of [
    (a) => linalg.cholesky(a, { checkErrors }),
    (a) => linalg.solve(a, good.select(0, 0), { checkErrors }),
    (a) => linalg.inv(a, { checkErrors }),
    (a) => linalg.slogdet(a).logabsdet,
    (a) => linalg.luFactor(a, { checkErrors }).LU,
    (a) => linalg.qr(a).Q,
    (a) => linalg.eigh(a).eigenvectors,
    (a) => linalg.svd(a).U,
    (a) => linalg.pinv(a),
    linalg.matrixExp,
  ])
    for (const bad of [zeros, zeros.add(NaN)]) {
      const both = wg.stack([good, bad]);
      const expected = wg.stack([wg.grad((a) => f(a).sum())(good), zeros]);
      const gradient = wg.grad((a) => f(a).select(0, 0).sum(), { strongZeros });
      for (const run of [gradient, wg.jit(gradient)]) assertWithin(run(both), expected, 1e-12);
      const [, tangent] = wg.jvp(f, [both], [wg.stack([good, zeros])], { strongZeros });
      assert.equal(tangent.select(0, 1).abs().sum().item(), 0, String(f));
    }
});
