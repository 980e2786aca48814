// The usual training loop, ready made.
import { callNow, checkFunction, checkNumber, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { flag, nullable, type Option, option, readOptions, whole } from '../base/options.js';
import { Examples } from '../data/examples.js';
import { shuffleEpoch } from '../data/shuffle.js';
import { within } from '../memory/scopes.js';
import type { Layer } from '../nn/index.js';
import { type Module, partsOf } from '../nn/module.js';
import { crossEntropy, mseLoss } from '../ops/losses.js';
import { checkModel, checkOptimizer } from '../optim/checks.js';
import { checkPositive } from '../optim/clip.js';
import { ON_NON_FINITE, type Optimizer } from '../optim/optimizer.js';
import { checkTensor, type Tensor } from '../tensor/tensor.js';
import { takeTurns } from './turns.js';

/** @inline */
type Pair = readonly [x: Tensor, y: Tensor];
/** @inline */
type LossFunction = (output: Tensor, y: Tensor) => Tensor;
/**
 * Spelt out, so that the declarations need neither the DOM's types nor Node's.
 * @inline
 */
type Signal = {
  /** Whether the run is to stop. */
  readonly aborted: boolean;
};

/** Where `fit` stands after a step. */
export interface FitProgress {
  /** The epoch under way, from 1 to `epochs`. */
  epoch: number;
  /** How many epochs the run has. */
  epochs: number;
  /** The steps taken over all epochs, from 1 to `steps`. */
  step: number;
  /** How many steps the run has. */
  steps: number;
  /** The loss of this step's batch. */
  loss: number;
  /** The mean speed of this call so far. */
  stepsPerSecond: number;
  /** The time that the remaining steps take at that speed. */
  secondsLeft: number;
}

/** What one epoch came to. */
export interface EpochResult {
  /** Counted from 1. */
  epoch: number;
  /** The steps taken by its end, over all epochs. */
  step: number;
  /** The mean training loss over its examples. */
  loss: number;
  /** The mean loss over the validation examples at its end, if there are any. The default loss leaves out ignored labels. */
  validationLoss?: number;
}

/** Options of `fit`. */
export interface FitOptions {
  /** Updates the model's parameters after each batch. */
  optimizer: Optimizer;
  /** The mean loss of a batch. By default `crossEntropy` for int32 or uint8 targets, and else `mseLoss`. */
  loss?: LossFunction;
  /** 1 by default. */
  epochs?: number;
  /** 32 by default. */
  batchSize?: number;
  /** Whether each epoch has a fresh random order; true by default. */
  shuffle?: boolean;
  /** Whether to leave out an epoch's last batch if it is short. */
  dropLast?: boolean;
  /** Scales each step's gradients down, so that their joint norm is at most this. */
  clipNorm?: number | null;
  /** The learning rate for each step, counted from 0 over all epochs. */
  schedule?: (step: number) => number;
  /** Examples to measure the loss on after each epoch, in evaluation mode. */
  validation?: Pair;
  /** The steps that an earlier run has taken already, as `loadTraining` gives them. They count towards `epochs`. */
  initialStep?: number;
  /** Called after each step. */
  onProgress?: (progress: FitProgress) => void;
  /** Called after each epoch and its validation. */
  onEpoch?: (result: EpochResult) => void;
  /** An `AbortSignal`, which stops the run before its next batch. */
  signal?: Signal;
}

/** What `fit` gives. */
export interface FitResult {
  /** An entry for each epoch that it finished. */
  history: EpochResult[];
  /** Whether the signal stopped it before its end. */
  aborted: boolean;
}

const OP = 'fit';

/** The label that `crossEntropy` leaves out of its mean. */
const IGNORED = -100;

const countLabels = (y: Tensor): number =>
  y.dtype === 'int32' ? within(OP, () => y.ne(IGNORED).sum().item()) : y.size;

function defaultLoss(output: Tensor, y: Tensor): Tensor {
  if (y.dtype !== 'int32' && y.dtype !== 'uint8') return mseLoss(output, y);
  return crossEntropy(output, y, { reduction: countLabels(y) ? 'mean' : 'sum' }); // the mean of nothing is NaN
}

/** How many terms a batch's loss is the mean of. Of a caller's own loss, only the number of examples is known. */
const termsOf = (loss: LossFunction, y: Tensor): number => (loss === defaultLoss ? countLabels(y) : y.shape[0]);

const checkPair: Option<Pair> = (op, name, value) =>
  Array.isArray(value) && value.length === 2 ? [value[0], value[1]] : reject(op, name, 'a pair [x, y]', value);

const checkSignal: Option<Signal> = (op, name, value) =>
  typeof (value as Signal | null)?.aborted === 'boolean'
    ? (value as Signal)
    : reject(op, name, 'an AbortSignal, such as controller.signal', value);

const callback = <Name extends keyof FitOptions>() =>
  option(undefined, checkFunction as Option<NonNullable<FitOptions[Name]>>);

const readSettings = (options: FitOptions, surplus: unknown[]) =>
  readOptions(OP, options, surplus, {
    optimizer: checkOptimizer,
    loss: option(defaultLoss, checkFunction as Option<LossFunction>),
    epochs: whole(1, 0),
    batchSize: whole(32),
    shuffle: flag(true),
    dropLast: flag(false),
    clipNorm: nullable(option(null, checkPositive)),
    schedule: callback<'schedule'>(),
    validation: option(undefined, checkPair),
    initialStep: whole(0, 0),
    onProgress: callback<'onProgress'>(),
    onEpoch: callback<'onEpoch'>(),
    signal: option(undefined, checkSignal),
  });

type Settings = ReturnType<typeof readSettings>;

function examplesOf(name: string, pair: Pair, { batchSize, loss }: Settings, dropLast: boolean): Examples {
  const examples = new Examples(OP, name, pair, batchSize, dropLast);
  if (!examples.batchCount)
    fail('Argument', OP, `${name} has ${examples.count} examples, which make no batch of ${batchSize}`);
  if (pair[1].size && !termsOf(loss, pair[1]))
    fail('Argument', OP, `every label of ${name} is ${IGNORED}, and so is ignored`);
  return examples;
}

/** Runs `fn` in a scope and in a mode. Between batches, then, every module is in the mode that the caller left it in. */
function inMode(model: Module, training: boolean, fn: () => number): number {
  if (model.training === training) return within(OP, fn);
  const modes = [model, ...partsOf(model)].map((part) => [part, part.training] as const);
  try {
    model.train(training);
    return within(OP, fn);
  } finally {
    for (const [part, mode] of modes) part.training = mode;
  }
}

function lossOf(model: Layer, loss: LossFunction, x: Tensor, y: Tensor): Tensor {
  const value = checkTensor(OP, 'what the loss function returns', callNow(OP, loss, model.forward(x), y));
  if (value.size !== 1)
    fail('Shape', OP, `the loss must be one number, but has the shape ${showShape(value.shape)}. Take its mean()`);
  return value;
}

/** One training step. A throw inside `minimize` undoes all that the forward pass wrote. */
function learn(model: Layer, { optimizer, loss, clipNorm }: Settings, x: Tensor, y: Tensor, step: number): Tensor {
  const refuse = (fault: string): never => {
    const advice =
      'Lower the learning rate, set clipNorm, look for NaN in the data, or find the op with detectAnomaly()';
    return fail('NonFinite', OP, `${fault}, so that step was not taken. ${advice}`);
  };
  const finiteLoss = () => {
    const value = lossOf(model, loss, x, y);
    return Number.isFinite(value.item()) ? value : refuse(`the loss of step ${step} is ${value.item()}`);
  };
  return optimizer.minimize(finiteLoss, {
    clipNorm,
    [ON_NON_FINITE]: (what) => refuse(`${what} in step ${step} is not finite`),
  });
}

/** Pauses before each batch and each callback: the places where `fit` may yield, or stop. */
type Work<T> = Generator<void, T>;

/** The mean of what `lossOfBatch` gives, in which each batch counts by its terms. */
function* meanLoss(
  loss: LossFunction,
  batches: Iterable<Tensor[]>,
  lossOfBatch: (x: Tensor, y: Tensor) => number,
): Work<number> {
  let [sum, count] = [0, 0];
  for (const [x, y] of batches) {
    const size = termsOf(loss, y);
    sum += size * lossOfBatch(x, y);
    count += size;
    yield;
  }
  return sum / count;
}

function* train(
  model: Layer,
  data: Examples,
  validation: Examples | undefined,
  settings: Settings,
  history: EpochResult[],
): Work<void> {
  const { optimizer, loss, epochs, shuffle, schedule, initialStep, onProgress, onEpoch } = settings;
  const steps = epochs * data.batchCount;
  const started = performance.now();
  let step = initialStep;

  while (step < steps) {
    yield;
    const epoch = Math.floor(step / data.batchCount) + 1;
    const firstBatch = step % data.batchCount;
    const arrange = shuffle ? (count: number) => shuffleEpoch(optimizer, count, firstBatch > 0) : undefined;
    const trainingLoss = yield* meanLoss(loss, data.pass(arrange, firstBatch), (x, y) => {
      if (schedule) optimizer.lr = checkNumber(OP, `schedule(${step})`, callNow(OP, schedule, step));
      const value = inMode(model, true, () => learn(model, settings, x, y, step + 1).item());
      step++;
      // A browser's clock is coarse, and may not have moved yet.
      const stepsPerSecond = (1000 * (step - initialStep)) / (performance.now() - started || 1);
      const secondsLeft = (steps - step) / stepsPerSecond;
      if (onProgress) callNow(OP, onProgress, { epoch, epochs, step, steps, loss: value, stepsPerSecond, secondsLeft });
      return value;
    });

    const result: EpochResult = { epoch, step, loss: trainingLoss };
    if (validation) {
      const evaluate = (x: Tensor, y: Tensor) => inMode(model, false, () => lossOf(model, loss, x, y).item());
      result.validationLoss = yield* meanLoss(loss, validation.pass(), evaluate);
    }
    history.push(result);
    if (onEpoch) callNow(OP, onEpoch, result);
  }
}

/**
 * Trains a model on `[x, y]`, which hold one example in each row. It yields to the event loop as it goes, so a page stays
 * responsive. A training loss, gradient or update that is not finite stops it with `NonFinite`, before that step changes anything.
 */
export async function fit(model: Layer, data: Pair, options: FitOptions, ...surplus: never[]): Promise<FitResult> {
  checkModel(OP, 'the model', model);
  checkFunction(OP, "the model's forward", model.forward);
  const settings = readSettings(options, surplus);
  const { dropLast, signal } = settings;
  const examples = examplesOf('the data', checkPair(OP, 'the data', data), settings, dropLast);
  const validation = settings.validation && examplesOf('validation', settings.validation, settings, false);

  const history: EpochResult[] = [];
  const takeTurn = takeTurns();
  for (const _ of train(model, examples, validation, settings, history)) {
    await takeTurn();
    if (signal?.aborted) return { history, aborted: true };
  }
  return { history, aborted: false };
}
