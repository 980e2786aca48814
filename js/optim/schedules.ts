// Learning-rate schedules: pure functions of the step.
import { callNow, checkNoMore, checkNumber, checkWhole } from '../base/checks.js';
import { readOptions, real } from '../base/options.js';

/** The learning rate at a step, counted from 0. */
export type Schedule = (step: number) => number;

/** Later arguments are ignored, so that a schedule can be handed to `map`. */
const checked =
  (op: string, schedule: Schedule): Schedule =>
  (step) =>
    schedule(checkNumber(op, 'the step', step));

/** Starts at `lr`, and multiplies it by `gamma`, by default 0.1, after every `stepSize` steps. */
export function stepSchedule(
  lr: number,
  stepSize: number,
  options?: {
    /** The factor on the rate at each drop; by default 0.1. */
    gamma?: number;
  },
  ...surplus: never[]
): Schedule {
  const op = 'stepSchedule';
  const { gamma } = readOptions(op, options, surplus, { gamma: real(0.1) });
  checkNumber(op, 'lr', lr);
  checkWhole(op, 'stepSize', stepSize, 1);
  return checked(op, (step) => lr * gamma ** Math.floor(step / stepSize));
}

/** Falls from `lr` to `etaMin`, by default 0, along half a cosine of `steps` steps, and then stays there. */
export function cosineSchedule(
  lr: number,
  steps: number,
  options?: {
    /** The rate at the end; by default 0. */
    etaMin?: number;
  },
  ...surplus: never[]
): Schedule {
  const op = 'cosineSchedule';
  const { etaMin } = readOptions(op, options, surplus, { etaMin: real(0) });
  checkNumber(op, 'lr', lr);
  checkWhole(op, 'steps', steps, 1);
  return checked(op, (step) => etaMin + ((lr - etaMin) * (1 + Math.cos(Math.PI * Math.min(step / steps, 1)))) / 2);
}

/**
 * Rises in `steps` even steps to the first rate of `after`, and then follows `after` from its step 0. A number stands
 * for a constant rate. Step 0 already has a rate above 0, so that no step is wasted.
 */
export function warmupSchedule(after: Schedule | number, steps: number, ...surplus: never[]): Schedule {
  const op = 'warmupSchedule';
  checkNoMore(op, surplus);
  if (typeof after !== 'function') checkNumber(op, 'the rate, if it is not a schedule,', after);
  checkWhole(op, 'steps', steps, 0);
  const rate = (step: number) => (typeof after === 'function' ? callNow(op, after, step) : after);
  return checked(op, (step) => (step < steps ? rate(0) * Math.min((step + 1) / steps, 1) : rate(step - steps)));
}
