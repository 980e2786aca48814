// The way from measurements to verdicts, on made-up measurements, and the work that is measured. Nothing here is timed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { readText } from '../../scripts/lib/files.mjs';
import { APPLICATIONS } from './applications/index.mjs';
import { ENGINES } from './engines.mjs';
import { FLOPS_PER_CALL, multiplyAddLoop } from './fma.mjs';
import { networkFlops } from './networks/values.mjs';
import { PLATFORMS } from './platforms.mjs';
import { withHeadline, withResults } from './publish.mjs';
import { report } from './report.mjs';
import { measureAll } from './rounds.mjs';
import { ROWS, TABLES } from './tables.mjs';
import { flops, LOOPS, problem, WORKLOADS } from './workloads.mjs';

const timed = (ms, changes) => ({ ms, first: 2.3, fifth: 1.9, ...changes });

/** One row of one table, over two rounds in which `measure(task, round)` stands for the platform. */
async function tabulate(name, row, measure, engines = Object.keys(ENGINES), baseline = undefined) {
  const lines = TABLES[name].lines(row, engines, baseline).map((line) => ({ ...line, row }));
  const roundsOf = await measureAll(lines, 2, async (task, _, round) => measure(task, round));
  const { markdown, hasVoid } = report(TABLES[name], lines, roundsOf);
  const [head, , ...body] = markdown.match(/^\|.*/gm).map((line) => line.slice(2, -2).split(' | '));
  for (const cells of body) assert.equal(cells.length, head.length);
  return { markdown, hasVoid, body, verdicts: body.map((cells) => cells.slice(-3).join(', ')) };
}

test("the benchmark's ratio is of the best rounds, against the faster peer", async () => {
  const ms = { compiled: [3, 2], eager: [2.8, 4], tfjs: [8, 9], jaxjs: [6, 5] };
  const { body, hasVoid } = await tabulate('speed', 'mlp', ({ engine }, round) =>
    timed(ms[engine][round], engine === 'jaxjs' && { fifth: 1.9009 }),
  );
  assert.deepEqual(body, [
    ['mlp', 'compiled', '2.00 ms', '8.00 ms', '5.00 ms', '9e-4', '2.50×', '≥ 2.5×', 'yes'],
    ['mlp', 'eager', '2.80 ms', '8.00 ms', '5.00 ms', '9e-4', '1.79×', '≥ 1.8×', '**no**'],
  ]);
  assert.equal(hasVoid, false);
});

test('without a peer, the benchmark gives a time and no verdict', async () => {
  const { body } = await tabulate('speed', 'chain', () => timed(1), ['compiled', 'eager']);
  assert.deepEqual(body, [['chain', 'eager', '1.00 ms', '–', '–', '–', '–', '≥ 25×', '–']]);
});

test('a benchmark line is void if its engines disagree, or one fails, in any round', async () => {
  for (const [odd, reason] of [
    [timed(1, { first: 2.298 }), /first results disagree/],
    [timed(1, { fifth: 1.898 }), /fifth results disagree/],
    [timed(1, { fifth: Number.NaN }), /fifth results disagree/],
    [{ error: 'no such op' }, /mlp, eager is void: Wengert eager failed: no such op/],
  ]) {
    const measure = ({ engine }, round) => (engine === 'eager' && round ? odd : timed(1));
    const { markdown, hasVoid, verdicts } = await tabulate('speed', 'mlp', measure);
    assert.match(markdown, reason);
    assert.deepEqual(verdicts, ['1.00×, ≥ 2.5×, **no**', 'void, void, void']);
    assert.equal(hasVoid, true);
  }
});

test('engines take turns in the benchmark, and a peer that is far behind runs once', async () => {
  const order = [];
  await tabulate('speed', 'cnn', ({ engine }) => {
    order.push(engine);
    return timed({ tfjs: 125, jaxjs: 1800 }[engine] ?? 15);
  });
  assert.deepEqual(order, ['compiled', 'tfjs', 'jaxjs', 'eager', 'tfjs', 'eager', 'compiled']);
});

test('an awkward shape is judged by its FLOP rate, and its losses by a peer on the same shape', async () => {
  const measure = ({ workload: w }) => timed(flops(w) / (w.transposeA ? 6e6 : w.m % 2 ? 8e6 : 1e7), { first: w.m });
  const { verdicts } = await tabulate('shapes', 'matmul', measure, ['eager', 'tfjs']);
  const [odd, slow, usual] = ['80.0%, ≥ 70%, yes', '60.0%, ≥ 70%, **no**', '100%, ≥ 70%, yes'];
  assert.deepEqual(verdicts, [odd, slow, usual, slow]);
  const { hasVoid } = await tabulate('shapes', 'gpt', ({ engine }) => timed(1, engine === 'tfjs' && { fifth: 2 }));
  assert.equal(hasVoid, true);
});

