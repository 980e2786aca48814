// Models of one node, drawn at random, and how they run here and in ONNX Runtime Web.
import assert from 'node:assert/strict';
import * as wg from 'wengert';
import { message, model, node, tensor, value } from '../make.mjs';
import { ort } from '../peers/index.mjs';

export const sizeOf = (dims) => dims.reduce((a, b) => a * b, 1);
export const times = (length, make) => Array.from({ length }, (_, i) => make(i));

let state = 1;

export function seed(text) {
  state = Buffer.from(text).reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 1);
}

export function uniform(low = 0, high = 1) {
  state = (state + 0x9e3779b9) | 0;
  const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  return low + ((high - low) * (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 0)) / 2 ** 32;
}

/** Both ends are included. */
export const int = (least, most) => Math.floor(uniform(least, most + 1));
export const pick = (...choices) => choices[int(0, choices.length - 1)];
export const maybe = (given) => pick(given, undefined);
export const flag = () => pick(0, 1, undefined);
export const real = (low, high) => ({ f: uniform(low, high) });
export const shuffled = (items) =>
  items
    .map((item) => [uniform(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);
export const shape = (rank = int(1, 4), least = 1, most = 4) => times(rank, () => int(least, most));
export const axisOf = (dims) => int(-dims.length, dims.length - 1);

/** Some of the axes, in any order. If `signed`, they may count from the end. */
export const axesOf = (dims, signed = true) =>
  shuffled(dims.map((_, d) => (signed ? pick(d, d - dims.length) : d))).slice(0, int(1, dims.length));

/** An input of the graph. */
export const floats = (dims, low = -2, high = 2) => ({
  dims,
  type: 'float',
  data: times(sizeOf(dims), () => Math.fround(uniform(low, high))),
});
export const ints = (dims, least, most, type = 'int64') => ({
  dims,
  type,
  data: times(sizeOf(dims), () => int(least, most)),
});
export const bools = (dims) => ints(dims, 0, 1, 'bool');

/** An initializer. */
export const stored = (input) => ({ ...input, isStored: true });
export const list = (data, type = 'int64') => data && stored({ dims: [data.length], type, data });
export const scalar = (number, type = 'int64') => stored({ dims: [], type, data: [number] });

const isFed = (input) => input && !input.isStored;

/** A call is `{ op, opset, inputs, attributes, outputs }`, where `outputs` is how many. */
export function modelOf({ op, opset = 21, inputs, attributes = {}, outputs = 1 }) {
  const names = inputs.slice(0, inputs.findLastIndex(Boolean) + 1).map((input, at) => (input ? `x${at}` : '-'));
  const results = times(outputs, (at) => `y${at}`);
  const given = Object.fromEntries(Object.entries(attributes).filter(([, each]) => each !== undefined));
  return model({
    opset,
    nodes: [node([...results, '=', op, ...names].join(' '), given)],
    tensors: inputs.flatMap((x, at) => (x?.isStored ? tensor(names[at], x.dims, x.data, x.type) : [])),
    inputs: inputs.flatMap((x, at) => (isFed(x) ? value(names[at], x.dims, x.type) : [])),
    outputs: results.map((name) => message({ 1: name })),
  });
}

const DTYPES = {
  float: 'float32',
  float32: 'float32',
  double: 'float64',
  float64: 'float64',
  bool: 'bool',
  uint8: 'uint8',
};
const dtypeOf = (type) => DTYPES[type] ?? 'int32';

export const tensorsOf = ({ inputs }) =>
  inputs.filter(isFed).map(({ dims, type, data }) => wg.tensor(data, { shape: dims, dtype: dtypeOf(type) }));

export async function runInOrt(call) {
  const session = await ort.InferenceSession.create(modelOf(call), {
    graphOptimizationLevel: 'disabled',
    logSeverityLevel: 4,
  });
  const feed = ({ dims, type, data }) => new ort.Tensor(DTYPES[type] ?? type, data, dims);
  const feeds = call.inputs.flatMap((x, at) => (isFed(x) ? [[`x${at}`, feed(x)]] : []));
  try {
    const results = await session.run(Object.fromEntries(feeds), { logSeverityLevel: 4 });
    return session.outputNames.map((name) => {
      const { dims, type, data } = results[name];
      return { shape: dims, dtype: dtypeOf(type), data: Array.from(data, Number) };
    });
  } finally {
    await session.release();
  }
}

export const plain = (x) => ({ shape: x.shape, dtype: x.dtype, data: Array.from(x.data()) });

export function assertSame(results, wanted, what) {
  assert.equal(results.length, wanted.length, what);
  results.map(plain).forEach(({ shape, dtype, data }, k) => {
    assert.equal(
      `${dtype} [${shape}]`,
      `${wanted[k].dtype} [${wanted[k].shape}]`,
      `${what}: output ${k} is ${dtype} [${shape}], not ${wanted[k].dtype} [${wanted[k].shape}]`,
    );
    const slack = dtype.startsWith('float') ? 1e-4 : 0;
    const at = wanted[k].data.findIndex(
      (y, i) => !(Object.is(data[i], y) || Math.abs(data[i] - y) <= slack * (1 + Math.min(Math.abs(y), 1e30))),
    );
    assert.ok(at < 0, `${what}: element ${at} of output ${k} is ${data[at]}, not ${wanted[k].data[at]}`);
  });
}

export const describeCall = (call) =>
  JSON.stringify(call, (_, x) =>
    x?.dims
      ? `${x.type}[${x.dims}]${x.isStored && x.data.length < 10 ? `=${x.data}` : ''}`
      : typeof x === 'bigint'
        ? `${x}`
        : x,
  );
