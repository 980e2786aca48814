// Finds and installs Firefox, for the package's tests and the benchmark.
import fs from 'node:fs';
import { canUseApt, installFromApt } from './apt.mjs';
import { say, which } from './commands.mjs';

const ON_A_MAC = '/Applications/Firefox.app/Contents/MacOS/firefox';

/** Its path, if there is one. */
export const findFirefox = () =>
  process.env.FIREFOX_PATH ?? which('firefox') ?? which('firefox-esr') ?? [ON_A_MAC].find(fs.existsSync);

/** Installs Debian's, if there is none and this user can. */
export function installFirefox() {
  if (findFirefox() || !canUseApt()) return;
  say('No Firefox was found, so it is being installed through apt. Set FIREFOX_PATH to use another.');
  installFromApt('firefox-esr');
}