test('two threads must speed up the large rows, and not slow down the others', async () => {
  const verdictOf = async (row, ms) =>
    (await tabulate('threads', row, ({ threads }) => timed(threads === 2 ? ms : 1))).body[0].at(-1);
  assert.deepEqual([await verdictOf('gpt', 0.66), await verdictOf('gpt', 0.67)], ['yes', '**no**']);
  assert.deepEqual([await verdictOf('tiny', 1.09), await verdictOf('tiny', 1.11)], ['yes', '**no**']);
});

test('the targets for memory, growth and start-up are upper bounds', async () => {
  const verdictsOf = async (name, measure) => (await tabulate(name, 'gpt', measure, ['compiled', 'eager'])).verdicts;
  assert.deepEqual(await verdictsOf('replay', () => ({ allocatedBytes: 12, resultBytes: 4 })), ['8 B, ≤ 0 B, **no**']);
  const peaks = ({ engine }) => ({ activationBytes: engine === 'compiled' ? 70 : 100 });
  assert.deepEqual(await verdictsOf('memory', peaks), ['70.0%, ≤ 70%, yes']);
  const costs = ({ workload: { batch } }) => timed(batch ** 2, { activationBytes: batch });
  assert.deepEqual((await verdictsOf('growth', costs)).slice(0, 2), ['100×, ≤ 12×, **no**', '10.0×, ≤ 12×, yes']);
  const waits = ({ probe }) => ({ ms: probe === 'init' ? 49 : 50 });
  assert.deepEqual(await verdictsOf('startup', waits), ['49.0 ms, < 50 ms, yes', '50.0 ms, < 50 ms, **no**']);
});

test("a step's FLOPs are counted from its sizes, and held against the limit", async () => {
  const megaflops = Object.values(WORKLOADS).map((workload) => Math.round(flops(workload) / 1e6));
  assert.deepEqual(megaflops, [0, 64, 382, 730, 268, 0]);
  const measure = ({ probe, workload }) =>
    probe === 'limit' ? { isFused: true, ms: FLOPS_PER_CALL / 50e6 } : timed(flops(workload) / 40e6);
  assert.deepEqual((await tabulate('limit', 'matmul', measure, ['eager'])).verdicts, ['80.0%, ≥ 80%, yes']);
  assert.deepEqual((await tabulate('limit', 'mlp', measure, ['eager'])).verdicts, ['80.0%, –, –']);
});

test('the multiply-add loop takes each of its twelve chains to the fixed point', async () => {
  const { call } = await multiplyAddLoop();
  assert.ok(Math.abs(call() - 12) < 1e-4);
});

test('a loop grows by its length, in both modes', async () => {
  for (const row of Object.keys(LOOPS)) {
    const costs = ({ engine, workload: { length } }) =>
      timed(length, { activationBytes: engine === 'eager' ? length ** 2 : length });
    const linear = '10.0×, ≤ 12×, yes';
    assert.deepEqual((await tabulate('growth', row, costs)).verdicts, [linear, linear, linear, '100×, ≤ 12×, **no**']);
  }
});

test('a network runs against ONNX Runtime Web, and trains against the limit and an older build', async () => {
  const running = ({ engine, threads }) => ({
    ms: (engine === 'ort' ? 27 : 10) / threads,
    first: [1, 2],
    fifth: [1, 2],
  });
  assert.deepEqual((await tabulate('inference', 'infer-resnet', running)).verdicts, [
    '2.70×, ≥ 2.8×, **no**',
    '2.70×, –, –',
  ]);
  const differing = (task) => ({ ...running(task), ...(task.engine === 'ort' && { first: [1.003, 2] }) });
  assert.equal((await tabulate('inference', 'infer-resnet', differing)).hasVoid, true);

  const training = ({ probe, engine, workload }) => {
    if (probe === 'limit') return { isFused: true, ms: FLOPS_PER_CALL / 50e6 };
    return engine === 'torch' ? { ms: 7 } : timed(networkFlops(workload) / 40e6);
  };
  const { body } = await tabulate('training', 'train-lstm', training);
  assert.deepEqual(
    body.map((cells) => cells.slice(3).join()),
    ['7.00 ms,40.0,50.0,80.0%', '7.00 ms,40.0,100,40.0%'],
  );
  const older = ({ isBaseline }) => timed(isBaseline ? 100 : 67);
  assert.deepEqual((await tabulate('baseline', 'train-resnet', older, undefined, {})).verdicts, [
    '67.0%, ≤ 66.7%, **no**',
  ]);
});

test('the networks have the sizes of their originals', () => {
  // In multiply-adds: MobileNetV2's paper has 300 million, and ResNet-18's has 1.8 billion.
  const millions = (name) => Math.round(networkFlops({ name, use: 'infer' }) / 2e6);
  assert.deepEqual(['mobilenet', 'resnet'].map(millions), [300, 1814]);
  assert.equal(networkFlops({ name: 'lstm', use: 'train' }), 6 * 32 * (64 * 512 * (64 + 128) + 128 * 10));
});

