// What the engine's tests share.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import * as wg from 'wengert';
import { interpreted } from '../../dist/compile/codegen.js';

await wg.init();

setFlagsFromString('--expose-gc');
export const collectGarbage = runInNewContext('gc');

export const held = () => {
  const { tensors, bytes } = wg.memory();
  return { tensors, bytes };
};

/** A test that runs in a scope, from a fixed seed, and must leave the engine's memory as it found it. */
export function tidyTest(name, body) {
  test(name, (t) => {
    wg.manualSeed(1);
    const before = held();
    wg.scope(() => void body(t));
    assert.deepEqual(held(), before, 'memory leaked');
  });
}

/** `jit` with no generated code, which alone may add in another order. So it gives the very bits of the eager call. */
export function interpretedJit(f) {
  const compiled = wg.jit(f);
  const call = (...args) => interpreted(() => compiled(...args));
  return Object.assign(call, { plan: (...args) => interpreted(() => compiled.plan(...args)) });
}

export function assertClose(tensor, expected, tolerance = 1e-5) {
  const wanted = expected instanceof wg.Tensor ? expected : wg.tensor(expected, { dtype: 'float64' });
  assert.deepEqual(tensor.shape, wanted.shape);
  const values = wanted.data();
  tensor.data().forEach((value, i) => {
    const isClose =
      Object.is(value, values[i]) || Math.abs(value - values[i]) <= tolerance * Math.max(1, Math.abs(values[i]));
    assert.ok(isClose, `element ${i} is ${value}, not ${values[i]}`);
  });
}

/** Asserts that `fn` throws a WengertError of this kind, with these fields; a RegExp is matched against the message. */
export function assertFails(fn, kind, ...expectations) {
  assert.throws(fn, (error) => {
    assert.ok(error instanceof wg.WengertError, error);
    assert.equal(error.kind, kind, error.message);
    for (const expected of expectations) {
      if (expected instanceof RegExp) assert.match(error.message, expected);
      else for (const [field, value] of Object.entries(expected)) assert.equal(error[field], value);
    }
    return true;
  });
}
