// Programs that never free anything, each in a process of its own, whose peak resident size is the measure.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { PROGRAMS } from './wasteful.mjs';

const MOST_BYTES = 500e6;
const runner = fileURLToPath(new URL('run-wasteful.mjs', import.meta.url));

for (const name of Object.keys(PROGRAMS)) {
  test(`${name} stays under 500 MB`, (t) => {
    const peak = Number(execFileSync(process.execPath, [...process.execArgv, runner, name]));
    t.diagnostic(`${Math.round(peak / 1e6)} MB`);
    assert.ok(peak > 0 && peak < MOST_BYTES, `${peak} bytes`);
  });
}
