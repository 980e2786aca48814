// An install from a git URL builds the package, which must need no C toolchain.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { which } from '../../scripts/lib/commands.mjs';
import { root } from '../../scripts/lib/files.mjs';
import { checkGradient, newFolder, newProject, runNode } from './project.mjs';

// The checkout as it is now, committed or not.
const repository = newFolder();
const git = (...args) => execFileSync('git', ['--git-dir', repository, '--work-tree', root, ...args], { cwd: root });
execFileSync('git', ['init', '--quiet', '--bare', repository]);
git('add', '--all');
const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgSign=false'];
git(...identity, 'commit', '--no-verify', '--message', 'All');

const programs = newFolder();
fs.symlinkSync(process.execPath, path.join(programs, 'node'));
// git's own scripts need the last three.
for (const name of ['npm', 'git', 'sh', 'basename', 'sed', 'uname'])
  fs.symlinkSync(which(name), path.join(programs, name));
const env = { ...process.env, PATH: programs, XDG_CACHE_HOME: newFolder() };

const project = await newProject('app', `git+${pathToFileURL(repository)}`, env);

test('installed from a git URL, with no compiler and no conda on PATH, it differentiates', () => {
  checkGradient(JSON.parse(runNode(project, ['print.js'])), 2);
});
