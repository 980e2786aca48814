// npm test [-- PATH...]: builds, then runs every *.test.mjs under the given paths, or under tests/.
// With --relaxed, it runs those that need no browser on a Node that accepts the relaxed-SIMD build.
// With --quick, it runs those of the engine and the package's API, less the slow ones.
import { spawnSync } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { installChromium } from './lib/chromium.mjs';
import { Failure, main, run, say } from './lib/commands.mjs';
import { installDependencies } from './lib/dependencies.mjs';
import { fromRoot, listFiles, root } from './lib/files.mjs';
import { installFirefox } from './lib/firefox.mjs';
import { installNodes } from './lib/nodes.mjs';
import { installOnnxChecker } from './lib/onnx.mjs';
import { buildPackage } from './lib/package.mjs';
import { installBun, installDeno } from './lib/runtimes.mjs';
import { buildSite } from './lib/site.mjs';
import { pinnedBin } from './lib/toolchain.mjs';
import { installWebKit } from './lib/webkit.mjs';

/** @param {string} file */
const needsSite = (file) => file.startsWith('tests/browser/');
/** @param {string} file */
const isOfPackage = (file) => file.startsWith('tests/package/');
/** @param {string} file */
const needsBrowser = (file) => needsSite(file) || isOfPackage(file);
/** @param {string} file */
const needsEveryBrowser = (file) => isOfPackage(file) || file === 'tests/browser/engines.test.mjs';

/** The folders that --quick runs, each with the files that it leaves out. */
const QUICK = {
  ops: ['bad-input', 'compositions'],
  engine: ['declarations', 'faults', 'footprint', 'forgotten', 'full-heap', 'high-addresses', 'spill'],
  control: ['random'],
  solvers: [],
  training: [],
  program: ['random'],
  tape: ['snapshot'],
  fit: ['examples'],
  io: ['mutation'],
};

/** @param {string} file */
function isQuick(file) {
  const [, folder, name] = file.split(/[/.]/);
  return QUICK[folder]?.includes(name) === false;
}

/** The command, with its flags, of a Node that accepts the relaxed build. Node 20 needs a flag. */
function findRelaxedNode() {
  const probe = "new WebAssembly.Module(fs.readFileSync('wasm/relaxed.wasm'))";
  const command = [
    [process.execPath],
    [path.join(pinnedBin, 'node')],
    [process.execPath, '--experimental-wasm-relaxed-simd'],
  ].find(([node, ...flags]) => spawnSync(node, [...flags, '-e', probe], { cwd: root }).status === 0);
  if (!command) throw new Failure('No Node here accepts wasm/relaxed.wasm.');
  say(`Testing the relaxed build with ${command.join(' ')}`);
  return command;
}

/** For what only a few tests need. They say so themselves if it is missing, and the rest can still run. */
function tryTo(install) {
  try {
    install();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    say(error.message);
  }
}

await main(async () => {
  const { values: flags, positionals } = parseArgs({
    options: { relaxed: { type: 'boolean' }, quick: { type: 'boolean' } },
    allowPositionals: true,
  });
  const places = positionals.length ? positionals : ['tests'];
  const files = places
    .flatMap(listFiles)
    .filter((file) => file.endsWith('.test.mjs') && !(flags.relaxed && needsBrowser(file)))
    .filter((file) => !flags.quick || isQuick(file));
  if (!files.length) throw new Failure(`There is no test to run in ${places.join(', ')}.`);

  await buildPackage();
  if (files.some(needsSite)) await buildSite();
  if (files.some(needsBrowser)) await installChromium();
  if (files.some((file) => /^tests\/(onnx|demos|browser)\//.test(file)))
    installDependencies(fromRoot('tests/onnx/peers'));
  if (files.some((file) => file.startsWith('tests/onnx/save'))) tryTo(installOnnxChecker);
  if (files.some(needsEveryBrowser)) {
    installDependencies(fromRoot('tests/package'));
    for (const install of [installFirefox, installWebKit]) tryTo(install);
  }
  if (files.some(isOfPackage)) for (const install of [installNodes, installBun, installDeno]) tryTo(install);
  const options = ['--test', '--test-reporter=spec', `--test-concurrency=${os.availableParallelism()}`];
  const [node, ...nodeFlags] = flags.relaxed ? findRelaxedNode() : [process.execPath];
  run(node, [...nodeFlags, ...options, ...files], { stdio: 'inherit' });
});
