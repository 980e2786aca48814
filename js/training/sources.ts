// Where fit's batches come from: tensors that it cuts up, or a function of the caller's.
import { reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { Examples } from '../data/examples.js';
import { lastShuffle, shuffleEpoch } from '../data/shuffle.js';
import type { Optimizer } from '../optim/optimizer.js';
import { spillNow } from '../spill/sweep.js';
import { getRandomState, setRandomState } from '../tensor/random.js';
import { Structure } from '../tree/structure.js';
import { IGNORED, type Measure } from './measures.js';
import type { Batch } from './step.js';

const OP = 'fit';

export interface Source {
  /** The batches of an epoch, or NaN while that is not known. */
  readonly length: number;
  /** How many steps of an earlier run are still to be passed over. */
  skip: number;
  /** The batches of one epoch, but for those that it passes over. */
  pass(epoch: number): Iterable<Batch> | AsyncIterable<Batch>;
}

interface Settings {
  /** How messages refer to the data. */
  name: string;
  measures: readonly Measure[];
  batchSize: number;
  dropLast?: boolean;
  shuffle?: boolean;
  /** For training data: it carries the epoch's order into a training file. */
  optimizer?: Optimizer;
}

/** The tensors of `[x, y]`, of which each must have some. */
function openPair(name: string, pair: unknown, or = ''): Structure {
  if (!Array.isArray(pair) || pair.length !== 2) reject(OP, name, `a pair [x, y]${or}`, pair);
  for (const part of pair) {
    if (!new Structure(OP, 'data', part).tensors.length)
      reject(OP, `each of ${name}`, 'a tensor, or a tree of tensors', part);
  }
  return new Structure(OP, 'data', pair);
}

const batchOf = ([x, y]: unknown[], examples: number, measures: readonly Measure[]): Batch => ({
  x,
  y,
  terms: measures.map((measure) => measure.terms(y, examples)),
});

function fromTensors(
  pair: unknown,
  { name, measures, batchSize, dropLast = false, shuffle, optimizer }: Settings,
): Source {
  const tree = openPair(name, pair, ', or a function that gives batches');
  const examples = new Examples(OP, name, tree.tensors, batchSize, dropLast);
  const length = examples.batchCount;
  if (!length) fail('Argument', OP, `${name} has ${examples.count} examples, which make no batch of ${batchSize}`);
  if (tree.tensors.at(-1)?.size && !batchOf(pair as unknown[], examples.count, measures).terms[0])
    fail('Argument', OP, `every label of ${name} is ${IGNORED}, and so is ignored`);
  return {
    length,
    skip: 0,
    *pass() {
      const first = Math.min(this.skip, length);
      this.skip -= first;
      if (first === length) return;
      const arrange = shuffle && optimizer ? (count: number) => shuffleEpoch(optimizer, count, first > 0) : undefined;
      for (const leaves of examples.pass(arrange, first))
        yield batchOf(tree.rebuild(leaves) as unknown[], leaves[0].shape[0], measures);
    },
  };
}

type Batches = (Iterable<unknown> | AsyncIterable<unknown>) & { length?: unknown };

const isIterable = (value: unknown): value is Batches =>
  typeof value === 'object' && value !== null && (Symbol.iterator in value || Symbol.asyncIterator in value);

function fromFunction(open: (epoch: number) => unknown, { name, measures, optimizer }: Settings): Source {
  const source = {
    length: NaN,
    skip: 0,
    async *pass(epoch: number) {
      // To pass over batches is to draw them again. The earlier run's random state gives them in its order, and the
      // present one is kept for the steps to come.
      const now = getRandomState();
      if (source.skip) setRandomState((optimizer && lastShuffle.get(optimizer)) ?? now);
      else if (optimizer) lastShuffle.set(optimizer, now);
      let count = 0;
      try {
        const batches = await open(epoch);
        if (!isIterable(batches)) reject(OP, `what ${name} gives`, 'an iterable of batches, or an async one', batches);
        if (typeof batches.length === 'number') source.length = batches.length;
        for await (const pair of batches) {
          const { tensors } = openPair(`a batch of ${name}`, pair);
          count++;
          try {
            if (!source.skip) yield batchOf(pair as unknown[], examplesIn(pair as unknown[]), measures);
            else if (!--source.skip) setRandomState(now);
          } finally {
            spillNow(tensors); // the caller may have kept them
          }
        }
      } finally {
        if (source.skip) setRandomState(now);
      }
      if (!count) fail('Argument', OP, `${name} gave no batch in epoch ${epoch}. Give a fresh iterable at each call`);
      source.length = count;
    },
  };
  return source;
}

/** It goes by y, since the inputs of a caller's batch need not have a row for each example: a graph's edges do not. */
const examplesIn = ([, y]: unknown[]): number => new Structure(OP, 'data', y).tensors[0].shape[0] ?? 1;

export const sourceOf = (data: unknown, settings: Settings): Source =>
  typeof data === 'function' ? fromFunction(data as never, settings) : fromTensors(data, settings);
