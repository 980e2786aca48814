// Linear algebra, on small matrices. tests/linalg/ has large and awkward ones.
import { fixed, given, givenIds, isFloat, N, positive, real, small } from '../harness/inputs.mjs';

/** Matrices whose element [i, j] is `entry(noise, i, j, side)`, where `noise(i, j)` is small and random. */
const matrices =
  (label, entry) =>
  (...shape) => {
    const { draw } = small(...shape);
    return small(...shape).with({
      label,
      draw(seed, size, dtype) {
        const [rows, columns] = [this.shape.at(-2) ?? 1, this.shape.at(-1) ?? 1];
        const values = draw(seed, size, 'float64').map((_, at, all) => {
          const start = at - (at % (rows * columns));
          const noise = (i, j) => (all[start + i * columns + j] ?? 0) / 4;
          return entry(noise, Math.floor((at - start) / columns), at % columns, Math.min(rows, columns));
        });
        if (isFloat(dtype)) return dtype === 'float32' ? values.map(Math.fround) : values;
        return values.map((value) => (dtype === 'bool' ? Number(value > 0.5) : Math.abs(Math.round(value))));
      },
    });
  };

// Each is well conditioned, and has its singular values well apart.
const dominant = matrices('dominant', (noise, i, j) => noise(i, j) + (i === j ? 1 + 0.7 * i : 0));
const shifted = matrices('shifted', (noise, i, j, side) => noise(i, j) + (i === (j + 1) % side ? 1 + 0.7 * i : 0));
const definite = matrices('definite', (noise, i, j) => noise(Math.max(i, j), Math.min(i, j)) + (i === j ? 1 + i : 0));
const lower = matrices('lower', (noise, i, j) => (j > i ? 0 : noise(i, j) + (i === j ? 1 : 0)));
const upper = matrices('upper', (noise, i, j) => (j < i ? 0 : noise(i, j) + (i === j ? 1 : 0)));
const exactly = (rows) => given(rows).with({ draw: () => rows.flat(2) });

const SINGULAR = exactly([
  [1, 2],
  [2, 4],
]);
const NO_PIVOT = exactly([
  [0, 1],
  [1, 0],
]);
const NOT_SQUARE = [[real(2, 3)], [real(2)]];
const squares = [
  [shifted(3, 3)],
  [shifted(2, 2, 2)],
  [dominant(1, 1)],
  [real(0, 0)],
  [real(0, 2, 2)],
  [shifted(N, 2, 2)],
];
const rectangles = [[shifted(3, 3)], [shifted(2, 4, 2)], [shifted(2, 3)], [real(0, 2)], [real(2, 0)], [shifted(N, 2)]];
const pivots = givenIds([3, 3, 3]);

// The gradient is the one among symmetric matrices, which finite differences along other directions do not give.
// tests/linalg/derivatives.test.mjs checks it along symmetric ones.
const symmetric = {
  isRough: true,
  cases: [[definite(3, 3)], [dominant(2, 3, 3), 'U'], [dominant(2, 2), 'L'], [real(0, 0)], [definite(N, 2, 2)]],
  invalid: { Shape: NOT_SQUARE, Argument: [[definite(2, 2), 'X']] },
};
const SIGNS =
  'The largest element of each eigenvector, and of each row of `Vh`, is positive. PyTorch leaves the signs open.';
const ZERO_PIVOT = 'A zero on the diagonal throws `Singular`, where PyTorch divides by it.';
const unchecked = (name) => `lambda *args, check_errors=True, **options: torch.linalg.${name}(*args, **options)`;

