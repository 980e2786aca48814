// Builds the WebAssembly modules, and keeps the committed ones in step with the C.
import fs from 'node:fs';
import os from 'node:os';
import { Failure, run, say } from './commands.mjs';
import { fromRoot, hashFiles, listFiles, readText, root, updateFile } from './files.mjs';
import { describeInterface, INTERFACE_FILES } from './interface.mjs';
import { toolchainEnvironment } from './toolchain.mjs';

export const CORES = ['plain', 'relaxed'];
export const FAMILIES = readText('CMakeLists.txt')
  .match(/^set\(families ([^)]*)\)/m)[1]
  .split(/\s+/);
/** Their paths, within wasm/ or a build folder. */
export const MODULES = [...CORES, 'unpacker', ...FAMILIES.map((name) => `families/${name}`)].map(
  (name) => `${name}.wasm`,
);
const HASH_FILE = 'wasm/sources.sha256';
const BUILD_FILES = ['CMakeLists.txt', 'scripts/list-imports.mjs', 'scripts/lib/interface.mjs'];

const hashSources = () => hashFiles([...BUILD_FILES, ...listFiles('src')]);
const stamp = (sources) => `${sources} ${hashFiles(INTERFACE_FILES)}`;

/** Whether the modules in wasm/ and the TypeScript of their interface were built from the C as it is now. */
export const isWasmFresh = () =>
  readText(HASH_FILE)?.trim() === stamp(hashSources()) &&
  MODULES.every((file) => fs.existsSync(fromRoot('wasm', file)));

/**
 * @param {string} folder
 * @param {string[]} names
 * @returns {Record<string, Buffer>} the bytes of those modules, by name
 */
export const readModules = (folder, names) =>
  Object.fromEntries(names.map((name) => [name, fs.readFileSync(fromRoot(folder, `${name}.wasm`))]));

/** The linker takes a symbol that nothing defines for an import, which would fail only when the engine starts. */
function checkDefined(folder) {
  const missing = WebAssembly.Module.imports(new WebAssembly.Module(readModules(folder, ['plain']).plain))
    .filter(({ module }) => module === 'env')
    .map(({ name }) => name)
    .filter((name) => !['memory', 'now', 'emscripten_notify_memory_growth'].includes(name));
  if (missing.length)
    throw new Failure(`The core lacks ${missing.join(', ')}. Nothing outside a family can use what it defines.`);
}

/**
 * Builds the modules from source.
 * @param {string} folder the build folder
 * @param {string[]} [definitions] options for CMake
 * @returns {string} the folder
 */
export function compileWasm(folder, definitions = []) {
  const env = toolchainEnvironment();
  say(`Compiling the C into ${folder}`);
  const settings = [`-DCMAKE_C_FLAGS="-ffile-prefix-map=${root}=."`, `-DWG_NODE=${process.execPath}`, ...definitions];
  run('emcmake', ['cmake', '-S', '.', '-B', folder, ...settings], { env, stdio: 'pipe' });
  run('cmake', ['--build', folder, '--parallel', String(os.availableParallelism())], { env });
  checkDefined(folder);
  return folder;
}

/**
 * @param {string} folder where `compileWasm` has built the modules
 * @returns {Map<string, string>} the TypeScript of their interface, by path
 */
export const interfaceOf = (folder) =>
  describeInterface(folder, readModules(folder, ['plain']).plain, readModules(`${folder}/families`, FAMILIES));

/** Writes that TypeScript, and gives the folder. */
export function updateInterface(folder) {
  for (const [file, text] of interfaceOf(folder)) updateFile(file, text);
  return folder;
}

/**
 * Rebuilds the modules in wasm/, and the TypeScript of their interface, if they are stale.
 * @returns {string} their folder
 */
export function refreshWasm() {
  if (isWasmFresh()) return 'wasm';
  const hash = hashSources(); // taken first, so that an edit made during the build leaves the result stale
  const folder = compileWasm('build/wasm');
  for (const file of MODULES) {
    const bytes = fs.readFileSync(fromRoot(folder, file));
    if (bytes.includes(`${root}/src/`)) throw new Failure(`${file} holds the path of this checkout.`);
    updateFile(`wasm/${file}`, bytes);
  }
  updateInterface(folder);
  updateFile(HASH_FILE, `${stamp(hash)}\n`);
  return 'wasm';
}
