// ONNX Runtime Web and the published models. They have a folder of their own, since a file under another package.json
// cannot import 'wengert' by name.
import fs from 'node:fs';
import v8 from 'node:v8';
import * as ort from 'onnxruntime-web';

// Optimising the runtime's large module costs more than it saves on models as small as these.
v8.setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');

ort.env.wasm.numThreads = 1;
ort.env.logLevel = 'error';

export { ort };

/** A file of one of the packages here. */
export const readPublished = (file) => fs.readFileSync(new URL(`node_modules/${file}`, import.meta.url));
