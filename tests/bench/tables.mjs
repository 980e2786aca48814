// The tables: what each line needs measured, how its figures follow, and its target.
import { APPLICATIONS } from './applications/index.mjs';
import { ENGINES } from './engines.mjs';
import { FLOPS_PER_CALL } from './fma.mjs';
import { NETWORKS } from './networks/index.mjs';
import { networkFlops } from './networks/values.mjs';
import { atLeast, atMost, BYTES, MS, PERCENT, PLAIN, TIMES, under } from './targets.mjs';
import { AWKWARD, flops, LOOPS, WORKLOADS } from './workloads.mjs';

/**
 * @typedef {object} Line
 * @property {string[]} labels its first cells
 * @property {Record<string, import('./rounds.mjs').Task>} tasks
 * @property {(best: object, lossGap: string) => { cells: string[], figure?: number }} read
 * @property {ReturnType<typeof atLeast>} [target] what the figure is held to
 * @property {number} [tolerance] how far its tasks' results may differ
 */

const TIMES_THE_FASTER_PEER = {
  tiny: { compiled: 45, eager: 6 },
  mlp: { compiled: 2.5, eager: 1.8 },
  cnn: { compiled: 9, eager: 5 },
  gpt: { compiled: 3.3, eager: 2.2 },
  chain: { eager: 25 },
};
const SHARE_OF_THE_LIMIT = { matmul: 0.8 };
const TIMES_ONNX_RUNTIME = { mobilenet: 2.6, resnet: 2.8, minilm: 2, lstm: 2 };
/** These hold when the baseline is version 0.1.0. */
const TIMES_THE_BASELINE = { 'train-mobilenet': 1.9, 'train-resnet': 1.5, 'train-minilm': 1.25, 'train-lstm': 1.8 };

const networkRows = (use) =>
  Object.fromEntries(Object.keys(NETWORKS).map((name) => [`${use}-${name}`, { kind: 'network', name, use }]));
const [INFERENCE, TRAINING] = [networkRows('infer'), networkRows('train')];
/** The same inference, from the file that ONNX Runtime gets. */
const IMPORTED = Object.fromEntries(
  Object.values(INFERENCE).map((workload) => [`onnx-${workload.name}`, { ...workload, isImported: true }]),
);

/** Every row's workload. */
export const ROWS = {
  ...WORKLOADS,
  ...INFERENCE,
  ...IMPORTED,
  ...TRAINING,
  ...LOOPS,
  ...Object.fromEntries(Object.keys(APPLICATIONS).map((name) => [name, { kind: 'application', name }])),
};
const MODELS = Object.keys(WORKLOADS);

const PEERS = Object.keys(ENGINES).filter((engine) => ENGINES[engine].isRival);

const task = (probe, engine, workload, threads = 1) => ({ probe, engine, workload, threads });
function modesOf(row, engines) {
  const modes = row === 'chain' ? ['eager'] : ROWS[row].kind === 'network' ? ['compiled'] : ['compiled', 'eager'];
  return modes.filter((mode) => engines.includes(mode));
}
const threadCounts = (engines) => (engines.includes('compiled') ? [1, 2] : []);
const gflops = (count, { ms }) => count / ms / 1e6;
const showLimit = (limit, { isFused }) => PLAIN(limit) + (isFused ? '' : ', unfused');

/**
 * The tables by name. `lines(row, engines, baseline)` gives the part of one of its `rows`; `baseline` is the other
 * build's exports, if there is one.
 */
