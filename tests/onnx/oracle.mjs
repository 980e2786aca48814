// Comparisons with ONNX Runtime Web.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { noise } from './make.mjs';
import { ort } from './peers/index.mjs';

export const noisy = (shape, seed) => wg.tensor(noise(shape, seed), { shape });

/** The greatest difference may be this share of the greatest element. NaN must be where NaN is expected. */
export function assertNear(actual, expected, tolerance = 1e-5) {
  const [all, wanted] = [[actual].flat(), [expected].flat()];
  assert.deepEqual(
    all.map(({ shape }) => shape),
    wanted.map(({ shape }) => shape),
  );
  for (const [at, x] of all.entries()) {
    const [got, values] = [x.data(), wanted[at].data()];
    const bound = tolerance * values.reduce((most, value) => Math.max(most, Math.abs(value) || 0), 0);
    const bad = values.findIndex((value, i) => !(Object.is(value, got[i]) || Math.abs(value - got[i]) <= bound));
    assert.equal(bad, -1, `element ${bad} of output ${at} is ${got[bad]}, not ${values[bad]}`);
  }
}

/** The model as ONNX Runtime runs it: an async function from tensors to an array of them. int32 goes in as int64. */
export async function runtimeOf(bytes) {
  const session = await ort.InferenceSession.create(bytes, { graphOptimizationLevel: 'disabled', logSeverityLevel: 4 });
  const feed = (x) => {
    const data = x.dtype === 'int32' ? BigInt64Array.from(x.data(), BigInt) : x.data();
    return new ort.Tensor(x.dtype === 'int32' ? 'int64' : x.dtype, data, x.shape);
  };
  return async (...inputs) => {
    const results = await session.run(
      Object.fromEntries(session.inputNames.map((name, at) => [name, feed(inputs[at])])),
    );
    return session.outputNames.map((name) => wg.tensor(results[name].data, { shape: results[name].dims }));
  };
}
