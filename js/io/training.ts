// A whole training state as one file.

import { readOptions, whole } from '../base/options.js';
import { lastShuffle } from '../data/shuffle.js';
import { within } from '../memory/scopes.js';
import type { Module } from '../nn/module.js';
import { transaction } from '../ops/state.js';
import { checkModel, checkOptimizer } from '../optim/checks.js';
import type { Optimizer } from '../optim/optimizer.js';
import { getRandomState, type RandomState, setRandomState } from '../tensor/random.js';
import type { Bytes } from './bytes.js';
import { OwnFile, type OwnFormat, writeOwn } from './own-format.js';

/**
 * Version 1 has moments for every parameter. Version 2 leaves out those of a parameter that has had no update. Version 3
 * adds the rates of groups. A run without groups is still written as version 2, which more releases open.
 */
const TRAINING: OwnFormat = { name: 'training', version: 3, writer: 'saveTraining' };

/** A random state is stored as `seed,draws`. */
function parseRandomState(file: OwnFile, text: string): RandomState {
  const [seed, draws] = text.split(',').map(BigInt);
  return (seed | draws) >> 64n ? file.damaged(`${text} is not a random state`) : [seed, draws];
}

/**
 * Writes a model's and an optimizer's state dicts, a step count and the random state as one safetensors file.
 * @example
 * ```js
 * const model = new wg.nn.Linear(4, 2);
 * const optimizer = new wg.optim.Adam(model);
 * const bytes = wg.io.saveTraining({ model, optimizer, step: 100 });
 * console.log(wg.io.loadTraining(bytes, { model, optimizer }).step); // 100
 * ```
 */
export function saveTraining(
  training: {
    /** The model whose state is written. */
    model: Module;
    /** Its optimizer. */
    optimizer: Optimizer;
    /** How many steps the run has taken; by default 0. */
    step?: number;
  },
  ...surplus: never[]
): Uint8Array<ArrayBuffer> {
  const op = 'saveTraining';
  const table = { model: checkModel, optimizer: checkOptimizer, step: whole(0, 0) };
  const { model, optimizer, step } = readOptions(op, training, surplus, table);
  const metadata = {
    step: String(step),
    random: getRandomState().join(),
    shuffle: lastShuffle.get(optimizer)?.join() ?? '',
  };
  return within(op, () => {
    const sections = { model: model.stateDict(), optimizer: optimizer.stateDict() };
    return writeOwn(
      op,
      'groups.0.lr' in sections.optimizer ? TRAINING : { ...TRAINING, version: 2 },
      sections,
      metadata,
    );
  });
}

/**
 * Puts what `saveTraining` wrote into a model and an optimizer that were made in the same way, and restores the random
 * state. If it throws, nothing has changed.
 * @example
 * ```js
 * function start(lr) {
 *   const model = new wg.nn.Linear(4, 2);
 *   return { model, optimizer: new wg.optim.Adam(model, { lr }) };
 * }
 * const bytes = wg.io.saveTraining({ ...start(0.5), step: 100 });
 * const run = start(0.001);
 * const { step } = wg.io.loadTraining(bytes, run);
 * console.log([step, run.optimizer.lr]); // [100, 0.5]
 * ```
 */
export function loadTraining(
  bytes: Bytes,
  training: {
    /** The model to write into. */
    model: Module;
    /** Its optimizer. */
    optimizer: Optimizer;
  },
  ...surplus: never[]
): {
  /** The step count that was saved. */
  step: number;
} {
  const op = 'loadTraining';
  const { model, optimizer } = readOptions(op, training, surplus, { model: checkModel, optimizer: checkOptimizer });
  return within(op, () => {
    const file = new OwnFile(op, TRAINING, bytes);
    const step = Number(file.note('step', /^\d+$/));
    if (!Number.isSafeInteger(step)) file.damaged(`its step count is ${step}`);
    const random = parseRandomState(file, file.note('random', /^\d{1,20},\d{1,20}$/));
    const shuffleNote = file.note('shuffle', /^(\d{1,20},\d{1,20})?$/);
    const shuffle = shuffleNote ? parseRandomState(file, shuffleNote) : undefined;
    const [modelState, optimizerState] = file.sections(['model', 'optimizer']);
    transaction(op, () => {
      model.loadStateDict(modelState);
      optimizer.loadStateDict(optimizerState);
    });
    setRandomState(random);
    lastShuffle.set(optimizer, shuffle);
    return { step };
  });
}
