// The errors of the special functions against mpmath, which docs/numerics.md gives. SPECIAL_VALUES may name a larger
// file of exact values.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import * as wg from 'wengert';
import { exported } from './harness/calls.mjs';

await wg.init();

const file = process.env.SPECIAL_VALUES ?? new URL('../fixtures/ops/special-values.json', import.meta.url);
const VALUES = JSON.parse(fs.readFileSync(file, 'utf8'));

/** These have zeros that their formulas do not know of, so an error counts against a value of at least 1. */
const WITH_ZEROS = /^digamma|x < 0/;

/** Halfway between two poles, it is the difference of two terms of 16. */
const CANCELS = 'polygamma 2, x < 0';

const FLOATS = {
  float32: { bits: 23, leastExponent: -126, most: 0.51, round: Math.fround },
  float64: { bits: 52, leastExponent: -1022, most: 12, round: Number },
};

for (const [title, all] of Object.entries(VALUES)) {
  test(`${title} is accurate`, (t) => {
    const [name, ...order] = title.split(',')[0].split(' ');
    const f = exported.get(name);
    for (const [dtype, { bits, leastExponent, most, round }] of Object.entries(FLOATS)) {
      const rows = all.filter(([x, y]) => round(x) === x && Number.isFinite(round(y)));
      const points = wg.tensor(
        rows.map(([x]) => x),
        { dtype },
      );
      const results = f(...order.map(Number), points).data();
      const errors = rows.map(([, y, rest], i) => {
        const exponent = Math.max(Math.floor(Math.log2(Math.abs(y))), WITH_ZEROS.test(title) ? 0 : leastExponent);
        return Math.abs(results[i] - y - rest) / 2 ** (exponent - bits);
      });
      const worst = errors.reduce((a, b) => Math.max(a, b));
      const report = `${dtype}: ${worst.toFixed(2)} ULP at ${rows[errors.indexOf(worst)]?.[0]}, of ${rows.length} points`;
      t.diagnostic(report);
      assert.ok(worst <= most * (dtype === 'float64' && title === CANCELS ? 8 : 1), report);
    }
  });
}

const f64 = (values) => wg.tensor(values, { dtype: 'float64' });
const slope = (f) => wg.grad((x) => f(x).sum());

function assertNear(actual, expected, tolerance = 1e-13) {
  for (const [i, value] of actual.data().entries())
    assert.ok(Math.abs(value - expected[i]) <= tolerance * Math.abs(expected[i]), `${value} is not ${expected[i]}`);
}

test('the derivatives of the Bessel functions at 0 are those of their series', () => {
  const derivatives = (f, count) => (count ? [f(f64(0)).item(), ...derivatives(slope(f), count - 1)] : []);
  assert.deepEqual(derivatives(wg.i0, 6), [1, 0, 1 / 2, 0, 3 / 8, 0]);
  assert.deepEqual(derivatives(wg.i1, 6), [0, 1 / 2, 0, 3 / 8, 0, 5 / 16]);
});

test('the slope of logNdtr holds far into the tail', () => {
  assertNear(slope(wg.logNdtr)(f64([-1e4, -1e10, -1e300])), [1e4 + 1e-4, 1e10, 1e300]);
  assertNear(slope(wg.logNdtr)(wg.tensor([-800, -1e10])), [800.00125, 1e10], 1e-7);
});

test('so does its second derivative', () => {
  const curvature = slope(slope(wg.logNdtr));
  assertNear(curvature(f64([-17, -1e4, -1e9])), [-0.9966096303996731, -1 + 1e-8, -1]);
  assertNear(curvature(wg.tensor([-1e3, -1e6])), [-0.999999, -1], 1e-6);
});

test('the inverses reach the least numbers', () => {
  assertNear(wg.ndtri(f64([1e-310, 5e-324])), [-37.66306, -38.46741], 1e-3);
  assertNear(wg.erfinv(f64([1e-300, -1e-16])), [0.886226925452758e-300, -0.886226925452758e-16]);
});

test('trigamma is infinite at its poles', () => {
  assert.deepEqual(f64([0, -0, -1, -40]).polygamma(1).toArray(), Array(4).fill(Infinity));
});
