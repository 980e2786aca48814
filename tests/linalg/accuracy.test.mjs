// Backward errors: the factors multiply to the matrix, and a solution solves a system that is within rounding of it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as wg from 'wengert';
import { assertWithin, EPSILON, largest, orthogonal, withEigenvalues, withValues } from './support.mjs';

const { linalg } = wg;

/** Around the sizes at which the kernels start to recurse, to block, and to take a QR first. */
const SIDES = [0, 1, 2, 3, 13, 25, 74];
const SHAPES = [
  ...SIDES.map((n) => [n, n]),
  ...[
    [0, 3],
    [1, 40],
    [2, 5],
    [17, 50],
    [33, 38],
  ].flatMap(([m, n]) => [
    [m, n],
    [n, m],
  ]),
];
const SCALES = { float32: [1e-30, 1e30], float64: [1e-300, 1e-150, 1e150, 1e300] };

const falling = (count, digits) => wg.pow(10, wg.linspace(0, -digits, count));
const grid = (m, n, entry) =>
  wg.tensor(
    Array.from({ length: m * n }, (_, at) => entry(Math.floor(at / n), at % n)),
    { shape: [m, n] },
  );

const REGULAR = {
  random: (m, n) => wg.randn([m, n]),
  'ill-conditioned': (m, n, digits) => withValues(m, n, falling(Math.min(m, n), digits)),
  'with one singular value': (m, n) => withValues(m, n, wg.ones([Math.min(m, n)])),
  reversing: (m, n) => grid(m, n, (i, j) => Number(i + j === Math.min(m, n) - 1)),
};
const ANY = {
  ...REGULAR,
  'of low rank': (m, n) => wg.randn([m, 2]).matmul(wg.randn([2, n])),
  graded: (m, n) => wg.randn([m, n]).mul(falling(n, 200)).mul(falling(m, 100).flip(0).unsqueeze(1)),
  Hilbert: (m, n) => grid(m, n, (i, j) => 1 / (i + j + 1)),
  Wilkinson: (m, n) => grid(m, n, (i, j) => (i === j ? Math.abs(i - (m >> 1)) : Number(Math.abs(i - j) === 1))),
  'bidiagonal with zeros': (m, n) => grid(m, n, (i, j) => (i === j ? i % 3 : Number(i === j + 1))),
  nilpotent: (m, n) => grid(m, n, (i, j) => Number(j === i + 1)),
  ones: (m, n) => wg.ones([m, n]),
  zeros: (m, n) => wg.zeros([m, n]),
};

/**
 * Checks each kind of matrix in each shape and dtype, and the first kind at each scale. `check` gets the matrix, the same
 * in float64 and at its first scale, that scale, and `near`, which allows a few roundings of a `size`.
 */
function forEach(kinds, shapes, check) {
  for (const [dtype, epsilon] of Object.entries(EPSILON))
    for (const [k, [kind, make]] of Object.entries(kinds).entries())
      for (const [m, n] of shapes)
        for (const scale of k ? [1] : [1, ...SCALES[dtype]])
          wg.scope(() => {
            const a = make(m, n, dtype === 'float32' ? 4 : 12)
              .mul(scale)
              .to(dtype);
            const plain = a.to('float64').div(scale);
            const near = (actual, expected, what, size = plain.norm().item()) =>
              assertWithin(
                actual,
                expected,
                (8 + Math.max(m, n)) * epsilon * size,
                `${what}, for ${kind} ${dtype} [${m}, ${n}] at ${scale},`,
              );
            check(a, plain, scale, near);
          });
}

const wide = (results) => Object.values(results).map((x) => x.to('float64'));
const SQUARES = SIDES.map((n) => [n, n]);
const assertOrthonormal = (q, near) => near(q.T.matmul(q), wg.eye(q.shape[1]), 'orthogonality', 1);

test('cholesky, in either triangle, and choleskySolve', () => {
  const kinds = {
    random: (n) => withEigenvalues(wg.rand([n]).add(0.1)),
    'ill-conditioned': (n, _, digits) => withEigenvalues(falling(n, digits)),
  };
  forEach(kinds, SQUARES, (a, plain, scale, near) => {
    const unread = wg.fullLike(a, NaN).triu(1);
    const factor = linalg.cholesky(a.add(unread));
    assertWithin(linalg.cholesky(a.add(unread.T), { upper: true }).T, factor, 0);
    assertWithin(factor, factor.tril(), 0);
    const l = factor.to('float64').div(Math.sqrt(scale));
    near(l.matmul(l.T), plain, 'L Lᵀ');
    const b = wg.randn([a.shape[0], 3]);
    const x = wg.choleskySolve(b.mul(scale).to(a.dtype), factor).to('float64');
    near(plain.matmul(x), b, 'a x', plain.norm().item() * largest(x));
  });
});

