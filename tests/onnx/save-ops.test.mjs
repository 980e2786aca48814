// Every op is either saved and right in ONNX Runtime Web, with its gradient, or refused by name.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as wg from 'wengert';
import { linkEveryOp } from '../../dist/ops/families.js';
import { callOf, reverse } from '../ops/harness/calls.mjs';
import { inputsOf, TAIL_SIZES } from '../ops/harness/inputs.mjs';
import { families, records } from '../ops/harness/records.mjs';
import { samplesOf, show } from '../ops/harness/samples.mjs';
import { assertOutputs, checkedAtTheEnd, runInOrt } from './runtime.mjs';

await wg.init();
linkEveryOp('test');
const save = checkedAtTheEnd(wg.onnx.save);

/** The families that may be refused as a whole, and the other ops that are, besides those that draw or read values. */
const BEYOND_ONNX = ['complex', 'fft', 'linalg', 'special'];
const REFUSED = ['ctcLoss', 'ctcLosses', 'ctcSlopes', 'cumargmax', 'cummax', 'cummin'];

/** ONNX leaves open where NaN stands in an order, so these get a number in its place. */
const ORDERS =
  /^(arg.*|max|min|amax|amin|norm|sort|topk|kthvalue|median|quantile|.*axPool.d|window.*|scatterReduce|sign|hypot)$/;
/** The runtime's logSoftmax in float64, and its pow, differ from the engine's at infinities and -0. */
const FINITE_ONLY = /^(logSoftmax|crossEntropy|labelLoss|pow)$/;

/** The inputs, within what the op's ONNX form defines. */
function defined({ name }, inputs) {
  if (name === 'searchsorted' && inputs.length < 3) return inputs.map((x) => x.nanToNum(0.25).sort().values);
  // Whole numbers are int64 in the file, so they do not wrap where the engine's do.
  inputs = inputs.map((x) => (x.dtype === 'int32' ? x.clamp(-1000, 1000) : x));
  if (ORDERS.test(name)) return inputs.map((x) => x.nanToNum(0.25, Infinity, -Infinity));
  return FINITE_ONLY.test(name) ? inputs.map((x) => x.nanToNum(0.25, 30, -30).add(0).to(x.dtype)) : inputs;
}

/** A runtime has no tails to try, mixed dtypes are only casts, and one sample shows that it has a float64 kernel. */
function isWanted({ kind, args }, at) {
  const dtypes = new Set(inputsOf(args).map(({ dtype }) => dtype));
  if (kind === 'dtype') return dtypes.size === 1;
  const hasTail = TAIL_SIZES.slice(1).some((size) => RegExp(`\\b${size}\\b`).test(show(args)));
  return !hasTail && (at < 2 || kind === 'edge' || !dtypes.has('float64'));
}

/** What the engine answers and `save` takes, of a record's samples and of the gradient of the first. */
function savedCalls(record) {
  const samples = samplesOf(record).filter(isWanted);
  const calls = samples.map(({ args }) => [() => callOf(record, args), show(args)]);
  if (samples[0]?.kind === 'smooth' && !REFUSED.includes(record.name))
    calls.push([() => reverse(callOf(record, samples[0].args)), 'the gradient']);
  return calls.flatMap(([make, label]) => {
    let call;
    try {
      const { f, draw } = make();
      const inputs = defined(record, draw());
      call = { f, inputs, expected: f(...inputs), what: `${record.name} ${label}` };
    } catch (error) {
      if (error instanceof wg.WengertError) return [];
      throw error;
    }
    try {
      if (call.expected.length) wg.onnx.save(call.f, call.inputs);
      return call.expected.length ? [call] : [];
    } catch ({ kind, message }) {
      if (record.readsValues && kind === 'Trace') return [];
      assert.match(`${kind} ${message}`, /^(Format|DType) onnx.save: [\w ]+ (has no|needs|draws|is complex)/);
      return [];
    }
  });
}

describe('saved ops', () => {
  for (const family of families) {
    it(family, async () => {
      for (const record of records.filter((each) => each.family === family)) {
        const calls = savedCalls(record);
        const mayRefuse = record.distribution || record.readsValues || BEYOND_ONNX.includes(family);
        if (!mayRefuse)
          assert.equal(
            calls.every(({ expected }) => expected.every((y) => !y.size)),
            REFUSED.includes(record.name),
            `whether ${record.name} is refused`,
          );
        if (!calls.length) continue;
        // One file for all of them, since a session is slow to start.
        const inputs = calls.map((call) => call.inputs);
        const bytes = save((...all) => calls.map(({ f }, i) => f(...all[i])), inputs);
        const [outputs] = await runInOrt(bytes, inputs.flat());
        for (const { expected, what } of calls) assertOutputs(outputs.splice(0, expected.length), expected, 2e-5, what);
      }
    });
  }
});
