// The package in Bun, in Deno, and under Jest with jsdom.
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { run } from '../../scripts/lib/commands.mjs';
import { fromRoot } from '../../scripts/lib/files.mjs';
import { findBun, findDeno } from '../../scripts/lib/runtimes.mjs';
import { checkTour, newFolder, newProject, runTour, skipWithout } from './project.mjs';

const project = await newProject('app');
const alone = runTour(project, 1);

for (const [name, runtime, ...args] of [
  ['Bun', findBun()],
  ['Deno', findDeno(), 'run', '--allow-read'],
]) {
  test(`${name} trains on threads, codes text and disposes as Node does`, { skip: skipWithout(runtime, name) }, () =>
    checkTour(runTour(project, 2, runtime, ...args), alone),
  );
}

test('so does Jest with jsdom, which has no TextDecoder', () => {
  const installed = (file) => fromRoot('tests/package/node_modules', file);
  const config = { testEnvironment: installed('jest-environment-jsdom'), transform: {}, cacheDirectory: newFolder() };
  const args = ['--experimental-vm-modules', installed('jest/bin/jest.js'), '--config', JSON.stringify(config)];
  run(process.execPath, args, { cwd: project, stdio: 'pipe' });
  checkTour(JSON.parse(fs.readFileSync(path.join(project, 'outcome.json'), 'utf8')), alone);
});