test('luFactor', () => {
  forEach(ANY, SHAPES, (a, plain, scale, near) => {
    const [lu, pivots] = wide(linalg.luFactor(a, { checkErrors: false }));
    const [[m, n], k] = [a.shape, pivots.size];
    const order = Array.from({ length: m }, (_, i) => i);
    for (const [i, pivot] of pivots.data().entries()) [order[i], order[pivot - 1]] = [order[pivot - 1], order[i]];
    const l = lu.slice(1, 0, k).tril(-1).add(wg.eye(m, k));
    assert.ok(largest(l) <= 1);
    if (m && n) near(l.matmul(lu.slice(0, 0, k).triu().div(scale)), plain.indexSelect(0, order), 'L U');
  });
});

test('solve, luSolve and inv', () => {
  forEach(REGULAR, SQUARES, (a, plain, scale, near) => {
    const n = a.shape[0];
    for (const k of [1, 19]) {
      const b = wg.randn([n, k]);
      const scaled = b.mul(scale).to(a.dtype);
      const { LU, pivots } = linalg.luFactor(a.T);
      for (const x of wide([linalg.solve(a, scaled), linalg.luSolve(LU, pivots, scaled, { adjoint: true })]))
        near(plain.matmul(x), b, 'a x', plain.norm().item() * largest(x));
    }
    const inverse = linalg.inv(a).to('float64').mul(scale);
    near(plain.matmul(inverse), wg.eye(n), 'a inv(a)', plain.norm().item() * largest(inverse));
  });
});

test('solveTriangular reads only its triangle', () => {
  forEach({ random: (n) => wg.randn([n, n]).div(n).add(wg.eye(n).mul(3)) }, SQUARES, (a, plain, scale, near) => {
    for (const upper of [false, true]) {
      const b = wg.randn([a.shape[0], 21]);
      const x = linalg.solveTriangular(a, b.mul(scale).to(a.dtype), { upper }).to('float64');
      near((upper ? plain.triu() : plain.tril()).matmul(x), b, 'a x', 3 * largest(x));
    }
  });
});

test('qr, in each mode', () => {
  forEach(ANY, SHAPES, (a, plain, scale, near) => {
    for (const mode of ['complete', 'reduced']) {
      const [q, r] = wide(linalg.qr(a, mode));
      assertOrthonormal(q, near);
      assertWithin(r, r.triu(), 0);
      near(q.matmul(r.div(scale)), plain, 'Q R');
      if (mode === 'reduced') assertWithin(linalg.qr(a, 'r').R, r, 0);
    }
  });
});

test('eigh and eigvalsh', () => {
  const mirrored =
    (make) =>
    (...args) => {
      const a = make(...args);
      return a.tril().add(a.tril(-1).T);
    };
  const kinds = Object.fromEntries(Object.entries(ANY).map(([kind, make]) => [kind, mirrored(make)]));
  kinds.clustered = (n) =>
    withEigenvalues(
      wg
        .arange(n)
        .remainder(3)
        .add(wg.randn([n]).mul(1e-15)),
    );
  forEach(kinds, SQUARES, (a, plain, scale, near) => {
    const unread = wg.fullLike(a, NaN).triu(1);
    const [values, vectors] = wide(linalg.eigh(a.add(unread)));
    assertOrthonormal(vectors, near);
    assertWithin(values, values.sort().values, 0);
    near(vectors.mul(values.div(scale)).matmul(vectors.T), plain, 'V Λ Vᵀ');
    assertWithin(linalg.eigvalsh(a.add(unread.T), 'U'), values, 0);
  });
});

test('svd, full and thin, and svdvals', () => {
  forEach(ANY, SHAPES, (a, plain, scale, near) => {
    for (const fullMatrices of a.shape[0] === a.shape[1] ? [true] : [true, false]) {
      const [u, s, vh] = wide(linalg.svd(a, { fullMatrices }));
      assertOrthonormal(u, near);
      assertOrthonormal(vh.T, near);
      assertWithin(s, s.abs().sort({ descending: true }).values, 0);
      near(
        u
          .slice(1, 0, s.size)
          .mul(s.div(scale))
          .matmul(vh.slice(0, 0, s.size)),
        plain,
        'U S Vh',
      );
      assertWithin(linalg.svdvals(a), s, 0);
    }
  });
});

