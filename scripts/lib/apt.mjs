import { run } from './commands.mjs';
import { readText } from './files.mjs';

/** Ubuntu has apt too, but its browsers' packages are only pointers to snaps. */
export const canUseApt = () => /^ID=debian$/m.test(readText('/etc/os-release') ?? '') && process.getuid?.() === 0;

/** @param {string[]} names */
export function installFromApt(...names) {
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['update', '-qq'], { env });
  run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...names], { env });
}
