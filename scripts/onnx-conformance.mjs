// node scripts/onnx-conformance.mjs FILE [PATTERN]: runs ONNX's back-end test cases on the built package, eagerly and under jit.
//
// FILE, which may be gzipped, has a line of JSON for each case: { name, model, inputs, outputs }. `model` is in base64, and a
// tensor is { shape, dtype, data }, with "NaN" and the infinities as strings. It fails if any case is wrong.
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as wg from 'wengert';

/** The suite's own relative tolerance, and an absolute one for results near 0. */
const [RELATIVE, ABSOLUTE] = [1e-3, 1e-5];

const isClose = (got, wanted) =>
  Number.isFinite(wanted) ? Math.abs(got - wanted) <= ABSOLUTE + RELATIVE * Math.abs(wanted) : Object.is(got, wanted);

/** The first difference, in words. */
function differenceOf(results, outputs) {
  if (results.length !== outputs.length) return `it gives ${results.length} outputs, not ${outputs.length}`;
  for (const [k, { shape, dtype, data }] of outputs.entries()) {
    const [got, wanted] = [`${results[k].dtype} [${results[k].shape}]`, `${dtype} [${shape}]`];
    if (got !== wanted) return `output ${k} is ${got}, not ${wanted}`;
    const values = results[k].data();
    const fits = dtype.startsWith('float') ? isClose : (a, b) => a === b;
    const at = data.findIndex((value, i) => !fits(values[i], Number(value)));
    if (at >= 0) return `element ${at} of output ${k} is ${values[at]}, not ${data[at]}`;
  }
}

/** Under jit, the integers are closed over, since they may steer. It gives nothing if a float steers too. */
function compiled(net, inputs) {
  const floats = inputs.filter(({ dtype }) => dtype.startsWith('float'));
  try {
    return wg.jit((...given) => net.forward(...inputs.map((x) => given[floats.indexOf(x)] ?? x)))(...floats);
  } catch (error) {
    if (error.kind !== 'Trace') throw error;
  }
}

async function judge({ model, inputs, outputs }) {
  let net;
  try {
    net = await wg.onnx.load(Buffer.from(model, 'base64'));
    const difference = wg.scope(() => {
      const given = inputs.map(({ shape, dtype, data }) => wg.tensor(data.map(Number), { shape, dtype }));
      const runs = [net.forward(...given), compiled(net, given)].filter(Boolean);
      return runs.map((results) => differenceOf([results].flat(), outputs)).find(Boolean);
    });
    return difference ? ['wrong', difference] : ['right'];
  } catch (error) {
    return error instanceof wg.WengertError ? ['refused', error.message] : ['wrong', error.stack];
  } finally {
    net?.dispose();
  }
}

const [file, pattern = ''] = process.argv.slice(2);
if (!file) {
  console.error('Usage: node scripts/onnx-conformance.mjs FILE [PATTERN]');
  process.exit(2);
}
await wg.init();
const bytes = readFileSync(file);
const lines = String(file.endsWith('.gz') ? gunzipSync(bytes) : bytes)
  .trim()
  .split('\n');
const counts = { right: 0, refused: 0, wrong: 0 };
for (const line of lines) {
  const testCase = JSON.parse(line);
  if (!testCase.name.match(pattern)) continue;
  const [verdict, why] = await judge(testCase);
  counts[verdict]++;
  if (why) console.log(`${verdict} ${testCase.name}: ${why}`);
}
console.log(
  Object.entries(counts)
    .map(([verdict, count]) => `${count} ${verdict}`)
    .join(', '),
);
process.exitCode = counts.wrong ? 1 : 0;
