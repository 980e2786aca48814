// Checks that the folders of js/ depend one way. Biome finds the cycles within a folder.
import path from 'node:path';
import { Failure } from './commands.mjs';
import { listFiles, readText } from './files.mjs';

/** From the bottom. A folder may import from those before it, and the files at the top of js/ from all. */
const LAYERS = [
  ['base', 'engine', 'wasm', 'threads'],
  ['memory', 'tensor', 'spill', 'ops', 'linalg', 'tree'],
  ['transforms', 'tape', 'compile', 'program'],
  ['nn', 'optim', 'data', 'io', 'training', 'onnx'],
  ['distributions', 'solvers'],
].flat();
const AT_THE_TOP = ['js/index.ts', 'js/init.ts'];

/** An import of types alone leaves nothing in the output, so it may point upwards. */
const IMPORT = /^(?:import|export) (?!type )(?:[^;]*? from )?'(\.[^']*)';/gm;

const layerOf = (file) => (AT_THE_TOP.includes(file) ? LAYERS.length : LAYERS.indexOf(file.split('/')[1]));

function problemsOf(file) {
  if (layerOf(file) < 0) return [`${file} is in no layer.`];
  return Array.from(readText(file).matchAll(IMPORT), ([, from]) => path.posix.join(file, '..', from))
    .map((imported) => imported.replace(/\.js$/, '.ts'))
    .filter((imported) => layerOf(imported) > layerOf(file))
    .map((imported) => `${file} imports ${imported}, which is in a higher layer.`);
}

export function checkLayers() {
  const problems = listFiles('js').flatMap(problemsOf);
  if (problems.length) throw new Failure(`${problems.join('\n')}\nThe layers are listed in scripts/lib/layers.mjs.`);
}
