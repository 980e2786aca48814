// Threads in Node. Every scenario's process must also exit by itself.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import os from 'node:os';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { linkedOn } from './linking.mjs';

const MiB = 2 ** 20;
const program = fileURLToPath(new URL('scenarios.mjs', import.meta.url));
const wasmFlags = process.execArgv.filter((flag) => flag.includes('wasm'));

async function run(scenario, options) {
  const args = [...wasmFlags, program, scenario, JSON.stringify(options)];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 600_000 }); // against a hang
  return JSON.parse(stdout);
}

const threadNotes = ({ notes }) => notes.filter((note) => note.includes('thread'));
const alone = await run('workload', { threads: 1 });

test('one thread, if asked for, needs no note', () => {
  assert.equal(alone.info.threads, 1);
  assert.deepEqual(threadNotes(alone.info), []);
});

for (const [scenario, threads] of [
  ['workload', 2],
  ['workload', 5],
  ['workloadInWorker', 3],
]) {
  test(`${scenario} on ${threads} threads gives the bits of one thread`, async () => {
    const { info, digests } = await run(scenario, { threads });
    assert.equal(info.threads, threads);
    assert.deepEqual(threadNotes(info), []);
    assert.deepEqual(digests, alone.digests);
  });
}

test('by default there is a thread for each core, up to a cap', async () => {
  const { threads } = await run('info', {});
  const cores = os.availableParallelism();
  assert.ok(threads >= Math.min(cores, 4) && threads <= Math.min(cores, 8), `${threads} threads`);
});

for (const [scenario, options, threads, note] of [
  ['failingWorkers', { threads: 3 }, 1, /failed to start: no luck/],
  ['silentWorkers', { threads: 2 }, 1, /not ready within/],
  ['oldNode', {}, 1, /Node 20\.16/],
  ['info', { threads: 16, maxMemory: 16 * MiB }, undefined, /maxMemory/],
]) {
  test(`${scenario} with ${JSON.stringify(options)} runs on fewer threads, and says why`, async () => {
    const info = await run(scenario, options);
    assert.ok(threads ? info.threads === threads : info.threads < options.threads);
    assert.match(threadNotes(info).join(), note);
    assert.equal(info.sum, 1e6);
  });
}

test('the caller does the share of a worker that is never scheduled', async () => {
  const { threads, sum } = await run('absentWorkers', { threads: 3 });
  assert.deepEqual({ threads, sum }, { threads: 3, sum: 1e6 });
});

test('the heap grows under the workers, up to maxMemory', async () => {
  const { kind, sums, heapBytes, after } = await run('growth', { threads: 3, maxMemory: 128 * MiB });
  assert.equal(kind, 'OutOfMemory');
  assert.ok(sums.length > 10 && heapBytes <= 128 * MiB);
  assert.deepEqual(
    sums,
    sums.map((_, i) => i * MiB),
  );
  assert.equal(after, 3);
});

test('a heap that fills slowly grows in few steps', async () => {
  const sizes = await run('creep', { threads: 1 });
  assert.ok(sizes.at(-1) > 125 * MiB && sizes.length < 30, `${sizes.length} steps to ${sizes.at(-1)} bytes`);
});

test('where a large shared memory is refused, threads run on a smaller one', async () => {
  const { threads, notes, heapBytes, maxima } = await run('scarceAddresses', { threads: 2, most: 300 * MiB });
  assert.deepEqual({ threads, maxima }, { threads: 2, maxima: [0, 1, 2, 3, 4] });
  assert.match(notes.join(), /heap is limited to 256 MiB/);
  assert.ok(heapBytes <= 256 * MiB);
});

test('where only a tiny shared memory is allowed, one thread has the whole heap', async () => {
  const { threads, notes } = await run('scarceAddresses', { threads: 2, most: 100 * MiB });
  assert.equal(threads, 1);
  assert.match(notes.join(), /one thread, because no addresses/);
  assert.doesNotMatch(notes.join(), /limited/);
});

test('a loop that fails on every thread gives one whole error', async () => {
  const [one, many] = await Promise.all([1, 4].map((threads) => run('failingLoop', { threads })));
  assert.equal(one.messages.length, 1);
  assert.deepEqual(many, one);
});

test('idle workers sleep', async () => {
  assert.deepEqual(await run('idle', { threads: 3 }), { sleeping: 2, served: 0 });
});

for (const threads of [1, 3]) {
  test(`modules that come and go run on ${threads} threads`, async () => {
    assert.deepEqual(await run('linking', { threads }), linkedOn(threads));
  });
}

test('a worker that cannot link a module leaves its chunk to the caller, and tries again with the next', async () => {
  assert.deepEqual(await run('refusingWorkers', { threads: 3 }), { alone: [1], served: 0, helped: [2, 1] });
});

test('ten thousand modules leave nothing behind', async () => {
  const { wrong, first, last, alive } = await run('manyModules', { threads: 2 });
  assert.deepEqual({ wrong, last, alive }, { wrong: 0, last: first, alive: 0 });
});

test('generated loops give the same bits on 1, 2 and 3 threads', async () => {
  const { digests } = await run('generated', { threads: 1 });
  for (const threads of [2, 3]) assert.deepEqual(await run('generated', { threads }), { threads, faults: [], digests });
});

for (const threads of [1, 2]) {
  test(`ten thousand compilations on ${threads} threads leave the heap and the table as they were`, async () => {
    const { wrong, first, last } = await run('manyPlans', { threads });
    assert.deepEqual({ wrong, last }, { wrong: 0, last: first });
  });
}

test('jit interprets for as long as its generator cannot be linked, and says why', async () => {
  const { note, ...outcomes } = await run('refusedGenerator', { threads: 1 });
  assert.deepEqual(outcomes, { refused: [6, false], later: [6, true] });
  assert.match(note, /^jit interprets.*disallowed/);
});

test('a family that cannot be linked gives a typed error, and is linked at a later try', async () => {
  assert.deepEqual(await run('refusedFamily', { threads: 1, maxMemory: 8 * MiB }), {
    kinds: ['NotInitialized', 'NotInitialized', 'OutOfMemory', 'OutOfMemory'],
    listed: 0,
    square: 9,
  });
});
