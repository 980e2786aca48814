// The package in Bun, in Deno, and under Jest with jsdom.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { run } from '../../scripts/lib/commands.mjs';
import { fromRoot } from '../../scripts/lib/files.mjs';
import { findBun, findDeno } from '../../scripts/lib/runtimes.mjs';
import { linkedOn } from '../threads/linking.mjs';
import { checkTour, newFolder, newProject, runNode, runTour, skipWithout } from './project.mjs';

const project = await newProject('app');
const alone = runTour(project, 1);

for (const [name, runtime, ...args] of [
  ['Bun', findBun()],
  ['Deno', findDeno(), 'run', '--allow-read'],
]) {
  test(`${name} trains on threads, codes text and disposes as Node does`, { skip: skipWithout(runtime, name) }, () =>
    checkTour(runTour(project, 2, runtime, ...args), alone),
  );

  // Bun's workers need a new instance when the heap has grown, and must then link every module again.
  test(`${name} links modules on its threads`, { skip: skipWithout(runtime, name) }, () => {
    const printed = runNode(fromRoot('tests/threads'), [...args, 'scenarios.mjs', 'linking', '{"threads":2}'], runtime);
    assert.deepEqual(JSON.parse(printed), linkedOn(2));
  });
}

test('so does Jest with jsdom, which has no TextDecoder', () => {
  const installed = (file) => fromRoot('tests/package/node_modules', file);
  const config = { testEnvironment: installed('jest-environment-jsdom'), transform: {}, cacheDirectory: newFolder() };
  const args = ['--experimental-vm-modules', installed('jest/bin/jest.js'), '--config', JSON.stringify(config)];
  run(process.execPath, args, { cwd: project, stdio: 'pipe' });
  checkTour(JSON.parse(fs.readFileSync(path.join(project, 'outcome.json'), 'utf8')), alone);
});
