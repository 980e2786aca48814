// The last state of a run that is known to be good, to go on from if it diverges.
import type { Checkpoint } from './record';

/** Training goes on for this many times as long as the last copy took, before the next one. */
const TRAINING_PER_COPY = 50;
const LEAST_GAP_MS = 20;
/** A state is judged by the mean loss of this many steps from it, since one batch may flatter it. */
const TRIAL_STEPS = 10;
/** How many points of the curve give the level that the loss had. */
const RECENT = 20;
/** A good loss is at most this many times that level, and above it by at most this share of the first loss. */
const [RATIO, SHARE] = [5, 0.2];

const mean = (numbers: number[]) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

/** A run is spoilt well before it counts as diverged, so a state is judged against the good one before it. */
function isGood(loss: number, { history }: Checkpoint, first: number): boolean {
  const recent = history.training.points.slice(-RECENT);
  const level = recent.length ? mean(recent.map((point) => point.loss)) : first;
  return loss <= Math.min(RATIO * level, Math.min(level, first) + SHARE * first);
}

export class Fallback {
  /** There is one from the first step on. */
  good?: Checkpoint;
  #trial?: { state: Checkpoint; steps: number; losses: number[] };
  #due?: number;

  constructor(good?: Checkpoint) {
    this.good = good;
  }

  /** Takes a step. Now and then it saves the state first, and the losses that follow tell how good that state was. */
  watch(save: () => Checkpoint, step: () => number): number {
    const start = performance.now();
    if (!this.#trial && start >= (this.#due ?? 0)) {
      // The first state comes from other settings, so only the first loss is any fault of its own.
      this.#trial = { state: save(), steps: this.#due === undefined ? 1 : TRIAL_STEPS, losses: [] };
      this.#due = start + Math.max(TRAINING_PER_COPY * (performance.now() - start), LEAST_GAP_MS);
    }
    const loss = step();
    if (this.#trial && this.#trial.losses.push(loss) === this.#trial.steps) {
      const { state, losses } = this.#trial;
      const first = state.history.training.points[0]?.loss ?? loss;
      if (!this.good || isGood(mean(losses), this.good, first)) this.good = state;
      this.#trial = undefined;
    }
    return loss;
  }
}
