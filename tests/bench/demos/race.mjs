// How long a demo takes to reach its target.
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 100;

/**
 * The time from pressing Start until the page shows the target, and the step then; `null` if the run ends first.
 * @param {import('./targets.mjs').DemoPage} demo
 * @param {import('./targets.mjs').Target} target
 */
export async function race(demo, { isReached }, seed) {
  await demo.set('Seed', seed);
  const start = performance.now();
  await demo.press('Start');
  for (;;) {
    const isOver = (await demo.status()) !== 'Training';
    if (await isReached(demo)) return { seconds: (performance.now() - start) / 1000, step: await demo.step() };
    if (isOver) return null;
    await sleep(POLL_MS);
  }
}

function range(values, format) {
  return [...new Set([Math.min(...values), Math.max(...values)].map(format))].join(' to ');
}

export const RACE_HEAD = ['demo', 'target', 'seeds that reach it', 'steps', 'seconds', 'allowed'];

/** A target's line of the table, from the result of each seed. */
export function judgeRaces({ demo, goal, seconds: allowed }, results) {
  const reached = results.filter(Boolean);
  const shown = (field, format) =>
    reached.length
      ? range(
          reached.map((result) => result[field]),
          format,
        )
      : '–';
  const figures = [shown('step', (step) => step.toLocaleString('en')), shown('seconds', (time) => time.toFixed(1))];
  return {
    cells: [demo, goal, `${reached.length} of ${results.length}`, ...figures, allowed ?? '–'],
    isMet: results.every((result) => result && result.seconds <= (allowed ?? Infinity)),
  };
}
