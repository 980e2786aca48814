// What the optimizers share: their parameters, their state, and the gradient of a loss.

import { callNow, checkNoMore, checkNumber } from '../base/checks.js';
import { DISPOSE } from '../base/dispose.js';
import { fail, VjpRefusal } from '../base/errors.js';
import { nullable, option, readOptions } from '../base/options.js';
import { within } from '../memory/scopes.js';
import { assignAll, buffer, type Parameter, type State, transaction, willChange } from '../ops/state.js';
import { derivativeOrThrow } from '../tensor/refusals.js';
import { addressOf, share, type Tensor } from '../tensor/tensor.js';
import { refuseUnderJit, tracing } from '../tensor/tracing.js';
import { backpropagate, type Loss, type Recordable } from '../transforms/grad.js';
import { checkStateDict, type StateDict, snapshot } from '../tree/state-dict.js';
import { checkPositive, clip } from './clip.js';
import { type Group, type ParameterGroup, type Rate, readGroups } from './groups.js';
import { ALLOCATE, CHECK_COUNTS, DIFFERENTIATE, EXPECTED, LOAD, PARTS, RATES, SAVED } from './internals.js';

/** @internal */
export const GUARD = Symbol('guard');

/** @internal Takes the place of `update`, and may call it. `parameters` are all those of the optimizer. */
export type Guard = (
  update: () => void,
  gradients: ReadonlyMap<Parameter, Tensor>,
  parameters: ReadonlyMap<string, Parameter>,
) => void;

/** Options of `minimize`. */
export interface MinimizeOptions {
  /** Scales the gradients down, so that their joint norm is at most this. */
  clipNorm?: number | null;
  /** @internal */
  [GUARD]?: Guard;
}

export const readClipNorm = (options: MinimizeOptions | undefined, surplus: unknown[]): number | null =>
  readOptions('minimize', options, surplus, { clipNorm: nullable(option(null, checkPositive)) }).clipNorm;

function readRate(rate: Rate): number {
  const { now } = rate;
  tracing?.conditions.push(() => rate.now === now);
  return now;
}

/** Changes parameters so as to lower a loss. */
export abstract class Optimizer {
  /** Its groups of parameters, in the order given. An optimizer that was given no groups has one. */
  readonly groups: readonly ParameterGroup[];
  /** @internal Each stands once, under its first name. */
  protected readonly parameters = new Map<string, Parameter>();
  /** @internal By their names in a state dict. */
  protected readonly states = new Map<string, State>();
  /** @internal The optimizer's own, and then those of the groups that it was given. */
  protected readonly [RATES]: Rate[] = [];
  /** @internal Each group, with the settings that `read` gave for it. */
  protected readonly [PARTS]: (Group & { settings: { lr: number }; rate: Rate })[];
  readonly #name: string;
  #hasWarned = false;

  /** @internal `read` checks the options of the optimizer, and then those of each group. */
  constructor(op: string, given: unknown, options: object | undefined, read: (options?: object) => { lr: number }) {
    this.#name = op;
    const { lr } = read(options);
    const groups = readGroups(op, given);
    const owners = new Map<Parameter, Group>();
    for (const group of groups) {
      for (const [name, parameter] of group.parameters) {
        if (!owners.has(parameter)) this.parameters.set(name, parameter);
        else if (owners.get(parameter) !== group) fail('Argument', op, `the parameter "${name}" is in two groups`);
        owners.set(parameter, group);
      }
    }
    if (!owners.size) fail('Argument', op, 'it was given no parameters');
    this[PARTS] = this[ALLOCATE]((add) => {
      const addRate = (name: string, first: number) =>
        this[RATES][this[RATES].push({ name, state: add(name, first), first, now: first }) - 1];
      const own = addRate('lr', lr);
      return groups.map((group, i) => {
        const overrides = Object.entries(group.options ?? {}).filter(([, value]) => value !== undefined);
        const settings = read({ ...options, ...Object.fromEntries(overrides) });
        return { ...group, settings, rate: group.options ? addRate(`groups.${i}.lr`, settings.lr) : own };
      });
    });
    // Frozen, since to set any other option of a group would do nothing.
    this.groups = this[PARTS].map(({ rate }) =>
      Object.freeze(
        Object.defineProperty({} as ParameterGroup, 'lr', {
          get: () => readRate(rate),
          set: (lr) => this.#setRates([rate], () => lr),
        }),
      ),
    );
  }

  /**
   * The learning rate. It may be set between steps, which scales each group's first rate as it does its own. A compiled
   * function that reads it is traced again for each rate.
   */
  get lr(): number {
    return readRate(this[RATES][0]);
  }

  set lr(lr: number) {
    const base = this[RATES][0].first;
    this.#setRates(this[RATES], ({ first }) => (first === base ? lr : first && first * (lr / base)));
  }

  /** All of them, or on an error none. */
  #setRates(rates: Rate[], lrOf: (rate: Rate) => number): void {
    refuseUnderJit(this.#name, 'setting lr');
    transaction(this.#name, () => {
      for (const rate of rates) {
        const old = rate.now;
        const lr = checkNumber(this.#name, rate.name, lrOf(rate));
        rate.state.assign(lr);
        rate.now = lr;
        willChange(() => {
          rate.now = old;
        });
      }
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
    const lrOf = ({ name }: Rate) => checkNumber('loadStateDict', name, record[name].item());
    transaction(
      'loadStateDict',
      () => this.#setRates(this[RATES], lrOf),
      () => {
        this[CHECK_COUNTS](record);
        this[LOAD](record);
      },
    );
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
    // Held, because `fn` may dispose of a parameter.
    const sources = trainable.map(([name, parameter]) => ({ name, tensor: share(addressOf('minimize', parameter)) }));
    const call: Recordable = { sources, record: (tape, f) => tape.run(f) };
    const [result, flowAt, metPrecomputed] = backpropagate('minimize', () => callNow('minimize', fn), call, true);
    const reached: Parameter[] = [];
    const gradients: Tensor[] = [];
    sources.forEach((source, i) => {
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
