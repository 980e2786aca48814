// ONNX Runtime Web for a bundled page, which must be told where its module and its workers' script are.
import mjs from 'onnxruntime-web/ort-wasm-simd-threaded.mjs?url';
import wasm from 'onnxruntime-web/ort-wasm-simd-threaded.wasm?url';
import { env } from 'onnxruntime-web/wasm';

env.wasm.wasmPaths = { mjs, wasm };

export * from 'onnxruntime-web/wasm';
