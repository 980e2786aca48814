// Comparing numbers and tensors. NaN equals NaN, and an infinity only itself.
import assert from 'node:assert/strict';
import { realOf } from './inputs.mjs';

/** Relative above 1, and absolute below. Whole numbers get the tightest, under which they can only be equal. */
export const toleranceOf = (dtype) => (realOf(dtype) === 'float32' ? 1e-5 : 1e-11);

export function assertClose(actual, expected, tolerance, what) {
  assert.equal(actual.length, expected.length, `${what} has ${actual.length} numbers, not ${expected.length}`);
  const faults = [];
  for (let i = 0; i < actual.length; i++) {
    const [a, b] = [actual[i], expected[i]];
    const isClose = Number.isFinite(b) ? Math.abs(a - b) <= tolerance * Math.max(1, Math.abs(b)) : Object.is(a, b);
    if (!isClose) faults.push(`[${i}] is ${a}, not ${b}`);
  }
  if (faults.length) assert.fail(`${what}: ${faults.slice(0, 8).join('; ')} (${faults.length} of ${actual.length})`);
}

export function assertSameType(actual, expected, what) {
  const [a, b] = [actual, expected].map(({ dtype, shape }) => `${dtype} [${shape}]`);
  assert.equal(a, b, `${what} is ${a}, not ${b}`);
}

export function assertSameTensors(actual, expected, what, tolerance) {
  assert.equal(actual.length, expected.length, `${what}: ${actual.length} tensors, not ${expected.length}`);
  for (const [i, tensor] of expected.entries()) {
    assertSameType(actual[i], tensor, `${what}, tensor ${i}`);
    assertClose(actual[i].data(), tensor.data(), tolerance ?? toleranceOf(tensor.dtype), `${what}, tensor ${i}`);
  }
}
