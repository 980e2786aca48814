// The tables: what each line needs measured, how its figures follow, and its target.
import { ENGINES } from './engines.mjs';
import { FLOPS_PER_CALL } from './fma.mjs';
import { atLeast, atMost, BYTES, MS, PERCENT, PLAIN, TIMES, under } from './targets.mjs';
import { AWKWARD, flops, WORKLOADS } from './workloads.mjs';

/**
 * @typedef {object} Line
 * @property {string[]} labels its first cells
 * @property {Record<string, import('./rounds.mjs').Task>} tasks
 * @property {(best: object, lossGap: string) => { cells: string[], figure?: number }} read
 * @property {ReturnType<typeof atLeast>} [target] what the figure is held to
 */

const TIMES_THE_FASTER_PEER = {
  tiny: { compiled: 25, eager: 6 },
  mlp: { compiled: 2.5, eager: 1.8 },
  cnn: { compiled: 7, eager: 5 },
  gpt: { compiled: 3, eager: 2.2 },
  matmul: { compiled: 1.7, eager: 1.7 },
  chain: { eager: 20 },
};

const PEERS = Object.keys(ENGINES).filter((engine) => ENGINES[engine].isPeer);

const task = (probe, engine, workload, threads = 1) => ({ probe, engine, workload, threads });
const modesOf = (row, engines) => Object.keys(TIMES_THE_FASTER_PEER[row]).filter((mode) => engines.includes(mode));
const gflops = (count, { ms }) => count / ms / 1e6;

/** The tables by name. `lines(row, engines)` gives a row's part of one. */
export const TABLES = {
  speed: {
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
        target: atLeast(TIMES_THE_FASTER_PEER[row][mode], TIMES),
      }));
    },
  },

  limit: {
    title: "Against the processor's limit, on one thread",
    head: ['row', 'mode', 'MFLOP a step', 'GFLOP/s', 'limit, GFLOP/s', 'share of the limit'],
    lines(row, engines) {
      const count = flops(WORKLOADS[row]);
      return (count ? modesOf(row, engines) : []).map((mode) => ({
        labels: [row, mode],
        tasks: { own: task('time', mode, WORKLOADS[row]), loop: { probe: 'limit' } },
        read({ own, loop }) {
          const [rate, limit] = [gflops(count, own), gflops(FLOPS_PER_CALL, loop)];
          const note = loop.isFused ? '' : ', unfused';
          return { cells: [PLAIN(count / 1e6), PLAIN(rate), PLAIN(limit) + note, PERCENT(rate / limit)] };
        },
      }));
    },
  },

  shapes: {
    title: 'Awkward shapes',
    head: ['row', 'variant', 'mode', 'step', 'GFLOP/s', "the row's GFLOP/s", 'loss gap', "share of the row's rate"],
    lines(row, engines) {
      const peer = PEERS.find((peer) => engines.includes(peer));
      return Object.entries(AWKWARD[row] ?? {}).flatMap(([variant, changes]) => {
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
    title: 'Training with no scope',
    head: ['row', 'mode', 'in a scope', 'with none', 'ratio'],
    lines: (row, engines) =>
      (['matmul', 'chain'].includes(row) ? [] : modesOf(row, engines)).map((mode) => ({
        labels: [row, mode],
        tasks: { scoped: task('time', mode, WORKLOADS[row]), unscoped: task('unscoped', mode, WORKLOADS[row]) },
        read: ({ scoped, unscoped }) => ({ cells: [MS(scoped.ms), MS(unscoped.ms)], figure: unscoped.ms / scoped.ms }),
        target: atMost(1.1, TIMES),
      })),
  },

  replay: {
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
    title: 'Peak activation bytes',
    head: ['row', 'compiled', 'eager', 'share of eager'],
    lines(row, engines) {
      if (!['cnn', 'gpt'].includes(row) || modesOf(row, engines).length < 2) return [];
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
    title: 'Ten times the batch, or the tape',
    head: ['row', 'mode', 'cost', 'once', 'ten times', 'growth'],
    lines(row, engines) {
      if (['tiny', 'matmul'].includes(row)) return [];
      const size = row === 'chain' ? 'length' : 'batch';
      const scaled = (scale) => ({ ...WORKLOADS[row], [size]: scale * WORKLOADS[row][size] });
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
    title: 'A tensor program of ten times the statements',
    head: ['what', '1,000', '10,000', 'growth'],
    lines(row, engines) {
      if (row !== 'chain' || !engines.includes('eager')) return [];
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
    title: 'Start-up',
    head: ['what', 'time'],
    lines(row, engines) {
      if (row !== 'gpt' || !engines.includes('compiled')) return [];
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
