// What the optimizers share: their parameters, their state, and the gradient of a loss.

import { callNow, checkNoMore, checkNumber, isPlainObject, reject } from '../base/checks.js';
import { DISPOSE } from '../base/dispose.js';
import { fail, VjpRefusal } from '../base/errors.js';
import { nullable, option, readOptions } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { assignAll, buffer, isParameter, type Parameter, type State, willChange } from '../ops/state.js';
import { derivativeOrThrow } from '../tensor/refusals.js';
import { isDisposed, type Tensor } from '../tensor/tensor.js';
import { refuseUnderJit, tracing } from '../tensor/tracing.js';
import { Differentiated } from '../transforms/arguments.js';
import { backpropagate, type Loss } from '../transforms/grad.js';
import { checkStateDict, type StateDict, snapshot } from '../tree/state-dict.js';
import { checkPositive, clip } from './clip.js';
import { ALLOCATE, CHECK_COUNTS, DIFFERENTIATE, EXPECTED, LOAD, SAVED } from './internals.js';

/** Parameters by name, as `module.parameters()` gives them, or in an array. */
export type Parameters = Readonly<Record<string, Parameter>> | readonly Parameter[];

/** @internal */
export const ON_NON_FINITE = Symbol('onNonFinite');

/** Options of `minimize`. */
export interface MinimizeOptions {
  /** Scales the gradients down, so that their joint norm is at most this. */
  clipNorm?: number | null;
  /** @internal Is told what would not be finite in a step, and stops that step by throwing. */
  [ON_NON_FINITE]?: (what: string) => never;
}

export const readClipNorm = (options: MinimizeOptions | undefined, surplus: unknown[]): number | null =>
  readOptions('minimize', options, surplus, { clipNorm: nullable(option(null, checkPositive)) }).clipNorm;

/** Changes parameters so as to lower a loss. */
export abstract class Optimizer {
  /** @internal Each stands once, under its first name. */
  protected readonly parameters = new Map<string, Parameter>();
  /** @internal The learning rate as state, so that a compiled step sees it change. */
  protected readonly rate: State;
  /** @internal By their names in a state dict. */
  protected readonly states = new Map<string, State>();
  readonly #name: string;
  #lr = 0;
  #hasWarned = false;

  /** @internal */
  constructor(op: string, parameters: Parameters, lr: number) {
    this.#name = op;
    this.#lr = checkNumber(op, 'lr', lr);
    if (!isPlainObject(parameters) && !Array.isArray(parameters))
      reject(op, 'parameters', 'a record, such as model.parameters()', parameters);
    const seen = new Set<Parameter>();
    for (const [name, parameter] of Object.entries(parameters)) {
      if (!isParameter(parameter)) reject(op, name, 'made with wg.parameter()', parameter);
      if (isDisposed(parameter)) fail('Disposed', op, `the parameter "${name}" was disposed of`);
      if (!seen.has(parameter)) this.parameters.set(name, parameter);
      seen.add(parameter);
    }
    if (!seen.size) fail('Argument', op, 'it was given no parameters');
    this.rate = this[ALLOCATE]((add) => add('lr', lr));
  }

