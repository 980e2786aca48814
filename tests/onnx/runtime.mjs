// Runs what `save` writes in ONNX Runtime Web.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { after } from 'node:test';
import * as wg from 'wengert';
import { onnxPython } from '../../scripts/lib/onnx.mjs';
import { assertClose } from '../ops/harness/compare.mjs';
import { ort } from './peers/index.mjs';

const typeOf = ({ dtype }) => (dtype === 'int32' ? 'int64' : dtype);
const toOrt = (x) =>
  new ort.Tensor(typeOf(x), x.dtype === 'int32' ? BigInt64Array.from(x.data(), BigInt) : x.data(), x.shape);

/** The outputs in order, for each list of inputs. */
export async function runInOrt(bytes, ...calls) {
  const session = await ort.InferenceSession.create(bytes, { logSeverityLevel: 3 });
  try {
    const results = [];
    for (const inputs of calls) {
      const outputs = await session.run(
        Object.fromEntries(session.inputNames.map((name, i) => [name, toOrt(inputs[i])])),
      );
      results.push(session.outputNames.map((name) => outputs[name]));
    }
    return results;
  } finally {
    await session.release();
  }
}

/** `expected` is a tree of tensors. */
export function assertOutputs(outputs, expected, tolerance = 2e-5, what = 'output') {
  const tensors = wg.tree.leaves(expected);
  assert.equal(outputs.length, tensors.length);
  for (const [i, y] of tensors.entries()) {
    const { type, dims, data } = outputs[i];
    assert.equal(`${what} ${i}: ${type} [${dims}]`, `${what} ${i}: ${typeOf(y)} [${y.shape}]`);
    // The runtime moves a factor of a product into a float32 attribute, in float64 too.
    assertClose(Array.from(data, Number), y.data(), y.dtype === 'float64' ? 1e-7 : tolerance, `${what} ${i}`);
  }
}

const CHECKER = `
import base64, json, sys, onnx
for file in json.load(sys.stdin):
    onnx.checker.check_model(base64.b64decode(file), full_check=True)
`;

/** `save`, whose files all go to onnx.checker in one run, after the last test. */
export function checkedAtTheEnd(save) {
  const files = [];
  after(() => {
    const python = process.env.ONNX_PYTHON ?? onnxPython;
    if (!fs.existsSync(python) && !process.env.CI)
      return console.log('onnx.checker is not installed, so it did not run.');
    const { status, stderr } = spawnSync(python, ['-c', CHECKER], { input: JSON.stringify(files), encoding: 'utf8' });
    assert.equal(status, 0, stderr);
  });
  return (...args) => {
    const bytes = save(...args);
    files.push(Buffer.from(bytes).toString('base64'));
    return bytes;
  };
}
