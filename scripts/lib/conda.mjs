// Installs programs from conda-forge into the user's cache.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { run, say, which } from './commands.mjs';

export const cache = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'wengert');

/**
 * Gives whether the program is there afterwards, which it is not on a machine that has no conda.
 * @param {string} program the file, in the `bin` of a prefix, that the packages provide
 * @param {string[]} packages
 */
export function installFromConda(program, packages) {
  if (fs.existsSync(program)) return true;
  const conda = which('micromamba') ?? which('conda');
  if (!conda) return false;
  const prefix = path.resolve(program, '../..');
  say(`Installing ${packages.join(' and ')} from conda-forge into ${prefix}`);
  fs.rmSync(prefix, { recursive: true, force: true }); // what an interrupted install left
  run(conda, [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    ...packages,
  ]);
  return true;
}
