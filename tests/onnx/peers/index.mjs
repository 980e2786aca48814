// ONNX Runtime Web and the published models. They have a folder of their own, since a file under another package.json
// cannot import 'wengert' by name.
import fs from 'node:fs';
import * as ort from 'onnxruntime-web';

ort.env.wasm.numThreads = 1;
ort.env.logLevel = 'error';

export { ort };

/** A file of one of the packages here. */
export const readPublished = (file) => fs.readFileSync(new URL(`node_modules/${file}`, import.meta.url));
