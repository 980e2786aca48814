// npm run fuzz [-- SECONDS]: libFuzzer on tensor programs, under AddressSanitizer and UBSan. The default is ten minutes.
import fs from 'node:fs';
import os from 'node:os';
import { main, requirePrograms, run } from './lib/commands.mjs';
import { fromRoot, readText, updateFile } from './lib/files.mjs';

await main(() => {
  requirePrograms('clang', 'cmake');
  const folder = 'build/fuzz';
  run('cmake', ['-S', '.', '-B', folder, '-DCMAKE_C_COMPILER=clang', '-DWG_FUZZ=ON'], { stdio: 'pipe' });
  run('cmake', ['--build', folder, '--target', 'program_fuzzer', '--parallel', String(os.availableParallelism())]);

  // The manual's words include every op and option.
  const words = new Set(
    readText('docs/ops.md')
      .match(/\w+(?=\()/g)
      .map((name) => `${name}(`),
  );
  for (const [, options] of readText('docs/ops.md').matchAll(/\{ (.*?) \}/g))
    for (const name of options.match(/(?<=^|, )\w+/g)) words.add(`, ${name}=`);
  updateFile(`${folder}/words.txt`, [...words].map((word) => `"${word}"\n`).join(''));

  fs.mkdirSync(fromRoot(folder, 'corpus'), { recursive: true });
  const options = [
    `-max_total_time=${process.argv[2] ?? 600}`,
    '-max_len=1000',
    '-timeout=30',
    `-dict=${folder}/words.txt`,
  ];
  const folders = [`-artifact_prefix=${folder}/`, `${folder}/corpus`, 'tests/fixtures/programs'];
  // A short program can ask for a huge tensor. It then meets a full heap, as it would in a page.
  const env = { ...process.env, ASAN_OPTIONS: 'allocator_may_return_null=1:max_allocation_size_mb=32' };
  run(fromRoot(folder, 'program_fuzzer'), [...options, ...folders], { env, stdio: 'inherit' });
});
