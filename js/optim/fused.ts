// An optimizer whose update is one pass of a kernel over each parameter.

import { checkNoMore, checkWhole, isPlainObject, reject } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { check, f64, wasm } from '../engine/engine.js';
import { SETTINGS, UPDATE_KINDS } from '../engine/interface.js';
import { within } from '../memory/scopes.js';
import { zeros, zerosLike } from '../ops/making.js';
import { type Parameter, type State, transaction, willWrite } from '../ops/state.js';
import type { Tensor } from '../tensor/tensor.js';
import { tracing } from '../tensor/tracing.js';
import { send } from '../tensor/transfer.js';
import type { Loss } from '../transforms/grad.js';
import { fitDirection } from '../tree/direction.js';
import type { StateDict } from '../tree/state-dict.js';
import { ALLOCATE, CHECK_COUNTS, DIFFERENTIATE, EXPECTED, LOAD, SAVED } from './internals.js';
import { type MinimizeOptions, ON_NON_FINITE, Optimizer, type Parameters, readClipNorm } from './optimizer.js';

type Three<T> = [T, T, T];
type Gradients = Map<Parameter, Tensor>;

/** An update rule of the engine, with its settings. src/kernels/update.h says which moments each has. */
export interface Rule {
  name: string;
  kernel: (typeof UPDATE_KINDS)[number];
  settings: { lr: number } & Partial<Record<(typeof SETTINGS)[number], number | boolean>>;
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

/** Below this, a gradient times the learning rate, and its square, are far from overflowing a float32. */
const SAFE_NORM = 1e15;

const isZero = (x: Tensor): boolean => !x.ne(0).any().item<boolean>();
const isAllFinite = (x: Tensor): boolean => x.isfinite().all().item<boolean>();

/** An optimizer that needs one gradient for a step, and so can also be handed that gradient. */
export abstract class FusedOptimizer extends Optimizer {
  readonly #kernel: number;
  readonly #settings: number[];
  readonly #memory = new Map<Parameter, Memory>();

  /** @internal */
  constructor(parameters: Parameters, rule: Rule) {
    super(rule.name, parameters, rule.settings.lr);
    this.#kernel = UPDATE_KINDS.indexOf(rule.kernel);
    this.#settings = SETTINGS.map((name) => Number(rule.settings[name] ?? 0));
    this[ALLOCATE]((add) => {
      for (const [name, parameter] of this.parameters) {
        const slots = rule.moments.map((moment) => moment && `${name}.${moment}`);
        const moments = slots.filter((moment) => moment !== null);
        this.#memory.set(parameter, { name, step: add(`${name}.step`, 0), moments, slots });
      }
    });
  }

  minimize<R extends Loss>(fn: () => R, options?: MinimizeOptions, ...surplus: never[]): R {
    const clipNorm = readClipNorm(options, surplus);
    const refuse = options?.[ON_NON_FINITE];
    const differentiate = () => this[DIFFERENTIATE](fn, clipNorm);
    const update = ([, gradients]: [R, Gradients]) =>
      refuse && !this.#areSafe(gradients)
        ? this.#updateOrRefuse(gradients, refuse)
        : this.#update('minimize', gradients);
    return within('minimize', () => transaction('minimize', differentiate, update)[0]);
  }

  /** Takes one step with gradients by name. It skips `null`, and frozen parameters. */
  step(gradients: Readonly<Record<string, Tensor | null>> | readonly (Tensor | null)[], ...surplus: never[]): void {
    checkNoMore('step', surplus);
    if (!isPlainObject(gradients) && !Array.isArray(gradients))
      reject('step', 'gradients', 'a record by parameter name', gradients);
    const given = new Map(Object.entries(gradients));
    for (const name of given.keys())
      if (!this.parameters.has(name)) fail('Argument', 'step', `the optimizer has no parameter "${name}"`);
    within('step', () => {
      const fitted = new Map<Parameter, Tensor>();
      for (const [name, parameter] of this.parameters) {
        if (!parameter.requiresGrad) continue;
        if (!given.has(name)) fail('Argument', 'step', `the gradient of "${name}" is missing. Pass null to skip it`);
        const gradient = fitDirection('step', `the gradient of "${name}"`, given.get(name), parameter);
        if (gradient) fitted.set(parameter, gradient);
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
    yield ['lr', this.rate];
    for (const { name, step, moments } of this.#memory.values()) {
      yield [`${name}.step`, step];
      const made = moments.flatMap((moment) => this.states.get(moment) ?? []);
      if (!made.length || (!tracing && [step, ...made].every(isZero))) continue;
      for (const [i, state] of made.entries()) yield [moments[i], state];
    }
  }

  /** @internal */
  protected override [EXPECTED](record: Readonly<StateDict>): Map<string, Tensor> {
    const wanted = new Map<string, Tensor>([['lr', this.rate]]);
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
      this.#withMoments(learners.keys(), () => {
        const values = Array.from(this.states, ([name, state]) => [name, record[name] ?? zerosLike(state)]);
        super[LOAD](Object.fromEntries(values));
      });
    });
  }

  #memoryOf(parameter: Parameter): Memory {
    return this.#memory.get(parameter) as Memory;
  }

  /** Makes the moments that these parameters lack, and runs `use`. If that throws, they are not kept. */
  #withMoments(parameters: Iterable<Parameter>, use: () => void): void {
    this[ALLOCATE]((add) => {
      for (const parameter of parameters) {
        // Not zerosLike, whose result has no values while jit traces.
        for (const moment of this.#memoryOf(parameter).moments)
          if (!this.states.has(moment))
            within('zeros', () => add(moment, zeros(parameter.shape, { dtype: parameter.dtype })));
      }
      use();
    }, this.states.size);
  }

  #update(op: string, gradients: Gradients): void {
    this.#withMoments(gradients.keys(), () => {
      const operands = [];
      for (const [parameter, gradient] of gradients) {
        const { step, slots } = this.#memoryOf(parameter);
        const memory = [step, ...slots.map((moment) => (moment ? (this.states.get(moment) as State) : null))];
        willWrite(op, [parameter, ...memory.filter((state) => state !== null)]);
        operands.push(parameter, gradient, ...memory);
      }
      const box = send(op, [...operands, this.rate]);
      f64.set(this.#settings, box >>> 3);
      check(op, wasm.optimize(this.#kernel, gradients.size));
    });
  }

  #areSafe(gradients: Gradients): boolean {
    return [...gradients.values()].every((gradient) => gradient.norm().item() * Math.max(this.lr, 1) < SAFE_NORM);
  }

  /** This update can be undone, for which it copies all that it writes. So it is kept for gradients that are not safe. */
  #updateOrRefuse(gradients: Gradients, refuse: (what: string) => never): void {
    for (const [parameter, gradient] of gradients)
      if (!isAllFinite(gradient)) refuse(`the gradient of "${this.#memoryOf(parameter).name}"`);
    transaction('minimize', () => {
      this.#update('minimize', gradients);
      for (const parameter of gradients.keys()) {
        const { name, moments } = this.#memoryOf(parameter);
        const written = [parameter, ...moments.map((moment) => this.states.get(moment) as State)];
        if (!written.every(isAllFinite)) refuse(`the update of "${name}"`);
      }
    });
  }
}
