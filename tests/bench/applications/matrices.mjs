// Two factorisations in float64, against ml-matrix.
import { uniform } from '../workloads.mjs';

const CHOLESKY_SIDE = 512;
const SVD_SIDE = 128;

const random = (side) => uniform(Float64Array, side * side);

/** Symmetric, and positive definite since its diagonal outweighs the rest. */
const definite = (side) =>
  random(side).map((_, at, values) => {
    const [i, j] = [Math.floor(at / side), at % side];
    return i === j ? side : values[Math.min(i, j) * side + Math.max(i, j)];
  });

const matrixIn = (wg, make, side) => wg.tensor(make(side), { shape: [side, side], dtype: 'float64' });

const byMlMatrix = (make, side, factor) => async () => {
  const library = await import('ml-matrix');
  const matrix = library.Matrix.from1DArray(side, side, make(side));
  return () => factor(library, matrix);
};

/** @type {import('./index.mjs').Application} */
export const cholesky = {
  wengert: (wg) => ({ f: wg.linalg.cholesky, args: [matrixIn(wg, definite, CHOLESKY_SIDE)] }),
  sample: (elements) => elements.subarray(-CHOLESKY_SIDE), // the last row, which depends on all the others
  peers: {
    'ml-matrix': {
      stepper: byMlMatrix(definite, CHOLESKY_SIDE, ({ CholeskyDecomposition }, matrix) =>
        new CholeskyDecomposition(matrix).lowerTriangularMatrix.getRow(CHOLESKY_SIDE - 1),
      ),
      isLibrary: true,
      target: 6,
    },
  },
  tolerance: 1e-9,
  needs: ['linalg'],
};

/**
 * Both compute the vectors too. Their signs are open, so the values are compared.
 * @type {import('./index.mjs').Application}
 */
export const svd = {
  wengert: (wg) => ({ f: (a) => wg.linalg.svd(a).S, args: [matrixIn(wg, random, SVD_SIDE)] }),
  peers: {
    'ml-matrix': {
      stepper: byMlMatrix(
        random,
        SVD_SIDE,
        ({ SingularValueDecomposition }, matrix) => new SingularValueDecomposition(matrix).diagonal,
      ),
      isLibrary: true,
      target: 3,
    },
  },
  tolerance: 1e-9,
  needs: ['linalg'],
};
