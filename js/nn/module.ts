// The base of every layer and model: it finds its state in its own fields.

import { checkFlag, checkNoMore, isPlainObject } from '../base/checks.js';
import { DISPOSE } from '../base/dispose.js';
import { fail } from '../base/errors.js';
import { flag, oneOf, readOptions } from '../base/options.js';
import { type FloatDType, isFloat } from '../engine/dtype.js';
import { assignAll, isParameter, isState, type Parameter, type State, setTrainable } from '../ops/state.js';
import { refuseUnderJit, tracing } from '../tensor/tracing.js';
import { checkStateDict, type KeyMismatch, type StateDict, snapshot } from '../tree/state-dict.js';
import { COPY, TRAINABLE } from '../tree/structure.js';
import { convertAll, copyAll } from './copying.js';
import { namesOf } from './fields.js';
import { summarise } from './summary.js';

/** The modules that are not in training mode. */
const evaluating = new WeakSet<Module>();

const MAX_DEPTH = 256;

/** A Map of members whose names could not be fields, since they come from a file and may be those of methods. */
export const NAMED = Symbol('named');

type Member = State | Module;

/** A member, and where it stands. */
export type Place<T = Member> = [name: string, member: T, holder: object, key: unknown];

const isModule = (value: unknown): value is Module => value instanceof Module;
export const isBuffer = (value: unknown): value is State => isState(value) && !isParameter(value);

function entriesOf(value: object): Iterable<[unknown, unknown]> {
  if (value instanceof Map) return value;
  if (value instanceof Set) return [...value].entries();
  return isModule(value) || Array.isArray(value) || isPlainObject(value) ? Object.entries(value) : [];
}

/**
 * The state and the modules under a module, by dotted name, in the order of its fields. One that is shared stands under
 * each name. Unless the search is `deep`, it does not look inside those modules.
 */
export function membersOf(root: Module, deep = true): Place[] {
  const members: Place[] = [];
  const ancestors = new Set<unknown>(); // a field may point back to a parent
  const search = (holder: object, prefix: string): void => {
    if (ancestors.size === MAX_DEPTH) fail('Limit', 'Module', `its fields may nest ${MAX_DEPTH} levels deep at most`);
    ancestors.add(holder);
    for (const [key, value] of entriesOf(holder)) {
      if (typeof value !== 'object' || value === null || ancestors.has(value)) continue;
      const name = prefix + String(key);
      if (isState(value) || isModule(value)) members.push([name, value, holder, key]);
      if (!isState(value) && (deep || !isModule(value))) search(value, `${name}.`);
    }
    if (NAMED in holder) search(holder[NAMED] as object, prefix);
    ancestors.delete(holder);
  };
  search(root, '');
  return members;
}

/** Refuses two members of one name, as a record would lose one of them. */
function byName<T extends Member>(members: [name: string, member: T, ...unknown[]][]): Map<string, T> {
  const named = new Map<string, T>();
  for (const [name, member] of members) {
    if ((named.get(name) ?? member) !== member) {
      const advice = 'Use an array, or keys that are distinct strings without dots';
      fail('Argument', 'Module', `two of its members have the name ${JSON.stringify(name)}. ${advice}`);
    }
    named.set(name, member);
  }
  return named;
}

/** The members of one kind, each once, under its first name. */
function distinct<T extends Member>(root: Module, isWanted: (member: Member) => member is T): Record<string, T> {
  const names = new Map<T, string>();
  for (const [name, member] of membersOf(root)) if (isWanted(member) && !names.has(member)) names.set(member, name);
  return Object.fromEntries(byName(Array.from(names, ([member, name]) => [name, member])));
}

export const statesOf = (root: Module): Map<string, State> =>
  byName(membersOf(root).filter((entry): entry is Place<State> => isState(entry[1])));

/** The modules under a module, whatever their names. */
export const partsOf = (root: Module): Module[] =>
  membersOf(root)
    .map(([, member]) => member)
    .filter(isModule);

/**
 * Takes out the names that a record may lack: those of a tied weight that it has under another name, and a batch norm's
 * count of batches, which older files from PyTorch do not have.
 */