export default {
  cholesky: {
    torch: unchecked('cholesky'),
    isRough: true,
    cases: [
      [definite(3, 3)],
      [dominant(2, 3, 3), { upper: true }],
      [dominant(2, 2), { checkErrors: false }],
      [real(0, 0)],
      [definite(N, 2, 2)],
    ],
    invalid: { Shape: NOT_SQUARE, Singular: [[SINGULAR], [NO_PIVOT]] },
  },
  luFactor: {
    torch: 'lambda a, pivot=True, check_errors=True: torch.linalg.lu_factor(a)',
    cases: [...rectangles, [dominant(3, 3), { pivot: false, checkErrors: false }]],
    invalid: { Shape: [[real(2)]], Singular: [[SINGULAR], [NO_PIVOT, { pivot: false }]] },
  },
  qr: {
    torch: 'qr',
    cases: [...rectangles, [shifted(2, 3), 'complete'], [shifted(3, 2), 'r']],
    invalid: { Shape: [[real(2)]], Argument: [[real(2, 2), 'full']] },
  },
  eigh: { ...symmetric, torch: 'eigh', differs: SIGNS },
  eigvalsh: { ...symmetric, torch: 'torch.linalg.eigvalsh' },
  svd: {
    torch: 'svd',
    differs: SIGNS,
    cases: [[shifted(3, 3)], ...rectangles.slice(1).map(([a]) => [a, false])],
    invalid: { Shape: [[real(2)]] },
  },
  svdvals: { torch: 'torch.linalg.svdvals', cases: rectangles, invalid: { Shape: [[real(2)]] } },

  solve: {
    torch: unchecked('solve'),
    cases: [
      [shifted(3, 3), real(3, 2)],
      [shifted(2, 2, 2), real(2, 2)],
      [shifted(2, 3, 3), real(3), { checkErrors: false }],
      [shifted(2, 2), real(2, 2, 1)],
      [shifted(2, 1, 2, 2), real(3, 1, 2), { left: false }],
      [real(0, 0), real(0, 2)],
      [shifted(2, 2), real(2, N)],
    ],
    invalid: {
      Shape: [
        [real(2, 3), real(2)],
        [real(2, 2), real(3)],
        [real(2, 2), real(3, 2)],
        [real(2, 2), real(2), { left: false }],
        [real(2, 2, 2), real(3, 2, 2)],
      ],
      Singular: [[SINGULAR, real(2)]],
    },
  },
  solveTriangular: {
    torch:
      'lambda a, b, upper, check_errors=True, **options: torch.linalg.solve_triangular(a, b, upper=upper, **options)',
    differs: ZERO_PIVOT,
    refuses: (a, b) => a !== b,
    cases: [
      [dominant(3, 3), real(3, 2), false],
      [dominant(2, 3, 3), real(3, 1), true, { unitriangular: true }],
      [dominant(2, 2), real(2, 1, 2), true, { left: false, checkErrors: false }],
      [real(0, 0), real(0, 2), false],
      [dominant(2, 2), real(2, N), true],
    ],
    invalid: {
      Shape: [[real(2, 2), real(2), true]],
      Argument: [[real(2, 2), real(2, 1)]],
      Singular: [[NO_PIVOT, real(2, 1), true]],
    },
  },
  choleskySolve: {
    torch: 'torch.cholesky_solve',
    differs: ZERO_PIVOT,
    isRough: true, // its gradient is also by the triangle that it does not read
    cases: [
      [real(3, 2), lower(3, 3)],
      [real(3, 1), upper(2, 3, 3), true],
      [real(2, 2, N), lower(2, 2)],
    ],
    invalid: {
      Shape: [
        [real(2), lower(2, 2)],
        [real(3, 1), lower(2, 2)],
      ],
      Singular: [[real(2, 1), NO_PIVOT]],
    },
  },
  luSolve: {
    torch: 'lambda lu, pivots, b, **options: torch.linalg.lu_solve(lu, pivots.int(), b, **options)',
    differs: ZERO_PIVOT,
    cases: [
      [dominant(3, 3), pivots, real(3, 2)],
      [dominant(3, 3), pivots, real(2, 3, 1), { adjoint: true }],
      [dominant(3, 3), pivots, real(1, 3), { left: false }],
      [dominant(3, 3), pivots, real(N, 3), { left: false, adjoint: true }],
    ],
    invalid: { Shape: [[dominant(2, 2), pivots, real(2, 1)]], Index: [[dominant(2, 2), givenIds([0, 1]), real(2, 1)]] },
  },
  swapRows: {
    isInternal: true,
    torch: 'swap_rows',
    refuses: (dtype) => !isFloat(dtype),
    cases: [
      [real(3, 2), pivots],
      [real(2, 4, N), givenIds([2, 4]), { reverse: true }],
    ],
    invalid: { Shape: [[real(2, 2), pivots]], Index: [[real(2, 2), givenIds([3])]] },
  },
  inv: {
    torch: unchecked('inv'),
    cases: [...squares, [shifted(2, 2), { checkErrors: false }]],
    invalid: { Shape: NOT_SQUARE, Singular: [[SINGULAR]] },
  },
  pinv: {
    torch: 'lambda a, rtol=None, **options: torch.linalg.pinv(a, rtol=rtol, **options)',
    cases: rectangles,
    edges: [
      [SINGULAR, 1e-4],
      [dominant(3, 3), 0.6],
      [dominant(2, 2), { atol: 1.3 }],
      [dominant(2, 2, 2), fixed(given([0.8, 0.1]))],
      [definite(3, 3), { hermitian: true }],
    ],
    invalid: { Shape: [[real(2)], [real(2, 2), positive(3)], [real(2, 3), { hermitian: true }]] },
  },
  lstsq: {
    torch: 'lstsq',
    differs:
      'Every driver works by the SVD. `residuals` is not emptied for a matrix that lacks full rank, and `singularValues` has a gradient.',
    cases: [
      [shifted(4, 2), real(4, 2)],
      [shifted(2, 2, 3), real(2, 2), { driver: 'gelsd' }],
      [shifted(3, 2), real(3), 1e-3, { driver: 'gelss' }],
      [shifted(2, 3, 2), real(1, 3, 2), { driver: 'gels' }],
      [shifted(N, 2), small(N, 1)],
    ],
    edges: [[SINGULAR, real(2, 1), 1e-4]],
    invalid: {
      Shape: [
        [real(2), real(2)],
        [real(3, 2), real(2)],
      ],
      Argument: [[real(2, 2), real(2), NaN]],
    },
  },

  det: {
    torch: 'torch.linalg.det',
    differs: 'At a singular matrix the gradient is the true one, the cofactors. PyTorch gives zeros.',
    cases: squares,
    invalid: { Shape: NOT_SQUARE },
  },
  cofactors: {
    isInternal: true,
    torch: 'lambda a: torch.linalg.det(a)[..., None, None] * torch.linalg.inv(a).mT',
    cases: squares,
    invalid: { Shape: NOT_SQUARE },
  },
  slogdet: { torch: 'torch.linalg.slogdet', cases: squares, invalid: { Shape: NOT_SQUARE } },
  logdet: {
    torch: 'torch.logdet',
    cases: [[dominant(3, 3)], [dominant(N, 2, 2)]],
    edges: [[NO_PIVOT]],
    invalid: { Shape: NOT_SQUARE },
  },

  matrixExp: {
    torch: 'lambda a: torch.linalg.matrix_exp(a.double()).to(a.dtype)',
    refuses: (dtype) => !isFloat(dtype),
    cases: [[small(3, 3)], [real(2, 2, 2)], [real(1, 1)], [real(0, 0)], [small(N, 2, 2)]],
    invalid: { Shape: NOT_SQUARE },
  },
  matrixPower: {
    torch: 'torch.linalg.matrix_power',
    cases: [
      [small(3, 3), 3],
      [shifted(2, 2, 2), -2],
      [small(2, 2), 1],
      [small(N, 2, 2), 6],
    ],
    edges: [[real(2, 2), 0]],
    invalid: { Shape: [[real(2, 3), 1]], Singular: [[SINGULAR, -1]], Argument: [[real(2, 2), 0.5]] },
  },

  vectorNorm: {
    torch: 'torch.linalg.vector_norm',
    cases: [
      [real(2, 3)],
      [real(2, 3), 1, 1, { keepdim: true }],
      [real(2, 3), { ord: -Infinity }],
      [real(N), { ord: 3, dtype: 'float64' }],
    ],
    invalid: { Argument: [[real(2), 'fro']] },
  },
  matrixNorm: {
    torch: 'torch.linalg.matrix_norm',
    cases: [
      [real(2, 3)],
      ...['nuc', 2, -2, 1, -Infinity].map((ord) => [shifted(3, 2), { ord }]),
      [real(2, 2, 3), Infinity, [2, 0], { keepdim: true }],
      [real(N, 2), { ord: 'fro', dtype: 'float64' }],
    ],
    invalid: {
      Shape: [[real(2)]],
      Argument: [
        [real(2, 2), 3],
        [real(2, 2), 1, 0],
        [real(2, 2), 1, [0, 0]],
      ],
    },
  },
  linalgNorm: {
    torch: 'torch.linalg.norm',
    cases: [
      [real(2, 2, 3)],
      [shifted(2, 3), { ord: 2 }],
      [real(2, 3), 2, 1, { keepdim: true }],
      [shifted(2, 2, 3), 'nuc', [1, 2]],
      [real(N), { ord: 1, dtype: 'float64' }],
    ],
    invalid: {
      Argument: [
        [real(2, 2, 2), 2],
        [real(2, 2), 'fro', 0],
      ],
    },
  },
};
