// Decides what is measured when.
import { ENGINES } from './engines.mjs';

/**
 * @typedef {{ probe: string, engine?: string, threads?: number, workload?: object, peer?: string,
 *   isBaseline?: boolean }} Task
 * @typedef {{ ms?: number, first?: number | number[], fifth?: number | number[], error?: string }} Measurement
 */

/** These give the same answer every time. */
const ONCE = ['losses', 'memory'];
const HOPELESS = 3;

/** The fastest of some rounds. @param {Measurement[]} rounds */
export const best = (rounds) => rounds.reduce((a, b) => (b.ms < a.ms ? b : a));

const isPeerTiming = ({ probe, engine }) => probe === 'time' && ENGINES[engine].isRival;

/**
 * Measures each distinct task. A machine's speed drifts, so the tasks of one row take turns, and each round starts
 * with the next of them.
 * @param {{ row: string, tasks: Record<string, Task> }[]} lines
 * @param {(task: Task, row: string, round: number) => Promise<Measurement>} perform
 * @returns {Promise<(task: Task) => Measurement[]>} gives a task's measurements, one a round
 */
export async function measureAll(lines, rounds, perform) {
  const measured = new Map();
  const roundsOf = (task) => measured.get(JSON.stringify(task));

  for (const row of new Set(lines.map((line) => line.row))) {
    const tasks = [];
    for (const task of lines.filter((line) => line.row === row).flatMap((line) => Object.values(line.tasks))) {
      if (roundsOf(task)) continue;
      measured.set(JSON.stringify(task), []);
      tasks.push(task);
    }
    const msOf = (task) => best(roundsOf(task)).ms;
    // Only the faster peer counts, so one that is far behind need not run again.
    const isOutrun = (task) =>
      isPeerTiming(task) && tasks.filter(isPeerTiming).some((rival) => msOf(task) > HOPELESS * msOf(rival));
    const isSettled = (task) => ONCE.includes(task.probe) || roundsOf(task).at(-1).error || isOutrun(task);

    for (let round = 0; round < rounds; round++) {
      for (const task of tasks.map((_, i) => tasks[(i + round) % tasks.length])) {
        if (round === 0 || !isSettled(task)) roundsOf(task).push(await perform(task, row, round));
      }
    }
  }
  return roundsOf;
}