function dropOptional(states: Map<string, State>, record: Readonly<StateDict>): void {
  const has = (name: string) => isPlainObject(record) && Object.hasOwn(record, name);
  const given = new Set([...states].filter(([name]) => has(name)).map(([, state]) => state));
  for (const [name, state] of states)
    if (!has(name) && (given.has(state) || /(^|\.)num_batches_tracked$/.test(name))) states.delete(name);
}

/**
 * Whether a function may lead to the module that it was made in. JS does not show closures, so this goes by the source: it is
 * compiled, is bound, has no name and only passes its arguments on, as what `grad` gives does, or uses `this` or `super`.
 * Before another word, as in a message, `this` is prose.
 */
const mayCloseOver = (f: object & { name: string }): boolean =>
  DISPOSE in f || /^bound |^\(\.\.\.|\b(this|super)\b(?! \w)/.test(f.name + f);

/** Copies modules and the arrays, records, Maps and Sets in them. `copies` has those that are made already. */
function copyOf(value: unknown, copies: Map<unknown, unknown>, name: unknown): unknown {
  const refuse = (what: string) => fail('Argument', 'clone', `${what} cannot be copied. Use public fields and methods`);
  if (typeof value === 'function' && !value.prototype && mayCloseOver(value)) refuse(`the closure in ${String(name)}`);
  if (copies.has(value)) return copies.get(value);
  const own = (value as { [COPY]?(copy: (part: unknown) => unknown): unknown } | null)?.[COPY];
  if (own) return own.call(value, (part) => copyOf(part, copies, name));
  const isCollection = value instanceof Map || value instanceof Set;
  if (!(isCollection || isModule(value) || Array.isArray(value) || isPlainObject(value))) return value;
  for (let Class = value.constructor; Class?.prototype instanceof Module; Class = Object.getPrototypeOf(Class))
    if (/this\.#/.test(`${Class}`)) refuse(`the #private members of ${Class.name}`);
  const copy = isCollection ? (value instanceof Map ? new Map() : new Set()) : Array.isArray(value) ? [] : {};
  copies.set(value, Object.setPrototypeOf(copy, Object.getPrototypeOf(value)));
  for (const key of Reflect.ownKeys(value)) {
    const field = Object.getOwnPropertyDescriptor(value, key) as PropertyDescriptor;
    if (field.value) field.value = copyOf(field.value, copies, key);
    Object.defineProperty(copy, key, field);
  }
  for (const entry of isCollection ? value.entries() : []) {
    const [key, item] = entry.map((part) => copyOf(part, copies, name));
    copy instanceof Map ? copy.set(key, item) : (copy as Set<unknown>).add(item);
  }
  if (evaluating.has(value as Module)) evaluating.add(copy as Module);
  namesOf.set(copy, namesOf.get(value) ?? []);
  return copy;
}

/** The modules whose `train()` is under way, so that a field which points back does not start it again. */
const changingMode = new Set<Module>();

/**
 * A part of a model. It finds its parameters, buffers and submodules in its public fields, and in the arrays, records,
 * Maps and Sets there.
 * @example
 * ```js
 * class Net extends wg.nn.Module {
 *   layer = new wg.nn.Linear(4, 2);
 *   forward(x) {
 *     return this.layer.forward(x).relu();
 *   }
 * }
 * const net = new Net();
 * console.log(Object.keys(net.parameters())); // ['layer.weight', 'layer.bias']
 * console.log(net.forward(wg.zeros([8, 4])).shape); // [8, 2]
 * ```
 */
export abstract class Module {
  /** Whether layers such as dropout act as in training. `train()` and `eval()` set it. */
  get training(): boolean {
    const training = !evaluating.has(this);
    tracing?.conditions.push(() => evaluating.has(this) !== training);
    return training;
  }

  set training(training: boolean) {
    if (checkFlag('train', 'the mode', training) !== this.training) refuseUnderJit('train', 'changing the mode');
    if (training) evaluating.delete(this);
    else evaluating.add(this);
  }

  /** Computes the module's output. */
  abstract forward(...inputs: never[]): unknown;

  /** The parameters by dotted name, frozen ones too. One that is tied stands once, under its first name. */
  parameters(...surplus: never[]): Record<string, Parameter> {
    checkNoMore('parameters', surplus);
    return distinct(this, isParameter);
  }

  /** The buffers, such as running statistics, by dotted name. */
  buffers(...surplus: never[]): Record<string, State> {
    checkNoMore('buffers', surplus);
    return distinct(this, isBuffer);
  }

  /** The modules under this one, at any depth, by dotted name. */
  modules(...surplus: never[]): Record<string, Module> {
    checkNoMore('modules', surplus);
    return distinct(this, isModule);
  }

  /** @internal */
  [TRAINABLE](): Record<string, Parameter> {
    return Object.fromEntries(Object.entries(this.parameters()).filter(([, parameter]) => parameter.requiresGrad));
  }

  /** The values of its parameters and buffers as they are now, by dotted name. One that is tied stands under each name. */
  stateDict(...surplus: never[]): StateDict {
    checkNoMore('stateDict', surplus);
    return snapshot(statesOf(this));
  }

  /**
   * Writes a state dict into its parameters and buffers, in their dtypes: all of it, or on an error none.
   * A tied weight needs only one of its names, and `num_batches_tracked` may be left out.
   * With `strict: false`, names that are missing or unknown are reported rather than refused.
   */
  loadStateDict(
    record: Readonly<StateDict>,
    options?: {
      /** Whether a missing or unknown name is an error; true by default. */
      strict?: boolean;
    },
    ...surplus: never[]
  ): KeyMismatch {
    const { strict } = readOptions('loadStateDict', options, surplus, { strict: flag(true) });
    const states = statesOf(this);
    dropOptional(states, record);
    const mismatch = checkStateDict(record, states, strict);
    for (const name of mismatch.missingKeys) states.delete(name);
    const values = Array.from(states.keys(), (name) => record[name]);
    assignAll('loadStateDict', [...states.values()], values);
    return mismatch;
  }

  /** Sets the mode, and calls `train` on each submodule. Override it to keep a module in one mode. */
  train(mode = true, ...surplus: never[]): this {
    checkNoMore('train', surplus);
    this.training = mode;
    changingMode.add(this);
    try {
      for (const [, member] of membersOf(this, false))
        if (isModule(member) && !changingMode.has(member)) member.train(mode);
    } finally {
      changingMode.delete(this);
    }
    return this;
  }

  /** `train(false)`. */
  eval(...surplus: never[]): this {
    checkNoMore('eval', surplus);
    return this.train(false);
  }

  /** Keeps its parameters from getting gradients and updates. */
  freeze(...surplus: never[]): this {
    checkNoMore('freeze', surplus);
    for (const parameter of Object.values(this.parameters())) setTrainable(parameter, false);
    return this;
  }

  /** Undoes `freeze()`. */
  unfreeze(...surplus: never[]): this {
    checkNoMore('unfreeze', surplus);
    for (const parameter of Object.values(this.parameters())) setTrainable(parameter, true);
    return this;
  }

  /**
   * A copy with parameters and buffers of its own, in the same modes, and with the same ties. It does not run the
   * constructor, so a class with `#private` members, or a field that closes over `this`, is refused.
   */
  clone(...surplus: never[]): this {
    checkNoMore('clone', surplus);
    const states = copyAll(statesOf(this).values());
    try {
      return copyOf(this, new Map(states), '') as this;
    } catch (error) {
      for (const state of states.values()) state.dispose();
      throw error;
    }
  }

  /** Converts its float parameters and buffers, which stay the same objects. Call it before you make the optimizer. */
  to(dtype: FloatDType, ...surplus: never[]): this {
    checkNoMore('to', surplus);
    oneOf('float32', 'float64')('to', 'dtype', dtype);
    convertAll(
      [...statesOf(this).values()].filter((state) => isFloat(state.dtype) && state.dtype !== dtype),
      dtype,
    );
    return this;
  }

  /** A table of its modules and their state, with totals, for people to read. */
  summary(...surplus: never[]): string {
    checkNoMore('summary', surplus);
    return summarise(this.constructor.name, membersOf(this));
  }

  /** Frees its parameters and buffers. It is safe to repeat. */
  dispose(): void {
    for (const [, member] of membersOf(this)) if (isState(member)) member.dispose();
  }

  /** `dispose()`, for `using`. */
  [DISPOSE](): void {
    this.dispose();
  }
}
