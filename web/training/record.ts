// A run as it is stored. Every later release must open the record (docs/contributing/demos.md).
import type { Settings } from './demo';
import type { History } from './history';

export const VERSION = 1;

/** What a file of weights says of their run: its seed, and a digest of data that they never trained on. */
export type Split = { seed?: string; held_out?: string };

/** The file that a run began from. */
export interface Upload {
  split: Split;
  /** Whether its weights are known not to have trained on what this run holds out. */
  isTrusted: boolean;
  /** The visitor asked for the score all the same. */
  isScored?: true;
}

/** How far a run has come. */
export interface Checkpoint {
  /** From `wg.io.saveTraining`: the weights, the optimizer's state and the step. */
  training: Uint8Array;
  history: History;
  seconds: number;
  loss: number | null;
  upload?: Upload;
}

/** What can be told of a run without opening its data. */
export interface Label {
  title: string;
  /** A digest of each thing in it that the visitor brought or drew. */
  brought: string[];
}

export interface RunRecord extends Checkpoint, Partial<Label> {
  version: number;
  settings: Settings;
  ownId: string | null;
  /** Another at each write. */
  revision?: string;
  savedAt?: number;
}

/** A record, less what is large in it. Any record has one, however damaged. */
export interface Entry extends Partial<Omit<RunRecord, 'training' | 'history'>> {
  key: string;
  revision: string;
  /** `null` if the record does not say. */
  step: number | null;
}

export const newId = (): string => crypto.getRandomValues(new Uint32Array(2)).join('-');

export function stepOf(history?: History): number | null {
  const points = history?.training?.points;
  return Array.isArray(points) ? (points.at(-1)?.step ?? 0) : null;
}

export function entryOf(key: string, record: unknown): Entry {
  const { version, settings, ownId, upload, title, brought, savedAt, ...rest }: Partial<RunRecord> = Object(record);
  // A record without a revision still differs from its own earlier states in the time spent.
  const revision = rest.revision ?? `${ownId} ${rest.seconds}`;
  const label = typeof title === 'string' && Array.isArray(brought) && { title, brought };
  return { key, revision, step: stepOf(rest.history), version, settings, ownId, upload, savedAt, ...label };
}

/** Whether the visitor would lose anything with this record, if the data with these digests stayed. If in doubt, yes. */
export const isPrecious = ({ step, upload, brought }: Entry, staying: string[] = []): boolean =>
  step !== 0 || upload !== undefined || !brought?.every((item) => staying.includes(item));
