// What fit measures of each batch, the loss and the metrics, and their means over an epoch.
import { checkFunction, isPlainObject, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import type { Option } from '../base/options.js';
import { isDifferentiable } from '../engine/dtype.js';
import { within } from '../memory/scopes.js';
import { Module } from '../nn/module.js';
import { crossEntropy, mseLoss } from '../ops/losses.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';

const OP = 'fit';

/** The label that `crossEntropy` leaves out of its mean. */
export const IGNORED = -100;

export interface Measure {
  /** How messages refer to it. */
  what: string;
  /** Its mean over a batch, which may have no terms. It reads no value, so that it can be compiled. */
  of(output: unknown, y: unknown, hasTerms: boolean): unknown;
  /** How many terms that is the mean of. */
  terms(y: unknown, examples: number): number;
}

const isLabels = ({ dtype }: Tensor): boolean => dtype === 'int32' || dtype === 'uint8';

const countLabels = (y: Tensor): number =>
  y.dtype === 'int32' ? within(OP, () => y.ne(IGNORED).sum().item()) : y.size;

const DEFAULT_LOSS: Measure = {
  what: 'the loss',
  of(output: Tensor, y: Tensor, hasTerms) {
    if (!isLabels(y)) return mseLoss(output, y);
    return crossEntropy(output, y, { reduction: hasTerms ? 'mean' : 'sum' }); // the mean of nothing is NaN
  },
  terms: (y) => countLabels(checkTensor(OP, 'y, under the default loss,', y)),
};

/** The classes are along dim 1, as for `crossEntropy`. */
const ACCURACY: Measure = {
  what: "'accuracy'",
  of(output, y: Tensor) {
    const scores = checkTensor(OP, "the output, for 'accuracy',", output);
    const wanted = scores.shape.filter((_, dim) => dim !== 1 || isDifferentiable(y.dtype));
    if (!(scores.shape[1] > 1) || showShape(wanted) !== showShape(y.shape)) {
      const needs = "'accuracy' needs scores for two or more classes along dim 1, and labels or class probabilities";
      const given = `${showShape(scores.shape)} and ${y.dtype} ${showShape(y.shape)}`;
      fail('Shape', OP, `${needs}, but has ${given}. Write a function for this metric`);
    }
    const labels = isDifferentiable(y.dtype) ? y.argmax(1) : y.to('int32');
    return scores.argmax(1).eq(labels).sum().to('float64').div(labels.ne(IGNORED).sum());
  },
  terms: (y) => countLabels(checkTensor(OP, "y, for 'accuracy',", y)),
};

/** Of a caller's own function, only the number of examples is known. */
const own = (what: string, fn: (output: unknown, y: unknown) => unknown): Measure => ({
  what,
  of: (output, y) => fn(output, y),
  terms: (_, examples) => examples,
});

export const lossOption: Option<Measure> = (op, name, given) => {
  if (given === undefined) return DEFAULT_LOSS;
  if (!(given instanceof Module)) return own('the loss', checkFunction(op, name, given as never));
  checkFunction(op, "the loss's forward", given.forward);
  return own('the loss', (output, y) => given.forward(output as never, y as never));
};

export const metricsOption: Option<Record<string, Measure>> = (op, name, given = {}) => {
  const record = given === 'accuracy' ? { accuracy: given } : given;
  if (!isPlainObject(record)) reject(op, name, "'accuracy', or a record of functions by name", given);
  const measures = Object.entries(record).map(([key, metric]) => {
    const what = `the metric "${key}"`;
    if (metric === 'accuracy') return [key, ACCURACY];
    return [
      key,
      typeof metric === 'function' ? own(what, metric as never) : reject(op, what, "a function or 'accuracy'", metric),
    ];
  });
  return Object.fromEntries(measures);
};

/** The mean of each measure over some batches, in which a batch counts by its terms. */
export class Means {
  readonly #sums: number[] = [];
  readonly #counts: number[] = [];

  add(values: readonly number[], terms: readonly number[]): void {
    for (const [i, count] of terms.entries()) {
      this.#sums[i] = (this.#sums[i] ?? 0) + (count && count * values[i]);
      this.#counts[i] = (this.#counts[i] ?? 0) + count;
    }
  }

  /** Empty, if there has been no batch. */
  get values(): number[] {
    return this.#sums.map((sum, i) => sum / this.#counts[i]);
  }
}
