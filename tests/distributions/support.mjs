import assert from 'node:assert/strict';
import fs from 'node:fs';
import * as wg from 'wengert';

await wg.init();

export const ANSWERS = JSON.parse(fs.readFileSync(new URL('../fixtures/distributions/answers.json', import.meta.url)));

export const f64 = (values) => wg.tensor(values, { dtype: 'float64' });

/** Relative above 1, and absolute below. */
export function assertNear(tensor, expected, tolerance, what = '') {
  const values = tensor.data();
  assert.equal(values.length, expected.length, what);
  for (const [i, wanted] of expected.entries()) {
    const gap = Math.abs(values[i] - wanted) / Math.max(1, Math.abs(wanted));
    assert.ok(Object.is(values[i], wanted) || gap <= tolerance, `${what}: [${values}] is not [${expected}]`);
  }
}