export const TABLES = {
  speed: {
    rows: MODELS,
    title: 'Against the peers, on one thread',
    head: ['row', 'mode', 'Wengert', ...PEERS.map((peer) => ENGINES[peer].title), 'loss gap', 'times the faster peer'],
    lines(row, engines) {
      const timing = (engine) => task('time', engine, WORKLOADS[row]);
      const peers = PEERS.filter((peer) => engines.includes(peer));
      return modesOf(row, engines).map((mode) => ({
        labels: [row, mode],
        tasks: { own: timing(mode), ...Object.fromEntries(peers.map((peer) => [peer, timing(peer)])) },
        read: (best, lossGap) => ({
          cells: [...['own', ...PEERS].map((name) => MS(best[name]?.ms)), lossGap],
          figure: peers.length ? Math.min(...peers.map((peer) => best[peer].ms)) / best.own.ms : undefined,
        }),
        target: atLeast(TIMES_THE_FASTER_PEER[row]?.[mode], TIMES),
      }));
    },
  },

  inference: {
    rows: Object.keys({ ...INFERENCE, ...IMPORTED }),
    title: 'Running real networks',
    head: ['row', 'threads', 'Wengert', ENGINES.ort.title, 'gap', 'times the peer'],
    lines: (row, engines) =>
      threadCounts(engines).map((threads) => ({
        labels: [row, String(threads)],
        tasks: {
          own: task('time', 'compiled', ROWS[row], threads),
          ...(engines.includes('ort') && { peer: task('time', 'ort', ROWS[row], threads) }),
        },
        read: ({ own, peer }, gap) => ({ cells: [MS(own.ms), MS(peer?.ms), gap], figure: peer && peer.ms / own.ms }),
        target: atLeast(threads === 1 ? TIMES_ONNX_RUNTIME[ROWS[row].name] : undefined, TIMES),
      })),
  },

  training: {
    rows: Object.keys(TRAINING),
    title: 'Training real networks',
    head: ['row', 'threads', 'Wengert', 'native PyTorch', 'GFLOP/s', 'limit, GFLOP/s', 'share of the limit'],
    lines: (row, engines) =>
      threadCounts(engines).map((threads) => ({
        labels: [row, String(threads)],
        tasks: {
          own: task('time', 'compiled', ROWS[row], threads),
          loop: { probe: 'limit' },
          ...(engines.includes('torch') && { native: task('time', 'torch', ROWS[row], threads) }),
        },
        read({ own, loop, native }) {
          const [rate, limit] = [gflops(networkFlops(ROWS[row]), own), threads * gflops(FLOPS_PER_CALL, loop)];
          return { cells: [MS(own.ms), MS(native?.ms), PLAIN(rate), showLimit(limit, loop), PERCENT(rate / limit)] };
        },
      })),
  },

  applications: {
    rows: Object.keys(APPLICATIONS),
    title: 'Applications, each against its own peer',
    head: ['row', 'peer', 'Wengert', "the peer's time", 'gap', 'times the peer'],
    lines(row, engines) {
      if (!engines.includes('compiled') || !engines.includes('peer')) return [];
      const { peers, tolerance } = APPLICATIONS[row];
      return Object.entries(peers).map(([peer, { target }]) => ({
        labels: [row, peer],
        tasks: { own: task('time', 'compiled', ROWS[row]), other: { ...task('time', 'peer', ROWS[row]), peer } },
        read: ({ own, other }, gap) => ({ cells: [MS(own.ms), MS(other.ms), gap], figure: other.ms / own.ms }),
        target: atLeast(target, TIMES),
        tolerance,
      }));
    },
  },

  costs: {
    rows: Object.keys(APPLICATIONS),
    title: "An application's first call and memory",
    head: ['row', 'cost', 'amount'],
    lines(row, engines) {
      const { firstCallMs, activationBytes, eager } = APPLICATIONS[row];
      const costs = [
        ['compiled', 'first call', 'firstCall', 'ms', atMost(firstCallMs, MS)],
        ['compiled', 'activations', 'memory', 'activationBytes', under(activationBytes, BYTES)],
        eager && ['eager', 'an eager call', 'time', 'ms', under(eager.ms, MS)],
        eager && ['eager', 'eager activations', 'memory', 'activationBytes', under(eager.activationBytes, BYTES)],
      ];
      return costs
        .filter((cost) => engines.includes(cost?.[0]))
        .map(([mode, name, probe, field, target]) => ({
          labels: [row, name],
          tasks: { own: task(probe, mode, ROWS[row]) },
          read: ({ own }) => ({ cells: [], figure: own[field] }),
          target,
        }));
    },
  },

  baseline: {
    rows: Object.keys(ROWS),
    title: 'Against another build',
    head: ['row', 'mode', 'this build', 'the baseline', 'gap', "share of the baseline's time"],
    lines(row, engines, baseline) {
      const { needs = [], tolerance } = APPLICATIONS[row] ?? {};
      if (!baseline || (row in IMPORTED && !baseline.onnx) || !needs.every((name) => name in baseline)) return [];
      return modesOf(row, engines).map((mode) => ({
        labels: [row, mode],
        tasks: { own: task('time', mode, ROWS[row]), other: { ...task('time', mode, ROWS[row]), isBaseline: true } },
        read: ({ own, other }, gap) => ({ cells: [MS(own.ms), MS(other.ms), gap], figure: own.ms / other.ms }),
        target: atMost(row in TIMES_THE_BASELINE ? 1 / TIMES_THE_BASELINE[row] : 1.05, PERCENT),
        tolerance,
      }));
    },
  },

  limit: {
    rows: MODELS,
    title: "Against the processor's limit, on one thread",
    head: ['row', 'mode', 'MFLOP a step', 'GFLOP/s', 'limit, GFLOP/s', 'share of the limit'],
    lines(row, engines) {
      const count = flops(WORKLOADS[row]);
      return (count ? modesOf(row, engines) : []).map((mode) => ({
        labels: [row, mode],
        tasks: { own: task('time', mode, WORKLOADS[row]), loop: { probe: 'limit' } },
        read({ own, loop }) {
          const [rate, limit] = [gflops(count, own), gflops(FLOPS_PER_CALL, loop)];
          return { cells: [PLAIN(count / 1e6), PLAIN(rate), showLimit(limit, loop)], figure: rate / limit };
        },
        target: atLeast(SHARE_OF_THE_LIMIT[row], PERCENT),
      }));
    },
  },

  shapes: {
    rows: Object.keys(AWKWARD),
    title: 'Awkward shapes',
    head: ['row', 'variant', 'mode', 'step', 'GFLOP/s', "the row's GFLOP/s", 'loss gap', "share of the row's rate"],
    lines(row, engines) {
      const peer = PEERS.find((peer) => engines.includes(peer));
      return Object.entries(AWKWARD[row]).flatMap(([variant, changes]) => {
        const workload = { ...WORKLOADS[row], ...changes };
        return modesOf(row, engines).map((mode) => ({
          labels: [row, variant, mode],
          tasks: {
            awkward: task('time', mode, workload),
            usual: task('time', mode, WORKLOADS[row]),
            ...(peer && { peer: task('losses', peer, workload) }),
          },
          read({ awkward, usual }, lossGap) {
            const [rate, usualRate] = [gflops(flops(workload), awkward), gflops(flops(WORKLOADS[row]), usual)];
            return { cells: [MS(awkward.ms), PLAIN(rate), PLAIN(usualRate), lossGap], figure: rate / usualRate };
          },
          target: atLeast(0.7, PERCENT),
        }));
      });
    },
  },

  threads: {
    rows: MODELS,
    title: 'Two threads',
    head: ['row', 'mode', 'one thread', 'two threads', 'speed-up'],
    lines: (row, engines) =>
      modesOf(row, engines).map((mode) => ({
        labels: [row, mode],
        tasks: { one: task('time', mode, WORKLOADS[row]), two: task('time', mode, WORKLOADS[row], 2) },
        read: ({ one, two }) => ({ cells: [MS(one.ms), MS(two.ms)], figure: one.ms / two.ms }),
        target: atLeast(['cnn', 'gpt', 'matmul'].includes(row) ? 1.5 : 1 / 1.1, TIMES),
      })),
  },

  unscoped: {
    rows: ['tiny', 'mlp', 'cnn', 'gpt'],
    title: 'Training with no scope',
    head: ['row', 'mode', 'in a scope', 'with none', 'ratio'],
    lines: (row, engines) =>
      modesOf(row, engines).map((mode) => ({
        labels: [row, mode],
        tasks: { scoped: task('time', mode, WORKLOADS[row]), unscoped: task('unscoped', mode, WORKLOADS[row]) },
        read: ({ scoped, unscoped }) => ({ cells: [MS(scoped.ms), MS(unscoped.ms)], figure: unscoped.ms / scoped.ms }),
        target: atMost(1.1, TIMES),
      })),
  },

  replay: {
    rows: MODELS,
    title: 'What a replay allocates',
    head: ['row', 'allocated', 'its result', 'the rest'],
    lines: (row, engines) =>
      modesOf(row, engines)
        .filter((mode) => mode === 'compiled')
        .map((mode) => ({
          labels: [row],
          tasks: { call: task('memory', mode, WORKLOADS[row]) },
          read: ({ call: { allocatedBytes, resultBytes } }) => ({
            cells: [BYTES(allocatedBytes), BYTES(resultBytes)],
            figure: allocatedBytes - resultBytes,
          }),
          target: atMost(0, BYTES),
        })),
  },

  memory: {
    rows: ['cnn', 'gpt'],
    title: 'Peak activation bytes',
    head: ['row', 'compiled', 'eager', 'share of eager'],
    lines(row, engines) {
      if (modesOf(row, engines).length < 2) return [];
      const line = {
        labels: [row],
        tasks: { compiled: task('memory', 'compiled', WORKLOADS[row]), eager: task('memory', 'eager', WORKLOADS[row]) },
        read: ({ compiled, eager }) => ({
          cells: [BYTES(compiled.activationBytes), BYTES(eager.activationBytes)],
          figure: compiled.activationBytes / eager.activationBytes,
        }),
        target: atMost(0.7, PERCENT),
      };
      return [line];
    },
  },

  growth: {
    rows: ['mlp', 'cnn', 'gpt', 'chain', ...Object.keys(LOOPS)],
    title: 'Ten times the batch, or the tape',
    head: ['row', 'mode', 'cost', 'once', 'ten times', 'growth'],
    lines(row, engines) {
      const size = 'batch' in ROWS[row] ? 'batch' : 'length';
      const scaled = (scale) => ({ ...ROWS[row], [size]: scale * ROWS[row][size] });
      const costs = [
        { name: 'time', probe: 'time', field: 'ms', show: MS },
        { name: 'activations', probe: 'memory', field: 'activationBytes', show: BYTES },
      ];
      // A tape's nodes show only in the heap, and only a long tape outgrows the heap's first size.
      if (row === 'chain') {
        costs.push({ name: 'heap, from 100,000 ops', probe: 'memory', field: 'heapBytes', show: BYTES, scale: 100 });
      }
      return modesOf(row, engines).flatMap((mode) =>
        costs.map(({ name, probe, field, show, scale = 1 }) => ({
          labels: [row, mode, name],
          tasks: { once: task(probe, mode, scaled(scale)), tenfold: task(probe, mode, scaled(10 * scale)) },
          read: ({ once, tenfold }) => ({
            cells: [show(once[field]), show(tenfold[field])],
            figure: tenfold[field] / once[field],
          }),
          target: atMost(12, TIMES),
        })),
      );
    },
  },

  programs: {
    rows: ['chain'],
    title: 'A tensor program of ten times the statements',
    head: ['what', '1,000', '10,000', 'growth'],
    lines(_row, engines) {
      if (!engines.includes('eager')) return [];
      return ['parseProgram', 'run', 'backward', 'toString'].map((action) => ({
        labels: [`\`${action}\``],
        tasks: {
          once: task('text', 'eager', { action, length: 1000 }),
          tenfold: task('text', 'eager', { action, length: 10_000 }),
        },
        read: ({ once, tenfold }) => ({ cells: [MS(once.ms), MS(tenfold.ms)], figure: tenfold.ms / once.ms }),
        target: atMost(12, TIMES),
      }));
    },
  },

  startup: {
    rows: ['gpt'],
    title: 'Start-up',
    head: ['what', 'time'],
    lines(row, engines) {
      if (!engines.includes('compiled')) return [];
      return Object.entries({ init: '`init()` on one thread', compile: 'compiling the gpt step' }).map(
        ([probe, label]) => ({
          labels: [label],
          tasks: { cold: task(probe, 'compiled', WORKLOADS[row]) },
          read: ({ cold }) => ({ cells: [], figure: cold.ms }),
          target: under(50, MS),
        }),
      );
    },
  },
};