test('an application has a line for each of its peers, and its own targets', async () => {
  const measure = ({ peer }) => timed({ 'by hand': 6, 'by hand, half the pairs': 4 }[peer] ?? 2);
  assert.deepEqual((await tabulate('applications', 'nbody', measure)).verdicts, ['3.00×, ≥ 3×, yes', '2.00×, –, –']);
  const costsOf = async (row) => (await tabulate('costs', row, () => ({ ms: 101, activationBytes: 1e6 }))).verdicts;
  assert.deepEqual(await costsOf('ode'), ['101 ms, ≤ 100 ms, **no**', '977 KiB, –, –']);
  assert.deepEqual(await costsOf('nbody'), ['101 ms, –, –', '977 KiB, < 977 KiB, **no**']);
  assert.deepEqual((await costsOf('gp')).slice(2), ['101 ms, < 100 ms, **no**', '977 KiB, < 28.6 MiB, yes']);
});

test("every element of an application's result must agree with the peer's", async () => {
  const isVoidWith = async (fifth) => {
    const measure = ({ peer }) => ({ ms: 1, first: [1000, 1], fifth: peer ? fifth : [1000, 1] });
    return (await tabulate('applications', 'layout', measure)).hasVoid;
  };
  assert.equal(await isVoidWith([1000, 1 + 1e-7]), false);
  for (const odd of [[1000, 1 + 1e-5], [1000, Number.NaN], [1000], [1000, 1, 0], 1000]) {
    assert.equal(await isVoidWith(odd), true, String(odd));
  }
});

test('another build takes turns with this one, which may be 5% slower', async () => {
  const order = [];
  const measure = ({ engine, isBaseline }) => {
    order.push(isBaseline ? 'other' : 'own');
    return timed(isBaseline ? 100 : { compiled: 105, eager: 106 }[engine]);
  };
  const { verdicts } = await tabulate('baseline', 'mlp', measure, ['compiled', 'eager'], {});
  assert.deepEqual(verdicts, ['105%, ≤ 105%, yes', '106%, ≤ 105%, **no**']);
  assert.equal(order.join(' '), 'own other own other other own other own');
  const differing = ({ isBaseline }) => timed(1, isBaseline && { fifth: 2 });
  assert.match((await tabulate('baseline', 'mlp', differing, ['eager'], {})).markdown, /eager of the baseline 2/);
  const counts = [undefined, {}, { scan() {} }].map((build) => TABLES.baseline.lines('ode', ['eager'], build).length);
  assert.deepEqual(counts, [0, 0, 1]);
});

test("only the baseline's tasks load the other build", async (t) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'wengert-'));
  t.after(() => fs.rmSync(folder, { recursive: true }));
  const entry = path.join(folder, 'index.mjs');
  fs.writeFileSync(entry, "export function init() { throw new Error('the other build'); }");
  const { perform } = PLATFORMS.node(entry);
  const task = { probe: 'losses', engine: 'eager', threads: 1, workload: ROWS.chain };
  assert.deepEqual(await perform({ ...task, isBaseline: true }), { error: 'the other build' });
  assert.equal(typeof (await perform(task)).first, 'number');
});

test("the gradients by hand are Wengert's, and each loop's is that of its formula", async () => {
  const { start, stepper } = await import('./engines/wengert.mjs');
  await start({ threads: 1 });
  for (const [name, { peers, tolerance }] of Object.entries(APPLICATIONS)) {
    const own = stepper(ROWS[name], 'compiled')();
    const allowed = tolerance * Math.max(...own.map(Math.abs));
    for (const peer of Object.values(peers).filter(({ isLibrary }) => !isLibrary)) {
      const other = (await peer.stepper())();
      assert.equal(other.length, own.length);
      assert.ok(
        other.every((value, i) => Math.abs(value - own[i]) < allowed),
        name,
      );
    }
  }
  for (const [by, workload] of Object.entries(LOOPS)) {
    const x = problem(workload).x.data.at(-1);
    const expected = by === 'checkpoint' ? Math.cos(Math.tanh(x)) / Math.cosh(x) ** 2 : Math.cos(x);
    for (const mode of ['compiled', 'eager']) assert.ok(Math.abs(stepper(workload, mode)() - expected) < 1e-6, by);
  }
});

test("a run's tables replace their own in the docs, and the README gets its ratios", async () => {
  const section = (name, text) => `### ${TABLES[name].title}\n\n${text}`;
  const page = (...sections) => `Top\n<!-- results -->\n${sections.join('\n\n')}\n<!-- end of results -->\nEnd`;
  assert.equal(
    withResults(page(section('speed', 'old'), section('growth', 'old')), [
      section('growth', 'new'),
      section('costs', 'new'),
    ]),
    page(section('speed', 'old'), section('costs', 'new'), section('growth', 'new')),
  );
  const docs = readText('docs/performance.md');
  assert.equal(withResults(docs, []), docs);
  assert.ok(withResults(docs, [section('speed', 'new')]).includes(section('speed', 'new')));

  const { markdown } = await tabulate('speed', 'mlp', ({ engine }) => timed({ compiled: 1, eager: 8 }[engine] ?? 20));
  assert.match(
    withHeadline(readText('README.md'), markdown),
    /`jit` \| \| 20× \| \| \| \| \|\n\| eager \| \| 2\.5× \|/,
  );
});