  /** The learning rate. It may be set between steps. A compiled function that reads it is traced again for each rate. */
  get lr(): number {
    const lr = this.#lr;
    tracing?.conditions.push(() => this.#lr === lr);
    return lr;
  }

  set lr(lr: number) {
    refuseUnderJit(this.#name, 'setting lr');
    this.rate.assign(checkNumber(this.#name, 'lr', lr));
    this.#noteLr(lr);
  }

  #noteLr(lr: number): void {
    const old = this.#lr;
    this.#lr = lr;
    willChange(() => {
      this.#lr = old;
    });
  }

  /**
   * Calls `fn`, differentiates the loss that it returns, and takes one step. Gives what `fn` gave. Parameters that the
   * loss does not reach are left alone. If it throws, no state has changed.
   */
  abstract minimize<R extends Loss>(fn: () => R, options?: MinimizeOptions): R;

  /** What it has learnt and its learning rate, as a flat record such as `{ lr, 'fc1.weight.exp_avg', ... }`. */
  stateDict(...surplus: never[]): StateDict {
    checkNoMore('stateDict', surplus);
    return within('stateDict', () => snapshot(this[SAVED]()));
  }

  /** Takes up the state dict of an optimizer with the same parameters and options: all of it, or on an error none. */
  loadStateDict(record: Readonly<StateDict>, ...surplus: never[]): void {
    checkNoMore('loadStateDict', surplus);
    refuseUnderJit(this.#name, 'setting lr');
    checkStateDict(record, this[EXPECTED](record), true);
    const lr = checkNumber('loadStateDict', 'lr', record.lr.item());
    this[CHECK_COUNTS](record);
    this[LOAD](record);
    this.#noteLr(lr);
  }

  /** Frees its state, but not the parameters. It is safe to repeat. */
  dispose(): void {
    for (const state of this.states.values()) state.dispose();
  }

  /** `dispose()`, for `using`. */
  [DISPOSE](): void {
    this.dispose();
  }

  /** @internal Throws unless the counters in a state dict of the right form are ones that a run could have reached. */
  protected abstract [CHECK_COUNTS](record: Readonly<StateDict>): void;

  /** @internal The states that go into a state dict. */
  protected [SAVED](): Iterable<[string, State]> {
    return this.states;
  }

  /** @internal The names and shapes that this record must have. It has not been checked yet. */
  protected [EXPECTED](_record: Readonly<StateDict>): ReadonlyMap<string, Tensor> {
    return this.states;
  }

  /** @internal Writes a record that has been checked: all of it, or on an error none. */
  protected [LOAD](record: Readonly<StateDict>): void {
    const values = Array.from(this.states.keys(), (name) => record[name]);
    assignAll('loadStateDict', [...this.states.values()], values);
  }

  /** @internal Runs `make`, which makes buffers through `add`. If it throws, only the `kept` oldest buffers are left. */
  protected [ALLOCATE]<T>(make: (add: (name: string, first: Tensor | number) => State) => T, kept = 0): T {
    const add = (name: string, first: Tensor | number): State => {
      const state = buffer(first, typeof first === 'number' ? { dtype: 'float64' } : {});
      this.states.set(name, state);
      return state;
    };
    try {
      return within(this.#name, () => make(add));
    } catch (error) {
      for (const [name, state] of [...this.states].slice(kept)) {
        state.dispose();
        this.states.delete(name);
      }
      throw error;
    }
  }

  /** @internal Gives what `fn` gave, and the gradients of the parameters that it reaches. Call it inside a scope. */
  protected [DIFFERENTIATE]<R extends Loss>(fn: () => R, clipNorm: number | null): [R, Map<Parameter, Tensor>] {
    const trainable = [...this.parameters].filter(([, parameter]) => parameter.requiresGrad);
    const call = new Differentiated('minimize', [trainable.map(([, parameter]) => parameter)], 0);
    const [result, flowAt, metPrecomputed] = backpropagate('minimize', () => callNow('minimize', fn), call, true);
    const reached: Parameter[] = [];
    const gradients: Tensor[] = [];
    call.sources.forEach((source, i) => {
      const [name, parameter] = trainable[i];
      const flow = flowAt(source);
      source.tensor.dispose(); // or the update could not write in place
      if (flow.status === 'unreached') return;
      reached.push(parameter);
      gradients.push(derivativeOrThrow(flow, () => name, false) as Tensor);
    });
    if (!reached.length) {
      const why = 'the loss depends on none of its trainable parameters';
      const advice = "Compute the loss inside the callback, from this optimizer's model";
      throw new VjpRefusal('UnknownOutput', 'minimize', 'the loss', why, `${why}. ${advice}`);
    }
    if (metPrecomputed && reached.length < trainable.length && !this.#hasWarned) {
      this.#hasWarned = true;
      const [name] = trainable.find(([, parameter]) => !reached.includes(parameter)) ?? [];
      console.warn(
        `minimize: the loss does not reach the parameter "${name}", and it uses a value that was computed from parameters ` +
          'before the step. Only what runs inside the callback is differentiated. Compute that value there, or detach() it if it is meant as a constant',
      );
    }
    const clipped = clipNorm === null ? gradients : clip(gradients, clipNorm)[0];
    return [result, new Map(reached.map((parameter, i) => [parameter, clipped[i]]))];
  }
}
