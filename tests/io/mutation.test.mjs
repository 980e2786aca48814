// A valid file with a few random edits gives a result or a WengertError, and leaks nothing either way.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import * as wg from 'wengert';
import { sampling } from '../faults/sampling.mjs';
import { SAMPLES } from '../onnx/samples.mjs';
import { fixture, held, makeTraining } from './helpers.mjs';

const training = makeTraining(0);
// An optimizer makes its state when it first needs it, which is no leak.
wg.io.loadTraining(fixture('training-v1.safetensors'), training);

/** A model that loads must also run, or fail with a WengertError. */
async function runOnnx(bytes, options) {
  const net = await wg.onnx.load(bytes, options);
  try {
    wg.scope(() => void net.forward(wg.ones([3, 2])));
  } finally {
    net.dispose();
  }
  return [];
}

const LOADERS = {
  'dtypes.safetensors': (bytes) => Object.values(wg.io.loadSafetensors(bytes).tensors),
  'int32-big-fortran.npy': (bytes) => [wg.io.loadNpy(bytes)],
  'version-2.npy': (bytes) => [wg.io.loadNpy(bytes)],
  ...Object.fromEntries(
    ['stored.npz', 'deflated.npz', 'zip64.npz'].map((name) => [
      name,
      async (bytes) => Object.values(await wg.io.loadNpz(bytes)),
    ]),
  ),
  'int16.idx': async (bytes) => [await wg.io.loadIdx(bytes)],
  'uint8.idx.gz': async (bytes) => [await wg.io.loadIdx(bytes)],
  'training-v1.safetensors': (bytes) => {
    wg.io.loadTraining(bytes, training);
    return [];
  },
  'gradient-checkpointer-v1.safetensors': (bytes) => [wg.GradientCheckpointer.load(bytes)],
  ...Object.fromEntries(
    Object.entries(SAMPLES).map(([name, [, options]]) => [name, (bytes) => runOnnx(bytes, options)]),
  ),
};

const TOKENS = ['0', '1', '9', '-', '.', ',', '"', '[', ']', '{}', '[]', 'null', '1e99', '4294967296', '\0', '\xff'];

/** Most edits overwrite, as a file of another length rarely gets past the first check. */
const editsOf = (file) =>
  fc.array(
    fc.record({
      at: fc.noBias(fc.nat(file.length - 1)),
      text: fc.oneof(fc.constantFrom(...TOKENS), fc.nat(255).map(String.fromCharCode)),
      removesMore: fc.constantFrom(0, 0, 0, 0, 0, 0, 0, -1, 1, 8),
    }),
    { minLength: 1, maxLength: 3 },
  );

const applyEdit = (bytes, { at, text, removesMore }) =>
  Buffer.concat([bytes.subarray(0, at), Buffer.from(text, 'latin1'), bytes.subarray(at + text.length + removesMore)]);

for (const [name, load] of Object.entries(LOADERS)) {
  test(`mutations of ${name}`, async () => {
    const file = SAMPLES[name]?.[0] ?? fixture(name);
    for (const loaded of await load(file)) loaded.dispose();
    const property = fc.asyncProperty(editsOf(file), async (edits) => {
      const before = held();
      try {
        for (const loaded of await load(edits.reduce(applyEdit, file))) loaded.dispose();
      } catch (error) {
        if (!(error instanceof wg.WengertError)) throw error;
      }
      assert.deepEqual(held(), before);
    });
    await fc.assert(property, sampling(1000));
  });
}
