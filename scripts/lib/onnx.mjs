// ONNX's own checker, which judges the files that the tests save. Debian's is too old for their opsets.
import path from 'node:path';
import { cache, installFromConda } from './conda.mjs';

const VERSION = '1.21.0';

export const onnxPython = path.join(cache, `onnx-${VERSION}`, 'bin', 'python');

export const installOnnxChecker = () => installFromConda(onnxPython, [`onnx=${VERSION}`, 'nomkl']);
