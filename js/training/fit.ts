// The usual training loop, ready made.
import { callNow, checkFunction, checkNumber, reject } from '../base/checks.js';
import { flag, nullable, type Option, option, readOptions, whole } from '../base/options.js';
import type { Module } from '../nn/module.js';
import { checkModel, checkOptimizer } from '../optim/checks.js';
import { checkPositive } from '../optim/clip.js';
import type { Optimizer } from '../optim/optimizer.js';
import type { Tensor } from '../tensor/tensor.js';
import { lossOption, Means, metricsOption } from './measures.js';
import { type Source, sourceOf } from './sources.js';
import { type Batch, Stepper } from './step.js';
import { EarlyStopping, type EarlyStoppingOptions, stoppingOption } from './stopping.js';
import { takeTurns } from './turns.js';

/** @inline */
type Pair<Target> = readonly [x: object, y: Target];
/** @inline */
type Stream<Target> = Iterable<Pair<Target> | Target[]> | AsyncIterable<Pair<Target> | Target[]>;

/**
 * What `fit` learns from: `[x, y]` with one example in each row, or a function that gives an epoch's batches, each such a
 * pair. Either of a pair may be a tree of tensors. An array as `x` is spread into `forward`.
 */
export type FitData<Target = Tensor> = Pair<Target> | ((epoch: number) => Stream<Target> | Promise<Stream<Target>>);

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
  /** How many steps the run has. For batches from a function, it is an estimate, and NaN until their number is known. */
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
  /** The mean of each metric over its training batches, if there are metrics. */
  metrics?: Record<string, number>;
  /** The same over the validation examples at its end. */
  validationMetrics?: Record<string, number>;
}

/** Options of `fit`. */
export interface FitOptions<Output = Tensor, Target = Tensor> {
  /** Updates the model's parameters after each batch. */
  optimizer: Optimizer;
  /** The mean loss of a batch, as a function or a module. By default `crossEntropy` for int32 or uint8 targets, and else `mseLoss`. */
  loss?: ((output: Output, y: Target) => Tensor) | Module;
  /** What else to measure, by name: each gives its mean over a batch. 'accuracy' is the share of the labels that score highest. */
  metrics?: 'accuracy' | Readonly<Record<string, 'accuracy' | ((output: Output, y: Target) => Tensor | number)>>;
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
  validation?: FitData<Target>;
  /** Stops the run once its loss no longer falls. */
  earlyStopping?: EarlyStoppingOptions;
  /** Runs the steps and the validation under `jit`, so the model, the loss and the metrics cannot read values. */
  compile?: boolean;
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
  /** With `earlyStopping`: whether its patience ran out. */
  stoppedEarly?: boolean;
  /** With `earlyStopping`: the epoch that had the best loss, or `null` if none had a finite one. */
  bestEpoch?: number | null;
}

const OP = 'fit';

const checkSignal: Option<Signal> = (op, name, value) =>
  typeof (value as Signal | null)?.aborted === 'boolean'
    ? (value as Signal)
    : reject(op, name, 'an AbortSignal, such as controller.signal', value);

const callback = <Name extends keyof FitOptions>() =>
  option(undefined, checkFunction as Option<NonNullable<FitOptions[Name]>>);

const readSettings = (options: object, surplus: unknown[]) =>
  readOptions(OP, options, surplus, {
    optimizer: checkOptimizer,
    loss: lossOption,
    metrics: metricsOption,
    epochs: whole(1, 0),
    batchSize: whole(32),
    shuffle: flag(true),
    dropLast: flag(false),
    clipNorm: nullable(option(null, checkPositive)),
    schedule: callback<'schedule'>(),
    validation: (_op, _name, given) => given,
    earlyStopping: option(undefined, stoppingOption),
    compile: flag(false),
    initialStep: whole(0, 0),
    onProgress: callback<'onProgress'>(),
    onEpoch: callback<'onEpoch'>(),
    signal: option(undefined, checkSignal),
  });

type Settings = ReturnType<typeof readSettings>;

/** Thrown to leave the loops, which closes the caller's iterators. */
const ABORTED = Symbol('aborted');

/** One call of `fit`. */
class Run {
  readonly history: EpochResult[] = [];
  readonly #takeTurn = takeTurns();
  readonly #started = performance.now();
  readonly #data: Source;
  readonly #validation: Source | undefined;
  readonly #stopping: EarlyStopping | undefined;
  readonly #stepper: Stepper;
  #step: number;

  constructor(
    model: Module,
    data: unknown,
    readonly settings: Settings,
  ) {
    const { optimizer, batchSize, shuffle, dropLast, validation, earlyStopping } = settings;
    const measures = [settings.loss, ...Object.values(settings.metrics)];
    this.#data = sourceOf(data, { name: 'the data', measures, batchSize, shuffle, dropLast, optimizer });
    this.#data.skip = this.#step = settings.initialStep;
    if (validation !== undefined) this.#validation = sourceOf(validation, { name: 'validation', measures, batchSize });
    this.#stopping = earlyStopping && new EarlyStopping(model, earlyStopping);
    this.#stepper = new Stepper(model, optimizer, measures, settings.clipNorm, settings.compile);
  }

