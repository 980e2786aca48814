// Gradient accumulation over micro-batches, with a history of what each accumulation came to.

import { checkNoMore, checkWhole, isPlainObject, reject, showShape } from '../base/checks.js';
import { DISPOSE } from '../base/dispose.js';
import { fail, GradientCheckpointerError } from '../base/errors.js';
import { choice, nullable, option, readOptions, real, whole } from '../base/options.js';
import { isFloat } from '../engine/dtype.js';
import type { Bytes } from '../io/bytes.js';
import { encodedLength } from '../io/elements.js';
import { within } from '../memory/scopes.js';
import { sub } from '../ops/elementwise.js';
import { buffer } from '../ops/state.js';
import { checkPositive, clip, type Gradients } from '../optim/clip.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { refuseUnderJit } from '../tensor/tracing.js';
import { namedLeaves } from '../tree/named.js';
import { snapshot } from '../tree/state-dict.js';
import { type Counts, readSaved, writeSaved } from './checkpointer-file.js';
import { checksumOf } from './checksum.js';

/** Options of `GradientCheckpointer`. */
export interface CheckpointerOptions {
  /** How micro-batches combine; by default they are summed. Only `'weighted'` heeds their weights. */
  mode?: 'sum' | 'mean' | 'weighted';
  /** Scales each snapshot down, so that its joint norm is at most this. */
  clipNorm?: number | null;
  /** How many snapshots are held, 10 by default. The oldest goes first. */
  maxCheckpoints?: number;
}

/** What one `flush()` came to. Its tensors are the caller's own, as an op's results are. */
export interface GradientSnapshot {
  /** Counted from 1. No other snapshot of this checkpointer has it, even after `reset()`. */
  id: number;
  /** Which flush it was, counted from 1 and since the last `reset()`. */
  step: number;
  /** By layer, after clipping. */
  gradients: Record<string, Tensor>;
  /** The L2 norm of all the layers together, before clipping. */
  norm: number;
  /** A CRC-32 of the gradients' names, dtypes, shapes and values, as eight hex digits. */
  checksum: string;
}

/** What `stats()` gives. */
export interface CheckpointerStats {
  /** The micro-batches that wait for the next flush. */
  pending: number;
  /** The flushes since the last `reset()`. */
  flushes: number;
  /** The ids of the snapshots that are held, oldest first. */
  ids: number[];
  /** The size of those snapshots and of the running sums. */
  bytes: number;
}

function checkSameShape(op: string, layer: string, expected: Tensor, got: Tensor): void {
  const [before, now] = [expected, got].map(({ shape }) => showShape(shape));
  if (before === now) return;
  const message = `the layer "${layer}" has the shape ${now}, but had ${before} before`;
  throw new GradientCheckpointerError('DimensionMismatch', op, message, {
    layer,
    expected: expected.size,
    got: got.size,
  });
}

type Named = (readonly [layer: string, tensor: Tensor])[];

/** The tensors as buffers, which outlive scopes: all of them, or on an error none. */
function retain(tensors: Named): Named {
  const buffers: Named = [];
  try {
    for (const [layer, tensor] of tensors) buffers.push([layer, buffer(tensor)]);
    return buffers;
  } catch (error) {
    for (const [, made] of buffers) made.dispose();
    throw error;
  }
}

const handOut = (stored: GradientSnapshot): GradientSnapshot => ({
  ...stored,
  gradients: snapshot(Object.entries(stored.gradients)),
});

/** Accumulates gradients by layer over micro-batches, and keeps numbered snapshots of the results. */
export class GradientCheckpointer {
  readonly #options: Required<CheckpointerOptions>;
  #counts: Counts = { lastId: 0, flushes: 0, pending: 0 };
  /** The accumulation under way: each layer's weighted sum, and the weight that has gone into it. */
  readonly #sums = new Map<string, Tensor>();
  #weights = new Map<string, number>();
  /** Oldest first. */
  readonly #history: GradientSnapshot[] = [];
  #isDisposed = false;

