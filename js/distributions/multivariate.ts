// The multivariate normal distribution, which alone needs the family of linear algebra.
import { cholesky } from '../linalg/factors.js';
import { choleskySolve, solveTriangular } from '../linalg/systems.js';
import { eye, randn } from '../ops/making.js';
import type { Tensor } from '../tensor/tensor.js';
import { type Arguments, Distribution, type Given, PARAMETER } from './distribution.js';
import { type Constraint, type Law, LOG_ROOT_TWO_PI, real, type Values } from './law.js';

const widthOf = (x: Tensor): number => x.shape[x.ndim - 1];
const diagonalOf = (matrix: Tensor): Tensor => matrix.diagonal({ dim1: -2, dim2: -1 });
const identityLike = (matrix: Tensor): Tensor => eye(widthOf(matrix), { dtype: matrix.dtype });
const solveLower = (factor: Tensor, b: Tensor): Tensor => solveTriangular(factor, b, { upper: false });

/** Half the logarithm of the covariance's determinant. */
const logVolume = (factor: Tensor): Tensor => diagonalOf(factor).log().sum(-1);

/** The lower triangular L for which the covariance is L Lᵀ. */
function factorOf({ scaleTril, covarianceMatrix, precisionMatrix }: Values): Tensor {
  if (!precisionMatrix) return scaleTril ?? cholesky(covarianceMatrix);
  // With both dims reversed, Cholesky's method gives U Uᵀ, and L is the inverse of Uᵀ.
  const inverse = cholesky(precisionMatrix.flip([-2, -1])).flip([-2, -1]).mT;
  return solveLower(inverse, identityLike(inverse));
}

/** The squared length of L⁻¹ x. The vectors that share a factor are the columns of one system. */
function squaredDistance(factor: Tensor, x: Tensor): Tensor {
  const leading = x.shape.slice(0, Math.max(0, x.ndim - factor.ndim + 1));
  const columns = x.reshape([leading.reduce((a, b) => a * b, 1), ...x.shape.slice(leading.length)]).movedim(0, -1);
  const lengths = solveLower(factor, columns).square().sum(-2).movedim(-1, 0);
  return lengths.reshape([...leading, ...lengths.shape.slice(1)]);
}

const positiveDefinite: Constraint = (x, expect) => {
  expect(x, x.isclose(x.mT, { atol: 1e-6 }), 'the same across the diagonal');
  const pivots = diagonalOf(cholesky(x, { checkErrors: false }));
  expect(pivots, pivots.gt(0), "positive definite, and so positive on its factor's diagonal");
};

const lowerCholesky: Constraint = (x, expect) => {
  expect(x, x.eq(x.tril()), 'lower triangular');
  expect(diagonalOf(x), diagonalOf(x).gt(0), 'positive on its diagonal');
};

const MULTIVARIATE_NORMAL: Law = {
  name: 'MultivariateNormal',
  parameters: {
    loc: real,
    covarianceMatrix: positiveDefinite,
    precisionMatrix: positiveDefinite,
    scaleTril: lowerCholesky,
  },
  alternatives: ['covarianceMatrix', 'precisionMatrix', 'scaleTril'],
  ranks: { loc: 1, covarianceMatrix: 2, precisionMatrix: 2, scaleTril: 2 },
  event: 'vector',
  support: real,
  draw(values, shape, dtype) {
    const rows = randn([...shape, 1, widthOf(values.loc)], { dtype });
    return rows.matmul(factorOf(values).mT).squeeze(-2).add(values.loc);
  },
  logProb(values, x) {
    const factor = factorOf(values);
    const logDivisor = logVolume(factor).add(widthOf(x) * LOG_ROOT_TWO_PI);
    return squaredDistance(factor, x.sub(values.loc)).div(-2).sub(logDivisor);
  },
  entropy: (values) => logVolume(factorOf(values)).add(widthOf(values.loc) * (0.5 + LOG_ROOT_TWO_PI)),
  mean: ({ loc }) => loc,
  variance: (values) => factorOf(values).square().sum(-1),
  divergence(p, q) {
    const [own, other] = [factorOf(p), factorOf(q)];
    const spread = solveLower(other, own).square().sum([-2, -1]).sub(widthOf(own));
    return spread
      .add(squaredDistance(other, p.loc.sub(q.loc)))
      .div(2)
      .add(logVolume(other).sub(logVolume(own)));
  },
  derived: {
    scaleTril: factorOf,
    covarianceMatrix(values) {
      if (values.covarianceMatrix) return values.covarianceMatrix;
      const factor = factorOf(values);
      return factor.matmul(factor.mT);
    },
    precisionMatrix(values) {
      if (values.precisionMatrix) return values.precisionMatrix;
      const factor = factorOf(values);
      return choleskySolve(identityLike(factor), factor);
    },
  },
};

/** The normal distribution of a vector. Give one of the three matrices: `scaleTril` needs no factoring at each use. */
export class MultivariateNormal extends Distribution {
  /** Takes `loc`, `covarianceMatrix`, `precisionMatrix`, `scaleTril` by position or by name, and `validateArgs` by name. */
  constructor(
    ...args: Arguments<
      MultivariateNormal,
      'loc' | 'covarianceMatrix' | 'precisionMatrix' | 'scaleTril',
      [loc: Given, covarianceMatrix: Given | null, precisionMatrix: Given | null, scaleTril: Given]
    >
  ) {
    super(MULTIVARIATE_NORMAL, args);
  }

  /** The mean, along the last dim. */
  get loc(): Tensor {
    return this[PARAMETER]('loc', 1);
  }

  /** The covariance, which is symmetric and positive definite. */
  get covarianceMatrix(): Tensor {
    return this[PARAMETER]('covarianceMatrix', 2);
  }

  /** The inverse of the covariance. */
  get precisionMatrix(): Tensor {
    return this[PARAMETER]('precisionMatrix', 2);
  }

  /** The lower triangular L, with a positive diagonal, for which the covariance is L Lᵀ. */
  get scaleTril(): Tensor {
    return this[PARAMETER]('scaleTril', 2);
  }
}