  async finish(): Promise<FitResult> {
    const { epochs, onEpoch } = this.settings;
    const stopping = this.#stopping;
    let [aborted, stoppedEarly] = [false, false];
    try {
      for (let epoch = 1; epoch <= epochs && !stoppedEarly; epoch++) {
        const result = await this.#runEpoch(epoch);
        if (!result) continue;
        this.#checkSignal();
        stoppedEarly = stopping?.isDue(epoch, result.validationLoss ?? result.loss) ?? false;
        this.history.push(result);
        if (onEpoch) callNow(OP, onEpoch, result);
      }
      if (stopping?.options.restoreBest) this.#checkSignal();
      stopping?.restore();
    } catch (error) {
      if (error !== ABORTED) throw error;
      aborted = true;
    } finally {
      stopping?.dispose();
      this.#stepper.dispose();
    }
    return { history: this.history, aborted, ...(stopping && { stoppedEarly, bestEpoch: stopping.bestEpoch }) };
  }

  /** Call it after every await, before the model or the data is touched. */
  #checkSignal(): void {
    if (this.settings.signal?.aborted) throw ABORTED;
  }

  /** Gives nothing for an epoch that an earlier run had finished. */
  async #runEpoch(epoch: number): Promise<EpochResult | undefined> {
    const before = this.#step - this.#data.skip;
    const [loss, ...metrics] = await this.#means(this.#data, epoch, (batch) => this.#learn(batch, epoch, before));
    if (loss === undefined) return undefined;
    const names = Object.keys(this.settings.metrics);
    const named = (values: number[]) => Object.fromEntries(names.map((name, i) => [name, values[i]]));
    const result: EpochResult = { epoch, step: this.#step, loss };
    if (names.length) result.metrics = named(metrics);
    if (this.#validation) {
      const [loss, ...metrics] = await this.#means(this.#validation, epoch, (batch) => this.#stepper.evaluate(batch));
      result.validationLoss = loss;
      if (names.length) result.validationMetrics = named(metrics);
    }
    return result;
  }

  /** The means of what `measure` gives over one pass. It yields to the event loop between batches. */
  async #means(source: Source, epoch: number, measure: (batch: Batch) => number[]): Promise<number[]> {
    const means = new Means();
    await this.#takeTurn();
    this.#checkSignal();
    for await (const batch of source.pass(epoch)) {
      this.#checkSignal();
      means.add(measure(batch), batch.terms);
      await this.#takeTurn();
      this.#checkSignal();
    }
    return means.values;
  }

  /** `before` counts the steps of the earlier epochs. */
  #learn(batch: Batch, epoch: number, before: number): number[] {
    const { optimizer, epochs, schedule, initialStep, onProgress } = this.settings;
    if (schedule) optimizer.lr = checkNumber(OP, `schedule(${this.#step})`, callNow(OP, schedule, this.#step));
    const values = this.#stepper.learn(batch, this.#step + 1);
    const step = ++this.#step;
    const steps = Math.max(step, before + (epochs - epoch + 1) * this.#data.length);
    // A browser's clock is coarse, and may not have moved yet.
    const stepsPerSecond = (1000 * (step - initialStep)) / (performance.now() - this.#started || 1);
    const secondsLeft = (steps - step) / stepsPerSecond;
    if (onProgress)
      callNow(OP, onProgress, { epoch, epochs, step, steps, loss: values[0], stepsPerSecond, secondsLeft });
    return values;
  }
}

/**
 * Trains a model on `[x, y]`, or on the batches that a function gives. It yields to the event loop as it goes, so a page
 * stays responsive. A training loss, gradient or update that is not finite stops it with `NonFinite`, before that step
 * changes anything.
 * @example
 * ```js
 * const x = wg.randn([256, 3]);
 * const y = x.sum(1, { keepdim: true });
 * const model = new wg.nn.Linear(3, 1);
 * const optimizer = new wg.optim.SGD(model, { lr: 0.1 });
 * const { history } = await wg.fit(model, [x, y], { optimizer, epochs: 10 });
 * console.log([history.length, history.at(-1).loss < 1e-3]); // [10, true]
 * ```
 */
export async function fit<Output = Tensor, Target = Tensor>(
  model: Module & {
    /** Computes the output from `x`. */
    forward(...inputs: never[]): Output;
  },
  data: FitData<Target>,
  options: FitOptions<Output, Target>,
  ...surplus: never[]
): Promise<FitResult> {
  checkModel(OP, 'the model', model);
  checkFunction(OP, "the model's forward", model.forward);
  return new Run(model, data, readSettings(options, surplus)).finish();
}
