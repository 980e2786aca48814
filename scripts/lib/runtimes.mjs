// Bun and Deno, which the package is tested in.
import fs from 'node:fs';
import path from 'node:path';
import { npm, say } from './commands.mjs';
import { cache, installFromConda } from './conda.mjs';
import { INSTALL_FLAGS } from './dependencies.mjs';

// This Bun has the JavaScriptCore of Safari 26.2, whose workers do not see a heap grow. See src/kernels/waiting.h.
const BUN = '1.3.2';
const DENO = '2.8.0';

const bunPrefix = path.join(cache, `bun-${BUN}`);
const bunPackage = `@oven/bun-${process.platform}-${process.arch === 'arm64' ? 'aarch64' : process.arch}`;
const bun = path.join(bunPrefix, 'node_modules', bunPackage, 'bin', 'bun');
const deno = path.join(cache, `deno-${DENO}`, 'bin', 'deno');

/** Its path, if it is in the cache. */
export const findBun = () => [bun].find(fs.existsSync);
/** Its path, if it is in the cache. */
export const findDeno = () => [deno].find(fs.existsSync);

/** Installs its makers' build from npm. */
export function installBun() {
  if (findBun()) return;
  say(`Installing Bun ${BUN} from npm into ${bunPrefix}`);
  fs.mkdirSync(bunPrefix, { recursive: true });
  npm(['install', '--prefix', bunPrefix, ...INSTALL_FLAGS, `${bunPackage}@${BUN}`], { cwd: bunPrefix });
}

/** Installs it, if this machine has a conda. */
export const installDeno = () => installFromConda(deno, [`deno=${DENO}`]);
