// Matrices that cannot be factored, and points at which there is no derivative.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { assertWithin, withEigenvalues, withValues } from './support.mjs';

const { linalg } = wg;
const allFinite = (x) => x.isfinite().all().item();

test('Singular names the first bad matrix of a batch and its pivot, however the call is made', () => {
  const diagonals = wg.ones([3, 40, 15]).indexPut(
    [
      [1, 2],
      [25, 7],
      [13, 3],
    ],
    wg.tensor(0),
  );
  const b = wg.ones([15, 1]);
  const calls = {
    cholesky: linalg.cholesky,
    inv: linalg.inv,
    luFactor: linalg.luFactor,
    solve: (a) => linalg.solve(a, b),
    solveTriangular: (a) => linalg.solveTriangular(a, b, true),
    choleskySolve: (a) => wg.choleskySolve(b, a),
    matrixPower: (a) => linalg.matrixPower(a, -2),
  };
  const a = wg.diagEmbed(diagonals);
  for (const [op, f] of Object.entries(calls))
    for (const call of [f, wg.jit(f), wg.vmap(f)]) {
      assert.throws(() => call(a), { kind: 'Singular', message: /batch element \[1, 25\] .* pivot 13,/ });
      if (call === f) assert.throws(() => call(a), { op });
    }
});

test('a compiled step that meets a singular matrix changes no state', () => {
  const count = wg.buffer(wg.tensor(0));
  const step = wg.jit((a) => {
    count.assign(count.add(1));
    return linalg.cholesky(a);
  });
  step(wg.eye(2));
  assert.throws(() => step(wg.eye(2).neg()), { kind: 'Singular', op: 'cholesky' });
  assert.equal(count.item(), 1);
});

test('without checkErrors, a bad matrix spoils only its own result', () => {
  const a = wg.stack([wg.zeros([2, 2]), wg.eye(2)]);
  for (const f of [linalg.cholesky, linalg.inv]) {
    const [bad, good] = f(a, { checkErrors: false }).unbind();
    assert.equal(bad.isfinite().any().item(), false);
    assertWithin(good, wg.eye(2), 0);
  }
});

test('NaN and infinities end every iteration, and stay in their own matrix', () => {
  for (const value of [NaN, Infinity, -Infinity])
    for (const n of [1, 2, 40])
      for (const name of ['eigh', 'eigvalsh', 'svd', 'svdvals', 'pinv', 'matrixExp', 'qr', 'det']) {
        const a = wg.randn([2, n, n]).indexPut([[0], [n - 1], [0]], wg.tensor(value));
        const result = linalg[name](a);
        const [bad, good] = (result instanceof wg.Tensor ? result : Object.values(result).at(-1)).unbind();
        assert.deepEqual([allFinite(bad), allFinite(good)], [false, true], `${name} of ${value}`);
      }
  const beside = wg.tensor([
    [0, 1],
    [NaN, 1],
  ]);
  for (const a of [beside, beside.T]) assert.ok(Number.isNaN(linalg.det(a).item()));
  assert.throws(() => linalg.cholesky(wg.tensor([[NaN]])), { kind: 'Singular' });
});

test("a singular matrix's determinant is 0, and its gradient the cofactors", () => {
  const minor = (a, i, j) => {
    const others = (skipped) => Array.from({ length: a.shape[0] - 1 }, (_, k) => k + (k >= skipped));
    return a.shape[0] > 1 ? linalg.det(a.indexSelect(0, others(i)).indexSelect(1, others(j))).item() : 1;
  };
  const singulars = [
    wg.zeros([1, 1]),
    wg.zeros([3, 3]),
    wg.ones([2, 2]),
    wg.ones([4, 4]),
    wg.diag(wg.ones([19]), 1),
    wg.randn([5, 5]).mul(wg.tensor([1, 0, 1, 1, 1])),
    wg.arange(1, 10).to('float64').reshape([3, 3]),
  ];
  for (const a of singulars) {
    const cofactors = a.toArray().map((row, i) => row.map((_, j) => (-1) ** (i + j) * minor(a, i, j)));
    assertWithin(linalg.det(a), wg.tensor(0), 1e-14);
    assertWithin(wg.grad(linalg.det)(a), wg.tensor(cofactors), 1e-13);
    assert.throws(() => wg.hessian(linalg.det)(a), { kind: 'Singular' });
  }
  const { sign, logabsdet } = linalg.slogdet(wg.ones([2, 2]));
  assert.deepEqual([sign.item(), logabsdet.item(), wg.logdet(wg.ones([2, 2])).item()], [0, -Infinity, -Infinity]);
  assert.equal(
    wg
      .grad(wg.logdet)(wg.ones([2, 2]))
      .isfinite()
      .any()
      .item(),
    false,
  );
});

const repeated = wg.tensor([3, 3, 1]);
const modes = [(f, a) => wg.grad(f)(a), (f, a) => wg.jvp(f, [a], [a.sin()])[1], (f, a) => wg.jit(wg.grad(f))(a)];

test('where vectors have no derivative, detectAnomaly says why', () => {
  const cases = [
    [(a) => linalg.eigh(a).eigenvectors, wg.eye(3), /^eigh: an eigenvalue is repeated/],
    [(a) => linalg.eigh(a).eigenvectors, withEigenvalues(repeated), /^eigh: an eigenvalue is repeated/],
    [(a) => linalg.svd(a).Vh, withValues(4, 3, repeated), /^svd: a singular value is repeated/],
    [(a) => linalg.svd(a, false).U, withValues(4, 3, wg.tensor([2, 1, 0])), /^svd: a singular value is zero/],
    [(a) => linalg.qr(a).Q, wg.ones([3, 2]), /^qr: .* depend on one another/],
  ];
  for (const [f, a, message] of cases)
    for (const derive of modes) {
      const total = (x) => f(x).sin().sum();
      assert.throws(() => wg.detectAnomaly(() => derive(total, a)), { kind: 'NonFinite', message });
      assert.ok(allFinite(wg.detectAnomaly(() => derive(total, a.add(wg.randn(a.shape))))));
    }
});

test('repeated values still have their own gradient, and so have pinv and lstsq', () => {
  const valuesBy = [linalg.eigvalsh, linalg.svdvals, (a) => linalg.eigh(a).eigenvalues, (a) => linalg.svd(a).S];
  for (const a of [wg.eye(3), withEigenvalues(repeated)])
    for (const derive of [...modes, (f, x) => wg.grad(wg.checkpoint(f))(x)]) {
      const checked = (f) => wg.detectAnomaly(() => derive(f, a));
      for (const values of valuesBy)
        assertWithin(
          checked((x) => values(x).square().sum()),
          derive((x) => x.square().sum(), a),
          1e-13,
        );
      for (const inverse of [linalg.pinv, (x) => linalg.lstsq(x, wg.eye(3)).solution])
        assertWithin(
          checked((x) => inverse(x).sin().sum()),
          derive((x) => linalg.inv(x).sin().sum(), a),
          1e-13,
        );
    }
});

test('the complete QR of a tall matrix refuses a gradient', () => {
  const total = (a) => linalg.qr(a, 'complete').Q.sum();
  assert.throws(() => wg.grad(total)(wg.randn([3, 2])), { kind: 'NotDerived', op: 'qr' });
});