  constructor(options?: CheckpointerOptions, ...surplus: never[]) {
    this.#options = readOptions('GradientCheckpointer', options, surplus, {
      mode: choice('sum', 'mean', 'weighted'),
      clipNorm: nullable(option(null, checkPositive)),
      maxCheckpoints: whole(10),
    });
  }

  /** Opens what `save()` wrote, and verifies its checksums. */
  static load(bytes: Bytes, ...surplus: never[]): GradientCheckpointer {
    const op = 'GradientCheckpointer.load';
    checkNoMore(op, surplus);
    return within(op, () => {
      const { options, counts, sums, weights, snapshots } = readSaved(op, bytes);
      const book = new GradientCheckpointer(options);
      try {
        book.#counts = counts;
        book.#weights = weights;
        book.#setSums(Object.entries(sums));
        for (const stored of snapshots) book.#store(stored);
        return book;
      } catch (error) {
        book.dispose();
        throw error;
      }
    });
  }

  /**
   * Adds one micro-batch's gradients, skipping `null`. Nested ones get dotted names. A layer's mean is over the
   * micro-batches that had it. Gradients that change shape, or are not finite, are refused, and then nothing has changed.
   */
  accumulate(
    gradients: Readonly<Record<string, Tensor | Gradients | null>>,
    options?: {
      /** How much this micro-batch counts in the mode 'weighted'; by default 1. */
      weight?: number;
    },
    ...surplus: never[]
  ): void {
    const op = 'accumulate';
    this.#checkCall(op, surplus);
    const given = readOptions(op, options, [], { weight: real(1) });
    const weight = this.#options.mode === 'weighted' ? given.weight : 1;
    if (!isPlainObject(gradients)) reject(op, 'gradients', 'a record of tensors by layer', gradients);
    const byLayer = namedLeaves(op, gradients);
    const layers = [...byLayer.keys()].filter((layer) => byLayer.get(layer) !== null);
    if (!layers.length) fail('Argument', op, 'the record holds no gradient');

    within(op, () => {
      const sums: Named = layers.map((layer) => [layer, this.#sumWith(op, layer, byLayer.get(layer), weight)]);
      if (weight === 0) return;
      this.#setSums(sums);
      for (const layer of layers) this.#weights.set(layer, (this.#weights.get(layer) ?? 0) + weight);
      this.#counts.pending++;
    });
  }

  /** Combines what has been accumulated, clips it if asked, and stores and gives the snapshot. Then it starts afresh. */
  flush(...surplus: never[]): GradientSnapshot {
    const op = 'flush';
    this.#checkCall(op, surplus);
    if (!this.#sums.size) {
      const why = 'nothing has been accumulated since the last flush. Call accumulate() first';
      throw new GradientCheckpointerError('NoAccumulatedGradients', op, why);
    }
    const { mode, clipNorm } = this.#options;
    return within(op, () => {
      // In float64, as the norm of an exploded float32 gradient overflows, and clipping would then leave zeros.
      const sums = [...this.#sums];
      const divisor = (layer: string) => (mode === 'sum' ? 1 : (this.#weights.get(layer) as number));
      const combined = sums.map(([layer, sum]) => sum.to('float64').div(divisor(layer)));
      const [clipped, norm] = clip(combined, clipNorm ?? Infinity);
      const results = clipNorm === null ? combined : clipped;
      const gradients = Object.fromEntries(sums.map(([layer, { dtype }], i) => [layer, results[i].to(dtype)]));
      const [id, step] = [this.#counts.lastId + 1, this.#counts.flushes + 1];
      const made = { id, step, gradients, norm: norm.item(), checksum: checksumOf(op, gradients) };
      this.#store(made);
      this.#dropSums();
      this.#counts = { lastId: id, flushes: step, pending: 0 };
      return made;
    });
  }

  /** The snapshot with this id. */
  get(id: number, ...surplus: never[]): GradientSnapshot {
    this.#checkCall('get', surplus);
    return handOut(this.#find('get', id));
  }

  /** The newest snapshot, or `null` if there is none. */
  latest(...surplus: never[]): GradientSnapshot | null {
    this.#checkCall('latest', surplus);
    const newest = this.#history.at(-1);
    return newest ? handOut(newest) : null;
  }

  /** The L2 distance between two snapshots, by layer. A layer that one of them lacks counts as zeros there. */
  diff(a: number, b: number, ...surplus: never[]): Record<string, number> {
    const op = 'diff';
    this.#checkCall(op, surplus);
    const [first, second] = [a, b].map((id) => new Map(Object.entries(this.#find(op, id).gradients)));
    const distance = (layer: string): number => {
      const [from, to] = [first.get(layer), second.get(layer)];
      if (from && to) checkSameShape(op, layer, from, to);
      return within(op, () =>
        sub(to ?? 0, from ?? 0)
          .norm()
          .item(),
      );
    };
    return Object.fromEntries(
      Array.from(new Set([...first.keys(), ...second.keys()]), (layer) => [layer, distance(layer)]),
    );
  }

  /** Says what it holds. */
  stats(...surplus: never[]): CheckpointerStats {
    this.#checkCall('stats', surplus);
    const { pending, flushes } = this.#counts;
    const held = [...this.#sums.values(), ...this.#history.flatMap(({ gradients }) => Object.values(gradients))];
    const bytes = held.reduce((total, tensor) => total + encodedLength(tensor), 0);
    return { pending, flushes, ids: this.#history.map(({ id }) => id), bytes };
  }

  /** Writes its options, its snapshots and the accumulation under way as one safetensors file. */
  save(...surplus: never[]): Uint8Array<ArrayBuffer> {
    this.#checkCall('save', surplus);
    return writeSaved('save', {
      options: this.#options,
      counts: this.#counts,
      sums: Object.fromEntries(this.#sums),
      weights: this.#weights,
      snapshots: this.#history,
    });
  }

  /** Drops its snapshots and the accumulation under way. */
  reset(...surplus: never[]): void {
    this.#checkCall('reset', surplus);
    this.#dropSums();
    this.#trimHistory(0);
    this.#counts = { ...this.#counts, flushes: 0, pending: 0 };
  }

  /** Frees all that it holds. It is safe to repeat. */
  dispose(): void {
    this.#dropSums();
    this.#trimHistory(0);
    this.#isDisposed = true;
  }

  /** `dispose()`, for `using`. */
  [DISPOSE](): void {
    this.dispose();
  }

  #checkCall(op: string, surplus: unknown[]): void {
    refuseUnderJit(op, 'the bookkeeping of a GradientCheckpointer');
    if (this.#isDisposed) fail('Disposed', op, 'the checkpointer was disposed of. Use reset() to empty one and go on');
    checkNoMore(op, surplus);
  }

  /** What a layer's running sum would become. */
  #sumWith(op: string, layer: string, given: unknown, weight: number): Tensor {
    const what = `the gradient of "${layer}"`;
    const gradient = checkTensor(op, what, given);
    if (!isFloat(gradient.dtype)) fail('DType', op, `${what} must be of floats, but is ${gradient.dtype}`);
    const before = this.#sums.get(layer);
    if (before) checkSameShape(op, layer, before, gradient);
    const sum = gradient
      .detach()
      .mul(weight)
      .add(before ?? 0);
    if (!sum.isfinite().all().item<boolean>())
      fail('NonFinite', op, `${what} has NaN or an infinity, or makes its sum overflow, so nothing was accumulated`);
    return sum;
  }

  #setSums(sums: Named): void {
    for (const [layer, sum] of retain(sums)) {
      this.#sums.get(layer)?.dispose();
      this.#sums.set(layer, sum);
    }
  }

  #dropSums(): void {
    for (const sum of this.#sums.values()) sum.dispose();
    this.#sums.clear();
    this.#weights.clear();
  }

  #store(made: GradientSnapshot): void {
    this.#history.push({ ...made, gradients: Object.fromEntries(retain(Object.entries(made.gradients))) });
    this.#trimHistory(this.#options.maxCheckpoints);
  }

  #trimHistory(length: number): void {
    for (const { gradients } of this.#history.splice(0, this.#history.length - length))
      for (const gradient of Object.values(gradients)) gradient.dispose();
  }

  #find(op: string, id: number): GradientSnapshot {
    checkWhole(op, 'the id', id);
    const found = this.#history.find((stored) => stored.id === id);
    if (found) return found;
    const [oldest, newest] = [this.#history.at(0)?.id, this.#history.at(-1)?.id];
    const held = oldest === undefined ? 'It holds none' : `It holds those from ${oldest} to ${newest}`;
    throw new GradientCheckpointerError('CheckpointNotFound', op, `there is no snapshot ${id}. ${held}`);
  }
}
