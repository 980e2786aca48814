// npm run lint [-- PATH...]: Biome, the layers of js/, clang-format and clang-tidy. Each runs even if an earlier one fails.
import { execFile } from 'node:child_process';
import os from 'node:os';
import { promisify } from 'node:util';
import { Failure, main, requirePrograms, run, say } from './lib/commands.mjs';
import { installDependencies } from './lib/dependencies.mjs';
import { root } from './lib/files.mjs';
import { checkLayers } from './lib/layers.mjs';
import { biome, cFiles } from './lib/sources.mjs';

function clangFormat() {
  requirePrograms('clang-format');
  run('clang-format', ['--dry-run', '--Werror', ...cFiles]);
}

async function clangTidy() {
  requirePrograms('clang-tidy');
  const queue = cFiles.filter((file) => file.endsWith('.c'));
  const reports = [];
  const drain = async () => {
    while (queue.length) {
      const args = ['--quiet', queue.shift(), '--', '-std=c11', '-Isrc'];
      await promisify(execFile)('clang-tidy', args, { cwd: root, maxBuffer: Infinity }).catch((error) =>
        reports.push(error.stdout || error.message),
      );
    }
  };
  await Promise.all(Array.from({ length: os.availableParallelism() }, drain));
  if (reports.length) throw new Failure(`${reports.join('')}clang-tidy failed.`);
}

await main(async () => {
  installDependencies();
  for (const check of [
    () => biome('--error-on-warnings'),
    checkLayers,
    ...(cFiles.length ? [clangFormat, clangTidy] : []),
  ]) {
    try {
      await check();
    } catch (error) {
      say(error.message);
      process.exitCode = 1;
    }
  }
});
