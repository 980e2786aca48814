// A user's project, outside the checkout, with the packed package installed in it.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { npm } from '../../scripts/lib/commands.mjs';
import { fromRoot, hashFiles, listFiles } from '../../scripts/lib/files.mjs';
import { withLock } from '../../scripts/lib/lock.mjs';

/** The path of the tarball. Each test file is a process, and the first to ask packs it for them all. */
export const pack = () =>
  withLock('tarball', () => {
    const contents = ['package.json', 'README.md', 'LICENSE', 'dist', 'docs'].flatMap(listFiles);
    const folder = fromRoot('build/packed', hashFiles(contents));
    if (!listFiles(folder).length) {
      fs.rmSync(path.dirname(folder), { recursive: true, force: true });
      fs.mkdirSync(folder, { recursive: true });
      // dist/ is built already, and other tests are reading it.
      npm(['pack', '--ignore-scripts', '--pack-destination', folder], { stdio: 'pipe' });
    }
    return fromRoot(listFiles(folder)[0]);
  });

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'wengert-package-')));
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }));

/** An empty folder, which is removed when the tests end. */
export const newFolder = () => fs.mkdtempSync(scratch + path.sep);

/**
 * @param {string} template the folder, beside this file, that has the project's sources
 * @param {string} [source] where npm gets the package; by default the tarball
 * @param {NodeJS.ProcessEnv} [env]
 */
export async function newProject(template, source, env) {
  const project = newFolder();
  fs.cpSync(fromRoot('tests/package', template), project, { recursive: true });
  fs.writeFileSync(path.join(project, 'package.json'), '{ "type": "module" }');
  const flags = ['--prefix', project, '--prefer-offline', '--no-audit', '--no-fund'];
  npm(['install', ...flags, source ?? (await pack())], { cwd: project, stdio: 'pipe', env });
  return project;
}

/** What a Node program prints. It must end by itself, and without a warning. */
export function runNode(cwd, args, node = process.execPath) {
  const { status, stdout, stderr, error } = spawnSync(node, args, { cwd, encoding: 'utf8', timeout: 600_000 });
  assert.ok(status === 0 && !stderr, `${args.join(' ')}\n${error ?? stdout + stderr}`);
  return stdout;
}

/** What app/tour.js gives in a runtime, whose arguments come before the script. */
export const runTour = (project, threads, runtime = process.execPath, ...args) =>
  JSON.parse(runNode(project, [...args, 'print-tour.js', String(threads)], runtime));

/** Checks what app/gradient.js gave. */
export function checkGradient({ x, slopes, info, error }, threads) {
  assert.equal(error, undefined);
  assert.equal(x.length, 16);
  assert.ok(x.at(-1) > 1.8);
  x.forEach((at, i) => {
    assert.ok(Math.abs(slopes[i] - 2 * at * Math.cos(at * at)) < 1e-5, `the slope at ${at} is ${slopes[i]}`);
  });
  assert.equal(info.threads, threads, info.notes.join(' '));
}

/** Checks what app/tour.js gave on two threads, against what it gave in Node on one. */
export function checkTour({ threads, losses, names, step, error, disposed }, alone) {
  assert.deepEqual({ threads, names, step, error }, { threads: 2, names: ['größe 🙂'], step: 2, error: 'Shape' });
  assert.deepEqual(losses, alone.losses);
  assert.deepEqual([...new Set(Object.values(disposed))], ['Disposed'], JSON.stringify(disposed));
}

/** Checks that app/gradient.js could not start the engine, and was told why. */
export function checkRefusal({ error }, why) {
  assert.deepEqual([error?.isTyped, error?.kind], [true, 'NotInitialized']);
  assert.match(error.message, why);
}

/** The `skip` option of tests that need a program which not every machine can install. In CI they fail instead. */
export const skipWithout = (path, name) => !path && !process.env.CI && `${name} is not installed`;

/** What tests/threads/generated.mjs gives in a runtime, which is by default this Node. */
export function runGenerated(options, runtime, ...args) {
  const scenario = ['scenarios.mjs', 'generated', JSON.stringify(options)];
  return JSON.parse(runNode(fromRoot('tests/threads'), [...args, ...scenario], runtime));
}
