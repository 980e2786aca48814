// The file of a GradientCheckpointer. Its numbers are JSON in the metadata, and its tensors are in the section `sum`,
// and in one for each snapshot's id. Each snapshot has its checksum, and one more covers all the rest.
import { isPlainObject } from '../base/checks.js';
import type { Bytes } from '../io/bytes.js';
import { OwnFile, type OwnFormat, writeOwn } from '../io/own-format.js';
import type { StateDict } from '../tree/state-dict.js';
import type { CheckpointerOptions, GradientSnapshot } from './checkpointer.js';
import { checksumOf } from './checksum.js';

const CHECKPOINTER: OwnFormat = { name: 'gradient-checkpointer', version: 1, writer: 'GradientCheckpointer.save' };

export interface Counts {
  /** The id of the last snapshot that was made. */
  lastId: number;
  flushes: number;
  pending: number;
}

/** All that a checkpointer is. */
export interface Saved {
  options: CheckpointerOptions;
  counts: Counts;
  /** The accumulation under way, by layer. */
  sums: StateDict;
  weights: Map<string, number>;
  /** Oldest first. */
  snapshots: GradientSnapshot[];
}

/** The norm goes as text, since JSON has no infinity. */
type Ledger = Pick<Saved, 'options' | 'counts'> & {
  weights: [layer: string, weight: number][];
  snapshots: { id: number; step: number; norm: string; checksum: string }[];
};

export function writeSaved(op: string, { options, counts, sums, weights, snapshots }: Saved): Uint8Array<ArrayBuffer> {
  const entries = snapshots.map(({ id, step, norm, checksum }) => ({ id, step, norm: String(norm), checksum }));
  const ledger = JSON.stringify({ options, counts, weights: [...weights], snapshots: entries } satisfies Ledger);
  const history = Object.fromEntries(snapshots.map(({ id, gradients }) => [id, gradients]));
  const metadata = { ledger, checksum: checksumOf(op, sums, ledger) };
  return writeOwn(op, CHECKPOINTER, { sum: sums, ...history }, metadata);
}

function parseLedger(text: string): Ledger | undefined {
  const isCount = (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0;
  try {
    const { options, counts, weights, snapshots }: Ledger = JSON.parse(text);
    const { lastId, flushes, pending } = counts;
    const isSound =
      isPlainObject(options) &&
      [lastId, flushes, pending].every(isCount) &&
      weights.every(([, weight]) => Number.isFinite(weight) && weight > 0) &&
      snapshots.every(({ id, step, norm }) => isCount(id) && id <= lastId && isCount(step) && typeof norm === 'string');
    return isSound ? { options, counts: { lastId, flushes, pending }, weights, snapshots } : undefined;
  } catch {
    return undefined; // not JSON, or not of that form at all
  }
}

/** Call it inside a scope, which frees the tensors. */
export function readSaved(op: string, bytes: Bytes): Saved {
  const file = new OwnFile(op, CHECKPOINTER, bytes);
  const text = file.note('ledger', /^{/);
  const ledger = parseLedger(text) ?? file.damaged('its ledger cannot be read');
  const [sums, ...history] = file.sections(['sum', ...ledger.snapshots.map(({ id }) => String(id))]);

  const verify = (what: string, stored: string, found: string) => {
    if (stored !== found) file.damaged(`the checksum of ${what} is ${found}, and not the one that was saved`);
  };
  verify('its ledger and running sums', file.note('checksum', /^[\da-f]{8}$/), checksumOf(op, sums, text));
  const weights = new Map(ledger.weights);
  for (const layer of Object.keys(sums)) if (!weights.has(layer)) file.damaged(`the sum of "${layer}" has no weight`);
  const snapshots = ledger.snapshots.map(({ id, step, norm, checksum }, i) => {
    verify(`snapshot ${id}`, checksum, checksumOf(op, history[i]));
    return { id, step, gradients: history[i], norm: Number(norm), checksum };
  });
  return { ...ledger, sums, weights, snapshots };
}
