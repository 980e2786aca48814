// Finds Emscripten and CMake, or installs them into the user's cache.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Failure, npm, say, which } from './commands.mjs';
import { cache, installFromConda } from './conda.mjs';
import { INSTALL_FLAGS } from './dependencies.mjs';

const EMSCRIPTEN = '4.0.9';
// conda-forge pairs that Emscripten with Binaryen 117, which lacks an option that a link at -O3 passes to it.
const BINARYEN = '123.0.0';

/** The `bin` folder of the pinned Emscripten, installed or not. It also holds a recent Node. */
export const pinnedBin = path.join(cache, `emscripten-${EMSCRIPTEN}`, 'bin');

/** The environment in which `emcmake cmake` works. */
export function toolchainEnvironment() {
  const env = { ...process.env };
  const folders = [env.PATH];
  if (!hasRecentEmcc()) {
    const advice =
      `Install emsdk (https://emscripten.org/docs/getting_started/downloads.html), then run ` +
      `\`emsdk install ${EMSCRIPTEN}\` and \`emsdk activate ${EMSCRIPTEN}\`, and source emsdk_env.sh.`;
    requireFromConda(path.join(pinnedBin, 'emcc'), [`emscripten=${EMSCRIPTEN}`], advice);
    folders.unshift(pinnedBin);
    env.EM_BINARYEN_ROOT = installBinaryen();
  }
  const hasCmake = which('cmake') && (which('ninja') || which('make'));
  if (!hasCmake) {
    const bin = path.join(cache, 'cmake', 'bin');
    requireFromConda(path.join(bin, 'cmake'), ['cmake', 'ninja'], 'Install CMake, and Ninja or Make.');
    folders.unshift(bin);
  }
  if (!hasCmake || which('ninja')) env.CMAKE_GENERATOR ??= 'Ninja';
  return { ...env, PATH: folders.join(path.delimiter) };
}

/** Whether a build uses the toolchain that is installed here, whose output is the same on every machine. */
export const isToolchainPinned = () => !hasRecentEmcc();

function hasRecentEmcc() {
  const version = spawnSync('emcc', ['-dumpversion'], { encoding: 'utf8' }).stdout?.match(/^\d+\.\d+\.\d+/)?.[0];
  return version !== undefined && version.localeCompare(EMSCRIPTEN, 'en', { numeric: true }) >= 0;
}

/**
 * @param {string} program the file, in the `bin` of a prefix, that the packages provide
 * @param {string[]} packages
 * @param {string} advice what to do instead, on a machine that has no conda
 */
function requireFromConda(program, packages, advice) {
  if (installFromConda(program, packages)) return;
  const wanted = packages.join(' and ');
  throw new Failure(`Building the C needs ${wanted}, and there is no micromamba or conda to get it with.\n${advice}`);
}

function installBinaryen() {
  const prefix = path.join(cache, `binaryen-${BINARYEN}`);
  const folder = path.join(prefix, 'node_modules', 'binaryen');
  if (!fs.existsSync(path.join(folder, 'bin', 'wasm-opt'))) {
    say(`Installing Binaryen ${BINARYEN} from npm into ${prefix}`);
    fs.mkdirSync(prefix, { recursive: true });
    npm(['install', '--prefix', prefix, ...INSTALL_FLAGS, `binaryen@${BINARYEN}`], { cwd: prefix });
  }
  return folder;
}
