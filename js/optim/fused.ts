// An optimizer whose update is one pass of a kernel over each parameter.

import { checkNoMore, checkWhole, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { check, f64, wasm } from '../engine/engine.js';
import { SETTINGS, UPDATE_KINDS } from '../engine/interface.js';
import { within } from '../memory/scopes.js';
import { zeros, zerosLike } from '../ops/making.js';
import { isState, type Parameter, type State, transaction, willWrite } from '../ops/state.js';
import type { Tensor } from '../tensor/tensor.js';
import { tracing } from '../tensor/tracing.js';
import { send } from '../tensor/transfer.js';
import type { Loss } from '../transforms/grad.js';
import { fitDirection } from '../tree/direction.js';
import { isBranch, namedLeaves } from '../tree/named.js';
import type { StateDict } from '../tree/state-dict.js';
import type { Gradients as GradientTree } from './clip.js';
import { ALLOCATE, CHECK_COUNTS, DIFFERENTIATE, EXPECTED, LOAD, PARTS, RATES, SAVED } from './internals.js';
import { GUARD, type MinimizeOptions, Optimizer, readClipNorm } from './optimizer.js';

type Three<T> = [T, T, T];
type Gradients = Map<Parameter, Tensor>;

/** An update rule of the engine, with its settings. src/kernels/update.h says which moments each has. */
export interface Rule extends Partial<Record<(typeof SETTINGS)[number], number | boolean>> {
  lr: number;
  kernel: (typeof UPDATE_KINDS)[number];
  /** PyTorch's name for each moment, or `null` for one that is not in use. */
  moments: Three<string | null>;
}

/** What an optimizer keeps for one parameter. */
interface Memory {
  name: string;
  step: State;
  /** The names of the moments that are in use. Those are made at the first update, so a frozen parameter has none. */
  moments: string[];
  /** The same in the kernel's places. */
  slots: (string | null)[];
}

/** The parameters of one group, which one call of the engine updates. */
interface Batch {
  kernel: number;
  settings: number[];
  rate: State;
  parameters: Parameter[];
}

const sizeOf = ({ parameters }: Batch): number => parameters.reduce((total, { size }) => total + size, 0);
const isZero = (x: Tensor): boolean => !x.ne(0).any().item<boolean>();

/** An optimizer that needs one gradient for a step, and so can also be handed that gradient. */
export abstract class FusedOptimizer extends Optimizer {
  /** The largest comes last. */
  readonly #batches: Batch[] = [];
  readonly #memory = new Map<Parameter, Memory>();

  /** @internal */
  constructor(op: string, given: unknown, options: object | undefined, read: (options?: object) => Rule) {
    super(op, given, options, read);
    this[ALLOCATE]((add) => {
      for (const part of this[PARTS]) {
        const rule = part.settings as Rule;
        const parameters = [];
        for (const [name, parameter] of part.parameters) {
          if (!this.parameters.has(name)) continue;
          const slots = rule.moments.map((moment) => moment && `${name}.${moment}`);
          const moments = slots.filter((moment) => moment !== null);
          this.#memory.set(parameter, { name, step: add(`${name}.step`, 0), moments, slots });
          parameters.push(parameter);
        }
        const settings = SETTINGS.map((name) => Number(rule[name] ?? 0));
        this.#batches.push({ kernel: UPDATE_KINDS.indexOf(rule.kernel), settings, rate: part.rate.state, parameters });
      }
    });
    this.#batches.sort((a, b) => sizeOf(a) - sizeOf(b));
  }

  minimize<R extends Loss>(fn: () => R, options?: MinimizeOptions, ...surplus: never[]): R {
    const clipNorm = readClipNorm(options, surplus);
    const guard = options?.[GUARD] ?? ((update) => update());
    const differentiate = () => this[DIFFERENTIATE](fn, clipNorm);
    const update = ([, gradients]: [R, Gradients]) =>
      guard(() => this.#update('minimize', gradients), gradients, this.parameters);
    return within('minimize', () => transaction('minimize', differentiate, update)[0]);
  }

  /**
   * Takes one step with gradients that are nested as the parameters were, or stand under their dotted names. For groups,
   * they may be an array with an entry for each. It skips `null`, and frozen parameters.
   */
  step(gradients: GradientTree, ...surplus: never[]): void {
    checkNoMore('step', surplus);
    if (!isBranch(gradients)) reject('step', 'gradients', 'a record by parameter name', gradients);
    const parts = this[PARTS];
    const given = new Map<string, unknown>();
    if (Array.isArray(gradients) && parts[0].options && gradients.length === parts.length) {
      for (const [i, { prefix, parameters }] of parts.entries()) {
        const entry = gradients[i];
        if (entry === null) for (const name of parameters.keys()) given.set(name, null);
        else namedLeaves('step', isBranch(entry) ? entry : [entry], prefix, given);
      }
    } else namedLeaves('step', gradients, '', given);
    for (const [name, gradient] of given) {
      if (parts.some(({ parameters }) => parameters.has(name))) continue;
      // One null may stand for a branch, as it does for a frozen module.
      const under = [...this.parameters.keys()].filter((key) => gradient === null && key.startsWith(`${name}.`));
      if (!under.length) fail('Argument', 'step', `the optimizer has no parameter "${name}"`);
      for (const key of under) given.set(key, null);
    }
    within('step', () => {
      const fitted = new Map<Parameter, Tensor>();
      for (const [name, parameter] of this.parameters) {
        if (!parameter.requiresGrad) continue;
        if (!given.has(name)) fail('Argument', 'step', `the gradient of "${name}" is missing. Pass null to skip it`);
        const gradient = fitDirection('step', `the gradient of "${name}"`, given.get(name), parameter);
        if (gradient) fitted.set(parameter, isState(gradient) ? gradient.detach() : gradient); // another group may change it
      }
      this.#update('step', fitted);
    });
  }

  /** @internal */
  protected [CHECK_COUNTS](record: Readonly<StateDict>): void {
    const hasStepped = ({ name }: Memory) =>
      checkWhole('loadStateDict', `${name}.step`, record[`${name}.step`].item(), 0);
    for (const { name, moments } of [...this.#memory.values()].filter(hasStepped)) {
      if (!moments.every((moment) => Object.hasOwn(record, moment)))
        fail('Argument', 'loadStateDict', `"${name}" has taken steps, but the state dict lacks ${moments.join(', ')}`);
    }
  }

  /** @internal Moments that are as new are left out, such as those made for a step that was undone. */
  protected override *[SAVED](): Iterable<[string, State]> {
    const count = this.states.size;
    tracing?.conditions.push(() => this.states.size === count);
    for (const { name, state } of this[RATES]) yield [name, state];
    for (const { name, step, moments } of this.#memory.values()) {
      yield [`${name}.step`, step];
      const made = moments.flatMap((moment) => this.states.get(moment) ?? []);
      if (!made.length || (!tracing && [step, ...made].every(isZero))) continue;
      for (const [i, state] of made.entries()) yield [moments[i], state];
    }
  }

  /** @internal */
  protected override [EXPECTED](record: Readonly<StateDict>): Map<string, Tensor> {
    const wanted = new Map<string, Tensor>(this[RATES].map(({ name, state }) => [name, state]));
    for (const [parameter, { name, step, moments }] of this.#memory) {
      wanted.set(`${name}.step`, step);
      if (moments.some((moment) => record?.[moment] !== undefined))
        for (const moment of moments) wanted.set(moment, parameter);
    }
    return wanted;
  }

  /** @internal Moments that the record lacks go back to zeros, and zeros in the record make no moments. */
  protected override [LOAD](record: Readonly<StateDict>): void {
    const hasLearnt = ([, { name, moments }]: [Parameter, Memory]) =>
      [`${name}.step`, ...moments].some((key) => record[key] && !isZero(record[key]));
    within('loadStateDict', () => {
      const learners = new Map([...this.#memory].filter(hasLearnt));
      this.#withMoments('loadStateDict', learners.keys(), () => {
        const values = Array.from(this.states, ([name, state]) => [name, record[name] ?? zerosLike(state)]);
        super[LOAD](Object.fromEntries(values));
      });
    });
  }

  #memoryOf(parameter: Parameter): Memory {
    return this.#memory.get(parameter) as Memory;
  }

  /** Makes the moments that these parameters lack, and runs `use`. If that throws, they are not kept. */
  #withMoments(op: string, parameters: Iterable<Parameter>, use: () => void): void {
    this[ALLOCATE]((add) => {
      for (const parameter of parameters) {
        // Not zerosLike, whose result has no values while jit traces.
        const { dtype } = parameter;
        for (const moment of this.#memoryOf(parameter).moments) {
          const state =
            this.states.get(moment) ?? within('zeros', () => add(moment, zeros(parameter.shape, { dtype })));
          if (state.dtype !== dtype) fail('DType', op, `"${moment}" is not ${dtype}. After to(), make a new optimizer`);
        }
      }
      use();
    }, this.states.size);
  }

  #update(op: string, gradients: Gradients): void {
    const update = ({ kernel, settings, rate, parameters }: Batch) => {
      const reached = parameters.filter((parameter) => gradients.has(parameter));
      const operands = [];
      for (const parameter of reached) {
        const { step, slots } = this.#memoryOf(parameter);
        const memory = [step, ...slots.map((moment) => (moment ? (this.states.get(moment) as State) : null))];
        willWrite(op, [parameter, ...memory.filter((state) => state !== null)]);
        operands.push(parameter, gradients.get(parameter) as Tensor, ...memory);
      }
      const box = send(op, [...operands, rate]);
      f64.set(settings, box >>> 3);
      check(op, wasm.optimize(kernel, reached.length));
    };
    // Each batch changes whole or not at all. To be undone if a later one fails, it must copy what it writes.
    const earlier = this.#batches.slice(0, -1);
    const updateLast = () => update(this.#batches[earlier.length]);
    this.#withMoments(op, gradients.keys(), () =>
      earlier.length ? transaction(op, () => earlier.forEach(update), updateLast) : updateLast(),
    );
  }
}
