// The messages between a demo's page and the worker that trains its model.
import type { Demo, Loading } from './demo';
import type { History } from './history';
import type { Kept } from './store';

export type Phase = 'ready' | 'running' | 'paused' | 'finished' | 'diverged';

/** A held-out score is not sound if the run began from weights that may have trained on its held-out data. */
export type Scoring = 'sound' | 'suspect' | 'withheld';

export interface Progress {
  phase: Phase;
  /** The number of steps taken, and to take. */
  step: number;
  steps: number;
  /** The step that a diverged run can go on from. */
  goodStep: number;
  /** The time spent on steps and views. */
  seconds: number;
  stepsPerSecond: number | null;
  /** The last step's. */
  loss: number | null;
  history: History;
  memory: { bytes: number; heapBytes: number };
  scoring: Scoring;
  /** Why the run would not survive a reload, or why the stored one was not opened. */
  storageNote: string | null;
}

/** A change to the run. What it leaves out stays as it is. */
export interface Change<D extends Demo> {
  settings?: Partial<D['settings']>;
  /** `null` goes back to the shipped data. */
  own?: D['own'] | null;
  /** Goes on from the present weights and step, which must fit, or after a divergence from the last good ones. */
  carryOn?: boolean;
  /** Sets the run training, if it is not. */
  trains?: true;
  /** A link asks for it, and not the visitor, so it stores nothing. */
  isLink?: true;
  /** The visitor asked to delete the data that this replaces, so it is kept only for a trained run. */
  forgets?: true;
}

export interface Opening<D extends Demo> {
  /** Names the stored run and the weights' file. */
  name: string;
  defaults: D['settings'];
  relaxedSimd: boolean;
  needsOwn?: boolean;
}

/** A call of one of the trainer's methods. Each gets an `answer` or a `refusal`, in the order of the calls. */
export interface Call {
  method: string;
  args: unknown[];
}

export type Report<D extends Demo> =
  | { kind: 'answer'; value: unknown }
  | { kind: 'refusal'; message: string }
  | { kind: 'loading'; loading: Loading }
  /** Training stopped on an error, between calls. */
  | { kind: 'fault'; message: string }
  | { kind: 'kept'; kept: Kept }
  | { kind: 'progress'; progress: Progress; shown?: { runId: string; settings: D['settings']; view: D['view'] } };
