// npm run test:faults: tests/faults/ on a debug build, which can fail any allocation and counts every byte.
// npm run fuzz:api [-- --scale N --seed N]: the same with N times the cases, and a new seed unless one is given.
import fs from 'node:fs';
import { parseArgs } from 'node:util';
import { main, run, say } from './lib/commands.mjs';
import { embed } from './lib/embed.mjs';
import { fromRoot, listFiles, updateFile } from './lib/files.mjs';
import { buildPackage } from './lib/package.mjs';
import { compileWasm, FAMILIES, readModules } from './lib/wasm.mjs';

/** A package of its own, so that 'wengert' there means the debug build. */
const COPY = 'build/debug';
const SUITES = ['faults', 'fixtures', 'engine', 'io', 'onnx/make.mjs', 'ops', 'threads'];

await main(async () => {
  const text = { type: 'string' };
  const { scale, seed = Date.now() % 2 ** 31 } = parseArgs({ options: { scale: text, seed: text } }).values;
  await buildPackage();
  const folder = compileWasm('build/wasm-debug', ['-DWG_DEBUG=ON']);
  const { plain, unpacker } = readModules(folder, ['plain', 'unpacker']);
  const families = readModules(`${folder}/families`, [...FAMILIES, 'sample']);
  fs.rmSync(fromRoot(COPY), { recursive: true, force: true });
  for (const part of ['package.json', 'dist', ...SUITES.map((name) => `tests/${name}`)])
    fs.cpSync(fromRoot(part), fromRoot(COPY, part), { recursive: true });
  for (const [file, code] of embed({ plain, relaxed: plain }, families, unpacker))
    updateFile(`${COPY}/dist/${file}`, code);

  const files = listFiles('tests/faults').filter(
    (file) => file.endsWith('.debug.mjs') || (scale && file.endsWith('.test.mjs')),
  );
  const env = { ...process.env };
  if (scale) {
    say(`Fuzzing with --seed ${seed}`);
    files.push('tests/io/mutation.test.mjs');
    Object.assign(env, { WG_FUZZ_SCALE: scale, WG_FUZZ_SEED: seed });
  }
  const paths = files.map((file) => `${COPY}/${file}`);
  run(process.execPath, ['--test', '--test-reporter=spec', ...paths], { env, stdio: 'inherit' });
});
