// Finds, installs and starts the browser for the tests and the benchmark.
import fs from 'node:fs';
import path from 'node:path';
import { canUseApt, installFromApt } from './apt.mjs';
import { Failure, runTool, say, which } from './commands.mjs';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];
const USUAL_PLACES = [
  '/usr/bin/chromium',
  '/snap/bin/chromium',
  '/opt/google/chrome/chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  ...[process.env.PROGRAMFILES, process.env['PROGRAMFILES(X86)'], process.env.LOCALAPPDATA]
    .filter(Boolean)
    .map((folder) => path.join(folder, 'Google/Chrome/Application/chrome.exe')),
];

async function findChromium() {
  const chosen = process.env.CHROME_PATH;
  if (chosen && !fs.existsSync(chosen)) throw new Failure(`CHROME_PATH is ${chosen}, but there is no such file.`);
  const { chromium } = await import('playwright-core');
  return [chosen, ...NAMES.map(which), ...USUAL_PLACES, chromium.executablePath()].find(
    (file) => file && fs.existsSync(file),
  );
}

/** Installs a Chromium, unless there is one. */
export async function installChromium() {
  if (await findChromium()) return;
  if (canUseApt()) {
    say('No Chromium was found, so it is being installed through apt. Set CHROME_PATH to use another.');
    installFromApt('chromium');
  } else {
    say("No Chromium was found, so Playwright's is being installed. Set CHROME_PATH to use another.");
    runTool('playwright-core/cli.js', ['install', '--no-shell', 'chromium']);
  }
}

/** Starts a headless Chromium that makes no requests of its own. */
export async function launchChromium() {
  const executablePath = await findChromium();
  if (!executablePath) throw new Failure('No Chromium was found. `npm test` installs one, or set CHROME_PATH.');
  const { chromium } = await import('playwright-core');
  const args = ['--disable-background-networking', '--disable-component-update', '--disable-quic', '--disable-sync'];
  return chromium.launch({ executablePath, args });
}
