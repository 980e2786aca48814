// ONNX Runtime Web on its wasm back end, which runs a network but cannot train one.
import { NETWORKS } from '../networks/index.mjs';
import { onnxOf } from '../networks/onnx.mjs';
import { batchOf } from '../networks/values.mjs';

// In a page, the package's main entry would load a module that also has the GPU back ends.
const ort = await (globalThis.document ? import('./ort-page.mjs') : import('onnxruntime-web'));

export function start({ threads }) {
  ort.env.wasm.numThreads = threads;
}

export async function stepper(workload) {
  const { shape, data } = batchOf(workload).x;
  const threads = ort.env.wasm.numThreads;
  const session = await ort.InferenceSession.create(onnxOf(NETWORKS[workload.name].layers, shape));
  if (ort.env.wasm.numThreads !== threads) throw new Error(`asked for ${threads} threads, but got one`);
  const values = data instanceof Int32Array ? BigInt64Array.from(data, BigInt) : data;
  return async () => (await session.run({ x: new ort.Tensor(values, shape) })).y.data;
}