test('pinv and lstsq find the rank, and the shortest solution', () => {
  const rankOf = (m, n) => Math.ceil(Math.min(m, n) / 2);
  const kinds = { 'of half the rank': (m, n) => withValues(m, n, wg.linspace(1, 2, rankOf(m, n))) };
  forEach(kinds, SHAPES, (a, plain, scale, near) => {
    const p = linalg.pinv(a).to('float64').mul(scale);
    near(plain.matmul(p).matmul(plain), plain, 'a p a');
    near(p.matmul(plain).matmul(p), p, 'p a p');
    for (const projection of [plain.matmul(p), p.matmul(plain)]) near(projection, projection.T, 'symmetry');
    const b = wg.randn([a.shape[0]]);
    const { solution, rank } = linalg.lstsq(a, b.mul(scale).to(a.dtype));
    assert.equal(rank.item(), rankOf(...a.shape));
    near(solution, p.matmul(b), 'x', b.norm().item());
  });
});

test('lstsq is backward stable, which multiplying by the pseudo-inverse is not', () => {
  const a = withValues(60, 20, falling(20, 12));
  const b = a.matmul(wg.randn([20]));
  assertWithin(a.matmul(linalg.lstsq(a, b).solution), b, 1e-14);
});

test('a determinant overflows only if its value does, and its logarithm never', () => {
  const a = wg.diag(wg.tensor([1e300, 1e300, -1e-300, 3e-300]));
  assert.ok(Math.abs(linalg.det(a).item() + 3) < 1e-14);
  for (const scale of [1e-300, 1e300]) {
    const big = withEigenvalues(wg.linspace(-2, -1, 61)).mul(scale);
    const { sign, logabsdet } = linalg.slogdet(big);
    assert.equal(sign.item(), -1);
    assertWithin(logabsdet, wg.linspace(1, 2, 61).mul(scale).log().sum(), 1e-10);
    assert.equal(linalg.det(big).item(), scale > 1 ? -Infinity : 0);
  }
});

test('matrixExp of symmetric, rotating and far from normal matrices', () => {
  for (const n of [1, 3, 40])
    for (const size of [1e-9, 0.7, 30, 600]) {
      const [q, values] = [orthogonal(n), wg.rand([n]).mul(2).sub(1).mul(size)];
      const expected = q.mul(values.exp()).matmul(q.T);
      assertWithin(linalg.matrixExp(q.mul(values).matmul(q.T)), expected, 2e-14 * (1 + size) * largest(expected));
    }
  const exp = (rows) => linalg.matrixExp(wg.tensor(rows));
  const [c, s] = [Math.cos(100), Math.sin(100)];
  assertWithin(
    exp([
      [0, -100],
      [100, 0],
    ]),
    wg.tensor([
      [c, -s],
      [s, c],
    ]),
    1e-13,
  );
  const expected = wg.tensor([
    [Math.E, 1e8 * Math.sinh(1)],
    [0, 1 / Math.E],
  ]);
  assertWithin(
    exp([
      [1, 1e8],
      [0, -1],
    ])
      .sub(expected)
      .div(expected.clamp(1)),
    wg.zeros([2, 2]),
    1e-12,
  );
  assert.deepEqual(
    exp([
      [-1e300, 0],
      [0, 0],
    ]).toArray(),
    [
      [0, 0],
      [0, 1],
    ],
  );
  assert.deepEqual(
    exp([
      [0, 1e300],
      [0, 0],
    ]).toArray(),
    [
      [1, 1e300],
      [0, 1],
    ],
  );
});

test('a large batch, which is cut into shares, gives what its matrices give', () => {
  const a = wg.randn([7, 99, 4, 4]);
  const definite = a.matmul(a.mT).add(wg.eye(4));
  const asList = (result) => (result instanceof wg.Tensor ? [result] : Object.values(result));
  for (const name of ['cholesky', 'inv', 'slogdet', 'luFactor', 'qr', 'eigh', 'svd', 'matrixExp']) {
    const all = asList(linalg[name](definite.transpose(0, 1)));
    for (const [i, j] of [
      [0, 0],
      [3, 50],
      [6, 98],
    ])
      for (const [k, one] of asList(linalg[name](definite.select(0, i).select(0, j))).entries())
        assertWithin(all[k].select(0, j).select(0, i), one, 0, name);
  }
  const b = wg.randn([99, 4, 2]);
  const shared = definite.slice(1, 0, 1);
  assertWithin(shared.matmul(linalg.solve(shared, b)), b.expand([7, 99, 4, 2]), 1e-13);
});
