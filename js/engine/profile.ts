// Where the time goes.
import { callNow, checkNoMore } from '../base/checks.js';
import { type Address, readText, wasm } from './engine.js';

/** One op's share of a profile. */
export interface ProfileRow {
  /** In a compiled function, a chain of element-wise ops is 'fused'. An optimizer's step is 'update'. */
  op: string;
  /** How often it ran. */
  calls: number;
  /** The time of all those calls together, in milliseconds. */
  ms: number;
  /** Multiplications and additions for products and convolutions, and else one for each element. */
  flops: number;
  /** Billions of those a second. */
  gflops: number;
}

/** What `profile` gives. As a string it is a table. */
export interface Profile<T> {
  /** What the function returned. */
  result: T;
  /** The whole call, JS included. */
  ms: number;
  /** The slowest first. */
  ops: ProfileRow[];
}

/** For each profile that is being taken, its totals by op. */
const open: Map<string, ProfileRow>[] = [];
let began = 0;

export const profileImports = {
  begin_span: (): void => {
    began = performance.now();
  },
  end_span: (name: Address, flops: number): void => {
    const ms = performance.now() - began;
    const op = readText(name >>> 0);
    for (const rows of open) {
      const row = rows.get(op) ?? { op, calls: 0, ms: 0, flops: 0, gflops: 0 };
      rows.set(op, Object.assign(row, { calls: row.calls + 1, ms: row.ms + ms, flops: row.flops + flops }));
    }
  },
};

function tabulate({ ms, ops }: Profile<unknown>): string {
  const width = Math.max(5, ...ops.map(({ op }) => op.length));
  const line = (name: string, ...cells: string[]) =>
    name.padEnd(width) + cells.map((cell) => cell.padStart(11)).join('');
  const rows = ops.map((row) => line(row.op, String(row.calls), row.ms.toFixed(3), row.gflops.toFixed(1)));
  return [line('op', 'calls', 'ms', 'GFLOP/s'), ...rows, line('total', '', ms.toFixed(3))].join('\n');
}

/**
 * Runs `fn`, and gives the time, the calls and the FLOP rate of each op in it, eager or compiled. A browser's clock is
 * coarse, so profile many steps at once.
 */
export function profile<T>(fn: () => T, ...surplus: never[]): Profile<T> {
  checkNoMore('profile', surplus);
  const rows = new Map<string, ProfileRow>();
  wasm.profile(true);
  open.push(rows);
  try {
    const start = performance.now();
    const result = callNow('profile', fn);
    const ms = performance.now() - start;
    const ops = [...rows.values()].sort((a, b) => b.ms - a.ms);
    for (const row of ops) row.gflops = row.ms ? row.flops / row.ms / 1e6 : 0;
    const found = { result, ms, ops };
    return Object.defineProperty(found, 'toString', { value: () => tabulate(found) });
  } finally {
    open.pop();
    wasm.profile(open.length > 0);
  }
}
