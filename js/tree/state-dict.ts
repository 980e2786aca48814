// State by name, to and from a flat record of tensors. Modules and optimizers save and load this way.
import { describe, isPlainObject, reject, showShape } from '../base/checks.js';
import { fail } from '../base/errors.js';
import { within } from '../memory/scopes.js';
import { isTensor, type Tensor } from '../tensor/tensor.js';

/** Tensors by dotted name, as a safetensors file holds them. */
export type StateDict = Record<string, Tensor>;

/** The names that a record lacked, and those that it had in surplus. */
export interface KeyMismatch {
  /** The names that the module has and the state dict lacks. */
  missingKeys: string[];
  /** The names that the state dict has and the module lacks. */
  unexpectedKeys: string[];
}

/** The values as they are now. Nothing is copied unless the state changes while they are held. */
export function snapshot(states: Iterable<readonly [string, Tensor]>): StateDict {
  return within('stateDict', () => Object.fromEntries(Array.from(states, ([name, state]) => [name, state.detach()])));
}

/** Compares a record with the shapes that are wanted, and throws one error that lists all that is wrong with it. */
export function checkStateDict(
  record: Readonly<StateDict>,
  wanted: ReadonlyMap<string, { shape: readonly number[] }>,
  strict: boolean,
): KeyMismatch {
  if (!isPlainObject(record)) reject('loadStateDict', 'the state dict', 'a record of tensors by name', record);
  const missingKeys = [...wanted.keys()].filter((name) => !Object.hasOwn(record, name));
  const unexpectedKeys = Object.keys(record).filter((name) => !wanted.has(name));
  const notTensors: string[] = [];
  const misshapen: string[] = [];
  for (const [name, { shape }] of wanted) {
    if (!Object.hasOwn(record, name)) continue;
    const value: unknown = record[name];
    if (!isTensor(value)) notTensors.push(`${name} is ${describe(value)}`);
    else if (showShape(value.shape) !== showShape(shape))
      misshapen.push(`${name} is ${showShape(value.shape)} but must be ${showShape(shape)}`);
  }
  const faults = Object.entries({
    'Missing keys': strict ? missingKeys : [],
    'Unexpected keys': strict ? unexpectedKeys : [],
    'Not tensors': notTensors,
    'Wrong shapes': misshapen,
  }).filter(([, items]) => items.length);
  if (!faults.length) return { missingKeys, unexpectedKeys };
  const lines = faults.map(([heading, items]) => `\n  ${heading}: ${items.join(', ')}`);
  const kind = faults[0][1] === misshapen ? 'Shape' : 'Argument';
  return fail(kind, 'loadStateDict', `the state dict does not fit, so nothing was loaded.${lines.join('')}`);
}
