// What the training tests share.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import * as wg from 'wengert';
import { tidyTest } from '../engine/support.mjs';

export { assertClose, assertFails } from '../engine/support.mjs';
export { wg };

const owned = [];

/** Marks a module, an optimizer or state, which no scope frees, to be disposed of when the test ends. */
export function own(thing) {
  owned.push(thing);
  return thing;
}

/** A test from a fixed seed, which fails if anything but what it `own`s outlives it. */
export function test(name, body) {
  tidyTest(name, () => {
    try {
      body();
    } finally {
      for (const thing of owned.splice(0)) thing.dispose();
    }
  });
}

/** What tests/fixtures/training/make.py wrote. */
export function readFixture(name) {
  const bytes = fs.readFileSync(new URL(`../fixtures/training/${name}.safetensors`, import.meta.url));
  const { tensors, metadata } = wg.io.loadSafetensors(bytes);
  return { tensors, cases: JSON.parse(metadata.cases) };
}

export const mapValues = (record, fn) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, fn(value)]));

/** Turns a fixture's JSON back into tensors. */
export function revive(value, float) {
  if (Array.isArray(value)) return value.map((item) => revive(item, float));
  if (typeof value !== 'object') return value;
  if (!value.data) return mapValues(value, (item) => revive(item, float));
  return wg.tensor(value.data, { shape: value.shape, dtype: value.dtype === 'float' ? float : value.dtype });
}

/** The state of a module or an optimizer, in a form that deepEqual compares bit for bit. */
export const valuesOf = (holder) => wg.scope(() => mapValues(holder.stateDict(), (tensor) => tensor.data()));

/** Asserts that `fn` leaves these modules and optimizers as they were. */
export function assertUnchanged(holders, fn) {
  const before = holders.map(valuesOf);
  fn();
  assert.deepEqual(holders.map(valuesOf), before);
}
