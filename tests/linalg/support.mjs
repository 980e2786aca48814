// Matrices to test with, and how far apart two are.
import assert from 'node:assert/strict';
import * as wg from 'wengert';

await wg.init();
wg.setDefaultDtype('float64');
wg.manualSeed(0);

export const EPSILON = { float32: 2 ** -23, float64: 2 ** -52 };

export const orthogonal = (rows, columns = rows) => wg.linalg.qr(wg.randn([rows, columns])).Q;
export const symmetrised = (a) => a.add(a.mT).div(2);

/** A matrix [m, n] with these singular values. */
export const withValues = (m, n, values) => orthogonal(m, values.size).mul(values).matmul(orthogonal(n, values.size).T);

/** A symmetric matrix with these eigenvalues. */
export function withEigenvalues(values) {
  const q = orthogonal(values.size);
  return symmetrised(q.mul(values).matmul(q.T));
}

export const largest = (x) => x.data().reduce((most, value) => Math.max(most, Math.abs(value)), 0);

/** No element is further off than `bound`. A NaN is. */
export function assertWithin(actual, expected, bound, what = 'it') {
  assert.deepEqual(actual.shape, expected.shape, what);
  const error = largest(actual.to('float64').sub(expected));
  assert.ok(error <= bound, `${what} is off by ${error}, which is more than ${bound}`);
}
